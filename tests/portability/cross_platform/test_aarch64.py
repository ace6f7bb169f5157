"""`make aarch64`: cross-compile the extension, and run it in an arm64 Python under qemu-user.

Compilers for aarch64 fuse multiplications and additions by default, which changes the rounding.
"""

import os
import sys

import pytest

from tests.packaging.project import (
    check_output,
    compile_extension,
    copy_sources,
    make_pip_command,
    require_program,
)

COMPILERS = {
    "gcc": ["aarch64-linux-gnu-gcc"],
    "clang": ["clang", "--target=aarch64-linux-gnu"],
}
# The quantized scan has a separate kernel for processors with dot-product instructions.
ARCHITECTURES = ["armv8-a", "armv8.2-a+dotprod"]
INSTALL_HINT = "apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross clang"
PYTHON_VERSION = "3.15"
# No stable Debian release has PYTHON_VERSION.
APT_SOURCE = "deb http://deb.debian.org/debian unstable main\n"


@pytest.fixture(scope="module")
def qemu():
    return require_program(os.environ.get("QEMU", "qemu-aarch64"), INSTALL_HINT)


@pytest.fixture(scope="module")
def sysroot(tmp_path_factory):
    """A temporary directory with arm64 Python and its dependencies. No package is installed."""
    apt_state, sysroot = tmp_path_factory.mktemp("apt"), tmp_path_factory.mktemp("sysroot")
    for subdirectory in ("lists", "archives"):
        (apt_state / subdirectory / "partial").mkdir(parents=True)
    (apt_state / "status").touch()
    (apt_state / "sources.list").write_text(APT_SOURCE)
    apt_options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::Cache": apt_state,
        "Dir::Etc::sourcelist": apt_state / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State::lists": apt_state / "lists",
        "Dir::State::status": apt_state / "status",
    }
    apt = [require_program("apt-get", "the arm64 Python is a Debian package; run this on Debian")]
    apt += [f"--option={name}={value}" for name, value in apt_options.items()]
    check_output(*apt, "update")
    packages = f"python{PYTHON_VERSION}", f"libpython{PYTHON_VERSION}-dev"
    check_output(*apt, "install", "--yes", "--download-only", "--no-install-recommends", *packages)
    for package in apt_state.glob("archives/*.deb"):
        check_output("dpkg-deb", "--extract", package, sysroot)
    if not (sysroot / "lib").exists():
        (sysroot / "lib").symlink_to("usr/lib")
    return sysroot


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("compiler_name", COMPILERS)
def test_aarch64_matches_recorded_digests(qemu, sysroot, compiler_name, architecture, tmp_path):
    program, *target_flags = *COMPILERS[compiler_name], f"-march={architecture}"
    headers = sysroot / "usr" / "include" / f"python{PYTHON_VERSION}"
    flags = *target_flags, "-isystem", headers, "-idirafter", headers.parent
    project = copy_sources(tmp_path)
    compile_extension(project, [require_program(program, INSTALL_HINT), *flags])

    wheel_options = "--platform=manylinux2014_aarch64", f"--python-version={PYTHON_VERSION}"
    pip_options = *wheel_options, "--only-binary=:all:", "--target", project
    check_output(*make_pip_command(sys.executable, "install", *pip_options, "cffi"))
    python = qemu, "-L", sysroot, sysroot / "usr" / "bin" / headers.name
    report = check_output(*python, "-m", "tests.portability.check", cwd=project)
    print(report)
    assert "on Linux aarch64" in report
    assert "accel, portable: identical" in report
