"""The scores of an evaluation, as JSON data and as text."""

import math
from collections import Counter
from operator import sub
from typing import Any

from .._core.display import format_table
from .._io.labels import make_labels
from .._io.messages import escape_unprintable, format_count
from ..scores import compute_average, compute_r_squared, compute_root_mean_square

MAX_MATRIX_CLASS_COUNT = 40  # A wider confusion matrix is unreadable.

_SCORE_FORMATS = {  # The title and the format of each key.
    "accuracy": ("Accuracy", ".2%"),
    "balanced_accuracy": ("Balanced accuracy", ".2%"),
    "baseline": ("Baseline (always the majority class)", ".2%"),
    "r2": ("R²", ".4f"),
    "mean_absolute_error": ("Mean absolute error", ".6g"),
    "root_mean_squared_error": ("Root mean squared error", ".6g"),
}

type Results = dict[str, Any]


def score_classification(y_true: list[str], y_pred: list[str], majority_class: str) -> Results:
    """Return the scores and the sparse confusion matrix of `y_pred` against `y_true`.

    The baseline is the accuracy of always predicting `majority_class`.
    """
    pair_counts, class_sizes, predicted_counts = (
        Counter(zip(y_true, y_pred)),
        Counter[str](),
        Counter[str](),
    )
    for (actual, predicted), count in pair_counts.items():
        class_sizes[actual] += count
        predicted_counts[predicted] += count
    classes = sorted(make_labels(list(map(str, {*class_sizes, *predicted_counts}))))
    ranks = {label: rank for rank, label in enumerate(classes)}
    confusion: dict[str, dict[str, int]] = {label: {} for label in classes if label in class_sizes}
    for actual, predicted in sorted(pair_counts, key=lambda pair: ranks[pair[1]]):
        confusion[actual][predicted] = pair_counts[actual, predicted]
    correct_count = sum(pair_counts[label, label] for label in classes)
    recall = {label: pair_counts[label, label] / class_sizes[label] for label in confusion}
    return {
        "errors": len(y_true) - correct_count,
        "accuracy": correct_count / len(y_true),
        "balanced_accuracy": compute_average(list(recall.values()), None),
        "baseline": class_sizes[majority_class] / len(y_true),
        "classes": classes,
        "recall": recall,
        "precision": {
            label: pair_counts[label, label] / count if (count := predicted_counts[label]) else None
            for label in classes
        },
        "confusion": confusion,
    }


def score_regression(y_true: list[float], y_pred: list[float]) -> Results:
    """Return the R² and the mean errors of `y_pred` against `y_true`."""
    errors = list(map(sub, y_pred, y_true))
    return {
        "r2": compute_finite_r_squared(y_true, y_pred),
        "mean_absolute_error": compute_average(list(map(abs, errors)), None),
        "root_mean_squared_error": compute_root_mean_square(errors, None),
    }


def compute_finite_r_squared(y_true: list[float], y_pred: list[float]) -> float | None:
    """Return the R² of `y_pred` against `y_true`, or None, as JSON has no infinity or NaN."""
    return r2 if math.isfinite(r2 := compute_r_squared(y_true, y_pred)) else None


def format_results(results: Results) -> str:
    """Return `results` as human-readable text."""
    k, training_rows = results["k"], format_count(results["rows"], "training row")
    method = f"in {results['folds']} folds" if results["folds"] else f"against {training_rows}"
    ks = f"k from {min(k)} to {max(k)}" if isinstance(k, list) else f"k = {k}"
    tested, name = results["tested"], "r2" if "r2" in results else "accuracy"
    lines = [f"Tested {format_count(tested, 'row')} {method}, with {ks}"]
    if "by_k" in results:
        keys = [key for key in _SCORE_FORMATS if key in results and key != "baseline"]
        rows = [["k", *(_SCORE_FORMATS[key][0] for key in keys)]]
        for each in results["by_k"]:
            rows.append([str(each["k"]), *(_format_score(key, each[key], tested) for key in keys)])
        lines[:0] = [*format_table(rows, ">" * len(rows[0])), ""]
        lines[-1] += " (the best on these rows, so its score is optimistic)"
    for key in filter(results.__contains__, _SCORE_FORMATS):
        errors = f" ({format_count(results['errors'], 'error')})" if key == "accuracy" else ""
        lines.append(
            f"{_SCORE_FORMATS[key][0]}: {_format_score(key, results[key], tested)}{errors}"
        )
    if count := results.get("duplicates"):
        score = _format_score(name, results["score_without_duplicates"], tested - count)
        lines.append(
            f"{_SCORE_FORMATS[name][0]} without the {format_count(count, 'row')} "
            f"that {'has' if count == 1 else 'have'} a copy in training: "
            f"{score if count < tested else 'no row is left'}"
        )
    return "\n".join([*lines, *(_format_matrix(results) if name == "accuracy" else ()), ""])


def _format_score(key: str, score: float | None, row_count: int) -> str:
    non_finite_score = math.nan if row_count < 2 else -math.inf
    return format(non_finite_score if score is None else score, _SCORE_FORMATS[key][1])


def _format_matrix(results: Results) -> list[str]:
    classes = results["classes"] if len(results["classes"]) <= MAX_MATRIX_CLASS_COUNT else []
    rows = [["class", *map(escape_unprintable, classes), "rows", "recall", "precision"]]
    for label, counts in results["confusion"].items():
        cells = map(str, [*(counts.get(other, 0) for other in classes), sum(counts.values())])
        scores = (results[key][label] for key in ("recall", "precision"))
        percentages = ("-" if score is None else f"{score:.2%}" for score in scores)
        rows.append([escape_unprintable(label), *cells, *percentages])
    caption = "Confusion matrix (true classes down, predicted across):"
    heading = caption if classes else "Scores by class (--json has the confusion matrix):"
    return ["", heading, *format_table(rows, "<" + ">" * len(rows[0]))]
