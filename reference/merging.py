"""Merging: search shards of the points separately, and get the result of one search over all.

Each of the k nearest points overall is among the k nearest of its own shard. So renumber the
shards' sorted lists, merge them, and stop at k: O(s + k log s) for s shards.

>>> merge_neighbors([[(1.0, 2), (4.0, 0)], [(1.0, 0), (2.0, 1)]], start_indices=[0, 3], k=3)
[(1.0, 2), (1.0, 3), (2.0, 4)]
"""

import heapq
from collections.abc import Iterable, Sequence
from itertools import islice

from .selection import Neighbor


def merge_neighbors(
    shards: Iterable[Iterable[Neighbor]], start_indices: Sequence[int], k: int
) -> list[Neighbor]:
    """The `k` nearest in `shards`. `start_indices` has the global index of each one's point 0."""
    renumbered = [
        [(distance, start + index) for distance, index in neighbors]
        for neighbors, start in zip(shards, start_indices)
    ]
    return list(islice(heapq.merge(*renumbered), k))
