/* SIMD kernels for the matrix products of reference/whitening.py. */

/* Adds the outer products of `row_count` consecutive `rows` to the lower triangle of `sums`. */
INLINE void add_outer_products(const double *rows, int row_count, int64_t dimension,
                               double *restrict sums) {
    for (int64_t i = 0; i < dimension; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double sum = sums[i * dimension + j];
            UNROLLED for (int row = 0; row < row_count; row++)
                sum += rows[row * dimension + i] * rows[row * dimension + j];
            sums[i * dimension + j] = sum;
        }
    }
}

static void accumulate_outer_products(tk_matrix rows, double *sums, int64_t begin, int64_t end) {
    enum { ROWS_PER_PASS = 8 }; /* These share each load and store of `sums`. */
    const double *elements = rows.data;
    int64_t dimension = rows.column_count, row = begin;
    for (; row + ROWS_PER_PASS <= end; row += ROWS_PER_PASS)
        add_outer_products(elements + row * dimension, ROWS_PER_PASS, dimension, sums);
    for (; row < end; row++) add_outer_products(elements + row * dimension, 1, dimension, sums);
}

/* Each lane processes one row, so its sums run left to right as the Python twin's do. */
static int multiply_rows(const double *matrix, tk_matrix rows, double *output, int64_t begin,
                         int64_t end) {
    int64_t dimension = rows.column_count;
    double *columns = ALLOCATE(double, BLOCK_SIZE * dimension);
    if (!columns) return OUT_OF_MEMORY;
    memset(columns, 0, BLOCK_SIZE * dimension * sizeof *columns);
    for (int64_t first = begin; first < end; first += BLOCK_SIZE) {
        int64_t count = MIN(BLOCK_SIZE, end - first);
        transpose_rows(rows, first, first + count, columns, BLOCK_SIZE);
        for (int64_t i = 0; i < dimension; i++) {
            DoubleVector sums[BLOCK_VECTORS] = {{0}};
            for (int64_t j = 0; j < dimension; j++) {
                double factor = matrix[i * dimension + j];
                if (factor == 0) continue; /* Adding a zero product changes no sum. */
                UNROLLED for (int vector = 0; vector < BLOCK_VECTORS; vector++)
                    sums[vector] +=
                        factor * load_doubles(columns + j * BLOCK_SIZE + vector * LANES);
            }
            double results[BLOCK_SIZE];
            UNROLLED for (int vector = 0; vector < BLOCK_VECTORS; vector++)
                store_vector(results + vector * LANES, sums[vector]);
            for (int64_t row = 0; row < count; row++)
                output[(first + row) * dimension + i] = results[row];
        }
    }
    tk_free(columns);
    return 0;
}
