"""The extension's footprint in a process: leaks, alignment and exported symbols."""

import sys

import numpy as np
import pytest

import accel
from accel import _native
from accel._backend.extension import ffi, lib
from tests.benchmarks.memory import get_resident_bytes, measure_peak_memory
from tests.packaging.project import check_output, require_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="requires /proc and ELF symbols")

MIB = 2**20


def test_memory_does_not_grow_over_100_000_indexes(gc_disabled):
    rng = np.random.default_rng(0)
    small_points, wide_points = rng.normal(size=(40, 3)), rng.normal(size=(128, 64))
    # A KD-tree, brute force, and a quantized scan.
    index_cases = [
        (accel.KDTree, small_points),
        (accel.LinearScan, small_points),
        (accel.LinearScan, wide_points),
    ]

    def build_and_discard_indexes(index_count):
        for iteration in range(index_count):
            index_class, points = index_cases[iteration % 3]
            index_class(points).query(points[:2], 2)
        return get_resident_bytes()

    baseline_bytes = build_and_discard_indexes(3000)
    # The smallest block of any index is 80 bytes. Leaking it for one type would total 2.5 MiB.
    assert build_and_discard_indexes(100_000) - baseline_bytes < MIB


LARGE_OBJECT_FACTORIES = {
    "kd_tree": lambda rows: accel.KDTree(rows),
    "brute_force": lambda rows: accel.LinearScan(rows, p=1),
    "quantized_scan": lambda rows: accel.LinearScan(rows),
    "classifier": lambda rows: accel.KNeighborsClassifier().fit(rows, rows[:, 0] > 0),
    "query": lambda rows: accel.KDTree(rows[:50]).query(rows, 8),
    "query_radius": lambda rows: accel.KDTree(rows[:1000]).query_radius(rows[:3000], 100),
    "pairwise_distances": lambda rows: accel.pairwise_distances(rows, rows[:8]),
}


@pytest.mark.parametrize("make_object", LARGE_OBJECT_FACTORIES.values(), ids=LARGE_OBJECT_FACTORIES)
def test_large_object_is_freed_with_its_last_reference(make_object, gc_disabled):
    rows = np.random.default_rng(0).normal(size=(400_000, 8))
    make_object(rows)  # Warm-up: loads code and allocates thread stacks.
    baseline_bytes = get_resident_bytes()
    large_object = make_object(rows)
    allocated_bytes = get_resident_bytes() - baseline_bytes
    del large_object
    assert get_resident_bytes() - baseline_bytes < allocated_bytes / 10
    assert allocated_bytes > 10 * MIB


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_scan_keeps_float32_points_as_float32(metric):
    points = np.random.default_rng(0).standard_normal((100_000, 128), "f4")

    def build_and_query(rows):
        scan = accel.LinearScan(rows, metric=metric, n_jobs=1)
        scan.query(rows[:64], 1)  # enough queries to build the codes
        return scan

    build_and_query(points[:5000])  # Warm-up: loads code.
    _, peak_bytes = measure_peak_memory(lambda: build_and_query(points))
    assert 0.9 * points.nbytes < peak_bytes < 1.35 * points.nbytes + 12 * len(points) + 4 * MIB


@pytest.mark.parametrize("size", [0, 1, 63, 64, 4096, 3 * MIB])
def test_blocks_are_aligned_to_a_cache_line(size):
    blocks = [ffi.gc(lib.tk_allocate(size), lib.tk_free) for _ in range(8)]
    assert all(blocks)
    assert {int(ffi.cast("uintptr_t", block)) % 64 for block in blocks} == {0}


@pytest.mark.parametrize("size", [-1, -(2**63), 2**62, 2**63 - 1])
def test_allocate_returns_null_for_invalid_size(size):
    assert lib.tk_allocate(size) == ffi.NULL


def test_only_the_module_init_symbol_is_exported():
    nm = require_program("nm", "install binutils")
    symbols = check_output(nm, "--dynamic", "--defined-only", "--format=posix", _native.__file__)
    # Some linkers add their own symbols, such as _end.
    names = [line.split()[0] for line in symbols.splitlines() if not line.startswith("_")]
    assert names == ["PyInit__native"]
