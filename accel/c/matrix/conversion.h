/* SIMD kernels that check, narrow and transpose the elements of a matrix. */

/* Elements processed between early-exit checks: enough to make a check's cost negligible. */
enum { CHUNK_SIZE = 256 };

static int64_t find_out_of_range(tk_matrix matrix, double limit, int64_t begin, int64_t end) {
    if (matrix.type != 'd' && matrix.type != 'f' && limit >= 0x1p63) return end;
    double buffer[CHUNK_SIZE];
    for (int64_t first = begin; first < end; first += CHUNK_SIZE) {
        int64_t count = MIN(CHUNK_SIZE, end - first), i = 0;
        const double *values = read_elements(matrix, first, count, buffer);
        Mask in_range = compare_equal(broadcast_double(0), broadcast_double(0)); /* all true */
        for (; i + LANES <= count; i += LANES)
            in_range &=
                compare_less_equal(compute_abs(load_doubles(values + i)), broadcast_double(limit));
        /* The scalar loop checks the remainder, or the whole chunk if a lane was out of range. */
        if (get_mask_bits(in_range) != ALL_LANES) i = 0;
        for (; i < count; i++)
            if (!(fabs(values[i]) <= limit)) return first + i;
    }
    return end;
}

static int64_t convert_to_uint8(tk_matrix matrix, uint8_t *restrict output, int64_t begin,
                                int64_t end) {
    double buffer[CHUNK_SIZE];
    for (int64_t first = begin; first < end; first += CHUNK_SIZE) {
        int64_t count = MIN(CHUNK_SIZE, end - first), has_invalid = 0;
        const double *values = read_elements(matrix, first, count, buffer);
        for (int64_t i = 0; i < count; i++) {
            /* Adding 2^52 moves an integer in [0, 255] to the low byte of the significand, and
             * leaves the upper 56 bits equal to those of 2^52. */
            double shifted = values[i] + 0x1p52;
            int64_t bits;
            memcpy(&bits, &shifted, sizeof bits);
            has_invalid |=
                (bits >> 8 != INT64_C(0x43300000000000)) | (shifted - 0x1p52 != values[i]);
            output[first + i] = (uint8_t)bits;
        }
        if (has_invalid) return first;
    }
    return end;
}

/* Copies the rows [begin, end) to the start of `columns`, in column-major order. */
static void transpose_rows(tk_matrix rows, int64_t begin, int64_t end, double *restrict columns,
                           int64_t column_stride) {
    enum { CACHED_ROW_COUNT = 64 };
    for (int64_t first = begin; first < end; first += CACHED_ROW_COUNT) {
        int64_t chunk_end = MIN(first + CACHED_ROW_COUNT, end);
        WITH_TYPED_ELEMENTS(rows, {
            for (int64_t column = 0; column < rows.column_count; column++)
                for (int64_t row = first; row < chunk_end; row++)
                    columns[column * column_stride + row - begin] =
                        (double)elements[row * rows.column_count + column];
        })
    }
}
