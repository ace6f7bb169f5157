"""`knn neighbors`: list the nearest rows of each query, or of each row of the table itself."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice, repeat
from operator import lt, sub
from types import ModuleType
from typing import Any

from .._api.base import get_fitted_model
from .._core.backend import SearchRequest, SearchResult
from .._core.matrix import Matrix
from .._core.validation import ValidatedInput, validate_points
from .._io.column_roles import find_column
from .._io.dataset import Dataset, select_items
from .._io.model_schema import attach_table, get_table
from .._io.query_reader import QueryBatch, QueryReader
from .._io.text import is_model
from .arguments import Options
from .inputs import (
    EARTH_RADIUS_KM,
    adapt_to_metric,
    check_k,
    load_estimator,
    make_read_options,
    read_dataset,
    translate_errors,
)
from .output import check_paths, check_table_suffix, write_table
from .queries import map_queries
from .shown_columns import ShownColumn, get_row_numbers, list_shown_columns
from .terminal import Terminal, UsageError
from .training import UNSCALED_METRICS, make_search_parameters
lazy from .info import describe_search

DEFAULT_K = 5
OUTPUT_BATCH_SIZE = 1 << 14  # The lines formatted at once. More cost memory; fewer, time.
MAX_RANGE_RATIO = 2  # Unscaled features whose ranges differ by more get a notice.

type Columns = list[list[Any]]


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Write each query's k nearest rows, or the rows within --radius."""
    check_table_suffix(options.output)
    check_paths(options.output, options.data, *filter(None, [options.queries]))
    # The label is dropped like any other column, so that the rows without one are kept.
    drop = [*(options.drop or ()), *filter(None, [options.label])]
    read_options = make_read_options(options, labelled=False, keeps_ids=True)
    read_options = read_options._replace(label=None, drop=drop)
    if is_model(options.data):
        estimator = load_estimator(knn, options, terminal, "kneighbors")
        label = get_table(estimator).schema.label if hasattr(estimator, "predict") else None
        terminal.add_notices([describe_search(estimator).partition("; ")[2]], options.data)
    else:
        # A row with no values would get the medians, and so be near to many others.
        read_options = read_options._replace(
            required_values=read_options.required_values or "any",
            kept_columns="all" if options.label else read_options.kept_columns,
        )
        estimator = fit_search(knn, options, read_dataset(options.data, read_options, terminal))
        names = get_table(estimator).schema.list_names()
        label = find_column(options.label, names, "--label") if options.label else None
        if options.scale is None and options.metric not in UNSCALED_METRICS:
            terminal.add_notices(_describe_ranges(estimator))
    schema = get_table(estimator).schema
    queries = (
        QueryReader(options.queries, schema, read_options) if options.queries is not None else None
    )
    columns = list_shown_columns(estimator, queries, options.show or (), label)
    table = NeighborTable(estimator, options, columns, get_row_numbers(estimator, terminal))
    batches: Iterator[Columns]
    if queries:
        batches = chain.from_iterable(map_queries(table.search_queries, queries, 1, terminal))
    else:
        terminal.set_progress("querying")
        batches = table.search_own_rows()
    write_table(options.output, table.header, batches, terminal)


def fit_search(knn: ModuleType, options: Options, dataset: Dataset) -> Any:
    """Return a `NearestNeighbors` that is fitted on `dataset` under `options`."""
    if options.k == "auto":
        raise UsageError("-k needs a number here, as there is no prediction to choose it by")
    schema, points, _, row_numbers = adapt_to_metric(dataset, options.metric).encode_rows()
    k = check_k(options.k or min(DEFAULT_K, len(points)), len(points))
    estimator = knn.NearestNeighbors(k, **make_search_parameters(options, "none"))
    with translate_errors(options.data, schema, row_numbers):
        estimator.fit(points)
    attach_table(estimator, schema, row_numbers, dataset.source_columns)
    return estimator


class NeighborTable:
    """The output's `header` and batches of columns. Haversine distances are in kilometers."""

    def __init__(
        self,
        estimator: Any,
        options: Options,
        columns: list[ShownColumn],
        row_numbers: Sequence[int],
    ) -> None:
        self.columns, self.row_numbers, self.radius = columns, row_numbers, options.radius
        self.searcher, self.has_queries = (
            get_fitted_model(estimator).searcher,
            bool(options.queries),
        )
        self.unit = EARTH_RADIUS_KM if get_table(estimator).schema.degrees else 1.0
        if options.radius is None or options.k:
            row_count = self.searcher.point_count - (not self.has_queries)
            k = check_k(options.k or max(1, min(estimator.n_neighbors, row_count)), row_count)
            self.request = SearchRequest(k=k, n_jobs=options.jobs)
        else:  # The margin covers the rounding in the conversion of units.
            radii = Matrix.from_column([options.radius / self.unit * (1 + 1e-12)])
            self.request = SearchRequest(radii=radii, n_jobs=options.jobs)
        self.header = ["query", "rank", "row", "distance"]
        for title, position, cells in columns:
            is_in_queries = position is not None if self.has_queries else bool(cells)
            self.header += [f"query_{title}"] * is_in_queries + [f"row_{title}"] * bool(cells)

    def search_queries(self, batch: QueryBatch, numbers: range) -> Iterator[Columns]:
        """Return the output for the queries `batch`, which have these `numbers`."""
        queries = validate_points(self.searcher.backend, batch.points, "X")
        self.searcher.transform_queries(queries, self.request.n_jobs)  # Raises any error now.
        cells = [None if i is None else batch.cells[i] for _, i, _ in self.columns]
        parts = self._find_neighbors(queries)
        if unusable := batch.unusable_rows:
            parts = (_filter_lines(part, [q not in unusable for q in part[0]]) for part in parts)
        return (self._format_lines(part, numbers, cells) for part in parts)

    def search_own_rows(self) -> Iterator[Columns]:
        """Yield the output for each row among the other rows; with a radius, each pair once."""
        listed_pairs: set[tuple[int, int]] = set()
        for part in self._find_neighbors(None):
            queries, _, rows, _ = part
            if self.radius is not None and self.request.k:  # Only one row may list the other.
                listed_pairs.update(compress(zip(queries, rows), map(lt, queries, rows)))
                is_new = [q < row or (row, q) not in listed_pairs for q, row in zip(queries, rows)]
                part = _filter_lines(part, is_new)
            elif self.radius is not None:
                part = _filter_lines(part, list(map(lt, queries, rows)))
            yield self._format_lines(part, self.row_numbers, [each.cells for each in self.columns])

    def _find_neighbors(self, queries: ValidatedInput | None) -> Iterator[Columns]:
        """Yield the query index, rank, row index and distance of each neighbor, by column."""
        begin = 0
        for result in self.searcher.search_batches(
            queries, self.request, 2 * (self.request.k or 1)
        ):
            counts = _count_neighbors(result)
            query_indices = chain.from_iterable(
                map(repeat, range(begin, begin + len(counts)), counts)
            )
            ranks = chain.from_iterable(range(1, count + 1) for count in counts if count)
            begin += len(counts)
            for start in range(0, len(result.indices.data), OUTPUT_BATCH_SIZE):
                rows, distances = (
                    matrix.data[start : start + OUTPUT_BATCH_SIZE].tolist()
                    for matrix in (result.indices, result.distances)
                )
                if self.unit != 1:
                    distances = [distance * self.unit for distance in distances]
                part = [
                    list(islice(query_indices, len(rows))),
                    list(islice(ranks, len(rows))),
                    rows,
                    distances,
                ]
                if self.radius is not None and max(distances) > self.radius:
                    part = _filter_lines(part, [distance <= self.radius for distance in distances])
                yield part
            del result  # It would otherwise stay in memory during the next search.

    def _format_lines(
        self, part: Columns, numbers: Sequence[int], query_cells: Sequence[Sequence[str] | None]
    ) -> Columns:
        queries, ranks, rows, distances = part
        values = (
            select_items(numbers, queries),
            ranks,
            select_items(self.row_numbers, rows),
            distances,
        )
        output: Columns = [list(map(repr, column)) for column in values]
        for own_cells, column in zip(query_cells, self.columns):
            pairs = (own_cells, queries), (column.cells, rows)
            output += [select_items(cells, indices) for cells, indices in pairs if cells]
        return output


def _count_neighbors(result: SearchResult) -> Sequence[int]:
    if result.offsets:
        return array("q", map(sub, result.offsets.data[1:], result.offsets.data))
    return [result.indices.column_count] * result.query_count


def _filter_lines(columns: Columns, is_kept: list[bool]) -> Columns:
    return [list(compress(column, is_kept)) for column in columns]


def _describe_ranges(estimator: Any) -> list[str]:
    """Return a notice if the unscaled features of `estimator` have unlike ranges."""
    searcher = get_fitted_model(estimator).searcher
    minimums, maximums = searcher.backend.compute_ranges(searcher.index.get_points())
    ranges = list(map(sub, maximums, minimums))
    if max(ranges) <= MAX_RANGE_RATIO * min(filter(None, ranges), default=0):
        return []
    title = get_table(estimator).list_coordinate_titles()[ranges.index(max(ranges))]
    return [
        f"the features are not scaled, so {title}, with the widest range, counts most; "
        "for the neighbors that knn predict uses, give a model, or --label and --scale minmax"
    ]
