/* Codes that are compared byte by byte, with no multiplication. There are two types.
 *
 * BIT_CODES hold four coordinates per byte, of points and queries that are all 0 or 1. The number
 * of differing bits is exactly their reduced distance, for p = 1 and p = 2.
 *
 * MANHATTAN_CODES hold one. A vector v, centered, scaled and divided by a `step` that all vectors
 * share, is clamped to c in [-127, 127] on each axis, and then rounded to its codes v'. Let S be
 * the sum of |x' - q'| over the axes. Clamping never increases a difference, so in the 1-norm
 *
 *     S - |c(x) - x'| - |c(q) - q'|   <=   |x - q|   <=   S + |x - x'| + |q - q'|.
 *         `-- `rounding` errors --'                           `- `total` errors -'
 *
 * v is computed in floats, with three roundings. That moves a coordinate of c by less than
 * CODE_MARGIN, and one of v by less than that plus 2^-22 of its own total error. Summing d errors
 * in floats loses less than d * 2^-23 of their sum. */

#define CODE_MARGIN 0x1p-14

INLINE int64_t get_word_count(int type, int64_t dimension) {
    return type == BIT_CODES ? (dimension + 31) / 32 : (dimension + 7) / 8;
}

/* Returns a step at which about nine in ten points need no clamping. `scratch` holds one row. */
static float choose_step(const tk_index *index, float *scratch) {
    double magnitudes[PADDED_SAMPLE_SIZE] = {0};
    for (int i = 0; i < CENTER_SAMPLE_SIZE; i++) {
        int64_t row = i * index->point_count / CENTER_SAMPLE_SIZE;
        convert_points(index, row, row + 1, scratch);
        float magnitude = find_max_magnitude(scratch, index->dimension);
        magnitudes[i] = MIN(magnitude, MAX_SCALED_COORDINATE);
    }
    double magnitude = select_from_sample(magnitudes, CENTER_SAMPLE_SIZE * 9 / 10);
    return (float)(MAX(magnitude, ABSOLUTE_ERROR_MARGIN) / MAX_POINT_CODE);
}

/* In the next two, `scratch` and `bytes` hold the dimension rounded up to a multiple of PADDING. */

/* Writes the MANHATTAN_CODES of one of `rows`, with 128 added, and returns their errors. */
INLINE ByteErrors encode_manhattan_row(const tk_index *index, float step, tk_matrix rows,
                                       int64_t row, float *restrict scratch,
                                       uint8_t *restrict bytes) {
    int64_t dimension = index->dimension, padded_dimension = ROUND_UP(dimension, PADDING);
    memset(scratch + padded_dimension - PADDING, 0, PADDING * sizeof(float));
    convert_to_floats(rows, NULL, row, row + 1, index->center, index->scale_factor, scratch);
    FloatVector limit = broadcast_float(MAX_POINT_CODE), rounding_errors = {0}, total_errors = {0};
    for (int64_t axis = 0; axis < dimension; axis += FLOAT_LANES) {
        FloatVector scaled = load_floats(scratch + axis) * (1 / step);
        FloatVector clamped = select_max_floats(select_min_floats(scaled, limit), -limit);
        FloatVector code = round_floats(clamped);
        rounding_errors += compute_abs_floats(clamped - code);
        total_errors += compute_abs_floats(scaled - code);
        store_vector(scratch + axis, (DoubleVector)code);
    }
    for (int64_t axis = 0; axis < padded_dimension; axis++)
        bytes[axis] = (uint8_t)((int32_t)scratch[axis] + 128);
    double factor = 1 + (dimension + 4) * 0x1p-23, margin = dimension * CODE_MARGIN;
    return (ByteErrors){.rounding = (float)(sum_floats(rounding_errors) * factor + margin),
                        .total = (float)(sum_floats(total_errors) * factor + margin)};
}

/* Writes the BIT_CODES of one of `rows`. Returns whether all its coordinates are 0 or 1. */
INLINE bool encode_binary_row(tk_matrix rows, int64_t row, uint8_t *restrict scratch,
                              uint8_t *restrict bytes) {
    int64_t dimension = rows.column_count, padded_dimension = ROUND_UP(dimension, PADDING);
    int has_invalid = 0;
    memset(scratch + padded_dimension - PADDING, 0, PADDING);
    WITH_TYPED_ELEMENTS(rows, {
        for (int64_t axis = 0; axis < dimension; axis++) {
            scratch[axis] = elements[row * dimension + axis] == 1;
            has_invalid |= elements[row * dimension + axis] != scratch[axis];
        }
    })
    /* Any assignment of axes to bits will do, and this one is vectorized. */
    int64_t quarter = padded_dimension / 4;
    for (int64_t i = 0; i < quarter; i++)
        bytes[i] = (uint8_t)(scratch[i] + 2 * scratch[i + quarter] + 4 * scratch[i + 2 * quarter] +
                             8 * scratch[i + 3 * quarter]);
    return !has_invalid;
}

/* Allocates the arrays of byte codes, and chooses their step. Returns 0 or OUT_OF_MEMORY. */
static int init_byte_codes(const tk_index *index, tk_codes *codes) {
    if (codes->type == BIT_CODES) {
        codes->step = index->scale_factor;
        return 0;
    }
    codes->byte_errors = ALLOCATE(ByteErrors, index->point_count);
    float *scratch = ALLOCATE(float, index->dimension);
    if (scratch) codes->step = choose_step(index, scratch);
    tk_free(scratch);
    return scratch && codes->byte_errors ? 0 : OUT_OF_MEMORY;
}

/* Implements tk_quantize_points for byte codes. */
static int encode_byte_codes(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end) {
    int64_t padded_dimension = ROUND_UP(index->dimension, PADDING);
    int64_t word_count = get_word_count(codes->type, index->dimension);
    float *scratch = ALLOCATE(float, 2 * padded_dimension);
    if (!scratch) return OUT_OF_MEMORY;
    uint8_t *bytes = (uint8_t *)(scratch + padded_dimension);
    for (int64_t i = begin; i < end; i++) {
        if (codes->type == BIT_CODES)
            encode_binary_row(index->rows, i, (uint8_t *)scratch, bytes);
        else
            codes->byte_errors[i] =
                encode_manhattan_row(index, (float)codes->step, index->rows, i, scratch, bytes);
        int64_t *words =
            (int64_t *)codes->words + i / PANEL_SIZE * word_count * PANEL_SIZE + i % PANEL_SIZE;
        for (int64_t word = 0; word < word_count; word++)
            memcpy(words + word * PANEL_SIZE, bytes + 8 * word, 8);
    }
    tk_free(scratch);
    return 0;
}
