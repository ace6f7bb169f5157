"""Estimate each peer's time from a few queries, so that only the fastest are timed in full.

The constants trade the benchmark's run time against the risk of excluding the fastest peer.
Each factor is relative to the best estimate so far.
"""

import math
from functools import partial

from .records import RowFailed
from .timing import time_call, time_single_call

# A sample grows until it takes LONG_SAMPLE_SECONDS, or SHORT_SAMPLE_SECONDS beyond SLOW_FACTOR.
SHORT_SAMPLE_SECONDS, LONG_SAMPLE_SECONDS, SLOW_FACTOR = 0.003, 0.015, 5
# Beyond both of these, the remaining peers of the same index kind are not sampled.
SKIP_KIND_FACTOR, SKIP_KIND_SECONDS = 12, 0.02
# Beyond either of these, a peer's other configurations are not sampled.
TUNING_FACTOR, MAX_TUNING_BUILD_SECONDS = 1.7, 1.0
# Up to MAX_SELECTED_PEERS within SELECTION_FACTOR are timed in full.
SELECTION_FACTOR, MAX_SELECTED_PEERS = 2, 3

INEXACT = "inexact"


def estimate_query_seconds(implementation, total_count, best_seconds):
    """Return the extrapolated time of `total_count` queries, and the last sample's output.

    The sample quadruples until its time exceeds the fixed cost of a call.
    """
    run_queries = partial(implementation.query, implementation.index)
    sample_count = min(2, total_count)
    run_queries(sample_count)
    previous_count, previous_seconds = 0, math.inf
    while True:
        seconds, output = time_single_call(partial(run_queries, sample_count))
        if sample_count == total_count:
            return seconds, output
        if seconds > 2 * previous_seconds:
            slope = (seconds - previous_seconds) / (sample_count - previous_count)
            estimate = seconds + slope * (total_count - sample_count)
            is_slow = estimate > SLOW_FACTOR * best_seconds
            if seconds > (SHORT_SAMPLE_SECONDS if is_slow else LONG_SAMPLE_SECONDS):
                return estimate, output
        elif seconds > max(SLOW_FACTOR * best_seconds, LONG_SAMPLE_SECONDS):
            return seconds * total_count / sample_count, output
        previous_count, previous_seconds = sample_count, seconds
        sample_count = min(4 * sample_count, total_count)


def sample_implementation(implementation, workload, phase, best_seconds):
    """Set the `index` and `estimated_seconds` of `implementation`, and `error` if inexact."""
    build_seconds, implementation.index = time_call(implementation.build)
    query_seconds = 0
    if phase != "build":
        query_seconds, output = estimate_query_seconds(
            implementation, workload.query_count, best_seconds
        )
        if not workload.is_accurate(output):
            if implementation.is_twinknn:
                raise RowFailed(f"WRONG OUTPUT: {implementation.name} differs from brute force")
            implementation.error = INEXACT
    implementation.estimated_seconds = {
        "build": build_seconds,
        "query": query_seconds,
        "build+query": build_seconds + query_seconds,
    }


def estimate_seconds(implementation, workload, phase, best_seconds=math.inf):
    """Return the estimated time of `phase`, or infinity if a peer fails or is inexact."""
    if implementation.estimated_seconds is None and not implementation.error:
        try:
            sample_implementation(implementation, workload, phase, best_seconds)
        except Exception as error:  # The row's notes report a peer's exception.
            if implementation.is_twinknn:
                raise
            implementation.error = f"{type(error).__name__}: {str(error)[:60]}"
    return math.inf if implementation.error else implementation.estimated_seconds[phase]


def select_fastest_peers(peers, workload, phase):
    """Return the best configuration of each of the few `peers` that may be the fastest."""
    configurations = {}
    for peer in peers:
        configurations.setdefault(peer.name, []).append(peer)
    best_by_name = {}

    def get_seconds(peer):
        return peer.estimated_seconds[phase] if peer else math.inf

    def get_best_seconds():
        return min(map(get_seconds, best_by_name.values()), default=math.inf)

    def get_ranking():
        return sorted(best_by_name.values(), key=get_seconds)[:MAX_SELECTED_PEERS]

    def filter_same_dtype(peer):
        return [other for other in configurations[peer.name] if other.dtype_name == peer.dtype_name]

    def sample_peer(peer):
        seconds = estimate_seconds(peer, workload, phase, get_best_seconds())
        if seconds < get_seconds(best_by_name.get(peer.name)):
            best_by_name[peer.name] = peer

    def is_kind_too_slow(index_kind):
        same_kind = [peer for peer in best_by_name.values() if peer.index_kind == index_kind]
        threshold = max(SKIP_KIND_FACTOR * get_best_seconds(), SKIP_KIND_SECONDS)
        return index_kind and min(map(get_seconds, same_kind), default=0) > threshold

    # Sample each peer's first configuration that gives accurate output.
    for name, candidates in configurations.items():
        if is_kind_too_slow(candidates[0].index_kind):
            continue
        for peer in candidates:
            has_failed = any(other.error for other in filter_same_dtype(peer))
            if name not in best_by_name and not has_failed:
                sample_peer(peer)
    # Tune the fastest. A tree that is accurate in float32 gains nothing from float64; a scan may.
    for peer in get_ranking():
        is_competitive = get_seconds(peer) <= TUNING_FACTOR * get_best_seconds()
        if is_competitive and peer.estimated_seconds["build"] < MAX_TUNING_BUILD_SECONDS:
            is_tree = peer.index_kind == "tree"
            for candidate in filter_same_dtype(peer) if is_tree else configurations[peer.name]:
                sample_peer(candidate)
    threshold = SELECTION_FACTOR * get_best_seconds()
    return [peer for peer in get_ranking() if get_seconds(peer) <= threshold]
