"""Time one phase of a workload in an otherwise idle process."""

import time

from .memory import measure_peak_memory
from .records import Measurement

# A shorter call is repeated until the total reaches this: trades timer noise against run time.
MIN_MEASUREMENT_SECONDS = 0.004
# At least one scheduler tick, which is when other threads' CPU time is added to the process's.
IDLE_POLL_SECONDS = 0.005


def wait_until_idle():
    """Wait until the previous call's OpenMP, BLAS or TBB threads have stopped spinning."""
    for _ in range(200):
        start = time.process_time()
        time.sleep(IDLE_POLL_SECONDS)
        if time.process_time() - start < IDLE_POLL_SECONDS / 10:
            return
    raise RuntimeError("a background thread is still spinning, and would distort the next timing")


def time_single_call(function, clock=time.perf_counter):
    """Return the cost and the output of `function()`. Freeing the output is not timed."""
    start = clock()
    output = function()
    seconds = clock() - start
    return output.cost if isinstance(output, Measurement) else seconds, output


def time_call(function, clock=time.perf_counter):
    """Like `time_single_call`, but wait until idle first, and average a short call."""
    wait_until_idle()
    cost, output = time_single_call(function, clock)
    if cost < MIN_MEASUREMENT_SECONDS and not isinstance(output, Measurement):
        repeat_count = min(1000, int(MIN_MEASUREMENT_SECONDS / cost))
        cost = sum(time_single_call(function, clock)[0] for _ in range(repeat_count)) / repeat_count
    return cost, output


def bind_phase(implementation, workload, phase):
    """Return a function without parameters that runs `phase` of `workload`."""
    if phase == "build":
        return implementation.build
    if phase == "build+query":
        return lambda: implementation.query(implementation.build(), workload.query_count)
    if implementation.index is None:
        implementation.index = implementation.build()
    return lambda: implementation.query(implementation.index, workload.query_count)


def verify_subject(workload, phase):
    """Run and check the subject once. Return a Measurement, whose cost may be None."""
    subject = workload.subject
    output, peak_bytes = measure_peak_memory(bind_phase(subject, workload, phase))
    if phase == "build":
        output = subject.query(output, workload.query_count)
    if workload.check_output:
        workload.check_output(output)
    if isinstance(output, Measurement):
        return output
    return Measurement(None, peak_bytes)
