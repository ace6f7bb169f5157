"""`KNeighborsRegressor`."""

from typing import Any, overload

from .._core import limits
from .._core.metrics import MetricName, MetricParams
from .._core.targets import RegressionTargets, list_samples, validate_regression_targets
from .binding import rename_inherited_methods
from .hints import Array, Floats, Rows, Table
from .supervised import SupervisedEstimator, Weights


@rename_inherited_methods
class KNeighborsRegressor(SupervisedEstimator[RegressionTargets]):
    """Predicts the mean of one or more targets over the k nearest fitted points; see `knn.py`.

    Args:
        n_neighbors: The k.
        weights: "uniform", "distance" (1/d), or a function from a table of distances to a table of
            weights.
        distance_ties: Whether points that tie at the k-th distance share its rank ("average"), or
            the lowest indices take it ("first").
        algorithm, leaf_size, metric, p, metric_params, n_jobs, scale: As for `NearestNeighbors`.
    """

    _estimator_type = "regressor"

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights = "uniform",
        distance_ties: str = "average",
        algorithm: str = "auto",
        leaf_size: int | None = None,
        metric: MetricName = "minkowski",
        p: float = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.weights, self.distance_ties = n_neighbors, weights, distance_ties
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params, self.scale = metric, p, metric_params, scale

    @overload
    def predict(self, X: Array) -> Floats: ...
    @overload
    def predict(self, X: Rows) -> list[Any]: ...
    @overload
    def predict(self, X: None = None) -> Any: ...
    def predict(self, X: Any = None) -> Any:
        """Return the predicted target, or row of targets, for each row of `X`."""
        predictor, queries, k, options = self._prepare_prediction(X)
        targets, output = predictor.targets, options.output
        value_count = predictor.count_queries(queries) * targets.values.column_count
        limits.check_memory_limit(value_count, output.bytes_per_value)
        means = predictor.predict(queries, k, options)
        return output.convert_vector(means) if targets.is_flat else output.convert_table(means)

    def score(self, X: Table | None, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the rows `X` with targets `y`, weighted by `sample_weight`.

        With several targets, it is the mean of their R².
        """
        predictor, queries, k, options = self._prepare_prediction(X)
        y_pred = predictor.predict(queries, k, options)
        weights = self._validate_sample_weight(sample_weight, y_pred.row_count)
        y_true = self._validate_targets(y, y_pred.row_count).values
        if y_true.column_count != y_pred.column_count:
            raise ValueError(
                f"y has {y_true.column_count} targets, but {y_pred.column_count} were fitted"
            )
        return predictor.targets.compute_score(list_samples(y_true), list_samples(y_pred), weights)

    def _validate_targets(self, y: Any, row_count: int) -> RegressionTargets:
        return validate_regression_targets(self._backend, y, row_count)
