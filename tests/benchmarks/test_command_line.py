"""The benchmark command reports each outcome of a row. No test here asserts a time."""

import json
import subprocess
import sys

import pytest

from tests.support.paths import ROOT

from .oracle import check_equal
from .records import Result, RowFailed
from .report import format_cells


def run_benchmarks(*arguments):
    command = [sys.executable, "-m", "tests.benchmarks", "--threads=1", "--rounds=1"]
    return subprocess.run([*command, *arguments], cwd=ROOT, capture_output=True, text=True)


def create_checkout(directory, accel_source):
    for package, source in ("reference", ""), ("accel", accel_source):
        (directory / package).mkdir()
        (directory / package / "__init__.py").write_text(source)
    return directory


def test_row_is_measured_against_its_peers(tmp_path):
    process = run_benchmarks("top-10", "--json", tmp_path / "results.json")
    assert process.returncode == 0, process.stderr
    [result] = json.loads((tmp_path / "results.json").read_text())["results"]
    assert result["peer_label"].startswith("NumPy argpartition")
    assert result["speedup"] == result["peer_cost"] / result["cost"]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [("raise KeyError(k)", "KeyError: 10"), ("os._exit(1)", "the worker process crashed")],
)
def test_row_that_fails_on_the_baseline_is_skipped_and_the_next_row_runs(
    tmp_path, statement, reason
):
    source = f"import os\ndef top_k(values, k):\n    if k == 10:\n        {statement}\n"
    checkout, json_path = create_checkout(tmp_path, source), tmp_path / "results.json"
    process = run_benchmarks("top-*", "--baseline", checkout, "--json", json_path)
    assert process.returncode == 0, process.stderr
    measured, skipped = json.loads(json_path.read_text())["results"]
    assert (measured["name"], measured["peer_label"]) == ("top-1000", "baseline")
    assert skipped["notes"] == [f"skipped: the baseline cannot run this row ({reason})"]


def test_unbuilt_baseline_is_rejected(tmp_path):
    process = run_benchmarks("--baseline", create_checkout(tmp_path, "import accel._native"))
    assert process.returncode == 2
    assert f"run `make build` in {tmp_path}" in process.stderr


@pytest.mark.parametrize(("cost", "ratio", "flag"), [(2.1, "1.05", "ok"), (2.3, "1.15", "SLOWER")])
def test_time_ratio_above_the_limit_is_flagged(cost, ratio, flag):
    cells = format_cells(Result(cost=cost, peer_cost=2.0, target=1 / 1.1))
    assert (cells["Time ratio"], cells["Flag"]) == (ratio, flag)


def test_wrong_output_fails_the_row():
    with pytest.raises(RowFailed, match="WRONG OUTPUT: indices"):
        check_equal([0, 2], [0, 1], "indices")
