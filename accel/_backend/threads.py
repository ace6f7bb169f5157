"""Parallel work, as Python threads over slices of a job.

cffi releases the GIL in every call, so slices run concurrently. Each is short, so the calling
thread, which runs slices too, handles Ctrl-C promptly. No thread outlives its job: `fork` is safe.
"""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any
lazy import queue
lazy import threading
lazy from contextlib import suppress

lazy from reference._core import cgroups

from .extension import check_status

# Costs are estimates in CPU cycles. A thread repays its start after about a third of a millisecond
# of work, and a slice lasts some tens of milliseconds at most.
MIN_COST_PER_THREAD = 2**20
MAX_COST_PER_SLICE = 2**25

# More slices per thread balance the load better, but each one reacquires the GIL.
SLICES_PER_THREAD = 8


def choose_thread_count(n_jobs: int | None, cost: int) -> int:
    useful_count = cost // MIN_COST_PER_THREAD
    if useful_count < 2:
        return 1
    core_count = count_usable_cores()
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        n_jobs = min(core_count, int(limit)) if limit.isdecimal() and int(limit) else core_count
    elif n_jobs < 0:
        n_jobs = max(1, core_count + 1 + n_jobs)
    return min(n_jobs, useful_count)


def count_usable_cores() -> int:
    """The cores in the process's affinity mask, or fewer under a container's CPU quota."""
    return math.ceil(min(os.process_cpu_count() or 1, cgroups.read_cpu_quota()))


def run_tasks[Task](
    tasks: Sequence[Task], run_task: Callable[[Task], Iterable[Task]], thread_count: int
) -> None:
    """Run each of `tasks`, and the further tasks that each returns."""
    if thread_count > 1:
        ThreadPool(run_task).run_to_completion(tasks, thread_count)
        return
    stack = list(reversed(tasks))
    while stack:
        stack.extend(run_task(stack.pop()))


class ThreadPool[Task]:
    """Threads that take tasks from one queue, until all are finished or one has failed."""

    def __init__(self, run_task: Callable[[Task], Iterable[Task]]) -> None:
        self.run_task = run_task
        self.queue: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self.lock = threading.Lock()
        self.pending_count = 0
        self.is_stopped = False
        self.errors: list[BaseException] = []

    def add_tasks(self, tasks: Iterable[Task], finished_count: int) -> None:
        with self.lock:
            for task in tasks:
                self.pending_count += 1
                self.queue.put(task)
            self.pending_count -= finished_count
            if not self.pending_count:
                self.stop_threads()

    def stop_threads(self) -> None:
        self.is_stopped = True
        self.queue.put(None)  # This wakes one thread, which wakes the next as it exits.

    def process_queue(self) -> None:
        while not self.is_stopped and (task := self.queue.get()) is not None:
            self.add_tasks(self.run_task(task), finished_count=1)

    def run_worker(self) -> None:
        try:
            self.process_queue()
        except BaseException as error:
            self.errors.append(error)
        self.stop_threads()

    def run_to_completion(self, tasks: Sequence[Task], thread_count: int) -> None:
        self.add_tasks(tasks, finished_count=0)
        workers = []
        try:
            with suppress(RuntimeError):  # The system has no more threads, but fewer will do.
                for _ in range(thread_count - 1):
                    worker = threading.Thread(target=self.run_worker, name="accel")
                    worker.start()
                    workers.append(worker)
            self.process_queue()
        finally:
            self.stop_threads()
            for worker in workers:
                worker.join()
            # An error refers to the pool, so one left here would hold the job's memory in a cycle.
            errors, self.errors = self.errors, []
        if errors:
            raise errors.pop()


def choose_slice_size(row_count: int, row_cost: int, thread_count: int) -> int:
    size = MAX_COST_PER_SLICE // row_cost
    if thread_count > 1:
        size = min(size, -(-row_count // (thread_count * SLICES_PER_THREAD)))
    return max(size, 1)


def split_range(begin: int, end: int, size: int) -> list[tuple[int, int]]:
    return [(first, min(first + size, end)) for first in range(begin, end, size)]


def run_on_rows(row_count: int, row_cost: int, n_jobs: int | None, kernel: Any, *args: Any) -> None:
    """Call `kernel(*args, begin, end)` over all the rows. With one job, slices run in order."""
    if row_count * row_cost < MIN_COST_PER_THREAD:
        check_status(kernel(*args, 0, row_count) or 0)
        return

    def run_slice(rows: tuple[int, int]) -> tuple[()]:
        check_status(kernel(*args, *rows) or 0)
        return ()

    thread_count = choose_thread_count(n_jobs, row_count * row_cost)
    slices = split_range(0, row_count, choose_slice_size(row_count, row_cost, thread_count))
    run_tasks(slices, run_slice, min(thread_count, len(slices)))
