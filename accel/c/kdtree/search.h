/* The KD-tree search for one query. It scans the leaf that contains the query, and then backtracks
 * through that leaf's ancestors. A `slots` argument has one bit per child of a node. */

/* Returns a lower bound on the exact distance to a box whose reduced lower bound is `box_bound`.
 * It has no margin, so it can prove a tie. That requires an exact reduced metric (a rounded square
 * root is monotonic) and a metric with a `bound_output`; otherwise the result is 0. */
static double compute_min_distance(const CandidateBuffer *buffer, double box_bound) {
    const Metric *metric = &tk_metrics[buffer->index->spec.metric];
    if (!buffer->metric.is_exact || !metric->bound_output) return 0;
    if (buffer->metric.kind != SUM_OF_SQUARES) return box_bound;
    bool is_safe = is_safe_sum(box_bound) && box_bound < MAX_SAFE_REDUCED_DISTANCE;
    return is_safe ? metric->bound_output(sqrt(box_bound)) : 0;
}

/* Returns whether every point of `child` at best ties with the k-th neighbor, and has a higher
 * index. Without this test, a query that ties with many points would visit all of them. */
INLINE bool is_pruned_by_index(const CandidateBuffer *buffer, const Child *child,
                               double box_bound) {
    return child->min_index > buffer->kth_index &&
           compute_min_distance(buffer, box_bound) >= buffer->radius;
}

/* Returns whether the box in `slot` of `node` is beyond the radius, by the exact distance.
 * Far from the data, the margin of a reduced distance with another power covers every box.
 *
 * Proof: on each axis, the rounded difference to a point of the box is at least that to its nearest
 * corner. The two distances computed from those differences are within 2^-32 of exact (see
 * metrics/bounds.c), unless they are subnormal. */
static bool is_box_beyond_radius(CandidateBuffer *buffer, int32_t node, int slot) {
    const tk_index *tree = buffer->index;
    const double *box = get_boxes(tree, node) + slot;
    double *corner = buffer->row_buffer;
    for (int64_t axis = 0; axis < tree->dimension; axis++, box += 2 * FANOUT)
        corner[axis] = MAX(box[0], MIN(buffer->query[axis], box[FANOUT]));
    buffer->cost += 40 * tree->dimension;
    double distance =
        tk_compute_minkowski_distance(tree->spec.p, buffer->query, corner, 1, tree->dimension);
    return distance > MAX(buffer->radius, MIN_SAFE_SUM) * (1 + 0x1p-30);
}

/* Returns whether is_box_beyond_radius may repay its cost: the reduced distance is of another
 * power, and has already failed to separate the candidates. */
INLINE bool has_loose_bounds(const CandidateBuffer *buffer) {
    return buffer->kth_distance < INFINITY && !buffer->metric.is_exact &&
           buffer->index->spec.p != 2;
}

/* Counts the points of the children in `slots` that are entirely within the radius. Returns the
 * other slots. */
static unsigned count_enclosed_children(CandidateBuffer *buffer, int32_t node, unsigned slots) {
    DoubleVector upper_bounds[NODE_VECTORS];
    compute_box_bounds(&buffer->metric, buffer->index, buffer->query, buffer->query, node, true,
                       upper_bounds);
    unsigned enclosed = find_values_within(upper_bounds, NODE_VECTORS, buffer->inner_threshold);
    for (unsigned remaining = slots & enclosed; remaining; remaining &= remaining - 1) {
        const Child *child = &buffer->index->nodes[node].children[__builtin_ctz(remaining)];
        buffer->neighbor_count += child->end - child->begin;
    }
    return slots & ~enclosed;
}

/* Adds the points of `leaf`. A duplicate leaf too large to cache is counted with one distance. */
INLINE void scan_leaf(CandidateBuffer *buffer, const Child *leaf) {
    if (buffer->k) {
        scan_positions(buffer, leaf->begin, get_search_end(leaf, get_max_row_length(buffer)));
    } else if (leaf->node != DUPLICATE_LEAF ||
               leaf->end - leaf->begin <= buffer->max_cached_count) {
        scan_positions(buffer, leaf->begin, leaf->end);
    } else if (compute_exact_distance(buffer, leaf->begin) <= buffer->radius) {
        buffer->neighbor_count += leaf->end - leaf->begin;
        buffer->max_cached_count = -1;
    }
}

/* Returns whether reduced distances overflow or underflow so often that they prune nothing. */
INLINE bool needs_fallback_metric(const CandidateBuffer *buffer) {
    return buffer->unsafe_count > get_tie_limit(buffer->k) &&
           !has_output_transform(buffer->index->spec.metric);
}

/* Returns the slot in `slots` with the smallest of `bounds`, which it writes to `min_bound`. */
INLINE int find_nearest_slot(const DoubleVector bounds[NODE_VECTORS], unsigned slots,
                             double *min_bound) {
    DoubleVector minimums = broadcast_double(INFINITY);
    UNROLLED for (int i = 0; i < NODE_VECTORS; i++) {
        Int64Vector slot_bits =
            broadcast_int64(slots) & (broadcast_int64(1) << make_sequence(i * LANES));
        minimums = blend_lanes(compare_less_int64(broadcast_int64(0), slot_bits),
                               select_min(minimums, bounds[i]), minimums);
    }
    *min_bound = reduce_min(minimums);
    return __builtin_ctz(find_values_within(bounds, NODE_VECTORS, *min_bound) & slots);
}

/* Writes the lower `bounds` from the box [query_min, query_max] to the children of `node`. Returns
 * those of `slots` whose bounds are within the threshold. */
INLINE unsigned filter_children(CandidateBuffer *buffer, const double *query_min,
                                const double *query_max, int32_t node, unsigned slots,
                                DoubleVector bounds[NODE_VECTORS]) {
    compute_box_bounds(&buffer->metric, buffer->index, query_min, query_max, node, false, bounds);
    buffer->cost += 4 * buffer->index->dimension + 30;
    return slots & find_values_within(bounds, NODE_VECTORS, buffer->threshold) &
           make_low_bits(buffer->index->nodes[node].child_count);
}

#define ALL_SLOTS (~0u)

/* Searches the children of `node` that are in `slots`, nearest first. */
static void search_subtree(CandidateBuffer *buffer, int32_t node, unsigned slots) {
    DoubleVector bounds[NODE_VECTORS];
    slots = filter_children(buffer, buffer->query, buffer->query, node, slots, bounds);
    if (!buffer->k && buffer->max_cached_count < 0 && slots)
        slots = count_enclosed_children(buffer, node, slots);
    while (slots && !needs_fallback_metric(buffer)) {
        double box_bound;
        int slot = find_nearest_slot(bounds, slots, &box_bound);
        const Child *child = &buffer->index->nodes[node].children[slot];
        slots &= ~(1u << slot);
        if (is_pruned_by_index(buffer, child, box_bound)) continue;
        if (has_loose_bounds(buffer) && is_box_beyond_radius(buffer, node, slot)) continue;
        if (child->node > 0)
            search_subtree(buffer, child->node, ALL_SLOTS);
        else
            scan_leaf(buffer, child);
        slots &= find_values_within(bounds, NODE_VECTORS, buffer->threshold);
    }
}

/* Calls `search_children` on each ancestor of `leaf`, bottom up, with all slots except the one that
 * leads to `leaf`. */
INLINE void search_ancestors(CandidateBuffer *buffer, int32_t leaf,
                             void search_children(CandidateBuffer *, int32_t, unsigned)) {
    int32_t child_id = leaf;
    while (child_id >= 0) {
        search_children(buffer, child_id / FANOUT, ~(1u << child_id % FANOUT));
        child_id = buffer->index->nodes[child_id / FANOUT].child_id;
    }
}

/* Prefetches the first cache lines, up to 8, of `byte_count` bytes. */
INLINE void prefetch_bytes(const void *address, int64_t byte_count) {
    for (int64_t offset = 0; offset < MIN(byte_count, 512); offset += 64)
        __builtin_prefetch((const char *)address + offset);
}

/* Prefetches what a search from `leaf` reads first, so that its cache misses overlap. */
INLINE void prefetch_leaf(const tk_index *tree, int32_t leaf) {
    const Child *child = get_child(tree, leaf);
    int64_t size = child->end - child->begin;
    for (int64_t axis = 0; axis < MIN(tree->dimension, 4); axis++)
        prefetch_bytes(get_column(tree, axis) + child->begin, size * sizeof(double));
    prefetch_bytes(get_boxes(tree, leaf / FANOUT), tree->dimension * 2 * FANOUT * sizeof(double));
    prefetch_bytes(tree->point_indices + child->begin, size * sizeof(int32_t));
}

/* Runs one query and writes its result. The caller guarantees that no neighbor's reduced distance
 * exceeds `initial_threshold`. */
static void search_one_query(CandidateBuffer *buffer, tk_search_job *job,
                             tk_scheduled_query scheduled, double initial_threshold) {
    const tk_index *tree = buffer->index;
    begin_query(buffer, job, scheduled.query_index, &tree->reduced_metric);
    int32_t leaf = scheduled.leaf < 0 ? tk_find_leaf(tree, buffer->query) : scheduled.leaf;
    if (scheduled.leaf < 0) prefetch_leaf(tree, leaf);
    buffer->threshold = MIN(buffer->threshold, initial_threshold);
    for (;;) { /* at most twice, because the fallback metric never overflows or underflows */
        scan_leaf(buffer, get_child(tree, leaf));
        search_ancestors(buffer, leaf, search_subtree);
        if (!needs_fallback_metric(buffer)) break;
        ReducedMetric fallback = tk_select_fallback_metric(tree->spec, tree->dimension);
        begin_query(buffer, job, scheduled.query_index, &fallback);
    }
    finish_query(buffer, job);
}
