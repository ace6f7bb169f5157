"""The column names of frames and of named rows. Only names that are text are compared."""

from collections.abc import Sequence
from typing import Any

from .arguments import format_value

type ColumnNames = list[Any] | None


def get_column_names(data: Any) -> ColumnNames:
    """The names of a data frame's columns, or of the values in one named row."""
    data_type = type(data)  # A pandas object also has its contents as attributes.
    if hasattr(data_type, "_fields"):  # a named tuple, where "_0" replaces an invalid identifier
        fields = list(data._fields)
        return None if any(field.startswith("_") for field in fields) else fields
    if hasattr(data_type, "column_names"):  # pyarrow
        return list(data.column_names)
    if hasattr(data_type, "keys"):  # pandas, sqlite3.Row
        return list(data.keys())
    return list(data.columns) if hasattr(data, "columns") else None


def get_common_names(rows: Sequence[Any], name: str) -> ColumnNames:
    """The names of the first named row in `rows`. The other rows must not reorder them."""
    samples = dict(zip(map(type, rows), rows)).values()
    if not any(map(get_column_names, samples)):
        return None
    common_names = None
    for index, names in enumerate(map(get_column_names, rows)):
        if common_names is None:
            common_names = names if select_text_names(names) else None
        elif names != common_names:
            check_name_order(names, common_names, f"{name}: row {index}", "an earlier row's")
    return common_names


def select_text_names(names: ColumnNames) -> ColumnNames:
    """`names`, with None for each one that is not text; or None if there is no text."""
    text_names = [name if isinstance(name, str) else None for name in names or ()]
    return text_names if text_names.count(None) < len(text_names) else None


def check_name_order(names: ColumnNames, expected: ColumnNames, name: str, owner: str) -> None:
    """Two tables may name their columns differently, but the same names must be in one order."""
    names, expected = select_text_names(names), select_text_names(expected)
    if not (names and expected and set(names) == set(expected)):
        return
    for column, pair in enumerate(zip(names, expected)):
        if pair[0] != pair[1]:
            actual_name, expected_name = map(format_value, pair)
            raise ValueError(
                f"{name} has {owner} columns in another order: "
                f"column {column} is {actual_name}, not {expected_name}"
            )


def check_feature_names(names: ColumnNames, fitted_names: ColumnNames) -> None:
    """An estimator requires the names seen in `fit`. scikit-learn's checks fix the wording."""
    if names is None or names == fitted_names:
        return
    names, fitted_names = select_text_names(names), select_text_names(fitted_names)
    if not names or not fitted_names or names == fitted_names:
        return
    differences = {
        "Feature names unseen at fit time:": set(names) - {None, *fitted_names},
        "Feature names seen at fit time, yet now missing:": set(fitted_names) - {None, *names},
    }
    details = "".join(
        heading + "\n" + "".join(f"- {name}\n" for name in sorted(difference)[:5])
        for heading, difference in differences.items()
        if difference
    )
    raise ValueError(
        "The feature names should match those that were passed during fit.\n"
        + (details or "Feature names must be in the same order as they were in fit.\n")
    )
