"""The C backend's votes, means and duplicate groups."""

from typing import Any

from reference._core.backend import WeightedNeighbors
from reference._core.matrix import Matrix

from .extension import allocate_matrix, ffi, get_pointer, lib, to_c_matrix
from .threads import run_on_rows

INT64_ARRAY_TYPE = ffi.typeof("int64_t[]")
WEIGHTINGS = {
    "uniform": lib.TK_UNIFORM_WEIGHTS,
    "distance": lib.TK_DISTANCE_WEIGHTS,
    "custom": lib.TK_CUSTOM_WEIGHTS,
}


class LearningKernels:
    n_jobs: int | None

    def run_on_queries(
        self, neighbors: WeightedNeighbors, column_count: int, kernel: Any, *args: Any
    ) -> None:
        """Run `kernel`, which makes `column_count` passes over each query's neighbors."""
        query_count = neighbors.result.query_count
        row_length = max(neighbors.ks[-1], len(neighbors.result.indices.data) // (query_count or 1))
        cost = column_count * (15 * row_length + 50 * len(neighbors.ks))
        run_on_rows(query_count, cost, self.n_jobs, kernel, to_c_neighbors(neighbors), *args)

    def predict_classes(
        self, neighbors: WeightedNeighbors, class_weights: Matrix, tie_break: str
    ) -> Matrix:
        output = allocate_matrix(len(neighbors.ks) * neighbors.result.query_count, 1, "q")
        inputs = get_pointer(neighbors.values.data), to_c_matrix(class_weights)
        outputs = tie_break == "nearest", get_pointer(output.data), ffi.NULL
        self.run_on_queries(neighbors, 1, lib.tk_predict_classes, *inputs, *outputs)
        return output

    def compute_probabilities(self, neighbors: WeightedNeighbors, class_weights: Matrix) -> Matrix:
        output = allocate_matrix(neighbors.result.query_count, class_weights.row_count)
        inputs = get_pointer(neighbors.values.data), to_c_matrix(class_weights)
        outputs = False, ffi.NULL, get_pointer(output.data)
        self.run_on_queries(neighbors, 1, lib.tk_predict_classes, *inputs, *outputs)
        return output

    def compute_weighted_means(self, neighbors: WeightedNeighbors) -> Matrix:
        targets = neighbors.values
        row_count = len(neighbors.ks) * neighbors.result.query_count
        output = allocate_matrix(row_count, targets.column_count)
        arguments = lib.tk_compute_weighted_means, to_c_matrix(targets), get_pointer(output.data)
        self.run_on_queries(neighbors, targets.column_count, *arguments)
        return output

    def group_duplicates(
        self, rows: Matrix, classes: Matrix | None
    ) -> tuple[Matrix, Matrix, Matrix]:
        group_indices, first_rows, counts = outputs = [
            allocate_matrix(rows.row_count, 1, "q") for _ in range(3)
        ]
        slots = ffi.new("int32_t[]", 2 << rows.row_count.bit_length())
        fields = slots, len(slots), *map(get_optional_pointer, outputs)
        groups = ffi.new("tk_duplicate_groups *", fields)
        arguments = to_c_matrix(rows), get_optional_pointer(classes), groups
        row_cost = 6 * rows.column_count + 100
        run_on_rows(rows.row_count, row_cost, 1, lib.tk_group_duplicates, *arguments)
        size = groups.group_count
        return group_indices, first_rows.slice_rows(0, size), counts.slice_rows(0, size)

    def sum_groups(
        self, targets: Matrix, group_indices: Matrix, group_count: int
    ) -> tuple[Matrix, Matrix]:
        sums = allocate_matrix(group_count, targets.column_count)
        other_sums = allocate_matrix(targets.row_count, targets.column_count)
        inputs = to_c_matrix(targets), get_pointer(group_indices.data), group_count
        lib.tk_sum_groups(*inputs, get_pointer(sums.data), get_pointer(other_sums.data))
        return sums, other_sums


def get_optional_pointer(matrix: Matrix | None) -> Any:
    return get_pointer(matrix.data) if matrix else ffi.NULL


def to_c_neighbors(neighbors: WeightedNeighbors) -> tuple[Any, ...]:
    """A `tk_weighted_neighbors`. The tuple keeps its buffers alive."""
    result, custom_weights = neighbors.result, neighbors.custom_weights
    matrices = *result, neighbors.counts, neighbors.own_groups, neighbors.own_sums
    return (
        *map(get_optional_pointer, matrices),
        result.query_count,
        result.indices.column_count,
        ffi.new(INT64_ARRAY_TYPE, neighbors.ks),
        len(neighbors.ks),
        neighbors.average_ties,
        WEIGHTINGS[neighbors.weighting],
        to_c_matrix(custom_weights) if custom_weights else (),
    )
