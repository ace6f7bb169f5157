"""What all the neighbors estimators share, and the two that take no `y`."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any, ClassVar, Literal, Self, overload

from .._core.arguments import (
    format_value,
    validate_choice,
    validate_integer,
    validate_leaf_size,
    validate_n_jobs,
)
from .._core.backend import Backend, IndexOptions, SearchRequest
from .._core.matrix import Matrix
from .._core.metrics import MetricName, MetricParams, create_metric
from .._core.model import FittedModel
from .._core.results import Output
from .._core.search import Searcher, convert_result, validate_radius
from .._core.space import FeatureSpace, fit_space
from .._core.validation import ValidatedInput
from .base import Estimator, describe_features, raise_not_fitted
from .binding import rename_inherited_methods
from .hints import Array, Floats, Ints, Lists, Objects, Rows, Table
lazy from ..density import compute_log_densities

ALGORITHMS = {"auto": "auto", "kd_tree": "tree", "ball_tree": "tree", "brute": "scan"}


class NeighborsEstimator(Estimator[FittedModel]):
    """Wherever X may be None, that means the fitted points, each excluded from its own row."""

    _fit_parameter_names: ClassVar[tuple[str, ...]] = ("metric", "p", "metric_params", "scale")

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        algorithm: str = "auto",
        leaf_size: int | None = None,
        metric: MetricName = "minkowski",
        p: float = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        scale: str | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.scale = scale

    @property
    def n_samples_fit_(self) -> int:
        """The number of rows seen in `fit`."""
        return self._get_model().searcher.point_count

    def _validate_parameters(self) -> IndexOptions:
        validate_integer(self.n_neighbors, "n_neighbors", minimum=1)
        validate_n_jobs(self.n_jobs)
        validate_choice(self.scale, "scale", (None, "minmax", "standard"))
        algorithm = ALGORITHMS[validate_choice(self.algorithm, "algorithm", ALGORITHMS)]
        return IndexOptions(algorithm, validate_leaf_size(self.leaf_size))

    def _copy_fit_parameters(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self._fit_parameter_names}
        return {name: dict(v) if isinstance(v, Mapping) else v for name, v in values.items()}

    def _fit_space(
        self, points: ValidatedInput
    ) -> tuple[Backend, FeatureSpace, Matrix, IndexOptions]:
        """The arguments of a `Searcher` over `points`. The estimator is not changed."""
        options = self._validate_parameters()
        metric = create_metric(self.metric, self.p, self.metric_params, points.output)
        if self.algorithm == "kd_tree":
            metric.check_tree_support()
        metric.check_weights(getattr(self, "weights", None))
        backend = self._backend.with_threads(validate_n_jobs(self.n_jobs))
        return backend, *fit_space(backend, points, metric, self.scale), options

    def _get_current_model(self) -> FittedModel:
        """The fitted model, unless a parameter that it was fitted from has changed since."""
        model = self._model or self._get_model()
        for name, fitted_value in model.parameters.items():
            value = getattr(self, name)
            if value is not fitted_value and not are_equal(value, fitted_value):
                raise_not_fitted(
                    f"This {type(self).__name__} was fitted with {name}="
                    f"{format_value(fitted_value)}, but now has {name}={format_value(value)}; "
                    "call fit again"
                )
        return model

    def _prepare_search(self, X: Any) -> tuple[FittedModel, ValidatedInput | None, Output]:
        """The model, the validated queries, and the output type."""
        model = self._get_current_model()
        if X is None:
            return model, None, model.features.output
        queries = self._validate_queries(X, model)
        return model, queries, queries.output

    @overload
    def kneighbors(
        self, X: Array, n_neighbors: int | None = None, return_distance: Literal[True] = True
    ) -> tuple[Floats, Ints]: ...
    @overload
    def kneighbors(
        self, X: Rows, n_neighbors: int | None = None, return_distance: Literal[True] = True
    ) -> Lists: ...
    @overload
    def kneighbors(
        self, X: Array, n_neighbors: int | None = None, *, return_distance: Literal[False]
    ) -> Ints: ...
    @overload
    def kneighbors(
        self, X: Rows, n_neighbors: int | None = None, *, return_distance: Literal[False]
    ) -> list[list[int]]: ...
    @overload
    def kneighbors(
        self, X: Table | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any: ...
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Return (distances, indices) of the `n_neighbors` fitted points nearest each row of `X`.

        `n_neighbors` defaults to the estimator's. Without `return_distance`, return the indices.
        """
        model = self._get_current_model()
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if found := model.searcher.search_plain_rows(X, k, model.features.output.is_array, False):
            return found if return_distance else found[1]
        model, queries, output = self._prepare_search(X)
        k = model.searcher.validate_k(k, "n_neighbors", queries)
        request = SearchRequest(k=k, n_jobs=validate_n_jobs(self.n_jobs))
        result = model.searcher.run_search(queries, request, output)
        if return_distance:
            return convert_result(result, output)
        return output.convert_table(result.indices)


class UnsupervisedEstimator(NeighborsEstimator):
    def fit(self, X: Table, y: Any = None) -> Self:
        """Index the rows of `X`, and return the estimator. `y` is ignored."""
        points, parameters = self._validate_training_rows(X), self._copy_fit_parameters()
        self._model = FittedModel(
            describe_features(points), parameters, Searcher(*self._fit_space(points))
        )
        return self


@rename_inherited_methods
class NearestNeighbors(UnsupervisedEstimator):
    """Finds the k nearest fitted points, or all those within a radius.

    Args:
        n_neighbors, radius: The defaults for `kneighbors` and `radius_neighbors`.
        algorithm, leaf_size: The index: "auto", "kd_tree" or "brute". They change only the speed.
        metric, p, metric_params: The distance, as for `distance`.
        n_jobs: The number of threads. None is all the cores that the process may use.
        scale: "minmax" or "standard", to scale each column as fitted to the training rows.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int | None = None,
        metric: MetricName = "minkowski",
        p: float = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.radius = n_neighbors, radius
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params, self.scale = metric, p, metric_params, scale

    def _validate_parameters(self) -> IndexOptions:
        metric = create_metric(self.metric, self.p, self.metric_params)
        validate_radius(self.radius, "radius", metric)
        return super()._validate_parameters()

    @overload
    def radius_neighbors(
        self, X: Array, radius: float | None = None
    ) -> tuple[Objects, Objects]: ...
    @overload
    def radius_neighbors(self, X: Rows, radius: float | None = None) -> Lists: ...
    @overload
    def radius_neighbors(
        self,
        X: Table | None = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = True,
    ) -> Any: ...
    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = True,
    ) -> Any:
        """Return (distances, indices) of the fitted points within `radius` of each row of `X`.

        `radius` defaults to the estimator's. Without `return_distance`, return the indices. Rows
        are always sorted; `sort_results` is accepted for scripts written for scikit-learn.
        """
        model, queries, output = self._prepare_search(X)
        metric = model.searcher.space.metric
        radii = validate_radius(self.radius if radius is None else radius, "radius", metric)
        request = SearchRequest(radii=radii, n_jobs=validate_n_jobs(self.n_jobs))
        result = model.searcher.run_search(queries, request, output)
        if return_distance:
            return convert_result(result, output)
        assert result.offsets is not None
        return output.convert_ragged(result.indices, result.offsets)


@rename_inherited_methods
class KNeighborsDensity(UnsupervisedEstimator):
    """Estimates probability density from the distance to the k-th neighbor; see `density.py`.

    Args:
        n_neighbors: The k.
        metric, p, metric_params: A Minkowski or Mahalanobis distance, as for `distance`.
        algorithm, leaf_size, n_jobs, scale: As for `NearestNeighbors`.
    """

    _estimator_type = "density_estimator"

    def _validate_parameters(self) -> IndexOptions:
        metric = create_metric(self.metric, self.p, self.metric_params)
        if not metric.supports_density:
            raise ValueError(
                "metric must be a Minkowski or Mahalanobis distance for a density, "
                f"which needs the volume of a ball; not {metric.name}"
            )
        return super()._validate_parameters()

    @overload
    def score_samples(self, X: Array) -> Floats: ...
    @overload
    def score_samples(self, X: Rows) -> list[float]: ...
    @overload
    def score_samples(self, X: None = None) -> Any: ...
    def score_samples(self, X: Any = None) -> Any:
        """Return the log density at each row of `X`, in the units of the original features."""
        model, queries, output = self._prepare_search(X)
        searcher = model.searcher
        k = searcher.validate_k(self.n_neighbors, "n_neighbors", queries)
        request = SearchRequest(k=k, n_jobs=validate_n_jobs(self.n_jobs))
        results = searcher.search_batches(queries, request, 2 * k)
        radii = chain.from_iterable(result.distances.get_column(k - 1) for result in results)
        point_count = searcher.point_count - (X is None)
        logs = compute_log_densities(radii, k, point_count, *searcher.space.measure_unit_ball())
        return output.convert_vector(Matrix.from_column(logs))

    def score(self, X: Table, y: Any = None) -> float:
        """Return the sum of the log densities at the rows of `X`. `y` is ignored."""
        return math.fsum(self.score_samples(X))


def are_equal(a: Any, b: Any) -> bool:
    """Equality of parameter values, which may be or contain arrays."""
    if a is b:
        return True
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(are_equal(a[key], b[key]) for key in a)
    a, b = (value.tolist() if hasattr(value, "tolist") else value for value in (a, b))
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(are_equal, a, b))
    return (a == b) is True
