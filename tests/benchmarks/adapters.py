"""Adapters that give every library's index one interface.

`query` returns (distances, indices). A peer may return squared distances. Its `query_radius`
returns only indices, although it also computes sorted distances if it can.
"""

from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from .oracle import MINKOWSKI_POWERS

LEAF_SIZES = 16, 32, 64, 8


@cache
def import_peer(module_name):
    """Return the module, or None if it is not installed."""
    if not find_spec(module_name.partition(".")[0]):
        return None
    if module_name == "faiss" and (neighbors := import_peer("sklearn.neighbors")):
        # scikit-learn's brute force limits to one thread each BLAS loaded before its first search.
        # Limiting faiss's would also limit their shared OpenMP runtime, and so scikit-learn.
        neighbors.NearestNeighbors(algorithm="brute").fit(np.eye(9)).kneighbors()
    return import_module(module_name)


@dataclass(frozen=True)
class IndexConfig:
    metric: str
    build_threads: int
    query_threads: int  # For peers that configure the two separately.

    @property
    def p(self):
        return MINKOWSKI_POWERS.get(self.metric, 2)  # Peers get other metrics as Euclidean.


def get_metric_options(metric):
    return {"p": 3} if metric == "p3" else {"metric": metric}


class IndexAdapter:
    """An index on `points`. The class attributes declare what the library supports."""

    index_kind = "tree"
    powers = (1, 2)
    leaf_sizes = (None,)
    dtypes = (np.float32, np.float64)
    max_dimensions = np.inf
    accepts_1d_query = accepts_lists = False

    def __init__(self, points, config, leaf_size=None):
        self.config, self.query_threads = config, config.query_threads
        self.index = self.build_index(import_peer(self.module_name), points, leaf_size)

    def reduce_radius(self, radius):
        return radius * radius if self.config.p == 2 else radius


class AccelIndex(IndexAdapter):
    module_name = "accel"
    dtypes = (np.float64,)
    accepts_1d_query = accepts_lists = True

    def build_index(self, accel, points, leaf_size):
        options = get_metric_options(self.config.metric)
        return getattr(accel, self.name)(points, n_jobs=self.config.build_threads, **options)

    def query(self, queries, k):
        return self.index.query(queries, k)

    def query_radius(self, queries, radius):
        return self.index.query_radius(queries, radius)

    def count_radius(self, queries, radius):
        return self.index.count_radius(queries, radius)


class AccelTree(AccelIndex):
    name = "KDTree"


class AccelScan(AccelIndex):
    name = "LinearScan"
    index_kind = "scan"


class AccelAuto(AccelIndex):
    name = algorithm = "auto"

    def build_index(self, accel, points, leaf_size):
        options = get_metric_options(self.config.metric) | {"algorithm": self.algorithm}
        return accel.NearestNeighbors(n_jobs=self.config.build_threads, **options).fit(points)

    def query(self, queries, k):
        return self.index.kneighbors(queries, k)


class AccelOneCall(AccelIndex):
    name = "find_neighbors"

    def build_index(self, accel, points, leaf_size):
        options = get_metric_options(self.config.metric)
        return partial(accel.find_neighbors, points, n_jobs=self.config.build_threads, **options)

    def query(self, queries, k):
        return self.index(queries, k)


class AccelForcedTree(AccelAuto):
    name = "accel kd_tree"
    algorithm = "kd_tree"


class AccelForcedScan(AccelAuto):
    name = "accel brute"
    algorithm = "brute"


class Pykdtree(IndexAdapter):
    name = "pykdtree"
    module_name = "pykdtree.kdtree"
    powers = (2,)
    leaf_sizes = LEAF_SIZES
    max_dimensions = 127

    def build_index(self, pykdtree, points, leaf_size):
        return pykdtree.KDTree(points, leafsize=leaf_size)

    def query(self, queries, k):
        return self.index.query(queries, k, sqr_dists=True)


class Flannrust(IndexAdapter):
    name = module_name = "flannrust"
    leaf_sizes = LEAF_SIZES
    accepts_1d_query = True

    def build_index(self, flannrust, points, leaf_size):
        return flannrust.KDTree(points, leaf_size, f"l{self.config.p}", self.config.build_threads)

    def query(self, queries, k):
        return self.index.query(queries, k, workers=self.query_threads)

    def query_radius(self, queries, radius):
        return self.index.query_radius(
            queries, self.reduce_radius(radius), workers=self.query_threads
        )[0]


class Napf(IndexAdapter):
    name = module_name = "napf"
    leaf_sizes = LEAF_SIZES

    def build_index(self, napf, points, leaf_size):
        return napf.KDT(points, self.config.p, leaf_size, self.config.build_threads)

    def query(self, queries, k):
        return self.index.knn_search(queries, k, self.query_threads)

    def query_radius(self, queries, radius):
        return self.index.radius_search(
            queries, self.reduce_radius(radius), True, self.query_threads
        )[0]

    def count_radius(self, queries, radius):
        return list(
            map(len, self.index.query_ball_point(queries, self.reduce_radius(radius), False))
        )


class Pynanoflann(IndexAdapter):
    name = module_name = "pynanoflann"
    leaf_sizes = LEAF_SIZES

    def build_index(self, pynanoflann, points, leaf_size):
        tree = pynanoflann.KDTree(leaf_size=leaf_size, metric=f"l{self.config.p}")
        tree.fit(points)
        return tree

    def query(self, queries, k):
        return self.index.kneighbors(queries, k, self.query_threads)

    def query_radius(self, queries, radius):
        return self.index.radius_neighbors(queries, radius, n_jobs=self.query_threads)[1]


class Scipy(IndexAdapter):
    name = "SciPy"
    module_name = "scipy.spatial"
    powers = tuple(MINKOWSKI_POWERS.values())
    leaf_sizes = LEAF_SIZES
    dtypes = (np.float64,)
    accepts_1d_query = accepts_lists = True

    def build_index(self, spatial, points, leaf_size):
        return spatial.cKDTree(points, leaf_size, balanced_tree=False, compact_nodes=False)

    def query(self, queries, k):
        return self.index.query(queries, k, p=self.config.p, workers=self.query_threads)

    def query_radius(self, queries, radius, **options):
        return self.index.query_ball_point(
            queries, radius, self.config.p, workers=self.query_threads, **options
        )

    def count_radius(self, queries, radius):
        return self.query_radius(queries, radius, return_length=True)


class Faiss(IndexAdapter):
    name = "faiss with BLAS"
    module_name = "faiss"
    index_kind = "scan"
    powers = (2,)
    dtypes = (np.float32,)
    min_blas_batch_size = 1

    def build_index(self, faiss, points, leaf_size):
        metric_types = {1: faiss.METRIC_L1, 2: faiss.METRIC_L2, np.inf: faiss.METRIC_Linf}
        index = faiss.IndexFlat(points.shape[1], metric_types.get(self.config.p, faiss.METRIC_Lp))
        index.metric_arg = self.config.p
        index.add(points)
        return index

    def configure_index(self):
        import_peer("faiss").cvar.distance_compute_blas_threshold = self.min_blas_batch_size
        return self.index

    def query(self, queries, k):
        return self.configure_index().search(queries, k)

    def query_radius(self, queries, radius):
        offsets, _, indices = self.configure_index().range_search(
            queries, self.reduce_radius(radius)
        )
        return np.split(indices, offsets[1:-1].astype(int))

    def count_radius(self, queries, radius):
        return np.diff(self.configure_index().range_search(queries, self.reduce_radius(radius))[0])


class FaissWithoutBlas(Faiss):
    name = "faiss without BLAS"
    powers = Scipy.powers
    min_blas_batch_size = 2**31 - 1


class SklearnScan(IndexAdapter):
    name = "scikit-learn brute"
    module_name = "sklearn.neighbors"
    index_kind = "scan"
    algorithm = "brute"
    powers = Scipy.powers

    @classmethod
    def get_options(cls, config, leaf_size):
        options = {
            "algorithm": cls.algorithm,
            "leaf_size": leaf_size or 30,
            "n_jobs": config.query_threads,
        }
        return options | get_metric_options(
            config.metric if config.metric in MINKOWSKI_POWERS else "euclidean"
        )

    def build_index(self, neighbors, points, leaf_size):
        return neighbors.NearestNeighbors(**self.get_options(self.config, leaf_size)).fit(points)

    def query(self, queries, k):
        return self.index.kneighbors(queries, k)

    def query_radius(self, queries, radius):
        return self.index.radius_neighbors(queries, radius, sort_results=True)[1]


class SklearnTree(SklearnScan):
    name = "scikit-learn kd_tree"
    index_kind = "tree"
    algorithm = "kd_tree"
    leaf_sizes = (30, 15, 60)
    dtypes = (np.float64,)


class SklearnBallTree(SklearnTree):
    name = "scikit-learn ball_tree"
    algorithm = "ball_tree"


class IntelexScan(SklearnScan):
    name = "scikit-learn-intelex brute"
    module_name = "sklearnex.neighbors"


class IntelexTree(IntelexScan):
    name = "scikit-learn-intelex kd_tree"
    index_kind = "tree"
    algorithm = "kd_tree"
    powers = (2,)


TREE_PEERS = (Pykdtree, Flannrust, Napf, Pynanoflann, Scipy)
SKLEARN_PEERS = (SklearnTree, SklearnBallTree, SklearnScan)
ALL_PEERS = (*TREE_PEERS, SklearnTree, Faiss, IntelexScan, SklearnScan, FaissWithoutBlas)
FORCED_ALGORITHMS = (AccelForcedTree, AccelForcedScan)


def iterate_configurations(adapters, points, config):
    """Yield (adapter, leaf_size, dtype, label) for usable `adapters`, likeliest fastest first."""
    dimensions = points.shape[1]
    preferred_kind = "tree" if dimensions <= 10 else "scan"
    has_napf = Napf in adapters and config.p in Napf.powers and import_peer(Napf.module_name)
    for adapter in sorted(adapters, key=lambda adapter: adapter.index_kind != preferred_kind):
        # On large inputs, scikit-learn's tree is slower than napf's, and expensive to sample.
        is_dominated = adapter is SklearnTree and has_napf and points.size > 2e5
        is_supported = config.p in adapter.powers and dimensions <= adapter.max_dimensions
        if is_supported and not is_dominated and import_peer(adapter.module_name):
            for dtype in adapter.dtypes:
                for leaf_size in adapter.leaf_sizes:
                    label = np.dtype(dtype).name + (f", leaf {leaf_size}" if leaf_size else "")
                    yield adapter, leaf_size, dtype, label
