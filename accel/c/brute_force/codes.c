/* The steps of building a tk_codes that do not depend on the SIMD level. */
#include "../index.h"

int tk_needs_cluster_assignment(const tk_codes *codes) { return codes->labels != NULL; }

/* A counting sort, which keeps the points of each label in ascending order of index. */
void tk_sort_by_cluster(const tk_index *index, tk_codes *codes) {
    int32_t point_count = (int32_t)index->point_count;
    if (!codes->labels) {
        codes->clusters[0] = (Cluster){.duplicates_begin = point_count, .end = point_count};
        return;
    }
    int32_t offsets[2 * MAX_CLUSTER_COUNT + 1] = {0};
    for (int32_t i = 0; i < point_count; i++) offsets[codes->labels[i] + 1]++;
    for (int i = 0; i < 2 * MAX_CLUSTER_COUNT; i++) offsets[i + 1] += offsets[i];
    for (int64_t i = 0; i < codes->cluster_count; i++) {
        codes->clusters[i] = (Cluster){.begin = offsets[2 * i],
                                       .duplicates_begin = offsets[2 * i + 1],
                                       .end = offsets[2 * i + 2]};
    }
    for (int32_t i = 0; i < point_count; i++) codes->point_indices[offsets[codes->labels[i]]++] = i;
    tk_free(codes->labels);
    codes->labels = NULL;
}

void tk_attach_codes(tk_index *index, tk_codes *codes, int64_t max_k) {
    USE_DEFAULT_FLOAT_MODE;
    /* The margin in each `error` also covers the rounding of its `norm`. */
    for (Cluster *cluster = codes->clusters; cluster < codes->clusters + codes->cluster_count;
         cluster++) {
        for (int32_t position = cluster->begin; position < cluster->end; position++) {
            const PanelMetadata *panel = &codes->panels[position / PANEL_SIZE];
            int slot = position % PANEL_SIZE;
            cluster->radius = MAX(cluster->radius, (double)panel->norm[slot] + panel->error[slot]);
        }
    }
    for (int64_t i = 0; codes->byte_errors && i < index->point_count; i++)
        codes->max_rounding_error = MAX(codes->max_rounding_error, codes->byte_errors[i].rounding);
    codes->max_k = max_k;
    __atomic_store_n(&index->codes, codes, __ATOMIC_RELEASE);
}

void tk_free_codes(tk_codes *codes) {
    tk_free(codes->centers);
    tk_free(codes->labels);
    tk_free(codes->point_indices);
    tk_free(codes->words);
    tk_free(codes->panels);
    tk_free(codes->byte_errors);
    tk_free(codes);
}
