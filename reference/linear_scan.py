"""The linear scan, or brute force: measure the distance to every point.

There is nothing to build, and a query costs O(nd) for n points of d coordinates. It works with
any distance function, and in many dimensions no exact method does much better.

>>> from reference.distances import compute_euclidean_distance
>>> scan = LinearScan([(0, 0), (3, 4), (1, 0)], compute_euclidean_distance)
>>> scan.find_nearest((0, 0), k=2)
[(0.0, 0), (1.0, 2)]
>>> sorted(scan.find_within((3, 0), radius=3))
[(2.0, 2), (3.0, 0)]
"""

from collections.abc import Iterator, Sequence

from .distances import Distance, Point
from .selection import BoundedHeap, Neighbor


class LinearScan:
    """Searches `points` under the distance function `compute_distance`."""

    def __init__(self, points: Sequence[Point], compute_distance: Distance) -> None:
        self.points = points
        self.compute_distance = compute_distance

    def find_nearest(self, query: Point, k: int) -> list[Neighbor]:
        """Equal to `sorted((distance(query, p), i) for i, p in enumerate(points))[:k]`."""
        heap = BoundedHeap(k)
        for index, point in enumerate(self.points):
            heap.push_candidate(self.compute_distance(query, point), index)
        return heap.get_sorted()

    def find_within(self, query: Point, radius: float) -> Iterator[Neighbor]:
        """The points no farther than `radius` from `query`, in no particular order."""
        for index, point in enumerate(self.points):
            distance = self.compute_distance(query, point)
            if distance <= radius:
                yield distance, index
