"""Operations that `accel` splits or reorders to stay near-linear: condensing, merging, `top_k`."""

import numpy as np
import pytest

import accel
from accel._backend import c_backend, condensing
from tests.support.assertions import assert_backends_equal


def make_conflicting_rows(seed, row_count):
    """Return rows of few distinct values, a few of them rare, and labels sorted by class."""
    rng = np.random.default_rng(seed)
    points = rng.integers(2 + seed % 3, size=(row_count, 1 + seed % 2)).astype(float)
    points[rng.integers(row_count, size=12)] += rng.choice([0.25, 0.5], (12, 1))
    return points, np.sort(rng.integers(2 + seed % 4 // 2, size=row_count))


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("metric", ["euclidean", "inner_product"])
def test_condense_is_identical_on_conflicting_duplicates_sorted_by_class(seed, metric):
    points, labels = make_conflicting_rows(seed, 90)
    assert_backends_equal(lambda knn: knn.condense(points, labels, metric=metric))


@pytest.mark.parametrize("seed", range(12))
def test_duplicate_passes_keep_the_rows_that_plain_passes_keep(seed, monkeypatch):
    points, labels = make_conflicting_rows(seed, 1500)
    if seed % 3 == 0:  # These depend on the contested groups, and exhaust the budget of a call.
        points[::2] = -np.linspace(1, 2, 750)[:, None]
        labels[::2] = 0
    kept_rows = accel.condense(points, labels)
    monkeypatch.setattr(condensing, "MAX_TIE_COUNT_PER_ROW", 0)
    assert kept_rows.tolist() == accel.condense(points, labels).tolist()


def test_condense_needs_few_plain_passes_on_conflicting_duplicates(monkeypatch):
    rng, passes, run_pass = np.random.default_rng(0), [], condensing.Condenser.run_pass
    monkeypatch.setattr(
        condensing.Condenser, "run_pass", lambda *args: passes.append(run_pass(*args))
    )
    kept_rows = accel.condense(rng.integers(2, size=(20_000, 3)), np.arange(20_000) // 10_000)
    assert len(kept_rows) > 19_000
    assert len(passes) <= 4


@pytest.mark.parametrize("shard_count", [1, 2, 3, 7, 33])
@pytest.mark.parametrize("k", [1, 3, 1000])
def test_merge_of_many_shards_is_a_stable_sort(shard_count, k):
    distances = np.sort(np.random.default_rng(0).integers(9, size=(shard_count, 5, 3)))
    shards = [(rows, np.tile([0, 1, 2], (5, 1))) for rows in distances]
    k = min(k, 3 * shard_count)
    _, indices = accel.merge_neighbors(shards, [3] * shard_count, k)
    assert indices.tolist() == np.hstack(distances).argsort(kind="stable")[:, :k].tolist()


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1", "i8"])
@pytest.mark.parametrize("k", [1, 70, 301])
def test_top_k_in_parts_is_a_stable_sort(dtype, k, monkeypatch):
    monkeypatch.setattr(c_backend, "MAX_SELECTION_SIZE", 50)
    values = np.random.default_rng(0).integers(-20, 20, 301).astype(dtype)
    assert accel.top_k(values, k).tolist() == values.argsort(kind="stable")[:k].tolist()
