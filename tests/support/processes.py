"""Run Python source in a subprocess."""

import subprocess
import sys
import textwrap

from .paths import ROOT

SCRIPT_TIMEOUT_SECONDS = 120


def run_script(source, knn):
    """Run `source` with the module `knn` imported under that name, and return its stdout.

    A nonzero exit status or a timeout fails the test.
    """
    script = f"import {knn.__name__} as knn\n{textwrap.dedent(source)}"
    process = subprocess.run(
        [sys.executable, "-c", script],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=SCRIPT_TIMEOUT_SECONDS,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
