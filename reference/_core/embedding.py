"""Searches that prune with a linear embedding of the points, but measure the points themselves."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..distances import Distance, Point
from ..kd_tree_refinements import RefinedTree
from ..linear_scan import LinearScan
from ..selection import Neighbor
from ..whitening import multiply_vector
from .backend import DistanceSpec, LinearEmbedding
from .matrix import Matrix

# The rows whose median is the center. More would find a better one, which only helps to prune.
CENTER_SAMPLE_SIZE = 31

# It exceeds any error that underflow can add to a distance.
UNDERFLOW_MARGIN = 2.0**-1000

MAX_TOLERANCE = 1 / 4  # A higher one is no guarantee, and disables pruning.


def choose_center(points: Matrix) -> list[float]:
    """A point amid `points`. Near it, an embedding's rounding errors are small."""
    rows = (i * points.row_count // CENTER_SAMPLE_SIZE for i in range(CENTER_SAMPLE_SIZE))
    columns = zip(*(points.slice_rows(row, row + 1).data for row in rows))
    return [float(sorted(column)[CENTER_SAMPLE_SIZE // 2]) for column in columns]


class EmbeddedPoint(list[float]):
    """The coordinates of `source` under `matrix`, with the origin as center."""

    def __init__(self, source: Point, matrix: Sequence[Point]) -> None:
        super().__init__(multiply_vector(matrix, source))
        self.source = source


def embed_points(points: list[list[float]], spec: DistanceSpec) -> list[Any]:
    """`points` in the coordinates that a textbook tree splits."""
    if not spec.embedding:
        return points
    matrix = spec.embedding.matrix.to_rows()
    return [EmbeddedPoint(point, matrix) for point in points]


def bound_exact_distance(offset: float, embedded_query: Point, tolerance: float) -> float:
    """A lower bound on the distance to a point whose embedding is `offset` away on some axis."""
    error = tolerance * (math.hypot(*embedded_query) + abs(offset)) + UNDERFLOW_MARGIN
    return max(abs(offset) - error, 0.0) if tolerance <= MAX_TOLERANCE else 0.0


class EmbeddedSearch:
    """Searches `points` by `compute_distance`. `build_search` makes a Euclidean search."""

    def __init__(
        self,
        points: Sequence[Point],
        compute_distance: Distance,
        embedding: LinearEmbedding,
        center: Point,
        build_search: Callable[[Sequence[Point]], LinearScan | RefinedTree],
    ) -> None:
        self.points, self.compute_distance = points, compute_distance
        self.matrix, self.tolerance = embedding.matrix.to_rows(), embedding.tolerance
        self.center = center
        indices_by_point: dict[Point, list[int]] = {}
        for index, point in enumerate(points):
            indices_by_point.setdefault(point, []).append(index)
        self.groups = list(indices_by_point.values())  # Duplicates are measured once.
        self.search = build_search(list(map(self.embed_point, indices_by_point)))

    def embed_point(self, point: Point) -> list[float]:
        return multiply_vector(self.matrix, [x - c for x, c in zip(point, self.center)])

    def widen_radius(self, radius: float, embedded_query: Point) -> float:
        """An embedded distance r that no point within `radius` exceeds.

        With t the tolerance, r - radius <= t (|query| + r). Solve for r; 1 / (1 - t) <= 1 + 2t.
        """
        if self.tolerance > MAX_TOLERANCE:
            return math.inf
        error = 2 * self.tolerance * (math.hypot(*embedded_query) + radius)
        return radius + error + UNDERFLOW_MARGIN

    def measure_groups(
        self, query: Point, candidates: Iterable[Neighbor], copy_count: int | None = None
    ) -> Iterator[Neighbor]:
        """The first `copy_count` points of each group in `candidates`, at their exact distance."""
        for _, group in candidates:
            indices = self.groups[group]
            distance = self.compute_distance(query, self.points[indices[0]])
            yield from ((distance, index) for index in indices[:copy_count])

    def find_nearest(self, query: Point, k: int) -> list[Neighbor]:
        """Equal to `sorted((distance(query, p), i) for i, p in enumerate(points))[:k]`."""
        embedded_query = self.embed_point(query)
        candidates = self.search.find_nearest(embedded_query, k + 1)
        nearest = sorted(self.measure_groups(query, candidates[:k], k))[:k]
        radius = self.widen_radius(nearest[-1][0], embedded_query)
        if len(candidates) <= k or candidates[k][0] > radius:
            return nearest
        within = self.search.find_within(embedded_query, radius)
        return sorted(self.measure_groups(query, within, k))[:k]

    def find_within(self, query: Point, radius: float) -> Iterator[Neighbor]:
        """The points no farther than `radius` from `query`, in no particular order."""
        embedded_query = self.embed_point(query)
        within = self.search.find_within(embedded_query, self.widen_radius(radius, embedded_query))
        return (pair for pair in self.measure_groups(query, within) if pair[0] <= radius)
