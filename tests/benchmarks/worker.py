"""A child process with its own thread count, instruction set and checkout of twinknn.

Libraries read their environment variables when they load, so this module must not import NumPy.
"""

import multiprocessing
import os
import sys
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib import import_module

from .environment import set_library_variables
from .records import RowFailed, RowSkipped


def initialize_process(settings):
    set_library_variables(settings.thread_count, settings.avx2_only)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Standard output is for the report.
    warnings.simplefilter("ignore")  # Peers warn about trees in high dimensions, for example.
    # Only the two packages come from the checkout. `tests` stays that of the working tree.
    sys.path.insert(0, str(settings.checkout))
    for package in "reference", "accel":
        import_module(package)
    sys.path.remove(str(settings.checkout))


def call_with_portable_errors(function, arguments, settings):
    """Convert exceptions to RowFailed, as the parent cannot unpickle another checkout's types."""
    try:
        return function(*arguments, settings=settings)
    except RowSkipped, RowFailed:
        raise
    except Exception as error:
        raise RowFailed(f"{type(error).__name__}: {error}") from error


class Worker:
    """A context manager for one child process, which is replaced if it crashes."""

    def __init__(self, settings):
        self.settings = settings
        self.executor = self.create_executor()

    def create_executor(self):
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, context, initialize_process, (self.settings,))

    def call_function(self, function, *arguments):
        """Return `function(*arguments, settings=self.settings)`, evaluated in the child process."""
        future = self.executor.submit(call_with_portable_errors, function, arguments, self.settings)
        try:
            return future.result()
        except BrokenExecutor as error:
            self.executor = self.create_executor()
            raise RowFailed("the worker process crashed") from error

    def __enter__(self):
        return self

    def __exit__(self, *exception_info):
        self.executor.shutdown()
