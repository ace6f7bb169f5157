"""Searches that include the ties of the k-th neighbor, and the size checks of ragged results."""

import math
from array import array
from itertools import pairwise

import numpy as np
import pytest

import accel
import reference
from reference._core.backend import SearchRequest
from reference._core.matrix import Matrix
from tests.support.accel_variants import force_multithreading, iterate_accel_indexes
from tests.support.assertions import compute_rankings
from tests.support.bits import to_bits
from tests.support.distributions import DISTRIBUTIONS, make_points_and_queries
from tests.support.metrics import parametrize_metrics
from tests.support.oracle import exclude_self, select_nearest_with_ties

MAX_STORED_TIE_COUNT = 512  # MAX_TIE_COUNT in accel/c/search/job.h


def search_backend(index, queries, request):
    """Return the backend's rows of (distances, indices). `queries=None` means the points."""
    searcher = index._searcher
    if queries is None:
        rows, request = searcher.index.get_points(), request._replace(self_start=0)
    else:
        matrix = Matrix.from_rows(queries, len(queries[0]))
        rows = searcher.space.transform_points(searcher.backend, matrix, "queries")
    distances, indices, offsets = searcher.index.run_search(rows, request)
    if offsets is None:
        return distances.to_rows(), indices.to_rows()
    bounds = list(pairwise(offsets.data))
    return tuple([matrix.data[a:b].tolist() for a, b in bounds] for matrix in (distances, indices))


def iterate_all_indexes(points, **options):
    yield from iterate_accel_indexes(points, **options)
    yield reference.KDTree(points, **options)
    yield reference.LinearScan(points, **options)


def assert_ties_match_oracle(points, queries, ks, n_jobs=1, **options):
    rankings = compute_rankings(points, points if queries is None else queries, **options)
    rankings = exclude_self(rankings) if queries is None else rankings
    expected = {k: to_bits(select_nearest_with_ties(rankings, k)) for k in ks}
    for index in iterate_all_indexes(points, **options):
        for k in ks:
            request = SearchRequest(k=k, include_ties=True, n_jobs=n_jobs)
            assert to_bits(search_backend(index, queries, request)) == expected[k], f"{k=}"


@parametrize_metrics(lambda metric: metric.is_builtin)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_ties_match_oracle_on_every_distribution(distribution, metric):
    for shape in [(200, 2), (100, 7)]:
        points, queries = map(
            metric.make_valid_points, make_points_and_queries(distribution, *shape)
        )
        assert_ties_match_oracle(points, queries, [1, 5, 40], **metric.options)


@pytest.mark.parametrize("distribution", ["gaussian", "tenths", "duplicates"])
def test_ties_exclude_self_in_several_threads(distribution, monkeypatch):
    force_multithreading(monkeypatch)
    points, _ = make_points_and_queries(distribution, 90, 4)
    assert_ties_match_oracle(points, None, [1, 3, 89], n_jobs=3)


@pytest.mark.parametrize("p", [1, 2, 3, 32, math.inf])
@pytest.mark.parametrize("far_point_count", [0, 100])
def test_tie_radius_is_inclusive_to_the_last_bit(p, far_point_count):
    """The points on the boundary come last, when the nearest has already set the threshold."""
    lengths = [1, *range(2, 2 + far_point_count), 1 + 2**-40, 1 + 2**-40 + 2**-52]
    points = np.outer(lengths, [1, 0, 0, 0]) * np.resize([[1], [-1]], (len(lengths), 1))
    assert_ties_match_oracle(points, np.zeros((9, 4)), [1], p=p)


@pytest.mark.parametrize("extra_count", [-1, 0, 1, 2, 700])
def test_rows_are_complete_around_the_limit_of_stored_ties(extra_count):
    copies = np.ones((3 + MAX_STORED_TIE_COUNT + extra_count, 4))
    points = np.vstack([copies, np.random.default_rng(0).normal(5, 1, (40, 4))])
    assert_ties_match_oracle(points, np.repeat([[1.0] * 4, [0] * 4, [5] * 4], 3, axis=0), [1, 3])


@pytest.mark.parametrize("nearest_length", [0.5, 1 - 2**-41, 1 - 2**-39])
def test_dropped_ties_are_recovered_if_they_tie_with_a_later_nearest_point(nearest_length):
    lengths = [1] * (2 * MAX_STORED_TIE_COUNT) + [nearest_length] * 30
    assert_ties_match_oracle(np.outer(lengths, [1, 0, 0, 0]), np.zeros((9, 4)), [1, 4])


@pytest.mark.parametrize("index_class", ["KDTree", "LinearScan"])
@pytest.mark.parametrize(
    "request_options",
    [{"k": 1, "include_ties": True}, {"radii": Matrix.from_column([1e40])}],
    ids=["ties", "radius"],
)
def test_search_stops_once_check_size_refuses_the_running_total(knn, index_class, request_options):
    """At 1e30 all the points tie, so the whole result would have 4e9 neighbors."""
    totals = array("q")

    def check_size(total):
        totals.append(total)
        if total > 10**5:
            raise MemoryError

    index = getattr(knn, index_class)(np.random.default_rng(0).random((20_000, 2)))
    request = SearchRequest(check_size=check_size, **request_options)
    with pytest.raises(MemoryError):
        search_backend(index, [[1e30, 1e30]] * 200_000, request)
    assert max(totals) < 4e9 / 4


def test_query_radius_is_not_refused_when_few_queries_have_many_neighbors(monkeypatch):
    """Extrapolating from the queries near the cluster would exceed the limit."""
    monkeypatch.setattr("reference._core.limits.get_available_memory", lambda *_: 2**28)
    points = np.random.default_rng(0).random((30_000, 2)) * 1e-6
    queries = np.full((16_000, 2), 9.0)
    queries[::1000] = 0
    _, indices = accel.KDTree(points).query_radius(queries, 1)
    assert sum(map(len, indices)) == 16 * 30_000
