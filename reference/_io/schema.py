"""The mapping from a table's columns to the coordinates of points.

A schema is fitted on the training rows only, applied to any other rows, and saved with a model.
Its field names are keys of the model format.
"""

import math
from array import array
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple, Self
lazy import statistics

from .labels import make_labels
from .messages import format_column

# A column's numbers, with NaN where missing, or its categories, with "" where missing.
type Values = array[float] | list[str]

MAX_VALUE_COUNT = 250_000_000
# A larger sample brackets a median more reliably, and takes longer to sort.
MEDIAN_SAMPLE_SIZE = 1_000

# Searching for these bytes rules out NaN several times faster than testing each value.
_NAN_BYTES = array("d", [math.nan]).tobytes().strip(b"\0")


class Feature(NamedTuple):
    """A source column: numeric, with a `fill` for missing values, or categorical, with `levels`."""

    position: int
    name: str
    fill: float | None = 0.0  # None for a model fitted in Python, which rejects missing values.
    levels: list[str] | None = None
    unit: str = ""  # The percent or currency sign of its numbers.
    date_order: str | None = None  # For dates: "dmy", "mdy", or "ymd" if they show neither.

    @property
    def title(self) -> str:
        """The name that messages and plots use."""
        return format_column(self.position, self.name)


class Schema(NamedTuple):
    """The columns of a training table, and the statistics fitted on its rows."""

    features: list[Feature]
    positions: list[int]  # Of every column that has a name or a value.
    names: list[str] | None = None  # Of the columns at `positions`, if there is a header.
    label: int | None = None
    mark: str | None = None  # The decimal mark, if the table shows one.
    bitmap: list[int] | None = None  # Height and width, if the rows are bitmaps.
    less_one_level: bool = False  # All levels sum to 1, which makes a covariance singular.
    degrees: bool = False  # The features are latitude and longitude.
    delimiter: str | None = None  # None if the table has one column.
    missing: Sequence[str] = ()  # The words that --missing named.

    def get_name(self, position: int) -> str:
        """Return the name of the source column at `position`, or "" if it has none."""
        return dict(zip(self.positions, self.names or ())).get(position, "")

    def list_names(self) -> list[str]:
        """Return `get_name` of every position."""
        names = dict(zip(self.positions, self.names or ()))
        return [names.get(position, "") for position in range(self.positions[-1] + 1)]

    def list_coordinates(self) -> list[tuple[Feature, str | None]]:
        """Return the feature of each coordinate, and its category if it has one."""
        return [
            (feature, level)
            for feature in self.features
            for level in ([None] if feature.levels is None else self._get_encoded_levels(feature))
        ]

    def list_coordinate_names(self) -> list[str]:
        """Return a name for each coordinate, such as "mass" or "island=Dream"."""
        pairs = self.list_coordinates()
        return [f.title if level is None else f"{f.title}={level}" for f, level in pairs]

    def fit_columns(self, columns: Sequence[Values]) -> Self:
        """Return a copy with the medians and the categories of `columns`."""
        features = [
            feature._replace(levels=list(map(str, sorted(make_labels(list(set(values) - {""}))))))
            if isinstance(values, list)
            else feature._replace(fill=_compute_median(drop_missing(values) or [0.0]))
            for feature, values in zip(self.features, columns)
        ]
        return self._replace(features=features)

    def encode_columns(self, columns: Sequence[Values]) -> memoryview[float]:
        """Return the rows of `columns`, of which there is at least one, as a float64 matrix."""
        row_count, width = len(columns[0]), len(self.list_coordinates())
        if width == 0:
            raise ValueError("no column varies, so no distance can be computed")
        if row_count * width > MAX_VALUE_COUNT:
            raise ValueError(
                f"{row_count:,} rows of {width:,} coordinates are over the limit of "
                f"{MAX_VALUE_COUNT:,} values; exclude columns with --drop"
            )
        matrix, axis = array("d", [0.0]) * (row_count * width), 0
        for feature, values in zip(self.features, columns):
            if isinstance(values, list):
                axes = {level: i for i, level in enumerate(self._get_encoded_levels(feature), axis)}
                for row, value in enumerate(values):
                    if value in axes:
                        matrix[row * width + axes[value]] = 1.0
                axis += len(axes)
                continue
            if feature.fill is not None and count_missing(values):
                values = array("d", [feature.fill if math.isnan(x) else x for x in values])
            matrix[axis::width] = (
                _convert_degrees(values, feature, axis) if self.degrees else values
            )
            axis += 1
        return memoryview(matrix).cast("B").cast("d", (row_count, width))

    def _get_encoded_levels(self, feature: Feature) -> list[str]:
        return (feature.levels or [])[int(self.less_one_level) :]


def is_missing(value: object) -> bool:
    """Return whether `value`, an item of `Values`, is missing."""
    return math.isnan(value) if isinstance(value, float) else value == ""


def count_missing(values: Values) -> int:
    """Return the number of missing `values`."""
    if isinstance(values, list):
        return values.count("")
    return sum(map(math.isnan, values)) if _NAN_BYTES in values.tobytes() else 0


def drop_missing(values: array[float]) -> array[float]:
    """Return `values` without NaN."""
    return array("d", filterfalse(math.isnan, values)) if count_missing(values) else values


def _compute_median(values: Sequence[float]) -> float:
    """Equal to `statistics.median`, but it sorts only the middle tenth if a sample brackets it."""
    size = len(values)
    sample = sorted(values[:: size // MEDIAN_SAMPLE_SIZE + 1])
    low, high = sample[len(sample) * 9 // 20], sample[len(sample) * 11 // 20]
    upper = [value for value in values if value >= low]
    middle = sorted([value for value in upper if value <= high])
    first, last = (rank - (size - len(upper)) for rank in ((size - 1) // 2, size // 2))
    is_bracketed = first >= 0 and last < len(middle)
    return statistics.median(middle[first : last + 1] if is_bracketed else values)


def _convert_degrees(degrees: array[float], feature: Feature, axis: int) -> array[float]:
    coordinate, limit = ("longitude", 360) if axis else ("latitude", 90)
    if abs(extreme := max(degrees, key=abs)) > limit:
        raise ValueError(
            f"{feature.title} contains {extreme:g}, which is not a {coordinate}; "
            "haversine takes latitude, then longitude, in degrees"
        )
    return array("d", map(math.radians, degrees))
