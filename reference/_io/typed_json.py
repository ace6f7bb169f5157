"""Labels and parameters as JSON that keeps their types. Only the types named here are built.

>>> to_json((1, "1", 1.0, True))
{'tuple': [1, '1', 1.0, True]}
"""

import math
import re
import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any
lazy from importlib.util import find_spec

lazy import numpy

from .._core.frames import convert_to_ndarray, is_array_like
from .labels import NumericLabel
from .number_formats import is_number

DTYPE_PATTERN = re.compile(r"[<>|][biufUSOMm]\d{0,5}(?:\[\w{1,4}\])?")


def to_json(value: Any) -> Any:
    """`value` in JSON's types, where anything else is an object of one tag."""
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if kind in _WRITERS:
        tag, write = _WRITERS[kind]
        return {tag: write(value)}
    if isinstance(value, Enum) and value == value.value:  # IntEnum and StrEnum
        return to_json(value.value)
    if isinstance(value, list):
        return list(map(to_json, value))
    if isinstance(value, Mapping):
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    if (
        "numpy" in sys.modules
        and isinstance(value, numpy.generic)
        and type(value.item()) is not kind
    ):
        return {"numpy": [value.dtype.str, to_json(value.item())]}
    if is_array_like(value) and type(values := convert_to_ndarray(value).tolist()) is not kind:
        return to_json(values)
    description = "a function" if callable(value) else f"a value of type {kind.__name__}"
    raise TypeError(f"a model file holds data only, and cannot store {description}")


def from_json(data: Any) -> Any:
    """The inverse of `to_json`."""
    if isinstance(data, list):
        return list(map(from_json, data))
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    return _READERS[tag](from_json(content))


def _parse_numeric_label(text: str) -> NumericLabel:
    if not is_number(text):
        raise ValueError("a numeric label is not a number")
    return NumericLabel(text)


def _parse_numpy_scalar(content: list[Any]) -> Any:
    """A NumPy scalar, or the plain value where NumPy is not installed."""
    dtype, value = content
    if not DTYPE_PATTERN.fullmatch(dtype):
        raise ValueError("a NumPy scalar has an unknown dtype")
    return numpy.array(value, dtype)[()] if find_spec("numpy") else value


_WRITERS: dict[type, tuple[str, Callable[[Any], Any]]] = {
    NumericLabel: ("numeral", str),
    float: ("float", repr),
    tuple: ("tuple", lambda items: to_json(list(items))),
    bytes: ("bytes", bytes.hex),
    Decimal: ("decimal", str),
    Fraction: ("fraction", lambda value: [value.numerator, value.denominator]),
    date: ("date", date.isoformat),
    time: ("time", time.isoformat),
    datetime: ("datetime", datetime.isoformat),
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "numeral": _parse_numeric_label,
    "float": float,
    "tuple": tuple,
    "dict": dict,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "fraction": lambda pair: Fraction(pair[0], pair[1]),
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "numpy": _parse_numpy_scalar,
}
