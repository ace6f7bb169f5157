"""The KD-tree of `kd_tree.py`, refined for the inputs on which the plain one is slow or large.

    input                       refinement
    very many points            Buckets: a small subtree becomes one leaf, which is scanned.
    features of uneven spread   Split the axis of greatest variance.
    many points at one distance `min_index` prunes a subtree that could only tie, and lose the tie.
    many copies of one point    `all_duplicates`: one distance serves the whole subtree.

The results and the complexity are those of the plain tree. It also searches within a radius.

>>> from reference.distances import compute_euclidean_distance
>>> tree = RefinedTree([(0, 0), (3, 4)] * 1000, compute_euclidean_distance, leaf_size=8)
>>> tree.find_nearest((3, 5), k=2)
[(1.0, 1), (1.0, 3)]
>>> len(list(tree.find_within((3, 5), radius=1)))
1000
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .distances import Distance, Point
from .kd_tree import AxisRule, choose_axis_by_depth, split_at_median
from .scaling import compute_standard_deviation
from .selection import BoundedHeap, Neighbor


class Node(NamedTuple):
    point: Point
    row: int
    axis: int
    left: Node | None
    right: Node | None
    bucket: Sequence[int]  # the other rows of a leaf
    min_index: int  # the lowest row in this subtree
    all_duplicates: bool  # whether every point in this subtree equals `point`


def choose_axis_by_variance(points: Sequence[Point], rows: list[int], depth: int) -> int:
    """The axis along which the points of `rows` vary most, so that cells stay nearly square."""
    columns = zip(*(points[row] for row in rows))
    deviations = [compute_standard_deviation(column) for column in columns]
    return deviations.index(max(deviations))


class RefinedTree:
    """Searches `points`. `compute_plane_distance` bounds the distance across a splitting plane."""

    def __init__(
        self,
        points: Sequence[Point],
        compute_distance: Distance,
        compute_plane_distance: Callable[[float], float] = abs,
        leaf_size: int = 1,
        choose_axis: AxisRule = choose_axis_by_depth,
    ) -> None:
        self.points = points
        self.compute_distance = compute_distance
        self.compute_plane_distance = compute_plane_distance
        self.leaf_size = leaf_size
        self.choose_axis = choose_axis
        self.root = self.build_subtree(list(range(len(points))), depth=0)

    def build_subtree(self, rows: list[int], depth: int) -> Node | None:
        """The subtree over `rows`, whose root is at `depth`."""
        if not rows:
            return None
        axis = self.choose_axis(self.points, rows, depth)
        lower_rows, median_row, higher_rows = split_at_median(self.points, rows, axis)
        if len(rows) <= self.leaf_size:
            left, right, bucket = None, None, lower_rows + higher_rows
        else:
            left = self.build_subtree(lower_rows, depth + 1)
            right = self.build_subtree(higher_rows, depth + 1)
            bucket = []
        point = self.points[median_row]
        all_duplicates = all(self.points[row] == point for row in rows)
        return Node(point, median_row, axis, left, right, bucket, min(rows), all_duplicates)

    def find_nearest(self, query: Point, k: int) -> list[Neighbor]:
        """Equal to `sorted((distance(query, p), i) for i, p in enumerate(points))[:k]`."""
        heap = BoundedHeap(k)

        def search_subtree(node: Node | None, lower_bound: float) -> None:
            # No (distance, index) in the subtree is below (lower_bound, min_index).
            if node is None or (lower_bound, node.min_index) > heap.threshold:
                return
            near_child, far_child, near_bound, far_bound = self.order_children(node, query)
            search_subtree(near_child, max(lower_bound, near_bound))
            heap.push_candidate(self.compute_distance(query, node.point), node.row)
            for row in node.bucket:
                heap.push_candidate(self.compute_distance(query, self.points[row]), row)
            search_subtree(far_child, max(lower_bound, far_bound))

        search_subtree(self.root, 0.0)
        return heap.get_sorted()

    def find_within(self, query: Point, radius: float) -> Iterator[Neighbor]:
        """The points no farther than `radius` from `query`, in no particular order."""
        stack = [(self.root, 0.0)]
        while stack:
            node, lower_bound = stack.pop()
            if node is None or lower_bound > radius:
                continue
            for row in (node.row, *node.bucket):
                distance = self.compute_distance(query, self.points[row])
                if distance <= radius:
                    yield distance, row
            near_child, far_child, near_bound, far_bound = self.order_children(node, query)
            stack += (near_child, near_bound), (far_child, far_bound)

    def order_children(
        self, node: Node, query: Point
    ) -> tuple[Node | None, Node | None, float, float]:
        """The child to search first, the other, and a lower bound on the distance to each."""
        if node.all_duplicates:  # The sort is stable, so the left child has the lower indices.
            distance = self.compute_distance(query, node.point)
            return node.left, node.right, distance, distance
        offset = query[node.axis] - node.point[node.axis]
        near_child, far_child = (node.left, node.right) if offset <= 0 else (node.right, node.left)
        return near_child, far_child, 0.0, self.compute_plane_distance(offset)
