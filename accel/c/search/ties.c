/* The rows of a k-nearest search that continue past the k-th neighbor, because others tie with it.
 *
 * The search writes each query's first k neighbors as usual, and allocates a tk_tied_row only for a
 * query that has more. So it costs nothing where nothing ties. */
#include "job.h"

struct tk_tied_row {
    tk_tied_row *next;
    int64_t query_index;
    int64_t tie_count;  /* the neighbors after the k-th, or TOO_MANY_TIES */
    double distances[]; /* `tie_count` of them, followed by as many indices */
};

void tk_add_tied_row(tk_search_job *job, int64_t query_index, const double *distances,
                     const int64_t *indices, int64_t tie_count) {
    int64_t stored_count = MAX(tie_count, 0);
    tk_tied_row *row = tk_allocate((int64_t)sizeof *row + 2 * stored_count * sizeof(double));
    if (!row) {
        report_job_error(job, OUT_OF_MEMORY);
        return;
    }
    row->query_index = query_index;
    row->tie_count = tie_count;
    memcpy(row->distances, distances, stored_count * sizeof *distances);
    memcpy(row->distances + stored_count, indices, stored_count * sizeof *indices);
    row->next = __atomic_exchange_n(&job->tied_rows, row, __ATOMIC_RELAXED);
    add_neighbor_count(job, tie_count == TOO_MANY_TIES ? MAX_TIE_COUNT : tie_count);
}

int64_t tk_count_tied_rows(tk_search_job *job, tk_scheduled_query *uncounted) {
    int64_t uncounted_count = 0;
    for (int64_t i = 0; i < job->queries.row_count; i++) job->counts[i] = job->k;
    for (const tk_tied_row *row = job->tied_rows; row; row = row->next) {
        if (row->tie_count == TOO_MANY_TIES)
            uncounted[uncounted_count++] = (tk_scheduled_query){(int32_t)row->query_index, -1};
        else
            job->counts[row->query_index] += row->tie_count;
    }
    job->neighbor_count -= uncounted_count * (job->k + MAX_TIE_COUNT);
    return uncounted_count;
}

int tk_copy_tied_rows(tk_search_job *job, const double *nearest_distances,
                      const int64_t *nearest_indices) {
    int64_t k = job->k, offset = 0;
    for (int64_t i = 0; i < job->queries.row_count; i++) {
        if (job->counts[i] < k) return TK_INPUT_CHANGED;
        memcpy(job->distances + offset, nearest_distances + i * k, k * sizeof(double));
        memcpy(job->indices + offset, nearest_indices + i * k, k * sizeof(int64_t));
        offset += job->counts[i];
        job->counts[i] = offset;
    }
    for (const tk_tied_row *row = job->tied_rows; row; row = row->next) {
        int64_t count = MAX(row->tie_count, 0);
        offset = job->counts[row->query_index] - count;
        memcpy(job->distances + offset, row->distances, count * sizeof(double));
        memcpy(job->indices + offset, row->distances + count, count * sizeof(int64_t));
    }
    return 0;
}

void tk_free_tied_rows(tk_search_job *job) {
    while (job->tied_rows) {
        tk_tied_row *row = job->tied_rows;
        job->tied_rows = row->next;
        tk_free(row);
    }
}
