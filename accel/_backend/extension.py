"""The compiled extension, and the conversion of arguments for it."""

from functools import partial
from importlib import import_module
from typing import Any

from reference._core.backend import DistanceSpec
from reference._core.matrix import TYPE_CODES, Matrix

try:
    _extension = import_module("accel._native")
except ImportError as error:
    raise ImportError(
        f"accel's C extension is not available ({error}). Install gcc or clang and Python's "
        "headers, then install twinknn again with pip's --force-reinstall --no-cache-dir; in a "
        "checkout, run `make build`. Until then, `import reference` gives the same answers."
    ) from error

ffi: Any = _extension.ffi
lib: Any = _extension.lib

C_TYPE_CODES = {code: ord(code) for code in TYPE_CODES}

# Up to this size a bytearray is faster to allocate. Above it, skipping the zero fill is faster.
MAX_BYTEARRAY_SIZE = 2**16

# The address of a buffer, which it keeps alive.
get_pointer = partial(ffi.from_buffer, ffi.typeof("void *"))


def check_status(status: int) -> int:
    if status < 0:
        if status == lib.TK_INPUT_CHANGED:
            raise RuntimeError("an input array was modified during the call")
        raise MemoryError("accel could not allocate the memory that it needs")
    return status


def take_ownership(pointer: Any, free: Any) -> Any:
    """A `pointer` that C has just allocated, to be passed to `free` when it is unreferenced."""
    return ffi.gc(pointer, free) if pointer else check_status(-1)


def allocate_buffer(byte_count: int) -> Any:
    if byte_count <= MAX_BYTEARRAY_SIZE:
        return bytearray(byte_count)
    return ffi.buffer(take_ownership(lib.tk_allocate(byte_count), lib.tk_free), byte_count)


def allocate_matrix(row_count: int, column_count: int, type_code: Any = "d") -> Matrix:
    """An uninitialized float64 or int64 matrix."""
    data = memoryview(allocate_buffer(8 * row_count * column_count)).cast(type_code)
    return Matrix(data, row_count, column_count)


def to_c_matrix(matrix: Matrix) -> tuple[Any, int, int, int]:
    """A `tk_matrix`. The tuple keeps the buffer alive, but a struct made from it does not."""
    type_code = C_TYPE_CODES[matrix.data.format]
    return get_pointer(matrix.data), matrix.row_count, matrix.column_count, type_code


def to_c_spec(spec: DistanceSpec) -> tuple[float, int, Any]:
    """A `tk_distance_spec`."""
    metric = lib.tk_find_metric(spec.name.encode())
    if metric < 0:
        raise NotImplementedError(f"accel/c/metrics/registry.c has no metric {spec.name!r}")
    return spec.p, metric, get_pointer(spec.linear_map.data) if spec.linear_map else ffi.NULL
