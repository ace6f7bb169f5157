"""Seeded synthetic data, and readers for the external data sets under `--data`.

A loader takes Settings, and returns (points, queries) or (points, labels, queries).
"""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .records import RowSkipped

LETTER_PATH = "sets/letter-recognition.data"
SENTINEL = -999


def generate_uniform(rng, row_count, dimensions):
    return rng.random((row_count, dimensions))


def generate_gaussian(rng, row_count, dimensions):
    return rng.standard_normal((row_count, dimensions))


def generate_clusters(rng, row_count, dimensions):
    centers = generate_gaussian(rng, 50, dimensions)[rng.integers(50, size=row_count)]
    return centers + 0.05 * generate_gaussian(rng, row_count, dimensions)


def generate_heavy_tailed(rng, row_count, dimensions):
    return rng.standard_t(2, (row_count, dimensions))


def generate_manifold(rng, row_count, dimensions):
    """Return points on a curved two-dimensional surface."""
    return np.sin(generate_uniform(rng, row_count, 2) @ generate_gaussian(rng, 2, dimensions) * 2)


def generate_duplicates(rng, row_count, dimensions):
    distinct_points = generate_uniform(rng, max(3, row_count // 100), dimensions)
    return distinct_points[rng.integers(len(distinct_points), size=row_count)]


def generate_large_offset(rng, row_count, dimensions):
    return 1e7 + 100 * generate_gaussian(rng, row_count, dimensions)


def generate_with_outlier(rng, row_count, dimensions):
    points = generate_gaussian(rng, row_count, dimensions)
    points[7] = 1e9
    return points


def generate_mixed_scales(rng, row_count, dimensions):
    points = generate_gaussian(rng, row_count, dimensions)
    return points * rng.permutation(np.logspace(-3, 3, dimensions))


def generate_sentinels(rng, row_count, dimensions):
    """Return points of which about a quarter have a missing value, coded as -999."""
    points = generate_gaussian(rng, row_count, dimensions)
    points[rng.random(points.shape) < 0.3 / dimensions] = SENTINEL
    return points


def generate_wide_column(rng, row_count, dimensions):
    points = generate_gaussian(rng, row_count, dimensions)
    points[:, -1] += 100 * rng.integers(2, size=row_count)
    return points


def generate_distant_clusters(rng, row_count, dimensions):
    offsets = 1000 * rng.integers(2, size=(row_count, 1))
    return offsets + generate_gaussian(rng, row_count, dimensions)


def generate_zero_rows(rng, row_count, dimensions):
    points = generate_gaussian(rng, row_count, dimensions)
    points[rng.random(row_count) < 0.1] = 0
    return points


def generate_near_duplicates(rng, row_count, dimensions):
    noise = 1e-4 * generate_gaussian(rng, row_count, dimensions)
    return generate_duplicates(rng, row_count, dimensions) + noise


def generate_correlated(rng, row_count, dimensions):
    mixing_matrix = np.eye(dimensions) + generate_uniform(rng, dimensions, dimensions)
    return generate_gaussian(rng, row_count, dimensions) @ mixing_matrix


def generate_spherical(rng, row_count, dimensions):
    """Return latitudes and longitudes in radians, uniform over the sphere."""
    latitude_sines, half_turns = rng.uniform(-1, 1, (dimensions, row_count))
    return np.column_stack([np.arcsin(latitude_sines), np.pi * half_turns])


# The keys are part of row names.
SWEEP_GENERATORS = {
    "uniform": generate_uniform,
    "clustered": generate_clusters,
    "heavy-tailed": generate_heavy_tailed,
    "sheet": generate_manifold,
    "duplicates": generate_duplicates,
    "far": generate_large_offset,
    "outlier": generate_with_outlier,
    "scales": generate_mixed_scales,
    "sentinels": generate_sentinels,
    "query-sentinels": generate_gaussian,  # SyntheticData adds one to each query.
    "wide-column": generate_wide_column,
    "distant-clusters": generate_distant_clusters,
    "zero-rows": generate_zero_rows,
    "near-duplicates": generate_near_duplicates,
}
GENERATORS = SWEEP_GENERATORS | {
    "gaussian": generate_gaussian,
    "correlated": generate_correlated,
    "spherical": generate_spherical,
}


def format_count(count):
    if count >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if count >= 1e3 else str(count)


class SyntheticData(NamedTuple):
    """A loader of points and queries from one distribution."""

    distribution: str
    point_count: int
    dimensions: int
    query_count: int = 0
    seed: object = 0

    def __call__(self, settings):
        rng, row_count = np.random.default_rng(self.seed), self.point_count + self.query_count
        rows = GENERATORS[self.distribution](rng, row_count, self.dimensions)
        if self.distribution == "query-sentinels":
            columns = rng.integers(self.dimensions, size=self.query_count)
            rows[np.arange(self.point_count, row_count), columns] = SENTINEL
        return rows[: self.point_count], rows[self.point_count :]

    def __str__(self):
        points = f"{format_count(self.point_count)}×{self.dimensions} {self.distribution}"
        noun = "query" if self.query_count == 1 else "queries"
        return (
            f"{format_count(self.query_count)} {noun} on {points}" if self.query_count else points
        )


class LabeledData(NamedTuple):
    """A loader of points, labels and queries, with one Gaussian per class."""

    point_count: int
    dimensions: int
    query_count: int = 0
    class_count: int = 5
    center_scale: float = 1.5

    def __call__(self, settings):
        rng = np.random.default_rng(0)
        y = rng.integers(self.class_count, size=self.point_count + self.query_count)
        centers = self.center_scale * generate_gaussian(rng, self.class_count, self.dimensions)
        X = centers[y] + generate_gaussian(rng, len(y), self.dimensions)
        return X[: self.point_count], y[: self.point_count], X[self.point_count :]


class CategoricalData(NamedTuple):
    """A loader of points, labels and queries, whose coordinates are a few equally likely levels."""

    point_count: int
    dimensions: int
    query_count: int
    level_count: int

    def __call__(self, settings):
        rng = np.random.default_rng(0)
        shape = self.point_count + self.query_count, self.dimensions
        X = rng.integers(self.level_count, size=shape).astype(float)
        y = rng.integers(3, size=self.point_count)
        return X[: self.point_count], y, X[self.point_count :]


def find_data_file(settings, relative_path):
    if settings.data_directory is None:
        raise RowSkipped(f"needs --data, a directory that contains {relative_path}")
    path = settings.data_directory / relative_path
    if not path.exists():
        raise RowSkipped(f"{relative_path} is not in the --data directory")
    return path


def load_lidar(settings):
    points = np.load(find_data_file(settings, "sets/lidar_csite2.npz"))["X"].astype(float)
    return points[::2].copy(), points[1::2].copy()


def load_repeated_lidar(settings):
    """Half the points are duplicates, as in a room scan."""
    points, queries = load_lidar(settings)
    return np.repeat(points[::2], 2, axis=0), queries


def load_cities(settings):
    points = np.load(find_data_file(settings, "sets/cities500.npz"))["latlon"]
    return points, points + 0.01 * generate_gaussian(np.random.default_rng(0), *points.shape)


def split_train_test(X, y):
    """Return (points, class indices, queries), where every fifth row of `X` is a query."""
    is_query = np.arange(len(X)) % 5 == 0
    return X[~is_query], np.unique(y, return_inverse=True)[1][~is_query], X[is_query]


def load_mnist(settings):
    rows = np.loadtxt(find_data_file(settings, "sets/mnist_5k.csv.gz"), delimiter=",")
    return split_train_test(rows[:, :-1], rows[:, -1])


def load_letter(settings):
    rows = np.loadtxt(find_data_file(settings, LETTER_PATH), delimiter=",", converters={0: ord})
    return split_train_test(rows[:, 1:], rows[:, 0])


def load_shuttle(settings):
    train, test = (
        np.loadtxt(find_data_file(settings, f"sets/shuttle_{split}.csv"), delimiter=",", skiprows=1)
        for split in ("train", "test")
    )
    return train[:, :-1].copy(), train[:, -1].astype(int) - 1, test[:, :-1].copy()


def load_bitmaps(settings):
    with zipfile.ZipFile(find_data_file(settings, "book/digits.zip")) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".txt"))
        pixels = b"".join(b"".join(archive.read(name).split()) for name in names)
    X = np.frombuffer(pixels, np.uint8).reshape(len(names), -1) - float(ord("0"))
    y = np.array([int(Path(name).name.split("_")[0]) for name in names])
    is_training = np.char.startswith(names, "training")
    return X[is_training], y[is_training], X[~is_training]
