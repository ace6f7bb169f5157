"""Neighbor weights: how much each of the k neighbors counts. Only their ratios matter. O(k).

>>> compute_inverse_distance_weights([1.0, 2.0, 4.0])
[1.0, 0.5, 0.25]
>>> compute_inverse_distance_weights([0.0, 0.0, 3.0])
[1.0, 1.0, 0.0]
"""

import math
from collections.abc import Sequence


def compute_uniform_weights(distances: Sequence[float]) -> list[float]:
    """A weight of 1 for each of `distances`."""
    return [1.0] * len(distances)


def compute_inverse_distance_weights(distances: Sequence[float]) -> list[float]:
    """Weights proportional to 1/d, for `distances` in ascending order.

    Dividing the nearest distance by d keeps every weight at or below 1, where 1/d could overflow.
    Neighbors at distance zero share all the weight.
    """
    nearest = distances[0]
    return [nearest / distance if distance else 1.0 for distance in distances]


def rescale_weights(weights: Sequence[float]) -> list[float]:
    """A caller's `weights`, scaled below 1 by a power of two so that no sum of them overflows."""
    _, exponent = math.frexp(max(weights))
    return [math.ldexp(weight, -exponent) for weight in weights]
