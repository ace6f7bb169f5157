"""Small operations that together call every C function and reach every allocation."""

import math
from functools import partial

import numpy as np
import pytest

import accel
from accel._backend import normalized_rows
from accel._backend.extension import lib
from reference._core.backend import SearchRequest
from tests.support.accel_variants import SCAN_KINDS, build_scan


def to_bytes(result):
    """Convert `result` for bit-exact comparison. Faster than `to_bits` under a sanitizer."""
    if isinstance(result, tuple) or np.asarray(result).dtype == object:
        return list(map(to_bytes, result))
    return np.asarray(result).tobytes()


def search_with_ties(index, n_jobs):
    """Search for the first nine points, with their ties."""
    backend_index = index._searcher.index
    request = SearchRequest(k=1, include_ties=True, n_jobs=n_jobs)
    result = backend_index.run_search(backend_index.get_points().slice_rows(0, 9), request)
    return tuple(matrix.data for matrix in result)


def search_normalized_rows(points, queries, k, n_jobs):
    """Search by cosine distance in an index that keeps float32 `points` and their norms."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(normalized_rows, "MIN_DEFERRED_ELEMENT_COUNT", 0)
        options = {"metric": "cosine", "n_jobs": n_jobs}
        return tuple(
            build_scan(points.astype("f4", copy=False), kind, **options).query(queries, k)
            for kind in SCAN_KINDS[1:]
        )


def make_search_operations(build_index, queries, k, radius):
    index = build_index()
    return [
        lambda: build_index().query(queries, 1),
        lambda: index.query(queries, k),
        lambda: index.query(queries[-1], k),
        lambda: index.query(queries[-3:], k),
        lambda: index.query_self(min(k, len(index) - 1)),
        lambda: index.query_radius(queries, radius),
        lambda: index.count_radius(queries, radius),
    ]


def make_operations(
    point_count, feature_count, query_count, dtype="f8", copy_array=np.array, n_jobs=1
):
    """Return zero-argument callables, whose input arrays are all allocated by `copy_array`."""
    rng = np.random.default_rng([point_count, feature_count])
    points, queries, values = (
        copy_array(rng.uniform(1, 200, shape).astype(dtype))
        for shape in [(point_count, feature_count), (query_count, feature_count), point_count]
    )
    coordinates, labels = (
        copy_array(rng.uniform(0, 1.5, (point_count, 2)).astype(dtype)),
        copy_array(np.arange(point_count) % 3),
    )
    k, radius, thread_options = min(point_count, 9), 60 * feature_count**0.5, {"n_jobs": n_jobs}
    # Each row has a tie, and the last has more than a search stores.
    tied_points = copy_array(np.repeat(points[:3], [4, 4, 520][:point_count], axis=0))
    # Two clusters, and copies of one center. The codes cannot rank the points for the last queries.
    clusters = rng.uniform(1, 9, (1100, feature_count)) + 200 * rng.integers(2, size=(1100, 1))
    clusters[:500] = 100
    clustered_points = copy_array(clusters.astype(dtype))
    clustered_queries = copy_array(np.vstack([clusters[497:503], 1e30 * clusters[-3:]]))
    bits = copy_array((points > 100).astype(dtype))
    build_quantized_scan = partial(build_scan, kind=lib.TK_QUANTIZED_SCAN, **thread_options)
    shard_result = [copy_array(matrix) for matrix in accel.LinearScan(points).query(queries, k)]
    duplicates = copy_array(rng.integers(3, size=(256, 2)).astype(dtype))
    duplicate_labels = copy_array(np.arange(256) % 3)
    covariance = copy_array(np.eye(feature_count) + 0.5)
    given_options = {"metric": "mahalanobis", "metric_params": {"V": covariance}}
    can_fit = point_count > 2 * feature_count
    mahalanobis_options = {"metric": "mahalanobis"} if can_fit else given_options
    sparse_points, sparse_queries = (
        copy_array(rows * (rows > 150) * (np.arange(len(rows)) % 3 > 0)[:, None])
        for rows in (points, queries)
    )

    def fit_classifier(**options):
        return accel.KNeighborsClassifier(k, **options, **thread_options).fit(points, labels)

    def scale_and_restore(scaler):
        return scaler.inverse_transform(copy_array(scaler.fit(points).transform(queries)))

    return [
        *make_search_operations(
            lambda: accel.KDTree(points, leaf_size=16, **thread_options), queries, k, radius
        ),
        *(
            operation
            for kind in SCAN_KINDS
            for operation in make_search_operations(
                partial(build_scan, points, kind, **thread_options), queries, k, radius
            )
        ),
        lambda: build_quantized_scan(clustered_points).query(clustered_queries, k),
        lambda: search_normalized_rows(clustered_points, clustered_queries, k, n_jobs),
        lambda: build_quantized_scan(bits).query(np.vstack([bits[:5], queries[:3]]), k),
        lambda: build_quantized_scan(points, p=1).query(queries, k),
        lambda: build_quantized_scan(points, p=math.inf).query(queries, k),
        *(
            lambda build_index=build_index: search_with_ties(build_index(tied_points), n_jobs)
            for build_index in (accel.KDTree, build_quantized_scan)
        ),
        lambda: accel.KDTree(points, metric="cosine", **thread_options).query(queries, point_count),
        *(
            operation
            for rows, options in [(sparse_points, {"metric": "cosine"}), (points, given_options)]
            for build_index in (accel.KDTree, build_quantized_scan)
            for operation in make_search_operations(
                partial(build_index, rows, **options, **thread_options), sparse_queries, k, 1
            )[::2]
        ),
        lambda: accel.pairwise_distances(queries, points, **given_options, **thread_options),
        lambda: accel.KDTree(points, **mahalanobis_options, **thread_options).query(queries, k),
        lambda: accel.KDTree(coordinates, metric="haversine", **thread_options).query(
            coordinates, k
        ),
        lambda: accel.pairwise_distances(queries, points, p=1, **thread_options),
        lambda: accel.distance(points[0], queries[-1], p=3),
        lambda: accel.find_neighbors(points, queries[:2], k, **thread_options),
        lambda: accel.LinearScan(points, metric="inner_product").query(queries, k),
        lambda: fit_classifier(metric="inner_product").predict(queries),
        lambda: accel.top_k(values, k),
        lambda: accel.merge_neighbors([shard_result, shard_result], [point_count, point_count], k),
        lambda: fit_classifier(scale="minmax").predict(queries),
        lambda: fit_classifier(weights="distance").predict_proba(queries),
        lambda: accel.KNeighborsRegressor(k, **thread_options).fit(points, values).predict(queries),
        lambda: (
            accel.KNeighborsRegressor(1).fit(tied_points, tied_points).predict(tied_points[:2]),
            accel.KNeighborsClassifier().fit(duplicates, duplicate_labels).predict(duplicates[:2]),
        ),
        lambda: scale_and_restore(accel.StandardScaler()),
        lambda: accel.condense(points, labels, **thread_options),
        lambda: accel.condense(duplicates, duplicate_labels, distance_ties="first"),
        lambda: accel.condense(duplicates, np.sort(duplicate_labels)),
        lambda: accel.edit(duplicates, duplicate_labels, **thread_options),
        lambda: (
            accel.KNeighborsRegressor(k, weights="distance").fit(duplicates, duplicates).predict()
        ),
    ]
