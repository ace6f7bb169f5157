"""`Searcher`: a backend index in a feature space. Every index and estimator searches through it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
lazy import random

from . import limits
from .arguments import validate_count, validate_real
from .backend import Backend, BackendIndex, IndexOptions, SearchRequest, SearchResult, skip_shortcut
from .matrix import Matrix
from .metrics import Metric
from .results import Output
from .space import FeatureSpace
from .validation import ValidatedInput

# The queries and neighbors in one batch. More values cost memory; fewer slow a tree, which sorts
# the queries of a batch for cache locality.
BATCH_VALUE_COUNT = 2**22

# The queries that are counted first, to refuse an oversized radius search without counting it all.
SAMPLE_QUERY_COUNT = 32


class BatchTooLargeError(Exception):
    """The queries of a batch tie with too many points to hold at once."""


class Searcher:
    """It is immutable. `queries=None` means the indexed points, each excluded from its own row."""

    def __init__(
        self, backend: Backend, space: FeatureSpace, points: Matrix, options: IndexOptions
    ) -> None:
        """`points` have been transformed by `space`."""
        self.backend = backend
        self.space = space
        if not space.metric.supports_tree:
            options = IndexOptions("scan", query_count=options.query_count)
        self.options = options
        self.point_count = points.row_count
        self.index = backend.build_index(points, space.metric.spec, self.options)
        self.is_transformed = space.transforms_points
        has_shortcut = self.index.max_small_batch_size and not self.is_transformed
        self.search_plain_rows = self.index.search_plain_rows if has_shortcut else skip_shortcut

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the points are pickled. The index is rebuilt to suit the machine that loads it."""
        return Searcher, (self.backend, self.space, self.index.get_points(), self.options)

    @cached_property
    def points(self) -> Matrix:
        """A retained copy of the indexed points, for callers that read a few at a time."""
        return self.index.get_points()

    def validate_k(self, k: Any, name: str, queries: ValidatedInput | None) -> int:
        if queries is None:
            return validate_count(k, name, self.point_count - 1, "other points")
        return validate_count(k, name, self.point_count, "points")

    def run_search(
        self, queries: ValidatedInput | None, request: SearchRequest, output: Output
    ) -> SearchResult:
        """The whole result of `request`, or MemoryError if it would not fit as `output`."""
        if queries is None:
            rows, request = self.index.get_points(), request._replace(self_start=0)
        else:
            rows = self.transform_queries(queries, request.n_jobs)
        if request.k:
            limits.check_memory_limit(2 * rows.row_count * request.k, output.bytes_per_value)
            return self.index.run_search(rows, request)

        def check_size(neighbor_count: int) -> None:
            limits.check_memory_limit(2 * neighbor_count, output.bytes_per_value)

        if not limits.fits_in_memory(2 * rows.row_count * self.point_count, output.bytes_per_value):
            check_size(self.bound_neighbor_count(rows, request))
        return self.index.run_search(rows, request._replace(check_size=check_size))

    def count_neighbors(self, queries: ValidatedInput, request: SearchRequest) -> Matrix:
        rows = self.transform_queries(queries, request.n_jobs)
        return self.index.count_neighbors(rows, request)

    def transform_queries(
        self, queries: ValidatedInput, n_jobs: int | None, begin: int = 0, end: int = 0
    ) -> Matrix:
        """The rows of `queries` from `begin` up to `end`, or all of them, in the feature space."""
        rows = queries.matrix.slice_rows(begin, end) if end else queries.matrix
        try:
            return self.space.transform_points(
                self.backend.with_threads(n_jobs), rows, queries.name
            )
        except ValueError:
            if not begin:
                raise
        return self.transform_queries(queries, n_jobs, 0, end)  # for the row's index in the error

    def search_batches(
        self,
        queries: ValidatedInput | None,
        request: SearchRequest,
        values_per_query: int,
        group_index: BackendIndex | None = None,
    ) -> Iterator[SearchResult]:
        """The result of `request` in one or more parts of bounded size.

        `group_index`, if given, is searched in place of `index`, and excludes no point.
        """
        rows = self.index.get_points() if queries is None else queries.matrix
        max_size = batch_size = max(1, BATCH_VALUE_COUNT // (values_per_query + rows.column_count))

        def check_size(neighbor_count: int) -> None:
            if neighbor_count > BATCH_VALUE_COUNT and batch.row_count > 1:
                raise BatchTooLargeError

        begin, request = 0, request._replace(check_size=check_size)
        while True:
            batch = rows.slice_rows(begin, begin + batch_size)
            if queries is None and not group_index:
                request = request._replace(self_start=begin)
            elif queries and self.is_transformed:
                batch = self.transform_queries(queries, request.n_jobs, begin, begin + batch_size)
            try:
                result = (group_index or self.index).run_search(batch, request)
            except BatchTooLargeError:
                batch_size = batch.row_count // 2
                continue
            yield result
            if (begin := begin + batch.row_count) == rows.row_count:
                return
            if len(result.indices.data) < BATCH_VALUE_COUNT // 4:
                batch_size = min(2 * batch_size, max_size)

    def bound_neighbor_count(self, rows: Matrix, request: SearchRequest) -> int:
        """A lower bound on the total size of a radius search, from a random sample of `rows`.

        If only a fraction f of the queries have c neighbors or more, then m of the 32 sampled do
        with probability under C(32, m) fᵐ. That is below 10⁻⁹ for each (m, f) here.
        """
        sample = random.Random(0).choices(range(rows.row_count), k=SAMPLE_QUERY_COUNT)
        sample_rows = self.backend.take_rows(rows, Matrix.from_column(sample, "q"))
        counts = sorted(self.index.count_neighbors(sample_rows, request).data, reverse=True)
        fractions = {32: 1 / 2, 16: 1 / 13, 8: 1 / 101}
        return int(max(counts[m - 1] * f * rows.row_count for m, f in fractions.items()))


def validate_radius(radius: Any, name: str, metric: Metric) -> Matrix:
    return Matrix.from_column([validate_real(radius, name, metric.min_distance)])


def convert_result(result: SearchResult, output: Output, is_flat: bool = False) -> tuple[Any, Any]:
    """The public (distances, indices). For one flat query, each is one flat row."""
    distances, indices, offsets = result
    if is_flat:
        return output.convert_vector(distances), output.convert_vector(indices)
    if offsets is None:
        return output.convert_table(distances), output.convert_table(indices)
    return output.convert_ragged(distances, offsets), output.convert_ragged(indices, offsets)
