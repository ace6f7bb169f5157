"""Data frames and mappings, read as the table that a file with the same cells would be."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Number
from typing import Any, NamedTuple

from .._core.arguments import format_value
from .._core.column_names import get_column_names, select_text_names
from .delimiters import Layout
from .number_formats import detect_decimal_mark, strip_unit
from .table_reader import SAMPLE_LINE_COUNT, Batch, TableReader

ABSENT = object()  # The value under a key that a mapping lacks.

_UNNAMED = re.compile(r"Unnamed: \d+")  # What pandas calls a column with an empty name.


class Records(NamedTuple):
    """The `columns` of values of the argument `name`, and their `header` if they have one."""

    name: str
    header: list[str] | None
    columns: list[list[Any]]
    has_only_data: bool = False  # If set, no row is left out as blank, as totals or as a remark.

    def check_keys(self, positions: Iterable[int]) -> None:
        """Raise ValueError if a mapping lacks one of the columns at `positions`."""
        for position in positions:
            for row, value in enumerate(self.columns[position]):
                if value is ABSENT:
                    raise ValueError(
                        f"row {row} has no column named {(self.header or [])[position]!r}; "
                        "give None for a missing value"
                    )


def is_frame(data: Any) -> bool:
    """Return whether `data` is a data frame of pandas, Polars or pyarrow."""
    return any(hasattr(type(data), name) for name in ("itertuples", "get_columns", "column_names"))


def is_record(row: Any) -> bool:
    """Return whether `row` is a mapping; or a named tuple, pandas row or `sqlite3.Row`."""
    if isinstance(row, Mapping):
        return True
    has_names = hasattr(type(row), "keys") or hasattr(type(row), "_fields")
    return has_names and not is_frame(row) and bool(select_text_names(get_column_names(row)))


def collect_records(data: Any, name: str) -> Records:
    """Return the frame, or the iterable of mappings, `data` by column. Errors cite it as `name`."""
    if is_frame(data):
        keys = get_column_names(data) or []
        if hasattr(type(data), "itertuples"):
            columns = [column.tolist() for _, column in data.items()]
        elif hasattr(type(data), "get_columns"):
            columns = [column.to_list() for column in data.get_columns()]
        else:
            columns = [column.to_pylist() for column in data.columns]
        if keys == list(range(len(keys))):  # as pandas numbers a file without a header
            return Records(name, None, columns)
    elif isinstance(data, Iterable) and not is_record(data):
        rows = list(data)
        for index, row in enumerate(rows):
            if not is_record(row):
                raise TypeError(f"{name}: row {index} is {format_value(row)}, not a mapping")
            if type(row) is not dict:
                rows[index] = dict(row._asdict() if hasattr(type(row), "_fields") else row)
            if None in rows[index]:  # as csv.DictReader reports it
                raise ValueError(f"{name}: row {index} has more cells than the header has names")
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        columns = [[row.get(key, ABSENT) for row in rows] for key in keys]
    else:
        expected = "a data frame or an iterable of mappings"
        raise TypeError(f"{name} must be a file, {expected}, not {type(data).__name__}")
    names = (str(key).removeprefix("\ufeff").strip() for key in keys)
    return Records(name, ["" if _UNNAMED.fullmatch(name) else name for name in names], columns)


class RecordReader(TableReader):
    """Reads `records`. Numbers are written with the decimal mark that their text cells show."""

    row_noun = "row"

    def __init__(self, records: Records, mark: str | None, default_mark: str | None = None) -> None:
        """`mark` is the decimal mark, if known. `default_mark` applies if no text shows one."""
        width = len(records.columns)
        if not width:
            raise ValueError("the table has no rows of data")
        self.layout, self.header, self.notes = Layout(",", width, width), records.header, []
        self._records, self._explicit_mark, self._ragged_rows = records, mark, {}
        self._footer = Batch([], [()] * width)
        sample = [values[:SAMPLE_LINE_COUNT] for values in records.columns]
        self.decimal_mark = mark or _detect_mark(chain.from_iterable(sample)) or default_mark
        self.sample = list(map(list, zip(*self._format_rows(0, SAMPLE_LINE_COUNT).columns)))
        self.decimal_mark = self.decimal_mark or _detect_mark(chain.from_iterable(self.sample))

    def _read_rows(self, row_count: int) -> Iterator[Batch]:
        for begin in range(0, len(self._records.columns[0]), row_count):
            batch = self._format_rows(begin, begin + row_count)
            if not self._records.has_only_data:
                rows = list(map(list, zip(*batch.columns)))
                batch = self._defer_footer(self._transpose_rows(rows, batch.lines))
            yield batch

    def _format_rows(self, begin: int, end: int) -> Batch:
        rows, columns = range(len(self._records.columns[0]))[begin:end], list[Sequence[str]]()
        for position, column in enumerate(self._records.columns):
            values, title = column[begin:end], self.header[position] if self.header else position
            has_floats = any(isinstance(value, float) for value in values)
            mark = self._explicit_mark or (has_floats and _detect_mark(values)) or self.decimal_mark
            cells = [format_cell(value, mark or ".") for value in values]
            if has_floats and "" in cells:  # pandas turns integers beside a NaN into floats.
                cells = [
                    cell.removesuffix(f"{mark or '.'}0") if isinstance(value, float) else cell
                    for value, cell in zip(values, cells)
                ]
            columns.append(cells)
            if "\0" in "".join(cells):
                index = next(i for i, cell in enumerate(cells) if "\0" in cell)
                raise ValueError(
                    f"row {rows[index]}, column {title!r}: {format_value(values[index])} is not "
                    "a number, a date or text without NUL characters"
                )
        return Batch(rows, columns)


def format_cell(value: Any, mark: str = ".") -> str:
    """Return `value` as a file with the decimal `mark` has it; or NUL, which no file can hold."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | int | Number):
        return str(value).replace(".", mark) if value == value else ""
    if isinstance(value, Collection):
        return "\0"
    return "" if value is None or value is ABSENT or str(value) in ("<NA>", "NaT") else str(value)


def _detect_mark(values: Iterable[Any]) -> str | None:
    return detect_decimal_mark({strip_unit(v.strip()) for v in values if isinstance(v, str)})
