"""`knn plot`: draw decision regions, a KD-tree search, or score against k."""

from array import array
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from .._api.model_selection import MAX_DEFAULT_K
from .._io.column_roles import find_columns
from .._io.dataset import Dataset, select_items
from .._io.number_formats import MAX_MAGNITUDE, parse_number
from .._io.schema import Schema
from .._plotting.plane import Plane
from .._plotting.regions import render_regions
from .._plotting.scores import render_scores
from .._plotting.svg import Picture
from .._plotting.tree import render_search
from .._plotting.vote import render_vote
from ..distances import Point
from .arguments import LEARNING_OPTIONS, Options, reject_options
from .inputs import (
    EARTH_RADIUS_KM,
    adapt_to_metric,
    check_k,
    make_read_options,
    read_dataset,
    translate_errors,
)
from .neighbors import fit_search
from .output import check_paths, write_text
from .terminal import Terminal, UsageError
from .training import Trainer

_OTHER_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".pdf")


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Write the picture that `options.kind` names."""
    if options.output.lower().endswith(_OTHER_IMAGE_SUFFIXES):
        raise UsageError("pictures are SVG, so -o needs a name that ends in .svg")
    check_paths(options.output, options.data)
    plot = {"regions": _plot_regions, "tree": _plot_tree, "k": _plot_scores}[options.kind]
    write_text(options.output, [plot(knn, options, terminal).svg], terminal)


def _plot_regions(knn: ModuleType, options: Options, terminal: Terminal) -> Picture:
    query = None if options.query is None else _parse_query(options.query)
    trainer = Trainer(knn, options, terminal)
    dataset = _select_two_columns(trainer.read_dataset(), options, terminal)
    fit, plane = trainer.fit_dataset(dataset), _create_plane(dataset, options)
    plane = plane._replace(
        points=select_items(plane.points, fit.kept_rows),
        row_numbers=select_items(plane.row_numbers, fit.kept_rows),
    )
    y = select_items(dataset.y, fit.kept_rows)
    terminal.set_progress("drawing")
    if query is None:
        return render_regions(fit.estimator, plane, y)
    _check_query(fit.estimator, plane, dataset, query)
    return render_vote(fit.estimator, plane, y, query)


def _plot_tree(knn: ModuleType, options: Options, terminal: Terminal) -> Picture:
    reject_options(options, LEARNING_OPTIONS, "with plot tree")
    dataset = read_dataset(options.data, make_read_options(options, labelled=False), terminal)
    dataset = _select_two_columns(dataset, options, terminal)
    estimator, plane = fit_search(knn, options, dataset), _create_plane(dataset, options)
    query = plane.compute_center() if options.query is None else _parse_query(options.query)
    _check_query(estimator, plane, dataset, query)
    terminal.set_progress("drawing")
    y = None if options.label is None else dataset.y
    return render_search(estimator, plane, y, query, estimator.n_neighbors)


def _plot_scores(knn: ModuleType, options: Options, terminal: Terminal) -> Picture:
    reject_options(options, ["--query", "--reduce"], "with plot k")
    trainer = Trainer(knn, options, terminal)
    dataset = trainer.read_dataset()
    if options.columns is not None:
        dataset = _select_two_columns(dataset, options, terminal)
    other_count = dataset.row_count - 1
    max_k = max(1, min(MAX_DEFAULT_K, other_count)) if trainer.k == "auto" else trainer.k
    rows = adapt_to_metric(dataset, options.metric).encode_rows()
    choice = trainer.choose_k(rows, check_k(max_k, other_count))
    terminal.add_notices([f"the best k is {choice.best_k}"])
    return render_scores(choice.scores, f"leave-one-out {'R²' if options.regress else 'accuracy'}")


def _select_two_columns(dataset: Dataset, options: Options, terminal: Terminal) -> Dataset:
    """Return `dataset` with only the features of --columns, or its first two numeric ones."""
    schema = dataset.schema
    numeric_indices = {
        feature.position: index
        for index, feature in enumerate(schema.features)
        if not isinstance(dataset.columns[index], list)
    }
    if len(numeric_indices) < 2:
        raise ValueError(
            f"a picture needs two numeric features, and there are {len(numeric_indices)}"
        )
    is_default = options.columns is None
    positions = list(numeric_indices)[:2] if is_default else _parse_columns(options.columns, schema)
    for position in positions:
        if position not in numeric_indices:
            raise UsageError(f"--columns needs numeric features; column {position + 1} is not one")
    indices = [numeric_indices[position] for position in positions]
    features = select_items(schema.features, indices)
    if is_default and len(schema.features) > 2:
        titles = " and ".join(feature.title for feature in features)
        terminal.add_notices([f"using only {titles}; choose others with --columns"])
    columns = select_items(dataset.columns, indices)
    return dataset._replace(schema=schema._replace(features=features), columns=columns)


def _create_plane(dataset: Dataset, options: Options) -> Plane:
    """Return the plane of `dataset`, in the file's units. The metric may reorder and convert it."""
    rows, schema = dataset.encode_rows(), adapt_to_metric(dataset, options.metric).schema
    positions = [feature.position for feature in dataset.schema.features]

    def encode_points(points: Sequence[Point]) -> list[list[float]]:
        columns = {
            position: array("d", column) for position, column in zip(positions, zip(*points))
        }
        return _list_rows(schema.encode_columns([columns[f.position] for f in schema.features]))

    names = rows.schema.list_coordinate_names()
    plane = Plane(_list_rows(rows.points), names, rows.row_numbers, encode_points)
    if not schema.degrees:
        return plane
    limits = [90 if position == schema.features[0].position else 360 for position in positions]
    note = "Distances are in kilometers."
    return plane._replace(max_magnitudes=limits, distance_unit=EARTH_RADIUS_KM, distance_note=note)


def _list_rows(matrix: Any) -> list[list[float]]:
    return list(matrix.tolist())


def _check_query(estimator: Any, plane: Plane, dataset: Dataset, query: Point) -> None:
    """Raise an error that names --query if `query` is outside the metric's domain."""
    with translate_errors("--query", dataset.schema, [1]):
        estimator.kneighbors(plane.encode_points([query]), 1)


def _parse_columns(text: str, schema: Schema) -> list[int]:
    positions = find_columns([text], schema.list_names(), "--columns")
    if len(positions) != 2 or positions[0] == positions[1]:
        raise UsageError("--columns needs two different columns, as in --columns 3,4")
    return positions


def _parse_query(text: str) -> list[float]:
    values = [parse_number(cell.strip(), ".") for cell in text.split(",")]
    numbers = [value for value in values if value is not None and abs(value) <= MAX_MAGNITUDE]
    if len(numbers) != 2 or len(values) != 2:
        raise UsageError(f"--query needs two numbers, as in --query 3,9.8; not {text!r}")
    return numbers
