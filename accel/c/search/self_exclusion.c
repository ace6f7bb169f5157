/* Self-exclusion: when the queries are the indexed points, each is removed from its own row. */
#include "../common.h"

int64_t tk_remove_self(double *distances, int64_t *indices, int64_t *offsets, int64_t row_length,
                       int64_t query_count, int64_t self_start) {
    int64_t begin = 0, size = 0;
    for (int64_t query = 0; query < query_count; query++) {
        int64_t end = offsets ? offsets[query + 1] : begin + row_length;
        int64_t capacity = offsets ? INT64_MAX : size + row_length - 1;
        for (int64_t i = begin; i < end && size < capacity; i++) {
            distances[size] = distances[i];
            indices[size] = indices[i];
            size += indices[i] != self_start + query;
        }
        if (offsets) offsets[query + 1] = size;
        begin = end;
    }
    return size;
}
