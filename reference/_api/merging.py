"""`merge_neighbors`, and the validation of what shards return; see `merging.py`."""

import sys
from collections.abc import Iterable
from itertools import accumulate
from operator import gt
from typing import Any

from .._core.arguments import validate_count, validate_integer, validate_sequence
from .._core.backend import Backend, SearchResult
from .._core.frames import is_array_like
from .._core.matrix import Matrix
from .._core.results import ARRAYS, LISTS, Output
from .._core.search import convert_result
from .._core.validation import check_is_table, validate_input
from .binding import bind_backend
from .hints import Table

MAX_TOTAL_SIZE = 2**53  # Backends read an index as a float64, which is exact up to here.


@bind_backend
def merge_neighbors(
    backend: Backend, results: Iterable[tuple[Table, Table]], sizes: Iterable[int], k: int
) -> tuple[Any, Any]:
    """Return the (distances, indices) of the `k` nearest, as from one index over all the shards.

    `results` has the `query` result of each consecutive shard, and `sizes` its number of points.
    Each shard must have been queried for the lesser of `k` and its size.
    """
    results = validate_sequence(results, "results")
    sizes = [validate_integer(n, "a size in sizes", 1) for n in validate_sequence(sizes, "sizes")]
    if len(results) != len(sizes):
        raise ValueError(f"results has {len(results)} shards, but sizes has {len(sizes)}")
    *start_indices, total_size = accumulate(sizes, initial=0)
    if total_size > MAX_TOTAL_SIZE:
        raise ValueError(f"sizes add up to {total_size:,}; the limit is {MAX_TOTAL_SIZE:,}")
    k = validate_count(k, "k", total_size, "points")
    shards = [
        validate_shard(backend, result, size, f"results[{number}]", k)
        for number, (result, size) in enumerate(zip(results, sizes))
    ]
    if len({shard.distances.row_count for shard in shards}) > 1:
        raise ValueError("results must all answer the same queries, but their lengths differ")
    output = ARRAYS if any(is_array_like(distances) for distances, _ in results) else LISTS
    merged = backend.merge_neighbors(shards, start_indices, k)
    if merged.indices.row_count and not are_indices_valid(backend, merged.indices, total_size):
        raise RuntimeError("results was modified during the call")
    return convert_result(merged, output)


def are_indices_valid(backend: Backend, indices: Matrix, size: int) -> bool:
    minimums, maximums = backend.compute_ranges(indices)
    return min(minimums) >= 0 and max(maximums) < size


def validate_shard(backend: Backend, result: Any, size: int, name: str, k: int) -> SearchResult:
    if not hasattr(result, "__len__") or len(result) != 2:
        raise TypeError(f"{name} must be a pair: (distances, indices)")
    first, second = (validate_input(backend, x, name, limit=sys.float_info.max) for x in result)
    check_is_table(first)
    distances, indices = first.matrix, second.matrix
    if (distances.row_count, distances.column_count) != (indices.row_count, indices.column_count):
        raise ValueError(f"{name} must have distances and indices of the same shape")
    if not indices.row_count:
        return SearchResult(distances, indices)
    if not min(k, size) <= indices.column_count <= size:
        raise ValueError(
            f"{name} has {indices.column_count} neighbors for each query, "
            f"but a shard of size {size} must be asked for {min(k, size)}"
        )
    if indices.data.format in "df" and not all(map(float.is_integer, indices.data)):
        raise ValueError(f"{name} has indices with a fraction; it must be (distances, indices)")
    if not are_indices_valid(backend, indices, size):
        raise ValueError(f"{name} has indices outside a shard of size {size}")
    if has_unsorted_row(distances, first.output):
        raise ValueError(f"{name} must have each row of distances in ascending order")
    return SearchResult(distances, indices)


def has_unsorted_row(rows: Matrix, output: Output) -> bool:
    if output.is_array:
        table = output.convert_table(rows)
        return bool((table[:, :-1] > table[:, 1:]).any())
    columns = range(rows.column_count - 1)
    return any(any(map(gt, rows.get_column(j), rows.get_column(j + 1))) for j in columns)
