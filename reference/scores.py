"""Scores: how good the predictions `y_pred` of `y_true` are. Both cost O(n), and are 1 at best.

>>> compute_accuracy("abca", "abcc")
0.75
>>> compute_r_squared([0, 4], [1, 3])
0.75
"""

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import eq, mul, sub

type SampleWeights = Sequence[float] | None


def compute_accuracy(
    y_true: Sequence[object], y_pred: Iterable[object], weights: SampleWeights = None
) -> float:
    """The fraction of the predictions that are correct."""
    is_correct = map(eq, y_true, y_pred)
    if weights is None:
        return sum(is_correct) / len(y_true)
    return math.fsum(compress(weights, is_correct)) / math.fsum(weights)


def compute_r_squared(
    y_true: Sequence[float], y_pred: Sequence[float], weights: SampleWeights = None
) -> float:
    """One minus the squared error, relative to the squared error of always predicting the mean.

    It is NaN for fewer than two rows, which have no variance to explain.
    """
    if len(y_true) < 2:
        return math.nan
    if weights is not None:  # A row of weight 0 is ignored, however large its values.
        y_true, y_pred, weights = (list(compress(x, weights)) for x in (y_true, y_pred, weights))
    if min(y_true) == max(y_true):
        return float(all(map(eq, y_true, y_pred)))
    mean = compute_average(y_true, weights)
    error = compute_root_mean_square(list(map(sub, y_true, y_pred)), weights)
    baseline_error = compute_root_mean_square([value - mean for value in y_true], weights)
    if baseline_error == 0:
        return float(error == 0)
    return 1 - (error / baseline_error) * (error / baseline_error)


def compute_root_mean_square(values: Sequence[float], weights: SampleWeights) -> float:
    """Computed in units of the largest of `values`, so that no square overflows."""
    unit = max(map(abs, values)) or 1.0
    rescaled = [value / unit for value in values]
    return unit * math.sqrt(compute_average(list(map(mul, rescaled, rescaled)), weights))


def compute_average(values: Sequence[float], weights: SampleWeights) -> float:
    """The weighted mean of `values`, from exact sums, so that their order does not matter."""
    if weights is None:
        return math.fsum(values) / len(values)
    return math.fsum(map(mul, values, weights)) / math.fsum(weights)
