"""The default suite, whose results docs/performance.md shows."""

from functools import partial

from .. import datasets
from ..adapters import FORCED_ALGORITHMS, AccelAuto, AccelOneCall, AccelScan, AccelTree, Scipy
from ..datasets import CategoricalData, LabeledData, SyntheticData, format_count
from ..records import Row
from ..workloads import arrays, estimators, processes, search
from ..workloads.index_memory import make_memory_workload

# These metrics transform the points during the build, so the build is timed too.
TRANSFORMED_METRICS = "cosine", "haversine", "mahalanobis"


def define_knn_row(adapter, name, target, data, k=10, metric="euclidean"):
    description = f"{data}, k={k}" + ("" if metric == "euclidean" else f", {metric}")
    phase = "query"
    if metric in TRANSFORMED_METRICS:
        description, phase = f"{description}, with the build", "build+query"
    workload = partial(search.make_knn_workload, data, k, adapter, phases=(phase,), metric=metric)
    return Row(name, description, target, workload, adapter.index_kind)


define_tree_row = partial(define_knn_row, AccelTree)
define_scan_row = partial(define_knn_row, AccelScan)


def define_first_query_row(name, target, data, k=10, metric="euclidean"):
    options = {"phases": ("build+query",), "metric": metric, "input_type": "float32"}
    workload = partial(search.make_knn_workload, data, k, AccelScan, **options)
    return Row(name, f"Build, and {data}, k={k}, {metric}, float32", target, workload, "scan")


def define_build_row(name, data_description, load_data):
    workload = partial(search.make_knn_workload, load_data, 1, phases=("build",))
    return Row(name, f"Build a tree on {data_description}", 2, workload, "tree")


def define_query_row(name, description, load_data, k):
    workload = partial(search.make_knn_workload, load_data, k)
    return Row(name, f"{description}, k={k}", 2, workload, "tree")


def define_radius_row(operation, adapter, data):
    method_name = {"radius": "query_radius", "count": "count_radius"}[operation]
    workload = partial(search.make_radius_workload, data, method_name, 30, adapter)
    description = f"{data}, {method_name}, about 30 neighbors"
    return Row(f"{operation}-{adapter.index_kind}", description, 2, workload, adapter.index_kind)


def define_self_query_row(adapter, data):
    workload = partial(search.make_self_query_workload, data, 10, adapter)
    description = f"query_self on {data}, k=10"
    return Row(f"self-{adapter.index_kind}", description, 2, workload, adapter.index_kind)


def define_single_query_row(name, input_description, uses_lists):
    data = SyntheticData("uniform", 100_000, 3, 5_000)
    workload = partial(search.make_single_query_workload, data, 5, uses_lists)
    return Row(name, f"One {input_description} per call, 100k×3, k=5", 1, workload)


def define_classifier_row(name, target, load_data, index_kind, k=5, sklearn_only=False):
    description = f"Fit and predict, k={k}" + (", against scikit-learn" if sklearn_only else "")
    workload = partial(estimators.make_classifier_workload, load_data, k, sklearn_only)
    return Row(name, description, target, workload, index_kind)


def define_weighted_mean_row(name, weights, is_regression):
    data = LabeledData(50_000, 4, 30_000)
    workload = partial(estimators.make_weighted_mean_workload, data, 10, weights, is_regression)
    operation = "regress" if is_regression else "predict_proba"
    return Row(name, f"Fit 50k×4 and {operation} 30k, k=10, {weights} weights", 2, workload)


def define_pairwise_row(name, dimensions, metric="euclidean"):
    data = SyntheticData("gaussian", 2_000, dimensions, 2_000)
    workload = partial(arrays.make_pairwise_workload, data, metric)
    return Row(name, f"pairwise_distances, 2k×2k×{dimensions}, {metric}", 2, workload)


def define_top_k_row(k):
    workload = partial(arrays.make_top_k_workload, 1_000_000, k)
    return Row(f"top-{k}", f"top_k, {k:,} of 1M", 2, workload, uses_threads=False)


def define_scaler_row(name, class_name):
    data = SyntheticData("gaussian", 200_000, 16)
    workload = partial(arrays.make_scaler_workload, data, class_name)
    return Row(name, "fit_transform on 200k×16", 2, workload)


def define_auto_row(*data_parameters):
    data = SyntheticData(*data_parameters)
    workload = partial(
        search.make_knn_workload, data, 10, AccelAuto, FORCED_ALGORITHMS, ("build+query",)
    )
    name = f"auto-{data.distribution}-{data.dimensions}d"
    return Row(name, f"Fit and {data}, k=10", 0.8, workload)


def define_ties_row(name, description, max_time_ratio, load_data):
    workload = partial(estimators.make_tie_averaging_workload, load_data, 5)
    description = f"Fit and predict with averaged ties, {description}, k=5"
    return Row(f"ties-{name}", description, round(1 / max_time_ratio, 2), workload)


def define_one_call_row(name, target, data, metric="euclidean"):
    options = {"phases": ("build+query",), "metric": metric, "input_type": "float32"}
    workload = partial(search.make_knn_workload, data, 10, AccelOneCall, **options)
    return Row(f"find-{name}", f"find_neighbors, {data}, k=10, {metric}", target, workload)


def define_memory_row(adapter, point_count, dimensions):
    data = SyntheticData("gaussian", point_count, dimensions)
    return Row(
        f"memory-{adapter.index_kind}-{dimensions}d",
        f"Memory of a {adapter.name} on {format_count(point_count)}×{dimensions}",
        1,
        partial(make_memory_workload, adapter.name, data),
        uses_threads=False,
    )


MILLION_3D = SyntheticData("uniform", 1_000_000, 3, 200_000)
UNIFORM_3D = SyntheticData("uniform", 100_000, 3, 50_000)
UNIFORM_8D = SyntheticData("uniform", 100_000, 8, 20_000)
GAUSSIAN_16D = SyntheticData("gaussian", 50_000, 16, 5_000)
GAUSSIAN_64D = SyntheticData("gaussian", 20_000, 64, 1_000)
GAUSSIAN_128D = SyntheticData("gaussian", 100_000, 128, 2_000)
GAUSSIAN_384D = SyntheticData("gaussian", 30_000, 384, 100)
GAUSSIAN_784D = SyntheticData("gaussian", 20_000, 784, 2_000)
CORRELATED_3D = SyntheticData("correlated", 100_000, 3, 50_000)
CORRELATED_64D = SyntheticData("correlated", 20_000, 64, 1_000)
SPHERICAL = SyntheticData("spherical", 100_000, 2, 50_000)

# Ordinary data on which one set of 8-bit codes cannot rank the neighbors, and its relatives.
CLIFF_DISTRIBUTIONS = ["query-sentinels", "wide-column", "distant-clusters", "zero-rows"]
CLIFF_DISTRIBUTIONS += ["sentinels", "heavy-tailed", "near-duplicates"]

ROWS = [
    define_build_row("build-1m", "1M×3 uniform", MILLION_3D._replace(query_count=1_000)),
    define_tree_row("tree-1m-k1", 5, MILLION_3D, k=1),
    define_tree_row("tree-1m-k10", 5, MILLION_3D),
    define_tree_row("tree-30k", 2.5, SyntheticData("uniform", 30_000, 3, 100_000)),
    define_build_row("lidar-build", "a LiDAR scan's even rows", datasets.load_lidar),
    define_query_row("lidar-query", "LiDAR, odd rows against even", datasets.load_lidar, 10),
    define_query_row("lidar-k1", "LiDAR, odd rows against even", datasets.load_lidar, 1),
    define_query_row("lidar-repeats", "LiDAR with duplicates", datasets.load_repeated_lidar, 1),
    define_build_row("cities-build", "the world's cities", datasets.load_cities),
    define_query_row("cities-query", "Cities, with Gaussian noise", datasets.load_cities, 1),
    define_tree_row("tree-8d", 3, UNIFORM_8D),
    define_scan_row("scan-16d", 4, GAUSSIAN_16D),
    define_scan_row("scan-128d", 3, GAUSSIAN_128D),
    define_scan_row("scan-784d", 2, GAUSSIAN_784D),
    define_classifier_row("mnist", 3, datasets.load_mnist, "scan"),
    define_classifier_row("bitmaps", 5, datasets.load_bitmaps, "scan", k=3),
    define_classifier_row("letter", 5, datasets.load_letter, "scan", sklearn_only=True),
    define_classifier_row("shuttle", 5, datasets.load_shuttle, "tree", sklearn_only=True),
    define_classifier_row("letter-any-peer", 2, datasets.load_letter, "scan"),
    define_classifier_row("shuttle-any-peer", 2, datasets.load_shuttle, "tree"),
    define_tree_row("k100-tree", 2, UNIFORM_3D._replace(query_count=10_000), k=100),
    define_tree_row("k1000-tree", 2, UNIFORM_3D._replace(query_count=1_000), k=1000),
    define_scan_row("k100-scan", 2, GAUSSIAN_64D, k=100),
    define_scan_row("k1000-scan", 2, GAUSSIAN_64D._replace(query_count=500), k=1000),
    define_radius_row("radius", AccelTree, UNIFORM_3D._replace(query_count=20_000)),
    define_radius_row("radius", AccelScan, GAUSSIAN_64D),
    define_radius_row("count", AccelTree, UNIFORM_3D._replace(query_count=20_000)),
    define_radius_row("count", AccelScan, GAUSSIAN_64D),
    define_self_query_row(AccelTree, SyntheticData("uniform", 100_000, 3)),
    define_self_query_row(AccelScan, SyntheticData("gaussian", 6_000, 64)),
    define_tree_row("manhattan-tree", 2, UNIFORM_3D, metric="manhattan"),
    define_scan_row(
        "manhattan-scan", 2, GAUSSIAN_64D._replace(query_count=300), metric="manhattan"
    ),
    define_tree_row("chebyshev-tree", 2, UNIFORM_3D, metric="chebyshev"),
    define_scan_row(
        "chebyshev-scan", 2, GAUSSIAN_64D._replace(query_count=300), metric="chebyshev"
    ),
    define_tree_row("p3-tree", 2, UNIFORM_3D._replace(query_count=10_000), metric="p3"),
    define_scan_row("p3-scan", 2, SyntheticData("gaussian", 5_000, 64, 100), metric="p3"),
    define_tree_row(
        "cosine-tree", 2, UNIFORM_3D._replace(distribution="gaussian"), metric="cosine"
    ),
    define_scan_row("cosine-scan", 2, GAUSSIAN_64D, metric="cosine"),
    define_tree_row("haversine-tree", 2, SPHERICAL, metric="haversine"),
    define_tree_row("mahalanobis-tree", 2, CORRELATED_3D, metric="mahalanobis"),
    define_scan_row("mahalanobis-scan", 2, CORRELATED_64D, metric="mahalanobis"),
    define_tree_row("clustered-tree", 2, UNIFORM_3D._replace(distribution="clustered")),
    define_scan_row("clustered-scan", 2, GAUSSIAN_64D._replace(distribution="clustered")),
    *(
        define_scan_row(f"cliff-{name}", 2, SyntheticData(name, 200_000, 64, 100))
        for name in CLIFF_DISTRIBUTIONS
    ),
    define_first_query_row("first-query", 1, SyntheticData("gaussian", 30_000, 384, 1)),
    define_first_query_row("first-100-cosine", 2, GAUSSIAN_384D, metric="cosine"),
    define_first_query_row("few-points", 1, SyntheticData("gaussian", 300, 1024, 1_000)),
    define_first_query_row("wide-k100", 1, SyntheticData("gaussian", 2_000, 512, 300), k=100),
    define_pairwise_row("pairwise-3d", 3),
    define_pairwise_row("pairwise-64d", 64),
    define_pairwise_row("pairwise-manhattan", 16, "manhattan"),
    define_top_k_row(10),
    define_top_k_row(1_000),
    Row(
        "merge",
        "merge_neighbors, 4 shards, 50k queries, k=10",
        2,
        partial(arrays.make_merge_workload, 4, 50_000, 10),
        uses_threads=False,
    ),
    define_one_call_row("one", 1, SyntheticData("gaussian", 30_000, 384, 1)),
    define_one_call_row("cosine", 2, SyntheticData("gaussian", 30_000, 384, 100), "cosine"),
    define_one_call_row("3d", 2, UNIFORM_3D._replace(query_count=20)),
    define_single_query_row("one-query-array", "array row", uses_lists=False),
    define_single_query_row("one-query-list", "list", uses_lists=True),
    Row(
        "one-row-predict",
        "One row per call to predict, 10k×4, k=5",
        30,
        partial(estimators.make_single_prediction_workload, LabeledData(10_000, 4, 100), 5),
    ),
    define_ties_row("none", "40k×12 gaussian", 1.1, LabeledData(40_000, 12, 10_000)),
    define_ties_row(
        "categories", "40k×12 of 3 levels", 1.5, CategoricalData(40_000, 12, 10_000, 3)
    ),
    define_ties_row("duplicates", "40k×6 of 3 levels", 1.5, CategoricalData(40_000, 6, 10_000, 3)),
    define_ties_row("8-values", "1M×3 of 2 levels", 1.5, CategoricalData(10**6, 3, 250_000, 2)),
    Row(
        "choose-k",
        "choose_k on 2k×8, 30 values, 5 folds",
        50,
        partial(estimators.make_choose_k_workload, LabeledData(2_000, 8, center_scale=0.7), 30, 5),
    ),
    Row(
        "edit",
        "edit on 20k×6, k=3",
        3,
        partial(estimators.make_edit_workload, LabeledData(20_000, 6, 0, 2, center_scale=0.7), 3),
    ),
    Row(
        "condense",
        "condense on 1k×6",
        50,
        partial(estimators.make_condense_workload, LabeledData(1_000, 6, 0, 2, center_scale=1)),
    ),
    define_weighted_mean_row("proba-uniform", "uniform", is_regression=False),
    define_weighted_mean_row("proba-weighted", "distance", is_regression=False),
    define_weighted_mean_row("regress-uniform", "uniform", is_regression=True),
    define_weighted_mean_row("regress-weighted", "distance", is_regression=True),
    Row(
        "density",
        f"Fit and {UNIFORM_3D}, k=10",
        2,
        partial(estimators.make_density_workload, UNIFORM_3D, 10),
        "tree",
    ),
    define_scaler_row("scale-minmax", "MinMaxScaler"),
    define_scaler_row("scale-standard", "StandardScaler"),
    Row(
        "lists",
        f"Lists in and out: build, and {UNIFORM_3D}, k=10",
        2,
        partial(
            search.make_knn_workload,
            UNIFORM_3D,
            10,
            peers=(Scipy,),
            phases=("build+query",),
            input_type="lists",
        ),
    ),
    Row("import", "import accel", 10, processes.make_import_workload, uses_threads=False),
    Row(
        "reference-tree",
        "reference.KDTree, 500 queries on 10k×3 uniform, k=5",
        1,
        partial(search.make_reference_tree_workload, SyntheticData("uniform", 10_000, 3, 500), 5),
        uses_threads=False,
    ),
    define_auto_row("uniform", 100_000, 3, 20_000),
    define_auto_row("uniform", 50_000, 8, 5_000),
    define_auto_row("gaussian", 50_000, 12, 3_000),
    define_auto_row("clustered", 50_000, 24, 3_000),
    define_auto_row("sheet", 50_000, 64, 5_000),
    define_auto_row("scales", 50_000, 32, 3_000),
    define_auto_row("gaussian", 20_000, 128, 1_000),
    Row(
        "knn-evaluate",
        "knn evaluate on letter, -k 5, as a process",
        7,
        processes.make_evaluate_workload,
    ),
    Row(
        "knn-predict",
        "knn predict on 1M rows, as a process",
        1,
        partial(processes.make_predict_workload, LabeledData(10_000, 3, 1_000_000)),
    ),
    define_memory_row(AccelTree, 1_000_000, 3),
    define_memory_row(AccelTree, 200_000, 8),
    define_memory_row(AccelScan, 200_000, 16),
    define_memory_row(AccelScan, 50_000, 128),
]
