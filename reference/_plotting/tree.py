"""A KD-tree search: the visited and pruned cells of the plane, beside a diagram of the tree."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._api.base import get_fitted_model
from .._api.tracing import LazyNode, TextbookTree, Trace
from .._core.metrics import Minkowski
from .._core.validation import validate_points
from ..distances import Point
from . import neighborhood, svg
from .chart import HEIGHT, WIDTH, Chart, estimate_label_width, render_label
from .diagram import (
    ACTION_COLORS,
    PRUNED_COLOR,
    SMALL_TREE_SIZE,
    SPLIT_COLOR,
    VISITED_COLOR,
    Diagram,
    render_steps,
)
from .layout import LegendEntry, render_picture
from .palette import Style
from .plane import Plane, TargetStyles, draw_points

# In square pixels. The splits of smaller cells would merge into a solid color.
MIN_CELL_AREA = 600
MAX_NUMBERED_STEPS = 40  # More numbers in the plane would hide the points.
ZOOM_POINT_COUNT = 30  # A magnified plane shows at least this many points beyond the neighbors.
ZOOM_THRESHOLD = 0.16  # It is magnified if they span less than this fraction of each axis.

ACTION_DESCRIPTIONS = {
    "descend": "descend: enter a node, and take the query's side",
    "measure": "measure: compute the distance to its point",
    "backtrack": "backtrack: the ball crosses its line, so search the far side",
    "prune": "prune: the ball misses the line, so skip the far side",
}


class Cell(NamedTuple):
    """The part of the frame that the subtree of `node` covers, in pixels."""

    node: LazyNode
    left: float = 0
    top: float = 0
    right: float = WIDTH
    bottom: float = HEIGHT


def render_search(
    estimator: Any, plane: Plane, y: Sequence[Any] | None, query: Point, k: int
) -> svg.Picture:
    """The search for the `k` nearest to `query`. `estimator` was fitted on `plane`'s points."""
    searcher, row = get_fitted_model(estimator).searcher, plane.encode_points([query])
    [distances], [indices] = estimator.kneighbors(row, min(len(plane.points), k + ZOOM_POINT_COUNT))
    ball = neighborhood.compute_ball(estimator, plane, query, k, distances[k - 1])
    chart, footnotes = plane.create_chart([*plane.points, *ball.framed_points]), []
    if magnified := neighborhood.magnify_chart(chart, plane, ball, indices, ZOOM_THRESHOLD):
        chart = magnified
        is_outside = not chart.contains_point(query)
        footnotes.append(f"The plane is magnified{', and the query is outside it' * is_outside}.")
    distances, indices = distances[:k], indices[:k]

    # Scaling keeps the order along each axis, and so the cells. Other transforms do not.
    if isinstance(searcher.space.metric, Minkowski):
        tree = TextbookTree(searcher)
        trace = tree.trace_query(validate_points(searcher.backend, row, "query").matrix, k)
        root, title = tree.root, f"KD-tree search, k = {k}: {trace.summarize_work()}"
    else:
        trace, title = None, f"KD-tree, k = {k}"
        root = LazyNode(plane.points, list(range(len(plane.points))))
        footnotes.append(
            "A search with this metric does not use these cells, so no steps are shown."
        )

    cells = list(iterate_cells(chart, plane, Cell(root)))
    cell_entries = shade_cells(chart, cells, trace) if trace else []
    cell_entries.append(draw_splits(chart, plane, cells))
    styles = style_by_search(plane, trace) if y is None else TargetStyles(y)
    ball_entry = neighborhood.draw_ball(chart, ball)
    footnotes.append(draw_points(chart, plane, styles))
    footnotes += neighborhood.describe_units(chart, plane, estimator)
    neighborhood.draw_neighbors(chart, plane, styles, indices)
    legend = [
        [*cell_entries, neighborhood.draw_query(chart, query), ball_entry],
        styles.list_legend_entries(has_areas=False),
        neighborhood.list_neighbors(plane, styles, indices, distances, is_numbered=not trace),
    ]
    if not trace:
        neighborhood.number_neighbors(chart, plane, indices)
        return render_picture(title, [chart.render_panel()], legend, footnotes)

    label_steps(chart, plane, trace)
    diagram = Diagram(root, trace, plane, chart)
    action_entries = [
        LegendEntry(text, render_label("n", *ACTION_COLORS[action]))
        for action, text in ACTION_DESCRIPTIONS.items()
    ]
    legend.insert(0, [LegendEntry("Steps, numbered in order"), *action_entries])
    panels = [chart.render_panel(), diagram.render_panel()]
    return render_picture(title, panels, legend, [*footnotes, *diagram.list_footnotes()])


def style_by_search(plane: Plane, trace: Trace | None) -> TargetStyles:
    """Styles for points that have no labels: filled if `trace` measures them, or else hollow."""
    if not trace:
        return TargetStyles(["point"] * len(plane.points))
    measured = {step.index for step in trace if step.action == "measure"}
    indices = range(len(plane.points))
    styles = TargetStyles(["measured" if i in measured else "not measured" for i in indices])
    styles.styles[1:] = [Style("white")]
    return styles


def iterate_cells(chart: Chart, plane: Plane, cell: Cell) -> Iterator[Cell]:
    """`cell` and its visible descendants in preorder, down to `MIN_CELL_AREA` in a large tree."""
    node, left, top, right, bottom = cell
    if left >= right or top >= bottom:
        return
    yield cell
    if len(plane.points) > SMALL_TREE_SIZE and (right - left) * (bottom - top) < MIN_CELL_AREA:
        return
    x, y = chart.convert_to_pixel(plane.points[node.row])
    if node.axis == 0:
        halves = (left, top, min(x, right), bottom), (max(x, left), top, right, bottom)
    else:
        halves = (left, max(y, top), right, bottom), (left, top, right, min(y, bottom))
    for child, half in zip((node.left, node.right), halves):
        if child:
            yield from iterate_cells(chart, plane, Cell(child, *half))


def shade_cells(chart: Chart, cells: list[Cell], trace: Trace) -> list[LegendEntry]:
    pruned_indices = {step.index for step in trace if step.action == "prune"}
    rectangles = [
        svg.render_element("rect", x=left, y=top, width=right - left, height=bottom - top)
        for node, left, top, right, bottom in cells
        if node.row in pruned_indices
    ]
    chart.elements.append(
        svg.render_element("rect", width=WIDTH, height=HEIGHT, fill=VISITED_COLOR)
    )
    chart.elements.append(svg.render_group(rectangles, class_="pruned", fill=PRUNED_COLOR))
    return [
        LegendEntry(text, svg.render_box((0, 0), 22, 16, fill=color, stroke=SPLIT_COLOR))
        for text, color in (("visited", VISITED_COLOR), ("pruned", PRUNED_COLOR))
    ]


def draw_splits(chart: Chart, plane: Plane, cells: list[Cell]) -> LegendEntry:
    lines = []
    for node, left, top, right, bottom in cells:
        x, y = chart.convert_to_pixel(plane.points[node.row])
        start, end = ((x, bottom), (x, top)) if node.axis == 0 else ((left, y), (right, y))
        if left <= start[0] <= right and top <= start[1] <= bottom:
            lines.append(
                svg.render_line(start, end, stroke_width=max(0.5, 2.2 - 0.35 * node.depth))
            )
    chart.elements.append(svg.render_group(lines, class_="splits", stroke=SPLIT_COLOR))
    return LegendEntry("splitting line", svg.render_line((-11, 0), (11, 0), stroke=SPLIT_COLOR))


def label_steps(chart: Chart, plane: Plane, trace: Trace) -> None:
    """Number the points that are measured or pruned, and give a small tree's coordinates."""
    steps_by_point: dict[tuple[float, ...], list[tuple[int, str]]] = {}
    for number, step in enumerate(trace, 1):
        point = tuple(plane.points[step.index])
        if step.action in ("measure", "prune") and chart.contains_point(point):
            steps_by_point.setdefault(point, []).append((number, step.action))
    if sum(map(len, steps_by_point.values())) <= MAX_NUMBERED_STEPS:
        for point, steps in steps_by_point.items():
            chart.add_label(chart.convert_to_pixel(point), *render_steps(steps))
    if len(plane.points) <= SMALL_TREE_SIZE:
        for point in dict.fromkeys(map(tuple, plane.points)):
            text = chart.format_point(point)
            chart.add_label(
                chart.convert_to_pixel(point), render_label(text), estimate_label_width(text)
            )
