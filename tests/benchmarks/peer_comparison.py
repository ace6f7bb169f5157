"""Time twinknn and the fastest peers in interleaved rounds, and compare the medians."""

import gc
from itertools import count
from statistics import median

from .environment import get_blas_kernels
from .peer_selection import INEXACT, SELECTION_FACTOR, estimate_seconds, select_fastest_peers
from .records import Result, RowSkipped
from .report import format_number
from .suites import make_workload
from .timing import bind_phase, time_call, verify_subject

# Rounds continue for BUDGET_SECONDS within these counts: trades noise against run time.
MIN_ROUNDS, MAX_ROUNDS, BUDGET_SECONDS = 3, 15, 0.3
# A round that takes longer is not repeated.
MAX_ROUND_SECONDS = 3.0
# After each round, a peer this many times slower than the fastest is dropped.
ELIMINATION_FACTOR = 1.15


def run_benchmark(row_name, *, settings):
    """In a worker: return a Result for each phase of the row."""
    workload = make_workload(row_name, settings)
    peers = workload.make_peers()
    if not peers:
        raise RowSkipped("none of its peers is installed")
    get_blas_kernels()  # Fails the row if a peer has loaded a slower kernel.
    round_count = settings.round_count or (None if workload.unit == "s" else 1)
    gc.freeze()  # Otherwise code that allocates lists pays for traversing the peers' modules.
    try:
        return [compare_phase(workload, peers, phase, round_count) for phase in workload.phases]
    finally:
        gc.unfreeze()


def has_enough_rounds(round_count, total_seconds, requested_count):
    if requested_count:
        return round_count >= requested_count
    return (
        total_seconds / round_count > MAX_ROUND_SECONDS
        or round_count >= MAX_ROUNDS
        or (round_count >= MIN_ROUNDS and total_seconds > BUDGET_SECONDS)
    )


def run_rounds(costs, peers, workload, phase, requested_count):
    """Append to the list in `costs` for each implementation. Return the `peers` not dropped."""
    non_peers = [implementation for implementation in costs if implementation not in peers]
    for round_number in count(1):
        for implementation in non_peers + peers:
            if len(costs[implementation]) < round_number:
                cost, output = time_call(bind_phase(implementation, workload, phase))
                costs[implementation].append(cost)
                is_unchecked = round_number == 1 and implementation is not workload.subject
                if is_unchecked and implementation.is_twinknn:
                    workload.check_output(output)
                del output  # Frees its memory before the next implementation runs.
        min_cost = min(min(costs[peer]) for peer in peers)
        peers = [peer for peer in peers if min(costs[peer]) <= ELIMINATION_FACTOR * min_cost]
        total_seconds = sum(sum(costs[implementation]) for implementation in non_peers + peers)
        if has_enough_rounds(round_number, total_seconds, requested_count):
            return peers


def describe_excluded_peers(peers):
    """Return notes that name the inexact `peers`, and the first two that raised an exception."""
    inexact_names = dict.fromkeys(peer.name for peer in peers if peer.error == INEXACT)
    notes = [f"excluded where inexact: {', '.join(inexact_names)}"] if inexact_names else []
    errors = [f"{peer.label}: {peer.error}" for peer in peers if peer.error not in ("", INEXACT)]
    return notes + errors[:2]


def compare_phase(workload, peers, phase, requested_count):
    first_run = verify_subject(workload, phase)
    timed_peers = select_fastest_peers(peers, workload, phase) if len(peers) > 1 else peers
    if not timed_peers:
        raise RowSkipped("no peer can run it: " + "; ".join(describe_excluded_peers(peers)))
    estimates = {each: estimate_seconds(each, workload, phase) for each in workload.alternatives}
    timed_alternatives = [
        alternative
        for alternative, seconds in estimates.items()
        if seconds < SELECTION_FACTOR * min(estimates.values())
    ]
    costs = {workload.subject: [] if first_run.cost is None else [first_run.cost]}
    costs |= {implementation: [] for implementation in timed_alternatives + timed_peers}
    remaining_peers = run_rounds(costs, timed_peers, workload, phase, requested_count)
    fastest_peer = min(remaining_peers, key=lambda peer: median(costs[peer]))
    subject_cost = median(costs[workload.subject])
    alternative_notes = [
        f"{alternative.name} takes {median(costs[alternative]) / subject_cost:.2f}× as long"
        if alternative in costs
        else f"{alternative.name} takes about {format_number(seconds / subject_cost)}× as long"
        for alternative, seconds in estimates.items()
    ]
    result = Result(
        cost=subject_cost / workload.call_count,
        peer_cost=median(costs[fastest_peer]) / workload.call_count,
        peer_label=fastest_peer.label,
        unit=workload.unit,
        peak_bytes=first_run.peak_bytes,
        round_count=len(costs[fastest_peer]),
        notes=[*first_run.notes, *alternative_notes, *describe_excluded_peers(peers)],
        peer_estimates={
            peer.label: peer.estimated_seconds[phase] / workload.call_count
            for peer in peers
            if peer.estimated_seconds
        },
        phase=phase if len(workload.phases) > 1 else "",
    )
    workload.finalize_result(result)
    return result
