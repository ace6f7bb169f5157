/* Replaces accel/c/simd/target.h for the AVX-512 levels in the build of `make avx512`. SIMDe
 * implements their intrinsics with AVX2 and scalar code. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include "target.h"

#undef BEGIN_TARGET
#undef END_TARGET
#define BEGIN_TARGET(features)
#define END_TARGET

/* SIMDe 0.7 gives this alias the wrong parameters, and lacks the four after it. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#undef _mm512_cmplt_epi64_mask
#define _mm512_cmplt_epi64_mask(a, b) _mm512_cmpgt_epi64_mask(b, a)

#undef _mm512_reduce_min_pd
#define _mm512_reduce_min_pd(v)                                                                    \
    MIN(MIN(MIN(v[0], v[4]), MIN(v[2], v[6])), MIN(MIN(v[1], v[5]), MIN(v[3], v[7])))

#undef _mm512_reduce_add_pd
#define _mm512_reduce_add_pd(v)                                                                    \
    (((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7])))

#undef _mm512_cvtps_pd
#define _mm512_cvtps_pd(v) __builtin_convertvector(v, DoubleVector)
