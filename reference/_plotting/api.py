"""The public functions for pictures. Their implementations are imported on first use."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._api.binding import bind_backend, get_package
from .._api.hints import Array, Row, Table
from .._api.model_selection import Choice
from .._core.backend import Backend
from .._core.metrics import MetricName, MetricParams
lazy from . import figures
lazy from .svg import Picture


@bind_backend
def plot_regions(
    backend: Backend,
    estimator: Any,
    X: Table,
    y: Any,
    *,
    query: Array | Row | None = None,
    ks: Sequence[int] = (),
    columns: Sequence[int | str] = (0, 1),
    names: Sequence[str] | None = None,
    limits: Sequence[Sequence[float]] | None = None,
    steps: int = 141,
) -> Picture:
    """Return a picture of what a copy of `estimator`, fitted on two columns of `X`, predicts.

    Args:
        estimator: A classifier, a regressor, or a scikit-learn `Pipeline` that ends in one.
        X, y: The rows, and their labels or targets.
        query: A point of the plane, whose neighbors and vote are shown.
        ks: More values of k to show at `query`, beside the estimator's own.
        columns: The two columns, by index or by name.
        names: A name for each column of `X`.
        limits: (low, high) for each axis.
        steps: The number of grid nodes along each axis.
    """
    return figures.plot_regions(backend, estimator, X, y, columns, names, limits, steps, query, ks)


@bind_backend
def plot_tree(
    backend: Backend,
    points: Table,
    query: Array | Row | None = None,
    k: int = 1,
    *,
    y: Any = None,
    columns: Sequence[int | str] = (0, 1),
    names: Sequence[str] | None = None,
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
) -> Picture:
    """Return a picture of a KD-tree search: the cells that it visits and prunes, and its steps.

    Args:
        points, y: The rows, and optionally labels that color them.
        query, k: The point of the plane (by default its center), and the number of neighbors.
        columns, names: As for `plot_regions`.
        metric, p, metric_params: The distance, as for `distance`.
    """
    search = get_package(backend).NearestNeighbors(metric=metric, p=p, metric_params=metric_params)
    return figures.plot_tree(backend, search, points, query, k, y, columns, names)


def plot_k(scores: Choice | Mapping[int, float], *, score_name: str = "score") -> Picture:
    """Return a picture of `scores`, from `choose_k` or a dict by k, on the axis `score_name`."""
    return figures.plot_k(scores, score_name)
