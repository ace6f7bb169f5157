"""SVG elements and documents. Users' text is escaped by `render_text` and `render_document`."""

import math
import unicodedata
from collections.abc import Iterable
from html import escape

from .._io.atomic import open_atomic
from .._io.messages import escape_unprintable
from .._io.text import FilePath

FOREGROUND = "#222222"
FONT_SIZE = 13

type Pixel = tuple[float, float]
type Attributes = dict[str, str | float]


class Picture:
    """An SVG document, whose text is `svg`. A notebook shows it inline."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: FilePath) -> None:
        """Write the document to `path`, atomically."""
        with open_atomic(path) as file:
            file.write(self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def __str__(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Picture: use .save(path) or .svg>"


def render_element(tag: str, content: str = "", /, **attributes: str | float) -> str:
    """An element around the markup `content`. `stroke_width` is stroke-width; `class_` is class."""
    markup = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{format_attribute(value)}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{markup}>{content}</{tag}>" if content else f"<{tag}{markup}/>"


def render_group(children: Iterable[str], /, **attributes: str | float) -> str:
    return render_element("g", "\n".join(children), **attributes)


def render_at(pixel: Pixel, *children: str) -> str:
    """`children`, with their origin moved to `pixel`."""
    return render_group(children, transform=f"translate({pixel[0]:.1f} {pixel[1]:.1f})")


def render_text(text: str, x: float, y: float, /, **attributes: str | float) -> str:
    return render_element("text", escape(escape_unprintable(text)), x=x, y=y, **attributes)


def render_line(start: Pixel, end: Pixel, /, **attributes: str | float) -> str:
    return render_element("line", x1=start[0], y1=start[1], x2=end[0], y2=end[1], **attributes)


def render_box(center: Pixel, width: float, height: float, /, **attributes: str | float) -> str:
    x, y = center[0] - width / 2, center[1] - height / 2
    return render_element("rect", x=x, y=y, width=width, height=height, **attributes)


def render_document(content: str, width: float, height: float, title: str) -> Picture:
    """A document with a white background, so that it is legible on a dark page too."""
    title = render_element("title", escape(escape_unprintable(title)))
    background = render_element("rect", width=width, height=height, fill="white")
    root = render_element(
        "svg",
        "\n".join(["", title, background, content, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {format_attribute(width)} {format_attribute(height)}",
        font_family="DejaVu Sans, Verdana, sans-serif",
        font_size=FONT_SIZE,
        fill=FOREGROUND,
        role="img",
    )
    return Picture(root + "\n")


def format_attribute(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{round(value, 2):g}"


def format_vertices(pixels: Iterable[Pixel]) -> str:
    """The `points` attribute of a polygon or a polyline."""
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)


def estimate_text_width(text: str, font_size: float = FONT_SIZE) -> float:
    """An upper estimate in pixels, since the viewer chooses the font."""

    def estimate_em_width(character: str) -> float:
        if unicodedata.east_asian_width(character) in ("W", "F") or character in "MWmw%@…":
            return 1.0
        if character in " (),.:fijlrt":
            return 0.4
        return (0.78 if character.isupper() else 0.64) + 0.08 * (not character.isascii())

    return font_size * math.fsum(map(estimate_em_width, escape_unprintable(text)))


def truncate_text(text: str, max_length: int = 36) -> str:
    """`text`, with its middle elided if it is longer than `max_length`."""
    return text if len(text) <= max_length else text[: max_length - 11] + "…" + text[-10:]
