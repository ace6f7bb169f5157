"""The columns that identify a query and its neighbors: ids, labels, and those of --show."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._api.base import get_fitted_model
from .._core.results import LISTS
from .._core.targets import ClassificationTargets, list_samples
from .._io.column_roles import find_column, split_columns
from .._io.messages import format_column
from .._io.model_schema import get_table
from .._io.query_reader import QueryReader
from .._io.schema import Feature
from .terminal import Terminal, UsageError

# Unscaling a coordinate is accurate to about 15 digits of its column's magnitude.
DECODED_DIGIT_COUNT = 12


class ShownColumn(NamedTuple):
    """A column's position among the queries' cells, and its cell for each fitted point, if any."""

    title: str
    query_position: int | None
    cells: Sequence[str] | None


def list_shown_columns(
    estimator: Any, queries: QueryReader | None, show: Sequence[str], label: int | None
) -> list[ShownColumn]:
    """Return the ids, the column at position `label` if there is one, and the columns `show`."""
    schema, _, source_columns = get_table(estimator)
    names, sources = schema.list_names(), {each.position: each for each in source_columns}
    query_titles = queries.titles if queries else []
    matches = {p: i for p, i in queries.matches.items() if i < len(query_titles)} if queries else {}
    ids = [each.position for each in source_columns if each.is_id]
    features = {feature.position: feature for feature in schema.features}

    def get_training_column(position: int) -> ShownColumn:
        cells: Sequence[str] | None = None
        if position in sources:
            title, cells = sources[position].title, sources[position].list_cells()
        else:
            title = format_column(position, names[position])
            if position == schema.label:
                cells = list(map(str, list_targets(estimator)))
            elif position in features:
                cells = _decode_feature(estimator, features[position])
        if position >= 0 and not names[position]:
            title = "label" if position == label else "id" if [position] == ids else title
        return ShownColumn(title, matches.get(position), cells or None)

    columns = list(map(get_training_column, ids))
    if queries:
        columns += [ShownColumn(query_titles[i], i, None) for i in queries.find_own_ids()]
    if label is not None:
        columns.append(get_training_column(label))
    for item in split_columns(show, names + query_titles):
        if item in query_titles and query_titles.index(item) not in matches.values():
            columns.append(ShownColumn(str(item), query_titles.index(item), None))
            continue
        columns.append(column := get_training_column(find_column(item, names, "--show")))
        if column.cells is None:
            raise UsageError(f"the model has no cells of {item}; save them with knn fit --show")
    return list(
        {(each.title, each.query_position, bool(each.cells)): each for each in columns}.values()
    )


def get_row_numbers(estimator: Any, terminal: Terminal) -> Sequence[int]:
    """Return each fitted point's row number in the training file."""
    if row_numbers := get_table(estimator).row_numbers:
        return row_numbers
    terminal.add_notices(["the model has no row numbers, so rows are counted within the model"])
    return range(1, estimator.n_samples_fit_ + 1)


def list_targets(estimator: Any) -> list[Any]:
    """Return the label or the target of each fitted point, or nothing if it predicts neither."""
    predictor = get_fitted_model(estimator).predictor
    if predictor and isinstance(targets := predictor.targets, ClassificationTargets):
        return list(targets.labels.decode_classes(targets.values, LISTS))
    return list_samples(predictor.targets.values) if predictor else []


def _decode_feature(estimator: Any, feature: Feature) -> list[str] | None:
    """Return `feature` as the fitted points hold it, or None if they cannot be converted back."""
    searcher, schema = get_fitted_model(estimator).searcher, get_table(estimator).schema
    scaling, cells = searcher.space.scaling, [""] * searcher.point_count
    if searcher.space._replace(scaling=None).transforms_points or feature.date_order:
        return None
    for axis, (owner, level) in enumerate(schema.list_coordinates()):
        if owner.position == feature.position:
            offset, span = (each.data[axis] for each in scaling) if scaling else (0, 1)
            values = [offset + span * value for value in searcher.points.get_column(axis)]
            if level is not None:
                cells = [level if value > 0.5 else cell for value, cell in zip(values, cells)]
                continue
            if scaling:
                digits = DECODED_DIGIT_COUNT - math.ceil(math.log10(abs(offset) + span or 1))
                values = [round(value, digits) + 0.0 for value in values]
            return [repr(value).removesuffix(".0") for value in values]
    return cells
