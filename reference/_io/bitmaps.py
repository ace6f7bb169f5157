"""Reading of text bitmaps: equally sized files of 0s and 1s, named LABEL_N.txt."""

import os
import re
from array import array
from collections.abc import Sequence

from .dataset import Dataset, ReadOptions, SourceColumn
from .labels import make_labels
from .messages import Omission, format_count, format_list, prefix_errors, quote_cell
from .schema import MAX_VALUE_COUNT, Feature, Schema, Values
from .text import FilePath, stream_text

MAX_PIXEL_COUNT = 1 << 20

_PIXEL_VALUES = bytes.maketrans(b"01", b"\0\1")


def read_training_bitmaps(directory: FilePath, options: ReadOptions) -> Dataset:
    """Return a row per bitmap in `directory`, sorted by file name, and a column per pixel."""
    notes: list[str] = []
    with prefix_errors(os.fspath(directory)):
        if options.selects_columns or options.missing or options.regress:
            option_names = "--label, --features, --drop, --text, --missing and --regress"
            raise ValueError(f"{option_names} are for tables, not bitmaps")
        paths = list_bitmaps(directory, True, notes)
        columns, (height, width) = read_pixel_columns(paths, options.encoding)
    y = make_labels(list(map(parse_label, paths)))
    names = [f"r{row + 1}c{column + 1}" for row in range(height) for column in range(width)]
    features = [Feature(position, name) for position, name in enumerate(names)]
    positions = list(range(len(names) + 1))
    schema = Schema(features, positions, [*names, "label"], len(names), bitmap=[height, width])
    files = SourceColumn(-1, "file", True, "\0".join(map(_format_file_name, paths)))
    dataset = Dataset(schema, columns, y, range(1, len(y) + 1), [], source_columns=[files])
    summary = f"{format_count(len(y), 'bitmap')} of {height} by {width} pixels"
    return dataset.add_summary(summary, "", notes)


def list_bitmaps(path: FilePath, is_labeled: bool, notes: list[str]) -> list[str]:
    """Return the bitmaps in `path`. Unless `is_labeled`, any .txt name or a single file will do."""
    if not is_labeled and not os.path.isdir(path):
        return [os.fspath(path)]
    pattern = re.compile(r"(?is).+_\d+\.txt" if is_labeled else r"(?is).+\.txt")
    names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    skipped = [name for name in names if not pattern.fullmatch(name)]
    if skipped == names:
        contents = f"; it contains {format_list(names, 4)}" if names else ""
        raise ValueError(f"the directory has no bitmaps named LABEL_N.txt{contents}")
    if skipped:
        notes.append(Omission(f"skipped, as not named LABEL_N.txt: {format_list(skipped)}"))
    return [os.path.join(path, name) for name in filter(pattern.fullmatch, names)]


def parse_label(path: str) -> str:
    """Return the LABEL of a `path` that ends in LABEL_N.txt."""
    return os.path.basename(path).rpartition("_")[0]


def read_pixel_columns(
    paths: Sequence[str], encoding: str | None, shape: list[int] | None = None
) -> tuple[list[Values], list[int]]:
    """Return a column per pixel of the files at `paths`, and their common (height, width)."""
    pixels = bytearray()
    for path in paths:
        with prefix_errors(os.path.basename(path)):
            rows = _read_pixel_rows(path, encoding)
            height, width = len(rows), len(rows[0])
            if (shape := shape or [height, width]) != [height, width]:
                expected = f"expected {shape[0]} by {shape[1]}"
                raise ValueError(f"the bitmap is {height} by {width} pixels; {expected}")
        if len(paths) * height * width > MAX_VALUE_COUNT:
            raise ValueError(f"the bitmaps are over the limit of {MAX_VALUE_COUNT:,} pixels in all")
        pixels += "".join(rows).encode().translate(_PIXEL_VALUES)
    stride = height * width
    return [array("d", list(pixels[i::stride])) for i in range(stride)], [height, width]


def _format_file_name(path: str) -> str:
    return os.path.basename(path).encode(errors="backslashreplace").decode()


def _read_pixel_rows(path: str, encoding: str | None) -> list[str]:
    text = ""
    for block in stream_text(path, encoding):
        text += block
        if len(text) > 4 * MAX_PIXEL_COUNT:
            break
    lines = ["".join(line.split()) for line in text.split("\n")]
    rows = list(filter(None, lines))
    if len(text) > 4 * MAX_PIXEL_COUNT or sum(map(len, rows)) > MAX_PIXEL_COUNT:
        raise ValueError(f"the bitmap is over the limit of {MAX_PIXEL_COUNT:,} pixels")
    if not rows:
        raise ValueError("the bitmap has no pixels")
    for number, line in enumerate(lines, 1):
        if invalid := line.strip("01"):
            raise ValueError(f"line {number} has {quote_cell(invalid[0])}; expected 0 or 1")
        if line and len(line) != len(rows[0]):
            raise ValueError(f"line {number} has {len(line)} pixels; expected {len(rows[0])}")
    return rows
