"""Class labels: validated, numbered in sorted order for the backend, and returned as given."""

import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any
lazy import warnings
lazy from enum import Enum

lazy import numpy

from ..weighting import rescale_weights
from . import limits
from .arguments import format_value, validate_choice, validate_real
from .frames import convert_to_ndarray, is_array_like, split_frame
from .matrix import Matrix
from .results import ARRAYS, Output
from .values import TEXT_TYPES

# NumPy pads all the strings of an array to the longest. Longer labels are returned as objects.
MAX_PADDED_LABEL_LENGTH = 128

TABLE_MESSAGE = "y should be a 1d array of labels, one for each row, not a table"


class Labels:
    def __init__(self, classes: list[Any], class_indices: Matrix, dtype: str | None = None) -> None:
        self.classes = classes  # sorted
        self.class_indices = class_indices  # each row's index in `classes`
        self.dtype = dtype  # of `y`, if that was an array
        if dtype and dtype[1] in "US" and int(dtype[2:] or 0) > MAX_PADDED_LABEL_LENGTH:
            self.dtype = "|O"

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self.classes, self.class_indices, self.dtype)

    @cached_property
    def class_array(self) -> Any:
        """The classes as an array: of their own type where NumPy has it, and else of objects."""
        lengths = (len(label) for label in self.classes if isinstance(label, TEXT_TYPES))
        if max(lengths, default=0) > MAX_PADDED_LABEL_LENGTH:
            return ARRAYS.convert_objects(self.classes)
        if self.dtype is None:
            types = set(map(type, self.classes))
            is_builtin = types <= {int, float} or types in ({str}, {bool})
            if is_builtin or all(issubclass(each, numpy.generic) for each in types):
                array = numpy.array(self.classes)
                is_exact = array.dtype.kind in "mM" or array.tolist() == self.classes
                if is_exact and (types != {int} or array.dtype.kind != "f"):  # as for [-1, 2**63]
                    return array
        elif self.dtype != "|O":
            return numpy.array(self.classes, self.dtype)
        return ARRAYS.convert_objects(self.classes)

    def decode_classes(self, class_indices: Matrix, output: Output) -> Any:
        """The label of each of `class_indices`."""
        if output.is_array:
            limits.check_memory_limit(class_indices.row_count, self.class_array.itemsize)
            return self.class_array.take(output.convert_vector(class_indices))
        return list(map(self.classes.__getitem__, class_indices.data))

    def compute_class_weights(self, class_weight: Any) -> Matrix:
        """A (numerator, denominator) per class, for the `class_weight` argument."""
        if isinstance(class_weight, Mapping):
            weights = validate_class_weights(class_weight, self.classes)
            return Matrix.from_rows(((weight, 1) for weight in weights), 2)
        validate_choice(class_weight, "class_weight", (None, "balanced"), alternative="a dict")
        sizes = Counter(self.class_indices.data) if class_weight else {}
        return Matrix.from_rows(((1, sizes.get(c, 1)) for c in range(len(self.classes))), 2)


def encode_labels(y: Any, row_count: int, as_plain_values: bool = False) -> Labels:
    """With `as_plain_values`, subclasses of `str` and `int` are converted, for scikit-learn."""
    y = validate_label_column(y, row_count)
    if not isinstance(y, list) and y.dtype.kind in "biuUS":  # No such value is invalid.
        class_array = numpy.unique(y)
        indices = class_array.searchsorted(y).astype("q", copy=False)
        matrix = Matrix.from_buffer(indices, "q", row_count, 1)
        return Labels(class_array.tolist(), matrix, y.dtype.str)
    values, dtype = validate_labels(y, row_count)
    if as_plain_values and isinstance(values[0], str | Enum):
        values = list(map(convert_to_plain_value, values))
    classes = sort_classes(values)
    class_indices = {label: index for index, label in enumerate(classes)}
    encoded = Matrix.from_column(list(map(class_indices.__getitem__, values)), "q")
    return Labels(classes, encoded, dtype)


def convert_to_plain_value(label: Any) -> Any:
    """The built-in value that `label` equals, if it is text or a numeric enumeration member."""
    if isinstance(label, str):
        return str.__str__(label)
    return label.value if isinstance(label, Enum) and label == label.value else label


def validate_labels(y: Any, row_count: int) -> tuple[list[Any], str | None]:
    """`y` as a list, and its NumPy dtype if it has one."""
    y, dtype = validate_label_column(y, row_count), None
    if not isinstance(y, list):
        dtype = y.dtype.str if y.dtype.kind in "biufUSO" else None
        # `tolist` would turn times into bare counts of nanoseconds.
        y = list(y) if y.dtype.kind in "mM" else y.tolist()
    if y and is_tensor_type(type(y[0])):  # A tensor hashes by identity, if at all.
        y = [v.item() if is_tensor_type(type(v)) and not getattr(v, "ndim", 0) else v for v in y]
    return y, dtype


def is_tensor_type(label_type: type) -> bool:
    is_numpy_scalar = "numpy" in sys.modules and issubclass(label_type, numpy.generic)
    return hasattr(label_type, "item") and not is_numpy_scalar


def validate_label_column(y: Any, row_count: int) -> Any:
    """`y` as a list or a one-dimensional array, of `row_count` labels."""
    if isinstance(y, (*TEXT_TYPES, Mapping, set, frozenset)):
        raise TypeError(f"y must be a sequence of labels, not {type(y).__name__}")
    if is_array_like(y):
        columns = split_frame(y)
        if columns and len(columns) > 1:
            raise ValueError(TABLE_MESSAGE)
        y = columns[0][:, None] if columns else convert_to_ndarray(y)
        if y.ndim == 0:
            raise TypeError(f"y must be a sequence of labels, not {type(y.item()).__name__}")
    elif isinstance(y, Iterable):
        y = y if type(y) is list else list(y)
    else:
        raise TypeError(f"y must be a sequence of labels, not {type(y).__name__}")
    if len(y) != row_count:
        raise ValueError(f"y has {len(y)} labels, but X has {row_count} rows")
    if getattr(y, "ndim", 1) > 1:
        if y.shape[1:] != (1,):
            raise ValueError(TABLE_MESSAGE)
        y = y[:, 0]
    elif row_count and isinstance(y[0], list):
        if not all(isinstance(row, list) and len(row) == 1 for row in y):
            raise ValueError(TABLE_MESSAGE)
        y = [label for [label] in y]
    else:
        return y
    warnings.warn(
        "A column-vector y was passed when a 1d array was expected; its one column is used",
        get_sklearn_exception("DataConversionWarning", UserWarning),
        skip_file_prefixes=(os.path.dirname(os.path.dirname(__file__)) + os.sep,),
    )
    return y


def get_sklearn_exception(name: str, default: type[Any]) -> Any:
    """scikit-learn's exception or warning class `name` if it is imported, and else `default`."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, default)


def sort_classes(labels: list[Any]) -> list[Any]:
    """The distinct `labels`, validated and sorted."""
    try:
        distinct_labels = dict.fromkeys(labels)
    except TypeError as error:
        raise TypeError(f"y must hold hashable labels ({error})") from None
    for label in distinct_labels:
        if problem := describe_invalid_label(label):
            row = next(row for row, value in enumerate(labels) if value is label)
            raise ValueError(f"y: row {row} is {format_value(label)}. {problem}")
    try:
        classes = sorted(distinct_labels)
        for low, high in pairwise(classes):
            if not low < high:  # Sets, for example, have only a partial order.
                raise TypeError(f"{format_value(low)} and {format_value(high)} are unordered")
    except TypeError as error:
        raise TypeError(f"y has labels that cannot be sorted together ({error})") from None
    return classes


def describe_invalid_label(label: Any) -> str | None:
    if label is None or str(label == label) != "True":  # pandas' NA is neither True nor False.
        return "A label cannot be missing or NaN"
    if isinstance(label, complex):
        return "Complex data not supported"
    is_float = isinstance(label, float) or getattr(getattr(label, "dtype", None), "kind", "") == "f"
    if is_float and not float(label).is_integer():
        return "Unknown label type: continuous. To predict a quantity, use KNeighborsRegressor"
    return None


def validate_class_weights(class_weight: Mapping[Any, Any], classes: list[Any]) -> list[float]:
    known_labels = set(classes)
    unknown_labels = [label for label in class_weight if label not in known_labels]
    # A fold may lack a class, so an unknown label is an error only if some class has no weight.
    if unknown_labels and not known_labels <= set(class_weight):
        label = format_value(unknown_labels[0])
        raise ValueError(f"class_weight has {label}, which is not a label in y")
    weights = [
        validate_real(class_weight.get(label, 1), f"class_weight[{label!r}]", minimum=0)
        for label in classes
    ]
    if not 0 < max(weights) < math.inf:
        raise ValueError("class_weight must be finite, and above 0 for some class")
    return rescale_weights(weights)
