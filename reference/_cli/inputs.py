"""Reading of the command's input files under its options."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from .._io.dataset import Dataset, ReadOptions
from .._io.messages import format_count, format_list
from .._io.schema import Schema
from .._io.text import format_source, is_directory
from .._io.training_table import read_training_table
from .arguments import TRAINING_OPTIONS, Options, reject_options
from .terminal import Terminal
lazy from .._core.coordinates import find_coordinates
lazy from .._io.bitmaps import read_training_bitmaps
lazy from .._io.models import load_model

EARTH_RADIUS_KM = 6371.0088  # The mean radius.


def make_read_options(
    options: Options, labelled: bool = True, keeps_ids: bool = False
) -> ReadOptions:
    """Return the `options` that the readers take. --show needs the cells of every column."""
    given = {name: getattr(options, name, None) for name in ReadOptions._fields}
    given["required_values"] = "all" if options.metric == "haversine" else None
    given["kept_columns"] = "all" if options.show else "ids" if keeps_ids else None
    return ReadOptions(labelled=labelled, **{k: v for k, v in given.items() if v is not None})


def read_dataset(path: str, options: ReadOptions, terminal: Terminal) -> Dataset:
    """Read the table or the directory of bitmaps at `path`, and report its notes."""
    terminal.set_progress("reading")
    dataset = (read_training_bitmaps if is_directory(path) else read_training_table)(path, options)
    terminal.add_notices(dataset.notes, format_source(path))
    return dataset


def load_estimator(knn: ModuleType, options: Options, terminal: Terminal, method: str) -> Any:
    """Return the model DATA, which must have `method`, with -k as its `n_neighbors` if given."""
    fixed_options = [name for name in TRAINING_OPTIONS if name != "-k" or options.k == "auto"]
    reject_options(options, fixed_options, "with a model, which keeps the options of knn fit")
    terminal.set_progress("loading")
    estimator = load_model(knn, options.data, n_jobs=options.jobs)
    if not hasattr(estimator, method):
        action = "predict" if method == "predict" else "search"
        raise ValueError(
            f"{options.data} holds a {type(estimator).__name__}, which cannot {action}"
        )
    if options.k:
        estimator.n_neighbors = check_k(options.k, estimator.n_samples_fit_)
    return estimator


def check_k(k: int, row_count: int) -> int:
    """Return `k` if it is at most `row_count`."""
    if k > row_count:
        raise ValueError(f"-k {k} is more than the {format_count(row_count, 'row')} to choose from")
    return k


def adapt_to_metric(dataset: Dataset, metric: str | None) -> Dataset:
    """Return `dataset` with the encoding and the column order that `metric` requires."""
    schema = dataset.schema._replace(less_one_level=metric == "mahalanobis")
    if metric != "haversine":
        return dataset._replace(schema=schema)
    titles = [feature.title for feature in schema.features]
    if len(titles) != 2 or any(isinstance(values, list) for values in dataset.columns):
        raise ValueError(
            "haversine needs only latitude and longitude, but the features are "
            f"{format_list(titles)}; select the two with --features LATITUDE,LONGITUDE"
        )
    latitude, longitude = find_coordinates([feature.name for feature in schema.features])
    if latitude is None and longitude is None and schema.names and not dataset.is_order_explicit:
        raise ValueError(
            f"the names {titles[0]} and {titles[1]} do not show which is the latitude; "
            "give the order with --features LATITUDE,LONGITUDE"
        )
    step = -1 if latitude == 1 or longitude == 0 else 1
    schema = schema._replace(features=schema.features[::step], degrees=True)
    return dataset._replace(schema=schema, columns=dataset.columns[::step])


@contextmanager
def translate_errors(source: str, schema: Schema, row_numbers: Sequence[int]) -> Iterator[None]:
    """Rewrite an estimator's error about X with the `row_numbers` and column names of `source`."""
    try:
        yield
    except ValueError as error:
        if not re.match(r"X\b", message := str(error)):
            raise
        names = schema.list_coordinate_names()
        message = re.sub(r"\brow (\d+)", lambda row: f"row {row_numbers[int(row[1])]}", message)
        message = re.sub(r"\bcolumn (\d+)", lambda column: names[int(column[1])], message)
        message = message.partition(", or metric_params")[0]
        raise ValueError(format_source(source) + message[1:]) from None
