"""A callable passed as `metric=`."""

import math
from collections.abc import Callable
from typing import Any

from ...distances import Point
from ..arguments import validate_real
from ..backend import DistanceSpec
from ..matrix import Matrix
from ..results import Output
from .base import Metric


class UserDefined(Metric):
    supports_tree = False

    def __init__(
        self, function: Callable[..., float], params: dict[str, Any], output: Output
    ) -> None:
        super().__init__("callable", 2.0, params)
        self.function = function
        self.output = output
        self.spec = DistanceSpec("callable", function=self.compute_distance)

    def compute_distance(self, a: Point, b: Point) -> float:
        """Call the function on copies of `a` and `b`, and validate its result."""
        rows = (self.output.convert_vector(Matrix.from_column(point)) for point in (a, b))
        distance = validate_real(self.function(*rows, **self.params), "the result of metric", 0)
        if distance == math.inf:
            raise ValueError("the result of metric must be finite, not inf")
        return distance
