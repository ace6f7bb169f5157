"""The backend protocol: the loops over rows, which are all that the two packages write twice.

A backend receives validated input and raises no errors about it, and the two must agree to the
bit. Distances are float64 matrices; indices, counts and class indices are int64 matrices.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from ..distances import Distance, Point
from .matrix import Matrix


class LinearEmbedding(NamedTuple):
    """A map x -> `matrix` (x - center), for any center, under which a distance is nearly Euclidean.

    If r is the computed distance between an embedded query q and an embedded point, their exact
    distance differs from it by at most `tolerance` * (|q| + r), apart from underflow.
    """

    matrix: Matrix
    tolerance: float


class DistanceSpec(NamedTuple):
    """A distance: `output_transform(minkowski(row_transform(a), row_transform(b), p))`.

    The Python backend calls the functions, and the C backend looks up their twins by `name`.
    """

    name: str
    p: float = 2.0
    row_transform: Callable[[Point], list[float]] | None = None
    output_transform: Callable[[float], float] | None = None  # non-decreasing
    function: Distance | None = None  # a Python function that replaces all of the above
    # The distance between two transformed rows, where the formula is only near enough to prune.
    exact_distance: Distance | None = None
    linear_map: Matrix | None = None  # for C: `exact_distance` is the length of this × (a - b)
    embedding: LinearEmbedding | None = None  # If set, the formula applies to the embedded rows.


class IndexOptions(NamedTuple):
    """How to build an index. They change the speed, never the result."""

    algorithm: str  # "auto", "tree" or "scan"
    leaf_size: int | None = None
    split: str | None = None
    # If set, the index serves only one search of this many queries. It may then refer to the
    # caller's points instead of copying them.
    query_count: int | None = None


class SearchRequest(NamedTuple):
    """The `k` nearest neighbors of each query or, without `k`, all those within `radii`."""

    k: int | None = None
    radii: Matrix | None = None  # one for all the queries, or one for each; inclusive
    include_ties: bool = False  # With `k`: all within `compute_tie_radius` of the k-th distance.
    self_start: int | None = None  # If set, query i is point `self_start + i`, which is excluded.
    n_jobs: int | None = 1
    # Called with the total length of rows that vary in length, before they are allocated.
    check_size: Callable[[int], None] = lambda neighbor_count: None


class SearchResult(NamedTuple):
    """Each query's neighbors, ordered by (distance, index).

    Without `offsets` there is a row of k per query. With them, `distances` and `indices` are single
    columns, and query q's neighbors are from `offsets[q]` up to `offsets[q + 1]`.
    """

    distances: Matrix
    indices: Matrix
    offsets: Matrix | None = None

    @property
    def query_count(self) -> int:
        return self.offsets.row_count - 1 if self.offsets else self.indices.row_count


class WeightedNeighbors(NamedTuple):
    """The input of a vote or a mean. A prediction is made from the first k, for each of `ks`."""

    result: SearchResult
    values: Matrix  # by index: a class index, or a row of targets
    ks: Sequence[int]  # ascending
    weighting: str = "uniform"  # or "distance" or "custom"
    average_ties: bool = False
    custom_weights: Matrix | None = None  # a row of k per query; there is then only one k
    # If each index is a group of duplicates, its count; and `values` are then the groups' totals.
    counts: Matrix | None = None
    # If the queries are also the training rows, each one's group, and its total without that row.
    own_groups: Matrix | None = None
    own_sums: Matrix | None = None


class PredictRequest(NamedTuple):
    """A search and its vote or mean. The fields are as in `WeightedNeighbors` and `Backend`."""

    k: int
    values: Matrix
    counts: Matrix | None
    class_weights: Matrix | None  # None for a mean
    weighting: str
    average_ties: bool
    tie_break: str
    probability_count: int  # the number of classes for their probabilities, or 0 for a prediction


class BackendIndex(Protocol):
    """An immutable index over transformed points. It copies them, but see `IndexOptions`."""

    max_small_batch_size: int

    def get_points(self) -> Matrix: ...

    def run_search(self, queries: Matrix, request: SearchRequest) -> SearchResult: ...

    def count_neighbors(self, queries: Matrix, request: SearchRequest) -> Matrix:
        """The length of each row of a radius search, without storing the rows."""

    # Shortcuts for at most `max_small_batch_size` queries. They raise no errors about their
    # input, but return None to defer to the general path.

    def search_plain_rows(self, data: Any, k: Any, is_array: bool, allow_flat: bool) -> Any:
        """The public (distances, indices), for a caller's unvalidated lists or array and `k`."""

    def predict_small_batch(self, queries: Matrix, request: PredictRequest) -> Matrix | None:
        """`search`, followed by the backend's vote or mean."""


class Backend(Protocol):
    package_name: str

    def with_threads(self, n_jobs: int | None) -> Backend:
        """The same backend, allowed `n_jobs` threads. By default it uses one."""

    # Matrices

    def find_out_of_range(self, matrix: Matrix, limit: float) -> int:
        """The flat index of the first value that is NaN or above `limit` in magnitude, or -1."""

    def take_rows(self, matrix: Matrix, indices: Matrix) -> Matrix: ...

    def compute_ranges(self, rows: Matrix) -> tuple[list[float], list[float]]:
        """Each column's minimum and maximum, ignoring NaN: (inf, -inf) if there is nothing else.

        A zero is never negative.
        """

    def compute_moments(self, rows: Matrix) -> tuple[list[float], list[float]]:
        """Each column's mean and standard deviation, ignoring NaN: 0 if there is nothing else."""

    # Transforms: the functions of `scaling.py` and `whitening.py`, applied to each row

    def scale_rows(self, rows: Matrix, offsets: Matrix, spans: Matrix) -> Matrix: ...

    def unscale_rows(self, rows: Matrix, offsets: Matrix, spans: Matrix) -> Matrix: ...

    def transform_rows(self, rows: Matrix, spec: DistanceSpec, column_count: int) -> Matrix:
        """`spec.row_transform` of each row, which has `column_count` columns."""

    def compute_covariance(self, centered_points: Matrix) -> Matrix: ...

    def factor_cholesky(self, matrix: Matrix) -> Matrix: ...

    def invert_lower_triangle(self, lower: Matrix) -> Matrix: ...

    def multiply_rows(self, matrix: Matrix, rows: Matrix) -> Matrix: ...

    # Search

    def compute_distances(self, queries: Matrix, points: Matrix, spec: DistanceSpec) -> Matrix: ...

    def select_top_k(self, values: Matrix, k: int) -> Matrix: ...

    def build_index(
        self, points: Matrix, spec: DistanceSpec, options: IndexOptions
    ) -> BackendIndex: ...

    def merge_neighbors(
        self, shards: Sequence[SearchResult], start_indices: Sequence[int], k: int
    ) -> SearchResult: ...

    # Learning. `class_weights` has a row of (numerator, denominator) per class. Predictions have a
    # row for each query at the first k, then for each query at the next k, and so on.

    def predict_classes(
        self, neighbors: WeightedNeighbors, class_weights: Matrix, tie_break: str
    ) -> Matrix: ...

    def compute_probabilities(self, neighbors: WeightedNeighbors, class_weights: Matrix) -> Matrix:
        """Each query's class probabilities, for the one k of `neighbors`."""

    def compute_weighted_means(self, neighbors: WeightedNeighbors) -> Matrix: ...

    def group_duplicates(
        self, rows: Matrix, classes: Matrix | None
    ) -> tuple[Matrix, Matrix, Matrix]:
        """The function in `duplicates.py`, on float64 `rows` together with their `classes`."""

    def sum_groups(
        self, targets: Matrix, group_indices: Matrix, group_count: int
    ) -> tuple[Matrix, Matrix]: ...

    def condense_rows(
        self, points: Matrix, classes: Matrix, spec: DistanceSpec, average_ties: bool
    ) -> Matrix: ...


def skip_shortcut(*args: Any) -> None:
    """Defer to the general path."""


def copy_as_float64(backend: Backend, rows: Matrix) -> Matrix:
    """Subtracting 0 and dividing by 1 changes no value."""
    zeros, ones = (Matrix.from_column([value] * rows.column_count) for value in (0.0, 1.0))
    return backend.scale_rows(rows, zeros, ones)
