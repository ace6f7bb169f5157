/* The AVX-512 level with VNNI, which computes byte dot products in one instruction. */
#include "dispatch.h"
#ifdef __x86_64__
#include "target.h"
BEGIN_TARGET("avx512f,avx512dq,avx512bw,avx512vl,avx512vnni,fma,bmi,bmi2,popcnt,prfchw")

#include "avx512.h"

enum { MAX_QUERY_CODE = 127, TILE_QUERIES = 6, TILE_VECTORS = 4, PRODUCTS_PER_CYCLE = 128 };

INLINE Int32Vector add_dot_products(Int32Vector sums, Int32Vector codes, int32_t word) {
    return (Int32Vector)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)codes, _mm512_set1_epi32(word));
}

#define KERNEL_TABLE tk_avx512_vnni_kernels
#include "kernels.h"
END_TARGET
#endif
