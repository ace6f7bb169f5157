"""Detection of a table's delimiter and width, and splitting of its lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
lazy from _csv import Reader

from .messages import quote_cell
from .number_formats import MISSING_VALUES, is_number, parse_number, strip_unit
lazy from .dates import is_date

MAX_COLUMN_COUNT = 100_000

WHITESPACE = " "
MULTIPLE_SPACES = "  "  # Aligned columns whose cells may contain single spaces.
DELIMITERS = ("\t", ";", ",", "|", WHITESPACE, MULTIPLE_SPACES)  # In order of preference.
_QUOTE_AT_DELIMITER = re.compile(r'[,;]"|"[,;]')
_ANY_DELIMITER = re.compile(r"[\s;,|]+")


class Row(NamedTuple):
    """The `cells` of a non-blank row, and the 1-based `line` on which it starts."""

    line: int
    cells: list[str]


class Layout(NamedTuple):
    """A table's `delimiter` and `width`. Columns past `used_width` are empty in the sample."""

    delimiter: str
    width: int
    used_width: int

    def conform_row(self, cells: list[str]) -> list[str] | None:
        """Return `cells` padded or trimmed to `width`, or None if that is ambiguous."""
        if len(cells) == self.width:
            return cells
        end = _measure_used_width(cells)
        if self.delimiter == "\t" and len(cells) > self.width and end > self.used_width:
            collapsed = [cells[0], *filter(str.strip, cells[1:])]
            if self.used_width <= len(collapsed) <= self.width:
                cells, end = collapsed, len(collapsed)
        if len(cells) < self.used_width or end > self.width:
            return None
        return cells[:end] + [""] * (self.width - end)


def split_lines(lines: Iterable[str], delimiter: str) -> Reader:
    """Return a CSV reader that splits `lines` at `delimiter`."""
    if delimiter == WHITESPACE:
        lines = (" ".join(line.split()) + "\n" for line in lines)
    elif delimiter == MULTIPLE_SPACES:
        lines, delimiter = (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines), "\t"
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def parse_sample(lines: Sequence[str], delimiter: str, first_line: int = 1) -> list[Row]:
    """Return the non-blank rows of `lines`, numbered from `first_line`, with stripped cells."""
    reader = split_lines(lines, delimiter)
    rows, line = [], first_line
    try:
        for cells in reader:
            if any(stripped := list(map(str.strip, cells))):
                rows.append(Row(line, stripped))
            line = first_line + reader.line_num
    except csv.Error:
        raise make_cell_size_error(line) from None
    return rows


def make_cell_size_error(line: int) -> ValueError:
    """Return the error for a cell on `line` that exceeds the `csv` module's size limit."""
    limit = f"the limit of {csv.field_size_limit():,} characters"
    return ValueError(f"line {line} has an unclosed quotation mark, or a cell over {limit}")


def detect_layout(lines: Sequence[str], mark: str | None) -> Layout:
    """Return the layout that leaves no numbers unsplit and matches the most `lines`."""
    if _is_single_column(lines, mark):
        return Layout(";", 1, 1)
    samples = {}
    for delimiter in DELIMITERS:
        with suppress(ValueError):  # With the wrong delimiter, a long line is one oversized cell.
            rows = [row.cells for row in parse_sample(lines, delimiter)]
            samples[_measure_layout(rows, delimiter)] = rows
    if any(len(cells) > MAX_COLUMN_COUNT for rows in samples.values() for cells in rows):
        raise ValueError(f"the table is over the limit of {MAX_COLUMN_COUNT:,} columns")
    layouts = [layout for layout in samples if layout.width > 1] or [Layout(",", 1, 1)]
    return min(layouts, key=lambda layout: _score_mismatch(samples.get(layout, []), layout))


def _is_single_column(lines: Sequence[str], mark: str | None) -> bool:
    """Return whether lines such as 1,5 are single numbers, which only a known `mark` can show."""
    first, *rest = [cell for cell in map(str.strip, lines) if cell not in MISSING_VALUES] or [""]
    marks = [
        candidate
        for candidate in ".,"
        if all(parse_number(strip_unit(cell), candidate) is not None for cell in rest or [first])
    ]
    has_one_name = "," not in first and not is_number(first) and rest and not lines[1].isspace()
    is_ambiguous = bool(marks and has_one_name and "," in "".join(rest))
    if is_ambiguous and mark is None:
        raise ValueError(
            f"the rows under {quote_cell(first)} may be one column of numbers with commas, or two "
            "columns under a title; specify --decimal comma or --decimal point"
        )
    return mark in marks and (mark == "," or is_ambiguous)


def _score_mismatch(rows: list[list[str]], layout: Layout) -> tuple[bool, int]:
    matching = list(filter(layout.conform_row, rows))
    last_rows = matching[-5:]
    is_unsplit = 2 * sum(any(map(_is_unsplit, row)) for row in last_rows) > len(last_rows)
    # A printed data frame has multi-word names, and none for its index column.
    has_index = layout.delimiter == MULTIPLE_SPACES and len(rows[0]) == layout.width - 1 > 1
    return is_unsplit, -len(matching) - has_index


def _measure_layout(rows: list[list[str]], delimiter: str) -> Layout:
    lower_half = rows[len(rows) // 2 :]  # Counted twice and first, since titles are at the top.
    widths = Counter(map(len, lower_half[::-1] + rows))
    width = max(widths, key=widths.__getitem__, default=1)
    if delimiter == "\t":  # If tabs align the columns, most rows can have doubled tabs.
        counts = {len(cells) - cells.count("") for cells in rows if any(cells[1:])}
        if len(counts) == 1 and min(counts) in widths:
            width = min(counts)
    used_widths = (_measure_used_width(cells) for cells in rows if len(cells) == width)
    return Layout(delimiter, width, max(used_widths, default=1))


def _measure_used_width(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def _is_unsplit(cell: str) -> bool:
    """Return whether another delimiter would split numbers or a quoted cell out of `cell`."""
    if cell.count('"') % 2 and _QUOTE_AT_DELIMITER.search(cell):
        return True
    parts = _ANY_DELIMITER.split(cell := strip_unit(cell), maxsplit=20)
    if len(parts) == 2 and not parts[1]:
        return is_number(parts[0])
    return (
        len(parts) > 1
        and not is_number(cell)
        and sum(map(is_number, parts)) > 1
        and not is_date(cell)
    )
