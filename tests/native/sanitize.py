"""`make sanitize`: run tests on a build with AddressSanitizer, UBSan and allocator.c.

Arguments go to pytest, and replace the default test selection. Requires gcc on Linux.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tests.packaging.project import check_output, compile_extension, copy_sources, require_program

NATIVE_TESTS_DIRECTORY = Path(__file__).parent
SANITIZER_FLAGS = [
    "-g1",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]
DEFAULT_PYTEST_ARGUMENTS = [
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--max-worker-restart=0",
    "tests/differential",
    "tests/portability/test_digests.py",
    "tests/native/test_allocation.py",
    "tests/native/test_guard_pages.py",
    "tests/native/test_modified_inputs.py",
]


def build_sanitized_extension(project, gcc):
    c_directory = project / "accel" / "c"
    shutil.copy(NATIVE_TESTS_DIRECTORY / "allocator.c", c_directory / "memory.c")
    with open(c_directory / "twinknn.h", "a") as header:
        header.write((NATIVE_TESTS_DIRECTORY / "allocator.h").read_text())
    compile_extension(project, [gcc, *SANITIZER_FLAGS, "-isystem", sysconfig.get_path("include")])


def main(arguments):
    gcc = require_program(os.environ.get("GCC", "gcc"), "install it, or set the GCC variable")
    asan_runtime = check_output(gcc, "-print-file-name=libasan.so").strip()
    if not os.path.isabs(asan_runtime):
        return "gcc has no AddressSanitizer: install its libasan and libubsan"
    environment = {
        "LD_PRELOAD": asan_runtime,
        "PYTHONMALLOC": "malloc",  # Gives Python's small buffers red zones too.
        # Python leaks at exit by design, so the tests count allocated blocks instead.
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    with tempfile.TemporaryDirectory() as project_directory:
        build_sanitized_extension(copy_sources(Path(project_directory)), gcc)
        # File descriptor capture would lose the report of a sanitizer that aborts the process.
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--capture=sys",
            *(arguments or DEFAULT_PYTEST_ARGUMENTS),
        ]
        return subprocess.run(
            command, cwd=project_directory, env=os.environ | environment
        ).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
