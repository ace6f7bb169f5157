"""Force `accel` onto each of its code paths: instruction sets, index types and threads."""

import pytest

import accel
from accel._backend import embedded_indexes, index_selection, search_job, simd, threads
from accel._backend.extension import lib

from .assertions import assert_index_matches_rankings, compute_rankings

SCAN_KINDS = lib.TK_BRUTE_FORCE, lib.TK_FLOAT_SCAN, lib.TK_QUANTIZED_SCAN


def iterate_simd_levels():
    """Activate and yield each supported instruction set, then restore the original one."""
    original_level = accel.simd_level()
    try:
        for level in simd.list_supported_levels():
            simd.select_simd_level(level)
            yield level
    finally:
        simd.select_simd_level(original_level)


def build_scan(points, kind, **options):
    """Return a `LinearScan` of this `kind` at any size, or brute force if its metric requires that.

    A quantized scan has its codes already, and uses them at every k. Binary points get bits.
    """

    def select_index_kind(backend, points, spec, options):
        metric_kind = index_selection.ROW_SCAN_KINDS.get(spec.p, lib.TK_BRUTE_FORCE)
        return min(kind, metric_kind)  # Each kind supports the metrics of the next.

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(embedded_indexes, "select_index_kind", select_index_kind)
        scan = accel.LinearScan(points, **options)
    if codes := getattr(scan._searcher.index, "deferred_codes", None):
        codes.max_k = len(scan)
        codes.build_codes(options.get("n_jobs"), codes.is_binary)
    return scan


def iterate_scans(points, **options):
    """Yield each kind of scan that supports the metric, at the current instruction set."""
    for kind in SCAN_KINDS:
        scan = build_scan(points, kind, **options)
        if kind == lib.TK_BRUTE_FORCE or getattr(scan._searcher.index, "kind", None) == kind:
            yield scan


def iterate_accel_indexes(points, **options):
    """Yield every index type over `points`, at every instruction set.

    The types are the KD-tree without and with query packets, and each kind of scan.
    """
    for _ in iterate_simd_levels():
        tree = accel.KDTree(points, leaf_size=16, **options)
        yield tree
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(search_job, "MIN_SORTED_QUERY_COUNT", 1)
            patch.setattr(tree._searcher.index, "max_small_batch_size", 0)
            yield tree
        yield from iterate_scans(points, **options)


def assert_accel_matches_oracle(points, queries, ks, **metric_options):
    """Check every index type for each of `ks`, and return the expected rankings."""
    rankings = compute_rankings(points, queries, **metric_options)
    ks = sorted({min(k, len(points)) for k in ks})
    for index in iterate_accel_indexes(points, **metric_options):
        assert_index_matches_rankings(index, queries, rankings, ks)
    return rankings


def force_multithreading(monkeypatch):
    """Lower the work thresholds, so that small inputs are split into many slices and threads."""
    monkeypatch.setattr(threads, "MIN_COST_PER_THREAD", 64)
    monkeypatch.setattr(threads, "MAX_COST_PER_SLICE", 2**12)
