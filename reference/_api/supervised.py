"""What the classifier and the regressor share."""

from collections.abc import Callable
from typing import Any, Self

from .._core.arguments import validate_choice, validate_n_jobs
from .._core.backend import IndexOptions
from .._core.model import FittedModel
from .._core.prediction import PredictOptions, Predictor, build_predictor, validate_distance_ties
from .._core.results import LISTS, Output
from .._core.targets import Targets
from .._core.validation import ValidatedInput, validate_vector
from ..weighting import rescale_weights
from .base import describe_features
from .hints import Array, Row, Table
from .neighbors import NeighborsEstimator
lazy from . import explanation

type Weights = str | Callable[[Any], Any] | None


class SupervisedEstimator[TargetsType: Targets](NeighborsEstimator):
    weights: Weights
    distance_ties: str

    def fit(self, X: Table, y: Any) -> Self:
        """Index the rows of `X`, whose labels or targets are `y`, and return the estimator."""
        parameters = self._copy_fit_parameters()
        points, targets = self._validate_training_set(X, y)
        predictor = build_predictor(*self._fit_space(points), targets)
        features = describe_features(points)
        self._model = FittedModel(features, parameters, predictor.searcher, predictor)
        return self

    def explain_prediction(self, row: Array | Row) -> explanation.Explanation:
        """Return the `prediction` for one `row`, with the neighbors behind it.

        Each neighbor that counts, tied ones included, is in the result's `indices`, `targets`,
        `distances` and `weights`. The weights sum to 1. `str` of the result is a short table.
        """
        model = self._get_current_model()
        query = self._validate_queries(row, model, "row", allow_flat=True)
        if query.matrix.row_count != 1:
            raise ValueError(f"row must be one row of features, not {query.matrix.row_count} rows")
        k = model.searcher.validate_k(self.n_neighbors, "n_neighbors", query)
        return explanation.explain_query(model, query, k, self._validate_options(query.output))

    def _validate_training_set(self, X: Table, y: Any) -> tuple[ValidatedInput, TargetsType]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        points = self._validate_training_rows(X)
        return points, self._validate_targets(y, points.matrix.row_count)

    def _validate_targets(self, y: Any, row_count: int) -> TargetsType:
        raise NotImplementedError

    def _validate_parameters(self) -> IndexOptions:
        self._validate_options(LISTS)
        return super()._validate_parameters()

    def _validate_options(self, output: Output) -> PredictOptions:
        weights = "uniform" if self.weights is None else self.weights
        if not callable(weights):
            validate_choice(weights, "weights", ("uniform", "distance"), alternative="a callable")
        tie_break = getattr(self, "tie_break", "label")
        validate_choice(tie_break, "tie_break", ("label", "nearest"))
        average_ties = validate_distance_ties(self.distance_ties)
        n_jobs = validate_n_jobs(self.n_jobs)
        return PredictOptions(weights, average_ties, tie_break, n_jobs, output)

    def _prepare_prediction(
        self, X: Any
    ) -> tuple[Predictor[TargetsType], ValidatedInput | None, int, PredictOptions]:
        """The predictor, the validated queries, k, and the other parameters."""
        model = self._get_current_model()
        queries = None if X is None else self._validate_queries(X, model)
        assert model.predictor is not None
        k = model.searcher.validate_k(self.n_neighbors, "n_neighbors", queries)
        options = self._validate_options((queries or model.features).output)
        return model.predictor, queries, k, options

    def _validate_sample_weight(self, sample_weight: Any, row_count: int) -> list[float] | None:
        if not row_count:
            raise ValueError("X has no rows, so there is nothing to score")
        if sample_weight is None:
            return None
        weights = validate_vector(self._backend, sample_weight, "sample_weight").matrix.get_column(
            0
        )
        if len(weights) != row_count or min(weights) < 0 or not any(weights):
            raise ValueError(
                f"sample_weight must be {row_count} weights, none negative and not all 0"
            )
        return rescale_weights(weights)
