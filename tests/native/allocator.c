/* Replaces accel/c/memory.c in the sanitizer build. It counts live blocks, injects allocation
 * failures, and poisons new memory. It allocates exactly `byte_count` bytes, so AddressSanitizer
 * detects any out-of-bounds access. allocator.h documents the variables. */
#define _POSIX_C_SOURCE 200112L
#include <stdlib.h>

#include "common.h"

int64_t tk_blocks_in_use, tk_request_count, tk_failures_begin, tk_failures_end;
int tk_poison_byte = 0xff; /* NaN as a double or a float, and -1 as an integer */

void *tk_allocate(int64_t byte_count) {
    int64_t request_index = __atomic_fetch_add(&tk_request_count, 1, __ATOMIC_RELAXED);
    if (tk_failures_begin <= request_index && request_index < tk_failures_end) return NULL;
    void *memory;
    if (posix_memalign(&memory, 64, (size_t)byte_count)) return NULL;
    __atomic_add_fetch(&tk_blocks_in_use, 1, __ATOMIC_RELAXED);
    return memset(memory, tk_poison_byte, (size_t)byte_count);
}

void tk_free(void *memory) {
    if (memory) __atomic_sub_fetch(&tk_blocks_in_use, 1, __ATOMIC_RELAXED);
    free(memory);
}
