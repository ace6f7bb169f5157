"""`MinMaxScaler` and `StandardScaler`; see `scaling.py`."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self, overload

lazy import pandas

from .._core import limits
from .._core.arguments import validate_bool, validate_choice, validate_real, validate_sequence
from .._core.column_scaling import Scaling, fit_scaling
from .._core.matrix import Matrix
from .._core.model import Features, FittedScaler
from .._core.results import ARRAYS, make_read_only
from .._core.validation import ValidatedInput
from .base import Estimator, describe_features, get_feature_names
from .binding import rename_inherited_methods
from .hints import Array, Floats, Rows, Table

CONTAINERS = ("default", "pandas")

type ColumnFunction = Callable[[float, float, float], float]  # of (offset, span, maximum)


class Scaler(Estimator[FittedScaler]):
    """A missing value (NaN, None or pandas' NA) is ignored in `fit`, and returned as NaN."""

    _kind: ClassVar[str]
    _allows_missing = True

    def _scale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        raise NotImplementedError

    def _unscale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        raise NotImplementedError

    def fit(self, X: Table, y: Any = None) -> Self:
        """Fit an offset and a span to each column of `X`, and return the scaler. `y` is ignored."""
        self._fit_model(self._validate_training_rows(X))
        return self

    def _fit_model(self, rows: ValidatedInput) -> FittedScaler:
        self._validate_parameters()
        minimums, maximums = self._backend.compute_ranges(rows.matrix)
        empty_columns = frozenset(j for j, minimum in enumerate(minimums) if minimum == math.inf)
        for column in empty_columns:
            minimums[column] = maximums[column] = 0.0
        scaling = fit_scaling(self._backend, rows.matrix, self._kind, (minimums, maximums))
        features = describe_features(rows)
        model = FittedScaler(features, scaling, Matrix.from_column(maximums), empty_columns)
        self._model = model
        return model

    @overload
    def transform(self, X: Array) -> Floats: ...
    @overload
    def transform(self, X: Rows) -> list[list[float]]: ...
    def transform(self, X: Any) -> Any:
        """Return the rows of `X`, scaled."""
        model = self._get_model()
        return self._transform_rows(model, self._validate_queries(X, model), X)

    @overload
    def fit_transform(self, X: Array, y: Any = None) -> Floats: ...
    @overload
    def fit_transform(self, X: Rows, y: Any = None) -> list[list[float]]: ...
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit to the rows of `X`, and return them scaled. `y` is ignored."""
        rows = self._validate_training_rows(X)
        return self._transform_rows(self._fit_model(rows), rows, X)

    @overload
    def inverse_transform(self, X: Array) -> Floats: ...
    @overload
    def inverse_transform(self, X: Rows) -> list[list[float]]: ...
    def inverse_transform(self, X: Any) -> Any:
        """Return the scaled rows `X` in the original units."""
        model = self._get_model()
        rows = self._validate_queries(X, model)
        limits.check_memory_limit(len(rows.matrix.data), rows.output.bytes_per_value)
        return rows.output.convert_table(self._unscale_rows(model, rows.matrix))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return data frames ("pandas"), or arrays and lists ("default")."""
        if validate_choice(transform, "transform", (None, *CONTAINERS)):
            vars(self)["_sklearn_output_config"] = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        """Return the output columns' names: `input_features`, those seen in `fit`, or x0, x1..."""
        return self._get_names(self._get_model().features, input_features)

    def _get_names(self, features: Features, input_features: Iterable[str] | None = None) -> Any:
        column_count, _, output = features
        names = get_feature_names(features)
        if input_features is not None:
            fitted_names, names = names, validate_sequence(input_features, "input_features")
            if fitted_names and names != fitted_names:
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(names) != column_count:
                raise ValueError(
                    "input_features should have length equal to the number of features "
                    f"({column_count}), not {len(names)}"
                )
        return output.convert_objects(names or [f"x{column}" for column in range(column_count)])

    def _transform_rows(self, model: FittedScaler, rows: ValidatedInput, X: Any) -> Any:
        """The scaled `rows`, in the container that `set_output` or scikit-learn selects."""
        limits.check_memory_limit(len(rows.matrix.data), rows.output.bytes_per_value)
        scaled = self._scale_rows(model, rows.matrix)
        container = getattr(self, "_sklearn_output_config", {}).get("transform")
        if container is None and "sklearn" in sys.modules:
            container = sys.modules["sklearn"].get_config()["transform_output"]
        if validate_choice(container or "default", "transform_output", CONTAINERS) == "default":
            return rows.output.convert_table(scaled)
        index = X.index if isinstance(X, pandas.DataFrame) else None
        return pandas.DataFrame(
            ARRAYS.convert_table(scaled), index, self._get_names(model.features)
        )

    def _map_columns(self, function: ColumnFunction) -> Any:
        """A fitted statistic, which is NaN for a column that had no value."""
        model = self._get_model()
        values = enumerate(map(function, *(each.data for each in (*model.scaling, model.maximums))))
        empty_columns = model.empty_columns
        return create_attribute(model, (math.nan if j in empty_columns else x for j, x in values))


def create_attribute(model: FittedScaler, values: Iterable[float]) -> Any:
    return make_read_only(model.features.output.convert_vector(Matrix.from_column(values)))


def get_applied_scaling(model: FittedScaler) -> Scaling:
    """The scaling under which a constant column is shifted and not divided."""
    offsets, spans = model.scaling
    if model.erases_constant_columns:
        return model.scaling
    return Scaling(offsets, Matrix.from_column(span or 1.0 for span in spans.data))


@rename_inherited_methods
class MinMaxScaler(Scaler):
    """Maps each column's range, as seen in `fit`, to `feature_range`.

    A constant column is treated as having a range of 1. Missing values are ignored, and stay NaN.
    """

    _kind = "minmax"

    def __init__(self, feature_range: tuple[float, float] = (0, 1)) -> None:
        self.feature_range = feature_range

    def _validate_parameters(self) -> tuple[float, float]:
        """The low end of `feature_range`, and its length."""
        limit, given = limits.MAX_MAGNITUDE, validate_sequence(self.feature_range, "feature_range")
        ends = [validate_real(end, "each end of feature_range", minimum=-limit) for end in given]
        if len(ends) != 2 or not ends[0] < ends[1] <= limit:
            raise ValueError(
                f"feature_range must be (low, high), finite and increasing, not {given}"
            )
        return ends[0], ends[1] - ends[0]

    def _get_range_scaling(self, column_count: int) -> Scaling | None:
        """The scaling from `feature_range` to [0, 1], unless they are the same."""
        start_and_length = self._validate_parameters()
        if start_and_length == (0, 1):
            return None
        return Scaling(*(Matrix.from_column([x] * column_count) for x in start_and_length))

    def _scale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        rows = get_applied_scaling(model).scale_rows(self._backend, rows, "X", allow_nan=True)
        range_scaling = self._get_range_scaling(rows.column_count)
        return range_scaling.unscale_rows(self._backend, rows, "X") if range_scaling else rows

    def _unscale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        if range_scaling := self._get_range_scaling(rows.column_count):
            rows = range_scaling.scale_rows(self._backend, rows, "X", allow_nan=True)
        return get_applied_scaling(model).unscale_rows(self._backend, rows, "X")

    @property
    def data_min_(self) -> Any:
        """Each column's minimum."""
        return self._map_columns(lambda minimum, span, maximum: minimum)

    @property
    def data_max_(self) -> Any:
        """Each column's maximum."""
        return self._map_columns(lambda minimum, span, maximum: maximum)

    @property
    def data_range_(self) -> Any:
        """Each column's maximum minus its minimum."""
        return self._map_columns(lambda minimum, span, maximum: maximum - minimum)

    @property
    def scale_(self) -> Any:
        """Each column's factor: up to rounding, `transform` is `X * scale_ + min_`."""
        _, length = self._validate_parameters()
        return self._map_factors(lambda minimum, span: length / span if span else 0.0)

    @property
    def min_(self) -> Any:
        """Each column's shift: up to rounding, `transform` is `X * scale_ + min_`."""
        start, length = self._validate_parameters()
        return self._map_factors(lambda low, span: start - (low / span if span else 0.0) * length)

    def _map_factors(self, function: Callable[[float, float], float]) -> Any:
        """`function(offset, span)` of the scaling that is applied, as a fitted attribute."""
        model = self._get_model()
        offsets, spans = get_applied_scaling(model)
        return create_attribute(model, map(function, offsets.data, spans.data))


@rename_inherited_methods
class StandardScaler(Scaler):
    """Gives each column mean 0 and standard deviation 1.

    A constant column is shifted and not divided. Missing values are ignored, and stay NaN.
    `with_mean=False` skips the shift, and `with_std=False` the division.
    """

    _kind = "standard"

    def __init__(self, *, with_mean: bool = True, with_std: bool = True) -> None:
        self.with_mean = with_mean
        self.with_std = with_std

    def _validate_parameters(self) -> tuple[bool, bool]:
        return validate_bool(self.with_mean, "with_mean"), validate_bool(self.with_std, "with_std")

    def _select_scaling(self, model: FittedScaler) -> Scaling:
        offsets, spans = get_applied_scaling(model)
        with_mean, with_std = self._validate_parameters()
        if not with_mean:
            offsets = Matrix.from_column(0.0 if s else x for x, s in zip(offsets.data, spans.data))
        if not with_std:
            spans = Matrix.from_column(1.0 if span else 0.0 for span in spans.data)
        return Scaling(offsets, spans)

    def _scale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        return self._select_scaling(model).scale_rows(self._backend, rows, "X", allow_nan=True)

    def _unscale_rows(self, model: FittedScaler, rows: Matrix) -> Matrix:
        return self._select_scaling(model).unscale_rows(self._backend, rows, "X")

    @property
    def mean_(self) -> Any:
        """Each column's mean."""
        return self._map_columns(lambda mean, deviation, _: mean)

    @property
    def var_(self) -> Any:
        """Each column's variance."""
        return self._map_columns(lambda mean, deviation, _: deviation * deviation)

    @property
    def scale_(self) -> Any:
        """Each column's standard deviation, or 1 for a constant column."""
        model = self._get_model()
        return create_attribute(model, (span or 1.0 for span in model.scaling.spans.data))
