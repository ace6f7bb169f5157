/* Building a row-major index: a copy of the points, and a center and a scale factor for them. */

/* The center is the per-column median of this many rows. Unlike a mean, a median ignores outliers,
 * and keeps the zeros of sparse data at zero. */
enum { CENTER_SAMPLE_SIZE = 31, PADDED_SAMPLE_SIZE = CENTER_SAMPLE_SIZE + PADDING };

/* Returns the value of this `rank` among the first CENTER_SAMPLE_SIZE `values`; reorders them. */
static double select_from_sample(double values[PADDED_SAMPLE_SIZE], int rank) {
    int64_t indices[PADDED_SAMPLE_SIZE];
    double scratch[2 * PADDED_SAMPLE_SIZE];
    for (int i = 0; i < PADDED_SAMPLE_SIZE; i++) indices[i] = i;
    PairList sample = {values, indices, CENTER_SAMPLE_SIZE};
    select_smallest(sample, rank + 1, scratch);
    return values[rank];
}

/* Sets the center, and a scale factor that brings a typical point's largest coordinate near 1. */
static void choose_center_and_scale(tk_index *index, tk_matrix points) {
    double reordered[PADDED_SAMPLE_SIZE] = {0};
    double deviations[PADDED_SAMPLE_SIZE] = {0}; /* per sampled row, the maximum over all axes */
    double column[CENTER_SAMPLE_SIZE], max_deviation = 0;
    for (int64_t axis = 0; axis < points.column_count; axis++) {
        for (int i = 0; i < CENTER_SAMPLE_SIZE; i++) {
            int64_t row = i * points.row_count / CENTER_SAMPLE_SIZE;
            column[i] = *read_divided(points, index->divisors, row, axis, 1, &column[i]);
            reordered[i] = column[i];
        }
        double median = select_from_sample(reordered, CENTER_SAMPLE_SIZE / 2);
        index->center[axis] = median;
        for (int i = 0; i < CENTER_SAMPLE_SIZE; i++)
            deviations[i] = MAX(deviations[i], fabs(column[i] - median));
    }
    for (int i = 0; i < CENTER_SAMPLE_SIZE; i++) max_deviation = MAX(max_deviation, deviations[i]);
    double median_deviation = select_from_sample(deviations, CENTER_SAMPLE_SIZE / 2);
    int exponent;
    frexp(median_deviation ? median_deviation : max_deviation, &exponent);
    index->scale_factor = ldexp(1, MIN(-exponent, 1000));
}

/* Allocates the arrays of `index`, and chooses its center and scale. Returns 0 or OUT_OF_MEMORY;
 * in both cases tk_free_index releases the arrays. */
static int init_row_index(tk_index *index, tk_matrix points) {
    int64_t byte_count = index->point_count * index->dimension * get_element_size(points.type);
    index->rows = points;
    if (!index->borrows_rows) index->rows.data = tk_allocate(byte_count);
    index->center = ALLOCATE(double, index->dimension);
    if (!index->rows.data || !index->center) return OUT_OF_MEMORY;
    choose_center_and_scale(index, points);
    return 0;
}

/* Implements tk_load_points for a row-major index. */
static int load_rows(tk_index *index, tk_matrix points, int64_t begin, int64_t end) {
    memcpy((char *)get_row_address(index->rows, begin), get_row_address(points, begin),
           (end - begin) * points.column_count * get_element_size(points.type));
    return 0;
}
