/* The limit on the work of a scan with codes. On some data the codes cannot rank a query's
 * neighbors, and most points become candidates. The query is then *abandoned* to the float scan,
 * once its candidates have cost about as much as that scan would. */

typedef struct {
    double point_cost;  /* the float scan's cycles per query and point */
    double shared_cost; /* what the queries of a batch may still spend beyond their own limits */
} ScanBudget;

/* Returns the budget of a batch of `count` queries, and sets the `max_cost` of each. */
static ScanBudget begin_budget(const tk_index *index, BoundedQuery *queries, int64_t count) {
    double float_cost = estimate_scan_cost(TK_FLOAT_SCAN, index->point_count, index->dimension);
    int64_t cost_per_neighbor = 4 * estimate_evaluation_cost(index) + 1500; /* in any scan */
    for (int64_t i = 0; i < count; i++) {
        int64_t neighbor_count = MAX(queries[i].buffer.k, queries[i].buffer.max_cached_count);
        /* Most candidates are found early, so a part of the limit is available from the start. */
        queries[i].max_cost = (neighbor_count + 8) * cost_per_neighbor + float_cost / 4;
    }
    /* The first query to be abandoned incurs the cost of a whole tile of the float scan. */
    return (ScanBudget){float_cost / index->point_count, float_cost * FLOAT_TILE_QUERIES};
}

/* Returns whether `query` is within its budget, and abandons it if not. `scanned_count` points were
 * scanned since its `max_cost` was last raised. */
INLINE bool check_budget(ScanBudget *budget, BoundedQuery *query, int64_t scanned_count) {
    double excess = query->buffer.cost - query->max_cost - budget->point_cost * scanned_count;
    if (excess <= 0) return true;
    query->max_cost += excess;
    budget->shared_cost -= excess;
    query->is_abandoned = budget->shared_cost < 0;
    return !query->is_abandoned;
}
