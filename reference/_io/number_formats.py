"""Parsing of numbers with a decimal point or comma, and optional thousands separators.

>>> parse_number("1.234,5", ","), parse_number("1,234.5", "."), parse_number("1.2.3", ".")
(1234.5, 1234.5, None)
"""

import re
from array import array
from collections.abc import Iterable, Sequence

MISSING_VALUES = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
MAX_MAGNITUDE = 1e300

_GROUP_SEPARATORS = "'’ \u00a0\u202f"
_UNIT = re.compile(
    r"[%％‰]|[A-Z]{0,3}[$¢£¤¥֏৳฿៛\u20a0-\u20cf＄￡￥￦]|[元円]"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|ZAR"
    r"|(?:Rs|Rp|kr|zł|Kč|руб)\.?)(?![^\W\d])"
)


def _compile_pattern(mark: str, separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{separator}{_GROUP_SEPARATORS}]\d{{3}})+"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (separator == ",")  # As in 1,20,000.
    integer = rf"(?:\d+|{grouped}{indian})"
    return re.compile(rf"[-+−]?(?:{integer}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_PATTERNS = {".": _compile_pattern(".", ","), ",": _compile_pattern(",", ".")}
_TRANSLATIONS = {
    ".": str.maketrans("−", "-", "," + _GROUP_SEPARATORS),
    ",": str.maketrans("−,", "-.", "." + _GROUP_SEPARATORS),
}


def parse_number(cell: str, mark: str) -> float | None:
    """Return the value of the stripped `cell` with the decimal `mark`, or None if it has none."""
    return float(cell.translate(_TRANSLATIONS[mark])) if _PATTERNS[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Return whether the stripped `cell` is a number with either decimal mark."""
    return bool(_PATTERNS["."].fullmatch(cell) or _PATTERNS[","].fullmatch(cell))


def parse_any_number(cell: str) -> float:
    """Return the value of a `cell` that satisfies `is_number`, preferring the decimal point."""
    return float(cell.translate(_TRANSLATIONS["." if _PATTERNS["."].fullmatch(cell) else ","]))


def has_fractions(cells: Iterable[str]) -> bool:
    """Return whether any of the stripped `cells` is a number that is not an integer."""
    return not all(parse_any_number(cell).is_integer() for cell in cells if is_number(cell))


def split_unit(cell: str) -> tuple[str, str]:
    """Return the number in the stripped `cell` and its percent or currency sign, or (cell, "").

    >>> split_unit("-R$ 5"), split_unit("12,5 %"), split_unit("($3.00)"), split_unit("$$")
    (('-5', 'R$'), ('12,5', '%'), ('-3.00', '$'), ('$$', ''))
    """
    if match := _UNIT.search(cell):
        before, after = cell[: match.start()].rstrip(), cell[match.end() :].lstrip()
        numeral = re.sub(r"^\((.*)\)$", r"-\1", before + after)  # Accountants' negative amounts.
        if is_number(numeral) and not (before[-1:].isdigit() and after[:1].isdigit()):
            return numeral, match[0]
    return cell, ""


def strip_unit(cell: str) -> str:
    """Return the stripped `cell` without the percent or currency sign of its number."""
    return split_unit(cell)[0]


def detect_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the majority of the unambiguous `cells`, or None."""
    point, comma = _PATTERNS["."].fullmatch, _PATTERNS[","].fullmatch
    margin = sum(bool(point(cell)) - bool(comma(cell)) for cell in cells)
    return "." if margin > 0 else "," if margin < 0 else None


def parse_plain_numbers(cells: Sequence[str], mark: str | None) -> array[float] | None:
    """Fast path: return the values of `cells` if `float` parses all of them correctly, or None."""
    text = "\0".join(cells)
    # float() accepts 1_000, nan and inf, and would misread a point that separates thousands.
    if "_" in text or "n" in text or "N" in text or (mark == "," and "." in text):
        return None
    try:
        values = list(map(float, text.replace(",", ".").split("\0") if mark == "," else cells))
    except ValueError:
        return None
    if ("e" in text or "E" in text) and max(map(abs, values)) > MAX_MAGNITUDE:
        return None
    return array("d", values)
