"""`make cross`: the C compiles and links without warnings for macOS and Windows."""

import sys

import pytest

from tests.packaging.project import compile_library, copy_sources

# The magic number of a shared library on each zig target.
MACH_O, PE = b"\xcf\xfa\xed\xfe", b"MZ"
MAGIC_NUMBERS = {
    "aarch64-macos": MACH_O,
    "x86_64-macos": MACH_O,
    "aarch64-windows-gnu": PE,
    "x86_64-windows-gnu": PE,
}


@pytest.mark.parametrize("target", MAGIC_NUMBERS)
def test_c_sources_compile_and_link(target, tmp_path):
    library = tmp_path / ("twinknn.dll" if "windows" in target else "twinknn.dylib")
    zig = sys.executable, "-m", "ziglang", "cc", "-target", target
    compile_library(copy_sources(tmp_path), zig, library)
    assert library.read_bytes().startswith(MAGIC_NUMBERS[target])
