"""Minkowski distance and its named cases; see `distances.py`."""

import math
from typing import Any

from ...distances import Point, compute_chebyshev_distance, compute_minkowski_distance
from ..backend import DistanceSpec
from .base import Metric

P_BY_NAME = {
    "euclidean": 2.0,
    "l2": 2.0,
    "manhattan": 1.0,
    "l1": 1.0,
    "cityblock": 1.0,
    "chebyshev": math.inf,
}


class Minkowski(Metric):
    names = ("minkowski", *P_BY_NAME)
    supports_density = True

    def __init__(self, name: str, p: float, params: dict[str, Any]) -> None:
        super().__init__(name, p, params)
        self.spec = DistanceSpec("minkowski", P_BY_NAME.get(name, p))

    @classmethod
    def get_parameter_names(cls, name: str) -> tuple[str, ...]:
        return ("p",) if name == "minkowski" else ()

    def split_distance(self, a: Point, b: Point) -> list[float]:
        """The distance, divided in proportion to the p-th powers of the differences."""
        if not (unit := compute_chebyshev_distance(a, b)):
            return []
        powers = [math.pow(abs(x - y) / unit, self.spec.p) for x, y in zip(a, b)]
        factor = compute_minkowski_distance(a, b, self.spec.p) / math.fsum(powers)
        return [power * factor for power in powers]
