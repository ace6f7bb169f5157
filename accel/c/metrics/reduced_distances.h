/* SIMD kernels for reduced distances (see bounds.h). Each lane holds one point or box, and the axes
 * are accumulated in order, so a lane's result equals the scalar loop's. */

/* Returns the partial distance `reduced` with one more axis's `difference` included. For every
 * `kind`, the rounded result is non-decreasing in `reduced` and in the difference's magnitude. */
INLINE DoubleVector accumulate_axis(int kind, int doubled_exponent, DoubleVector reduced,
                                    DoubleVector difference) {
    if (kind == SUM_OF_SQUARES) return reduced + difference * difference;
    DoubleVector magnitude = compute_abs(difference);
    if (kind == SUM_OF_MAGNITUDES) return reduced + magnitude;
    if (kind == MAX_MAGNITUDE) return select_max(reduced, magnitude);
    DoubleVector power = doubled_exponent % 2 ? magnitude * compute_sqrt(magnitude) : magnitude;
    for (int i = 1; i < doubled_exponent / 2; i++) power *= magnitude;
    return reduced + power;
}

/* Runs a statement with `kind` declared as a compile-time constant equal to `metric->kind`, so that
 * its loops are specialized for that kind. */
#define WITH_CONSTANT_KIND(metric, ...)                                                            \
    if ((metric)->kind == SUM_OF_SQUARES) {                                                        \
        enum { kind = SUM_OF_SQUARES }; __VA_ARGS__;                                               \
    } else if ((metric)->kind == SUM_OF_MAGNITUDES) {                                              \
        enum { kind = SUM_OF_MAGNITUDES }; __VA_ARGS__;                                            \
    } else if ((metric)->kind == MAX_MAGNITUDE) {                                                  \
        enum { kind = MAX_MAGNITUDE }; __VA_ARGS__;                                                \
    } else {                                                                                       \
        enum { kind = SUM_OF_POWERS }; __VA_ARGS__;                                                \
    }

/* Writes the reduced distances from `query` to the BLOCK_SIZE points that start at `position`. */
INLINE void compute_block_distances(const ReducedMetric *metric, const tk_index *index,
                                    const double *query, int64_t position,
                                    DoubleVector reduced[BLOCK_VECTORS]) {
    const double *column = index->columns + position;
    UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) reduced[i] = broadcast_double(0);
    WITH_CONSTANT_KIND(metric, {
        for (int64_t axis = 0; axis < index->dimension; axis++, column += index->column_stride) {
            UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++)
                reduced[i] = accumulate_axis(kind, metric->doubled_exponent, reduced[i],
                                             query[axis] - load_doubles(column + i * LANES));
        }
    })
}

enum { NODE_VECTORS = FANOUT / LANES };

/* Returns the distance between two intervals on one axis, which is 0 if they overlap. */
INLINE DoubleVector compute_interval_distance(DoubleVector box_min, DoubleVector box_max,
                                              DoubleVector query_min, DoubleVector query_max) {
    return select_max(select_max(box_min - query_max, query_min - box_max), broadcast_double(0));
}

/* Writes a lower bound, or if `is_upper_bound` an upper bound, on the reduced distance from any
 * query in the box [query_min, query_max] to any point in each child of `node`.
 *
 * Proof: on every axis, the difference to a point in a box lies between the differences to the
 * box's nearest and farthest coordinates. Rounded subtraction preserves that order, and so does
 * accumulate_axis. So the bounds hold for the computed values, and need no margin. */
INLINE void compute_box_bounds(const ReducedMetric *metric, const tk_index *tree,
                               const double *query_min, const double *query_max, int32_t node,
                               bool is_upper_bound, DoubleVector bounds[NODE_VECTORS]) {
    const double *boxes = get_boxes(tree, node);
    UNROLLED for (int i = 0; i < NODE_VECTORS; i++) bounds[i] = broadcast_double(0);
    WITH_CONSTANT_KIND(metric, {
        for (int64_t axis = 0; axis < tree->dimension; axis++, boxes += 2 * FANOUT) {
            UNROLLED for (int i = 0; i < NODE_VECTORS; i++) {
                DoubleVector box_min = load_doubles(boxes + i * LANES);
                DoubleVector box_max = load_doubles(boxes + FANOUT + i * LANES);
                DoubleVector difference =
                    is_upper_bound
                        ? select_max(query_max[axis] - box_min, box_max - query_min[axis])
                        : compute_interval_distance(box_min, box_max,
                                                    broadcast_double(query_min[axis]),
                                                    broadcast_double(query_max[axis]));
                bounds[i] = accumulate_axis(kind, metric->doubled_exponent, bounds[i], difference);
            }
        }
    })
}

/* Returns one bit for each lane of `values` that is at most `threshold`. */
INLINE unsigned find_lanes_within(DoubleVector values, double threshold) {
    return get_mask_bits(compare_less_equal(values, broadcast_double(threshold)));
}

/* Concatenates the results of find_lanes_within for `vector_count` vectors. */
INLINE unsigned find_values_within(const DoubleVector *values, int vector_count, double threshold) {
    unsigned selected = 0;
    UNROLLED for (int i = 0; i < vector_count; i++)
        selected |= find_lanes_within(values[i], threshold) << (i * LANES);
    return selected;
}

/* Converts reduced distances to Minkowski distances, in place. Returns one bit for each lane whose
 * result is invalid, which the caller must recompute from the coordinates. */
INLINE unsigned convert_to_distances(const ReducedMetric *metric, DoubleVector *values) {
    if (!metric->is_exact) return ALL_LANES;
    if (metric->kind != SUM_OF_SQUARES) return 0;
    unsigned invalid = get_mask_bits(compare_less(*values, broadcast_double(MIN_SAFE_SUM)) |
                                     compare_equal(*values, broadcast_double(INFINITY)));
    *values = compute_sqrt(*values);
    return invalid;
}
