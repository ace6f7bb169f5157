/* The KD-tree search for small k: a packet of nearby queries, one per lane, shares one traversal.
 *
 * A single query is latency-bound, because each traversal decision depends on the previous one. A
 * packet shares those decisions, and keeps each lane's nearest points sorted using only min and max
 * instructions. For that, an *entry* packs a point into one double: its reduced distance, with the
 * low bits replaced by its position. Entries therefore order points only approximately. For nearly
 * every query, that still yields a short list that provably contains its k nearest. A query with
 * too many near ties is repeated by search_one_query. */

/* An insertion costs O(k), so for a larger k the single-query search is faster. */
enum { MAX_PACKET_K = 32 };

/* Entries kept after the k-th. They hold its ties, or prove that it has none. */
enum { EXTRA_ENTRY_COUNT = 2 };

/* Reduced distances are clamped to this range, so that every entry is a finite, normal double. */
#define MIN_ENTRY 0x1p-899
#define MAX_ENTRY 0x1p1000

typedef struct {
    /* Must be first, for the cast in search_subtree_as_packet. During the traversal its threshold
     * is the maximum of `thresholds`; afterward it refines each lane in turn. */
    CandidateBuffer buffer;
    DoubleVector entries[MAX_PACKET_K + EXTRA_ENTRY_COUNT]; /* ascending in each lane */
    DoubleVector thresholds; /* a lane accepts only reduced distances below its threshold */
    Int64Vector leaves;      /* the leaf that contains each query */
    int64_t position_mask;   /* the bits of an entry that hold the position */
    int entry_count;
    bool has_ties;                 /* whether any lane of the last packet had a near tie */
    double *queries;               /* [axis][lane] */
    double *query_min, *query_max; /* their bounding box */
} QueryPacket;

/* Entries are approximate, so their squares may be summed with fused multiply-adds. Over 2^20 axes
 * that changes a reduced distance by a relative error under 2^-32. This margin covers that, and
 * TIE_MARGIN too. */
#define FMA_MARGIN 0x1p-29

/* Equals accumulate_axis, to within the error that FMA_MARGIN covers. */
INLINE DoubleVector accumulate_axis_fused(const QueryPacket *packet, int kind, DoubleVector reduced,
                                          DoubleVector difference) {
    if (kind == SUM_OF_SQUARES) return multiply_add(difference, difference, reduced);
    return accumulate_axis(kind, packet->buffer.metric.doubled_exponent, reduced, difference);
}

/* Returns for each lane a cutoff that the reduced distances of its k nearest are all below.
 *
 * Proof: each of the first k entries has a reduced distance of at most the k-th entry with all its
 * position bits set. The next double, times the safety factor, is strictly farther than all k. */
INLINE DoubleVector compute_cutoffs(const QueryPacket *packet) {
    Int64Vector kth_entry = (Int64Vector)packet->entries[packet->buffer.k - 1];
    DoubleVector kth_bound = (DoubleVector)((kth_entry | packet->position_mask) + 1);
    kth_bound = select_max(kth_bound, broadcast_double(packet->buffer.metric.error_floor));
    return kth_bound * packet->buffer.metric.safety_factor;
}

/* Sets each lane's threshold to the lower of its cutoff and its last entry. A point that is no
 * nearer than the last entry can be skipped: if it is below the cutoff then so is the last entry,
 * and search_one_query repeats the query. So ties cannot slow a packet down. */
INLINE void update_thresholds(QueryPacket *packet) {
    Int64Vector last_entry = (Int64Vector)packet->entries[packet->entry_count - 1];
    DoubleVector last_reduced = (DoubleVector)(last_entry & ~packet->position_mask);
    packet->thresholds =
        blend_lanes(compare_less(broadcast_double(MIN_ENTRY), last_reduced),
                    select_min(compute_cutoffs(packet), last_reduced), broadcast_double(0));
    packet->buffer.threshold = reduce_max(packet->thresholds);
}

/* Points whose reduced distances are all computed before any of them is inserted. */
enum { INSERT_BATCH_SIZE = 32 };

/* Inserts the point at first_position + i, for each bit i of `selected`. Each step keeps the
 * smaller of two entries and carries the larger to the next rank. Points are inserted in groups of
 * BLOCK_VECTORS; reduced[INSERT_BATCH_SIZE] must be infinite, and pads the last group. */
INLINE void insert_entries(QueryPacket *packet, const DoubleVector reduced[INSERT_BATCH_SIZE + 1],
                           uint64_t selected, int64_t first_position) {
    while (selected) {
        DoubleVector carried[BLOCK_VECTORS];
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++, selected &= selected - 1) {
            int offset = __builtin_ctzll(selected | 1ULL << INSERT_BATCH_SIZE);
            DoubleVector clamped =
                select_max(select_min(reduced[offset], broadcast_double(MAX_ENTRY)),
                           broadcast_double(MIN_ENTRY));
            carried[i] = (DoubleVector)(((Int64Vector)clamped & ~packet->position_mask) |
                                        (first_position + offset % INSERT_BATCH_SIZE));
        }
        for (int rank = 0; rank < packet->entry_count; rank++) {
            DoubleVector kept = packet->entries[rank];
            UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
                DoubleVector entry = carried[i];
                carried[i] = select_max(kept, entry);
                kept = select_min(kept, entry);
            }
            packet->entries[rank] = kept;
        }
    }
}

/* Points whose partial sums are held in registers at once. */
enum { REGISTER_POINT_COUNT = 8 };

/* Writes each lane's reduced distance to the REGISTER_POINT_COUNT points that start at `position`.
 * Returns one bit for each point that is below some lane's threshold. */
INLINE uint64_t compute_packet_distances(const QueryPacket *packet, int kind, int64_t position,
                                         DoubleVector *restrict output) {
    const tk_index *tree = packet->buffer.index;
    const double *column = tree->columns + position;
    DoubleVector reduced[REGISTER_POINT_COUNT] = {{0}};
    for (int64_t axis = 0; axis < tree->dimension; axis++, column += tree->column_stride) {
        DoubleVector queries = load_doubles(packet->queries + axis * LANES);
        UNROLLED for (int i = 0; i < REGISTER_POINT_COUNT; i++)
            reduced[i] = accumulate_axis_fused(packet, kind, reduced[i], queries - column[i]);
    }
    uint64_t selected = 0;
    UNROLLED for (int i = REGISTER_POINT_COUNT - 1; i >= 0; i--) {
        output[i] = reduced[i];
        selected =
            2 * selected + (get_mask_bits(compare_less(reduced[i], packet->thresholds)) != 0);
    }
    return selected;
}

/* Inserts the points of `leaf` that are below some lane's threshold. */
static void scan_leaf_as_packet(QueryPacket *packet, const Child *leaf) {
    int64_t end =
        get_search_end(leaf, packet->buffer.include_ties ? packet->entry_count : packet->buffer.k);
    packet->buffer.cost += (end - leaf->begin) * (packet->buffer.index->dimension + 2);
    for (int64_t first = leaf->begin; first < end; first += INSERT_BATCH_SIZE) {
        DoubleVector reduced[INSERT_BATCH_SIZE + 1];
        uint64_t selected = 0;
        WITH_CONSTANT_KIND(&packet->buffer.metric, {
            for (int64_t i = 0; i < MIN(INSERT_BATCH_SIZE, end - first); i += REGISTER_POINT_COUNT)
                selected |= compute_packet_distances(packet, kind, first + i, reduced + i) << i;
        })
        selected &= make_low_bits(end - first);
        if (!selected) continue;
        reduced[INSERT_BATCH_SIZE] = broadcast_double(INFINITY);
        insert_entries(packet, reduced, selected, first);
        update_thresholds(packet);
    }
}

/* Returns each lane's reduced distance to the box of one child of `node`. */
INLINE DoubleVector compute_lane_bounds(const QueryPacket *packet, int kind, int32_t node,
                                        int slot) {
    const double *box = get_boxes(packet->buffer.index, node) + slot;
    DoubleVector bounds = broadcast_double(0);
    for (int64_t axis = 0; axis < packet->buffer.index->dimension; axis++, box += 2 * FANOUT) {
        DoubleVector queries = load_doubles(packet->queries + axis * LANES);
        DoubleVector differences = compute_interval_distance(
            broadcast_double(box[0]), broadcast_double(box[FANOUT]), queries, queries);
        bounds = accumulate_axis_fused(packet, kind, bounds, differences);
    }
    return bounds;
}

/* Returns one bit for each lane whose query is in `leaf`. */
INLINE unsigned find_lanes_in_leaf(const QueryPacket *packet, int32_t leaf) {
    return get_mask_bits(compare_less_int64(packet->leaves ^ leaf, broadcast_int64(1)));
}

/* Writes the `lane_bounds` of the children in `slots`, and returns the slots that are below some
 * lane's threshold. Omits the queries' own leaves, which begin_packet has already scanned. */
INLINE unsigned filter_children_by_lane(const QueryPacket *packet, int32_t node, unsigned slots,
                                        DoubleVector lane_bounds[FANOUT]) {
    unsigned selected = 0;
    WITH_CONSTANT_KIND(&packet->buffer.metric, {
        for (; slots; slots &= slots - 1) {
            int slot = __builtin_ctz(slots);
            lane_bounds[slot] = compute_lane_bounds(packet, kind, node, slot);
            bool is_scanned = find_lanes_in_leaf(packet, node * FANOUT + slot);
            bool is_near = get_mask_bits(compare_less(lane_bounds[slot], packet->thresholds));
            selected |= (unsigned)(is_near & !is_scanned) << slot;
        }
    })
    return selected;
}

/* Prefetches the start of the data of `child`, so that several cache misses overlap. */
INLINE void prefetch_child(const tk_index *tree, const Child *child) {
    bool is_leaf = child->node <= 0;
    const double *coordinates =
        is_leaf ? tree->columns + child->begin : get_boxes(tree, child->node);
    for (int64_t axis = 0; axis < MIN(tree->dimension, 8); axis++) {
        for (int i = 0; i < 32; i += 8) __builtin_prefetch(coordinates + i);
        coordinates += is_leaf ? tree->column_stride : 2 * FANOUT;
    }
    const char *metadata = is_leaf ? (const char *)(tree->point_indices + child->begin)
                                   : (const char *)&tree->nodes[child->node];
    for (int byte = 0; byte <= 128; byte += 64) __builtin_prefetch(metadata + byte);
}

/* The packet form of search_subtree. It visits the children in slot order, because for a packet,
 * finding the nearest costs more than it saves. */
static void search_subtree_as_packet(CandidateBuffer *buffer, int32_t node, unsigned slots) {
    QueryPacket *packet = (QueryPacket *)buffer;
    const Child *children = buffer->index->nodes[node].children;
    DoubleVector box_bounds[NODE_VECTORS], lane_bounds[FANOUT];
    slots = filter_children(buffer, packet->query_min, packet->query_max, node, slots, box_bounds);
    slots = filter_children_by_lane(packet, node, slots, lane_bounds);
    for (unsigned remaining = slots; remaining; remaining &= remaining - 1)
        prefetch_child(buffer->index, &children[__builtin_ctz(remaining)]);
    for (; slots; slots &= slots - 1) {
        int slot = __builtin_ctz(slots);
        if (!get_mask_bits(compare_less(lane_bounds[slot], packet->thresholds))) continue;
        if (children[slot].node > 0)
            search_subtree_as_packet(buffer, children[slot].node, ALL_SLOTS);
        else
            scan_leaf_as_packet(packet, &children[slot]);
    }
}

/* Loads the `scheduled` queries, fills in their unknown leaves, and scans each leaf once. */
static void begin_packet(QueryPacket *packet, const tk_search_job *job,
                         tk_scheduled_query scheduled[LANES]) {
    CandidateBuffer *buffer = &packet->buffer;
    const tk_index *tree = buffer->index;
    buffer->metric = tree->reduced_metric;
    buffer->k = job->k;
    buffer->include_ties = job->include_ties;
    buffer->metric.safety_factor *= 1 + FMA_MARGIN;
    buffer->threshold = INFINITY;
    /* At k = 1 a second extra entry pays only among ties, which nearby queries tend to share. */
    bool needs_few_entries = buffer->k == 1 && !packet->has_ties;
    packet->entry_count = (int)buffer->k + (needs_few_entries ? 1 : EXTRA_ENTRY_COUNT);
    packet->position_mask = (int64_t)make_low_bits(64 - __builtin_clzll(tree->point_count));
    packet->thresholds = broadcast_double(INFINITY);
    for (int i = 0; i < packet->entry_count; i++) packet->entries[i] = broadcast_double(MAX_ENTRY);
    for (int lane = 0; lane < LANES; lane++) {
        const double *query =
            read_row(job->queries, scheduled[lane].query_index, buffer->query_buffer);
        for (int64_t axis = 0; axis < tree->dimension; axis++)
            packet->queries[axis * LANES + lane] = query[axis];
        if (scheduled[lane].leaf < 0) scheduled[lane].leaf = tk_find_leaf(tree, query);
        packet->leaves[lane] = scheduled[lane].leaf;
    }
    for (int64_t axis = 0; axis < tree->dimension; axis++) {
        packet->query_min[axis] = reduce_min(load_doubles(packet->queries + axis * LANES));
        packet->query_max[axis] = reduce_max(load_doubles(packet->queries + axis * LANES));
    }
    add_embedding_margin(buffer, packet->query_min, packet->query_max);
    for (int lane = 0; lane < LANES; lane++) {
        int first_lane_in_leaf = __builtin_ctz(find_lanes_in_leaf(packet, scheduled[lane].leaf));
        if (first_lane_in_leaf == lane)
            scan_leaf_as_packet(packet, get_child(tree, scheduled[lane].leaf));
    }
}

/* Insertion-sorts the entries of `lane` that are below `cutoff` into the buffer's refined list, by
 * exact (distance, index). Returns false if all are below it, as neighbors may then be missing. */
INLINE bool refine_lane(QueryPacket *packet, int lane, double cutoff) {
    PairList refined = packet->buffer.refined;
    for (int i = 0; i < packet->entry_count; i++) {
        int64_t entry;
        memcpy(&entry, (const double *)&packet->entries[i] + lane, sizeof entry);
        int64_t reduced_bits = entry & ~packet->position_mask;
        double reduced;
        memcpy(&reduced, &reduced_bits, sizeof reduced);
        if (reduced >= cutoff) {
            packet->buffer.refined.count = i;
            return true;
        }
        int64_t position = entry & packet->position_mask;
        int64_t point_index = packet->buffer.index->point_indices[position], rank = i;
        double distance = compute_exact_distance(&packet->buffer, position);
        for (; rank && distance <= refined.values[rank - 1]; rank--) {
            if (distance == refined.values[rank - 1] && point_index > refined.indices[rank - 1])
                break;
            refined.values[rank] = refined.values[rank - 1];
            refined.indices[rank] = refined.indices[rank - 1];
        }
        refined.values[rank] = distance;
        refined.indices[rank] = point_index;
    }
    return false;
}

/* Exact points are in their original order, so the neighbors' rows are scattered in memory. */
INLINE void prefetch_exact_points(const QueryPacket *packet) {
    for (int64_t i = 0, stride; i < packet->buffer.k; i++) {
        Int64Vector positions = (Int64Vector)packet->entries[i] & packet->position_mask;
        for (int lane = 0; lane < LANES; lane++)
            __builtin_prefetch(get_exact_point(packet->buffer.index, positions[lane], &stride));
    }
}

/* Runs the LANES queries of the job's schedule that start at `begin`, and writes their results. */
static void search_packet(QueryPacket *packet, tk_search_job *job, int64_t begin) {
    CandidateBuffer *buffer = &packet->buffer;
    tk_scheduled_query scheduled[LANES];
    for (int lane = 0; lane < LANES; lane++)
        scheduled[lane] = get_scheduled_query(job, begin + lane);
    begin_packet(packet, job, scheduled);
    search_ancestors(buffer, scheduled[LANES / 2].leaf, search_subtree_as_packet);
    if (job->exact_queries) prefetch_exact_points(packet);
    DoubleVector cutoffs = compute_cutoffs(packet);
    packet->has_ties = get_mask_bits(compare_less(packet->entries[buffer->k], cutoffs));
    for (int lane = 0; lane < LANES; lane++) {
        double cutoff = cutoffs[lane] < MAX_ENTRY ? cutoffs[lane] : INFINITY;
        int64_t query_index = scheduled[lane].query_index;
        set_query(buffer, job, query_index,
                  read_row(job->queries, query_index, buffer->query_buffer));
        if (refine_lane(packet, lane, cutoff))
            write_neighbors(buffer, job);
        else
            search_one_query(buffer, job, scheduled[lane], cutoff);
    }
}
