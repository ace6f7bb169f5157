/* Feature scaling: the twin of reference/scaling.py. */
#include "../common.h"

static inline double scale_value(double value, double offset, double scale) {
    double scaled = (value - offset) / scale; /* Dividing unconditionally allows vectorization. */
    return scale ? scaled : value - value;
}

static inline double unscale_value(double value, double offset, double scale) {
    return value * scale + offset;
}

void tk_scale_rows(tk_matrix rows, const double *offsets, const double *scales, int inverse,
                   double *output, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    for (int64_t i = begin; i < end; i++) {
        double *output_row = output + i * rows.column_count;
        const double *row = read_row(rows, i, output_row);
        if (inverse) {
            for (int64_t column = 0; column < rows.column_count; column++)
                output_row[column] = unscale_value(row[column], offsets[column], scales[column]);
        } else {
            for (int64_t column = 0; column < rows.column_count; column++)
                output_row[column] = scale_value(row[column], offsets[column], scales[column]);
        }
    }
}

void tk_update_column_ranges(tk_matrix rows, double *restrict minimums, double *restrict maximums,
                             int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    WITH_TYPED_ELEMENTS(rows, {
        for (int64_t row = begin; row < end; row++)
            for (int64_t column = 0; column < rows.column_count; column++) {
                double value = (double)elements[row * rows.column_count + column];
                minimums[column] = MIN(value, minimums[column]); /* A NaN compares false. */
                maximums[column] = MAX(value, maximums[column]);
            }
    })
}

static inline __attribute__((always_inline)) void
accumulate_deviations(tk_matrix rows, const double *centers, int squared, double *restrict sums,
                      int64_t *restrict nan_counts, int64_t begin, int64_t end) {
    WITH_TYPED_ELEMENTS(rows, {
        for (int64_t row = begin; row < end; row++)
            for (int64_t column = 0; column < rows.column_count; column++) {
                double value = (double)elements[row * rows.column_count + column];
                double deviation = value - centers[column];
                if (nan_counts && value != value)
                    nan_counts[column]++;
                else
                    sums[column] += squared ? deviation * deviation : deviation;
            }
    })
}

void tk_accumulate_deviations(tk_matrix rows, const double *centers, int squared, double *sums,
                              int64_t *nan_counts, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    if (nan_counts)
        accumulate_deviations(rows, centers, squared, sums, nan_counts, begin, end);
    else /* With a constant NULL, the loop is vectorized. */
        accumulate_deviations(rows, centers, squared, sums, NULL, begin, end);
}
