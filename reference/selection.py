"""Three ways to find the k smallest of n values. All give their indices, ordered by (value, index).

>>> values = [5, 1, 4, 1, 3]
>>> by_sorting(values, 3), by_selection(values, 3), top_k(values, 3)
([1, 3, 4], [1, 3, 4], [1, 3, 4])
"""

import heapq
import math
from collections.abc import Iterable, Sequence

type Neighbor = tuple[float, int]  # (distance, index), so that a tie goes to the lower index


def by_sorting(values: Sequence[float], k: int) -> list[int]:
    """The definition: sort all the `values`, and keep the first `k`. O(n log n)."""
    pairs = sorted((value, index) for index, value in enumerate(values))
    return [index for _, index in pairs[:k]]


def by_selection(values: Sequence[float], k: int) -> list[int]:
    """Selection sort of `values`, stopped after `k` rounds. O(nk)."""
    pairs = [(value, index) for index, value in enumerate(values)]
    for rank in range(min(k, len(pairs))):
        smallest = min(range(rank, len(pairs)), key=lambda position: pairs[position])
        pairs[rank], pairs[smallest] = pairs[smallest], pairs[rank]
    return [index for _, index in pairs[:k]]


def top_k(values: Iterable[float], k: int) -> list[int]:
    """One pass over `values` with a heap of size `k`. O(n log k) time, and only O(k) space."""
    heap = BoundedHeap(k)
    for index, value in enumerate(values):
        heap.push_candidate(value, index)
    return [index for _, index in heap.get_sorted()]


class BoundedHeap:
    """The k smallest (distance, index) pairs pushed so far.

    It is a max-heap: the largest of the k is on top, where a smaller candidate replaces it.
    """

    def __init__(self, k: int) -> None:
        self.k = k
        self.pairs: list[Neighbor] = []
        self.threshold: tuple[float, float] = (math.inf, math.inf)  # Only a smaller pair is kept.

    @property
    def max_distance(self) -> float:
        """The k-th smallest distance so far, or infinity until there are k."""
        return self.threshold[0]

    def push_candidate(self, distance: float, index: int) -> None:
        """Keep (`distance`, `index`) if it is among the k smallest so far. O(log k)."""
        if (distance, index) < self.threshold:
            if len(self.pairs) < self.k:
                heapq.heappush_max(self.pairs, (distance, index))
            else:
                heapq.heapreplace_max(self.pairs, (distance, index))
            if len(self.pairs) == self.k:
                self.threshold = self.pairs[0]

    def get_sorted(self) -> list[Neighbor]:
        """The pairs, nearest first."""
        return sorted(self.pairs)
