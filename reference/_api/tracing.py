"""The textbook tree of a `KDTree`, the trace of one search in it, and both as text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._core.display import format_table
from .._core.embedding import embed_points
from .._core.matrix import Matrix
from .._core.python_index import AXIS_RULES, make_textbook_functions
from .._core.search import Searcher
from ..distances import Point
from ..kd_tree import AxisRule, choose_axis_by_depth, find_nearest, split_at_median

# Limits on the text. Larger values show more, and scroll the start off the screen.
MAX_PRINTED_STEPS = 40
MAX_PRINTED_NEIGHBORS = 5
MAX_PRINTED_COORDINATES = 4
MAX_PRINTED_NODES = 127
SUMMARY_DEPTH = 4  # of a tree that has more nodes than that


class LazyNode:
    """A node of `kd_tree.build_tree`'s tree, whose children are built when they are first read.

    A search then sorts O(n) points, where building the whole tree sorts O(n log n).
    """

    def __init__(
        self,
        points: Sequence[Point],
        rows: list[int],
        choose_axis: AxisRule = choose_axis_by_depth,
        depth: int = 0,
    ) -> None:
        self.points, self.choose_axis, self.depth = points, choose_axis, depth
        self.point_count = len(rows)  # in this subtree
        self.axis = choose_axis(points, rows, depth)
        self.lower_rows, self.row, self.higher_rows = split_at_median(points, rows, self.axis)
        self.point = points[self.row]

    @cached_property
    def left(self) -> LazyNode | None:
        return self.build_child(self.lower_rows)

    @cached_property
    def right(self) -> LazyNode | None:
        return self.build_child(self.higher_rows)

    def build_child(self, rows: list[int]) -> LazyNode | None:
        return LazyNode(self.points, rows, self.choose_axis, self.depth + 1) if rows else None


class Step(NamedTuple):
    """One step of a search.

    Attributes:
        action: "descend" enters a node, and picks the query's side of its splitting plane.
            "measure" computes the distance to the node's point. "backtrack" returns to search the
            far side of its plane, and "prune" skips that side.
        index, point: Of the node or, for "prune", of the root of the pruned subtree.
        distance: For "measure", from the query to `point`. For "backtrack" and "prune", to the
            plane. For "descend", the query's signed offset from the plane.
        radius: The k-th smallest distance after this step, or infinity until there are k.
        axis, split_value: The splitting plane, on which coordinate `axis` is `split_value`.
        point_count: The number of points in the subtree of `index`.
    """

    action: str
    index: int  # type: ignore[assignment]  # It hides `tuple.index`.
    point: tuple[float, ...]
    distance: float
    radius: float
    axis: int
    split_value: float
    point_count: int


@dataclass(frozen=True, repr=False)
class Trace(Sequence[Step]):
    """The `steps` of a search for `query`, and the `distances` and `indices` that it found.

    It is a sequence of its steps, and `str` gives them as a table, followed by the `notes`.
    """

    query: tuple[float, ...]
    steps: list[Step]
    distances: list[float]
    indices: list[int]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, position: Any) -> Any:
        return self.steps[position]

    def __repr__(self) -> str:
        header = ("step", "action", "index", "point", "radius", "reason")
        positions, edge_count = list(range(len(self))), MAX_PRINTED_STEPS // 2
        omitted_count = len(self) - MAX_PRINTED_STEPS
        if omitted_count > 1:
            del positions[edge_count:-edge_count]
        lines = format_table([header, *map(self._format_step, positions)], "><><><")
        if omitted_count > 1:
            lines.insert(1 + edge_count, f"... {omitted_count:,} steps omitted; see .steps")
        heading = f"query {format_point(self.query)}, k = {len(self.indices)}"
        return "\n".join([heading, *lines, *self._format_result(), *self.notes])

    def summarize_work(self) -> str:
        """Return how many points the search measured, and how many it pruned."""
        measured_count = sum(step.action == "measure" for step in self.steps)
        pruned_count = sum(step.point_count for step in self.steps if step.action == "prune")
        point_count = self.steps[0].point_count
        return f"measured {measured_count:,} of {point_count:,} points, pruned {pruned_count:,}"

    def _format_result(self) -> list[str]:
        pairs = list(zip(self.indices, self.distances))
        nearest = [f"index {i} at {distance:.4g}" for i, distance in pairs[:MAX_PRINTED_NEIGHBORS]]
        if len(pairs) > len(nearest):
            nearest.append(f"and {len(pairs) - len(nearest):,} more")
        return [f"nearest: {', '.join(nearest)}", self.summarize_work()]

    def _format_step(self, position: int) -> tuple[str, ...]:
        step = self.steps[position]
        point, radius = format_point(step.point), f"{step.radius:.4g}"
        reason = self._format_reason(step, self.steps[position - 1].radius)
        return str(position + 1), step.action, str(step.index), point, radius, reason

    def _format_reason(self, step: Step, previous_radius: float) -> str:
        axis_name = format_axis(step.axis, len(self.query))
        if step.action == "measure":
            if math.isinf(previous_radius):
                return f"distance {step.distance:.4g}"
            return f"distance {format_comparison(step.distance, previous_radius, 4)}"
        if step.action != "descend":
            comparison = format_comparison(step.distance, step.radius, 4)
            outcome = "skip" if step.action == "prune" else "cross it"
            return f"to plane {axis_name} = {step.split_value:.7g}: {comparison}, so {outcome}"
        if step.point_count == 1:
            return "leaf"
        comparison = format_comparison(self.query[step.axis], step.split_value, 7)
        return f"{axis_name}: {comparison}, so go {'left' if step.distance <= 0 else 'right'}"


class TextbookTree:
    """The tree with one point per node, over the transformed points of `searcher`."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        points = embed_points(
            searcher.index.get_points().to_float_rows(), searcher.space.metric.spec
        )
        self.root = LazyNode(points, list(range(len(points))), AXIS_RULES[searcher.options.split])
        self.notes = []
        if searcher.space.transforms_points:
            self.notes.append(f"Coordinates are transformed for {searcher.space.metric.name}.")
        if not searcher.space.metric.supports_tree:
            self.notes.append("This metric has no bound across a plane, so nothing is pruned.")
        if (searcher.options.leaf_size or 1) > 1:
            self.notes.append("This tree has one point per node, whatever leaf_size is.")

    def trace_query(self, row: Matrix, k: int) -> Trace:
        """Run `kd_tree.find_nearest` for the one untransformed `row`, and record its steps."""
        space = self.searcher.space
        rows = space.transform_points(self.searcher.backend, row, "query").to_float_rows()
        [query] = embed_points(rows, space.metric.spec)
        steps = []

        def record_step(action: str, node: Any, distance: float, radius: float) -> None:
            plane = node.axis, node.point[node.axis]
            far_child = node.right if query[node.axis] <= node.point[node.axis] else node.left
            if action in ("backtrack", "prune") and far_child is None:
                return
            node = far_child if action == "prune" else node
            point = tuple(node.point)
            steps.append(Step(action, node.row, point, distance, radius, *plane, node.point_count))

        root: Any = self.root  # It has the attributes of a `Node`.
        compute_distance, bound = make_textbook_functions(space.metric.spec, query)
        bound = bound if space.metric.supports_tree else lambda _: 0.0
        nearest = find_nearest(root, query, k, compute_distance, bound, record_step)
        distances, indices = map(list, zip(*nearest))
        return Trace(tuple(query), steps, distances, indices, self.notes)

    def format_nodes(self, max_depth: int | None) -> str:
        """One indented line for each node down to `max_depth`, in preorder."""
        point_count = self.root.point_count
        if max_depth is None:
            max_depth = point_count if point_count <= MAX_PRINTED_NODES else SUMMARY_DEPTH
        lines = list(format_subtree(self.root, "root", max_depth))
        if len(lines) < point_count:
            lines.append(f"{point_count - len(lines):,} points are below max_depth={max_depth}.")
        return "\n".join(lines + self.notes)


def format_subtree(node: LazyNode | None, side: str, max_depth: int) -> Iterator[str]:
    if node is None:
        return
    line = f"{'  ' * node.depth}{side}: {format_point(node.point)}, index {node.row}"
    line += f", axis {format_axis(node.axis, len(node.point))}"
    if node.depth == max_depth and node.point_count > 1:
        yield f"{line}, {node.point_count - 1:,} more below"
        return
    yield line
    yield from format_subtree(node.left, "left", max_depth)
    yield from format_subtree(node.right, "right", max_depth)


def format_point(point: Point, digit_count: int = 7) -> str:
    coordinates = [f"{value:.{digit_count}g}" for value in point[:MAX_PRINTED_COORDINATES]]
    return f"({', '.join(coordinates + ['...'] * (len(point) > len(coordinates)))})"


def format_axis(axis: int, axis_count: int) -> str:
    return "xyz"[axis] if axis_count <= 3 else f"x[{axis}]"


def format_comparison(a: float, b: float, digit_count: int) -> str:
    """`a` and `b` with <, = or > between, and enough digits beyond `digit_count` to show why."""
    while a != b and f"{a:.{digit_count}g}" == f"{b:.{digit_count}g}":
        digit_count += 1
    return f"{a:.{digit_count}g} {'<' if a < b else '>' if a > b else '='} {b:.{digit_count}g}"
