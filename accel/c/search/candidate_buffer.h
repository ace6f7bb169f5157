/* One query's candidate neighbors, for every index kind and search mode. This takes the role of the
 * reference's BoundedHeap, but uses two unsorted lists so that insertion needs no branches.
 *
 *   pending   (reduced distance, position) of each point within `threshold`. Pruning periodically
 *      |      lowers the threshold to a bound on the k-th reduced distance.
 *      v
 *   refined   (exact distance, index) of each point within `radius`. Usually filled once, at the
 *             end of the query; earlier if ties prevent pruning from shrinking `pending`.
 *
 * TK_RADIUS_COUNT refines whenever `pending` is full, and keeps the refined points only while there
 * are few enough to cache. TK_RADIUS_NEIGHBORS is a k-nearest search with k equal to that count.
 *
 * With `include_ties`, the radius is the tie radius of the k-th distance, and `refined` keeps every
 * point within it. If those exceed MAX_TIE_COUNT, the search drops them and continues as a plain
 * one, until the tie radius is below every dropped point. If it never is, the row is incomplete. */

typedef struct {
    const tk_index *index;
    ReducedMetric metric;
    const double *query, *exact_query; /* They differ if the index has exact points. */
    double common_distance;            /* if the query is at one distance from every point */
    double *query_buffer, *row_buffer, *scratch;
    int64_t query_index;
    int64_t k; /* 0 when counting */
    bool include_ties;

    PairList pending;
    double threshold;
    int64_t prune_count; /* the size of `pending` that triggers pruning */

    PairList refined;
    double radius;
    double kth_distance;      /* infinite until k points are refined */
    double dropped_distance;  /* a lower bound on the distances of the ties that were dropped */
    int64_t kth_index;        /* a point at exactly `radius` must have a lower index than this */
    int64_t neighbor_count;   /* when counting, the points found within `radius` */
    int64_t max_cached_count; /* when counting, the limit on `refined`; negative once exceeded */
    double inner_threshold;   /* after that, points within this are counted without refinement */

    int64_t unsafe_count; /* reduced distances found to have overflowed or underflowed */
    int64_t cost;         /* estimated CPU cycles */
} CandidateBuffer;

#define NO_KTH_INDEX INT64_MAX

/* Returns the most points at one distance that a k-nearest search needs to see. */
INLINE int64_t get_max_row_length(const CandidateBuffer *buffer) {
    return buffer->k + (buffer->include_ties ? MAX_TIE_COUNT + 1 : 0);
}

/* If more candidates than this survive pruning, they are tied, and only refinement removes them. */
INLINE int64_t get_tie_limit(int64_t k) { return 2 * k + 16; }

/* Returns an upper bound on the size of `pending`. */
INLINE int64_t get_pending_capacity(int64_t k) { return get_tie_limit(k) + k / 2 + 2 * BLOCK_SIZE; }

/* The memory that a CandidateBuffer requires, in 8-byte elements. */
typedef struct {
    int64_t max_k, pending_capacity, refined_capacity, row_capacity;
    int64_t buffer_size;  /* the total for one buffer */
    int64_t scratch_size; /* in addition; the buffers of a batch can share it */
} BufferLayout;

/* Returns a layout that suffices for each of the entries [begin, end) of the job's schedule. */
static BufferLayout compute_buffer_layout(const tk_search_job *job, int64_t begin, int64_t end) {
    int64_t max_k = 0;
    /* In the other modes all queries have the same k, so the first entry suffices. */
    for (int64_t entry = begin;
         entry < (job->mode == TK_RADIUS_NEIGHBORS ? end : MIN(begin + 1, end)); entry++)
        max_k = MAX(max_k, get_neighbor_count(job, get_scheduled_query(job, entry).query_index));
    BufferLayout layout = {.max_k = max_k,
                           .pending_capacity = ROUND_UP(get_pending_capacity(max_k) + PADDING, 8),
                           .row_capacity = ROUND_UP(job->queries.column_count, PADDING)};
    layout.refined_capacity = layout.pending_capacity + ROUND_UP(MAX(max_k, job->k), 8) +
                              (finds_ties(job) ? MAX_TIE_COUNT : 0);
    layout.buffer_size =
        2 * (layout.pending_capacity + layout.refined_capacity + layout.row_capacity);
    layout.scratch_size = 2 * layout.refined_capacity;
    return layout;
}

/* Returns an empty list that is stored at `*workspace`, and advances that pointer past it. */
INLINE PairList reserve_pair_list(double **workspace, int64_t capacity) {
    *workspace += 2 * capacity;
    return (PairList){*workspace - 2 * capacity, (int64_t *)(*workspace - capacity), 0};
}

/* `workspace` must hold layout.buffer_size elements, and `scratch` layout.scratch_size. */
static void init_candidate_buffer(CandidateBuffer *buffer, const tk_index *index,
                                  BufferLayout layout, double *workspace, double *scratch) {
    buffer->index = index;
    buffer->scratch = scratch;
    buffer->pending = reserve_pair_list(&workspace, layout.pending_capacity);
    buffer->refined = reserve_pair_list(&workspace, layout.refined_capacity);
    buffer->query_buffer = workspace;
    buffer->row_buffer = workspace + layout.row_capacity;
    buffer->cost = 0;
    memset(buffer->pending.values, 0, BLOCK_SIZE * sizeof(double)); /* for bound_kth_smallest */
}

/* Returns a copy of a query, so that it stays valid and constant whatever other threads write. */
INLINE const double *copy_query(tk_matrix queries, int64_t query_index, double *output) {
    const double *query = read_row(queries, query_index, output);
    for (int64_t axis = 0; axis < queries.column_count; axis++) {
        double coordinate = query[axis];
        output[axis] = fabs(coordinate) <= MAX_SAFE_COORDINATE ? coordinate : 0;
    }
    return output;
}

/* Widens the buffer's metric for an embedding, if there is one, and any query in the given box. */
INLINE void add_embedding_margin(CandidateBuffer *buffer, const double *query_min,
                                 const double *query_max) {
    const tk_index *index = buffer->index;
    if (tk_metrics[index->spec.metric].is_inner_product)
        tk_add_product_margin(&buffer->metric, buffer->query, buffer->exact_query,
                              index->dimension);
    if (!index->exact_points) return;
    double norm_bound = 0;
    for (int64_t axis = 0; axis < index->dimension; axis++)
        norm_bound += MAX(-query_min[axis], query_max[axis]);
    tk_add_embedding_margin(&buffer->metric, index->embedding_tolerance, norm_bound);
}

/* Sets the query whose exact distances `buffer` computes, and that it writes the result of. */
INLINE void set_query(CandidateBuffer *buffer, const tk_search_job *job, int64_t query_index,
                      const double *query) {
    buffer->query_index = query_index;
    buffer->query = query;
    buffer->exact_query =
        job->exact_queries ? job->exact_queries + query_index * buffer->index->dimension : query;
    buffer->dropped_distance = INFINITY;
}

/* Resets `buffer` for one query of `job`. Its cost continues to accumulate. */
INLINE void begin_query(CandidateBuffer *buffer, const tk_search_job *job, int64_t query_index,
                        const ReducedMetric *metric) {
    buffer->metric = *metric;
    buffer->include_ties = finds_ties(job);
    if (buffer->include_ties) buffer->metric.safety_factor *= 1 + TIE_MARGIN;
    const double *query = copy_query(job->queries, query_index, buffer->query_buffer);
    set_query(buffer, job, query_index, query);
    add_embedding_margin(buffer, buffer->query, buffer->query);
    buffer->k = get_neighbor_count(job, query_index);
    buffer->pending.count = buffer->refined.count = 0;
    buffer->neighbor_count = buffer->unsafe_count = 0;
    int metric_id = buffer->index->spec.metric;
    buffer->common_distance =
        get_common_distance(metric_id, buffer->query, buffer->index->dimension);
    /* With a common distance no search is needed, and a radius of 0 makes it end at once. */
    buffer->radius =
        buffer->common_distance == NO_COMMON_DISTANCE ? get_query_radius(job, query_index) : 0;
    buffer->kth_distance = INFINITY;
    buffer->threshold = buffer->inner_threshold = INFINITY;
    buffer->kth_index = NO_KTH_INDEX;
    buffer->max_cached_count = job->mode == TK_RADIUS_COUNT && job->cache.capacity ? job->k : -1;
    buffer->prune_count = job->mode == TK_K_NEAREST ? buffer->k : get_pending_capacity(buffer->k);
    if (buffer->radius == INFINITY) return;
    buffer->threshold = tk_compute_outer_threshold(&buffer->metric, metric_id, buffer->radius);
    buffer->inner_threshold =
        tk_compute_inner_threshold(&buffer->metric, metric_id, buffer->radius);
}

/* Returns the coordinates of the point at `position`, which are `*stride` elements apart, and adds
 * the cost of an exact distance. */
INLINE const double *read_point(CandidateBuffer *buffer, int64_t position, int64_t *stride) {
    const tk_index *index = buffer->index;
    buffer->cost += (index->spec.p == 2 ? 3 : 40) * index->dimension;
    *stride = is_row_major(index) ? 1 : index->column_stride;
    return is_row_major(index) ? read_indexed_row(index, position, buffer->row_buffer)
                               : index->columns + position;
}

/* Like read_point, but returns the exact point if the index holds only its embedding, and adds no
 * cost. Rows must have type 'd', so the result stays valid. */
INLINE const double *get_exact_point(const tk_index *index, int64_t position, int64_t *stride) {
    *stride = 1;
    if (index->exact_points) {
        int64_t point_index = index->point_indices ? index->point_indices[position] : position;
        return index->exact_points + point_index * index->dimension;
    }
    if (is_row_major(index))
        return (const double *)get_row_address(index->rows, position);
    *stride = index->column_stride;
    return index->columns + position;
}

/* Returns the reported distance from the query to the point at `position`. */
INLINE double compute_exact_distance(CandidateBuffer *buffer, int64_t position) {
    int64_t stride;
    const double *point = read_point(buffer, position, &stride);
    if (buffer->index->exact_points) point = get_exact_point(buffer->index, position, &stride);
    return compute_distance(buffer->index->spec, buffer->exact_query, point, stride,
                            buffer->index->dimension);
}

/* Applies complete_distances to the values of `pending`, which must be distances. */
static void complete_pending_distances(CandidateBuffer *buffer) {
    const tk_index *index = buffer->index;
    PairList pending = buffer->pending;
    int64_t batch_size = index->divisors ? 1 : BLOCK_SIZE; /* Divided rows share one buffer. */
    for (int64_t first = 0, stride = 1; first < pending.count; first += batch_size) {
        int64_t count = MIN(batch_size, pending.count - first);
        const double *points[BLOCK_SIZE] = {NULL};
        for (int64_t i = 0; i < count; i++) {
            int64_t position = pending.indices[first + i];
            points[i] = index->divisors ? read_point(buffer, position, &stride)
                                        : get_exact_point(index, position, &stride);
        }
        for (int64_t i = count; i < BLOCK_SIZE; i++) points[i] = points[0];
        complete_distances(index->spec, buffer->exact_query, points, stride, index->dimension,
                           false, pending.values + first, count);
    }
    if (index->spec.linear_map)
        buffer->cost += pending.count * index->dimension * index->dimension / (2 * LANES);
}

/* Empties `pending`, and moves its points that precede (radius, kth_index) to `refined`. */
INLINE void refine_candidates(CandidateBuffer *buffer) {
    const int32_t *point_indices = buffer->index->point_indices;
    tk_distance_spec spec = buffer->index->spec;
    PairList pending = buffer->pending, refined = buffer->refined;
    for (int64_t first = 0; first < pending.count; first += LANES) {
        DoubleVector values = load_doubles(pending.values + first);
        unsigned invalid =
            convert_to_distances(&buffer->metric, &values) & make_low_bits(pending.count - first);
        double distances[LANES];
        store_vector(distances, values);
        for (; invalid; invalid &= invalid - 1) {
            int64_t lane = __builtin_ctz(invalid), stride;
            const double *point = read_point(buffer, pending.indices[first + lane], &stride);
            distances[lane] = tk_compute_minkowski_distance(spec.p, buffer->query, point, stride,
                                                            buffer->index->dimension);
            buffer->unsafe_count += buffer->metric.underflow_floor && distances[lane] &&
                                    !is_safe_sum(pending.values[first + lane]);
        }
        memcpy(pending.values + first, distances, sizeof distances);
    }
    if (has_output_transform(spec.metric)) {
        for (int64_t i = 0; i < pending.count; i++)
            pending.values[i] = tk_transform_output(spec.metric, pending.values[i]);
    }
    if (needs_completion(spec)) complete_pending_distances(buffer);
    for (int64_t i = 0; i < pending.count; i++) { /* a branchless conditional append */
        double distance = pending.values[i];
        refined.values[refined.count] = distance;
        int64_t point_index =
            point_indices ? point_indices[pending.indices[i]] : pending.indices[i];
        refined.indices[refined.count] = point_index;
        refined.count += is_pair_less(distance, point_index, buffer->radius, buffer->kth_index);
    }
    buffer->cost += 8 * pending.count;
    buffer->pending.count = 0;
    buffer->neighbor_count += refined.count - buffer->refined.count;
    if (refined.count > buffer->max_cached_count) buffer->max_cached_count = -1;
    buffer->refined.count = buffer->k || buffer->max_cached_count >= 0 ? refined.count : 0;
}

/* Returns the refined points after the first k that tie with the k-th, and removes the others. The
 * k-th must be at offset k - 1. The count is TOO_MANY_TIES if the list is or may be incomplete. */
INLINE PairList filter_ties(const CandidateBuffer *buffer) {
    PairList refined = buffer->refined;
    PairList ties = {refined.values + buffer->k, refined.indices + buffer->k,
                     refined.count - buffer->k};
    double tie_radius = compute_tie_radius(refined.values[buffer->k - 1]);
    filter_pairs(&ties, tie_radius);
    if (ties.count > MAX_TIE_COUNT || buffer->dropped_distance <= tie_radius)
        ties.count = TOO_MANY_TIES;
    return ties;
}

/* Returns whether the refined points from offset `first` on are only further ties, and fit. */
INLINE bool has_only_new_ties(const CandidateBuffer *buffer, int64_t first) {
    if (!buffer->include_ties || buffer->refined.count > buffer->k + MAX_TIE_COUNT) return false;
    for (int64_t i = first; i < buffer->refined.count; i++)
        if (buffer->refined.values[i] < buffer->kth_distance) return false;
    return true;
}

/* Refines the candidates, keeps the k nearest and any ties, and shrinks the radius to match. */
static void refine_and_shrink_radius(CandidateBuffer *buffer) {
    int64_t k = buffer->k, previous_count = buffer->refined.count;
    refine_candidates(buffer);
    if (!k || buffer->refined.count < k || has_only_new_ties(buffer, previous_count)) return;
    select_smallest(buffer->refined, k, buffer->scratch);
    buffer->kth_distance = buffer->refined.values[k - 1];
    int64_t tie_count = buffer->include_ties ? filter_ties(buffer).count : TOO_MANY_TIES;
    if (tie_count == TOO_MANY_TIES) {
        buffer->refined.count = k;
        buffer->radius = buffer->dropped_distance = buffer->kth_distance;
        buffer->kth_index = buffer->refined.indices[k - 1];
    } else {
        buffer->refined.count = k + tie_count;
        buffer->radius = compute_tie_radius(buffer->kth_distance);
        buffer->kth_index = NO_KTH_INDEX;
    }
    double threshold =
        tk_compute_outer_threshold(&buffer->metric, buffer->index->spec.metric, buffer->radius);
    buffer->threshold = MIN(buffer->threshold, threshold);
}

/* Lowers the threshold and shrinks `pending`. Call when its size reaches `prune_count`. */
static void prune_candidates(CandidateBuffer *buffer) {
    int64_t k = buffer->k;
    if (k) {
        double kth_bound = bound_kth_smallest(buffer->pending.values, buffer->pending.count, k);
        double threshold = add_safety_margin(&buffer->metric, kth_bound);
        buffer->threshold = MIN(buffer->threshold, threshold);
        buffer->cost += 4 * buffer->pending.count;
        filter_pairs(&buffer->pending, buffer->threshold);
    }
    if (!k || buffer->pending.count > get_tie_limit(k) || buffer->kth_distance < INFINITY)
        refine_and_shrink_radius(buffer);
    /* Pruning more often keeps the threshold tighter, but costs a pass over `pending` each time. */
    if (k) buffer->prune_count = MAX(k, buffer->pending.count + k / 2 + 1);
}

/* Adds the points within the threshold among the positions [begin, end) of a column-major index. */
INLINE void scan_positions(CandidateBuffer *buffer, int64_t begin, int64_t end) {
    buffer->cost += (end - begin + 32) * (buffer->index->dimension + 2) * (8 + LANES) / (8 * LANES);
    for (int64_t position = begin; position < end; position += BLOCK_SIZE) {
        DoubleVector reduced[BLOCK_VECTORS];
        compute_block_distances(&buffer->metric, buffer->index, buffer->query, position, reduced);
        unsigned selected = find_values_within(reduced, BLOCK_VECTORS, buffer->threshold) &
                            make_low_bits(end - position);
        if (!selected) continue;
        PairList pending = buffer->pending;
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++)
            append_pairs(&pending, reduced[i], make_sequence(position + i * LANES),
                         selected >> (i * LANES) & ALL_LANES);
        buffer->pending.count = pending.count;
        if (pending.count >= buffer->prune_count) prune_candidates(buffer);
    }
}

/* Adds the ties of the k-th neighbor to `job`, if there are any. */
static void write_ties(CandidateBuffer *buffer, tk_search_job *job) {
    PairList ties = filter_ties(buffer);
    if (!ties.count) return;
    sort_smallest(ties, ties.count, buffer->scratch);
    tk_add_tied_row(job, buffer->query_index, ties.values, ties.indices, ties.count);
    buffer->cost += 20 * ties.count + 100;
}

/* Copies the first k of `refined`, which must be sorted, to the job's output, and adds their ties.
 * There are fewer than k only if the query has changed since an earlier pass over it. */
INLINE void write_neighbors(CandidateBuffer *buffer, tk_search_job *job) {
    if (buffer->refined.count < buffer->k) {
        report_job_error(job, TK_INPUT_CHANGED);
        return;
    }
    int64_t offset = get_output_offset(job, buffer->query_index);
    for (int64_t i = 0; i < buffer->k; i++) {
        job->distances[offset + i] = buffer->refined.values[i];
        job->indices[offset + i] = buffer->refined.indices[i];
    }
    buffer->cost += 20 * buffer->k + 100;
    if (buffer->include_ties &&
        (buffer->refined.count > buffer->k || buffer->dropped_distance < INFINITY))
        write_ties(buffer, job);
}

/* Writes the query's count. Caches its neighbors if `refined` has them all and they fit. */
static void write_count(CandidateBuffer *buffer, tk_search_job *job) {
    tk_result_cache *cache = &job->cache;
    job->counts[buffer->query_index] = buffer->neighbor_count;
    if (!cache->capacity) return;
    int64_t offset = cache->capacity + 1;
    if (buffer->max_cached_count >= 0)
        offset = __atomic_fetch_add(&cache->size, buffer->neighbor_count, __ATOMIC_RELAXED);
    cache->offsets[buffer->query_index] =
        offset + buffer->neighbor_count <= cache->capacity ? offset : -1;
    if (cache->offsets[buffer->query_index] < 0) return;
    PairList *refined = &buffer->refined;
    sort_smallest(*refined, buffer->neighbor_count, buffer->scratch);
    memcpy(cache->distances + offset, refined->values, buffer->neighbor_count * sizeof(double));
    memcpy(cache->indices + offset, refined->indices, buffer->neighbor_count * sizeof(int64_t));
}

/* Fills `refined` as a search would for a query that is at a common distance from every point. */
static void list_equidistant_points(CandidateBuffer *buffer, const tk_search_job *job) {
    bool is_within = buffer->common_distance <= get_query_radius(job, buffer->query_index);
    int64_t count = is_within ? buffer->index->point_count : 0;
    buffer->neighbor_count = count;
    if (count > buffer->max_cached_count) buffer->max_cached_count = -1;
    int64_t capacity = buffer->k ? get_max_row_length(buffer) : MAX(buffer->max_cached_count, 0);
    buffer->refined.count = MIN(count, capacity);
    for (int64_t i = 0; i < buffer->refined.count; i++) {
        buffer->refined.values[i] = buffer->common_distance;
        buffer->refined.indices[i] = i;
    }
}

/* Refines the remaining candidates, and writes the query's result to `job`. */
INLINE void finish_query(CandidateBuffer *buffer, tk_search_job *job) {
    if (buffer->common_distance == NO_COMMON_DISTANCE)
        refine_candidates(buffer);
    else
        list_equidistant_points(buffer, job);
    if (job->mode == TK_RADIUS_COUNT) {
        write_count(buffer, job);
    } else {
        sort_smallest(buffer->refined, buffer->k, buffer->scratch);
        write_neighbors(buffer, job);
    }
}
