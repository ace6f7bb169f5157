/* The scan that prunes with byte codes. Each 64-bit lane holds eight bytes of one point, and sums
 * their differences from a query's. A tile has TILE_QUERIES queries and BYTE_TILE_POINTS points. */

enum { BYTE_TILE_POINTS = TILE_VECTORS * LANES };

typedef struct {
    const tk_codes *codes;
    BoundedQuery *queries;
    ScanBudget *budget;
    int64_t word_count;
    int64_t *query_words; /* [query][word] */
    ByteErrors errors[MAX_BATCH_SIZE];
    int64_t limits[MAX_BATCH_SIZE]; /* the smallest sum that is pruned; 0 for an unused query */
} ByteScan;

/* Sets the limit of query `i` from its search radius. */
static void update_byte_limit(ByteScan *scan, int64_t i) {
    const BoundedQuery *query = &scan->queries[i];
    double radius = query->search_radius / scan->codes->step + scan->errors[i].rounding +
                    scan->codes->max_rounding_error;
    double max_sum = query->buffer.metric.kind == SUM_OF_SQUARES ? radius * radius : radius;
    scan->limits[i] = query->is_abandoned ? 0 : (int64_t)MIN(max_sum, INT32_MAX) + 1;
}

/* Encodes query `i`, or abandons it if it has no such codes. `scratch` holds two padded rows. */
static void begin_byte_query(ByteScan *scan, int64_t i, float *scratch) {
    BoundedQuery *query = &scan->queries[i];
    const tk_index *index = query->buffer.index;
    tk_matrix row = {query->buffer.query, 1, index->dimension, 'd'};
    uint8_t *bytes = (uint8_t *)(scratch + ROUND_UP(index->dimension, PADDING));
    if (scan->codes->type == BIT_CODES) {
        query->is_abandoned = !encode_binary_row(row, 0, (uint8_t *)scratch, bytes);
        scan->errors[i] = (ByteErrors){0, 0};
    } else {
        scan->errors[i] =
            encode_manhattan_row(index, (float)scan->codes->step, row, 0, scratch, bytes);
    }
    memcpy(scan->query_words + i * scan->word_count, bytes, 8 * scan->word_count);
    update_byte_limit(scan, i);
}

/* Adds the points from `first_index` on whose `sums` are below the limit of query `i` as its
 * candidates, and then prunes or abandons it if that is due. */
static void add_byte_candidates(ByteScan *scan, int64_t i, int64_t first_index,
                                const int64_t sums[BYTE_TILE_POINTS]) {
    BoundedQuery *query = &scan->queries[i];
    const tk_codes *codes = scan->codes;
    uint64_t selected = 0;
    UNROLLED for (int j = 0; j < BYTE_TILE_POINTS; j += LANES) {
        Mask passed = compare_less_int64(load_int64s(sums + j), broadcast_int64(scan->limits[i]));
        selected |= (uint64_t)get_mask_bits(passed) << j;
    }
    selected &= make_low_bits(query->buffer.index->point_count - first_index);
    for (; selected; selected &= selected - 1) {
        int j = __builtin_ctzll(selected);
        ByteErrors errors = {0, 0};
        if (codes->byte_errors) errors = codes->byte_errors[first_index + j];
        double estimate = convert_to_distance(query->buffer.metric.kind, (double)sums[j]);
        add_candidate(query, first_index + j,
                      (estimate - errors.rounding - scan->errors[i].rounding) * codes->step,
                      (estimate + errors.total + scan->errors[i].total) * codes->step);
    }
    bool is_full = query->candidates.count >= query->prune_count;
    if (is_full) prune_by_bounds(query);
    if (!check_budget(scan->budget, query, first_index) || is_full) update_byte_limit(scan, i);
}

/* Tests the points from `first_index` on against `row_count` queries from `first_query` on. */
INLINE void scan_byte_tile(int type, ByteScan *scan, uint64_t first_index, int64_t first_query,
                           int row_count) {
    int64_t word_count = scan->word_count;
    const int64_t *words = (const int64_t *)scan->codes->words +
                           first_index / PANEL_SIZE * word_count * PANEL_SIZE +
                           first_index % PANEL_SIZE;
    const int64_t *query_words = scan->query_words + first_query * word_count;
    Int64Vector sums[TILE_QUERIES][TILE_VECTORS] = {{{0}}};
    for (int64_t word = 0; word < word_count; word++, words += PANEL_SIZE) {
        UNROLLED for (int row = 0; row < row_count; row++) {
            Int64Vector query = broadcast_int64(query_words[row * word_count + word]);
            UNROLLED for (int column = 0; column < TILE_VECTORS; column++) {
                Int64Vector points = load_int64s(words + column * LANES);
                sums[row][column] +=
                    type == BIT_CODES
                        ? sum_byte_differences(count_nibble_bits(points ^ query), (Int64Vector){0})
                        : sum_byte_differences(points, query);
            }
        }
    }
    int64_t results[TILE_QUERIES][BYTE_TILE_POINTS];
    unsigned nonempty_rows = 0;
    UNROLLED for (int row = 0; row < row_count; row++) {
        Int64Vector limit = broadcast_int64(scan->limits[first_query + row]);
        Mask passed = compare_less_int64(sums[row][0], limit);
        UNROLLED for (int column = 0; column < TILE_VECTORS; column++) {
            passed |= compare_less_int64(sums[row][column], limit);
            store_vector(results[row] + column * LANES, (DoubleVector)sums[row][column]);
        }
        nonempty_rows |= (unsigned)(get_mask_bits(passed) != 0) << row;
    }
    for (; nonempty_rows; nonempty_rows &= nonempty_rows - 1) {
        int row = __builtin_ctz(nonempty_rows);
        add_byte_candidates(scan, first_query + row, first_index, results[row]);
    }
}

/* Scans one panel, from `begin` to `end`, for the queries of the tile at `first_query`. Constant
 * arguments specialize the inlined kernel. */
static void scan_byte_panel(ByteScan *scan, int64_t begin, int64_t end, int64_t first_query) {
    int row_count = TILE_QUERIES;
    while (row_count && !scan->limits[first_query + row_count - 1]) row_count--;
    bool has_bits = scan->codes->type == BIT_CODES;
    for (int64_t i = begin; row_count && i < end; i += BYTE_TILE_POINTS) {
        if (row_count == 1)
            scan_byte_tile(scan->codes->type, scan, i, first_query, 1);
        else if (has_bits)
            scan_byte_tile(BIT_CODES, scan, i, first_query, TILE_QUERIES);
        else
            scan_byte_tile(MANHATTAN_CODES, scan, i, first_query, TILE_QUERIES);
    }
}

/* Like scan_codes, for byte codes. */
static int scan_byte_codes(const tk_index *index, const tk_codes *codes, BoundedQuery *queries,
                           int64_t count, ScanBudget *budget) {
    int64_t word_count = get_word_count(codes->type, index->dimension);
    int64_t padded_count = ROUND_UP(count, TILE_QUERIES);
    int64_t *words =
        ALLOCATE(int64_t, padded_count * word_count + ROUND_UP(index->dimension, PADDING));
    if (!words) return OUT_OF_MEMORY;
    memset(words, 0, padded_count * word_count * sizeof *words);
    ByteScan scan = {codes, queries, budget, word_count, .query_words = words};
    for (int64_t i = 0; i < count; i++)
        begin_byte_query(&scan, i, (float *)(words + padded_count * word_count));
    for (int64_t begin = 0; begin < index->point_count; begin += PANEL_SIZE)
        for (int64_t i = 0; i < count; i += TILE_QUERIES)
            scan_byte_panel(&scan, begin, MIN(begin + PANEL_SIZE, index->point_count), i);
    tk_free(words);
    return 0;
}
