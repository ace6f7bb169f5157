"""The scalers, and `scale=` on the estimators."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn import preprocessing

from tests.support.assertions import assert_backends_equal
from tests.support.bits import to_bits
from tests.support.generators import make_column, make_gaussian_points
from tests.support.metrics import parametrize_metrics
from tests.support.paths import ROOT

SCALER_NAMES = {"minmax": "MinMaxScaler", "standard": "StandardScaler"}
ANISOTROPIC_POINTS = np.array(make_gaussian_points(60, 3)) * [1, 1000, 0.01] + [5, -70, 0]


@pytest.fixture(params=SCALER_NAMES)
def scale(request):
    return request.param


@pytest.fixture
def scaler(knn, scale):
    return getattr(knn, SCALER_NAMES[scale])()


def test_transform_uses_the_fitted_parameters(knn):
    assert knn.MinMaxScaler().fit(make_column([10, 20, 50])).transform(make_column([20, 90])) == [
        [0.25],
        [2],
    ]
    assert knn.StandardScaler().fit(make_column([1, 5])).transform(make_column([1, 9])) == [
        [-1],
        [3],
    ]


@pytest.mark.parametrize(
    "extremes", [(1e-20, 3e-20), (0, 5e-324), (-1e300, 1e300), (1e15, 1e15 + 4)]
)
def test_min_max_scaler_maps_to_the_unit_interval_at_any_magnitude(knn, extremes):
    assert knn.MinMaxScaler().fit_transform(make_column(extremes)) == [[0], [1]]


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_standard_deviation_neither_overflows_nor_underflows(knn, unit):
    scaled = knn.StandardScaler().fit_transform(make_column([unit, 5 * unit]))
    assert scaled == [[approx(-1)], [approx(1)]]


def test_column_with_subnormal_range_is_not_treated_as_constant(knn):
    assert knn.StandardScaler().fit_transform(make_column([5e-324, 0, 0, 0, 0]))[0][0] > 0


def test_constant_column_is_shifted_and_not_divided(scaler):
    scaler.fit(make_column([0.1] * 3))  # The computed mean of this column is not 0.1.
    assert scaler.transform(make_column([0.1, 99])) == [[0], [99 - 0.1]]
    assert scaler.inverse_transform([[0], [2]]) == [[0.1], [2.1]]


def test_scaler_without_mean_or_deviation_changes_no_value(knn):
    scaler = knn.StandardScaler(with_mean=False, with_std=False).fit([[7], [7]])
    assert scaler.transform([[900]]) == scaler.inverse_transform([[900]]) == [[900]]


@pytest.mark.parametrize("sign", [1, -1])
def test_rounding_noise_is_not_magnified(scaler, sign):
    column = make_column([sign * 0.3, sign * (0.1 + 0.2), sign * 0.3] * 1000)
    assert np.abs(scaler.fit_transform(column)).max() < 1e-16
    assert scaler.transform([[sign * 5.3]]) == [[approx(sign * 5)]]


def test_noise_threshold_is_inclusive(knn):
    assert knn.MinMaxScaler().fit([[2**50 - 4, 2**50 - 5], [2**50, 2**50]]).scale_ == [1, 1 / 5]


@parametrize_metrics(lambda metric: metric.supports_scale and "metric_params" not in metric.options)
@pytest.mark.parametrize("column", [0.1, [0.3, 0.1 + 0.2] * 25], ids=["constant", "noise"])
def test_constant_column_does_not_affect_scaled_distances(knn, scale, metric, column):
    model = knn.NearestNeighbors(scale=scale, **metric.options)
    expected = model.fit(ANISOTROPIC_POINTS[:50]).kneighbors(ANISOTROPIC_POINTS[50:])
    model.fit(np.insert(ANISOTROPIC_POINTS[:50], 1, column, axis=1))
    assert to_bits(model.kneighbors(np.insert(ANISOTROPIC_POINTS[50:], 1, 1e9, axis=1))) == to_bits(
        expected
    )


def test_fitted_covariance_treats_rounding_noise_as_constant(knn):
    points = np.insert(ANISOTROPIC_POINTS, 1, [0.3, 0.1 + 0.2] * 30, axis=1)
    with pytest.raises(ValueError, match="column 1 is constant"):
        knn.KDTree(points, metric="mahalanobis")


def test_scale_option_is_equivalent_to_a_separate_scaler(knn, scale, scaler, algorithm):
    X, queries = ANISOTROPIC_POINTS[:50], ANISOTROPIC_POINTS[50:]
    model_with_scale = knn.NearestNeighbors(scale=scale, algorithm=algorithm).fit(X)
    model_after_scaler = knn.NearestNeighbors(algorithm=algorithm).fit(scaler.fit_transform(X))
    scaled = scaler.transform(queries)
    assert to_bits(model_with_scale.kneighbors(queries)) == to_bits(
        model_after_scaler.kneighbors(scaled)
    )
    assert to_bits(model_with_scale.radius_neighbors(queries)) == to_bits(
        model_after_scaler.radius_neighbors(scaled)
    )
    assert to_bits(model_with_scale.radius_neighbors()) == to_bits(
        model_after_scaler.radius_neighbors()
    )


@pytest.mark.parametrize(
    ("class_name", "options"),
    [
        ("MinMaxScaler", {}),
        ("MinMaxScaler", {"feature_range": (-1, 3)}),
        ("StandardScaler", {}),
        ("StandardScaler", {"with_mean": False}),
        ("StandardScaler", {"with_std": False}),
    ],
)
def test_scalers_match_scikit_learn(knn, class_name, options):
    scaler, sklearn_scaler = (
        getattr(module, class_name)(**options).fit(ANISOTROPIC_POINTS[:50])
        for module in (knn, preprocessing)
    )
    assert scaler.transform(ANISOTROPIC_POINTS) == approx(
        sklearn_scaler.transform(ANISOTROPIC_POINTS)
    )
    assert scaler.inverse_transform(scaler.transform(ANISOTROPIC_POINTS)) == approx(
        ANISOTROPIC_POINTS
    )
    assert to_bits(scaler.transform(ANISOTROPIC_POINTS[:50])) == to_bits(
        scaler.fit_transform(ANISOTROPIC_POINTS[:50])
    )


@pytest.mark.parametrize(
    ("class_name", "options", "attributes"),
    [
        ("MinMaxScaler", {"feature_range": (-1, 3)}, "data_min_ data_max_ data_range_ scale_ min_"),
        ("StandardScaler", {}, "mean_ var_ scale_"),
    ],
)
def test_fitted_attributes_match_scikit_learn(knn, class_name, options, attributes):
    scaler, sklearn_scaler = (
        getattr(module, class_name)(**options).fit(ANISOTROPIC_POINTS)
        for module in (knn, preprocessing)
    )
    for attribute in attributes.split():
        assert getattr(scaler, attribute) == approx(getattr(sklearn_scaler, attribute))


def test_data_max_is_the_exact_maximum(knn):
    assert knn.MinMaxScaler().fit(make_column([-1e20, 1])).data_max_ == [1]


@pytest.mark.parametrize(
    ("class_name", "options", "attributes"),
    [
        ("MinMaxScaler", {"feature_range": (-1, 3)}, "data_min_ data_max_ data_range_ scale_ min_"),
        ("StandardScaler", {}, "mean_ var_ scale_"),
        ("StandardScaler", {"with_mean": False}, "mean_ var_ scale_"),
    ],
)
def test_constant_columns_and_missing_values_match_scikit_learn(
    knn, class_name, options, attributes
):
    points = np.insert(ANISOTROPIC_POINTS, 1, 7, axis=1)
    points[::3, 0] = points[1::7, 1] = points[1:, 3] = math.nan
    queries = points + 2
    scaler, expected = (getattr(m, class_name)(**options).fit(points) for m in (knn, preprocessing))
    assert scaler.transform(queries) == approx(expected.transform(queries), nan_ok=True)
    assert scaler.inverse_transform(scaler.transform(queries)) == approx(queries, nan_ok=True)
    for attribute in attributes.split():
        assert getattr(scaler, attribute) == approx(getattr(expected, attribute))


@pytest.mark.parametrize(
    "rows",
    [
        [[1], [math.nan], [5]],
        [[1], [None], [5]],
        [[1], [pd.NA], [5]],
        np.array([[1], [np.nan], [5]], "f4"),
        np.ma.array([[1], [99], [5]], mask=[0, 1, 0]),
        pd.DataFrame({"a": pd.array([1, None, 5])}),
        pl.DataFrame({"a": [1, None, 5]}),
        pa.table({"a": [1, None, 5]}),
    ],
    ids=["nan", "none", "na", "float32", "masked", "pandas", "polars", "pyarrow"],
)
def test_missing_values_are_ignored_in_fit_and_returned_as_nan(scaler, scale, rows):
    expected = [[0.0 if scale == "minmax" else -1.0], [math.nan], [1.0]]
    assert to_bits(scaler.fit_transform(rows)) == to_bits(expected)


@pytest.mark.parametrize("unit", [1, 1e299, 1e-200])
def test_missing_values_change_no_bit_of_the_other_rows(scale, unit):
    rows = [[x * unit] for [x] in make_gaussian_points(50, 1)]

    def check_scaler(knn):
        scaler = getattr(knn, SCALER_NAMES[scale])()
        scaled = scaler.fit_transform([[None], *rows, [None]])
        assert to_bits(scaled[1:-1]) == to_bits(scaler.fit_transform(rows))
        return scaled

    assert_backends_equal(check_scaler)


def test_infinity_after_a_missing_value_is_rejected(scaler):
    with pytest.raises(ValueError, match="row 1, column 0 is -inf"):
        scaler.fit([[None], [-math.inf]])
    with pytest.raises(ValueError, match="row 1, column 0 is above 1e300"):
        scaler.fit([[0], [1e-200]]).transform([[None], [1e200]])


def test_column_without_values_passes_through_and_has_no_statistics(knn, scaler, scale, tmp_path):
    knn.save(scaler.fit([[None, 1], [None, 3]]), tmp_path / "scaler.knn")
    for each in (scaler, knn.load(tmp_path / "scaler.knn")):
        assert to_bits(each.transform([[9, 3], [None, 3]])) == to_bits(
            [[9.0, 1.0], [math.nan, 1.0]]
        )
        statistic = each.data_max_ if scale == "minmax" else each.mean_
        assert math.isnan(statistic[0]) and not math.isnan(statistic[1])


def test_scaler_of_format_1_maps_a_constant_column_to_zero_until_refitted(knn, scale, tmp_path):
    """Version 0.1.0 wrote the files, from scalers fitted to [[10, 7], [50, 7]]."""
    scaler = knn.load(ROOT / "tests/io/fixtures" / f"version-1-{scale}-scaler.knn")
    knn.save(scaler, tmp_path / "scaler.knn")
    for each in (scaler, knn.load(tmp_path / "scaler.knn")):
        assert each.transform([[50, 900]]) == [[1, 0]]
        assert each.inverse_transform([[1, 5]]) == [[50, 7]]
        assert math.isnan(each.transform([[50, None]])[0][1])
        assert each.fit([[10, 7], [50, 7]]).transform([[50, 900]]) == [[1, 893]]
