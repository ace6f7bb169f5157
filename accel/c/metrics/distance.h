/* Exact distances, as reference/distances.py defines them. Every reported distance equals these. */
#ifndef TK_DISTANCE_H
#define TK_DISTANCE_H

#include "../common.h"

/* One row of the table in registry.c, which documents the fields. */
typedef struct {
    const char *name;
    void (*transform_row)(const double *row, int64_t column_count, double *output);
    double (*transform_output)(double distance);
    double (*invert_output)(double radius);
    double (*bound_output)(double distance);
    void (*correct_distances)(const double *query, const double *const *points, int64_t stride,
                              int64_t dimension, double *distances, int64_t count);
    double (*get_common_distance)(const double *row, int64_t dimension);
    bool is_inner_product;
} Metric;

extern const Metric tk_metrics[];

static inline bool has_output_transform(int metric) {
    return tk_metrics[metric].transform_output != NULL;
}

enum { NO_COMMON_DISTANCE = -1 };

/* Returns the distance of `row` from every row, or NO_COMMON_DISTANCE if they may differ. */
static inline double get_common_distance(int metric, const double *row, int64_t dimension) {
    if (!tk_metrics[metric].get_common_distance) return NO_COMMON_DISTANCE;
    return tk_metrics[metric].get_common_distance(row, dimension);
}

/* Converts a Minkowski `distance` to the distance that `metric` reports. */
double tk_transform_output(int metric, double distance);

/* Inverts tk_transform_output, to within a few roundings. */
double tk_invert_output(int metric, double radius);

/* A smaller sum of powers may have lost precision to underflow. */
#define MIN_SAFE_SUM 0x1p-900

/* Returns whether a `sum` of powers is unaffected by overflow and underflow. */
static inline bool is_safe_sum(double sum) { return sum >= MIN_SAFE_SUM && sum < INFINITY; }

/* Returns the Minkowski distance of order `p`. Coordinate i of `b` is b[i * b_stride]. */
double tk_compute_minkowski_distance(double p, const double *a, const double *b, int64_t b_stride,
                                     int64_t dimension);

/* A linear map is a square matrix, stored in panels of this many rows and padded with zeros. A
 * panel is the `begin` and `end` of its non-zero columns, followed by each of those columns. */
enum { MAP_PANEL_SIZE = 8 };

/* Returns the length of linear_map * (a - b): the twin of compute_mahalanobis_distance. */
double tk_compute_mapped_distance(const double *linear_map, const double *a, const double *b,
                                  int64_t b_stride, int64_t dimension);

/* Returns the reported distance between two transformed rows. The common case is inline. */
static inline double compute_distance(tk_distance_spec spec, const double *a, const double *b,
                                      int64_t b_stride, int64_t dimension) {
    if (spec.linear_map)
        return tk_compute_mapped_distance(spec.linear_map, a, b, b_stride, dimension);
    double sum = 0;
    if (spec.p == 2) {
        for (int64_t axis = 0; axis < dimension; axis++) {
            double difference = a[axis] - b[axis * b_stride];
            sum += difference * difference;
        }
    }
    double distance = is_safe_sum(sum)
                          ? sqrt(sum)
                          : tk_compute_minkowski_distance(spec.p, a, b, b_stride, dimension);
    if (has_output_transform(spec.metric)) distance = tk_transform_output(spec.metric, distance);
    if (!tk_metrics[spec.metric].correct_distances) return distance;
    double corrected = distance;
    tk_metrics[spec.metric].correct_distances(a, (const double *[]){b}, b_stride, dimension,
                                              &corrected, 1);
    return corrected;
}

#endif
