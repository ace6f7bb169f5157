/* The SIMD primitives in which the kernels are written. Each level defines LANES, the number of
 * doubles in a vector, includes this file, and then defines the following.
 *
 *   Mask                               the result of a comparison; supports & and |
 *   compare_less, compare_less_equal,
 *   compare_equal, compare_less_int64  lane-wise comparisons
 *   get_mask_bits(mask)                an integer with one bit per lane
 *   blend_lanes(mask, a, b)            a in the lanes of `mask`, and b in the others
 *   increment_lanes(counts, mask)      adds 1 in the lanes of `mask`
 *   select_min, select_max,
 *   compute_sqrt                       lane-wise
 *   multiply_add(a, b, c)              a * b + c, possibly fused; never for an exact distance
 *   reduce_min, reduce_sum             across all lanes
 *   transpose_vectors(vectors)         transposes LANES vectors, in place
 *   widen_floats(source)               loads LANES floats as doubles
 *   compress_store(output, v, bits)    stores the selected lanes contiguously; may overwrite a
 *                                      whole vector
 *
 * The row-major scans use 32-bit lanes, of which a vector has 2 * LANES, and also require:
 *
 *   add_dot_products(sums, codes, word)  adds to each lane the dot product of its four bytes in
 *                                        `codes` with the four signed bytes of `word`
 *   CODE_OFFSET                          128 if add_dot_products reads `codes` as unsigned, else 0
 *   MAX_QUERY_CODE                       the largest magnitude in `word` that cannot overflow
 *   multiply_add_floats(a, b, c)         a * b + c, possibly fused
 *   select_min_floats, select_max_floats lane-wise
 *   get_less_equal_bits(a, b)            one bit per float lane
 *   sum_byte_differences(a, b)           in each 64-bit lane, the sum of |a - b| over its 8 bytes
 *   count_nibble_bits(v)                 in each byte, which must be below 16, its number of 1 bits
 *   TILE_QUERIES, TILE_VECTORS           the shape of a tile of sums that fits in registers
 *   PRODUCTS_PER_CYCLE                   the approximate throughput, in byte products */

typedef double DoubleVector __attribute__((vector_size(8 * LANES)));
typedef int64_t Int64Vector __attribute__((vector_size(8 * LANES)));
typedef float FloatVector __attribute__((vector_size(8 * LANES)));
typedef int32_t Int32Vector __attribute__((vector_size(8 * LANES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

/* Loads and stores need no alignment. */
#define DEFINE_LOAD(name, Vector)                                                                  \
    INLINE Vector name(const void *source) {                                                       \
        Vector vector;                                                                             \
        memcpy(&vector, source, sizeof vector);                                                    \
        return vector;                                                                             \
    }
DEFINE_LOAD(load_doubles, DoubleVector)
DEFINE_LOAD(load_int64s, Int64Vector)
DEFINE_LOAD(load_floats, FloatVector)
DEFINE_LOAD(load_int32s, Int32Vector)

/* Vectors of other types are cast to DoubleVector, which preserves their bits. */
INLINE void store_vector(void *output, DoubleVector vector) {
    memcpy(output, &vector, sizeof vector);
}

/* Subtracting zero changes no value, even -0.0, so the compiler emits only the broadcast. */
INLINE DoubleVector broadcast_double(double value) { return value - (DoubleVector){0}; }
INLINE FloatVector broadcast_float(float value) { return value - (FloatVector){0}; }
INLINE Int64Vector broadcast_int64(int64_t value) { return value - (Int64Vector){0}; }
INLINE Int32Vector broadcast_int32(int32_t value) { return value - (Int32Vector){0}; }

INLINE DoubleVector compute_abs(DoubleVector vector) {
    return (DoubleVector)((Int64Vector)vector & INT64_MAX);
}

INLINE FloatVector compute_abs_floats(FloatVector vector) {
    return (FloatVector)((Int32Vector)vector & INT32_MAX);
}

/* Returns {first, first + 1, first + 2, ...}. */
INLINE Int64Vector make_sequence(int64_t first) {
    static const int64_t offsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load_int64s(offsets) + first;
}

/* Returns an integer whose lowest min(count, 64) bits are set. `count` must not be negative. */
INLINE uint64_t make_low_bits(int64_t count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }
