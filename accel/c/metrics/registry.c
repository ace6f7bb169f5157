/* The metric registry. Every metric is computed in three steps,
 *
 *     distance(a, b) = transform_output(minkowski(transform_row(a), transform_row(b), p))
 *
 * so every index serves every metric. To add one, add a row to `tk_metrics`; no other C file names
 * a metric. A row must guarantee the following.
 *
 *   name              The key for tk_find_metric.
 *   transform_row     NULL for the identity. It equals its Python twin bit for bit.
 *   transform_output  NULL for the identity; otherwise the metric is used only with p = 2. It
 *                     equals its Python twin bit for bit, never returns NaN, and is increasing up
 *                     to rounding: if x > y * (1 + 2^-31) and x is in [2^-450, 2^500], then
 *                     transform_output(x) > compute_tie_radius(transform_output(y)) for all
 *                     distances x and y that can occur. The margins in bounds.c depend on this.
 *   invert_output     NULL if transform_output is. It returns the Minkowski distance that maps to
 *                     `radius`, to within a few roundings, or infinity if `radius` includes every
 *                     possible distance.
 *   bound_output      Given a Minkowski distance x, a lower bound on the reported distance of any
 *                     pair at x or beyond, as computed in floating point. With it the KD-tree
 *                     prunes tied subtrees. NULL is always correct, but slower with many ties.
 *   correct_distances NULL, or a last step that sees the transformed query and up to 32 points,
 *                     and equals the Python `exact_distance` bit for bit. It must change a distance
 *                     by less than a relative 2^-31, unless a row has a common distance.
 *   get_common_distance
 *                     NULL, or the distance from a row to every row if that is constant, and else
 *                     NO_COMMON_DISTANCE. Such a query is answered without a search. Such points
 *                     get a 1 in a further column, where all other rows get 0, and the 2^-31 above
 *                     must then hold for them too.
 *   is_inner_product  Set if `correct_distances` computes an inner product instead of correcting a
 *                     distance. Only a scan serves it; see inner_product.c. */
#include "distance.h"

/* ---- Cosine distance: the twin of reference/angles.py ---- */

static double sum_squares(const double *vector, int64_t length) {
    double sum = 0;
    for (int64_t i = 0; i < length; i++) sum += vector[i] * vector[i];
    return sum;
}

/* Writes the unit vector in the direction of `vector`, or zeros for the zero vector. */
static void normalize_vector(const double *vector, int64_t length, double *output) {
    double sum = sum_squares(vector, length);
    if (!is_safe_sum(sum)) {
        double max_magnitude = 0;
        for (int64_t i = 0; i < length; i++) max_magnitude = MAX(max_magnitude, fabs(vector[i]));
        if (!max_magnitude) {
            memset(output, 0, length * sizeof *output);
            return;
        }
        for (int64_t i = 0; i < length; i++) output[i] = vector[i] / max_magnitude;
        vector = output;
        sum = sum_squares(vector, length);
    }
    double norm = sqrt(sum);
    for (int64_t i = 0; i < length; i++) output[i] = vector[i] / norm;
}

/* The clamp merges only chords that exceed 2 by the error in a unit vector's norm, under 2^-32. */
static double convert_chord_to_cosine_distance(double chord) {
    chord = MIN(chord, 2);
    return chord * chord / 2;
}

static double convert_cosine_distance_to_chord(double distance) {
    return distance < 2 ? sqrt(2 * distance) : INFINITY;
}

/* Returns whether the first `length` elements of `vector` are all 0 or -0. */
static inline bool is_zero_vector(const double *vector, int64_t length) {
    uint64_t combined_bits = 0;
    for (int64_t i = 0; i < length; i++) {
        uint64_t bits;
        memcpy(&bits, vector + i, sizeof bits);
        combined_bits |= bits;
    }
    return !(combined_bits << 1);
}

/* For unit vectors with no common column, the squared chord is the sum of their squared norms, so
 * the uncorrected distance is within 2^-32 of 1. A marked zero vector is such a unit vector. */
static void correct_cosine_distances(const double *query, const double *const *points,
                                     int64_t stride, int64_t dimension, double *distances,
                                     int64_t count) {
    enum { SKIP_SIZE = 16 }; /* The zeros of a sparse query are skipped this many at once. */
    uint64_t disjoint = (UINT64_C(1) << count) - 1; /* one bit per point */
    for (int64_t axis = 0; axis < dimension && disjoint; axis++) {
        if (query[axis]) {
            for (int64_t i = 0; i < count; i++)
                disjoint &= ~((uint64_t)(points[i][axis * stride] != 0) << i);
        } else if (axis % SKIP_SIZE == 0 && axis + SKIP_SIZE <= dimension &&
                   is_zero_vector(query + axis, SKIP_SIZE)) {
            axis += SKIP_SIZE - 1;
        }
    }
    for (; disjoint; disjoint &= disjoint - 1) distances[__builtin_ctzll(disjoint)] = 1;
}

/* The transform is non-decreasing, but the correction may lower a distance just above 1 to 1. */
static double bound_cosine_distance(double chord) {
    double distance = convert_chord_to_cosine_distance(chord);
    return distance < 1 + 0x1p-31 ? MIN(distance, 1) : distance;
}

static double get_common_cosine_distance(const double *row, int64_t dimension) {
    return !row[0] && is_zero_vector(row, dimension) ? 1 : NO_COMMON_DISTANCE;
}

/* ---- Haversine distance: the twin of reference/angles.py ---- */

/* Compilers merge `sin` and `cos` into `sincos`, which may round differently from the two calls
 * that Python makes. A volatile pointer prevents that optimization. */
static double (*const volatile compute_sine)(double) = sin;

/* Writes the (x, y, z) of a (latitude, longitude) in radians. */
static void convert_to_unit_sphere(const double *row, int64_t column_count, double *output) {
    (void)column_count;
    double latitude = row[0], longitude = row[1];
    double cos_latitude = cos(latitude);
    output[0] = cos_latitude * cos(longitude);
    output[1] = cos_latitude * compute_sine(longitude);
    output[2] = compute_sine(latitude);
}

/* The C library does not guarantee that `asin` is monotonic, so there is no `bound_output`. */
static double convert_chord_to_arc(double chord) { return 2 * asin(MIN(chord, 2) / 2); }

static double convert_arc_to_chord(double arc) {
    return arc < 2 * asin(1) ? 2 * sin(arc / 2) : INFINITY;
}

/* ---- Inner product: the twin of compute_negative_dot_product in reference/distances.py ---- */

static void compute_negative_dot_products(const double *query, const double *const *points,
                                          int64_t stride, int64_t dimension, double *distances,
                                          int64_t count) {
    enum { SUM_COUNT = 4 }; /* independent sums, which hide the latency of addition */
    for (int64_t first = 0; first < count; first += SUM_COUNT) {
        const double *rows[SUM_COUNT];
        double sums[SUM_COUNT] = {0};
        for (int i = 0; i < SUM_COUNT; i++) rows[i] = points[MIN(first + i, count - 1)];
        for (int64_t axis = 0; axis < dimension; axis++)
            for (int i = 0; i < SUM_COUNT; i++) sums[i] += query[axis] * rows[i][axis * stride];
        for (int i = 0; i < MIN(SUM_COUNT, count - first); i++) distances[first + i] = 0 - sums[i];
    }
}

/* ---- The registry ---- */

static double keep_distance(double distance) { return distance; }

const Metric tk_metrics[] = {
    {.name = "minkowski", .bound_output = keep_distance},
    {.name = "cosine",
     .transform_row = normalize_vector,
     .transform_output = convert_chord_to_cosine_distance,
     .invert_output = convert_cosine_distance_to_chord,
     .bound_output = bound_cosine_distance,
     .correct_distances = correct_cosine_distances,
     .get_common_distance = get_common_cosine_distance},
    {.name = "haversine",
     .transform_row = convert_to_unit_sphere,
     .transform_output = convert_chord_to_arc,
     .invert_output = convert_arc_to_chord},
    {.name = "mahalanobis"}, /* with a given matrix, which is the spec's `linear_map` */
    {.name = "inner_product",
     .correct_distances = compute_negative_dot_products,
     .is_inner_product = true},
};

int tk_find_metric(const char *name) {
    for (size_t metric = 0; metric < sizeof tk_metrics / sizeof *tk_metrics; metric++)
        if (strcmp(tk_metrics[metric].name, name) == 0) return (int)metric;
    return -1;
}

int tk_transform_rows(int metric, tk_matrix rows, double *output, int64_t output_column_count,
                      int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    double *buffer = ALLOCATE(double, rows.column_count);
    if (!buffer) return OUT_OF_MEMORY;
    for (int64_t i = begin; i < end; i++) {
        const double *row = read_row(rows, i, buffer);
        double *output_row = output + i * output_column_count;
        if (tk_metrics[metric].transform_row) {
            tk_metrics[metric].transform_row(row, rows.column_count, output_row);
        } else {
            for (int64_t column = 0; column < output_column_count; column++)
                output_row[column] = column < rows.column_count ? row[column] : 0;
        }
    }
    tk_free(buffer);
    return 0;
}

int tk_has_equidistant_rows(int metric) { return tk_metrics[metric].get_common_distance != NULL; }

int tk_mark_equidistant_rows(int metric, tk_matrix rows, double *markers, int64_t begin,
                             int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    double *buffer = ALLOCATE(double, rows.column_count);
    if (!buffer) return OUT_OF_MEMORY;
    for (int64_t i = begin; i < end; i++) {
        const double *row = read_row(rows, i, buffer);
        markers[i] = get_common_distance(metric, row, rows.column_count) != NO_COMMON_DISTANCE;
    }
    tk_free(buffer);
    return 0;
}
