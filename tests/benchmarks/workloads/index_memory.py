"""Compare an index's memory with its limit, measuring in a new process."""

import accel

from ..memory import STATUS_PATH, get_resident_bytes, measure_peak_memory
from ..records import Implementation, Measurement, RowSkipped, Workload
from ..worker import Worker

QUERY_COUNT, K = 2_000, 10


def measure_index_memory(class_name, load_data, *, settings):
    index_class = getattr(accel, class_name)
    points, queries = load_data._replace(query_count=QUERY_COUNT)(settings)
    index_class(points[:K]).query(queries[:K], K)  # Loads the code, which must not be counted.
    initial_bytes = get_resident_bytes()
    index, build_peak = measure_peak_memory(lambda: index_class(points))
    # The total includes anything that the index allocates on its first query.
    query_peak = measure_peak_memory(lambda: index.query(queries, K))[1]
    note = f"{QUERY_COUNT:,} queries with k={K} add {query_peak / 1e6:.1f} MB at their peak"
    return Measurement(get_resident_bytes() - initial_bytes, build_peak, notes=[note])


def make_memory_workload(class_name, load_data, *, settings):
    if not STATUS_PATH.exists():
        raise RowSkipped(f"needs {STATUS_PATH}")
    limit = Measurement(load_data.point_count * (1.5 * 8 * load_data.dimensions + 16))

    def measure_in_new_process():
        with Worker(settings) as worker:
            return worker.call_function(measure_index_memory, class_name, load_data)

    return Workload(
        Implementation.from_function("accel", measure_in_new_process),
        lambda: [Implementation.from_function("memory limit", lambda: limit)],
        check_output=None,
        unit="B",
    )
