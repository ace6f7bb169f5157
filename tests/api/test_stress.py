"""Stress tests: many duplicates, threads, processes, interrupts and memory limits."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest

import accel
from tests.support.bits import to_bits
from tests.support.generators import make_gaussian_points, make_noisy_labels
from tests.support.processes import run_script

requires_posix = pytest.mark.skipif(
    os.name != "posix", reason="requires fork, signals or resource limits"
)


def select_size(knn, reference_size, accel_size):
    return {"reference": reference_size, "accel": accel_size}[knn.__name__]


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute", "auto"])
@pytest.mark.parametrize(("layout", "extra_column_count"), [("tile", 0), ("repeat", 13)])
def test_many_duplicates_are_searched_in_near_linear_time(
    knn, algorithm, layout, extra_column_count
):
    """Quadratic time would be 10¹¹ distances for `accel`. tests/algorithms counts `reference`'s."""
    point_count = select_size(knn, 1000, 400_000)
    group_ids = (
        np.tile([0, 1], point_count // 2)
        if layout == "tile"
        else np.repeat([0, 1], point_count // 2)
    )
    points = np.array(
        [[0.0, 0.0, 7.0] + [1] * extra_column_count, [0.0, 1.0, 2.0] + [3] * extra_column_count]
    )[group_ids]
    lowest_indices = np.array([np.flatnonzero(group_ids == group_id)[:4] for group_id in (0, 1)])[
        group_ids
    ]
    model = knn.NearestNeighbors(3, algorithm=algorithm).fit(points)
    for shift in (0, 0.25):
        distances, indices = model.kneighbors(
            points + np.array([shift, 0, 0] + [0] * extra_column_count)
        )
        assert (distances == shift).all()
        assert (indices == lowest_indices[:, :3]).all()
    self_last_order = np.argsort(
        lowest_indices == np.arange(point_count)[:, None], axis=1, kind="stable"
    )
    assert (
        model.kneighbors()[1] == np.take_along_axis(lowest_indices, self_last_order, axis=1)[:, :3]
    ).all()


def test_ties_among_duplicates_return_the_lowest_indices(knn, build_index):
    point_count = select_size(knn, 200, 4000)
    index = build_index([[0, 0], [1, 1]] * (point_count // 2))
    assert index.query([[1, 1], [0, 0.25]], 3)[1] == [[1, 3, 5], [0, 2, 4]]
    assert index.query_self(2)[1] == [[2, 4], [3, 5], [0, 4], [1, 5]] + [[0, 2], [1, 3]] * (
        point_count // 2 - 2
    )


@pytest.mark.parametrize("distribution", ["sorted", "collinear", "geometric", "outlier"])
def test_kd_tree_builds_and_searches_large_skewed_data(knn, distribution):
    """At this size, a build whose splits were unbalanced would not finish."""
    point_count = select_size(knn, 3000, 500_000)
    positions = np.arange(point_count, dtype=float)
    points = {
        "sorted": np.c_[positions, positions % 7],
        "collinear": np.c_[positions, -2 * positions],
        "geometric": np.c_[
            2.0 ** -(positions % 1000) * (1 + positions / point_count), 0 * positions
        ],
        "outlier": np.c_[positions % 997, positions // 997],
    }[distribution]
    if distribution == "outlier":
        points[point_count // 2] = 1e250
    query_indices = np.arange(0, point_count, 50)
    distances, indices = knn.KDTree(points).query(points[query_indices])
    assert (indices[:, 0] == query_indices).all()
    assert not distances.any()


def test_concurrent_searches_match_a_single_threaded_search(knn, build_index):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(2, select_size(knn, 80, 4000), 6)) @ rng.normal(size=(6, 6))

    def run_searches(index):
        results = *index.query(queries, 4), *index.query_self(2), index.count_radius(queries, 1.5)
        return [array.tobytes() for array in results]

    expected = run_searches(build_index(points, metric="mahalanobis", n_jobs=1))
    shared_index = build_index(points, metric="mahalanobis", n_jobs=2)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(run_searches, [shared_index] * 6)) == [expected] * 6


@pytest.mark.parametrize(
    ("n_jobs", "omp_num_threads", "row_count", "expected_thread_count"),
    [
        (None, "", 3000, 3),
        (None, "2", 3000, 2),
        (None, "9", 3000, 3),
        (-1, "1", 3000, 3),
        (1, "", 3000, 1),
        (4, "", 3000, 4),
        (4, "", 5, 1),
    ],
)
def test_n_jobs_determines_the_thread_count_on_three_cores(
    monkeypatch, n_jobs, omp_num_threads, row_count, expected_thread_count
):
    started_threads, start_thread = [], threading.Thread.start
    monkeypatch.setattr(
        threading.Thread, "start", lambda self: started_threads.append(start_thread(self))
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", omp_num_threads)
    accel.pairwise_distances(np.zeros((row_count, 64)), np.zeros((500, 64)), n_jobs=n_jobs)
    assert 1 + len(started_threads) == expected_thread_count


def test_concurrent_single_row_predictions_match_a_batch(knn):
    X, queries = make_gaussian_points(200, 3), make_gaussian_points(400, 3, seed=1)
    model = knn.KNeighborsClassifier(weights="distance", scale="standard").fit(
        X, make_noisy_labels(X)
    )
    original_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            probabilities = list(pool.map(lambda row: model.predict_proba([row])[0], queries))
    finally:
        sys.setswitchinterval(original_interval)
    assert to_bits(probabilities) == to_bits(model.predict_proba(queries))


def test_indexes_and_models_can_be_sent_to_a_process_pool(knn):
    X, queries = make_gaussian_points(200, 3), make_gaussian_points(10, 3, seed=1)
    methods = [
        knn.KDTree(X, metric="mahalanobis").query,
        knn.LinearScan(X, metric="cosine").query,
        knn.KNeighborsClassifier(scale="minmax").fit(X, make_noisy_labels(X)).predict_proba,
        knn.KNeighborsRegressor().fit(X, X).predict,
        knn.StandardScaler().fit(X).transform,
        knn.pairwise_distances,
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for method in methods:
            assert to_bits(pool.submit(method, queries).result(timeout=120)) == to_bits(
                method(queries)
            )


SCRIPT_PRELUDE = """
import os, random, signal, time

def make_points(row_count, feature_count):
    buffer = memoryview(random.Random(feature_count).randbytes(row_count * feature_count))
    return buffer.cast("B", (row_count, feature_count))
"""


def run_with_prelude(source, knn):
    return run_script(SCRIPT_PRELUDE + dedent(source), knn)


@requires_posix
@pytest.mark.parametrize("class_name", ["KDTree", "LinearScan"])
def test_multithreaded_search_works_after_fork(knn, class_name):
    script = f"""
        X = make_points({select_size(knn, 100, 20_000)}, 4)
        index = knn.{class_name}(X, n_jobs=2)
        expected = index.query(X, 3)
        if os.fork() == 0:
            signal.alarm(100)
            is_equal = index.query(X, 3) == expected == knn.{class_name}(X, n_jobs=2).query(X, 3)
            os._exit(not is_equal)
        print(os.wait()[1])
    """
    assert run_with_prelude(script, knn) == "0"


@requires_posix
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_keyboard_interrupt_stops_a_search_and_leaves_the_index_usable(knn, n_jobs):
    """Uninterrupted, each operation would exceed the script's timeout."""
    script = f"""
        X = make_points({select_size(knn, 500, 50_000)}, 32)
        queries = make_points({select_size(knn, 20_000, 400_000)}, 32)
        labels = [row % 50 for row in range(len(queries))]
        options = dict(p=3.5, n_jobs={n_jobs})
        tree, scan = knn.KDTree(X, **options), knn.LinearScan(X, **options)
        expected = tree.query([9] * 32, 3)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for operation in (
            lambda: tree.query(queries),
            lambda: scan.query(queries),
            lambda: tree.count_radius(queries, 250),
            lambda: knn.condense(queries, labels, **options),
        ):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                operation()
            except KeyboardInterrupt:
                print("interrupted")
        print(tree.query([9] * 32, 3) == scan.query([9] * 32, 3) == expected)
    """
    assert run_with_prelude(script, knn).split() == ["interrupted"] * 4 + ["True"]


@requires_posix
def test_signals_are_handled_during_a_long_build(knn):
    """Python runs handlers only between C calls, so a single long call would count one signal."""
    script = f"""
        X = make_points({select_size(knn, 20_000, 3_000_000)}, 3)
        signals = []
        signal.signal(signal.SIGALRM, lambda *_: signals.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        knn.KDTree(X, n_jobs=1)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(len(signals))

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.03)
            while True:
                knn.KDTree(X, n_jobs=2)
        except KeyboardInterrupt:
            print(knn.KDTree([[0], [5]]).query([4]))
    """
    signal_count, result = run_with_prelude(script, knn).splitlines()
    assert int(signal_count) >= 10
    assert result == "([1.0], [1])"


def test_result_larger_than_physical_memory_raises_memory_error(knn):
    points = np.zeros((select_size(knn, 400_000, 1_000_000), 1))
    with pytest.raises(MemoryError, match="would hold"):
        knn.pairwise_distances(points)
    index = knn.LinearScan(points)
    with pytest.raises(MemoryError, match="would hold"):
        index.query(points, len(points))
    with pytest.raises(MemoryError, match="would hold"):
        index.query_self(len(points) - 1)
    assert [each.tolist() for each in index.query([0], 2)] == [[0, 0], [0, 1]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_rlimit_as_rejects_large_results_and_allows_small_ones(knn):
    script = """
        import resource
        X = make_points(20_000, 2)
        tree = knn.KDTree(X)
        model = knn.KNeighborsClassifier(1).fit(X, range(20_000))
        expected = tree.query([9, 9], 3)
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        for operation in (
            lambda: knn.pairwise_distances(X),
            lambda: tree.query(X, 20_000),
            lambda: tree.query_self(10_000),
            lambda: tree.query_radius(X, 1000),
            lambda: model.predict_proba(make_points(2000, 2)),
            lambda: knn.choose_k(model, X, range(20_000), ks=range(1, 20_000)),
        ):
            try:
                operation()
            except MemoryError as error:
                print("would hold" in str(error))
        print(tree.query([9, 9], 3) == expected)
    """
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer reserves far more address space than the cap")
    assert run_with_prelude(script, knn).split() == ["True"] * 7


def test_count_radius_total_above_int32_does_not_overflow():
    points = np.zeros((50_000, 1))
    assert accel.KDTree(points).count_radius(points, 0).sum() == 50_000**2
