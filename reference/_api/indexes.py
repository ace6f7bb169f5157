"""`KDTree` and `LinearScan`."""

import sys
from functools import cached_property
from typing import Any, overload

from .._core.arguments import validate_choice, validate_integer, validate_leaf_size, validate_n_jobs
from .._core.backend import IndexOptions, SearchRequest
from .._core.metrics import MetricName, MetricParams, create_metric
from .._core.search import Searcher, convert_result, validate_radius
from .._core.space import fit_space
from .._core.validation import ValidatedInput, check_column_order, validate_input, validate_points
from .binding import BackendBound, rename_inherited_methods
from .hints import Array, FlatLists, Floats, Ints, Lists, Objects, Row, Rows, Table
lazy from .._core.embedding import embed_points
lazy from .._core.python_index import AXIS_RULES, make_distance_function
lazy from ..kd_tree_refinements import Node, RefinedTree
lazy from .tracing import TextbookTree, Trace


class Index(BackendBound):
    """The methods of both indexes.

    Results are arrays if the points or the queries are an array or a data frame, and otherwise
    lists. One flat point in place of `queries` gives one flat row.
    """

    def __init__(
        self,
        points: Table,
        metric: MetricName,
        p: float,
        metric_params: MetricParams,
        n_jobs: int | None,
        options: IndexOptions,
    ) -> None:
        self._n_jobs = validate_n_jobs(n_jobs)
        backend = self._backend.with_threads(self._n_jobs)
        rows = validate_points(backend, points, "points")
        self._output, self._column_names = rows.output, rows.column_names
        unfitted_metric = create_metric(metric, p, metric_params, rows.output)
        if options.algorithm == "tree":
            unfitted_metric.check_tree_support()
        self._searcher = Searcher(backend, *fit_space(backend, rows, unfitted_metric), options)

    def __len__(self) -> int:
        return self._searcher.point_count

    def __sizeof__(self) -> int:
        return super().__sizeof__() + sys.getsizeof(self._searcher.index)

    def __repr__(self) -> str:
        column_count = self._searcher.space.column_count
        return f"<{type(self).__name__}: {len(self)} points, {column_count} columns>"

    def _validate_queries(self, queries: Any, name: str = "queries") -> ValidatedInput:
        rows = validate_input(self._searcher.backend, queries, name, output=self._output)
        check_column_order(rows, self._column_names)
        self._searcher.space.metric.check_column_names(rows.column_names, rows.name)
        return rows

    @overload
    def query(self, queries: Array, k: int = 1) -> tuple[Floats, Ints]: ...
    @overload
    def query(self, queries: Row, k: int = 1) -> FlatLists: ...
    @overload
    def query(self, queries: Rows, k: int = 1) -> Lists: ...
    def query(self, queries: Any, k: int = 1) -> Any:
        """Return (distances, indices) of the `k` nearest points to each of `queries`.

        Each row is ordered by (distance, index).
        """
        searcher = self._searcher
        if found := searcher.search_plain_rows(queries, k, self._output.is_array, True):
            return found
        rows = self._validate_queries(queries)
        request = SearchRequest(k=searcher.validate_k(k, "k", rows), n_jobs=self._n_jobs)
        return convert_result(
            searcher.run_search(rows, request, rows.output), rows.output, rows.is_flat
        )

    @overload
    def query_radius(self, queries: Array, r: float) -> tuple[Objects, Objects]: ...
    @overload
    def query_radius(self, queries: Row, r: float) -> FlatLists: ...
    @overload
    def query_radius(self, queries: Rows, r: float) -> Lists: ...
    def query_radius(self, queries: Any, r: float) -> Any:
        """Return (distances, indices) of the points at distance `r` or less from each of `queries`.

        Rows vary in length, and each is ordered by (distance, index).
        """
        rows = self._validate_queries(queries)
        radii = validate_radius(r, "r", self._searcher.space.metric)
        request = SearchRequest(radii=radii, n_jobs=self._n_jobs)
        result = self._searcher.run_search(rows, request, rows.output)
        return convert_result(result, rows.output, rows.is_flat)

    @overload
    def count_radius(self, queries: Array, r: float) -> Ints: ...
    @overload
    def count_radius(self, queries: Row, r: float) -> int: ...
    @overload
    def count_radius(self, queries: Rows, r: float) -> list[int]: ...
    def count_radius(self, queries: Any, r: float) -> Any:
        """Return the number of points within `r` of each of `queries`, without storing them."""
        rows = self._validate_queries(queries)
        radii = validate_radius(r, "r", self._searcher.space.metric)
        request = SearchRequest(radii=radii, n_jobs=self._n_jobs)
        counts = self._searcher.count_neighbors(rows, request)
        return counts.data[0] if rows.is_flat else rows.output.convert_vector(counts)

    def query_self(self, k: int) -> tuple[Any, Any]:
        """Return (distances, indices) of the `k` nearest other points to each indexed point."""
        request = SearchRequest(k=self._searcher.validate_k(k, "k", None), n_jobs=self._n_jobs)
        return convert_result(self._searcher.run_search(None, request, self._output), self._output)


@rename_inherited_methods
class LinearScan(Index):
    """An index that considers every point. It suits many dimensions, and takes any metric.

    Args:
        points: The rows to index. They are copied.
        metric, p, metric_params: The distance, as for `distance`.
        n_jobs: The number of threads. None is all the cores that the process may use.
    """

    def __init__(
        self,
        points: Table,
        *,
        metric: MetricName = "minkowski",
        p: float = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(points, metric, p, metric_params, n_jobs, IndexOptions("scan"))


@rename_inherited_methods
class KDTree(Index):
    """An index that prunes distant regions of space; see `kd_tree.py`. It suits few dimensions.

    Args:
        points: The rows to index. They are copied.
        metric, p, metric_params: The distance, as for `distance`.
        leaf_size, split: The most points in a leaf, and the rule for the split axis ("cycle" or
            "variance"). They change the speed, never the result.
        n_jobs: The number of threads. None is all the cores that the process may use.
    """

    def __init__(
        self,
        points: Table,
        *,
        metric: MetricName = "minkowski",
        p: float = 2,
        metric_params: MetricParams = None,
        leaf_size: int | None = None,
        split: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        validate_choice(split, "split", AXIS_RULES)
        options = IndexOptions("tree", validate_leaf_size(leaf_size), split)
        super().__init__(points, metric, p, metric_params, n_jobs, options)

    @cached_property
    def root(self) -> Node | None:
        """The root of the textbook tree over the points, as transformed by the metric."""
        searcher = self._searcher
        _, leaf_size, split, _ = searcher.options
        points = embed_points(searcher.index.get_points().to_rows(), searcher.space.metric.spec)
        compute_distance = make_distance_function(searcher.space.metric.spec)
        return RefinedTree(points, compute_distance, abs, leaf_size or 1, AXIS_RULES[split]).root

    @cached_property
    def _textbook_tree(self) -> TextbookTree:
        return TextbookTree(self._searcher)

    def __getstate__(self) -> dict[str, Any]:
        """The cached trees are not pickled."""
        cached_names = ("root", "_textbook_tree")
        return {name: value for name, value in vars(self).items() if name not in cached_names}

    def trace_query(self, query: Array | Row, k: int = 1) -> Trace:
        """Return the steps of the search in `kd_tree.py` for the `k` nearest to the point `query`.

        The result prints as a table. Its tree has one point per node, whatever `leaf_size` is.
        """
        rows = self._validate_queries(query, "query")
        if rows.matrix.row_count != 1:
            raise ValueError(f"query must be one point, not {rows.matrix.row_count} rows")
        k = self._searcher.validate_k(k, "k", rows)
        return self._textbook_tree.trace_query(rows.matrix, k)

    def format_tree(self, max_depth: int | None = None) -> str:
        """Return the tree that `trace_query` searches, as indented text down to `max_depth`.

        The root has depth 0. None is the whole of a tree of up to 127 points, and otherwise 4.
        """
        if max_depth is not None:
            max_depth = validate_integer(max_depth, "max_depth", 0)
        return self._textbook_tree.format_nodes(max_depth)
