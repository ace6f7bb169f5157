"""Recognition of latitude and longitude by column name.

>>> find_coordinates(["town", "decimalLongitude", "Breitengrad"]), find_coordinates(["X", "Z"])
([2, 1], [None, 0])
"""

import re
import unicodedata
from collections.abc import Sequence

# For the latitude and the longitude: a pattern for its names, and its axis on a map.
_AXES = (
    (r"latitud|breite|широта|[纬緯]度|\blat\b", "y"),
    (r"longitud|l(ä|ae?)nge|долгота|[经経經]度|\b(lon|lng|long)\b", "x"),
)


def find_coordinates(names: Sequence[str]) -> list[int | None]:
    """Return the indices in `names` of the latitude and the longitude; None unless unique."""
    words = [_split_words(name) for name in names]
    indices: list[int | None] = []
    for pattern, letter in _AXES:
        matches = [i for i, text in enumerate(words) if re.search(pattern, text)]
        matches = matches or [i for i, text in enumerate(words) if letter in text.split()]
        indices.append(matches[0] if len(matches) == 1 else None)
    return [None, None] if indices[0] == indices[1] else indices


def _split_words(name: str) -> str:
    return re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name)).lower()
