"""`find_neighbors`: the results of an index, and only the work that the queries repay."""

import math

import numpy as np
import pytest

import accel
from accel._backend.extension import lib
from accel._backend.index import CIndex
from tests.support import oracle
from tests.support.assertions import assert_rejected, compute_rankings
from tests.support.bits import to_bits
from tests.support.generators import make_gaussian_points, make_lattice_points
from tests.support.metrics import parametrize_metrics


@pytest.fixture
def built_indexes(monkeypatch):
    """Every `CIndex` that is created, in order."""
    indexes, initialize = [], CIndex.__init__

    def record_index(self, *args, **kwargs):
        initialize(self, *args, **kwargs)
        indexes.append(self)

    monkeypatch.setattr(CIndex, "__init__", record_index)
    return indexes


@parametrize_metrics()
@pytest.mark.parametrize("query_count", [0, 1, 60])
def test_result_is_the_definitions(knn, metric, query_count):
    points = metric.make_valid_points(make_lattice_points(40, 2))
    queries = metric.make_valid_points(make_gaussian_points(query_count, 2))
    expected = oracle.select_nearest(compute_rankings(points, queries, **metric.options), 5)
    assert to_bits(knn.find_neighbors(points, queries, 5, **metric.options)) == to_bits(expected)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1", "i8"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("query_count", [1, 9, 100])
def test_scan_in_place_equals_an_index_and_leaves_the_points_unchanged(dtype, metric, query_count):
    rows = np.random.default_rng(0).uniform(0, 200, (2100 + query_count, 33)).astype(dtype)
    points, queries, original = rows[:2100], rows[2100:], rows.tobytes()
    expected = accel.KDTree(points, metric=metric).query(queries, 4)
    assert to_bits(accel.find_neighbors(points, queries, 4, metric=metric)) == to_bits(expected)
    assert rows.tobytes() == original


def test_flat_query_gives_a_flat_row_and_either_array_gives_arrays(knn):
    points = [(0, 0), (3, 4), (6, 8)]
    assert knn.find_neighbors(points, (6, 8), 2) == ([0.0, 5.0], [2, 1])
    for arguments in [(np.array(points), [(6, 8)]), (points, np.array([(6, 8)]))]:
        assert knn.find_neighbors(*arguments)[1].tolist() == [[2]]


@pytest.mark.parametrize(("query_count", "builds_tree"), [(3, False), (3000, True)])
def test_tree_is_built_only_for_enough_queries(query_count, builds_tree, built_indexes):
    points = np.random.default_rng(0).random((5000, 3))
    accel.find_neighbors(points, points[:query_count])
    assert [index.kind == lib.TK_KD_TREE for index in built_indexes] == [builds_tree]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_points_are_scanned_in_the_callers_buffer(metric, built_indexes):
    points = np.random.default_rng(0).random((3000, 64), "f4")
    accel.find_neighbors(points, points[0], metric=metric)
    [index] = built_indexes
    assert np.shares_memory(np.asarray(index.borrowed_points.data), points)


@pytest.mark.parametrize(
    ("points", "queries", "k", "message"),
    [
        ([], [[1]], 1, "points has no rows"),
        ([[1], [math.nan]], [[1]], 1, "points: row 1, column 0 is NaN"),
        ([[1]], [[math.inf]], 1, "queries: row 0, column 0 is inf"),
        ([[1]], [[1, 2]], 1, "queries has 2 columns, but the points have 1"),
        ([[1]], [[1]], 2, "k is 2, more than the number of points (1)"),
    ],
)
def test_invalid_input_is_rejected(points, queries, k, message):
    assert_rejected(lambda knn: knn.find_neighbors(points, queries, k), ValueError, message)
