"""`make faults`: inject one fault at a time into a copy, and check that its test fails."""

import sys
import sysconfig
from typing import NamedTuple

import pytest

from tests.packaging.project import compile_extension, copy_sources, require_program, run_command


class Fault(NamedTuple):
    path: str
    original: str
    replacement: str
    test_filter: str


FAULTS = {
    "reversed tie-break in C": Fault(
        "accel/c/search/selection.h",
        "compare_less_int64(indices, other_indices)",
        "compare_less_int64(other_indices, indices)",
        "test_search_is_exact_at_boundary_k",
    ),
    "no tie-break in the reference": Fault(
        "reference/selection.py",
        "(distance, index) < self.threshold",
        "distance < self.threshold[0]",
        "test_results_are_independent_of_leaf_size_and_split",
    ),
    "strict comparison in box pruning": Fault(
        "accel/c/kdtree/search.h",
        "slots & find_values_within(bounds, NODE_VECTORS, buffer->threshold)",
        "slots & find_values_within(bounds, NODE_VECTORS, nextafter(buffer->threshold, -1))",
        "test_indexes_match_oracle_on_every_distribution and lattice",
    ),
    "fused multiply-add": Fault(
        "accel/_build.py",
        "-ffp-contract=off",
        "-ffp-contract=fast",
        "test_search_is_exact_at_boundary_feature_counts",
    ),
    "no margin on the reference's plane distance": Fault(
        "reference/_core/python_index.py",
        "LOWER_BOUND_FACTOR = 1 - 2.0**-40",
        "LOWER_BOUND_FACTOR = 1",
        "test_pruning_allows_for_distance_that_rounds",
    ),
    "tied subtrees with lower indices are pruned": Fault(
        "accel/c/kdtree/search.h",
        "child->min_index > buffer->kth_index",
        "child->min_index > buffer->kth_index / 2",
        "at_equal_distance or test_distinct_sums or (every_distribution and lattice)",
    ),
    "no square root margin": Fault(
        "accel/c/metrics/bounds.c",
        "SQUARE_ROOT_MARGIN 0x1p-50",
        "SQUARE_ROOT_MARGIN 0",
        "test_distinct_sums",
    ),
    "norm ratio too small for powers": Fault(
        "accel/c/metrics/bounds.c",
        "pow(dimension, doubled_exponent / 2 / spec.p - 1)",
        "pow(dimension, doubled_exponent / 2 / spec.p - 1) * 0.99999",
        "test_surrogate_norm_bound and 2.3",
    ),
    "norm ratio too small for the fallback metric": Fault(
        "accel/c/metrics/bounds.c",
        "pow(dimension, 1 / spec.p)",
        "pow(dimension, 1 / spec.p) * 0.99999",
        "test_surrogate_norm_bound",
    ),
    "no margin for the output transform": Fault(
        "accel/c/metrics/bounds.c",
        "has_output_transform(spec.metric) ? ROUNDING_MARGIN : SQUARE_ROOT_MARGIN",
        "SQUARE_ROOT_MARGIN / 4",
        "test_cosine_distances_clamped",
    ),
    "inner threshold too large": Fault(
        "accel/c/metrics/bounds.c",
        "* (1 - ROUNDING_MARGIN)",
        "* (1 + ROUNDING_MARGIN)",
        "radius_touches_a_box_corner",
    ),
    "no safety factor on packet cutoffs": Fault(
        "accel/c/kdtree/packet_search.h",
        "kth_bound * packet->buffer.metric.safety_factor",
        "kth_bound",
        "test_packet_search_keeps_ties",
    ),
    "no margin for fused packet sums": Fault(
        "accel/c/kdtree/packet_search.h",
        "FMA_MARGIN 0x1p-29",
        "FMA_MARGIN 0",
        "test_packet_search_allows_for_fused",
    ),
    "no single-query fallback for packets": Fault(
        "accel/c/kdtree/packet_search.h",
        "    return false;",
        "    return true;",
        "test_packet_search_orders_distances",
    ),
    "point quantization error too small": Fault(
        "accel/c/brute_force/quantized_index.h",
        "error[slot] = point.error;",
        "error[slot] = point.error * 0.999f;",
        "max_point_quantization_error",
    ),
    "query quantization error too small": Fault(
        "accel/c/brute_force/quantized_tile.h",
        "(row->quantized), error, 0}",
        "(row->quantized), 0.999 * error, 0}",
        "max_query_quantization_error",
    ),
    "quantized upper bound too small": Fault(
        "accel/c/brute_force/quantized_tile.h",
        "0)) + radial_error",
        "0)) + 0.999 * radial_error",
        "max_point_quantization_error",
    ),
    "negative float margin": Fault(
        "accel/c/brute_force/quantization.h",
        "FLOAT_MARGIN 0x1p-20",
        "FLOAT_MARGIN (-0x1p-18)",
        "max_point_quantization_error or projected_bound",
    ),
    "no absolute tie margin": Fault(
        "accel/c/brute_force/bounded_query.h",
        "ABSOLUTE_TIE_MARGIN * index->scale_factor",
        "0",
        "squared_chords_underflow",
    ),
    "no correction in the cosine's lower bound": Fault(
        "accel/c/metrics/registry.c",
        "distance < 1 + 0x1p-31 ? MIN(distance, 1) : distance",
        "distance",
        "test_cosine_tie_pruning",
    ),
    "zero vectors are not marked": Fault(
        "accel/_backend/embedded_indexes.py",
        "if markers := mark",
        "if markers := None and mark",
        "test_cosine_search_is_exact_with_zero",
    ),
    "embedding tolerance too small": Fault(
        "reference/_core/metrics/mahalanobis.py",
        "* 2.0**-53 * condition",
        "* 2.0**-63 * condition",
        "test_mahalanobis_search_is_exact_far",
    ),
    "no error radius": Fault(
        "accel/c/metrics/bounds.c",
        "2 * tolerance / t * query_norm",
        "0 * query_norm",
        "test_mahalanobis_search_is_exact_far",
    ),
    "no embedding margin": Fault(
        "accel/c/metrics/bounds.c",
        "safety_factor *= 1 + EMBEDDING_MARGIN",
        "safety_factor *= 1",
        "test_mahalanobis_search",
    ),
    "no error radius in packets": Fault(
        "accel/c/kdtree/packet_search.h",
        "packet->buffer.metric.error_floor",
        "0",
        "test_mahalanobis_search_is_exact_far",
    ),
    "equal embedded points are taken for duplicates": Fault(
        "accel/c/kdtree/leaves.h",
        "if (point[axis] != first[axis]) return false",
        "if (point[axis] != first[axis]) return true",
        "test_mahalanobis_search_is_exact_far",
    ),
    "no error radius for an inner product": Fault(
        "accel/c/metrics/inner_product.c",
        "RELATIVE_ERROR_RADIUS 0x1p-7",
        "RELATIVE_ERROR_RADIUS 0x1p-40",
        "test_inner_product_is_exact and parallel",
    ),
    "negative margin on the exact box bound": Fault(
        "accel/c/kdtree/search.h",
        "(1 + 0x1p-30)",
        "(1 - 0x1p-50)",
        "test_exact_box_bound",
    ),
    "duplicate passes do not retest dependent groups": Fault(
        "accel/c/learning/duplicate_passes.c",
        "schedule_group(schedule, dependents.items[i], time);",
        ";",
        "test_condense_is_identical_on_conflicting",
    ),
    "tie margin too small": Fault(
        "accel/c/metrics/bounds.h",
        "TIE_MARGIN 0x1p-38",
        "TIE_MARGIN 0x1p-40",
        "test_tie_radius_is_inclusive",
    ),
    "dropped ties are forgotten": Fault(
        "accel/c/search/candidate_buffer.h",
        "buffer->dropped_distance <= tie_radius",
        "buffer->dropped_distance <= refined.values[buffer->k - 1]",
        "test_dropped_ties_are_recovered",
    ),
    "a duplicate leaf hides that it has too many ties": Fault(
        "accel/c/search/candidate_buffer.h",
        "MAX_TIE_COUNT + 1",
        "MAX_TIE_COUNT",
        "around_the_limit_of_stored_ties",
    ),
    "relative float error too small": Fault(
        "accel/c/brute_force/float_scan.h",
        "rounding_count = 1.02",
        "rounding_count = 0.95",
        "every_addition_rounds",
    ),
    "absolute float error too small": Fault(
        "accel/c/brute_force/float_scan.h",
        "2.02 * 0x1p-24",
        "1.9 * 0x1p-24",
        "round_in_opposite_directions",
    ),
    "an overflowed float distance is trusted": Fault(
        "accel/c/brute_force/float_scan.h",
        "MIN(estimate, MAX_FLOAT_DISTANCE)",
        "MIN(estimate, DBL_MAX)",
        "float_distances_overflow",
    ),
    "projected query error too small": Fault(
        "accel/c/brute_force/quantized_tile.h",
        "ABSOLUTE_ERROR_MARGIN, error}",
        "ABSOLUTE_ERROR_MARGIN, 0.999 * error}",
        "projected_bound",
    ),
    "cluster radius too small": Fault(
        "accel/c/brute_force/quantized_scan.h",
        "codes->clusters[j].radius",
        "0.999 * codes->clusters[j].radius",
        "cluster_bound",
    ),
    "too few copies of a center": Fault(
        "accel/c/brute_force/quantized_scan.h",
        "+ scan->copy_count",
        "+ scan->copy_count - 1",
        "copies_of_a_center",
    ),
    "Manhattan rounding error too small": Fault(
        "accel/c/brute_force/byte_codes.h",
        "(rounding_errors) * factor",
        "(rounding_errors) * 0.999",
        "round_apart_or_together",
    ),
    "Manhattan upper bound ignores clamping": Fault(
        "accel/c/brute_force/byte_scan.h",
        "estimate + errors.total",
        "estimate + errors.rounding",
        "clamped_points_and_queries",
    ),
    "a sum at the byte limit is pruned": Fault(
        "accel/c/brute_force/byte_scan.h",
        "INT32_MAX) + 1",
        "INT32_MAX)",
        "bit_codes_are_exact",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_injected_fault_is_detected(name, tmp_path):
    fault, project = FAULTS[name], copy_sources(tmp_path)
    source = (project / fault.path).read_text(encoding="utf-8")
    assert source.count(fault.original) == 1, f"expected one {fault.original!r} in {fault.path}"
    faulty_source = source.replace(fault.original, fault.replacement)
    (project / fault.path).write_text(faulty_source, encoding="utf-8")
    python_headers = sysconfig.get_path("include")
    compile_extension(
        project, [require_program("cc", "install gcc or clang"), "-isystem", python_headers]
    )
    process = run_command(
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "tests/differential",
        "-k",
        fault.test_filter,
        cwd=project,
    )
    assert "1 failed" in process.stdout and "AssertionError" in process.stdout, process.stdout[
        -2000:
    ]
