"""Workloads on whole arrays: distance matrices, selection, merging and scaling."""

from functools import partial

import numpy as np

import accel

from ..adapters import import_peer
from ..oracle import Oracle, check_close, check_equal, select_smallest
from ..records import Implementation, Workload

DTYPE_NAMES = "float32", "float64"

# From here on a matrix product is far faster than any exact sum, and no distance can be discarded.
# So the peer is the exact `cdist`, and the product's time is only shown.
MIN_PRODUCT_DIMENSIONS = 16


def make_pairwise_workload(load_data, metric, *, settings):
    points, queries = load_data(settings)
    oracle = Oracle(points, queries, metric)

    def run_accel():
        return accel.pairwise_distances(
            queries, points, metric=metric, n_jobs=settings.thread_count
        )

    def run_scipy(spatial, a, b):
        return spatial.distance.cdist(a, b, "cityblock" if metric == "manhattan" else metric)

    def run_sklearn(metrics, a, b):
        n_jobs = None if metric == "euclidean" else settings.thread_count  # BLAS is threaded.
        return metrics.pairwise_distances(a, b, metric, n_jobs=n_jobs)

    def run_faiss(faiss, a, b):
        if metric == "manhattan":
            return faiss.pairwise_distances(a, b, faiss.METRIC_L1)
        squares = faiss.pairwise_distances(a, b)
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    def run_product(_, a, b):
        squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    def make_peer(module_name, name, function, dtype):
        module, a, b = import_peer(module_name), queries.astype(dtype), points.astype(dtype)
        return Implementation(
            name, lambda _, count: function(module, a[:count], b), configuration=dtype
        )

    peers = [
        ("scipy.spatial", "SciPy", run_scipy, "float64"),
        ("sklearn.metrics", "scikit-learn", run_sklearn, "float64"),
        ("sklearn.metrics", "scikit-learn", run_sklearn, "float32"),
        ("faiss", "faiss", run_faiss, "float32"),
    ]
    alternatives = []
    if metric == "euclidean" and points.shape[1] >= MIN_PRODUCT_DIMENSIONS:
        peers, alternatives = (
            peers[:1],
            [make_peer("numpy", "NumPy's product", run_product, "float32")],
        )
    return Workload(
        Implementation.from_function("accel", run_accel),
        lambda: [make_peer(*peer) for peer in peers if import_peer(peer[0])],
        lambda output: check_equal(oracle.select_sample(output), oracle.distances, "distances"),
        len(queries),
        is_accurate=lambda output: np.allclose(output[0], oracle.distances[0], rtol=1e-2),
        alternatives=alternatives,
    )


def make_top_k_workload(value_count, k, *, settings):
    values = np.random.default_rng(0).random(value_count)

    def run_numpy(array):
        indices = np.argpartition(array, k - 1)[:k]
        return indices[np.argsort(array[indices])]

    def make_peer(dtype):
        function = partial(run_numpy, values.astype(dtype))
        return Implementation.from_function("NumPy argpartition", function, dtype)

    return Workload(
        Implementation.from_function("accel", lambda: accel.top_k(values, k)),
        lambda: list(map(make_peer, DTYPE_NAMES)),
        lambda output: check_equal(output, select_smallest(values, k), "indices"),
    )


def make_merge_workload(shard_count, query_count, k, *, settings):
    rng, shape, shard_size = np.random.default_rng(0), (query_count, k), 1_000_000
    shard_sizes = [shard_size] * shard_count
    shards = [(np.sort(rng.random(shape)), rng.integers(size, size=shape)) for size in shard_sizes]

    def run_numpy():
        distances = np.hstack([shard[0] for shard in shards])
        indices = np.hstack([shard[1] + i * shard_size for i, shard in enumerate(shards)])
        order = np.argsort(distances, axis=1)[:, :k]
        return [np.take_along_axis(array, order, axis=1) for array in (distances, indices)]

    return Workload(
        Implementation.from_function(
            "accel", lambda: accel.merge_neighbors(shards, shard_sizes, k)
        ),
        lambda: [Implementation.from_function("NumPy argsort", run_numpy)],
        lambda output: check_equal(output, run_numpy(), "neighbors"),
    )


def make_scaler_workload(load_data, class_name, *, settings):
    X, _ = load_data(settings)

    def make_implementation(name, module, dtype):
        rows, scaler_class = X.astype(dtype), getattr(module, class_name)
        return Implementation.from_function(name, lambda: scaler_class().fit_transform(rows), dtype)

    def make_peers():
        module = import_peer("sklearn.preprocessing")
        return [make_implementation("scikit-learn", module, name) for name in DTYPE_NAMES if module]

    def check_output(output):
        is_min_max = class_name == "MinMaxScaler"
        offset, scale = (X.min(0), np.ptp(X, axis=0)) if is_min_max else (X.mean(0), X.std(0))
        check_close(output[::97], (X[::97] - offset) / scale, "scaled rows", 1e-8)

    return Workload(make_implementation("accel", accel, "float64"), make_peers, check_output)
