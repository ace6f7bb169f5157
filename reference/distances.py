"""The Minkowski distances: the p-th root of the sum of the p-th powers of the differences.

p = 1 is Manhattan distance and p = 2 is Euclidean. As p grows the largest difference dominates,
and the limit is Chebyshev distance. Each costs O(d) for d coordinates.

>>> [compute_minkowski_distance((0, 0), (3, 4), p) for p in (1, 2, math.inf)]
[7.0, 5.0, 4.0]

The sums are plain loops, for the reason given in `summation.py`.
"""

import math
from collections.abc import Callable, Sequence

from .summation import is_safe_sum

type Point = Sequence[float]
type Distance = Callable[[Point, Point], float]


def compute_euclidean_distance(a: Point, b: Point) -> float:
    """The straight-line distance between `a` and `b`."""
    total = 0.0
    for x, y in zip(a, b):
        difference = x - y
        total += difference * difference
    return math.sqrt(total) if is_safe_sum(total) else compute_rescaled_distance(a, b, 2)


def compute_manhattan_distance(a: Point, b: Point) -> float:
    """The sum of the absolute differences between `a` and `b`."""
    total = 0.0
    for x, y in zip(a, b):
        total += abs(x - y)
    return total


def compute_chebyshev_distance(a: Point, b: Point) -> float:
    """The largest absolute difference between `a` and `b`."""
    return float(max(abs(x - y) for x, y in zip(a, b)))


def compute_minkowski_distance(a: Point, b: Point, p: float) -> float:
    """The distance of power `p` between `a` and `b`."""
    if p == 2:
        return compute_euclidean_distance(a, b)
    if p == 1:
        return compute_manhattan_distance(a, b)
    if p == math.inf:
        return compute_chebyshev_distance(a, b)
    total = 0.0
    try:
        for x, y in zip(a, b):
            total += math.pow(abs(x - y), p)
    except OverflowError:
        total = math.inf
    return math.pow(total, 1 / p) if is_safe_sum(total) else compute_rescaled_distance(a, b, p)


def compute_negative_dot_product(a: Point, b: Point) -> float:
    """Minus the dot product of `a` and `b`. It is no distance, but ranks the largest first.

    >>> compute_negative_dot_product((1, 2), (3, 4)), compute_negative_dot_product((1, 0), (0, 1))
    (-11.0, 0.0)
    """
    total = 0.0
    for x, y in zip(a, b):
        total += x * y
    return 0.0 - total  # Unlike `-total`, this is never -0.0.


def compute_rescaled_distance(a: Point, b: Point, p: float) -> float:
    """The same distance, for differences whose powers overflow or underflow.

    In units of the largest difference, the sum of powers lies in [1, d].

    >>> compute_rescaled_distance((0, 0), (3e200, 0), 2)
    3e+200
    """
    unit = compute_chebyshev_distance(a, b)
    if unit == 0:
        return 0.0
    differences = [(x - y) / unit for x, y in zip(a, b)]
    return unit * compute_minkowski_distance(differences, [0.0] * len(differences), p)
