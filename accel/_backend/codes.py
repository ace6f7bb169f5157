"""`DeferredCodes`: the 8-bit codes of a quantized scan, built once they would have paid off."""

from typing import Any
lazy import threading

from reference._core.matrix import Matrix

from .extension import lib, take_ownership
from .threads import run_on_rows

# Building the codes takes about as long as they save on this many queries of a batch.
BREAK_EVEN_QUERY_COUNT = 56

# Without codes, each search also reads every point, which takes as long as this many queries.
QUERIES_PER_PASS = 16


def compute_max_k(point_count: int, column_count: int) -> int:
    """The largest k at which the codes save more than their extra candidates cost.

    Distances concentrate in high dimensions, so that more points are within the codes' error.
    """
    float_cost, quantized_cost = (
        int(lib.tk_estimate_scan_cost(kind, point_count, column_count))
        for kind in (lib.TK_FLOAT_SCAN, lib.TK_QUANTIZED_SCAN)
    )
    candidate_cost = column_count // 2 + 100
    return (float_cost - quantized_cost) * 100 // ((column_count + 50) * candidate_cost)


class DeferredCodes:
    """Thread-safe. While one thread builds the codes, the others search without them."""

    def __init__(self, handle: Any, point_count: int, column_count: int, is_binary: bool) -> None:
        """`is_binary` says whether all coordinates of the index `handle` are 0 or 1."""
        self.handle, self.point_count, self.column_count = handle, point_count, column_count
        self.is_binary = is_binary
        self.max_k = compute_max_k(point_count, column_count)
        self.query_count = 0  # A lost update only delays the build.
        self.build_lock = threading.Lock()
        self.codes: Any = None

    def record_search(self, queries: Matrix, k: int, n_jobs: int | None) -> None:
        """Count a search that is about to run, and first build the codes if they are due."""
        if self.codes:
            return
        # Bits are exact, so they serve every k, but only queries that are binary too.
        uses_bits = self.is_binary and set(queries.data[: self.column_count]) <= {0, 1}
        is_batch = queries.row_count >= lib.TK_MIN_FLOAT_SCAN_QUERY_COUNT
        if is_batch and k > self.max_k and not uses_bits:
            return
        self.query_count += queries.row_count + QUERIES_PER_PASS
        if self.query_count > BREAK_EVEN_QUERY_COUNT and not self.build_lock.locked():
            with self.build_lock:
                if not self.codes:
                    self.build_codes(n_jobs, uses_bits)

    def build_codes(self, n_jobs: int | None, uses_bits: bool) -> None:
        """An error or an interrupt leaves the index without codes, and usable."""
        index, count, row_cost = self.handle, self.point_count, 4 * self.column_count + 50
        codes = take_ownership(lib.tk_create_codes(index, uses_bits), lib.tk_free_codes)
        if lib.tk_needs_cluster_assignment(codes):
            run_on_rows(count, row_cost, n_jobs, lib.tk_assign_clusters, index, codes)
        lib.tk_sort_by_cluster(index, codes)
        run_on_rows(count, row_cost, n_jobs, lib.tk_quantize_points, index, codes)
        self.codes = codes  # The index does not own them, so this must precede its use of them.
        lib.tk_attach_codes(index, codes, count if uses_bits else self.max_k)
