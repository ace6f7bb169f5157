"""`Predictor`: search, weight the neighbors, and vote or average, in batches of queries."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .arguments import validate_choice
from .backend import (
    Backend,
    BackendIndex,
    IndexOptions,
    PredictRequest,
    SearchRequest,
    WeightedNeighbors,
    copy_as_float64,
)
from .matrix import Matrix
from .results import ARRAYS, LISTS, Output
from .search import BATCH_VALUE_COUNT, Searcher
from .space import FeatureSpace
from .targets import ClassificationTargets, RegressionTargets, Targets
from .validation import ValidatedInput, validate_input

# If a random sample of 2√n rows has r repeats, a typical row has about r / 2 duplicates. From this
# many repeats on, grouping them repays a second index.
MIN_SAMPLE_REPEAT_COUNT = 8
MIN_GROUPED_ROW_COUNT = 256


class PredictOptions(NamedTuple):
    """The validated parameters that need no new fit."""

    weights: str | Callable[[Any], Any] = "uniform"
    average_ties: bool = True
    tie_break: str = "label"
    n_jobs: int | None = None
    output: Output = LISTS  # the type of table that a `weights` function gets


class DuplicateGroups(NamedTuple):
    """The training set with one row for each group of duplicates; see `duplicates.py`."""

    search_index: BackendIndex
    values: Matrix  # each group's class index, or its total targets
    counts: Matrix
    group_indices: Matrix  # by training row
    other_sums: Matrix | None  # by training row, for a regressor


class Predictor[TargetsType: Targets]:
    """It is immutable. `queries=None` means the training rows, each predicted from the others."""

    def __init__(self, searcher: Searcher, targets: TargetsType, has_many_duplicates: bool) -> None:
        self.searcher = searcher
        self.targets = targets
        self.has_many_duplicates = has_many_duplicates

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.searcher, self.targets, self.has_many_duplicates)

    @cached_property
    def groups(self) -> DuplicateGroups:
        searcher, targets = self.searcher, self.targets
        backend, points = searcher.backend, searcher.index.get_points()
        classes = targets.values if isinstance(targets, ClassificationTargets) else None
        group_indices, first_rows, counts = backend.group_duplicates(points, classes)
        points = backend.take_rows(points, first_rows)
        index = backend.build_index(points, searcher.space.metric.spec, searcher.options)
        if isinstance(targets, RegressionTargets):
            sums, other_sums = backend.sum_groups(targets.values, group_indices, counts.row_count)
            return DuplicateGroups(index, sums, counts, group_indices, other_sums)
        classes = backend.take_rows(targets.values, first_rows)
        return DuplicateGroups(index, classes, counts, group_indices, None)

    def predict(
        self,
        queries: ValidatedInput | None,
        k: int,
        options: PredictOptions,
        probability_count: int = 0,
    ) -> Matrix:
        """Each query's class index or mean targets; or its `probability_count` probabilities."""
        if queries and (result := self.predict_small_batch(queries, k, options, probability_count)):
            return result
        is_grouped = options.average_ties and self.has_many_duplicates
        if queries and is_grouped and not callable(options.weights) and queries.matrix.row_count:
            batches = self.predict_distinct_rows(queries, k, options, probability_count)
        else:
            batches = self.predict_batches(queries, k, options, probability_count)
        return Matrix.from_batches(batches, self.count_queries(queries))

    def predict_small_batch(
        self, queries: ValidatedInput, k: int, options: PredictOptions, probability_count: int
    ) -> Matrix | None:
        """`predict` in one call to the index, or None if it needs the general path."""
        searcher, rows = self.searcher, queries.matrix
        weights, average_ties, tie_break, _, _ = options
        index, values, counts = searcher.index, self.targets.values, None
        if callable(weights) or not 0 < rows.row_count <= index.max_small_batch_size:
            return None
        if average_ties and self.has_many_duplicates:
            index, values, counts, _, _ = self.groups
        if searcher.is_transformed:
            rows = searcher.transform_queries(queries, 1)
        class_weights = getattr(self.targets, "class_weights", None)
        request = PredictRequest(
            k, values, counts, class_weights, weights, average_ties, tie_break, probability_count
        )
        return index.predict_small_batch(rows, request)

    def predict_batches(
        self,
        queries: ValidatedInput | None,
        k: int,
        options: PredictOptions,
        probability_count: int,
    ) -> Iterator[Matrix]:
        backend, targets = self.searcher.backend.with_threads(options.n_jobs), self.targets
        for neighbors in self.iterate_neighbors(queries, [k], options, probability_count):
            if probability_count and isinstance(targets, ClassificationTargets):
                yield backend.compute_probabilities(neighbors, targets.class_weights)
            else:
                yield targets.predict(backend, neighbors, options.tie_break)

    def predict_distinct_rows(
        self, queries: ValidatedInput, k: int, options: PredictOptions, probability_count: int
    ) -> Iterator[Matrix]:
        """Where training rows repeat, queries do too, and equal queries share one prediction."""
        backend, matrix = self.searcher.backend, queries.matrix
        output_size = probability_count + self.targets.values.column_count
        batch_size = max(1, BATCH_VALUE_COUNT // (matrix.column_count + 2 * output_size + 5))
        for begin in range(0, matrix.row_count, batch_size):
            self.searcher.transform_queries(queries, 1, begin, begin + batch_size)  # for errors
            rows = copy_as_float64(backend, matrix.slice_rows(begin, begin + batch_size))
            group_indices, first_rows, _ = backend.group_duplicates(rows, None)
            distinct = queries._replace(matrix=backend.take_rows(rows, first_rows))
            batches = self.predict_batches(distinct, k, options, probability_count)
            yield backend.take_rows(
                Matrix.from_batches(batches, first_rows.row_count), group_indices
            )

    def count_queries(self, queries: ValidatedInput | None) -> int:
        return self.searcher.point_count if queries is None else queries.matrix.row_count

    def iterate_neighbors(
        self,
        queries: ValidatedInput | None,
        ks: Sequence[int],
        options: PredictOptions,
        class_count: int = 0,
    ) -> Iterator[WeightedNeighbors]:
        """The neighbors of each batch of `queries`, with room for `class_count` more values."""
        weighting, average_ties = options.weights, options.average_ties
        self.searcher.space.metric.check_weights(weighting)
        if callable(weighting):
            yield from self.apply_weight_function(queries, ks, options, class_count)
            return
        k, values, counts, group_index = ks[-1], self.targets.values, None, None
        values_per_query = 2 * k + len(ks) * values.column_count + class_count
        if average_ties and self.has_many_duplicates:
            group_index, values, counts, _, _ = self.groups
            k = min(k + (queries is None), counts.row_count)  # A row may be alone in its group.
        request, end = SearchRequest(k, include_ties=average_ties, n_jobs=options.n_jobs), 0
        for result in self.searcher.search_batches(queries, request, values_per_query, group_index):
            own_groups = own_sums = None
            if counts and queries is None:
                begin, end = end, end + result.query_count
                own_groups = self.groups.group_indices.slice_rows(begin, end)
                own_sums = self.groups.other_sums and self.groups.other_sums.slice_rows(begin, end)
            yield WeightedNeighbors(
                result, values, ks, weighting, average_ties, None, counts, own_groups, own_sums
            )

    def apply_weight_function(
        self,
        queries: ValidatedInput | None,
        ks: Sequence[int],
        options: PredictOptions,
        class_count: int,
    ) -> Iterator[WeightedNeighbors]:
        """`iterate_neighbors` for one k at a time. The function gets all the queries at once."""
        batches: Iterable[WeightedNeighbors]
        batches = self.iterate_neighbors(
            queries, ks, options._replace(weights="uniform"), class_count
        )
        if not self.count_queries(queries):
            yield from batches
            return
        request = SearchRequest(k=ks[-1], n_jobs=options.n_jobs)
        distances = self.searcher.run_search(queries, request, ARRAYS).distances
        batches = list(batches) if len(ks) > 1 else batches
        for k in ks:
            weights, end = call_weight_function(self.searcher.backend, options, distances, k), 0
            for batch in batches:
                rows = weights.slice_rows(end, end := end + batch.result.query_count)
                yield batch._replace(ks=[k], weighting="custom", custom_weights=rows)


def build_predictor[TargetsType: Targets](
    backend: Backend,
    space: FeatureSpace,
    points: Matrix,
    options: IndexOptions,
    targets: TargetsType,
) -> Predictor[TargetsType]:
    """`points` have been transformed by `space`."""
    # A caller's function might distinguish 0.0 from -0.0, which grouping does not.
    repeat_count = 0 if space.metric.spec.function else count_sample_repeats(backend, points)
    has_many_duplicates = repeat_count >= MIN_SAMPLE_REPEAT_COUNT
    return Predictor(Searcher(backend, space, points, options), targets, has_many_duplicates)


def validate_distance_ties(distance_ties: Any) -> bool:
    """Whether the `distance_ties` argument selects averaging."""
    return bool(validate_choice(distance_ties, "distance_ties", ("average", "first")) == "average")


def count_sample_repeats(backend: Backend, points: Matrix) -> int:
    """How many rows of a fixed pseudorandom sample of `points` equal an earlier one."""
    if points.row_count < MIN_GROUPED_ROW_COUNT:
        return 0
    hashes = (i**3 * 0x9E3779B97F4A7C15 >> 40 for i in range(2 * math.isqrt(points.row_count)))
    rows = Matrix.from_column({value % points.row_count for value in hashes}, "q")
    sample = copy_as_float64(backend, backend.take_rows(points, rows))
    _, first_rows, _ = backend.group_duplicates(sample, None)
    return sample.row_count - first_rows.row_count


def call_weight_function(
    backend: Backend, options: PredictOptions, distances: Matrix, k: int
) -> Matrix:
    """The validated result of `options.weights` on the first `k` columns of `distances`."""
    assert callable(options.weights)
    table = options.output.convert_table(distances)
    table = table[:, :k].copy() if options.output.is_array else [row[:k] for row in table]
    name = "the result of weights"
    result = validate_input(backend, options.weights(table), name, limit=sys.float_info.max)
    weights = result.matrix
    if result.is_flat or (weights.row_count, weights.column_count) != (len(table), k):
        raise ValueError(f"{name} must have the shape of its argument: {len(table)} rows of {k}")
    minimums, _ = backend.compute_ranges(weights)
    if min(minimums) < 0 or max(minimums) == 0:
        for index, row in enumerate(weights.to_rows()):
            if min(row) < 0 or not any(row):
                raise ValueError(
                    f"{name}: row {index} must have no negative weight, and one above 0"
                )
    return weights
