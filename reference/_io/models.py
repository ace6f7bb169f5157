"""`save` and `load`: an estimator's fitted model, as data that either package can use.

The points are stored as the index holds them, scaled and transformed, so a loaded model computes
exactly the same distances. The index is rebuilt on loading.
"""

import sys
from types import ModuleType
from typing import Any

from .._api.base import get_fitted_model, set_fitted_model
from .._api.classifier import KNeighborsClassifier
from .._api.neighbors import KNeighborsDensity, NearestNeighbors
from .._api.regressor import KNeighborsRegressor
from .._api.scalers import MinMaxScaler, Scaler, StandardScaler
from .._core import limits
from .._core.arguments import validate_bool, validate_count, validate_real
from .._core.backend import Backend, copy_as_float64
from .._core.column_scaling import Scaling
from .._core.labels import Labels, sort_classes
from .._core.matrix import Matrix
from .._core.metrics import get_metric_class
from .._core.model import Features, FittedModel, FittedScaler
from .._core.prediction import build_predictor
from .._core.results import restore_output
from .._core.search import Searcher
from .._core.space import FeatureSpace
from .._core.targets import ClassificationTargets, RegressionTargets, Targets
from .messages import prefix_errors
from .model_container import Arrays, Header, read_container, write_container
from .model_migration import migrate_from_version_1
from .model_schema import deserialize_table, serialize_table
from .text import MODEL_MAGIC, Source, format_source
from .typed_json import DTYPE_PATTERN, from_json, to_json

NEIGHBORS_CLASSES = KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, KNeighborsDensity
CLASSES_BY_KIND = {cls.__name__: cls for cls in (*NEIGHBORS_CLASSES, MinMaxScaler, StandardScaler)}

# What a malformed header can raise. A checksum shows that a file is whole, not that it is valid.
HEADER_ERRORS = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError


def save_model(estimator: Any, path: Source) -> None:
    kind = next((kind for kind, cls in CLASSES_BY_KIND.items() if isinstance(estimator, cls)), None)
    if kind is None:
        kinds = ", ".join(CLASSES_BY_KIND)
        raise TypeError(f"estimator must be one of {kinds}, not {type(estimator).__name__}")
    model = get_fitted_model(estimator)
    column_count, column_names, output = model.features
    names = CLASSES_BY_KIND[kind]().get_params()
    header = {
        "kind": kind,
        "parameters": {name: serialize_parameter(estimator, name) for name in names},
        "width": column_count,
        "arrays": output.is_array,
        "frame": to_json(column_names),
        "columns": None,
    }
    if isinstance(model, FittedScaler):
        arrays = {**model.scaling._asdict(), "maximums": model.maximums}
        header["empty_columns"] = sorted(model.empty_columns)
        header["erases_constant_columns"] = model.erases_constant_columns
    else:
        arrays = serialize_model(model, header)
    write_container(path, header, arrays)


def serialize_parameter(estimator: Any, name: str) -> Any:
    try:
        return to_json(getattr(estimator, name))
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def serialize_model(model: FittedModel, header: Header) -> Arrays:
    """Add `model` to `header`, and return its arrays."""
    _, metric, scaling = model.searcher.space
    header["metric"] = [metric.name, to_json(metric.spec.p)]
    points = model.searcher.index.get_points()
    if points.data.format != "d":
        points = copy_as_float64(model.searcher.backend, points)
    arrays = {"points": points, **metric.arrays}
    arrays.update(serialize_table(model.schema, header) if model.schema else ())
    arrays |= scaling._asdict() if scaling else {}
    match model.predictor and model.predictor.targets:
        case ClassificationTargets(labels, class_weights):
            header.update(classes=to_json(labels.classes), dtype=labels.dtype)
            arrays.update(codes=labels.class_indices, class_weights=class_weights)
        case RegressionTargets(values, is_flat):
            arrays["targets"], header["flat"] = values, is_flat
    return arrays


def load_model(package: ModuleType, path: Source, **changes: Any) -> Any:
    """The estimator at `path`, as a class of `package`, with `changes` to its parameters."""
    if isinstance(path, bytes) and path.startswith(MODEL_MAGIC):
        raise TypeError("path is the contents of a model file; pass io.BytesIO(path)")
    with prefix_errors(format_source(path)):
        version, header, arrays = read_container(path)
        try:
            if version == 1:
                migrate_from_version_1(header, arrays)
            return restore_estimator(package, header, arrays, changes)
        except HEADER_ERRORS as error:
            raise ValueError(f"the model is damaged ({type(error).__name__}: {error})") from None


def restore_estimator(package: ModuleType, header: Header, arrays: Arrays, changes: Header) -> Any:
    parameters = {name: from_json(value) for name, value in header["parameters"].items()}
    parameters |= {name: value for name, value in changes.items() if name in parameters}
    estimator = getattr(package, CLASSES_BY_KIND[header["kind"]].__name__)(**parameters)
    index_options = estimator._validate_parameters()
    reader = ModelArrayReader(estimator._backend, arrays)
    column_count = validate_count(header["width"], "width", limits.MAX_COLUMN_COUNT, "columns")
    names = from_json(header["frame"])
    if names is not None and (type(names) is not list or len(names) != column_count):
        raise ValueError(f"'frame' must be null or a list of {column_count} names")
    features = Features(column_count, names, restore_output(header["arrays"] is True))
    if isinstance(estimator, Scaler):
        set_fitted_model(estimator, restore_scaler(header, reader, features))
        return estimator
    space, points = restore_space(header, reader)
    arguments = reader.backend.with_threads(estimator.n_jobs), space, points, index_options
    targets = restore_targets(estimator, header, reader, points.row_count)
    predictor = build_predictor(*arguments, targets) if targets else None
    searcher = predictor.searcher if predictor else Searcher(*arguments)
    has_table = header["columns"] is not None
    table = deserialize_table(header, arrays, points.row_count) if has_table else None
    parameters = estimator._copy_fit_parameters()
    set_fitted_model(estimator, FittedModel(features, parameters, searcher, predictor, table))
    return estimator


def restore_scaler(header: Header, reader: ModelArrayReader, features: Features) -> FittedScaler:
    column_count, empty_columns = features.column_count, frozenset(header["empty_columns"])
    if not all(column in range(column_count) for column in empty_columns):
        raise ValueError(f"'empty_columns' must be column indices in [0, {column_count})")
    scaling = reader.read_scaling(column_count)
    maximums = reader.read_floats("maximums", column_count, 1)
    erases_columns = validate_bool(header["erases_constant_columns"], "erases_constant_columns")
    return FittedScaler(features, scaling, maximums, empty_columns, erases_columns)


def restore_space(header: Header, reader: ModelArrayReader) -> tuple[FeatureSpace, Matrix]:
    """The feature space, and the transformed points."""
    column_count, (name, p) = header["width"], from_json(header["metric"])
    metric = get_metric_class(name)(name, validate_real(p, "p", minimum=1), {})
    metric.restore_arrays(reader.read_floats, column_count)
    scaling = reader.read_scaling(column_count) if "spans" in reader.arrays else None
    transformed_count = metric.transformed_column_count or column_count
    points = reader.read_floats("points", None, transformed_count, metric.max_transformed_magnitude)
    limits.check_shape(points.row_count, points.column_count, "points")
    metric.check_points(reader.backend, points, "points")
    return FeatureSpace(column_count, metric, scaling), points


def restore_targets(
    estimator: Any, header: Header, reader: ModelArrayReader, row_count: int
) -> Targets | None:
    if isinstance(estimator, KNeighborsRegressor):
        column_count = 1 if header["flat"] else None
        values = reader.read_floats("targets", row_count, column_count, limits.MAX_MAGNITUDE)
        return RegressionTargets(values, bool(header["flat"]))
    if not isinstance(estimator, KNeighborsClassifier):
        return None
    classes, dtype = from_json(header["classes"]), header["dtype"]
    if type(classes) is not list or classes != sort_classes(classes):
        raise ValueError("'classes' must be a sorted list of distinct labels")
    if dtype is not None and not DTYPE_PATTERN.fullmatch(dtype):
        raise ValueError("'dtype' is not a NumPy type")
    codes = reader.read_array("codes", "q", row_count, 1)
    for code in (min(codes.data), max(codes.data)):
        if not 0 <= code < len(classes):
            raise ValueError(
                f"model array 'codes' contains {code}; "
                f"expected class indices in [0, {len(classes)})"
            )
    weights = reader.read_floats("class_weights", len(classes), 2, limits.MAX_ROW_COUNT)
    if min(weights.get_column(0)) < 0 or min(weights.get_column(1)) < 1:
        raise ValueError(
            "model array 'class_weights' has a numerator below 0 or a denominator below 1"
        )
    return ClassificationTargets(Labels(classes, codes, dtype), weights, estimator.class_weight)


class ModelArrayReader:
    """Validates each array as it is read, since a backend trusts its input. None is any size."""

    def __init__(self, backend: Backend, arrays: Arrays) -> None:
        self.backend, self.arrays = backend, arrays

    def read_array(
        self, name: str, type_code: str, row_count: int | None, column_count: int | None
    ) -> Matrix:
        matrix = self.arrays[name]
        actual = matrix.data.format, matrix.row_count, matrix.column_count
        expected = type_code, row_count or matrix.row_count, column_count or matrix.column_count
        if actual != expected:
            raise ValueError(
                f"model array {name!r} has type and shape {actual}; expected {expected}"
            )
        return matrix

    def read_floats(
        self,
        name: str,
        row_count: int | None,
        column_count: int | None,
        limit: float = sys.float_info.max,
    ) -> Matrix:
        matrix = self.read_array(name, "d", row_count, column_count)
        if (index := self.backend.find_out_of_range(matrix, limit)) >= 0:
            value = matrix.data[index]
            raise ValueError(f"model array {name!r} contains {value}; the limit is {limit:g}")
        return matrix

    def read_scaling(self, column_count: int) -> Scaling:
        spans = self.read_floats("spans", column_count, 1)
        if min(spans.data) < 0:
            raise ValueError(f"model array 'spans' contains {min(spans.data)}; expected 0 or more")
        return Scaling(self.read_floats("offsets", column_count, 1), spans)
