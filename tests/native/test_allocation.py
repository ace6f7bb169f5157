"""Failing allocations and uninitialized memory. Requires the `make sanitize` build."""

from itertools import count

import numpy as np
import pytest

import accel
from accel._backend import extension
from accel._backend.extension import lib
from tests.support.accel_variants import force_multithreading, iterate_simd_levels

from .workload import make_operations, to_bytes

UNLIMITED_FAILURES = 2**40


@pytest.fixture(autouse=True)
def use_c_allocator_for_all_buffers(monkeypatch, gc_disabled):
    """Route small result buffers through the instrumented allocator too."""
    monkeypatch.setattr(extension, "MAX_BYTEARRAY_SIZE", 0)


def run_with_failing_allocator(operation, success_count, failure_count):
    """Allow `success_count` allocations, then fail the next `failure_count`.

    Return the result (or MemoryError), and whether any allocation failed.
    """
    initial_block_count = lib.tk_blocks_in_use
    lib.tk_failures_begin = lib.tk_request_count + success_count
    lib.tk_failures_end = lib.tk_failures_begin + failure_count
    try:
        outcome = to_bytes(operation())
    except MemoryError:
        outcome = MemoryError
    finally:
        lib.tk_failures_end = 0
    assert lib.tk_blocks_in_use == initial_block_count, f"a leak after {success_count} allocations"
    return outcome, lib.tk_request_count > lib.tk_failures_begin


def fail_each_allocation(operation):
    """Fail each allocation of `operation` in turn, and return the allocation count."""
    expected = to_bytes(operation())
    for success_count in count():
        outcome, allocation_failed = run_with_failing_allocator(
            operation, success_count, UNLIMITED_FAILURES
        )
        assert outcome == (MemoryError if allocation_failed else expected), success_count
        if not allocation_failed:
            return success_count
        # The small-batch shortcut falls back to the general path, so one failure may recover.
        assert run_with_failing_allocator(operation, success_count, 1)[0] in (
            MemoryError,
            expected,
        ), success_count


def test_allocation_failure_neither_leaks_nor_corrupts_the_index():
    for _ in iterate_simd_levels():
        assert min(map(fail_each_allocation, make_operations(140, 5, 260))) > 0


def test_allocation_failure_is_handled_in_worker_threads(monkeypatch):
    force_multithreading(monkeypatch)
    assert min(map(fail_each_allocation, make_operations(140, 5, 260, n_jobs=3))) > 0


def test_allocation_failure_is_handled_during_index_selection():
    points = np.random.default_rng(0).normal(size=(5000, 8))
    assert fail_each_allocation(lambda: accel.NearestNeighbors().fit(points).kneighbors(points[:2]))


@pytest.mark.parametrize("shape", [(3, 1, 1), (65, 7, 9), (140, 5, 260), (700, 33, 13)], ids=str)
def test_results_are_independent_of_uninitialized_memory(shape):
    def run_with_poison(poison):
        lib.tk_poison_byte = poison
        return [to_bytes(operation()) for operation in make_operations(*shape)]

    for _ in iterate_simd_levels():
        # As float64: 0, about 32, about 1e306, about -5e303, and NaN (the default fill).
        assert (
            run_with_poison(0x00)
            == run_with_poison(0x40)
            == run_with_poison(0x7F)
            == run_with_poison(0xFE)
            == run_with_poison(0xFF)
        )
