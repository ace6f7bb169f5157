"""Labels and categories: text as written, which sorts numerically if all of it is numeric.

>>> sorted(make_labels(["10", "9", "-1"]))
['-1', '9', '10']
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from .number_formats import is_number, parse_any_number

_MAX_EXACT_INTEGER = 2**53
_ZERO_FRACTION = re.compile(r"(?<=\d)(?:\.0+|,0{1,2})$")


class NumericLabel(str):
    """A number as text. It equals the same `str`, and sorts by value among its own type."""

    @cached_property
    def _key(self) -> tuple[float, str]:
        return parse_any_number(self), str(self)

    def __lt__(self, other: str) -> bool:
        return self._key < other._key if isinstance(other, NumericLabel) else str(self) < str(other)

    def __le__(self, other: str) -> bool:
        return self == other or self < other

    def __gt__(self, other: str) -> bool:
        return not self <= other

    def __ge__(self, other: str) -> bool:
        return not self < other


def make_labels(texts: Sequence[str]) -> list[str]:
    """Return `texts` as `NumericLabel`s if all are numbers, and otherwise unchanged."""
    if not all(map(is_number, distinct := set(texts))):
        return list(texts)
    return list(map({text: NumericLabel(text) for text in distinct}.__getitem__, texts))


def make_exact_key(text: str) -> str:
    """Return a key shared by equivalent spellings of `text`: 1 and 1.0, or two forms of é."""
    return _ZERO_FRACTION.sub("", text) if is_number(text) else unicodedata.normalize("NFC", text)


def make_loose_key(text: str) -> str:
    """Return `text` without letter case, character width, repeated spaces and a final period."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


class Vocabulary:
    """Maps values from another file to the spellings in `known`."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact = {make_exact_key(text): text for text in known}
        self._loose: dict[str | float, str | None] = {}  # None where the key is ambiguous.
        for text in self._exact.values():
            key = _make_lookup_key(text)
            self._loose[key] = None if key in self._loose else text

    def find_value(self, text: str) -> str | None:
        """Return the only known value that `text` can denote, or None."""
        return self._exact.get(make_exact_key(text)) or self._loose.get(_make_lookup_key(text))

    def match_values(self, texts: Sequence[str]) -> list[str]:
        """Return `texts` in their known spellings, leaving unknown values unchanged."""
        spellings = {text: self.find_value(text) or text for text in set(texts)}
        return list(map(spellings.__getitem__, texts))


def _make_lookup_key(text: str) -> str | float:
    """Compare numbers by value and words loosely. The case of a single letter is significant."""
    if is_number(text) and abs(value := parse_any_number(text)) < _MAX_EXACT_INTEGER:
        return value
    return make_loose_key(text) if len(make_exact_key(text)) > 1 else text
