"""The readers' options, and their rows before and after encoding."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import compress
from operator import and_, itemgetter, or_
from typing import Any, Literal, NamedTuple

from .messages import Omission, format_count, format_list
from .schema import Schema, Values, count_missing, is_missing


class ReadOptions(NamedTuple):
    """The keywords of `read_table`. A column is a name or a 1-based number."""

    label: str | int | None = None
    regress: bool = False
    labelled: bool = True
    drop: Sequence[str | int] = ()
    text: Sequence[str | int] = ()
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    features: Sequence[str | int] = ()
    missing: Sequence[str] = ()
    # Set by the command: a row is usable only if it has "all" or "any" of its feature values.
    required_values: Literal["all", "any"] | None = None
    # Set by the command: the columns whose cells `Dataset.source_columns` keeps.
    kept_columns: Literal["ids", "all"] | None = None

    @property
    def selects_columns(self) -> bool:
        """Whether any option gives a column its role."""
        return self.label is not None or bool(self.features or self.drop or self.text)

    @property
    def decimal_mark(self) -> str | None:
        """The character that `decimal` names."""
        if self.decimal not in (None, "point", "comma", ".", ","):
            raise ValueError(f"--decimal must be 'point' or 'comma', not {self.decimal!r}")
        return {"point": ".", "comma": ","}.get(self.decimal or "", self.decimal)


class SourceColumn(NamedTuple):
    """The cells of the column at `position`, as written. To save memory, NUL joins them."""

    position: int  # -1 for the file names of bitmaps.
    title: str
    is_id: bool
    text: str

    def list_cells(self) -> list[str]:
        """Return the cell of each row."""
        return self.text.split("\0")

    def select_rows(self, row_numbers: Sequence[int]) -> SourceColumn:
        """Return the rows with the ascending, 1-based `row_numbers`."""
        if len(row_numbers) > self.text.count("\0"):
            return self
        return self._replace(text="\0".join(select_items(["", *self.list_cells()], row_numbers)))


class EncodedRows(NamedTuple):
    """Rows as `points`, with their labels `y` and their 1-based `row_numbers` in the file."""

    schema: Schema
    points: memoryview[float]
    y: list[Any]
    row_numbers: Sequence[int]

    def select_subsets(self, subsets: Iterable[Sequence[int]]) -> Iterator[EncodedRows]:
        """Yield the rows at each of `subsets`, which are non-empty sequences of indices."""
        schema, points, y, row_numbers = self
        data, stride = points.tobytes(), points.nbytes // len(points)
        rows = [data[start : start + stride] for start in range(0, len(data), stride)]
        row_numbers = list(row_numbers)  # A list is indexed faster than a range.
        del self, points, data  # Only `rows` stays in memory while the subsets are in use.
        for indices in subsets:
            content = memoryview(b"".join(select_items(rows, indices)))
            points = content.cast("d", (len(indices), stride // 8))
            yield EncodedRows(
                schema, points, select_items(y, indices), select_items(row_numbers, indices)
            )


class Dataset(NamedTuple):
    """Rows stored by column, before imputation and one-hot encoding."""

    schema: Schema
    columns: list[Values]
    y: list[Any]  # Empty if there is no label.
    row_numbers: Sequence[int]  # 1-based, in the file.
    notes: list[str]
    is_order_explicit: bool = False  # Whether --features gave the order of `columns`.
    source_columns: Sequence[SourceColumn] = ()  # With a cell for every row of the file.
    # By row number, a hash of the features of each row that has the same features as another.
    duplicate_hashes: Mapping[int, int] = frozendict()

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.row_numbers)

    def select_rows(self, indices: Sequence[int]) -> Dataset:
        """Return the rows at `indices`."""
        columns: list[Values] = []
        for values in self.columns:
            selected: list[Any] = select_items(values, indices)
            columns.append(selected if isinstance(values, list) else array("d", selected))
        y = self.y and select_items(self.y, indices)
        return self._replace(
            columns=columns, y=y, row_numbers=select_items(self.row_numbers, indices)
        )

    def encode_rows(self, schema: Schema | None = None) -> EncodedRows:
        """Return the rows encoded by `schema`, or by a schema fitted on them."""
        schema = schema or self.schema.fit_columns(self.columns)
        return EncodedRows(schema, schema.encode_columns(self.columns), self.y, self.row_numbers)

    def add_summary(self, size: str, details: str, notes: list[str]) -> Dataset:
        """Return a copy whose notes are "`size` (2 duplicates)`details`", and then `notes`."""
        # Numbers are hashed by their bits, so that NaN equals NaN.
        keys = [
            values if isinstance(values, list) else array("q", values.tobytes())
            for values in self.columns
        ]
        hashes, count, duplicates = list(map(hash, zip(*keys))), 0, {}
        if len(set(hashes)) < len(hashes):
            repeated = {key for key, copies in Counter(hashes).items() if copies > 1}
            is_repeated = list(map(repeated.__contains__, hashes))
            duplicates = dict(compress(zip(self.row_numbers, hashes), is_repeated))
            distinct = set(compress(zip(hashes, self.y), is_repeated)) or repeated
            count = len(duplicates) - len(distinct)
        summary = size + f" ({format_count(count, 'duplicate')})" * (count > 0) + details
        return self._replace(notes=[summary, *notes], duplicate_hashes=duplicates)


def select_items[T](items: Sequence[T], indices: Sequence[int]) -> list[T]:
    """Return `[items[i] for i in indices]`."""
    return list(itemgetter(*indices)(items)) if len(indices) > 1 else [items[i] for i in indices]


def find_unusable_rows(columns: Sequence[Values], required_values: str | None) -> set[int]:
    """Return the rows of `columns` that lack "any" or "all" values, per `required_values`."""
    if required_values is None or not any(map(count_missing, columns)):
        return set()
    missing_rows = (
        {i for i, value in enumerate(values) if is_missing(value)} for values in columns
    )
    return reduce(or_ if required_values == "all" else and_, missing_rows)


def describe_omitted_rows(row_count: int, lacking: str) -> list[str]:
    """Return a note on `row_count` rows that were left out for `lacking` a value, if any were."""
    note = Omission(f"left out {format_count(row_count, 'row')} without {lacking}")
    return [note] if row_count else []


def describe_missing(schema: Schema, missing_counts: list[int]) -> list[str]:
    """Return notes on imputation, given the `missing_counts` of the features of `schema`."""
    notes = []
    for is_numeric, replacement in ((True, "the training median"), (False, "no category")):
        pairs = zip(schema.features, missing_counts)
        affected = [(f.title, n) for f, n in pairs if n and (f.levels is None) == is_numeric]
        if affected:
            titles, counts = zip(*affected)
            cells = format_count(sum(counts), "missing cell")
            notes.append(f"{cells} given {replacement}: {format_list(titles)}")
    return notes
