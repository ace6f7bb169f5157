"""Size limits, checked before anything is allocated."""

import math
import os
lazy import resource
lazy from contextlib import suppress

lazy from . import cgroups

MAX_ROW_COUNT = 2**31 - 1  # Indexes number their points in 32 bits.
MAX_COLUMN_COUNT = 2**20  # So that no Manhattan distance overflows.
MAX_MAGNITUDE = 1e300

# Every machine has this many bytes, so a smaller result skips the system calls for the limit.
ALWAYS_AVAILABLE_BYTES = 2**26

MEMORY_USAGE_PATH = "/proc/self/statm"  # It starts with the mapped and the resident page counts.


def check_shape(row_count: int, column_count: int, name: str) -> None:
    if row_count > MAX_ROW_COUNT:
        raise ValueError(f"{name} has {row_count:,} rows; the limit is {MAX_ROW_COUNT:,}")
    if column_count > MAX_COLUMN_COUNT:
        raise ValueError(f"{name} has {column_count:,} columns; the limit is {MAX_COLUMN_COUNT:,}")
    # The input may be resident already, so the memory in use is not counted against it.
    check_memory_limit(row_count * column_count, name=name, count_usage=False)


def fits_in_memory(value_count: int, bytes_per_value: float = 8, count_usage: bool = True) -> bool:
    byte_count = value_count * bytes_per_value
    return byte_count <= ALWAYS_AVAILABLE_BYTES or byte_count <= get_available_memory(count_usage)


def check_memory_limit(
    value_count: int, bytes_per_value: float = 8, name: str = "the result", count_usage: bool = True
) -> None:
    """Raise MemoryError now: a system that overcommits would kill the process later."""
    if not fits_in_memory(value_count, bytes_per_value, count_usage):
        raise MemoryError(
            f"{name} would hold {value_count:,} numbers, too many for the "
            f"{get_available_memory(count_usage=False) / 2**30:.1f} GiB of memory that this "
            f"process may use: it needs {value_count * bytes_per_value / 2**30:,.1f} GiB more"
        )


def get_available_memory(count_usage: bool = True) -> float:
    """The bytes that the machine, the container and the process's own limit still allow.

    Without `count_usage`, what the process already uses is not subtracted.
    """
    if os.name != "posix":
        return math.inf  # Windows does not overcommit, so the allocation itself fails.
    resident_limit, mapped_limit = cgroups.read_memory_limit(), math.inf
    mapped_size = resident_size = 0
    with suppress(ImportError):  # Pyodide has no `resource`.
        soft_limit, _ = resource.getrlimit(resource.RLIMIT_AS)
        mapped_limit = math.inf if soft_limit == resource.RLIM_INFINITY else soft_limit
    with suppress(OSError, ValueError):  # Only Linux has all of these.
        page_size = os.sysconf("SC_PAGE_SIZE")
        resident_limit = min(resident_limit, os.sysconf("SC_PHYS_PAGES") * page_size)
        if count_usage:
            with open(MEMORY_USAGE_PATH, "rb") as file:
                mapped_size, resident_size = (int(n) * page_size for n in file.read().split()[:2])
    return min(resident_limit - resident_size, mapped_limit - mapped_size)
