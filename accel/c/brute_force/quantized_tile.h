/* The Euclidean test of quantized points against quantized queries. Like a matrix multiplication,
 * it computes dot products in register tiles of TILE_QUERIES queries by TILE_POINTS points.
 *
 * Let x' and q' be the quantized point and query, and e and E their errors. By the triangle
 * inequality, |x - q| is within e of |x' - q|. There are two ways to bound the latter:
 *
 *     |x' - q|   is within E        of the root of   |x'|² + |q'|² - 2 x'·q',
 *     |x' - q|²  is within 2 E |x'| of               |x'|² + |q|²  - 2 x'·q',
 *
 * the second because x'·q - x'·q' = x'·(q - q'), by the Cauchy-Schwarz inequality. The first is
 * tighter when the neighbors are nearer to the query than to the center. The second is tighter
 * otherwise, and by far if the query is distant from the data. QueryError expresses both. With
 * R = search_radius + radial, the point is outside the search radius if
 *
 *     (|x'|² - e²) - 2 R e - 2 projected |x'| - 2 x'·q'  >  R² - squared_norm.
 *      `- bias -'                                           `-- threshold --'
 */

typedef struct {
    double squared_norm, radial, projected; /* (|q'|², E, 0) or (|q|², 0, E) */
} QueryError;

/* This exceeds the relative error of `squared_norm`, and of a few operations on it in doubles. */
#define SQUARED_NORM_MARGIN 0x1p-34

/* A query's state while one cluster is scanned. */
typedef struct {
    BoundedQuery *query;
    QuantizedVector quantized;
    double center_distance; /* |q| */
    QueryError error;
} TileRow;

/* The queries' terms in the test are stored contiguously. */
typedef struct {
    float dot_factors[TILE_QUERIES];          /* -2 step */
    float error_factors[TILE_QUERIES];        /* -2 R */
    float norm_factors[TILE_QUERIES];         /* -2 projected */
    float thresholds[TILE_QUERIES];           /* NaN, which no point passes, in an unused row */
    int32_t offset_corrections[TILE_QUERIES]; /* these cancel CODE_OFFSET in the dot products */
    int32_t active_count;   /* the groups of four axes in which some query has a nonzero code */
    int32_t *active_groups; /* [active_count] */
    int32_t *code_words;    /* [active_count][TILE_QUERIES] */
    unsigned used_rows;     /* one bit per row */
    TileRow rows[TILE_QUERIES];
} QueryTile;

/* Chooses the bound of `row` of `tile`, and updates the terms that depend on its search radius. A
 * radius whose square could overflow a float disables pruning. */
static void update_tile_threshold(QueryTile *tile, int row_index) {
    TileRow *row = &tile->rows[row_index];
    double search_radius = row->query->search_radius, error = row->quantized.error;
    double center_distance = row->center_distance;
    /* A zero `radial` could give NaN, as the factor of a point's infinite error. */
    row->error = search_radius > 0.75 * center_distance && error < INFINITY
                     ? (QueryError){center_distance * center_distance, ABSOLUTE_ERROR_MARGIN, error}
                     : (QueryError){compute_squared_norm(row->quantized), error, 0};
    double radius = search_radius + row->error.radial;
    double threshold = radius * radius - row->error.squared_norm * (1 - SQUARED_NORM_MARGIN);
    bool is_bounded = radius < MAX_FLOAT_DISTANCE;
    tile->error_factors[row_index] = is_bounded ? (float)(-2 * radius * (1 + FLOAT_MARGIN)) : -1;
    tile->thresholds[row_index] =
        is_bounded ? (float)(threshold + FLOAT_MARGIN * fabs(threshold)) : INFINITY;
    /* The margin on 2 x'·q' is also taken here, as 2 |x'| |q'| <= 2 |x'| (|q| + E). */
    double dot_margin = error < INFINITY ? FLOAT_MARGIN * (center_distance + 2 * error) : 0;
    tile->norm_factors[row_index] = (float)(-2 * (row->error.projected + dot_margin));
}

/* Quantizes the queries of the first `row_count` rows of `tile` around `center`, and sets its other
 * fields. `codes` is scratch for one query. */
static void begin_tile(QueryTile *tile, int row_count, const double *center, int8_t *codes) {
    const tk_index *index = tile->rows[0].query->buffer.index;
    int64_t group_count = get_group_count(index);
    tile->used_rows = (unsigned)make_low_bits(row_count);
    for (int i = 0; i < TILE_QUERIES; i++) {
        TileRow *row = &tile->rows[i];
        if (i < row_count) {
            const CandidateBuffer *buffer = &row->query->buffer;
            tk_matrix query = {buffer->query, 1, index->dimension, 'd'};
            row->quantized = quantize_row(query, NULL, 0, center, index->scale_factor,
                                          MAX_QUERY_CODE, (float *)buffer->row_buffer, codes);
        } else {
            *row = row[-1];
        }
        tile->dot_factors[i] = -2 * row->quantized.step;
        tile->offset_corrections[i] = -CODE_OFFSET * row->quantized.code_sum;
        update_tile_threshold(tile, i);
        if (i >= row_count) tile->thresholds[i] = NAN;
        for (int64_t group = 0; group < group_count; group++)
            memcpy(&tile->code_words[group * TILE_QUERIES + i], codes + 4 * group, 4);
    }
    /* Remove the groups whose codes are zero in every query, which are common in sparse data. */
    tile->active_count = 0;
    for (int32_t group = 0; group < group_count; group++) {
        int32_t combined_bits = 0;
        int32_t *compacted_words = tile->code_words + tile->active_count * TILE_QUERIES;
        for (int i = 0; i < TILE_QUERIES; i++) {
            compacted_words[i] = tile->code_words[group * TILE_QUERIES + i];
            combined_bits |= compacted_words[i];
        }
        tile->active_groups[tile->active_count] = group;
        tile->active_count += combined_bits != 0;
    }
}

enum { TILE_POINTS = TILE_VECTORS * FLOAT_LANES };

typedef int32_t TileProducts[TILE_QUERIES][TILE_POINTS];

/* Returns the left side of the test for one `row` of `tile`, and the FLOAT_LANES points of `panel`
 * from `slot` on, with which it has the `dot_products`. */
INLINE FloatVector compute_scores(const PanelMetadata *panel, int64_t slot, const QueryTile *tile,
                                  int row, Int32Vector dot_products) {
    FloatVector products =
        __builtin_convertvector(dot_products, FloatVector) * load_floats(panel->step + slot);
    FloatVector scores =
        multiply_add_floats(broadcast_float(tile->error_factors[row]),
                            load_floats(panel->error + slot), load_floats(panel->bias + slot));
    scores = multiply_add_floats(broadcast_float(tile->norm_factors[row]),
                                 load_floats(panel->norm + slot), scores);
    return multiply_add_floats(broadcast_float(tile->dot_factors[row]), products, scores);
}

/* Writes the dot products of the TILE_POINTS points from `position` on with the first `row_count`
 * rows of `tile`. Returns one bit for each row that has a point within its search radius. */
INLINE unsigned test_tile(const tk_codes *codes, int64_t group_count, uint64_t position,
                          const QueryTile *tile, int row_count, TileProducts dot_products) {
    const uint32_t *words = (const uint32_t *)codes->words +
                            position / PANEL_SIZE * group_count * PANEL_SIZE +
                            position % PANEL_SIZE;
    Int32Vector sums[TILE_QUERIES][TILE_VECTORS];
    UNROLLED for (int row = 0; row < row_count; row++)
        UNROLLED for (int column = 0; column < TILE_VECTORS; column++)
            sums[row][column] = broadcast_int32(tile->offset_corrections[row]);
    for (int64_t i = 0; i < tile->active_count; i++) {
        const uint32_t *point_words = words + tile->active_groups[i] * PANEL_SIZE;
        const int32_t *query_words = tile->code_words + i * TILE_QUERIES;
        UNROLLED for (int row = 0; row < row_count; row++)
            UNROLLED for (int column = 0; column < TILE_VECTORS; column++)
                sums[row][column] = add_dot_products(
                    sums[row][column], load_int32s(point_words + column * FLOAT_LANES),
                    query_words[row]);
    }

    const PanelMetadata *panel = &codes->panels[position / PANEL_SIZE];
    unsigned nonempty_rows = 0;
    UNROLLED for (int row = 0; row < row_count; row++) {
        FloatVector min_scores = {0};
        UNROLLED for (int column = 0; column < TILE_VECTORS; column++) {
            int64_t slot = position % PANEL_SIZE + column * FLOAT_LANES;
            FloatVector scores = compute_scores(panel, slot, tile, row, sums[row][column]);
            min_scores = column ? select_min_floats(min_scores, scores) : scores;
            store_vector(dot_products[row] + column * FLOAT_LANES, (DoubleVector)sums[row][column]);
        }
        unsigned passed = get_less_equal_bits(min_scores, broadcast_float(tile->thresholds[row]));
        nonempty_rows |= (unsigned)(passed != 0) << row;
    }
    return nonempty_rows;
}

/* Of the points from `position` on whose bits are set in `eligible`, adds those that pass the test
 * for one row of `tile` as candidates of its query. */
INLINE void add_quantized_candidates(const tk_codes *codes, const QueryTile *tile, int row_index,
                                     uint64_t position, uint64_t eligible,
                                     const int32_t dot_products[TILE_POINTS]) {
    const PanelMetadata *panel = &codes->panels[position / PANEL_SIZE];
    FloatVector threshold = broadcast_float(tile->thresholds[row_index]);
    uint64_t selected = 0;
    UNROLLED for (int i = 0; i < TILE_POINTS; i += FLOAT_LANES) {
        FloatVector scores = compute_scores(panel, position % PANEL_SIZE + i, tile, row_index,
                                            load_int32s(dot_products + i));
        selected |= (uint64_t)get_less_equal_bits(scores, threshold) << i;
    }
    const TileRow *row = &tile->rows[row_index];
    QueryError error = row->error;
    for (selected &= eligible; selected; selected &= selected - 1) {
        int i = __builtin_ctzll(selected), slot = (int)(position % PANEL_SIZE) + i;
        double norm = panel->norm[slot], radial_error = error.radial + panel->error[slot];
        double square = norm * norm + error.squared_norm -
                        2.0 * row->quantized.step * panel->step[slot] * dot_products[i];
        /* `norm` is rounded to a float, so its square has a relative error of 2^-23. */
        double square_error = (2 * error.projected + 0x1p-22 * norm) * norm +
                              SQUARED_NORM_MARGIN * error.squared_norm;
        add_candidate(row->query, get_point_index(codes, position + i),
                      sqrt(MAX(square - square_error, 0)) - radial_error,
                      sqrt(MAX(square + square_error, 0)) + radial_error);
    }
}
