"""Averaged ties equal their definition, so the order of the training rows decides nothing."""

import math
import random
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest

from reference._core import prediction, search
from tests.support.bits import to_bits
from tests.support.generators import make_column, make_lattice_points, make_noisy_labels
from tests.support.oracle import compute_rank_shares


def weight_by_rank(table):
    return [[len(row) - rank for rank in range(len(row))] for row in table]


WEIGHTS = {"uniform": "uniform", "distance": "distance", "by-rank": weight_by_rank}


def compute_rank_weights(distances, weights):
    if weights == "uniform":
        return [1] * len(distances)
    if weights == "distance":
        return [int(d == 0) if distances[0] == 0 else Fraction(1, d) for d in distances]
    return weight_by_rank([distances])[0]


def average_over_row_orders(values, query, k, weights):
    """Return each 1-D integer point's textbook weight, as an exact mean over every row order."""
    totals = [Fraction(0)] * len(values)
    for order in permutations(range(len(values))):
        nearest = sorted(order, key=lambda row: abs(values[row] - query))[:k]
        distances = [abs(values[row] - query) for row in nearest]
        for row, weight in zip(nearest, compute_rank_weights(distances, weights)):
            totals[row] += weight
    return [total / sum(totals) for total in totals]


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize("seed", range(6))
def test_predictions_equal_the_mean_over_all_row_orders(knn, weights, seed):
    rng = random.Random(seed)
    values = rng.choices(range(-2, 3), k=6)
    labels, targets = rng.sample("aabbcc", 6), rng.sample(range(100), 6)
    for k, query in product((1, 2, 4, 6), (0, 1)):
        shares = average_over_row_orders(values, query, k, weights)
        expected = [sum(s for s, label in zip(shares, labels) if label == c) for c in "abc"]
        classifier = knn.KNeighborsClassifier(k, weights=weights).fit(make_column(values), labels)
        [probabilities] = classifier.predict_proba([[query]])
        assert probabilities == pytest.approx(expected, rel=1e-14, abs=0)
        if weights == "uniform":
            assert probabilities == [float(probability) for probability in expected]
            assert classifier.predict([[query]]) == ["abc"[expected.index(max(expected))]]
        regressor = knn.KNeighborsRegressor(k, weights=weights).fit(make_column(values), targets)
        expected_mean = sum(share * target for share, target in zip(shares, targets))
        assert regressor.predict([[query]]) == pytest.approx([expected_mean], rel=1e-14)


@pytest.mark.parametrize(("labels", "first"), [("aabbbbb", 2 / 3), ("bbbbbaa", 0)])
def test_duplicates_share_the_vote_unless_ties_go_to_the_first(knn, labels, first):
    model = knn.KNeighborsClassifier(3).fit([[1]] * 7, list(labels))
    assert model.predict_proba([[1]]) == [[2 / 7, 5 / 7]]
    assert model.set_params(distance_ties="first").predict_proba([[1]])[0][0] == first


def test_tied_points_share_the_last_rank_of_a_mean(knn):
    model = knn.KNeighborsRegressor(2).fit([[0], [1], [-1], [1]], [0, 10, 20, 60])
    assert model.predict([[0]]) == [15]
    assert model.set_params(distance_ties="first").predict([[0]]) == [5]


@pytest.mark.parametrize(("offset", "expected"), [(2**-41, 0.5), (2**-39, 1)])
def test_distances_tie_within_the_tolerance_on_either_side_of_the_kth(knn, offset, expected):
    above = knn.KNeighborsClassifier(1).fit([[1], [1 + offset]], ["a", "b"])
    assert above.predict_proba([[0]])[0][0] == expected
    below = knn.KNeighborsClassifier(2).fit([[1 - offset], [1], [1]], ["a", "b", "b"])
    assert below.predict_proba([[0]])[0][0] == (1 / 3 if expected == 0.5 else 1 / 2)
    assert above.kneighbors([[3]])[1] == [[1]]


def test_balanced_votes_that_are_equal_as_fractions_tie_exactly(knn):
    X = [[0]] * 7 + [[0]] * 21 + [[9]] * 3 + [[9]] * 9
    y = ["b"] * 7 + ["a"] * 21 + ["b"] * 3 + ["a"] * 9
    model = knn.KNeighborsClassifier(5, class_weight="balanced").fit(X, y)
    assert (model.predict_proba([[0]]), model.predict([[0]])) == ([[0.5, 0.5]], ["a"])


def test_nearest_tie_break_prefers_the_smallest_of_equally_near_classes(knn):
    model = knn.KNeighborsClassifier(3, tie_break="nearest").fit([[1], [-1], [2]], ["c", "b", "a"])
    assert model.predict([[0]]) == ["b"]
    assert model.set_params(distance_ties="first").predict([[0]]) == ["c"]


@pytest.mark.parametrize("k", [1, 7, 60])
def test_grouped_duplicates_give_the_definition_with_and_without_self(knn, k):
    points = make_lattice_points(400, 2)
    labels, targets = make_noisy_labels(points), [row % 17 for row in range(400)]
    points[5], targets[9] = [9.5, 9.5], 1e18  # a row with no duplicate; a target that swamps others
    classifier = knn.KNeighborsClassifier(k, p=1).fit(points, labels)
    regressor = knn.KNeighborsRegressor(k, p=1).fit(points, targets)
    assert classifier._model.predictor.has_many_duplicates
    for queries in (None, points[:12]):
        probabilities, means = classifier.predict_proba(queries), regressor.predict(queries)
        for query, (x, y) in enumerate(points[:12]):
            rows = [row for row in range(400) if queries or row != query]
            distances = {row: abs(points[row][0] - x) + abs(points[row][1] - y) for row in rows}
            ranking = sorted((distance, row) for row, distance in distances.items())
            shares = {row: s / k for row, s in compute_rank_shares(ranking, k, "average").items()}
            expected = [sum(shares[row] for row in shares if labels[row] == c) for c in "abc"]
            assert probabilities[query] == [float(probability) for probability in expected]
            expected_mean = sum(shares[row] * Fraction(targets[row]) for row in shares)
            assert means[query] == pytest.approx(expected_mean, rel=1e-13)


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("row_count", [50, 300])
def test_shuffling_the_rows_changes_no_prediction(knn, weights, class_weight, row_count):
    points, queries = make_lattice_points(row_count, 2), make_lattice_points(10, 2, seed=1)
    queries += [[x / 3, y] for x, y in queries]
    labels = make_noisy_labels(points, "abcd")
    order = random.Random(0).sample(range(row_count), row_count)

    def predict_all(rows):
        X, y = [points[row] for row in rows], [labels[row] for row in rows]
        options = {"weights": weights, "class_weight": class_weight, "tie_break": "nearest"}
        model = knn.KNeighborsClassifier(6, **options, scale="minmax").fit(X, y)
        exact = (
            model.predict(queries),
            model.predict_proba(queries),
            dict(zip(rows, model.predict())),
        )
        kept_rows = sorted(rows[position] for position in knn.edit(X, y))
        scores = knn.choose_k(model, X, y, ks=[1, 2, 9]).scores
        means = knn.KNeighborsRegressor(6, weights=weights).fit(X, rows).predict(queries)
        return (*exact, kept_rows, scores), means

    (expected, expected_means), (actual, means) = predict_all(range(row_count)), predict_all(order)
    assert actual == expected
    assert means == pytest.approx(expected_means, rel=1e-13)


@pytest.mark.parametrize("scale", ["minmax", "standard"])
@pytest.mark.parametrize("seed", range(4))
def test_changing_the_unit_of_a_scaled_column_changes_no_prediction(knn, scale, seed):
    points, queries = make_lattice_points(60, 3, seed), make_lattice_points(30, 3, seed + 9)
    factor, offset = random.Random(seed).uniform(0.01, 100), 3.7
    results = []
    for convert in (lambda x: x, lambda x: (x + offset) * factor):
        X, Q = ([[convert(x), y, z] for x, y, z in rows] for rows in (points, queries))
        model = knn.KNeighborsClassifier(4, scale=scale).fit(X, make_noisy_labels(points))
        results.append((model.predict(Q), model.predict_proba(Q)))
    assert results[0] == results[1]


@pytest.mark.parametrize("options", [{"weights": "distance"}, {"tie_break": "nearest"}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_rounding_in_the_scaling_decides_no_class(knn, options, seed):
    rng = random.Random(seed)
    grid = list(product(range(7), repeat=2))
    labels = rng.choices("ab", k=len(grid))
    queries = [(x + 0.5, y) for x, y in grid]
    expected = knn.KNeighborsClassifier(4, **options).fit(grid, labels).predict(queries)
    rows = rng.sample(range(len(grid)), len(grid))
    X, Q = ([[0.1 * x + 0.3, 7.7 * y] for x, y in each] for each in (grid, queries))
    model = knn.KNeighborsClassifier(4, **options, scale="standard")
    assert model.fit([X[row] for row in rows], [labels[row] for row in rows]).predict(Q) == expected


@pytest.mark.parametrize("seed", range(4))
def test_renaming_the_classes_changes_no_probability_or_fold(knn, seed):
    points = make_lattice_points(60, 3, seed)
    labels = make_noisy_labels(points)
    renamed = [{"a": "z"}.get(label, label) for label in labels]
    model = knn.KNeighborsClassifier(4)
    expected = [[b, c, a] for a, b, c in model.fit(points, labels).predict_proba()]
    assert model.fit(points, renamed).predict_proba() == expected
    jittered = [[x + row / 1e4, y + math.sin(row) / 1e3, z] for row, (x, y, z) in enumerate(points)]
    scores = [knn.choose_k(model, jittered, y, [1], cv=5, seed=seed) for y in (labels, renamed)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize("row_count", [40, 300])
def test_choose_k_equals_a_separate_prediction_for_each_k(knn, weights, row_count):
    points, ks = make_lattice_points(row_count, 2), [1, 2, 5, 6, 30]
    labels, targets = make_noisy_labels(points), [math.sin(row) for row in range(row_count)]
    for cls, y in ((knn.KNeighborsClassifier, labels), (knn.KNeighborsRegressor, targets)):
        expected = {k: cls(k, weights=weights).fit(points, y).score(None, y) for k in ks}
        assert knn.choose_k(cls(weights=weights), points, y, ks).scores == expected


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize("distance_ties", ["average", "first"])
@pytest.mark.parametrize("row_count", [60, 300])
def test_batch_size_changes_no_bit(knn, monkeypatch, weights, distance_ties, row_count):
    points = make_lattice_points(row_count, 2)
    options = {"weights": weights, "distance_ties": distance_ties}
    classifier = knn.KNeighborsClassifier(2, **options).fit(points, make_noisy_labels(points))
    regressor = knn.KNeighborsRegressor(2, **options).fit(
        points, [[i / 3, -i] for i in range(row_count)]
    )
    density = knn.KNeighborsDensity(25).fit(points)
    methods = classifier.predict, classifier.predict_proba, regressor.predict, density.score_samples

    def predict_all():
        return to_bits([method(X) for method in methods for X in (None, [[0, 0], *points[:20]])])

    expected = predict_all()
    monkeypatch.setattr(search, "BATCH_VALUE_COUNT", 45)
    monkeypatch.setattr(prediction, "BATCH_VALUE_COUNT", 100)
    assert predict_all() == expected


@pytest.mark.parametrize("row_count", [1, 300])
def test_an_error_in_a_later_batch_names_the_row_among_all_queries(knn, monkeypatch, row_count):
    monkeypatch.setattr(prediction, "BATCH_VALUE_COUNT", 100)
    monkeypatch.setattr(search, "BATCH_VALUE_COUNT", 20)
    model = knn.KNeighborsRegressor(1, metric="haversine").fit(
        [[0, 0]] * row_count, [1] * row_count
    )
    with pytest.raises(ValueError, match="X: row 30, column 0 is 48"):
        model.predict([[0, 0]] * 30 + [[48, 2]])


def test_a_weights_function_gets_all_the_queries_in_one_call(knn, monkeypatch):
    monkeypatch.setattr(search, "BATCH_VALUE_COUNT", 20)
    tables = []
    model = knn.KNeighborsRegressor(2, weights=lambda table: tables.append(table) or [[1, 1]] * 30)
    assert model.fit([[1], [-1], [1]], [3, 6, 9]).predict([[0]] * 30) == [6] * 30
    assert tables == [[[1, 1]] * 30]


def test_condense_keeps_a_row_that_only_the_order_of_a_tie_would_classify(knn):
    X, y = [[0], [2], [1]], ["b", "a", "b"]
    assert (knn.condense(X, y), knn.condense(X, y, distance_ties="first")) == ([0, 1, 2], [0, 1])


@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_condensed_rows_classify_every_other_row(knn, distance_ties):
    points = make_lattice_points(200, 3)
    labels = make_noisy_labels(points)
    kept_rows = knn.condense(points, labels, distance_ties=distance_ties)
    model = knn.KNeighborsClassifier(1, distance_ties=distance_ties)
    model.fit([points[row] for row in kept_rows], [labels[row] for row in kept_rows])
    other_rows = sorted(set(range(200)) - set(kept_rows))
    assert other_rows
    assert model.predict([points[row] for row in other_rows]) == [labels[r] for r in other_rows]


def test_many_rows_of_eight_distinct_values_take_near_linear_time(knn):
    """Visiting every tied point would take 10¹¹ steps in `accel`, and 10⁷ in `reference`."""
    row_count = 1_000_000 if knn.__name__ == "accel" else 8000
    values = np.arange(row_count) % 8
    X, y = (
        np.c_[values & 1, values >> 1].astype(float),
        (np.arange(row_count) // 8 % 4 == 0) + values,
    )
    assert (knn.KNeighborsClassifier().fit(X, y).predict(X) == values).all()
    assert (knn.KNeighborsRegressor().fit(X, y).predict(X) == values + 0.25).all()
    assert (knn.edit(X, y) == np.flatnonzero(y == values)).all()


@pytest.mark.parametrize("value", ["last", None, True])
def test_an_unknown_distance_ties_is_rejected(knn, value):
    for function in (
        knn.edit,
        knn.condense,
        lambda X, y, **kw: knn.KNeighborsRegressor(**kw).fit(X, y),
    ):
        with pytest.raises(ValueError, match="distance_ties must be one of 'average', 'first'"):
            function([[0], [1], [2], [3]], [0, 1, 0, 1], distance_ties=value)
