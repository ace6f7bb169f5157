"""`KNeighborsRegressor`: weighted means and R²."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import r2_score

from tests.support.bits import to_bits
from tests.support.generators import make_column, make_gaussian_points

POINTS_1D = make_column([1, 2, 4, 8])


def test_prediction_is_the_mean_of_the_nearest_targets(knn, algorithm):
    model = knn.KNeighborsRegressor(2, algorithm=algorithm).fit(POINTS_1D, [10, 20, 50, 90])
    assert to_bits(model.predict([[0], [7]])) == to_bits([15.0, 70.0])
    assert model.predict() == [35, 30, 15, 35]


def test_targets_are_summed_nearest_first_without_compensation(knn):
    model = knn.KNeighborsRegressor(4).fit(POINTS_1D, [2**53, 1, 1, 0])
    assert model.predict([[0], [9]]) == [2**53 / 4, (2**53 + 2) / 4]


def test_neighbors_at_distance_zero_receive_all_the_weight(knn, algorithm):
    model = knn.KNeighborsRegressor(3, weights="distance", algorithm=algorithm)
    assert model.fit(make_column([2, 2, 5]), [10, 20, 99]).predict([[2]]) == [15]


def test_weights_near_distance_zero_do_not_overflow(knn, algorithm):
    model = knn.KNeighborsRegressor(2, weights="distance", algorithm=algorithm)
    assert model.fit(make_column([1e-308, 3e-308]), [10, 20]).predict([[0]]) == [
        approx(12.5, rel=1e-14)
    ]


def test_large_weights_times_large_targets_do_not_overflow(knn):
    model = knn.KNeighborsRegressor(2, weights=lambda d: [[1e308, 1e308]])
    assert model.fit(POINTS_1D, [1e300, 5e299, 0, 0]).predict([[0]]) == [approx(7.5e299)]


def test_prediction_shape_follows_the_target_shape(knn):
    model = knn.KNeighborsRegressor(2)
    assert model.fit(POINTS_1D, [[1, 10], [3, 30], [0, 0], [0, 0]]).predict([[0]]) == [[2, 20]]
    assert model.fit(POINTS_1D, make_column([1, 3, 0, 0])).predict(np.zeros((3, 1))).shape == (3, 1)
    assert model.fit(POINTS_1D, np.array([1, 3, 0, 0])).predict(np.zeros((3, 1))).shape == (3,)


@pytest.mark.parametrize("output_count", [1, 3])
@pytest.mark.parametrize("sample_weight", [None, [0, 1, 2.5, 7] * 5])
def test_score_matches_scikit_learn_r2_score(knn, output_count, sample_weight):
    X, y = make_gaussian_points(40, 2), make_gaussian_points(40, output_count, seed=1)
    model = knn.KNeighborsRegressor().fit(X[:20], y[:20])
    expected = r2_score(y[20:], model.predict(X[20:]), sample_weight=sample_weight)
    assert model.score(X[20:], y[20:], sample_weight) == approx(expected, rel=1e-12)


@pytest.mark.parametrize("unit", [1, 1e290, 1e-290])
def test_r_squared_is_scale_invariant(knn, unit):
    model = knn.KNeighborsRegressor(1).fit(POINTS_1D[:2], [unit, 3 * unit])
    assert model.score(POINTS_1D[:2], [0, 4 * unit]) == approx(0.75)


def test_r_squared_ignores_rows_with_zero_sample_weight(knn):
    model = knn.KNeighborsRegressor(1).fit(POINTS_1D[:3], [1, 3, 0])
    assert model.score(POINTS_1D[:3], [0, 4, 1e300], sample_weight=[1, 1, 0]) == 0.75


def test_r_squared_of_constant_targets_is_one_if_exact_and_otherwise_zero(knn):
    model = knn.KNeighborsRegressor(1).fit(POINTS_1D, [0.1] * 4)
    assert (model.score(POINTS_1D, [0.1] * 4), model.score(POINTS_1D, [7] * 4)) == (1, 0)
