/* The scan that prunes with codes, one cluster at a time. Each query first scans the cluster of its
 * nearest center, which usually leaves a search radius that excludes the other clusters whole. */

/* A larger batch reads the points' codes less often, but its queries occupy more cache. */
enum { MAX_TILES_PER_BATCH = 32, MAX_BATCH_SIZE = MAX_TILES_PER_BATCH * TILE_QUERIES };

typedef struct {
    const tk_index *index;
    const tk_codes *codes;
    BoundedQuery *queries;
    int64_t query_count;
    int64_t copy_count;       /* the most copies of one point that any query needs */
    ScanBudget *budget;
    double *center_distances; /* [query][cluster], scaled */
    int32_t *words;           /* the tiles' arrays, followed by the codes of one query */
    uint8_t nearest_clusters[MAX_BATCH_SIZE];
    QueryTile tiles[MAX_TILES_PER_BATCH];
} QuantizedScan;

INLINE int64_t get_words_per_tile(const tk_index *index) {
    return get_group_count(index) * (1 + TILE_QUERIES);
}

/* Returns how many copies of any one row a query needs to see. Counting needs all, and so does an
 * embedding, in which equal rows may stand for different points. */
INLINE int64_t get_copy_count(const CandidateBuffer *buffer) {
    const tk_index *index = buffer->index;
    return buffer->k && !index->exact_points ? get_max_row_length(buffer) : index->point_count;
}

/* Computes the distances from query `i` to the centers, and sets its other fields in `scan`. */
static void begin_quantized_query(QuantizedScan *scan, int64_t i) {
    const tk_index *index = scan->index;
    const CandidateBuffer *buffer = &scan->queries[i].buffer;
    tk_matrix centers = get_centers(scan->codes, index->dimension);
    double *distances = scan->center_distances + i * centers.row_count;
    compute_all_row_distances(SUM_OF_SQUARES, centers, buffer->query, distances);
    int64_t nearest = 0;
    for (int64_t j = 0; j < centers.row_count; j++) {
        const double *center = scan->codes->centers + j * index->dimension;
        double distance =
            is_safe_sum(distances[j])
                ? sqrt(distances[j])
                : tk_compute_minkowski_distance(2, buffer->query, center, 1, index->dimension);
        distances[j] = distance * index->scale_factor;
        if (distances[j] < distances[nearest]) nearest = j;
    }
    scan->nearest_clusters[i] = (uint8_t)nearest;
}

/* Fills tiles with the queries that need the cluster `j`: if `is_nearest`, those whose nearest
 * cluster it is, and otherwise the rest. Returns the number of tiles. */
static int64_t begin_cluster(QuantizedScan *scan, int64_t j, bool is_nearest) {
    const tk_codes *codes = scan->codes;
    int64_t count = 0, words_per_tile = get_words_per_tile(scan->index);
    for (int64_t i = 0; i < scan->query_count; i++) {
        BoundedQuery *query = &scan->queries[i];
        if ((scan->nearest_clusters[i] == j) != is_nearest || query->is_abandoned) continue;
        /* By the triangle inequality, no point of the cluster is nearer than `lower_bound`. */
        double center_distance = scan->center_distances[i * codes->cluster_count + j];
        double lower_bound =
            center_distance * (1 - SQUARED_NORM_MARGIN) - codes->clusters[j].radius;
        if (lower_bound > query->search_radius) continue;
        scan->tiles[count / TILE_QUERIES].rows[count % TILE_QUERIES] =
            (TileRow){.query = query, .center_distance = center_distance};
        count++;
    }
    int64_t tile_count = (count + TILE_QUERIES - 1) / TILE_QUERIES;
    for (int64_t i = 0; i < tile_count; i++) {
        QueryTile *tile = &scan->tiles[i];
        tile->active_groups = scan->words + i * words_per_tile;
        tile->code_words = tile->active_groups + get_group_count(scan->index);
        begin_tile(tile, (int)MIN(TILE_QUERIES, count - i * TILE_QUERIES),
                   codes->centers + j * scan->index->dimension,
                   (int8_t *)(scan->words + tile_count * words_per_tile));
    }
    return tile_count;
}

/* Calls add_quantized_candidates, and then prunes or abandons the query if that is due.
 * `scanned_count` points of the current cluster precede `position`. */
static void update_tile_row(QuantizedScan *scan, QueryTile *tile, int row, int64_t position,
                            uint64_t eligible, const int32_t *dot_products, int64_t scanned_count) {
    BoundedQuery *query = tile->rows[row].query;
    add_quantized_candidates(scan->codes, tile, row, position, eligible, dot_products);
    if (query->candidates.count >= query->prune_count) {
        prune_by_bounds(query);
        update_tile_threshold(tile, row);
    }
    if (check_budget(scan->budget, query, scanned_count)) return;
    tile->thresholds[row] = NAN;
    tile->used_rows &= ~(1u << row);
}

/* Scans the cluster `j` for the queries that begin_cluster selects. */
static void scan_cluster(QuantizedScan *scan, int64_t j, bool is_nearest) {
    const tk_codes *codes = scan->codes;
    const Cluster *cluster = &codes->clusters[j];
    int64_t begin = cluster->begin;
    int64_t end = MIN(cluster->end, cluster->duplicates_begin + scan->copy_count);
    if (begin == end) return;
    int64_t group_count = get_group_count(scan->index);
    QueryTile *tiles_end = scan->tiles + begin_cluster(scan, j, is_nearest);
    if (tiles_end == scan->tiles) return;
    for (int64_t position = begin - begin % TILE_POINTS; position < end; position += TILE_POINTS) {
        uint64_t in_cluster =
            make_low_bits(end - position) & ~make_low_bits(MAX(begin - position, 0));
        for (QueryTile *tile = scan->tiles; tile < tiles_end; tile++) {
            TileProducts dot_products;
            unsigned rows = 0; /* A constant row count specializes the inlined kernel. */
            if (tile->used_rows > 1)
                rows = test_tile(codes, group_count, position, tile, TILE_QUERIES, dot_products);
            else if (tile->used_rows)
                rows = test_tile(codes, group_count, position, tile, 1, dot_products);
            for (; rows; rows &= rows - 1) {
                int row = __builtin_ctz(rows);
                update_tile_row(scan, tile, row, position, in_cluster, dot_products[row],
                                position - begin);
            }
        }
    }
    for (QueryTile *tile = scan->tiles; tile < tiles_end; tile++) {
        for (unsigned rows = tile->used_rows; rows; rows &= rows - 1) {
            BoundedQuery *query = tile->rows[__builtin_ctz(rows)].query;
            query->max_cost += scan->budget->point_cost * (end - begin);
            if (is_nearest && codes->cluster_count > 1) prune_by_bounds(query);
        }
    }
}

/* Scans the codes for `count` queries, at most MAX_BATCH_SIZE, except those that it abandons.
 * Returns 0 or OUT_OF_MEMORY. */
static int scan_codes(const tk_index *index, const tk_codes *codes, BoundedQuery *queries,
                      int64_t count, ScanBudget *budget) {
    int64_t distance_count = count * codes->cluster_count + ROW_GROUP_SIZE;
    int64_t word_count = (count / TILE_QUERIES + 2) * get_words_per_tile(index) + PADDING;
    double *workspace = ALLOCATE(double, distance_count + word_count / 2);
    if (!workspace) return OUT_OF_MEMORY;
    QuantizedScan scan; /* An initializer would also clear the tiles, which slows single queries. */
    scan.index = index;
    scan.codes = codes;
    scan.queries = queries;
    scan.query_count = count;
    scan.copy_count = 0;
    scan.budget = budget;
    scan.center_distances = workspace;
    scan.words = (int32_t *)(workspace + distance_count);
    for (int64_t i = 0; i < count; i++) {
        begin_quantized_query(&scan, i);
        scan.copy_count = MAX(scan.copy_count, get_copy_count(&queries[i].buffer));
    }
    for (int64_t j = 0; j < codes->cluster_count; j++) scan_cluster(&scan, j, true);
    for (int64_t j = 0; j < codes->cluster_count; j++) scan_cluster(&scan, j, false);
    tk_free(workspace);
    return 0;
}
