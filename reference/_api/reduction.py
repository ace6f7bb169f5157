"""`edit` and `condense`; see `reduction.py`."""

from typing import Any, overload

from .._core.arguments import validate_n_jobs
from .._core.backend import Backend, IndexOptions
from .._core.labels import encode_labels
from .._core.matrix import Matrix
from .._core.metrics import MetricName, MetricParams, create_metric
from .._core.prediction import PredictOptions, Predictor, build_predictor, validate_distance_ties
from .._core.space import fit_space
from .._core.targets import ClassificationTargets, weight_classes
from .._core.validation import validate_points
from .base import get_fitted_model, set_fitted_model
from .binding import bind_backend
from .classifier import KNeighborsClassifier
from .hints import Array, Ints, Rows, Table
lazy from ..reduction import find_correct_rows


@overload
def edit(X: Array, y: Any, k: int = 3, **options: Any) -> Ints: ...
@overload
def edit(X: Rows, y: Any, k: int = 3, **options: Any) -> list[int]: ...
@bind_backend  # type: ignore[misc]
def edit(
    backend: Backend,
    X: Table,
    y: Any,
    k: int = 3,
    *,
    distance_ties: str = "average",
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
    n_jobs: int | None = None,
    scale: str | None = None,
) -> Any:
    """Return the indices of the rows of `X` whose label in `y` their `k` nearest others predict.

    This is Wilson's rule. The other parameters are as for `KNeighborsClassifier`.
    """
    options = PredictOptions(
        average_ties=validate_distance_ties(distance_ties), n_jobs=validate_n_jobs(n_jobs)
    )
    backend = backend.with_threads(options.n_jobs)
    points = validate_points(backend, X, "X")
    labels = encode_labels(y, points.matrix.row_count)
    unfitted_metric = create_metric(metric, p, metric_params, points.output)
    space, rows = fit_space(backend, points, unfitted_metric, scale)
    predictor = build_predictor(backend, space, rows, IndexOptions("auto"), weight_classes(labels))
    return points.output.convert_vector(edit_rows(predictor, k, options))


@overload
def condense(X: Array, y: Any, **options: Any) -> Ints: ...
@overload
def condense(X: Rows, y: Any, **options: Any) -> list[int]: ...
@bind_backend  # type: ignore[misc]
def condense(
    backend: Backend,
    X: Table,
    y: Any,
    *,
    distance_ties: str = "average",
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
    n_jobs: int | None = None,
    scale: str | None = None,
) -> Any:
    """Return the indices of a subset of `X` from which 1-NN predicts the other labels in `y`.

    This is Hart's rule. The other parameters are as for `KNeighborsClassifier`.
    """
    backend = backend.with_threads(validate_n_jobs(n_jobs))
    points = validate_points(backend, X, "X")
    labels = encode_labels(y, points.matrix.row_count)
    average_ties = validate_distance_ties(distance_ties)
    unfitted_metric = create_metric(metric, p, metric_params, points.output)
    space, rows = fit_space(backend, points, unfitted_metric, scale)
    kept_rows = backend.condense_rows(rows, labels.class_indices, space.metric.spec, average_ties)
    return points.output.convert_vector(kept_rows)


def edit_rows(
    predictor: Predictor[ClassificationTargets], k: Any, options: PredictOptions
) -> Matrix:
    predictions = predictor.predict(None, predictor.searcher.validate_k(k, "k", None), options)
    return Matrix.from_column(
        find_correct_rows(predictor.targets.values.data, predictions.data), "q"
    )


def reduce_classifier(classifier: KNeighborsClassifier, method: str, k: int) -> list[int]:
    """Apply "edit" or "condense" to `classifier`, in its own feature space; return the rows kept.

    If none would be kept, it is left unchanged.
    """
    model = get_fitted_model(classifier)
    assert model.predictor is not None
    searcher, targets = model.searcher, model.predictor.targets
    backend, points = searcher.backend, searcher.index.get_points()
    average_ties = validate_distance_ties(classifier.distance_ties)
    if method == "edit" and searcher.point_count > 1:
        unweighted = Predictor(
            searcher, weight_classes(targets.labels), model.predictor.has_many_duplicates
        )
        options = PredictOptions(average_ties=average_ties, n_jobs=classifier.n_jobs)
        rows = edit_rows(unweighted, min(k, searcher.point_count - 1), options)
    else:
        rows = backend.condense_rows(
            points, targets.values, searcher.space.metric.spec, average_ties
        )
    if rows.row_count:
        points, targets = backend.take_rows(points, rows), targets.take_rows(backend, rows)
        predictor = build_predictor(backend, searcher.space, points, searcher.options, targets)
        set_fitted_model(
            classifier, model._replace(searcher=predictor.searcher, predictor=predictor)
        )
    return rows.get_column(0)
