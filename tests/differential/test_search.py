"""Every index type matches the oracle bit for bit, at every instruction set."""

import numpy as np
import pytest

import accel
import reference
from tests.support.accel_variants import (
    assert_accel_matches_oracle,
    force_multithreading,
    iterate_accel_indexes,
    iterate_simd_levels,
)
from tests.support.assertions import assert_index_matches_rankings, compute_rankings
from tests.support.bits import to_bits
from tests.support.distributions import DISTRIBUTIONS, make_points_and_queries
from tests.support.metrics import parametrize_metrics
from tests.support.oracle import exclude_self, select_nearest


def list_boundary_sizes(*sizes):
    """Return the integers just below, at and just above each SIMD, leaf or block size."""
    return sorted({size + offset for size in sizes for offset in (-1, 0, 1)})


@parametrize_metrics(lambda metric: metric.is_builtin)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_indexes_match_oracle_on_every_distribution(distribution, metric):
    for point_count, feature_count in [(300, 2), (150, 11)]:
        points, queries = map(
            metric.make_valid_points,
            make_points_and_queries(distribution, point_count, feature_count),
        )
        rankings = assert_accel_matches_oracle(points, queries, [1, 4, 40], **metric.options)
        for index_class in (reference.KDTree, reference.LinearScan):
            assert_index_matches_rankings(
                index_class(points, **metric.options), queries, rankings, [4]
            )


@pytest.mark.parametrize(
    "point_count", list_boundary_sizes(2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)
)
def test_search_is_exact_at_boundary_point_counts(point_count):
    assert_accel_matches_oracle(
        *make_points_and_queries("tenths", point_count, 5, query_count=8), [1, 2, point_count]
    )
    assert_accel_matches_oracle(
        *make_points_and_queries("gaussian", point_count, 2, query_count=8),
        [1, 3, point_count // 2 + 1],
    )


@pytest.mark.parametrize("feature_count", list_boundary_sizes(2, 4, 8, 16, 32, 64, 128, 256))
def test_search_is_exact_at_boundary_feature_counts(feature_count):
    assert_accel_matches_oracle(
        *make_points_and_queries("gaussian", 70, feature_count, query_count=8), [3]
    )
    assert_accel_matches_oracle(
        *make_points_and_queries("sparse_bytes", 70, feature_count, query_count=8), [3]
    )


@pytest.mark.parametrize("distribution", ["gaussian", "tenths"])
def test_search_is_exact_at_boundary_k(distribution):
    assert_accel_matches_oracle(
        *make_points_and_queries(distribution, 700, 4, query_count=8),
        list_boundary_sizes(2, 4, 8, 16, 32, 64, 256),
    )


@pytest.mark.parametrize("query_count", list_boundary_sizes(4, 6, 12, 64, 128, 192, 256))
def test_search_is_exact_at_boundary_query_counts(query_count):
    assert_accel_matches_oracle(
        *make_points_and_queries("gaussian", 70, 5, query_count=query_count), [2]
    )


@pytest.mark.parametrize("n_jobs", [1, 2, 3, 7])
@pytest.mark.parametrize("distribution", ["gaussian", "lattice"])
def test_results_are_independent_of_n_jobs(distribution, n_jobs, monkeypatch):
    points, queries = make_points_and_queries(distribution, 400, 6, query_count=270)
    rankings = compute_rankings(points, queries)
    force_multithreading(monkeypatch)
    for index in iterate_accel_indexes(points, n_jobs=n_jobs):
        assert to_bits(index.query(queries, 3)) == to_bits(select_nearest(rankings, 3))
    assert_index_matches_rankings(accel.KDTree(points, n_jobs=n_jobs), queries, rankings, [5])
    assert_index_matches_rankings(accel.LinearScan(points, n_jobs=n_jobs), queries, rankings, [5])


@pytest.mark.parametrize("split", [None, "cycle", "variance"])
@pytest.mark.parametrize("leaf_size", [1, 2, 16, 17, 33, 100, 10**12])
def test_results_are_independent_of_leaf_size_and_split(knn, leaf_size, split):
    points, queries = make_points_and_queries("tenths", 300, 3)
    tree = knn.KDTree(points, leaf_size=leaf_size, split=split)
    assert_index_matches_rankings(tree, queries, compute_rankings(points, queries), [1, 9])


@pytest.mark.parametrize("distribution", ["gaussian", "duplicates", "lattice"])
def test_query_self_excludes_each_point_by_index(distribution):
    points, _ = make_points_and_queries(distribution, 270, 3)
    rankings = exclude_self(compute_rankings(points, points))
    expected = {k: to_bits(select_nearest(rankings, k)) for k in (1, 12)}
    for index in iterate_accel_indexes(points):
        assert {k: to_bits(index.query_self(k)) for k in expected} == expected


@pytest.mark.parametrize("dtype", ["f4", "u1", "i8"])
def test_narrow_dtypes_are_converted_to_float64(dtype):
    points, queries = make_points_and_queries("sparse_bytes", 200, 9)
    points, queries = (points / 1.1).astype(dtype), (queries[:-1] / 1.1).astype(dtype)
    assert_accel_matches_oracle(points, queries, [5])
    assert_accel_matches_oracle(points, queries + 0.1, [5])


def test_haversine_search_is_exact_at_antipodes_and_poles():
    rng = np.random.default_rng(0)
    uniform_points = rng.uniform(-1, 1, (300, 2)) * [np.pi / 2, np.pi]
    antipodes = np.array([-0.5, 1 - np.pi]) + rng.normal(size=(100, 2)) * 1e-8
    points = np.vstack(
        [antipodes, uniform_points, uniform_points[:50], [[np.pi / 2, x] for x in range(4)]]
    )
    queries = np.vstack([[0.5, 1], uniform_points[:7], [np.pi / 2, 0.5]])
    assert_accel_matches_oracle(points, queries, [1, 5, 400], metric="haversine")


@pytest.mark.parametrize("feature_count", [1, 2, 5, 33])
def test_mahalanobis_search_is_exact_for_fitted_and_given_covariance(feature_count):
    points, queries = make_points_and_queries("gaussian", 100, feature_count)
    mixing = np.random.default_rng(feature_count).normal(size=(feature_count, feature_count))
    covariance = mixing @ mixing.T + np.eye(feature_count)
    for params in (None, {"V": covariance}, {"VI": covariance}):
        assert_accel_matches_oracle(
            points @ mixing, queries, [3], metric="mahalanobis", metric_params=params
        )


@parametrize_metrics(lambda metric: not metric.is_fitted)
def test_pairwise_distances_match_reference_at_every_simd_level(metric, monkeypatch):
    force_multithreading(monkeypatch)
    for distribution, point_count in zip(
        DISTRIBUTIONS, [*list_boundary_sizes(2, 8, 16, 32, 64), 129, 100], strict=True
    ):
        points, queries = map(
            metric.make_valid_points,
            make_points_and_queries(distribution, point_count, 3, query_count=35),
        )
        expected = to_bits(reference.pairwise_distances(queries, points, **metric.options))
        for _ in iterate_simd_levels():
            assert (
                to_bits(accel.pairwise_distances(queries, points, n_jobs=3, **metric.options))
                == expected
            )


@pytest.mark.parametrize("point_count", list_boundary_sizes(2, 8, 32, 256, 512, 5000))
def test_top_k_matches_stable_sort_at_every_simd_level(point_count):
    rng = np.random.default_rng(point_count)
    samples = rng.normal(size=point_count)
    for values in (
        samples,
        np.round(samples),
        np.sort(samples)[::-1],
        samples.astype("f4"),
        0 * samples,
    ):
        sorted_indices = [i for _, i in sorted(zip(values.tolist(), range(point_count)))]
        for _ in iterate_simd_levels():
            for k in {1, min(point_count, 33), point_count // 2 + 1, point_count}:
                assert accel.top_k(values, k).tolist() == sorted_indices[:k]


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_indexes_match_pairwise_distances_on_large_inputs(distribution):
    points, queries = make_points_and_queries(distribution, 20_000, 6, query_count=20)
    distances = accel.pairwise_distances(queries, points)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :30]
    expected = to_bits([np.take_along_axis(distances, indices, axis=1), indices])
    for index in iterate_accel_indexes(points):
        assert to_bits(index.query(queries, 30)) == expected


@pytest.mark.parametrize("p", [2, 3])
def test_scan_completes_a_batch_that_exceeds_the_work_limit(p):
    """No point can be pruned for such distant queries, so the batch takes several C calls."""
    rng = np.random.default_rng(0)
    points, queries = rng.random((60_000 if p == 2 else 20_000, 8)), 1e12 * rng.random((30, 8))
    distances = accel.pairwise_distances(queries, points, p=p)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :3]
    actual = accel.LinearScan(points, p=p, n_jobs=1).query(queries, 3)
    assert to_bits(actual) == to_bits([np.take_along_axis(distances, indices, axis=1), indices])


@pytest.mark.parametrize(
    "distribution", ["gaussian", "duplicates", "sparse_bytes", "mixed_magnitudes"]
)
def test_single_query_is_exact_in_every_input_format(distribution):
    """k = 64 is the largest k on accel's single-query fast path."""
    points, queries = make_points_and_queries(distribution, 150, 6, query_count=3)
    rankings = compute_rankings(points, queries)
    for index in iterate_accel_indexes(points):
        for query, ranking in zip(queries, rankings):
            for k in (1, 64, 65):
                expected = to_bits(select_nearest([ranking], k))
                for query_input in (query, query.tolist()):
                    assert to_bits(index.query(query_input, k)) == [part[0] for part in expected]
                for query_input in (query[None], [query.tolist()]):
                    assert to_bits(index.query(query_input, k)) == expected
