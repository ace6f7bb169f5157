"""A prediction's memory is its output plus a bounded batch."""

import sys

import pytest

import accel
from tests.support.processes import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/status")

PRELUDE = """
        import re, numpy as np

        def get_peak_megabytes():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

        rng = np.random.default_rng(0)
        X, queries, y = rng.random((2000, 3)), rng.random((60_000, 3)), np.arange(2000) % 3
        pairs = ((np.delete(np.arange(4000), row), [row]) for row in range(4000))
        before = get_peak_megabytes()
"""


@pytest.mark.parametrize(
    "expression",
    [
        # All the neighbors of each of these would take 480 MB or more.
        "knn.KNeighborsClassifier(500).fit(X, y).predict(queries)",
        "knn.KNeighborsClassifier(500, weights='distance').fit(X, y).predict_proba(queries)",
        "knn.KNeighborsRegressor(500, distance_ties='first').fit(X, y).predict(queries)",
        "knn.KNeighborsDensity(500).fit(X).score_samples(queries)",
        "knn.edit(queries, np.arange(60_000) % 3, 500)",
        # Every point ties, and none is a duplicate.
        "knn.KNeighborsRegressor(p=np.inf).fit(X * [0, 1, 1], y).predict(queries[::4] + [9, 0, 0])",
        # All the folds together would take 250 MB.
        "knn.choose_k(knn.KNeighborsRegressor(), queries[:4000], queries[:4000, 0], [1], cv=4000)",
        "knn.choose_k(knn.KNeighborsRegressor(), queries[:4000], queries[:4000, 0], [1], cv=pairs)",
    ],
    ids=["predict", "predict_proba", "regressor", "density", "edit", "ties", "folds", "pairs"],
)
def test_peak_memory_does_not_grow_with_queries_times_neighbors(expression):
    script = f"""{PRELUDE}
        {expression}
        print(get_peak_megabytes() - before)
    """
    assert float(run_script(script, accel)) < 200
