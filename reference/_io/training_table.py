"""Reading of a training table: its label, its features, and notes on how they were chosen."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from . import column_roles as roles
from .columns import CellSyntax, TextColumn, are_upper_case_codes
from .dataset import (
    Dataset,
    ReadOptions,
    SourceColumn,
    describe_missing,
    describe_omitted_rows,
    find_unusable_rows,
    select_items,
)
from .labels import make_labels
from .messages import (
    Omission,
    collect_errors,
    format_column,
    format_column_ranges,
    format_count,
    format_list,
    prefix_errors,
    quote_cell,
    raise_problems,
)
from .number_formats import is_number
from .schema import Feature, Schema, Values, count_missing, drop_missing
from .table_reader import Batch, TableReader
from .text import Source, format_source, is_file, read_text
lazy from .records import RecordReader

MAX_CATEGORY_COUNT = 1_000
# One-hot encoding may produce this many values, or this many per cell if that is more. A fit
# holds about four copies of them, so that a small file needs under 1 GB.
MAX_ONE_HOT_VALUE_COUNT = 25_000_000
MAX_ONE_HOT_EXPANSION = 20

type _Features = list[tuple[Feature, Values]]


def read_training_table(source: Source, options: ReadOptions) -> Dataset:
    """Read the table `source`, and assign each column a role under `options`."""
    with prefix_errors(format_source(source)):
        if is_file(source):
            blocks, mark = read_text(source, options.encoding), options.decimal_mark
            reader = TableReader(blocks, lambda _: options.header, mark, options.missing)
        else:
            source.check_keys(range(len(source.columns)))
            reader = RecordReader(source, options.decimal_mark)
        return _TrainingTable(reader, options).build_dataset()


class _TrainingTable:
    """All the cells of a table. To save memory, each column is stored as a few joined strings."""

    def __init__(self, reader: TableReader, options: ReadOptions) -> None:
        self.options, self.notes, layout = options, reader.notes, reader.layout
        self.mark = options.decimal_mark or reader.decimal_mark
        self.syntax = CellSyntax(
            options.decimal_mark, self.mark, layout.delimiter, options.missing, reader.row_noun
        )
        self.chunks: list[list[str]] = [[] for _ in range(layout.width)]
        self.lines = array("q")
        self.kept_rows: Sequence[int] = ()
        self.id_positions: set[int] = set()
        for batch in reader.read_batches(self._sum_column, lambda _: len(self.lines) > 1):
            self._append_batch(batch)
        self.problems, self.is_label_ambiguous = reader.list_problems(), False
        if not self.lines:
            raise_problems(self.problems or ["the table has no rows of data"])
        self.header = reader.resolve_names(self._get_cells(0))
        self.names = self.header or [""] * layout.width
        self.positions = [i for i, name in enumerate(self.names) if name or self._has_text(i)]
        self.dropped = roles.find_columns(options.drop, self.names, "--drop")
        self.categorical = roles.find_columns(options.text, self.names, "--text")
        self.selected = roles.find_columns(options.features, self.names, "--features")
        if len(set(self.selected).difference(self.dropped)) < len(self.selected):
            raise ValueError("--features names a column twice, or one that --drop excludes")

    def build_dataset(self) -> Dataset:
        label = self._find_label()
        if label is not None:
            self._exclude_unlabeled_rows(self._get_column(label))
        positions = self.selected or sorted(set(self.positions) - {label, *self.dropped})
        features, y = self._read_features(positions), []
        if label is not None and not self.is_label_ambiguous:
            with collect_errors(self.problems):
                y = self._read_label(self._get_column(label), features)
        self._check_features(features, y)
        raise_problems(self.problems)
        if not features:
            hint = ["columns are delimited by commas, tabs, semicolons or spaces"]
            reasons = self.notes if len(self.positions) > 1 else hint
            raise ValueError("; ".join(["no column is left to use as a feature", *reasons]))
        names = self.header and select_items(self.header, self.positions)
        schema = Schema(
            [feature for feature, _ in features], self.positions, names, label, self.mark
        )
        delimiter = self.syntax.delimiter if len(self.chunks) > 1 else None
        schema = schema._replace(delimiter=delimiter, missing=list(self.options.missing))
        row_numbers: Sequence[int] = range(1, len(self.lines) + 1)
        if self.kept_rows[-1] >= len(self.lines):  # Rows were left out.
            row_numbers = [index + 1 for index in self.kept_rows]
        dataset = Dataset(
            schema, [values for _, values in features], y, row_numbers, [], bool(self.selected)
        )
        if unusable_rows := find_unusable_rows(dataset.columns, self.options.required_values):
            if len(unusable_rows) == dataset.row_count:
                raise ValueError("no row has both coordinates")
            self.notes += describe_omitted_rows(len(unusable_rows), "coordinates")
            dataset = dataset.select_rows(sorted(set(range(dataset.row_count)) - unusable_rows))
        dataset = dataset._replace(source_columns=self._list_source_columns(label, positions))
        return _describe_dataset(dataset, self.notes)

    def _list_source_columns(self, label: int | None, examined: list[int]) -> list[SourceColumn]:
        if self.options.kept_columns is None:
            return []
        for position in set(self.positions) - {label, *self.dropped, *examined}:
            column = self._get_column(position)
            if column.counts and roles.is_id(column, self.header is not None):
                self.id_positions.add(position)
        return [
            SourceColumn(i, format_column(i, self.names[i]), is_id, "\0".join(self.chunks[i]))
            for i in self.positions
            if (is_id := i in self.id_positions) or self.options.kept_columns == "all"
        ]

    def _append_batch(self, batch: Batch) -> None:
        self.lines.extend(batch.lines)
        self.kept_rows = range(len(self.lines))
        for chunks, cells in zip(self.chunks, batch.columns if batch.lines else ()):
            chunks.append("\0".join(cells))

    def _get_cells(self, position: int) -> list[str]:
        cells = "\0".join(self.chunks[position]).split("\0")
        return cells if len(cells) == len(self.kept_rows) else select_items(cells, self.kept_rows)

    def _get_column(self, position: int) -> TextColumn:
        arguments = position, self.names[position], self._get_cells(position), self.lines
        column = TextColumn(*arguments, self.syntax)
        has_na = any("NA" in chunk for chunk in self.chunks[position])
        if has_na and (position in self.categorical or are_upper_case_codes(column.counts)):
            return TextColumn(*arguments, self.syntax._replace(is_na_value=True))
        return column

    def _sum_column(self, position: int) -> tuple[float, int] | None:
        with suppress(ValueError):
            column = TextColumn(position, "", self._get_cells(position), self.lines, self.syntax)
            values = drop_missing(column.parse_numbers("")) if self.lines else ()
            return sum(values), len(values)
        return None

    def _has_text(self, position: int) -> bool:
        return any(chunk.replace("\0", "").strip() for chunk in self.chunks[position])

    def _find_label(self) -> int | None:
        if self.options.label is not None:
            position = roles.find_column(self.options.label, self.names, "--label")
            if position in self.dropped or position in self.selected:
                option = "--drop" if position in self.dropped else "--features"
                raise ValueError(f"--label and {option} name the same column")
            return position
        if not self.options.labelled:
            return None
        remaining = sorted(set(self.positions).difference(self.dropped, self.selected))
        if not remaining:
            raise ValueError("no column is left to use as the label")
        last = self._get_column(remaining.pop())
        if problem := roles.find_label_conflict(last, select_items(self.names, remaining)):
            self.problems.append(problem)
            self.is_label_ambiguous = True
        return last.position

    def _exclude_unlabeled_rows(self, label: TextColumn) -> None:
        if not (rows := label.find_present_rows()):
            raise_problems(
                [*self.problems, f"the label, {label.title}, has no values; see --label"]
            )
        if len(rows) < len(self.lines):
            self.notes += describe_omitted_rows(len(self.lines) - len(rows), "a label")
            self.kept_rows, self.lines = rows, array("q", select_items(self.lines, rows))

    def _read_features(self, positions: list[int]) -> _Features:
        features: _Features = []
        counters: _Features = []
        excluded: dict[str, list[str]] = {"ids": [], "empty": []}
        for column in map(self._get_column, positions):
            may_be_id = not self.selected and column.position not in self.categorical
            if column.missing_values.issuperset(map(str.strip, column.cells)):
                excluded["empty"].append(column.title)
            elif may_be_id and roles.is_id(column, self.header is not None):
                excluded["ids"].append(column.title)
                self.id_positions.add(column.position)
            else:
                with collect_errors(self.problems):
                    feature, values = self._read_feature(column)
                    is_counter = roles.is_row_counter(column.name, values, self.kept_rows)
                    (counters if may_be_id and is_counter else features).append((feature, values))
        excluded["row numbers"] = [counter.title for counter, _ in counters if features]
        self.id_positions.update(counter.position for counter, _ in counters if features)
        for reason, titles in excluded.items():
            if titles:
                self.notes.append(Omission(f"left out as {reason}: {format_list(titles)}"))
        return features or counters

    def _read_feature(self, column: TextColumn) -> tuple[Feature, Values]:
        feature, number = Feature(column.position, column.name), column.position + 1
        if column.position not in self.categorical:
            first = column.cells[0].strip()
            may_be_name = not self.header and not is_number(first) and first in column.counts
            advice = "use " + "--header if it is a name, " * may_be_name
            advice += f"--missing WORD, --drop {number}, or --text {number} for categories"
            if column.has_dates:
                days, order = column.parse_dates("ymd", advice)
                return feature._replace(date_order=order), days
            if column.is_numeric():
                values = self._read_numbers(column, f"correct it, or {advice}")
                return feature._replace(unit=column.unit), values
        return feature._replace(levels=[]), self._read_categories(column)

    def _read_numbers(self, column: TextColumn, advice: str) -> array[float]:
        self.mark = self.mark or column.shown_mark
        return column.parse_numbers(advice)

    def _read_categories(self, column: TextColumn) -> list[str]:
        categories = column.parse_categories()
        if column.position not in self.categorical:
            self.notes += column.check_spellings(categories)
        return categories

    def _read_label(self, column: TextColumn, features: _Features) -> list[Any]:
        y: list[Any]
        if self.options.regress:
            advice = "--regress needs numbers, so see --label and --missing"
            y = self._read_numbers(column, advice).tolist()
        else:
            y = make_labels(self._read_categories(column))
        if len(y) > 1 and len(set(y)) == 1:
            what = "value" if self.options.regress else "class"
            raise ValueError(
                f"the label, {column.title}, has only one {what}, {quote_cell(column.cells[0])}; "
                "name another column with --label"
            )
        if not self.options.regress and column.position not in self.categorical:
            text_columns = [feature.title for feature, _ in features if feature.levels is not None]
            roles.check_classes(column, self.options.label is not None, text_columns)
        return y

    def _check_features(self, features: _Features, y: list[Any]) -> None:
        """Report copies of the classes `y`, and columns with too many categories."""
        counts = [
            len(set(values) - {""}) if isinstance(values, list) else 0 for _, values in features
        ]
        row_count, max_count = len(self.lines), max(counts, default=0)
        limit = max(MAX_ONE_HOT_VALUE_COUNT, MAX_ONE_HOT_EXPANSION * row_count * len(features))
        is_too_large = row_count * sum(counts) > limit
        for (feature, values), count in zip(features, counts):
            advice = f"exclude it with --drop {feature.position + 1}"
            if count > MAX_CATEGORY_COUNT:
                problem = f"has {count:,} different values, over the limit of "
                problem += f"{MAX_CATEGORY_COUNT:,} categories"
            elif is_too_large and count == max_count:
                problem = f"has {count:,} categories, so one-hot encoding {row_count:,} rows is "
                problem += f"over the limit of {limit:,} values"
            elif not (self.selected or self.options.regress) and roles.repeats_label(values, y):
                problem = "matches the classes one to one, so it may be a copy of the label"
                advice += ", or list it in --features"
            else:
                continue
            self.problems.append(f"{feature.title} {problem}; {advice}")


def _describe_dataset(dataset: Dataset, notes: list[str]) -> Dataset:
    """Return `dataset` with notes on its size and encoding, followed by `notes`."""
    schema, columns, summary = dataset.schema, dataset.columns, ""
    if schema.label is not None:
        summary += f"; label: {format_column(schema.label, schema.get_name(schema.label))}"
    titles = [feature.title for feature in schema.features]
    positions = [feature.position for feature in schema.features]
    used = format_list(titles, 16) if schema.names else format_column_ranges(positions)
    pairs = zip(titles, columns)
    conversions = {
        "one-hot encoded": [
            f"{title} ({len(set(values) - {''})})"
            for title, values in pairs
            if isinstance(values, list)
        ],
        "read as days since 1970-01-01": [
            feature.title for feature in schema.features if feature.date_order
        ],
        "read without the sign": [
            f"{feature.title} ({feature.unit})" for feature in schema.features if feature.unit
        ],
    }
    summary += f"; {format_count(len(titles), 'feature')}: {used}"
    encodings = [f"{name}: {format_list(items)}" for name, items in conversions.items() if items]
    encodings += describe_missing(schema, list(map(count_missing, columns)))
    return dataset.add_summary(format_count(dataset.row_count, "row"), summary, encodings + notes)
