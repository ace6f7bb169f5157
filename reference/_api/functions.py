"""`distance`, `pairwise_distances`, `find_neighbors` and `top_k`."""

from collections.abc import Iterable
from typing import Any, overload

from .._core import limits
from .._core.arguments import validate_count, validate_n_jobs
from .._core.backend import Backend, IndexOptions, SearchRequest
from .._core.column_names import check_name_order
from .._core.metrics import MetricName, MetricParams, create_metric
from .._core.search import Searcher, convert_result
from .._core.space import fit_space
from .._core.validation import (
    check_column_order,
    check_is_table,
    validate_input,
    validate_points,
    validate_vector,
)
from .binding import bind_backend
from .hints import Array, FlatLists, Floats, Ints, Lists, Row, Rows, Table


@bind_backend
def distance(
    backend: Backend,
    a: Array | Row,
    b: Array | Row,
    *,
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
) -> float:
    """Return the distance between the flat points `a` and `b`, exactly as every index reports it.

    Args:
        metric: "minkowski", "euclidean", "manhattan", "chebyshev", "mahalanobis", "cosine",
            "haversine", "inner_product", or a function of two points.
        p: The power of the Minkowski distance, at least 1.
        metric_params: For "mahalanobis", the covariance "V" or its inverse "VI"; for a function,
            its keyword arguments.
    """
    first, second = points = validate_input(backend, a, "a"), validate_input(backend, b, "b")
    for point in points:
        if not point.is_flat:
            raise ValueError(f"{point.name} must be one point: a flat row of at least one number")
    if first.matrix.column_count != second.matrix.column_count:
        raise ValueError(
            f"b has {second.matrix.column_count} columns, but a has {first.matrix.column_count}"
        )
    check_name_order(second.column_names, first.column_names, "b", "a's")
    unfitted_metric = create_metric(metric, p, metric_params, first.output)
    if unfitted_metric.needs_training_points:
        keys = " or ".join(map(repr, unfitted_metric.get_parameter_names(unfitted_metric.name)))
        raise ValueError(f"metric_params must have {keys} for a {metric} distance of two points")
    unfitted_metric.check_column_names(second.column_names, second.name)
    space, row = fit_space(backend, first, unfitted_metric)
    column = space.transform_points(backend, second.matrix, "b")
    return float(backend.compute_distances(row, column, space.metric.spec).data[0])


@overload
def pairwise_distances(A: Array, B: Table | None = None, **options: Any) -> Floats: ...
@overload
def pairwise_distances(A: Rows, B: Array, **options: Any) -> Floats: ...
@overload
def pairwise_distances(A: Rows, B: Rows | None = None, **options: Any) -> list[list[float]]: ...
@bind_backend  # type: ignore[misc]
def pairwise_distances(
    backend: Backend,
    A: Table,
    B: Table | None = None,
    *,
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
    n_jobs: int | None = None,
) -> Any:
    """Return a row for each point of `A`, with its distance to each point of `B` (by default, `A`).

    `metric`, `p` and `metric_params` are as for `distance`; a covariance that is not given is
    fitted to `B`. `n_jobs` is the number of threads.
    """
    backend = backend.with_threads(validate_n_jobs(n_jobs))
    if B is None:
        queries = points = validate_points(backend, A, "A")
    else:
        points = validate_points(backend, B, "B")
        queries = validate_input(backend, A, "A", output=points.output)
        check_is_table(queries)
        check_column_order(queries, points.column_names)
    output = queries.output
    unfitted_metric = create_metric(metric, p, metric_params, output)
    unfitted_metric.check_column_names(queries.column_names, queries.name)
    value_count = queries.matrix.row_count * points.matrix.row_count
    limits.check_memory_limit(value_count, output.bytes_per_value)
    space, columns = fit_space(backend, points, unfitted_metric)
    rows = columns if B is None else space.transform_points(backend, queries.matrix, "A")
    return output.convert_table(backend.compute_distances(rows, columns, space.metric.spec))


@overload
def find_neighbors(
    points: Array, queries: Table | Row, k: int = 1, **options: Any
) -> tuple[Floats, Ints]: ...
@overload
def find_neighbors(
    points: Rows, queries: Array, k: int = 1, **options: Any
) -> tuple[Floats, Ints]: ...
@overload
def find_neighbors(points: Rows, queries: Row, k: int = 1, **options: Any) -> FlatLists: ...
@overload
def find_neighbors(points: Rows, queries: Rows, k: int = 1, **options: Any) -> Lists: ...
@bind_backend  # type: ignore[misc]
def find_neighbors(
    backend: Backend,
    points: Table,
    queries: Table | Row,
    k: int = 1,
    *,
    metric: MetricName = "minkowski",
    p: float = 2,
    metric_params: MetricParams = None,
    n_jobs: int | None = None,
) -> Any:
    """Return (distances, indices) of the `k` nearest of `points` to each of `queries`.

    It equals `LinearScan(points, ...).query(queries, k)`, but builds only what these queries repay.
    `metric`, `p` and `metric_params` are as for `distance`. `n_jobs` is the number of threads.
    """
    n_jobs = validate_n_jobs(n_jobs)
    backend = backend.with_threads(n_jobs)
    point_rows = validate_points(backend, points, "points")
    query_rows = validate_input(backend, queries, "queries", output=point_rows.output)
    check_column_order(query_rows, point_rows.column_names)
    k = validate_count(k, "k", point_rows.matrix.row_count, "points")
    unfitted_metric = create_metric(metric, p, metric_params, point_rows.output)
    unfitted_metric.check_column_names(query_rows.column_names, query_rows.name)
    options = IndexOptions("auto", query_count=query_rows.matrix.row_count)
    searcher = Searcher(backend, *fit_space(backend, point_rows, unfitted_metric), options)
    result = searcher.run_search(query_rows, SearchRequest(k=k, n_jobs=n_jobs), query_rows.output)
    return convert_result(result, query_rows.output, query_rows.is_flat)


@overload
def top_k(values: Array, k: int) -> Ints: ...
@overload
def top_k(values: Iterable[float], k: int) -> list[int]: ...
@bind_backend
def top_k(backend: Backend, values: Any, k: int) -> Any:
    """Return the indices of the `k` smallest of `values`, ordered by (value, index)."""
    vector = validate_vector(backend, values, "values")
    k = validate_count(k, "k", vector.matrix.row_count, "values")
    return vector.output.convert_vector(backend.select_top_k(vector.matrix, k))
