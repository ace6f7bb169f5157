"""The C backend: each operation as calls to a kernel, with its estimated cycles per row."""

import math
from collections.abc import Sequence
from typing import Any

from reference._core.backend import (
    BackendIndex,
    DistanceSpec,
    IndexOptions,
    SearchResult,
)
from reference._core.matrix import Matrix
from reference._core.python_backend import PYTHON_BACKEND
from reference.scaling import compute_mean, compute_standard_deviation, drop_missing
from reference.summation import is_safe_sum
lazy from reference.angles import normalize_vector

from .elements import find_first_failure
from .extension import (
    allocate_buffer,
    allocate_matrix,
    check_status,
    ffi,
    get_pointer,
    lib,
    to_c_matrix,
    to_c_spec,
)
from .learning import LearningKernels
from .normalized_rows import NormalizedRows, is_worth_deferring
from .threads import run_on_rows
lazy from .condensing import Condenser
lazy from .embedded_indexes import build_c_index
lazy from .index import CIndex

# `top_k` selects from this many values per call, and merges the parts. More would delay Ctrl-C.
MAX_SELECTION_SIZE = 2**21


class CBackend(LearningKernels):
    """A distance that is a Python function is left to the Python backend."""

    package_name = "accel"

    def __init__(self, n_jobs: int | None = 1) -> None:
        self.n_jobs = n_jobs

    def with_threads(self, n_jobs: int | None) -> CBackend:
        return self if n_jobs == self.n_jobs else CBackend(n_jobs)

    def fill_matrix(
        self, row_count: int, column_count: int, row_cost: int, kernel: Any, *args: Any
    ) -> Matrix:
        """A new matrix, written by `kernel(*args, output, begin, end)`."""
        output = allocate_matrix(row_count, column_count)
        run_on_rows(row_count, row_cost, self.n_jobs, kernel, *args, get_pointer(output.data))
        return output

    def find_out_of_range(self, matrix: Matrix, limit: float) -> int:
        return find_first_failure(matrix, self.n_jobs, lib.tk_find_out_of_range, limit)

    def take_rows(self, matrix: Matrix, indices: Matrix) -> Matrix:
        if isinstance(matrix, NormalizedRows):
            return matrix.normalize(self.take_rows(matrix.source, indices))
        row_count, column_count = len(indices.data), matrix.column_count
        output = allocate_buffer(row_count * column_count * matrix.data.itemsize)
        arguments = to_c_matrix(matrix), get_pointer(indices.data), get_pointer(output)
        run_on_rows(row_count, column_count + 20, self.n_jobs, lib.tk_take_rows, *arguments)
        return Matrix.from_buffer(output, matrix.data.format, row_count, column_count)

    def compute_ranges(self, rows: Matrix) -> tuple[list[float], list[float]]:
        minimums = ffi.new("double[]", [math.inf] * rows.column_count)
        maximums = ffi.new("double[]", [-math.inf] * rows.column_count)
        arguments = lib.tk_update_column_ranges, to_c_matrix(rows), minimums, maximums
        run_on_rows(rows.row_count, 2 * rows.column_count, 1, *arguments)
        return [value + 0.0 for value in minimums], [value + 0.0 for value in maximums]

    def compute_moments(self, rows: Matrix) -> tuple[list[float], list[float]]:
        def sum_deviations(centers: list[float], is_squared: bool, skipped: Any) -> list[float]:
            sums = ffi.new("double[]", rows.column_count)
            arguments = to_c_matrix(rows), centers, is_squared, sums, skipped
            kernel = lib.tk_accumulate_deviations
            run_on_rows(rows.row_count, 2 * rows.column_count, 1, kernel, *arguments)
            return list(sums)

        def get_values(column: int) -> list[float]:
            return drop_missing(map(float, rows.get_column(column))) or [0.0]

        zeros, skipped = [0.0] * rows.column_count, ffi.NULL
        sums, counts = sum_deviations(zeros, False, skipped), [rows.row_count] * rows.column_count
        if any(map(math.isnan, sums)):  # Values are missing: use the slower loop that skips them.
            skipped = ffi.new("int64_t[]", rows.column_count)
            sums = sum_deviations(zeros, False, skipped)
            counts = [max(rows.row_count - skipped_count, 1) for skipped_count in skipped]
        # Columns whose sums overflow or underflow are rare, and are left to the reference.
        means = [
            total / counts[j] if math.isfinite(total) else compute_mean(get_values(j))
            for j, total in enumerate(sums)
        ]
        squares = sum_deviations(means, True, skipped)
        minimums, maximums = self.compute_ranges(rows) if 0 in squares else ([], [])
        return means, [
            math.sqrt(total / counts[j])
            if is_safe_sum(total) or (total == 0 and minimums[j] == means[j] == maximums[j])
            else compute_standard_deviation(get_values(j))
            for j, total in enumerate(squares)
        ]

    def scale_rows(
        self, rows: Matrix, offsets: Matrix, spans: Matrix, is_inverse: bool = False
    ) -> Matrix:
        arguments = to_c_matrix(rows), get_pointer(offsets.data), get_pointer(spans.data)
        shape, row_cost = (rows.row_count, rows.column_count), 4 * rows.column_count
        return self.fill_matrix(*shape, row_cost, lib.tk_scale_rows, *arguments, is_inverse)

    def unscale_rows(self, rows: Matrix, offsets: Matrix, spans: Matrix) -> Matrix:
        return self.scale_rows(rows, offsets, spans, is_inverse=True)

    def transform_rows(self, rows: Matrix, spec: DistanceSpec, column_count: int) -> Matrix:
        if spec.row_transform is normalize_vector and is_worth_deferring(rows):
            return NormalizedRows(rows, lambda part: self.apply_transform(part, spec, column_count))
        return self.apply_transform(rows, spec, column_count)

    def apply_transform(self, rows: Matrix, spec: DistanceSpec, column_count: int) -> Matrix:
        output, metric = allocate_matrix(rows.row_count, column_count), to_c_spec(spec)[1]
        arguments = metric, to_c_matrix(rows), get_pointer(output.data), column_count
        row_cost = 6 * column_count + 100
        run_on_rows(rows.row_count, row_cost, self.n_jobs, lib.tk_transform_rows, *arguments)
        return output

    def compute_covariance(self, centered_points: Matrix) -> Matrix:
        row_count, size = centered_points.row_count, centered_points.column_count
        sums = Matrix.from_buffer(bytearray(8 * size * size), "d", size, size)
        arguments = to_c_matrix(centered_points), get_pointer(sums.data)
        run_on_rows(row_count, size * size, 1, lib.tk_accumulate_outer_products, *arguments)
        lib.tk_finalize_covariance(get_pointer(sums.data), size, row_count)
        return sums

    def factor_cholesky(self, matrix: Matrix) -> Matrix:
        size = matrix.column_count
        lower = allocate_matrix(size, size)
        source, output = get_pointer(matrix.data), get_pointer(lower.data)
        for row in range(size):
            if not lib.tk_compute_cholesky_row(source, size, row, output):
                return lower.slice_rows(0, row)
        return lower

    def invert_lower_triangle(self, lower: Matrix) -> Matrix:
        size = lower.column_count
        inverse = allocate_matrix(size, size)
        source, output = get_pointer(lower.data), get_pointer(inverse.data)
        for column in range(size):
            check_status(lib.tk_compute_inverse_column(source, size, column, output))
        return inverse

    def multiply_rows(self, matrix: Matrix, rows: Matrix) -> Matrix:
        size, arguments = rows.column_count, (get_pointer(matrix.data), to_c_matrix(rows))
        row_cost = size * (size // 8 + 4)
        return self.fill_matrix(rows.row_count, size, row_cost, lib.tk_multiply_rows, *arguments)

    def compute_distances(self, queries: Matrix, points: Matrix, spec: DistanceSpec) -> Matrix:
        if spec.function:
            return PYTHON_BACKEND.compute_distances(queries, points, spec)
        index = CIndex(lib.TK_BRUTE_FORCE, points, spec, IndexOptions("scan"), self.n_jobs)
        size = points.column_count
        pair_cost = size // 8 + 4 if spec.p in (1, 2, math.inf) else 50 * size
        pair_cost += len(spec.linear_map.data) // 6 if spec.linear_map else 0
        row_cost = points.row_count * (pair_cost + 20 * bool(spec.output_transform))
        arguments = lib.tk_compute_pairwise_distances, index.handle, to_c_matrix(queries)
        return self.fill_matrix(queries.row_count, points.row_count, row_cost, *arguments)

    def select_top_k(self, values: Matrix, k: int) -> Matrix:
        if values.row_count > MAX_SELECTION_SIZE:
            starts, parts = range(0, values.row_count, MAX_SELECTION_SIZE), []
            for start in starts:
                part = values.slice_rows(start, start + MAX_SELECTION_SIZE)
                indices = self.select_top_k(part, min(k, part.row_count))
                columns = self.take_rows(part, indices), indices
                parts.append(SearchResult(*(Matrix(x.data, 1, x.row_count) for x in columns)))
            return Matrix(self.merge_neighbors(parts, starts, k).indices.data, k, 1)
        indices = allocate_matrix(k, 1, "q")
        check_status(lib.tk_select_top_k(to_c_matrix(values), k, get_pointer(indices.data)))
        return indices

    def build_index(
        self, points: Matrix, spec: DistanceSpec, options: IndexOptions
    ) -> BackendIndex:
        if spec.function:
            return PYTHON_BACKEND.build_index(points, spec, options)
        return build_c_index(self, points, spec, options, self.n_jobs)

    def merge_neighbors(
        self, shards: Sequence[SearchResult], start_indices: Sequence[int], k: int
    ) -> SearchResult:
        """Halves are merged recursively, so a neighbor is copied only once per level."""
        row_count, middle = shards[0].distances.row_count, (len(shards) + 1) // 2

        def merge_range(begin: int, end: int) -> SearchResult:
            """Its indices count from `start_indices[begin]`."""
            if end - begin > 1:
                return self.merge_neighbors(shards[begin:end], start_indices[begin:end], k)
            empty = allocate_matrix(row_count, 0)
            return shards[begin] if begin < end else SearchResult(empty, empty)

        first, last = merge_range(0, middle), merge_range(middle, len(shards))
        offset = start_indices[middle] - start_indices[0] if len(shards) > 1 else 0
        size = min(k, first.indices.column_count + last.indices.column_count) if row_count else k
        merged = allocate_matrix(row_count, size), allocate_matrix(row_count, size, "q")
        inputs = map(to_c_matrix, (*first[:2], *last[:2]))
        arguments = *inputs, offset, size, *(get_pointer(matrix.data) for matrix in merged)
        run_on_rows(row_count, 10 * size, self.n_jobs, lib.tk_merge_neighbors, *arguments)
        return SearchResult(*merged)

    def condense_rows(
        self, points: Matrix, classes: Matrix, spec: DistanceSpec, average_ties: bool
    ) -> Matrix:
        if spec.function:
            return PYTHON_BACKEND.condense_rows(points, classes, spec, average_ties)
        return Condenser(self, points, classes, spec, average_ties, self.n_jobs).find_kept_rows()
