"""Search workloads: k nearest neighbors, radius queries and counts, batched or one per call."""

import numpy as np

import reference

from ..adapters import (
    ALL_PEERS,
    TREE_PEERS,
    AccelIndex,
    AccelTree,
    IndexConfig,
    import_peer,
    iterate_configurations,
)
from ..oracle import Oracle, check_condition
from ..records import Implementation, Workload

# With fewer queries, a peer's tree is faster without starting its threads.
MIN_PARALLEL_QUERY_COUNT = 200


def make_euclidean_transform(metric, points):
    """Return the row transform that reduces `metric` to Euclidean. A peer's time includes it."""
    if metric == "cosine":
        return lambda rows: rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    if metric == "mahalanobis":
        whitening = np.linalg.inv(np.linalg.cholesky(np.cov(points.T))).T.astype(points.dtype)
        return lambda rows: rows @ whitening
    return convert_to_unit_vectors if metric == "haversine" else lambda rows: rows


def convert_to_unit_vectors(rows):
    (cos_lat, cos_lon), (sin_lat, sin_lon) = np.cos(rows.T), np.sin(rows.T)
    return np.column_stack([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])


def extract_indices(output):
    """Return the indices from a peer's (distances, indices), which napf returns in reverse."""
    return next(array for array in output if np.asarray(array[0]).dtype.kind in "iu")


def check_lists(output):
    check_condition(all(isinstance(part, list) for part in output), "result types")


class SearchInputs:
    """Points and queries, converted to each implementation's dtype outside the timed code.

    If `input_type` is "lists", every implementation is timed from lists to lists instead.
    """

    def __init__(self, settings, points, queries, metric="euclidean", input_type="float64"):
        if input_type == "float32":
            points, queries = points.astype(input_type), queries.astype(input_type)
        self.points, self.queries, self.uses_lists = points, queries, input_type == "lists"
        self.inputs = (points.tolist(), queries.tolist()) if self.uses_lists else (points, queries)
        self.arrays_by_dtype = {}
        query_threads = 1 if len(queries) < MIN_PARALLEL_QUERY_COUNT else settings.thread_count
        self.config = IndexConfig(metric, settings.thread_count, query_threads)

    def get_arrays(self, dtype):
        if dtype not in self.arrays_by_dtype:
            self.arrays_by_dtype[dtype] = [rows.astype(dtype, copy=False) for rows in self.inputs]
        return self.arrays_by_dtype[dtype]

    def make_accel(self, adapter, run_search):
        """Return an accel implementation that runs `run_search(index, queries)`."""
        points, queries = self.inputs
        return Implementation(
            adapter.name,
            lambda index, count: run_search(
                index, queries[:count] if count < len(queries) else queries
            ),
            lambda: adapter(points, self.config),
            is_twinknn=True,
        )

    def make_peer(self, run_search, adapter, leaf_size, dtype, label):
        if issubclass(adapter, AccelIndex):
            return self.make_accel(adapter, run_search)
        points, queries = self.inputs if self.uses_lists else self.get_arrays(dtype)

        def build_index():
            rows = np.asarray(points, dtype)
            transform = make_euclidean_transform(self.config.metric, rows)
            return adapter(transform(rows), self.config, leaf_size), transform

        def run_queries(index_and_transform, count):
            index, transform = index_and_transform
            output = run_search(index, transform(np.asarray(queries[:count], dtype)))
            return [array.tolist() for array in output] if self.uses_lists else output

        return Implementation(adapter.name, run_queries, build_index, label, adapter.index_kind)

    def make_peers(self, adapters, run_search):
        """Return an implementation of `search` for each configuration of `adapters`."""
        configurations = iterate_configurations(adapters, self.points, self.config)
        return [self.make_peer(run_search, *configuration) for configuration in configurations]


def make_knn_workload(
    load_data,
    k,
    adapter=AccelTree,
    peers=ALL_PEERS,
    phases=("query",),
    alternatives=(),
    *,
    settings,
    **input_options,
):
    inputs = SearchInputs(settings, *load_data(settings), **input_options)
    oracle = Oracle(inputs.points, inputs.queries, inputs.config.metric)
    if phases == ("build",):  # Only a tree's build is comparable.
        peers = [peer for peer in peers if peer.index_kind == "tree"]

    def run_search(index, queries):
        return index.query(queries, k)

    def check_output(output):
        oracle.check_nearest(output, k)
        if inputs.uses_lists:
            check_lists(output)

    return Workload(
        inputs.make_accel(adapter, run_search),
        lambda: inputs.make_peers(peers, run_search),
        check_output,
        len(inputs.queries),
        phases,
        is_accurate=lambda output: oracle.are_indices_accurate(extract_indices(output), k),
        alternatives=[inputs.make_accel(alternative, run_search) for alternative in alternatives],
    )


def make_radius_workload(load_data, method_name, neighbor_count, adapter, *, settings):
    """Run "query_radius" or "count_radius", with about `neighbor_count` points in the radius."""
    inputs = SearchInputs(settings, *load_data(settings))
    oracle = Oracle(inputs.points, inputs.queries)
    radius = float(np.median(oracle.find_nearest_distances(neighbor_count)[:, -1]))
    check_output = oracle.check_radius if method_name == "query_radius" else oracle.check_counts
    peers = [peer for peer in ALL_PEERS if hasattr(peer, method_name)]

    def run_search(index, queries):
        return getattr(index, method_name)(queries, radius)

    return Workload(
        inputs.make_accel(adapter, run_search),
        lambda: inputs.make_peers(peers, run_search),
        lambda output: check_output(output, radius),
        len(inputs.queries),
        is_accurate=lambda output: oracle.are_counts_accurate(output, radius),
    )


def make_self_query_workload(load_data, k, adapter, *, settings):
    points, _ = load_data(settings)
    inputs, oracle = SearchInputs(settings, points, points), Oracle(points)
    return Workload(
        inputs.make_accel(adapter, lambda wrapper, _: wrapper.index.query_self(k)),
        lambda: inputs.make_peers(ALL_PEERS, lambda index, queries: index.query(queries, k + 1)),
        lambda output: oracle.check_nearest(output, k),
        len(points),
        is_accurate=lambda output: oracle.are_indices_accurate(extract_indices(output)[:, 1:], k),
    )


def make_single_query_workload(load_data, k, uses_lists=False, *, settings):
    """Run one query per call. If `uses_lists`, accel's points and queries are both lists."""
    points, queries = load_data(settings)
    config = IndexConfig("euclidean", settings.thread_count, query_threads=1)
    oracle = Oracle(points, queries)

    def make_implementation(adapter, leaf_size=None, dtype=np.float64, label=""):
        passes_lists = uses_lists and adapter.accepts_lists
        indexed_points = points.tolist() if passes_lists else points.astype(dtype)
        rows = queries if adapter.accepts_1d_query else queries[:, None]
        rows = rows.tolist() if uses_lists else list(rows.astype(dtype))

        def run_queries(index, count):
            query = index.query
            if uses_lists and not passes_lists:
                return [query(np.array(row, dtype), k) for row in rows[:count]]
            return [query(row, k) for row in rows[:count]]

        return Implementation(
            adapter.name, run_queries, lambda: adapter(indexed_points, config, leaf_size), label
        )

    def check_output(outputs):
        oracle.check_nearest(list(zip(*outputs)), k)
        if uses_lists:
            check_lists(outputs[0])

    configurations = iterate_configurations(TREE_PEERS, points, config)
    return Workload(
        make_implementation(AccelTree),
        lambda: [make_implementation(*configuration) for configuration in configurations],
        check_output,
        len(queries),
        is_accurate=lambda outputs: oracle.are_indices_accurate(
            list(map(extract_indices, outputs)), k
        ),
        call_count=len(queries),
    )


def make_reference_tree_workload(load_data, k, *, settings):
    """Compare `reference.KDTree` with the pure-Python `kdtree` package."""
    points, queries = load_data(settings)
    oracle = Oracle(points, queries)
    points, queries = points.tolist(), queries.tolist()
    subject = Implementation(
        "reference", lambda tree, _: tree.query(queries, k), lambda: reference.KDTree(points)
    )
    peer = Implementation(
        "kdtree",
        lambda tree, _: [tree.search_knn(query, k) for query in queries],
        lambda: import_peer("kdtree").create(points),
    )
    return Workload(
        subject,
        lambda: [peer] if import_peer("kdtree") else [],
        lambda output: oracle.check_nearest(output, k),
        phases=("build", "query"),
    )
