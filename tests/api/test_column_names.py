"""Columns that have names are never read in the wrong order."""

import sqlite3
from collections import namedtuple
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.support.assertions import assert_rejected
from tests.support.bits import to_bits

POINTS, LABELS = [[0, 9], [9, 0]], ["up", "right"]
PLACES = [[0.1, 0.2], [0.3, 0.1]]


def make_sqlite_row(names, values):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        columns = ", ".join(f"? AS {name}" for name in names)
        return connection.execute(f"SELECT {columns}", values).fetchone()


ROW_FACTORIES = {
    "series": lambda names, values: pd.Series(values, list(names)),
    "sqlite": make_sqlite_row,
    "namedtuple": lambda names, values: namedtuple("Row", list(names))(*values),
}
TABLE_FACTORIES = {
    "pandas": lambda names, rows: pd.DataFrame(rows, columns=list(names)),
    "polars": lambda names, rows: pl.DataFrame(rows, list(names), orient="row"),
    "pyarrow": lambda names, rows: pa.table(list(zip(*rows)), names=list(names)),
    **{
        name: lambda names, rows, make_row=make_row: [make_row(names, row) for row in rows]
        for name, make_row in ROW_FACTORIES.items()
    },
}


@pytest.fixture(params=ROW_FACTORIES)
def make_row(request):
    return ROW_FACTORIES[request.param]


@pytest.fixture(params=TABLE_FACTORIES)
def make_table(request):
    return TABLE_FACTORIES[request.param]


@pytest.mark.parametrize("points_format", TABLE_FACTORIES)
def test_table_is_accepted_only_in_the_fitted_column_order(knn, make_table, points_format):
    points = TABLE_FACTORIES[points_format]("xy", POINTS)
    for operation, expected in [
        (lambda rows: knn.KDTree(points).query(rows)[1], [[0]]),
        (lambda rows: knn.LinearScan(points).count_radius(rows, 0), [1]),
        (lambda rows: knn.pairwise_distances(rows, points, p=1), [[0.0, 18.0]]),
        (lambda rows: knn.NearestNeighbors(1).fit(points).kneighbors(rows)[1], [[0]]),
        (knn.KNeighborsClassifier(1).fit(points, LABELS).predict, ["up"]),
        (knn.MinMaxScaler().fit(points).transform, [[0.0, 1.0]]),
    ]:
        assert to_bits(operation(make_table("xy", [[0, 9]]))) == to_bits(expected)
        with pytest.raises(ValueError, match="order"):
            operation(make_table("yx", [[9, 0]]))


def test_flat_row_is_accepted_only_in_the_indexed_column_order(knn, make_row):
    tree = knn.KDTree(pd.DataFrame(POINTS, columns=["x", "y"]))
    assert list(tree.query(make_row("xy", [0, 9]))[1]) == [0]
    assert knn.distance(make_row("xy", [0, 9]), make_row("xy", [0, 5])) == 4
    with pytest.raises(ValueError, match="another order: column 0 is 'y', not 'x'"):
        tree.query(make_row("yx", [9, 0]))
    with pytest.raises(ValueError, match="b has a's columns in another order"):
        knn.distance(make_row("xy", [0, 9]), make_row("yx", [9, 0]))


def test_rows_of_one_table_must_have_one_column_order(make_row):
    rows = [[1, 1], make_row("xy", [0, 9]), make_row("yx", [9, 0])]
    assert_rejected(lambda knn: knn.KDTree(rows), ValueError, "points: row 2 has an earlier row's")


def test_rows_from_itertuples_are_accepted_with_names_that_are_not_identifiers(knn):
    frame = pd.DataFrame(POINTS, columns=["x (cm)", "y"])
    model = knn.KNeighborsClassifier(1).fit(frame, LABELS)
    assert list(model.predict(frame.itertuples(index=False))) == LABELS


def test_polars_rows_are_accepted_as_tuples_and_rejected_as_dicts(knn):
    frame = pl.DataFrame(POINTS, ["x", "y"], orient="row")
    assert list(knn.KDTree(frame).query(frame.row(1))[1]) == [1]
    with pytest.raises(TypeError, match=r"is \{'x': 0, 'y': 9\}, not a"):
        knn.KDTree(frame).query(frame.rows(named=True))


def test_fitted_names_survive_saving(knn, make_table, tmp_path):
    knn.save(knn.StandardScaler().fit(make_table("xy", POINTS)), tmp_path / "scaler.knn")
    assert list(knn.load(tmp_path / "scaler.knn").feature_names_in_) == ["x", "y"]


@pytest.mark.parametrize("fitted_names", [[0, 1], pd.date_range("2020", periods=2), ["x", "y"]])
@pytest.mark.parametrize("names", [[5, 6], [1, 0]])
def test_names_that_are_not_text_are_not_compared(knn, fitted_names, names, tmp_path):
    points, queries = (pd.DataFrame(POINTS, columns=each) for each in (fitted_names, names))
    knn.save(knn.KNeighborsClassifier(1).fit(points, LABELS), tmp_path / "model.knn")
    assert list(knn.load(tmp_path / "model.knn").predict(queries)) == LABELS
    assert knn.KDTree(points).query(queries)[1].tolist() == [[0], [1]]


def test_column_named_like_an_attribute_is_an_ordinary_column(knn):
    frame = pd.DataFrame(np.eye(4), columns=["toarray", "column_names", "columns", "_fields"])
    assert knn.KDTree(frame).query(frame.iloc[2])[1].tolist() == [2]


@pytest.mark.parametrize(
    "names", [("lon", "lat"), ("Longitude", "Latitude"), ("pickup_lng", "pickup_lat"), ("x", "y")]
)
def test_haversine_rejects_longitude_first(knn, make_table, names):
    options = {"metric": "haversine"}
    for operation in (
        lambda rows: knn.pairwise_distances(rows, **options),
        lambda rows: knn.pairwise_distances(rows, PLACES, **options),
        lambda rows: knn.KDTree(rows, **options).query(PLACES),
        knn.LinearScan(PLACES, **options).query,
        lambda rows: knn.NearestNeighbors(1, **options).fit(rows).kneighbors(),
        knn.KNeighborsRegressor(1, **options).fit(PLACES, [1, 2]).predict,
        lambda rows: knn.condense(rows, LABELS, **options),
    ):
        assert to_bits(operation(make_table(names[::-1], PLACES))) == to_bits(operation(PLACES))
        with pytest.raises(ValueError, match=r"takes \(latitude, longitude\), in that order"):
            operation(make_table(names, PLACES))


def test_haversine_distance_rejects_longitude_first_in_either_point(make_row):
    row, message = make_row(["lon", "lat"], [0.1, 0.2]), "has the columns ['lon', 'lat']"
    assert_rejected(lambda knn: knn.distance(row, [0, 0], metric="haversine"), ValueError, message)
    assert_rejected(lambda knn: knn.distance([0, 0], row, metric="haversine"), ValueError, message)


def test_covariance_frame_must_have_the_column_order_of_the_points(knn):
    points = pd.DataFrame([[0, 1], [2, 5], [3, 1]], columns=["x", "y"])
    knn.KDTree(points, metric="mahalanobis", metric_params={"V": points.cov()})
    with pytest.raises(ValueError, match=r"metric_params\['V'\]'s columns in another order"):
        knn.KDTree(points, metric="mahalanobis", metric_params={"V": points[["y", "x"]].cov()})
