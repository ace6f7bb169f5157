"""Inputs that another thread overwrites after their validation. `make sanitize` runs these too."""

import math
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import accel
from accel._backend.c_backend import CBackend
from reference._core.backend import DistanceSpec, IndexOptions, SearchRequest, SearchResult
from reference._core.matrix import Matrix
from tests.support.accel_variants import iterate_accel_indexes, iterate_simd_levels

INVALID_VALUES = [math.nan, math.inf, -math.inf, 1.7e308]
MESSAGE = "modified during the call"


def to_matrix(array):
    return Matrix.from_buffer(array, "d", *array.shape)


def assert_result_is_valid(result, point_count, k):
    assert all(0 <= index < point_count for index in result.indices.data)
    assert result.offsets is None or min(np.diff(result.offsets.data)) >= k


@pytest.mark.parametrize("value", INVALID_VALUES)
@pytest.mark.parametrize("p", [1, 2, 3])
def test_search_returns_valid_indices_for_unvalidated_queries(value, p):
    rng = np.random.default_rng(0)
    points, queries = rng.integers(0, 4, (300, 5)), rng.random((24, 5))
    queries[rng.random(queries.shape) < 0.2] = queries[-1] = value
    for index in iterate_accel_indexes(points, p=p):
        for request in (
            SearchRequest(k=1),
            SearchRequest(k=5, include_ties=True),
            SearchRequest(k=40),
            SearchRequest(radii=Matrix.from_column([2.0])),
        ):
            result = index._searcher.index.run_search(to_matrix(queries), request)
            assert_result_is_valid(result, len(points), request.k or 0)


@pytest.mark.parametrize("value", INVALID_VALUES)
@pytest.mark.parametrize("fraction", [0.01, 0.6, 1])
def test_index_over_unvalidated_points_gives_valid_indices_or_an_error(value, fraction):
    rng = np.random.default_rng(0)
    points, queries = rng.random((2100, 9)), to_matrix(rng.random((9, 9)))
    points[rng.random(points.shape) < fraction] = value
    for _ in iterate_simd_levels():
        for algorithm, p in [("tree", 2), ("scan", 2), ("scan", 1), ("auto", 2)]:
            spec, options = DistanceSpec("minkowski", p), IndexOptions(algorithm)
            try:
                index = CBackend().build_index(to_matrix(points), spec, options)
                if index.deferred_codes:
                    index.deferred_codes.build_codes(1, False)
                result = index.run_search(queries, SearchRequest(k=3, include_ties=True))
            except RuntimeError as error:
                assert MESSAGE in str(error)
            else:
                assert_result_is_valid(result, len(points), 3)


@pytest.mark.parametrize(
    "request_options",
    [{"k": 1, "include_ties": True}, {"radii": Matrix.from_column([1.0])}],
    ids=["ties", "radius"],
)
def test_queries_modified_between_two_passes_are_an_error(request_options):
    for index in iterate_accel_indexes(np.full((700, 4), 0.5)):
        queries = np.full((9, 4), 0.25)
        request = SearchRequest(check_size=lambda _, q=queries: q.fill(9.5), **request_options)
        with pytest.raises(RuntimeError, match=MESSAGE):
            index._searcher.index.run_search(to_matrix(queries), request)


def test_top_k_of_unvalidated_values_is_an_error_if_too_few_are_numbers():
    values = np.full((1000, 1), math.nan)
    values[::100] = 1
    for _ in iterate_simd_levels():
        assert list(CBackend().select_top_k(to_matrix(values), 3).data) == [0, 100, 200]
        with pytest.raises(RuntimeError, match=MESSAGE):
            CBackend().select_top_k(to_matrix(values), 11)


@pytest.mark.parametrize("value", INVALID_VALUES)
def test_merge_of_unvalidated_distances_takes_each_neighbor_once(value):
    indices = Matrix.from_rows([[0, 1]], 2, "q")
    shards = [SearchResult(Matrix.from_rows([row], 2), indices) for row in ([value] * 2, [1, 2])]
    for ordered_shards in (shards, shards[::-1]):
        merged = CBackend().merge_neighbors(ordered_shards, [0, 2], 4)
        assert sorted(merged.indices.data) == [0, 1, 2, 3]


@contextmanager
def overwrite_concurrently(array):
    """Alternate the contents of `array` between valid and invalid values, in another thread."""
    original, is_finished = array.copy(), threading.Event()

    def overwrite_array():
        while not is_finished.is_set():
            for contents in (math.nan, original, original, 1e30, original, original):
                np.copyto(array, contents)

    thread = threading.Thread(target=overwrite_array)
    thread.start()
    try:
        yield
    finally:
        is_finished.set()
        thread.join()


@pytest.mark.parametrize("feature_count", [2, 20])
def test_public_functions_return_valid_indices_during_concurrent_writes(feature_count):
    rows = np.random.default_rng(0).random((3000, feature_count))
    labels, row_indices = np.arange(3000) % 3, np.arange(3000)
    tree, scan = accel.KDTree(rows), accel.LinearScan(rows)
    classifier = accel.KNeighborsClassifier(weights="distance").fit(rows, labels)
    shard = rows[:, :1], np.zeros((3000, 1))
    operations = [
        lambda: tree.query(rows, 3)[1],
        lambda: scan.query(rows, 3)[1],
        lambda: np.concatenate(tree.query_radius(rows[:300], 0.1)[1]),
        lambda: accel.KDTree(rows).query_self(2)[1],
        lambda: accel.LinearScan(rows).query(np.ones((9, feature_count)), 2)[1],
        lambda: accel.find_neighbors(rows, np.ones((1, feature_count)), 2)[1],
        lambda: accel.find_neighbors(rows, np.ones((90, feature_count)), 2)[1],
        lambda: classifier.predict(rows),
        lambda: accel.condense(rows[:300], labels[:300]),
        lambda: accel.top_k(rows.ravel()[:3000], 50),
        lambda: accel.merge_neighbors([shard, shard], [1, 1], 2)[1],
    ]
    with overwrite_concurrently(rows):
        for operation in operations * 10:
            with suppress(ValueError, RuntimeError):
                assert np.isin(operation(), row_indices).all()
