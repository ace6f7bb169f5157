"""Decision regions: an estimator's prediction at each node of a grid, under its training points."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched, groupby
from typing import Any

from .._api.regressor import KNeighborsRegressor
from . import svg
from .chart import HEIGHT, WIDTH, Chart
from .layout import render_picture
from .palette import render_hatch_patterns
from .plane import Plane, TargetStyles, draw_points

# Nodes along each axis. More give smoother boundaries, and each node costs one prediction.
DEFAULT_STEPS, MAX_STEPS = 141, 1_001

# The nodes are inset by this fraction of an axis, which no pixel shows. They then miss the origin,
# which has no cosine distance, and rounding cannot move them past a pole.
GRID_INSET = 1e-9


def render_regions(
    estimator: Any,
    plane: Plane,
    y: Sequence[Any],
    chart: Chart | None = None,
    steps: int = DEFAULT_STEPS,
) -> svg.Picture:
    """The regions of `estimator`, which was fitted on the points of `plane` with targets `y`."""
    styles = TargetStyles(y, isinstance(estimator, KNeighborsRegressor))
    chart = chart or plane.create_chart(plane.points, prefers_equal_scales=False)
    draw_regions(chart, estimator, plane, styles, steps)
    footnote = draw_points(chart, plane, styles)
    legend = [styles.list_legend_entries(has_areas=True)]
    return render_picture(format_title(estimator), [chart.render_panel()], legend, [footnote])


def format_title(estimator: Any) -> str:
    subject = (
        "Predicted values" if isinstance(estimator, KNeighborsRegressor) else "Decision regions"
    )
    return f"{subject}, k = {estimator.n_neighbors}"


def draw_regions(
    chart: Chart, estimator: Any, plane: Plane, styles: TargetStyles, steps: int
) -> None:
    fractions = [(i / (steps - 1) + GRID_INSET) / (1 + math.pi * GRID_INSET) for i in range(steps)]
    xs, ys = (
        [axis.low + axis.span * f for f in fractions] for axis in (chart.x_axis, chart.y_axis)
    )
    predictions = estimator.predict(plane.encode_points([[x, y] for y in ys for x in xs]))
    paths = compute_paths(list(map(styles.find_group, predictions)), steps)
    areas = [styles.styles[group].render_area(path) for group, path in sorted(paths.items())]
    if styles.styles[-1].hatch_index:
        chart.elements.append(render_hatch_patterns())
    chart.elements.append(svg.render_group(areas, class_="regions", shape_rendering="crispEdges"))


def compute_paths(groups: list[int], steps: int) -> dict[int, str]:
    """For each group, a path over the cells of its nodes, with one rectangle for each run."""
    edges = [(index - 0.5) / (steps - 1) for index in range(steps + 1)]
    xs = [f"{round(WIDTH * edge, 2):g}" for edge in edges]
    ys = [f"{round(HEIGHT * (1 - edge), 2):g}" for edge in edges]
    rectangles = defaultdict(list)
    for row, row_groups in enumerate(batched(groups, steps, strict=True)):
        begin = 0
        for group, run in groupby(row_groups):
            end = begin + len(list(run))
            rectangles[group].append(f"M{xs[begin]} {ys[row]}H{xs[end]}V{ys[row + 1]}H{xs[begin]}z")
            begin = end
    return {group: "".join(parts) for group, parts in rectangles.items()}
