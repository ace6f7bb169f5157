"""Averaging over tied distances, so that the order of the training rows decides nothing.

With categories, counts and ratings, several points usually tie at the k-th distance. The textbook
rule takes those that come first. Here the points at one distance form a tier, and share equally
the weight of the ranks that the tier occupies among the first k. The result is the textbook's vote
count averaged over every order of the rows, at a cost of O(k + ties).

With k = 2, one point at distance 0 takes rank 1, and three at distance 1 share rank 2:

>>> tiers = find_tiers(distances=[0, 1, 1, 1], ranks=range(5), weights=[1, 1], k=2)
>>> [(tier.size, tier.weight) for tier in tiers]
[(1, 1.0), (3, 1.0)]
>>> [mean] = accumulate_means([tiers], sums=[0, 10, 20, 60])
>>> mean
15.0

A neighbor may stand for several duplicates of a point; see `duplicates.py`.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .summation import sum_sequentially
from .voting import Votes

# Scaling rounds equal distances apart, so two that are this close, relatively, tie.
TIE_TOLERANCE = 2.0**-40


class Tier(NamedTuple):
    neighbors: range  # their positions in the query's sorted list
    size: int  # the number of points
    weight: float  # the total weight of its ranks among the first k


def compute_tie_radius(distance: float) -> float:
    """The largest distance that ties with `distance`, which an inner product can make negative."""
    return distance * (1 + TIE_TOLERANCE if distance >= 0 else 1 - TIE_TOLERANCE)


def find_tiers(
    distances: Sequence[float],
    ranks: Sequence[int],
    weights: Sequence[float],
    k: int,
    start: int = 0,
) -> list[Tier]:
    """The tiers from neighbor `start` to the last tier, which contains the k-th point.

    Neighbor i is at `distances[i]`, and occupies the ranks from `ranks[i]` up to `ranks[i + 1]`.
    `weights` has the weight of each rank.
    """
    kth_distance = distances[bisect_left(ranks, k) - 1]
    # Negating twice applies the tolerance downward: the smallest distance tied with the k-th.
    last_start = bisect_left(distances, -compute_tie_radius(-kth_distance))
    boundaries = [start]
    while boundaries[-1] < last_start:
        radius = compute_tie_radius(distances[boundaries[-1]])
        boundaries.append(bisect_right(distances, radius, hi=last_start))
    boundaries.append(bisect_right(distances, compute_tie_radius(kth_distance)))
    tiers = []
    for begin, end in pairwise(boundaries):
        weight = sum_sequentially(weights[ranks[begin] : min(ranks[end], k)])
        tiers.append(Tier(range(begin, end), ranks[end] - ranks[begin], weight))
    return tiers


def iterate_tiers(
    distances: Sequence[float], ranks: Sequence[int], weights: Sequence[float], ks: Sequence[int]
) -> Iterator[list[Tier]]:
    """`find_tiers` for each of the ascending `ks`, resuming at the previous last tier."""
    start = 0
    for k in ks:
        tiers = find_tiers(distances, ranks, weights, k, start)
        start = tiers[-1].neighbors.start
        yield tiers


def accumulate_votes(
    tiers_by_k: Iterable[list[Tier]], classes: Sequence[int], counts: Sequence[int]
) -> Iterator[Votes]:
    """The votes at each k. Neighbor i is `counts[i]` points of class `classes[i]`.

    They are multiplied by the size of the last tier. With uniform weights they are then integers,
    so votes that are equal as fractions tie exactly.
    """

    def count_classes(tier: Tier) -> list[tuple[int, int]]:
        class_counts = Counter[int]()
        for i in tier.neighbors:
            class_counts[classes[i]] += counts[i]
        return sorted(class_counts.items())  # by class, so not in the order of the rows

    inner_votes: Votes = {}
    for *inner_tiers, last_tier in tiers_by_k:
        for tier in inner_tiers:
            for c, count in count_classes(tier):
                inner_votes[c] = inner_votes.get(c, 0.0) + tier.weight * count / tier.size
        votes = {c: vote * last_tier.size for c, vote in inner_votes.items()}
        for c, count in count_classes(last_tier):
            votes[c] = votes.get(c, 0.0) + last_tier.weight * count
        yield votes


def accumulate_means(tiers_by_k: Iterable[list[Tier]], sums: Sequence[float]) -> Iterator[float]:
    """The weighted mean at each k. `sums[i]` is the total target of neighbor i's points."""

    def weight_targets(tier: Tier) -> float:
        total = sum_sequentially(sums[i] for i in tier.neighbors)
        return total if tier.weight == tier.size else total / tier.size * tier.weight

    inner_total = inner_weight = 0.0
    for *inner_tiers, last_tier in tiers_by_k:
        for tier in inner_tiers:
            inner_total += weight_targets(tier)
            inner_weight += tier.weight
        yield (inner_total + weight_targets(last_tier)) / (inner_weight + last_tier.weight)
