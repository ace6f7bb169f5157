"""The shortcuts for small batches give the reference's results and errors."""

import math
from fractions import Fraction

import numpy as np
import pytest

import accel
from accel._backend import index as c_index
from tests.support.assertions import assert_backends_equal, assert_outcomes_equal
from tests.support.bits import to_bits
from tests.support.generators import make_gaussian_points, make_lattice_points, make_noisy_labels

POINTS = make_gaussian_points(60, 3)
QUERIES = np.array(make_gaussian_points(6, 3, seed=1)) * 3

TRAINING_SETS = {
    "no ties": make_gaussian_points(100, 3),
    "ties": make_lattice_points(100, 3),
    "grouped duplicates": make_lattice_points(600, 3),
    "fewer groups than k": [[x % 2, 0, 0] for x in range(300)],
}


@pytest.fixture
def forbid_jobs(monkeypatch):
    monkeypatch.setattr(c_index.CIndex, "create_job", lambda *_: pytest.fail("a job was created"))


@pytest.mark.parametrize("index_name", ["KDTree", "LinearScan"])
@pytest.mark.parametrize("rows", [0, slice(1), slice(2), slice(None), slice(None, None, -2)])
def test_small_queries_need_no_job(index_name, rows, forbid_jobs):
    tables = [QUERIES.astype(dtype)[rows] for dtype in ("f8", "f4", "i8")]
    tables += [np.asfortranarray(QUERIES)[rows], QUERIES[rows].tolist()]
    assert_backends_equal(
        lambda knn: [getattr(knn, index_name)(POINTS).query(queries, 4) for queries in tables]
    )


@pytest.mark.parametrize("name", TRAINING_SETS)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_small_predictions_need_no_job(name, weights, distance_ties, forbid_jobs):
    points, queries = TRAINING_SETS[name], make_lattice_points(9, 3, seed=1)
    labels, targets = make_noisy_labels(points), make_gaussian_points(len(points), 2)
    options = {"weights": weights, "distance_ties": distance_ties}

    def predict(knn):
        voting_options = {"class_weight": "balanced", "tie_break": "nearest", "scale": "minmax"}
        classifier = knn.KNeighborsClassifier(4, **options, **voting_options).fit(points, labels)
        regressor = knn.KNeighborsRegressor(4, **options).fit(points, targets)
        methods = classifier.predict, classifier.predict_proba, regressor.predict
        return [method(queries[:count]) for method in methods for count in (1, 9)]

    assert_backends_equal(predict)


def test_small_prediction_counts_more_ties_than_a_search_stores():
    points = np.vstack([np.eye(300), -np.eye(300)])
    model = accel.KNeighborsRegressor(1).fit(points, np.arange(600.0))
    assert model.predict(np.zeros((1, 300))).tolist() == [299.5]


def test_result_is_not_overwritten_by_the_next_query():
    tree = accel.KDTree(POINTS)
    first = tree.query(QUERIES[:2], 3)
    expected = to_bits(first)
    tree.query(QUERIES[2:4], 3)
    assert to_bits(first) == expected


@pytest.mark.parametrize(
    "queries",
    [
        QUERIES.astype(">f8"),
        QUERIES.astype("i2"),
        QUERIES.astype(object),
        QUERIES.astype(complex),
        QUERIES.astype("i8").astype("M8[s]"),
        QUERIES[:, :2],
        QUERIES.reshape(2, 3, 3),
        QUERIES[:0],
        np.array(1.0),
        np.array([[0, 0, 0], [0, math.nan, 0]]),
        [],
        [[]],
        [[0, 0, 0], [0, 0]],
        [[0, 0, 0], [0, 0, 1e301]],
        [[0, 0, 0], [0, 0, 10**400]],
        [[0, 0, 0], {0, 1, 2}],
        [[0, 0, 0], [0, 0, np.complex128(1)]],
        [[0, 0, 0], [0, 0, np.float64("inf")]],
        [[0, 0, 0], [0, Fraction(1, 3), np.float32(0.1)]],
        [0, 0, np.str_("1")],
        [0, 0, np.timedelta64(1, "ns")],
    ],
)
def test_unusual_queries_have_the_references_outcome(queries):
    assert_outcomes_equal(lambda knn: knn.KDTree(POINTS).query(queries, 2))
    assert_outcomes_equal(lambda knn: knn.NearestNeighbors().fit(POINTS).kneighbors(queries))


@pytest.mark.parametrize("k", [0, -1, 60, 61, 10**30, True, 1.0, np.int64(2), [1]])
def test_unusual_k_has_the_references_outcome(k):
    accel.KDTree(POINTS).query(QUERIES, 1)
    assert_outcomes_equal(lambda knn: knn.KDTree(POINTS).query(QUERIES, k))
