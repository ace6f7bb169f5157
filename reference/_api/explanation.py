"""`Explanation`: the neighbors behind one prediction, taken from the code that predicts."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.backend import WeightedNeighbors
from .._core.display import escape_unprintable, format_table
from .._core.matrix import Matrix
from .._core.model import FittedModel
from .._core.prediction import PredictOptions, Predictor
from .._core.python_prediction import iterate_neighborhoods
from .._core.results import LISTS, Output
from .._core.targets import ClassificationTargets, Targets
from .._core.validation import ValidatedInput

# Limits on the text. Larger values show more, and scroll the prediction off the screen.
MAX_PRINTED_NEIGHBORS = 15
MAX_PRINTED_SHARES = 6
MAX_PRINTED_LENGTH = 40


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """A `prediction`, and every neighbor that counts, nearest first. `str` gives a short table.

    Attributes:
        indices, targets, distances: Each neighbor's training row, label or target, and distance.
        weights: Each neighbor's part in the prediction, with class weights. They sum to 1.
        votes: For a classifier, the probability of each neighbor's class; otherwise empty.
        feature_shares: Each feature's fraction of the neighbors' distances, by name. It is empty
            unless the metric is a Minkowski distance and some distance is above 0.
    """

    prediction: Any
    indices: Any
    targets: Any
    distances: Any
    weights: Any
    votes: dict[Any, float]
    feature_shares: dict[str, float]

    def __repr__(self) -> str:
        return self.format_text({"index": int})

    def format_text(self, row_columns: dict[str, Callable[[int], Any]]) -> str:
        """Return the text. `row_columns` maps a heading to a function of a neighbor's index."""
        rows = [[*map(format_cell, row_columns), "label" if self.votes else "target"]]
        rows[0] += ["distance", "weight"]
        neighbors = zip(self.indices, self.targets, self.distances, self.weights)
        for _, (index, target, distance, weight) in zip(range(MAX_PRINTED_NEIGHBORS), neighbors):
            cells = [*(get_cell(int(index)) for get_cell in row_columns.values()), target]
            rows.append([*map(format_cell, cells), f"{distance:.4g}", format_percentage(weight)])
        alignments = ">" * len(row_columns) + ("<>>" if self.votes else ">>>")
        lines = [f"prediction: {format_cell(self.prediction)}", *format_table(rows, alignments)]
        if (omitted_count := len(self.indices) - MAX_PRINTED_NEIGHBORS) > 0:
            weight = format_percentage(math.fsum(self.weights[MAX_PRINTED_NEIGHBORS:]))
            lines.append(f"... and {omitted_count:,} more neighbors, with {weight} of the weight")
        for heading, shares in (("votes", self.votes), ("share of distance", self.feature_shares)):
            lines += [f"{heading}: {format_shares(shares)}"] if shares else []
        return "\n".join(lines)


def explain_query(
    model: FittedModel, query: ValidatedInput, k: int, options: PredictOptions
) -> Explanation:
    """The explanation of the prediction for `query`, which has one row."""
    assert model.predictor is not None
    searcher, targets, output = model.searcher, model.predictor.targets, options.output
    # Without duplicate groups, each tied row is listed under its own index.
    [neighbors] = Predictor(searcher, targets, False).iterate_neighbors(query, [k], options)
    distances, indices, weights = share_weights(neighbors)
    values = searcher.backend.take_rows(targets.values, Matrix.from_column(indices, "q"))
    if isinstance(targets, ClassificationTargets):
        weights = apply_class_weights(weights, values.data, targets.class_weights.to_rows())
    total_weight = math.fsum(weights)
    weights = [weight / total_weight for weight in weights]
    return Explanation(
        decode_targets(targets, model.predictor.predict(query, k, options), output)[0],
        output.convert_vector(Matrix.from_column(indices, "q")),
        decode_targets(targets, values, output),
        output.convert_vector(Matrix.from_column(distances)),
        output.convert_vector(Matrix.from_column(weights)),
        sum_votes(targets, values, weights),
        compute_feature_shares(model, query, indices),
    )


def share_weights(
    neighbors: WeightedNeighbors,
) -> tuple[Sequence[float], Sequence[int], list[float]]:
    """The distance, index and weight of each neighbor of the one query."""
    [row] = iterate_neighborhoods(neighbors)
    if not neighbors.average_ties:
        return row.distances, row.indices, row.weights
    [tiers] = row.iterate_tiers(neighbors.ks)
    weights = [tier.weight / tier.size for tier in tiers for _ in tier.neighbors]
    return row.distances, row.indices, weights


def apply_class_weights(
    weights: list[float], classes: Sequence[int], fractions: list[list[float]]
) -> list[float]:
    weighted = [weight * fractions[c][0] / fractions[c][1] for weight, c in zip(weights, classes)]
    return weighted if any(weighted) else weights  # as in `voting.compute_probabilities`


def decode_targets(targets: Targets, values: Matrix, output: Output) -> Any:
    if isinstance(targets, ClassificationTargets):
        return targets.labels.decode_classes(values, output)
    return output.convert_vector(values) if targets.is_flat else output.convert_table(values)


def sum_votes(targets: Targets, classes: Matrix, weights: list[float]) -> dict[Any, float]:
    if not isinstance(targets, ClassificationTargets):
        return {}
    weights_by_label: dict[Any, list[float]] = {}
    for label, weight in zip(decode_targets(targets, classes, LISTS), weights):
        weights_by_label.setdefault(label, []).append(weight)
    return {label: math.fsum(weights_by_label[label]) for label in sorted(weights_by_label)}


def compute_feature_shares(
    model: FittedModel, query: ValidatedInput, indices: Sequence[int]
) -> dict[str, float]:
    searcher, (column_count, names, _) = model.searcher, model.features
    backend, space = searcher.backend, searcher.space
    [row] = space.transform_points(backend, query.matrix, query.name).to_float_rows()
    points = backend.take_rows(searcher.points, Matrix.from_column(indices, "q"))
    totals = [0.0] * column_count
    for point, count in Counter(map(tuple, points.to_rows())).items():
        for column, part in enumerate(space.metric.split_distance(row, point)):
            totals[column] += part * (count / len(indices))
    if not (total := math.fsum(totals)):
        return {}
    names = model.schema.list_coordinate_titles() if model.schema else names
    shares: dict[str, float] = {}
    for column, part in enumerate(totals):
        name = str(names[column]) if names else f"column {column}"
        shares[name] = shares.get(name, 0.0) + part / total
    return shares


def format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list) or getattr(value, "ndim", 0) > 0:
        text = f"({', '.join(map(format_cell, value[:MAX_PRINTED_LENGTH]))})"
    else:
        text = escape_unprintable(str(value))
    return text if len(text) <= MAX_PRINTED_LENGTH else text[: MAX_PRINTED_LENGTH - 3] + "..."


def format_percentage(fraction: float) -> str:
    return f"{100 * fraction:.3g}%"


def format_shares(shares: dict[Any, float]) -> str:
    """The largest of `shares` first."""
    names = sorted(shares, key=lambda name: -shares[name])
    items = [
        f"{format_cell(name)} {format_percentage(shares[name])}"
        for name in names[:MAX_PRINTED_SHARES]
    ]
    omitted_count = len(names) - len(items)
    return ", ".join(items) + (f", and {omitted_count:,} more" if omitted_count else "")
