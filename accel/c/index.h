/* The memory layout of a tk_index.
 *
 * A brute-force index and a KD-tree store their points in column-major order. A SIMD vector then
 * holds one coordinate of several points, and each lane does exactly the scalar loop's arithmetic:
 *
 *     columns   x0 x1 x2 x3 x4 x5 ...      A point's *position* is its offset in a column. Its
 *               y0 y1 y2 y3 y4 y5 ...      *index* is its row in the caller's matrix.
 *
 * A KD-tree permutes the points so that every subtree is a contiguous range of positions. It is
 * built by binary splits, like the textbook tree, but those are used only to find the leaf that
 * contains a query. For searching, they are grouped into nodes of up to FANOUT children, each with
 * a tight bounding box, so that one SIMD operation tests several children:
 *
 *          split                  node [ A | B | C | D | ... ]
 *         /     \                 min x   .   .   .   .
 *     split     split    ==>      max x   .   .   .   .
 *     /   \     /   \             min y   .   .   .   .
 *    A     B   C     D            max y   .   .   .   .
 *
 * A *child id* is node * FANOUT + slot. The leaves in twinknn.h are child ids.
 *
 * A float scan and a quantized scan store their points in row-major order, in the caller's element
 * type. A quantized scan may later get codes: an 8-bit approximation of each point. Euclidean codes
 * approximate its offset from the center of its cluster, and have positions of their own:
 *
 *     |  cluster 0: other points  | copies of its center |  cluster 1: other points  | ...
 *     begin                       duplicates_begin       end */
#ifndef TK_INDEX_H
#define TK_INDEX_H

#include "metrics/bounds.h"

enum {
    PADDING = 32,    /* doubles that the widest kernel may read or write past the end of an array */
    FANOUT = 8,      /* the maximum number of children of a node */
    PANEL_SIZE = 64, /* points whose quantized codes are interleaved in memory */
    MAX_CLUSTER_COUNT = 64, /* a power of two; more clusters take longer to assign points to */
};

typedef struct {
    double value; /* a query whose coordinate is at most this follows links[0] */
    int32_t axis;
    int32_t links[2]; /* the index of another split; or, if negative, ~(child id) of a leaf */
    int32_t middle;   /* the first position of the second half */
} Split;

/* A duplicate leaf holds any number of copies of one point, in ascending order of index. */
enum { LEAF = 0, DUPLICATE_LEAF = -1 };

typedef struct {
    int32_t begin, end; /* positions */
    int32_t min_index;  /* the lowest point index in the subtree */
    int32_t node;       /* positive, because the root is not a child; or LEAF or DUPLICATE_LEAF */
} Child;

typedef struct {
    Child children[FANOUT];
    int32_t child_count;
    int32_t child_id; /* of this node in its parent, or -1 for the root */
} Node;

/* The terms of a panel's points in the test of brute_force/quantized_tile.h. */
typedef struct {
    float bias[PANEL_SIZE], step[PANEL_SIZE], error[PANEL_SIZE], norm[PANEL_SIZE];
} PanelMetadata;

typedef struct {
    int32_t begin, duplicates_begin, end; /* the duplicates are in ascending order of index */
    double radius; /* an upper bound on its points' scaled distances from its center */
} Cluster;

/* See brute_force/byte_codes.h. */
typedef struct {
    float rounding, total;
} ByteErrors;

struct tk_codes {
    enum { EUCLIDEAN_CODES, MANHATTAN_CODES, BIT_CODES } type;
    void *words; /* [panel][word][point]; a word has 4 bytes for EUCLIDEAN_CODES, and otherwise 8 */
    int64_t max_k;

    /* EUCLIDEAN_CODES */
    int64_t cluster_count;
    Cluster clusters[MAX_CLUSTER_COUNT];
    double *centers;        /* [cluster][axis] */
    uint8_t *labels;        /* by index, during the build: 2 * cluster, plus 1 for a duplicate */
    int32_t *point_indices; /* by position; NULL if the points need no sorting */
    PanelMetadata *panels;

    /* MANHATTAN_CODES and BIT_CODES, whose positions are the indices */
    double step;             /* the scaled distance of a difference of 1 */
    ByteErrors *byte_errors; /* NULL for BIT_CODES */
    float max_rounding_error;
};

struct tk_index {
    int kind;
    int64_t point_count, dimension;
    tk_distance_spec spec;
    ReducedMetric reduced_metric;
    const double *exact_points; /* NULL, or by index; see tk_set_exact_points */
    double embedding_tolerance;

    /* TK_BRUTE_FORCE and TK_KD_TREE */
    double *columns;
    int64_t column_stride;

    /* TK_KD_TREE */
    int32_t *point_indices; /* by position */
    Split *splits;
    Node *nodes;
    double *boxes; /* [node][axis][min, max][slot] */
    int32_t root_link, node_count, leaf_size;
    bool cycle_axes;

    /* TK_FLOAT_SCAN and TK_QUANTIZED_SCAN */
    tk_matrix rows;
    const double *divisors; /* For this and `borrows_rows`, see tk_create_index. */
    bool borrows_rows;
    double *center;
    double scale_factor;
    const tk_codes *codes; /* NULL until it is set, atomically; not owned */
};

static inline bool is_row_major(const tk_index *index) {
    return index->kind == TK_FLOAT_SCAN || index->kind == TK_QUANTIZED_SCAN;
}

/* Like read_elements for `count` elements of a `row` from the axis `first` on, but divides them by
 * the row's divisor if there are `divisors`. */
static inline const double *read_divided(tk_matrix rows, const double *divisors, int64_t row,
                                         int64_t first, int64_t count, double *restrict buffer) {
    int64_t offset = row * rows.column_count + first;
    if (!divisors) return read_elements(rows, offset, count, buffer);
    const float *elements = (const float *)rows.data + offset;
    for (int64_t i = 0; i < count; i++) buffer[i] = elements[i] / divisors[row];
    return buffer;
}

/* Returns a point of a row-major index, in its rows or in `buffer`. */
static inline const double *read_indexed_row(const tk_index *index, int64_t row, double *buffer) {
    return read_divided(index->rows, index->divisors, row, 0, index->dimension, buffer);
}

static inline tk_matrix get_centers(const tk_codes *codes, int64_t dimension) {
    return (tk_matrix){codes->centers, codes->cluster_count, dimension, 'd'};
}

static inline int64_t get_point_index(const tk_codes *codes, int64_t position) {
    return codes->point_indices ? codes->point_indices[position] : position;
}

/* Returns the bounding boxes of the children of `node`, as [axis][min, max][slot]. */
static inline double *get_boxes(const tk_index *tree, int64_t node) {
    return tree->boxes + node * tree->dimension * 2 * FANOUT;
}

static inline const Child *get_child(const tk_index *tree, uint32_t child_id) {
    return &tree->nodes[child_id / FANOUT].children[child_id % FANOUT];
}

/* Returns the end of the positions in `leaf`, for a search that needs at most `copy_count` copies
 * of any one point. */
static inline int64_t get_search_end(const Child *leaf, int64_t copy_count) {
    return leaf->node == DUPLICATE_LEAF ? MIN(leaf->end, leaf->begin + copy_count) : leaf->end;
}

/* No split produces a smaller leaf, which bounds the node count for any input. */
static inline int32_t get_min_leaf_size(const tk_index *tree) { return tree->leaf_size / 4; }

/* Returns the child id of the leaf whose cell contains `query`. */
int32_t tk_find_leaf(const tk_index *tree, const double *query);

#endif
