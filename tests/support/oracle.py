"""Expected results, computed from the definitions. It imports only the standard library.

A *ranking* is the list of all (distance, index) pairs for one query, in ascending order. Every
search result is a prefix of a ranking.
"""

import math
import statistics
from fractions import Fraction
from functools import reduce
from operator import add


def sum_sequentially(values):
    """Add `values` from left to right. The built-in `sum` compensates for rounding errors."""
    return reduce(add, values, 0.0)


def compute_minkowski_distance(a, b, p=2):
    """Return the p-norm of a - b, bit-exact unless the powers overflow or underflow."""
    differences = [abs(x - y) for x, y in zip(a, b)]
    if p == math.inf:
        return float(max(differences))
    if p == 1:
        return sum_sequentially(differences)
    if p == 2:
        return math.sqrt(sum_sequentially(d * d for d in differences))
    return math.pow(sum_sequentially(math.pow(d, p) for d in differences), 1 / p)


def compute_scaled_minkowski_distance(a, b, p):
    """Return the p-norm of a - b, up to rounding, for a `p` at which the powers would overflow."""
    scale = compute_minkowski_distance(a, b, math.inf) or 1.0
    return scale * compute_minkowski_distance([x / scale for x in a], [x / scale for x in b], p)


def compute_cosine_distance(a, b):
    """Return 1 minus the cosine of the angle between `a` and `b`, up to rounding."""
    return 1 - math.sumprod(a, b) / (math.hypot(*a) * math.hypot(*b) or 1)


def compute_haversine_distance(a, b):
    """Return the angle between two (latitude, longitude) pairs in radians, up to rounding."""
    latitude_term, longitude_term = (math.sin((x - y) / 2) ** 2 for x, y in zip(a, b))
    haversine = latitude_term + math.cos(a[0]) * math.cos(b[0]) * longitude_term
    return 2 * math.asin(math.sqrt(haversine))


def compute_mahalanobis_distance(a, b, inverse_covariance):
    """Return sqrt((a - b)ᵀ · inverse_covariance · (a - b)), up to rounding."""
    difference = [x - y for x, y in zip(a, b)]
    product = [math.sumprod(row, difference) for row in inverse_covariance]
    return math.sqrt(math.sumprod(difference, product))


def compute_covariance(points):
    """Return the sample covariance matrix of `points`."""
    columns = list(zip(*points))
    return [[statistics.covariance(x, y) for y in columns] for x in columns]


def invert_2x2_matrix(matrix):
    (a, b), (c, d) = matrix
    determinant = a * d - b * c
    return [[d / determinant, -b / determinant], [-c / determinant, a / determinant]]


def rank_distances(distances):
    """Return the ranking for one query's `distances` to all points."""
    return sorted((float(distance), index) for index, distance in enumerate(distances))


def rank_points(points, query, distance=compute_minkowski_distance):
    """Return the ranking of `points` by their `distance` from `query`."""
    return rank_distances(distance(query, point) for point in points)


def exclude_self(rankings):
    """Remove point i from `rankings[i]`."""
    return [[pair for pair in row if pair[1] != index] for index, row in enumerate(rankings)]


def unzip_pairs(rows):
    """Convert rows of (distance, index) pairs to (distances, indices)."""
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]


def select_nearest(rankings, k):
    """Return the expected result of `query`."""
    return unzip_pairs([row[:k] for row in rankings])


def select_nearest_with_ties(rankings, k):
    """Return the `k` nearest, and all within a relative 2⁻⁴⁰ of the k-th distance."""
    radii = [row[k - 1][0] * (1 + 2**-40) for row in rankings]
    return unzip_pairs([[pair for pair in row if pair[0] <= r] for row, r in zip(rankings, radii)])


def select_within_radius(rankings, radius):
    """Return the expected result of `query_radius`."""
    return unzip_pairs([[pair for pair in row if pair[0] <= radius] for row in rankings])


def count_within_radius(rankings, radius):
    """Return the expected result of `count_radius`."""
    return [sum(distance <= radius for distance, _ in row) for row in rankings]


def compute_offset_and_divisor(column, scale):
    """Return the parameters with which `scale` maps x in `column` to (x - offset) / divisor."""
    if scale == "minmax":
        return min(column), max(column) - min(column)
    mean = sum_sequentially(column) / len(column)
    variance = sum_sequentially((x - mean) * (x - mean) for x in column) / len(column)
    return mean, math.sqrt(variance)


def compute_neighbor_weights(neighbors, weights):
    """Map each index in the (distance, index) pairs `neighbors` to its weight, nearest first."""
    min_distance = neighbors[0][0]
    return {i: min_distance / d if d and weights == "distance" else 1.0 for d, i in neighbors}


def compute_rank_shares(ranking, k, distance_ties):
    """Map each voting index to the fraction of row orders in which it is among the first `k`."""
    if distance_ties == "first":
        return {index: Fraction(1) for _, index in ranking[:k]}
    low, high = (ranking[k - 1][0] * (1 + sign * 2**-40) for sign in (-1, 1))
    nearer = [index for distance, index in ranking if distance < low]
    tied = [index for distance, index in ranking if low <= distance <= high]
    return dict.fromkeys(nearer, Fraction(1)) | dict.fromkeys(
        tied, Fraction(k - len(nearer), len(tied))
    )


def select_majority_label(shares, labels):
    """Return the smallest of the labels with the greatest total of `shares`."""
    return max(
        sorted(set(labels)), key=lambda c: sum(s for i, s in shares.items() if labels[i] == c)
    )


def compute_class_probabilities(neighbor_weights, labels):
    """Return each class's fraction of `neighbor_weights`, in sorted class order."""
    votes = {}
    for index, weight in neighbor_weights.items():
        votes[labels[index]] = votes.get(labels[index], 0.0) + weight
    total_weight = sum_sequentially(votes.values())
    return [votes.get(label, 0.0) / total_weight for label in sorted(set(labels))]


def compute_weighted_mean(neighbor_weights, targets):
    """Return the mean of the neighbors' `targets`, weighted by `neighbor_weights`."""
    weighted_sum = sum_sequentially(targets[i] * weight for i, weight in neighbor_weights.items())
    return weighted_sum / sum_sequentially(neighbor_weights.values())
