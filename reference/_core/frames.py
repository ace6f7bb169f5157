"""Other libraries' arrays and data frames, as NumPy arrays. None of those libraries is imported."""

import math
from typing import Any

lazy import numpy

# Fetching a column from pandas has a fixed cost, which a frame with fewer rows does not repay.
MIN_ROW_COUNT_FOR_COLUMNS = 2**8

# Columns are interleaved this many values at a time, so that the output stays in the L2 cache.
INTERLEAVING_BATCH_SIZE = 2**15


def is_array_like(data: Any) -> bool:
    return (
        hasattr(data, "__array__")
        or hasattr(data, "__array_interface__")
        or hasattr(data, "__dlpack__")
    )


def convert_to_ndarray(data: Any) -> Any:
    if type(data) is numpy.ndarray:
        return data
    if isinstance(data, numpy.ma.MaskedArray) and data.mask.any():  # A masked value is missing.
        return data.astype(float if data.dtype.kind in "biuf" else object).filled(math.nan)
    if hasattr(type(data), "to_pylist") and getattr(data, "null_count", False):
        # In a dictionary column, pyarrow's own conversion replaces a null with another value.
        return numpy.fromiter(data.to_pylist(), object, len(data))
    if hasattr(data, "__array__") or hasattr(data, "__array_interface__"):
        return numpy.asarray(data)
    return numpy.from_dlpack(data)


def split_frame(data: Any) -> list[Any] | None:
    """The columns of a data frame, as arrays; None if `convert_to_ndarray` suits `data`.

    A frame's own conversion finds one type for all its columns. That takes Python objects in
    pandas, and turns dates into numbers in Polars.
    """
    data_type = type(data)  # A pandas frame also has its columns as attributes.
    if hasattr(data_type, "column_names"):  # pyarrow
        columns = data.columns
    elif hasattr(data_type, "get_columns"):  # Polars
        columns = [  # NumPy has no 128-bit integers.
            column.cast(float) if str(column.dtype).endswith("Int128") else column
            for column in data.get_columns()
        ]
    elif hasattr(data_type, "itertuples") and len(data) >= MIN_ROW_COUNT_FOR_COLUMNS:  # pandas
        columns = [column for _, column in data.items()] if has_mixed_types(data) else []
    else:
        return None
    return list(map(convert_to_ndarray, columns)) or None


def has_mixed_types(frame: Any) -> bool:
    dtypes = set(frame.dtypes.tolist())
    return len(dtypes) > 1 or not all(isinstance(dtype, numpy.dtype) for dtype in dtypes)


def interleave_columns(columns: list[Any]) -> Any:
    """The row-major array of the numeric `columns`."""
    dtypes = {column.dtype for column in columns}
    table = numpy.empty(
        (len(columns[0]), len(columns)), dtypes.pop() if len(dtypes) == 1 else float
    )
    step = max(INTERLEAVING_BATCH_SIZE // len(columns), MIN_ROW_COUNT_FOR_COLUMNS)
    for begin in range(0, len(table), step):
        for output, column in zip(table[begin : begin + step].T, columns):
            output[:] = column[begin : begin + step]
    return table
