"""Minus the dot product, so that the largest product is the nearest; see `distances.py`."""

import math

from ...distances import compute_negative_dot_product
from ..backend import Backend, DistanceSpec
from ..matrix import Matrix
from .base import Metric

# No sum of up to 2²⁰ products of two such values overflows.
MAX_MAGNITUDE = 1e150


class InnerProduct(Metric):
    """It is no true metric: a point need not be nearest to itself, and no plane bounds it."""

    names = ("inner_product",)
    spec = DistanceSpec("inner_product", exact_distance=compute_negative_dot_product)
    supports_tree = False
    min_distance = -math.inf
    max_transformed_magnitude = MAX_MAGNITUDE

    def transform_points(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        if (index := backend.find_out_of_range(rows, MAX_MAGNITUDE)) >= 0:
            row, column = divmod(index, rows.column_count)
            raise ValueError(
                f"{name}: row {row}, column {column} is {rows.data[index]!r}; with "
                "metric='inner_product', values above 1e150 in magnitude could overflow"
            )
        return rows
