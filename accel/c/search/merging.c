/* Merging the results of two shards: the twin of reference/merging.py. */
#include "../common.h"

/* Returns the distance of the neighbor at `rank`, or infinity past the end of the row. NaN and
 * infinity are read as finite, so that a row that has ended is never chosen. */
static inline double read_distance(tk_matrix distances, int64_t row, int64_t rank) {
    if (rank == distances.column_count) return INFINITY;
    double distance = read_element(distances, row, rank);
    return MIN(distance, DBL_MAX);
}

/* Returns the index of the neighbor at `rank`, plus `offset`; or -1 if it is not a valid index. */
static inline int64_t read_index(tk_matrix indices, int64_t row, int64_t rank, int64_t offset) {
    double index = read_element(indices, row, rank);
    return index >= 0 && index <= 0x1p53 ? (int64_t)index + offset : -1;
}

void tk_merge_neighbors(tk_matrix distances_a, tk_matrix indices_a, tk_matrix distances_b,
                        tk_matrix indices_b, int64_t index_offset, int64_t k, double *distances,
                        int64_t *indices, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    for (int64_t row = begin; row < end; row++) {
        int64_t rank_a = 0, rank_b = 0;
        for (int64_t i = row * k; i < (row + 1) * k; i++) {
            double distance_a = read_distance(distances_a, row, rank_a);
            double distance_b = read_distance(distances_b, row, rank_b);
            if (distance_a <= distance_b) { /* In a tie, shard a has the lower index. */
                distances[i] = distance_a;
                indices[i] = read_index(indices_a, row, rank_a++, 0);
            } else {
                distances[i] = distance_b;
                indices[i] = read_index(indices_b, row, rank_b++, index_offset);
            }
        }
    }
}
