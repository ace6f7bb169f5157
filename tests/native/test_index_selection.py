"""`accel` selects an index type from the distribution of the points, not only their shape."""

import numpy as np
import pytest

import accel
from accel._backend.extension import lib
from tests.support.accel_variants import iterate_simd_levels

POINT_COUNT, FEATURE_COUNT = 30_000, 24


def sample_gaussian(rng):
    return rng.normal(size=(POINT_COUNT, FEATURE_COUNT))


def sample_2d_manifold(rng):
    return np.sin(rng.random((POINT_COUNT, 2)) @ rng.normal(size=(2, FEATURE_COUNT)))


def sample_tight_clusters(rng):
    return sample_duplicates(rng) + 1e-3 * sample_gaussian(rng)


def sample_duplicates(rng):
    return rng.normal(size=(20, FEATURE_COUNT))[rng.integers(20, size=POINT_COUNT)]


@pytest.mark.parametrize(
    ("sample_points", "algorithm", "expected_type"),
    [
        (sample_gaussian, "auto", lib.TK_QUANTIZED_SCAN),
        (sample_2d_manifold, "auto", lib.TK_KD_TREE),
        (sample_tight_clusters, "auto", lib.TK_KD_TREE),
        (sample_gaussian, "kd_tree", lib.TK_KD_TREE),
        (sample_gaussian, "brute", lib.TK_QUANTIZED_SCAN),
        (sample_tight_clusters, "brute", lib.TK_QUANTIZED_SCAN),
        (sample_duplicates, "brute", lib.TK_KD_TREE),
    ],
)
def test_index_type_depends_on_the_distribution_at_equal_shape(
    sample_points, algorithm, expected_type
):
    X = sample_points(np.random.default_rng(0))
    for _ in iterate_simd_levels():
        assert (
            accel.NearestNeighbors(algorithm=algorithm).fit(X)._model.searcher.index.kind
            == expected_type
        )
