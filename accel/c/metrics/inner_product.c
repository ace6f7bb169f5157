/* The embedding under which the largest inner product is the nearest in Euclidean distance.
 *
 * With M the largest norm of any point, a point x and a query q each gain one coordinate:
 *
 *     x' = (x, sqrt(M^2 - |x|^2))        q' = (q M / |q|, 0)
 *
 * Both then have norm M. So their Euclidean distance r, and the reported distance D = -q.x, satisfy
 *
 *     r^2  =  2 M^2 + 2 D M / |q|.
 *
 * The exact query is (q, 0), so the index's own rows give D. M^2 = q'.q' and M |q| = q'.q.
 *
 * Rounding: a sum of up to 2^20 products errs by under 2^-32 of the product of the two norms. That
 * applies to |x|^2, |q|^2, D, r^2 and the two dot products above, and r^2 <= 4 M^2, so the equation
 * holds for the computed values to within 2^-26 M^2. This also covers a tie radius, which adds
 * under 2^-38 M^2. The error radius is F = M / 2^7, and a search keeps every point with
 * r^2 <= max(s^2, F^2) (1 + EMBEDDING_MARGIN) for the distance s of its k-th point or its radius.
 * That exceeds s^2 by at least 2^-23 M^2, more than the errors of both. If M^2 or M |q| is not a
 * safe sum, underflow may dominate, and F is infinite: nothing is pruned. */
#include "bounds.h"

#define RELATIVE_ERROR_RADIUS 0x1p-7

static double compute_dot_product(const double *a, const double *b, int64_t dimension) {
    double sum = 0;
    for (int64_t axis = 0; axis < dimension; axis++) sum += a[axis] * b[axis];
    return sum;
}

void tk_store_squared_norms(double *rows, int64_t dimension, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    for (double *row = rows + begin * dimension; row < rows + end * dimension; row += dimension)
        row[dimension - 1] = compute_dot_product(row, row, dimension - 1);
}

double tk_embed_product_points(double *rows, int64_t dimension, int64_t row_count) {
    USE_DEFAULT_FLOAT_MODE;
    double *last_column = rows + dimension - 1, max_square = 0;
    for (int64_t i = 0; i < row_count; i++)
        max_square = MAX(max_square, last_column[i * dimension]);
    for (int64_t i = 0; i < row_count; i++)
        last_column[i * dimension] = sqrt(max_square - last_column[i * dimension]);
    return sqrt(max_square);
}

void tk_embed_product_queries(const double *queries, int64_t dimension, double max_norm,
                              double *output, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    for (int64_t offset = begin * dimension; offset < end * dimension; offset += dimension) {
        double square = compute_dot_product(queries + offset, queries + offset, dimension);
        double factor = is_safe_sum(square) ? max_norm / sqrt(square) : 0;
        for (int64_t i = offset; i < offset + dimension; i++) output[i] = queries[i] * factor;
    }
}

void tk_add_product_margin(ReducedMetric *reduced_metric, const double *embedded_query,
                           const double *exact_query, int64_t dimension) {
    double max_square = compute_dot_product(embedded_query, embedded_query, dimension);
    double max_product = compute_dot_product(embedded_query, exact_query, dimension);
    bool is_safe = is_safe_sum(max_square) && is_safe_sum(max_product);
    double radius = is_safe ? RELATIVE_ERROR_RADIUS * sqrt(max_square) : INFINITY;
    reduced_metric->max_square = is_safe ? max_square : 1;
    reduced_metric->max_product = is_safe ? max_product : 1;
    reduced_metric->error_radius = radius;
    reduced_metric->error_floor = radius * radius;
    reduced_metric->safety_factor *= 1 + EMBEDDING_MARGIN;
}
