"""Classification: each of the k nearest neighbors votes for its own class. O(k).

Classes are numbered in the order of their labels, and neighbors come nearest first.

>>> votes = count_votes(classes=[1, 0, 0, 1], weights=[1, 1, 1, 1])
>>> probabilities = compute_probabilities(votes)
>>> probabilities
{1: 0.5, 0: 0.5}
>>> select_class(probabilities, "label"), select_class(probabilities, "nearest")
(0, 1)

With a class of 900 rows and a class of 100, balancing lets one rare vote outweigh three others:

>>> compute_probabilities({0: 3, 1: 1}, class_weights=[(1, 900), (1, 100)])
{0: 0.25, 1: 0.75}
"""

from collections.abc import Iterator, Sequence

from .summation import sum_sequentially

type Votes = dict[int, float]  # by class, in the order of each class's nearest member

# A (numerator, denominator) for each class. Dividing a class's total, and not each vote, keeps
# ties exact: three votes in a class of 30 equal one vote in a class of 10.
type ClassWeights = Sequence[Sequence[float]]


def count_votes(
    classes: Sequence[int], weights: Sequence[float], previous_votes: Votes | None = None
) -> Votes:
    """The total of the neighbors' `weights` for each of their `classes`, plus `previous_votes`."""
    votes = dict(previous_votes or {})
    for class_index, weight in zip(classes, weights):
        votes[class_index] = votes.get(class_index, 0.0) + weight
    return votes


def compute_probabilities(votes: Votes, class_weights: ClassWeights = ()) -> Votes:
    """Each class's fraction of the `votes`, after `class_weights` are applied."""
    if class_weights:
        weighted = {c: votes[c] * class_weights[c][0] / class_weights[c][1] for c in votes}
        if any(weighted.values()):  # If every voter's class has weight 0, the weights are ignored.
            votes = weighted
    total = sum_sequentially(votes.values())
    return {class_index: vote / total for class_index, vote in votes.items()}


def select_class(probabilities: Votes, tie_break: str) -> int:
    """The most probable class. `tie_break` prefers the smallest "label" or the "nearest" class."""
    highest = max(probabilities.values())
    tied_classes = [c for c, probability in probabilities.items() if probability == highest]
    return tied_classes[0] if tie_break == "nearest" else min(tied_classes)


def accumulate_votes(
    classes: Sequence[int], weights: Sequence[float], ks: Sequence[int]
) -> Iterator[Votes]:
    """`count_votes(classes[:k], weights[:k])` for each of the ascending `ks`, by running sums."""
    votes: Votes = {}
    for previous_k, k in zip([0, *ks], ks):
        votes = count_votes(classes[previous_k:k], weights[previous_k:k], votes)
        yield votes
