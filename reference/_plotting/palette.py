"""The styles of classes: colors that are safe for color-blind readers, and a shape for each."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .svg import FOREGROUND, Attributes, Pixel, format_vertices, render_element

# Okabe and Ito's palette, with gray for its black, which would hide the markers' outlines.
COLORS = {
    "blue": "#0072b2",
    "orange": "#e69f00",
    "green": "#009e73",
    "purple": "#cc79a7",
    "cyan": "#56b4e9",
    "red": "#d55e00",
    "yellow": "#f0e442",
    "gray": "#777777",
}
# Samples of viridis, in increasing lightness.
COLOR_RAMP = ("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#fde725")

# The vertex count, the first vertex's angle, and the relative radius of every second vertex.
SHAPES = {
    "circle": (0, 0, 1.0),
    "triangle": (3, -90, 1.0),
    "square": (4, 45, 1.0),
    "diamond": (4, 0, 1.0),
    "wedge": (3, 90, 1.0),
    "star": (10, -90, 0.5),
    "cross": (8, 45, 0.45),
    "plus": (8, 0, 0.45),
}
HATCH_PATHS = ("", "M0 8L8 0", "M0 0L8 8", "M0 4H8", "M4 0V8", "M0 8L8 0M0 0L8 8", "M0 4H8M4 0V8")

MAX_CLASS_COUNT = len(COLORS) * len(HATCH_PATHS)


class Style(NamedTuple):
    color: str
    shape: str = "circle"
    hatch_index: int = 0
    area_opacity: float = 0.3

    def render_marker(self, pixel: Pixel = (0, 0), radius: float = 4.5) -> str:
        (x, y), (vertex_count, first_angle, inner_ratio) = pixel, SHAPES[self.shape]
        attributes: Attributes = {"fill": self.color, "stroke": FOREGROUND, "stroke_width": 0.6}
        if not vertex_count:
            return render_element("circle", cx=x, cy=y, r=radius, **attributes)
        radius *= 1.3 if inner_ratio == 1 else 1.55  # About the area of the circle.
        vertices = []
        for index in range(vertex_count):
            angle = math.radians(first_angle + 360 * index / vertex_count)
            length = radius * (inner_ratio if index % 2 else 1)
            vertices.append((x + length * math.cos(angle), y + length * math.sin(angle)))
        return render_element("polygon", points=format_vertices(vertices), **attributes)

    def render_area(self, path: str) -> str:
        area = render_element("path", d=path, fill=self.color, fill_opacity=self.area_opacity)
        if self.hatch_index:
            area += render_element("path", d=path, fill=f"url(#knn-hatch-{self.hatch_index})")
        return area


def assign_styles(class_names: Sequence[str]) -> list[Style]:
    """A distinct style for each class. Past the eighth, the colors repeat with a hatch pattern."""
    colors, shapes = match_names(class_names, COLORS), match_names(class_names, SHAPES)
    cycles = (divmod(index, len(colors)) for index in range(len(class_names)))
    return [
        Style(COLORS[colors[offset]], shapes[(offset + cycle) % len(shapes)], cycle)
        for cycle, offset in cycles
    ]


def match_names(class_names: Sequence[str], choices: Iterable[str]) -> list[str]:
    """`choices` in order, except that a class such as "red squares" gets the one that it names."""
    unused = list(choices)
    matches = {}
    for index, name in enumerate(class_names[: len(unused)]):
        if named := [c for c in unused if re.search(rf"\b{c}(e?s)?\b", name, re.IGNORECASE)]:
            matches[index] = named[0]
            unused.remove(named[0])
    return [matches.get(index) or unused.pop(0) for index in range(len(unused) + len(matches))]


def render_hatch_patterns() -> str:
    """The definitions that `Style.render_area` refers to."""
    patterns = (
        render_element(
            "pattern",
            render_element(
                "path", d=path, stroke=FOREGROUND, stroke_opacity=0.35, stroke_width=0.7
            ),
            id=f"knn-hatch-{index}",
            width=8,
            height=8,
            patternUnits="userSpaceOnUse",
        )
        for index, path in enumerate(HATCH_PATHS)
        if path
    )
    return render_element("defs", "".join(patterns))
