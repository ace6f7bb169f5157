
/* Appended to twinknn.h in the build that uses allocator.c, to expose these variables to tests. */

/* The number of blocks that are allocated and not yet freed. */
extern int64_t tk_blocks_in_use;

/* The number of calls to tk_allocate so far. Calls with an index in [begin, end) return NULL. */
extern int64_t tk_request_count, tk_failures_begin, tk_failures_end;

/* The byte value that fills newly allocated memory. */
extern int tk_poison_byte;
