"""Detection of the rows below a table's data: totals and remarks."""

import re
from collections.abc import Callable, Sequence

from .number_formats import MISSING_VALUES, is_number, parse_number, strip_unit

# Returns the sum and the count of the numbers above the footer at a position, if they are known.
type ColumnSummer = Callable[[int], tuple[float, int] | None]

MAX_FOOTER_ROW_COUNT = 5
# A spreadsheet totals its unrounded values, which can differ by this much from the saved ones.
_RELATIVE_TOLERANCE = 1e-3

_TOTALS_WORD = re.compile(
    r"(?i)\b(?:(?:sub)?tota+l[es]?|sum|summe|gesamt|all|overall|average|avg|mean|mittelwert)\b"
)


def find_footer_word(cells: Sequence[str]) -> int | None:
    """Return the position of the only text in `cells`, if it is a lone remark or names totals."""
    if not is_remark(cells) and not _TOTALS_WORD.search(" ".join(cells)):
        return None
    present = {
        i: cell for i, cell in enumerate(map(str.strip, cells)) if cell not in MISSING_VALUES
    }
    words = [i for i, cell in present.items() if cell != "-" and not is_number(strip_unit(cell))]
    return words[0] if len(words) == 1 else None


def names_totals(cell: str) -> bool:
    """Return whether `cell` is only a word such as Total or Mean."""
    return bool(_TOTALS_WORD.fullmatch(cell.strip(" :")))


def is_remark(cells: Sequence[str]) -> bool:
    """Return whether all `cells` after the first are empty, and the first does not name totals."""
    return not any(map(str.strip, cells[1:])) and not names_totals(cells[0])


def is_totals_row(cells: Sequence[str], sum_column: ColumnSummer) -> bool:
    """Return whether at least half of the numbers in `cells` are their column's sum or mean."""
    numbers = {
        i: cell for i, cell in enumerate(map(strip_unit, map(str.strip, cells))) if is_number(cell)
    }
    matches = [_is_aggregate(cell, *sums) for i, cell in numbers.items() if (sums := sum_column(i))]
    return not numbers or (any(matches) and 2 * sum(matches) >= len(matches))


def _is_aggregate(cell: str, total: float, count: int) -> bool:
    for mark in ".,":
        if count and (value := parse_number(cell, mark)) is not None:
            rounding = 0.5 * 0.1 ** len(cell.partition(mark)[2])
            tolerance = rounding + _RELATIVE_TOLERANCE * abs(value)
            if min(abs(value - total), abs(value - total / count)) <= tolerance:
                return True
    return False
