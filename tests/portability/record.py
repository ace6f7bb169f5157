"""The oracle's results for the portability cases, computed without an index or an estimator.

After adding a case, record its digests with

    python -m tests.portability.record
"""

import json

import reference
from tests.support import oracle

from .cases import KS, LABELS, QUERIES, SEARCH_CASES, TARGETS, WEIGHTS_BY_SCALE, K, X
from .check import DIGESTS_PATH, compute_digest


def compute_search_results(points, queries, metric_options, radius):
    distances = reference.pairwise_distances(queries, points, **metric_options)
    rankings = [oracle.rank_distances(row) for row in distances]
    return {
        "pairwise": distances,
        "nearest": [oracle.select_nearest(rankings, k) for k in KS],
        "nearest to one": list(zip(*rankings[0][: KS[1]])),
        "within": oracle.select_within_radius(rankings, radius),
        "count": oracle.count_within_radius(rankings, radius),
    }


def compute_estimator_results(scale, weights):
    scalings = [oracle.compute_offset_and_divisor(column, scale) for column in zip(*X)]
    points, queries = (
        [[(x - offset) / divisor for x, (offset, divisor) in zip(row, scalings)] for row in rows]
        for rows in (X, QUERIES)
    )
    query_weights = [
        oracle.compute_neighbor_weights(oracle.rank_points(points, query)[:K], weights)
        for query in queries
    ]
    probabilities = [oracle.compute_class_probabilities(row, LABELS) for row in query_weights]
    return {
        "scaled": queries,
        "restored": [
            [x * divisor + offset for x, (offset, divisor) in zip(row, scalings)] for row in queries
        ],
        "shares": probabilities,
        "winners": [row.index(max(row)) for row in probabilities],
        "means": [oracle.compute_weighted_mean(row, TARGETS) for row in query_weights],
    }


def compute_expected_digests():
    """Return the expected content of digests.json."""
    results_by_case = {name: compute_search_results(*case) for name, case in SEARCH_CASES.items()}
    for scale, weights in WEIGHTS_BY_SCALE.items():
        results_by_case[scale] = compute_estimator_results(scale, weights)
    return {
        f"{case_name}: {result_name}": compute_digest(result)
        for case_name, results in results_by_case.items()
        for result_name, result in results.items()
    }


if __name__ == "__main__":
    DIGESTS_PATH.write_text(json.dumps(compute_expected_digests(), indent=2) + "\n")
