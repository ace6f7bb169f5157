/* One query's neighbors, their weights and their tiers: the twin of reference/weighting.py and of
 * `find_tiers` in reference/tie_averaging.py. When ties are not averaged, each neighbor is its own
 * tier, and the same arithmetic gives the plain sums of voting.py and regression.py. */
#ifndef TK_NEIGHBORHOOD_H
#define TK_NEIGHBORHOOD_H

#include "../search/job.h"

typedef struct {
    int64_t begin, end; /* positions in the query's list */
    int64_t size;       /* the number of points */
    double weight;      /* the total weight of its ranks among the first k */
} Tier;

typedef struct {
    const double *distances;
    const int64_t *indices, *counts;
    int64_t length, own_group;
    bool average_ties;
    const double *weights;     /* by rank */
    int64_t next, next_rank;   /* the first neighbor after the inner tiers, and its rank */
    int64_t kth, kth_end_rank; /* the neighbor with the k-th point, and the rank after it */
    Tier last_tier;
    int64_t last_tier_rank; /* last_tier.weight includes the ranks below this */
} Neighborhood;

/* Returns the number of points that the neighbor at `position` stands for, which may be 0. */
static inline int64_t get_point_count(const Neighborhood *row, int64_t position) {
    if (!row->counts) return 1;
    return row->counts[row->indices[position]] - (row->indices[position] == row->own_group);
}

/* Writes weights proportional to 1 / distance for the first `k` ranks. */
static inline void compute_inverse_distance_weights(const Neighborhood *row, int64_t k,
                                                    double *weights) {
    double nearest = 0;
    int64_t rank = 0;
    for (int64_t position = 0; position < row->length && rank < k; position++) {
        double distance = row->distances[position];
        if (rank == 0) nearest = distance;
        for (int64_t end = MIN(k, rank + get_point_count(row, position)); rank < end; rank++)
            weights[rank] = distance ? nearest / distance : 1;
    }
}

/* Scales `custom_weights` below 1 by a power of two, so that no sum of them overflows. */
static inline void rescale_weights(const double *custom_weights, int64_t k, double *weights) {
    double max_weight = 0;
    for (int64_t i = 0; i < k; i++) max_weight = MAX(max_weight, custom_weights[i]);
    int exponent;
    frexp(max_weight, &exponent);
    for (int64_t i = 0; i < k; i++) weights[i] = ldexp(custom_weights[i], -exponent);
}

/* Returns a buffer for `load_neighborhood`, filled with uniform weights; or NULL. */
static inline double *allocate_weights(const tk_weighted_neighbors *neighbors) {
    int64_t k = neighbors->ks[neighbors->k_count - 1];
    double *weights = ALLOCATE(double, k);
    for (int64_t rank = 0; weights && rank < k; rank++) weights[rank] = 1;
    return weights;
}

static inline Neighborhood load_neighborhood(const tk_weighted_neighbors *neighbors, int64_t query,
                                             double *weights) {
    const int64_t *offsets = neighbors->offsets;
    int64_t k = neighbors->ks[neighbors->k_count - 1];
    int64_t begin = offsets ? offsets[query] : query * neighbors->row_length;
    Neighborhood row = {.distances = neighbors->distances + begin,
                        .indices = neighbors->indices + begin,
                        .counts = neighbors->counts,
                        .length = offsets ? offsets[query + 1] - begin : neighbors->row_length,
                        .own_group = neighbors->own_groups ? neighbors->own_groups[query] : -1,
                        .average_ties = neighbors->average_ties,
                        .weights = weights,
                        .kth = -1,
                        .last_tier = {.begin = -1}};
    if (neighbors->weighting == TK_DISTANCE_WEIGHTS)
        compute_inverse_distance_weights(&row, k, weights);
    else if (neighbors->weighting == TK_CUSTOM_WEIGHTS)
        rescale_weights(read_row(neighbors->custom_weights, query, weights), k, weights);
    return row;
}

/* Advances to `k`, which must not decrease. Call take_inner_tier until it returns false, and then
 * update_last_tier. */
static inline void seek_kth_neighbor(Neighborhood *row, int64_t k) {
    while (row->kth_end_rank < k && row->kth + 1 < row->length)
        row->kth_end_rank += get_point_count(row, ++row->kth);
}

/* Writes the next `tier` before the k-th point's, or returns false. */
static inline bool take_inner_tier(Neighborhood *row, Tier *tier) {
    while (row->next < row->kth && !get_point_count(row, row->next)) row->next++;
    if (row->next >= row->kth) return false;
    *tier = (Tier){row->next, row->next + 1, get_point_count(row, row->next), 0};
    if (row->average_ties) {
        double last_tier_start = -compute_tie_radius(-row->distances[row->kth]);
        if (row->distances[row->next] >= last_tier_start) return false;
        double radius = compute_tie_radius(row->distances[row->next]);
        while (tier->end < row->kth && row->distances[tier->end] <= radius &&
               row->distances[tier->end] < last_tier_start)
            tier->size += get_point_count(row, tier->end++);
    }
    for (int64_t i = 0; i < tier->size; i++) tier->weight += row->weights[row->next_rank++];
    row->next = tier->end;
    return true;
}

/* Sets `last_tier` to the tier of the k-th point. Returns whether its neighbors have changed. */
static inline bool update_last_tier(Neighborhood *row, int64_t k) {
    Tier *tier = &row->last_tier;
    if (tier->begin != row->next) {
        *tier = (Tier){.begin = row->next, .end = row->next};
        row->last_tier_rank = row->next_rank;
    }
    int64_t previous_end = tier->end;
    double radius = row->average_ties ? compute_tie_radius(row->distances[row->kth]) : -INFINITY;
    while (tier->end <= row->kth ||
           (tier->end < row->length && row->distances[tier->end] <= radius))
        tier->size += get_point_count(row, tier->end++);
    while (row->last_tier_rank < k) tier->weight += row->weights[row->last_tier_rank++];
    return tier->end != previous_end;
}

#endif
