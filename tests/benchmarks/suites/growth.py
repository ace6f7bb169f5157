"""How twinknn's time and memory scale with ten times the size, and with a second thread."""

import os
from dataclasses import replace

from ..adapters import AccelScan, AccelTree
from ..datasets import SyntheticData
from ..records import Row, RowSkipped
from ..workloads.search import make_knn_workload
from .standard import (
    GAUSSIAN_16D,
    GAUSSIAN_128D,
    GAUSSIAN_784D,
    MILLION_3D,
    UNIFORM_8D,
    define_memory_row,
)

# The time factors allowed for ten times the size, including a logarithm and cache misses.
LINEAR_LIMIT, LOGARITHMIC_LIMIT = 15, 3
# In 8 dimensions, a tree of this size is not yet logarithmic: SciPy's time grows fivefold.
TREE_8D_LIMIT = 6
TWO_THREAD_TARGET = 1.7


def compare_workloads(workload, other_workload, other_name, **changes):
    """Return `workload` with the subject of `other_workload` as its only peer."""
    other = other_workload.subject
    peer = replace(
        other,
        name=other_name,
        query=lambda index, _: other.query(index, other_workload.query_count),
        is_twinknn=False,
    )
    return replace(workload, make_peers=lambda: [peer], **changes)


def define_size_row(name, adapter, small_data, axis, phase, limit):
    """Return a row that multiplies `axis`, which is "points" or "queries", by ten."""
    field = {"points": "point_count", "queries": "query_count"}[axis]
    large_data = small_data._replace(**{field: 10 * getattr(small_data, field)})

    def apply_limit(result):
        result.notes.append(f"time grew {1 / result.speedup:.1f}× with ten times the {axis}")
        result.peer_cost *= limit

    def make_workload(settings):
        large, small = (
            make_knn_workload(data, 10, adapter, phases=(phase,), settings=settings)
            for data in (large_data, small_data)
        )
        peer_name = f"{limit}× the standard size's time"
        return compare_workloads(large, small, peer_name, finalize_result=apply_limit)

    description = f"{phase.title()}: {large_data}"
    return Row(f"tenfold-{name}", description, 1, make_workload, uses_threads=False)


def define_thread_row(name, adapter, data, phase):
    def make_workload(settings):
        if os.process_cpu_count() < 2:
            raise RowSkipped("needs two cores")
        parallel, serial = (
            make_knn_workload(
                data, 10, adapter, phases=(phase,), settings=replace(settings, thread_count=count)
            )
            for count in (2, 1)
        )
        return compare_workloads(parallel, serial, "one thread")

    description = f"{phase.title()} with two threads: {data}"
    return Row(f"threads-{name}", description, TWO_THREAD_TARGET, make_workload, uses_threads=False)


ROWS = [
    define_size_row("tree-build", AccelTree, MILLION_3D, "points", "build", LINEAR_LIMIT),
    define_size_row("tree-points", AccelTree, MILLION_3D, "points", "query", LOGARITHMIC_LIMIT),
    define_size_row("tree-queries", AccelTree, MILLION_3D, "queries", "query", LINEAR_LIMIT),
    define_size_row("tree-8d-points", AccelTree, UNIFORM_8D, "points", "query", TREE_8D_LIMIT),
    define_size_row("scan-16d-points", AccelScan, GAUSSIAN_16D, "points", "query", LINEAR_LIMIT),
    define_size_row("scan-128d-build", AccelScan, GAUSSIAN_128D, "points", "build", LINEAR_LIMIT),
    define_size_row("scan-128d-points", AccelScan, GAUSSIAN_128D, "points", "query", LINEAR_LIMIT),
    define_size_row(
        "scan-128d-queries", AccelScan, GAUSSIAN_128D, "queries", "query", LINEAR_LIMIT
    ),
    define_size_row("scan-784d-points", AccelScan, GAUSSIAN_784D, "points", "query", LINEAR_LIMIT),
    define_thread_row(
        "tree-build", AccelTree, SyntheticData("uniform", 4_000_000, 3, 1_000), "build"
    ),
    define_thread_row("tree-query", AccelTree, MILLION_3D._replace(query_count=1_000_000), "query"),
    define_thread_row("tree-8d-query", AccelTree, UNIFORM_8D, "query"),
    define_thread_row(
        "scan-build", AccelScan, SyntheticData("gaussian", 300_000, 128, 100), "build"
    ),
    define_thread_row("scan-query", AccelScan, GAUSSIAN_128D._replace(query_count=8_000), "query"),
    define_memory_row(AccelTree, 10_000_000, 3),
    define_memory_row(AccelTree, 1_000_000, 8),
    define_memory_row(AccelScan, 1_000_000, 128),
    define_memory_row(AccelScan, 200_000, 784),
]
