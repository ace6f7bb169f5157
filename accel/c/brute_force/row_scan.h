/* Running a job on a row-major index. Each query takes the first of these scans that applies:
 *
 *   scan_codes     if the index has codes, and they are worthwhile at this k, unless it abandons it
 *                  (scan_byte_codes takes its place for codes of the other types)
 *   scan_floats    if there are enough queries left to share the conversion of the points
 *   scan_all_rows  otherwise */

/* Evaluates every point for the first of `count` queries, and for as many more as the cost budget
 * allows. Returns their number. */
static int64_t scan_all_rows(const tk_index *index, BoundedQuery *const *queries, int64_t count) {
    for (int64_t first = 0; first < index->point_count; first += ROW_GROUP_SIZE) {
        int64_t indices[2 * ROW_GROUP_SIZE];
        for (int i = 0; i < 2 * ROW_GROUP_SIZE; i++)
            indices[i] = MIN(first + i, index->point_count - 1);
        for (int64_t i = 0; i < count; i++)
            evaluate_rows(queries[i], indices, MIN(ROW_GROUP_SIZE, index->point_count - first));
        count = limit_query_count(queries, count);
    }
    return count;
}

/* Scans all points for `count` queries that have just begun, with `codes` unless that is NULL.
 * Returns how many of the first queries are complete, which is at least 1; or OUT_OF_MEMORY. */
static int64_t scan_batch(const tk_index *index, const tk_codes *codes, const tk_search_job *job,
                          BoundedQuery *queries, int64_t count) {
    if (codes) {
        ScanBudget budget = begin_budget(index, queries, count);
        __typeof__(scan_codes) *scan =
            codes->type == EUCLIDEAN_CODES ? scan_codes : scan_byte_codes;
        if (scan(index, codes, queries, count, &budget) < 0) return OUT_OF_MEMORY;
    }
    BoundedQuery *remaining[MAX_BATCH_SIZE];
    int64_t remaining_count = 0;
    for (BoundedQuery *query = queries; query < queries + count; query++) {
        if (!codes || query->is_abandoned) remaining[remaining_count++] = query;
        if (query->is_abandoned) begin_bounded_query(query, job, query->buffer.query_index);
    }
    if (!remaining_count) return count;
    int64_t scanned_count = remaining_count < TK_MIN_FLOAT_SCAN_QUERY_COUNT
                                ? scan_all_rows(index, remaining, remaining_count)
                                : scan_floats(index, remaining, remaining_count);
    if (scanned_count < 0) return OUT_OF_MEMORY;
    return scanned_count < remaining_count ? remaining[scanned_count] - queries : count;
}

/* Implements tk_search_index for TK_FLOAT_SCAN and TK_QUANTIZED_SCAN. */
static int64_t run_row_scan(const tk_index *index, tk_search_job *job, int64_t begin, int64_t end) {
    BufferLayout layout = compute_buffer_layout(job, begin, end);
    layout.scratch_size = MAX(layout.scratch_size, 2 * get_candidate_capacity(index, layout.max_k));
    const tk_codes *codes = __atomic_load_n(&index->codes, __ATOMIC_ACQUIRE);
    if (codes && layout.max_k > codes->max_k && end - begin >= TK_MIN_FLOAT_SCAN_QUERY_COUNT)
        codes = NULL;

    int64_t query_size = get_query_workspace_size(index, layout);
    int64_t scan_cost = estimate_scan_cost(codes ? TK_QUANTIZED_SCAN : TK_FLOAT_SCAN,
                                           index->point_count, index->dimension);
    int64_t tile_size = codes ? TILE_QUERIES : FLOAT_TILE_QUERIES;
    /* A partial tile takes as long as a full one, so only the workspace may prevent a full one. */
    int64_t batch_size = choose_batch_size(MAX_BATCH_SIZE, query_size, scan_cost);
    batch_size = MAX(batch_size - batch_size % tile_size,
                     choose_batch_size(tile_size, query_size / 8, 0));
    batch_size = MIN(end - begin, batch_size);

    double *workspace = ALLOCATE(double, layout.scratch_size + batch_size * query_size);
    BoundedQuery *queries = ALLOCATE(BoundedQuery, batch_size);
    if (!workspace || !queries) begin = end = OUT_OF_MEMORY; /* skips to the cleanup */
    int64_t cost = 0;
    while (begin < end && cost < MAX_COST_PER_CALL) {
        int64_t count = MIN(batch_size, end - begin);
        for (int64_t i = 0; i < count; i++) {
            init_bounded_query(&queries[i], index, layout,
                               workspace + layout.scratch_size + i * query_size, workspace);
            begin_bounded_query(&queries[i], job, get_scheduled_query(job, begin + i).query_index);
        }
        count = scan_batch(index, codes, job, queries, count);
        for (int64_t i = 0; i < count; i++) {
            finish_bounded_query(&queries[i], job);
            cost += scan_cost + queries[i].buffer.cost;
        }
        begin += count;
        if (count < 0) begin = end = OUT_OF_MEMORY;
    }
    add_job_cost(job, cost);
    tk_free(workspace);
    tk_free(queries);
    return begin;
}
