"""Errors name only public classes and functions, and are short."""

import inspect

import numpy as np
import pytest

import reference

PUBLIC_CLASS_NAMES = [name for name in reference.__all__ if name[0].isupper()]


@pytest.mark.parametrize("class_name", PUBLIC_CLASS_NAMES)
def test_unknown_keyword_of_a_method_names_the_public_class(knn, class_name):
    for name, method in inspect.getmembers(getattr(knn, class_name), inspect.isfunction):
        if name == "__init__" or not (name.startswith("_") or name == "set_params"):
            with pytest.raises(TypeError, match=rf"^{class_name}\.{name}\(\) got an unexpected"):
                method(None, workers=2)


@pytest.mark.parametrize("name", [name for name in reference.__all__ if name.islower()])
def test_call_without_arguments_names_the_public_function(knn, name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) missing"):
        getattr(knn, name)()


def test_model_contents_in_place_of_a_path_are_not_quoted(knn, tmp_path):
    knn.save(knn.MinMaxScaler().fit(np.eye(50)), tmp_path / "model.knn")
    with pytest.raises(TypeError, match=r"^path is the contents of a model file; .{,80}$"):
        knn.load((tmp_path / "model.knn").read_bytes())


@pytest.mark.parametrize("value", [np.eye(30), list(range(1000))], ids=["array", "list"])
def test_large_invalid_argument_is_quoted_in_one_short_line(knn, value):
    tree = knn.KDTree([[0]])
    for operation in (
        lambda: tree.query([0], value),
        lambda: tree.query_radius([0], value),
        lambda: knn.KDTree([[0]], split=value),
        lambda: knn.StandardScaler(with_mean=value).fit([[0]]),
    ):
        with pytest.raises((TypeError, ValueError), match=r"\A.{,120}\Z"):
            operation()
