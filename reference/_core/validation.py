"""Validation of tables: every table of numbers from a caller goes through `validate_input`."""

import math
from typing import Any, NamedTuple

from . import limits
from .backend import Backend
from .column_names import ColumnNames, check_name_order
from .conversion import Argument, convert_to_matrix
from .matrix import Matrix
from .results import ARRAYS, LISTS, Output
from .values import VALID_RANGE_MESSAGE


class ValidatedInput(NamedTuple):
    matrix: Matrix
    name: str  # of the argument, for errors
    is_flat: bool = False  # It was one flat sequence, not a table.
    output: Output = LISTS  # arrays if it was an array or a data frame
    column_names: ColumnNames = None  # of a data frame, or of named rows


def validate_input(
    backend: Backend,
    data: Any,
    name: str,
    *,
    output: Output = LISTS,
    as_column: bool = False,
    allow_missing: bool = False,
    limit: float = limits.MAX_MAGNITUDE,
) -> ValidatedInput:
    """A table or one flat sequence, possibly empty, of numbers of magnitude at most `limit`.

    The result's output type is arrays if `data` is an array, and otherwise `output`. With
    `as_column`, a flat sequence is one column. With `allow_missing`, a missing value becomes NaN.
    """
    argument = Argument(name, as_column, allow_missing)
    matrix, is_flat, is_array, names = convert_to_matrix(data, argument)
    index = find_invalid_value(backend, matrix, limit, allow_missing)
    if index >= 0:
        value = matrix.data[index]
        row, column = (None, index) if is_flat else divmod(index, matrix.column_count)
        location = argument._replace(column_names=names).format_location(row, column)
        description = "NaN" if math.isnan(value) else repr(value)
        raise ValueError(f"{location} is {description}; {VALID_RANGE_MESSAGE}")
    if names and len(names) != matrix.column_count:  # They name something else.
        names = None
    return ValidatedInput(matrix, name, is_flat, ARRAYS if is_array else output, names)


def find_invalid_value(backend: Backend, matrix: Matrix, limit: float, allow_nan: bool) -> int:
    """The flat index of the first value above `limit` in magnitude, or disallowed NaN; or -1."""
    index = backend.find_out_of_range(matrix, limit)
    if index < 0 or not allow_nan:
        return index
    minimums, maximums = backend.compute_ranges(matrix)
    if -limit <= min(minimums) and max(maximums) <= limit:
        return -1
    return next((i for i, value in enumerate(matrix.data) if abs(value) > limit), -1)


def validate_points(
    backend: Backend, data: Any, name: str, output: Output = LISTS, allow_missing: bool = False
) -> ValidatedInput:
    """A table with at least one row."""
    points = validate_input(backend, data, name, output=output, allow_missing=allow_missing)
    check_is_table(points)
    if not points.matrix.row_count:
        raise ValueError(f"{name} has no rows: at least one point is needed")
    return points


def validate_vector(backend: Backend, data: Any, name: str) -> ValidatedInput:
    """One flat sequence of any length, as a matrix of one column."""
    vector = validate_input(backend, data, name, as_column=True)
    if not vector.is_flat and vector.matrix.row_count:
        raise ValueError(f"{name} must be one flat sequence of numbers, not a table")
    return vector


def check_is_table(rows: ValidatedInput) -> None:
    if rows.is_flat:
        raise ValueError(
            f"{rows.name} must be a table of rows, not one flat row. Reshape your data: "
            "[row] for a single point, or [[x] for x in values] for a single feature"
        )


def check_column_order(queries: ValidatedInput, point_names: ColumnNames) -> None:
    if queries.column_names and point_names:
        check_name_order(queries.column_names, point_names, queries.name, "the points'")
