/* The Minkowski distance: the twin of reference/distances.py. */
#include "distance.h"

/* Returns the sum over all axes of (|a - b| / scale)^p. */
static double sum_powers(double p, const double *a, const double *b, int64_t b_stride,
                         int64_t dimension, double scale) {
    double sum = 0;
    for (int64_t axis = 0; axis < dimension; axis++) {
        double difference = fabs(a[axis] - b[axis * b_stride]);
        if (scale != 1) difference /= scale;
        if (p == 2)
            sum += difference * difference;
        else if (p == 1)
            sum += difference;
        else
            sum += pow(difference, p);
    }
    return sum;
}

static double compute_root(double sum, double p) { return p == 2 ? sqrt(sum) : pow(sum, 1 / p); }

static bool are_points_equal(const double *a, const double *b, int64_t b_stride,
                             int64_t dimension) {
    for (int64_t axis = 0; axis < dimension; axis++)
        if (a[axis] != b[axis * b_stride]) return false;
    return true;
}

double tk_compute_minkowski_distance(double p, const double *a, const double *b, int64_t b_stride,
                                     int64_t dimension) {
    if (are_points_equal(a, b, b_stride, dimension)) return 0;
    if (p != INFINITY) {
        double sum = sum_powers(p, a, b, b_stride, dimension, 1);
        if (p == 1) return sum;
        if (is_safe_sum(sum)) return compute_root(sum, p);
    }
    double max_difference = 0;
    for (int64_t axis = 0; axis < dimension; axis++)
        max_difference = MAX(max_difference, fabs(a[axis] - b[axis * b_stride]));
    if (p == INFINITY) return max_difference;
    /* The sum overflowed or underflowed. Rescaling makes its largest term 1. */
    double rescaled_sum = sum_powers(p, a, b, b_stride, dimension, max_difference);
    return max_difference * compute_root(rescaled_sum, p);
}

typedef struct {
    double sum, max_magnitude;
} MappedNorms;

/* Returns the sum of the squares of linear_map * (a - b) / scale, and its largest magnitude. */
static inline __attribute__((always_inline)) MappedNorms
measure_mapped_difference(const double *panel, const double *a, const double *b, int64_t b_stride,
                          int64_t dimension, double scale) {
    typedef double Pair __attribute__((vector_size(16)));
    MappedNorms norms = {0, 0};
    for (int64_t first_row = 0; first_row < dimension; first_row += MAP_PANEL_SIZE) {
        int64_t begin = (int64_t)panel[0], end = (int64_t)panel[1];
        Pair sums[MAP_PANEL_SIZE / 2] = {{0}};
        panel += 2;
        for (int64_t axis = begin; axis < end; axis++) {
            double difference = a[axis] - b[axis * b_stride];
            for (int i = 0; i < MAP_PANEL_SIZE / 2; i++, panel += 2)
                sums[i] += (Pair){panel[0], panel[1]} * difference;
        }
        for (int i = 0; i < MAP_PANEL_SIZE && first_row + i < dimension; i++) {
            double value = sums[i / 2][i % 2] / scale;
            norms.sum += value * value;
            norms.max_magnitude = MAX(norms.max_magnitude, fabs(value));
        }
    }
    return norms;
}

double tk_compute_mapped_distance(const double *linear_map, const double *a, const double *b,
                                  int64_t b_stride, int64_t dimension) {
    double sum = measure_mapped_difference(linear_map, a, b, b_stride, dimension, 1).sum;
    if (is_safe_sum(sum)) return sqrt(sum);
    if (are_points_equal(a, b, b_stride, dimension)) return 0;
    double unit = measure_mapped_difference(linear_map, a, b, b_stride, dimension, 1).max_magnitude;
    if (!unit) return 0;
    return unit * sqrt(measure_mapped_difference(linear_map, a, b, b_stride, dimension, unit).sum);
}

double tk_transform_output(int metric, double distance) {
    return has_output_transform(metric) ? tk_metrics[metric].transform_output(distance) : distance;
}

double tk_invert_output(int metric, double radius) {
    return has_output_transform(metric) ? tk_metrics[metric].invert_output(radius) : radius;
}
