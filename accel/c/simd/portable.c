/* The portable level. The compiler lowers these 16-byte vectors to SSE2, NEON or scalar code.
 * vector.h documents the primitives. */
#include "dispatch.h"

#define LANES 2
#include "vector.h"

#include "vector_masks.h"

INLINE unsigned get_mask_bits(Mask mask) { return (unsigned)((mask[0] & 1) | (mask[1] & 2)); }
INLINE DoubleVector select_min(DoubleVector a, DoubleVector b) {
    return blend_lanes(compare_less(a, b), a, b);
}
INLINE DoubleVector select_max(DoubleVector a, DoubleVector b) {
    return blend_lanes(compare_less(b, a), a, b);
}
INLINE DoubleVector compute_sqrt(DoubleVector vector) {
    return (DoubleVector){sqrt(vector[0]), sqrt(vector[1])};
}
INLINE DoubleVector multiply_add(DoubleVector a, DoubleVector b, DoubleVector c) {
    return a * b + c;
}
INLINE double reduce_min(DoubleVector vector) { return MIN(vector[0], vector[1]); }
INLINE double reduce_sum(DoubleVector vector) { return vector[0] + vector[1]; }
INLINE DoubleVector widen_floats(const float *source) {
    return (DoubleVector){source[0], source[1]};
}

INLINE void transpose_vectors(DoubleVector vectors[LANES]) {
    DoubleVector a = vectors[0], b = vectors[1];
    vectors[0] = (DoubleVector){a[0], b[0]};
    vectors[1] = (DoubleVector){a[1], b[1]};
}

INLINE void compress_store(void *output, Int64Vector vector, unsigned selected) {
    Int64Vector compressed = {selected & 1 ? vector[0] : vector[1], vector[1]};
    memcpy(output, &compressed, sizeof compressed);
}

#ifdef __ARM_FEATURE_DOTPROD /* defined on all Apple silicon */
#include <arm_neon.h>

#define CODE_OFFSET 0
enum { MAX_QUERY_CODE = 127, TILE_QUERIES = 6, TILE_VECTORS = 4, PRODUCTS_PER_CYCLE = 32 };

INLINE Int32Vector add_dot_products(Int32Vector sums, Int32Vector codes, int32_t word) {
    return (Int32Vector)vdotq_s32((int32x4_t)sums, (int8x16_t)codes, (int8x16_t)vdupq_n_s32(word));
}
#else
#define CODE_OFFSET 128
enum { MAX_QUERY_CODE = 63, TILE_QUERIES = 4, TILE_VECTORS = 2, PRODUCTS_PER_CYCLE = 5 };

/* A sum of two products fits in int16_t, because 2 * 255 * MAX_QUERY_CODE < 2^15. */
INLINE Int32Vector add_dot_products(Int32Vector sums, Int32Vector codes, int32_t word) {
    typedef int16_t Int16Vector __attribute__((vector_size(16)));
    typedef uint16_t UInt16Vector __attribute__((vector_size(16)));
    typedef uint32_t UInt32Vector __attribute__((vector_size(16)));
    UInt16Vector point = (UInt16Vector)codes, query = (UInt16Vector)broadcast_int32(word);
    UInt32Vector pair_sums =
        (UInt32Vector)((Int16Vector)(point & 255) * ((Int16Vector)(query << 8) >> 8) +
                       (Int16Vector)(point >> 8) * ((Int16Vector)query >> 8));
    return sums + ((Int32Vector)(pair_sums << 16) >> 16) + ((Int32Vector)pair_sums >> 16);
}
#endif

typedef uint8_t ByteVector __attribute__((vector_size(16)));
typedef uint64_t UInt64Vector __attribute__((vector_size(16)));

INLINE Int64Vector sum_byte_differences(Int64Vector a, Int64Vector b) {
    ByteVector is_negative = (ByteVector)((ByteVector)a < (ByteVector)b);
    UInt64Vector sums =
        (UInt64Vector)((((ByteVector)a - (ByteVector)b) ^ is_negative) - is_negative);
    sums = (sums & 0x00ff00ff00ff00ff) + (sums >> 8 & 0x00ff00ff00ff00ff);
    sums += sums >> 16;
    return (Int64Vector)((sums + (sums >> 32)) & 0xffff);
}

INLINE Int64Vector count_nibble_bits(Int64Vector vector) {
    Int64Vector pair_counts = vector - (vector >> 1 & 0x0505050505050505);
    return (pair_counts & 0x0303030303030303) + (pair_counts >> 2 & 0x0303030303030303);
}

INLINE FloatVector multiply_add_floats(FloatVector a, FloatVector b, FloatVector c) {
    return a * b + c;
}

INLINE FloatVector select_min_floats(FloatVector a, FloatVector b) {
    return (FloatVector)blend_lanes((Mask)(a < b), (DoubleVector)a, (DoubleVector)b);
}
INLINE FloatVector select_max_floats(FloatVector a, FloatVector b) {
    return (FloatVector)blend_lanes((Mask)(a > b), (DoubleVector)a, (DoubleVector)b);
}

INLINE unsigned get_less_equal_bits(FloatVector a, FloatVector b) {
    Int32Vector lane_bits = (a <= b) & (Int32Vector){1, 2, 4, 8};
    return (unsigned)(lane_bits[0] | lane_bits[1] | lane_bits[2] | lane_bits[3]);
}

#define KERNEL_TABLE tk_portable_kernels
#include "kernels.h"
