"""`CIndex`: an index that is stored in C, and the steps that build it."""

from struct import Struct
from typing import Any

from reference._core import limits
from reference._core.backend import DistanceSpec, IndexOptions, SearchRequest, SearchResult
from reference._core.matrix import Matrix

from .codes import DeferredCodes
from .elements import has_only_bits, narrow_to_uint8
from .extension import (
    allocate_matrix,
    check_status,
    ffi,
    get_pointer,
    lib,
    take_ownership,
    to_c_matrix,
    to_c_spec,
)
from .search_job import SearchJob
from .small_batch import SmallBatchSearch, estimate_max_batch_size
from .threads import choose_slice_size, choose_thread_count, run_on_rows, run_tasks

# Larger leaves mean fewer boxes to test, but more points to measure.
DEFAULT_LEAF_SIZE = 64

ROW_MAJOR_KINDS = lib.TK_FLOAT_SCAN, lib.TK_QUANTIZED_SCAN


class CIndex(SmallBatchSearch):
    def __init__(
        self,
        kind: int,
        points: Matrix,
        spec: DistanceSpec,
        options: IndexOptions,
        n_jobs: int | None,
        exact_points: Matrix | None = None,
        divisors: Matrix | None = None,
    ) -> None:
        """If there are `exact_points`, then `points` are their `spec.embedding`.

        If there are `divisors`, then each of the float32 `points` is read divided by its own.
        """
        self.kind = kind
        # What C points to must live as long as the index.
        self.references = spec, exact_points, divisors
        self.n_jobs = n_jobs
        self.point_count, self.column_count = points.row_count, points.column_count
        is_row_major = kind in ROW_MAJOR_KINDS
        is_borrowed = is_row_major and options.query_count is not None
        if is_row_major and not spec.exact_distance:  # That cannot read uint8 rows.
            points = narrow_to_uint8(points, n_jobs)
        self.borrowed_points = points if is_borrowed else None
        self.stores_uint8 = is_row_major and points.data.format == "B"
        self.element_size = points.data.itemsize if is_row_major else 8
        # A job narrows its queries to match uint8 points, and an embedding must be applied to them.
        max_size = estimate_max_batch_size(kind, self.point_count, self.column_count)
        self.max_small_batch_size = 0 if exact_points else 1 if self.stores_uint8 else max_size
        self.row_format, self.row_shape = Struct(f"{self.column_count}d"), (self.column_count,)
        value_count = len(points.data)
        limits.check_memory_limit(value_count, self.__sizeof__() / value_count, "the index")
        c_points = to_c_matrix(points)
        c_divisors = get_pointer(divisors.data) if divisors else ffi.NULL
        handle = lib.tk_create_index(kind, c_points, c_divisors, to_c_spec(spec), is_borrowed)
        self.handle = take_ownership(handle, lib.tk_free_index)
        if exact_points and spec.embedding:
            pointer = get_pointer(exact_points.data)
            lib.tk_set_exact_points(self.handle, pointer, spec.embedding.tolerance)
        if not is_borrowed:
            arguments = lib.tk_load_points, self.handle, c_points
            run_on_rows(self.point_count, 4 * self.column_count + 8, n_jobs, *arguments)
        self.deferred_codes = None
        if kind == lib.TK_QUANTIZED_SCAN:
            is_binary = self.stores_uint8 and has_only_bits(points, n_jobs)
            shape = self.point_count, self.column_count
            self.deferred_codes = DeferredCodes(self.handle, *shape, is_binary)
        elif kind == lib.TK_KD_TREE:
            self.build_tree(options)

    def __sizeof__(self) -> int:
        """An estimate from the layouts in `index.h`: the points, and what accompanies each."""
        row_size = 0 if self.borrowed_points else self.column_count * self.element_size
        if self.kind == lib.TK_QUANTIZED_SCAN:
            row_size += self.column_count + 16  # its codes and their metadata
        elif self.kind == lib.TK_KD_TREE:
            row_size += self.column_count // 2 + 6  # its index, and its share of the nodes
        return self.point_count * row_size

    def build_tree(self, options: IndexOptions) -> None:
        """A large subtree is split once, into two tasks. A small one is split to its leaves."""
        tree, root = self.handle, ffi.new("tk_subtree[1]")
        leaf_size = min(options.leaf_size or DEFAULT_LEAF_SIZE, self.point_count)
        check_status(lib.tk_init_tree(tree, leaf_size, options.split == "cycle", root))
        row_cost = 16 * self.column_count + 32
        thread_count = choose_thread_count(self.n_jobs, self.point_count * row_cost)
        grain_size = choose_slice_size(self.point_count, row_cost, thread_count)

        def split_subtree(task: tuple[Any, int]) -> list[tuple[Any, int]]:
            (subtrees, position), children = task, ffi.new("tk_subtree[2]")
            child_count = lib.tk_split_subtree(tree, subtrees[position], grain_size, children)
            return [(children, child) for child in range(child_count)]

        run_tasks([(root, 0)], split_subtree, thread_count)
        node_count = check_status(lib.tk_build_nodes(tree))
        node_cost = self.point_count * (self.column_count + 2) // node_count
        run_on_rows(node_count, node_cost, self.n_jobs, lib.tk_compute_leaf_boxes, tree)
        lib.tk_compute_internal_boxes(tree)

    def get_points(self) -> Matrix:
        points = allocate_matrix(self.point_count, self.column_count)
        arguments = lib.tk_copy_points, self.handle, get_pointer(points.data)
        run_on_rows(self.point_count, 4 * self.column_count, self.n_jobs, *arguments)
        return points

    def record_search(self, queries: Matrix, request: SearchRequest) -> None:
        if self.deferred_codes:
            self.deferred_codes.record_search(queries, request.k or 0, request.n_jobs)

    def create_job(self, queries: Matrix, request: SearchRequest) -> SearchJob:
        return SearchJob(self, queries, request)

    def run_search(self, queries: Matrix, request: SearchRequest) -> SearchResult:
        self.record_search(queries, request)
        job, self_start = self.create_job(queries, request), request.self_start
        k = request.k and request.k + (self_start is not None)
        result = job.find_nearest(k) if k else job.find_within()
        return result if self_start is None else remove_self(result, queries.row_count, self_start)

    def count_neighbors(self, queries: Matrix, request: SearchRequest) -> Matrix:
        self.record_search(queries, request)
        counts = self.create_job(queries, request).count_within()
        return counts.slice_rows(1, counts.row_count)


def remove_self(result: SearchResult, query_count: int, self_start: int) -> SearchResult:
    """`result` without point `self_start + i` in row i. Rows of k + 1 become rows of k."""
    distances, indices, offsets = result
    pointers = [get_pointer(matrix.data) if matrix else ffi.NULL for matrix in result]
    size = lib.tk_remove_self(*pointers, indices.column_count, query_count, self_start)
    shape = (size, 1) if offsets else (query_count, indices.column_count - 1)
    distances, indices = (Matrix(matrix.data[:size], *shape) for matrix in (distances, indices))
    return SearchResult(distances, indices, offsets)
