"""What a classifier or a regressor knows of its training rows, and how it predicts and scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .backend import Backend, WeightedNeighbors, copy_as_float64
from .labels import Labels
from .matrix import Matrix
from .validation import validate_input
lazy from ..scaling import compute_mean
lazy from ..scores import SampleWeights, compute_accuracy, compute_r_squared


class ClassificationTargets(NamedTuple):
    labels: Labels
    class_weights: Matrix
    class_weight: Any = None  # the argument that `class_weights` were computed from

    @property
    def values(self) -> Matrix:
        return self.labels.class_indices

    def take_rows(self, backend: Backend, rows: Matrix) -> ClassificationTargets:
        labels = Labels(
            self.labels.classes, backend.take_rows(self.values, rows), self.labels.dtype
        )
        return weight_classes(labels, self.class_weight)

    def predict(self, backend: Backend, neighbors: WeightedNeighbors, tie_break: str) -> Matrix:
        return backend.predict_classes(neighbors, self.class_weights, tie_break)

    def compute_score(self, y_true: Sequence[int], y_pred: Sequence[int]) -> float:
        return compute_accuracy(y_true, y_pred)


class RegressionTargets(NamedTuple):
    values: Matrix  # float64, a column per target
    is_flat: bool  # `y` was one flat sequence, so predictions are too.

    def take_rows(self, backend: Backend, rows: Matrix) -> RegressionTargets:
        return RegressionTargets(backend.take_rows(self.values, rows), self.is_flat)

    def predict(self, backend: Backend, neighbors: WeightedNeighbors, tie_break: str) -> Matrix:
        return backend.compute_weighted_means(neighbors)

    def compute_score(
        self, y_true: Sequence[Any], y_pred: Sequence[Any], weights: SampleWeights = None
    ) -> float:
        """The mean R² of the targets, given in the form of `list_samples`."""
        if self.values.column_count == 1:
            return compute_r_squared(y_true, y_pred, weights)
        columns = zip(zip(*y_true), zip(*y_pred))
        return compute_mean([compute_r_squared(*pair, weights) for pair in columns])


type Targets = ClassificationTargets | RegressionTargets


def list_samples(values: Matrix) -> list[Any]:
    """Each row of targets or predictions: a number if there is one column, and else a list."""
    return values.data.tolist() if values.column_count == 1 else values.to_rows()


def weight_classes(labels: Labels, class_weight: Any = None) -> ClassificationTargets:
    return ClassificationTargets(labels, labels.compute_class_weights(class_weight), class_weight)


def validate_regression_targets(backend: Backend, y: Any, row_count: int) -> RegressionTargets:
    targets = validate_input(backend, y, "y", as_column=True)
    if targets.matrix.row_count != row_count:
        raise ValueError(f"y has {targets.matrix.row_count} targets, but X has {row_count} rows")
    return RegressionTargets(copy_as_float64(backend, targets.matrix), targets.is_flat)
