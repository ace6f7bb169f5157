"""`Metric`: all that the library knows about one distance."""

from collections.abc import Callable
from typing import Any, ClassVar

from ...distances import Point
from .. import limits
from ..backend import Backend, DistanceSpec
from ..column_scaling import Scaling, fit_scaling
from ..matrix import Matrix

REGISTRY: dict[str, type[Metric]] = {}

type ArrayReader = Callable[[str, int, int], Matrix]  # from (name, row_count, column_count)


class Metric:
    """A subclass sets `names` and `spec`, and overrides what else it needs.

    An instance is fitted once, by `fit` or `restore_arrays`, before anything else can refer to it.
    """

    names: ClassVar[tuple[str, ...]] = ()  # the values of `metric=` that select it
    spec: DistanceSpec
    supports_tree = True
    min_distance: float = 0  # and so the smallest radius
    supports_scaling = True
    supports_density = False  # whether its balls are linear images of Minkowski balls
    transformed_column_count: int | None = None  # if `spec.row_transform` changes it
    max_transformed_magnitude = limits.MAX_MAGNITUDE  # checked when a model is loaded

    def __init_subclass__(cls) -> None:
        REGISTRY.update(dict.fromkeys(vars(cls).get("names", ()), cls))

    def __init__(self, name: str, p: float, params: dict[str, Any]) -> None:
        self.name = name
        self.params = params
        self.arrays: dict[str, Matrix] = {}  # what `fit` computed; a model file stores them

    @classmethod
    def get_parameter_names(cls, name: str) -> tuple[str, ...]:
        """The keys that `metric_params` may have under `metric=name`."""
        return ()

    @property
    def needs_training_points(self) -> bool:
        """Whether the distance between two points depends on the other points."""
        return False

    def fit(self, backend: Backend, points: Matrix, name: str, scale: str | None) -> Scaling | None:
        """Fit to `points`, and return the scaling to apply before `transform_points`."""
        return fit_scaling(backend, points, scale) if scale else None

    def restore_arrays(self, read_array: ArrayReader, column_count: int) -> None:
        """Read `arrays` from a model file, in place of `fit`."""

    def check_column_names(self, column_names: list[Any] | None, name: str) -> None:
        """Raise an error under `name` if `column_names` contradict what the metric takes."""

    def check_tree_support(self) -> None:
        """Raise an error if a tree cannot prune it. A caller's function is scanned instead."""
        if not (self.supports_tree or self.spec.function):
            raise ValueError(
                f"a KD-tree cannot prune metric={self.name!r}; use LinearScan, or algorithm='auto'"
            )

    def check_weights(self, weights: Any) -> None:
        """Raise an error if the `weights` argument does not suit the distances."""
        if self.min_distance < 0 and weights == "distance":
            raise ValueError(
                f"weights='distance' cannot be used with metric={self.name!r}, "
                "whose distances may be negative"
            )

    def check_points(self, backend: Backend, rows: Matrix, name: str) -> None:
        """Raise an error under `name` if the transformed `rows` cannot be measured."""

    def transform_points(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        """The form of `rows` that an index measures. Invalid rows raise an error under `name`."""
        if self.spec.row_transform is None:
            return rows
        column_count = self.transformed_column_count or rows.column_count
        return backend.transform_rows(rows, self.spec, column_count)

    def split_distance(self, a: Point, b: Point) -> list[float]:
        """Each feature's part of the distance between two transformed points, if defined."""
        return []

    def get_log_volume_factors(self, columns: list[int]) -> list[float]:
        """Terms whose sum is the log of the factor by which the transform expands a volume."""
        return []
