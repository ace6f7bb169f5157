/* The exact linear scan, and pairwise distances. Both are cache-blocked: a batch of queries
 * processes one chunk of points before moving to the next. */

/* Returns how many queries, from 1 to `max_size`, a scan processes together, given the workspace
 * size in doubles and the cost of each. */
INLINE int64_t choose_batch_size(int64_t max_size, int64_t workspace_size, int64_t query_cost) {
    enum { MAX_BATCH_WORKSPACE_SIZE = 1 << 19 };
    return MAX(1, MIN(max_size, MIN(MAX_BATCH_WORKSPACE_SIZE / workspace_size,
                                    8 * MAX_COST_PER_CALL / (query_cost + 1))));
}

/* Like all cost estimates in the kernels, this is fitted to timings and never affects a result. */
static int64_t estimate_scan_cost(int kind, int64_t point_count, int64_t dimension) {
    if (kind == TK_BRUTE_FORCE) return point_count * (dimension + 2) / LANES;
    if (kind == TK_FLOAT_SCAN) return point_count * (dimension + 4) / (2 * LANES);
    return point_count * dimension / PRODUCTS_PER_CYCLE + point_count * 2 / LANES;
}

/* Returns the number of points, a multiple of BLOCK_SIZE, that fit in a typical L1 cache. */
INLINE int64_t get_points_per_chunk(const tk_index *index) {
    enum { CACHED_ELEMENT_COUNT = 4096 };
    return MAX(BLOCK_SIZE, CACHED_ELEMENT_COUNT / index->dimension / BLOCK_SIZE * BLOCK_SIZE);
}

/* Implements tk_search_index for TK_BRUTE_FORCE. */
static int64_t run_exact_scan(const tk_index *index, tk_search_job *job, int64_t begin,
                              int64_t end) {
    enum { MAX_QUERY_COUNT = 64 };
    BufferLayout layout = compute_buffer_layout(job, begin, end);
    int64_t scan_cost = estimate_scan_cost(TK_BRUTE_FORCE, index->point_count, index->dimension);
    int64_t batch_size =
        choose_batch_size(MIN(MAX_QUERY_COUNT, end - begin), layout.buffer_size, 2 * scan_cost);
    double *workspace = ALLOCATE(double, layout.scratch_size + batch_size * layout.buffer_size);
    if (!workspace) return OUT_OF_MEMORY;
    CandidateBuffer buffers[MAX_QUERY_COUNT];
    int64_t cost = 0, chunk_size = get_points_per_chunk(index);
    for (; begin < end && cost < MAX_COST_PER_CALL; begin += batch_size) {
        batch_size = MIN(batch_size, end - begin);
        for (int64_t i = 0; i < batch_size; i++) {
            double *buffer_memory = workspace + layout.scratch_size + i * layout.buffer_size;
            init_candidate_buffer(&buffers[i], index, layout, buffer_memory, workspace);
            begin_query(&buffers[i], job, get_scheduled_query(job, begin + i).query_index,
                        &index->reduced_metric);
        }
        for (int64_t position = 0; position < index->point_count; position += chunk_size) {
            for (int64_t i = 0; i < batch_size; i++)
                scan_positions(&buffers[i], position,
                               MIN(position + chunk_size, index->point_count));
            /* If refinement exceeds the cost budget, defer half of the batch to a later call. */
            if (buffers[batch_size - 1].cost * batch_size > 4 * MAX_COST_PER_CALL)
                batch_size = (batch_size + 1) / 2;
        }
        for (int64_t i = 0; i < batch_size; i++) {
            finish_query(&buffers[i], job);
            cost += buffers[i].cost;
        }
    }
    add_job_cost(job, cost);
    tk_free(workspace);
    return begin;
}

/* Writes the exact distances from `query` to the at most BLOCK_SIZE points from `position` on. */
INLINE void write_block_distances(const tk_index *index, const double *query, int64_t position,
                                  double *output) {
    const ReducedMetric *metric = &index->reduced_metric;
    int64_t count = MIN(BLOCK_SIZE, index->point_count - position);
    DoubleVector values[BLOCK_VECTORS] = {{0}};
    if (metric->is_exact) compute_block_distances(metric, index, query, position, values);
    double partial_block[BLOCK_SIZE], *distances = count == BLOCK_SIZE ? output : partial_block;
    unsigned invalid = 0;
    UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
        invalid |= convert_to_distances(metric, &values[i]) << (i * LANES);
        store_vector(distances + i * LANES, values[i]);
    }
    if (count < BLOCK_SIZE) memcpy(output, partial_block, count * sizeof *output);
    if (has_output_transform(index->spec.metric)) {
        for (int64_t i = 0; i < count; i++)
            output[i] = tk_transform_output(index->spec.metric, output[i]);
    }
    if (needs_completion(index->spec)) {
        const double *points[BLOCK_SIZE];
        for (int i = 0; i < BLOCK_SIZE; i++) points[i] = index->columns + position + i;
        complete_distances(index->spec, query, points, index->column_stride, index->dimension, true,
                           output, count);
    }
    for (invalid &= make_low_bits(count); invalid; invalid &= invalid - 1) {
        int i = __builtin_ctz(invalid);
        output[i] = compute_distance(index->spec, query, index->columns + position + i,
                                     index->column_stride, index->dimension);
    }
}

static int compute_pairwise_distances(const tk_index *index, tk_matrix queries, double *output,
                                      int64_t begin, int64_t end) {
    enum { BATCH_SIZE = 32 };
    int64_t dimension = index->dimension, chunk_size = get_points_per_chunk(index);
    double *buffer = ALLOCATE(double, MIN(BATCH_SIZE, end - begin) * dimension);
    if (!buffer) return OUT_OF_MEMORY;
    for (int64_t first = begin; first < end; first += BATCH_SIZE) {
        int64_t count = MIN(BATCH_SIZE, end - first);
        const double *rows = read_elements(queries, first * dimension, count * dimension, buffer);
        for (int64_t chunk_begin = 0; chunk_begin < index->point_count; chunk_begin += chunk_size)
            for (int64_t i = 0; i < count; i++)
                for (int64_t position = chunk_begin;
                     position < MIN(chunk_begin + chunk_size, index->point_count);
                     position += BLOCK_SIZE)
                    write_block_distances(index, rows + i * dimension, position,
                                          output + (first + i) * index->point_count + position);
    }
    tk_free(buffer);
    return 0;
}
