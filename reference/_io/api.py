"""The public functions for files. Their implementations are imported on first use."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from .._api.binding import bind_backend, get_package
from .._core.backend import Backend
lazy from . import models, samples
lazy from .dataset import ReadOptions
lazy from .text import FilePath


def read_table(
    path: Any,
    label: str | int | None = None,
    *,
    features: str | int | Sequence[str | int] = (),
    drop: str | int | Sequence[str | int] = (),
    text: str | int | Sequence[str | int] = (),
    missing: str | float | Sequence[str | float] = (),
    regress: bool = False,
    labelled: bool = True,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    like: Any = None,
) -> samples.Samples:
    """Read the table `path`, and return its `X`, `y`, `features` and `notes`.

    Columns are given by name, or by number counting from 1. Whatever is left out without being
    named, such as an id column or a row of totals, is also a warning.

    Args:
        path: A delimited file, as a path or a file object; a data frame; or mappings, one per row.
        label: The column of `y`. By default it is the last.
        features: The only columns of `X`, in order. By default, all but the label and the ids.
        drop, text: Columns to leave out; columns to treat as categories.
        missing: Further words or numbers that denote a missing value.
        regress: Whether `y` is a quantity.
        labelled: Whether the table has a label column.
        header, decimal, encoding: Whether row 1 has names; the decimal mark; the text encoding.
        like: An earlier result or a fitted model, whose encoding of the columns is reused.
    """
    drop, text, features, words = map(_make_list, (drop, text, features, missing))
    options = ReadOptions(
        label,
        regress,
        labelled,
        drop,
        text,
        header,
        decimal,
        encoding,
        features,
        list(map(str, words)),
    )
    return samples.read_table(path, options, like)


def read_bitmaps(folder: FilePath, *, encoding: str | None = None) -> samples.Samples:
    """Read the text bitmaps named LABEL_N.txt in the directory `folder`, in order of name.

    The result is as for `read_table`, with a row per bitmap. `encoding` is the text encoding.
    """
    return samples.read_bitmaps(folder, encoding)


def save(estimator: Any, path: FilePath | BinaryIO) -> None:
    """Write a fitted `estimator` or scaler to `path`, which may be a binary file object.

    A failure leaves a file that is given by name unchanged.
    """
    models.save_model(estimator, path)


@bind_backend
def load(backend: Backend, path: FilePath | BinaryIO) -> Any:
    """Return the estimator that `save` or `knn fit`, of either package, wrote to `path`.

    `path` may be a binary file object, which is read up to the end of the model and left open.
    """
    return models.load_model(get_package(backend), path)


def _make_list(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | int | float) else list(items)
