"""`explain_prediction` agrees with the prediction, and prints a short table."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from tests.support.assertions import assert_backends_equal
from tests.support.generators import make_gaussian_points, make_lattice_points, make_noisy_labels
from tests.support.metrics import parametrize_metrics
from tests.support.oracle import compute_rank_shares, rank_points


def weight_by_rank(table):
    return [[len(row) - rank for rank in range(len(row))] for row in table]


def make_random_case(seed):
    rng = random.Random(seed)
    make_points = rng.choice([make_gaussian_points, make_lattice_points])
    options = {
        "n_neighbors": rng.choice([1, 4, 9]),
        "weights": rng.choice(["uniform", "distance", weight_by_rank]),
        "distance_ties": rng.choice(["average", "average", "first"]),
        "scale": rng.choice([None, "minmax", "standard"]),
        "p": rng.choice([1, 2, 3, math.inf]),
    }
    return make_points(rng.choice([40, 300]), 2, seed), make_points(4, 2, seed + 99), options


@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 0, "b": 2.5}])
@pytest.mark.parametrize("seed", range(12))
def test_weights_reproduce_predict_proba(knn, seed, class_weight):
    points, queries, options = make_random_case(seed)
    labels = make_noisy_labels(points)
    model = knn.KNeighborsClassifier(**options, class_weight=class_weight).fit(points, labels)
    for query, label, probabilities in zip(
        queries, model.predict(queries), model.predict_proba(queries)
    ):
        result = model.explain_prediction(query)
        assert result.prediction == label
        assert result.targets == [labels[index] for index in result.indices]
        totals = [sum(w for w, t in zip(result.weights, result.targets) if t == c) for c in "abc"]
        assert totals == pytest.approx(probabilities, abs=1e-14)
        assert [result.votes.get(c, 0) for c in "abc"] == pytest.approx(probabilities, abs=1e-14)
        neighbors = model.kneighbors([query], len(result.indices))
        assert ([result.distances], [result.indices]) == neighbors


@pytest.mark.parametrize("seed", range(12))
def test_weights_reproduce_the_mean(knn, seed):
    points, queries, options = make_random_case(seed)
    model = knn.KNeighborsRegressor(**options).fit(points, [[i, i % 7] for i in range(len(points))])
    for query, means in zip(queries, model.predict(queries)):
        result = model.explain_prediction(query)
        assert result.prediction == means
        assert np.dot(result.weights, result.targets) == pytest.approx(means, rel=1e-13)
        assert sum(result.weights) == pytest.approx(1, rel=1e-14)


def test_every_tied_neighbor_is_listed_with_its_share(knn):
    points, query = make_lattice_points(300, 2), [0, 0.5]
    result = knn.KNeighborsRegressor(50).fit(points, range(300)).explain_prediction(query)
    shares = compute_rank_shares(rank_points(points, query), 50, "average")
    assert result.indices == list(shares)
    assert result.weights == pytest.approx([share / 50 for share in shares.values()])


@parametrize_metrics()
def test_both_packages_give_the_same_explanation(metric):
    points = metric.make_valid_points(make_lattice_points(30, 2))

    def explain_row(knn):
        model = knn.KNeighborsClassifier(4, **metric.options).fit(points, make_noisy_labels(points))
        result = model.explain_prediction(points[0])
        return vars(result), str(result)

    assert_backends_equal(explain_row)


def test_text_shows_the_neighbors_the_votes_and_each_features_share(knn):
    X = pd.DataFrame({"mass": [3, 0, 90], "length": [4, 10, 90]})
    model = knn.KNeighborsClassifier(2, weights="distance").fit(X, ["猫", "dog\x1b[2J\n", "eel"])
    result = model.explain_prediction([0, 0])
    assert type(result.weights) is np.ndarray
    assert result.feature_shares == pytest.approx({"mass": 1.8 / 15, "length": 13.2 / 15})
    assert str(result).splitlines() == [
        "prediction: 猫",
        "index  label         distance  weight",
        "    0  猫                   5   66.7%",
        r"    1  dog\x1b[2J\n        10   33.3%",
        r"votes: 猫 66.7%, dog\x1b[2J\n 33.3%",
        "share of distance: length 88%, mass 12%",
    ]


def test_text_stays_short_for_thousands_of_tied_neighbors_classes_and_features(knn):
    model = knn.KNeighborsClassifier().fit([[1] * 30] * 3000, [f"{i:0500}" for i in range(3000)])
    result = model.explain_prediction([0] * 30)
    lines = str(result).splitlines()
    assert len(result.indices) == 3000
    assert len(lines) == 20
    assert max(map(len, lines)) < 400
    assert lines[17] == "... and 2,985 more neighbors, with 99.5% of the weight"


@pytest.mark.parametrize("row", [[1, 2], [[1, 2]], np.array([1, 2]), pd.Series({"a": 1, "b": 2})])
def test_row_may_be_flat_or_a_table_of_one(knn, row):
    model = knn.KNeighborsRegressor(1).fit(pd.DataFrame({"a": [1, 5], "b": [2, 5]}), [7, 8])
    assert model.explain_prediction(row).prediction == 7


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([[1, 2], [3, 4]], "row must be one row of features, not 2 rows"),
        ([], "not 0 rows"),
        ([1], "row has 1 features, but KNeighborsRegressor is expecting 2"),
        ([1, math.nan], "row: column 1 is NaN"),
        (pd.Series({"a": 1, "c": 2}), "unseen at fit time:\n- c"),
    ],
)
def test_an_invalid_row_is_named_in_the_error(knn, row, message):
    model = knn.KNeighborsRegressor(1).fit(pd.DataFrame({"a": [1, 5], "b": [2, 5]}), [7, 8])
    with pytest.raises(ValueError, match=message):
        model.explain_prediction(row)
