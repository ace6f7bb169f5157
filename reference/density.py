"""Density estimation: where points are dense, a small ball is enough to contain k of them.

The ball that reaches the k-th neighbor contains a fraction k/n of the points, so the density there
is about k / (n × its volume). That costs one search. Volumes in hundreds of dimensions are far
outside the range of floats, so everything here is a logarithm.

>>> math.isclose(math.exp(compute_log_unit_volume(dimension=2, p=2)), math.pi)
True
>>> [log_density] = compute_log_densities([0.5], 3, 10, dimension=1, log_unit_volume=math.log(2))
>>> round(math.exp(log_density), 6)
0.3
"""

import math
from collections.abc import Iterable, Iterator


def compute_log_unit_volume(dimension: int, p: float) -> float:
    """The volume within Minkowski distance 1 of a point is (2 Γ(1 + 1/p))ᵈ / Γ(1 + d/p)."""
    return dimension * (math.log(2) + math.lgamma(1 + 1 / p)) - math.lgamma(1 + dimension / p)


def compute_log_densities(
    radii: Iterable[float], k: int, point_count: int, dimension: int, log_unit_volume: float
) -> Iterator[float]:
    """The estimate for each of `radii`, the distances to k-th neighbors.

    A ball of radius r has rᵈ times the volume of the unit ball.
    """
    at_unit_radius = math.log(k / point_count) - log_unit_volume
    return (at_unit_radius - dimension * math.log(r) if r else math.inf for r in radii)
