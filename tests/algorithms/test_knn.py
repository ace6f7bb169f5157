"""The library's estimators and `edit` agree with the one-page versions that a learner reads."""

import pytest

from reference import reduction
from reference.knn import predict_label, predict_value
from reference.regression import accumulate_means, compute_weighted_mean
from tests.support.generators import make_gaussian_points, make_lattice_points, make_noisy_labels

CASES = [(make_gaussian_points, "average"), (make_lattice_points, "first")]


@pytest.mark.parametrize(("make_points", "distance_ties"), CASES)
@pytest.mark.parametrize("k", [1, 4, 15])
def test_estimators_equal_the_tutorial_functions(knn, make_points, distance_ties, k):
    points, queries = make_points(60, 3), make_points(25, 3, seed=1)
    labels, targets = make_noisy_labels(points), list(range(60))
    classifier = knn.KNeighborsClassifier(k, distance_ties=distance_ties).fit(points, labels)
    assert classifier.predict(queries) == [predict_label(points, labels, q, k) for q in queries]
    regressor = knn.KNeighborsRegressor(k, distance_ties=distance_ties).fit(points, targets)
    assert regressor.predict(queries) == [predict_value(points, targets, q, k) for q in queries]
    kept_rows = knn.edit(points, labels, k, distance_ties=distance_ties)
    assert kept_rows == reduction.edit(points, labels, k)


def test_running_means_equal_the_mean_of_each_prefix():
    targets, weights = zip(*((x, abs(y)) for x, y in make_gaussian_points(20, 2)))
    expected = [compute_weighted_mean(targets[:k], weights[:k]) for k in (1, 2, 9, 20)]
    assert list(accumulate_means(targets, weights, [1, 2, 9, 20])) == expected
