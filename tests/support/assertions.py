"""Assertions that compare the two packages with each other, and indexes with the oracle."""

import reference
lazy import accel

from . import oracle
from .bits import to_bits


def assert_backends_equal(operation):
    """Assert that `operation(knn)` is bit-identical in both packages, and return the result."""
    expected = operation(reference)
    assert to_bits(operation(accel)) == to_bits(expected)
    return expected


def capture_outcome(operation, knn):
    """Return the bits of `operation(knn)`, or the (type, message) of its validation error."""
    try:
        return to_bits(operation(knn))
    except (ValueError, TypeError) as error:
        return type(error), str(error)


def assert_outcomes_equal(operation):
    """Assert that both packages return the same bits, or raise the same validation error."""
    assert capture_outcome(operation, accel) == capture_outcome(operation, reference)


def assert_rejected(operation, error_type, message):
    """Assert that both packages raise the same `error_type`, whose text contains `message`."""
    outcome = capture_outcome(operation, reference)
    assert type(outcome) is tuple, "no error was raised"
    assert issubclass(outcome[0], error_type)
    assert message in outcome[1]
    assert capture_outcome(operation, accel) == outcome


def compute_rankings(points, queries, **metric_options):
    """Return the oracle's ranking for each query, from the distances that `reference` defines.

    tests/api/test_metrics.py compares those distances with the oracle's own.
    """
    distances = reference.pairwise_distances(queries, points, **metric_options)
    return [oracle.rank_distances(row) for row in distances]


def assert_index_matches_rankings(index, queries, rankings, ks):
    """Check `query` for each of `ks`, and radius searches at and just below the k-th distance."""
    for k in ks:
        expected = oracle.select_nearest(rankings, k)
        assert to_bits(index.query(queries, k)) == to_bits(expected), f"{k=}"
        kth_distance = rankings[0][k - 1][0]
        for radius in (kth_distance, kth_distance * (1 - 2**-52)):
            expected = oracle.select_within_radius(rankings, radius)
            assert to_bits(index.query_radius(queries, radius)) == to_bits(expected), f"{radius=}"
            expected_counts = oracle.count_within_radius(rankings, radius)
            assert to_bits(index.count_radius(queries, radius)) == expected_counts
