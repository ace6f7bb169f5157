"""Estimators, scalers and data reduction are bit-identical in both packages."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.assertions import assert_backends_equal, assert_outcomes_equal
from tests.support.generators import make_gaussian_points, make_lattice_points, make_noisy_labels
from tests.support.metrics import TREE_METRICS, parametrize_metrics

deterministic_settings = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def compute_decaying_weights(distances):
    return [[1 / (1 + d) for d in row] for row in distances]


WEIGHTS = ["uniform", "distance", compute_decaying_weights]
CLASS_WEIGHTS = [None, "balanced", {"a": 0.1, "b": 0, "c": 3}]

X = make_lattice_points(60, 2) + [[math.tanh(a), b] for a, b in make_gaussian_points(90, 2)]
QUERIES = make_lattice_points(6, 2, seed=1) + [
    [math.tanh(a), b] for a, b in make_gaussian_points(14, 2, seed=1)
]
LABELS = make_noisy_labels(X)
TARGETS = make_gaussian_points(len(X), 3, seed=2)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS, ids=str)
@pytest.mark.parametrize("tie_break", ["label", "nearest"])
def test_classifier_is_identical_for_every_voting_option(weights, class_weight, tie_break):
    def run_operation(knn):
        model = knn.KNeighborsClassifier(
            6, weights=weights, class_weight=class_weight, tie_break=tie_break
        ).fit(X, LABELS)
        return model.predict_proba(QUERIES), model.predict(), model.score(X, LABELS)

    assert set(assert_backends_equal(run_operation)[1]) >= {"a", "c"}


@parametrize_metrics()
def test_estimators_are_identical_for_every_metric(metric, algorithm):
    points, queries = map(metric.make_valid_points, (X, QUERIES))
    options = {"algorithm": algorithm, **metric.options}

    def run_operation(knn):
        classifier = knn.KNeighborsClassifier(7, weights="distance", **options)
        regressor = knn.KNeighborsRegressor(7, weights=compute_decaying_weights, **options)
        return [
            classifier.fit(points, LABELS).predict_proba(queries),
            regressor.fit(points, TARGETS).predict(queries),
            regressor.score(queries, TARGETS[:20]),
            knn.NearestNeighbors(radius=0.3, **options).fit(points).radius_neighbors(),
            knn.choose_k(classifier, points, LABELS, [1, 4, 20], cv=3),
            knn.choose_k(regressor, points, TARGETS, [1, 4, 20]),
            knn.edit(points, LABELS, **metric.options),
            knn.condense(points, LABELS, **metric.options),
        ]

    assert 1 < len(assert_backends_equal(run_operation)[-1]) < len(points)


@pytest.mark.parametrize("feature_count", [1, 7, 8, 9, 33])
def test_scalers_and_densities_are_identical_for_any_feature_count(feature_count):
    rows = [
        [x * 10**j + j for j, x in enumerate(row)]
        for row in make_gaussian_points(70, feature_count)
    ]

    def run_operation(knn):
        scalers = [knn.MinMaxScaler((-1, 2)).fit(rows[:50]), knn.StandardScaler().fit(rows[:50])]
        densities = [
            knn.KNeighborsDensity(metric=metric, scale=scale).fit(rows[:50])
            for metric in ("manhattan", "mahalanobis")
            for scale in (None, "minmax", "standard")
        ]
        return (
            [(scaler.transform(rows), scaler.inverse_transform(rows)) for scaler in scalers],
            [model.score_samples(rows[50:]) for model in densities],
        )

    assert all(
        math.isfinite(x)
        for log_densities in assert_backends_equal(run_operation)[1]
        for x in log_densities
    )


def test_classifier_is_identical_with_many_classes_and_large_k():
    labels = [row * 7 % 101 for row in range(len(X))]

    def run_operation(knn):
        model = knn.KNeighborsClassifier(140, class_weight="balanced", tie_break="nearest")
        return model.fit(X, labels).predict_proba(QUERIES), model.predict(QUERIES)

    assert len(assert_backends_equal(run_operation)[0][0]) == 101


COLUMN_STRATEGIES = [
    st.sampled_from([-1.0, -0.0, 0.5, 1.0]),
    st.floats(-1.5, 1.5),
    st.integers(0, 9).map(lambda x: 1.7e9 + x),
    st.builds(math.ldexp, st.floats(-1, 1), st.sampled_from([-1060, -700, -450, 0, 512, 700, 995])),
]


@st.composite
def draw_matrix(draw):
    """Draw rows in which each column has ties, unit scale, an offset, or mixed magnitudes."""
    feature_count = draw(st.sampled_from([1, 2, 2, 2, 3]))
    row = st.tuples(*(draw(st.sampled_from(COLUMN_STRATEGIES)) for _ in range(feature_count)))
    return draw(st.lists(row, min_size=6, max_size=20))


@st.composite
def draw_estimator_options(draw):
    metric = draw(st.sampled_from(list(TREE_METRICS.values())))
    scales = [None, "minmax", "standard"] if metric.supports_scale else [None]
    return metric.options | {
        "n_neighbors": draw(st.integers(1, 3)),
        "algorithm": draw(st.sampled_from(["auto", "kd_tree", "brute"])),
        "scale": draw(st.sampled_from(scales)),
    }


def draw_labels(rows, data_strategy):
    return data_strategy.draw(
        st.lists(st.sampled_from("abc"), min_size=len(rows), max_size=len(rows))
    )


@deterministic_settings
@given(draw_matrix(), draw_estimator_options(), st.data())
def test_classifier_is_identical_on_generated_data(rows, options, data_strategy):
    y = draw_labels(rows, data_strategy)
    options = options | {
        "weights": data_strategy.draw(st.sampled_from(WEIGHTS)),
        "class_weight": data_strategy.draw(st.sampled_from(CLASS_WEIGHTS)),
        "tie_break": data_strategy.draw(st.sampled_from(["label", "nearest"])),
    }

    def run_operation(knn):
        model = knn.KNeighborsClassifier(**options).fit(rows[2:], y[2:])
        return model.predict(rows), model.predict_proba(rows), knn.choose_k(model, rows, y)

    assert_outcomes_equal(run_operation)


@deterministic_settings
@given(draw_matrix(), draw_matrix(), draw_estimator_options(), st.sampled_from(WEIGHTS))
def test_regressor_is_identical_on_generated_data(rows, y, options, weights):
    rows, y = zip(*zip(rows, y))

    def run_operation(knn):
        model = knn.KNeighborsRegressor(weights=weights, **options).fit(rows[2:], y[2:])
        return model.predict(rows), model.score(rows, y), knn.choose_k(model, rows, y, cv=6)

    assert_outcomes_equal(run_operation)


@deterministic_settings
@given(draw_matrix(), draw_estimator_options())
def test_density_is_identical_on_generated_data(rows, options):
    assert_outcomes_equal(
        lambda knn: knn.KNeighborsDensity(**options).fit(rows[2:]).score_samples(rows)
    )


@deterministic_settings
@given(draw_matrix(), st.sampled_from(["MinMaxScaler", "StandardScaler"]))
def test_scalers_are_identical_on_generated_data(rows, class_name):
    def run_operation(knn):
        scaler = getattr(knn, class_name)().fit(rows[1:])
        return scaler.transform(rows), scaler.inverse_transform(scaler.transform(rows))

    assert_outcomes_equal(run_operation)


@deterministic_settings
@given(draw_matrix(), st.sampled_from(list(TREE_METRICS.values())), st.integers(1, 4), st.data())
def test_edit_and_condense_are_identical_on_generated_data(rows, metric, k, data_strategy):
    y = draw_labels(rows, data_strategy)
    assert_outcomes_equal(
        lambda knn: (
            knn.edit(rows, y, k, **metric.options),
            knn.condense(rows, y, **metric.options),
        )
    )


@deterministic_settings
@given(draw_matrix(), st.integers(1, 5), st.integers(1, 6))
def test_merged_shards_match_a_single_index_on_generated_data(rows, split_index, k):
    shards = [rows[:split_index], rows[split_index:]]

    def search_shards(knn):
        results = [knn.KDTree(shard).query(rows, min(k, len(shard))) for shard in shards]
        return knn.merge_neighbors(results, map(len, shards), k)

    assert assert_backends_equal(search_shards) == assert_backends_equal(
        lambda knn: knn.LinearScan(rows).query(rows, k)
    )
