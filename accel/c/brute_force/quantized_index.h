/* The SIMD part of building the codes of a TK_QUANTIZED_SCAN index. The rest is in codes.c. */

/* Returns the number of 32-bit words of a point's codes: one per group of four axes. */
INLINE int64_t get_group_count(const tk_index *index) { return (index->dimension + 3) / 4; }

/* Allocates the arrays of Euclidean codes and chooses centers. Returns 0 or OUT_OF_MEMORY. */
static int init_euclidean_codes(const tk_index *index, tk_codes *codes, int64_t panel_count) {
    codes->panels = ALLOCATE(PanelMetadata, panel_count);
    if (!codes->panels) return OUT_OF_MEMORY;
    memset(&codes->panels[panel_count - 1], 0, sizeof(PanelMetadata));
    return choose_centers(index, codes);
}

/* Implements tk_create_codes. A scan reads whole tiles, so the last panel must be initialized. */
static tk_codes *create_codes(const tk_index *index, int is_binary) {
    tk_codes *codes = ALLOCATE(tk_codes, 1);
    if (!codes) return NULL;
    int type = is_binary ? BIT_CODES : index->spec.p == 1 ? MANHATTAN_CODES : EUCLIDEAN_CODES;
    int64_t panel_count = (index->point_count + PANEL_SIZE - 1) / PANEL_SIZE;
    int64_t bytes_per_panel = type == EUCLIDEAN_CODES
                                  ? 4 * PANEL_SIZE * get_group_count(index)
                                  : 8 * PANEL_SIZE * get_word_count(type, index->dimension);
    *codes = (tk_codes){.type = type, .words = tk_allocate(panel_count * bytes_per_panel)};
    int status = type == EUCLIDEAN_CODES ? init_euclidean_codes(index, codes, panel_count)
                                         : init_byte_codes(index, codes);
    if (!codes->words || status < 0) {
        tk_free_codes(codes);
        return NULL;
    }
    memset((char *)codes->words + (panel_count - 1) * bytes_per_panel, 0, bytes_per_panel);
    return codes;
}

/* Stores the codes of the point at `position`, and its terms in the test of quantized_tile.h. */
INLINE void store_codes(tk_codes *codes, int64_t group_count, int64_t position,
                        QuantizedVector point, const int8_t *point_codes) {
    int64_t panel_index = position / PANEL_SIZE, slot = position % PANEL_SIZE;
    uint32_t *words = (uint32_t *)codes->words + panel_index * group_count * PANEL_SIZE + slot;
    for (int64_t group = 0; group < group_count; group++) {
        uint32_t word;
        memcpy(&word, point_codes + 4 * group, sizeof word);
        words[group * PANEL_SIZE] = word ^ 0x01010101u * CODE_OFFSET; /* adds it to each byte */
    }
    PanelMetadata *panel = &codes->panels[panel_index];
    double squared_norm = compute_squared_norm(point);
    panel->step[slot] = point.step;
    panel->error[slot] = point.error;
    panel->norm[slot] = (float)sqrt(squared_norm);
    panel->bias[slot] = (float)(squared_norm * (1 - FLOAT_MARGIN) -
                                (double)point.error * point.error * (1 + FLOAT_MARGIN));
}

/* Implements tk_quantize_points. */
static int quantize_points(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end) {
    if (codes->type != EUCLIDEAN_CODES) return encode_byte_codes(index, codes, begin, end);
    enum { PREFETCH_DISTANCE = 4 }; /* in rows */
    int64_t dimension = index->dimension, padded_dimension = ROUND_UP(dimension, PADDING);
    int64_t bytes_per_row = dimension * get_element_size(index->rows.type);
    float *scratch = ALLOCATE(float, 2 * padded_dimension);
    if (!scratch) return OUT_OF_MEMORY;
    int8_t *point_codes = (int8_t *)(scratch + padded_dimension);
    for (int64_t position = begin, cluster = 0; position < end; position++) {
        while (position >= codes->clusters[cluster].end) cluster++;
        int64_t next_index = get_point_index(codes, MIN(position + PREFETCH_DISTANCE, end - 1));
        for (int64_t byte = 0; byte < bytes_per_row; byte += 64)
            __builtin_prefetch(get_row_address(index->rows, next_index) + byte);
        QuantizedVector point =
            quantize_row(index->rows, index->divisors, get_point_index(codes, position),
                         codes->centers + cluster * dimension, index->scale_factor, MAX_POINT_CODE,
                         scratch, point_codes);
        store_codes(codes, get_group_count(index), position, point, point_codes);
    }
    tk_free(scratch);
    return 0;
}
