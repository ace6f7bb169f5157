"""Conversion of a caller's sequence, array, frame or buffer to a `Matrix`, or to an error."""

import math
import struct
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from operator import iadd
from typing import Any, NamedTuple
lazy import ctypes

lazy import numpy

from . import limits
from .arguments import format_value
from .column_names import ColumnNames, get_column_names, get_common_names
from .matrix import TYPE_CODES, Matrix
from .values import PLAIN_ROW_TYPES, TEXT_TYPES, is_row, pack_real_rows, pack_values
lazy from .frames import convert_to_ndarray, interleave_columns, is_array_like, split_frame

# Values are packed this many at a time: few enough to stay in cache, enough to amortize each step.
PACKING_BATCH_SIZE = 2**12

# Shorter rows are faster to concatenate first, and longer ones to pack one by one.
MIN_WIDE_ROW_SIZE = 24


class Argument(NamedTuple):
    """How to read an argument, and how to describe it in errors."""

    name: str
    as_column: bool = False  # A flat sequence is one column, not one row.
    allow_missing: bool = False  # None and pandas' NA become NaN.
    column_names: ColumnNames = None

    def format_location(self, row: int | None, column: int) -> str:
        """The location of a value. In a flat sequence, `row` is None and `column` is its index."""
        if row is None and self.as_column:
            return f"{self.name}: row {column}"
        location = f"column {column}" if row is None else f"row {row}, column {column}"
        names = self.column_names or ()
        if column < len(names) and str(names[column]) != str(column):
            location += f" ({format_value(names[column])})"
        return f"{self.name}: {location}"


class Converted(NamedTuple):
    matrix: Matrix
    is_flat: bool  # It was one flat sequence, not a table.
    is_array: bool  # It was an array or a data frame.
    column_names: ColumnNames = None


def convert_to_matrix(data: Any, argument: Argument) -> Converted:
    if type(data) in PLAIN_ROW_TYPES:
        return convert_sequence(data, argument)
    if "numpy" in sys.modules and type(data) is numpy.ndarray:
        return convert_array(data, argument)
    name = argument.name
    if hasattr(type(data), "toarray"):
        raise TypeError(f"{name} is a sparse matrix, which is not supported; pass {name}.toarray()")
    if isinstance(data, (*TEXT_TYPES, Mapping)):
        raise TypeError(f"{name} must be rows of numbers, not {type(data).__name__}")
    if not argument.as_column or getattr(data, "ndim", 2) == 2:  # A column's index names rows.
        argument = argument._replace(column_names=get_column_names(data))
    if is_array_like(data):
        if columns := split_frame(data):
            return convert_columns(columns, argument)
        return convert_array(convert_to_ndarray(data), argument)
    try:
        view = memoryview(data)
    except TypeError:
        if not isinstance(data, Iterable):
            raise TypeError(f"{name} must be rows of numbers, not {type(data).__name__}") from None
        rows = list(data)
        if isinstance(data, (set, frozenset)) and not all(map(is_row, rows)):
            raise TypeError(f"{name} is a set of numbers, which have no order") from None
        return convert_sequence(rows, argument)
    return convert_buffer(view, argument)


def validate_shape(shape: Sequence[int], argument: Argument) -> tuple[int, int]:
    """The (row_count, column_count) for a `shape` of one or two dimensions."""
    name = argument.name
    if len(shape) == 2:
        row_count, column_count = shape
    elif len(shape) != 1:
        raise ValueError(f"{name} must have two dimensions, rows and columns, not {len(shape)}")
    elif argument.as_column:
        row_count, column_count = shape[0], 1
    else:
        row_count, column_count = min(shape[0], 1), shape[0]
    if row_count and not column_count:
        raise ValueError(
            f"{name} has 0 feature(s) (shape=({row_count}, 0)) while a minimum of 1 is required."
        )
    if row_count * column_count > limits.MAX_COLUMN_COUNT:
        limits.check_shape(row_count, column_count, name)
    return row_count, column_count


def convert_array(array: Any, argument: Argument) -> Converted:
    shape = validate_shape(array.shape, argument)
    name, dtype, flags = argument.name, array.dtype, array.flags
    if dtype.kind in "OUST":
        return convert_sequence(array.tolist(), argument)._replace(is_array=True)
    if dtype.kind == "c":
        raise ValueError(f"{name}: Complex data not supported")
    if dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {dtype}")
    code = get_type_code(dtype)
    if not (code and flags.c_contiguous and flags.aligned):
        code = get_type_code(dtype.newbyteorder("=")) or ("B" if dtype.kind == "b" else "d")
        with numpy.errstate(over="ignore"):  # The resulting infinity is reported later.
            array = array.astype(code, order="C")
    matrix, is_flat = Matrix.from_buffer(array, code, *shape), array.ndim == 1 and shape[0] > 0
    return Converted(matrix, is_flat, True, argument.column_names)


def get_type_code(dtype: Any) -> str | None:
    """The one of `TYPE_CODES` that stores values as the NumPy `dtype` does, if any."""
    code: str = "q" if dtype.kind == "i" and dtype.itemsize == 8 else dtype.char
    return code if code in TYPE_CODES and dtype.isnative else None


def convert_columns(columns: list[Any], argument: Argument) -> Converted:
    """The table whose columns are the arrays `columns`."""
    validate_shape((len(columns[0]), len(columns)), argument)
    for index, column in enumerate(columns):
        if column.dtype.kind not in "biuf" or column.ndim != 1:
            format_position = partial(argument.format_location, column=index)
            columns[index] = numpy.frombuffer(
                pack_values(list(column), format_position, argument.allow_missing)
            )
    return convert_array(interleave_columns(columns), argument)


def convert_buffer(view: memoryview, argument: Argument) -> Converted:
    name, shape = argument.name, validate_shape(view.shape or (), argument)
    byte_order, code, count = view.format[:-1], view.format[-1:], math.prod(shape)
    if byte_order not in ("", "@", "=", "<", ">", "!") or code not in "?bBhHiIlLqQnNefdg":
        raise TypeError(f"{name} must hold real numbers, not a buffer of format {view.format!r}")
    data = view.tobytes()  # A copy, and so aligned and row-major.
    if byte_order or code not in TYPE_CODES:
        values: Iterable[float] = (
            (ctypes.c_longdouble * count).from_buffer_copy(data)  # `struct` has no long double.
            if code == "g"
            else struct.unpack(f"{byte_order}{count}{code}", data)
        )
        data, code = struct.pack(f"{count}d", *values), "d"
    return Converted(Matrix.from_buffer(data, code, *shape), view.ndim == 1 and count > 0, False)


def convert_sequence(rows: Sequence[Any], argument: Argument) -> Converted:
    if not rows:
        return Converted(Matrix.from_buffer(b"", "d", 0, 0), False, False)
    is_flat = type(rows[0]) not in PLAIN_ROW_TYPES and not is_row(rows[0])
    if not is_flat and not PLAIN_ROW_TYPES.issuperset(map(type, rows)):
        argument = argument._replace(column_names=get_common_names(rows, argument.name))
        rows = [convert_row(row, index, argument.name) for index, row in enumerate(rows)]
    shape = validate_shape((len(rows),) if is_flat else (len(rows), len(rows[0])), argument)
    row_size = 1 if is_flat else shape[1]

    def format_position(index: int) -> str:
        index += begin * row_size
        row, column = (None, index) if is_flat else divmod(index, row_size)
        return argument.format_location(row, column)

    def pack_batch(values: Sequence[Any]) -> bytes:
        if row_size >= MIN_WIDE_ROW_SIZE and (packed := pack_real_rows(values, row_format)):
            return packed
        if not is_flat:
            check_row_sizes(values, begin, row_size, argument.name)
            values = reduce(iadd, values, [])
        return pack_values(values, format_position, argument.allow_missing)

    data, row_format = bytearray(8 * shape[0] * shape[1]), struct.Struct(f"{row_size}d")
    step, end = -(-PACKING_BATCH_SIZE // row_size), 0
    for begin in range(0, len(rows), step):
        packed = pack_batch(rows[begin : begin + step])
        data[end : end + len(packed)] = packed
        end += len(packed)
    if end != 8 * shape[0] * shape[1]:
        raise RuntimeError(f"{argument.name} was modified during the call")
    matrix = Matrix(memoryview(data).cast("d"), *shape)
    return Converted(matrix, is_flat, False, argument.column_names)


def check_row_sizes(rows: Sequence[Any], start_index: int, row_size: int, name: str) -> None:
    if set(map(len, rows)) != {row_size}:
        for index, row in enumerate(rows, start_index):
            if len(row) != row_size:
                raise ValueError(
                    f"{name}: row {index} has {len(row)} columns, but row 0 has {row_size}"
                )


def convert_row(row: Any, index: int, name: str) -> Sequence[Any]:
    if isinstance(row, (list, tuple)):
        return row
    if is_array_like(row) and (array := convert_to_ndarray(row)).ndim:
        # `tolist` would turn times into counts of nanoseconds.
        return list(array if array.dtype.kind in "mM" else array.tolist())
    if not is_row(row):
        raise TypeError(f"{name}: row {index} is {format_value(row)}, not a row of numbers")
    return list(row)
