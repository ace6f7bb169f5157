"""The cyclic garbage collector handles buffers that are still exported to C."""

import os

import pytest

import accel
from tests.support.processes import run_script


@pytest.mark.skipif(os.name != "posix", reason="requires SIGALRM")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_keyboard_interrupt_in_a_reference_cycle_is_collected_safely(n_jobs):
    """The traceback holds the search's C pointers. Uninterrupted, the search takes minutes."""
    script = f"""
        import gc, random, signal, sys
        X = memoryview(random.Random(0).randbytes(100_000 * 32)).cast("B", (100_000, 32))
        scan = knn.LinearScan(X, p=3.5, n_jobs={n_jobs})
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        sys.unraisablehook = print

        def create_reference_cycle():
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                scan.query(X)
            except KeyboardInterrupt as error:
                retained_error = error

        gc.disable()
        create_reference_cycle()
        print(gc.collect() > 0)
    """
    assert run_script(script, accel) == "True"
