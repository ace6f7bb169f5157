"""Stratified k-fold splitting."""

from collections import Counter

from reference.cross_validation import make_folds
from tests.support.generators import make_gaussian_points, make_lattice_points, make_noisy_labels

LABELS = make_noisy_labels(make_lattice_points(25, 3) + make_gaussian_points(20, 3))
LABELS[7] = "singleton"


def test_folds_are_seeded_stratified_partitions():
    splits = list(make_folds(LABELS, 4, seed=0))
    assert splits == list(make_folds(LABELS, 4, seed=0)) != list(make_folds(LABELS, 4, seed=1))
    assert sorted(row for _, test in splits for row in test) == list(range(45))
    for train, test in splits:
        assert sorted(train + test) == list(range(45))
        test_counts = Counter(LABELS[row] for row in test)
        assert all(
            abs(test_counts[label] - class_size / 4) < 1
            for label, class_size in Counter(LABELS).items()
        )
