"""`make compilers`: each compiler's wheel matches the recorded digests at every SIMD level."""

import os

import pytest

from tests.packaging.project import (
    check_output,
    copy_sources,
    create_venv,
    make_pip_command,
    require_program,
)

COMPILERS = os.environ.get("COMPILERS", "gcc clang").split()


@pytest.mark.parametrize("compiler_name", COMPILERS)
def test_wheel_matches_recorded_digests(compiler_name, tmp_path):
    compiler = require_program(compiler_name, 'install it, or list others in COMPILERS="..."')
    python = create_venv(tmp_path / "environment")
    project = copy_sources(tmp_path / "project")
    build_command = make_pip_command(python, "wheel", "--no-deps", ".")
    check_output(*build_command, cwd=project, CC=compiler, CFLAGS="-Werror")
    [wheel] = project.glob("*-abi3-*.whl")
    check_output(*make_pip_command(python, "install", wheel))
    copy_sources(tmp_path, "tests")
    report = check_output(python, "-m", "tests.portability.check", cwd=tmp_path)
    print(report)
    assert "accel, portable: identical" in report
