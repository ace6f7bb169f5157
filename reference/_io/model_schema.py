"""What a fitted estimator keeps of its training table, and the form of that in a model file."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

from .._api.base import get_fitted_model, set_fitted_model
from .._core.matrix import Matrix
from .dataset import SourceColumn
from .delimiters import DELIMITERS
from .schema import Feature, Schema
lazy from . import raw_rows


class FittedTable(NamedTuple):
    """The value of `FittedModel.schema`. `_api` reaches the encoder only through its methods."""

    schema: Schema
    row_numbers: Sequence[int] | None = None  # In the file, ascending, for each of the points.
    columns: Sequence[SourceColumn] = ()  # With a cell for each of the points.

    def encode_rows(self, data: Any, name: str, allow_flat: bool) -> tuple[Any, bool]:
        """Return the argument `name` as points, and whether it was a frame; see `raw_rows`."""
        return raw_rows.encode_rows(self.schema, data, name, allow_flat)

    def match_labels(self, y: Sequence[Any], classes: Iterable[str]) -> list[str]:
        """Return the labels `y` as text, spelled as in `classes`."""
        return raw_rows.match_labels(self.schema, y, classes)

    def list_coordinate_titles(self) -> list[str]:
        """Return the title of the source column of each coordinate."""
        return [feature.title for feature, _ in self.schema.list_coordinates()]


def attach_table(
    estimator: Any, schema: Schema, row_numbers: Sequence[int], columns: Iterable[SourceColumn]
) -> None:
    """Store `schema`, and the rows `row_numbers` of `columns`, in the fitted `estimator`."""
    table = FittedTable(schema, row_numbers, [each.select_rows(row_numbers) for each in columns])
    set_fitted_model(estimator, get_fitted_model(estimator)._replace(schema=table))


def get_table(estimator: Any) -> FittedTable:
    """Return the table of `estimator`; if it was fitted in Python, one of plain numbers."""
    table: FittedTable | None = getattr(get_fitted_model(estimator), "schema", None)
    if table:
        return table
    width = estimator.n_features_in_
    names = list(map(str, getattr(estimator, "feature_names_in_", ())))
    features = [Feature(i, names[i] if names else "", fill=None) for i in range(width)]
    degrees = getattr(estimator, "metric", None) == "haversine"
    header = [*names, ""] if names else None
    schema = Schema(features, list(range(width + 1)), header, label=width, degrees=degrees)
    return FittedTable(schema, range(1, getattr(estimator, "n_samples_fit_", 0) + 1))


def serialize_table(table: FittedTable, header: dict[str, Any]) -> Iterator[tuple[str, Matrix]]:
    """Add `table` to `header`, and yield its arrays with their names."""
    schema, row_numbers, columns = table
    features = [feature._asdict() for feature in schema.features]
    header["columns"] = {**schema._asdict(), "features": features}
    if row_numbers:
        mask = _pack_row_numbers(row_numbers)
        yield "row_mask", Matrix.from_buffer(mask, "B", len(mask), 1)
    if columns:
        header["source_columns"] = [[each.position, each.title, each.is_id] for each in columns]
    for index, column in enumerate(columns):
        data = (column.text + "\0").encode()
        yield f"cells_{index}", Matrix.from_buffer(data, "B", len(data), 1)


def deserialize_table(
    header: dict[str, Any], arrays: dict[str, Matrix], row_count: int
) -> FittedTable:
    """Return the table in `header` and `arrays`, validated to have `row_count` rows."""
    schema = _deserialize_schema(header["columns"], header["width"])
    mask, columns = arrays.get("row_mask"), []
    row_numbers = _unpack_row_numbers(mask, row_count) if mask else None
    for index, (position, title, is_id) in enumerate(header.get("source_columns", ())):
        text = str(arrays[f"cells_{index}"].data, "utf-8")[:-1]
        has_types = (type(position), type(title), type(is_id)) == (int, str, bool)
        if not has_types or position not in (-1, *schema.positions):
            raise ValueError(f"item {index} of 'source_columns' is not a column of the table")
        if text.count("\0") != row_count - 1:
            raise ValueError(f"model array 'cells_{index}' must have {row_count} cells")
        columns.append(SourceColumn(position, title, is_id, text))
    return FittedTable(schema, row_numbers, columns)


def _pack_row_numbers(row_numbers: Sequence[int]) -> bytes:
    """Return a little-endian bit mask in which bit n - 1 is set for each n in `row_numbers`."""
    digits = bytearray(b"1") * row_numbers[-1]
    if len(row_numbers) < len(digits):
        digits = bytearray(b"0") * len(digits)
        for number in row_numbers:
            digits[-number] = ord("1")
    return int(digits, 2).to_bytes((len(digits) + 7) // 8, "little")


def _unpack_row_numbers(mask: Matrix, row_count: int) -> Sequence[int]:
    bits = int.from_bytes(mask.data, "little")
    if bits.bit_count() != row_count:
        raise ValueError(f"model array 'row_mask' must have {row_count} bits set")
    if bits.bit_length() == row_count:
        return range(1, row_count + 1)
    return array("q", compress(count(1), map("1".__eq__, reversed(f"{bits:b}"))))


def _deserialize_schema(data: dict[str, Any], width: int) -> Schema:
    """Return the schema in the JSON `data`, validated to give points of `width` coordinates."""
    schema = Schema(**{**data, "features": [Feature(**fields) for fields in data["features"]]})
    positions, names, bitmap = schema.positions, schema.names, schema.bitmap
    used = [feature.position for feature in schema.features]
    is_valid = (
        _is_list(positions, int)
        and positions == sorted(set(positions))
        and 0 <= positions[0] <= positions[-1] <= 1 << 20
        and _is_list([*used, schema.label], int)
        and len(set(positions).intersection([*used, schema.label])) == len(used) + 1
        and (names is None or (_is_list(names, str) and len(names) == len(positions)))
        and schema.mark in (None, ".", ",")
        and (bitmap is None or (_is_list(bitmap, int) and len(bitmap) == 2))
        and _is_list([schema.less_one_level, schema.degrees], bool)
        and schema.delimiter in (None, *DELIMITERS)
        and (schema.missing == () or _is_list(schema.missing, str))
        and all(map(_is_valid_feature, schema.features))
        and len(schema.list_coordinate_names()) == width
    )
    if not is_valid:
        raise ValueError(f"model key 'columns' is not a valid schema for {width} features")
    return schema


def _is_valid_feature(feature: Feature) -> bool:
    has_fill = type(feature.fill) is float and math.isfinite(feature.fill)
    has_levels = feature.levels is None or _is_list(feature.levels, str)
    has_order = feature.date_order in (None, "ymd", "dmy", "mdy")
    return _is_list([feature.name, feature.unit], str) and has_fill and has_levels and has_order


def _is_list(items: object, item_type: type) -> bool:
    return type(items) is list and all(type(item) is item_type for item in items)
