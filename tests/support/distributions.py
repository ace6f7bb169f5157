"""Seeded NumPy data from distributions that are hard for an index or for floating point.

Each sampler takes a random generator, the row count `n` and the feature count `d`.
"""

import numpy as np


def sample_lattice(rng, n, d):
    return rng.integers(1, 4, (n, d)).astype(float)


def sample_duplicates(rng, n, d):
    return rng.normal(size=(3, d))[rng.integers(0, 3, n)]


def sample_clusters(rng, n, d):
    return sample_duplicates(rng, n, d) + 1e-7 * rng.normal(size=(n, d))


def sample_with_outlier(rng, n, d):
    points = rng.normal(size=(n, d))
    points[n // 3] = 1e250
    return points


def sample_sparse_bytes(rng, n, d):
    points = rng.integers(0, 256, (n, d)) * (rng.random((n, d)) < 0.2)
    points[:, 0] |= 1
    return points.astype(float)


DISTRIBUTIONS = {
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "lattice": sample_lattice,
    "duplicates": sample_duplicates,
    "clusters": sample_clusters,
    "outlier": sample_with_outlier,
    "sparse_bytes": sample_sparse_bytes,
    "tenths": lambda rng, n, d: sample_lattice(rng, n, d) / 10,
    "large_offset": lambda rng, n, d: 1.7e9 + rng.normal(size=(n, d)),
    "heavy_tails": lambda rng, n, d: rng.standard_cauchy((n, d)) ** 3,
    "anisotropic": lambda rng, n, d: rng.normal(size=(n, d)) * np.logspace(-8, 8, d),
    "sorted_collinear": lambda rng, n, d: np.outer(np.arange(1.0, n + 1), rng.normal(size=d)),
    "scale_1e200": lambda rng, n, d: 1e200 * rng.normal(size=(n, d)),
    "scale_1e-200": lambda rng, n, d: 1e-200 * rng.normal(size=(n, d)),
    "subnormal": lambda rng, n, d: 5e-324 * rng.integers(1, 9, (n, d)),
    "near_overflow": lambda rng, n, d: 2.0**511 * rng.normal(size=(n, d)),
    "near_underflow": lambda rng, n, d: 2.0**-450 * rng.normal(size=(n, d)),
    "mixed_magnitudes": lambda rng, n, d: (
        rng.normal(size=(n, d)) * 10.0 ** rng.integers(-299, 299, (n, 1))
    ),
}


def make_points_and_queries(distribution, point_count, feature_count, query_count=9, seed=0):
    """Sample points and queries from the named `distribution`.

    The last two queries are a copy of one of the points, and a query far outside their range.
    """
    rng = np.random.default_rng([seed, point_count, feature_count])
    rows = DISTRIBUTIONS[distribution](rng, point_count + query_count - 2, feature_count)
    points = rows[:point_count]
    distant_query = np.clip(points[-1], -1e290, 1e290) * 1e9
    return points, np.vstack([rows[point_count:], points[point_count // 2], distant_query])
