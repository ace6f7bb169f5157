"""Each installation method works in a virtual environment without NumPy."""

import re
import sys
import sysconfig
import zipfile

import pytest

from .project import (
    check_output,
    copy_sources,
    create_venv,
    make_pip_command,
    require_program,
    run_command,
)

QUERY_SCRIPT = "import {} as knn; print(knn.KDTree([[0, 0], [3, 4]]).query([3, 4], 2))"
EXPECTED_NEIGHBORS = "([0.0, 5.0], [1, 0])\n"
EXTENSION_PATH = f"accel/_native.abi3-{sysconfig.get_config_var('SOABI_PLATFORM')}.so"


@pytest.fixture
def python(tmp_path, monkeypatch):
    """A new environment's interpreter. The working directory contains neither package."""
    monkeypatch.chdir(tmp_path)
    return create_venv(tmp_path / "environment")


@pytest.fixture(scope="module")
def dist_directory(tmp_path_factory):
    """The directory that contains an sdist and the wheel built from it."""
    project = copy_sources(tmp_path_factory.mktemp("project"))
    check_output(sys.executable, "-m", "build", cwd=project)
    return project / "dist"


def assert_both_packages_work(python, cwd=None):
    for package in ("reference", "accel"):
        script = QUERY_SCRIPT.format(package)
        assert check_output(python, "-c", script, cwd=cwd) == EXPECTED_NEIGHBORS
    for command in ([python.with_name("knn")], [python, "-m", "accel"]):
        process = run_command(*command, "demo", cwd=cwd)
        assert process.returncode == 0, process.stderr
        assert "The answers are identical" in process.stdout
        assert "accel was not built" not in process.stderr


def assert_installs(python, source):
    check_output(*make_pip_command(python, "install", source))
    assert "No module named 'numpy'" in run_command(python, "-c", "import numpy").stderr
    extension_path = check_output(python, "-c", "import accel._native as c; print(c.__file__)")
    assert extension_path.startswith(str(python.parents[1]))
    assert_both_packages_work(python)


def test_readme_commands_work_in_a_fresh_clone(project):
    readme = (project / "README.md").read_text()
    script = "\n".join(re.findall(r"^\$ (.*)", readme, re.MULTILINE))
    # ARGS limits `make test` to the docs' examples. MAKEFLAGS would override it.
    variables = {"PYTHON": sys.executable, "ARGS": "tests/test_docs.py", "MAKEFLAGS": ""}
    output = check_output("bash", "-e", "-c", script, cwd=project, **variables)
    assert "The answers are identical" in output
    assert re.search(r"\d+ passed", output)
    assert "fights,kisses,prediction\n18,90,romance\n80,12,action\n" in output
    assert "<svg" in (project / "films.svg").read_text()


def test_directory_install_works_outside_and_inside_the_source_tree(python, project):
    assert_installs(python, project)
    assert_both_packages_work(python, cwd=project)


def test_git_url_installs(python, project):
    git = require_program("git", "install git")
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Initial"]):
        check_output(git, *identity, *arguments, cwd=project)
    assert_installs(python, f"git+{project.as_uri()}")


@pytest.mark.parametrize("pattern", ["*.tar.gz", "*-cp315-abi3-*.whl"])
def test_sdist_and_wheel_install(python, dist_directory, pattern):
    [archive] = dist_directory.glob(pattern)
    assert_installs(python, archive)


def test_wheel_contains_both_packages_except_c_sources_and_build_script(dist_directory, project):
    [wheel] = dist_directory.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        actual = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file())
    sources = {name for name in files if name.startswith(("reference/", "accel/"))}
    excluded = {name for name in sources if name.startswith(("accel/c/", "accel/_build.py"))}
    assert actual == sources - excluded | {EXTENSION_PATH}
    assert {"reference/py.typed", "accel/py.typed"} <= actual


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_without_compiler_reference_installs_and_accel_reports_the_cause(python, project, compiler):
    check_output(*make_pip_command(python, "install", project), CC=compiler)
    assert check_output(python, "-c", QUERY_SCRIPT.format("reference")) == EXPECTED_NEIGHBORS
    error_message = run_command(python, "-c", "import accel").stderr.splitlines()[-1]
    assert error_message.startswith("ImportError: accel's C extension is not available")
    assert "Install gcc or clang" in error_message
    process = run_command(python.with_name("knn"), "demo")
    assert process.returncode == 0, process.stderr
    assert "accel was not built" in process.stderr
    assert "18.87" in process.stdout


def test_without_compiler_and_cffi_wheel_the_install_fails(python, project):
    command = make_pip_command(python, "install", "--no-binary=cffi", project)
    process = run_command(*command, CC="false")
    assert process.returncode != 0
    assert "Failed building wheel for cffi" in process.stdout + process.stderr
    assert "No module named 'reference'" in run_command(python, "-c", "import reference").stderr


def test_c_compile_error_fails_the_install(python, project):
    (project / "accel" / "c" / "broken.c").write_text("#error this C is broken\n")
    process = run_command(*make_pip_command(python, "install", project))
    assert process.returncode != 0
    assert "this C is broken" in process.stdout + process.stderr
    assert "No module named 'reference'" in run_command(python, "-c", "import reference").stderr


def test_copy_of_reference_directory_is_a_complete_install(tmp_path):
    copy_sources(tmp_path, "reference")
    (tmp_path / "train.csv").write_text("x,y,label\n0,0,a\n0,1,a\n9,9,b\n9,8,b\n")
    (tmp_path / "queries.csv").write_text("x,y\n8,8\n")

    def run_python(*arguments):
        # -S omits site-packages and -E the PYTHON* variables; -I would omit tmp_path too.
        return check_output(sys.executable, "-S", "-E", *arguments, cwd=tmp_path)

    script = "from importlib.util import find_spec as f; print(f('cffi'), f('numpy'), f('accel'))"
    assert run_python("-c", script) == "None None None\n"
    assert run_python("-c", QUERY_SCRIPT.format("reference")) == EXPECTED_NEIGHBORS
    assert "18.87" in run_python("-m", "reference", "demo")
    run_python("-m", "reference", "fit", "train.csv", "-k", 1, "-o", "model.knn")
    predictions = run_python("-m", "reference", "predict", "model.knn", "queries.csv")
    assert predictions == "x,y,prediction\n8,8,b\n"
