"""The tables in docs/algorithms.md match the results computed from the real data sets."""

import numpy as np
import pytest

import accel
from tests.support.paths import ROOT


@pytest.fixture
def knn():
    """Only `accel`: `reference` would take hours on these data sets."""
    return accel


@pytest.fixture
def documentation():
    return (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8")


def format_table_row(*cells):
    return f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:,}' for cell in cells)} |\n"


def test_shuttle_class_weight_table_matches_computed_results(knn, data, documentation):
    train, test = (
        np.loadtxt(data / "sets" / f"shuttle_{part}.csv", int, delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    models = [
        knn.KNeighborsClassifier(15, scale="standard", class_weight=weight)
        for weight in (None, "balanced")
    ]
    predictions = [model.fit(train[:, :9], train[:, 9]).predict(test[:, :9]) for model in models]
    for label in range(1, 8):
        class_mask = test[:, 9] == label
        correct_counts = [sum(y_pred[class_mask] == label) for y_pred in predictions]
        assert (
            format_table_row(label, sum(train[:, 9] == label), sum(class_mask), *correct_counts)
            in documentation
        )


def test_letter_condensing_table_matches_computed_results(knn, data, documentation):
    table = np.loadtxt(data / "sets" / "letter-recognition.data", str, delimiter=",")
    X, y = table[:, 1:].astype(int), table[:, 0]
    all_indices = np.arange(16_000)
    edited = knn.edit(X[all_indices], y[all_indices])
    for name, kept_indices in {
        "Whole": all_indices,
        "Condensed": knn.condense(X[all_indices], y[all_indices]),
        "Edited, k = 3": edited,
        "Edited, then condensed": edited[knn.condense(X[edited], y[edited])],
    }.items():
        model = knn.KNeighborsClassifier(1).fit(X[kept_indices], y[kept_indices])
        assert (
            format_table_row(name, len(kept_indices), f"{model.score(X[16_000:], y[16_000:]):.3%}")
            in documentation
        )


def test_abalone_choose_k_table_matches_computed_results(knn, data, documentation):
    table = np.loadtxt(data / "sets" / "abalone.csv", delimiter=",", usecols=range(1, 9))
    documented_ks = [1, 5, 16, 100, 1000]
    result = knn.choose_k(
        knn.KNeighborsRegressor(), table[:, :7], table[:, 7], [*range(1, 101), 1000]
    )
    assert f"`choose_k` picks k = {result.best_k}:" in documentation
    assert format_table_row("k", *documented_ks) in documentation
    assert (
        format_table_row("R²", *(f"{result.scores[k]:.3f}" for k in documented_ks)) in documentation
    )
