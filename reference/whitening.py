"""Mahalanobis distance: Euclidean distance after removing the features' variance and correlation.

It is the root of (a - b)ᵀ V⁻¹ (a - b), for a covariance V. Factor V as L Lᵀ, and that is the
length of L⁻¹(a - b), or of L⁻¹a - L⁻¹b. So multiply every point by L⁻¹, which "whitens" it, and any
Euclidean index supports the metric. Factoring costs O(d³), and whitening O(d²) per point.

>>> whitener = invert_lower_triangle(factor_cholesky([[4, 2], [2, 2]]))
>>> multiply_vector(whitener, (2, 3))
[1.0, 2.0]
"""

import math
from collections.abc import Sequence

from .distances import Point, compute_euclidean_distance
from .summation import sum_sequentially

# A pivot is the variance of a column that the columns before it leave unexplained. At this
# fraction of the column's whole variance, it is rounding noise.
MIN_RELATIVE_PIVOT = 1e-12


def compute_dot_product(a: Point, b: Point) -> float:
    """The sum of the products of the coordinates of `a` and `b`."""
    return sum_sequentially(x * y for x, y in zip(a, b))


def multiply_vector(matrix: Sequence[Point], vector: Point) -> list[float]:
    """The product `matrix` × `vector`."""
    return [compute_dot_product(row, vector) for row in matrix]


def compute_mahalanobis_distance(a: Point, b: Point, whitener: Sequence[Point]) -> float:
    """The length of `whitener` × (`a` - `b`). Subtracting first loses no digits to an offset."""
    whitened = multiply_vector(whitener, [x - y for x, y in zip(a, b)])
    return compute_euclidean_distance(whitened, [0.0] * len(whitened))


def compute_covariance(centered_points: Sequence[Point]) -> list[list[float]]:
    """The sample covariance of `centered_points`, whose mean is zero."""
    columns, divisor = list(zip(*centered_points)), len(centered_points) - 1
    return [[compute_dot_product(a, b) / divisor for b in columns] for a in columns]


def factor_cholesky(matrix: Sequence[Point]) -> list[list[float]]:
    """The lower triangle L with L Lᵀ = `matrix`.

    If the matrix is not positive definite, the result ends before the first row that shows it.
    """
    lower: list[list[float]] = []
    for i, matrix_row in enumerate(matrix):
        row = [0.0] * len(matrix)
        for j in range(i):
            row[j] = (matrix_row[j] - compute_dot_product(row[:j], lower[j])) / lower[j][j]
        pivot = matrix_row[i] - compute_dot_product(row[:i], row)
        if not pivot > MIN_RELATIVE_PIVOT * abs(matrix_row[i]):
            break
        row[i] = math.sqrt(pivot)
        lower.append(row)
    return lower


def invert_lower_triangle(lower: Sequence[Point]) -> list[list[float]]:
    """The inverse of `lower`, by forward substitution, one column at a time."""
    columns = []
    for j in range(len(lower)):
        column = [0.0] * len(lower)
        column[j] = 1 / lower[j][j]
        for i in range(j + 1, len(lower)):
            column[i] = -compute_dot_product(lower[i][j:i], column[j:i]) / lower[i][i]
        columns.append(column)
    return [list(row) for row in zip(*columns)]
