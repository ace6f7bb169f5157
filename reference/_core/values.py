"""The conversion of Python objects to float64, and the rule for which of them are real numbers."""

import struct
import sys
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import chain, starmap
from math import nan, prod
from typing import Any

lazy import numpy

from .arguments import format_value, is_real_number

BUILTIN_TYPES = frozenset((float, int))
PLAIN_ROW_TYPES = frozenset((list, tuple))
TEXT_TYPES = (str, bytes, bytearray)
PACKING_ERRORS = (struct.error, TypeError, ValueError, ArithmeticError, IndexError)
VALID_RANGE_MESSAGE = "values must be finite and at most 1e300 in magnitude"


def pack_values(
    values: Sequence[Any], format_position: Callable[[int], str], allow_missing: bool
) -> bytes:
    """`values` as float64. `format_position` describes an index. A missing value becomes NaN."""
    value_format = struct.Struct(f"{len(values)}d")
    if packed := pack_real_values(values, value_format):
        return packed
    numbers = list(values)
    for index, value in enumerate(values):
        if type(value) is not float:
            try:
                numbers[index] = convert_value(value, allow_missing)
            except (TypeError, ValueError) as error:
                raise type(error)(f"{format_position(index)} is {error}") from None
    return value_format.pack(*numbers)


# `struct` also accepts NumPy's dates, text and complex numbers, so the next two check every type.
# Any NumPy value changes the type of a product, which is much faster than listing the types.


def pack_real_values(values: Sequence[Any], value_format: struct.Struct) -> bytes | None:
    """`values` in `value_format`, or None unless they are real numbers that fit it."""
    try:
        is_builtin = type(values[0]) in BUILTIN_TYPES and type(prod(values, start=nan)) is float
        if is_builtin or all(map(is_real_type, set(map(type, values)))):
            return value_format.pack(*values)
    except PACKING_ERRORS:
        pass
    return None


def pack_real_rows(rows: Sequence[Sequence[Any]], row_format: struct.Struct) -> bytes | None:
    """`rows` in `row_format`, or None unless they are plain rows of built-in numbers that fit."""
    if not PLAIN_ROW_TYPES.issuperset(map(type, rows)):
        return None
    try:
        values = chain.from_iterable(rows)
        if type(rows[0][0]) in BUILTIN_TYPES and type(prod(values, start=nan)) is float:
            return b"".join(starmap(row_format.pack, rows))
    except PACKING_ERRORS:
        pass
    return None


def is_real_type(value_type: type) -> bool:
    """Whether every value of `value_type` is a real number."""
    if issubclass(value_type, float | int):
        return True
    is_numpy_scalar = "numpy" in sys.modules and issubclass(value_type, numpy.generic)
    return is_numpy_scalar and numpy.dtype(value_type).kind in "biuf"


def convert_value(value: Any, allow_missing: bool) -> float:
    """`value` as a float, or an error that says what it is instead."""
    if allow_missing and (value is None or value is getattr(sys.modules.get("pandas"), "NA", None)):
        return nan
    if isinstance(value, TEXT_TYPES):
        raise TypeError(f"the text {format_value(value)}, not a number")
    try:
        is_other_scalar = hasattr(value, "dtype") and not is_real_number(value)
        if is_other_scalar or isinstance(value, complex) or is_row(value):
            raise TypeError(f"it is a {type(value).__name__}")
        return float(value)
    except OverflowError:
        raise ValueError(f"too large; {VALID_RANGE_MESSAGE}") from None
    except (TypeError, ValueError) as error:
        raise TypeError(f"{format_value(value)}, not a number ({error})") from None


def is_row(value: Any) -> bool:
    if isinstance(value, (float, int, *TEXT_TYPES, Mapping, Set)) or getattr(value, "ndim", 1) == 0:
        return False
    protocols = "__iter__", "__len__", "__array_interface__", "__dlpack__"
    return any(hasattr(value, protocol) for protocol in protocols)
