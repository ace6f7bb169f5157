"""`SearchJob`: one batch of queries, scheduled, sliced and run on an index."""

from typing import Any, Protocol

from reference._core.backend import SearchRequest, SearchResult
from reference._core.matrix import Matrix

from .elements import narrow_to_uint8
from .extension import (
    allocate_buffer,
    allocate_matrix,
    check_status,
    ffi,
    get_pointer,
    lib,
    to_c_matrix,
)
from .threads import SLICES_PER_THREAD, choose_thread_count, run_on_rows, run_tasks, split_range

JOB_TYPE = ffi.typeof("tk_search_job *")

# From this many queries on, running them in the order of their leaves repays the sort.
MIN_SORTED_QUERY_COUNT = 256

# The cost of a tree's queries depends on the data, so this many run first, to estimate it.
PROBE_QUERY_COUNT = 8

# A scan reads all its points once per slice of queries, so smaller slices waste bandwidth.
MIN_SCAN_SLICE_SIZE = 96

# While it counts, a radius search caches rows up to this length, in bounded memory. The other
# queries are searched twice.
MAX_CACHED_ROW_LENGTH = 512
CACHE_SIZE_PER_QUERY, MIN_CACHE_SIZE = 64, 2**20


class IndexHandle(Protocol):
    handle: Any  # a `tk_index *`
    kind: int
    point_count: int
    column_count: int
    stores_uint8: bool


class SearchJob:
    def __init__(self, index: IndexHandle, queries: Matrix, request: SearchRequest) -> None:
        self.index, self.request = index, request
        self.query_count = count = queries.row_count
        self.is_size_checked = False  # whether the result's size is checked after each slice
        self.nearest_count = 0  # the neighbors that `job.neighbor_count` omits: k per query
        if index.stores_uint8:
            queries = narrow_to_uint8(queries, request.n_jobs)
        c_queries = to_c_matrix(queries)
        self.job = ffi.new(JOB_TYPE, (lib.TK_K_NEAREST, c_queries))
        self.references: list[Any] = [c_queries]  # What C points to must live as long as the job.
        is_large_tree = index.kind == lib.TK_KD_TREE and index.point_count > lib.TK_SMALL_TREE_SIZE
        if count >= MIN_SORTED_QUERY_COUNT and is_large_tree:
            leaves = get_pointer(allocate_buffer(4 * count))
            arguments = lib.tk_find_leaves, index.handle, c_queries, leaves
            run_on_rows(count, 100, request.n_jobs, *arguments)
            self.job.schedule = schedule = self.retain_buffer(allocate_buffer(8 * count))
            check_status(lib.tk_sort_queries_by_leaf(index.handle, leaves, count, schedule))

    def retain_buffer(self, buffer: Any) -> Any:
        self.references.append(buffer)
        return get_pointer(buffer)

    def allocate_result(self, row_count: int, column_count: int) -> SearchResult:
        distances = allocate_matrix(row_count, column_count)
        indices = allocate_matrix(row_count, column_count, "q")
        self.job.distances = self.retain_buffer(distances.data)
        self.job.indices = self.retain_buffer(indices.data)
        return SearchResult(distances, indices)

    def allocate_offsets(self) -> Matrix:
        """A zero, followed by the job's counts, which later become their prefix sums."""
        offsets = allocate_matrix(self.query_count + 1, 1, "q")
        offsets.data[0] = 0
        self.job.counts = self.retain_buffer(offsets.data[1:])
        return offsets

    def allocate_ragged_result(self) -> SearchResult:
        self.check_size()
        self.is_size_checked = False
        return self.allocate_result(self.nearest_count + self.job.neighbor_count, 1)

    def check_size(self) -> None:
        """Check the neighbors found so far, less the one per row that self-exclusion may remove."""
        excluded_count = 0 if self.request.self_start is None else self.query_count
        self.request.check_size(
            max(0, self.nearest_count + self.job.neighbor_count - excluded_count)
        )

    def find_nearest(self, k: int) -> SearchResult:
        """The result has offsets only if the request includes ties, and some row has one."""
        job = self.job
        job.k = k
        result = self.allocate_result(self.query_count, k)
        if self.request.include_ties:
            job.include_ties = self.is_size_checked = True
            self.nearest_count = self.query_count * k
        try:
            self.run_queries(self.query_count)
            return self.append_ties() if job.tied_rows else result
        except BaseException:
            lib.tk_free_tied_rows(job)
            raise

    def append_ties(self) -> SearchResult:
        """A row with too many ties to store is searched again, with its k-th distance as radius."""
        job, count = self.job, self.query_count
        offsets = self.allocate_offsets()
        job.schedule = schedule = self.retain_buffer(allocate_buffer(8 * count))
        nearest_pointers = job.distances, job.indices
        if uncounted_count := lib.tk_count_tied_rows(job, schedule):
            job.radii, job.radius_stride = job.distances + (job.k - 1), job.k
            job.mode = lib.TK_RADIUS_COUNT
            self.run_queries(uncounted_count)
        distances, indices, _ = self.allocate_ragged_result()
        check_status(lib.tk_copy_tied_rows(job, *nearest_pointers))
        lib.tk_free_tied_rows(job)
        if uncounted_count:
            job.mode = lib.TK_RADIUS_NEIGHBORS
            self.run_queries(uncounted_count)
        return SearchResult(distances, indices, offsets)

    def count_within(self) -> Matrix:
        """A zero, followed by the number of neighbors of each query."""
        offsets, radii = self.allocate_offsets(), self.request.radii
        assert radii is not None
        self.job.mode = lib.TK_RADIUS_COUNT
        self.job.radii, self.job.radius_stride = self.retain_buffer(radii.data), radii.row_count > 1
        self.run_queries(self.query_count)
        return offsets

    def find_within(self) -> SearchResult:
        count = self.query_count
        self.job.k = row_length = min(MAX_CACHED_ROW_LENGTH, self.index.point_count)
        capacity = min(count * row_length, count * CACHE_SIZE_PER_QUERY + MIN_CACHE_SIZE)
        buffers = (allocate_buffer(8 * length) for length in (capacity, capacity, count))
        self.job.cache = (*map(self.retain_buffer, buffers), capacity)
        self.is_size_checked = True
        offsets = self.count_within()
        distances, indices, _ = self.allocate_ragged_result()
        self.job.mode = lib.TK_RADIUS_NEIGHBORS
        schedule = self.job.schedule or self.retain_buffer(allocate_buffer(8 * count))
        uncached_count = lib.tk_copy_cached_results(self.job, schedule)
        self.job.schedule = schedule
        self.run_queries(uncached_count)
        return SearchResult(distances, indices, offsets)

    def run_slice(self, queries: tuple[int, int]) -> list[tuple[int, int]]:
        """Run some of the range `queries`, and return the rest of it as a further task."""
        stop = check_status(lib.tk_search_index(self.index.handle, self.job, *queries))
        if self.is_size_checked:
            self.check_size()
        return [(stop, queries[1])] if stop < queries[1] else []

    def run_queries(self, count: int) -> None:
        index, job, begin, min_slice_size = self.index, self.job, 0, PROBE_QUERY_COUNT
        if count == 1:
            check_status(lib.tk_search_index(index.handle, job, 0, 1))
            return
        if index.kind == lib.TK_KD_TREE:
            previous_cost, probe_count = job.cost, min(count, PROBE_QUERY_COUNT)
            begin = check_status(lib.tk_search_index(index.handle, job, 0, probe_count))
            query_cost = (job.cost - previous_cost) // max(begin, 1)
        else:
            scan_cost = lib.tk_estimate_scan_cost(index.kind, index.point_count, index.column_count)
            query_cost, min_slice_size = scan_cost + 100 * job.k + 500, MIN_SCAN_SLICE_SIZE
        if not (remaining := count - begin):
            return
        thread_count = choose_thread_count(self.request.n_jobs, remaining * query_cost)
        rounds = max(1, min(SLICES_PER_THREAD, remaining // (thread_count * min_slice_size)))
        slice_count = thread_count * rounds if thread_count > 1 else 1
        slices = split_range(begin, count, -(-remaining // slice_count))
        run_tasks(slices, self.run_slice, min(thread_count, len(slices)))
