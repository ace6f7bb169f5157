"""Feature scaling: make the columns comparable, so that large units do not dominate distances.

Both kinds fit an offset and a span to each column, in O(n), and then map x to (x - offset) / span.
Min-max scaling maps the column to [0, 1]. Standard scaling gives it mean 0 and deviation 1.

>>> column = [10, 20, 50]
>>> [scale_value(x, min(column), max(column) - min(column)) for x in column]
[0.0, 0.25, 1.0]
>>> [scale_value(x, compute_mean([1, 5]), compute_standard_deviation([1, 5])) for x in [1, 5]]
[-1.0, 1.0]
"""

import math
from collections.abc import Iterable, Sequence

from .summation import is_safe_sum, sum_sequentially

# A column's range is rounding noise up to this fraction of its largest magnitude: 16 to 32 units in
# the last place. A larger fraction would discard real differences, as between close timestamps.
MAX_RELATIVE_NOISE = 2.0**-48


def is_constant(minimum: float, maximum: float) -> bool:
    """Whether a column from `minimum` to `maximum` varies by rounding noise at most.

    >>> is_constant(0.3, 0.1 + 0.2), is_constant(1e-20, 3e-20)
    (True, False)
    """
    return (maximum - minimum) / MAX_RELATIVE_NOISE <= max(abs(minimum), abs(maximum))


def scale_value(value: float, offset: float, span: float) -> float:
    """`value` in scaled units. A `span` of 0 gives 0, so that the column affects no distance."""
    return (value - offset) / span if span else value - value  # NaN, a missing value, stays NaN.


def drop_missing(values: Iterable[float]) -> list[float]:
    """The `values` that are not NaN."""
    return [value for value in values if not math.isnan(value)]


def unscale_value(value: float, offset: float, span: float) -> float:
    """The inverse of `scale_value`."""
    return value * span + offset


def compute_mean(values: Sequence[float]) -> float:
    """The mean of `values`, even if their sum overflows."""
    total = sum_sequentially(values)
    if math.isfinite(total):
        return total / len(values)
    return sum_sequentially(value / len(values) for value in values)


def compute_standard_deviation(values: Sequence[float]) -> float:
    """The root of the mean squared deviation of `values`, even if the squares overflow."""
    mean = compute_mean(values)
    deviations = [value - mean for value in values]
    total = sum_sequentially(deviation * deviation for deviation in deviations)
    if is_safe_sum(total):
        return math.sqrt(total / len(values))
    unit = max(map(abs, deviations))
    rescaled = [scale_value(deviation, 0.0, unit) for deviation in deviations]
    return unit * math.sqrt(sum_sequentially(x * x for x in rescaled) / len(values))
