"""`KNeighborsClassifier`: voting, weights, tie-breaking and label types."""

import datetime
import enum
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.support.bits import to_bits
from tests.support.generators import make_column, make_lattice_points, make_noisy_labels
from tests.support.oracle import compute_rank_shares, rank_points

POINTS_1D = make_column([1, 2, 4, 8])


class Size(enum.IntEnum):
    SMALL = 1
    LARGE = 2


def test_predict_proba_returns_vote_fractions(knn, algorithm):
    model = knn.KNeighborsClassifier(3, algorithm=algorithm).fit(POINTS_1D, ["b", "a", "b", "c"])
    assert model.classes_ == ["a", "b", "c"]
    assert model.predict_proba([[0]]) == [[1 / 3, 2 / 3, 0]]
    assert model.predict([[0]]) == ["b"]


def test_distance_weights_are_inversely_proportional_to_distance(knn):
    model = knn.KNeighborsClassifier(3, weights="distance").fit(POINTS_1D, list("baac"))
    assert model.predict_proba([[0]]) == [[3 / 7, 4 / 7, 0]]
    assert model.predict([[0]]) == ["b"]


def test_neighbors_at_distance_zero_receive_all_the_weight(knn):
    model = knn.KNeighborsClassifier(4, weights="distance").fit(
        make_column([0, 0, 1e-300, 1]), list("bcaa")
    )
    assert model.predict_proba([[0]]) == [[0, 0.5, 0.5]]


@pytest.mark.parametrize("scale_factor", [1, 2.0**1020, 2.0**-1070])
def test_callable_weights_are_scale_invariant(knn, scale_factor):
    def weight_by_distance(distances):
        return [[d * scale_factor for d in row] for row in distances]

    model = knn.KNeighborsClassifier(4, weights=weight_by_distance).fit(
        make_column([1, 3, 14, 14]), list("aabb")
    )
    assert model.predict_proba([[0]]) == [[1 / 8, 7 / 8]]


@pytest.mark.parametrize(
    ("fit_container", "query_container", "expected_type"),
    [(list, list, list), (np.array, list, np.ndarray), (list, np.array, np.ndarray)],
)
def test_callable_weights_receive_an_array_if_points_or_queries_are_arrays(
    knn, fit_container, query_container, expected_type
):
    def check_distances(distances):
        assert (type(distances), to_bits(distances)) == (expected_type, to_bits([[1.0, 2.0]]))
        return distances

    model = knn.KNeighborsClassifier(2, weights=check_distances).fit(
        fit_container(POINTS_1D), list("abab")
    )
    assert list(model.predict(query_container([[0]]))) == ["b"]


def test_tie_break_selects_the_smallest_label_or_the_nearest_neighbor(knn):
    X, y = make_column([1, 2, 3, 4, 5]), list("acbbc")
    assert knn.KNeighborsClassifier(5).fit(X, y).predict([[0]]) == ["b"]
    assert knn.KNeighborsClassifier(5, tie_break="nearest").fit(X, y).predict([[0]]) == ["c"]


def test_balanced_class_weight_is_inversely_proportional_to_class_size(knn):
    X, y = make_column(range(10)), ["common"] * 3 + ["rare"] + ["common"] * 6
    model = knn.KNeighborsClassifier(4, class_weight="balanced").fit(X, y)
    assert model.predict_proba([[0]])[0] == approx([0.25, 0.75])
    assert model.predict([[0]]) == ["rare"]


@pytest.mark.parametrize(("majority", "minority"), ["ab", "ba"])
@pytest.mark.parametrize("minority_count", [7, 10, 49])
def test_balanced_votes_that_are_mathematically_equal_tie(knn, majority, minority, minority_count):
    y = [majority] * 3 + [minority] * minority_count + [majority] * (3 * minority_count - 3)
    model = knn.KNeighborsClassifier(4, class_weight="balanced").fit(make_column(range(len(y))), y)
    assert model.predict_proba([[0]]) == [[0.5, 0.5]]
    assert model.predict([[0]]) == ["a"]


def test_class_weight_defaults_to_one_for_omitted_classes(knn):
    model = knn.KNeighborsClassifier(4, class_weight={"b": 5}).fit(POINTS_1D, list("aaab"))
    assert model.predict_proba([[0]]) == [[3 / 8, 5 / 8]]


def test_predict_proba_ignores_class_weight_when_all_weights_are_zero(knn):
    model = knn.KNeighborsClassifier(2, class_weight={"b": 0}).fit(POINTS_1D, list("bbba"))
    assert model.predict_proba([[0], [8]]) == [[0, 1], [1, 0]]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 0.1, "c": 3}])
@pytest.mark.parametrize("distance_ties", ["average", "first"])
def test_predict_proba_matches_exact_fractions_and_predict_is_its_argmax(
    knn, weights, class_weight, distance_ties
):
    X, queries = (
        make_lattice_points(40, 3),
        [[x + 0.25, y, z] for x, y, z in make_lattice_points(30, 3, seed=1)],
    )
    y = make_noisy_labels(X)
    class_weights = (
        {c: Fraction(1, y.count(c)) for c in y}
        if class_weight == "balanced"
        else class_weight or {}
    )
    model = knn.KNeighborsClassifier(
        6, weights=weights, class_weight=class_weight, distance_ties=distance_ties
    ).fit(X, y)
    for query, probabilities, label in zip(
        queries, model.predict_proba(queries), model.predict(queries)
    ):
        votes = dict.fromkeys("abc", Fraction(0))
        ranking = rank_points(X, query)
        shares = compute_rank_shares(ranking, 6, distance_ties)
        for d, i in ranking:
            votes[y[i]] += (
                shares.get(i, 0)
                * Fraction(class_weights.get(y[i], 1))
                / Fraction(d if weights == "distance" else 1)
            )
        assert probabilities == approx(
            [float(vote / sum(votes.values())) for vote in votes.values()]
        )
        assert label == "abc"[probabilities.index(max(probabilities))]


def test_predict_without_queries_is_leave_one_out(knn):
    model = knn.KNeighborsClassifier(1).fit(make_column([0, 0, 5, 6]), list("abcd"))
    assert model.predict() == model.predict(None) == list("badc")
    assert model.predict_proba()[0] == [0, 1, 0, 0]


def test_score_is_weighted_accuracy(knn):
    model = knn.KNeighborsClassifier(1).fit(POINTS_1D, list("aabb"))
    assert model.score(POINTS_1D, list("aabz")) == 0.75
    assert model.score(POINTS_1D, list("aabz"), sample_weight=[1, 1, 1, 5]) == 3 / 8


@pytest.mark.parametrize("container", [list, np.array], ids=["lists", "arrays"])
@pytest.mark.parametrize(
    "classes",
    [
        (9, 10),
        ("10", "9"),
        (False, True),
        (-1.0, 2.0),
        (b"a", b"b"),
        ("a", "a\0"),
        ((1, "x"), (2, "y")),
        (-1, 2**63),
        (2**70, 2**70 + 1),
        (Size.SMALL, Size.LARGE),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    ],
    ids=repr,
)
def test_labels_are_sorted_and_keep_their_type(knn, container, classes):
    y = [classes[1], classes[0], classes[0], classes[1]]
    model = knn.KNeighborsClassifier(1).fit(container(POINTS_1D), y)
    for expected, actual in ((classes, model.classes_), (y, model.predict(container(POINTS_1D)))):
        actual = actual if container is list else actual.tolist()
        assert [(type(x), x) for x in actual] == [(type(x), x) for x in expected]


@pytest.mark.parametrize(
    "y",
    [
        *(
            np.array([2, 1, 1, 2], dtype)
            for dtype in ("u1", ">i4", "f4", "U1", "S1", "O", "M8[ns]")
        ),
        pd.Series(list("baab"), index=[3, 2, 1, 0]),
        pd.Series(list("baab"), dtype="category"),
        pd.Categorical([3, 1, 1, 3], categories=[7, 3, 1], ordered=True),
        pd.Series([2, 1, 1, 2], dtype="Int64"),
    ],
    ids=lambda y: str(y.dtype),
)
def test_label_array_dtype_is_preserved(knn, y):
    model, expected = knn.KNeighborsClassifier(1).fit(np.array(POINTS_1D), y), np.asarray(y)
    assert model.predict(np.array(POINTS_1D)).dtype == expected.dtype
    assert list(model.predict(np.array(POINTS_1D))) == list(expected)
    assert knn.KNeighborsClassifier(1).fit(POINTS_1D, y).predict(POINTS_1D) == list(expected)
    assert model.score(POINTS_1D, y) == 1


@pytest.mark.parametrize(("values", "dtype"), [(["b", "a"], "T"), ([(2, 1), (1, 2)], "i4,i4")])
def test_string_and_structured_label_dtypes_are_accepted(knn, values, dtype):
    model = knn.KNeighborsClassifier(1).fit(POINTS_1D[:2], np.array(values, dtype))
    assert model.predict(np.array(POINTS_1D[:2])).tolist() == values


def test_column_vector_labels_warn_at_the_call_site(knn):
    with pytest.warns(UserWarning, match="column-vector y") as warning_records:
        model = knn.KNeighborsClassifier(1).fit(POINTS_1D, pd.DataFrame({"y": list("abab")}))
    assert warning_records[0].filename == __file__
    assert model.predict(POINTS_1D) == list("abab")


def test_failed_fit_does_not_modify_the_model(knn):
    model = knn.KNeighborsClassifier(1, metric="haversine").fit([[1, 0], [0, 1]], ["x", "y"])
    with pytest.raises(ValueError, match="takes 2"):
        model.fit([[0, 0, 0]], ["z"])
    assert model.predict([[0.1, 1]]) == ["y"]
