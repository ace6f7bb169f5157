"""Inputs that attain each pruning bound. `make faults` tightens each bound in turn."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.support.accel_variants import assert_accel_matches_oracle, iterate_accel_indexes
from tests.support.assertions import assert_index_matches_rankings, compute_rankings
from tests.support.bits import to_bits

FEATURE_COUNT = 24


def sample_near_sphere(rng, point_count, radius):
    """Return points of nearly equal norm, whose coordinates are all 0 or ±t.

    Their quantization error is radial, so the triangle inequality holds with equality.
    """
    signs = rng.choice([-1, 1], (point_count, FEATURE_COUNT)) * (
        rng.random((point_count, FEATURE_COUNT)) < rng.random((point_count, 1))
    )
    signs[:, 0] = 1
    lengths = radius * (1 + 1e-9 * rng.random((point_count, 1)))
    return signs * lengths / np.sqrt((signs != 0).sum(axis=1, keepdims=True))


def append_peak_column(rows, peak):
    """Append a column of value `peak`, which determines each row's quantization step."""
    return np.column_stack([rows, np.full(len(rows), float(peak))])


def append_zero_rows(rows):
    """Append enough zero rows that the quantized scan is centered on the origin.

    The total must stay below 512 rows, from which on the scan may choose further centers.
    """
    return np.vstack([rows, np.zeros((2 * len(rows), rows.shape[1]))])


@pytest.mark.parametrize("radius", [0.7, 3.3, 21.4])
def test_lower_bound_holds_at_max_point_quantization_error(radius):
    points = append_zero_rows(
        append_peak_column(sample_near_sphere(np.random.default_rng(0), 160, radius), 127)
    )
    assert_accel_matches_oracle(
        points, append_peak_column(np.zeros((1, FEATURE_COUNT)), 127), [1, 2, 7, 50, 100, 159, 160]
    )


@pytest.mark.parametrize("query_range", [63, 127])
@pytest.mark.parametrize("offset", [0.49, 0.51])
def test_lower_bound_holds_at_max_query_quantization_error(query_range, offset):
    exactly_quantized = np.outer(np.arange(-20, 21) * query_range / 127, np.ones(FEATURE_COUNT))
    points = append_zero_rows(append_peak_column(exactly_quantized, query_range))
    assert_accel_matches_oracle(
        points, append_peak_column(np.full((1, FEATURE_COUNT), offset), query_range), range(1, 12)
    )


@pytest.mark.parametrize("feature_count", [5, 64, 2**15])
def test_quantized_dot_product_does_not_overflow_when_all_codes_saturate(feature_count):
    rng = np.random.default_rng(feature_count)
    corners = rng.choice([-1.0, 1.0], (3, feature_count))
    corners[0], corners[1] = 1, -1
    points = append_zero_rows(corners)
    assert_accel_matches_oracle(points, corners[:2], [1, 4])
    assert_accel_matches_oracle(
        np.clip(255 * points, 0, 255), np.clip(255 * corners[:2], 0, 255), [1, 9]
    )


@pytest.mark.parametrize("distance", [1e3, 1e8, 1e12, 1e13, 1e17, 1e160, 1e299])
def test_search_is_exact_for_queries_far_outside_the_data(distance):
    rng = np.random.default_rng(1)
    assert_accel_matches_oracle(
        rng.normal(size=(300, 6)), distance * rng.uniform(-1, 1, (9, 6)), [1, 5, 40]
    )


def test_distinct_sums_with_equal_square_roots_tie_by_index():
    """Each distance rounds to 1 or the next float, so sorting by squared distance is wrong."""
    near_ties = [[1, math.sqrt(i % 3) * 2**-26, 0, 0] for i in range(200, 0, -1)]
    assert len({1 + y * y for _, y, *_ in near_ties}) > len(
        {math.sqrt(1 + y * y) for _, y, *_ in near_ties}
    )
    for points in (near_ties, [near_ties[1], near_ties[2], [5, 0, 0, 0]]):
        assert_accel_matches_oracle(np.array(points, float), np.zeros((9, 4)), [1, 2, 3, 30])


@pytest.mark.parametrize("tie_count", [2, 3, 4, 5, 40])
def test_packet_search_orders_distances_that_differ_only_in_truncated_bits(tie_count):
    rng = np.random.default_rng(tie_count)
    for _ in range(5):
        near_ties = 1 + 2**-51 * rng.permutation(40)[:tie_count]
        points = rng.permutation(np.concatenate([near_ties, 2 + rng.random(200)]))
        assert_accel_matches_oracle(points[:, None], np.zeros((8, 1)), [1, 2, 3], p=1)


def test_packet_search_keeps_ties_that_straddle_a_truncation_boundary():
    """Two adjacent sums have the same square root, but truncate to different packet entries."""
    candidates = [[1.25, 2**-26 * math.sqrt(ulps)] for ulps in range(140, 100, -1)]
    for start in range(len(candidates) - 1):
        points = np.array([*candidates[start : start + 2], *[[9 + i, 9] for i in range(62)]])
        assert_accel_matches_oracle(points, np.zeros((8, 2)), [1])


def test_packet_search_allows_for_fused_multiply_add_error():
    """Each square rounds down to a tie, and the sum rounds down. A fused sum rounds up."""
    ulps, difference = next(
        (n, difference)
        for n in range(2, 200, 2)
        if (difference := math.sqrt((n + 0.5) * 2**-52)) * difference
        == (n + 0.5) * 2**-52
        < Fraction(difference) ** 2
    )
    nearest = [1] + [difference] * 100
    intermediate = [1, math.sqrt((100 * ulps + 50) * 2**-52)] + [0] * 99
    assert_accel_matches_oracle(
        np.array([intermediate, nearest, [9] * 101]), np.zeros((8, 101)), [1]
    )


@pytest.mark.parametrize("p", [1.01, 2.3, 2.51, 33, 400])
def test_surrogate_norm_bound_holds_on_the_diagonal_and_the_axes(p):
    """These two directions attain the two sides of the norm equivalence inequality."""
    diagonal = np.outer(1 + 1e-7 * np.arange(1, 60), np.ones(5)) / 5 ** (1 / p)
    points = np.vstack([diagonal, np.eye(5)])
    assert_accel_matches_oracle(points, np.zeros((8, 5)), [1, 5, 6, 20], p=p)


def test_count_radius_is_exact_when_the_radius_touches_a_box_corner():
    """A box is counted in full only if its farthest corner is in range despite rounding."""
    points = np.repeat(np.random.default_rng(2).random((30, 2)), 20, axis=0)
    points += np.tile(np.arange(20) * 2.0**-53, 30)[:, None]
    for p in (2, 3, 2.3):
        assert_accel_matches_oracle(points, np.zeros((1, 2)), range(10, 600, 49), p=p)


def test_cosine_distances_clamped_to_two_tie_by_index():
    rng = np.random.default_rng(3)
    query = rng.normal(size=(1, 300))
    antiparallel_points = -query * rng.uniform(1, 2, (150, 1))
    assert_accel_matches_oracle(antiparallel_points, query, [1, 3, 70], metric="cosine")


def test_cosine_search_is_exact_when_squared_chords_underflow():
    points = np.column_stack([np.ones(150), np.outer(np.arange(150, 0, -1), [1e-170] * 4)])
    assert_accel_matches_oracle(points, np.eye(5)[:1], [1, 3], metric="cosine")


def test_pruning_allows_for_distance_that_rounds_below_the_plane_offset(knn):
    """With p = 3, an offset of 4 along one axis gives a distance of 3.9999999999999996."""
    points, queries = [[4.0, 0], [4, 9], [-4, 0], [4, 0], [4, -9], [4, 0]], [[0.0, 0], [8, 0]]
    tree = knn.KDTree(points, p=3, leaf_size=1)
    assert_index_matches_rankings(
        tree, queries, compute_rankings(points, queries, p=3), [1, 2, 3, 4]
    )


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_distinct_points_at_equal_distance_return_the_lowest_indices(p):
    """At 1e30 all coordinate differences round to one value, so only indices can prune."""
    points = np.random.default_rng(4).random((3000, 2))
    for index in iterate_accel_indexes(points, p=p):
        _, indices = index.query(np.full((9, 2), 1e30), 3)
        assert to_bits(indices) == [[0, 1, 2]] * 9


def test_radius_search_is_exact_when_results_exceed_the_cache(monkeypatch):
    """The counting pass caches the results that fit; the other queries are searched again."""
    points = np.repeat(np.random.default_rng(5).random((60, 4)), range(1, 61), axis=0)
    monkeypatch.setattr("accel._backend.search_job.MAX_CACHED_ROW_LENGTH", 40)
    monkeypatch.setattr("accel._backend.search_job.CACHE_SIZE_PER_QUERY", 5)
    monkeypatch.setattr("accel._backend.search_job.MIN_CACHE_SIZE", 0)
    assert_accel_matches_oracle(points, np.vstack([points[::60], [[9] * 4]]), [1, 30, 600])


@pytest.mark.parametrize("p", [1.3, 1.7, 100])
def test_exact_box_bound_keeps_ties_at_the_corners_of_boxes(p):
    """Two mirrored grids tie exactly, and the nearest point of each is a corner of its boxes."""
    grid = np.array([(x, y) for x in range(5, 17) for y in range(12)], float)
    points, queries = np.vstack([grid, grid * [-1, 1]]), [[0, -100.0], [0, -1000.0]]
    for ordered_points in (points, points[::-1]):
        assert_accel_matches_oracle(ordered_points, queries, [1, 2, 3], p=p)
