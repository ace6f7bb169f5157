"""Column roles: the columns that options name, id columns, and the label."""

import re
from collections.abc import Iterable, Sequence

from .columns import TextColumn
from .labels import make_loose_key
from .messages import format_list, quote_cell
from .number_formats import has_fractions, is_number, parse_any_number
from .schema import Values, is_missing

MAX_NUMERIC_CLASS_COUNT = 20
# With at most this many rows, a real feature can count the rows or match the classes by chance.
SMALL_TABLE_ROW_COUNT = 10

_INDEX_NAMES = frozenset({"", "#", "unnamed: 0", "rownames", "row.names"})
_COUNTER_NAMES = frozenset({"no", "nr", "s.no", "sno", "index", "idx", "row", "obs"})
_LABEL_NAMES = frozenset({"class", "label", "target"})
_CODE = re.compile(r"[^\W\d_].*\d")  # A letter, and later a digit, as in "PC 824".
_ID_SUFFIX = re.compile(r"[ _.-](?i:id)$|[a-z]I[Dd]$")


def normalize_name(name: str) -> str:
    """Return the column `name` without letter case, spaces and underscores."""
    return make_loose_key(name).replace("_", "").replace(" ", "")


def find_column(column: str | int, names: Sequence[str], option: str) -> int:
    """Return the position of `column`, which is one of `names` or else a 1-based number."""
    if isinstance(column, bool) or not isinstance(column, str | int):
        raise TypeError(f"{option} takes a column name or number, not {column!r}")
    for key in (str, normalize_name) if isinstance(column, str) else ():
        numbers = [i for i, name in enumerate(names, 1) if name and key(name) == key(str(column))]
        if len(numbers) > 1:
            matches = format_list(list(map(str, numbers)))
            raise ValueError(f"{option} {column} matches columns {matches}; give its number")
        if numbers:
            return numbers[0] - 1
    number = str(column).removeprefix("column ")
    if number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(names):
        return int(number) - 1
    known = f"{format_list(list(filter(None, names)), 16)}, or " if any(names) else ""
    raise ValueError(f"{option} {column} is not a column; expected {known}1 to {len(names)}")


def find_columns(columns: Iterable[str | int], names: Sequence[str], option: str) -> list[int]:
    """Return the positions of `columns`, after `split_columns`."""
    return [find_column(item, names, option) for item in split_columns(columns, names)]


def split_columns(columns: Iterable[str | int], names: Sequence[str]) -> list[str | int]:
    """Return `columns`, where an item that is not in `names` can be a list: "1,3"."""
    items: list[str | int] = []
    for item in columns:
        is_list = isinstance(item, str) and item not in names
        items.extend(map(str.strip, str(item).split(",")) if is_list else [item])
    return items


def has_id_name(name: str) -> bool:
    """Return whether the header cell `name` is one that ids have, such as user_id or #."""
    return name.lower() in ("id", *_INDEX_NAMES) or bool(_ID_SUFFIX.search(name))


def is_id(column: TextColumn, has_header: bool) -> bool:
    """Return whether `column` identifies the rows: it hardly repeats, and is not a quantity."""
    name, is_named_id = column.name.lower(), has_header and has_id_name(column.name)
    if name == "id" or (not is_named_id and column.plain_numbers is not None):
        return name == "id"
    if not _hardly_repeats(column):
        return False
    if not is_named_id and (column.has_dates or column.unit):
        return False
    if not column.is_numeric():
        return True
    code_count = sum(bool(_CODE.match(cell)) for cell in column.counts)
    has_codes = code_count > max(2, len(column.counts) / 20)  # More than a few typos.
    return (is_named_id or has_codes) and not has_fractions(column.counts)


def is_row_counter(name: str, values: Values, row_indices: Sequence[int]) -> bool:
    """Return whether the `values` of the column `name` are `row_indices`, from 0 or from 1."""
    if len(values) <= SMALL_TABLE_ROW_COUNT and normalize_name(name) not in _COUNTER_NAMES:
        return False
    return any(all(value == i + start for value, i in zip(values, row_indices)) for start in (0, 1))


def repeats_label(values: Values, y: Sequence[str]) -> bool:
    """Return whether `values` repeat, and correspond one to one to the classes in `y`."""
    if len(y) <= SMALL_TABLE_ROW_COUNT:
        return False
    for step in (len(y) // 50 + 1, 1):  # A sample rules out nearly every column.
        pairs = {
            (value, label)
            for value, label in zip(values[::step], y[::step])
            if not is_missing(value)
        }
        if (
            not len(pairs)
            == len({value for value, _ in pairs})
            == len({label for _, label in pairs})
        ):
            return False
    return 1 < len(pairs) == len(set(y)) <= len(y) / 2


def find_label_conflict(last: TextColumn, other_names: Iterable[str]) -> str | None:
    """Return why `last` cannot be the default label beside the columns `other_names`, or None."""
    candidates = [name for name in other_names if normalize_name(name) in _LABEL_NAMES]
    if not last.name and 2 * last.counts.total() < len(last.cells):
        reason = "is mostly empty"
    elif candidates and normalize_name(last.name) not in _LABEL_NAMES:
        reason = f"may not be the label, as another is named {candidates[0]}"
    else:
        return None
    return f"the last column ({last.title}) {reason}; name the label with --label"


def check_classes(label: TextColumn, is_explicit: bool, text_columns: list[str]) -> None:
    """Raise ValueError if `label` is unlikely to hold classes. `is_explicit` means --label."""
    counts, text_option = label.counts, f"--text {label.position + 1}"
    words = [cell for cell in counts if not is_number(cell)]
    are_words_rare = 10 * len(words) < counts.total() and all(counts[w] == 1 for w in words)
    if 0 < len(words) < len(counts) and are_words_rare:
        advice = f"correct it, or use --missing WORD, or keep it with {text_option}"
        raise label.make_error(words, "is not a number, unlike the other labels", advice)
    has_many_classes = len(counts) > MAX_NUMERIC_CLASS_COUNT
    has_unit = len(words) == len(counts) and label.is_numeric()
    is_binary = not words and set(map(parse_any_number, counts)) in ({0, 1}, {-1, 1})
    reasons = {
        "is an id": not is_explicit and label.name.lower() == "id",
        "has fractions": (not words or label.unit) and has_fractions(label.numerals.values()),
        "is a quantity": has_many_classes and has_unit,
        f"has {len(counts):,} different numbers": (
            has_many_classes and not words and (not is_explicit or _hardly_repeats(label))
        ),
        f"is numeric while there are text classes in {format_list(text_columns)}": (
            not is_explicit and not words and not is_binary and text_columns
        ),
        f"has {len(counts):,} different values, such as {quote_cell(label.cells[0])}": (
            not is_explicit and has_many_classes and (_hardly_repeats(label) or label.has_dates)
        ),
    }
    if reason := next(filter(reasons.get, reasons), None):
        raise ValueError(
            f"the label, {label.title}, {reason}; predict it as a number with --regress, "
            f"or as classes with {text_option}"
            if is_explicit
            else f"the last column ({label.title}) {reason}; name the column of classes with "
            "--label, or predict a number with --regress"
        )


def _hardly_repeats(column: TextColumn) -> bool:
    distinct_count, cell_count = len(column.counts), column.counts.total()
    is_mostly_distinct = distinct_count > max(SMALL_TABLE_ROW_COUNT, cell_count * 2 / 3)
    return distinct_count == cell_count or is_mostly_distinct
