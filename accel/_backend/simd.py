"""The selection of the instruction set that the kernels use."""

import os
from itertools import count, takewhile

from .extension import ffi, lib

SIMD_LEVELS = ("portable", "avx2", "avx512", "avx512vnni")


def list_supported_levels() -> list[str]:
    """The instruction sets that this processor has, narrowest first."""
    names = takewhile(bool, map(lib.tk_get_simd_level_name, count()))
    return [ffi.string(name).decode() for name in names]


def simd_level() -> str:
    """Return the name of the instruction set in use. ACCEL_SIMD lowers it, at import."""
    return list_supported_levels()[int(lib.tk_get_simd_level())]


def select_simd_level(max_level: str | None = None) -> None:
    """Use the widest supported level up to `max_level`, which defaults to ACCEL_SIMD."""
    level = max_level or os.environ.get("ACCEL_SIMD", "").strip().lower() or SIMD_LEVELS[-1]
    if level not in SIMD_LEVELS:
        raise ValueError(f"ACCEL_SIMD must be one of {', '.join(SIMD_LEVELS)}; not {level!r}")
    lib.tk_set_simd_level(min(SIMD_LEVELS.index(level), len(list_supported_levels()) - 1))
