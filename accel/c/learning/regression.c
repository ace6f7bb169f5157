/* Regression: the twin of `accumulate_means` in reference/regression.py and tie_averaging.py. */
#include "neighborhood.h"

/* One column of the targets. `own_sum` replaces the value of the query's own group. */
typedef struct {
    const double *values;
    int64_t stride;
    double own_sum;
} TargetColumn;

static inline double sum_targets(const Neighborhood *row, Tier tier, TargetColumn column) {
    double total = 0;
    for (int64_t position = tier.begin; position < tier.end; position++) {
        int64_t index = row->indices[position];
        total += index == row->own_group ? column.own_sum : column.values[index * column.stride];
    }
    return total;
}

/* Returns the mean target of `tier`, whose targets add up to `total`, times its weight. */
static inline double weight_targets(Tier tier, double total) {
    return tier.weight == (double)tier.size ? total : total / (double)tier.size * tier.weight;
}

/* Writes the mean at each of the `ks` to `output`, `stride` apart. */
static inline void accumulate_means(Neighborhood row, TargetColumn column, const int64_t *ks,
                                    int64_t k_count, double *output, int64_t stride) {
    double inner_total = 0, inner_weight = 0, last_total = 0;
    for (int64_t i = 0; i < k_count; i++) {
        seek_kth_neighbor(&row, ks[i]);
        for (Tier tier; take_inner_tier(&row, &tier);) {
            inner_total += weight_targets(tier, sum_targets(&row, tier, column));
            inner_weight += tier.weight;
        }
        if (update_last_tier(&row, ks[i])) last_total = sum_targets(&row, row.last_tier, column);
        output[i * stride] = (inner_total + weight_targets(row.last_tier, last_total)) /
                             (inner_weight + row.last_tier.weight);
    }
}

int tk_compute_weighted_means(tk_weighted_neighbors neighbors, tk_matrix targets, double *output,
                              int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    int64_t column_count = targets.column_count;
    double *weights = allocate_weights(&neighbors);
    if (!weights) return OUT_OF_MEMORY;
    for (int64_t query = begin; query < end; query++) {
        Neighborhood row = load_neighborhood(&neighbors, query, weights);
        for (int64_t column = 0; column < column_count; column++) {
            int64_t element = query * column_count + column;
            TargetColumn values = {(const double *)targets.data + column, column_count,
                                   neighbors.own_sums ? neighbors.own_sums[element] : 0};
            accumulate_means(row, values, neighbors.ks, neighbors.k_count, output + element,
                             neighbors.query_count * column_count);
        }
    }
    tk_free(weights);
    return 0;
}
