/* Classification: the twin of reference/voting.py, and of the votes in tie_averaging.py. */
#include <stdlib.h>

#include "neighborhood.h"

typedef struct {
    double inner_vote;  /* the total of the inner tiers */
    int64_t tier_count; /* its number of points in the tier that was last counted */
    bool is_inner;      /* whether it is in an inner tier */
} ClassVote;

/* One query's votes. Only classes that receive a vote are visited, so a query costs O(k + ties). */
typedef struct {
    ClassVote *by_class;    /* all zero between queries */
    int64_t *voted_classes; /* by tier, then by class; the first `inner_count` are in inner tiers */
    int64_t inner_count, voted_count;
    int64_t *tier_classes; /* those whose `tier_count` is not zero, ascending */
    int64_t tier_class_count;
    double *probabilities; /* parallel to `voted_classes` */
} Votes;

static int compare_classes(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static inline void sort_classes(int64_t *classes, int64_t count) {
    if (count > 32) qsort(classes, count, sizeof *classes, compare_classes);
    for (int64_t i = 1; i < count; i++) { /* For a few, an insertion sort is much faster. */
        int64_t class_index = classes[i], j = i;
        for (; j > 0 && classes[j - 1] > class_index; j--) classes[j] = classes[j - 1];
        classes[j] = class_index;
    }
}

/* Counts the points of each class in `tier`, in place of the previous tier's counts. */
static inline void count_classes(Votes *votes, const Neighborhood *row, Tier tier,
                                 const int64_t *classes) {
    for (int64_t i = 0; i < votes->tier_class_count; i++)
        votes->by_class[votes->tier_classes[i]].tier_count = 0;
    int64_t count = 0;
    for (int64_t position = tier.begin; position < tier.end; position++) {
        int64_t class_index = classes[row->indices[position]];
        int64_t point_count = get_point_count(row, position);
        votes->tier_classes[count] = class_index; /* a branchless append */
        count += (votes->by_class[class_index].tier_count == 0) & (point_count > 0);
        votes->by_class[class_index].tier_count += point_count;
    }
    sort_classes(votes->tier_classes, votes->tier_class_count = count);
    votes->voted_count = votes->inner_count;
    for (int64_t i = 0; i < count; i++) {
        votes->voted_classes[votes->voted_count] = votes->tier_classes[i];
        votes->voted_count += !votes->by_class[votes->tier_classes[i]].is_inner;
    }
}

static inline void add_inner_vote(Votes *votes, int64_t class_index, double weight) {
    ClassVote *vote = &votes->by_class[class_index];
    votes->voted_classes[votes->inner_count] = class_index;
    votes->inner_count += !vote->is_inner;
    vote->is_inner = true;
    vote->inner_vote += weight;
}

/* Brings `votes` up to the first `k` points of `row`. */
static inline void count_votes(Votes *votes, Neighborhood *row, int64_t k, const int64_t *classes) {
    seek_kth_neighbor(row, k);
    for (Tier tier; take_inner_tier(row, &tier);) {
        if (tier.size == 1 && tier.end == tier.begin + 1) { /* the common case, without sorting */
            add_inner_vote(votes, classes[row->indices[tier.begin]], tier.weight);
            continue;
        }
        count_classes(votes, row, tier, classes);
        for (int64_t i = 0; i < votes->tier_class_count; i++) {
            int64_t class_index = votes->tier_classes[i];
            double count = (double)votes->by_class[class_index].tier_count;
            add_inner_vote(votes, class_index, tier.weight * count / (double)tier.size);
        }
    }
    if (update_last_tier(row, k)) count_classes(votes, row, row->last_tier, classes);
}

/* `class_weights` has a numerator and a denominator per class, or is NULL. It is ignored if every
 * voted class has weight 0. */
static void compute_probabilities(Votes *votes, Tier last_tier, const double *class_weights) {
    double total = 0;
    for (int64_t i = 0; i < votes->voted_count; i++) {
        int64_t class_index = votes->voted_classes[i];
        const ClassVote *class_vote = &votes->by_class[class_index];
        double vote = class_vote->inner_vote * (double)last_tier.size +
                      last_tier.weight * (double)class_vote->tier_count;
        if (class_weights)
            vote = vote * class_weights[2 * class_index] / class_weights[2 * class_index + 1];
        total += votes->probabilities[i] = vote;
    }
    if (class_weights && total == 0)
        compute_probabilities(votes, last_tier, NULL);
    else
        for (int64_t i = 0; i < votes->voted_count; i++) votes->probabilities[i] /= total;
}

/* Returns the most probable class; tk_predict_classes describes `ties_to_nearest`. */
static inline int64_t select_class(const Votes *votes, bool ties_to_nearest) {
    double max_probability = 0;
    for (int64_t i = 0; i < votes->voted_count; i++)
        max_probability = MAX(max_probability, votes->probabilities[i]);
    int64_t min_rank = INT64_MAX;
    for (int64_t i = 0; i < votes->voted_count; i++) {
        int64_t rank = ties_to_nearest ? i : votes->voted_classes[i];
        /* A penalty excludes the less probable classes without an unpredictable branch. */
        int64_t penalty = (votes->probabilities[i] < max_probability) * (INT64_MAX / 2);
        min_rank = MIN(min_rank, rank + penalty);
    }
    if (!votes->voted_count) return 0; /* only if another thread has overwritten the query */
    return ties_to_nearest ? votes->voted_classes[min_rank] : min_rank;
}

static inline void reset_votes(Votes *votes) {
    for (int64_t i = 0; i < votes->voted_count; i++)
        votes->by_class[votes->voted_classes[i]] = (ClassVote){0};
    votes->inner_count = votes->voted_count = votes->tier_class_count = 0;
}

int tk_predict_classes(tk_weighted_neighbors neighbors, const int64_t *classes,
                       tk_matrix class_weights, int ties_to_nearest, int64_t *predictions,
                       double *probabilities, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    int64_t class_count = class_weights.row_count, capacity = class_count + 1;
    double *weights = allocate_weights(&neighbors);
    Votes votes = {.by_class = ALLOCATE(ClassVote, class_count),
                   .voted_classes = ALLOCATE(int64_t, 2 * capacity),
                   .probabilities = ALLOCATE(double, class_count)};
    bool is_allocated = weights && votes.by_class && votes.voted_classes && votes.probabilities;
    if (is_allocated) {
        memset(votes.by_class, 0, class_count * sizeof(ClassVote));
        votes.tier_classes = votes.voted_classes + capacity;
    }
    for (int64_t query = begin; is_allocated && query < end; query++) {
        Neighborhood row = load_neighborhood(&neighbors, query, weights);
        for (int64_t i = 0; i < neighbors.k_count; i++) {
            count_votes(&votes, &row, neighbors.ks[i], classes);
            compute_probabilities(&votes, row.last_tier, class_weights.data);
            if (predictions)
                predictions[i * neighbors.query_count + query] =
                    select_class(&votes, ties_to_nearest);
        }
        if (probabilities) {
            double *output = probabilities + query * class_count;
            memset(output, 0, class_count * sizeof *output);
            for (int64_t i = 0; i < votes.voted_count; i++)
                output[votes.voted_classes[i]] = votes.probabilities[i];
        }
        reset_votes(&votes);
    }
    tk_free(weights);
    tk_free(votes.by_class);
    tk_free(votes.voted_classes);
    tk_free(votes.probabilities);
    return is_allocated ? 0 : OUT_OF_MEMORY;
}
