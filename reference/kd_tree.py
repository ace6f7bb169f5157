"""The KD-tree: split space in half recursively, so that a search can skip most of it.

Each node holds the median point along one axis, with the lower points in its left subtree and the
higher in its right. The splitting plane passes through that point, perpendicular to the axis.

A search descends to the leaf whose cell contains the query, and then backtracks, measuring each
node. The k nearest points so far lie in a ball around the query. The far side of a splitting plane
is searched only if that ball crosses the plane; otherwise the whole subtree is pruned.

Building costs O(n log² n). A query visits O(log n) nodes in a few dimensions, and ever more of the
n as dimensions are added.

>>> root = build_tree([(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)])
>>> root.point, root.axis, root.left.point, root.right.point
((7, 2), 0, (5, 4), (9, 6))
>>> find_nearest(root, query=(2, 4.5), k=1)
[(1.5, 0)]

`kd_tree_refinements.py` adapts this tree to large data and to duplicate points.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .distances import Distance, Point, compute_euclidean_distance
from .selection import BoundedHeap, Neighbor

type AxisRule = Callable[[Sequence[Point], list[int], int], int]


class Node(NamedTuple):
    point: Point
    row: int  # the index of `point` among all the points
    axis: int
    left: Node | None
    right: Node | None


def choose_axis_by_depth(points: Sequence[Point], rows: list[int], depth: int) -> int:
    """Cycle through the axes: x at the root, y at depth 1, and so on."""
    return depth % len(points[0])


def build_tree(
    points: Sequence[Point], choose_axis: AxisRule = choose_axis_by_depth
) -> Node | None:
    """The root of a balanced tree over `points`."""

    def build_subtree(rows: list[int], depth: int) -> Node | None:
        if not rows:
            return None
        axis = choose_axis(points, rows, depth)
        lower_rows, median_row, higher_rows = split_at_median(points, rows, axis)
        left, right = build_subtree(lower_rows, depth + 1), build_subtree(higher_rows, depth + 1)
        return Node(points[median_row], median_row, axis, left, right)

    return build_subtree(list(range(len(points))), depth=0)


def split_at_median(
    points: Sequence[Point], rows: list[int], axis: int
) -> tuple[list[int], int, list[int]]:
    """The `rows` below the median along `axis`, the median's row, and the rows above it."""
    rows = sorted(rows, key=lambda row: points[row][axis])
    middle = len(rows) // 2
    return rows[:middle], rows[middle], rows[middle + 1 :]


def find_nearest(
    root: Node | None,
    query: Point,
    k: int,
    compute_distance: Distance = compute_euclidean_distance,
    compute_plane_distance: Callable[[float], float] = abs,
    record_step: Callable[[str, Node, float, float], None] = lambda *step: None,
) -> list[Neighbor]:
    """Equal to `sorted((distance(query, p), i) for i, p in enumerate(points))[:k]`.

    `record_step(action, node, distance, radius)` only observes; `KDTree.trace_query` passes it.
    """
    heap = BoundedHeap(k)

    def search_subtree(node: Node | None) -> None:
        if node is None:
            return
        offset = query[node.axis] - node.point[node.axis]
        near_child, far_child = (node.left, node.right) if offset <= 0 else (node.right, node.left)
        record_step("descend", node, offset, heap.max_distance)
        search_subtree(near_child)

        distance = compute_distance(query, node.point)
        heap.push_candidate(distance, node.row)
        record_step("measure", node, distance, heap.max_distance)

        plane_distance = compute_plane_distance(offset)
        if plane_distance <= heap.max_distance:  # The ball crosses the plane.
            record_step("backtrack", node, plane_distance, heap.max_distance)
            search_subtree(far_child)
        else:
            record_step("prune", node, plane_distance, heap.max_distance)

    search_subtree(root)
    return heap.get_sorted()
