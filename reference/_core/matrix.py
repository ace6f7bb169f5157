"""`Matrix`, the one form in which numbers pass to and from a backend."""

from array import array
from collections.abc import Iterable
from itertools import chain
from typing import Any

# The `struct` codes of float64, float32, uint8 and int64. Backends read all four, each value as a
# float64, so that the most common arrays need no copy.
TYPE_CODES = "dfBq"


class Matrix:
    """A row-major table of numbers in one flat buffer, which it may share with its source."""

    __slots__ = ("column_count", "data", "row_count")

    def __init__(self, data: memoryview[Any], row_count: int, column_count: int) -> None:
        self.data = data
        self.row_count = row_count
        self.column_count = column_count

    @staticmethod
    def from_buffer(buffer: Any, type_code: Any, row_count: int, column_count: int) -> Matrix:
        """A view of the contiguous `buffer`."""
        view = memoryview(buffer if row_count * column_count else b"")
        return Matrix(view.cast("B").cast(type_code), row_count, column_count)

    @staticmethod
    def from_rows(
        rows: Iterable[Iterable[float]], column_count: int, type_code: str = "d"
    ) -> Matrix:
        data = array(type_code, chain.from_iterable(rows))
        return Matrix(memoryview(data), len(data) // column_count, column_count)

    @staticmethod
    def from_column(values: Iterable[float], type_code: str = "d") -> Matrix:
        data = array(type_code, values)
        return Matrix(memoryview(data), len(data), 1)

    @staticmethod
    def from_batches(batches: Iterable[Matrix], row_count: int) -> Matrix:
        """The rows of `batches`, `row_count` in all. Only one batch is held at a time."""
        remaining = iter(batches)
        first = next(remaining)
        if first.row_count == row_count:
            return first
        buffer = bytearray(row_count * first.column_count * first.data.itemsize)
        matrix = Matrix.from_buffer(buffer, first.data.format, row_count, first.column_count)
        end = 0
        for batch in chain([first], remaining):
            begin, end = end, end + len(batch.data)
            matrix.data[begin:end] = batch.data
        return matrix

    def to_rows(self) -> list[list[Any]]:
        """A list for each row, of ints or floats as stored."""
        if not self.row_count:
            return []
        type_code: Any = self.data.format
        rows: Any = self.data.cast("B").cast(type_code, (self.row_count, self.column_count))
        return rows.tolist()  # type: ignore[no-any-return]

    def to_float_rows(self) -> list[list[float]]:
        if self.data.format in "df":
            return self.to_rows()
        return [list(map(float, row)) for row in self.to_rows()]

    def get_column(self, column: int) -> list[Any]:
        return self.data[column :: self.column_count].tolist()

    def slice_rows(self, begin: int, end: int) -> Matrix:
        """A view of the rows from `begin` up to `end`."""
        data = self.data[begin * self.column_count : end * self.column_count]
        return Matrix(data, len(data) // self.column_count, self.column_count)

    def __reduce__(self) -> tuple[Any, ...]:
        shape = self.row_count, self.column_count
        return Matrix.from_buffer, (self.data.tobytes(), self.data.format, *shape)
