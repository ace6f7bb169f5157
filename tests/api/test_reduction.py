"""Wilson's editing and Hart's condensing."""

import pytest

from tests.support.assertions import compute_rankings
from tests.support.generators import (
    make_column,
    make_gaussian_points,
    make_lattice_points,
    make_noisy_labels,
)
from tests.support.metrics import parametrize_metrics
from tests.support.oracle import compute_rank_shares, exclude_self, select_majority_label

POINT_SETS = {"ties": make_lattice_points(60, 3), "no_ties": make_gaussian_points(60, 3)}


def test_edit_excludes_a_row_by_index_and_not_its_duplicates(knn):
    assert knn.edit(make_column([0, 0, 10, 11, 20, 21]), [0, 1, 0, 0, 1, 1], k=1) == [2, 3, 4, 5]


def test_edit_can_return_no_rows(knn):
    assert knn.edit([[0], [1]], ["a", "b"], k=1) == []


@parametrize_metrics()
@pytest.mark.parametrize("X", POINT_SETS.values(), ids=POINT_SETS)
@pytest.mark.parametrize("k", [3, 4])
@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_edit_keeps_rows_whose_label_matches_the_leave_one_out_vote(
    knn, X, k, metric, distance_ties
):
    X = metric.make_valid_points(X)
    y, kept_indices = make_noisy_labels(X), []
    for own_index, ranking in enumerate(exclude_self(compute_rankings(X, X, **metric.options))):
        if select_majority_label(compute_rank_shares(ranking, k, distance_ties), y) == y[own_index]:
            kept_indices.append(own_index)
    assert knn.edit(X, y, k, distance_ties=distance_ties, **metric.options) == kept_indices


def test_condense_iterates_until_the_subset_is_consistent(knn):
    X, y = make_column([0, 1, 3, 7, 12, 18, 25, 33]), [0, 0, 0, 1, 0, 0, 1, 0]
    kept_indices = knn.condense(X, y)
    assert kept_indices == [0, 3, 4, 6, 7]
    assert (
        knn.KNeighborsClassifier(1)
        .fit([X[i] for i in kept_indices], [y[i] for i in kept_indices])
        .predict(X)
        == y
    )


def test_condense_terminates_when_duplicates_have_different_labels(knn):
    assert knn.condense([[0], [0]], [0, 1]) == [0, 1]


def test_condense_keeps_only_the_first_row_of_a_single_class(knn):
    assert knn.condense(make_gaussian_points(20, 2), ["same"] * 20) == [0]


@parametrize_metrics()
@pytest.mark.parametrize("X", POINT_SETS.values(), ids=POINT_SETS)
@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_condense_follows_harts_rule(knn, X, metric, distance_ties):
    X = metric.make_valid_points(X)
    y, rankings = make_noisy_labels(X), compute_rankings(X, X, **metric.options)
    kept_indices, previous_size = {0}, 0
    while len(kept_indices) != previous_size:
        previous_size = len(kept_indices)
        for index, ranking in enumerate(rankings):
            kept_ranking = [pair for pair in ranking if pair[1] in kept_indices]
            shares = compute_rank_shares(kept_ranking, 1, distance_ties)
            if select_majority_label(shares, y) != y[index]:
                kept_indices.add(index)
    assert knn.condense(X, y, distance_ties=distance_ties, **metric.options) == sorted(kept_indices)
