"""`knn info`: describe a model's parameters, columns and classes."""

import math
from collections import Counter
from types import ModuleType
from typing import Any

from .._api.explanation import format_cell
from .._core.display import format_table
from .._io.messages import format_column, format_count, format_list
from .._io.model_schema import get_table
from .._io.schema import Feature
from .arguments import Options
from .output import check_paths
from .shown_columns import list_targets
from .terminal import Terminal

MAX_LISTED_COUNT = 100  # The features or classes that get a line each.

_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Write the kind, parameters, columns and classes of MODEL."""
    check_paths(None, options.data)
    estimator = knn.load(options.data)
    (schema, _, columns), lines = get_table(estimator), [type(estimator).__name__]
    targets = list_targets(estimator) if hasattr(estimator, "kneighbors") else []
    if hasattr(estimator, "kneighbors"):
        lines[0] += f", fitted on {format_count(estimator.n_samples_fit_, 'row')}"
        lines.append(describe_search(estimator))
    if targets and schema.label is not None:
        title = format_column(schema.label, schema.get_name(schema.label))
        lines.append(f"label: {format_cell(title)}")
    for heading, is_id in (("ids", True), ("other saved columns", False)):
        if titles := [format_cell(each.title) for each in columns if each.is_id == is_id]:
            lines.append(f"{heading}: {format_list(titles)}")
    parameters = estimator.get_params().items()
    lines += _format_section("Parameters", [[name, format_cell(str(v))] for name, v in parameters])
    features = [[format_cell(each.title), _describe_feature(each)] for each in schema.features]
    lines += _format_section(f"Features ({len(features):,})", features)
    if hasattr(estimator, "classes_"):
        counts = Counter(targets)
        rows = [[format_cell(c), format_count(counts[c], "row")] for c in estimator.classes_]
        lines += _format_section(f"Classes ({len(rows):,})", rows)
    terminal.write_result("\n".join(lines) + "\n")


def describe_search(estimator: Any) -> str:
    """Return one line on the k, the metric and the scaling of `estimator`."""
    name, p = estimator.metric, estimator.p
    if name == "minkowski":
        name = _MINKOWSKI_NAMES.get(p, f"minkowski (p = {p:g})")
    scaling = f"features scaled by {estimator.scale}" if estimator.scale else "unscaled features"
    distance = "in kilometers" if name == "haversine" else f"on {scaling}"
    return f"k = {estimator.n_neighbors}; {name} distance {distance}"


def _describe_feature(feature: Feature) -> str:
    if feature.levels is not None:
        return f"categories: {format_list(list(map(format_cell, feature.levels)))}"
    kind = "date, as days since 1970-01-01" if feature.date_order else "number"
    kind += f" in {format_cell(feature.unit)}" * bool(feature.unit)
    return kind if feature.fill is None else f"{kind}; {feature.fill:g} if missing"


def _format_section(heading: str, rows: list[list[str]]) -> list[str]:
    lines = format_table(rows[:MAX_LISTED_COUNT], "<<")
    lines += [f"... and {len(rows) - len(lines):,} more"] * (len(rows) > len(lines))
    return ["", f"{heading}:", *(f"  {line}" for line in lines)]
