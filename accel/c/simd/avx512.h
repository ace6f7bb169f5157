/* The primitives that both AVX-512 levels share. vector.h documents them. */

#define LANES 8
#include "vector.h"

typedef __mmask8 Mask;

INLINE Mask compare_less(DoubleVector a, DoubleVector b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}
INLINE Mask compare_less_equal(DoubleVector a, DoubleVector b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}
INLINE Mask compare_equal(DoubleVector a, DoubleVector b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ);
}
INLINE Mask compare_less_int64(Int64Vector a, Int64Vector b) {
    return _mm512_cmplt_epi64_mask((__m512i)a, (__m512i)b);
}
INLINE unsigned get_mask_bits(Mask mask) { return mask; }
INLINE DoubleVector blend_lanes(Mask mask, DoubleVector if_true, DoubleVector if_false) {
    return _mm512_mask_mov_pd(if_false, mask, if_true);
}

INLINE Int64Vector increment_lanes(Int64Vector counts, Mask mask) {
    return (Int64Vector)_mm512_mask_add_epi64((__m512i)counts, mask, (__m512i)counts,
                                              _mm512_set1_epi64(1));
}

INLINE DoubleVector select_min(DoubleVector a, DoubleVector b) { return _mm512_min_pd(a, b); }
INLINE DoubleVector select_max(DoubleVector a, DoubleVector b) { return _mm512_max_pd(a, b); }
INLINE DoubleVector multiply_add(DoubleVector a, DoubleVector b, DoubleVector c) {
    return _mm512_fmadd_pd(a, b, c);
}
INLINE DoubleVector compute_sqrt(DoubleVector vector) { return _mm512_sqrt_pd(vector); }
INLINE double reduce_min(DoubleVector vector) { return _mm512_reduce_min_pd(vector); }
INLINE double reduce_sum(DoubleVector vector) { return _mm512_reduce_add_pd(vector); }

/* Each stage moves the even lanes of all vectors before their odd lanes. */
INLINE void transpose_vectors(DoubleVector vectors[LANES]) {
    __m512i even_lanes = (__m512i)(2 * make_sequence(0));
    __m512i odd_lanes = (__m512i)(2 * make_sequence(0) + 1);
    UNROLLED for (int stage = 1; stage < LANES; stage *= 2) {
        DoubleVector shuffled[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            DoubleVector a = vectors[2 * i], b = vectors[2 * i + 1];
            shuffled[i] = _mm512_permutex2var_pd(a, even_lanes, b);
            shuffled[LANES / 2 + i] = _mm512_permutex2var_pd(a, odd_lanes, b);
        }
        UNROLLED for (int i = 0; i < LANES; i++) vectors[i] = shuffled[i];
    }
}

INLINE DoubleVector widen_floats(const float *source) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(source));
}

INLINE void compress_store(void *output, Int64Vector vector, unsigned selected) {
    store_vector(output, (DoubleVector)_mm512_mask_compress_epi64((__m512i)vector, (Mask)selected,
                                                                  (__m512i)vector));
}

INLINE Int64Vector sum_byte_differences(Int64Vector a, Int64Vector b) {
    return (Int64Vector)_mm512_sad_epu8((__m512i)a, (__m512i)b);
}

INLINE Int64Vector count_nibble_bits(Int64Vector vector) {
    __m512i table = _mm512_broadcast_i32x4(NIBBLE_BIT_COUNTS);
    return (Int64Vector)_mm512_shuffle_epi8(table, (__m512i)vector);
}

INLINE FloatVector multiply_add_floats(FloatVector a, FloatVector b, FloatVector c) {
    return _mm512_fmadd_ps(a, b, c);
}
INLINE FloatVector select_min_floats(FloatVector a, FloatVector b) { return _mm512_min_ps(a, b); }
INLINE FloatVector select_max_floats(FloatVector a, FloatVector b) { return _mm512_max_ps(a, b); }
INLINE unsigned get_less_equal_bits(FloatVector a, FloatVector b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}
