"""Time a row on the working tree and on another checkout, alternating between two workers.

The ratio is of minimum times, because load from other processes can only add time.
"""

import gc
import time

from .records import Result, RowFailed, RowSkipped
from .report import MAX_TIME_RATIO
from .suites import make_workload
from .timing import bind_phase, time_call, verify_subject

# Rounds continue for BUDGET_SECONDS within these counts: trades noise against run time.
MIN_ROUNDS, MAX_ROUNDS, BUDGET_SECONDS = 3, 15, 0.4
# A ratio over MAX_TIME_RATIO gets this many times the budget and rounds before it is reported.
CONFIRMATION_FACTOR = 5

loaded_workload = None  # In a worker process: the workload that `measure_phase` runs.


def load_workload(row_name, *, settings):
    """In a worker: create the row's workload, and return its phases, call count and unit."""
    global loaded_workload
    loaded_workload = None
    gc.collect()
    loaded_workload = make_workload(row_name, settings)
    return loaded_workload.phases, loaded_workload.call_count, loaded_workload.unit


def verify_phase(phase, *, settings):
    """In a worker: check the output of `phase`."""
    verify_subject(loaded_workload, phase)


def measure_phase(phase, *, settings):
    """In a worker: return the cost of one run of `phase`."""
    # On one thread, CPU time is wall time without preemption. Growth rows set their own threads.
    is_serial = settings.thread_count == 1 and settings.suite_name != "growth"
    clock = time.process_time if is_serial else time.perf_counter
    return time_call(bind_phase(loaded_workload.subject, loaded_workload, phase), clock)[0]


def call_baseline(baseline_worker, function, *arguments):
    """Call `function` in `baseline_worker`, where a failure only skips the row."""
    try:
        return baseline_worker.call_function(function, *arguments)
    except RowFailed as error:
        raise RowSkipped(f"the baseline cannot run this row ({error})") from error


def has_enough_rounds(costs, baseline_costs, unit, requested_count):
    round_count = len(costs)
    if requested_count or unit != "s":
        return round_count >= (requested_count or 1)
    factor = CONFIRMATION_FACTOR if min(costs) > MAX_TIME_RATIO * min(baseline_costs) else 1
    is_over_budget = sum(costs + baseline_costs) > factor * BUDGET_SECONDS
    return round_count >= factor * MAX_ROUNDS or (round_count >= MIN_ROUNDS and is_over_budget)


def run_benchmark(row_name, worker, baseline_worker):
    """Return a Result for each phase of the row. Only the working tree's output is checked."""
    phases, call_count, unit = worker.call_function(load_workload, row_name)
    for phase in phases:
        worker.call_function(verify_phase, phase)
    call_baseline(baseline_worker, load_workload, row_name)
    results = []
    for phase in phases:
        if unit == "s":  # Warms the baseline up, as `verify_phase` did the working tree.
            call_baseline(baseline_worker, measure_phase, phase)
        costs, baseline_costs = [], []
        requested_count = worker.settings.round_count
        while not costs or not has_enough_rounds(costs, baseline_costs, unit, requested_count):
            costs.append(worker.call_function(measure_phase, phase))
            baseline_costs.append(call_baseline(baseline_worker, measure_phase, phase))
        result = Result(
            cost=min(costs) / call_count,
            peer_cost=min(baseline_costs) / call_count,
            peer_label="baseline",
            unit=unit,
            round_count=len(costs),
            phase=phase if len(phases) > 1 else "",
        )
        results.append(result)
    return results
