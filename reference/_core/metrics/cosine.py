"""Cosine distance; see `angles.py`."""

from ...angles import compute_cosine_distance, convert_chord_to_cosine_distance, normalize_vector
from ..backend import DistanceSpec
from .base import Metric


class Cosine(Metric):
    """A tree's bound holds for rows with no common column too, which are at exactly 1.

    They differ by at most 1 on any axis, and a chord of 1 gives a bound of only 1/2.
    """

    names = ("cosine",)
    spec = DistanceSpec(
        "cosine",
        row_transform=normalize_vector,
        output_transform=convert_chord_to_cosine_distance,
        exact_distance=compute_cosine_distance,
    )
    max_transformed_magnitude = 1.5
