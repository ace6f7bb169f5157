"""The `knn` console script. No other module of `reference` imports `accel`."""

import importlib
import sys
from typing import NoReturn

from ._cli import run_process
lazy from ._cli.terminal import write_stderr


def launch_command() -> NoReturn:
    """Run `knn` on `accel`, or on `reference` if the C extension is unavailable."""
    try:
        knn = importlib.import_module("accel")
    except ImportError:
        if "--quiet" not in sys.argv:
            write_stderr("knn: accel was not built, so the slower reference is used\n")
        knn = importlib.import_module("reference")
    run_process(knn)
