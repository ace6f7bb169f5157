"""Cosine and haversine distance, which both measure an angle.

For two points on the unit sphere, the straight chord between them grows with the angle. So each
metric is a transform onto the sphere, then Euclidean distance, then an increasing function of the
chord, and any Euclidean index supports it. The transform costs O(d) per point.

>>> east, west = normalize_vector((3, 0)), normalize_vector((-5, 0))
>>> compute_cosine_distance(east, west), compute_cosine_distance(east, normalize_vector((0, 0)))
(2.0, 1.0)
>>> pole, equator = convert_to_unit_sphere((math.pi / 2, 0)), convert_to_unit_sphere((0, 1))
>>> round(math.degrees(convert_chord_to_arc(compute_euclidean_distance(pole, equator))))
90
"""

import math

from .distances import Point, compute_euclidean_distance
from .summation import is_safe_sum, sum_sequentially


def normalize_vector(vector: Point) -> list[float]:
    """The unit vector in the direction of `vector`. A zero vector has none, and stays zero."""
    squared_length = sum_sequentially(x * x for x in vector)
    if is_safe_sum(squared_length):
        length = math.sqrt(squared_length)
        return [x / length for x in vector]
    unit = max(map(abs, vector))
    return normalize_vector([x / unit for x in vector]) if unit else [0.0] * len(vector)


def convert_chord_to_cosine_distance(chord: float) -> float:
    """One minus the cosine of the angle: for unit vectors, `chord`² = |a - b|² = 2 - 2 a·b."""
    chord = min(chord, 2.0)  # Rounding can make it exceed the diameter.
    return chord * chord / 2


def compute_cosine_distance(a: Point, b: Point) -> float:
    """The cosine distance between the normalized vectors `a` and `b`.

    If no column is non-zero in both, it is exactly 1. The chord would round such ties apart.
    """
    if not any(x and y for x, y in zip(a, b)):
        return 1.0
    return convert_chord_to_cosine_distance(compute_euclidean_distance(a, b))


def convert_to_unit_sphere(location: Point) -> list[float]:
    """The (x, y, z) of `location`, a (latitude, longitude) in radians."""
    latitude, longitude = location
    radius = math.cos(latitude)  # of the circle of latitude
    return [radius * math.cos(longitude), radius * math.sin(longitude), math.sin(latitude)]


def convert_chord_to_arc(chord: float) -> float:
    """The great-circle distance in radians: half the `chord` is the sine of half the angle."""
    return 2 * math.asin(min(chord, 2.0) / 2)
