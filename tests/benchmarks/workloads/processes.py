"""Workloads that are whole processes: importing accel, and the `knn` command."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from ..adapters import import_peer
from ..datasets import LETTER_PATH, find_data_file, load_letter
from ..oracle import Oracle, check_condition, check_equal, predict_majority
from ..records import Implementation, Measurement, RowFailed, Workload

PANDAS_SCRIPT_PATH = Path(__file__).with_name("pandas_script.py")
# A child's peak memory starts at its parent's size, so a small intermediate process measures it.
LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
IMPORT_SCRIPT = """
import sys, time
start = time.perf_counter()
import {}
print(time.perf_counter() - start, "numpy" in sys.modules)
"""


def measure_python(settings, *arguments):
    """Run Python with `arguments` in `settings.checkout`, and return its Measurement."""
    command = [sys.executable, "-S", "-c", LAUNCHER_SCRIPT, sys.executable, *map(str, arguments)]
    process = subprocess.run(command, cwd=settings.checkout, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(process.stderr.strip().rpartition("\n")[2])
    *stdout, seconds, max_rss = process.stdout.rsplit(maxsplit=2)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Measurement(float(seconds), int(max_rss) * bytes_per_unit, "".join(stdout))


def make_command_workload(settings, knn_arguments, script_arguments, check_output, **options):
    run_knn = partial(measure_python, settings, "-m", "accel", *knn_arguments)
    run_script = partial(measure_python, settings, PANDAS_SCRIPT_PATH, *script_arguments)
    peer = Implementation.from_function("pandas and scikit-learn", run_script)
    return Workload(
        Implementation.from_function("knn", run_knn),
        lambda: [peer] if import_peer("pandas") and import_peer("sklearn") else [],
        check_output,
        **options,
    )


def make_import_workload(*, settings):
    def make_implementation(module_name):
        def measure_import():
            process = measure_python(settings, "-c", IMPORT_SCRIPT.format(module_name))
            seconds, is_numpy_loaded = process.stdout.split()
            return Measurement(float(seconds), process.peak_bytes, is_numpy_loaded)

        return Implementation.from_function(f"import {module_name}", measure_import)

    def check_output(measurement):
        if measurement.stdout != "False":
            raise RowFailed("importing accel loads NumPy")

    measure_python(settings, "-m", "compileall", "-q", "reference", "accel")  # As pip does.
    return Workload(
        make_implementation("accel"),
        lambda: [make_implementation("scipy.spatial")] if import_peer("scipy") else [],
        check_output,
    )


def scale_min_max(X, queries):
    offset, scale = X.min(axis=0), np.ptp(X, axis=0)
    return (X - offset) / scale, (queries - offset) / scale


def make_evaluate_workload(*, settings):
    path = find_data_file(settings, LETTER_PATH)

    def check_output(measurement):
        # The command chooses its own folds, so brute force gives only an approximate accuracy.
        X, y, queries = load_letter(settings)
        labels = np.unique(np.loadtxt(path, str, delimiter=",", usecols=0), return_inverse=True)[1]
        X, queries = scale_min_max(X, queries)
        reduced_distances = (X * X).sum(axis=1) - 2 * queries[::2] @ X.T
        indices = np.argpartition(reduced_distances, 5, axis=1)[:, :5]
        expected_accuracy = np.mean(predict_majority(y, indices) == labels[::10])
        report = json.loads(measurement.stdout)
        check_equal(report["tested"], len(labels), "row counts")
        check_condition(abs(report["accuracy"] - expected_accuracy) < 0.015, "accuracies")

    knn_arguments = "evaluate", path, "-k", 5, "--label", 1, "--json"
    return make_command_workload(settings, knn_arguments, ("evaluate", path), check_output)


def write_csv(path, header, rows):
    line_format = ",".join(["%s"] * (header.count(",") + 1)) + "\n"
    path.write_text(header + "\n" + "".join(line_format % tuple(row) for row in rows))


def make_predict_workload(load_data, *, settings):
    """Run `knn predict`. Its peak memory should be the same for a tenth of the queries."""
    X, y, queries = load_data(settings)
    X, queries = X.round(4), queries.round(4)
    train_path, query_path, subset_path, output_path = (
        settings.temporary_directory / f"{name}.csv"
        for name in ("train", "queries", "subset", "output")
    )
    write_csv(train_path, "x,y,z,class", ([*row, f"c{c}"] for row, c in zip(X.tolist(), y)))
    write_csv(query_path, "x,y,z", zip(*queries.T.tolist()))
    options = "-k", 5, "-o", output_path

    def check_output(measurement):
        oracle = Oracle(*scale_min_max(X, queries))
        expected = [f"c{label}" for label in predict_majority(y, oracle.find_nearest_indices(5))]
        lines = oracle.select_sample(output_path.read_text().splitlines()[1:])
        check_equal([line.split(",")[-1] for line in lines], expected, "predictions")

    def add_memory_note(result):
        write_csv(subset_path, "x,y,z", queries[: len(queries) // 10].tolist())
        arguments = "-m", "accel", "predict", train_path, subset_path, *options
        subset_bytes = measure_python(settings, *arguments).peak_bytes
        status = "constant" if result.peak_bytes < 1.25 * subset_bytes else "NOT CONSTANT"
        result.notes.append(f"memory is {status}: {subset_bytes / 1e6:.0f} MB for 10% of the rows")

    return make_command_workload(
        settings,
        ("predict", train_path, query_path, *options),
        ("predict", train_path, query_path, output_path),
        check_output,
        finalize_result=add_memory_note,
    )
