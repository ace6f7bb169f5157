/* Scalar quantization of a point to one byte per coordinate, with a bound on the error.
 *
 * A point x is first centered and scaled: v = (x - center) * scale_factor. The factor is a power of
 * two, so distances between such vectors are the points' distances times that factor. Then
 *
 *     v' = step * codes,   where the codes are integers and `step` is a float chosen per point,
 *
 * and `error` is an upper bound on |v - v'|. The dot product of two such vectors is the product of
 * their steps and of an exact integer.
 *
 * `error` is the computed |v - v'| with three margins. A relative d * 2^-24 covers the rounding of
 * the sum of d squares. Then 2^-20 (|v'| + |v - v'|) covers the rounding of v and v' to floats, of
 * their difference and of `error` itself, each at most 2^-24 of that sum. ABSOLUTE_ERROR_MARGIN
 * covers all underflow. */

typedef struct {
    float step, error;
    int32_t squared_code_sum, code_sum;
} QuantizedVector;

#define RELATIVE_ERROR_MARGIN 0x1p-20

enum { MAX_POINT_CODE = 127 }; /* An index stores each code with CODE_OFFSET added. */

/* Adding and subtracting 1.5 * 2^23 rounds a magnitude below 2^22 to the nearest integer. */
INLINE FloatVector round_floats(FloatVector vector) { return (vector + 0x1.8p23f) - 0x1.8p23f; }

/* Returns the sum of all lanes, added as doubles. */
INLINE double sum_floats(FloatVector vector) {
    float lanes[FLOAT_LANES];
    memcpy(lanes, &vector, sizeof lanes);
    return reduce_sum(widen_floats(lanes) + widen_floats(lanes + LANES));
}

/* Returns the largest magnitude among `count` floats, or NaN if one is NaN. Magnitudes have the
 * order of their bits, and a maximum of integers is vectorized. */
INLINE float find_max_magnitude(const float *values, int64_t count) {
    int32_t max_bits = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        max_bits = MAX(max_bits, bits & INT32_MAX);
    }
    float max_magnitude;
    memcpy(&max_magnitude, &max_bits, sizeof max_magnitude);
    return max_magnitude;
}

/* Writes the `codes` of one of `rows`, in [-max_code, max_code] and padded with zeros. `scratch`
 * and `codes` must each hold the dimension rounded up to a multiple of PADDING. A vector beyond
 * MAX_SCALED_COORDINATE gets zero codes and an infinite error, so it is never pruned. */
INLINE QuantizedVector quantize_row(tk_matrix rows, const double *divisors, int64_t row,
                                    const double *center, double scale_factor, int max_code,
                                    float *restrict scratch, int8_t *restrict codes) {
    int64_t dimension = rows.column_count, padded_dimension = ROUND_UP(dimension, PADDING);
    memset(scratch + padded_dimension - PADDING, 0, PADDING * sizeof(float));
    convert_to_floats(rows, divisors, row, row + 1, center, scale_factor, scratch);
    float max_magnitude = find_max_magnitude(scratch, padded_dimension);
    if (!(max_magnitude <= MAX_SCALED_COORDINATE)) {
        memset(codes, 0, padded_dimension);
        return (QuantizedVector){0, INFINITY, 0, 0};
    }

    max_magnitude = MAX(max_magnitude, (float)ABSOLUTE_ERROR_MARGIN);
    float step = max_magnitude / max_code, inverse_step = max_code / max_magnitude;
    FloatVector squared_residuals = {0};
    for (int64_t axis = 0; axis < dimension; axis += FLOAT_LANES) {
        FloatVector scaled = load_floats(scratch + axis);
        FloatVector code = round_floats(scaled * inverse_step);
        FloatVector residual = scaled - code * step;
        squared_residuals += residual * residual;
        store_vector(scratch + axis, (DoubleVector)code);
    }
    int32_t squared_code_sum = 0, code_sum = 0;
    for (int64_t axis = 0; axis < padded_dimension; axis++) {
        int32_t code = (int32_t)scratch[axis];
        codes[axis] = (int8_t)code;
        squared_code_sum += code * code;
        code_sum += code;
    }

    double residual_norm = sqrt(sum_floats(squared_residuals)) * (1 + dimension * 0x1p-24);
    double norm = step * sqrt(squared_code_sum);
    float error = (float)(residual_norm + RELATIVE_ERROR_MARGIN * (norm + residual_norm) +
                          ABSOLUTE_ERROR_MARGIN);
    return (QuantizedVector){step, error, squared_code_sum, code_sum};
}

/* Returns |v'|². */
INLINE double compute_squared_norm(QuantizedVector vector) {
    return (double)vector.step * vector.step * vector.squared_code_sum;
}

/* The test in quantized_tile.h is evaluated in floats. It has fewer than 16 roundings, each at most
 * 2^-24 of the sum of its terms' magnitudes. So it remains conservative if the terms that favor
 * pruning are reduced by this fraction, and the others are increased by it. */
#define FLOAT_MARGIN 0x1p-20
