"""`KNeighborsClassifier`."""

from collections.abc import Mapping
from typing import Any, overload

from .._core import limits
from .._core.labels import encode_labels, sort_classes, validate_labels
from .._core.metrics import MetricName, MetricParams
from .._core.results import LISTS, make_read_only
from .._core.targets import ClassificationTargets, weight_classes
from .binding import rename_inherited_methods
from .hints import Array, Floats, Objects, Rows, Table
from .supervised import SupervisedEstimator, Weights
lazy from ..scores import compute_accuracy


@rename_inherited_methods
class KNeighborsClassifier(SupervisedEstimator[ClassificationTargets]):
    """Predicts the label that wins the vote of the k nearest fitted points; see `knn.py`.

    Args:
        n_neighbors: The k.
        weights: "uniform", "distance" (1/d), or a function from a table of distances to a table of
            weights.
        class_weight: "balanced", or a dict of weights by label.
        tie_break: Whether a tied vote goes to the smallest "label" or to the "nearest" class.
        distance_ties: Whether points that tie at the k-th distance share its rank ("average"), or
            the lowest indices take it ("first").
        algorithm, leaf_size, metric, p, metric_params, n_jobs, scale: As for `NearestNeighbors`.
    """

    _estimator_type = "classifier"
    _fit_parameter_names = (*SupervisedEstimator._fit_parameter_names, "class_weight")

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights = "uniform",
        class_weight: str | Mapping[Any, float] | None = None,
        tie_break: str = "label",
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
        self.class_weight, self.tie_break = class_weight, tie_break
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params, self.scale = metric, p, metric_params, scale

    @property
    def classes_(self) -> Any:
        """The labels in sorted order, which is the order of `predict_proba`'s columns."""
        model = self._get_model()
        assert model.predictor is not None
        labels = model.predictor.targets.labels
        is_array = model.features.output.is_array
        return make_read_only(labels.class_array.copy() if is_array else labels.classes)

    @overload
    def predict(self, X: Array) -> Objects: ...
    @overload
    def predict(self, X: Rows) -> list[Any]: ...
    @overload
    def predict(self, X: None = None) -> Any: ...
    def predict(self, X: Any = None) -> Any:
        """Return the predicted label of each row of `X`."""
        predictor, queries, k, options = self._prepare_prediction(X)
        class_indices = predictor.predict(queries, k, options)
        return predictor.targets.labels.decode_classes(class_indices, options.output)

    @overload
    def predict_proba(self, X: Array) -> Floats: ...
    @overload
    def predict_proba(self, X: Rows) -> list[list[float]]: ...
    @overload
    def predict_proba(self, X: None = None) -> Any: ...
    def predict_proba(self, X: Any = None) -> Any:
        """Return each class's fraction of the vote, for each row of `X`."""
        predictor, queries, k, options = self._prepare_prediction(X)
        class_count, output = len(predictor.targets.labels.classes), options.output
        value_count = predictor.count_queries(queries) * class_count
        limits.check_memory_limit(value_count, output.bytes_per_value)
        return output.convert_table(predictor.predict(queries, k, options, class_count))

    def score(self, X: Table | None, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows `X` with labels `y`, weighted by `sample_weight`."""
        predictor, queries, k, options = self._prepare_prediction(X)
        labels = predictor.targets.labels
        y_pred = labels.decode_classes(predictor.predict(queries, k, options), LISTS)
        y_true, _ = validate_labels(y, len(y_pred))
        if table := self._get_model().schema:  # Its classes are text, even if they are numbers.
            sort_classes(y_true)
            y_true = table.match_labels(y_true, labels.classes)
        sort_classes(y_true + labels.classes)  # Text never equals a number: raise, not return 0.0.
        weights = self._validate_sample_weight(sample_weight, len(y_pred))
        return compute_accuracy(y_true, y_pred, weights)

    def _validate_targets(self, y: Any, row_count: int) -> ClassificationTargets:
        return weight_classes(encode_labels(y, row_count, self._is_clone), self.class_weight)
