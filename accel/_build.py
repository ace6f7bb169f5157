"""Tells cffi how to build the extension. `setup.py` runs this file."""

import os
from pathlib import Path

from cffi import FFI

C = Path("accel", "c")  # Relative to the project's root, as setuptools requires.

FLAGS = [
    "-std=c11",
    "-O3",
    "-Wall",
    "-Wextra",
    "-ffp-contract=off",  # A fused multiply-add rounds once, where Python rounds twice.
    "-fno-math-errno",  # These two change no value. They let loops that divide, compare or
    "-fno-trapping-math",  # take roots use vectors.
    "-fvisibility=hidden",
]

ffi = FFI()
ffi.cdef((C / "twinknn.h").read_text(encoding="utf-8"))
ffi.set_source(
    "accel._native",
    '#include <stdint.h>\n#include "twinknn.h"',
    sources=sorted(path.as_posix() for path in C.rglob("*.c")),
    depends=sorted(path.as_posix() for path in C.rglob("*.h")),
    include_dirs=[C.as_posix()],
    libraries=["m"] if os.name == "posix" else [],
    extra_compile_args=FLAGS,
)
