"""Copy, build and install the project outside the checkout."""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).resolve().parents[2]


def run_command(*command, cwd=None, **variables):
    """Run `command` with `variables` set and an empty PYTHONPATH; return the completed process."""
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    arguments = list(map(str, command))
    return subprocess.run(arguments, cwd=cwd, env=environment, capture_output=True, text=True)


def check_output(*command, **options):
    """Call `run_command`, assert that the exit status is 0, and return the standard output."""
    process = run_command(*command, **options)
    assert process.returncode == 0, f"{shlex.join(process.args)}\n{process.stdout}{process.stderr}"
    return process.stdout


def require_program(name, install_hint):
    """Return the path of the program `name`, or fail the test with `install_hint`."""
    path = shutil.which(name)
    if not path or run_command(path, "--version").returncode:
        pytest.fail(f"{name} is missing or does not run: {install_hint}", pytrace=False)
    return os.path.abspath(path)


def copy_sources(destination, subdirectory=""):
    """Copy the working tree or one `subdirectory`, without ignored files; return the new path."""
    patterns = [line.strip("/") for line in (PROJECT_ROOT / ".gitignore").read_text().split()]
    return shutil.copytree(
        PROJECT_ROOT / subdirectory,
        destination / subdirectory,
        ignore=shutil.ignore_patterns(".git", *patterns),
        dirs_exist_ok=True,
    )


def make_pip_command(python, *arguments):
    """Return a pip command with the cache disabled, so that no test reuses another's wheel."""
    return python, "-m", "pip", *arguments, "--no-cache-dir"


def create_venv(directory):
    """Create a virtual environment in `directory`, and return the path of its interpreter."""
    check_output(sys.executable, "-m", "venv", directory)
    return directory / "bin" / "python"


def load_build_script(project):
    """Return the globals of accel/_build.py in the directory `project`."""
    with chdir(project):
        return runpy.run_path("accel/_build.py")


def compile_library(project, compiler, output_path):
    """Compile and link all of accel/c with the build's flags, treating warnings as errors."""
    source_directory = Path(project, "accel", "c")
    flags = [*load_build_script(project)["FLAGS"], "-Werror", "-fPIC", "-I", source_directory]

    def compile_file(source):
        check_output(*compiler, *flags, "-c", source, "-o", source.with_suffix(".o"), cwd=project)
        return source.with_suffix(".o")

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        object_files = list(pool.map(compile_file, source_directory.rglob("*.c")))
    check_output(*compiler, "-shared", *object_files, "-lm", "-o", output_path, cwd=project)


def compile_extension(project, compiler):
    """Build accel in `project` without setuptools, whose flags suit only the host's Python."""
    load_build_script(project)["ffi"].emit_c_code(str(project / "accel" / "c" / "binding.c"))
    compile_library(project, compiler, project / "accel" / "_native.abi3.so")
