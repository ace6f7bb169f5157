/* Exact reduced distances to points in row-major order. Rows are transposed in registers, so that
 * each lane still accumulates one point's axes in order. */

/* Rows whose distances are computed together: enough to hide the latency of addition. */
enum { ROW_GROUP_SIZE = 8, ROW_GROUP_VECTORS = ROW_GROUP_SIZE / LANES };

/* Runs a statement with `kind` declared as a compile-time constant equal to `variable_kind`, which
 * must not be SUM_OF_POWERS. */
#define WITH_CONSTANT_ROW_KIND(variable_kind, ...)                                                 \
    if ((variable_kind) == SUM_OF_SQUARES) {                                                       \
        enum { kind = SUM_OF_SQUARES }; __VA_ARGS__;                                               \
    } else if ((variable_kind) == SUM_OF_MAGNITUDES) {                                             \
        enum { kind = SUM_OF_MAGNITUDES }; __VA_ARGS__;                                            \
    } else {                                                                                       \
        enum { kind = MAX_MAGNITUDE }; __VA_ARGS__;                                                \
    }

/* Extends `reduced` by `count` axes of `query` and of `segments`, which point to floats if
 * `is_float` and to doubles otherwise. */
INLINE void accumulate_segments(int kind, bool is_float, const void *segments[ROW_GROUP_SIZE],
                                const double *query, int64_t count,
                                DoubleVector reduced[ROW_GROUP_VECTORS]) {
    int64_t axis = 0;
    for (; axis + LANES <= count; axis += LANES) {
        UNROLLED for (int i = 0; i < ROW_GROUP_VECTORS; i++) {
            DoubleVector differences[LANES];
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                const void *segment = segments[i * LANES + lane];
                differences[lane] = load_doubles(query + axis) -
                                    (is_float ? widen_floats((const float *)segment + axis)
                                              : load_doubles((const double *)segment + axis));
            }
            transpose_vectors(differences);
            UNROLLED for (int j = 0; j < LANES; j++)
                reduced[i] = accumulate_axis(kind, 0, reduced[i], differences[j]);
        }
    }
    for (; axis < count; axis++) {
        UNROLLED for (int i = 0; i < ROW_GROUP_VECTORS; i++) {
            DoubleVector column = {0};
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                const void *segment = segments[i * LANES + lane];
                column[lane] =
                    is_float ? ((const float *)segment)[axis] : ((const double *)segment)[axis];
            }
            reduced[i] = accumulate_axis(kind, 0, reduced[i], query[axis] - column);
        }
    }
}

/* Writes the reduced distances of `metric_kind` from `query` to the rows named by the first
 * ROW_GROUP_SIZE `indices`, and prefetches the rows named by the rest. `divisors` may be NULL. */
static void compute_row_distances(int metric_kind, tk_matrix rows, const double *divisors,
                                  const double *query, const int64_t indices[2 * ROW_GROUP_SIZE],
                                  double output[ROW_GROUP_SIZE]) {
    enum { SEGMENT_SIZE = 64 }; /* axes that are prefetched, or converted to doubles, at a time */
    int64_t element_size = get_element_size(rows.type);
    bool is_float = rows.type == 'f' && !divisors;
    DoubleVector reduced[ROW_GROUP_VECTORS] = {{0}};
    for (int64_t first = 0; first < rows.column_count; first += SEGMENT_SIZE) {
        int64_t count = MIN(SEGMENT_SIZE, rows.column_count - first);
        double buffers[ROW_GROUP_SIZE][SEGMENT_SIZE];
        const void *segments[ROW_GROUP_SIZE];
        for (int i = 0; i < ROW_GROUP_SIZE; i++) {
            const char *next_row = get_row_address(rows, indices[ROW_GROUP_SIZE + i]);
            for (int64_t byte = 0; byte < count * element_size; byte += 64)
                __builtin_prefetch(next_row + first * element_size + byte);
            if (is_float)
                segments[i] = (const float *)get_row_address(rows, indices[i]) + first;
            else
                segments[i] = read_divided(rows, divisors, indices[i], first, count, buffers[i]);
        }
        WITH_CONSTANT_ROW_KIND(metric_kind, {
            if (is_float)
                accumulate_segments(kind, true, segments, query + first, count, reduced);
            else
                accumulate_segments(kind, false, segments, query + first, count, reduced);
        })
    }
    UNROLLED for (int i = 0; i < ROW_GROUP_VECTORS; i++)
        store_vector(output + i * LANES, reduced[i]);
}

/* Writes the reduced distances from `query` to all `rows`. `output` must have room for a multiple
 * of ROW_GROUP_SIZE. */
static void compute_all_row_distances(int metric_kind, tk_matrix rows, const double *query,
                                      double *output) {
    for (int64_t first = 0; first < rows.row_count; first += ROW_GROUP_SIZE) {
        int64_t indices[2 * ROW_GROUP_SIZE];
        for (int i = 0; i < 2 * ROW_GROUP_SIZE; i++)
            indices[i] = MIN(first + i, rows.row_count - 1);
        compute_row_distances(metric_kind, rows, NULL, query, indices, output + first);
    }
}

/* Implements tk_compute_row_norms, as distances from the origin. */
static int compute_row_norms(tk_matrix rows, double *norms, int64_t begin, int64_t end) {
    double *origin = ALLOCATE(double, rows.column_count);
    if (!origin) return OUT_OF_MEMORY;
    memset(origin, 0, rows.column_count * sizeof *origin);
    for (int64_t first = begin; first < end; first += CHUNK_SIZE) {
        tk_matrix chunk = {get_row_address(rows, first), MIN(CHUNK_SIZE, end - first),
                           rows.column_count, rows.type};
        double sums[CHUNK_SIZE];
        compute_all_row_distances(SUM_OF_SQUARES, chunk, origin, sums);
        for (int64_t i = 0; i < chunk.row_count; i++) norms[first + i] = sqrt(sums[i]);
    }
    tk_free(origin);
    return 0;
}

/* Returns the reduced distance between two rows of type 'B'. Integer sums are exact, so their order
 * is free. They are below 2^31 at the highest dimension that a row-major index is given. */
INLINE int32_t compute_uint8_distance(int kind, const uint8_t *a, const uint8_t *b,
                                      int64_t dimension) {
    int32_t sum = 0;
    uint8_t max_magnitude = 0;
    for (int64_t axis = 0; axis < dimension; axis++) {
        int16_t difference = (int16_t)(a[axis] - b[axis]);
        uint8_t magnitude = (uint8_t)(MAX(a[axis], b[axis]) - MIN(a[axis], b[axis]));
        sum += kind == SUM_OF_SQUARES ? difference * difference : __builtin_abs(a[axis] - b[axis]);
        max_magnitude = MAX(max_magnitude, magnitude);
    }
    return kind == MAX_MAGNITUDE ? max_magnitude : sum;
}
