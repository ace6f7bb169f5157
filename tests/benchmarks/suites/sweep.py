"""Random workloads that no tuning has seen, run through `NearestNeighbors(algorithm="auto")`."""

import random
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

from ..adapters import ALL_PEERS, FORCED_ALGORITHMS, AccelAuto, Faiss, Flannrust, Pykdtree
from ..datasets import SWEEP_GENERATORS, SyntheticData
from ..records import Row
from ..workloads.search import make_knn_workload


class Shape(NamedTuple):
    point_count: int
    dimensions: int
    query_count: int
    k: int
    input_type: str


RANDOM_SHAPE_COUNT = 44
DIMENSIONS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024, 2048
K_VALUES = 1, 3, 5, 10, 10, 30, 100, 300, 1000
INPUT_TYPES = "float64", "float32", "lists"
# The limits of each range, which every seed includes.
BOUNDARY_SHAPES = [
    Shape(50, 1, 1, 1, "lists"),
    Shape(50, 3, 1_000_000, 1, "float64"),
    Shape(2_000, 2048, 100, 5, "float32"),
    Shape(20_000, 2, 500, 1000, "float64"),
    Shape(1_000_000, 4, 1, 10, "float32"),
    Shape(10_000_000, 2, 100_000, 1, "float64"),
]
# Building every peer on more points than this would dominate the sweep's run time.
LARGE_POINT_COUNT = 2_000_000
LARGE_INPUT_PEERS = Pykdtree, Flannrust, Faiss


def is_within_budget(shape):
    """Return whether a fast peer takes at most about 0.1 s on `shape`, for any distribution."""
    point_count, dimensions, query_count, k, input_type = shape
    scan_cost = point_count * (dimensions + 30)
    tree_cost = 2_000 * 2 ** min(dimensions, 30) * (1 + k / 10)
    total_cost = query_count * (min(scan_cost, tree_cost) + 3_000 * k)
    element_count = (point_count + query_count) * dimensions + query_count * k
    max_element_count = 5e5 if input_type == "lists" else 6e6
    return k <= point_count <= 300_000 and element_count <= max_element_count and total_cost <= 3e9


def draw_log_uniform(rng, min_exponent, max_exponent):
    """Return a random integer with two significant digits."""
    return int(float(f"{10 ** rng.uniform(min_exponent, max_exponent):.2g}"))


def draw_shape(rng, dimensions, k, input_type):
    """Return the largest of three random shapes within budget, so that few are trivial."""
    shapes = [
        Shape(
            draw_log_uniform(rng, 1.7, 5.5), dimensions, draw_log_uniform(rng, 0, 6), k, input_type
        )
        for _ in range(200)
    ]
    candidates = list(filter(is_within_budget, shapes))[:3]
    if not candidates:  # Every shape has too many elements for lists.
        return draw_shape(rng, dimensions, k, "float64")
    return max(candidates, key=lambda shape: shape.point_count * shape.query_count)


def define_row(row_number, seed, distribution, shape):
    data = SyntheticData(
        distribution, shape.point_count, shape.dimensions, shape.query_count, [seed, row_number]
    )
    workload = partial(
        make_knn_workload,
        data,
        shape.k,
        AccelAuto,
        LARGE_INPUT_PEERS if shape.point_count > LARGE_POINT_COUNT else ALL_PEERS,
        phases=("build+query", "query"),
        alternatives=FORCED_ALGORITHMS,
        input_type=shape.input_type,
    )
    name = f"{row_number:02}-{distribution}-{shape.dimensions}d"
    description = f"{data}, k={shape.k}, {shape.input_type}"
    return Row(name, description, 2, workload, "tree" if shape.dimensions <= 8 else "scan")


def generate_rows(seed):
    rng = random.Random(seed)
    # Cycling through a permutation makes each value equally frequent.
    cycles = [cycle(rng.sample(axis, len(axis))) for axis in (DIMENSIONS, K_VALUES, INPUT_TYPES)]
    shapes = [draw_shape(rng, *values) for values in islice(zip(*cycles), RANDOM_SHAPE_COUNT)]
    # A new permutation for each cycle keeps the distribution independent of the dimensions.
    names = list(SWEEP_GENERATORS)
    distributions = []
    while len(distributions) < RANDOM_SHAPE_COUNT:
        distributions += rng.sample(names, len(names))
    cases = [*zip(distributions, shapes), *(("uniform", shape) for shape in BOUNDARY_SHAPES)]
    return [define_row(row_number, seed, *case) for row_number, case in enumerate(cases, 1)]
