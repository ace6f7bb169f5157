/* One query's state in the scan of a row-major index. The float scan and the quantized scan both
 * give it bounds on distances, which are multiplied by the index's `scale_factor`.
 *
 * No neighbor is farther than `search_radius`. A point whose lower bound is within that radius
 * becomes a candidate, with a lower and an upper bound on its distance. The k-th smallest upper
 * bound shrinks the radius without reading any point. Candidates are *evaluated* (their rows are
 * read, and their reduced distances added to the CandidateBuffer) as late as possible, and in order
 * of lower bound, so that most are pruned first. */

typedef struct {
    CandidateBuffer buffer;
    const uint8_t *uint8_query; /* the query if it and the points have type 'B', and else NULL */
    double search_radius;
    double inner_radius; /* when counting, a point within this needs no evaluation */
    PairList candidates; /* (lower bound, index) */
    double *upper_bounds;
    int64_t prune_count; /* the size of `candidates` that triggers pruning */
    int64_t evaluated_count;
    double max_cost; /* This and `is_abandoned` belong to scan_budget.h. */
    bool is_abandoned;
} BoundedQuery;

/* A longer candidate list defers evaluation, and so avoids more of it, but uses more cache. */
INLINE int64_t get_max_candidate_count(int64_t k) { return ROUND_UP(8 * k + 512, 8); }

/* A whole panel may be appended before the candidates are pruned. */
INLINE int64_t get_candidate_capacity(const tk_index *index, int64_t k) {
    return MIN(get_max_candidate_count(k) + PANEL_SIZE, ROUND_UP(index->point_count, 8)) + PADDING;
}

/* Returns the estimated cycles to evaluate one candidate. */
INLINE int64_t estimate_evaluation_cost(const tk_index *index) { return index->dimension + 100; }

/* Distances within this relative margin may tie after rounding and the output transform; see
 * metrics/bounds.c. */
#define RELATIVE_TIE_MARGIN 0x1p-28

/* A plain Minkowski distance needs less, which keeps pruning effective for queries as distant as
 * 2^31. Over at most 2^15 axes, each of two computed distances has a relative error of about 2^-38
 * at most, and a tie radius adds 2^-40. */
#define PLAIN_TIE_MARGIN 0x1p-36

/* An output transform may merge all distances below 2^-450; see metrics/registry.c. */
#define ABSOLUTE_TIE_MARGIN 0x1p-449

/* Returns the Minkowski distance that has the `reduced` distance of this `kind`. */
INLINE double convert_to_distance(int kind, double reduced) {
    return kind == SUM_OF_SQUARES ? sqrt(reduced) : reduced;
}

/* Lowers the search radius to cover only the points within `distance`, and their possible ties. */
static void shrink_search_radius(BoundedQuery *query, double distance) {
    const tk_index *index = query->buffer.index;
    double error_radius = query->buffer.metric.error_radius; /* see tk_add_embedding_margin */
    if (error_radius)
        distance = MAX(distance, error_radius * index->scale_factor) * (1 + EMBEDDING_MARGIN / 2);
    double absolute_margin =
        !has_output_transform(index->spec.metric) ? 0 : ABSOLUTE_TIE_MARGIN * index->scale_factor;
    bool is_plain = !has_output_transform(index->spec.metric) && !needs_completion(index->spec);
    double factor = 1 + (is_plain ? PLAIN_TIE_MARGIN : RELATIVE_TIE_MARGIN);
    query->search_radius = MIN(query->search_radius, distance * factor + absolute_margin);
}

/* Lowers the search radius to match the buffer's threshold and radius. */
static void update_search_radius(BoundedQuery *query) {
    const CandidateBuffer *buffer = &query->buffer;
    double radius = invert_radius(&buffer->metric, buffer->index->spec.metric, buffer->radius);
    double threshold = convert_to_distance(buffer->metric.kind, buffer->threshold);
    shrink_search_radius(query, MIN(threshold, radius) * buffer->index->scale_factor);
}

/* Returns the memory that a BoundedQuery requires, in 8-byte elements. */
INLINE int64_t get_query_workspace_size(const tk_index *index, BufferLayout layout) {
    return 3 * get_candidate_capacity(index, layout.max_k) + layout.buffer_size;
}

static void init_bounded_query(BoundedQuery *query, const tk_index *index, BufferLayout layout,
                               double *workspace, double *scratch) {
    int64_t capacity = get_candidate_capacity(index, layout.max_k);
    query->candidates = reserve_pair_list(&workspace, capacity);
    query->upper_bounds = workspace;
    query->evaluated_count = 0;
    init_candidate_buffer(&query->buffer, index, layout, workspace + capacity, scratch);
}

/* Resets `query` for one query of `job`. */
static void begin_bounded_query(BoundedQuery *query, const tk_search_job *job,
                                int64_t query_index) {
    CandidateBuffer *buffer = &query->buffer;
    const tk_index *index = buffer->index;
    begin_query(buffer, job, query_index, &index->reduced_metric);
    bool is_uint8 = index->rows.type == 'B' && job->queries.type == 'B';
    query->uint8_query =
        is_uint8 ? (const uint8_t *)get_row_address(job->queries, query_index) : NULL;
    query->search_radius = INFINITY;
    update_search_radius(query);
    query->inner_radius =
        job->mode != TK_RADIUS_COUNT || buffer->inner_threshold < 0
            ? -1
            : convert_to_distance(buffer->metric.kind, buffer->inner_threshold) *
                  index->scale_factor;
    query->is_abandoned = false;
    query->candidates.count = 0;
    query->prune_count = 2 * buffer->k + 8;
    memset(query->upper_bounds, 0, BLOCK_SIZE * sizeof(double)); /* for bound_kth_smallest */
}

/* Evaluates the first `count` of `indices`, at most ROW_GROUP_SIZE. All must be valid, as the
 * others are prefetched. */
static void evaluate_rows(BoundedQuery *query, const int64_t indices[2 * ROW_GROUP_SIZE],
                          int64_t count) {
    CandidateBuffer *buffer = &query->buffer;
    tk_matrix rows = buffer->index->rows;
    double reduced[ROW_GROUP_SIZE] = {0};
    if (query->uint8_query) {
        WITH_CONSTANT_ROW_KIND(buffer->metric.kind, {
            for (int64_t i = 0; i < count; i++) {
                const uint8_t *row = (const uint8_t *)get_row_address(rows, indices[i]);
                reduced[i] =
                    compute_uint8_distance(kind, query->uint8_query, row, rows.column_count);
            }
        })
    } else {
        compute_row_distances(buffer->metric.kind, rows, buffer->index->divisors, buffer->query,
                              indices, reduced);
    }
    for (int64_t i = 0; i < count; i += LANES) {
        DoubleVector values = load_doubles(reduced + i);
        append_pairs(&buffer->pending, values, load_int64s(indices + i),
                     find_lanes_within(values, buffer->threshold) & make_low_bits(count - i));
    }
    buffer->cost += count * estimate_evaluation_cost(buffer->index);
    query->evaluated_count += count;
    if (buffer->pending.count < buffer->prune_count) return;
    prune_candidates(buffer);
    update_search_radius(query);
}

/* Evaluates `candidates` in order. The first `sorted_count` must be the smallest, in ascending
 * order; if one of those is outside the search radius, all the rest are skipped. */
static void evaluate_candidates(BoundedQuery *query, PairList candidates, int64_t sorted_count) {
    for (int64_t first = 0; first < candidates.count; first += ROW_GROUP_SIZE) {
        if (first < sorted_count && candidates.values[first] > query->search_radius) return;
        int64_t indices[2 * ROW_GROUP_SIZE];
        for (int i = 0; i < 2 * ROW_GROUP_SIZE; i++)
            indices[i] = candidates.indices[MIN(first + i, candidates.count - 1)];
        evaluate_rows(query, indices, MIN(ROW_GROUP_SIZE, candidates.count - first));
    }
}

/* Empties the candidate list. The k with the smallest lower bounds are evaluated first, because
 * they usually shrink the search radius enough to prune most of the others. */
static void flush_candidates(BoundedQuery *query) {
    enum { MAX_SORTED_COUNT = 64 }; /* Sorting more allows an earlier exit, but takes longer. */
    PairList candidates = query->candidates;
    int64_t nearest_count = MIN(ROUND_UP(query->buffer.k, ROW_GROUP_SIZE), candidates.count);
    if (nearest_count && nearest_count < candidates.count)
        select_smallest(candidates, nearest_count, query->buffer.scratch);
    evaluate_candidates(query, (PairList){candidates.values, candidates.indices, nearest_count}, 0);
    PairList remaining = {candidates.values + nearest_count, candidates.indices + nearest_count,
                          candidates.count - nearest_count};
    filter_pairs(&remaining, query->search_radius);
    int64_t sorted_count = nearest_count ? MIN(remaining.count, MAX_SORTED_COUNT) : 0;
    sort_smallest(remaining, sorted_count, query->buffer.scratch);
    evaluate_candidates(query, remaining, sorted_count);
    query->candidates.count = 0;
}

/* Shrinks the search radius to the k-th upper bound, and removes the candidates outside it. If too
 * many remain, flushes them. Call when their number reaches `prune_count`. */
static void prune_by_bounds(BoundedQuery *query) {
    int64_t k = query->buffer.k;
    PairList *candidates = &query->candidates, kept = {candidates->values, candidates->indices, 0};
    if (k && candidates->count >= k)
        shrink_search_radius(query, bound_kth_smallest(query->upper_bounds, candidates->count, k));
    for (int64_t i = 0; i < candidates->count; i += LANES) {
        DoubleVector lower_bounds = load_doubles(kept.values + i);
        unsigned selected = find_lanes_within(lower_bounds, query->search_radius) &
                            make_low_bits(candidates->count - i);
        compress_store(query->upper_bounds + kept.count, load_int64s(query->upper_bounds + i),
                       selected);
        append_pairs(&kept, lower_bounds, load_int64s(kept.indices + i), selected);
    }
    query->buffer.cost += 4 * candidates->count;
    candidates->count = kept.count;
    if (candidates->count > get_max_candidate_count(k) / 2) flush_candidates(query);
    query->prune_count = MIN(candidates->count * 3 / 2 + 8, get_max_candidate_count(k));
}

/* Appends a point as a candidate; or counts it directly, if it is provably within the radius. */
INLINE void add_candidate(BoundedQuery *query, int64_t point_index, double lower_bound,
                          double upper_bound) {
    bool is_counted = upper_bound < query->inner_radius && query->buffer.max_cached_count < 0;
    int64_t count = query->candidates.count;
    query->candidates.values[count] = lower_bound;
    query->upper_bounds[count] = upper_bound;
    query->candidates.indices[count] = point_index;
    query->candidates.count = count + !is_counted;
    query->buffer.neighbor_count += is_counted;
    query->buffer.cost += 30;
}

/* Evaluates the remaining candidates, and writes the query's result to `job`. */
static void finish_bounded_query(BoundedQuery *query, tk_search_job *job) {
    prune_by_bounds(query);
    flush_candidates(query);
    finish_query(&query->buffer, job);
    __atomic_fetch_add(&job->refined_count, query->evaluated_count, __ATOMIC_RELAXED);
}

/* Returns how many of `count` queries a scan should continue with. If their candidates have
 * exceeded the cost budget, it defers the second half to a later call. */
static int64_t limit_query_count(BoundedQuery *const *queries, int64_t count) {
    int64_t cost = 0;
    for (int64_t i = 0; i < count; i++) cost += queries[i]->buffer.cost;
    return cost > 4 * MAX_COST_PER_CALL ? (count + 1) / 2 : count;
}
