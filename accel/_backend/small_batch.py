"""Searches of so few queries that a `SearchJob` would cost more than they do. Each is one call."""

import math
from array import array
from functools import lru_cache
from struct import Struct
from sys import modules
from typing import Any

lazy import numpy

from reference._core.backend import PredictRequest
from reference._core.conversion import get_type_code
from reference._core.matrix import Matrix
from reference._core.results import DTYPES
from reference._core.values import PLAIN_ROW_TYPES, pack_real_rows, pack_real_values

from . import threads
from .codes import DeferredCodes
from .extension import check_status, ffi, get_pointer, lib, to_c_matrix
from .learning import WEIGHTINGS

# A larger batch amortizes a job, and gains from being sorted by leaf.
MAX_QUERY_COUNT = 255

# The neighbors in one result, and the shapes of result whose buffers are reused. Higher limits keep
# more memory in the pools.
MAX_NEIGHBOR_COUNT = 2048
POOL_COUNT = 128

type Shape = tuple[int, ...]

search_small_batch = lib.tk_search_small_batch


class SmallBatchSearch:
    """The methods of `BackendIndex` for small batches."""

    handle: Any  # a `tk_index *`
    row_format: Struct
    row_shape: Shape
    column_count: int
    max_small_batch_size: int
    deferred_codes: DeferredCodes | None
    n_jobs: int | None

    def search_plain_rows(self, data: Any, k: Any, is_array: bool, allow_flat: bool) -> Any:
        data_type = type(data)
        if data_type is list or data_type is tuple:
            dtype = None
            if data and type(data[0]) not in PLAIN_ROW_TYPES:
                rows, shape = pack_real_values(data, self.row_format), self.row_shape
            else:
                is_small = len(data) <= self.max_small_batch_size
                rows = pack_real_rows(data, self.row_format) if is_small else None
                shape = len(data), *self.row_shape
        elif (
            "numpy" in modules
            and data_type is numpy.ndarray
            and data.size <= self.max_small_batch_size * self.column_count
        ):
            rows, shape, dtype = data.tobytes(), data.shape, data.dtype
            is_array = True
        else:
            return None
        if not rows or type(k) is not int or not (allow_flat or len(shape) == 2):
            return None
        pool = get_buffer_pool(shape, dtype, k, is_array)
        try:
            buffers = pool.pop()
        except IndexError:
            if not (buffers := allocate_buffers(shape, dtype, k, is_array)):
                return None
        batch, copy_distances, copy_indices = buffers
        if self.deferred_codes and not self.deferred_codes.codes:
            queries = Matrix.from_buffer(
                rows, chr(batch.queries.type), batch.queries.row_count, shape[-1]
            )
            self.deferred_codes.record_search(queries, k, self.n_jobs)
        status = search_small_batch(self.handle, rows, batch)
        result = (copy_distances(), copy_indices()) if status == 1 else None
        pool.append(buffers)
        return result

    def predict_small_batch(self, queries: Matrix, request: PredictRequest) -> Matrix | None:
        k, values, counts, class_weights, weighting, average_ties, tie_break, class_count = request
        row_count, column_count = queries.row_count, class_count or values.column_count
        if row_count * max(k, column_count) > MAX_NEIGHBOR_COUNT:
            return None
        if self.deferred_codes:
            self.deferred_codes.record_search(queries, k, self.n_jobs)
        type_code: Any = "d" if class_count else values.data.format
        output = memoryview(bytearray(8 * row_count * column_count)).cast(type_code)
        status = lib.tk_predict_small_batch(
            self.handle,
            to_c_matrix(queries),
            (k, WEIGHTINGS[weighting], average_ties, tie_break == "nearest", class_count > 0),
            to_c_matrix(values),
            get_pointer(counts.data) if counts else ffi.NULL,
            to_c_matrix(class_weights) if class_weights else (),
            get_pointer(output),
        )
        return Matrix(output, row_count, column_count) if check_status(status) else None


def estimate_max_batch_size(kind: int, point_count: int, column_count: int) -> int:
    """The most queries that would not repay a second thread, and at least 1."""
    if kind == lib.TK_KD_TREE:  # A query visits about one leaf for each corner of its cell.
        kind, point_count = lib.TK_BRUTE_FORCE, min(point_count, 64 << column_count)
    query_cost: int = lib.tk_estimate_scan_cost(kind, point_count, column_count) + 1000
    return max(1, min(2 * threads.MIN_COST_PER_THREAD // query_cost, MAX_QUERY_COUNT))


@lru_cache(POOL_COUNT)
def get_buffer_pool(shape: Shape, dtype: Any, k: int, is_array: bool) -> list[Any]:
    """The idle results of `allocate_buffers`. A call pops one, so no two threads share it."""
    return []


def allocate_buffers(shape: Shape, dtype: Any, k: int, is_array: bool) -> Any:
    """A `tk_small_batch *`, and two functions that copy its output and keep that alive.

    It returns None if C cannot read queries of this `shape` and `dtype`, or `k` is out of range.
    """
    row_count, type_code = math.prod(shape[:-1]), "d" if dtype is None else get_type_code(dtype)
    if not (type_code and len(shape) in (1, 2) and 0 < row_count * k <= MAX_NEIGHBOR_COUNT):
        return None
    outputs: list[Any] = [array(code, bytes(8 * row_count * k)) for code in "dq"]
    queries, shape = (ffi.NULL, row_count, shape[-1], ord(type_code)), (*shape[:-1], k)
    batch = ffi.new("tk_small_batch *", (queries, k, *map(get_pointer, outputs)))
    if is_array:
        return batch, *(numpy.ndarray(shape, DTYPES[each.typecode], each).copy for each in outputs)
    if len(shape) == 2:
        outputs = [memoryview(each).cast("B").cast(each.typecode, shape) for each in outputs]
    return batch, *(each.tolist for each in outputs)
