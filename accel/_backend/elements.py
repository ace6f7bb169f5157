"""Passes that test every element of a matrix."""

from typing import Any

from reference._core.matrix import Matrix

from .extension import allocate_buffer, get_pointer, lib, to_c_matrix
from .threads import MIN_COST_PER_THREAD, run_on_rows

# The elements that are tested before a whole uint8 copy is allocated.
PROBE_ELEMENT_COUNT = 256


def find_first_failure(matrix: Matrix, n_jobs: int | None, kernel: Any, argument: Any) -> int:
    """The first index at which `kernel(matrix, argument, begin, end)` stops early, or -1."""
    c_matrix, element_count = to_c_matrix(matrix), len(matrix.data)
    if element_count < MIN_COST_PER_THREAD:
        index: int = kernel(c_matrix, argument, 0, element_count)
        return index if index < element_count else -1
    failures: list[int] = []

    def test_slice(begin: int, end: int) -> None:
        if (index := kernel(c_matrix, argument, begin, end)) < end:
            failures.append(index)

    run_on_rows(element_count, 1, n_jobs, test_slice)
    return min(failures, default=-1)


def narrow_to_uint8(matrix: Matrix, n_jobs: int | None) -> Matrix:
    """`matrix` as uint8 if every value fits, as pixels do: it is less to store and to read."""
    if matrix.data.format == "B":
        return matrix
    probe = bytearray(min(PROBE_ELEMENT_COUNT, len(matrix.data)))
    if lib.tk_convert_to_uint8(to_c_matrix(matrix), get_pointer(probe), 0, len(probe)) < len(probe):
        return matrix
    data = allocate_buffer(len(matrix.data))
    if find_first_failure(matrix, n_jobs, lib.tk_convert_to_uint8, get_pointer(data)) >= 0:
        return matrix
    return Matrix.from_buffer(data, "B", matrix.row_count, matrix.column_count)


def has_only_bits(matrix: Matrix, n_jobs: int | None) -> bool:
    """Whether every element of a uint8 `matrix` is 0 or 1."""
    return find_first_failure(matrix, n_jobs, lib.tk_find_out_of_range, 1.0) < 0
