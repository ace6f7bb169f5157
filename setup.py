"""Build accel's C extension, or install `reference` without it if no C compiler works."""

import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import CCompilerError, ExecError, PlatformError

# accel's requirements of a compiler: Python's headers, and gcc's or clang's vector extensions.
PROBE_SOURCE = "#include <Python.h>\ntypedef double Pair __attribute__((vector_size(16)));\n"


class BuildExtension(build_ext):
    """Skip the extension if PROBE_SOURCE does not compile. Any other error fails the install."""

    def run(self) -> None:
        """Build the extension, and also copy it into the source tree.

        Python started in a clone imports the clone's `accel` directory rather than the installed
        package, so that directory needs the extension too.
        """
        super().run()
        if not self.inplace:
            self.copy_extensions_to_source()

    def build_extensions(self) -> None:
        """Compile the extension, or remove it from the build if there is no working compiler."""
        if self.has_working_compiler():
            super().build_extensions()
        else:
            print("twinknn: no working C compiler, so accel is not built", file=sys.stderr)
            self.extensions.clear()

    def has_working_compiler(self) -> bool:
        """Return whether the configured compiler compiles PROBE_SOURCE."""
        with tempfile.TemporaryDirectory() as directory:
            probe_path = Path(directory, "probe.c")
            probe_path.write_text(PROBE_SOURCE, encoding="ascii")
            try:
                self.compiler.compile([str(probe_path)], output_dir=directory)
            except CCompilerError, ExecError, PlatformError, OSError:
                return False
        return True


class BuildPythonModules(build_py):
    """Exclude accel/_build.py, which needs the C sources that are not installed."""

    def find_package_modules(self, package: str, package_dir: str) -> list[tuple[str, str, str]]:
        """Return (package, module, path) for each module to install from `package_dir`."""
        modules = super().find_package_modules(package, package_dir)
        return [module for module in modules if module[:2] != ("accel", "_build")]


# An abi3 wheel also serves later Pythons. Free-threaded builds cannot load one.
supports_abi3 = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    cffi_modules=["accel/_build.py:ffi"],
    cmdclass={"build_ext": BuildExtension, "build_py": BuildPythonModules},
    options={"bdist_wheel": {"py_limited_api": "cp315"}} if supports_abi3 else {},
)
