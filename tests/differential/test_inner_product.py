"""The inner product: its definition, its embedding's bound, and ties at negative distances."""

import math
import pickle

import numpy as np
import pytest

import reference
from tests.support import oracle
from tests.support.accel_variants import iterate_scans, iterate_simd_levels
from tests.support.assertions import (
    assert_backends_equal,
    assert_index_matches_rankings,
    assert_rejected,
)
from tests.support.bits import to_bits
from tests.support.generators import make_lattice_points, make_noisy_labels

METRIC = {"metric": "inner_product"}
RANDOM = np.random.default_rng(0)
POINTS, QUERIES = RANDOM.normal(size=(150, 9)), RANDOM.normal(size=(9, 9))

CASES = {
    "gaussian": (POINTS, QUERIES),
    "mixed norms": (POINTS * 10 ** RANDOM.uniform(-9, 9, (150, 1)), QUERIES),
    "positive distances": (abs(POINTS), -abs(QUERIES)),
    "lattice": (POINTS.round(), QUERIES.round()),
    "zero rows": (POINTS * (POINTS[:, :1] > 0), QUERIES * (QUERIES[:, :1] > 0)),
    "all zero": (POINTS * 0, QUERIES),
    # Embedded distances are near 0 here, where rounding errors alone decide their order.
    "parallel": (QUERIES[0] + POINTS * 1e-15, QUERIES[0] + QUERIES * 1e-15),
    "almost parallel": (QUERIES[0] + POINTS * 1e-8, QUERIES[0] + QUERIES * 1e-8),
    "opposite": (QUERIES[0] + POINTS * 1e-15, QUERIES * 1e-15 - QUERIES[0]),
    **{
        f"scales {a:g} and {b:g}": (POINTS * a, QUERIES * b)
        for a, b in [(1e149, 1e149), (1e149, 1e-135), (1e-135, 1e-135), (1e-162, 1), (1, 1e-320)]
    },
}


def compute_distance(a, b):
    return -oracle.sum_sequentially(x * y for x, y in zip(a, b)) + 0.0


@pytest.mark.parametrize("name", CASES)
def test_inner_product_is_exact(name):
    points, queries = (rows.tolist() for rows in CASES[name])
    rankings = [oracle.rank_points(points, query, compute_distance) for query in queries]
    ks = [1, 7, 150]
    assert_index_matches_rankings(reference.LinearScan(points, **METRIC), queries, rankings, ks)
    for _ in iterate_simd_levels():
        for index in iterate_scans(points, **METRIC):
            assert_index_matches_rankings(index, queries, rankings, ks)
    distances = assert_backends_equal(lambda knn: knn.pairwise_distances(queries, points, **METRIC))
    assert to_bits(distances) == to_bits(
        [[compute_distance(q, p) for p in points] for q in queries]
    )


def test_largest_product_comes_first_and_radii_may_be_negative(knn):
    index = pickle.loads(pickle.dumps(knn.LinearScan([(1, 0), (3, 1), (0, 5), (-2, 0)], **METRIC)))
    assert to_bits(index.query((1, 0), 4)) == to_bits(([-3.0, -1.0, 0.0, 2.0], [1, 0, 2, 3]))
    assert [index.count_radius((1, 0), r) for r in (-math.inf, -3.5, -1, math.inf)] == [0, 0, 2, 4]
    assert index.query_self(1) == ([[-3.0], [-5.0], [-5.0], [0.0]], [[1], [2], [1], [2]])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("gap", "expected"), [(2**-41, 15), (2**-39, 10)])
def test_tie_tolerance_is_relative_to_the_magnitude(knn, sign, gap, expected):
    points = [[sign], [sign - gap], [-5]]
    model = knn.KNeighborsRegressor(1, **METRIC).fit(points, [10, 20, 90])
    assert model.predict([[1]]) == [expected]
    # With k = 2, the same two points share the last tier only if they tie.
    model.set_params(n_neighbors=2, weights=lambda rows: [[1, 0]])
    assert model.predict([[1]]) == [expected]


def test_leave_one_out_keeps_ties_of_a_point_that_is_not_among_its_nearest(knn):
    model = knn.KNeighborsRegressor(1, **METRIC).fit([[1, 0], [4, 1], [4, -2]], [0, 10, 20])
    assert model.predict() == [15, 20, 10]


@pytest.mark.parametrize("row_count", [40, 400])
@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_estimators_are_identical_on_tied_data(row_count, distance_ties, tmp_path):
    points, queries = make_lattice_points(row_count, 2), make_lattice_points(20, 2, seed=1)
    labels, options = make_noisy_labels(points), {"distance_ties": distance_ties, **METRIC}

    def run_estimators(knn):
        model = knn.KNeighborsClassifier(algorithm="ball_tree", **options).fit(points, labels)
        knn.save(model, tmp_path / "model")
        probabilities = knn.load(tmp_path / "model").predict_proba(queries), model.predict_proba()
        reduced = [method(points, labels, **options) for method in (knn.edit, knn.condense)]
        return probabilities, reduced, knn.find_neighbors(points, queries, 3, **METRIC)

    assert_backends_equal(run_estimators)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda knn: knn.KDTree([[1]], **METRIC), "use LinearScan"),
        (lambda knn: knn.NearestNeighbors(algorithm="kd_tree", **METRIC).fit([[1]]), "LinearScan"),
        (lambda knn: knn.distance([1e200], [1e200], **METRIC), "could overflow"),
        (lambda knn: knn.LinearScan([[1]], **METRIC).query([-1e151]), "row 0, column 0 is -1e+151"),
        (lambda knn: knn.LinearScan([[1]], **METRIC).query_radius([1], math.nan), "r must be"),
        (
            lambda knn: knn.KNeighborsRegressor(1, weights="distance", **METRIC).fit([[1]], [1]),
            "weights='distance' cannot be used",
        ),
        (
            lambda knn: (
                knn.KNeighborsRegressor(1, **METRIC)
                .fit([[1]], [1])
                .set_params(weights="distance")
                .predict([[1]])
            ),
            "weights='distance' cannot be used",
        ),
    ],
)
def test_unsupported_use_is_rejected(operation, message):
    assert_rejected(operation, ValueError, message)
