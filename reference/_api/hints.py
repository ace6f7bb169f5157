"""Names for the argument and result types of the public interface, for type checkers."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol


class Array(Protocol):
    """A NumPy array or a data frame."""

    def __array__(self) -> Any: ...


type Row = Sequence[float]
type Rows = Iterable[Row]
type Table = Array | Rows
type Lists = tuple[list[list[float]], list[list[int]]]
type FlatLists = tuple[list[float], list[int]]

# `inspect.signature` evaluates annotations, and that must not import NumPy.
if TYPE_CHECKING:
    from numpy import float64, int64
    from numpy.typing import NDArray

    Floats = NDArray[float64]
    Ints = NDArray[int64]
    Objects = NDArray[Any]
else:
    Floats = Ints = Objects = Any
