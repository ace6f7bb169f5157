"""Seeded test data as plain lists. Standard library only."""

import random


def make_column(values):
    """Return `values` as one-dimensional points."""
    return [[value] for value in values]


def make_gaussian_points(row_count, feature_count, seed=0):
    """Return standard normal points, whose pairwise distances have no ties."""
    rng = random.Random(seed)
    return [[rng.gauss(0, 1) for _ in range(feature_count)] for _ in range(row_count)]


def make_lattice_points(row_count, feature_count, seed=0):
    """Return points with nonzero coordinates, many duplicates and many tied distances."""
    rng = random.Random(seed)
    coordinates = (-1.5, -0.5, 0.5, 1.5)
    return [[rng.choice(coordinates) for _ in range(feature_count)] for _ in range(row_count)]


def make_noisy_labels(points, classes="abc", seed=0):
    """Return labels that correlate with column 0 of `points`. `classes[0]` is the most frequent."""
    rng = random.Random(seed)
    class_indices = (int(1.5 * point[0] + rng.gauss(0.7, 0.7)) for point in points)
    return [classes[min(len(classes) - 1, max(0, index))] for index in class_indices]
