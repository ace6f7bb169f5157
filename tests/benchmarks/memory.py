"""Measure the resident set size, which includes allocations made in C. Linux only."""

import ctypes
from pathlib import Path

STATUS_PATH = Path("/proc/self/status")


def read_status_bytes(field):
    """Return the value of `field` in STATUS_PATH, in bytes."""
    line = next(line for line in STATUS_PATH.read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def get_resident_bytes():
    """Return the resident set size, after the allocator has released its free pages."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)
    return read_status_bytes("VmRSS")


def measure_peak_memory(function):
    """Return the result of `function()` and the peak growth of the resident set, in bytes."""
    if not STATUS_PATH.exists():
        return function(), None
    initial_bytes = get_resident_bytes()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    output = function()
    return output, max(0, read_status_bytes("VmHWM") - initial_bytes)
