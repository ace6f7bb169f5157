/* Choosing the centers of the codes, and assigning each point to one.
 *
 * A vector's quantization error is proportional to its largest centered coordinate. If that is much
 * larger than the differences between neighbors, the codes cannot rank them, and they need a center
 * of their own. Most data needs none but the index's. No choice here can affect a result. */

enum {
    /* A larger sample finds smaller clusters, but each row that is tested is compared with all. */
    MAX_CLUSTER_SAMPLE_SIZE = 512,
    POINTS_PER_SAMPLED_ROW = 32,
    /* The search ends after this many consecutive rows that need no new center. More centers
     * suggest smaller clusters, so each one extends it. */
    MIN_IDLE_ROW_COUNT = 48,
    IDLE_ROWS_PER_CENTER = 4,
    /* A query is quantized once per cluster, which a smaller average cluster would not repay. */
    MIN_POINTS_PER_CLUSTER = 256,
    /* A row needs a new center if all centers are this many times as far as its neighbors. */
    MAX_DISTANCE_RATIO = 3,
};

/* Returns the `rank`-th smallest of `count` values, counting from 0. `rank` is at most 2. */
static double find_small_value(const double *values, int64_t count, int rank) {
    double smallest[3] = {INFINITY, INFINITY, INFINITY};
    for (int64_t i = 0; i < count; i++) {
        smallest[2] = MIN(smallest[2], MAX(smallest[1], values[i]));
        smallest[1] = MIN(smallest[1], MAX(smallest[0], values[i]));
        smallest[0] = MIN(smallest[0], values[i]);
    }
    return smallest[rank];
}

/* Writes the mean of the rows of `sample` whose `distances` from `row` are at most `radius`. If all
 * of them equal `row`, so does the mean. */
static void average_nearby_rows(tk_matrix sample, const double *row, const double *distances,
                                double radius, double *restrict mean) {
    int64_t dimension = sample.column_count, count = 0;
    memset(mean, 0, dimension * sizeof *mean);
    for (int64_t i = 0; i < sample.row_count; i++) {
        if (!(distances[i] <= radius)) continue;
        const double *neighbor = (const double *)get_row_address(sample, i);
        for (int64_t axis = 0; axis < dimension; axis++) mean[axis] += neighbor[axis] - row[axis];
        count++;
    }
    for (int64_t axis = 0; axis < dimension; axis++) mean[axis] = row[axis] + mean[axis] / count;
}

/* Adds a center for each row of `sample` (type 'd') that needs one, up to `max_count` in all.
 * Returns whether the points should be sorted by cluster. */
static bool add_centers(tk_codes *codes, tk_matrix sample, int64_t max_count) {
    int64_t dimension = sample.column_count, rows_left = MIN_IDLE_ROW_COUNT;
    bool has_duplicates = false;
    for (int64_t i = 0; i < sample.row_count && rows_left-- > 0; i++) {
        double distances[MAX_CLUSTER_SAMPLE_SIZE];
        const double *row = (const double *)get_row_address(sample, i);
        compute_all_row_distances(MAX_MAGNITUDE, get_centers(codes, dimension), row, distances);
        double center_distance = find_small_value(distances, codes->cluster_count, 0);
        compute_all_row_distances(MAX_MAGNITUDE, sample, row, distances);
        /* Rank 0 is the row itself. One close neighbor is too little evidence of a cluster. */
        double radius = find_small_value(distances, sample.row_count, 2) * MAX_DISTANCE_RATIO;
        has_duplicates |= radius == 0;
        if (!(center_distance > radius)) continue;
        double *center = codes->centers + codes->cluster_count++ * dimension;
        average_nearby_rows(sample, row, distances, radius, center);
        if (codes->cluster_count == max_count) break;
        rows_left = MIN_IDLE_ROW_COUNT + IDLE_ROWS_PER_CENTER * codes->cluster_count;
    }
    return codes->cluster_count > 1 || has_duplicates;
}

/* Sets the centers of `codes`, and allocates its labels and point indices if the points should be
 * sorted by cluster. Returns 0 or OUT_OF_MEMORY. */
static int choose_centers(const tk_index *index, tk_codes *codes) {
    int64_t point_count = index->point_count, dimension = index->dimension;
    int64_t max_count = MAX(1, MIN(MAX_CLUSTER_COUNT, point_count / MIN_POINTS_PER_CLUSTER));
    codes->centers = ALLOCATE(double, max_count * dimension);
    if (!codes->centers) return OUT_OF_MEMORY;
    memcpy(codes->centers, index->center, dimension * sizeof(double));
    codes->cluster_count = 1;
    if (max_count == 1) return 0;

    int64_t sample_size = MIN(MAX_CLUSTER_SAMPLE_SIZE, point_count / POINTS_PER_SAMPLED_ROW);
    double *sample = ALLOCATE(double, sample_size * dimension);
    if (!sample) return OUT_OF_MEMORY;
    for (uint32_t i = 0; i < sample_size; i++) {
        /* Multiples of the golden ratio, modulo 1, spread evenly over any order of rows. */
        int64_t row = (uint32_t)(i * 0x9E3779B9u) * point_count >> 32;
        double *output = sample + i * dimension;
        memmove(output, read_indexed_row(index, row, output), dimension * sizeof *output);
    }
    bool is_clustered =
        add_centers(codes, (tk_matrix){sample, sample_size, dimension, 'd'}, max_count);
    tk_free(sample);
    if (!is_clustered) return 0;
    codes->labels = ALLOCATE(uint8_t, point_count);
    codes->point_indices = ALLOCATE(int32_t, point_count);
    return codes->labels && codes->point_indices ? 0 : OUT_OF_MEMORY;
}

/* Most points differ on the first axis, so they are read one coordinate at a time. */
static bool is_row_equal(const tk_index *index, int64_t row, const double *point) {
    for (int64_t axis = 0; axis < index->dimension; axis++) {
        double buffer;
        if (*read_divided(index->rows, index->divisors, row, axis, 1, &buffer) != point[axis])
            return false;
    }
    return true;
}

/* Implements tk_assign_clusters. The centers take the place of the queries in a float scan. */
static int assign_clusters(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end) {
    int64_t dimension = index->dimension, cluster_count = codes->cluster_count;
    int64_t lane_count = ROUND_UP(cluster_count, FLOAT_TILE_QUERIES);
    float *coordinates = ALLOCATE(float, (lane_count + FLOAT_TILE_POINTS) * dimension);
    if (!coordinates) return OUT_OF_MEMORY;
    memset(coordinates, 0, (lane_count + FLOAT_TILE_POINTS) * dimension * sizeof(float));
    float *rows = coordinates + lane_count * dimension;
    for (int64_t i = 0; i < cluster_count; i++) {
        int64_t lane = i % FLOAT_TILE_QUERIES;
        store_float_lane(index, codes->centers + i * dimension,
                         coordinates + (i - lane) * dimension, lane, rows);
    }
    for (int64_t first = begin; first < end; first += FLOAT_TILE_POINTS) {
        int64_t count = MIN(FLOAT_TILE_POINTS, end - first);
        convert_points(index, first, first + count, rows);
        uint32_t distance_bits[FLOAT_TILE_POINTS][MAX_CLUSTER_COUNT];
        for (int64_t i = 0; i < lane_count; i += FLOAT_TILE_QUERIES) {
            FloatTileDistances reduced;
            compute_float_distances(SUM_OF_SQUARES, rows, coordinates + i * dimension, dimension,
                                    reduced);
            UNROLLED for (int row = 0; row < FLOAT_TILE_POINTS; row++)
                memcpy(distance_bits[row] + i, reduced[row], sizeof reduced[row]);
        }
        for (int64_t row = 0; row < count; row++) {
            /* The cluster replaces the low bits of its distance, so one minimum finds both. */
            uint32_t nearest = UINT32_MAX;
            for (uint32_t i = 0; i < cluster_count; i++)
                nearest = MIN(nearest, (distance_bits[row][i] & -MAX_CLUSTER_COUNT) | i);
            nearest %= MAX_CLUSTER_COUNT;
            const double *center = codes->centers + nearest * dimension;
            codes->labels[first + row] =
                (uint8_t)(2 * nearest + is_row_equal(index, first + row, center));
        }
    }
    tk_free(coordinates);
    return 0;
}
