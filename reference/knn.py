"""k-nearest neighbors, whole, on one page. Read this file first.

To predict something about a new point, the query, look at the known points that resemble it:

1. Measure the distance from the query to every known point.
2. Keep the k nearest.
3. Let them vote on a label (classification), or average their targets (regression).

There is no training step: the model is the data. A query costs O(nd + n log n) for n points of d
coordinates. Here each film is a point, (fights, kisses):

>>> films = [(3, 104), (2, 100), (1, 81), (101, 10), (99, 5), (98, 2)]
>>> genres = ["romance", "romance", "romance", "action", "action", "action"]
>>> predict_label(films, genres, query=(18, 90), k=3)
'romance'
>>> minutes = [95, 100, 120, 130, 140, 150]
>>> predict_value(films, minutes, query=(18, 90), k=3)
105.0

The other files in this directory each improve one step:

    step 1   distances.py, scaling.py      other distances; features in different units
    step 2   selection.py, kd_tree.py      without a full sort; without measuring every point
    step 3   weighting.py, voting.py       nearer neighbors and rarer classes count for more
    ties     tie_averaging.py              when several points are equally near
    k        cross_validation.py           choosing it from the data
"""

import math
from collections import Counter
from collections.abc import Sequence

type Point = Sequence[float]


def compute_distance(a: Point, b: Point) -> float:
    """The straight-line (Euclidean) distance between `a` and `b`."""
    return math.sqrt(sum((x - y) * (x - y) for x, y in zip(a, b)))


def find_nearest_indices(points: Sequence[Point], query: Point, k: int) -> list[int]:
    """The indices of the `k` points nearest to `query`. A tie goes to the lower index."""
    distances = [compute_distance(query, point) for point in points]
    return sorted(range(len(points)), key=lambda index: distances[index])[:k]


def predict_label[Label: (str, int)](
    points: Sequence[Point], labels: Sequence[Label], query: Point, k: int
) -> Label:
    """The most common label among the `k` nearest points. A tie goes to the smallest label."""
    votes = Counter(labels[index] for index in find_nearest_indices(points, query, k))
    return max(sorted(votes), key=lambda label: votes[label])


def predict_value(points: Sequence[Point], targets: Sequence[float], query: Point, k: int) -> float:
    """The mean target of the `k` nearest points."""
    neighbor_targets = [targets[index] for index in find_nearest_indices(points, query, k)]
    return sum(neighbor_targets) / len(neighbor_targets)
