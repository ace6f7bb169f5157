"""Output to standard output, or atomically to a file that is not an input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from .._io.file_formats import get_other_format, split_suffixes
from .._io.messages import escape_lines
from .._io.text import format_source, is_directory
from .terminal import Terminal, UsageError
lazy from .._io.atomic import open_atomic, resolve_output
lazy from .._io.csv_output import format_csv

STANDARD_OUTPUT = (None, "-", "/dev/stdout")


def check_paths(output: str | None, *inputs: str) -> None:
    """Check, before any slow work, that `inputs` exist and that `output` is none of them."""
    if inputs.count("-") > 1:
        raise UsageError("standard input can be only one of the two files")
    sources = [(path, status) for path in inputs for status in _stat_input(path)]
    if output is None or output in STANDARD_OUTPUT:
        if sys.stdout is None:
            raise ValueError("standard output is closed")
        target = _stat_stream(sys.stdout)
    else:
        resolved = resolve_output(output)
        target = os.stat(resolved) if os.path.exists(resolved) else None
    for path, source in sources:
        if source and target and stat.S_ISREG(target.st_mode) and os.path.samestat(target, source):
            raise UsageError(f"the output would overwrite the input {format_source(path)}")


def check_table_suffix(output: str | None) -> None:
    """Raise UsageError if the suffix of `output` names a format other than delimited text."""
    if name := get_other_format(split_suffixes(output or "")[0]):
        raise UsageError(f"-o {output} would not be {name}; use a name that ends in .csv or .tsv")


def write_text(output: str | None, chunks: Iterable[str], terminal: Terminal) -> None:
    """Write each of `chunks` to `output` as it arrives, compressed if its suffix says so."""
    if output is None or output in STANDARD_OUTPUT:
        for chunk in chunks:
            terminal.write_result(chunk)
        return
    _, codec = split_suffixes(output)
    with open_atomic(output) as file:
        for chunk in chunks:
            data = (escape_lines(chunk) if file.isatty() else chunk).encode(
                errors="backslashreplace"
            )
            file.write(codec.compress(data) if codec else data)
            file.flush()


def write_table(
    output: str | None,
    header: list[str],
    batches: Iterable[Sequence[Sequence[str]]],
    terminal: Terminal,
    delimiter: str = ",",
) -> None:
    """Write `header` and `batches` of columns as CSV. An error in batch 1 leaves no output."""
    delimiter = "\t" if split_suffixes(output or "")[0] == ".tsv" else delimiter

    def generate_chunks() -> Iterator[str]:
        chunks = (format_csv(columns, delimiter) for columns in batches)
        yield format_csv([[name] for name in header], delimiter) + next(chunks, "")
        yield from chunks

    write_text(output, generate_chunks(), terminal)


def join_titles(input_titles: Sequence[str], titles: list[str]) -> list[str]:
    """Return `input_titles`, renamed where one is among `titles`, and then `titles`."""
    return [f"{title} (input)" if title in titles else title for title in input_titles] + titles


def format_values(
    values: Sequence[Any], decimal_mark: str, empty_rows: Iterable[int] = ()
) -> list[str]:
    """Return labels as written, and floats with `decimal_mark`; but "" at `empty_rows`."""
    cells = list(map(str, values))
    if decimal_mark != "." and isinstance(values[0], float):
        cells = [cell.replace(".", decimal_mark) for cell in cells]
    for row in empty_rows:
        cells[row] = ""
    return cells


def _stat_stream(stream: TextIO) -> os.stat_result | None:
    try:
        return os.fstat(stream.fileno())
    except OSError, AttributeError:  # The stream has no file descriptor.
        return None


def _stat_input(path: str) -> list[os.stat_result | None]:
    """Return the status of the file at `path`, or of each bitmap in that directory."""
    if path == "-" and sys.stdin is None:
        raise ValueError("standard input is closed")
    if not is_directory(path):
        return [_stat_stream(sys.stdin) if path == "-" else os.stat(path)]
    paths = (os.path.join(path, name) for name in os.listdir(path) if name.lower().endswith(".txt"))
    return list(map(os.stat, filter(os.path.isfile, paths)))
