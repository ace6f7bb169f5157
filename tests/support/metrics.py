"""The list of metrics that parametrizes the tests. To test a new metric, add it to `METRICS`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pytest

from . import oracle


@dataclass(frozen=True)
class MetricCase:
    """One metric with one choice of its parameters.

    Attributes:
        options: The keyword arguments that select it in the public API.
        distance: Its oracle, `distance(a, b)`, which need only be accurate up to rounding.
        make_valid_points: Maps arbitrary points, row for row, into its domain.
        aliases: For a Minkowski metric, the values of `metric=` that select its `p`.
        is_fitted: Whether it estimates parameters from the indexed points. If so, its oracle is
            `distance(a, b, points)`.
        supports_scale: Whether the estimators accept it together with `scale=`.
        supports_tree: Whether `KDTree` accepts it. If not, only the tests that use no index run it.
    """

    options: dict
    distance: Callable
    make_valid_points: Callable = lambda points: points
    aliases: tuple[str, ...] = ()
    is_fitted: bool = False
    supports_scale: bool = True
    supports_tree: bool = True

    @property
    def is_builtin(self):
        return not callable(self.options.get("metric"))


def wrap_to_rectangle(points, limits):
    """Return the first and last coordinates of `points`, modulo the two `limits`."""
    return [[math.fmod(point[0], limits[0]), math.fmod(point[-1], limits[1])] for point in points]


def make_full_rank(points):
    """Bound `points` and perturb the diagonal, so that the covariance matrix is invertible."""
    return [
        [math.fmod(x, 4) + (row == column) for column, x in enumerate(point)]
        for row, point in enumerate(points)
    ]


def compute_fitted_mahalanobis_distance(a, b, points):
    inverse_covariance = oracle.invert_2x2_matrix(oracle.compute_covariance(points))
    return oracle.compute_mahalanobis_distance(a, b, inverse_covariance)


def compute_custom_distance(a, b, weight):
    """A user-defined metric. With `weight` 0, distinct points can be at distance 0."""
    return abs(a[0] - b[0]) + weight * abs(a[-1] - b[-1])


def make_minkowski_case(p, *aliases):
    distance = partial(oracle.compute_scaled_minkowski_distance, p=p)
    return MetricCase({"p": p}, distance, aliases=aliases)


def make_mahalanobis_case(key):
    matrix = [[2, 0.7], [0.7, 1]]
    inverse_covariance = matrix if key == "VI" else oracle.invert_2x2_matrix(matrix)
    return MetricCase(
        {"metric": "mahalanobis", "metric_params": {key: matrix}},
        partial(oracle.compute_mahalanobis_distance, inverse_covariance=inverse_covariance),
        partial(wrap_to_rectangle, limits=(1e290, 1e290)),
    )


def make_callable_case(weight):
    options = {"metric": compute_custom_distance, "metric_params": {"weight": weight}}
    return MetricCase(options, partial(compute_custom_distance, weight=weight))


METRICS = {
    "euclidean": make_minkowski_case(2, "euclidean", "l2"),
    "manhattan": make_minkowski_case(1, "manhattan", "l1", "cityblock"),
    "chebyshev": make_minkowski_case(math.inf, "chebyshev"),
    **{f"minkowski-{p}": make_minkowski_case(p) for p in (1.5, 2.3, 2.5, 3, 400)},
    "cosine": MetricCase({"metric": "cosine"}, oracle.compute_cosine_distance),
    "haversine": MetricCase(
        {"metric": "haversine"},
        oracle.compute_haversine_distance,
        partial(wrap_to_rectangle, limits=(math.pi / 2, math.pi)),
        supports_scale=False,
    ),
    "inner-product": MetricCase(
        {"metric": "inner_product"},
        lambda a, b: -math.fsum(x * y for x, y in zip(a, b)),
        supports_tree=False,
    ),
    "mahalanobis-fitted": MetricCase(
        {"metric": "mahalanobis"},
        compute_fitted_mahalanobis_distance,
        make_full_rank,
        is_fitted=True,
    ),
    **{f"mahalanobis-{key}": make_mahalanobis_case(key) for key in ("V", "VI")},
    **{f"callable-{weight:.2g}": make_callable_case(weight) for weight in (2, 1 / 3, 0)},
}
TREE_METRICS = {name: metric for name, metric in METRICS.items() if metric.supports_tree}


def parametrize_metrics(predicate=lambda metric: True, metrics=TREE_METRICS):
    """Parametrize a test's `metric` argument by the `metrics` that satisfy `predicate`."""
    cases = {name: metric for name, metric in metrics.items() if predicate(metric)}
    return pytest.mark.parametrize("metric", cases.values(), ids=cases)
