"""`NormalizedRows`: unit vectors that are computed only if something reads them.

As float64 they take twice the memory of their float32 source. A row-major index stores the source
and its norms instead, and divides as it reads, which gives the same bits.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from reference._core.matrix import Matrix

from .extension import allocate_matrix, get_pointer, lib, to_c_matrix
from .threads import run_on_rows

# A smaller matrix saves too little memory to repay the divisions.
MIN_DEFERRED_ELEMENT_COUNT = 2**16


def is_worth_deferring(rows: Matrix) -> bool:
    return rows.data.format == "f" and len(rows.data) >= MIN_DEFERRED_ELEMENT_COUNT


class NormalizedRows(Matrix):
    """`normalize(source)`, for a float32 `source`."""

    def __init__(self, source: Matrix, normalize: Callable[[Matrix], Matrix]) -> None:
        self.source, self.normalize = source, normalize
        self.row_count, self.column_count = source.row_count, source.column_count

    @cached_property
    def data(self) -> memoryview[Any]:  # type: ignore[override]
        return self.normalize(self.source).data

    def compute_norms(self, n_jobs: int | None) -> Matrix:
        norms = allocate_matrix(self.row_count, 1)
        arguments = lib.tk_compute_row_norms, to_c_matrix(self.source), get_pointer(norms.data)
        run_on_rows(self.row_count, self.column_count + 10, n_jobs, *arguments)
        return norms
