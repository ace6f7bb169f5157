"""The top-k selection algorithms."""

import random

import pytest

from reference import selection


@pytest.mark.parametrize("select", [selection.by_sorting, selection.by_selection, selection.top_k])
def test_selection_returns_a_prefix_of_a_stable_sort(select):
    values = random.Random(0).choices(range(-5, 6), k=40)
    for k in range(1, 41):
        assert select(values, k) == sorted(range(40), key=values.__getitem__)[:k]
