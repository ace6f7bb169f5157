/* Accessors for a tk_search_job, shared by all index kinds. */
#ifndef TK_JOB_H
#define TK_JOB_H

#include "../common.h"

/* tk_search_index returns after about this many estimated CPU cycles. A lower value makes signal
 * handling more responsive, and adds call overhead. */
#define MAX_COST_PER_CALL (INT64_C(1) << 25)

#define TIE_TOLERANCE 0x1p-40

/* The twin of reference/tie_averaging.py. */
static inline double compute_tie_radius(double kth_distance) {
    return kth_distance * (kth_distance >= 0 ? 1 + TIE_TOLERANCE : 1 - TIE_TOLERANCE);
}

/* A k-nearest search stores this many ties per query. A query with more is searched again, by
 * radius, once it is known that its row fits in memory. A higher limit enlarges every workspace. */
enum { MAX_TIE_COUNT = 512, TOO_MANY_TIES = -1 };

/* Stores the sorted neighbors after a query's k-th, or records TOO_MANY_TIES. Thread-safe. */
void tk_add_tied_row(tk_search_job *job, int64_t query_index, const double *distances,
                     const int64_t *indices, int64_t tie_count);

static inline bool finds_ties(const tk_search_job *job) {
    return job->mode == TK_K_NEAREST && job->include_ties;
}

/* Returns the radius within which a query's neighbors are known to be. */
static inline double get_query_radius(const tk_search_job *job, int64_t query_index) {
    if (job->mode == TK_K_NEAREST) return INFINITY;
    double radius = job->radii[query_index * job->radius_stride];
    return job->include_ties ? compute_tie_radius(radius) : radius;
}

/* Returns the `entry` of the job's schedule, which defaults to all queries in order. */
static inline tk_scheduled_query get_scheduled_query(const tk_search_job *job, int64_t entry) {
    return job->schedule ? job->schedule[entry] : (tk_scheduled_query){(int32_t)entry, -1};
}

/* Returns the offset of a query's neighbors in the job's `distances` and `indices`. */
static inline int64_t get_output_offset(const tk_search_job *job, int64_t query_index) {
    if (job->mode == TK_K_NEAREST) return query_index * job->k;
    return query_index ? job->counts[query_index - 1] : 0;
}

/* Returns how many neighbors a query must find, not counting ties; 0 when counting. */
static inline int64_t get_neighbor_count(const tk_search_job *job, int64_t query_index) {
    if (job->mode == TK_RADIUS_NEIGHBORS)
        return job->counts[query_index] - get_output_offset(job, query_index);
    return job->mode == TK_K_NEAREST ? job->k : 0;
}

/* The next three are thread-safe. */

static inline void report_job_error(tk_search_job *job, int error) {
    __atomic_store_n(&job->error, error, __ATOMIC_RELAXED);
}

static inline void add_neighbor_count(tk_search_job *job, int64_t count) {
    __atomic_fetch_add(&job->neighbor_count, count, __ATOMIC_RELAXED);
}

static inline void add_job_cost(tk_search_job *job, int64_t cost) {
    __atomic_fetch_add(&job->cost, cost, __ATOMIC_RELAXED);
}

#endif
