"""The Python backend: each operation converts matrices to lists and calls an algorithm file."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self

from .backend import DistanceSpec, IndexOptions, SearchResult, WeightedNeighbors
from .matrix import Matrix
lazy from .. import duplicates, merging, reduction, scaling, selection, voting, whitening
lazy from .python_index import PackedRows, PythonIndex, make_distance_function, pack_neighbors
lazy from .python_prediction import iterate_means, iterate_probabilities


class PythonBackend:
    package_name = "reference"

    def with_threads(self, n_jobs: int | None) -> Self:
        return self

    def find_out_of_range(self, matrix: Matrix, limit: float) -> int:
        return next((i for i, value in enumerate(matrix.data) if not abs(value) <= limit), -1)

    def take_rows(self, matrix: Matrix, indices: Matrix) -> Matrix:
        rows = (matrix.slice_rows(index, index + 1).data for index in indices.data)
        return Matrix.from_rows(rows, matrix.column_count, matrix.data.format)

    def compute_ranges(self, rows: Matrix) -> tuple[list[float], list[float]]:
        minimums = [min(column, default=math.inf) + 0.0 for column in iterate_columns(rows)]
        return minimums, [max(column, default=-math.inf) + 0.0 for column in iterate_columns(rows)]

    def compute_moments(self, rows: Matrix) -> tuple[list[float], list[float]]:
        means, deviations = [], []
        for column in iterate_columns(rows):
            means.append(scaling.compute_mean(column or [0.0]))
            deviations.append(scaling.compute_standard_deviation(column or [0.0]))
        return means, deviations

    def scale_rows(self, rows: Matrix, offsets: Matrix, spans: Matrix) -> Matrix:
        return map_rows(lambda row: map(scaling.scale_value, row, offsets.data, spans.data), rows)

    def unscale_rows(self, rows: Matrix, offsets: Matrix, spans: Matrix) -> Matrix:
        return map_rows(lambda row: map(scaling.unscale_value, row, offsets.data, spans.data), rows)

    def transform_rows(self, rows: Matrix, spec: DistanceSpec, column_count: int) -> Matrix:
        return map_rows(spec.row_transform or list, rows, column_count)

    def compute_covariance(self, centered_points: Matrix) -> Matrix:
        covariance = whitening.compute_covariance(PackedRows(centered_points))
        return Matrix.from_rows(covariance, centered_points.column_count)

    def factor_cholesky(self, matrix: Matrix) -> Matrix:
        return Matrix.from_rows(whitening.factor_cholesky(matrix.to_rows()), matrix.column_count)

    def invert_lower_triangle(self, lower: Matrix) -> Matrix:
        return Matrix.from_rows(whitening.invert_lower_triangle(lower.to_rows()), lower.row_count)

    def multiply_rows(self, matrix: Matrix, rows: Matrix) -> Matrix:
        matrix_rows = matrix.to_rows()
        return map_rows(lambda row: whitening.multiply_vector(matrix_rows, row), rows)

    def compute_distances(self, queries: Matrix, points: Matrix, spec: DistanceSpec) -> Matrix:
        compute_distance, rows = make_distance_function(spec), list(PackedRows(points))
        return map_rows(
            lambda query: [compute_distance(query, p) for p in rows], queries, len(rows)
        )

    def select_top_k(self, values: Matrix, k: int) -> Matrix:
        return Matrix.from_column(selection.top_k(map(float, values.data), k), "q")

    def build_index(self, points: Matrix, spec: DistanceSpec, options: IndexOptions) -> PythonIndex:
        return PythonIndex(points, spec, options)

    def merge_neighbors(
        self, shards: Sequence[SearchResult], start_indices: Sequence[int], k: int
    ) -> SearchResult:
        def unpack_neighbors(shard: SearchResult) -> Iterator[Iterator[selection.Neighbor]]:
            for distances, indices in zip(PackedRows(shard.distances), PackedRows(shard.indices)):
                yield zip(distances, map(int, indices))

        queries = zip(*map(unpack_neighbors, shards)) if shards[0].indices.row_count else ()
        return pack_neighbors((merging.merge_neighbors(q, start_indices, k) for q in queries), k)

    def predict_classes(
        self, neighbors: WeightedNeighbors, class_weights: Matrix, tie_break: str
    ) -> Matrix:
        rows = (
            [voting.select_class(probabilities, tie_break) for probabilities in query]
            for query in iterate_probabilities(neighbors, class_weights)
        )
        return stack_columns(Matrix.from_rows(rows, len(neighbors.ks), "q"), 1)

    def compute_probabilities(self, neighbors: WeightedNeighbors, class_weights: Matrix) -> Matrix:
        class_count = class_weights.row_count
        rows = (
            [probabilities.get(class_index, 0.0) for class_index in range(class_count)]
            for [probabilities] in iterate_probabilities(neighbors, class_weights)
        )
        return Matrix.from_rows(rows, class_count)

    def compute_weighted_means(self, neighbors: WeightedNeighbors) -> Matrix:
        means = Matrix.from_rows(iterate_means(neighbors), len(neighbors.ks))
        return stack_columns(means, neighbors.values.column_count)

    def group_duplicates(
        self, rows: Matrix, classes: Matrix | None
    ) -> tuple[Matrix, Matrix, Matrix]:
        points = PackedRows(rows)
        columns = duplicates.group_duplicates(zip(points, classes.data) if classes else points)
        group_indices, first_rows, counts = (Matrix.from_column(each, "q") for each in columns)
        return group_indices, first_rows, counts

    def sum_groups(
        self, targets: Matrix, group_indices: Matrix, group_count: int
    ) -> tuple[Matrix, Matrix]:
        columns = map(targets.get_column, range(targets.column_count))
        pairs = (duplicates.sum_groups(each, group_indices.data, group_count) for each in columns)
        sums, other_sums = (Matrix.from_rows(zip(*x), targets.column_count) for x in zip(*pairs))
        return sums, other_sums

    def condense_rows(
        self, points: Matrix, classes: Matrix, spec: DistanceSpec, average_ties: bool
    ) -> Matrix:
        rows, compute_distance = list(PackedRows(points)), make_distance_function(spec)
        kept_rows = reduction.condense(rows, classes.data, compute_distance, average_ties)
        return Matrix.from_column(kept_rows, "q")


def iterate_columns(rows: Matrix) -> Iterator[list[float]]:
    """Each column's values that are not missing."""
    for column in range(rows.column_count):
        yield scaling.drop_missing(map(float, rows.get_column(column)))


def map_rows(
    function: Callable[[Sequence[float]], Iterable[float]], rows: Matrix, column_count: int = 0
) -> Matrix:
    """`function` of each row. Its result has `column_count` columns, by default as many."""
    return Matrix.from_rows(map(function, PackedRows(rows)), column_count or rows.column_count)


def stack_columns(matrix: Matrix, column_count: int) -> Matrix:
    """The values of `matrix`, column after column, in rows of `column_count`."""
    columns = map(matrix.get_column, range(matrix.column_count))
    return Matrix.from_rows(columns, column_count, matrix.data.format)


PYTHON_BACKEND = PythonBackend()
