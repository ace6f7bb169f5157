/* Whole searches and predictions in one call, for batches too small to need slices or threads. */
#include "../index.h"
#include "job.h"

/* Runs all the queries of `job`. Returns 1, 0 if they exceed one call's budget, or an error. */
static int run_whole_job(const tk_index *index, tk_search_job *job) {
    int64_t stop = tk_search_index(index, job, 0, job->queries.row_count);
    return stop < 0 ? (int)stop : stop == job->queries.row_count;
}

int tk_search_small_batch(const tk_index *index, const void *queries, const tk_small_batch *batch) {
    if (batch->queries.column_count != index->dimension || batch->k > index->point_count) return 0;
    tk_search_job job = {.mode = TK_K_NEAREST,
                         .queries = batch->queries,
                         .k = batch->k,
                         .distances = batch->distances,
                         .indices = batch->indices};
    job.queries.data = queries;
    int64_t element_count = job.queries.row_count * index->dimension;
    if (tk_find_out_of_range(job.queries, MAX_COORDINATE, 0, element_count) < element_count)
        return 0;
    return run_whole_job(index, &job);
}

/* Gives `job` a new output of `neighbor_count` elements. Returns whether it could be allocated. */
static bool allocate_output(tk_search_job *job, int64_t neighbor_count) {
    job->distances = ALLOCATE(double, neighbor_count);
    job->indices = ALLOCATE(int64_t, neighbor_count);
    return job->distances && job->indices;
}

/* Replaces the job's output by rows that include their ties, and writes where each row begins to
 * `offsets`. Returns 1, 0 if a row has too many ties, or an error. */
static int append_ties(tk_search_job *job, int64_t *offsets) {
    int64_t query_count = job->queries.row_count;
    tk_scheduled_query *uncounted = ALLOCATE(tk_scheduled_query, query_count);
    if (!uncounted) return OUT_OF_MEMORY;
    offsets[0] = 0;
    job->counts = offsets + 1;
    int64_t uncounted_count = tk_count_tied_rows(job, uncounted);
    tk_free(uncounted);
    if (uncounted_count) return 0;
    double *nearest_distances = job->distances;
    int64_t *nearest_indices = job->indices;
    int status = allocate_output(job, query_count * job->k + job->neighbor_count)
                     ? tk_copy_tied_rows(job, nearest_distances, nearest_indices)
                     : OUT_OF_MEMORY;
    tk_free(nearest_distances);
    tk_free(nearest_indices);
    return status < 0 ? status : 1;
}

/* Writes the mean of `values` or their vote. Returns 0 or OUT_OF_MEMORY. */
static int predict_from_neighbors(tk_weighted_neighbors neighbors, tk_predict_options options,
                                  tk_matrix values, tk_matrix class_weights, void *output) {
    if (values.type == 'd')
        return tk_compute_weighted_means(neighbors, values, output, 0, neighbors.query_count);
    return tk_predict_classes(neighbors, values.data, class_weights, options.ties_to_nearest,
                              options.writes_probabilities ? NULL : output,
                              options.writes_probabilities ? output : NULL, 0,
                              neighbors.query_count);
}

int tk_predict_small_batch(const tk_index *index, tk_matrix queries, tk_predict_options options,
                           tk_matrix values, const int64_t *counts, tk_matrix class_weights,
                           void *output) {
    tk_search_job job = {.mode = TK_K_NEAREST,
                         .queries = queries,
                         .k = MIN(options.k, index->point_count), /* which may count groups */
                         .include_ties = options.average_ties};
    int64_t *offsets = NULL;
    int status = allocate_output(&job, queries.row_count * job.k) ? run_whole_job(index, &job)
                                                                  : OUT_OF_MEMORY;
    if (status == 1 && job.tied_rows) {
        offsets = ALLOCATE(int64_t, queries.row_count + 1);
        status = offsets ? append_ties(&job, offsets) : OUT_OF_MEMORY;
    }
    tk_weighted_neighbors neighbors = {.distances = job.distances,
                                       .indices = job.indices,
                                       .offsets = offsets,
                                       .counts = counts,
                                       .query_count = queries.row_count,
                                       .row_length = job.k,
                                       .ks = &options.k,
                                       .k_count = 1,
                                       .average_ties = options.average_ties,
                                       .weighting = options.weighting};
    if (status == 1 && predict_from_neighbors(neighbors, options, values, class_weights, output))
        status = OUT_OF_MEMORY;
    tk_free_tied_rows(&job);
    tk_free(job.distances);
    tk_free(job.indices);
    tk_free(offsets);
    return status;
}
