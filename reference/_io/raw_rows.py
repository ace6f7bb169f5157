"""Encoding of the frames and mappings that a model from `knn fit` is given in Python."""

from collections.abc import Iterable, Sequence
from typing import Any

from .._core.column_names import get_column_names, select_text_names
from .._core.frames import is_array_like
from .column_matching import match_by_name
from .column_roles import has_id_name
from .dataset import ReadOptions
from .labels import Vocabulary, make_labels
from .messages import format_column, format_list, prefix_errors, quote_cell
from .query_reader import QueryReader
from .records import Records, collect_records, format_cell, is_frame, is_record
from .schema import Schema


def encode_rows(schema: Schema, data: Any, name: str, allow_flat: bool) -> tuple[Any, bool]:
    """Return the points of the argument `name`, and whether it was a frame.

    A frame or mappings in `data` are encoded by `schema`; so is one mapping, with `allow_flat`.
    Any other `data` is taken to be points already.
    """
    if _is_raw_row(schema, data):
        if not allow_flat:
            raise TypeError(f"{name} must be a table of rows, not one mapping; pass [row]")
        data = [data]
    elif isinstance(data, Iterable) and not (is_frame(data) or is_array_like(data)):
        data = data if isinstance(data, Sequence) else list(data)
    if schema.bitmap or not _is_raw(schema, data):
        return data, False
    records = collect_records(data, name)._replace(has_only_data=True)
    has_numbered_names = any(key.startswith("column ") for key in records.header or ())
    if not schema.names and (has_numbered_names or not is_frame(data)):  # Keys have no order.
        schema = schema._replace(names=[format_column(i, "") for i in schema.positions])
    if schema.names and records.header is not None:
        with prefix_errors(name):
            records = _select_features(schema, records)
    points = bytearray()
    for batch in QueryReader(records, schema, ReadOptions(labelled=False)).read_batches():
        if batch.unusable_rows:
            raise ValueError(
                f"{name}: row {batch.lines[min(batch.unusable_rows)]} lacks a coordinate"
            )
        points += batch.points
    shape = len(records.columns[0]), len(schema.list_coordinates())
    return memoryview(points).cast("d", shape) if points else [], is_frame(data)


def match_labels(schema: Schema, y: Sequence[Any], classes: Iterable[str]) -> list[str]:
    """Return the labels `y` as the table of `schema` would have them, spelled as in `classes`."""
    texts = [format_cell(label, schema.mark or ".").strip() for label in y]
    return make_labels(Vocabulary(classes).match_values(texts))


def _is_raw_row(schema: Schema, row: Any) -> bool:
    """A named tuple is an encoded point, like any tuple, unless it has a feature's name."""
    if not is_record(row):
        return False
    names = {feature.name for feature in schema.features}
    return not isinstance(row, tuple) or not names.isdisjoint(get_column_names(row) or ())


def _is_raw(schema: Schema, data: Any) -> bool:
    if not is_frame(data):
        return isinstance(data, list | tuple) and bool(data) and _is_raw_row(schema, data[0])
    names, coordinates = get_column_names(data) or [], schema.list_coordinate_names()
    if not select_text_names(names):
        return len(names) != len(coordinates)
    return names != coordinates or all(feature.levels is None for feature in schema.features)


def _select_features(schema: Schema, records: Records) -> Records:
    """Return the feature columns of `records`, whose others must be ids or training columns."""
    header = records.header or []
    required = [feature.position for feature in schema.features]
    matches = match_by_name(schema, required, header)
    others = [header[i] for i in sorted(set(range(len(header))).difference(matches.values()))]
    if unknown := [quote_cell(name) for name in others if not has_id_name(name)]:
        raise ValueError(
            f"the training table has no column named {format_list(unknown)}; its header has "
            + format_list(list(filter(None, schema.names or ())), 16)
        )
    positions = sorted(matches[position] for position in required)
    return records._replace(
        header=[header[i] for i in positions], columns=[records.columns[i] for i in positions]
    )
