/* The AVX2 level, for x86 processors since about 2013. vector.h documents the primitives. */
#include "dispatch.h"
#ifdef __x86_64__
#include "target.h"
BEGIN_TARGET("avx2,fma,bmi,bmi2,popcnt")

#define LANES 4
#include "vector.h"

#include "vector_masks.h"

INLINE unsigned get_mask_bits(Mask mask) {
    return (unsigned)_mm256_movemask_pd((DoubleVector)mask);
}
INLINE DoubleVector select_min(DoubleVector a, DoubleVector b) { return _mm256_min_pd(a, b); }
INLINE DoubleVector select_max(DoubleVector a, DoubleVector b) { return _mm256_max_pd(a, b); }
INLINE DoubleVector multiply_add(DoubleVector a, DoubleVector b, DoubleVector c) {
    return _mm256_fmadd_pd(a, b, c);
}
INLINE DoubleVector compute_sqrt(DoubleVector vector) { return _mm256_sqrt_pd(vector); }

INLINE double reduce_min(DoubleVector vector) {
    vector = select_min(vector, _mm256_permute2f128_pd(vector, vector, 1));
    return select_min(vector, _mm256_permute_pd(vector, 1))[0];
}

INLINE double reduce_sum(DoubleVector vector) {
    vector += _mm256_permute2f128_pd(vector, vector, 1);
    return vector[0] + vector[1];
}

INLINE void transpose_vectors(DoubleVector vectors[LANES]) {
    DoubleVector even_01 = _mm256_unpacklo_pd(vectors[0], vectors[1]);
    DoubleVector odd_01 = _mm256_unpackhi_pd(vectors[0], vectors[1]);
    DoubleVector even_23 = _mm256_unpacklo_pd(vectors[2], vectors[3]);
    DoubleVector odd_23 = _mm256_unpackhi_pd(vectors[2], vectors[3]);
    enum { LOW_HALVES = 0x20, HIGH_HALVES = 0x31 };
    vectors[0] = _mm256_permute2f128_pd(even_01, even_23, LOW_HALVES);
    vectors[1] = _mm256_permute2f128_pd(odd_01, odd_23, LOW_HALVES);
    vectors[2] = _mm256_permute2f128_pd(even_01, even_23, HIGH_HALVES);
    vectors[3] = _mm256_permute2f128_pd(odd_01, odd_23, HIGH_HALVES);
}

INLINE DoubleVector widen_floats(const float *source) {
    return _mm256_cvtps_pd(_mm_loadu_ps(source));
}

INLINE void compress_store(void *output, Int64Vector vector, unsigned selected) {
#define LANE(n) (2LL * (n) | (2LL * (n) + 1) << 32) /* the two 32-bit halves of lane n */
    static const int64_t permutations[16][4] = {
        {0},
        {LANE(0)},
        {LANE(1)},
        {LANE(0), LANE(1)},
        {LANE(2)},
        {LANE(0), LANE(2)},
        {LANE(1), LANE(2)},
        {LANE(0), LANE(1), LANE(2)},
        {LANE(3)},
        {LANE(0), LANE(3)},
        {LANE(1), LANE(3)},
        {LANE(0), LANE(1), LANE(3)},
        {LANE(2), LANE(3)},
        {LANE(0), LANE(2), LANE(3)},
        {LANE(1), LANE(2), LANE(3)},
        {LANE(0), LANE(1), LANE(2), LANE(3)},
    };
    __m256i permutation = (__m256i)load_int64s(permutations[selected]);
    store_vector(output, (DoubleVector)_mm256_permutevar8x32_epi32((__m256i)vector, permutation));
}

enum { MAX_QUERY_CODE = 63, TILE_QUERIES = 4, TILE_VECTORS = 2, PRODUCTS_PER_CYCLE = 22 };

/* A sum of two products fits in int16_t, because 2 * 255 * MAX_QUERY_CODE < 2^15. */
INLINE Int32Vector add_dot_products(Int32Vector sums, Int32Vector codes, int32_t word) {
    __m256i pair_sums = _mm256_maddubs_epi16((__m256i)codes, _mm256_set1_epi32(word));
    return sums + (Int32Vector)_mm256_madd_epi16(pair_sums, _mm256_set1_epi16(1));
}

INLINE Int64Vector sum_byte_differences(Int64Vector a, Int64Vector b) {
    return (Int64Vector)_mm256_sad_epu8((__m256i)a, (__m256i)b);
}

INLINE Int64Vector count_nibble_bits(Int64Vector vector) {
    __m256i table = _mm256_broadcastsi128_si256(NIBBLE_BIT_COUNTS);
    return (Int64Vector)_mm256_shuffle_epi8(table, (__m256i)vector);
}

INLINE FloatVector multiply_add_floats(FloatVector a, FloatVector b, FloatVector c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE FloatVector select_min_floats(FloatVector a, FloatVector b) { return _mm256_min_ps(a, b); }
INLINE FloatVector select_max_floats(FloatVector a, FloatVector b) { return _mm256_max_ps(a, b); }

INLINE unsigned get_less_equal_bits(FloatVector a, FloatVector b) {
    return (unsigned)_mm256_movemask_ps((FloatVector)(a <= b));
}

#define KERNEL_TABLE tk_avx2_kernels
#include "kernels.h"
END_TARGET
#endif
