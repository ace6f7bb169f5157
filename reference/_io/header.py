"""Detection of the rows above a table's data: titles, the header and a row of units."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from .delimiters import WHITESPACE, Layout, Row
from .number_formats import MISSING_VALUES, is_number, parse_any_number, strip_unit
lazy from .dates import is_date

# Returns whether a row is the header, or None to leave the decision to `HeaderDetector`.
type HeaderPredicate = Callable[[list[str]], bool | None]

_HORIZONTAL_RULE = re.compile(r"[-=_+:|]{3,}")
_NUMERIC_PREFIX = re.compile(r"[-+.]?\d")
_LABEL_NAMES = frozenset({"class", "label", "target", "category", "outcome", "species"})


class HeaderDetector:
    """Classifies the first of the sample `rows` by comparing them with the rows below."""

    def __init__(
        self,
        rows: list[Row],
        layout: Layout,
        is_header: HeaderPredicate,
        missing_words: Sequence[str],
    ) -> None:
        self.rows, self.layout, self.is_known_header = rows, layout, is_header
        self.missing_values = MISSING_VALUES.union(missing_words)
        self.conformed = [layout.conform_row(row.cells) or [] for row in rows]
        complete = list(filter(None, self.conformed))
        self.numeric_columns: dict[int, list[float]] = {}  # Sample values, by position.
        for position, column in enumerate(zip(*complete[len(complete) // 2 :][-20:])):
            present = [strip_unit(cell) for cell in column if cell not in self.missing_values]
            numbers = list(map(parse_any_number, filter(is_number, present)))
            if numbers and 2 * len(numbers) >= len(present):
                self.numeric_columns[position] = numbers

    def find_data_start(self) -> int:
        """Return the index in `rows` of the first data row."""
        # If the first full row is a header, no row above it is data.
        first = next(filter(self._is_full, range(len(self.rows))), None)
        start = first if first is not None and self._is_header(first) else 0
        header = None
        for index, row in enumerate(self.rows[start:], start):
            if _is_horizontal_rule(row.cells):
                continue
            if header is None and self._is_full(index) and self._is_header(index):
                header = row
            elif not (self._is_second_header(index, header) if header else self._is_title(index)):
                return index
        return len(self.rows)

    def select_header(self, data_start: int) -> Row | None:
        """Return the row above `data_start` with the most names. It can be one name short."""
        header, max_count = None, 0
        for index in filter(self._is_full, range(data_start)):
            line, cells = self.rows[index].line, self.conformed[index]
            count = len({cell for cell in cells if cell and cell[0] not in "(["})
            # In a tie, an adjacent row holds units, and a separated row follows a title.
            wins_tie = not header or self.layout.delimiter == WHITESPACE or line > header.line + 1
            if count + wins_tie > max_count and not _is_horizontal_rule(cells):
                header, max_count = Row(line, cells), count
        if header or not 0 < data_start < len(self.rows):
            return header
        line, cells = self.rows[data_start - 1]
        names, width = list(filter(None, cells)), self.layout.used_width
        if any(map(is_number, names)) or self.rows[data_start].line > line + 1:
            return None
        if len(names) == width - 1 > 1:
            return Row(line, names)
        if len(names) < 3 or self.layout.delimiter == WHITESPACE or _is_horizontal_rule(names):
            return None
        raise ValueError(
            f"line {line} has {len(names)} names, but the rows have {width} cells; "
            "if it is a title, put a blank line under it"
        )

    def _is_full(self, index: int) -> bool:
        cells, width = self.conformed[index], self.layout.used_width
        return 2 * (len(cells) - cells.count("")) >= width and (any(cells[1:]) or width == 1)

    def _is_title(self, index: int) -> bool:
        cells, conforms = self.rows[index].cells, bool(self.conformed[index])
        if conforms and (any(cells[1:]) or self.layout.used_width == 1):
            return False
        starts_with_value = cells[0] in self.missing_values - {""} or is_number(
            strip_unit(cells[0])
        )
        if starts_with_value or sum(map(is_number, cells)) > 1 or self._count_recurring(index):
            return False
        return not conforms or self.is_known_header(cells) is not False

    def _is_header(self, index: int) -> bool:
        cells = self.conformed[index]
        if (is_header := self.is_known_header(cells)) is not None:
            return is_header
        recurring_count = self._count_recurring(index)
        if not self.numeric_columns:
            has_values = any(is_number(cell) or is_date(cell) for cell in cells)
            return 2 * recurring_count < self.layout.used_width and not has_values
        words, numbers = self._split_numeric_cells(cells)
        has_label_name = any(cell.lower() in _LABEL_NAMES for cell in cells)
        if numbers:
            return not recurring_count and self._has_numeric_names(words, numbers, has_label_name)
        return len(words) > 1 or (bool(words or has_label_name) and not recurring_count)

    def _is_second_header(self, index: int, first: Row) -> bool:
        """Detect units under the header `first`, or the header under a full-width title."""
        words, numbers = self._split_numeric_cells(self.conformed[index])
        if numbers or not words or self._count_recurring(index):
            return False
        if {word[0] for word in words if word != "-"} in ({"("}, {"["}):
            return True
        if self.is_known_header(first.cells):
            return False
        is_separated = self.rows[index].line > first.line + 1 and self.layout.used_width > 1
        return len(set(words)) > 1 or (len(words) == 1 and is_separated)

    def _split_numeric_cells(self, cells: list[str]) -> tuple[list[str], dict[int, float]]:
        """Return the words and the numbers in numeric columns. A mistyped number is neither."""
        positions = [
            i for i in self.numeric_columns if cells and cells[i] not in self.missing_values
        ]
        present = {i: strip_unit(cells[i]) for i in positions}
        numbers = {i: parse_any_number(cell) for i, cell in present.items() if is_number(cell)}
        others = [cell for cell in present.values() if not is_number(cell)]
        words = [cell for cell in others if not _NUMERIC_PREFIX.match(cell)]
        return (others if len(others) > 2 and not numbers else words), numbers

    def _has_numeric_names(
        self, words: list[str], numbers: dict[int, float], has_label_name: bool
    ) -> bool:
        """Detect column names such as years, wavelengths or a data frame's 0, 1, 2."""
        values, width = list(numbers.values()), self.layout.used_width
        if len(words) > len(values) + 1:
            return True
        is_monotonic = len(set(values)) == len(values) and sorted(values) in (values, values[::-1])
        if not is_monotonic or has_label_name or len(values) < 2:
            return is_monotonic and has_label_name
        is_range = values[0] in (0, 1) and all(a + 1 == b for a, b in pairwise(values))
        if is_range and values[0] == 0 and len(values) >= max(6, width - 1):
            return True
        outliers = [_is_outlier(value, self.numeric_columns[i]) for i, value in numbers.items()]
        if is_range and len(values) > 2:
            return sum(outliers) >= len(outliers) - 1
        return all(outliers) and (bool(words) or len(self.numeric_columns) < width)

    def _count_recurring(self, index: int) -> int:
        """Count the words of row `index` that occur again lower in their text columns."""
        cells = self.rows[index].cells
        below = [other for other in self.conformed[index + 1 :] if other and other != cells]
        return sum(
            cell in column and cell not in self.missing_values and not is_number(cell)
            for position, (cell, column) in enumerate(zip(cells, zip(*below)))
            if position not in self.numeric_columns
        )


def _is_horizontal_rule(cells: list[str]) -> bool:
    return all(_HORIZONTAL_RULE.fullmatch(cell) for cell in cells if cell)


def _is_outlier(value: float, column: list[float]) -> bool:
    """Return whether `value` is far outside `column`, or is an integer above fractions."""
    low, high = min(column), max(column)
    is_distant = not low - 10 * (high - low) <= value <= high + 10 * (high - low)
    has_fractions = 2 * sum(map(float.is_integer, column)) < len(column)
    return len(column) >= 4 and (is_distant or (value.is_integer() and has_fractions))
