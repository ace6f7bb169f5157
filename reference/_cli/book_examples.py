"""The worked examples on the reader's own files from Harrington's "Machine Learning in Action"."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from operator import ne
from types import ModuleType
from typing import Any

from .examples import DemoOutput

MAX_EXTRACTED_BYTES = 100_000_000  # The book's archive extracts to 3 MB.
MAX_FILE_COUNT = 100_000

_SUBDIRECTORIES = ("trainingDigits", "testDigits")


def run_dating(knn: ModuleType, path: str) -> DemoOutput:
    """Why features are scaled, and from which rows."""
    table = knn.read_table(
        os.path.join(path, "datingTestSet2.txt") if os.path.isdir(path) else path
    )
    X, y, half = table.X, table.y, len(table.X) // 2
    if half < 3:
        raise ValueError(f"{path}: it has too few rows to be the dating data")
    yield (
        f"{len(X):,} people are described by flier miles, gaming time and ice cream. Miles run to "
        "tens of thousands and would decide every distance, so each column is scaled to run from "
        f"0 to 1. The first {half} are tested against the rest, with k = 3."
    )
    for description, rows, scale in (
        ("not scaled", X, None),
        ("scaled over all the rows, as in the book", knn.MinMaxScaler().fit_transform(X), None),
        ("scaled by the training rows alone", X, "minmax"),
    ):
        model = knn.KNeighborsClassifier(3, scale=scale).fit(rows[half:], y[half:])
        yield f"  {description}: {_format_error_rate(model.predict(rows[:half]), y[:half])}"
    yield "The last is the fair test, as nothing is learned from the rows being tested."


def run_handwriting(knn: ModuleType, path: str) -> DemoOutput:
    """Bitmaps as points."""
    with _open_directory(path) as directory:
        if not all(os.path.isdir(os.path.join(directory, name)) for name in _SUBDIRECTORIES):
            names = " and ".join(_SUBDIRECTORIES)
            raise ValueError(f"{path}: it does not contain the directories {names}")
        train, test = (knn.read_bitmaps(os.path.join(directory, name)) for name in _SUBDIRECTORIES)
    yield (
        f"Each handwritten digit is a bitmap, and so a point of {len(train.features):,} "
        f"coordinates. Each of {len(test.y):,} is classified by its 3 nearest among "
        f"{len(train.y):,} others. The digits are by E. Alpaydin and C. Kaynak (UCI)."
    )
    model = knn.KNeighborsClassifier(3, algorithm="brute").fit(train.X, train.y)
    yield f"  {_format_error_rate(model.predict(test.X), test.y)}"


def _format_error_rate(y_pred: list[Any], y_true: list[Any]) -> str:
    error_count = sum(map(ne, y_pred, y_true))
    return f"{error_count} errors in {len(y_true):,} ({100 * error_count / len(y_true):.3g}%)"


@contextmanager
def _open_directory(path: str) -> Iterator[str]:
    """Yield `path` if it is a directory, or else a temporary one with that archive's files."""
    if os.path.isdir(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as directory:
        try:
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
                byte_count = sum(member.file_size for member in members)
                if len(members) > MAX_FILE_COUNT or byte_count > MAX_EXTRACTED_BYTES:
                    raise ValueError(f"{path}: it is too large to be the book's digits.zip")
                archive.extractall(directory)
        except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
            raise ValueError(
                f"{path}: it is neither a directory nor a complete zip archive"
            ) from None
        yield directory
