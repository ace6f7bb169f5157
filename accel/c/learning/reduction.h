/* The steps of Hart's condensing rule that its plain passes and its duplicate passes share. */
#ifndef TK_REDUCTION_H
#define TK_REDUCTION_H

#include "../common.h"

/* Returns the lowest of the classes with the most kept rows in `count` `groups`. */
static inline int64_t select_majority_class(const tk_condensing *state, const int64_t *groups,
                                            int64_t count) {
    int64_t *votes = state->votes, best_class = -1, max_vote = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t class_index = state->classes[state->first_rows[groups[i]]];
        int64_t vote = votes[class_index] += state->kept_counts[groups[i]];
        if (vote > max_vote || (vote == max_vote && class_index < best_class)) {
            best_class = class_index;
            max_vote = vote;
        }
    }
    for (int64_t i = 0; i < count; i++) votes[state->classes[state->first_rows[groups[i]]]] = 0;
    return best_class;
}

static inline void keep_row(tk_condensing *state, int64_t row) {
    int64_t group = state->group_indices[row];
    state->is_kept[row] = 1;
    if (state->kept_counts[group]++ == 0) {
        state->kept_groups[state->kept_group_count++] = group;
        state->min_kept_rows[group] = row;
    }
    state->min_kept_rows[group] = MIN(state->min_kept_rows[group], row);
}

#endif
