"""Container limits, read from mock files, and platforms that lack a facility."""

import os
import sys

import numpy as np
import pytest
from dask.sizeof import sizeof

import accel
import reference
from accel._backend.threads import choose_thread_count
from reference._core import cgroups, limits
from tests.support.processes import run_script

requires_posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no memory check")
LARGE_COST = 2**40


@pytest.fixture
def mock_cgroups(tmp_path, monkeypatch):
    """A function that installs a membership file and a cgroup tree, for a process of size 0."""

    def write_files(membership, files):
        for name, content in {"membership": membership, "statm": "0 0 0", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        cgroups.read_cpu_quota.cache_clear()

    monkeypatch.setattr(cgroups, "MEMBERSHIP_PATH", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT_DIRECTORY", tmp_path)
    monkeypatch.setattr(limits, "MEMORY_USAGE_PATH", tmp_path / "statm")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    yield write_files
    cgroups.read_cpu_quota.cache_clear()


@requires_posix
@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 2**29}),
        ("0::/a/b", {"a/b/memory.max": 2**29, "a/memory.max": "max"}),
        ("0::/a/b", {"a/b/memory.max": 2**40, "a/memory.max": 2**29}),
        ("5:cpu:/\n4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": 2**29}),
        (
            "4:memory:/a",
            {"memory/a/memory.limit_in_bytes": 2**29, "memory/memory.limit_in_bytes": 2**63 - 4096},
        ),
    ],
    ids=["v2", "v2-nested", "v2-parent", "v1-container", "v1-nested"],
)
def test_result_larger_than_the_cgroup_limit_is_rejected(knn, mock_cgroups, membership, files):
    mock_cgroups(membership, files)
    with pytest.raises(MemoryError, match=r"too many for the 0\.5 GiB"):
        knn.pairwise_distances(np.zeros((9000, 1)))


@requires_posix
def test_memory_in_use_counts_against_the_limit(knn, mock_cgroups):
    page_count = 2**30 // os.sysconf("SC_PAGE_SIZE")
    mock_cgroups("0::/", {"memory.max": 2**30 + 2**26, "statm": f"{page_count} {page_count} 0"})
    with pytest.raises(MemoryError, match="would hold 9,000,000 numbers"):
        knn.pairwise_distances(np.zeros((3000, 1)))


@requires_posix
def test_index_scaled_rows_and_labels_are_checked_before_allocation(knn, mock_cgroups, monkeypatch):
    points = np.random.default_rng(0).random((1000, 1))
    model = knn.KNeighborsClassifier(1).fit([[0]], ["a" * 100])
    monkeypatch.setattr(limits, "ALWAYS_AVAILABLE_BYTES", 0)
    mock_cgroups("0::/", {"memory.max": 200_000})
    with pytest.raises(MemoryError, match="the result would hold 1,000"):
        model.predict(points)
    mock_cgroups("0::/", {"memory.max": 5000})
    with pytest.raises(MemoryError, match="the index would hold 1,000"):
        knn.KDTree(points)
    with pytest.raises(MemoryError, match="the result would hold 1,000"):
        knn.MinMaxScaler().fit_transform(points)


@requires_posix
def test_list_result_of_short_rows_counts_the_size_of_each_list(knn, mock_cgroups, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_AVAILABLE_BYTES", 0)
    mock_cgroups("0::/", {"memory.max": 100_000})
    assert len(knn.pairwise_distances([[0]], [[1]] * 1000)[0]) == 1000
    with pytest.raises(MemoryError, match="would hold 1,000 numbers"):
        knn.pairwise_distances([[1]] * 1000, [[0]])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="it maps too much")
def test_list_result_just_below_the_address_limit_is_rejected_with_its_cause(knn):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (5 * 10**9, 5 * 10**9))
        try:
            knn.pairwise_distances([[0, 1, 2]] * 10_000)
        except MemoryError as error:
            print(error)
    """
    assert "would hold 100,000,000 numbers, too many for the" in run_script(script, knn)


@requires_posix
def test_memory_check_works_without_the_resource_module(knn):
    script = """
        import sys
        sys.modules["resource"] = None
        try:
            knn.pairwise_distances([[0]] * 1_000_000)
        except MemoryError as error:
            print(error)
    """
    assert "would hold 1,000,000,000,000 numbers" in run_script(script, knn)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "400000 100000"}, 4),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": 500, "cpu/cpu.cfs_period_us": 100}, 5),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100}, 64),
        ("0::/", {}, 64),
    ],
)
def test_cpu_quota_limits_all_but_an_explicit_thread_count(
    mock_cgroups, membership, files, expected
):
    mock_cgroups(membership, files)
    counts = [choose_thread_count(n_jobs, LARGE_COST) for n_jobs in (None, -1, 7)]
    assert counts == [expected, expected, 7]


def test_n_jobs_overrides_the_thread_limit_that_dask_sets(mock_cgroups, monkeypatch):
    mock_cgroups("0::/", {})
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [choose_thread_count(n_jobs, LARGE_COST) for n_jobs in (None, -1, 7)] == [1, 64, 7]


@pytest.mark.parametrize("column_count", [3, 40])
def test_reported_size_includes_the_points_and_the_targets(knn, column_count):
    points = np.random.default_rng(0).random((2000, column_count))
    for index in (knn.KDTree(points), knn.LinearScan(points), knn.NearestNeighbors().fit(points)):
        assert points.nbytes <= sizeof(index) < 6 * points.nbytes
    assert sizeof(knn.KNeighborsRegressor().fit(points, points)) >= 2 * points.nbytes
    assert sizeof(knn.KNeighborsRegressor()) < 1000


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="it adds memory")
@pytest.mark.parametrize("column_count", [3, 12])
def test_reference_loads_a_model_of_3_5_megabytes_in_20(column_count, tmp_path):
    row_count, path = 3_500_000 // (8 * column_count + 8), tmp_path / "model.knn"
    points = np.random.default_rng(0).random((row_count, column_count)).tolist()
    accel.save(accel.KNeighborsClassifier().fit(points, [1] * row_count), path)
    script = f"""
        def measure_resident_size():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * {os.sysconf("SC_PAGE_SIZE")}

        initial_size = measure_resident_size()
        model = knn.load({str(path)!r})
        model.predict({points[:1]})
        print(measure_resident_size() - initial_size)
    """
    assert int(run_script(script, reference)) <= 20_000_000
