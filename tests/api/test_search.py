"""Every index returns the same result as sorting all points by (distance, index)."""

import copy
import math
import pickle
import random
import tracemalloc

import numpy as np
import pytest

from tests.support.assertions import compute_rankings
from tests.support.bits import to_bits
from tests.support.generators import make_column, make_gaussian_points, make_lattice_points
from tests.support.metrics import parametrize_metrics
from tests.support.oracle import (
    compute_minkowski_distance,
    count_within_radius,
    exclude_self,
    rank_points,
    select_nearest,
    select_within_radius,
    unzip_pairs,
)


@parametrize_metrics()
def test_search_results_are_sorted_by_distance_then_index(build_index, metric):
    points = make_lattice_points(50, 2) + [[x / 4, y] for x, y in make_gaussian_points(40, 2)]
    queries = [*make_lattice_points(3, 2, seed=1), [0.1, 0.2], points[70]]
    points, queries = map(metric.make_valid_points, (points, queries))
    rankings = compute_rankings(points, queries, **metric.options)
    index = build_index(points, **metric.options)
    for k in (1, 4, 17, len(points)):
        assert to_bits(index.query(queries, k)) == to_bits(select_nearest(rankings, k))
    for radius in (0, rankings[0][9][0], rankings[3][30][0], math.inf):
        expected = select_within_radius(rankings, radius)
        assert to_bits(index.query_radius(queries, radius)) == to_bits(expected)
        assert index.count_radius(queries, radius) == count_within_radius(rankings, radius)


@pytest.mark.parametrize("k", [1, 3, 39])
def test_query_self_excludes_a_point_by_index_and_not_its_duplicates(build_index, k):
    points = make_lattice_points(40, 2)
    rankings = exclude_self([rank_points(points, point) for point in points])
    assert to_bits(build_index(points).query_self(k)) == to_bits(select_nearest(rankings, k))


def test_ties_select_the_lower_index_for_every_k(build_index):
    index = build_index(make_column([1, -1] * 50))
    for k in range(1, 101):
        assert index.query([0], k) == ([1.0] * k, list(range(k)))


@pytest.mark.parametrize("feature_count", [1, 16, 128])
def test_large_offset_causes_no_cancellation(build_index, feature_count):
    padding = [0] * (feature_count - 1)
    index = build_index([[1.7e9 + x, *padding] for x in (7, 3, 1)])
    assert index.query([1.7e9, *padding], 3) == ([1, 3, 7], [2, 1, 0])


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("values", [(3e200, 1e200, 2e200), (3e-200, 1e-200, 2e-200)])
def test_extreme_coordinates_neither_overflow_nor_underflow(build_index, values, p):
    index = build_index(make_column(values), p=p)
    assert index.query([0], 2) == ([values[1], values[2]], [1, 2])
    assert index.query_radius([0], values[2]) == ([values[1], values[2]], [1, 2])


def test_distances_are_exact_at_the_limits_of_the_valid_range(build_index):
    index = build_index(make_column([1e300, -1e300, 5e-324, 0]))
    assert index.query([0], 4) == ([0, 5e-324, 1e300, 1e300], [3, 2, 0, 1])
    assert index.query([1e300], 4)[0][-1] == 2e300


def test_large_p_does_not_overflow(build_index):
    assert build_index([(30, 0), (10, 0), (20, 0)], p=400).query((0, 0), 2) == ([10, 20], [1, 2])


@parametrize_metrics()
def test_radius_equal_to_a_returned_distance_includes_that_neighbor(build_index, metric):
    points = metric.make_valid_points([[x / 4, y] for x, y in make_gaussian_points(120, 2)])
    index = build_index(points[:100], **metric.options)
    for query in points[100:]:
        distances, indices = index.query(query, 5)
        assert index.query_radius(query, distances[-1]) == (distances, indices)
        assert index.count_radius(query, math.nextafter(distances[-1], 0)) == 4


def test_count_radius_includes_distance_that_rounds_below_the_axis_offset(build_index):
    radius = compute_minkowski_distance([0], [4], p=3)
    assert radius < 4
    assert build_index(make_column([4, 4, 4, -4, -4, 9, -9]), p=3).count_radius([0], radius) == 5


def test_distinct_chords_with_equal_cosine_distance_tie(build_index):
    """The squares of these chord lengths underflow to 0."""
    index = build_index([[1, 3e-200], [1, 2e-200], [1, 1e-200], [0, 1]], metric="cosine")
    assert index.query([1, 0], 2) == ([0, 0], [0, 1])
    assert index.count_radius([1, 0], 0) == 3


def test_results_are_independent_of_batch_size_and_n_jobs(build_index):
    points, queries = make_lattice_points(100, 3), make_gaussian_points(40, 3)
    expected = unzip_pairs([rank_points(points, query)[:5] for query in queries])
    for n_jobs in (None, 1, 3, -1):
        index = build_index(points, n_jobs=n_jobs)
        assert index.query(queries, 5) == expected
        assert [index.query(query, 5) for query in queries] == list(zip(*expected))


def test_flat_query_returns_flat_results_and_keeps_the_k_axis(build_index):
    index = build_index([[0, 0], [3, 4]])
    assert to_bits(index.query([3, 4])) == to_bits(([0.0], [1]))
    assert to_bits(index.query([[3, 4]])) == to_bits(([[0.0]], [[1]]))
    assert to_bits(index.query_radius([0, 0], 5)) == to_bits(([0.0, 5.0], [0, 1]))
    assert to_bits(index.count_radius([0, 0], 5)) == 2
    assert [part.shape for part in index.query(np.zeros(2))] == [(1,), (1,)]
    assert [part.shape for part in index.query(np.zeros((1, 2)))] == [(1, 1), (1, 1)]


def test_empty_queries_return_empty_results(build_index):
    index = build_index([[0, 0], [3, 4]])
    assert index.query([], 2) == index.query_radius([], 1) == ([], [])
    assert index.count_radius([], 1) == []
    assert [part.shape for part in index.query(np.empty((0, 2)), 2)] == [(0, 2), (0, 2)]
    assert [part.shape for part in index.query_radius(np.empty((0, 2)), 1)] == [(0,), (0,)]


def test_query_radius_returns_an_empty_row_when_nothing_is_in_range(build_index):
    assert build_index([[0], [1]]).query_radius([[9], [0]], 0.5) == ([[], [0]], [[], [0]])


def test_count_radius_memory_is_independent_of_the_count(build_index):
    index, queries = build_index(make_gaussian_points(2000, 2)), make_gaussian_points(5, 2)
    peak_bytes = []
    for radius, expected_count in ((0.0, 1), (math.inf, 2000)):
        tracemalloc.start()
        assert index.count_radius(queries, radius) == [expected_count] * 5
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (
        peak_bytes[1] < peak_bytes[0] + 8000
    )  # One query's indices alone would take 16,000 bytes.


@pytest.mark.parametrize("convert", [np.array, copy.deepcopy], ids=["array", "lists"])
def test_index_copies_its_points(build_index, convert):
    points = make_gaussian_points(30, 2)
    input_points = convert(points)
    index = build_index(input_points)
    for row in input_points:
        row[:] = [0, 0]
    expected = unzip_pairs([rank_points(points, [1, 1])[:3]])
    assert to_bits(index.query([[1, 1]], 3)) == to_bits(expected)


def test_modifying_a_result_does_not_affect_later_results(build_index):
    index = build_index(np.array([[0.0], [1.0], [3.0]]))
    for result in index.query_self(1):
        result[:] = 7
    assert to_bits(index.query_self(1)) == to_bits(([[1.0], [1.0], [2.0]], [[1], [0], [1]]))


@parametrize_metrics()
@pytest.mark.parametrize(
    "make_copy",
    [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_copied_or_unpickled_index_returns_identical_results(build_index, make_copy, metric):
    points = metric.make_valid_points(make_lattice_points(60, 2))
    index = build_index(points, **metric.options)
    expected = to_bits([index.query([[1, 0.2]], 9), index.query_self(2)])
    index_copy = make_copy(index)
    assert type(index_copy) is type(index)
    del index
    assert len(index_copy) == 60
    assert to_bits([index_copy.query([[1, 0.2]], 9), index_copy.query_self(2)]) == expected


@pytest.mark.parametrize("k", [1, 7, 200])
def test_top_k_orders_by_value_and_then_index(knn, k):
    values = random.Random(0).choices([-2.5, -0.0, 0.0, 1, 1e300, 5e-324], k=200)
    expected = [i for _, i in sorted((value, i) for i, value in enumerate(values))[:k]]
    assert knn.top_k(values, k) == knn.top_k(iter(values), k) == expected
    assert to_bits(knn.top_k(np.array(values), k)) == expected


def test_pairwise_distances_returns_one_row_per_point_of_a(knn):
    A, B = make_gaussian_points(5, 3), make_gaussian_points(9, 3, seed=1)
    assert to_bits(knn.pairwise_distances(A, B)) == to_bits(
        [[compute_minkowski_distance(a, b) for b in B] for a in A]
    )
    assert to_bits(knn.pairwise_distances(A)) == to_bits(
        [[compute_minkowski_distance(a, b) for b in A] for a in A]
    )
    assert knn.pairwise_distances([], B) == []


def test_nearest_neighbors_searches_by_k_and_by_radius(knn, algorithm):
    model = knn.NearestNeighbors(2, radius=1.5, algorithm=algorithm).fit(make_column([0, 0, 1, 5]))
    assert model.kneighbors([[4]]) == ([[1, 3]], [[3, 2]])
    assert model.kneighbors([[4]], 3, return_distance=False) == [[3, 2, 0]]
    assert model.kneighbors(n_neighbors=1) == ([[0], [0], [1], [4]], [[1], [0], [0], [2]])
    assert model.radius_neighbors([[1.5]]) == ([[0.5, 1.5, 1.5]], [[2, 0, 1]])
    assert model.radius_neighbors([[1.5]], 0.5, return_distance=False) == [[2]]
    assert model.radius_neighbors() == ([[0, 1], [0, 1], [1, 1], []], [[1, 2], [0, 2], [0, 1], []])


@pytest.mark.parametrize("convert", [list, np.array], ids=["lists", "arrays"])
@pytest.mark.parametrize("k", [1, 5, 60])
def test_merged_shards_match_a_single_index(knn, convert, k):
    points, queries = make_lattice_points(60, 2), make_lattice_points(8, 2, seed=1)
    shards = [points[:2], points[2:35], points[35:36], points[36:]]
    results = [knn.KDTree(shard).query(convert(queries), min(k, len(shard))) for shard in shards]
    merged = knn.merge_neighbors(results, map(len, shards), k)
    assert to_bits(merged) == to_bits(
        unzip_pairs([rank_points(points, query)[:k] for query in queries])
    )
    assert type(merged[1]) is type(convert([]))


def test_merged_indices_above_int32_do_not_overflow(knn):
    results = [([[2.0]], [[7]]), ([[3.0]], [[0]]), ([[1.0]], [[2**31 - 2]])]
    assert knn.merge_neighbors(results, [2**31 - 1] * 3, 1) == ([[1]], [[3 * 2**31 - 4]])


def test_merging_empty_results_returns_empty_results(knn):
    assert knn.merge_neighbors([([], []), ([], [])], [3, 3], 2) == ([], [])
