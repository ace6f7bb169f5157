"""The offsets and spans of `scaling.py`, fitted to a matrix and applied to it."""

from typing import NamedTuple

from ..scaling import is_constant
from . import limits
from .backend import Backend
from .matrix import Matrix
from .validation import find_invalid_value


class Scaling(NamedTuple):
    offsets: Matrix
    spans: Matrix  # 0 for a constant column, which then scales to 0

    def scale_rows(
        self, backend: Backend, rows: Matrix, name: str, allow_nan: bool = False
    ) -> Matrix:
        return check_magnitudes(backend, backend.scale_rows(rows, *self), name, "scaled", allow_nan)

    def unscale_rows(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        return check_magnitudes(backend, backend.unscale_rows(rows, *self), name, "unscaled", True)


def fit_scaling(
    backend: Backend, rows: Matrix, kind: str, ranges: tuple[list[float], list[float]] | None = None
) -> Scaling:
    """The "minmax" or "standard" scaling of `rows`, whose column `ranges` may be known."""
    minimums, maximums = ranges or backend.compute_ranges(rows)
    offsets = minimums
    spans = [0.0 if is_constant(low, high) else high - low for low, high in zip(minimums, maximums)]
    if kind == "standard":
        means, deviations = backend.compute_moments(rows)
        # The mean of a constant column can round to outside its range.
        offsets = [
            mean if span else min(max(low, mean), high)
            for mean, span, low, high in zip(means, spans, minimums, maximums)
        ]
        # The deviation of unequal values can underflow, which would look like a constant.
        spans = [span and (deviation or span) for deviation, span in zip(deviations, spans)]
    return Scaling(Matrix.from_column(offsets), Matrix.from_column(spans))


def check_magnitudes(
    backend: Backend, rows: Matrix, name: str, operation: str, allow_nan: bool = False
) -> Matrix:
    """Return `rows`, unless `operation` has taken one of its values past the limit."""
    index = find_invalid_value(backend, rows, limits.MAX_MAGNITUDE, allow_nan)
    if index >= 0:
        row, column = divmod(index, rows.column_count)
        raise ValueError(
            f"{name}: row {row}, column {column} is above 1e300 in magnitude once {operation}"
        )
    return rows
