"""Workloads for the estimators, cross-validation and training set reduction."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

import accel

from ..adapters import (
    ALL_PEERS,
    SKLEARN_PEERS,
    IndexConfig,
    IntelexScan,
    IntelexTree,
    import_peer,
    iterate_configurations,
)
from ..oracle import (
    Oracle,
    check_close,
    check_equal,
    compute_distances,
    count_votes,
    predict_majority,
    select_smallest,
)
from ..records import Implementation, Workload
from .search import SearchInputs, extract_indices

ESTIMATOR_PEERS = (*SKLEARN_PEERS, IntelexScan, IntelexTree)


@dataclass
class EstimatorTask:
    """Fit the estimator `class_name` on `X` and `y`, and call `method_name` on `queries`."""

    class_name: str
    method_name: str
    X: np.ndarray
    y: np.ndarray | None
    queries: np.ndarray
    options: dict
    one_row_per_call: bool = False

    def make_implementation(self, name, module, options, dtype, *attributes):
        X, queries = self.X.astype(dtype, copy=False), self.queries.astype(dtype, copy=False)
        estimator_class = getattr(module, self.class_name)

        def fit_model():
            return estimator_class(**options, **self.options).fit(X, self.y)

        def run_queries(model, count):
            method = getattr(model, self.method_name)
            if self.one_row_per_call:
                return [method(row) for row in queries[:count, None]]
            return method(queries[:count])

        return Implementation(name, run_queries, fit_model, *attributes)

    def make_accel(self, thread_count):
        return self.make_implementation("accel", accel, {"n_jobs": thread_count}, self.X.dtype)

    def make_peers(self, adapters, thread_count):
        config = IndexConfig("euclidean", thread_count, thread_count)
        return [
            self.make_implementation(
                adapter.name,
                import_peer(adapter.module_name),
                adapter.get_options(config, leaf_size),
                dtype,
                label,
                adapter.index_kind,
            )
            for adapter, leaf_size, dtype, label in iterate_configurations(adapters, self.X, config)
        ]

    def make_workload(self, settings, make_peers, check_output):
        """Return a workload that times fitting and querying together."""
        subject = self.make_accel(settings.thread_count)
        return Workload(subject, make_peers, check_output, len(self.queries), ("build+query",))


def make_classifier_workload(load_data, k, sklearn_only, *, settings):
    """Fit and predict. Unless `sklearn_only`, the peers include indexes with a vote in NumPy."""
    X, y, queries = load_data(settings)
    task = EstimatorTask("KNeighborsClassifier", "predict", X, y, queries, {"n_neighbors": k})

    def search_and_vote(index, rows):
        return predict_majority(y, extract_indices(index.query(rows, k)))

    def make_peers():
        if sklearn_only:
            return task.make_peers(SKLEARN_PEERS, settings.thread_count)
        adapters = [adapter for adapter in ALL_PEERS if adapter not in ESTIMATOR_PEERS]
        index_peers = SearchInputs(settings, X, queries).make_peers(adapters, search_and_vote)
        return index_peers + task.make_peers(ESTIMATOR_PEERS, settings.thread_count)

    check_output = partial(Oracle(X, queries).check_predictions, y=y, k=k)
    return task.make_workload(settings, make_peers, check_output)


def make_tie_averaging_workload(load_data, k, *, settings):
    """Fit and predict with averaged ties, against `distance_ties="first"`."""
    X, y, queries = load_data(settings)
    task = EstimatorTask("KNeighborsClassifier", "predict", X, y, queries, {"n_neighbors": k})
    options = {"distance_ties": "first", "n_jobs": settings.thread_count}
    return task.make_workload(
        settings,
        lambda: [task.make_implementation('our "first"', accel, options, X.dtype)],
        partial(Oracle(X, queries).check_predictions, y=y, k=k),
    )


def make_weighted_mean_workload(load_data, k, weights, is_regression, *, settings):
    """Fit, then call a regressor's `predict` or a classifier's `predict_proba`."""
    X, y, queries = load_data(settings)
    oracle, options = Oracle(X, queries), {"n_neighbors": k, "weights": weights}
    if is_regression:
        task = EstimatorTask("KNeighborsRegressor", "predict", X, y + X[:, 0], queries, options)
    else:
        task = EstimatorTask("KNeighborsClassifier", "predict_proba", X, y, queries, options)

    def check_output(output):
        distances, indices = oracle.find_nearest_distances(k), oracle.find_nearest_indices(k)
        neighbor_weights = 1 / distances if weights == "distance" else np.ones_like(distances)
        neighbor_weights /= neighbor_weights.sum(axis=1, keepdims=True)
        if is_regression:
            expected = (neighbor_weights * task.y[indices]).sum(axis=1)
        else:
            expected = count_votes(y, indices, neighbor_weights)
        check_close(oracle.select_sample(output), expected, "weighted means")

    make_peers = partial(task.make_peers, ESTIMATOR_PEERS, settings.thread_count)
    return task.make_workload(settings, make_peers, check_output)


def make_single_prediction_workload(load_data, k, *, settings):
    X, y, queries = load_data(settings)
    task = EstimatorTask(
        "KNeighborsClassifier", "predict", X, y, queries, {"n_neighbors": k}, one_row_per_call=True
    )
    return Workload(
        task.make_accel(settings.thread_count),
        lambda: task.make_peers(SKLEARN_PEERS, 1),  # A thread pool only slows a single row.
        lambda outputs: Oracle(X, queries).check_predictions(np.concatenate(outputs), y, k),
        len(queries),
        call_count=len(queries),
    )


def make_density_workload(load_data, k, *, settings):
    """Fit and score. The peers find the k-th neighbor, and NumPy takes the logarithm."""
    X, queries = load_data(settings)
    point_count, dimensions = X.shape
    log_unit_volume = dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2 + 1)
    oracle = Oracle(X, queries)
    task = EstimatorTask("KNeighborsDensity", "score_samples", X, None, queries, {"n_neighbors": k})

    def compute_log_density(distances):
        return math.log(k / point_count) - log_unit_volume - dimensions * np.log(distances[:, -1])

    def search_and_score(index, rows):
        return compute_log_density(next(a for a in index.query(rows, k) if a.dtype.kind == "f"))

    def make_peers():
        return SearchInputs(settings, X, queries).make_peers(ALL_PEERS, search_and_score)

    def check_output(output):
        expected = compute_log_density(oracle.find_nearest_distances(k))
        check_close(oracle.select_sample(output), expected, "densities")

    return task.make_workload(settings, make_peers, check_output)


def make_choose_k_workload(load_data, max_k, fold_count, *, settings):
    X, y, _ = load_data(settings)
    ks, rows = list(range(1, max_k + 1)), np.arange(len(X))
    splits = [(rows[rows % fold_count != i], rows[i::fold_count]) for i in range(fold_count)]
    model = accel.KNeighborsClassifier(n_jobs=settings.thread_count)

    def check_output(choice):
        correct_counts = np.zeros(max_k)
        for train, test in splits:
            distances = compute_distances(X[test], X[train])
            indices = train[np.array([select_smallest(row, max_k) for row in distances])]
            correct_counts += [(predict_majority(y, indices[:, :k]) == y[test]).sum() for k in ks]
        check_close([choice.scores[k] for k in ks], correct_counts / len(X), "scores")
        check_equal(choice.best_k, ks[correct_counts.argmax()], "values of best_k")

    def run_grid_search(algorithm, index, k_count):
        estimator = import_peer("sklearn.neighbors").KNeighborsClassifier(algorithm=algorithm)
        options = {"cv": splits, "refit": False, "n_jobs": settings.thread_count}
        search_class = import_peer("sklearn.model_selection").GridSearchCV
        return search_class(estimator, {"n_neighbors": ks[:k_count]}, **options).fit(X, y)

    def make_peers():
        if not import_peer("sklearn"):
            return []
        run_grid_search("brute", None, 1)  # Starts its worker processes.
        return [
            Implementation("GridSearchCV", partial(run_grid_search, name), configuration=name)
            for name in ("brute", "kd_tree")
        ]

    run_accel = partial(accel.choose_k, model, X, y, ks=ks, cv=splits)
    subject = Implementation.from_function("accel", run_accel)
    return Workload(subject, make_peers, check_output, query_count=max_k)


def make_resampler_peers(class_name, X, y, **options):
    if not (module := import_peer("imblearn.under_sampling")):
        return []

    def resample_rows():
        return getattr(module, class_name)(**options).fit_resample(X, y)

    return [Implementation.from_function("imbalanced-learn", resample_rows)]


def make_edit_workload(load_data, k, *, settings):
    X, y, _ = load_data(settings)
    options = {"sampling_strategy": "all", "kind_sel": "mode", "n_jobs": settings.thread_count}

    def check_output(kept_indices):
        oracle = Oracle(X)
        expected = oracle.predict_classes(y, k) == y[oracle.sample_indices]
        check_equal(np.isin(oracle.sample_indices, kept_indices), expected, "kept rows")

    return Workload(
        Implementation.from_function("accel", lambda: accel.edit(X, y, k)),
        lambda: make_resampler_peers("EditedNearestNeighbours", X, y, n_neighbors=k, **options),
        check_output,
    )


def condense_by_brute_force(X, y):
    """Return the indices that Hart's algorithm keeps."""
    distances, kept_indices, previous_count = compute_distances(X, X), [0], 0
    while len(kept_indices) > previous_count:
        previous_count = len(kept_indices)
        for index in range(len(X)):
            if y[kept_indices[distances[index, kept_indices].argmin()]] != y[index]:
                kept_indices = sorted([*kept_indices, index])
    return kept_indices


def make_condense_workload(load_data, *, settings):
    X, y, _ = load_data(settings)
    return Workload(
        Implementation.from_function("accel", lambda: accel.condense(X, y)),
        lambda: make_resampler_peers("CondensedNearestNeighbour", X, y, random_state=0),
        lambda output: check_equal(output, condense_by_brute_force(X, y), "kept rows"),
    )
