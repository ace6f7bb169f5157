"""Models that release 0.1.0 saved keep the results that it gave, also when saved again."""

import json
import pickle

import pytest

from reference._cli import run_command

from .record_release import CASES, COMMAND_CASES, DIRECTORY, compute_results

EXPECTED = json.loads((DIRECTORY / "results.json").read_text())

# These pass through the C math library, whose last bits differ between platforms.
LIBM_CASES = {"neighbors-haversine", "density"}


def flatten_values(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in flatten_values(item)]
    return [value]


@pytest.mark.parametrize("name", CASES)
def test_estimator_keeps_its_results(knn, name, tmp_path):
    assert (DIRECTORY / f"{name}.knn").read_bytes().startswith(b"twinknn model 1\n")
    estimator = knn.load(DIRECTORY / f"{name}.knn")
    knn.save(estimator, tmp_path / "model.knn")
    assert (tmp_path / "model.knn").read_bytes().startswith(b"twinknn model 2\n")
    for copy in (
        estimator,
        knn.load(tmp_path / "model.knn"),
        pickle.loads(pickle.dumps(estimator)),
    ):
        if name in LIBM_CASES:
            expected = pytest.approx(flatten_values(EXPECTED[name]), rel=1e-14)
            assert flatten_values(compute_results(copy)) == expected
        else:
            assert compute_results(copy) == EXPECTED[name]


@pytest.mark.parametrize("name", ["classifier", "regressor"])
def test_estimator_loads_with_the_first_rule_and_can_switch_to_averaging(knn, name):
    estimator = knn.load(DIRECTORY / f"{name}.knn")
    assert estimator.distance_ties == "first"
    assert compute_results(estimator.set_params(distance_ties="average")) != EXPECTED[name]


@pytest.mark.parametrize("name", COMMAND_CASES)
def test_command_model_keeps_its_output(knn, name, tmp_path, capsys):
    knn.save(knn.load(DIRECTORY / f"{name}.knn"), tmp_path / "model.knn")
    for path in (DIRECTORY / f"{name}.knn", tmp_path / "model.knn"):
        assert run_command(knn, ["predict", str(path), str(DIRECTORY / "table.csv")]) == 0
        assert capsys.readouterr().out == EXPECTED[name]
