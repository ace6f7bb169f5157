"""The results of `read_table` and `read_bitmaps`."""

import os
import warnings
from typing import Any, NamedTuple

from .._api.base import Estimator
from .._api.regressor import KNeighborsRegressor
from .bitmaps import read_training_bitmaps
from .dataset import Dataset
from .dataset import ReadOptions as ReadOptions
from .labels import make_labels
from .messages import Omission, escape_unprintable
from .model_schema import get_table
from .query_reader import QueryReader
from .schema import Schema
from .text import FilePath, Source, format_source, is_file
from .training_table import read_training_table
lazy from .records import collect_records


class Samples(NamedTuple):
    """Rows ready for an estimator."""

    X: list[list[float]]
    y: list[Any]  # Text as written; numbers under `regress`; empty if there is no label.
    features: list[str]  # A name for each column of X.
    notes: list[str]  # What was excluded, imputed or encoded.
    schema: Schema

    def __repr__(self) -> str:
        return f"<Samples: {len(self.X)} rows, {len(self.features)} features>"


def read_table(source: Any, options: ReadOptions, like: Any = None) -> Samples:
    """Return the table `source`, encoded by the schema of `like` or by one fitted on it."""
    if not is_file(source):
        if options.header is not None or options.encoding:
            raise ValueError("header and encoding are for files, not frames or mappings")
        source = collect_records(source, "the table")
    if like is None:
        return _encode_dataset(read_training_table(source, options), source)
    if options.selects_columns or options.header is not None:
        names = "label, features, drop, text and header"
        raise ValueError(f"{names} cannot be given with like, which fixes them")
    return _read_queries(source, options, like)


def read_bitmaps(directory: FilePath, encoding: str | None = None) -> Samples:
    """Return the text bitmaps named LABEL_N.txt in `directory`, sorted by file name."""
    return _encode_dataset(
        read_training_bitmaps(directory, ReadOptions(encoding=encoding)), directory
    )


def _encode_dataset(dataset: Dataset, source: Source) -> Samples:
    _warn_of_omissions(dataset.notes, source)
    schema, points, y, _ = dataset.encode_rows()
    X: Any = points.tolist()
    return Samples(X, y, schema.list_coordinate_names(), dataset.notes, schema)


def _read_queries(source: Source, options: ReadOptions, like: Any) -> Samples:
    if isinstance(like, Samples):
        schema, known = like.schema, like.y
    elif isinstance(like, Estimator):
        schema = get_table(like).schema
        known = [0.0] if isinstance(like, KNeighborsRegressor) else getattr(like, "classes_", [])
    else:
        raise TypeError("like must be the result of read_table, or a fitted estimator")
    regress = options.regress or (len(known) > 0 and type(known[0]) is float)
    labelled = options.labelled and schema.label is not None
    classes = set() if regress else set(map(str, known))
    queries = QueryReader(
        source, schema, options._replace(regress=regress, labelled=labelled), classes
    )
    X: list[Any] = []
    y: list[Any] = []
    for batch in queries.read_batches():
        X += batch.select_usable(batch.points.tolist())
        y += batch.select_usable(batch.y)
    _warn_of_omissions(queries.notes, source)
    y = y if regress else make_labels(y)
    return Samples(X, y, schema.list_coordinate_names(), queries.notes, schema)


def _warn_of_omissions(notes: list[str], source: Source) -> None:
    package_directory = os.path.dirname(os.path.dirname(__file__)) + os.sep
    for note in notes:
        if isinstance(note, Omission):
            message = escape_unprintable(f"{format_source(source)}: {note}")
            warnings.warn(message, skip_file_prefixes=(package_directory,), stacklevel=2)
