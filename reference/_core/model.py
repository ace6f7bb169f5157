"""Fitted state as immutable values. `fit` publishes one at once, and each call reads it once."""

import sys
from typing import Any, NamedTuple

from .column_scaling import Scaling
from .matrix import Matrix
from .prediction import Predictor
from .results import Output
from .search import Searcher


class Features(NamedTuple):
    """The columns of the training rows, and the output type that those rows select."""

    column_count: int
    column_names: list[Any] | None  # of a data frame or named rows; only text is compared
    output: Output


class FittedModel(NamedTuple):
    """The state of a neighbors estimator."""

    features: Features
    parameters: dict[str, Any]  # those that it was fitted from, and so cannot change
    searcher: Searcher
    predictor: Predictor[Any] | None = None  # of a classifier or a regressor
    schema: Any = None  # from `knn fit`: an `_io.model_schema.FittedTable`, which encodes raw rows

    def count_bytes(self) -> int:
        """The approximate size of the parts that grow with the training rows."""
        target_size = self.predictor.targets.values.data.nbytes if self.predictor else 0
        return sys.getsizeof(self.searcher.index) + target_size


class FittedScaler(NamedTuple):
    """The state of a scaler. Its parameters only say how this is applied."""

    features: Features
    scaling: Scaling
    maximums: Matrix
    empty_columns: frozenset[int] = frozenset()  # They had no value in `fit`, and are stored as 0.
    erases_constant_columns: bool = False  # as a scaler from a model file of format 1 does

    def count_bytes(self) -> int:
        """The size of the fitted statistics."""
        return sum(matrix.data.nbytes for matrix in (*self.scaling, self.maximums))
