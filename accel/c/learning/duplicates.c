/* Grouping duplicate rows: the twin of reference/duplicates.py. */
#include "../common.h"

static inline uint64_t mix_bits(uint64_t hash, uint64_t word) {
    hash = (hash ^ word ^ word >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static inline uint64_t hash_row(const double *row, int64_t column_count, uint64_t hash) {
    for (int64_t column = 0; column < column_count; column++) {
        double value = row[column] + 0.0; /* -0.0 becomes 0.0 */
        uint64_t word;
        memcpy(&word, &value, sizeof word);
        hash = mix_bits(hash, word);
    }
    return mix_bits(hash, 0);
}

static inline bool are_rows_equal(const double *a, const double *b, int64_t column_count) {
    bool are_equal = true;
    for (int64_t column = 0; column < column_count; column++) are_equal &= a[column] == b[column];
    return are_equal;
}

void tk_group_duplicates(tk_matrix rows, const int64_t *classes, tk_duplicate_groups *groups,
                         int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    const double *elements = rows.data;
    int64_t column_count = rows.column_count;
    uint64_t mask = groups->slot_count - 1;
    for (int64_t row = begin; row < end; row++) {
        const double *values = elements + row * column_count;
        uint64_t seed = classes ? mix_bits(0, classes[row]) : 0;
        uint64_t slot = hash_row(values, column_count, seed) & mask;
        for (; groups->slots[slot]; slot = (slot + 1) & mask) { /* linear probing */
            int64_t other = groups->first_rows[groups->slots[slot] - 1];
            bool is_same_class = !classes || classes[other] == classes[row];
            const double *other_values = elements + other * column_count;
            if (is_same_class && are_rows_equal(values, other_values, column_count)) break;
        }
        if (!groups->slots[slot]) {
            groups->first_rows[groups->group_count] = row;
            groups->counts[groups->group_count] = 0;
            groups->slots[slot] = (int32_t)++groups->group_count;
        }
        groups->counts[groups->group_indices[row] = groups->slots[slot] - 1]++;
    }
}

void tk_sum_groups(tk_matrix targets, const int64_t *group_indices, int64_t group_count,
                   double *sums, double *other_sums) {
    USE_DEFAULT_FLOAT_MODE;
    const double *values = targets.data;
    int64_t column_count = targets.column_count;
    memset(sums, 0, group_count * column_count * sizeof *sums);
    for (int64_t row = targets.row_count - 1; row >= 0; row--)
        for (int64_t column = 0; column < column_count; column++) {
            double *sum_after = &sums[group_indices[row] * column_count + column];
            other_sums[row * column_count + column] = *sum_after;
            *sum_after += values[row * column_count + column];
        }
    memset(sums, 0, group_count * column_count * sizeof *sums);
    for (int64_t row = 0; row < targets.row_count; row++)
        for (int64_t column = 0; column < column_count; column++) {
            double *sum_before = &sums[group_indices[row] * column_count + column];
            other_sums[row * column_count + column] += *sum_before;
            *sum_before += values[row * column_count + column];
        }
}
