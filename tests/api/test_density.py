"""`KNeighborsDensity`: the estimate from the ball whose radius is the k-th distance."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.stats import multivariate_normal

from tests.support.generators import make_column, make_gaussian_points


@pytest.mark.parametrize(
    ("p", "feature_count", "unit_ball_volume"),
    [
        (1.7, 1, 2),
        (1, 2, 2),
        (2, 2, math.pi),
        (4, 2, 3.708149354602744),  # The area enclosed by x⁴ + y⁴ = 1.
        (1, 3, 4 / 3),
        (2, 3, 4 / 3 * math.pi),
        (math.inf, 3, 8),
    ],
)
def test_density_is_k_divided_by_n_times_the_ball_volume(knn, p, feature_count, unit_ball_volume):
    X = [[x] + [0] * (feature_count - 1) for x in (1, 2, 5, 9, 20)]
    log_densities = knn.KNeighborsDensity(3, p=p).fit(X).score_samples([[0] * feature_count])
    assert log_densities == [approx(math.log(3 / (5 * unit_ball_volume * 5**feature_count)))]


def test_784_dimensions_do_not_overflow(knn):
    log_volume = 392 * math.log(math.pi) - math.log(math.factorial(392)) + 784 * math.log(2800)
    assert knn.KNeighborsDensity(1).fit([[100] * 784]).score_samples([[0] * 784]) == [
        approx(-log_volume)
    ]


def test_density_is_infinite_where_the_kth_distance_is_zero(knn):
    log_densities = knn.KNeighborsDensity(2).fit(make_column([0, 0, 4])).score_samples([[0], [4]])
    assert log_densities == [math.inf, approx(math.log(2 / (3 * 8)))]


def test_score_samples_without_queries_is_leave_one_out(knn):
    X = make_gaussian_points(12, 2)
    model = knn.KNeighborsDensity(3)
    expected = [model.fit(X[:i] + X[i + 1 :]).score_samples([X[i]])[0] for i in range(12)]
    assert model.fit(X).score_samples() == expected


COVARIANCE = np.array([[400, 0.8], [0.8, 0.01]])


@pytest.mark.parametrize(
    "options",
    [
        {"scale": "standard"},
        {"scale": "minmax", "p": 1},
        {"scale": "standard", "p": math.inf},
        {"metric": "mahalanobis"},
        {"metric": "mahalanobis", "scale": "minmax"},
        {"metric": "mahalanobis", "metric_params": {"V": COVARIANCE}},
        {"metric": "mahalanobis", "metric_params": {"VI": np.linalg.inv(COVARIANCE)}},
    ],
    ids=lambda options: "-".join(map(str, options.values()))[:24],
)
def test_estimate_approximates_a_known_density_in_the_original_units(knn, options):
    distribution = multivariate_normal([7, -3], COVARIANCE, seed=0)
    X, queries = distribution.rvs(3000), distribution.rvs(100)
    model = knn.KNeighborsDensity(50, **options).fit(X)
    errors = model.score_samples(queries) - distribution.logpdf(queries)
    assert abs(np.median(errors)) < 0.07
    assert np.median(abs(errors)) < 1 / math.sqrt(50)  # The standard error of one estimate.


def test_constant_column_does_not_count_as_a_dimension_when_scaled(knn):
    X = np.array(make_gaussian_points(30, 2))
    model = knn.KNeighborsDensity(scale="standard")
    expected = model.fit(X).score_samples()
    assert model.fit(np.insert(X, 1, 7, axis=1)).score_samples() == approx(expected)


@pytest.mark.parametrize("key", ["V", "VI"])
@pytest.mark.parametrize("constant_column", [0, 1])
def test_correlated_constant_column_reduces_the_ball_to_an_interval(knn, key, constant_column):
    X = np.insert(np.array([[0.0], [4.0], [10.0]]), constant_column, 7, axis=1)
    params = {key: [[2, 1], [1, 2]]}
    model = knn.KNeighborsDensity(1, scale="minmax", metric="mahalanobis", metric_params=params)
    assert model.fit(X).score_samples() == approx(np.log(1 / (2 * np.array([8, 8, 12]))))
