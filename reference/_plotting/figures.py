"""The validation of a Python caller's arguments, for the modules that render pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

lazy import numpy
lazy from sklearn import base as sklearn_base

from .._api.regressor import KNeighborsRegressor
from .._api.supervised import SupervisedEstimator
from .._core.arguments import validate_count, validate_integer, validate_sequence
from .._core.backend import Backend
from .._core.labels import validate_labels
from .._core.metrics.haversine import MAX_ANGLES
from .._core.validation import validate_points, validate_vector
from ..distances import Point
from .chart import Axis, Chart
from .plane import Plane
from .regions import MAX_STEPS, render_regions
from .scores import render_scores
from .svg import Picture
from .tree import render_search
from .vote import MAX_K_COUNT, render_vote


def plot_regions(
    backend: Backend,
    estimator: Any,
    X: Any,
    y: Any,
    columns: Sequence[int | str],
    names: Sequence[str] | None,
    limits: Any,
    steps: int,
    query: Any,
    ks: Any,
) -> Picture:
    pipeline = estimator[:-1] if hasattr(estimator, "named_steps") else None
    estimator = estimator if pipeline is None else estimator[-1]
    if not isinstance(estimator, SupervisedEstimator):
        raise TypeError(
            "estimator must be a KNeighborsClassifier, a KNeighborsRegressor, "
            "or a Pipeline that ends in one"
        )
    if validate_integer(steps, "steps", 2) > MAX_STEPS:
        raise ValueError(f"steps must be at most {MAX_STEPS:,}, not {steps:,}")
    plane = select_plane(backend, X, "X", columns, names, None if pipeline else estimator.metric)
    if isinstance(estimator, KNeighborsRegressor):
        y = validate_vector(backend, y, "y").matrix.get_column(0)
    y, _ = validate_labels(y, len(plane.points))
    chart = None if limits is None else validate_limits(backend, limits, plane)
    ks = [validate_count(k, "a k in ks", len(y), "points") for k in validate_sequence(ks, "ks")]
    if len({*ks, estimator.n_neighbors}) > MAX_K_COUNT:
        raise ValueError(f"a picture shows up to {MAX_K_COUNT} values of k, with n_neighbors")
    if ks and query is None:
        raise ValueError("ks needs a query")

    rows = plane.points
    if pipeline:
        rows, plane = fit_transformers(sklearn_base.clone(pipeline), plane, X, y)
    fitted = type(estimator)(**estimator.get_params()).fit(rows, y)
    if query is None:
        return render_regions(fitted, plane, y, chart, steps)
    return render_vote(fitted, plane, y, validate_query(backend, query), ks, chart, steps)


def plot_tree(
    backend: Backend,
    estimator: Any,
    points: Any,
    query: Any,
    k: int,
    y: Any,
    columns: Sequence[int | str],
    names: Sequence[str] | None,
) -> Picture:
    plane = select_plane(backend, points, "points", columns, names, estimator.metric)
    query = plane.compute_center() if query is None else validate_query(backend, query)
    k = validate_count(k, "k", len(plane.points), "points")
    labels = None if y is None else validate_labels(y, len(plane.points))[0]
    return render_search(estimator.fit(plane.points), plane, labels, query, k)


def plot_k(scores: Any, score_name: str) -> Picture:
    scores = getattr(scores, "scores", scores)
    if not isinstance(scores, Mapping):
        raise TypeError("scores must be the result of choose_k, or a dict of scores by k")
    scores = {validate_integer(k, "a k in scores", 1): float(score) for k, score in scores.items()}
    return render_scores(scores, score_name)


def select_plane(
    backend: Backend,
    table: Any,
    name: str,
    columns: Sequence[int | str],
    names: Sequence[str] | None,
    metric: Any,
) -> Plane:
    """The two `columns` of `table`, which is the argument `name`."""
    rows = validate_points(backend, table, name)
    column_count = rows.matrix.column_count
    names = list(map(str, (rows.column_names or ()) if names is None else names))
    names = names or [f"column {index}" for index in range(column_count)]
    if len(names) != column_count:
        raise ValueError(f"names has {len(names)} names, but {name} has {column_count} columns")
    indices = [
        names.index(column) if column in names else column
        for column in validate_sequence(columns, "columns")
    ]
    is_valid = len(indices) == 2 and all(index in range(column_count) for index in indices)
    if not is_valid or indices[0] == indices[1]:
        raise ValueError(
            f"columns must be two different columns of {name}, by name or by index from 0 to "
            f"{column_count - 1}, not {columns!r}"
        )
    indices = [validate_integer(index, "columns") for index in indices]
    points = [[float(x), float(y)] for x, y in zip(*map(rows.matrix.get_column, indices))]
    plane = Plane(points, [names[index] for index in indices], range(len(points)))
    return plane._replace(max_magnitudes=MAX_ANGLES) if metric == "haversine" else plane


def fit_transformers(pipeline: Any, plane: Plane, X: Any, y: Any) -> tuple[Any, Plane]:
    """Fit `pipeline` on `plane`. Return the transformed points, and a plane that transforms too."""

    def create_table(points: Sequence[Point]) -> Any:
        # A transformer may select the columns of a data frame by name.
        return (
            type(X)(dict(zip(plane.names, numpy.transpose(points))))
            if is_frame
            else numpy.array(points)
        )

    def encode_points(points: Sequence[Point]) -> Any:
        return numpy.asarray(pipeline.transform(create_table(points)))

    is_frame = hasattr(X, "columns")
    rows = numpy.asarray(pipeline.fit_transform(create_table(plane.points), y))
    note = "Distances are measured after the pipeline's transformers."
    return rows, plane._replace(encode_points=encode_points, distance_note=note)


def validate_query(backend: Backend, query: Any) -> list[float]:
    coordinates = validate_vector(backend, query, "query").matrix.get_column(0)
    if len(coordinates) != 2:
        raise ValueError(f"query must have the picture's 2 coordinates, not {len(coordinates)}")
    return list(map(float, coordinates))


def validate_limits(backend: Backend, limits: Any, plane: Plane) -> Chart:
    pairs = validate_points(backend, limits, "limits").matrix.to_float_rows()
    if list(map(len, pairs)) != [2, 2] or any(not high - low > 1e-300 for low, high in pairs):
        raise ValueError("limits must be two pairs of (low, high), with low below high")
    return Chart(*(Axis(name, low, high) for name, (low, high) in zip(plane.names, pairs)))
