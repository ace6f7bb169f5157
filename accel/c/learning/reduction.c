/* Hart's condensing rule: the twin of `condense` in reference/reduction.py. */
#include "../metrics/distance.h"
#include "neighborhood.h"
#include "reduction.h"

/* The kept groups that may be nearest to one row. */
typedef struct {
    double *distances;
    int64_t *groups;
    int64_t count;
    double min_distance;
} Candidates;

static inline void push_candidate(Candidates *candidates, double distance, int64_t group) {
    candidates->distances[candidates->count] = distance;
    candidates->groups[candidates->count] = group;
    candidates->min_distance = MIN(candidates->min_distance, distance);
    candidates->count += distance <= compute_tie_radius(candidates->min_distance);
}

/* Returns the class of the lowest kept row at the minimum distance. */
static int64_t select_first_class(const tk_condensing *state, const Candidates *candidates) {
    int64_t min_row = INT64_MAX;
    for (int64_t i = 0; i < candidates->count; i++)
        if (candidates->distances[i] == candidates->min_distance)
            min_row = MIN(min_row, state->min_kept_rows[candidates->groups[i]]);
    return min_row == INT64_MAX ? -1 : state->classes[min_row];
}

/* Returns the majority class of the kept rows that tie at the minimum distance. */
static int64_t select_tied_class(const tk_condensing *state, Candidates *candidates) {
    double radius = compute_tie_radius(candidates->min_distance);
    int64_t count = 0;
    for (int64_t i = 0; i < candidates->count; i++)
        if (candidates->distances[i] <= radius) candidates->groups[count++] = candidates->groups[i];
    return select_majority_class(state, candidates->groups, count);
}

int tk_condense_rows(tk_condensing *state, tk_weighted_neighbors neighbors, const int64_t *rows) {
    USE_DEFAULT_FLOAT_MODE;
    const double *points = state->points.data;
    const int64_t *offsets = neighbors.offsets;
    int64_t dimension = state->points.column_count, indexed_count = state->kept_group_count;
    int64_t capacity = indexed_count + neighbors.query_count + 1;
    Candidates candidates = {ALLOCATE(double, capacity), ALLOCATE(int64_t, capacity), 0, 0};
    bool is_allocated = candidates.distances && candidates.groups;
    for (int64_t query = 0; is_allocated && query < neighbors.query_count; query++) {
        int64_t row = rows[query];
        int64_t begin = offsets ? offsets[query] : query;
        int64_t end = offsets ? offsets[query + 1] : query + 1;
        candidates.count = 0;
        candidates.min_distance = INFINITY;
        for (int64_t i = begin; i < MIN(end, begin + indexed_count); i++)
            push_candidate(&candidates, neighbors.distances[i],
                           state->kept_groups[neighbors.indices[i]]);
        for (int64_t i = indexed_count; i < state->kept_group_count; i++) { /* added by this call */
            const double *other = points + state->first_rows[state->kept_groups[i]] * dimension;
            double distance =
                compute_distance(state->spec, points + row * dimension, other, 1, dimension);
            push_candidate(&candidates, distance, state->kept_groups[i]);
        }
        int64_t predicted_class = neighbors.average_ties ? select_tied_class(state, &candidates)
                                                         : select_first_class(state, &candidates);
        if (predicted_class != state->classes[row]) keep_row(state, row);
    }
    tk_free(candidates.distances);
    tk_free(candidates.groups);
    return is_allocated ? 0 : OUT_OF_MEMORY;
}
