"""A fitted model is one value: it is replaced whole, and keeps its result type when stored."""

import math
import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tests.support.bits import to_bits
from tests.support.processes import run_script

X, Y, QUERIES = [[0, 3], [2, 2]], [0, 1], [[0, 0]]
RESULT_METHODS = {
    "KNeighborsClassifier": "predict",
    "KNeighborsRegressor": "predict",
    "KNeighborsDensity": "score_samples",
    "NearestNeighbors": "kneighbors",
    "MinMaxScaler": "transform",
    "StandardScaler": "transform",
}
NEIGHBORS_CLASS_NAMES = [name for name in RESULT_METHODS if "Neighbors" in name]
FITTED_ATTRIBUTES = {
    "MinMaxScaler": ["data_min_", "data_max_", "data_range_", "scale_", "min_"],
    "StandardScaler": ["mean_", "var_", "scale_"],
    "KNeighborsClassifier": ["classes_"],
}


def create_estimator(knn, class_name):
    return getattr(knn, class_name)(*[1] * (class_name in NEIGHBORS_CLASS_NAMES))


def compute_result(model, queries=QUERIES):
    result = getattr(model, RESULT_METHODS[type(model).__name__])(queries)
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("class_name", NEIGHBORS_CLASS_NAMES)
@pytest.mark.parametrize(
    "change", [{"p": 1}, {"metric": "chebyshev"}, {"scale": "minmax"}], ids=str
)
def test_changed_fit_parameter_requires_a_new_fit(knn, class_name, change, tmp_path):
    model = create_estimator(knn, class_name).fit(X, Y)
    expected, parameters = compute_result(model), model.get_params()
    model.set_params(**change)
    for operation in (
        lambda: compute_result(model),
        lambda: compute_result(pickle.loads(pickle.dumps(model))),
        lambda: model.kneighbors(QUERIES),
        lambda: knn.save(model, tmp_path / "model.knn"),
    ):
        with pytest.raises(NotFittedError, match="call fit again"):
            operation()
    assert compute_result(model.set_params(**parameters)) == expected


@pytest.mark.parametrize(
    ("class_name", "change"),
    [
        ("KNeighborsRegressor", {"n_neighbors": 2, "weights": "distance", "n_jobs": 1}),
        ("KNeighborsDensity", {"n_neighbors": 2}),
        ("MinMaxScaler", {"feature_range": (2, 5)}),
        ("StandardScaler", {"with_mean": False}),
    ],
)
def test_other_parameters_apply_without_a_new_fit(knn, class_name, change, tmp_path):
    expected = compute_result(getattr(knn, class_name)(**change).fit(X, Y))
    model = create_estimator(knn, class_name).fit(X, Y).set_params(**change)
    knn.save(model, tmp_path / "model.knn")
    assert compute_result(model) == compute_result(knn.load(tmp_path / "model.knn")) == expected


@pytest.mark.parametrize("class_name", FITTED_ATTRIBUTES)
@pytest.mark.parametrize("container", [list, np.array])
def test_assignment_to_a_fitted_attribute_is_rejected(knn, class_name, container):
    model = create_estimator(knn, class_name).fit(container(X), Y)
    for name in FITTED_ATTRIBUTES[class_name]:
        values = getattr(model, name)
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 100
        with pytest.raises(ValueError, match="read-only"):
            values *= 2
        with pytest.raises(ValueError, match="read-only"):
            values.sort()
        with pytest.raises(AttributeError, match=name):
            setattr(model, name, [100, 100])
        copy = values.copy()
        copy[0] = 100
        assert to_bits(pickle.loads(pickle.dumps(values))) == to_bits(getattr(model, name))


def test_assignment_to_feature_names_is_rejected(knn):
    with pytest.raises(ValueError, match="read-only"):
        knn.StandardScaler().fit(pd.DataFrame(X, columns=["a", "b"])).feature_names_in_[0] = "c"


@pytest.mark.parametrize("class_name", RESULT_METHODS)
def test_call_concurrent_with_fit_uses_the_old_model_or_the_new_one(knn, class_name):
    training_sets = [(X, Y), ([[i, 70 - i] for i in range(60)], range(100, 160))]
    model, queries = create_estimator(knn, class_name), [[0, 0], [50, 1]]
    expected = [compute_result(model.fit(*each), queries) for each in training_sets]

    def fit_repeatedly():
        for each in training_sets * 100:
            model.fit(*each)

    thread, switch_interval = threading.Thread(target=fit_repeatedly), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        results = [compute_result(model, queries)]
        while thread.is_alive():
            results.append(compute_result(model, queries))
    finally:
        thread.join()
        sys.setswitchinterval(switch_interval)
    assert [result for result in results if result not in expected] == []


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_index_on_an_array_returns_arrays_for_list_queries(build_index, container):
    index = build_index(container(X))
    for queries in (QUERIES, QUERIES[0], QUERIES * 2):
        results = [*index.query(queries, 2), *index.query_radius(queries, 3), *index.query_self(1)]
        assert set(map(type, [*results, index.count_radius(QUERIES, 3)])) == {np.ndarray}


@pytest.mark.parametrize("class_name", RESULT_METHODS)
def test_clone_fitted_on_lists_returns_arrays_after_saving(knn, class_name, tmp_path):
    model = clone(create_estimator(knn, class_name)).fit(X, Y)
    knn.save(model, tmp_path / "model.knn")
    for each in (model, knn.load(tmp_path / "model.knn"), pickle.loads(pickle.dumps(model))):
        assert type(compute_result(each)) is np.ndarray


@pytest.mark.parametrize(
    ("container", "has_numpy", "expected"),
    [(np.array, True, "ndarray"), (np.array, False, "list"), (list, True, "list")],
)
def test_stored_model_keeps_its_result_type_wherever_numpy_is_installed(
    knn, container, has_numpy, expected, tmp_path
):
    models = [
        create_estimator(knn, name).fit(container(X), container(Y)) for name in RESULT_METHODS
    ]
    for number, model in enumerate(models):
        knn.save(model, tmp_path / f"{number}.knn")
    (tmp_path / "pickle").write_bytes(pickle.dumps([*models, knn.KDTree(container(X))]))
    script = f"""
        import pathlib, pickle, sys
        assert "numpy" not in sys.modules
        if not {has_numpy}:
            sys.modules["numpy"] = None
        directory = pathlib.Path({str(tmp_path)!r})
        *models, tree = pickle.loads((directory / "pickle").read_bytes())
        results = [tree.query({QUERIES})]
        for model in [*models, *map(knn.load, directory.glob("*.knn"))]:
            results.append(getattr(model, {RESULT_METHODS}[type(model).__name__])({QUERIES}))
        for result in results:
            print(type(result[0] if type(result) is tuple else result).__name__)
    """
    assert run_script(script, knn).split() == [expected] * (2 * len(models) + 1)


@pytest.mark.parametrize("y", [[1, 2], [[1, 2], [3, 4]]], ids=["flat", "table"])
def test_r_squared_of_one_row_is_nan(knn, y):
    model = knn.KNeighborsRegressor(1).fit(X, y)
    assert math.isnan(model.score(X[:1], y[:1])) and math.isnan(model.score(X[:1], y[1:], [2]))
