"""scikit-learn's estimator protocol, in one place. Nothing here needs it to be installed."""

from typing import Any, NoReturn, Self
lazy import inspect

lazy from sklearn import base as sklearn_base
lazy from sklearn import utils as sklearn_utils
lazy from sklearn.utils import metadata_routing

from .._core.column_names import check_feature_names, get_column_names, select_text_names
from .._core.labels import get_sklearn_exception
from .._core.matrix import Matrix
from .._core.model import Features, FittedModel, FittedScaler
from .._core.results import ARRAYS, LISTS, make_read_only, restore_output
from .._core.validation import (
    ValidatedInput,
    check_is_table,
    validate_input,
    validate_points,
)
from .binding import BackendBound


class NotFittedError(ValueError, AttributeError):
    """Raised in place of scikit-learn's own, where that is not imported."""


class Estimator[Model: (FittedModel, FittedScaler)](BackendBound):
    """`__init__` only stores its arguments. `fit` validates them, and sets `_model`."""

    _model: Model | None = None
    _estimator_type: str | None = None
    _is_clone = False
    _allows_missing = False

    @classmethod
    def _get_defaults(cls) -> dict[str, Any]:
        """Each parameter's default. An `__init__` with **kwargs also has its base class's."""
        defaults: dict[str, Any] = {}
        for base in cls.__mro__[:-1]:
            if "__init__" in vars(base):
                _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
                named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
                defaults = {parameter.name: parameter.default for parameter in named} | defaults
                if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
                    break
        return defaults

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name. `deep` has no effect, as none is an estimator."""
        return {name: getattr(self, name) for name in self._get_defaults()}

    def set_params(self, **params: Any) -> Self:
        """Set the parameters named in `params`, and return the estimator."""
        names = list(self._get_defaults())
        for name in params:
            if name not in names:
                raise ValueError(
                    f"Invalid parameter {name!r} for {type(self).__name__}; it has {names}"
                )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, default in self._get_defaults().items()
            if repr(getattr(self, name)) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sizeof__(self) -> int:
        """It includes the fitted model, so that a scheduler such as Dask's can account for it."""
        model = self._model
        return super().__sizeof__() + (model.count_bytes() if model else 0)

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return self._get_model().features.column_count

    @property
    def feature_names_in_(self) -> Any:
        """The column names seen in `fit`, if it was given a data frame whose names are all text."""
        features = self._get_model().features
        if not (names := get_feature_names(features)):
            raise AttributeError("feature_names_in_ exists only after a fit on named columns")
        return make_read_only(features.output.convert_objects(names))

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_clone__(self) -> Self:
        """A clone always returns arrays, since scikit-learn's scorers accept nothing else."""
        clone = type(self)(**sklearn_base.clone(self.get_params(), safe=False))
        clone._is_clone = True
        if hasattr(self, "_sklearn_output_config"):
            vars(clone)["_sklearn_output_config"] = dict(self._sklearn_output_config)
        return clone

    def __sklearn_tags__(self) -> Any:
        kind = self._estimator_type
        return sklearn_utils.Tags(
            estimator_type=kind,
            input_tags=sklearn_utils.InputTags(allow_nan=self._allows_missing),
            target_tags=sklearn_utils.TargetTags(
                required=kind in ("classifier", "regressor"), multi_output=kind == "regressor"
            ),
            classifier_tags=sklearn_utils.ClassifierTags() if kind == "classifier" else None,
            regressor_tags=sklearn_utils.RegressorTags() if kind == "regressor" else None,
            transformer_tags=sklearn_utils.TransformerTags()
            if hasattr(self, "transform")
            else None,
        )

    def get_metadata_routing(self) -> Any:
        """Return scikit-learn's request for `sample_weight`, where `score` takes it."""
        request = metadata_routing.MetadataRequest(owner=type(self).__name__)
        if hasattr(self, "score"):
            is_requested = hasattr(self, "predict") or None  # None makes passing it an error.
            request.score.add_request(param="sample_weight", alias=is_requested)
        return request

    def _get_model(self) -> Model:
        model = self._model
        if model is None:
            raise_not_fitted(f"This {type(self).__name__} is not fitted yet; call fit first")
        return model

    def _get_current_model(self) -> Model:
        return self._get_model()

    def _validate_parameters(self) -> Any:
        raise NotImplementedError

    def _validate_training_rows(self, X: Any) -> ValidatedInput:
        output = ARRAYS if self._is_clone else LISTS
        return validate_points(self._backend, X, "X", output, self._allows_missing)

    def _validate_queries(
        self, X: Any, model: Model, name: str = "X", allow_flat: bool = False
    ) -> ValidatedInput:
        """Rows that have the features that `model` was fitted to."""
        _, fitted_names, output = features = model.features
        if isinstance(model, FittedModel) and model.schema:  # from `knn fit`
            X, is_frame = model.schema.encode_rows(X, name, allow_flat)
            output = restore_output(True) if is_frame else output
        if fitted_names and hasattr(X, "columns"):  # A wrong column explains its invalid values.
            check_feature_names(get_column_names(X), fitted_names)
        rows = validate_input(
            self._backend, X, name, output=output, allow_missing=self._allows_missing
        )
        if not allow_flat:
            check_is_table(rows)
        if fitted_names:
            check_feature_names(rows.column_names, fitted_names)
        elif rows.column_names and isinstance(model, FittedModel):
            model.searcher.space.metric.check_column_names(rows.column_names, name)
        if not rows.matrix.row_count:
            return rows._replace(matrix=Matrix(rows.matrix.data, 0, features.column_count))
        if rows.matrix.column_count != features.column_count:
            raise ValueError(
                f"{name} has {rows.matrix.column_count} features, but {type(self).__name__} "
                f"is expecting {features.column_count} features as input"
            )
        return rows


def get_fitted_model[Model: (FittedModel, FittedScaler)](estimator: Estimator[Model]) -> Model:
    """The fitted state of `estimator`, once its parameters are checked to be valid and current."""
    model = estimator._get_current_model()
    estimator._validate_parameters()
    return model


def set_fitted_model[Model: (FittedModel, FittedScaler)](
    estimator: Estimator[Model], model: Model
) -> None:
    estimator._model = model


def describe_features(rows: ValidatedInput) -> Features:
    return Features(rows.matrix.column_count, select_text_names(rows.column_names), rows.output)


def get_feature_names(features: Features) -> list[str]:
    """The column names if they are all text, and else none."""
    names = features.column_names or []
    return names if all(isinstance(name, str) for name in names) else []


def raise_not_fitted(message: str) -> NoReturn:
    raise get_sklearn_exception("NotFittedError", NotFittedError)(message)
