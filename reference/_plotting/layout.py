"""The layout of a picture: a title, panels side by side, a legend and footnotes."""

import math
from collections.abc import Sequence
from itertools import batched, chain
from typing import NamedTuple

from . import svg

MARGIN, TITLE_HEIGHT, LINE_HEIGHT = 16, 44, 21
FOOTNOTE_FONT_SIZE = 11

# The most lines in a column of the legend, when it is beside one panel or below two.
SIDE_LINE_COUNT, BOTTOM_LINE_COUNT = 22, 12


class Panel(NamedTuple):
    markup: str
    width: float
    height: float


class LegendEntry(NamedTuple):
    text: str
    symbol: str = ""  # Markup centered on the origin. An entry without one is a heading.


def render_picture(
    title: str,
    panels: Sequence[Panel],
    sections: Sequence[Sequence[LegendEntry]],
    footnotes: Sequence[str] = (),
) -> svg.Picture:
    """A picture that is as large as its text needs. `sections` are those of the legend."""
    parts = [svg.render_text(title, MARGIN, 27, font_size=15, font_weight="bold")]
    right, bottom = float(MARGIN), TITLE_HEIGHT + max(panel.height for panel in panels)
    for panel in panels:
        parts.append(svg.render_at((right, TITLE_HEIGHT), panel.markup))
        right += panel.width + MARGIN
    if len(panels) == 1:
        legend = render_legend(sections, SIDE_LINE_COUNT)
        parts.append(svg.render_at((right, TITLE_HEIGHT), legend.markup))
        right += legend.width
    else:
        legend = render_legend(sections, min(BOTTOM_LINE_COUNT, max(map(len, sections))))
        parts.append(svg.render_at((MARGIN, bottom + 8), legend.markup))
        right, bottom = max(right, MARGIN + legend.width), bottom + 8 + legend.height
    for footnote in filter(None, footnotes):
        bottom += 18
        parts.append(svg.render_text(footnote, MARGIN, bottom, font_size=FOOTNOTE_FONT_SIZE))
        right = max(right, 2 * MARGIN + svg.estimate_text_width(footnote, FOOTNOTE_FONT_SIZE))
    width = math.ceil(max(right, 2 * MARGIN + svg.estimate_text_width(title, 17)))
    return svg.render_document("\n".join(parts), width, math.ceil(bottom + 12), title)


def render_legend(sections: Sequence[Sequence[LegendEntry]], line_count: int) -> Panel:
    """Columns of at most `line_count` lines. A section is split only if it needs several."""
    columns: list[list[LegendEntry | None]] = []
    batches = (batched(section, line_count, strict=False) for section in sections)
    for batch in chain.from_iterable(batches):
        if columns and len(columns[-1]) + len(batch) < line_count:
            columns[-1] += [None, *batch]
        else:
            columns.append([*batch])
    parts, left = [], 0.0
    for column in columns:
        for line, entry in enumerate(column):
            if entry:
                parts.append(
                    svg.render_at((left + 11, 10 + line * LINE_HEIGHT), render_entry(entry))
                )
        left += 48 + max(svg.estimate_text_width(entry.text, 14) for entry in column if entry)
    return Panel(
        svg.render_group(parts, class_="legend"), left, LINE_HEIGHT * max(map(len, columns))
    )


def render_entry(entry: LegendEntry) -> str:
    if entry.symbol:
        return entry.symbol + svg.render_text(entry.text, 17, 4.5)
    return svg.render_text(entry.text, -11, 4.5, font_weight="bold")
