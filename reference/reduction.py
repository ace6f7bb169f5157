"""Reducing a training set. Editing removes noisy rows; condensing removes redundant ones.

Editing costs one search per row. Condensing measures each row against each kept row on every
pass, and seldom needs more than a few passes. Both return the rows to keep.

>>> from reference.distances import compute_euclidean_distance
>>> points, labels = [[0], [1], [2], [3], [4], [8], [9], [10]], [0, 0, 1, 0, 0, 1, 1, 1]
>>> edit(points, labels, k=3)
[0, 1, 3, 4, 5, 6, 7]
>>> condense(points, labels, compute_euclidean_distance, average_ties=False)
[0, 2, 3, 5]
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from .distances import Distance, Point
from .knn import predict_label
from .tie_averaging import compute_tie_radius


def edit(points: list[Point], labels: list[int], k: int) -> list[int]:
    """Wilson's rule: keep a row if the `k` nearest other rows predict its label."""
    predictions = [
        predict_label(points[:row] + points[row + 1 :], labels[:row] + labels[row + 1 :], point, k)
        for row, point in enumerate(points)
    ]
    return find_correct_rows(labels, predictions)


def find_correct_rows(labels: Iterable[int], predictions: Iterable[int]) -> list[int]:
    """The rows at which `predictions` equal `labels`."""
    pairs = enumerate(zip(labels, predictions))
    return [row for row, (label, prediction) in pairs if label == prediction]


def condense(
    points: Sequence[Point], labels: Sequence[int], compute_distance: Distance, average_ties: bool
) -> list[int]:
    """Hart's rule: start from row 0, and add each row that 1-NN on the kept rows misclassifies."""
    kept_rows = {0}

    def predict_from_kept_rows(point: Point) -> int:
        neighbors = [(compute_distance(point, points[row]), row) for row in kept_rows]
        nearest_distance, nearest_row = min(neighbors)
        if not average_ties:
            return labels[nearest_row]
        radius = compute_tie_radius(nearest_distance)
        votes = Counter(labels[row] for distance, row in neighbors if distance <= radius)
        return max(sorted(votes), key=lambda label: votes[label])

    while True:
        previous_size = len(kept_rows)
        for row, point in enumerate(points):
            if row not in kept_rows and predict_from_kept_rows(point) != labels[row]:
                kept_rows.add(row)
        if len(kept_rows) == previous_size:
            return sorted(kept_rows)
