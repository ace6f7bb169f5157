"""Frames, arrays and labels from libraries other than NumPy."""

import enum
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from tests.support.assertions import assert_rejected

X = [[0], [1], [2]]


class InterfaceArray:
    def __init__(self, values):
        self.array = np.array(values)
        self.__array_interface__ = self.array.__array_interface__


class DLPackArray:
    def __init__(self, values):
        self.array = np.array(values)

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class ScalarTensor:
    """Like PyTorch's, it compares by value and hashes by identity."""

    ndim = 0
    __hash__ = object.__hash__

    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == other.value

    def item(self):
        return self.value


Size = enum.IntEnum("Size", ["SMALL", "LARGE"])
Color = enum.StrEnum("Color", ["BLUE", "RED"])


@pytest.mark.parametrize("row_count", [3, 20_000])
@pytest.mark.parametrize(
    "make_frame",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
        lambda columns: pd.DataFrame(columns).astype({"count": "category", "flag": object}),
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns).cast({"count": pl.Decimal(10, 2)}),
        lambda columns: pl.DataFrame(columns).cast({"count": pl.Int128}),
        pa.table,
        pa.record_batch,
    ],
    ids=["pandas", "nullable", "arrow", "object", "polars", "decimal", "int128", "table", "batch"],
)
def test_frame_of_mixed_types_keeps_every_value(knn, make_frame, row_count):
    counts = np.arange(row_count)
    columns = {"count": counts, "flag": counts % 3 == 0, "size": (counts / 4).astype("f4")}
    identity = knn.StandardScaler(with_mean=False, with_std=False)
    expected = [[i, i % 3 == 0, i / 4] for i in range(row_count)]
    assert identity.fit_transform(make_frame(columns)).tolist() == expected


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_empty_frame_gives_an_empty_result(knn, make_frame):
    assert knn.KDTree(X).query(make_frame({"a": []}), 2)[1].shape == (0, 2)


@pytest.mark.parametrize("make_array", [InterfaceArray, DLPackArray])
def test_array_protocols_are_accepted_for_every_argument(knn, make_array):
    points, y = make_array(X), make_array([5, 6, 7])
    for estimator_class in (knn.KNeighborsClassifier, knn.KNeighborsRegressor):
        assert estimator_class(1).fit(points, y).predict(points).tolist() == [5, 6, 7]
    assert knn.KDTree(X).query(make_array([2]))[1].tolist() == [2]
    assert knn.pairwise_distances([make_array([2])], X) == [[2, 1, 0]]
    assert knn.top_k(y, 1).tolist() == [0]


@pytest.mark.parametrize(
    "make_column", [pl.Series, pa.array, lambda values: pa.chunked_array([values[:1], values[1:]])]
)
def test_column_is_accepted_as_y(knn, make_column):
    model = knn.KNeighborsClassifier(1).fit(X, make_column(["b", "a", "b"]))
    assert (model.predict(X), model.score(X, make_column(["b"] * 3))) == (["b", "a", "b"], 2 / 3)
    assert knn.KNeighborsRegressor(1).fit(X, make_column([1, 2, 4])).predict(X) == [1, 2, 4]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frame_is_accepted_as_y(knn, make_frame):
    targets = make_frame({"a": [1, 2, 3], "b": [True, False, True]})
    assert knn.KNeighborsRegressor(1).fit(X, targets).predict([[2]]) == [[3, 1]]
    with pytest.raises(ValueError, match="y should be a 1d array"):
        knn.KNeighborsClassifier(1).fit(X, targets)
    dates = np.array([datetime(2020, 1, day) for day in (1, 2, 3)], "M8[ns]")
    with pytest.warns(UserWarning, match="column-vector"):
        model = knn.KNeighborsClassifier(1).fit(X, make_frame({"date": dates}))
    assert list(map(str, model.predict(X))) == list(map(str, dates))


@pytest.mark.parametrize(
    "y",
    [pa.chunked_array([pa.array(["a", None, "b"]).dictionary_encode()]), pl.Series([1, None, 2])],
    ids=["pyarrow", "polars"],
)
def test_null_label_is_rejected(y):
    assert_rejected(lambda knn: knn.KNeighborsClassifier().fit(X, y), ValueError, "y: row 1 is")


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (list(map(ScalarTensor, [2, 1, 2])), [2, 1, 2]),
        (list(map(np.array, [2, 1, 2])), [2, 1, 2]),
        ([Size.LARGE, Size.SMALL, Size.LARGE], [2, 1, 2]),
        ([Color.RED, Color.BLUE, Color.RED], ["red", "blue", "red"]),
    ],
    ids=["tensor", "array", "IntEnum", "StrEnum"],
)
def test_wrapped_labels_are_saved_as_their_values(knn, y, expected, tmp_path):
    model = knn.KNeighborsClassifier(1).fit(X, y)
    assert (model.classes_, model.score(X, y)) == (sorted(set(expected)), 1)
    knn.save(model, tmp_path / "model.knn")
    assert knn.load(tmp_path / "model.knn").predict(X) == expected
    assert clone(model).fit(X, y).predict(X).dtype == np.array(expected).dtype


@pytest.mark.parametrize("dtype", ["?", "i1", ">i4", "u8", "U3", "S3", "f4"])
def test_label_array_keeps_its_dtype(knn, dtype):
    y = np.array([1, 0, 1]).astype(dtype)
    predictions = knn.KNeighborsClassifier(1).fit(np.array(X), y).predict(X)
    assert (predictions.dtype, predictions.tolist()) == (y.dtype, y.tolist())


@pytest.mark.parametrize("container", [list, np.array, lambda y: list(np.array(y))])
def test_long_label_does_not_pad_every_prediction(knn, container, tmp_path):
    y = ["a", "b" * 10_000, "c"]
    model = knn.KNeighborsClassifier(1).fit(X, container(y))
    knn.save(model, tmp_path / "model.knn")
    for each in (model, knn.load(tmp_path / "model.knn")):
        predictions = each.predict(np.array(X))
        assert (predictions.dtype, predictions.tolist()) == (object, y)
