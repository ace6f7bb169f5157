"""A panel with two axes, and labels that do not overlap."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

from ..distances import Point
from . import svg
from .layout import Panel
from .svg import FOREGROUND, Pixel

WIDTH, HEIGHT = 560, 420  # of the frame, in pixels
LABEL_FONT_SIZE, LABEL_HEIGHT = 11, 16

# The positions tried for a label, in order: its gap from the marker, and its direction in degrees.
LABEL_OFFSETS = list(product((12, 24, 36, 52, 72), (-45, -135, 45, 135, 0, 180, -90, 90)))


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    is_integer: bool = False

    @classmethod
    def from_values(cls, name: str, values: Sequence[float], is_integer: bool = False) -> Self:
        """An axis that contains `values`, with a margin at each end."""
        low, high = min(values), max(values)
        magnitude = max(abs(low), abs(high))
        margin = max((high - low) / 14, magnitude * 1e-13) if high > low else magnitude / 10 or 1.0
        return cls(name, low - max(margin, 1e-300), high + max(margin, 1e-300), is_integer)

    @property
    def span(self) -> float:
        return self.high - self.low

    def extend_to(self, span: float) -> Self:
        """An axis with the same center that is at least `span` long."""
        margin = max(0.0, span - self.span) / 2
        return self._replace(low=self.low - margin, high=self.high + margin)

    def normalize_value(self, value: float) -> float:
        """0 at `low` and 1 at `high`. Far outside it is clamped, so that pixels stay finite."""
        return max(-1e3, min(1e3, (value - self.low) / self.span))

    def format_value(self, value: float) -> str:
        """`value` exactly if that is short, and otherwise to about a hundredth of the axis."""
        if len(repr(value)) > 5:
            value = round(value, 2 - math.floor(math.log10(self.span)))
        return f"{value:.15g}"

    def compute_ticks(self, max_count: int) -> list[tuple[float, str]]:
        """Multiples of 1, 2 or 5 times a power of ten, each with its text."""
        power = math.floor(math.log10(self.span / max_count))
        steps = (multiple * 10.0**power for multiple in (1, 2, 5, 10, 20))
        step = next(step for step in steps if step * max_count >= self.span)
        step = max(step, 1.0) if self.is_integer else step
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        magnitude = max(abs(self.low), abs(self.high))
        digit_count = min(15, max(7, math.floor(math.log10(magnitude)) - power + 1))
        return [(multiple * step, f"{multiple * step:.{digit_count}g}") for multiple in multiples]


class Chart:
    """Collects `elements` in the pixel coordinates of its frame."""

    def __init__(self, x_axis: Axis, y_axis: Axis) -> None:
        self.x_axis, self.y_axis = x_axis, y_axis
        self.elements: list[str] = []
        self.labels: list[str] = []  # They are drawn above the elements.
        self.obstacles: list[tuple[Pixel, float, float]] = []  # (center, width, height)

    @property
    def scale_ratio(self) -> float:
        """The length of a pixel along the x axis, relative to that along the y axis."""
        return (self.x_axis.span / WIDTH) / (self.y_axis.span / HEIGHT)

    def convert_to_pixel(self, point: Point) -> Pixel:
        x, y = self.x_axis.normalize_value(point[0]), self.y_axis.normalize_value(point[1])
        return WIDTH * x, HEIGHT * (1 - y)

    def format_point(self, point: Point) -> str:
        return f"({self.x_axis.format_value(point[0])}, {self.y_axis.format_value(point[1])})"

    def contains_point(self, point: Point) -> bool:
        x_axis, y_axis = self.x_axis, self.y_axis
        return x_axis.low <= point[0] <= x_axis.high and y_axis.low <= point[1] <= y_axis.high

    def add_label(self, anchor: Pixel, markup: str, width: float) -> None:
        """Put `markup` at a free position, with a line to `anchor`. Omit it if there is none."""
        candidates: list[tuple[int, int, Pixel, list[Pixel]]] = []
        for gap, degrees in LABEL_OFFSETS:
            dx, dy = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            line = [(anchor[0] + r * dx, anchor[1] + r * dy) for r in range(4, gap + 6, 4)]
            x = anchor[0] + gap * dx + round(dx) * width / 2
            y = anchor[1] + gap * dy + round(dy) * LABEL_HEIGHT / 2
            if self.has_space((x, y), width, LABEL_HEIGHT):
                crossing_count = sum(not self.has_space(pixel, 4, 4) for pixel in line[2:])
                candidates.append((gap + 20 * crossing_count, len(candidates), (x, y), line))
        if candidates:
            *_, center, line = min(candidates)
            self.elements.append(svg.render_line(line[0], line[-1], stroke=FOREGROUND))
            self.labels.append(svg.render_at(center, markup))
            self.obstacles.append((center, width + 2, LABEL_HEIGHT + 2))

    def has_space(self, center: Pixel, width: float, height: float) -> bool:
        """Whether a box at `center` is inside the frame and covers no obstacle."""
        x, y = center
        is_inside = 2 * min(x, WIDTH - x) > width and 2 * min(y, HEIGHT - y) > height
        return is_inside and not any(
            2 * abs(x - other[0]) < width + other_width
            and 2 * abs(y - other[1]) < height + other_height
            for other, other_width, other_height in self.obstacles
        )

    def render_panel(self) -> Panel:
        y_ticks = self.y_axis.compute_ticks(8)
        left = 30 + max((svg.estimate_text_width(text) for _, text in y_ticks), default=0)
        # A nested document clips its content, and needs no id that another picture could share.
        content = "\n".join([*self.elements, svg.render_group(self.labels, class_="labels")])
        content = svg.render_element("svg", content, width=WIDTH, height=HEIGHT, overflow="hidden")
        frame = svg.render_element(
            "rect", width=WIDTH, height=HEIGHT, fill="none", stroke=FOREGROUND
        )
        parts = [content, frame, self.render_x_axis(), self.render_y_axis(y_ticks, left)]
        return Panel(svg.render_at((left, 0), *parts), left + WIDTH + 8, HEIGHT + 50)

    def render_x_axis(self) -> str:
        widths = [svg.estimate_text_width(text) for _, text in self.x_axis.compute_ticks(10)]
        tick_count = max(3, min(10, int(WIDTH / (max(widths, default=0) + 20))))
        parts = [svg.render_text(svg.truncate_text(self.x_axis.name, 60), WIDTH / 2, HEIGHT + 42)]
        for value, text in self.x_axis.compute_ticks(tick_count):
            x = WIDTH * self.x_axis.normalize_value(value)
            parts.append(svg.render_line((x, HEIGHT), (x, HEIGHT + 5), stroke=FOREGROUND))
            parts.append(svg.render_text(text, x, HEIGHT + 20))
        return svg.render_group(parts, text_anchor="middle")

    def render_y_axis(self, ticks: list[tuple[float, str]], left: float) -> str:
        name = svg.truncate_text(self.y_axis.name, 48)
        parts = [svg.render_text(name, -HEIGHT / 2, 11 - left, transform="rotate(-90)")]
        for value, text in ticks:
            y = HEIGHT * (1 - self.y_axis.normalize_value(value))
            parts.append(svg.render_line((-5, y), (0, y), stroke=FOREGROUND))
            parts.append(svg.render_text(text, -8, y + 4.5, text_anchor="end"))
        return svg.render_group(parts, text_anchor="middle")


def estimate_label_width(text: str) -> float:
    return max(LABEL_HEIGHT, svg.estimate_text_width(text, LABEL_FONT_SIZE) + 6)


def render_label(text: str, fill: str = "white", color: str = FOREGROUND) -> str:
    """`text` in `color` on a rounded box of `fill`, centered on the origin."""
    box = svg.render_box((0, 0), estimate_label_width(text), LABEL_HEIGHT, rx=8, fill=fill)
    return box + svg.render_text(
        text, 0, 4, font_size=LABEL_FONT_SIZE, fill=color, text_anchor="middle"
    )
