/* Covariance and Cholesky factorization: with products.h, the twin of reference/whitening.py. */
#include "../common.h"

/* A pivot below this fraction of its diagonal element is indistinguishable from rounding error. */
#define MIN_RELATIVE_PIVOT 1e-12

static double compute_dot_product(const double *a, const double *b, int64_t length) {
    double sum = 0;
    for (int64_t i = 0; i < length; i++) sum += a[i] * b[i];
    return sum;
}

void tk_finalize_covariance(double *sums, int64_t dimension, int64_t sample_count) {
    USE_DEFAULT_FLOAT_MODE;
    for (int64_t row = 0; row < dimension; row++) {
        for (int64_t column = 0; column <= row; column++) {
            double covariance = sums[row * dimension + column] / (double)(sample_count - 1);
            sums[row * dimension + column] = covariance;
            sums[column * dimension + row] = covariance;
        }
    }
}

int tk_compute_cholesky_row(const double *matrix, int64_t dimension, int64_t row, double *lower) {
    USE_DEFAULT_FLOAT_MODE;
    const double *matrix_row = matrix + row * dimension;
    double *lower_row = lower + row * dimension;
    memset(lower_row, 0, dimension * sizeof *lower_row);
    for (int64_t column = 0; column < row; column++) {
        const double *earlier_row = lower + column * dimension;
        double residual = matrix_row[column] - compute_dot_product(lower_row, earlier_row, column);
        lower_row[column] = residual / earlier_row[column];
    }
    double pivot = matrix_row[row] - compute_dot_product(lower_row, lower_row, row);
    if (!(pivot > MIN_RELATIVE_PIVOT * fabs(matrix_row[row]))) return 0;
    lower_row[row] = sqrt(pivot);
    return 1;
}

/* Solves by forward substitution, in a contiguous buffer. */
int tk_compute_inverse_column(const double *lower, int64_t dimension, int64_t column,
                              double *inverse) {
    USE_DEFAULT_FLOAT_MODE;
    double *solution = ALLOCATE(double, dimension);
    if (!solution) return OUT_OF_MEMORY;
    for (int64_t row = 0; row < dimension; row++) {
        const double *lower_row = lower + row * dimension;
        if (row < column) {
            solution[row] = 0;
        } else if (row == column) {
            solution[row] = 1 / lower_row[row];
        } else {
            double sum = compute_dot_product(lower_row + column, solution + column, row - column);
            solution[row] = -sum / lower_row[row];
        }
        inverse[row * dimension + column] = solution[row];
    }
    tk_free(solution);
    return 0;
}
