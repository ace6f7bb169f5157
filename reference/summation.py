"""Sums whose rounding is specified, so that Python and C can agree to the bit. O(n).

Floating-point addition is not associative, so the order is part of the definition: left to right,
rounding each step. `sum`, `math.fsum` and `math.dist` each round differently.

>>> sum_sequentially([0.1, 0.2, 0.3]), sum_sequentially([0.3, 0.2, 0.1])
(0.6000000000000001, 0.6)
"""

import math
from collections.abc import Iterable

# A sum of powers below this may have lost terms to underflow.
MIN_SAFE_SUM = 2.0**-900


def sum_sequentially(values: Iterable[float]) -> float:
    """The sum of `values`, added from left to right."""
    total = 0.0
    for value in values:
        total += value
    return total


def is_safe_sum(total: float) -> bool:
    """Whether `total`, a sum of powers, has neither overflowed nor underflowed."""
    return MIN_SAFE_SUM <= total < math.inf
