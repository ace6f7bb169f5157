"""Hart's condensing, with an index that computes most of the distances.

Rows are processed in blocks. An index over one row of each kept group of duplicates finds the
nearest groups, and C then passes over the block in order, measuring only the groups just added.
"""

import math
from bisect import bisect_left
from itertools import compress

from reference._core import limits
from reference._core.backend import (
    Backend,
    DistanceSpec,
    IndexOptions,
    SearchRequest,
    WeightedNeighbors,
    copy_as_float64,
)
from reference._core.matrix import Matrix
from reference._core.search import BatchTooLargeError

from .extension import check_status, ffi, get_pointer, lib, to_c_matrix, to_c_spec
from .learning import to_c_neighbors

# Larger blocks need fewer calls, but measure more pairs when they add many groups.
MAX_BLOCK_SIZE = 4096

# Duplicate passes hold every group's nearest groups at once, but no more than this many per row.
MAX_TIE_COUNT_PER_ROW = 8


class Condenser:
    """The state of Hart's rule, in which row 0 is kept."""

    def __init__(
        self,
        backend: Backend,
        points: Matrix,
        classes: Matrix,
        spec: DistanceSpec,
        average_ties: bool,
        n_jobs: int | None,
    ) -> None:
        if points.data.format != "d":
            points = copy_as_float64(backend, points)
        self.backend, self.points, self.classes, self.spec = backend, points, classes, spec
        self.average_ties = average_ties
        self.request = SearchRequest(
            1, include_ties=True, n_jobs=n_jobs, check_size=check_tie_count
        )
        group_indices, self.first_rows, _ = backend.group_duplicates(points, classes)
        # The fields `kept_counts`, `min_kept_rows`, `kept_groups` and `votes`.
        kept_counts, _, self.kept_groups, _ = counters = [
            Matrix.from_buffer(bytearray(8 * size), "q", size, 1)
            for size in (*[self.first_rows.row_count] * 3, max(classes.data) + 1)
        ]
        self.is_kept = bytearray(points.row_count)
        self.is_kept[0] = kept_counts.data[0] = 1  # Row 0 is in group 0.
        self.matrices = classes, group_indices, self.first_rows, *counters  # C points to them.
        pointers = [get_pointer(matrix.data) for matrix in self.matrices]
        fields = to_c_matrix(points), to_c_spec(spec), *pointers, get_pointer(self.is_kept), 1
        self.state = ffi.new("tk_condensing *", fields)
        self.indexed_count = self.block_size = 0

    def find_kept_rows(self) -> Matrix:
        rows, first_row = range(self.points.row_count), 0
        remaining = Matrix.from_column(rows[1:], "q")
        while first_row < len(rows):
            group_count, previous_count = self.state.kept_group_count, remaining.row_count
            self.run_pass(remaining.slice_rows(bisect_left(remaining.data, first_row), len(rows)))
            remaining = self.remove_kept_rows(remaining)
            if first_row:  # A partial pass proves nothing about the earlier rows.
                first_row = 0
            elif remaining.row_count == previous_count:
                break
            elif self.average_ties and self.state.kept_group_count == group_count:
                first_row = self.run_duplicate_passes()
                remaining = self.remove_kept_rows(remaining)
        return Matrix.from_column(compress(rows, self.is_kept), "q")

    def remove_kept_rows(self, rows: Matrix) -> Matrix:
        is_kept = self.is_kept
        return Matrix.from_column([row for row in rows.data if not is_kept[row]], "q")

    def update_index(self) -> bool:
        """Index the kept groups if they have changed, and return whether they had."""
        if self.indexed_count == self.state.kept_group_count:
            return False
        backend, self.indexed_count = self.backend, self.state.kept_group_count
        rows = backend.take_rows(
            self.first_rows, self.kept_groups.slice_rows(0, self.indexed_count)
        )
        points = backend.take_rows(self.points, rows)
        self.index = backend.build_index(points, self.spec, IndexOptions("auto"))
        return True

    def run_pass(self, rows: Matrix) -> None:
        begin = 0
        while begin < rows.row_count:
            if self.update_index():
                self.block_size = 64 + 12 * math.isqrt(self.indexed_count)
            else:
                self.block_size = min(2 * self.block_size, MAX_BLOCK_SIZE)
            block = rows.slice_rows(begin, begin := begin + self.block_size)
            result = self.index.run_search(self.backend.take_rows(self.points, block), self.request)
            neighbors = WeightedNeighbors(result, self.classes, [1], average_ties=self.average_ties)
            arguments = self.state, to_c_neighbors(neighbors), get_pointer(block.data)
            check_status(lib.tk_condense_rows(*arguments))

    def run_duplicate_passes(self) -> int:
        """Return the row at which a plain pass must continue; see `tk_condense_duplicates`."""

        def check_size(neighbor_count: int) -> None:
            if neighbor_count > MAX_TIE_COUNT_PER_ROW * self.points.row_count:
                raise BatchTooLargeError

        queries = self.backend.take_rows(self.points, self.first_rows)
        try:
            result = self.index.run_search(queries, self.request._replace(check_size=check_size))
        except BatchTooLargeError:
            return 0
        result = result._replace(indices=self.backend.take_rows(self.kept_groups, result.indices))
        nearest = WeightedNeighbors(result, self.classes, [1])
        return check_status(lib.tk_condense_duplicates(self.state, to_c_neighbors(nearest)))


def check_tie_count(neighbor_count: int) -> None:
    limits.check_memory_limit(2 * neighbor_count, name="the tied neighbors")
