"""Expected outputs for a sample of the queries, by brute force in NumPy's float64.

This module shares no code with either package. Sums run from left to right, as in the packages,
so the distances and indices of BIT_EXACT_METRICS must be identical.
"""

from functools import cached_property

import numpy as np

from .records import RowFailed

MINKOWSKI_POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf, "p3": 3}
BIT_EXACT_METRICS = ("euclidean", "manhattan", "chebyshev")
# Coordinate comparisons per check: trades the sample size against run time.
COMPARISON_BUDGET = 3e7


def check_condition(condition, quantity):
    if not condition:
        raise RowFailed(f"WRONG OUTPUT: {quantity} differ from the expected values")


def check_equal(actual, expected, quantity):
    check_condition(np.array_equal(actual, expected), quantity)


def check_close(actual, expected, quantity, tolerance=1e-9):
    check_equal(np.shape(actual), np.shape(expected), f"shapes of {quantity}")
    check_condition(np.allclose(actual, expected, rtol=tolerance, atol=tolerance / 1e3), quantity)


def compute_minkowski(queries, points, p):
    total = np.zeros((len(queries), len(points)))
    for query_column, point_column in zip(queries.T, np.ascontiguousarray(points.T)):
        delta = np.abs(query_column[:, None] - point_column)
        if p == np.inf:
            np.maximum(total, delta, out=total)
        else:
            total += delta if p == 1 else delta * delta if p == 2 else delta * delta * delta
    return np.sqrt(total) if p == 2 else np.cbrt(total) if p == 3 else total


def compute_haversine(queries, points):
    (query_latitude, query_longitude), (latitude, longitude) = queries.T[:, :, None], points.T
    latitude_term = np.sin((latitude - query_latitude) / 2) ** 2
    longitude_term = np.sin((longitude - query_longitude) / 2) ** 2
    total = latitude_term + np.cos(query_latitude) * np.cos(latitude) * longitude_term
    return 2 * np.arcsin(np.sqrt(np.minimum(1, total)))


def compute_distances(queries, points, metric="euclidean"):
    queries, points = np.asarray(queries, float), np.asarray(points, float)
    if metric == "cosine":
        norms = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(points, axis=1))
        return 1 - queries @ points.T / norms
    if metric == "haversine":
        return compute_haversine(queries, points)
    if metric == "mahalanobis":
        precision_matrix = np.linalg.inv(np.cov(points.T))
        deltas = (points - query for query in queries)
        return np.sqrt([np.vecdot(delta @ precision_matrix, delta) for delta in deltas])
    block_size = max(256, 50_000 // len(queries))  # Keeps the temporary arrays in the cache.
    blocks = (points[start : start + block_size] for start in range(0, len(points), block_size))
    p = MINKOWSKI_POWERS[metric]
    return np.hstack([compute_minkowski(queries, block, p) for block in blocks])


def select_smallest(values, k):
    """Return the indices of the `k` smallest `values`, ordered by (value, index)."""
    candidates = np.flatnonzero(values <= np.partition(values, k - 1)[k - 1])
    return candidates[np.argsort(values[candidates], kind="stable")[:k]]


def count_votes(y, neighbor_indices, weights=None):
    """Return the votes for each class in `y`, for each row of `neighbor_indices`."""
    row_count, class_count = len(neighbor_indices), y.max() + 1
    bins = (np.arange(row_count)[:, None] * class_count + y[neighbor_indices]).ravel()
    weights = None if weights is None else weights.ravel()
    return np.bincount(bins, weights, row_count * class_count).reshape(-1, class_count)


def predict_majority(y, neighbor_indices):
    return count_votes(y, neighbor_indices).argmax(axis=1)


class Oracle:
    """Distances to all `points` from the first two `queries`, the last, and a random sample.

    If `queries` is None, each point is a query that excludes itself.
    """

    def __init__(self, points, queries=None, metric="euclidean"):
        self.points, self.metric, self.excludes_self = points, metric, queries is None
        self.queries = points if queries is None else queries
        last_index = len(self.queries) - 1
        sample_size = int(np.clip(COMPARISON_BUDGET / np.size(points), 5, 100))
        random_indices = np.random.default_rng(0).integers(last_index + 1, size=sample_size)
        self.sample_indices = np.unique([0, min(1, last_index), last_index, *random_indices])
        self.neighbors_by_k = {}

    @cached_property
    def distances(self):
        distances = compute_distances(self.queries[self.sample_indices], self.points, self.metric)
        if self.excludes_self:
            distances[np.arange(len(distances)), self.sample_indices] = np.inf
        return distances

    def select_sample(self, output):
        """Return the rows of `output` that belong to the sampled queries."""
        check_equal(len(output), len(self.queries), "row counts")
        return [output[index] for index in self.sample_indices]

    def find_nearest_indices(self, k):
        if k not in self.neighbors_by_k:
            self.neighbors_by_k[k] = np.array([select_smallest(row, k) for row in self.distances])
        return self.neighbors_by_k[k]

    def find_nearest_distances(self, k):
        return np.take_along_axis(self.distances, self.find_nearest_indices(k), axis=1)

    def count_within(self, radius):
        return (self.distances <= radius).sum(axis=1)

    def check_neighbors(self, output, expected_rows):
        rows = zip(self.distances, expected_rows, *map(self.select_sample, output), strict=True)
        for all_distances, expected_indices, actual_distances, actual_indices in rows:
            expected_distances = all_distances[expected_indices]
            if self.metric in BIT_EXACT_METRICS:
                check_equal(actual_indices, expected_indices, "indices")
                check_equal(actual_distances, expected_distances, "distances")
            else:
                check_equal(len(set(actual_indices)), len(expected_indices), "neighbor counts")
                check_close(all_distances[actual_indices], expected_distances, "indices")
                check_close(actual_distances, expected_distances, "distances")

    def check_nearest(self, output, k):
        self.check_neighbors(output, self.find_nearest_indices(k))

    def check_radius(self, output, radius):
        rows = zip(self.distances, self.count_within(radius))
        self.check_neighbors(output, [select_smallest(row, max(n, 1))[:n] for row, n in rows])

    def check_counts(self, output, radius):
        check_equal(self.select_sample(output), self.count_within(radius), "counts")

    def predict_classes(self, y, k):
        """Return the majority vote, in which the points at the k-th distance share its ranks."""
        predictions = []
        for row, kth_distance in zip(self.distances, self.find_nearest_distances(k)[:, -1]):
            is_nearer = row < kth_distance * (1 - 2**-40)
            is_tied = ~is_nearer & (row <= kth_distance * (1 + 2**-40))
            votes = is_nearer * is_tied.sum() + is_tied * (k - is_nearer.sum())
            predictions.append(np.bincount(y, votes).argmax())
        return np.array(predictions)

    def check_predictions(self, output, y, k):
        check_equal(self.select_sample(output), self.predict_classes(y, k), "predictions")

    def are_indices_accurate(self, indices, k):
        """Return whether a peer's leading rows are correct, up to ties and float32 rounding."""
        query_indices = self.sample_indices[self.sample_indices < len(indices)]
        thresholds = self.find_nearest_distances(k)[:, -1] * 1.001 + 1e-12
        rows = zip(self.distances, query_indices, thresholds)
        return np.mean([row[np.ravel(indices[i])] <= limit for row, i, limit in rows]) >= 0.99

    def are_counts_accurate(self, output, radius):
        """Return whether a peer's leading counts, or lengths of index lists, are within 2%."""
        rows = [output[index] for index in self.sample_indices if index < len(output)]
        counts = [row if np.isscalar(row) else len(row) for row in rows]
        return np.allclose(counts, self.count_within(radius)[: len(rows)], rtol=0.02, atol=1)
