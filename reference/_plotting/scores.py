"""Score against k."""

import math
from collections.abc import Mapping

from ..cross_validation import select_best_k
from . import svg
from .chart import Axis, Chart
from .layout import LegendEntry, render_picture
from .palette import COLORS, Style


def render_scores(scores: Mapping[int, float], score_name: str) -> svg.Picture:
    """A line through `scores`, with the best k marked."""
    if not scores or not all(map(math.isfinite, scores.values())):
        raise ValueError("scores must hold a finite score for at least one k")
    x_axis = Axis.from_values("k, the number of neighbors", list(scores), is_integer=True)
    chart = Chart(x_axis, Axis.from_values(score_name, list(scores.values())))
    pixels = [chart.convert_to_pixel(pair) for pair in sorted(scores.items())]
    dot, star = Style(COLORS["blue"]), Style(COLORS["red"], "star")
    best_k = select_best_k(scores)
    best_pixel = chart.convert_to_pixel((best_k, scores[best_k]))
    vertices = svg.format_vertices(pixels)
    chart.elements += [
        svg.render_element(
            "polyline", points=vertices, fill="none", stroke=dot.color, stroke_width=2
        ),
        svg.render_group([dot.render_marker(pixel, 3) for pixel in pixels], class_="points"),
        svg.render_group([star.render_marker(best_pixel, 6)], class_="best"),
    ]
    entries = [
        LegendEntry(svg.truncate_text(score_name), dot.render_marker(radius=3)),
        LegendEntry(f"best: k = {best_k}, {scores[best_k]:.4g}", star.render_marker(radius=6)),
    ]
    return render_picture("Score against k", [chart.render_panel()], [entries])
