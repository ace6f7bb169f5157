"""Indexes for the metrics whose own rows cannot prune a search. They store an embedding instead."""

from reference._core.backend import (
    Backend,
    DistanceSpec,
    IndexOptions,
    SearchRequest,
    SearchResult,
    copy_as_float64,
)
from reference._core.embedding import choose_center
from reference._core.matrix import Matrix

from .extension import allocate_matrix, get_pointer, lib, to_c_matrix, to_c_spec
from .index import ROW_MAJOR_KINDS, CIndex, remove_self
from .index_selection import select_index_kind
from .normalized_rows import NormalizedRows
from .search_job import SearchJob
from .threads import run_on_rows

PLAIN_SPEC = DistanceSpec("minkowski")


def build_c_index(
    backend: Backend, points: Matrix, spec: DistanceSpec, options: IndexOptions, n_jobs: int | None
) -> CIndex:
    if spec.embedding:
        return LinearEmbeddingIndex(backend, points, spec, options, n_jobs)
    if spec.name == "inner_product":
        return InnerProductIndex(backend, points, spec, n_jobs)
    kind = None
    if isinstance(points, NormalizedRows):
        kind = select_index_kind(backend, points, spec, options)
        # A zero vector cannot be divided by its norm, and needs a marker.
        if kind in ROW_MAJOR_KINDS and 0 not in (norms := points.compute_norms(n_jobs)).data:
            return CIndex(kind, points.source, spec, options, n_jobs, divisors=norms)
    if markers := mark_equidistant_rows(backend, points, spec, n_jobs):
        # The markers put those points at their true distance; see accel/c/metrics/registry.c.
        marked = pad_rows(backend, points)
        marked.data[points.column_count :: marked.column_count] = markers.data
        return PaddedIndex(backend, marked, spec, options, n_jobs)
    if kind is None:
        kind = select_index_kind(backend, points, spec, options)
    return CIndex(kind, points, spec, options, n_jobs)


class LinearEmbeddingIndex(CIndex):
    """It prunes with `spec.embedding` of the points, and measures the points themselves."""

    def __init__(
        self,
        backend: Backend,
        points: Matrix,
        spec: DistanceSpec,
        options: IndexOptions,
        n_jobs: int | None,
    ) -> None:
        assert spec.embedding is not None
        self.backend, self.embedding = backend, spec.embedding
        self.points = copy_as_float64(backend, points)
        self.center = Matrix.from_column(choose_center(self.points))
        self.spans = Matrix.from_column([1.0] * points.column_count)
        embedded = self.embed_rows(backend, self.points)
        kind = select_index_kind(backend, embedded, PLAIN_SPEC, options)
        super().__init__(kind, embedded, spec, options, n_jobs, exact_points=self.points)

    def embed_rows(self, backend: Backend, rows: Matrix) -> Matrix:
        centered = backend.scale_rows(rows, self.center, self.spans)
        return backend.multiply_rows(self.embedding.matrix, centered)

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.points.data.nbytes

    def get_points(self) -> Matrix:
        return self.points

    def create_job(self, queries: Matrix, request: SearchRequest) -> SearchJob:
        backend = self.backend.with_threads(request.n_jobs)
        if queries.data.format != "d":
            queries = copy_as_float64(backend, queries)
        search = SearchJob(self, self.embed_rows(backend, queries), request)
        search.job.exact_queries = search.retain_buffer(queries.data)
        return search


class PaddedIndex(CIndex):
    """Its points have a further column, in which its queries have 0."""

    def __init__(
        self,
        backend: Backend,
        padded: Matrix,
        spec: DistanceSpec,
        options: IndexOptions,
        n_jobs: int | None,
    ) -> None:
        self.backend = backend
        kind = select_index_kind(backend, padded, spec, options)
        super().__init__(kind, padded, spec, options, n_jobs)
        self.max_small_batch_size = 0  # Only a job pads the queries.

    def get_points(self) -> Matrix:
        return self.backend.transform_rows(super().get_points(), PLAIN_SPEC, self.column_count - 1)

    def create_job(self, queries: Matrix, request: SearchRequest) -> SearchJob:
        return SearchJob(
            self, pad_rows(self.backend.with_threads(request.n_jobs), queries), request
        )


class InnerProductIndex(PaddedIndex):
    """A scan of the embedding in accel/c/metrics/inner_product.c."""

    def __init__(
        self, backend: Backend, points: Matrix, spec: DistanceSpec, n_jobs: int | None
    ) -> None:
        padded = pad_rows(backend, points)
        rows = get_pointer(padded.data), padded.column_count
        run_on_rows(points.row_count, 4 * rows[1], n_jobs, lib.tk_store_squared_norms, *rows)
        self.max_norm = lib.tk_embed_product_points(*rows, points.row_count)
        # No tree is built for 0 queries, and the scan keeps `padded` instead of a copy.
        super().__init__(backend, padded, spec, IndexOptions("scan", query_count=0), n_jobs)

    def __sizeof__(self) -> int:
        kept_size = self.borrowed_points.data.nbytes if self.borrowed_points else 0
        return super().__sizeof__() + kept_size

    def create_job(self, queries: Matrix, request: SearchRequest) -> SearchJob:
        count, size = queries.row_count, self.column_count
        padded = pad_rows(self.backend.with_threads(request.n_jobs), queries)
        embedded = allocate_matrix(count, size)
        arguments = get_pointer(padded.data), size, self.max_norm, get_pointer(embedded.data)
        run_on_rows(count, 6 * size, request.n_jobs, lib.tk_embed_product_queries, *arguments)
        search = SearchJob(self, embedded, request)
        search.job.exact_queries = search.retain_buffer(padded.data)
        return search

    def run_search(self, queries: Matrix, request: SearchRequest) -> SearchResult:
        """A point may be absent from its own row, whose last neighbor then stays: it may tie."""
        k, self_start = request.k, request.self_start
        if not (k and request.include_ties) or self_start is None:
            return super().run_search(queries, request)
        result = super().run_search(queries, request._replace(k=k + 1, self_start=None))
        if not result.offsets:
            offsets = range(0, len(result.indices.data) + 1, k + 1)
            result = result._replace(offsets=Matrix.from_column(offsets, "q"))
        return remove_self(result, queries.row_count, self_start)


def pad_rows(backend: Backend, rows: Matrix) -> Matrix:
    """A float64 copy of `rows`, with a further column of zeros."""
    return backend.transform_rows(rows, PLAIN_SPEC, rows.column_count + 1)


def mark_equidistant_rows(
    backend: Backend, points: Matrix, spec: DistanceSpec, n_jobs: int | None
) -> Matrix | None:
    """1 for each point that is at one distance from all others, else 0; None if there is none."""
    metric = to_c_spec(spec)[1]
    if not lib.tk_has_equidistant_rows(metric):
        return None
    markers = allocate_matrix(points.row_count, 1)
    arguments = metric, to_c_matrix(points), get_pointer(markers.data)
    run_on_rows(points.row_count, 50, n_jobs, lib.tk_mark_equidistant_rows, *arguments)
    return markers if backend.find_out_of_range(markers, 0.0) >= 0 else None
