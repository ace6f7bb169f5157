"""`choose_k` returns the same scores as refitting for each k, with one search per fold."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from reference.cross_validation import make_folds
from tests.support.generators import (
    make_column,
    make_gaussian_points,
    make_lattice_points,
    make_noisy_labels,
)
from tests.support.oracle import compute_minkowski_distance

X = [[a, 50 * b, c] for a, b, c in make_lattice_points(25, 3) + make_gaussian_points(20, 3)]
LABELS = make_noisy_labels(X)
LABELS[7] = "singleton"  # This class is absent from one training split.
TARGETS = [a + c * c for a, _, c in X]
KS = [1, 2, 5, 12]

OPTIONS = [
    {},
    {"weights": "distance", "scale": "minmax"},
    {"weights": lambda distances: [[1 / (1 + d + row[-1]) for d in row] for row in distances]},
    {"metric": "mahalanobis", "scale": "standard"},
]
VOTING_OPTIONS = [
    {"class_weight": "balanced", "tie_break": "nearest"},
    {"class_weight": {"a": 0.3, "singleton": 9, "b": 1, "c": 1}},
]


def cross_validate_by_refitting(model, y, splits):
    """Return (y_true, y_pred) over the test rows of all `splits`."""
    y_true, y_pred = [], []
    for train, test in splits:
        model.fit([X[i] for i in train], [y[i] for i in train])
        y_true += [y[i] for i in test]
        y_pred += model.predict([X[i] for i in test])
    return y_true, y_pred


@pytest.mark.parametrize("options", OPTIONS + VOTING_OPTIONS)
def test_k_fold_accuracy_matches_refitting(knn, options):
    scores = knn.choose_k(knn.KNeighborsClassifier(**options), X, LABELS, KS, cv=4, seed=3).scores
    for k in KS:
        y_true, y_pred = cross_validate_by_refitting(
            knn.KNeighborsClassifier(k, **options), LABELS, make_folds(LABELS, 4, seed=3)
        )
        assert scores[k] == sum(a == b for a, b in zip(y_true, y_pred)) / len(X)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(
    "y",
    [TARGETS, [[t, row[1]] for t, row in zip(TARGETS, X)]],
    ids=["single_output", "multi_output"],
)
def test_r_squared_is_computed_over_pooled_held_out_predictions(knn, options, y):
    scores = knn.choose_k(knn.KNeighborsRegressor(**options), X, y, KS, cv=4).scores
    for k in KS:
        pooled_results = cross_validate_by_refitting(
            knn.KNeighborsRegressor(k, **options), y, make_folds([0] * len(X), 4, seed=0)
        )
        assert scores[k] == approx(r2_score(*pooled_results), rel=1e-12)


@pytest.mark.parametrize("options", OPTIONS + VOTING_OPTIONS)
def test_leave_one_out_uses_one_model_fitted_on_all_rows(knn, options):
    scores = knn.choose_k(knn.KNeighborsClassifier(**options), X, LABELS, KS).scores
    assert scores == {
        k: knn.KNeighborsClassifier(k, **options).fit(X, LABELS).score(None, LABELS) for k in KS
    }


def test_explicit_splits_are_used_in_the_given_order(knn):
    points, y = make_column([1, -1, 0]), ["a", "b", "a"]
    cv = [([0, 1], [2]), (np.array([1, 0]), [2, 2, 2])]  # Ties follow the order of the indices.
    model = knn.KNeighborsClassifier(distance_ties="first")
    assert knn.choose_k(model, points, y, [1], cv).scores == {1: 0.25}


def test_scikit_learn_splitter_is_equivalent_to_its_splits(knn):
    model, splitter = knn.KNeighborsRegressor(), KFold(3)
    assert knn.choose_k(model, X, TARGETS, KS, splitter) == knn.choose_k(
        model, X, TARGETS, KS, splitter.split(X)
    )


def test_best_k_is_the_smallest_among_tied_scores(knn):
    points, y = make_column([0, 1, 2, 3, 10, 11, 12, 13]), list("aaaabbbb")
    result = knn.choose_k(knn.KNeighborsClassifier(), points, y, ks=[7, 5, 3])
    assert (result.best_k, result.scores) == (3, {3: 1, 5: 1, 7: 0})


@pytest.mark.parametrize(("row_count", "cv", "max_k"), [(45, None, 30), (10, None, 9), (10, 3, 6)])
def test_default_ks_end_at_30_or_the_training_set_size(knn, row_count, cv, max_k):
    scores = knn.choose_k(
        knn.KNeighborsRegressor(), X[:row_count], TARGETS[:row_count], cv=cv
    ).scores
    assert list(scores) == list(range(1, max_k + 1))


def test_each_fold_is_searched_once(knn):
    metric_calls = []

    def record_distance(a, b):
        metric_calls.append((a, b))
        return compute_minkowski_distance(a, b)

    knn.choose_k(knn.KNeighborsClassifier(metric=record_distance), X, LABELS, cv=5)
    assert len(metric_calls) == 5 * 9 * 36


def test_choose_k_does_not_modify_the_estimator(knn):
    model = knn.KNeighborsClassifier(1).fit([[0]], ["only"])
    knn.choose_k(model, X, LABELS, cv=2)
    assert (model.n_neighbors, model.predict([[5]])) == (1, ["only"])


def test_a_later_smaller_fold_limits_the_ks(knn):
    points, y = make_column(range(8)), list("aabbaabb")
    cv = [(range(6), [6]), (range(3), [7])]
    assert list(knn.choose_k(knn.KNeighborsClassifier(), points, y, cv=cv).scores) == [1, 2, 3]
    with pytest.raises(ValueError, match=r"ks is 5, more than the number of training rows \(3\)"):
        knn.choose_k(knn.KNeighborsClassifier(), points, y, [5], cv)
