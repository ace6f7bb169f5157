"""Inputs that attain the pruning bounds of cosine and Mahalanobis distance; see `test_bounds`."""

import numpy as np
import pytest

import accel
import reference
from accel._backend.extension import lib
from reference._core.backend import SearchRequest
from reference._core.matrix import Matrix
from tests.support.accel_variants import assert_accel_matches_oracle
from tests.support.assertions import assert_index_matches_rankings, compute_rankings
from tests.support.bits import to_bits
from tests.support.oracle import select_nearest

from .test_ties import assert_ties_match_oracle


def assert_all_searches_match_oracle(points, queries, ks, **options):
    rankings = assert_accel_matches_oracle(points, queries, ks, **options)
    for index_class in (reference.KDTree, reference.LinearScan):
        assert_index_matches_rankings(index_class(points, **options), queries, rankings, ks)
    assert_ties_match_oracle(points, queries, ks, **options)


def make_sparse_rows(row_count, feature_count, density, seed):
    rng = np.random.default_rng(seed)
    shape = row_count, feature_count
    return rng.normal(size=shape) * (rng.random(shape) < density)


@pytest.mark.parametrize(("feature_count", "density"), [(2, 0.4), (6, 0.2), (35, 0.03)])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_cosine_search_is_exact_with_zero_and_disjoint_rows(
    feature_count, density, has_zero_points
):
    points = make_sparse_rows(560, feature_count, density, seed=0)
    points = points if has_zero_points else points[points.any(axis=1)]
    queries = make_sparse_rows(16, feature_count, density, seed=1)
    assert not queries.any(axis=1).all()
    for ordered_queries in (queries, queries[np.argsort(queries.any(axis=1))]):
        assert_all_searches_match_oracle(points, ordered_queries, [1, 5, 300], metric="cosine")


def test_cosine_self_search_excludes_a_zero_row_from_its_own_neighbors(build_index):
    points = [[0, 0], [1, 0], [0, 0], [-1, 0], [0, 0]]
    assert build_index(points, metric="cosine").query_self(1) == (
        [[1.0]] * 5,
        [[1], [0], [0], [0], [0]],
    )
    assert_ties_match_oracle(points, None, [1, 4], metric="cosine")


def test_cosine_tie_pruning_allows_for_distances_corrected_to_one():
    """Each chord gives just over 1, so by its box alone every later leaf would seem too far."""
    points = np.column_stack([np.zeros(900), np.ones(900), 1e-12 * np.arange(900)])
    points[:450, 0] = 1e-200  # These share a column with the query, and so are not corrected.
    assert_all_searches_match_oracle(points, [[1.0, 0, 0]] * 8, [1, 3, 460], metric="cosine")


@pytest.mark.parametrize("zero_point_count", [0, 10_000])
def test_zero_rows_cost_a_tree_no_more_than_other_rows(zero_point_count):
    """The cost is the kernels' estimate, which counts the points that they measure."""
    rng = np.random.default_rng(0)
    points = np.vstack([np.zeros((zero_point_count, 3)), rng.normal(size=(20_000, 3))])
    index = accel.KDTree(points, metric="cosine")._searcher.index

    def estimate_cost(queries):
        search = index.create_job(Matrix.from_rows(queries, 3), SearchRequest())
        search.find_nearest(3)
        return search.job.cost / len(queries)

    full_scan_cost = lib.tk_estimate_scan_cost(lib.TK_BRUTE_FORCE, len(points), 3)
    assert estimate_cost([[0, 0, 0]] * 300) < full_scan_cost / 10
    assert estimate_cost([[0.6, 0.8, 0]] * 300) < full_scan_cost / 10


def make_covariance(feature_count, correlation):
    return 9 * (np.eye(feature_count) * (1 - correlation) + correlation)


@pytest.mark.parametrize("offset", [1e9, 1e13, 1.7e15, 1e18])
@pytest.mark.parametrize("key", ["V", "VI"])
@pytest.mark.parametrize(("feature_count", "correlation"), [(1, 0), (4, 0.5), (11, 1 - 1e-9)])
def test_mahalanobis_search_is_exact_far_from_the_center(offset, key, feature_count, correlation):
    """Most points are at `offset`. Whitening rounds the others apart, or onto one another."""
    rng = np.random.default_rng(feature_count)
    points = rng.integers(0, 40, (300, feature_count)) / 8
    points[:200] += offset
    queries = rng.integers(0, 40, (9, feature_count)) / 8
    params = {key: make_covariance(feature_count, correlation)}
    options = {"metric": "mahalanobis", "metric_params": params}
    assert_all_searches_match_oracle(points, queries, [1, 4, 40], **options)
    expected = select_nearest(compute_rankings(points, queries, **options), 4)
    traces = [reference.KDTree(points, **options).trace_query(query, 4) for query in queries]
    assert to_bits([trace.distances for trace in traces]) == to_bits(expected[0])


def test_mahalanobis_search_is_exact_for_a_query_at_the_center():
    """The points tie but for rounding, which an ill-conditioned matrix makes large."""
    covariance = make_covariance(4, 1 - 1e-11)
    directions = np.random.default_rng(0).normal(size=(150, 4))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    points = directions @ np.linalg.cholesky(covariance).T
    options = {"metric": "mahalanobis", "metric_params": {"V": covariance}}
    queries = np.full((8, 4), 1e-13)
    assert_all_searches_match_oracle(np.vstack([points, -points]), queries, [1, 7, 99], **options)


def test_mahalanobis_search_is_exact_when_the_matrix_is_too_ill_conditioned_to_prune():
    """Every pivot is 1, but the entries of the factor's inverse double with each row."""
    lower = np.eye(40) - np.tri(40, k=-1)
    options = {"metric": "mahalanobis", "metric_params": {"VI": lower @ lower.T}}
    points = np.random.default_rng(0).normal(size=(60, 40)) @ np.linalg.inv(lower)
    assert_all_searches_match_oracle(points[8:], points[:8], [1, 5], **options)
