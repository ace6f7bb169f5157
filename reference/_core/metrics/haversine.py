"""Haversine distance, on (latitude, longitude) in radians; see `angles.py`."""

import math

from ...angles import convert_chord_to_arc, convert_to_unit_sphere
from ..backend import Backend, DistanceSpec
from ..column_names import ColumnNames, select_text_names
from ..matrix import Matrix
from .base import ArrayReader, Metric
lazy from ..coordinates import find_coordinates

# The largest latitude and longitude, with a tolerance for values that were once float32.
MAX_ANGLES = (math.pi / 2 + 1e-6, 2 * math.pi + 1e-6)


class Haversine(Metric):
    names = ("haversine",)
    spec = DistanceSpec("haversine", 2.0, convert_to_unit_sphere, convert_chord_to_arc)
    supports_scaling = False
    transformed_column_count = 3
    max_transformed_magnitude = 1.5

    def restore_arrays(self, read_array: ArrayReader, column_count: int) -> None:
        if column_count != 2:
            raise ValueError(f"'width' is {column_count}; expected 2 for metric='haversine'")

    def check_column_names(self, column_names: ColumnNames, name: str) -> None:
        names = select_text_names(column_names) or ()
        if len(names) == 2:
            latitude, longitude = find_coordinates([each or "" for each in names])
            if latitude == 1 or longitude == 0:
                raise ValueError(
                    f"{name} has the columns {names}, but metric='haversine' takes "
                    "(latitude, longitude), in that order"
                )

    def transform_points(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        if rows.column_count != 2:
            raise ValueError(
                f"{name} has {rows.column_count} columns, "
                "but metric='haversine' takes 2: latitude, longitude"
            )
        for column, (low, high, limit) in enumerate(zip(*backend.compute_ranges(rows), MAX_ANGLES)):
            if max(-low, high) > limit:
                values = rows.get_column(column)
                row = next(row for row, value in enumerate(values) if abs(value) > limit)
                raise ValueError(
                    f"{name}: row {row}, column {column} is {values[row]}, which looks like "
                    "degrees; metric='haversine' takes (latitude, longitude), in that order, "
                    "in radians"
                )
        return super().transform_points(backend, rows, name)
