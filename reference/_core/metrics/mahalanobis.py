"""Mahalanobis distance, with a given or a fitted covariance; see `whitening.py`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import batched
from typing import Any

from ...whitening import (
    compute_dot_product,
    compute_mahalanobis_distance,
    factor_cholesky,
    multiply_vector,
)
from .. import limits
from ..backend import Backend, DistanceSpec, LinearEmbedding
from ..column_names import ColumnNames, check_name_order, get_column_names
from ..column_scaling import Scaling, check_magnitudes, fit_scaling
from ..matrix import Matrix
from ..validation import validate_points
from .base import ArrayReader, Metric

# How much mirrored entries may differ, relative to the geometric mean of their diagonal entries.
# It admits an inverse that was computed in float32.
SYMMETRY_TOLERANCE = 1e-5

PANEL_ROW_COUNT = 8  # MAP_PANEL_SIZE in accel/c/metrics/distance.h


class Mahalanobis(Metric):
    """With a given matrix, distances take differences first, and whitened points only prune.

    A fitted covariance comes with centered points, so those are whitened once, and then measured.
    """

    names = ("mahalanobis",)
    spec = DistanceSpec("minkowski", 2.0)
    supports_density = True

    @classmethod
    def get_parameter_names(cls, name: str) -> tuple[str, ...]:
        return "V", "VI"

    @property
    def needs_training_points(self) -> bool:
        return not self.params

    def check_column_names(self, column_names: ColumnNames, name: str) -> None:
        for key, matrix in self.params.items():
            owner = f"metric_params[{key!r}]'s"
            check_name_order(column_names, get_column_names(matrix), name, owner)

    def fit(self, backend: Backend, points: Matrix, name: str, scale: str | None) -> Scaling | None:
        if self.params:
            whitener, inverse = factor_parameter(backend, self.params, points.column_count)
            self.set_given_whitener(whitener, compute_tolerance(whitener, inverse))
            return super().fit(backend, points, name, scale)
        # No scaling changes this distance, so use the one that rounds best: standardized columns
        # have no large offset to cancel, and their covariance cannot overflow.
        scaling = fit_scaling(backend, points, "standard")
        self.arrays["whitener"] = fit_whitener(backend, points, name, scaling, bool(scale))
        return scaling

    def restore_arrays(self, read_array: ArrayReader, column_count: int) -> None:
        self.arrays["whitener"] = whitener = read_array("whitener", column_count, column_count)
        with suppress(KeyError):  # Without a tolerance, the stored points are already whitened.
            self.set_given_whitener(whitener, abs(read_array("tolerance", 1, 1).data[0]))

    def set_given_whitener(self, whitener: Matrix, tolerance: float) -> None:
        self.arrays = {"whitener": whitener, "tolerance": Matrix.from_column([tolerance])}
        rows = whitener.to_rows()
        self.spec = DistanceSpec(
            "mahalanobis",
            exact_distance=partial(compute_mahalanobis_distance, whitener=rows),
            linear_map=Matrix.from_column(pack_panels(rows)),
            embedding=LinearEmbedding(whitener, tolerance),
        )
        self.max_safe_magnitude = limits.MAX_MAGNITUDE / (1 + sum(map(abs, whitener.data)))

    def check_points(self, backend: Backend, rows: Matrix, name: str) -> None:
        """No partial sum may overflow when `rows`, or their differences, are whitened."""
        if self.spec.embedding and backend.find_out_of_range(rows, self.max_safe_magnitude) >= 0:
            magnitudes = map(compute_magnitudes, (self.arrays["whitener"], rows))
            check_magnitudes(backend, backend.multiply_rows(*magnitudes), name, "whitened")

    def transform_points(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        if self.spec.embedding:
            self.check_points(backend, rows, name)
            return rows
        whitened = backend.multiply_rows(self.arrays["whitener"], rows)
        return check_magnitudes(backend, whitened, name, "whitened")

    def get_log_volume_factors(self, columns: list[int]) -> list[float]:
        """For a triangular whitener W, the factors are its diagonal.

        If W mixes `columns` into the others, they are the diagonal of the Cholesky factor of WᵀW,
        restricted to `columns`.
        """
        rows = self.arrays["whitener"].to_rows()
        other_columns = set(range(len(rows))).difference(columns)
        if not any(rows[i][j] for i in other_columns for j in columns):
            return [math.log(rows[j][j]) for j in columns]
        vectors = [[row[j] for row in rows] for j in columns]
        lower = factor_cholesky([[compute_dot_product(a, b) for b in vectors] for a in vectors])
        if len(lower) < len(columns):
            raise ValueError("metric_params is too close to singular to give the volume of a ball")
        return [math.log(row[j]) for j, row in enumerate(lower)]


def compute_magnitudes(matrix: Matrix) -> Matrix:
    return Matrix.from_rows([map(abs, matrix.data)], matrix.column_count)


def compute_tolerance(whitener: Matrix, inverse: Matrix) -> float:
    """The tolerance of `whitener` as a `LinearEmbedding`, given its computed `inverse`.

    Call them W and X, and let |·| take magnitudes elementwise. Let g = (d + 2) 2⁻⁵³, and let c be
    at least the norm of |W||X|. Substitution gives XW = I + R with |R| <= g |X||W|. So for any v,
    |v| <= |X||Wv| + g |X||W||v|, and hence ‖|W||v|‖ <= c ‖Wv‖ / (1 - gc). Subtracting and then
    whitening errs by at most g |W||v|, which is therefore about gc ‖Wv‖.

    Let q be the embedded query, and r the true distance. The errors are gc ‖q‖ for the query,
    gc (‖q‖ + r) for the point, gc r for their difference, and g r for each of the two norms: at
    most 4gc (‖q‖ + r). Doubling covers the second-order terms, if the result is at most 1/4.
    """
    row_sums = list(map(sum, compute_magnitudes(inverse).to_rows()))
    condition = math.hypot(*multiply_vector(compute_magnitudes(whitener).to_rows(), row_sums))
    tolerance = 8 * (whitener.row_count + 2) * 2.0**-53 * condition
    return tolerance if tolerance < 1 else 1.0


def pack_panels(whitener: list[list[float]]) -> Iterator[float]:
    """`whitener` in the layout that its C twin reads, which omits most of its zeros."""
    for rows in batched(whitener, PANEL_ROW_COUNT, strict=False):
        columns, padding = list(zip(*rows)), [0.0] * (PANEL_ROW_COUNT - len(rows))
        nonzero_indices = [j for j, column in enumerate(columns) if any(column)] or [0]
        begin, end = nonzero_indices[0], nonzero_indices[-1] + 1
        yield from (begin, end)
        for column in columns[begin:end]:
            yield from (*column, *padding)


def factor_parameter(
    backend: Backend, params: dict[str, Any], column_count: int
) -> tuple[Matrix, Matrix]:
    """The whitener and its inverse, for the covariance "V" or its inverse "VI" in `params`."""
    if len(params) > 1:
        raise ValueError("metric_params must have 'V' or 'VI', not both")
    [(key, value)] = params.items()
    name = f"metric_params[{key!r}]"
    matrix = validate_points(backend, value, name).matrix
    if not matrix.row_count == matrix.column_count == column_count:
        raise ValueError(
            f"{name} must be {column_count} by {column_count}, to match the points, "
            f"not {matrix.row_count} by {matrix.column_count}"
        )
    lower = backend.factor_cholesky(symmetrize_matrix(matrix.to_float_rows(), name))
    if lower.row_count < column_count:
        raise ValueError(
            f"{name} is not positive definite: column {lower.row_count} has no variance of its "
            "own, so it is constant, or the columns are linearly dependent"
        )
    inverse = backend.invert_lower_triangle(lower)
    if key == "VI":  # With V⁻¹ = L Lᵀ, the distance is the length of Lᵀ(a - b).
        return transpose_matrix(lower), transpose_matrix(inverse)
    return inverse, lower


def transpose_matrix(matrix: Matrix) -> Matrix:
    return Matrix.from_rows(zip(*matrix.to_rows()), matrix.row_count)


def symmetrize_matrix(rows: list[list[float]], name: str) -> Matrix:
    roots = [math.sqrt(abs(row[i])) for i, row in enumerate(rows)]
    for i, row in enumerate(rows):
        for j in range(i):
            if abs(row[j] - rows[j][i]) > SYMMETRY_TOLERANCE * roots[i] * roots[j]:
                raise ValueError(
                    f"{name} is not symmetric: row {i}, column {j} is {row[j]}, "
                    f"but row {j}, column {i} is {rows[j][i]}"
                )
            row[j] = rows[j][i] = (row[j] + rows[j][i]) / 2
    return Matrix.from_rows(rows, len(rows))


def fit_whitener(
    backend: Backend, points: Matrix, name: str, scaling: Scaling, ignore_constant: bool
) -> Matrix:
    """The whitener for `points` after their standard `scaling`."""
    column_count, prefix = points.column_count, f"{name} has no Mahalanobis distance"
    constant_columns = [column for column, span in enumerate(scaling.spans.data) if not span]
    rank = column_count - len(constant_columns) if ignore_constant else column_count
    if points.row_count <= max(rank, 1):
        raise ValueError(
            f"{prefix}: with {points.row_count} sample(s) of {column_count} columns, the columns "
            "are linearly dependent; give more rows than columns, or metric_params={'V': ...}"
        )
    if constant_columns and not ignore_constant:
        raise ValueError(
            f"{prefix}: column {constant_columns[0]} is constant, "
            "so the columns are linearly dependent"
        )
    limits.check_memory_limit(4 * column_count * column_count, name="the covariance")
    correlation = backend.compute_covariance(backend.scale_rows(points, *scaling))
    for column in constant_columns:
        correlation.data[column * column_count + column] = 1.0
    lower = backend.factor_cholesky(correlation)
    if lower.row_count < column_count:
        raise ValueError(
            f"{prefix}: the columns are linearly dependent (column {lower.row_count} is determined "
            "by those before it), so their covariance is not positive definite"
        )
    return backend.invert_lower_triangle(lower)
