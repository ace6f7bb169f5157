"""Fixed inputs, and the operations to run on them. Standard library only.

Python guarantees the same `random()` sequence for a seed in every version. The only libm function
that these cases reach is `sqrt`, which is correctly rounded on every platform.
"""

import math
from random import Random
from typing import NamedTuple


def sample_uniform(next_random):
    return 2 * next_random() - 1


def sample_tenths(next_random):
    """Return 0.1, 0.2, 0.3 or 0.4, to produce duplicates, ties, and ties broken by rounding."""
    return (1 + int(4 * next_random())) / 10


def sample_sparse(next_random):
    """Return mostly 0, so that some rows are zero and most pairs have no common column."""
    return sample_uniform(next_random) if next_random() < 0.05 else 0.0


def make_matrix(row_count, feature_count, sample=sample_uniform):
    next_random = Random(row_count * feature_count).random
    return [[sample(next_random) for _ in range(feature_count)] for _ in range(row_count)]


class SearchCase(NamedTuple):
    points: list
    queries: list
    metric_options: dict
    radius: float


def make_search_case(
    point_count, feature_count, radius, sample=sample_uniform, query_count=10, **metric_options
):
    rows = make_matrix(point_count + query_count, feature_count, sample)
    return SearchCase(rows[:point_count], [*rows[point_count:], rows[0]], metric_options, radius)


KS = (1, 3, 40)

# The sizes reach every index type: a scan bounds distances from about 8,000 coordinates, and
# a KD-tree uses query packets from 256 queries.
SEARCH_CASES = {
    "euclidean": make_search_case(300, 3, 0.5),
    "euclidean batch": make_search_case(150, 2, 0.2, query_count=270),
    "euclidean ties": make_search_case(150, 3, 0.1, sample_tenths, query_count=270),
    "euclidean wide": make_search_case(260, 33, 4.0),
    "euclidean wide ties": make_search_case(700, 13, 0.4, sample_tenths),
    "euclidean offset": make_search_case(
        260, 33, 4.0, lambda next_random: 1.7e9 + sample_uniform(next_random)
    ),
    "euclidean huge": make_search_case(
        100, 3, 5e199, lambda next_random: 1e200 * sample_uniform(next_random)
    ),
    "euclidean tiny": make_search_case(
        100, 3, 5e-201, lambda next_random: 1e-200 * sample_uniform(next_random)
    ),
    "manhattan": make_search_case(200, 9, 4.0, p=1),
    "manhattan ties": make_search_case(200, 4, 0.3, sample_tenths, p=1),
    "manhattan wide": make_search_case(260, 33, 19.0, p=1),
    "chebyshev": make_search_case(200, 9, 1.0, p=math.inf),
    "chebyshev wide": make_search_case(260, 33, 1.5, p=math.inf),
    "cosine": make_search_case(260, 33, 0.8, metric="cosine"),
    "cosine sparse": make_search_case(260, 33, 1.0, sample_sparse, metric="cosine"),
    "mahalanobis given": make_search_case(
        150,
        9,
        2.0,
        lambda next_random: 1.7e9 + sample_uniform(next_random),
        metric="mahalanobis",
        metric_params={"V": [[0.5 + (i == j) for j in range(9)] for i in range(9)]},
    ),
    "mahalanobis": make_search_case(150, 9, 3.0, metric="mahalanobis"),
}

# The estimators' data. Each column has a different scale and offset.
ESTIMATOR_ROWS = [
    [(x + j) * 1.7 * (j + 1) for j, x in enumerate(row)] for row in make_matrix(180, 5)
]
X, QUERIES, K = ESTIMATOR_ROWS[:150], [*ESTIMATOR_ROWS[150:], ESTIMATOR_ROWS[0]], 6
LABELS = [int(3 * abs(x)) for [x] in make_matrix(150, 1)]
TARGETS = [x for [x] in make_matrix(150, 1)]
SCALER_NAMES = {"minmax": "MinMaxScaler", "standard": "StandardScaler"}
WEIGHTS_BY_SCALE = {"minmax": "uniform", "standard": "distance"}


def iterate_results(knn):
    """Yield (digest key, result) pairs. Operations that must agree yield the same key."""
    for name, (points, queries, metric_options, radius) in SEARCH_CASES.items():
        yield f"{name}: pairwise", knn.pairwise_distances(queries, points, **metric_options)
        for index in (
            knn.KDTree(points, **metric_options),
            knn.LinearScan(points, **metric_options),
        ):
            yield f"{name}: nearest", [index.query(queries, k) for k in KS]
            yield f"{name}: nearest to one", index.query(queries[0], KS[1])
            yield f"{name}: within", index.query_radius(queries, radius)
            yield f"{name}: count", index.count_radius(queries, radius)
    for scale, weights in WEIGHTS_BY_SCALE.items():
        scaler = getattr(knn, SCALER_NAMES[scale])().fit(X)
        yield f"{scale}: scaled", scaler.transform(QUERIES)
        yield f"{scale}: restored", scaler.inverse_transform(scaler.transform(QUERIES))
        classifier = knn.KNeighborsClassifier(K, weights=weights, scale=scale).fit(X, LABELS)
        yield f"{scale}: shares", classifier.predict_proba(QUERIES)
        yield f"{scale}: winners", classifier.predict(QUERIES)
        regressor = knn.KNeighborsRegressor(K, weights=weights, scale=scale).fit(X, TARGETS)
        yield f"{scale}: means", regressor.predict(QUERIES)
