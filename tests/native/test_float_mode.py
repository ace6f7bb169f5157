"""The kernels compute in the default floating-point mode, whatever mode the caller has set."""

import ctypes
import platform
import struct
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import accel
import reference
from tests.support.accel_variants import force_multithreading, iterate_simd_levels

from .workload import to_bytes

# For each processor: the offset of the control register in glibc's `fenv_t`, and its flush bits.
FLUSH_BITS = {"x86_64": (28, 0x8040), "aarch64": (0, 1 << 24)}

pytestmark = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or platform.machine() not in FLUSH_BITS,
    reason="setting the mode requires the layout of glibc's fenv_t",
)


@contextmanager
def flush_subnormals_to_zero():
    libm, (offset, bits) = ctypes.CDLL("libm.so.6"), FLUSH_BITS[platform.machine()]
    original, flushing = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
    libm.fegetenv(original)
    libm.fegetenv(flushing)
    struct.pack_into("I", flushing, offset, struct.unpack_from("I", original, offset)[0] | bits)
    libm.fesetenv(flushing)
    try:
        yield
    finally:
        libm.fesetenv(original)


RANDOM = np.random.default_rng(0)
POINTS, QUERIES = RANDOM.random((2, 100, 90)) * 1e-310
LABELS, TARGETS = np.arange(100) % 3, POINTS[:, 0].copy()
SHARD = np.sort(POINTS[:, :3]), np.tile([0, 1, 2], (100, 1))
GIVEN_MATRIX = {"metric": "mahalanobis", "metric_params": {"V": [[2, 1], [1, 2]]}}

OPERATIONS = {
    "tree": lambda knn: knn.KDTree(POINTS[:, :2], n_jobs=2).query(QUERIES[:, :2], 3),
    "scan": lambda knn: knn.LinearScan(POINTS, n_jobs=2).query(QUERIES[:9], 3),
    "one query": lambda knn: knn.KDTree(POINTS).query(QUERIES[0], 3),
    "cosine": lambda knn: knn.KDTree(POINTS, metric="cosine").query(QUERIES[:9], 3),
    "mahalanobis": lambda knn: knn.KDTree(POINTS[:, :2], **GIVEN_MATRIX).query(QUERIES[:, :2], 3),
    "pairwise": lambda knn: knn.pairwise_distances(QUERIES[:9], POINTS, p=1, n_jobs=2),
    "top_k": lambda knn: knn.top_k(TARGETS, 5),
    "merge": lambda knn: knn.merge_neighbors([SHARD, SHARD], [3, 3], 3),
    "vote": lambda knn: (
        knn.KNeighborsClassifier(weights="distance").fit(POINTS, LABELS).predict_proba(QUERIES[:9])
    ),
    "mean": lambda knn: knn.KNeighborsRegressor().fit(POINTS, TARGETS).predict(QUERIES[:9]),
    "condense": lambda knn: knn.condense(POINTS[:, :2], LABELS),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_results_are_independent_of_flush_to_zero_which_is_restored(name, monkeypatch):
    force_multithreading(monkeypatch)
    expected = to_bytes(OPERATIONS[name](reference))
    for _ in iterate_simd_levels():
        with flush_subnormals_to_zero():
            result = OPERATIONS[name](accel)
            subnormal = sys.float_info.min / 2
        assert to_bytes(result) == expected
        assert subnormal == 0
