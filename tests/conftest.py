"""Fixtures shared by all test directories."""

import importlib
from functools import partial

import pytest

from tests.support.paths import ROOT

pytest.register_assert_rewrite("tests.support.assertions", "tests.support.processes")

DATA_DIRECTORY = ROOT.parent / "shared" / "data"

INDEX_CONFIGURATIONS = {
    "linear_scan": ("LinearScan", {}),
    "kd_tree": ("KDTree", {}),
    "kd_tree_cycle": ("KDTree", {"split": "cycle", "leaf_size": 1}),
    "kd_tree_variance": ("KDTree", {"split": "variance", "leaf_size": 7}),
}


@pytest.fixture(params=["reference", "accel"])
def knn(request):
    """Each package in turn. A missing C extension fails the test instead of skipping it."""
    return importlib.import_module(request.param)


@pytest.fixture
def data():
    """The directory of third-party data sets, which are not in the repository."""
    if not DATA_DIRECTORY.is_dir():
        pytest.skip(f"the data directory {DATA_DIRECTORY} does not exist")
    return DATA_DIRECTORY


@pytest.fixture(params=INDEX_CONFIGURATIONS)
def build_index(request, knn):
    """The constructor of each index configuration of each package."""
    class_name, options = INDEX_CONFIGURATIONS[request.param]
    return partial(getattr(knn, class_name), **options)


@pytest.fixture(params=["kd_tree", "brute"])
def algorithm(request):
    """Each explicit value of the estimators' `algorithm` parameter."""
    return request.param
