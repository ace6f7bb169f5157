"""The selection of an index kind.

How well a tree prunes depends on the distribution of the points, not on their number of columns.
So "auto" tries small indexes over samples. It compares estimated cycles, not measured times, and
so makes the same choice on every run.
"""

import math
from collections.abc import Iterator

from reference._core.backend import Backend, DistanceSpec, IndexOptions, SearchRequest
from reference._core.matrix import Matrix

from .extension import lib
from .index import CIndex
from .search_job import SearchJob

# A row-major scan's integer sums must fit in 32 bits. On few columns or few points, brute force is
# faster than bounding distances first.
ROW_SCAN_COLUMN_COUNTS = range(4, 2**15 + 1)
MIN_ROW_SCAN_ELEMENT_COUNT = 2**13
ROW_SCAN_KINDS = {1: lib.TK_QUANTIZED_SCAN, 2: lib.TK_QUANTIZED_SCAN, math.inf: lib.TK_FLOAT_SCAN}

# Up to this many columns, a tree is never slower. Below this many points, sampling would cost more
# than a wrong choice, and a tree is used for up to twice as many columns.
MAX_TREE_ONLY_COLUMN_COUNT = 8
MIN_SAMPLED_POINT_COUNT = 2048

PROBE_QUERY_COUNT = 12
CACHED_ELEMENT_COUNT = 2**21

# In cycles: a row-major scan's fixed cost per query; and, per column, a tree's minimum cost per
# query and that query's likely share of the tree's more expensive build.
ROW_SCAN_QUERY_OVERHEAD = 4000
TREE_QUERY_COST, TREE_BUILD_COST = 80, 40


def select_index_kind(
    backend: Backend, points: Matrix, spec: DistanceSpec, options: IndexOptions
) -> int:
    scan_kind = int(lib.TK_BRUTE_FORCE)
    if benefits_from_bounds(points.row_count, points.column_count):
        scan_kind = ROW_SCAN_KINDS.get(spec.p, scan_kind)
    if options.algorithm == "tree":
        use_tree = True
    elif not can_repay_tree(points, spec, scan_kind, options.query_count):
        use_tree = False
    elif points.row_count < MIN_SAMPLED_POINT_COUNT:
        is_narrow = points.column_count <= 2 * MAX_TREE_ONLY_COLUMN_COUNT
        use_tree = options.algorithm == "auto" and is_narrow
    elif options.algorithm == "scan":
        use_tree = CostModel(backend, points, spec, scan_kind).has_many_duplicates()
    else:
        is_narrow = points.column_count <= MAX_TREE_ONLY_COLUMN_COUNT
        use_tree = is_narrow or CostModel(backend, points, spec, scan_kind).is_tree_faster()
    return int(lib.TK_KD_TREE) if use_tree else scan_kind


def can_repay_tree(
    points: Matrix, spec: DistanceSpec, scan_kind: int, query_count: int | None
) -> bool:
    """Whether scanning for `query_count` queries costs more than building a tree."""
    if query_count is None:
        return True
    point_count, column_count = points.row_count, points.column_count
    scan_cost: int = lib.tk_estimate_scan_cost(scan_kind, point_count, column_count)
    scan_cost *= 1 if spec.p in ROW_SCAN_KINDS else 4  # Other powers take more products.
    return query_count * scan_cost > point_count * point_count.bit_length() * (column_count + 1)


def benefits_from_bounds(point_count: int, column_count: int) -> bool:
    is_large = point_count * column_count >= MIN_ROW_SCAN_ELEMENT_COUNT and point_count > 24
    return is_large and column_count in ROW_SCAN_COLUMN_COUNTS


class CostModel:
    """Estimates of the cycles per query, for a tree and for a scan of `scan_kind`."""

    def __init__(
        self, backend: Backend, points: Matrix, spec: DistanceSpec, scan_kind: int
    ) -> None:
        self.backend, self.points, self.spec, self.scan_kind = backend, points, spec, scan_kind
        self.point_count, self.column_count = points.row_count, points.column_count
        self.scan_cost: int = lib.tk_estimate_scan_cost(
            scan_kind, self.point_count, self.column_count
        )
        # Strides of about the golden ratio spread evenly over any order of rows, and never repeat.
        self.stride = int(self.point_count * 0.618)
        while math.gcd(self.stride, self.point_count) > 1:
            self.stride += 1

    def sample_rows(self, first: int, count: int) -> Matrix:
        steps = range(first * self.stride, (first + count) * self.stride, self.stride)
        rows = Matrix.from_column([step % self.point_count for step in steps], "q")
        return self.backend.take_rows(self.points, rows)

    def probe_tree(self, sample_size: int) -> float:
        """The cycles per query in a tree over a sample."""
        options = IndexOptions("auto", leaf_size=16)
        tree = CIndex(lib.TK_KD_TREE, self.sample_rows(0, sample_size), self.spec, options, 1)
        queries = self.sample_rows(-PROBE_QUERY_COUNT, PROBE_QUERY_COUNT)
        search = SearchJob(tree, queries, SearchRequest())
        search.find_nearest(2)
        return float(search.job.cost / PROBE_QUERY_COUNT)

    def has_many_duplicates(self) -> bool:
        """Whether a scan would be dominated by duplicates, which a tree skips best."""
        rows = self.sample_rows(0, 64)
        return len({rows.slice_rows(i, i + 1).data.tobytes() for i in range(64)}) <= 32

    def iterate_tree_costs(self) -> Iterator[tuple[float, int]]:
        """The query cost in trees four times larger each time, and how many such steps remain.

        The last has a quarter of the points in leaves a quarter the size, and so the real tree's
        shape. The real tree's queries cost 1.5 times as much, or 3 times if it exceeds the cache.
        """
        factor = 1.5 if self.point_count * self.column_count < CACHED_ELEMENT_COUNT else 3
        step_count = max(0, (self.point_count // 512).bit_length() - 1) // 2
        for remaining in range(step_count, -1, -1):
            yield factor * self.probe_tree(self.point_count >> (2 * remaining + 2)), remaining

    def is_tree_faster(self) -> bool:
        budget = self.scan_cost + ROW_SCAN_QUERY_OVERHEAD * (self.scan_kind != lib.TK_BRUTE_FORCE)
        budget -= TREE_BUILD_COST * self.column_count
        if budget < TREE_QUERY_COST * self.column_count:
            return False
        previous_cost = None
        for cost, remaining in self.iterate_tree_costs():
            # Growth slows as a tree gets deeper, so this overestimates, but seldom by more than
            # a factor of two for each step that remains.
            forecast = cost * (max(cost / previous_cost, 1) if previous_cost else 4) ** remaining
            is_hopeless = cost > budget or (previous_cost and forecast > budget * 2**remaining)
            if forecast <= budget or is_hopeless:
                break
            previous_cost = cost
        return bool(forecast <= budget)
