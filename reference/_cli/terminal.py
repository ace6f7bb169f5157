"""The standard streams: results, notices, errors and a progress line."""

import errno
import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from .._io.messages import PROBLEM_SEPARATOR, escape_lines, escape_unprintable

PROGRESS_INTERVAL_SECONDS = 0.5  # Also the delay before the progress line first appears.


class UsageError(ValueError):
    """An error in the command line, as opposed to one in a file."""


class Terminal:
    """Defers notices until the first result, so that an earlier error is the only output.

    A thread redraws the progress line, so that it also updates during one long search.
    """

    def __init__(self, is_quiet: bool) -> None:
        self._is_quiet = is_quiet  # If set, there are no notices and no progress line.
        self.progress_prefix = ""  # For example, "fold 2 of 5: ".
        self._progress, self._progress_width = "", 0
        self._pending_notices: list[str] = []
        self._lock, self._finished = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._redraw_progress, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr and sys.stderr.isatty() and not self._is_quiet:
            self._thread.start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()
        self._draw_progress("")
        if error_type is None:
            self._flush_notices()

    def set_progress(self, step: str) -> None:
        """Show `step` as the current activity."""
        self._progress = escape_unprintable(self.progress_prefix + step)

    def add_notices(self, notes: Iterable[str], source: str = "") -> None:
        """Queue a line of standard error for each of `notes`, prefixed by the file `source`."""
        prefix = source and f"{os.path.basename(source) or source}: "
        with self._lock:
            self._pending_notices += [escape_unprintable(prefix + note) for note in notes]

    def write_result(self, text: str) -> None:
        """Write `text` to standard output, after any pending notices."""
        with self._lock:
            self._flush_notices()
            if sys.stdout.isatty():
                self._draw_progress("")
                text = escape_lines(text)
            try:
                print(text, end="", flush=True)
            except OSError as error:  # Windows reports a closed pipe as EINVAL.
                raise BrokenPipeError if error.errno == errno.EINVAL else error from None

    def _redraw_progress(self) -> None:
        start = time.monotonic()
        while not self._finished.wait(PROGRESS_INTERVAL_SECONDS):
            with self._lock:
                self._flush_notices()
                if self._progress:
                    width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
                    line = f"{self._progress} ({time.monotonic() - start:.0f} s)"
                    self._draw_progress(line[:width])

    def _flush_notices(self) -> None:
        if self._pending_notices and not self._is_quiet:
            self._draw_progress("")
            write_stderr("\n".join(self._pending_notices) + "\n")
            self._pending_notices.clear()

    def _draw_progress(self, line: str) -> None:
        if line or self._progress_width:
            write_stderr(f"\r{line.ljust(self._progress_width)}\r")
            self._progress_width = len(line)


def write_stderr(text: str) -> None:
    """Write `text` to standard error, if possible: a lost notice must not cost the results."""
    if sys.stderr:
        with suppress(OSError):
            print(text, end="", file=sys.stderr, flush=True)


def report_error(error: BaseException) -> int:
    """Print `error` on standard error, without a traceback, and return the exit status."""
    message = str(error) or "there is not enough memory"
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    lines = map(escape_unprintable, message.split(PROBLEM_SEPARATOR))
    write_stderr(f"knn: {PROBLEM_SEPARATOR.join(lines)}\n")
    return 2 if isinstance(error, UsageError) else 1
