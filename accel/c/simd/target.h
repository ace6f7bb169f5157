/* Functions between BEGIN_TARGET and END_TARGET may use the x86 `features` named there, which the
 * rest of the build does not assume. */
#include <immintrin.h>

/* All x86 levels use this offset, so an index built at one level is valid at the others. */
#define CODE_OFFSET 128

/* The number of 1 bits of each integer below 16, as a table for a byte shuffle. */
#define NIBBLE_BIT_COUNTS _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4)

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define END_TARGET PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(features) PRAGMA(GCC push_options) PRAGMA(GCC target(features))
#define END_TARGET PRAGMA(GCC pop_options)
#endif
