/* The bounds that relate reduced distances to exact distances.
 *
 * Write |v|q for the true q-norm of a difference vector v in d dimensions. For q >= p,
 *
 *     |v|q  <=  |v|p  <=  d^(1/p - 1/q) |v|q.
 *
 * A reduced distance approximates |v|q to the power q. So if one reduced distance exceeds
 * d^(q/p - 1) times another, its point is the farther in exact arithmetic.
 *
 * Rounding remains. With d <= 2^20 and q <= 32, a reduced distance that is_safe_sum has a relative
 * error under 2^-32, and so has the q-th power of a computed distance, rescaled or not. An output
 * transform or a correction moves a distance by a factor under 1 + 2^-31, as registry.c requires.
 * ROUNDING_MARGIN exceeds the sum of all of these, plus the 2^-35 by which the q-th power of a tie
 * radius exceeds that of its distance.
 *
 * With p = 2 and no output transform a smaller margin suffices, because the reduced distance is the
 * exact sum under the square root: sums that differ by a factor of 1 + 2^-50 have roots at least
 * two ulps apart. With p = 1 or infinity, the reduced distance is the distance itself.
 *
 * A reduced distance below MIN_SAFE_SUM may have underflowed, but its true value is still below
 * UNDERFLOW_FLOOR. */
#include "bounds.h"

#define ROUNDING_MARGIN 0x1p-28
#define SQUARE_ROOT_MARGIN 0x1p-50
#define UNDERFLOW_FLOOR 0x1p-899

/* Higher powers overflow on ordinary data, and MAX_MAGNITUDE approximates them closely. */
enum { MAX_DOUBLED_EXPONENT = 64 };

ReducedMetric tk_select_reduced_metric(tk_distance_spec spec, int64_t dimension) {
    if (spec.p == 1) {
        return (ReducedMetric){
            SUM_OF_MAGNITUDES, .doubled_exponent = 2, .is_exact = true, .safety_factor = 1};
    }
    if (spec.p == 2) {
        double margin = has_output_transform(spec.metric) ? ROUNDING_MARGIN : SQUARE_ROOT_MARGIN;
        return (ReducedMetric){SUM_OF_SQUARES, .doubled_exponent = 4, .is_exact = true,
                               .safety_factor = 1 + margin, .underflow_floor = UNDERFLOW_FLOOR};
    }
    /* q is p rounded up to a multiple of 1/2, so a power needs only products and a square root. */
    double doubled_exponent = ceil(2 * spec.p);
    if (doubled_exponent > MAX_DOUBLED_EXPONENT) return tk_select_fallback_metric(spec, dimension);
    double norm_ratio = pow(dimension, doubled_exponent / 2 / spec.p - 1);
    return (ReducedMetric){SUM_OF_POWERS, .doubled_exponent = (int)doubled_exponent,
                           .safety_factor = norm_ratio * (1 + ROUNDING_MARGIN),
                           .underflow_floor = UNDERFLOW_FLOOR};
}

ReducedMetric tk_select_fallback_metric(tk_distance_spec spec, int64_t dimension) {
    bool is_exact = spec.p == INFINITY;
    double norm_ratio = pow(dimension, 1 / spec.p);
    return (ReducedMetric){MAX_MAGNITUDE, .doubled_exponent = 2, .is_exact = is_exact,
                           .safety_factor = is_exact ? 1 : norm_ratio * (1 + ROUNDING_MARGIN)};
}

/* An embedding guarantees |D - r| <= tolerance * (query_norm + r) + 2^-1000, for the reported
 * distance D and the Euclidean distance r of the embedded rows. Let t = EMBEDDING_MARGIN / 8, and
 * let the error radius be F = max(2 * tolerance * query_norm / t, 2^-980). If tolerance <= t / 4,
 *
 *     |D - r|  <=  t * max(r, F).
 *
 * So a point with r > (1 + 3t) * max(r', F) is strictly farther than a point at r', or than a
 * radius of r', and does not tie. (1 + 3t)^2 < 1 + 8t. A higher tolerance disables pruning. */
void tk_add_embedding_margin(ReducedMetric *reduced_metric, double tolerance, double query_norm) {
    const double t = EMBEDDING_MARGIN / 8;
    double radius = tolerance <= t / 4 ? MAX(2 * tolerance / t * query_norm, 0x1p-980) : INFINITY;
    reduced_metric->error_radius = radius;
    reduced_metric->error_floor = reduced_metric->kind == SUM_OF_SQUARES ? radius * radius : radius;
    reduced_metric->safety_factor *= 1 + EMBEDDING_MARGIN;
}

/* Returns the reduced distance of a point that is `radius` away along a single axis. */
static double reduce_radius(const ReducedMetric *reduced_metric, int metric, double radius) {
    double distance = invert_radius(reduced_metric, metric, radius);
    if (reduced_metric->kind == SUM_OF_POWERS)
        return pow(distance, reduced_metric->doubled_exponent / 2.0);
    return reduced_metric->kind == SUM_OF_SQUARES ? distance * distance : distance;
}

/* A point within the radius has |v|q <= |v|p <= radius, so only the rounding margin applies. */
double tk_compute_outer_threshold(const ReducedMetric *reduced_metric, int metric, double radius) {
    ReducedMetric rounding_only = *reduced_metric;
    if (!reduced_metric->is_exact)
        rounding_only.safety_factor =
            1 + (reduced_metric->error_radius ? EMBEDDING_MARGIN : ROUNDING_MARGIN);
    return add_safety_margin(&rounding_only, reduce_radius(reduced_metric, metric, radius));
}

double tk_compute_inner_threshold(const ReducedMetric *reduced_metric, int metric, double radius) {
    double reduced_radius = reduce_radius(reduced_metric, metric, radius);
    if (reduced_metric->safety_factor == 1 || radius == INFINITY) return reduced_radius;
    reduced_radius = MIN(reduced_radius, MAX_SAFE_REDUCED_DISTANCE);
    if (reduced_radius < 2 * MAX(UNDERFLOW_FLOOR, reduced_metric->error_floor)) return -1;
    return reduced_radius / reduced_metric->safety_factor * (1 - ROUNDING_MARGIN);
}
