/* Reduced distances: surrogates, such as the squared Euclidean distance, that are cheap to compute
 * in SIMD vectors and that order points almost as their distances do. They are used only to prune;
 * the remaining points are ranked by exact distance. bounds.c proves that the pruning is safe. */
#ifndef TK_BOUNDS_H
#define TK_BOUNDS_H

#include "distance.h"

/* How a reduced distance is computed from the per-axis differences, and how far it can be trusted.
 * If point a's reduced distance exceeds max(point b's, underflow_floor) * safety_factor, then a is
 * strictly farther than b. */
typedef struct {
    enum { SUM_OF_SQUARES, SUM_OF_MAGNITUDES, MAX_MAGNITUDE, SUM_OF_POWERS } kind;
    int doubled_exponent; /* each difference is raised to the power doubled_exponent / 2 */
    bool is_exact; /* the root of a reduced distance that is_safe_sum is the Minkowski distance */
    double safety_factor;
    double underflow_floor; /* 0 if this kind can neither underflow nor overflow */
    double error_radius;    /* 0 without an embedding; see tk_add_embedding_margin */
    double error_floor;     /* its reduced distance, which acts like `underflow_floor` */
    double max_square, max_product; /* 0, or M^2 and M |q| of inner_product.c */
} ReducedMetric;

/* A reduced distance above this is treated as if it may have overflowed. */
#define MAX_SAFE_REDUCED_DISTANCE 0x1p1000

/* A tie radius exceeds its distance by a factor of at most 1 + 2^-40 + 2^-52, and its square by
 * less than 1 + 2^-38. So with this margin, a safety factor proves that a point does not even tie.
 * Higher powers and output transforms are covered by ROUNDING_MARGIN in bounds.c. */
#define TIE_MARGIN 0x1p-38

/* Returns the reduced metric that prunes best for `spec`. */
ReducedMetric tk_select_reduced_metric(tk_distance_spec spec, int64_t dimension);

/* Returns the MAX_MAGNITUDE reduced metric: the loosest, but free of overflow and underflow. */
ReducedMetric tk_select_fallback_metric(tk_distance_spec spec, int64_t dimension);

/* The relative margin that an embedding needs on a distance, or on its square, beyond the error
 * radius. A smaller one would prune better there, but would enlarge the error radius. */
#define EMBEDDING_MARGIN 0x1p-9

/* Widens `reduced_metric` for an embedded query whose norm is at most `query_norm`. */
void tk_add_embedding_margin(ReducedMetric *reduced_metric, double tolerance, double query_norm);

/* Widens `reduced_metric` for a query by inner product, and prepares it for invert_radius. */
void tk_add_product_margin(ReducedMetric *reduced_metric, const double *embedded_query,
                           const double *exact_query, int64_t dimension);

/* Returns the Minkowski distance that corresponds to the reported distance `radius`. */
static inline double invert_radius(const ReducedMetric *reduced_metric, int metric, double radius) {
    if (!reduced_metric->max_product) return tk_invert_output(metric, radius);
    return sqrt(2 * reduced_metric->max_square * MAX(1 + radius / reduced_metric->max_product, 0));
}

/* Returns a threshold such that any point with a greater reduced distance is outside `radius`. */
double tk_compute_outer_threshold(const ReducedMetric *reduced_metric, int metric, double radius);

/* Returns a threshold such that any point whose reduced distance is at most that is within
 * `radius`. It is negative if underflow leaves no such guarantee. */
double tk_compute_inner_threshold(const ReducedMetric *reduced_metric, int metric, double radius);

/* Returns an upper bound on the reduced distance of any point that is no farther than a point at
 * `reduced_distance`. Near overflow it is infinite, since a nearer point's sum may overflow. */
static inline double add_safety_margin(const ReducedMetric *reduced_metric,
                                       double reduced_distance) {
    double min_distance = MAX(reduced_metric->underflow_floor, reduced_metric->error_floor);
    double bound = MAX(reduced_distance, min_distance) * reduced_metric->safety_factor;
    return reduced_metric->underflow_floor && bound > MAX_SAFE_REDUCED_DISTANCE ? INFINITY : bound;
}

#endif
