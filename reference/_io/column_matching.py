"""Matching of a query table's columns to the training table's, by name or by position."""

from collections import defaultdict, deque

from .column_roles import has_id_name, normalize_name
from .delimiters import Layout
from .messages import format_column, format_column_ranges, format_count, format_list
from .number_formats import is_number
from .schema import Schema
lazy from .._core.coordinates import find_coordinates

_EXTRA_COLUMN_ADVICE = "; a column that is not a feature needs --label or --drop"


def recognize_header(schema: Schema, cells: list[str]) -> bool | None:
    """Return True if `cells` has the feature names of `schema`, False if it has a category."""
    names = [normalize_name(feature.name) for feature in schema.features if feature.name]
    keys = map(normalize_name, cells)
    if all(map(is_number, names)):  # `in` consumes `keys`, so numeric names must be in order.
        is_header = len(names) > 1 and all(name in keys for name in names)
    else:
        is_header = 2 * len(set(names).intersection(keys)) > len(set(names))
    levels = {level for feature in schema.features for level in feature.levels or ()}
    return is_header or (None if levels.isdisjoint(cells) else False)


def match_by_name(schema: Schema, required: list[int], names: list[str]) -> dict[int, int]:
    """Map positions in `schema`, including all `required`, to positions in the header `names`."""
    matches: dict[int, int] = {}
    for key in (str, normalize_name):
        unmatched: dict[str, deque[int]] = defaultdict(deque)  # Equal names pair off in order.
        for position in sorted(set(range(len(names))).difference(matches.values())):
            unmatched[key(names[position])].append(position)
        for position, name in zip(schema.positions, schema.names or ()):
            if position not in matches and unmatched[key(name)]:
                matches[position] = unmatched[key(name)].popleft()
    if any(feature.position not in matches for feature in schema.features):
        matches |= match_coordinates(schema, names)
    known = dict(zip(schema.positions, schema.names or ()))
    if schema.label is not None and schema.features[0].fill is None:
        matches = _match_unnamed_label(matches, schema.label, names, schema.label in required)
    if absent := [format_column(i, known[i]) for i in required if i not in matches]:
        raise ValueError(
            f"the table has no column named {format_list(absent)}; its header has "
            + format_list(list(filter(None, names)))
            + _EXTRA_COLUMN_ADVICE * (schema.label is None)
        )
    return matches


def _match_unnamed_label(
    matches: dict[int, int], label: int, names: list[str], is_required: bool
) -> dict[int, int]:
    """A model fitted in Python has no label name, so its label is the only remaining column."""
    matches = {position: index for position, index in matches.items() if position != label}
    remaining = sorted(set(range(len(names))).difference(matches.values()))
    others = [index for index in remaining if not has_id_name(names[index])]
    if is_required and len(others) != 1:
        raise ValueError(
            "a model fitted in Python needs exactly one column, the label, beside its features and "
            f"any ids; the table has {format_list([names[i] for i in others]) or 'none'}"
        )
    return matches | {label: others[0]} if is_required else matches


def match_coordinates(schema: Schema, names: list[str]) -> dict[int, int]:
    """Map the latitude and longitude of `schema` to the header `names`, if that has both."""
    indices = [i for i in find_coordinates(names) if i is not None] if schema.degrees else []
    return {f.position: i for f, i in zip(schema.features, indices) if len(indices) == 2}


def match_by_position(
    schema: Schema, required: list[int], layout: Layout, notes: list[str]
) -> dict[int, int]:
    """Map positions in `schema` to a table of `layout`, which may omit all but the `required`."""
    label, needed = schema.label, set(required)
    features = {feature.position for feature in schema.features}
    subsets = [
        list(range(schema.positions[-1] + 1)),
        schema.positions,
        [i for i in schema.positions if i != label],
        sorted(features),
        [i for i in schema.positions if i in features or i == label],
    ]
    subsets = list(filter(needed.issubset, subsets))
    candidates = [subset for subset in subsets if layout.used_width <= len(subset) <= layout.width]
    if not candidates:
        widths = " or ".join(map(str, sorted(set(map(len, subsets)))))
        raise ValueError(
            f"the table has {format_count(layout.used_width, 'column')}, but needs {widths} to "
            "match the training table" + _EXTRA_COLUMN_ADVICE * (label is None)
        )
    # Trailing empty cells are missing values if that gives a row without a label, else padding.
    best = min(
        candidates, key=lambda subset: (len(subset) < layout.width or label in subset, len(subset))
    )
    if len({tuple(i in needed for i in subset[: layout.used_width]) for subset in candidates}) > 1:
        notes.append(f"assumed to hold {format_column_ranges(best)} of the training table")
    elif label is not None and label in best and label not in needed:
        notes.append(f"column {best.index(label) + 1} is in the label's position, and is not used")
    return {position: index for index, position in enumerate(best)}
