"""Validation of the arguments that are not tables. `name` is the argument's name in errors."""

import operator
from collections.abc import Collection, Iterable
from typing import Any


def validate_integer(value: Any, name: str, minimum: int | None = None) -> int:
    try:
        number = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {format_value(value)}") from None
    if minimum is not None and number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {number}")
    return number


def validate_count(value: Any, name: str, maximum: int, item_name: str) -> int:
    """An integer from 1 to `maximum`, which is the number of `item_name`."""
    number = value if type(value) is int and value > 0 else validate_integer(value, name, minimum=1)
    if number > maximum:
        raise ValueError(f"{name} is {number}, more than the number of {item_name} ({maximum})")
    return number


def validate_real(value: Any, name: str, minimum: float) -> float:
    if type(value) is not float and not is_real_number(value):
        raise TypeError(f"{name} must be a number, not {format_value(value)}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None
    if not number >= minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {number}")
    return number


def is_real_number(value: Any) -> bool:
    """NumPy's arrays, strings and complex numbers have `__float__`, but are not real numbers."""
    if hasattr(value, "dtype"):
        return getattr(value.dtype, "kind", "f") in "biuf" and not getattr(value, "shape", ())
    return hasattr(value, "__float__")


def validate_sequence(values: Any, name: str) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a sequence, not {type(values).__name__}")
    return list(values)


def validate_bool(value: Any, name: str) -> bool:
    if not is_real_number(value) or value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {format_value(value)}")
    return bool(value)


def validate_choice(
    value: Any, name: str, choices: Collection[str | None], alternative: str = ""
) -> Any:
    """One of `choices`. `alternative` describes, in the error, what else the argument takes."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        expected = ", ".join(map(repr, choices)) + (alternative and f" or {alternative}")
        raise ValueError(f"{name} must be one of {expected}, not {format_value(value)}")
    return value


def validate_n_jobs(n_jobs: Any) -> int | None:
    if n_jobs is None:
        return None
    number = validate_integer(n_jobs, "n_jobs")
    if number == 0:
        raise ValueError("n_jobs must be a number of threads, -1 for all cores, or None; not 0")
    return number


def validate_leaf_size(leaf_size: Any) -> int | None:
    return None if leaf_size is None else validate_integer(leaf_size, "leaf_size", minimum=1)


def format_value(value: Any) -> str:
    """The `repr` of `value`, truncated to one short line for an error message."""
    text = repr(value).replace("\n", " ")
    return text if len(text) <= 40 else text[:39] + "…"
