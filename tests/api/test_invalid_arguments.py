"""Invalid options, labels and targets raise an error that names the argument and the cause."""

import math

import numpy as np
import pandas as pd

from tests.support.assertions import assert_rejected
from tests.support.invalid_input import FRAME, X, Y, parametrize_errors


def make_mahalanobis_options(matrix, key="V"):
    return {"metric": "mahalanobis", "metric_params": {key: matrix}}


@parametrize_errors(
    "options",
    [
        ({"metric": "euclid"}, ValueError, "metric must be one of 'minkowski'"),
        ({"p": 0.5}, ValueError, "p must be at least 1, not 0.5"),
        ({"p": math.nan}, ValueError, "p must be at least 1, not nan"),
        ({"p": "2"}, TypeError, "p must be a number, not '2'"),
        ({"p": np.array([1, 2])}, TypeError, "p must be a number, not array"),
        ({"p": np.complex128(2 + 1j)}, TypeError, "p must be a number"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be a number of threads"),
        ({"n_jobs": 1.5}, TypeError, "n_jobs must be an integer"),
        ({"metric_params": {"w": [1, 2]}}, ValueError, "metric_params has 'w'"),
        ({"metric_params": [1]}, TypeError, "metric_params must be a dict"),
        (make_mahalanobis_options([[1]]), ValueError, "metric_params['V'] must be 2 by 2"),
        (
            make_mahalanobis_options([[1, 0.5], [0, 1]]),
            ValueError,
            "metric_params['V'] is not symmetric",
        ),
        (
            make_mahalanobis_options([[1, 2], [2, 1]], "VI"),
            ValueError,
            "['VI'] is not positive definite",
        ),
        (
            make_mahalanobis_options([[1, 0], [0, math.nan]]),
            ValueError,
            "['V']: row 1, column 1 is NaN",
        ),
        ({"metric": "mahalanobis", "metric_params": {"V": 1, "VI": 1}}, ValueError, "not both"),
        ({"metric": lambda a, b: -1}, ValueError, "the result of metric must be at least 0"),
        ({"metric": lambda a, b: math.nan}, ValueError, "must be at least 0, not nan"),
        ({"metric": lambda a, b: math.inf}, ValueError, "the result of metric must be finite"),
        ({"metric": lambda a, b: a}, TypeError, "the result of metric must be a number"),
    ],
)
def test_invalid_metric_options_are_rejected_by_every_entry_point(options, error_type, message):
    for operation in (
        lambda knn: knn.KDTree(X, **options).query(X),
        lambda knn: knn.LinearScan(X, **options).count_radius(X, 1),
        lambda knn: knn.pairwise_distances(X, **options),
        lambda knn: knn.KNeighborsClassifier(1, **options).fit(X, Y).predict(X),
        lambda knn: knn.edit(X, Y, **options),
        lambda knn: knn.condense(X, Y, **options),
    ):
        assert_rejected(operation, error_type, message)


@parametrize_errors(
    "metric, points",
    [
        (
            "haversine",
            [[0, 0], [48.9, 2.3]],
            ValueError,
            "row 1, column 0 is 48.9, which looks like degrees",
        ),
        (
            "haversine",
            [[0.3, -78.5]],
            ValueError,
            "row 0, column 1 is -78.5, which looks like degrees",
        ),
        ("haversine", [[0, 0, 0]], ValueError, "takes 2: latitude, longitude"),
        ("mahalanobis", [[1, 5], [2, 5], [4, 5]], ValueError, "column 1 is constant"),
        ("mahalanobis", [[1, 5], [2, 7]], ValueError, "give more rows than columns"),
    ],
)
def test_points_outside_the_metric_domain_are_rejected(metric, points, error_type, message):
    assert_rejected(lambda knn: knn.KDTree(points, metric=metric), error_type, message)


@parametrize_errors(
    "k",
    [
        (0, ValueError, " must be at least 1, not 0"),
        (-1, ValueError, " must be at least 1, not -1"),
        (5, ValueError, " is 5, more than the number of"),
        (2**64 + 1, ValueError, " is 18446744073709551617, more than"),
        (2.0, TypeError, " must be an integer, not 2.0"),
        (True, TypeError, " must be an integer, not True"),
        (np.array([1, 2]), TypeError, " must be an integer, not array"),
    ],
)
def test_invalid_k_is_rejected_with_the_argument_name(k, error_type, message):
    for argument_name, operation in (
        ("k", lambda knn: knn.KDTree(X).query(X, k)),
        ("k", lambda knn: knn.LinearScan(X).query([], k)),
        ("k", lambda knn: knn.KDTree(X).query_self(k)),
        ("k", lambda knn: knn.top_k(Y, k)),
        ("k", lambda knn: knn.edit(X, Y, k)),
        ("k", lambda knn: knn.merge_neighbors([([], [])], [4], k)),
        ("ks", lambda knn: knn.choose_k(knn.KNeighborsClassifier(), X, Y, ks=[1, k])),
        ("n_neighbors", lambda knn: knn.KNeighborsClassifier(k).fit(X, Y).predict(X)),
        ("n_neighbors", lambda knn: knn.NearestNeighbors(1).fit(X).kneighbors(X, k)),
    ):
        assert_rejected(operation, error_type, argument_name + message)


@parametrize_errors(
    "options",
    [
        ({"algorithm": "fast"}, ValueError, "algorithm must be one of"),
        ({"leaf_size": 0}, ValueError, "leaf_size must be at least 1"),
        ({"scale": "unit"}, ValueError, "scale must be one of"),
        ({"scale": "minmax", "metric": "haversine"}, ValueError, "scale cannot be used"),
        ({"weights": "near"}, ValueError, "weights must be one of"),
        ({"weights": lambda d: d[0]}, ValueError, "weights must have the shape of its argument"),
        ({"weights": lambda d: [[1, -1]] * 4}, ValueError, "row 0 must have no negative weight"),
        ({"weights": lambda d: [[1, 0]] * 3 + [[0, 0]]}, ValueError, "weights: row 3 must have"),
        ({"weights": lambda d: [[1, math.inf]] * 4}, ValueError, "row 0, column 1 is inf"),
        ({"tie_break": "random"}, ValueError, "tie_break must be one of"),
        ({"class_weight": "equal"}, ValueError, "class_weight must be one of"),
        ({"class_weight": {"1": 2}}, ValueError, "class_weight has '1', which is not a label"),
        ({"class_weight": {1: -2}}, ValueError, "class_weight[1] must be at least 0"),
        ({"class_weight": {0: 0, 1: 0}}, ValueError, "above 0 for some class"),
    ],
)
def test_invalid_estimator_options_are_rejected(options, error_type, message):
    assert_rejected(
        lambda knn: knn.KNeighborsClassifier(2, **options).fit(X, Y).predict(X), error_type, message
    )


@parametrize_errors(
    "y",
    [
        ([1, "1", 1, "1"], TypeError, "y has labels that cannot be sorted together"),
        ([frozenset("a"), frozenset("b")] * 2, TypeError, "cannot be sorted together"),
        ([0, 1, 0.5, 1], ValueError, "use KNeighborsRegressor"),
        (np.array([0, 1, 0.5, 1], "f4"), ValueError, "y: row 2 is 0.5"),
        ([0, 1, math.nan, 1], ValueError, "y: row 2 is nan. A label cannot be missing"),
        (["a", None, "a", "b"], ValueError, "y: row 1 is None"),
        (pd.Series(["a", "b", "a", None], dtype="string"), ValueError, "y: row 3 is"),
        (np.ma.array(Y, mask=[0, 1, 0, 0]), ValueError, "y: row 1 is nan"),
        ([{}, {}, {}, {}], TypeError, "y must hold hashable labels"),
        (Y[:3], ValueError, "y has 3 labels, but X has 4 rows"),
        (X, ValueError, "y should be a 1d array"),
        ("abab", TypeError, "y must be a sequence of labels, not str"),
    ],
)
def test_invalid_labels_are_rejected(y, error_type, message):
    assert_rejected(lambda knn: knn.KNeighborsClassifier().fit(X, y), error_type, message)
    assert_rejected(lambda knn: knn.edit(X, y), error_type, message)
    assert_rejected(lambda knn: knn.condense(X, y), error_type, message)


@parametrize_errors(
    "y",
    [
        ([1, "2", 3, 4], TypeError, "y: row 1 is the text '2'"),
        ([1, 2, math.nan, 4], ValueError, "y: row 2 is NaN"),
        ([[1, 2]] * 3 + [[1, math.inf]], ValueError, "y: row 3, column 1 is inf"),
        ([1, 2, 3], ValueError, "y has 3 targets, but X has 4 rows"),
        ({1, 2, 3, 4}, TypeError, "y is a set of numbers"),
        (None, ValueError, "requires y to be passed"),
    ],
)
def test_invalid_targets_are_rejected(y, error_type, message):
    assert_rejected(lambda knn: knn.KNeighborsRegressor().fit(X, y), error_type, message)


@parametrize_errors(
    "options",
    [
        ({"ks": []}, ValueError, "ks has no values"),
        ({"ks": 3}, TypeError, "ks must be a sequence"),
        ({"cv": 1}, ValueError, "cv must be at least 2"),
        ({"cv": 5}, ValueError, "cv is 5, more than the number of rows"),
        ({"cv": []}, ValueError, "cv must be None, a number of folds, or"),
        ({"cv": [(0, 1)]}, TypeError, "each part of cv must be a sequence"),
        ({"cv": [([0], [4])]}, ValueError, "all from 0 to 3"),
        ({"cv": [([0], [])]}, ValueError, "must hold at least one index"),
        ({"cv": [([True, False], [3])]}, TypeError, "an index in cv must be an integer"),
        ({"cv": 2, "seed": None}, TypeError, "seed must be an integer"),
    ],
)
def test_invalid_choose_k_options_are_rejected(options, error_type, message):
    assert_rejected(
        lambda knn: knn.choose_k(knn.KNeighborsClassifier(), X, Y, **options), error_type, message
    )


@parametrize_errors(
    "results, sizes",
    [
        ([([[1, 2]], [[0, 1]])], [3, 3], ValueError, "results has 1 shards, but sizes has 2"),
        ([([[1]], [[0]])], [3], ValueError, "must be asked for 2"),
        ([([[1, 2]], [[0, 3]])], [3], ValueError, "indices outside a shard of size 3"),
        ([([[0, 1]], [[0.5, 1.5]])], [3], ValueError, "indices with a fraction"),
        ([([[2, 1]], [[0, 1]])], [3], ValueError, "in ascending order"),
        ([(np.array([[2.0, 1]]), np.array([[0, 1]]))], [3], ValueError, "in ascending order"),
        ([([[1, 2]], [[0]])], [3], ValueError, "of the same shape"),
        ([([1, 2], [0, 1])], [3], ValueError, "results[0] must be a table"),
        ([([[1]], [[0]]), ([], [])], [1, 1], ValueError, "must all answer the same queries"),
        ([([[1, 2]], [[0, 1]])], [2**63], ValueError, "sizes add up to"),
        ([None], [3], TypeError, "results[0] must be a pair"),
        ([([[1, 2]], [[0, 1]])], 3, TypeError, "sizes must be a sequence"),
    ],
)
def test_inconsistent_shard_results_are_rejected(results, sizes, error_type, message):
    assert_rejected(lambda knn: knn.merge_neighbors(results, sizes, 2), error_type, message)


def fit_estimator(estimator_class):
    return estimator_class(1).fit(X, Y)


@parametrize_errors(
    "operation",
    [
        (lambda knn: knn.KDTree(X, split="median"), ValueError, "split must be one of"),
        (lambda knn: knn.KDTree(X).query_self(4), ValueError, "number of other points (3)"),
        (lambda knn: knn.KDTree(X).query([1, math.nan]), ValueError, "queries: column 1 is NaN"),
        (lambda knn: knn.KDTree(X).query_radius(X, -1), ValueError, "r must be at least 0"),
        (lambda knn: knn.KDTree(X).count_radius(X, math.nan), ValueError, "r must be at least 0"),
        (lambda knn: knn.KDTree(X).query_radius(X, np.ones(4)), TypeError, "r must be a number"),
        (lambda knn: knn.KDTree(FRAME).query(FRAME[["b", "a"]]), ValueError, "in another order"),
        (
            lambda knn: knn.pairwise_distances(FRAME[["b", "a"]], FRAME),
            ValueError,
            "in another order",
        ),
        (lambda knn: knn.distance([1], [1, 2]), ValueError, "b has 2 columns, but a has 1"),
        (lambda knn: knn.distance(X, X), ValueError, "a must be one point"),
        (lambda knn: knn.distance([1], [2], metric="mahalanobis"), ValueError, "'V' or 'VI'"),
        (lambda knn: knn.top_k([1, math.nan], 1), ValueError, "values: row 1 is NaN"),
        (lambda knn: knn.top_k(X, 1), ValueError, "values must be one flat sequence"),
        (lambda knn: knn.NearestNeighbors(radius=-1).fit(X), ValueError, "radius must be at least"),
        (lambda knn: knn.NearestNeighbors().kneighbors(), ValueError, "is not fitted yet"),
        (lambda knn: knn.NearestNeighbors().set_params(k=1), ValueError, "Invalid parameter 'k'"),
        (lambda knn: knn.MinMaxScaler().data_min_, ValueError, "MinMaxScaler is not fitted"),
        (lambda knn: knn.MinMaxScaler((1, 0)).fit(X), ValueError, "feature_range must be"),
        (lambda knn: knn.StandardScaler(with_std="no").fit(X), TypeError, "with_std must be"),
        (lambda knn: knn.MinMaxScaler().set_output(transform="x"), ValueError, "transform must be"),
        (
            lambda knn: knn.MinMaxScaler().fit([[0], [1e-300]]).transform([[9]]),
            ValueError,
            "above 1e300 in magnitude once scaled",
        ),
        (lambda knn: knn.KNeighborsDensity(metric="cosine").fit(X), ValueError, "not cosine"),
        (lambda knn: knn.KNeighborsDensity(metric="haversine").fit(X), ValueError, "not haversine"),
        (lambda knn: knn.KNeighborsDensity(metric=math.dist).fit(X), ValueError, "not callable"),
        (
            lambda knn: fit_estimator(knn.KNeighborsClassifier).score(X, list("0101")),
            TypeError,
            "sorted together",
        ),
        (
            lambda knn: fit_estimator(knn.KNeighborsClassifier).score([], []),
            ValueError,
            "nothing to score",
        ),
        (
            lambda knn: fit_estimator(knn.KNeighborsRegressor).score(X, X),
            ValueError,
            "y has 2 targets",
        ),
        (
            lambda knn: fit_estimator(knn.KNeighborsRegressor).score(X, Y, [1]),
            ValueError,
            "sample_weight must be 4",
        ),
        (lambda knn: knn.choose_k(knn.NearestNeighbors(), X, Y), TypeError, "estimator must be"),
        (lambda knn: knn.choose_k(knn.KNeighborsClassifier(), [[1]], [1]), ValueError, "too few"),
        (
            lambda knn: knn.choose_k(
                knn.KNeighborsClassifier(metric="haversine"),
                [[0, 0], [0, 1], [1, 0], [48.9, 0]],
                Y,
                cv=[([0, 1], [2, 3])],
            ),
            ValueError,
            "X[test 0]: row 1, column 0 is 48.9",
        ),
    ],
)
def test_invalid_call_is_rejected(operation, error_type, message):
    assert_rejected(operation, error_type, message)
