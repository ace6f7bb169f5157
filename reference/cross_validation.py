"""Choosing k by cross-validation: hold rows out, predict them from the rest, and keep the best k.

Scoring on the training rows would always choose k = 1, since each row is its own nearest neighbor.
So the rows are divided into folds, and each fold is predicted from the others. With one row per
fold, this is leave-one-out. The cost is one search per row: the k nearest neighbors are a prefix
of any longer list of them, so a search at the largest k can serve every candidate.

>>> from reference.knn import predict_label
>>> from reference.scores import compute_accuracy
>>> points, labels, ks = [[x] for x in (0, 1, 2, 3, 4, 10, 11, 12)], "aabaaccc", [1, 3, 7]
>>> def predict_fold(train, test):
...     training = [points[row] for row in train], [labels[row] for row in train]
...     return {k: [predict_label(*training, points[row], k) for row in test] for k in ks}
>>> folds = make_folds(labels, fold_count=8, seed=0)
>>> scores = cross_validate(labels, ks, folds, predict_fold, compute_accuracy)
>>> scores, select_best_k(scores)
({1: 0.75, 3: 0.875, 7: 0.5}, 3)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
lazy import random

type Fold = tuple[Sequence[int], Sequence[int]]  # the training rows, and the test rows


def cross_validate[Target](
    targets: Sequence[Target],
    ks: Sequence[int],
    folds: Iterable[Fold],
    predict_fold: Callable[[Sequence[int], Sequence[int]], Mapping[int, Iterable[Target]]],
    compute_score: Callable[[list[Target], list[Target]], float],
) -> dict[int, float]:
    """The score of each of `ks`, over the held-out predictions of all the `folds` together.

    `predict_fold(train, test)` fits on the `train` rows, and predicts the `test` rows for each k.
    """
    y_true: list[Target] = []
    y_pred: dict[int, list[Iterable[Target]]] = {k: [] for k in ks}
    for train, test in folds:
        y_true += [targets[row] for row in test]
        for k, predictions in predict_fold(train, test).items():
            y_pred[k].append(predictions)
    return {k: compute_score(y_true, list(chain(*y_pred[k]))) for k in ks}


def select_best_k(scores: Mapping[int, float]) -> int:
    """The smallest k that has the highest of the `scores`."""
    return min(scores, key=lambda k: (-scores[k], k))


def make_folds(labels: Sequence[Any], fold_count: int, seed: int) -> Iterator[Fold]:
    """Stratified folds: each row is tested once, and each class is spread evenly over the folds.

    The rows are shuffled by `seed`, grouped by class, and assigned to the folds in rotation. The
    classes are in order of first appearance, so renaming them changes no fold.

    >>> [sorted("aaaabb"[row] for row in test) for _, test in make_folds("aaaabb", 2, seed=0)]
    [['a', 'a', 'b'], ['a', 'a', 'b']]
    """
    generator = random.Random(seed)  # `random` is stable across Python versions; `shuffle` is not.
    shuffled_rows = sorted(range(len(labels)), key=lambda _: generator.random())
    class_order = {label: position for position, label in enumerate(dict.fromkeys(labels))}
    grouped_rows = sorted(shuffled_rows, key=lambda row: class_order[labels[row]])
    for fold in range(fold_count):
        test = set(grouped_rows[fold::fold_count])
        yield [row for row in range(len(labels)) if row not in test], sorted(test)
