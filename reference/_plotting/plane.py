"""Points in a plane, styled by their class or their numeric target."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from .._core.limits import MAX_MAGNITUDE
from ..distances import Point
from . import svg
from .chart import HEIGHT, WIDTH, Axis, Chart
from .layout import LegendEntry
from .palette import COLOR_RAMP, MAX_CLASS_COUNT, Style, assign_styles

# More markers would hide one another, and make the file slow to open.
MAX_MARKER_COUNT = 3_000
# With more markers than this, they are drawn smaller and labels may cover them.
SPARSE_MARKER_COUNT = 300
# Equal scales keep circles round. Beyond this ratio, they would flatten the points into a strip.
MAX_SCALE_RATIO = 3


class Plane(NamedTuple):
    """Two columns of a table, in the units that the picture shows."""

    points: list[list[float]]
    names: Sequence[str]
    row_numbers: Sequence[int]
    encode_points: Callable[[Sequence[Point]], Any] = list  # to the estimator's input
    max_magnitudes: Sequence[float] = (MAX_MAGNITUDE,) * 2  # of valid coordinates
    distance_unit: float = 1.0  # the shown distance for an estimator's distance of 1
    distance_note: str = ""

    def compute_center(self) -> list[float]:
        return [(min(column) + max(column)) / 2 for column in zip(*self.points)]

    def create_chart(self, points: Sequence[Point], prefers_equal_scales: bool = True) -> Chart:
        """A chart that contains `points`."""
        x_axis, y_axis = map(Axis.from_values, self.names, zip(*points))
        scale_ratio = Chart(x_axis, y_axis).scale_ratio
        if prefers_equal_scales and 1 / MAX_SCALE_RATIO < scale_ratio < MAX_SCALE_RATIO:
            x_axis = x_axis.extend_to(y_axis.span * WIDTH / HEIGHT)
            y_axis = y_axis.extend_to(x_axis.span * HEIGHT / WIDTH)
        x_axis, y_axis = (
            axis._replace(low=max(axis.low, -limit), high=min(axis.high, limit))
            for axis, limit in zip((x_axis, y_axis), self.max_magnitudes)
        )
        return Chart(x_axis, y_axis)


class TargetStyles:
    """Divides the targets `y` into groups, each with a name and a style: classes, or ranges."""

    def __init__(self, y: Sequence[Any], is_numeric: bool = False) -> None:
        self.y, self.is_numeric = y, is_numeric
        self.range = Axis("", min(y), max(y)) if is_numeric and min(y) < max(y) else None
        if self.range:
            self.names = format_ranges(self.range, len(COLOR_RAMP))
            self.styles = [Style(color, area_opacity=0.55) for color in COLOR_RAMP]
            return
        classes = sorted(set(y))
        if len(classes) > MAX_CLASS_COUNT:
            raise ValueError(
                f"a picture shows up to {MAX_CLASS_COUNT} classes, not {len(classes):,}"
            )
        self.class_indices = {label: index for index, label in enumerate(classes)}
        self.names = [svg.truncate_text(str(label)) for label in classes]
        self.styles = assign_styles(self.names)

    def find_group(self, target: Any) -> int:
        if self.range:
            index = int(self.range.normalize_value(target) * len(COLOR_RAMP))
            return max(0, min(len(COLOR_RAMP) - 1, index))
        return 0 if self.is_numeric else self.class_indices[target]

    def get_point_style(self, index: int) -> Style:
        return self.styles[self.find_group(self.y[index])]

    def list_legend_entries(self, has_areas: bool) -> list[LegendEntry]:
        return [
            LegendEntry(
                name, style.render_area("M-11 -9h22v18h-22z") * has_areas + style.render_marker()
            )
            for name, style in zip(self.names, self.styles)
        ]


def draw_points(chart: Chart, plane: Plane, styles: TargetStyles) -> str:
    """Draw the points in the frame, or a sample of each group. Return a footnote if it samples."""
    indices = [index for index, point in enumerate(plane.points) if chart.contains_point(point)]
    stride, is_sparse = -(-len(indices) // MAX_MARKER_COUNT), len(indices) <= SPARSE_MARKER_COUNT
    counts: Counter[Style] = Counter()
    markers = []
    for index in indices:
        style = styles.get_point_style(index)
        if counts[style] % stride == 0:
            pixel = chart.convert_to_pixel(plane.points[index])
            markers.append(style.render_marker(pixel, 4.5 if is_sparse else 2.5))
            if is_sparse:
                chart.obstacles.append((pixel, 8, 8))
        counts[style] += 1
    chart.elements.append(svg.render_group(markers, class_="points"))
    return f"{len(markers):,} of the {len(indices):,} points are drawn." if stride > 1 else ""


def format_ranges(axis: Axis, range_count: int) -> list[str]:
    """Names for equal parts of `axis`, with the fewest digits that keep their ends distinct."""
    edges = [axis.low + axis.span * index / range_count for index in range(range_count + 1)]
    for digit_count in range(3, 16):
        rounded = [float(f"{edge:.{digit_count}g}") for edge in edges]
        if len(set(rounded)) == len(edges):
            break
    return [f"{low:.15g} to {high:.15g}" for low, high in pairwise(rounded)]
