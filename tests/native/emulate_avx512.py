"""`make avx512`: run tests on a build whose AVX-512 levels run on any processor with AVX2.

Arguments go to pytest, and replace the default test selection. Requires SIMDe's headers.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tests.packaging.project import check_output, compile_extension, copy_sources

EMULATION_FLAGS = ["-mavx2", "-mfma", "-Wno-psabi"]
DEFAULT_PYTEST_ARGUMENTS = [
    "--numprocesses=auto",
    "--maxprocesses=4",
    "tests/differential",
    "tests/portability/test_digests.py",
    "tests/native/test_guard_pages.py",
]


def replace_once(path, original, replacement):
    source = path.read_text(encoding="utf-8")
    assert source.count(original) == 1, f"expected one {original!r} in {path}"
    path.write_text(source.replace(original, replacement), encoding="utf-8")


def build_emulated_extension(project):
    simd_directory = project / "accel" / "c" / "simd"
    shutil.copy(Path(__file__).with_name("emulated_target.h"), simd_directory)
    for name in ("avx512.c", "avx512_vnni.c"):
        replace_once(simd_directory / name, '"target.h"', '"emulated_target.h"')
    replace_once(simd_directory / "dispatch.c", "return AVX2_LEVEL;", "return AVX512_VNNI_LEVEL;")
    compiler = shlex.split(os.environ.get("CC", "cc"))
    python_headers = sysconfig.get_path("include")
    compile_extension(project, [*compiler, *EMULATION_FLAGS, "-isystem", python_headers])


def main(arguments):
    with tempfile.TemporaryDirectory() as directory:
        project = copy_sources(Path(directory))
        build_emulated_extension(project)
        script = "import accel; print(accel.simd_level())"
        level = check_output(sys.executable, "-c", script, cwd=project, ACCEL_SIMD="").strip()
        assert level.startswith("avx512"), f"the emulated build selected {level!r}"
        command = [sys.executable, "-m", "pytest", *(arguments or DEFAULT_PYTEST_ARGUMENTS)]
        return subprocess.run(command, cwd=project).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
