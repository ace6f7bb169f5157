"""Inputs that attain each bound of the row-major scans, or that take their less common paths."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import accel
from accel._backend.extension import lib
from tests.benchmarks.datasets import SWEEP_GENERATORS, SyntheticData
from tests.support.accel_variants import (
    assert_accel_matches_oracle,
    build_scan,
    force_multithreading,
    iterate_scans,
    iterate_simd_levels,
)
from tests.support.assertions import assert_index_matches_rankings, compute_rankings
from tests.support.bits import to_bits
from tests.support.oracle import select_nearest

UNIT_ROUNDOFF = 2.0**-24  # of float32


def repeat_query(query):
    """Return enough copies of `query` that they take the float scan."""
    return np.tile(query, (lib.TK_MIN_FLOAT_SCAN_QUERY_COUNT, 1))


def append_axis_points(rows):
    """Append distant points, each nonzero in one column, so that the center is the origin."""
    return np.vstack([rows, 4 * np.eye(rows.shape[1])[:40]])


@pytest.mark.parametrize("p", [1, 2])
def test_float_bounds_hold_when_every_addition_rounds_the_same_way(p):
    """After a first term of 1, float32 rounds one row's terms up and drops the other's."""
    terms = np.outer([1 - 2**-12, 1 + 2**-12], np.full(1000, UNIT_ROUNDOFF))
    terms[:, 0] = 1 + 2 * UNIT_ROUNDOFF * p, 1  # So the row that rounds up is the nearer.
    points = append_axis_points(terms ** (1 / p))
    rankings = assert_accel_matches_oracle(points, repeat_query(np.zeros(1000)), [1, 2], p=p)
    assert rankings[0][0][1] == 1


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_float_bounds_hold_when_point_and_query_round_in_opposite_directions(p):
    query, point = np.outer(1 + UNIT_ROUNDOFF * np.array([0.999, 1.001]), np.eye(40)[0])
    assert_accel_matches_oracle(append_axis_points(point[None]), repeat_query(query), [1], p=p)


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("magnitude", [1e18, 1e25, 3e38, 1e50])
def test_search_is_exact_when_float_distances_overflow(magnitude, p):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100, 5))
    points[:30] *= magnitude
    assert_accel_matches_oracle(points, points[27:33] * 1.01, [1, 72, 85], p=p)


@pytest.mark.parametrize("query_range", [63, 127])
@pytest.mark.parametrize("offset", [0.49, 0.51])
def test_projected_bound_holds_for_points_parallel_to_the_query_error(query_range, offset):
    """The query's first coordinate makes it distant from the points, and its step 1."""
    points = np.outer(np.arange(-20, 21) / 16, np.arange(25) > 0)
    points = np.vstack([points, np.zeros((82, 25))])
    query = np.array([[query_range] + [offset] * 24])
    assert_accel_matches_oracle(points, query, [*range(1, 16), 100, 110, 123])


@pytest.mark.parametrize("sentinel", [2**31 - 1, 1e11, 1e14])
def test_search_is_exact_when_a_sentinel_absorbs_the_other_terms(sentinel):
    """Half the points share the sentinel's nearest value, and rounding makes their sums tie."""
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(400, 30)), rng.normal(size=(3, 30))
    points[:, 0], queries[:, 0] = rng.integers(2, size=400), sentinel
    assert_accel_matches_oracle(points, queries, [1, 10, 150])


def append_unit_step_rows(rows):
    """Append rows at ±127 on one axis each, so that Manhattan codes have center 0 and step 1."""
    peaks = 127 * np.vstack([np.eye(rows.shape[1]), -np.eye(rows.shape[1])])
    return np.vstack([rows, np.tile(peaks, (len(rows), 1))])


@pytest.mark.parametrize("sign", [1, -1])
def test_manhattan_bounds_hold_when_all_coordinates_round_apart_or_together(sign):
    """Each point is on a diagonal through the query, so its errors on all axes add up."""
    offsets = np.array([0.51, 1.49, 1.51, 2.49, -0.49, -0.51, -1.49, -1.51, -2.49])
    points = append_unit_step_rows(np.outer(sign * offsets, np.ones(9)))
    assert_accel_matches_oracle(points, np.full((1, 9), sign * 0.49), range(1, 10), p=1)


def test_manhattan_bounds_hold_for_clamped_points_and_queries():
    """The first points have the query's codes, although they are far from it."""
    direction = np.arange(9) < 2
    points = append_unit_step_rows(np.outer([900, 800, 700, 600, 120, 119], direction))
    assert_accel_matches_oracle(points, 130.0 * direction[None], [1, 2, 3], p=1)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("feature_count", [4, 31, 32, 33, 65, 300])
def test_bit_codes_are_exact_and_leave_other_queries_to_the_float_scan(feature_count, p):
    rows = (np.random.default_rng(feature_count).random((146, feature_count)) < 0.4).astype(float)
    points, queries = rows[:130], rows[130:]
    points[5], queries[1], queries[2] = 1, 0, -0.0
    queries[[3, 4, 9], [0, -1, 2]] = 0.5, 2, -1
    assert_accel_matches_oracle(points, queries, [1, 7, 130], p=p)


def make_two_clusters():
    """Return 1,200 copies of the origin and 800 of a point at 100 on the first axis, shuffled."""
    return np.outer(100.0 * (np.random.default_rng(0).random(2000) < 0.4), np.eye(6)[0])


def test_cluster_bound_holds_for_a_point_between_the_center_and_the_query():
    """The nearest point is in one cluster, and the nearest center is that of the other."""
    points = make_two_clusters()
    points[1000, 0] = 49
    assert_accel_matches_oracle(points, 51 * np.eye(6)[:1], [1, 2])


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1", "i8"])
def test_copies_of_a_center_are_found_in_index_order(dtype):
    points = make_two_clusters()
    points[1000:1010, 1] = 30  # These follow the copies in every ranking.
    queries = np.array([[1.0, 2, 0, 0, 0, 0], [110, 0, 0, 0, 0, 1]])
    assert_accel_matches_oracle(points.astype(dtype), queries, [1, 2, 64, 65, 900])


@pytest.mark.parametrize("distribution", SWEEP_GENERATORS)
def test_scans_match_oracle_on_enough_points_to_cluster(distribution):
    points, queries = SyntheticData(distribution, 4200, 7, 7)(None)
    for p in (1, 2):
        rankings = compute_rankings(points, queries, p=p)
        for _ in iterate_simd_levels():
            for scan in iterate_scans(points, p=p):
                assert_index_matches_rankings(scan, queries, rankings, [1, 10, 700])


@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e-160, 1e150, 1e296])
def test_clustered_scan_is_exact_at_extreme_scales(scale):
    points, queries = SyntheticData("distant-clusters", 1100, 5, 4)(None)
    assert_accel_matches_oracle(scale * points, scale * queries, [1, 10, 600])


@pytest.mark.parametrize("distant_count", [1, 2, 3, 40])
def test_batch_is_exact_when_some_queries_leave_the_quantized_scan(distant_count):
    """No bound separates the points for a query at 1e12, so it exhausts its budget."""
    rng = np.random.default_rng(distant_count)
    points, queries = rng.normal(size=(3000, 4)), rng.normal(size=(45, 4))
    queries[rng.permutation(45)[:distant_count]] *= 1e12
    assert_accel_matches_oracle(points, queries, [3])


def make_float32_directions(variant):
    """Return two groups of directions, with repeated and sparse rows, over float32's range."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1100, 67)) + 50 * np.eye(67)[rng.integers(2, size=1100)]
    rows[::3] = rows[0]
    rows[1::10] *= rng.random((110, 67)) < 0.02
    rows[1::10, -1] = rows[1::10].any(axis=1) == 0
    if variant == "extreme norms":
        rows *= 10.0 ** rng.integers(-40, 36, (1100, 1))
    if variant == "zero row":
        rows[500] = 0
    return rows.astype("f4")


@pytest.mark.parametrize("variant", ["plain", "extreme norms", "zero row"])
def test_cosine_search_is_exact_on_float32_rows_divided_by_their_norms(variant):
    points = make_float32_directions(variant)
    queries = np.vstack([points[:4], 0 * points[0]])
    assert_accel_matches_oracle(points, queries, [1, 10, 1050], metric="cosine")


def test_float32_cosine_index_is_independent_of_its_source_and_can_be_pickled():
    points = make_float32_directions("plain")
    queries, rankings = points[:3].copy(), compute_rankings(points, points[:3], metric="cosine")
    expected_self = accel.LinearScan(points.astype("f8"), metric="cosine").query_self(2)
    scan = accel.LinearScan(points, metric="cosine")
    points[:] = np.nan
    assert to_bits(scan.query_self(2)) == to_bits(expected_self)
    for index in (scan, pickle.loads(pickle.dumps(scan))):
        assert_index_matches_rankings(index, queries, rankings, [5])


def test_codes_built_by_several_threads_give_exact_results(monkeypatch):
    force_multithreading(monkeypatch)
    points, queries = SyntheticData("clustered", 4200, 7, 7)(None)
    scan = build_scan(points, lib.TK_QUANTIZED_SCAN, n_jobs=3)
    assert_index_matches_rankings(scan, queries, compute_rankings(points, queries), [1, 100])


def test_deferred_codes_are_built_from_a_copy_while_other_threads_search():
    points, queries = SyntheticData("wide-column", 6000, 24, 8)(None)
    rankings = compute_rankings(points, queries)
    expected = [to_bits(select_nearest([ranking], 5)) for ranking in rankings]
    for _ in range(20):
        buffer = points.copy()
        scan = accel.LinearScan(buffer)
        buffer[:] = np.nan
        assert scan._searcher.index.deferred_codes.codes is None
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(scan.query, [*queries[:, None]] * 4, [5] * 32)
        assert list(map(to_bits, results)) == expected * 4
        assert scan._searcher.index.deferred_codes.codes is not None
