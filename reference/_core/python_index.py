"""The Python backend's index: `linear_scan.py` or `kd_tree_refinements.py`, over a `Matrix`."""

import math
from array import array
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import cycle
from struct import Struct
from typing import Any

from ..distances import Distance, Point, compute_euclidean_distance, compute_minkowski_distance
from ..kd_tree import AxisRule, choose_axis_by_depth
from ..kd_tree_refinements import RefinedTree, choose_axis_by_variance
from ..linear_scan import LinearScan
from ..selection import Neighbor
from ..tie_averaging import compute_tie_radius
from . import limits
from .backend import DistanceSpec, IndexOptions, SearchRequest, SearchResult, skip_shortcut
from .embedding import EmbeddedSearch, bound_exact_distance, choose_center
from .matrix import Matrix

AXIS_RULES: dict[str | None, AxisRule] = {
    None: choose_axis_by_depth,
    "cycle": choose_axis_by_depth,
    "variance": choose_axis_by_variance,
}

# Larger leaves need less memory and build faster, but a search measures more points. A large tree
# gives up a sixth of its speed for a quarter as many nodes.
DEFAULT_LEAF_SIZE, LARGE_TREE_LEAF_SIZE = 8, 32
LARGE_TREE_POINT_COUNT = 2**15

# The size of the nodes and buckets of a large tree, as measured by `tracemalloc`.
TREE_BYTES_PER_POINT = 60

# Up to this size, the points are also kept as tuples: faster to read, but five times the memory.
MAX_UNPACKED_VALUE_COUNT = 2**17

# The number of neighbors remembered for repeated queries. More would save searches and cost memory.
CACHED_NEIGHBOR_COUNT = 2**16

# A point beyond a plane differs from the query by at least the offset between them, so its true
# distance is at least that offset. Its computed distance can be less: with p = 3, an offset of 4
# gives 3.9999999999999996. Rounding 1/p costs the root at most |log offset| < 750 roundings of 2⁻⁵³
# and the other steps a few more, under 2⁻⁴³ in all, so an offset reduced by this factor is safe.
LOWER_BOUND_FACTOR = 1 - 2.0**-40


def make_distance_function(spec: DistanceSpec) -> Distance:
    """The distance between two transformed points."""
    if function := spec.function or spec.exact_distance:
        return function
    p, output_transform = spec.p, spec.output_transform
    if output_transform:
        return lambda a, b: output_transform(compute_minkowski_distance(a, b, p))
    return compute_euclidean_distance if p == 2 else partial(compute_minkowski_distance, p=p)


def make_plane_distance_function(spec: DistanceSpec) -> Callable[[float], float]:
    """A lower bound on the distance to any point beyond a plane, given the offset to the plane."""
    if spec.p in (1, 2, math.inf) and not spec.output_transform:
        return abs  # No factor is needed: sums only grow, and sqrt(x * x) is exactly |x|.
    output_transform = spec.output_transform or float
    return lambda offset: output_transform(abs(offset) * LOWER_BOUND_FACTOR)


def make_textbook_functions(
    spec: DistanceSpec, query: Point
) -> tuple[Distance, Callable[[float], float]]:
    """The distance and the plane distance for a textbook search over `embed_points`."""
    compute_distance = make_distance_function(spec)
    if not spec.embedding:
        return compute_distance, make_plane_distance_function(spec)

    def compute_source_distance(a: Any, b: Any) -> float:
        return compute_distance(a.source, b.source)

    tolerance = spec.embedding.tolerance
    return compute_source_distance, lambda offset: bound_exact_distance(offset, query, tolerance)


def pack_neighbors(rows: Iterable[Sequence[Neighbor]], k: int | None) -> SearchResult:
    """A result from `rows` of `k` neighbors each or, without `k`, of any length."""
    distances, indices, offsets = array("d"), array("q"), array("q", [0])
    for row in rows:
        distances.extend([distance for distance, _ in row])
        indices.extend([index for _, index in row])
        offsets.append(len(indices))
    shape = (len(offsets) - 1, k) if k else (len(indices), 1)
    return SearchResult(
        Matrix(memoryview(distances), *shape),
        Matrix(memoryview(indices), *shape),
        None if k else Matrix.from_column(offsets, "q"),
    )


class PackedRows(Sequence[Point]):
    """A copy of a matrix, read as tuples of floats. Lists would take five times the memory."""

    def __init__(self, matrix: Matrix) -> None:
        is_immutable = isinstance(matrix.data.obj, bytes) and matrix.data.format == "d"
        self.values = matrix.data if is_immutable else memoryview(array("d", matrix.data))
        self.row_count = matrix.row_count
        self.row_format = Struct(f"{matrix.column_count}d")

    def __len__(self) -> int:
        return self.row_count

    def __getitem__(self, row: Any) -> Any:
        return self.row_format.unpack_from(self.values, row * self.row_format.size)

    def __iter__(self) -> Iterator[Point]:
        return self.row_format.iter_unpack(self.values)


def build_search(
    points: Sequence[Point], spec: DistanceSpec, options: IndexOptions
) -> LinearScan | RefinedTree:
    # A tree prunes little until it is deep enough to have split every axis.
    is_deep = (depth := len(points).bit_length()) > len(points[0])
    # Building it costs about as much as one scan for every second level.
    repays_build = options.query_count is None or options.query_count > depth // 2
    if options.algorithm == "tree" or (options.algorithm == "auto" and is_deep and repays_build):
        is_large = len(points) >= LARGE_TREE_POINT_COUNT
        return RefinedTree(
            points,
            make_distance_function(spec),
            make_plane_distance_function(spec),
            options.leaf_size or (LARGE_TREE_LEAF_SIZE if is_large else DEFAULT_LEAF_SIZE),
            AXIS_RULES[options.split],
        )
    return LinearScan(points, make_distance_function(spec))


class PythonIndex:
    # The general path's overhead is small beside a search in Python.
    max_small_batch_size = 0
    search_plain_rows = predict_small_batch = skip_shortcut

    def __init__(self, points: Matrix, spec: DistanceSpec, options: IndexOptions) -> None:
        self.spec = spec
        self.column_count = points.column_count
        limits.check_memory_limit(len(points.data), name="the index")
        self.rows = PackedRows(points)
        self.algorithm: LinearScan | RefinedTree | EmbeddedSearch
        if spec.embedding:
            self.algorithm = EmbeddedSearch(
                self.rows,
                make_distance_function(spec),
                spec.embedding,
                choose_center(points),
                partial(build_search, spec=DistanceSpec("minkowski"), options=options),
            )
        else:
            is_small = len(self.rows) * (self.column_count + 2) <= MAX_UNPACKED_VALUE_COUNT
            self.algorithm = build_search(list(self.rows) if is_small else self.rows, spec, options)

    def __sizeof__(self) -> int:
        """An estimate: the points, and a tree's Python objects."""
        tree_size = 0 if isinstance(self.algorithm, LinearScan) else TREE_BYTES_PER_POINT
        return len(self.rows) * (8 * self.column_count + tree_size)

    def get_points(self) -> Matrix:
        return Matrix(memoryview(self.rows.values), len(self.rows), self.column_count)

    def run_search(self, queries: Matrix, request: SearchRequest) -> SearchResult:
        row_length = None if request.include_ties else request.k
        return pack_neighbors(self.find_neighbors(queries, request), row_length)

    def find_neighbors(self, queries: Matrix, request: SearchRequest) -> Iterator[list[Neighbor]]:
        k, self_start = request.k, request.self_start
        if k:
            rows = self.find_nearest(queries, k + (self_start is not None), request.include_ties)
        else:
            rows = map(sorted, self.find_within(queries, request))
        neighbor_count = 0
        for query_index, row in enumerate(rows):
            if self_start is not None:
                row = [neighbor for neighbor in row if neighbor[1] != self_start + query_index]
            if k:
                radius = compute_tie_radius(row[k - 1][0])
                row = row[: bisect(row, (radius, math.inf)) if request.include_ties else k]
            neighbor_count += len(row)
            request.check_size(neighbor_count)
            yield row

    def find_nearest(self, queries: Matrix, k: int, include_ties: bool) -> Iterator[list[Neighbor]]:
        """Equal queries share one search, so that even a scan is fast on duplicates."""

        def find_row(query: Point) -> list[Neighbor]:
            if include_ties and self.spec.function:  # Call it only once for each point.
                return sorted(self.algorithm.find_within(query, math.inf))
            row = self.algorithm.find_nearest(query, k + include_ties)  # One more shows a tie.
            if len(row) > k and row[k][0] <= (radius := compute_tie_radius(row[k - 1][0])):
                return sorted(self.algorithm.find_within(query, radius))
            return row

        # A caller's function might distinguish 0.0 from -0.0, which the cache cannot.
        cache_size = 1 + CACHED_NEIGHBOR_COUNT // (k + self.column_count)
        return map(
            lru_cache(0 if self.spec.function else cache_size)(find_row), PackedRows(queries)
        )

    def find_within(self, queries: Matrix, request: SearchRequest) -> Iterator[Iterator[Neighbor]]:
        assert request.radii is not None
        return map(self.algorithm.find_within, PackedRows(queries), cycle(request.radii.data))

    def count_neighbors(self, queries: Matrix, request: SearchRequest) -> Matrix:
        counts = (sum(1 for _ in row) for row in self.find_within(queries, request))
        return Matrix.from_column(counts, "q")
