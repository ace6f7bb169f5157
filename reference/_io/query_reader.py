"""Streaming of query rows, encoded by the schema of the training table."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

from .bitmaps import list_bitmaps, parse_label, read_pixel_columns
from .column_matching import match_by_name, match_by_position, match_coordinates, recognize_header
from .column_roles import is_id
from .columns import CellSyntax, TextColumn, are_upper_case_codes
from .dataset import ReadOptions, describe_missing, describe_omitted_rows, find_unusable_rows
from .labels import Vocabulary
from .messages import (
    collect_errors,
    format_column,
    format_count,
    prefix_errors,
    quote_cell,
    raise_problems,
)
from .schema import Schema, Values, count_missing, drop_missing, is_missing
from .table_reader import BATCH_CELL_COUNT, Batch, TableReader
from .text import Source, format_source, is_directory, is_file, stream_text
lazy from .records import RecordReader

# Bounds the memory of a batch when one-hot encoding expands few cells to many coordinates.
BATCH_VALUE_COUNT = 1 << 21

_NUMBER_ADVICE = "correct it, or use --missing WORD"


class QueryBatch(NamedTuple):
    """Consecutive rows: their `cells` as written, by column, their `points` and labels `y`."""

    cells: list[Sequence[str]]
    points: memoryview[float]
    y: list[Any]
    unusable_rows: set[int]  # They lack a required value, so their points are placeholders.
    lines: Sequence[int] = ()

    def select_usable[T](self, items: Sequence[T]) -> list[T]:
        """Return `items`, which has one per row, without those of the `unusable_rows`."""
        if not self.unusable_rows:
            return list(items)
        return [item for row, item in enumerate(items) if row not in self.unusable_rows]


class QueryReader:
    """Reads the table or bitmaps `source` by `schema`, with labels if `options.labelled`.

    Labels are spelled as in `classes`. `titles` names the columns of `QueryBatch.cells`, and
    `delimiter` and `decimal_mark` are their dialect. `matches` maps positions in `schema` to
    those columns. `notes` is complete after the last batch.
    """

    def __init__(
        self, source: Source, schema: Schema, options: ReadOptions, classes: Collection[str] = ()
    ) -> None:
        self.source, self.schema, self.options = source, schema, options
        self.matches = {-1: 0}
        self.notes: list[str] = []
        self.titles, self.delimiter, self.decimal_mark = ["file"], ",", "."
        # The known values of each feature and, last, of the label.
        known_values = [*(feature.levels or () for feature in schema.features), classes]
        self._vocabularies = list(map(Vocabulary, known_values))
        self._has_na_value = [
            "NA" in known or are_upper_case_codes(known) for known in known_values
        ]
        self._is_table = schema.bitmap is None and not is_directory(source)
        if self._is_table:
            with prefix_errors(format_source(source)):
                self._open_table()

    def read_batches(self, row_count: int = BATCH_VALUE_COUNT) -> Iterator[QueryBatch]:
        """Yield the rows in batches of at most about `row_count`."""
        row_count = min(row_count, BATCH_VALUE_COUNT // len(self.schema.list_coordinates()) + 1)
        with prefix_errors(format_source(self.source)):
            yield from (self._read_table if self._is_table else self._read_bitmaps)(row_count)

    def find_own_ids(self) -> list[int]:
        """Return the positions of the id columns that the training table does not have."""
        if not self._is_table:
            return list({0}.difference(self.matches.values()))
        known, has_header = set(self.matches.values()), self._reader.header is not None
        columns = (
            TextColumn(i, self._names[i], cells, (), self._syntax)
            for i, cells in zip(range(len(self.titles)), zip(*self._reader.sample))
            if i not in known
        )
        return [each.position for each in columns if each.counts and is_id(each, has_header)]

    def _read_bitmaps(self, row_count: int) -> Iterator[QueryBatch]:
        is_labeled, width = self.options.labelled, len(self.schema.features)
        for paths in batched(
            list_bitmaps(self.source, is_labeled, self.notes), row_count, strict=False
        ):
            columns, _ = read_pixel_columns(paths, self.options.encoding, self.schema.bitmap)
            if len(columns) != width:
                raise ValueError(f"the bitmaps have {len(columns)} pixels; expected {width}")
            names = [os.path.basename(path) for path in paths]
            y = self._vocabularies[-1].match_values(list(map(parse_label, paths)))
            yield QueryBatch([names], self.schema.encode_columns(columns), y * is_labeled, set())

    def _open_table(self) -> None:
        schema, options = self.schema, self.options
        self._required = [feature.position for feature in schema.features]
        if options.labelled and schema.label is not None:
            self._required.append(schema.label)
        # One feature with decimal commas resolves whether a line such as 1,5 is one number.
        is_single_number = len(self._required) == 1 and schema.mark == ","
        mark = options.decimal_mark or ("," if is_single_number else None)
        words = [*schema.missing, *options.missing]
        if is_file(self.source):
            blocks = stream_text(self.source, options.encoding, marks_idle=True)
            reader = TableReader(blocks, partial(recognize_header, schema), mark, words)
        else:
            reader = RecordReader(self.source, options.decimal_mark, schema.mark)
        self._reader = reader
        layout, self.notes = reader.layout, reader.notes
        default_mark = reader.decimal_mark or schema.mark
        self._syntax = CellSyntax(
            options.decimal_mark, default_mark, layout.delimiter, words, reader.row_noun
        )
        self.decimal_mark = options.decimal_mark or default_mark or "."
        fallback = schema.delimiter or (";" if self.decimal_mark == "," else ",")
        self.delimiter = (layout.delimiter if layout.width > 1 else fallback)[0]
        self._match_columns()
        if not is_file(self.source):
            self.source.check_keys(self.matches[position] for position in self._required)
        self._date_orders = [feature.date_order for feature in schema.features]
        self._sums: dict[int, tuple[float, int]] = {}  # With their counts, by query position.
        self._missing_counts = [0] * len(schema.features)
        self._unknown_counts: Counter[int] = Counter()  # By feature index, as are the examples.
        self._unknown_examples: dict[int, str] = {}

    def _match_columns(self) -> None:
        schema, reader, layout = self.schema, self._reader, self._reader.layout
        is_header_usable = schema.names or len(reader.header or ()) == layout.width
        names = (
            reader.resolve_names([cells[0] for cells in reader.sample])
            if is_header_usable
            else None
        )
        if not names and not reader.sample:
            raise ValueError("the table has no rows of data")
        self._names = names or [""] * layout.width
        if names and schema.names:
            self.matches = match_by_name(schema, self._required, names)
        else:
            self.matches = match_by_position(schema, self._required, layout, self.notes)
            self.matches |= match_coordinates(schema, self._names)
        width = max(layout.used_width, *(self.matches[i] + 1 for i in self._required))
        known = dict(zip(map(self.matches.get, schema.positions), schema.names or ()))
        self.titles = (names or [format_column(i, known.get(i, "")) for i in range(width)])[:width]

    def _read_table(self, row_count: int) -> Iterator[QueryBatch]:
        unlabeled_count = unusable_count = 0
        cell_count = min(2 * BATCH_CELL_COUNT, row_count * self._reader.layout.width)
        for batch in self._reader.read_batches(self._sums.get, _is_remark, cell_count):
            if self.options.labelled:
                rows = self._get_column(batch, -1).find_present_rows()
                unlabeled_count += len(batch.lines) - len(rows)
                batch = batch.select_rows(rows) if len(rows) < len(batch.lines) else batch
            if batch.lines:
                yield (encoded := self._encode_batch(batch))
                unusable_count += len(encoded.unusable_rows)
        raise_problems(self._reader.list_problems())
        self.notes += describe_omitted_rows(unlabeled_count, "a label")
        self.notes += describe_omitted_rows(unusable_count, "coordinates")
        self.notes += describe_missing(self.schema, self._missing_counts)
        for index, count in self._unknown_counts.items():
            title, example = self.schema.features[index].title, self._unknown_examples[index]
            self.notes.append(
                f"{format_count(count, 'cell')} not seen in training given no category: "
                f"{title}, such as {quote_cell(example)}"
            )

    def _encode_batch(self, batch: Batch) -> QueryBatch:
        problems, columns = self._reader.list_problems(), []
        for index in [*range(len(self.schema.features)), *[-1] * self.options.labelled]:
            with collect_errors(problems):
                columns.append(self._read_column(batch, index))
        # Columns that are empty in the sample are omitted from `cells`, so must remain empty.
        for position in range(len(self.titles), len(batch.columns)):
            column = TextColumn(position, "", batch.columns[position], batch.lines, self._syntax)
            if cell := next(filter(None, map(str.strip, column.cells)), None):
                problems.append(str(column.make_error([cell], "is past the last column")))
        raise_problems(problems)
        y = list(columns.pop()) if self.options.labelled else []
        required_values = "all" if self.schema.degrees else self.options.required_values
        unusable_rows = find_unusable_rows(columns, required_values)
        for index, values in enumerate(columns):
            omitted_count = sum(is_missing(values[row]) for row in unusable_rows)
            self._missing_counts[index] += count_missing(values) - omitted_count
        points = self.schema.encode_columns(columns)
        return QueryBatch(batch.columns[: len(self.titles)], points, y, unusable_rows, batch.lines)

    def _get_column(self, batch: Batch, index: int) -> TextColumn:
        """Return the column of feature `index`, or of the label if `index` is -1."""
        i = self.matches[self._required[index]]
        syntax = self._syntax._replace(is_na_value=self._has_na_value[index])
        return TextColumn(i, self._names[i], batch.columns[i], batch.lines, syntax)

    def _read_column(self, batch: Batch, index: int) -> Values:
        column = self._get_column(batch, index)
        if index < 0 and self.options.regress:
            return column.parse_numbers(_NUMBER_ADVICE)
        if index >= 0 and self.schema.features[index].levels is None:
            return self._read_numbers(column, index)
        values = self._vocabularies[index].match_values(column.parse_categories())
        levels = self.schema.features[index].levels or ()
        if index >= 0 and (unknown := set(values).difference([""], levels)):
            self._unknown_counts[index] += sum(map(unknown.__contains__, values))
            self._unknown_examples.setdefault(index, min(unknown))
        return values

    def _read_numbers(self, column: TextColumn, index: int) -> Values:
        feature = self.schema.features[index]
        if order := self._date_orders[index]:
            values, self._date_orders[index] = column.parse_dates(order, "use --missing WORD")
            return values
        values = column.parse_numbers(_NUMBER_ADVICE)
        # A currency sign only labels a plain number, but 64% can stand for 64 or for 0.64.
        if column.unit not in ("", feature.unit) and (feature.unit or column.unit == "%"):
            problem = f"has a different unit from the training table ({feature.unit or 'none'})"
            raise column.make_error(list(column.counts)[:1], problem, "convert the column")
        if feature.fill is None and count_missing(values):
            cell = next(filter(column.missing_values.__contains__, map(str.strip, column.cells)))
            problem = "is a missing value, which a model fitted in Python cannot impute"
            raise column.make_error([cell], problem)
        total, count = self._sums.get(column.position, (0.0, 0))
        present = drop_missing(values)
        self._sums[column.position] = total + sum(present), count + len(present)
        return values


def _is_remark(text: str) -> bool:
    """A short text is the name of a query whose values are missing."""
    return ":" in text or len(text.split()) > 3
