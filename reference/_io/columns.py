"""Conversion of one column's cells to numbers or to categories."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from .labels import make_exact_key, make_loose_key
from .messages import format_column, format_list, quote_cell
from .number_formats import (
    MAX_MAGNITUDE,
    MISSING_VALUES,
    detect_decimal_mark,
    is_number,
    parse_any_number,
    parse_number,
    parse_plain_numbers,
    split_unit,
    strip_unit,
)
lazy from .dates import DATE_ORDERS, is_date, parse_date

# Whether a column holds dates, and which unit it has, is decided from this many distinct cells.
_TYPE_SAMPLE_SIZE = 50

_DIGITS = re.compile(r"[-+]?[.,]?\d[\d.,]*")
_QUANTITY = re.compile(r"[-(]?[$€£¥]? ?0\D{0,8}")


class CellSyntax(NamedTuple):
    """The facts about a file that determine how its cells are parsed."""

    explicit_mark: str | None  # From --decimal.
    default_mark: str | None  # Applies to a column that shows no decimal mark of its own.
    delimiter: str
    missing_words: Sequence[str]  # From --missing.
    row_noun: str  # What errors call the items of `TextColumn.lines`: "line" or "row".
    is_na_value: bool = False  # Whether NA is a category, and not a missing value.


class TextColumn:
    """The `cells` of the column at `position`, with the `name` and `lines` that errors cite."""

    def __init__(
        self,
        position: int,
        name: str,
        cells: Sequence[str],
        lines: Sequence[int],
        syntax: CellSyntax,
    ) -> None:
        self.position, self.name, self.cells, self.lines = position, name, cells, lines
        self.syntax, self.title = syntax, format_column(position, name)

    @cached_property
    def missing_values(self) -> frozenset[str]:
        """The stripped cells that denote a missing value. --missing -9 also matches -9.0."""
        words = list(self.syntax.missing_words)
        if sentinels := set(map(parse_any_number, filter(is_number, words))):
            numbers = filter(is_number, set(map(str.strip, self.cells)))
            words += [cell for cell in numbers if parse_any_number(cell) in sentinels]
        return (MISSING_VALUES - {"NA"} if self.syntax.is_na_value else MISSING_VALUES).union(words)

    @cached_property
    def counts(self) -> Counter[str]:
        """The frequency of each stripped cell that is not a missing value."""
        counts = Counter(map(str.strip, self.cells))
        for cell in self.missing_values:
            del counts[cell]
        return counts

    @cached_property
    def plain_numbers(self) -> array[float] | None:
        """Fast path: the values if every cell is a plain, unambiguous number, or None."""
        mark = self.syntax.explicit_mark or self.syntax.default_mark
        if not mark and self.syntax.delimiter == ";" and "." in "".join(self.cells):
            return None
        if self.syntax.missing_words and self.counts.total() < len(self.cells):
            return None
        return parse_plain_numbers(self.cells, mark)

    @cached_property
    def unit(self) -> str:
        """The percent or currency sign that most cells have, or ""."""
        sample = islice(self.counts, _TYPE_SAMPLE_SIZE) if self.plain_numbers is None else ()
        units = Counter(split_unit(cell)[1] for cell in sample)
        return max(units, key=units.__getitem__, default="")

    @cached_property
    def numerals(self) -> dict[str, str]:
        """Each key of `counts` without its `unit`, or "" if the cell lacks the unit."""
        if not self.unit:
            return {cell: cell for cell in self.counts}
        pairs = zip(self.counts, map(split_unit, self.counts))
        return {cell: numeral if unit == self.unit else "" for cell, (numeral, unit) in pairs}

    @cached_property
    def shown_mark(self) -> str | None:
        """The decimal mark that the cells show. Between semicolons, any comma shows it."""
        if self.plain_numbers is not None:
            return None
        numerals = list(filter(is_number, self.numerals.values()))
        is_implied = self.syntax.delimiter == ";" and not self.syntax.default_mark
        implied_mark = "," if is_implied and "," in "".join(numerals) else None
        return detect_decimal_mark(numerals) or implied_mark

    @cached_property
    def has_dates(self) -> bool:
        """Whether most cells are dates."""
        sample = list(islice(self.counts, _TYPE_SAMPLE_SIZE)) if self.plain_numbers is None else []
        return 2 * sum(is_date(cell) for cell in sample if not is_number(cell)) > len(sample)

    def make_error(self, cells: Sequence[str], problem: str, advice: str = "") -> ValueError:
        """Return an error that reports `problem` for the stripped `cells`, at the first one."""
        line = self.lines[list(map(str.strip, self.cells)).index(cells[0])]
        column = f"column {self.position + 1}" + f" ({self.name})" * bool(self.name)
        if self.syntax.row_noun == "row":  # As in other errors about a Python argument.
            column = f"column {self.name or self.position!r}"
        if len(cells) > 1:
            problem += f" (likewise {format_list(list(map(quote_cell, cells[1:])))})"
        message = f"{self.syntax.row_noun} {line}, {column}: {quote_cell(cells[0])} {problem}"
        return ValueError(f"{message}; {advice}" if advice else message)

    def find_present_rows(self) -> Sequence[int]:
        """Return the indices of the cells that are not missing values."""
        missing_values = self.missing_values
        if missing_values.isdisjoint(map(str.strip, self.cells)):
            return range(len(self.cells))
        return [row for row, cell in enumerate(self.cells) if cell.strip() not in missing_values]

    def is_numeric(self) -> bool:
        """Return whether the column is intended to hold numbers, even if some are mistyped."""
        if self.plain_numbers is not None:
            return True
        words = [cell for cell in self.counts if not is_number(strip_unit(cell))]
        word_count = sum(self.counts[word] for word in words)
        if 2 * len(words) <= len(self.counts) or 2 * word_count <= self.counts.total():
            return True
        if word_count == len(words) < len(self.counts) and all(map(_DIGITS.match, words)):
            return True  # The table is so short that the typos are the majority.
        # Measurements with a unit are not categories either, but versions such as 1.2.10 are.
        templates = {_DIGITS.sub("0", word) for word in words}
        is_varied = len(words) > 5 or word_count == len(words) > 2
        is_dotted = all(re.fullmatch(r"\d+\.\d+\.\d+", cell) for cell in self.counts)
        is_uniform = len(templates) == 1 and all(map(_QUANTITY.fullmatch, templates))
        return is_varied and is_uniform and not is_dotted

    def parse_numbers(self, advice: str) -> array[float]:
        """Return the values, with NaN where missing. `advice` ends the error for a non-number."""
        if self.plain_numbers is not None:
            return self.plain_numbers
        mark = self.syntax.explicit_mark or self.shown_mark or self.syntax.default_mark
        if words := [cell for cell, numeral in self.numerals.items() if not is_number(numeral)]:
            raise self.make_error(
                words, "is not a number" + f" in {self.unit}" * bool(self.unit), advice
            )
        # A point is decimal by default, except between semicolons, where it can group thousands.
        symbol, name = (".", "point") if self.syntax.delimiter == ";" else (",", "comma")
        if not mark and (
            ambiguous := [cell for cell in self.counts if symbol in self.numerals[cell]]
        ):
            problem = f"may have a decimal {name} or a thousands separator"
            raise self.make_error(
                ambiguous[:1], problem, "specify --decimal point or --decimal comma"
            )
        values = {
            cell: parse_number(numeral, mark or ".") for cell, numeral in self.numerals.items()
        }
        if oversized := [cell for cell, value in values.items() if abs(value or 0) > MAX_MAGNITUDE]:
            raise self.make_error(oversized, f"is over the limit of {MAX_MAGNITUDE}")
        return self._map_cells(values, "has a different decimal mark from the other cells", advice)

    def parse_dates(self, default_order: str, advice: str) -> tuple[array[float], str]:
        """Return the dates as days, and their order: the one they show, or else `default_order`."""
        readings = {
            order: {cell: parse_date(cell, order) for cell in self.counts} for order in DATE_ORDERS
        }
        failures = {order: list(readings[order].values()).count(None) for order in DATE_ORDERS}
        order = (
            min(DATE_ORDERS, key=failures.__getitem__)
            if len(set(failures.values())) > 1
            else default_order
        )
        advice = f"write dates as YYYY-MM-DD, or {advice}"
        ambiguous = [cell for cell in self.counts if readings["dmy"][cell] != readings["mdy"][cell]]
        if ambiguous and order not in DATE_ORDERS:
            raise self.make_error(ambiguous[:1], "may have the day or the month first", advice)
        values = readings.get(order, readings["dmy"])
        return self._map_cells(values, "is not a valid date with a four-digit year", advice), order

    def parse_categories(self) -> list[str]:
        """Return each cell in the first of its equivalent spellings, or "" where missing."""
        spellings: dict[str, str] = {}
        categories = dict.fromkeys(self.missing_values, "")
        categories |= {
            cell: spellings.setdefault(make_exact_key(cell), cell) for cell in self.counts
        }
        return list(map(categories.__getitem__, map(str.strip, self.cells)))

    def check_spellings(self, categories: list[str]) -> list[str]:
        """Reject rare variants of frequent `categories`, and return a note on other variants."""
        counts, notes, misspellings = Counter(categories), [], {}
        most_frequent: dict[str, str] = {}
        for value, count in counts.most_common():
            usual = most_frequent.setdefault(make_loose_key(value), value)
            if usual != value and len(value) > 1 and usual:
                if counts[usual] >= (3 if count == 1 else 10 * count):
                    misspellings[value] = usual
                pair = f"{quote_cell(usual)} and {quote_cell(value)}"
                notes = [f"{self.title}: {pair} are treated as different values"]
        if misspellings:
            problem = f"looks like a misspelling of {quote_cell(next(iter(misspellings.values())))}"
            advice = f"correct it, or keep both with --text {self.position + 1}"
            raise self.make_error(list(misspellings), problem, advice)
        return notes

    def _map_cells(
        self, values: Mapping[str, float | None], problem: str, advice: str
    ) -> array[float]:
        parsed = {cell: value for cell, value in values.items() if value is not None}
        if len(parsed) < len(values):
            raise self.make_error([cell for cell in values if cell not in parsed], problem, advice)
        parsed |= dict.fromkeys(self.missing_values, math.nan)
        return array("d", map(parsed.__getitem__, map(str.strip, self.cells)))


def are_upper_case_codes(values: Collection[str]) -> bool:
    """Return whether NA is one more code among `values`, as among EU, SA and APAC.

    One must have two characters, like NA. Beside YES and NO, or MALE and FEMALE, NA is missing.
    """
    is_code = re.compile(r"(?!YES$)[A-Z][A-Z\d]{1,4}").fullmatch
    return all(map(is_code, values)) and any(len(code) == 2 and code != "NA" for code in values)
