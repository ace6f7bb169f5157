/* The AVX-512 level without VNNI, for Skylake server processors. */
#include "dispatch.h"
#ifdef __x86_64__
#include "target.h"
BEGIN_TARGET("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi,bmi2,popcnt,prfchw")

#include "avx512.h"

enum { MAX_QUERY_CODE = 63, TILE_QUERIES = 5, TILE_VECTORS = 4, PRODUCTS_PER_CYCLE = 48 };

/* A sum of two products fits in int16_t, because 2 * 255 * MAX_QUERY_CODE < 2^15. */
INLINE Int32Vector add_dot_products(Int32Vector sums, Int32Vector codes, int32_t word) {
    __m512i pair_sums = _mm512_maddubs_epi16((__m512i)codes, _mm512_set1_epi32(word));
    return sums + (Int32Vector)_mm512_madd_epi16(pair_sums, _mm512_set1_epi16(1));
}

#define KERNEL_TABLE tk_avx512_kernels
#include "kernels.h"
END_TARGET
#endif
