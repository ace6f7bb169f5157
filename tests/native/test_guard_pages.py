"""Inputs and outputs border on protected pages, so an out-of-bounds access crashes."""

import ctypes
import math
import mmap
import os
import sys
from functools import partial

import numpy as np
import pytest

from accel._backend import extension
from tests.support.accel_variants import iterate_simd_levels
from tests.support.processes import run_script

from .workload import make_operations, to_bytes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires mprotect")

PAGE_SIZE = mmap.PAGESIZE

# (point count, feature count, query count), at and next to each lane, tile and block size.
SHAPES = [
    *[(n + 1, n, 10 - n) for n in range(1, 10)],
    *[(n, 48 - n, n - 2) for n in (15, 16, 17, 31, 32, 33)],
    *[(n, n - 60, n) for n in (63, 64, 65)],
    *[(n, n - 253, n) for n in (255, 256, 257)],
]


def allocate_guarded_buffer(side, size):
    """Return `size` bytes whose `side` ("start" or "end") is adjacent to a protected page."""
    capacity = math.ceil(size / PAGE_SIZE) * PAGE_SIZE
    pages = mmap.mmap(-1, PAGE_SIZE + capacity + PAGE_SIZE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    for guard_address in (address, address + PAGE_SIZE + capacity):
        assert (
            ctypes.CDLL(None).mprotect(
                ctypes.c_void_p(guard_address), ctypes.c_size_t(PAGE_SIZE), 0
            )
            == 0
        )
    start = PAGE_SIZE if side == "start" else PAGE_SIZE + capacity - size
    return memoryview(pages)[start : start + size]


def make_guarded_copy(side, array):
    copy = np.ndarray(array.shape, array.dtype, allocate_guarded_buffer(side, array.nbytes))
    copy[...] = array
    return copy


def guard_outputs(patch, side):
    allocate_buffer = extension.allocate_buffer
    for name, module in list(sys.modules.items()):
        if name.startswith("accel.") and vars(module).get("allocate_buffer") is allocate_buffer:
            patch.setattr(module, "allocate_buffer", partial(allocate_guarded_buffer, side))


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1", "i8"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_c_accesses_stay_within_buffer_bounds(shape, dtype):
    expected = [to_bytes(operation()) for operation in make_operations(*shape, dtype)]
    for side in ("start", "end"):
        with pytest.MonkeyPatch.context() as patch:
            guard_outputs(patch, side)
            for _ in iterate_simd_levels():
                operations = make_operations(
                    *shape, dtype, copy_array=partial(make_guarded_copy, side)
                )
                assert [to_bytes(operation()) for operation in operations] == expected


@pytest.mark.parametrize(("side", "offset"), [("start", -1), ("end", 24)])
def test_access_one_byte_outside_a_guarded_buffer_crashes(side, offset):
    script = f"""
        import os
        from {__name__} import allocate_guarded_buffer
        buffer = allocate_guarded_buffer({side!r}, 24)
        for offset in (0, 23, {offset}):
            if os.fork() == 0:
                knn.ffi.cast("char *", knn.get_pointer(buffer))[offset]
                os._exit(0)
            print(os.wait()[1] == 0)
    """
    assert run_script(script, extension).split() == ["True", "True", "False"]
