"""The estimators match scikit-learn's, and work in its meta-estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from pytest import approx
from sklearn import ensemble, neighbors, preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, estimator_html_repr

from tests.support.bits import to_bits
from tests.support.generators import make_gaussian_points, make_noisy_labels

SCALER_NAMES = ["MinMaxScaler", "StandardScaler"]
ESTIMATOR_NAMES = [
    "NearestNeighbors",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsDensity",
]

X = np.array(make_gaussian_points(60, 3))
QUERIES = np.array(make_gaussian_points(15, 3, seed=1))
MULTICLASS_LABELS = np.array(make_noisy_labels(X))
BINARY_LABELS = np.array(make_noisy_labels(X, ["no", "yes"]))
TARGETS = X[:, 0] + X[:, 1] ** 2
FRAME = pd.DataFrame(X, columns=list("abc"), index=range(100, 160))

DATA_FORMATS = {
    "arrays": lambda y: (X, y),
    "frames": lambda y: (FRAME, pd.Series(y, FRAME.index)),
    "lists": lambda y: (X.tolist(), y.tolist()),
}
OPTIONS = [
    {},
    {"n_neighbors": 4, "p": 1, "weights": "distance", "algorithm": "ball_tree", "leaf_size": 30},
    {"p": 3, "weights": lambda d: np.exp(-d * d), "algorithm": "kd_tree", "n_jobs": -1},
    {"metric": "chebyshev", "weights": None, "algorithm": "brute"},
    {"metric": "cosine", "weights": "distance"},
    {"metric": "mahalanobis", "metric_params": {"VI": np.linalg.inv(np.cov(X.T))}},
    {"metric": lambda a, b: np.abs(a - b).sum()},
]


@pytest.fixture(params=DATA_FORMATS)
def make_dataset(request):
    return DATA_FORMATS[request.param]


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
@pytest.mark.parametrize("class_name", ESTIMATOR_NAMES + SCALER_NAMES)
def test_check_estimator_passes(knn, class_name, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without this, one check is skipped.
    results = estimator_checks.check_estimator(getattr(knn, class_name)())
    assert len(results) > 35
    assert [result["check_name"] for result in results if result["status"] != "passed"] == []
    estimator_checks.check_dataframe_column_names_consistency(
        class_name, getattr(knn, class_name)()
    )


@pytest.mark.parametrize("class_name", SCALER_NAMES)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_scalers_pass_feature_name_and_set_output_checks(knn, class_name, check):
    check(class_name, getattr(knn, class_name)())


@pytest.mark.parametrize("options", OPTIONS)
def test_predictions_match_scikit_learn_without_ties(knn, options):
    model, sklearn_model = (
        module.KNeighborsClassifier(**options).fit(X, MULTICLASS_LABELS)
        for module in (knn, neighbors)
    )
    for queries in (QUERIES, None):
        assert to_bits(model.predict(queries)) == to_bits(sklearn_model.predict(queries))
        assert model.predict_proba(queries) == approx(sklearn_model.predict_proba(queries))
        assert model.kneighbors(queries)[0] == approx(sklearn_model.kneighbors(queries)[0])
        assert to_bits(model.kneighbors(queries)[1]) == to_bits(
            sklearn_model.kneighbors(queries)[1]
        )
    model, sklearn_model = (
        module.KNeighborsRegressor(**options).fit(X, X**2) for module in (knn, neighbors)
    )
    assert model.predict(QUERIES) == approx(sklearn_model.predict(QUERIES))
    assert model.score(QUERIES, QUERIES**2) == approx(sklearn_model.score(QUERIES, QUERIES**2))


@pytest.mark.parametrize("queries", [QUERIES, None], ids=["queries", "leave_one_out"])
def test_radius_neighbors_match_scikit_learn(knn, queries):
    actual, expected = (
        module.NearestNeighbors().fit(X).radius_neighbors(queries, sort_results=True)
        for module in (knn, neighbors)
    )
    assert np.concatenate(actual[0]) == approx(np.concatenate(expected[0]))
    assert to_bits(actual[1]) == to_bits(expected[1])


@pytest.mark.parametrize("scoring", [None, "roc_auc", "neg_log_loss", "f1_macro"])
def test_cross_validation_and_grid_search_scores_match_scikit_learn(knn, make_dataset, scoring):
    def compute_scores(classifier_module, scaler_module):
        pipeline = make_pipeline(
            scaler_module.StandardScaler(), classifier_module.KNeighborsClassifier()
        )
        grid = {"kneighborsclassifier__n_neighbors": np.array([1, 9])}
        search = GridSearchCV(pipeline, grid, scoring=scoring, cv=2).fit(
            *make_dataset(BINARY_LABELS)
        )
        classifier_scores = cross_val_score(
            classifier_module.KNeighborsClassifier(),
            *make_dataset(BINARY_LABELS),
            scoring=scoring,
            cv=2,
        )
        return [
            *search.cv_results_["mean_test_score"],
            search.score(*make_dataset(BINARY_LABELS)),
            *classifier_scores,
        ]

    assert compute_scores(knn, knn) == approx(compute_scores(neighbors, preprocessing))


META_ESTIMATOR_CALLS = {
    "cross_val_predict": lambda model, X, y: cross_val_predict(model, X, y, method="predict_proba"),
    "calibrated": lambda model, X, y: (
        CalibratedClassifierCV(model, cv=2).fit(X, y).predict_proba(X)
    ),
    "one_vs_rest": lambda model, X, y: OneVsRestClassifier(model).fit(X, y).predict_proba(X),
    "bagging": lambda model, X, y: (
        ensemble.BaggingClassifier(model, 2, bootstrap=False, max_samples=30, random_state=0)
        .fit(X, y)
        .predict_proba(X)
    ),
    "voting": lambda model, X, y: (
        ensemble.VotingClassifier([("knn", model)], voting="soft").fit(X, y).predict_proba(X)
    ),
    "multi_output": lambda model, X, y: (
        MultiOutputClassifier(model).fit(X, np.c_[y, BINARY_LABELS]).predict_proba(X)[1]
    ),
    "feature_selection": lambda model, X, y: (
        SequentialFeatureSelector(model, cv=2).fit(X, y).support_
    ),
    "permutation_importance": lambda model, X, y: (
        permutation_importance(model.fit(X, y), X, y, n_repeats=1, random_state=0).importances
    ),
}


@pytest.mark.parametrize(
    "run_meta_estimator", META_ESTIMATOR_CALLS.values(), ids=META_ESTIMATOR_CALLS
)
def test_classifier_matches_scikit_learn_in_meta_estimators(knn, make_dataset, run_meta_estimator):
    actual, expected = (
        run_meta_estimator(module.KNeighborsClassifier(), *make_dataset(MULTICLASS_LABELS))
        for module in (knn, neighbors)
    )
    assert actual == approx(expected, abs=1e-6)


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss"])
def test_clone_returns_arrays_so_that_scorers_accept_list_input(knn, make_dataset, scoring):
    model, sklearn_model = (
        clone(module.KNeighborsClassifier()).fit(*make_dataset(BINARY_LABELS))
        for module in (knn, neighbors)
    )
    scorer = get_scorer(scoring)
    assert scorer(model, *make_dataset(BINARY_LABELS)) == approx(
        scorer(sklearn_model, *make_dataset(BINARY_LABELS))
    )


def test_frozen_classifier_can_be_calibrated(knn):
    models = (
        module.KNeighborsClassifier().fit(X[:30], BINARY_LABELS[:30]) for module in (knn, neighbors)
    )
    calibrated, sklearn_calibrated = (
        CalibratedClassifierCV(FrozenEstimator(model)).fit(X[30:], BINARY_LABELS[30:])
        for model in models
    )
    assert calibrated.predict_proba(X) == approx(sklearn_calibrated.predict_proba(X))


def test_regressor_matches_scikit_learn_in_cross_val_predict(knn, make_dataset):
    actual, expected = (
        cross_val_predict(module.KNeighborsRegressor(), *make_dataset(TARGETS))
        for module in (knn, neighbors)
    )
    assert actual == approx(expected)


def test_pipeline_propagates_data_frames(knn):
    scaling = make_column_transformer((knn.MinMaxScaler(), ["c"]), (knn.StandardScaler(), ["a"]))
    pipeline = make_pipeline(scaling, knn.MinMaxScaler(), knn.KNeighborsClassifier())
    pipeline = clone(pipeline.set_output(transform="pandas")).fit(FRAME, BINARY_LABELS)
    names = ["minmaxscaler__c", "standardscaler__a"]
    assert (
        list(pipeline[-1].feature_names_in_) == list(pipeline[:-1].get_feature_names_out()) == names
    )
    assert pipeline[:-1].transform(FRAME).index.equals(FRAME.index)
    assert "KNeighborsClassifier" in estimator_html_repr(pipeline)


def test_pipeline_works_with_metadata_routing_enabled(knn):
    pipeline = make_pipeline(knn.StandardScaler(), knn.KNeighborsClassifier())
    expected = cross_val_score(pipeline, X, BINARY_LABELS, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=True):
        assert to_bits(cross_val_score(pipeline, X, BINARY_LABELS, error_score="raise")) == to_bits(
            expected
        )
        is_correct = pipeline.fit(X, BINARY_LABELS).predict(X) == BINARY_LABELS
        assert (
            pipeline.score(X, BINARY_LABELS)
            < pipeline.score(X, BINARY_LABELS, sample_weight=is_correct)
            == 1
        )


@pytest.mark.parametrize("class_name", ESTIMATOR_NAMES)
def test_estimators_follow_scikit_learn_conventions(knn, class_name):
    model = getattr(knn, class_name)()
    common_defaults = {
        "n_neighbors": 5,
        "algorithm": "auto",
        "leaf_size": None,
        "metric": "minkowski",
    }
    common_defaults |= {"p": 2, "metric_params": None, "n_jobs": None, "scale": None}
    assert common_defaults.items() <= model.get_params().items()
    with pytest.raises(NotFittedError):
        model.kneighbors(X)
    assert model.set_params(n_neighbors=3, scale="minmax").fit(FRAME, range(60)) is model
    assert repr(model) == f"{class_name}(n_neighbors=3, scale='minmax')"
    assert (model.n_features_in_, list(model.feature_names_in_)) == (3, ["a", "b", "c"])
    assert to_bits(pickle.loads(pickle.dumps(model)).kneighbors(FRAME)) == to_bits(
        model.kneighbors(X)
    )
    assert not hasattr(model.fit(X, range(60)), "feature_names_in_")


@pytest.mark.parametrize("names", [list("abc"), ["a", 1, 2]], ids=["strings", "mixed"])
def test_data_frame_with_renamed_or_reordered_columns_is_rejected(knn, names):
    frame = pd.DataFrame(X, columns=names)
    model = knn.KNeighborsRegressor().fit(frame, TARGETS)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[names[::-1]])
    with pytest.raises(ValueError, match="unseen at fit time:\n- z"):
        model.predict(frame.rename(columns={names[0]: "z"}))


def test_clone_keeps_the_parameters_of_a_subclass_with_keyword_arguments(knn):
    class Subclass(knn.KNeighborsClassifier):
        def __init__(self, tag="none", **options):
            super().__init__(**options)
            self.tag = tag

    copy = clone(Subclass("first", n_neighbors=2, p=1))
    assert (type(copy), copy.tag, copy.n_neighbors, copy.p) == (Subclass, "first", 2, 1)
