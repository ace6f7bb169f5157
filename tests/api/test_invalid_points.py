"""Invalid points raise an error that names the argument, the row and column, and the cause."""

import math
from datetime import date, datetime, timedelta
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from tests.support.assertions import assert_rejected
from tests.support.invalid_input import FRAME, X, Y, parametrize_errors

TALL_FRAME = pd.concat([FRAME] * 100, ignore_index=True)
NOT_REAL_VALUES = [
    np.datetime64(1, "ns"),
    np.timedelta64(1, "ns"),
    np.complex128(1),
    np.complex64(1),
    np.str_("1"),
    np.void(b"1"),
    np.array("1"),
    pd.NaT,
]
# The scalers accept these.
POINTS_WITH_MISSING_VALUES = [
    ([[1, 2], [3, None]], TypeError, "{}: row 1, column 1 is None, not a number"),
    ([[1, 2], [math.nan, 4]], ValueError, "{}: row 1, column 0 is NaN"),
    (np.array([[1, 2], [3, np.nan]], "f4"), ValueError, "{}: row 1, column 1 is NaN"),
    (np.asfortranarray([[1, np.nan], [3, 4]]), ValueError, "{}: row 0, column 1 is NaN"),
    (np.ma.array([[1, 2]], mask=[[0, 1]]), ValueError, "{}: row 0, column 1 is NaN"),
    *(
        (frame, (TypeError, ValueError), "{}: row 2, column 1 ('b') is ")
        for frame in (
            FRAME.assign(b=pd.array([1, 2, None, 4])),
            TALL_FRAME.assign(b=pd.array([1, 2, None, 4] * 100)),
            TALL_FRAME.assign(b=pd.array([True, False, None, True] * 100)),
            pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}),
            pa.table({"a": [1, 2, 3], "b": pa.array([1, 2, None]).dictionary_encode()}),
        )
    ),
]
INVALID_POINTS = [
    ([[math.inf, 1], [math.nan, 2]], ValueError, "{}: row 0, column 0 is inf"),
    ([[1, 2], [3]], ValueError, "{}: row 1 has 1 columns, but row 0 has 2"),
    ([[1, 2]] * 20000 + [[1, 2, 3]], ValueError, "{}: row 20000 has 3 columns"),
    ([[1, 2], 3], TypeError, "{}: row 1 is 3, not a row"),
    ([[1, 2], "34"], TypeError, "{}: row 1 is '34', not a row"),
    ([[1, 2], {3, 4}], TypeError, "{}: row 1 is {{3, 4}}, not a row"),
    ([[1, 2], [3, "4"]], TypeError, "{}: row 1, column 1 is the text '4'"),
    ([[1, 2], [3, 1j]], TypeError, "{}: row 1, column 1 is 1j, not a number"),
    ([[1, 2], [[3], 4]], TypeError, "{}: row 1, column 0 is [3], not a number"),
    ([[1, -math.inf]], ValueError, "{}: row 0, column 1 is -inf"),
    ([[1, 1.1e300]], ValueError, "{}: row 0, column 1 is 1.1e+300"),
    ([[1, 10**400]], ValueError, "{}: row 0, column 1 is too large"),
    ([[]], ValueError, "{} has 0 feature(s)"),
    (np.array([[1, np.inf]], "f4"), ValueError, "{}: row 0, column 1 is inf"),
    (np.array([["1", "2"]]), TypeError, "{}: row 0, column 0 is the text '1'"),
    (np.array([[1j, 2]]), ValueError, "{}: Complex data not supported"),
    (np.zeros((1, 2), "M8[s]"), TypeError, "{} must hold numbers, not datetime64"),
    (np.zeros((1, 2, 2)), ValueError, "{} must have two dimensions"),
    (memoryview(np.zeros((1, 2), complex)), TypeError, "{} must hold real numbers"),
    (FRAME.assign(b=list("wxyz")), TypeError, "{}: row 0, column 1 ('b') is the text 'w'"),
    (TALL_FRAME.assign(b="w"), TypeError, "{}: row 0, column 1 ('b') is the text 'w'"),
    (FRAME.assign(b=[1, 2, math.inf, 4]), ValueError, "{}: row 2, column 1 ('b') is inf"),
    (pd.DataFrame([[1, math.inf]]), ValueError, "{}: row 0, column 1 is inf"),
    *(
        (
            make_frame({"a": [1.5] * size, "b": [value] * size}),
            TypeError,
            "{}: row 0, column 1 ('b')",
        )
        for make_frame in (pd.DataFrame, pl.DataFrame, pa.table)
        for value in (datetime(2020, 1, 1), date(2020, 1, 1), timedelta(1), "1", [1])
        for size in (1, 300)
    ),
    *(
        ([[1.0, 2.0]] * row + [[3.0, value]], TypeError, f"{{}}: row {row}, column 1 is ")
        for value in NOT_REAL_VALUES
        for row in (0, 1, 5000)
    ),
    ([np.zeros(2), np.zeros(2, "M8[ns]")], TypeError, "{}: row 1, column 0 is np.datetime64"),
    (np.array([[1, 2], [3, np.complex64(1)]], object), TypeError, "{}: row 1, column 1 is np.com"),
    (scipy.sparse.eye(2).tocsr(), TypeError, "{} is a sparse matrix"),
    ("1 2", TypeError, "{} must be rows of numbers, not str"),
    ({0: [1, 2]}, TypeError, "{} must be rows of numbers, not dict"),
    ({1, 2}, TypeError, "{} is a set of numbers"),
    (7, TypeError, "{} must be rows of numbers, not int"),
    (np.broadcast_to(1.0, (2**31, 2)), ValueError, "{} has 2,147,483,648 rows; the limit is"),
    (np.broadcast_to(1.0, (1, 2**20 + 1)), ValueError, "{} has 1,048,577 columns; the limit is"),
]
# Each entry point is (argument name, function that passes `rows` as that argument).
POINT_ENTRY_POINTS = [
    ("points", lambda knn, rows: knn.KDTree(rows)),
    ("points", lambda knn, rows: knn.LinearScan(rows)),
    ("A", lambda knn, rows: knn.pairwise_distances(rows)),
    ("B", lambda knn, rows: knn.pairwise_distances(X, rows)),
    ("X", lambda knn, rows: knn.KNeighborsClassifier().fit(rows, Y)),
    ("X", lambda knn, rows: knn.NearestNeighbors().fit(rows)),
    ("X", lambda knn, rows: knn.edit(rows, Y)),
    ("X", lambda knn, rows: knn.condense(rows, Y)),
    ("X", lambda knn, rows: knn.choose_k(knn.KNeighborsRegressor(), rows, Y)),
]
QUERY_ENTRY_POINTS = [
    ("queries", lambda knn, rows: knn.KDTree(X).query(rows)),
    ("queries", lambda knn, rows: knn.LinearScan(X).query_radius(rows, 1)),
    ("queries", lambda knn, rows: knn.KDTree(X).count_radius(rows, 1)),
    ("A", lambda knn, rows: knn.pairwise_distances(rows, X)),
]
PREDICTION_ENTRY_POINTS = [
    ("X", lambda knn, rows: knn.KNeighborsRegressor(1).fit(X, Y).predict(rows)),
    ("X", lambda knn, rows: knn.KNeighborsDensity(1).fit(X).score_samples(rows)),
]
ENTRY_POINTS = POINT_ENTRY_POINTS + QUERY_ENTRY_POINTS + PREDICTION_ENTRY_POINTS
SCALER_FIT = ("X", lambda knn, rows: knn.StandardScaler().fit(rows))
SCALER_TRANSFORM = ("X", lambda knn, rows: knn.MinMaxScaler().fit(X).transform(rows))


def assert_all_reject(entry_points, rows, error_type, message):
    for argument_name, entry_point in entry_points:
        assert_rejected(partial(entry_point, rows=rows), error_type, message.format(argument_name))


@parametrize_errors("rows", INVALID_POINTS)
def test_invalid_points_are_rejected_by_every_entry_point(rows, error_type, message):
    assert_all_reject([*ENTRY_POINTS, SCALER_FIT, SCALER_TRANSFORM], rows, error_type, message)


@parametrize_errors("rows", POINTS_WITH_MISSING_VALUES)
def test_missing_values_are_rejected_by_all_but_the_scalers(rows, error_type, message):
    assert_all_reject(ENTRY_POINTS, rows, error_type, message)


@pytest.mark.parametrize("value", NOT_REAL_VALUES, ids=repr)
def test_flat_sequence_with_a_value_that_is_not_real_is_rejected(value):
    values = [1.0] * 99 + [value]
    for operation, location in [
        (lambda knn: knn.KDTree([[0] * 100]).query(values), "queries: column 99 is"),
        (lambda knn: knn.distance([0] * 100, values), "b: column 99 is"),
        (lambda knn: knn.top_k(values, 1), "values: row 99 is"),
        (lambda knn: knn.KNeighborsRegressor().fit([[0]] * 100, values), "y: row 99 is"),
    ]:
        assert_rejected(operation, TypeError, location)


@pytest.mark.parametrize("rows", [[], np.empty((0, 2))], ids=["list", "array"])
def test_empty_point_set_is_rejected(rows):
    assert_all_reject([*POINT_ENTRY_POINTS, SCALER_FIT], rows, ValueError, "{} has no rows")


@pytest.mark.parametrize("row", [[1, 2], np.array([1, 2])], ids=["list", "array"])
def test_flat_row_is_rejected_where_a_matrix_is_required(row):
    assert_all_reject(
        [*POINT_ENTRY_POINTS, *PREDICTION_ENTRY_POINTS, SCALER_FIT, SCALER_TRANSFORM],
        row,
        ValueError,
        "{} must be a table of rows",
    )


def test_queries_with_a_different_feature_count_are_rejected():
    assert_all_reject(
        QUERY_ENTRY_POINTS, [[1]], ValueError, "{} has 1 columns, but the points have 2"
    )
    assert_all_reject(
        [*PREDICTION_ENTRY_POINTS, SCALER_TRANSFORM],
        [[1, 2, 3]],
        ValueError,
        "{} has 3 features, but",
    )
