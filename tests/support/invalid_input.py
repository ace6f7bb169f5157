"""Valid baseline arguments and parametrization for the tests of invalid input."""

import re

import pandas as pd
import pytest

X = [[0, 1], [1, 0], [2, 5], [3, 1]]
Y = [0, 1, 0, 1]
FRAME = pd.DataFrame(X, columns=["a", "b"])


def parametrize_errors(argument_names, cases):
    """Parametrize by `cases` of (*arguments, error_type, message), with the message as the ID."""
    ids = [re.sub(r"\W+", "_", case[-1]) for case in cases]
    return pytest.mark.parametrize(f"{argument_names}, error_type, message", cases, ids=ids)
