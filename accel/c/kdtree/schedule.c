/* Finding the leaf that contains each query, and ordering the queries by leaf. */
#include "../index.h"

/* Returns the link to the side of `split` that contains `query`. */
static inline int32_t select_link(const Split *split, const double *query) {
    return split->links[query[split->axis] > split->value];
}

int32_t tk_find_leaf(const tk_index *tree, const double *query) {
    int32_t link = tree->root_link;
    while (link >= 0) link = select_link(&tree->splits[link], query);
    return ~link;
}

/* Each step of a descent depends on a load, so this many are interleaved to hide the latency. */
enum { INTERLEAVED_QUERY_COUNT = 16 };

int tk_find_leaves(const tk_index *tree, tk_matrix queries, int32_t *leaves, int64_t begin,
                   int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    int64_t dimension = tree->dimension;
    double *buffer = ALLOCATE(double, INTERLEAVED_QUERY_COUNT * dimension);
    if (!buffer) return OUT_OF_MEMORY;
    for (int64_t first = begin; first < end; first += INTERLEAVED_QUERY_COUNT) {
        int64_t count = MIN(INTERLEAVED_QUERY_COUNT, end - first);
        const double *rows = read_elements(queries, first * dimension, count * dimension, buffer);
        int32_t links[INTERLEAVED_QUERY_COUNT];
        for (int i = 0; i < count; i++) links[i] = tree->root_link;
        int32_t common_bits = tree->root_link; /* negative once every link is a leaf */
        while (common_bits >= 0) {
            common_bits = -1;
            for (int i = 0; i < count; i++) {
                int32_t leaf_mask = links[i] >> 31; /* all ones for a leaf; avoids a branch */
                const Split *split = &tree->splits[links[i] & ~leaf_mask];
                int32_t next_link = select_link(split, rows + i * dimension);
                links[i] = (links[i] & leaf_mask) | (next_link & ~leaf_mask);
                common_bits &= links[i];
            }
        }
        for (int i = 0; i < count; i++) leaves[first + i] = ~links[i];
    }
    tk_free(buffer);
    return 0;
}

/* A counting sort on the high bits of the leaves, with at most about `query_count` buckets. */
int tk_sort_queries_by_leaf(const tk_index *tree, const int32_t *leaves, int64_t query_count,
                            tk_scheduled_query *schedule) {
    int64_t child_id_count = (int64_t)tree->node_count * FANOUT;
    int shift = 0;
    while (child_id_count >> shift > query_count) shift++;
    int64_t bucket_count = (child_id_count >> shift) + 2;
    int32_t *offsets = ALLOCATE(int32_t, bucket_count);
    if (!offsets) return OUT_OF_MEMORY;
    memset(offsets, 0, bucket_count * sizeof *offsets);
    for (int64_t i = 0; i < query_count; i++) offsets[(leaves[i] >> shift) + 1]++;
    for (int64_t i = 1; i < bucket_count; i++) offsets[i] += offsets[i - 1];
    for (int32_t i = 0; i < query_count; i++) {
        int32_t entry = offsets[leaves[i] >> shift]++;
        schedule[entry] = (tk_scheduled_query){i, leaves[i]};
    }
    tk_free(offsets);
    return 0;
}
