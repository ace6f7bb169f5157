"""The two packages are interchangeable, import no optional dependency, and are typed."""

import importlib
import inspect
import re
import subprocess
import sys

from tests.support.paths import ROOT
from tests.support.processes import run_script

PUBLIC_NAMES = """
    distance pairwise_distances top_k KDTree LinearScan NearestNeighbors KNeighborsClassifier
    KNeighborsRegressor KNeighborsDensity MinMaxScaler StandardScaler choose_k edit condense
    merge_neighbors find_neighbors
"""


def collect_signatures(package):
    signatures = {}
    for name in package.__all__:
        public_object = getattr(package, name)
        signatures[name] = str(inspect.signature(public_object))
        for member, value in (
            inspect.getmembers(public_object) if inspect.isclass(public_object) else ()
        ):
            if not member.startswith("_"):
                signatures[name, member] = callable(value) and str(inspect.signature(value))
    return signatures


def test_packages_have_identical_names_and_signatures_except_simd_level():
    reference_signatures, accel_signatures = (
        collect_signatures(importlib.import_module(name)) for name in ("reference", "accel")
    )
    assert accel_signatures.pop("simd_level").startswith("()")
    assert accel_signatures == reference_signatures
    assert set(PUBLIC_NAMES.split()) <= set(reference_signatures)


def test_every_public_name_has_a_docstring(knn):
    objects = {name: getattr(knn, name) for name in knn.__all__}
    for class_name, cls in list(objects.items()):
        members = inspect.getmembers(cls) if inspect.isclass(cls) else ()
        objects |= {(class_name, name): value for name, value in members if name[0] != "_"}
    assert [name for name, value in objects.items() if not value.__doc__] == []


def test_every_public_class_and_function_uses_its_own_packages_backend(knn):
    classes = [getattr(knn, name) for name in knn.__all__ if inspect.isclass(getattr(knn, name))]
    assert {cls._backend.package_name for cls in classes} == {knn.__name__}
    functions = [getattr(knn, name) for name in knn.__all__]
    bound_methods = [each.__wrapped__ for each in functions if hasattr(each, "__wrapped__")]
    assert {method.__self__.package_name for method in bound_methods} == {knn.__name__}


def test_signatures_do_not_import_numpy(knn):
    script = """
        import inspect, sys
        for value in map(knn.__getattribute__, knn.__all__):
            members = inspect.getmembers(value, inspect.isfunction) * isinstance(value, type)
            for function in (value, *dict(members).values()):
                str(inspect.signature(function))
        print("numpy" in sys.modules)
    """
    assert run_script(script, knn) == "False"


def test_lazy_imports_select_the_same_instruction_set():
    script = "import accel; accel.KDTree([[0]]); from accel._native import lib; "
    script += "print(lib.tk_get_simd_level())"
    levels = [
        subprocess.check_output([sys.executable, *options, "-c", script], cwd=ROOT)
        for options in ([], ["-X", "lazy_imports=all"])
    ]
    assert levels[0] == levels[1]


def test_list_input_imports_no_optional_dependency(knn):
    script = """
        import pickle, sys
        X, y = [[0, 1], [1, 0], [2, 5], [3, 1]], ["a", "b", "a", "b"]
        model = knn.KNeighborsClassifier(3, metric="mahalanobis", weights=list).fit(X, y)
        pickle.loads(pickle.dumps(model)).predict_proba(X), model.score(X, y), repr(model)
        knn.choose_k(knn.KNeighborsRegressor(), X, X, cv=2)
        knn.KDTree(knn.StandardScaler().fit_transform(X)).query_radius(X, 1)
        knn.merge_neighbors([knn.LinearScan(X).query(X)], [4], 1)
        knn.KNeighborsDensity(1).fit(X).score_samples(), knn.edit(X, y), knn.condense(X, y)
        print(*{"numpy", "sklearn", "scipy", "pandas", "accel"}.intersection(sys.modules))
    """
    assert run_script(script, knn) == {"reference": "", "accel": "accel"}[knn.__name__]


def test_not_fitted_error_is_a_value_and_attribute_error_without_scikit_learn(knn):
    script = """
        try:
            knn.KNeighborsClassifier().predict([[0]])
        except ValueError as error:
            print(type(error).__name__, isinstance(error, AttributeError))
    """
    assert run_script(script, knn) == "NotFittedError True"


def test_accel_simd_variable_limits_the_instruction_set(monkeypatch):
    monkeypatch.setenv("ACCEL_SIMD", "portable")
    assert run_script("print(knn.simd_level())", importlib.import_module("accel")) == "portable"


FLOAT_ARRAY, INT_ARRAY = "ndarray[..., float64]", "ndarray[..., int64]"
EXPECTED_TYPES = {
    "distance([0], [1])": "float",
    "top_k([0.5], 1)": "list[int]",
    "pairwise_distances(array)": FLOAT_ARRAY,
    "KDTree(rows).query(rows)": "tuple[list[list[float]], list[list[int]]]",
    "KDTree(rows).query([0.5])": "tuple[list[float], list[int]]",
    "KDTree(rows).query(array)": f"tuple[{FLOAT_ARRAY}, {INT_ARRAY}]",
    "LinearScan(array).count_radius(rows, 1)": "list[int]",
    "NearestNeighbors().fit(rows).kneighbors(rows, return_distance=False)": "list[list[int]]",
    "NearestNeighbors().radius_neighbors(rows)": "tuple[list[list[float]], list[list[int]]]",
    "KNeighborsClassifier().fit(rows, [1])": "KNeighborsClassifier",
    "KNeighborsClassifier().predict_proba(rows)": "list[list[float]]",
    "KNeighborsRegressor().fit(rows, [1]).predict(array)": FLOAT_ARRAY,
    "KNeighborsDensity().fit(rows).score_samples(rows)": "list[float]",
    "MinMaxScaler().fit(rows).transform(array)": FLOAT_ARRAY,
    "choose_k(KNeighborsClassifier(), rows, [1]).scores": "dict[int, float]",
    "edit(rows, [1])": "list[int]",
    "condense(array, [1])": INT_ARRAY,
}


def test_mypy_infers_the_return_types(tmp_path):
    for package in ("reference", "accel"):
        lines = [f"from {package} import *", "import numpy"]
        lines += ["rows, array = [[0.5]], numpy.zeros((1, 1))"]
        lines += [f"reveal_type({expression})" for expression in EXPECTED_TYPES]
        (tmp_path / f"user_of_{package}.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", *tmp_path.glob("*.py")]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    revealed = re.sub(r"(\w+\.)+(?=\w)", "", process.stdout)
    revealed = revealed.replace("signedinteger[_64Bit]", "int64")
    revealed = re.sub(r"ndarray\[.*?dtype\[(\w+)\]\]", r"ndarray[..., \1]", revealed)
    assert re.findall('Revealed type is "(.*)"', revealed) == [*EXPECTED_TYPES.values()] * 2
