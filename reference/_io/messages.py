"""Formatting of counts, lists, cells and column names for messages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from .._core.display import escape_unprintable as escape_unprintable

PROBLEM_SEPARATOR = "\n  "
MAX_PROBLEM_COUNT = 30  # The problems that one error lists in full.


class Omission(str):
    """A note on input that was left out, which `read_table` also issues as a warning."""


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, as in "1 row" and "1,200 rows"."""
    suffix = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else suffix}"


def format_list(items: Sequence[str], limit: int = 8) -> str:
    """Join `items` with commas, eliding the middle if there are more than `limit`."""
    return ", ".join(items if len(items) <= limit else [*items[: limit - 2], "...", items[-1]])


def quote_cell(cell: str) -> str:
    """Return `cell` in quotes, truncated to 60 characters."""
    return repr(str(cell) if len(cell) <= 60 else cell[:57] + "...")


def escape_lines(text: str) -> str:
    """Apply `escape_unprintable` to `text`, but keep its line feeds and tabs."""
    return re.sub(r"[^\n\t]+", lambda match: escape_unprintable(match[0]), text)


def format_column(position: int, name: str) -> str:
    """Return `name`, or the 1-based number of the column at `position` if `name` is empty."""
    return name or f"column {position + 1}"


def format_column_ranges(positions: Sequence[int]) -> str:
    """Return `positions` as 1-based ranges, as in "columns 1-4, 7"."""
    ranges = []
    for _, pairs in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
        first, *rest = (position + 1 for _, position in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"column{'s' * (len(positions) > 1)} {format_list(ranges, 16)}"


@contextmanager
def collect_errors(problems: list[str]) -> Iterator[None]:
    """Append the message of any ValueError to `problems`, instead of propagating it."""
    try:
        yield
    except ValueError as error:
        problems.append(str(error))


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one ValueError with a line for each of `problems`, if there are any."""
    lines = list(map(escape_unprintable, problems[:MAX_PROBLEM_COUNT]))
    if len(problems) > 1:
        lines = [f"{len(problems):,} problems:", *lines, *["..."] * (len(problems) > len(lines))]
    if lines:
        raise ValueError(PROBLEM_SEPARATOR.join(lines))


@contextmanager
def prefix_errors(source: str) -> Iterator[None]:
    """Prefix the message of any ValueError with the file name `source`."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
