"""Every input format converts to the same float64 values, and determines the output type."""

import array
import ctypes
import gc
from collections import deque, namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from tests.support.bits import to_bits
from tests.support.oracle import rank_points, unzip_pairs

ROWS = [[0, 1, 0], [1, 1, 0], [7, 0, 3], [2, 100, 5]]
EXPECTED = to_bits(unzip_pairs([rank_points(ROWS, row) for row in ROWS]))
Point3D = namedtuple("Triple", "x y z")


def make_element_converter(element_type):
    return lambda rows: [[element_type(value) for value in row] for row in rows]


def make_ctypes_converter(element_type):
    return lambda rows: (element_type * 3 * len(rows))(*map(tuple, rows))


def to_unaligned_array(rows):
    raw = b"\0" + np.array(rows, float).tobytes()  # The buffer is also read-only.
    return np.frombuffer(raw, float, offset=1).reshape(-1, 3)


def to_strided_array(rows):
    return np.repeat(np.repeat(np.array(rows, float), 2, axis=0), 3, axis=1)[::2, ::3]


C_TYPES = [sign + name for sign in ("", "u") for name in ("byte", "short", "int", "long")]
C_TYPES += ["longlong", "float", "double", "longdouble"]

LIST_RESULT_FORMATS = {
    "lists": list,
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "named tuples": lambda rows: [Point3D(*row) for row in rows],
    "generators": lambda rows: ((value for value in row) for row in rows),
    "zip": lambda rows: zip(*zip(*rows)),
    "deques": lambda rows: deque(map(deque, rows)),
    "dict values": lambda rows: dict(enumerate(rows)).values(),
    "array rows": lambda rows: [array.array("h", row) for row in rows],
    "numpy rows": lambda rows: list(np.array(rows)),
    "mixed rows": lambda rows: [rows[0], tuple(rows[1]), np.array(rows[2]), iter(rows[3])],
    "fractions": make_element_converter(Fraction),
    "decimals": make_element_converter(Decimal),
    "numpy scalars": make_element_converter(np.float32),
    "memoryview": lambda rows: memoryview(np.array(rows, float)),
    "strided memoryview": lambda rows: memoryview(to_strided_array(rows)),
    "fortran memoryview": lambda rows: memoryview(np.asfortranarray(rows)),
    "unaligned memoryview": lambda rows: memoryview(to_unaligned_array(rows)),
    "big-endian memoryview": lambda rows: memoryview(np.array(rows, ">i8")),
    "float16 memoryview": lambda rows: memoryview(np.array(rows, "e")),
    "big-endian ctypes": make_ctypes_converter(ctypes.c_double.__ctype_be__),
    **{f"ctypes {name}": make_ctypes_converter(getattr(ctypes, f"c_{name}")) for name in C_TYPES},
}
DTYPES = [order + code for code in "bBhHiIlLqQefdg" for order in "<>"]
ARRAY_RESULT_FORMATS = {
    **{dtype: lambda rows, dtype=dtype: np.array(rows, dtype) for dtype in [*DTYPES, "O"]},
    "fortran": np.asfortranarray,
    "strided": to_strided_array,
    "negative strides": lambda rows: np.array(rows, float)[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": to_unaligned_array,
    "masked": lambda rows: np.ma.array(rows, mask=np.zeros((4, 3))),
    "matrix": lambda rows: np.array(rows).view(np.matrix),
    "frame": lambda rows: pd.DataFrame(rows, columns=list("abc"), index=[9, 3, 5, 1]),
    "mixed frame": lambda rows: pd.DataFrame(rows).astype({0: "Int64", 1: "f4", 2: "category"}),
    "series of rows": pd.Series,
}
INPUT_FORMATS = LIST_RESULT_FORMATS | ARRAY_RESULT_FORMATS


@pytest.mark.parametrize("format_name", INPUT_FORMATS)
def test_every_input_format_gives_the_same_result_in_the_matching_container(knn, format_name):
    convert, expected_type = (
        INPUT_FORMATS[format_name],
        np.ndarray if format_name in ARRAY_RESULT_FORMATS else list,
    )
    for index_class in (knn.KDTree, knn.LinearScan):
        index = index_class(convert(ROWS))
        result = index.query(convert(ROWS), 4)
        assert to_bits(result) == to_bits(index.query(ROWS, 4)) == EXPECTED
        assert {type(part) for part in (*result, *index.query_self(1))} == {expected_type}


@pytest.mark.parametrize(
    "format_name", ["<B", "<f", "<q", ">d", "strided", "generators", "ctypes int"]
)
def test_every_entry_point_converts_input_to_float64(knn, format_name):
    def compute_results(convert):
        labels = [0, 1, 0, 1]
        return to_bits(
            [
                knn.pairwise_distances(convert(ROWS), convert(ROWS), metric="cosine"),
                knn.pairwise_distances(convert(ROWS), metric="mahalanobis"),
                knn.KDTree(convert(ROWS)).query_radius(convert(ROWS), 8),
                knn.StandardScaler().fit_transform(convert(ROWS)),
                knn.MinMaxScaler().fit(convert(ROWS)).inverse_transform(convert(ROWS)),
                knn.KNeighborsRegressor(3).fit(convert(ROWS), convert(ROWS)).predict(convert(ROWS)),
                knn.choose_k(knn.KNeighborsClassifier(), convert(ROWS), labels, cv=2),
                knn.edit(convert(ROWS), labels, 1),
                knn.condense(convert(ROWS), labels),
            ]
        )

    assert compute_results(INPUT_FORMATS[format_name]) == compute_results(
        make_element_converter(float)
    )


@pytest.mark.parametrize(
    "values",
    [
        np.array([[0.1]], np.float32),
        np.array([[2**53 + 1]]),
        np.array([[2**64 - 1]], np.uint64),
        np.array([[-128]], np.int8),
        np.array([[255]], np.uint8),
        np.array([[1]], np.longdouble) / 3,
        np.array([[True]]),
        [[True]],
        [[10**30 + 1]],
        [[Fraction(1, 3)]],
        [[Decimal("0.1")]],
    ],
    ids=repr,
)
def test_numbers_are_converted_like_the_float_builtin(knn, values):
    expected = to_bits([[abs(float(values[0][0]))]])
    assert to_bits(knn.KDTree(values).query([[0]])[0]) == expected
    assert to_bits(knn.LinearScan([[0]]).query(values)[0]) == expected


def test_float32_distances_are_computed_in_float64(build_index):
    points = np.array([[0.1, 0.2], [0.3, 0.7]], np.float32)
    expected = unzip_pairs([rank_points(points.tolist(), row) for row in points.tolist()])
    assert to_bits(build_index(points).query(points, 2)) == to_bits(expected)


@pytest.mark.parametrize("feature_count", [3, 140_000])
def test_lists_larger_than_a_conversion_batch_round_trip(knn, feature_count):
    rows = np.arange(420_000.0).reshape(-1, feature_count).tolist()
    assert (
        knn.MinMaxScaler().fit([[0] * feature_count, [1] * feature_count]).transform(rows) == rows
    )


def test_data_frame_with_boolean_columns_is_accepted(knn):
    frame = pd.get_dummies(pd.DataFrame({"size": [1.5, 2.5], "color": ["red", "blue"]}))
    assert to_bits(knn.pairwise_distances(frame, p=1)) == to_bits([[0.0, 3.0], [3.0, 0.0]])


@pytest.mark.parametrize(
    "point",
    [
        (7, 0, 3),
        array.array("f", [7, 0, 3]),
        (ctypes.c_int * 3)(7, 0, 3),
        np.array([7, 0, 3]),
        pd.Series([7, 0, 3]),
    ],
    ids=lambda point: type(point).__name__,
)
def test_single_point_is_accepted_in_every_format(knn, point):
    assert to_bits(knn.KDTree(ROWS).query(point)) == to_bits(([0.0], [2]))
    assert to_bits(knn.distance(point, [7, 4, 0])) == to_bits(5.0)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame])
def test_array_input_returns_float64_distances_and_int64_indices(build_index, convert):
    index, queries = build_index(ROWS), convert(ROWS)
    assert [part.dtype for part in index.query(queries, 2)] == [np.float64, np.int64]
    assert index.count_radius(queries, 1).dtype == np.int64
    for radius in (0, 1, 1000):  # Rows of equal length must not become a 2-D array.
        for ragged, dtype in zip(index.query_radius(queries, radius), (np.float64, np.int64)):
            assert (ragged.dtype, ragged.shape) == (object, (4,))
            assert all(type(row) is np.ndarray and row.dtype == dtype for row in ragged)


@pytest.mark.parametrize("fit_container", [list, np.array, pd.DataFrame])
@pytest.mark.parametrize("query_container", [list, np.array, pd.DataFrame, None])
def test_output_is_an_array_if_the_queries_or_the_fitted_points_are(
    knn, fit_container, query_container
):
    X, y = fit_container(ROWS), [0, 1, 0, 1]
    queries = query_container and query_container(ROWS)
    results = [
        *knn.NearestNeighbors(2).fit(X).kneighbors(queries),
        *knn.NearestNeighbors().fit(X).radius_neighbors(queries),
        knn.KNeighborsClassifier(2).fit(X, y).predict(queries),
        knn.KNeighborsClassifier(2).fit(X, y).predict_proba(queries),
        knn.KNeighborsRegressor(2).fit(X, y).predict(queries),
        knn.KNeighborsDensity(2).fit(X).score_samples(queries),
    ]
    if query_container:
        results += [
            knn.MinMaxScaler().fit(X).transform(queries),
            knn.pairwise_distances(queries, X),
        ]
    else:
        results += [
            knn.edit(X, y),
            knn.condense(X, y),
            knn.KNeighborsClassifier().fit(X, y).classes_,
        ]
    is_list = fit_container is list and query_container in (list, None)
    assert all(isinstance(result, list if is_list else np.ndarray) for result in results)


@pytest.mark.parametrize("convert", [list, np.array])
def test_estimators_return_empty_results_for_empty_queries(knn, convert):
    empty_queries, y = convert([]), [0, 1, 0, 1]
    results = [
        *knn.NearestNeighbors(2, metric="cosine").fit(ROWS).kneighbors(empty_queries),
        *knn.NearestNeighbors().fit(ROWS).radius_neighbors(empty_queries),
        knn.KNeighborsClassifier(2, weights=np.exp).fit(ROWS, y).predict(empty_queries),
        knn.KNeighborsClassifier(2, scale="minmax").fit(ROWS, y).predict_proba(empty_queries),
        knn.KNeighborsRegressor(2).fit(ROWS, y).predict(empty_queries),
        knn.KNeighborsDensity(2).fit(ROWS).score_samples(empty_queries),
        knn.StandardScaler().fit(ROWS).transform(empty_queries),
    ]
    assert to_bits(results) == [[]] * 9


def test_estimators_neither_modify_nor_alias_their_inputs(knn, algorithm):
    X, y = np.array(ROWS, float), np.array([1.0, 2.0, 3.0, 4.0])
    models = [
        estimator_class(1, algorithm=algorithm, scale=scale).fit(X, y)
        for estimator_class in (knn.KNeighborsClassifier, knn.KNeighborsRegressor)
        for scale in (None, "standard")
    ]
    assert (X.tolist(), y.tolist()) == (ROWS, [1, 2, 3, 4])
    X[:], y[:] = 0, 0
    assert [model.predict(np.array(ROWS)).tolist() for model in models] == [[1, 2, 3, 4]] * 4


@pytest.mark.parametrize("gc_enabled", [True, False])
def test_calls_never_switch_the_garbage_collector(knn, gc_enabled, monkeypatch):
    enable, calls = gc.enable, []
    (gc.enable if gc_enabled else gc.disable)()
    for name in ("enable", "disable", "freeze", "set_threshold"):
        monkeypatch.setattr(gc, name, lambda *args, name=name: calls.append(name))
    try:
        points = [[0]] * 400
        assert knn.pairwise_distances(points, [[3]] * 400) == [[3.0] * 400] * 400
        knn.KDTree(points).query_radius(points, 1)
        knn.KNeighborsClassifier().fit(points, range(400)).predict_proba(points)
        assert (calls, gc.isenabled()) == ([], gc_enabled)
    finally:
        enable()
