"""Text for display: users' strings escaped, and tables aligned."""

import re
from collections.abc import Sequence
lazy import unicodedata

# Control characters, line separators, bidirectional overrides, surrogates and noncharacters.
UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
EMOJI_SELECTOR = "\ufe0f"


def escape_unprintable(text: str) -> str:
    """Escape the characters of `text` that a terminal or an XML parser would interpret."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def measure_width(text: str) -> int:
    """The number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    width = 0
    for grapheme in map(str, unicodedata.iter_graphemes(text)):
        spacing = [c for c in grapheme if unicodedata.category(c) not in ("Mn", "Me", "Cf")]
        is_wide = any(unicodedata.east_asian_width(c) in ("W", "F") for c in spacing)
        width += 2 if is_wide or EMOJI_SELECTOR in grapheme else len(spacing)
    return width


def format_table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """A line for each of `rows`. `alignments` has "<" or ">" for each column."""
    widths = [max(map(measure_width, column)) for column in zip(*rows)]

    def pad_cell(cell: str, width: int, alignment: str) -> str:
        padding = " " * (width - measure_width(cell))
        return cell + padding if alignment == "<" else padding + cell

    return ["  ".join(map(pad_cell, row, widths, alignments)).rstrip() for row in rows]
