/* All allocation. The sanitizer build substitutes tests/native/allocator.c for this file. */
#define _DEFAULT_SOURCE
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "common.h"

enum { ALIGNMENT = 64, BYTES_PER_PAGE = 4096, BYTES_PER_HUGE_PAGE = 1 << 21 };

/* `aligned_alloc` is slower than `malloc`, and Windows lacks it. So this over-allocates, and stores
 * the offset from the start of the block in the byte before the aligned address. */
void *tk_allocate(int64_t byte_count) {
    if ((uint64_t)byte_count > PTRDIFF_MAX - ALIGNMENT) return NULL;
    uint8_t *block = malloc((size_t)byte_count + ALIGNMENT);
    if (!block) return NULL;
#ifdef MADV_HUGEPAGE
    /* Page faults on small pages can cost more than the computation that fills them. */
    size_t page_offset = BYTES_PER_PAGE - (uintptr_t)block % BYTES_PER_PAGE;
    if (byte_count >= BYTES_PER_HUGE_PAGE)
        madvise(block + page_offset, (size_t)byte_count - page_offset, MADV_HUGEPAGE);
#endif
    uint8_t offset = ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    block[offset - 1] = offset;
    return block + offset;
}

void tk_free(void *memory) {
    uint8_t *aligned = memory;
    if (aligned) free(aligned - aligned[-1]);
}
