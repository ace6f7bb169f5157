"""`FeatureSpace`: what is fitted to the points, and then applied to them and to every query."""

import math
from typing import NamedTuple

from .arguments import validate_choice
from .backend import Backend
from .column_scaling import Scaling
from .matrix import Matrix
from .metrics import Metric
from .validation import ValidatedInput
lazy from ..density import compute_log_unit_volume


class FeatureSpace(NamedTuple):
    column_count: int
    metric: Metric
    scaling: Scaling | None = None

    @property
    def transforms_points(self) -> bool:
        overrides_transform = type(self.metric).transform_points is not Metric.transform_points
        return bool(self.scaling or self.metric.spec.row_transform or overrides_transform)

    def transform_points(self, backend: Backend, rows: Matrix, name: str) -> Matrix:
        """`rows`, scaled and then transformed by the metric."""
        if not rows.row_count:
            return Matrix(rows.data, 0, self.metric.transformed_column_count or self.column_count)
        if rows.column_count != self.column_count:
            raise ValueError(
                f"{name} has {rows.column_count} columns, but the points have {self.column_count}"
            )
        if self.scaling:
            rows = self.scaling.scale_rows(backend, rows, name)
        return self.metric.transform_points(backend, rows, name)

    def measure_unit_ball(self) -> tuple[int, float]:
        """The dimension of the unit ball, and its log volume in the original units.

        Scaling drops constant columns, and divides volumes by the other columns' spans.
        """
        spans = self.scaling.spans.get_column(0) if self.scaling else [1.0] * self.column_count
        columns = [column for column, span in enumerate(spans) if span]
        terms = [compute_log_unit_volume(len(columns), self.metric.spec.p)]
        terms += [math.log(spans[column]) for column in columns]
        terms += [-factor for factor in self.metric.get_log_volume_factors(columns)]
        return len(columns), math.fsum(terms)


def fit_space(
    backend: Backend, points: ValidatedInput, metric: Metric, scale: str | None = None
) -> tuple[FeatureSpace, Matrix]:
    """The space fitted to `points`, and the points transformed by it."""
    validate_choice(scale, "scale", (None, "minmax", "standard"))
    if scale and not metric.supports_scaling:
        raise ValueError(f"scale cannot be used with metric={metric.name!r}")
    metric.check_column_names(points.column_names, points.name)
    scaling = metric.fit(backend, points.matrix, points.name, scale)
    space = FeatureSpace(points.matrix.column_count, metric, scaling)
    return space, space.transform_points(backend, points.matrix, points.name)
