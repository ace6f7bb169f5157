"""A query, its numbered neighbors, and the ball that contains them, under any metric."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .._api.base import get_fitted_model
from .._api.tracing import format_point
from .._core.python_index import make_distance_function
from .._core.validation import validate_points
from ..distances import Point
from . import svg
from .chart import Axis, Chart, estimate_label_width, render_label
from .layout import LegendEntry
from .plane import MAX_MARKER_COUNT, Plane, TargetStyles
from .svg import FOREGROUND, Attributes, Pixel

MAX_NUMBERED_COUNT = 30  # More numbers would hide the points.
MAX_LISTED_COUNT = 10  # More lines would dwarf the rest of the legend.

# More rays and bisections give a more exact outline, and each pair costs one distance.
RAY_COUNT, BISECTION_COUNT = 240, 10
# In spans of the data: the first length along a ray, which doubles until it passes every frame;
# and the largest radius of a ball that the frame grows to contain.
MIN_RAY_LENGTH, DOUBLING_COUNT = 2.0**-20, 23
MAX_FRAMED_RADIUS = 2.0

DASH_PATTERNS = ("none", "7 4", "2 3", "10 3 2 3", "14 6")


class Ball(NamedTuple):
    """The region within `radius` of a query. `outline` is empty if no polygon can show it."""

    k: int
    radius: float
    outline: list[Point]
    framed_points: list[Point]  # those that the frame should contain


def compute_ball(estimator: Any, plane: Plane, query: Point, k: int, radius: float) -> Ball:
    """Find the outline along rays from `query`, with `estimator`'s own distance."""
    searcher = get_fitted_model(estimator).searcher
    compute_distance = make_distance_function(searcher.space.metric.spec)
    frame = plane.create_chart([*plane.points, query], prefers_equal_scales=False)
    x_span, y_span = compute_ray_scales(plane, frame)
    angles = [math.tau * ray / RAY_COUNT for ray in range(RAY_COUNT)]
    x_limit, y_limit = plane.max_magnitudes

    def locate_points(lengths: Sequence[float]) -> list[Point]:
        return [
            [
                max(-x_limit, min(x_limit, query[0] + length * x_span * math.cos(angle))),
                max(-y_limit, min(y_limit, query[1] + length * y_span * math.sin(angle))),
            ]
            for length, angle in zip(lengths, angles)
        ]

    def check_inside(lengths: Sequence[float]) -> list[bool]:
        rows = plane.encode_points([query, *locate_points(lengths)])
        matrix = validate_points(searcher.backend, rows, "X").matrix
        center, *points = searcher.space.transform_points(searcher.backend, matrix, "X").to_rows()
        return [compute_distance(center, point) <= radius for point in points]

    try:
        lengths = find_exits(check_inside)
        # A ray can enter the ball again, as across the date line. One polygon cannot show that.
        probes = ([tenths / 10] * RAY_COUNT for tenths in range(1, 11))
        reenters = any(
            is_inside and probe[0] > 1.01 * length and frame.contains_point(point)
            for probe in probes
            for length, point, is_inside in zip(lengths, locate_points(probe), check_inside(probe))
        )
    except ValueError:  # A ray left the domain of the metric or of a pipeline's transformer.
        return Ball(k, radius * plane.distance_unit, [], [query])
    outline = [] if reenters else locate_points(lengths)
    framed_points = outline if max(lengths) < MAX_FRAMED_RADIUS else []
    return Ball(k, radius * plane.distance_unit, outline, [query, *framed_points])


def compute_ray_scales(plane: Plane, frame: Chart) -> tuple[float, float]:
    """The unit of a ray's length along each axis: the data's spans, enlarged to cover `frame`."""
    x_span, y_span = (Axis.from_values("", column).span for column in zip(*plane.points))
    if 1 / 4 < x_span / y_span < 4:  # Equal units make rays hit the corners of a Chebyshev ball.
        x_span = y_span
    factor = max(frame.x_axis.span / x_span, frame.y_axis.span / y_span)
    return factor * x_span, factor * y_span


def find_exits(check_inside: Callable[[Sequence[float]], list[bool]]) -> list[float]:
    """The length at which each ray first leaves the ball: double it while inside, then bisect."""

    def advance_rays(lengths: list[float], trials: list[float]) -> list[float]:
        results = zip(lengths, trials, check_inside(trials))
        return [trial if is_inside else length for length, trial, is_inside in results]

    lengths = [0.0] * RAY_COUNT
    for _ in range(DOUBLING_COUNT):
        lengths = advance_rays(lengths, [2 * length or MIN_RAY_LENGTH for length in lengths])
    steps = lengths  # Each exit is now between a length and twice that length.
    for bisection in range(1, BISECTION_COUNT + 1):
        lengths = advance_rays(
            lengths, [length + step / 2**bisection for length, step in zip(lengths, steps)]
        )
    return lengths


def magnify_chart(
    chart: Chart, plane: Plane, ball: Ball, indices: list[int], threshold: float
) -> Chart | None:
    """A closer view, if `ball` and the points at `indices` span under `threshold` of each axis.

    For a distant query, it is the whole of the data that is too small.
    """
    for points in [*ball.framed_points, *(plane.points[i] for i in indices)], plane.points:
        x_span, y_span = (max(column) - min(column) for column in zip(*points))
        if 0 < max(x_span / chart.x_axis.span, y_span / chart.y_axis.span) < threshold:
            return plane.create_chart(points)
    return None


def draw_ball(chart: Chart, ball: Ball, style_index: int = 0) -> LegendEntry:
    text = f"k = {ball.k}: radius {ball.radius:.4g}"
    if not ball.outline:
        return LegendEntry(f"{text} (not drawn)", svg.render_group([]))
    dashes = DASH_PATTERNS[style_index]
    style: Attributes = {"stroke": FOREGROUND, "stroke_width": 1.4, "stroke_dasharray": dashes}
    vertices = svg.format_vertices(dict.fromkeys(map(chart.convert_to_pixel, ball.outline)))
    chart.elements.append(
        svg.render_element("polygon", points=vertices, class_="ball", fill="none", **style)
    )
    return LegendEntry(text, svg.render_line((-11, 0), (11, 0), **style))


def describe_units(chart: Chart, plane: Plane, estimator: Any) -> Iterator[str]:
    """Footnotes on why a distance may not match what the axes show."""
    if estimator.scale:
        yield f"Distances are measured after {estimator.scale} scaling."
    yield plane.distance_note
    if not 0.95 < chart.scale_ratio < 1.05:
        yield "The two axes have different scales."


def draw_query(chart: Chart, query: Point) -> LegendEntry:
    cross = svg.render_element(
        "path", d="M-5 -5l10 10m0 -10l-10 10", stroke=FOREGROUND, stroke_width=2.5
    )
    pixel = chart.convert_to_pixel(query)
    chart.elements.append(svg.render_group([svg.render_at(pixel, cross)], class_="query"))
    chart.obstacles.append((pixel, 11, 11))
    return LegendEntry(f"query {format_point(query, 6)}", cross)


def draw_neighbors(chart: Chart, plane: Plane, styles: TargetStyles, indices: list[int]) -> None:
    """Circle the points at `indices`, and draw them again in case `draw_points` omitted them."""
    pixels = [chart.convert_to_pixel(plane.points[index]) for index in indices]
    visible = list(dict(zip(reversed(pixels), reversed(indices))).items())[::-1]
    visible = visible[:: -(-len(visible) // MAX_MARKER_COUNT)]
    radius = 4.5 if len(visible) <= MAX_NUMBERED_COUNT else 2.5
    markers = [styles.get_point_style(index).render_marker(at, radius) for at, index in visible]
    rings = [render_ring(pixel, 1.9 * radius) for pixel, _ in visible]
    chart.elements += [svg.render_group(markers), svg.render_group(rings, class_="neighbors")]
    chart.obstacles += [(pixel, 11, 11) for pixel, _ in visible]


def number_neighbors(chart: Chart, plane: Plane, indices: list[int]) -> None:
    """Label the points at `indices` with their ranks. Duplicate points share a label."""
    ranks_by_point = defaultdict(list)
    for rank, index in enumerate(indices, 1):
        ranks_by_point[tuple(plane.points[index])].append(rank)
    if len(ranks_by_point) > MAX_NUMBERED_COUNT:
        return
    for point, ranks in ranks_by_point.items():
        is_short = len(ranks) <= 5
        text = ", ".join(map(str, ranks)) if is_short else f"{ranks[0]} and {len(ranks) - 1:,} more"
        label = render_label(text, FOREGROUND, "white")
        chart.add_label(chart.convert_to_pixel(point), label, estimate_label_width(text))


def list_neighbors(
    plane: Plane,
    styles: TargetStyles,
    indices: list[int],
    distances: list[float],
    suffixes: Sequence[str] = ("",) * MAX_LISTED_COUNT,
    is_numbered: bool = True,
) -> list[LegendEntry]:
    """The legend's section on the neighbors. Each line ends with its item of `suffixes`."""
    entries = [LegendEntry("Neighbors")]
    for index, distance, suffix in zip(indices[:MAX_LISTED_COUNT], distances, suffixes):
        location = f"row {plane.row_numbers[index]}, at {distance * plane.distance_unit:.4g}"
        symbol = styles.get_point_style(index).render_marker() + render_ring((0, 0), 8.5)
        entries.append(LegendEntry(f"{len(entries)}: " * is_numbered + location + suffix, symbol))
    if len(indices) > MAX_LISTED_COUNT:
        text = f"and {len(indices) - MAX_LISTED_COUNT:,} more"
        entries.append(LegendEntry(text, render_ring((0, 0), 8.5)))
    return entries


def render_ring(pixel: Pixel, radius: float) -> str:
    x, y = pixel
    return svg.render_element("circle", cx=x, cy=y, r=radius, fill="none", stroke=FOREGROUND)
