/* The last step of a batch of distances, for the metrics that must read both rows again. */

/* Returns the sum of squares that tk_compute_mapped_distance computes, for LANES `points`. If they
 * are `adjacent`, points[i] is points[0] + i. */
INLINE DoubleVector compute_mapped_squares(const double *panel, const double *query,
                                           const double *const points[LANES], int64_t stride,
                                           int64_t dimension, bool adjacent) {
    DoubleVector squares = {0};
    for (int64_t first_row = 0; first_row < dimension; first_row += MAP_PANEL_SIZE) {
        int64_t begin = (int64_t)panel[0], end = (int64_t)panel[1];
        DoubleVector sums[MAP_PANEL_SIZE] = {{0}};
        panel += 2;
        for (int64_t axis = begin; axis < end; axis++, panel += MAP_PANEL_SIZE) {
            DoubleVector coordinates = {0};
            if (adjacent) {
                coordinates = load_doubles(points[0] + axis * stride);
            } else {
                UNROLLED for (int lane = 0; lane < LANES; lane++)
                    coordinates[lane] = points[lane][axis * stride];
            }
            DoubleVector differences = query[axis] - coordinates;
            UNROLLED for (int i = 0; i < MAP_PANEL_SIZE; i++) sums[i] += panel[i] * differences;
        }
        UNROLLED for (int i = 0; i < MAP_PANEL_SIZE; i++) squares += sums[i] * sums[i];
    }
    return squares;
}

/* Returns whether distances under `spec` need complete_distances. */
INLINE bool needs_completion(tk_distance_spec spec) {
    return spec.linear_map || tk_metrics[spec.metric].correct_distances;
}

/* Replaces `count` <= BLOCK_SIZE `distances`, which have had their output transform, by the
 * reported ones. All BLOCK_SIZE `points` must be valid, with coordinates `stride` apart. */
INLINE void complete_distances(tk_distance_spec spec, const double *query,
                               const double *const points[BLOCK_SIZE], int64_t stride,
                               int64_t dimension, bool adjacent, double *distances, int64_t count) {
    if (!spec.linear_map) {
        tk_metrics[spec.metric].correct_distances(query, points, stride, dimension, distances,
                                                  count);
        return;
    }
    const ReducedMetric euclidean = {SUM_OF_SQUARES, .is_exact = true};
    for (int64_t first = 0; first < count; first += LANES) {
        DoubleVector values = compute_mapped_squares(spec.linear_map, query, points + first, stride,
                                                     dimension, adjacent);
        unsigned invalid = convert_to_distances(&euclidean, &values) & make_low_bits(count - first);
        if (first + LANES <= count)
            store_vector(distances + first, values);
        else
            for (int64_t i = first; i < count; i++) distances[i] = values[i - first];
        for (; invalid; invalid &= invalid - 1) {
            int64_t i = first + __builtin_ctz(invalid);
            distances[i] = compute_distance(spec, query, points[i], stride, dimension);
        }
    }
}
