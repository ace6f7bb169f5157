/* SIMD kernels that select and sort (value, index) pairs in lexicographic order, with few
 * unpredictable branches. */

/* Parallel arrays. Each must have capacity for PADDING elements past `count`. */
typedef struct {
    double *values;
    int64_t *indices;
    int64_t count;
} PairList;

INLINE bool is_pair_less(double value, int64_t index, double other_value, int64_t other_index) {
    return (value < other_value) | ((value == other_value) & (index < other_index));
}

/* The lane-wise form of is_pair_less. */
INLINE Mask compare_pairs_less(DoubleVector values, Int64Vector indices, DoubleVector other_values,
                               Int64Vector other_indices) {
    return compare_less(values, other_values) |
           (compare_equal(values, other_values) & compare_less_int64(indices, other_indices));
}

/* Appends the lanes whose bits are set in `selected`. */
INLINE void append_pairs(PairList *pairs, DoubleVector values, Int64Vector indices,
                         unsigned selected) {
    compress_store(pairs->values + pairs->count, (Int64Vector)values, selected);
    compress_store(pairs->indices + pairs->count, indices, selected);
    pairs->count += __builtin_popcount(selected);
}

/* Removes the pairs whose values exceed `threshold`. */
INLINE void filter_pairs(PairList *pairs, double threshold) {
    PairList kept = {pairs->values, pairs->indices, 0};
    for (int64_t i = 0, count = pairs->count; i < count; i += LANES) {
        DoubleVector values = load_doubles(kept.values + i);
        unsigned selected = find_lanes_within(values, threshold) & make_low_bits(count - i);
        append_pairs(&kept, values, load_int64s(kept.indices + i), selected);
    }
    pairs->count = kept.count;
}

/* Returns an upper bound, possibly infinite, on the `k`-th smallest of `count` values. It is the
 * smallest of BLOCK_SIZE sampled pivots that at least `k` values do not exceed, so it is the k-th
 * value itself if count <= BLOCK_SIZE. The first BLOCK_SIZE `values` must be initialized. */
INLINE double bound_kth_smallest(const double *values, int64_t count, int64_t k) {
    DoubleVector bounds = broadcast_double(INFINITY);
    if (k == 1) {
        for (int64_t i = 0; i < count; i += LANES)
            bounds = blend_lanes(mask_lanes_before(count, i),
                                 select_min(bounds, load_doubles(values + i)), bounds);
        return reduce_min(bounds);
    }
    double sample[BLOCK_SIZE];
    const double *pivots = values; /* Any number is a valid pivot, even one past `count`. */
    if (count > BLOCK_SIZE) {
        for (int i = 0; i < BLOCK_SIZE; i++) sample[i] = values[i * count / BLOCK_SIZE];
        pivots = sample;
    }
    Int64Vector ranks[BLOCK_VECTORS] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        UNROLLED for (int j = 0; j < BLOCK_VECTORS; j++)
            ranks[j] = increment_lanes(
                ranks[j],
                compare_less_equal(broadcast_double(values[i]), load_doubles(pivots + j * LANES)));
    }
    UNROLLED for (int j = 0; j < BLOCK_VECTORS; j++) {
        Mask is_bound = compare_less_int64(broadcast_int64(k - 1), ranks[j]);
        bounds =
            blend_lanes(is_bound, select_min(bounds, load_doubles(pivots + j * LANES)), bounds);
    }
    return reduce_min(bounds);
}

/* Up to this size, the quadratic sort_by_rank is faster than further partitioning. */
enum { MAX_RANK_SORT_SIZE = 4 * LANES };

/* Sorts at most MAX_RANK_SORT_SIZE distinct pairs by counting the predecessors of each. */
static void sort_by_rank(double *values, int64_t *indices, int64_t count) {
    double unsorted_values[MAX_RANK_SORT_SIZE];
    int64_t unsorted_indices[MAX_RANK_SORT_SIZE], ranks[MAX_RANK_SORT_SIZE];
    for (int64_t first = 0; first < count; first += LANES) {
        DoubleVector lane_values = load_doubles(values + first);
        Int64Vector lane_indices = load_int64s(indices + first), lane_ranks = {0};
        for (int64_t i = 0; i < count; i++) {
            Mask is_predecessor =
                compare_pairs_less(broadcast_double(values[i]), broadcast_int64(indices[i]),
                                   lane_values, lane_indices);
            lane_ranks = increment_lanes(lane_ranks, is_predecessor);
        }
        store_vector(unsorted_values + first, lane_values);
        store_vector(unsorted_indices + first, (DoubleVector)lane_indices);
        store_vector(ranks + first, (DoubleVector)lane_ranks);
    }
    for (int64_t i = 0; i < count; i++) {
        values[ranks[i]] = unsorted_values[i];
        indices[ranks[i]] = unsorted_indices[i];
    }
}

/* Returns the offset of the median of three pairs, one from each third of the list. A hash selects
 * them, so that a regular pattern in the input does not produce consistently bad pivots. */
INLINE int64_t choose_pivot(const double *values, const int64_t *indices, int64_t count) {
    uint64_t hash = (uint64_t)(count + indices[0]) * 0x9E3779B97F4A7C15 >> 32, spacing = count / 3;
    int64_t a = (int64_t)(hash * spacing >> 32), b = a + spacing, c = b + spacing;
    bool a_before_b = is_pair_less(values[a], indices[a], values[b], indices[b]);
    bool b_before_c = is_pair_less(values[b], indices[b], values[c], indices[c]);
    bool a_before_c = is_pair_less(values[a], indices[a], values[c], indices[c]);
    if (a_before_b == b_before_c) return b;
    return a_before_b == a_before_c ? c : a;
}

/* Moves the pairs that are less than a pivot to the front, and returns their count. The pairs are
 * distinct and the pivot is a median of three, so neither side is empty. */
static int64_t partition_pairs(double *values, int64_t *indices, int64_t count, double *scratch) {
    int64_t pivot = choose_pivot(values, indices, count);
    DoubleVector pivot_value = broadcast_double(values[pivot]);
    DoubleVector saved_values = load_doubles(values + count);
    Int64Vector pivot_index = broadcast_int64(indices[pivot]);
    Int64Vector saved_indices = load_int64s(indices + count);
    PairList lower = {values, indices, 0}, upper = {scratch, (int64_t *)scratch + count + LANES, 0};
    for (int64_t i = 0; i < count; i += LANES) {
        DoubleVector lane_values = load_doubles(values + i);
        Int64Vector lane_indices = load_int64s(indices + i);
        unsigned is_lower =
            get_mask_bits(compare_pairs_less(lane_values, lane_indices, pivot_value, pivot_index));
        unsigned is_valid = make_low_bits(count - i) & ALL_LANES;
        append_pairs(&lower, lane_values, lane_indices, is_valid & is_lower);
        append_pairs(&upper, lane_values, lane_indices, is_valid & ~is_lower);
    }
    for (int64_t i = 0; i < upper.count; i += LANES) {
        store_vector(values + lower.count + i, load_doubles(upper.values + i));
        store_vector(indices + lower.count + i, load_doubles(upper.indices + i));
    }
    /* Restore the elements past `count`, which the full-vector stores may have overwritten. */
    store_vector(values + count, saved_values);
    store_vector(indices + count, (DoubleVector)saved_indices);
    return lower.count;
}

/* Partial quicksort: puts the pairs of ranks [begin, end) in their sorted positions, with smaller
 * pairs before them and larger pairs after. `scratch` must hold 2 * (count + PADDING) elements. */
static void sort_rank_range(double *values, int64_t *indices, int64_t count, int64_t begin,
                            int64_t end, double *scratch) {
    while (count > MAX_RANK_SORT_SIZE && begin < count && end > 0) {
        int64_t lower_count = partition_pairs(values, indices, count, scratch);
        if (!lower_count) return; /* NaN has no order, and would prevent progress. */
        sort_rank_range(values, indices, lower_count, begin, end, scratch);
        values += lower_count;
        indices += lower_count;
        count -= lower_count;
        begin -= lower_count;
        end -= lower_count;
    }
    if (count > 1 && begin < count && end > 0) sort_by_rank(values, indices, count);
}

/* Moves the `k` smallest pairs to the front, with the k-th at offset k - 1. */
INLINE void select_smallest(PairList pairs, int64_t k, double *scratch) {
    sort_rank_range(pairs.values, pairs.indices, pairs.count, k - 1, k, scratch);
}

/* Moves the `k` smallest pairs to the front, in sorted order. */
INLINE void sort_smallest(PairList pairs, int64_t k, double *scratch) {
    sort_rank_range(pairs.values, pairs.indices, pairs.count, 0, k, scratch);
}

/* Appends every value below a threshold to a list. When the list is full, a selection shrinks it to
 * `k` pairs and lowers the threshold. */
static int select_top_k(tk_matrix column, int64_t k, int64_t *indices) {
    int64_t max_count = MIN(2 * k + CHUNK_SIZE, column.row_count);
    int64_t capacity = max_count + CHUNK_SIZE + PADDING;
    double buffer[CHUNK_SIZE] = {0}, threshold = INFINITY;
    double *workspace = ALLOCATE(double, 4 * capacity);
    if (!workspace) return OUT_OF_MEMORY;
    PairList smallest = {workspace, (int64_t *)(workspace + capacity), 0};
    for (int64_t first = 0; first < column.row_count; first += CHUNK_SIZE) {
        int64_t count = MIN(CHUNK_SIZE, column.row_count - first);
        const double *values = read_elements(column, first, count, buffer);
        /* The last chunk is copied, so that vector loads do not read past the caller's array. */
        if (count < CHUNK_SIZE) values = memmove(buffer, values, count * sizeof *values);
        for (int64_t i = 0; i < count; i += LANES) {
            /* A value equal to the threshold has a higher index than the k-th, so it is skipped. */
            DoubleVector lane_values = load_doubles(values + i);
            Mask is_smaller = compare_less(lane_values, broadcast_double(threshold));
            unsigned selected = get_mask_bits(is_smaller) & make_low_bits(count - i);
            if (!selected) continue;
            append_pairs(&smallest, lane_values, make_sequence(first + i), selected);
        }
        if (smallest.count > max_count) {
            select_smallest(smallest, k, workspace + 2 * capacity);
            smallest.count = k;
            threshold = smallest.values[k - 1];
        }
    }
    sort_smallest(smallest, k, workspace + 2 * capacity);
    memcpy(indices, smallest.indices, MIN(k, smallest.count) * sizeof *indices);
    tk_free(workspace);
    return smallest.count < k ? TK_INPUT_CHANGED : 0;
}
