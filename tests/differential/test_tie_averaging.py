"""Votes, means and reductions over tied and duplicate points are identical in both packages."""

import random

import pytest

from tests.support.assertions import assert_backends_equal
from tests.support.bits import to_bits


def make_categorical_case(seed):
    """Return (points, labels, targets, queries), with or without enough duplicates to group."""
    rng = random.Random(seed)
    row_count, feature_count = rng.choice([30, 280]), rng.choice([1, 2, 5])
    near_ties = (0, *(1 + step * 0.6 * 2**-40 for step in range(5)), 3)  # a chain of them
    levels = [(0.0, -0.0, 1), (0.1, 0.2, 0.3, 0.4), near_ties][seed // 3 % 3]
    points = [rng.choices(levels, k=feature_count) for _ in range(row_count + 15)]
    labels = rng.choices(range(rng.choice([2, 5, 70])), k=row_count)
    targets = [[rng.gauss(0, 1), rng.choice([0.1, 1e9])] for _ in range(row_count)]
    return points[:row_count], labels, targets, points[row_count:]


def decay_with_distance(table):
    return [[1 / (1 + rank + distance) for rank, distance in enumerate(row)] for row in table]


@pytest.mark.parametrize("distance_ties", ["average", "first"])
@pytest.mark.parametrize("seed", range(27))
def test_predictions_on_categorical_data_are_identical(seed, distance_ties):
    points, labels, targets, queries = make_categorical_case(seed)
    rng = random.Random(-seed)
    k, weights = rng.choice([1, 4, 23]), ["uniform", "distance", decay_with_distance][seed % 3]
    options = {"weights": weights, "distance_ties": distance_ties, "p": rng.choice([1, 2])}
    vote_options = {
        "class_weight": rng.choice([None, "balanced", {labels[0]: 0}]),
        "tie_break": rng.choice(["label", "nearest"]),
    }

    def predict_all(knn):
        classifier = knn.KNeighborsClassifier(k, **options, **vote_options).fit(points, labels)
        regressor = knn.KNeighborsRegressor(k, **options).fit(points, targets)
        methods = classifier.predict, classifier.predict_proba, regressor.predict
        return (
            [method(X) for method in methods for X in (None, queries)],
            knn.choose_k(classifier, points, labels, [1, 2, 3, 11]),
            knn.choose_k(regressor, points, targets, [1, 2, 3, 11], cv=2),
            knn.edit(points, labels, k, distance_ties=distance_ties),
            knn.condense(points, labels, distance_ties=distance_ties),
        )

    assert_backends_equal(predict_all)


@pytest.mark.parametrize("seed", range(24))
def test_one_row_per_call_equals_a_batch(knn, seed):
    rng = random.Random(seed)
    points, labels, targets, queries = make_categorical_case(seed)
    noise = rng.choice([0, 1e-13, 1e-12, 1])  # from exact ties, through near ties, to none
    points = [[x + noise * rng.random() for x in point] for point in points]
    options = {
        "n_neighbors": rng.choice([1, 4, 30]),
        "weights": rng.choice(["uniform", "distance"]),
        "distance_ties": rng.choice(["average", "average", "first"]),
        "scale": rng.choice([None, "standard"]),
    }
    class_weight, tie_break = rng.choice([None, "balanced"]), rng.choice(["label", "nearest"])
    classifier = knn.KNeighborsClassifier(**options, class_weight=class_weight, tie_break=tie_break)
    regressor = knn.KNeighborsRegressor(**options)
    for model in (classifier.fit(points, labels), regressor.fit(points, targets)):
        one_by_one = [model.predict([query])[0] for query in queries]
        assert to_bits(one_by_one) == to_bits(model.predict(queries))
