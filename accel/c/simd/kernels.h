/* The SIMD kernels. Each level's .c file defines the primitives of vector.h and the name
 * KERNEL_TABLE, and then includes this file, so every kernel is written once and compiled once per
 * level. The headers below have no includes of their own; each depends only on those above it. */

enum {
    BLOCK_VECTORS = 4,                  /* independent sums, which hide the latency of addition */
    BLOCK_SIZE = BLOCK_VECTORS * LANES, /* points whose distances are computed together */
    FLOAT_LANES = 2 * LANES,
    ALL_LANES = (1 << LANES) - 1,
};

INLINE double reduce_max(DoubleVector vector) { return -reduce_min(-vector); }

/* Returns the mask of the lanes for which first + lane < end. */
INLINE Mask mask_lanes_before(int64_t end, int64_t first) {
    return compare_less_int64(make_sequence(first), broadcast_int64(end));
}

#include "../matrix/conversion.h" /* range checks, narrowing and transposition */
#include "../matrix/products.h"   /* matrix products for whitening */

#include "../metrics/reduced_distances.h" /* from a query to points and to boxes */
#include "../metrics/exact_distances.h"   /* the metrics that read both rows again */

#include "../search/selection.h"        /* selection and sorting by (value, index) */
#include "../search/candidate_buffer.h" /* one query's state, from reduced distances to output */

#include "../kdtree/splitting.h"     /* choosing splits and partitioning points */
#include "../kdtree/leaves.h"        /* the bounding boxes of leaves */
#include "../kdtree/search.h"        /* the traversal of one query */
#include "../kdtree/packet_search.h" /* the traversal of one query per lane */
#include "../kdtree/batch_search.h"  /* running a job with those two */

#include "../brute_force/exact_scan.h" /* the column-major scan, and pairwise distances */

#include "../brute_force/row_index.h"       /* building a row-major index */
#include "../brute_force/row_distances.h"   /* exact reduced distances to its rows */
#include "../brute_force/bounded_query.h"   /* one query's state, from bounds to candidates */
#include "../brute_force/float_scan.h"      /* the scan that prunes with floats */
#include "../brute_force/scan_budget.h"     /* when to fall back to that scan */
#include "../brute_force/quantization.h"    /* Euclidean codes and their error bounds */
#include "../brute_force/clustering.h"      /* the centers of those codes */
#include "../brute_force/byte_codes.h"      /* codes for Manhattan distance, and for bits */
#include "../brute_force/quantized_index.h" /* building the codes */
#include "../brute_force/quantized_tile.h"  /* from Euclidean codes to bounds on distances */
#include "../brute_force/quantized_scan.h"  /* the scan that prunes with those bounds */
#include "../brute_force/byte_scan.h"       /* the scan that prunes with byte codes */
#include "../brute_force/row_scan.h"        /* running a job with those scans */

/* Each chunk of the index's own copy is checked again while it is in the cache. */
static int load_points(tk_index *index, tk_matrix points, int64_t begin, int64_t end) {
    if (is_row_major(index)) return load_rows(index, points, begin, end);
    for (int64_t first = begin; first < end; first += CHUNK_SIZE) {
        int64_t chunk_end = MIN(first + CHUNK_SIZE, end);
        transpose_rows(points, first, chunk_end, index->columns + first, index->column_stride);
        for (int64_t axis = 0; axis < index->dimension; axis++) {
            tk_matrix column = {get_column(index, axis), index->point_count, 1, 'd'};
            if (find_out_of_range(column, MAX_SAFE_COORDINATE, first, chunk_end) < chunk_end)
                return TK_INPUT_CHANGED;
        }
    }
    if (index->point_indices)
        for (int64_t i = begin; i < end; i++) index->point_indices[i] = (int32_t)i;
    return 0;
}

static int64_t search_index(const tk_index *index, tk_search_job *job, int64_t begin, int64_t end) {
    if (index->kind == TK_KD_TREE) return search_tree(index, job, begin, end);
    /* Calling through a pointer keeps the two scans from being inlined into one function. */
    __typeof__(search_index) *run_scan = is_row_major(index) ? run_row_scan : run_exact_scan;
    return run_scan(index, job, begin, end);
}

const KernelTable KERNEL_TABLE = {
    .find_out_of_range = find_out_of_range,
    .convert_to_uint8 = convert_to_uint8,
    .compute_row_norms = compute_row_norms,
    .accumulate_outer_products = accumulate_outer_products,
    .multiply_rows = multiply_rows,
    .init_row_index = init_row_index,
    .load_points = load_points,
    .create_codes = create_codes,
    .assign_clusters = assign_clusters,
    .quantize_points = quantize_points,
    .split_subtree = split_subtree,
    .compute_leaf_boxes = compute_leaf_boxes,
    .estimate_scan_cost = estimate_scan_cost,
    .search_index = search_index,
    .compute_pairwise_distances = compute_pairwise_distances,
    .select_top_k = select_top_k,
};
