/* Runs a job on a KD-tree: in packets where possible, and otherwise one query at a time. */

/* Queries sorted by leaf are scattered in memory, so they are prefetched this many in advance. */
enum { PREFETCH_DISTANCE = 16 };

/* Prefetches a query's coordinates, and the start of its output for writing. */
INLINE void prefetch_query(const tk_search_job *job, int64_t query_index) {
    __builtin_prefetch(get_row_address(job->queries, query_index));
    if (job->exact_queries)
        __builtin_prefetch(job->exact_queries + query_index * job->queries.column_count);
    if (job->mode != TK_K_NEAREST) return;
    for (int64_t i = 0; i < MIN(job->k + 7, 32); i += 8) {
        int64_t offset = query_index * job->k + MIN(i, job->k - 1);
        __builtin_prefetch(job->distances + offset, 1);
        __builtin_prefetch(job->indices + offset, 1);
    }
}

/* Returns whether any of LANES queries from `entry` on is at a common distance from all points. */
INLINE bool has_equidistant_query(CandidateBuffer *buffer, const tk_search_job *job,
                                  int64_t entry) {
    const tk_index *tree = buffer->index;
    if (!tk_metrics[tree->spec.metric].get_common_distance) return false;
    for (int lane = 0; lane < LANES; lane++) {
        int64_t query_index = get_scheduled_query(job, entry + lane).query_index;
        const double *query = read_row(job->queries, query_index, buffer->query_buffer);
        if (get_common_distance(tree->spec.metric, query, tree->dimension) != NO_COMMON_DISTANCE)
            return true;
    }
    return false;
}

/* Implements tk_search_index for TK_KD_TREE. */
static int64_t search_tree(const tk_index *tree, tk_search_job *job, int64_t begin, int64_t end) {
    BufferLayout layout = compute_buffer_layout(job, begin, end);
    bool has_locality = job->schedule || tree->point_count <= TK_SMALL_TREE_SIZE;
    bool use_packets = has_locality && job->mode == TK_K_NEAREST && layout.max_k <= MAX_PACKET_K;
    int64_t packet_dimension = use_packets ? tree->dimension : 0, entry = begin;
    double *workspace =
        ALLOCATE(double, layout.buffer_size + layout.scratch_size + (LANES + 2) * packet_dimension);
    if (!workspace) return OUT_OF_MEMORY;
    QueryPacket packet;
    packet.has_ties = false;
    CandidateBuffer *buffer = &packet.buffer;
    init_candidate_buffer(buffer, tree, layout, workspace, workspace + layout.buffer_size);
    packet.query_min = workspace + layout.buffer_size + layout.scratch_size;
    packet.query_max = packet.query_min + packet_dimension;
    packet.queries = packet.query_max + packet_dimension;
    int64_t prefetch_entry = begin;
    while (entry < end && buffer->cost < MAX_COST_PER_CALL) {
        while (job->schedule && prefetch_entry < MIN(entry + PREFETCH_DISTANCE, end))
            prefetch_query(job, job->schedule[prefetch_entry++].query_index);
        if (use_packets && end - entry >= LANES && !has_equidistant_query(buffer, job, entry)) {
            search_packet(&packet, job, entry);
            entry += LANES;
        } else {
            search_one_query(buffer, job, get_scheduled_query(job, entry++), INFINITY);
        }
    }
    add_job_cost(job, buffer->cost);
    tk_free(workspace);
    return entry;
}
