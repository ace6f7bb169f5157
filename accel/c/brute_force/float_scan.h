/* The scan that prunes with single-precision distances. It needs nothing but the rows, and its
 * error is relative to the distance itself, so it works on data that defeats quantization. Each
 * lane holds one query, and so the points need no transposition.
 *
 * Let x and q be a point and a query, centered and scaled, at distance D. Rounding them to floats
 * moves them by at most u|x| and u|q|, where u is barely over 2^-24. As |x| <= |q| + D, that
 * changes their distance by at most 2u|q| + uD. The subtraction adds a relative error of u, and a
 * sum of d non-negative terms one of 1.01du, which a square root halves. So the computed distance
 * is within
 *
 *     relative_error * D + absolute_error
 *
 * of D, with the values that begin_float_tile assigns. They leave at least 4uD to spare, for the
 * roundings in applying them, and ABSOLUTE_ERROR_MARGIN covers all underflow. */

#define ABSOLUTE_ERROR_MARGIN 0x1p-40

/* A query with a larger scaled coordinate gets an infinite error, so it prunes nothing. */
#define MAX_SCALED_COORDINATE 0x1p40f

/* From any other query, a point whose float distance overflows is farther than this. */
#define MAX_FLOAT_DISTANCE 0x1p60

enum {
    FLOAT_TILE_POINTS = 4, /* times FLOAT_TILE_VECTORS, enough sums to hide their latency */
    FLOAT_TILE_VECTORS = 2,
    FLOAT_TILE_QUERIES = FLOAT_TILE_VECTORS * FLOAT_LANES,
};

typedef FloatVector FloatTileDistances[FLOAT_TILE_POINTS][FLOAT_TILE_VECTORS];

typedef struct {
    float *coordinates; /* [axis][query] */
    BoundedQuery *const *queries;
    float thresholds[FLOAT_TILE_QUERIES]; /* on reduced distances; NaN in unused lanes */
    double absolute_errors[FLOAT_TILE_QUERIES], relative_error;
} FloatTile;

/* Writes the rows [begin, end) as floats, less `center` and multiplied by `scale_factor`. They are
 * first divided by their `divisors`, unless that is NULL. */
INLINE void convert_to_floats(tk_matrix rows, const double *divisors, int64_t begin, int64_t end,
                              const double *center, double scale_factor, float *restrict output) {
    int64_t dimension = rows.column_count;
    for (int64_t row = begin; row < end; row++, output += dimension) {
        if (divisors) {
            const float *elements = (const float *)get_row_address(rows, row);
            double divisor = divisors[row];
            for (int64_t axis = 0; axis < dimension; axis++)
                output[axis] = (float)((elements[axis] / divisor - center[axis]) * scale_factor);
            continue;
        }
        WITH_TYPED_ELEMENTS(rows, {
            for (int64_t axis = 0; axis < dimension; axis++) {
                double offset = (double)elements[row * dimension + axis] - center[axis];
                output[axis] = (float)(offset * scale_factor);
            }
        })
    }
}

/* Calls convert_to_floats for the points [begin, end) of `index`, with its own center. */
static void convert_points(const tk_index *index, int64_t begin, int64_t end, float *output) {
    convert_to_floats(index->rows, index->divisors, begin, end, index->center, index->scale_factor,
                      output);
}

/* Writes `point` to one lane of the `coordinates` of a tile. `scratch` holds one row. */
static void store_float_lane(const tk_index *index, const double *point, float *coordinates,
                             int64_t lane, float *restrict scratch) {
    tk_matrix row = {point, 1, index->dimension, 'd'};
    convert_to_floats(row, NULL, 0, 1, index->center, index->scale_factor, scratch);
    /* Finite coordinates cannot give NaN, even when an infinite one is subtracted. */
    for (int64_t axis = 0; axis < index->dimension; axis++)
        scratch[axis] = MAX(MIN(scratch[axis], FLT_MAX), -FLT_MAX);
    for (int64_t axis = 0; axis < index->dimension; axis++)
        coordinates[axis * FLOAT_TILE_QUERIES + lane] = scratch[axis];
}

/* Writes the reduced distances from FLOAT_TILE_POINTS consecutive `rows` to each lane. */
INLINE void compute_float_distances(int kind, const float *rows, const float *coordinates,
                                    int64_t dimension, FloatTileDistances reduced) {
    UNROLLED for (int row = 0; row < FLOAT_TILE_POINTS; row++)
        UNROLLED for (int i = 0; i < FLOAT_TILE_VECTORS; i++) reduced[row][i] = broadcast_float(0);
    for (int64_t axis = 0; axis < dimension; axis++, coordinates += FLOAT_TILE_QUERIES) {
        UNROLLED for (int row = 0; row < FLOAT_TILE_POINTS; row++) {
            UNROLLED for (int i = 0; i < FLOAT_TILE_VECTORS; i++) {
                FloatVector offset =
                    load_floats(coordinates + i * FLOAT_LANES) - rows[row * dimension + axis];
                FloatVector magnitude = compute_abs_floats(offset);
                FloatVector *sum = &reduced[row][i];
                if (kind == SUM_OF_SQUARES) *sum = multiply_add_floats(offset, offset, *sum);
                if (kind == SUM_OF_MAGNITUDES) *sum += magnitude;
                if (kind == MAX_MAGNITUDE) *sum = select_max_floats(*sum, magnitude);
            }
        }
    }
}

/* Sets the threshold of `lane` to the largest reduced distance of a point in its search radius. */
static void update_float_threshold(FloatTile *tile, int64_t lane) {
    const BoundedQuery *query = tile->queries[lane];
    double radius =
        (query->search_radius + tile->absolute_errors[lane]) * (1 + tile->relative_error);
    double reduced = query->buffer.metric.kind == SUM_OF_SQUARES ? radius * radius : radius;
    tile->thresholds[lane] = radius < MAX_FLOAT_DISTANCE ? (float)reduced : INFINITY;
}

/* Fills `tile` with `count` queries. `scratch` holds FLOAT_TILE_POINTS rows. */
static void begin_float_tile(FloatTile *tile, BoundedQuery *const *queries, int64_t count,
                             float *scratch) {
    const tk_index *index = queries[0]->buffer.index;
    int metric_kind = index->reduced_metric.kind;
    int64_t dimension = index->dimension;
    if (count < FLOAT_TILE_QUERIES)
        memset(tile->coordinates, 0, dimension * FLOAT_TILE_QUERIES * sizeof(float));
    for (int64_t lane = 0; lane < count; lane++)
        store_float_lane(index, queries[lane]->buffer.query, tile->coordinates, lane, scratch);

    FloatTileDistances norms; /* the distances to the origin */
    memset(scratch, 0, FLOAT_TILE_POINTS * dimension * sizeof(float));
    WITH_CONSTANT_ROW_KIND(
        metric_kind, compute_float_distances(kind, scratch, tile->coordinates, dimension, norms))
    double rounding_count = 1.02 * (metric_kind == SUM_OF_SQUARES ? dimension / 2.0 : dimension);
    tile->relative_error = (rounding_count + 8) * 0x1p-24;
    tile->queries = queries;
    for (int64_t lane = 0; lane < FLOAT_TILE_QUERIES; lane++) {
        double norm =
            convert_to_distance(metric_kind, norms[0][lane / FLOAT_LANES][lane % FLOAT_LANES]);
        tile->absolute_errors[lane] =
            norm < MAX_SCALED_COORDINATE ? 2.02 * 0x1p-24 * norm + ABSOLUTE_ERROR_MARGIN : INFINITY;
        tile->thresholds[lane] = NAN;
        if (lane < count) update_float_threshold(tile, lane);
    }
}

/* Adds a point as a candidate of the query in each lane that is `selected`. */
static void add_float_candidates(FloatTile *tile, int64_t point_index, uint32_t selected,
                                 const float reduced[FLOAT_TILE_QUERIES]) {
    for (; selected; selected &= selected - 1) {
        int lane = __builtin_ctz(selected);
        BoundedQuery *query = tile->queries[lane];
        double estimate = convert_to_distance(query->buffer.metric.kind, reduced[lane]);
        double finite_estimate = MIN(estimate, MAX_FLOAT_DISTANCE);
        double absolute_error = tile->absolute_errors[lane], relative_error = tile->relative_error;
        add_candidate(query, point_index, finite_estimate * (1 - relative_error) - absolute_error,
                      (estimate + absolute_error) * (1 + relative_error));
        if (query->candidates.count < query->prune_count) continue;
        prune_by_bounds(query);
        update_float_threshold(tile, lane);
    }
}

/* Tests the points [begin, end), whose floats are in `rows`, against the queries of `tile`. */
INLINE void scan_float_tile(int kind, FloatTile *tile, const float *rows, int64_t dimension,
                            int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += FLOAT_TILE_POINTS) {
        FloatTileDistances reduced;
        compute_float_distances(kind, rows + (first - begin) * dimension, tile->coordinates,
                                dimension, reduced);
        float values[FLOAT_TILE_POINTS][FLOAT_TILE_QUERIES];
        uint32_t selected[FLOAT_TILE_POINTS] = {0}, any_selected = 0;
        UNROLLED for (int row = 0; row < FLOAT_TILE_POINTS; row++) {
            UNROLLED for (int i = 0; i < FLOAT_TILE_VECTORS; i++) {
                FloatVector thresholds = load_floats(tile->thresholds + i * FLOAT_LANES);
                uint32_t passed = get_less_equal_bits(reduced[row][i], thresholds);
                selected[row] |= passed << (i * FLOAT_LANES);
                store_vector(values[row] + i * FLOAT_LANES, (DoubleVector)reduced[row][i]);
            }
            any_selected |= selected[row];
        }
        if (!any_selected) continue;
        for (int row = 0; row < MIN(FLOAT_TILE_POINTS, end - first); row++)
            add_float_candidates(tile, first + row, selected[row], values[row]);
    }
}

/* Returns how many rows to convert at a time: a multiple of FLOAT_TILE_POINTS that fits in a
 * typical L2 cache. */
INLINE int64_t get_float_chunk_size(const tk_index *index) {
    enum { CACHED_FLOAT_COUNT = 1 << 14 };
    int64_t row_count = MIN(CACHED_FLOAT_COUNT / index->dimension + 1, index->point_count);
    return ROUND_UP(row_count, FLOAT_TILE_POINTS);
}

/* Scans all points for the first of `count` queries, and for as many more as the cost budget
 * allows. Returns their number, or OUT_OF_MEMORY. */
static int64_t scan_floats(const tk_index *index, BoundedQuery *const *queries, int64_t count) {
    int64_t dimension = index->dimension, chunk_size = get_float_chunk_size(index);
    int64_t lane_count = ROUND_UP(count, FLOAT_TILE_QUERIES);
    FloatTile *tiles = ALLOCATE(FloatTile, lane_count / FLOAT_TILE_QUERIES);
    float *floats = ALLOCATE(float, (lane_count + chunk_size) * dimension);
    if (!tiles || !floats) {
        tk_free(tiles);
        tk_free(floats);
        return OUT_OF_MEMORY;
    }
    float *rows = floats + lane_count * dimension;
    for (int64_t i = 0; i < count; i += FLOAT_TILE_QUERIES) {
        FloatTile *tile = &tiles[i / FLOAT_TILE_QUERIES];
        tile->coordinates = floats + i * dimension;
        begin_float_tile(tile, queries + i, MIN(FLOAT_TILE_QUERIES, count - i), rows);
    }
    for (int64_t begin = 0; begin < index->point_count; begin += chunk_size) {
        int64_t end = MIN(begin + chunk_size, index->point_count);
        convert_points(index, begin, end, rows);
        int64_t unused_count = ROUND_UP(end, FLOAT_TILE_POINTS) - end;
        memset(rows + (end - begin) * dimension, 0, unused_count * dimension * sizeof(float));
        for (int64_t i = 0; i < count; i += FLOAT_TILE_QUERIES) {
            FloatTile *tile = &tiles[i / FLOAT_TILE_QUERIES];
            WITH_CONSTANT_ROW_KIND(index->reduced_metric.kind,
                                   scan_float_tile(kind, tile, rows, dimension, begin, end))
        }
        if (end == index->point_count) break;
        count = limit_query_count(queries, count);
        for (int64_t i = count; i % FLOAT_TILE_QUERIES; i++)
            tiles[i / FLOAT_TILE_QUERIES].thresholds[i % FLOAT_TILE_QUERIES] = NAN;
    }
    tk_free(tiles);
    tk_free(floats);
    return count;
}
