/* SIMD kernels that split the points of a KD-tree recursively into leaves.
 *
 * A search prunes only by bounding boxes, so any split is correct; a good one is only faster. The
 * default split is at the mean of the axis of greatest variance, both estimated from a sample. */

/* From this depth on, a subtree is halved by position, which bounds the recursion for any input. */
enum { MAX_ADAPTIVE_DEPTH = 64 };

/* Values sampled per axis. A larger sample balances the tree better, and slows every split. */
enum { SPLIT_SAMPLE_SIZE = 128 };

INLINE double *get_column(const tk_index *tree, int64_t axis) {
    return tree->columns + axis * tree->column_stride;
}

/* Sets the axis and value of `split` from a sample. Returns false if the sample's variance is zero
 * or has overflowed. */
static bool choose_mean_split(const tk_index *tree, tk_subtree subtree, Split *split) {
    int64_t count = subtree.end - subtree.begin;
    int64_t vector_count = MIN(SPLIT_SAMPLE_SIZE / LANES, count / LANES);
    int64_t stride = count / vector_count;
    int64_t first_axis = tree->cycle_axes ? subtree.depth % tree->dimension : 0;
    double max_variance = 0, sample_weight = 1.0 / (double)(vector_count * LANES);
    for (int64_t axis = first_axis; axis < (tree->cycle_axes ? first_axis + 1 : tree->dimension);
         axis++) {
        const double *values = get_column(tree, axis) + subtree.begin + (stride - LANES) / 2;
        DoubleVector sums = {0}, squared_sums = {0};
        for (int64_t i = 0; i < vector_count; i++) {
            /* Subtracting one sampled value limits cancellation in the variance. */
            DoubleVector shifted = load_doubles(values + i * stride) - values[0];
            sums += shifted;
            squared_sums += shifted * shifted;
        }
        double mean = reduce_sum(sums) * sample_weight;
        double variance = reduce_sum(squared_sums) * sample_weight - mean * mean;
        bool is_greater = variance > max_variance;
        split->axis = is_greater ? (int32_t)axis : split->axis;
        split->value = is_greater ? values[0] + mean : split->value;
        max_variance = is_greater ? variance : max_variance;
    }
    return max_variance > 0 && max_variance < INFINITY;
}

/* Writes the extremes of the non-empty range [begin, end) of `column`. */
INLINE void find_range(const double *column, int64_t begin, int64_t end, double *minimum,
                       double *maximum) {
    DoubleVector minimums = broadcast_double(column[begin]), maximums = minimums;
    for (int64_t i = begin; i < end; i += LANES) {
        DoubleVector values = blend_lanes(mask_lanes_before(end, i), load_doubles(column + i),
                                          broadcast_double(column[begin]));
        minimums = select_min(minimums, values);
        maximums = select_max(maximums, values);
    }
    *minimum = reduce_min(minimums);
    *maximum = reduce_max(maximums);
}

/* Sets the axis of `split` to that of greatest range. Returns false if all points are equal. */
static bool choose_axis_by_range(const tk_index *tree, tk_subtree subtree, Split *split) {
    double max_range = 0, minimum, maximum;
    for (int32_t axis = 0; axis < tree->dimension; axis++) {
        find_range(get_column(tree, axis), subtree.begin, subtree.end, &minimum, &maximum);
        if (maximum - minimum > max_range) {
            max_range = maximum - minimum;
            split->axis = axis;
        }
    }
    return max_range > 0;
}

/* Returns the number of points in `subtree` whose coordinate in `column` is at most `value`. */
INLINE int32_t count_less_equal(const double *column, tk_subtree subtree, double value) {
    int32_t count = 0;
    for (int64_t i = subtree.begin; i < subtree.end; i += LANES)
        count += __builtin_popcount(find_lanes_within(load_doubles(column + i), value) &
                                    make_low_bits(subtree.end - i));
    return count;
}

/* Sets the value of `split` to the median of a sample of `column`, with ties on the side that gives
 * the better balance. Returns the number of points on the lower side. */
static int32_t choose_median_split(const double *column, tk_subtree subtree, Split *split) {
    int64_t count = subtree.end - subtree.begin, indices[BLOCK_SIZE + PADDING] = {0};
    double sample[BLOCK_SIZE + PADDING] = {0};
    for (uint32_t i = 0; i < BLOCK_SIZE; i++) {
        uint32_t hash = (i + 1) * 0x9E3779B9u; /* Fibonacci hashing spreads the sample evenly. */
        indices[i] = i;
        sample[i] = column[subtree.begin + (hash * count >> 32)];
    }
    sort_by_rank(sample, indices, BLOCK_SIZE);
    double median = sample[BLOCK_SIZE / 2], below_median = nextafter(median, -INFINITY);
    int32_t inclusive_count = count_less_equal(column, subtree, median);
    int32_t exclusive_count = count_less_equal(column, subtree, below_median);
    bool include_ties = count - inclusive_count >= exclusive_count && inclusive_count < count;
    split->value = include_ties ? median : below_median;
    return include_ties ? inclusive_count : exclusive_count;
}

#define SWAP_ELEMENTS(array, i, j)                                                                 \
    do {                                                                                           \
        __typeof__(*(array)) temporary = (array)[i];                                               \
        (array)[i] = (array)[j];                                                                   \
        (array)[j] = temporary;                                                                    \
    } while (0)

/* Swaps the points at left_positions[i] and right_positions[i], for each i below `swap_count`. Each
 * pass handles two arrays, which share the loads of the positions. */
INLINE void swap_points(tk_index *tree, const int64_t *left_positions,
                        const int64_t *right_positions, int64_t swap_count) {
    int64_t axis = 0;
    for (; axis + 1 < tree->dimension; axis += 2) {
        double *column = get_column(tree, axis), *next_column = get_column(tree, axis + 1);
        for (int64_t i = 0; i < swap_count; i++) {
            int64_t left = left_positions[i], right = right_positions[i];
            SWAP_ELEMENTS(column, left, right);
            SWAP_ELEMENTS(next_column, left, right);
        }
    }
    double *unpaired_column = axis < tree->dimension ? get_column(tree, axis) : NULL;
    int32_t *point_indices = tree->point_indices;
    for (int64_t i = 0; i < swap_count; i++) {
        int64_t left = left_positions[i], right = right_positions[i];
        if (unpaired_column) SWAP_ELEMENTS(unpaired_column, left, right);
        SWAP_ELEMENTS(point_indices, left, right);
    }
}

/* Moves the points at or below the value of `split` to the positions before `middle`, which must
 * number exactly as many. It lists the misplaced points of each side in batches, and swaps them. */
static void partition_points(tk_index *tree, tk_subtree subtree, const Split *split,
                             int64_t middle) {
    enum { BATCH_SIZE = 256 };
    const double *column = get_column(tree, split->axis);
    DoubleVector value = broadcast_double(split->value);
    int64_t left_positions[BATCH_SIZE + 2 * LANES], right_positions[BATCH_SIZE + 2 * LANES];
    int64_t left_count = 0, right_count = 0, swap_count;
    int64_t left = subtree.begin, right = middle;
    do {
        for (; left < middle && left_count < BATCH_SIZE; left += LANES) {
            unsigned misplaced = get_mask_bits(compare_less(value, load_doubles(column + left))) &
                                 make_low_bits(middle - left);
            compress_store(left_positions + left_count, make_sequence(left), misplaced);
            left_count += __builtin_popcount(misplaced);
        }
        for (; right < subtree.end && right_count < BATCH_SIZE; right += LANES) {
            unsigned misplaced =
                get_mask_bits(compare_less_equal(load_doubles(column + right), value)) &
                make_low_bits(subtree.end - right);
            compress_store(right_positions + right_count, make_sequence(right), misplaced);
            right_count += __builtin_popcount(misplaced);
        }
        swap_count = MIN(left_count, right_count);
        left_count -= swap_count;
        right_count -= swap_count;
        swap_points(tree, left_positions + left_count, right_positions + right_count, swap_count);
    } while ((left < middle || right < subtree.end) && swap_count);
}

/* Chooses `split` and partitions the points by it. Returns the number of points on the lower side,
 * or -1 if all points are equal. */
static int32_t partition_subtree(tk_index *tree, tk_subtree subtree, Split *split) {
    int32_t count = subtree.end - subtree.begin, lower_count = 0;
    if (subtree.depth >= MAX_ADAPTIVE_DEPTH) return count / 2;
    if (choose_mean_split(tree, subtree, split)) {
        lower_count = count_less_equal(get_column(tree, split->axis), subtree, split->value);
    } else if (!choose_axis_by_range(tree, subtree, split)) {
        return -1;
    }
    bool is_unbalanced = MIN(lower_count, count - lower_count) <= count / 8;
    if (is_unbalanced)
        lower_count = choose_median_split(get_column(tree, split->axis), subtree, split);
    partition_points(tree, subtree, split, subtree.begin + lower_count);
    return lower_count;
}

static int split_subtree(tk_index *tree, tk_subtree subtree, int64_t grain_size,
                         tk_subtree *children) {
    int32_t count = subtree.end - subtree.begin, min_leaf_size = get_min_leaf_size(tree);
    Split chosen = {.value = INFINITY};
    int32_t lower_count = count > tree->leaf_size ? partition_subtree(tree, subtree, &chosen) : -1;
    if (lower_count < 0) {
        *subtree.link = -1; /* a leaf, whose child id tk_build_nodes assigns */
        return 0;
    }
    chosen.middle = subtree.begin + MAX(min_leaf_size, MIN(lower_count, count - min_leaf_size));
    *subtree.link = chosen.middle / min_leaf_size;
    Split *split = &tree->splits[*subtree.link];
    *split = chosen;
    tk_subtree left = {subtree.begin, split->middle, subtree.depth + 1, &split->links[0]};
    tk_subtree right = {split->middle, subtree.end, subtree.depth + 1, &split->links[1]};
    if (count <= grain_size) {
        return split_subtree(tree, left, grain_size, NULL) +
               split_subtree(tree, right, grain_size, NULL);
    }
    children[0] = left;
    children[1] = right;
    return 2;
}
