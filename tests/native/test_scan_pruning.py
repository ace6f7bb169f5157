"""The work that the row-major scans do, as counts of exact distances rather than as times."""

import numpy as np
import pytest

import accel
from accel._backend.extension import lib
from accel._backend.search_job import SearchJob
from reference._core.backend import SearchRequest
from reference._core.matrix import Matrix
from tests.benchmarks.datasets import SyntheticData
from tests.benchmarks.suites.standard import CLIFF_DISTRIBUTIONS
from tests.support.accel_variants import build_scan, iterate_simd_levels

POINT_COUNT, FEATURE_COUNT, QUERY_COUNT, K = 30_000, 64, 24, 10


def run_job(scan, queries):
    """Return the finished `tk_search_job` of a search for the K nearest."""
    rows = Matrix.from_buffer(queries, "d", *queries.shape)
    search = SearchJob(scan._searcher.index, rows, SearchRequest(n_jobs=1))
    search.find_nearest(K)
    return search.job


@pytest.mark.parametrize("distribution", CLIFF_DISTRIBUTIONS)
def test_codes_discard_99_percent_of_the_points(distribution):
    """Two queries at a time cannot take the float scan, so only the codes discard points."""
    points, queries = SyntheticData(distribution, POINT_COUNT, FEATURE_COUNT, QUERY_COUNT)(None)
    for _ in iterate_simd_levels():
        scan = build_scan(points, lib.TK_QUANTIZED_SCAN)
        refined_count = sum(run_job(scan, pair).refined_count for pair in np.split(queries, 12))
        assert refined_count < QUERY_COUNT * POINT_COUNT / 100


@pytest.mark.parametrize("sentinel", [-99, 99_999, 2**31 - 1])
def test_codes_discard_99_percent_of_the_points_for_a_sentinel_of_any_size(sentinel):
    points, queries = SyntheticData("gaussian", POINT_COUNT, FEATURE_COUNT, 2)(None)
    queries[:, 3] = sentinel
    for _ in iterate_simd_levels():
        job = run_job(build_scan(points, lib.TK_QUANTIZED_SCAN), queries)
        assert job.refined_count < 2 * POINT_COUNT / 100


@pytest.mark.parametrize(("p", "is_binary"), [(1, False), (1, True), (2, True)])
def test_byte_codes_discard_99_percent_of_the_points(p, is_binary):
    rows = np.random.default_rng(0).normal(size=(POINT_COUNT + 2, FEATURE_COUNT))
    rows = (rows > 0).astype(float) if is_binary else rows
    for _ in iterate_simd_levels():
        scan = build_scan(rows[2:], lib.TK_QUANTIZED_SCAN, p=p)
        assert run_job(scan, rows[:2]).refined_count < 2 * POINT_COUNT / 100


def test_float_scan_takes_over_where_the_codes_discard_nothing():
    """From near the center of a sphere, distances differ by less than the quantization error."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(POINT_COUNT, FEATURE_COUNT))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    queries = 1e-3 * rng.normal(size=(QUERY_COUNT, FEATURE_COUNT))
    for _ in iterate_simd_levels():
        job = run_job(build_scan(points, lib.TK_QUANTIZED_SCAN), queries)
        assert job.refined_count < QUERY_COUNT * POINT_COUNT / 10


@pytest.mark.parametrize(
    ("query_counts", "k", "has_codes"),
    [([1], 5, False), ([1] * 10, 5, True), ([20], 5, False), ([200] * 3, POINT_COUNT // 4, False)],
)
def test_codes_are_built_only_once_they_would_have_paid_off(query_counts, k, has_codes):
    points = np.random.default_rng(0).normal(size=(POINT_COUNT, FEATURE_COUNT))
    scan = accel.LinearScan(points)
    for query_count in query_counts:
        scan.query(points[:query_count], k)
    assert bool(scan._searcher.index.deferred_codes.codes) == has_codes
