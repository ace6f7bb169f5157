"""The oracle and both packages reproduce the recorded digests on this machine."""

import accel
import reference
from accel._backend.extension import lib
from accel._backend.index import CIndex
from tests.support.accel_variants import SCAN_KINDS, iterate_simd_levels

from .check import find_mismatches, load_recorded_digests
from .record import compute_expected_digests


def test_recorded_digests_match_oracle():
    assert compute_expected_digests() == load_recorded_digests()


def test_reference_matches_recorded_digests():
    assert find_mismatches(reference) == []


def test_accel_matches_recorded_digests_at_every_simd_level():
    for level in iterate_simd_levels():
        assert find_mismatches(accel) == [], level


def test_cases_cover_every_index_type(monkeypatch):
    index_types, nearest = set(), CIndex.run_search

    def record_index_type(index, *arguments):
        index_types.add(index.kind)
        return nearest(index, *arguments)

    monkeypatch.setattr(CIndex, "run_search", record_index_type)
    find_mismatches(accel)
    assert index_types == {lib.TK_KD_TREE, *SCAN_KINDS}
