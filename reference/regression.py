"""Regression: predict the weighted mean of the k nearest neighbors' targets. O(k) per target.

>>> compute_weighted_mean([10, 20], weights=[3, 1])
12.5
"""

from collections.abc import Iterator, Sequence

from .summation import sum_sequentially


def compute_weighted_mean(targets: Sequence[float], weights: Sequence[float]) -> float:
    """The mean of `targets`, each counted in proportion to its weight."""
    total = sum_sequentially(target * weight for target, weight in zip(targets, weights))
    return total / sum_sequentially(weights)


def accumulate_means(
    targets: Sequence[float], weights: Sequence[float], ks: Sequence[int]
) -> Iterator[float]:
    """`compute_weighted_mean(targets[:k], weights[:k])` for each of the ascending `ks`.

    Running sums make the cost of all of them that of the largest.

    >>> list(accumulate_means([10, 20, 60], [1, 1, 1], ks=[1, 3]))
    [10.0, 30.0]
    """
    total = total_weight = 0.0
    for previous_k, k in zip([0, *ks], ks):
        for rank in range(previous_k, k):
            total += targets[rank] * weights[rank]
            total_weight += weights[rank]
        yield total / total_weight
