"""The `knn` command. It runs on either package, which is passed in as `knn`."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

# Lazy, so that Ctrl-C during these imports is handled in `run_command`.
lazy from .arguments import parse_arguments
lazy from .terminal import Terminal, report_error

# Shells report termination by a signal as 128 plus the signal number.
EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 130, 141


def run_command(knn: ModuleType, argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` on the package `knn`, and return the exit status."""
    try:
        options = parse_arguments(argv, knn.__version__)
        subcommand = importlib.import_module(f".{options.command}", __name__)
        with Terminal(options.quiet) as terminal:
            subcommand.run_subcommand(knn, options, terminal)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_BROKEN_PIPE
    except SystemExit as request:
        return int(request.code or 0)
    except (ValueError, TypeError, OSError, MemoryError) as error:
        return report_error(error)
    return 0


def run_process(knn: ModuleType) -> NoReturn:
    """Apply the process-wide settings, run `sys.argv` on the package `knn`, and exit."""
    gc.set_threshold(1_000_000)  # Rows have no cycles, and collection doubles the reading time.
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):  # SystemExit removes any temporary file.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = run_command(knn)
    for stream in filter(None, [sys.stdout, sys.stderr]):
        try:
            stream.flush()
        except OSError, KeyboardInterrupt:  # Already handled; Python would flush again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
