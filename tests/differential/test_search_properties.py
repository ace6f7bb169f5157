"""Property-based search tests, biased to ties, duplicates, offsets and mixed magnitudes."""

from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from tests.support.accel_variants import assert_accel_matches_oracle
from tests.support.assertions import assert_index_matches_rankings
from tests.support.metrics import TREE_METRICS

SMALL_INTEGERS = st.integers(-3, 3).map(float)
EXTREME_MAGNITUDES = st.sampled_from(
    [5e-324, 1e-300, 2.0**-450, 1e-160, 1e-8, 1e9, 1e154, 1e200, 1e299]
)
COORDINATE_STRATEGIES = [
    SMALL_INTEGERS,
    SMALL_INTEGERS.map(lambda x: x / 10),
    SMALL_INTEGERS.map(lambda x: 1.7e15 + x / 4),
    st.builds(lambda x, magnitude: x * magnitude, SMALL_INTEGERS, EXTREME_MAGNITUDES),
    st.floats(-1e300, 1e300),
]
UNFITTED_METRICS = [
    metric for metric in TREE_METRICS.values() if metric.is_builtin and not metric.is_fitted
]


@st.composite
def draw_points_and_queries(draw):
    """Sample points and queries, with replacement, from at most 25 rows."""
    feature_count = draw(st.integers(1, 9))
    row_strategy = st.lists(
        draw(st.sampled_from(COORDINATE_STRATEGIES)), min_size=feature_count, max_size=feature_count
    )
    distinct_rows = draw(st.lists(row_strategy, min_size=1, max_size=25))
    choices = draw(st.randoms(use_true_random=True)).choices
    return choices(distinct_rows, k=draw(st.integers(1, 160))), [
        *choices(distinct_rows, k=7),
        draw(row_strategy),
        draw(row_strategy),
    ]


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(draw_points_and_queries(), st.integers(1, 40), st.sampled_from(UNFITTED_METRICS))
def test_indexes_match_oracle_on_generated_points(case, k, metric):
    points, queries = map(metric.make_valid_points, case)
    k = min(k, len(points))
    rankings = assert_accel_matches_oracle(points, queries, [k], **metric.options)
    for index_class in (reference.KDTree, reference.LinearScan):
        assert_index_matches_rankings(index_class(points, **metric.options), queries, rankings, [k])
