"""Output types: the conversion of a `Matrix` to the lists or NumPy arrays that a caller gets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NoReturn
lazy from importlib.util import find_spec

lazy import numpy

from . import limits
from .matrix import Matrix

# Lists are built this many values at a time, so that Ctrl-C is handled in between.
LIST_BATCH_SIZE = 2**17

# In CPython, a float takes 32 bytes and a pointer to it 8. An empty list and its pointer take 88.
BYTES_PER_LIST_VALUE, BYTES_PER_LIST = 40, 88


class ListOutput:
    is_array = False
    bytes_per_value = 8 + BYTES_PER_LIST_VALUE + 8  # The buffer, the list, and allocator overhead.

    def convert_table(self, matrix: Matrix) -> Any:
        check_list_size(len(matrix.data), matrix.row_count)
        rows, step = [], -(-LIST_BATCH_SIZE // matrix.column_count)
        for begin in range(0, matrix.row_count, step):
            rows += matrix.slice_rows(begin, begin + step).to_rows()
        return rows

    def convert_vector(self, matrix: Matrix) -> Any:
        check_list_size(len(matrix.data), 1)
        return matrix.data.tolist()

    def convert_ragged(self, values: Matrix, offsets: Matrix) -> Any:
        """A row for each range of `values` between consecutive `offsets`."""
        check_list_size(len(values.data), offsets.row_count)
        return [values.data[begin:end].tolist() for begin, end in pairwise(offsets.data)]

    def convert_objects(self, values: Sequence[Any]) -> Any:
        return list(values)

    def __reduce__(self) -> str:
        return "LISTS"


class ArrayOutput:
    is_array = True
    bytes_per_value = 8

    def convert_table(self, matrix: Matrix) -> Any:
        shape = matrix.row_count, matrix.column_count
        return numpy.ndarray(shape, DTYPES[matrix.data.format], matrix.data)

    def convert_vector(self, matrix: Matrix) -> Any:
        return numpy.ndarray(len(matrix.data), DTYPES[matrix.data.format], matrix.data)

    def convert_ragged(self, values: Matrix, offsets: Matrix) -> Any:
        vector = self.convert_vector(values)
        rows = (vector[begin:end] for begin, end in pairwise(offsets.data))
        return numpy.fromiter(rows, object, offsets.row_count - 1)

    def convert_objects(self, values: Sequence[Any]) -> Any:
        return numpy.fromiter(values, object, len(values))

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_output, (True,)


type Output = ListOutput | ArrayOutput

LISTS, ARRAYS = ListOutput(), ArrayOutput()
DTYPES = {"d": "f8", "f": "f4", "B": "u1", "q": "i8"}


def check_list_size(value_count: int, list_count: int) -> None:
    """A search checks its values beforehand, but short rows cost more as lists than as values."""
    row_overhead = BYTES_PER_LIST * list_count / max(value_count, 1)
    limits.check_memory_limit(value_count, BYTES_PER_LIST_VALUE + row_overhead)


class ReadOnlyList(list[Any]):
    """A fitted attribute. It is computed from the model, so a change to it could have no effect."""

    def refuse_change(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError("a fitted attribute is read-only; copy it with list(), or call fit again")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def make_read_only(values: Any) -> Any:
    """The new list or array `values`, in a form that raises ValueError on assignment."""
    if isinstance(values, list):
        return ReadOnlyList(values)
    values.flags.writeable = False
    return values


def restore_output(is_array: bool) -> Output:
    """The output type of a saved model. It falls back to lists where NumPy is not installed."""
    return ARRAYS if is_array and find_spec("numpy") else LISTS
