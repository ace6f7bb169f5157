/* The public interface of the C library. It has no includes or guards, so cffi can parse it.
 *
 * The caller validates all input and allocates all output. A function that takes `begin` and `end`
 * processes only the rows in [begin, end), and is thread-safe on disjoint ranges unless its comment
 * says otherwise. A NULL result, or a negative one other than TK_INPUT_CHANGED, means that an
 * allocation failed; nothing is leaked.
 *
 * Another thread may overwrite the elements of points, queries or values after their validation,
 * even with NaN. A function then returns TK_INPUT_CHANGED, or any distances with valid indices. */

enum { TK_INPUT_CHANGED = -2 };

/* A row-major matrix whose elements are read as doubles. */
typedef struct {
    const void *data;
    int64_t row_count, column_count;
    int type; /* 'd' double, 'f' float, 'B' uint8_t or 'q' int64_t */
} tk_matrix;

/* ---- Memory ---- */

/* Returns uninitialized memory, aligned to 64 bytes. */
void *tk_allocate(int64_t byte_count);

/* Frees a result of tk_allocate. NULL is allowed. */
void tk_free(void *memory);

/* ---- SIMD levels: instruction sets, numbered from 0 (portable) in order of vector width ---- */

/* Returns the name of `level`, or NULL if this build or this processor does not support it. */
const char *tk_get_simd_level_name(int level);

/* Returns the level in use, which is 0 until tk_set_simd_level is called. */
int tk_get_simd_level(void);

/* Selects the kernels of a supported `level`. Existing indexes remain valid. */
void tk_set_simd_level(int level);

/* ---- Metrics ---- */

/* The Minkowski distance of order `p`, followed by the output transform and the correction of
 * `metric`. A `linear_map` requires p = 2, and must outlive any index. */
typedef struct {
    double p;
    int metric;               /* a result of tk_find_metric */
    const double *linear_map; /* NULL, or applied to each difference; see metrics/distance.h */
} tk_distance_spec;

/* Returns the id of the metric `name` in metrics/registry.c, or -1 if there is none. */
int tk_find_metric(const char *name);

/* Applies the row transform of `metric`; if it has none, copies the rows, truncated or padded with
 * zeros. Points and queries must be transformed before an index receives them.
 * `output_column_count` is the length of a transformed row. */
int tk_transform_rows(int metric, tk_matrix rows, double *output, int64_t output_column_count,
                      int64_t begin, int64_t end);

/* Returns whether `metric` puts some rows at one distance from all rows. */
int tk_has_equidistant_rows(int metric);

/* For such a metric, writes 1 for each such transformed row, and 0 for the others. */
int tk_mark_equidistant_rows(int metric, tk_matrix rows, double *markers, int64_t begin,
                             int64_t end);

/* The embedding of metrics/inner_product.c, on rows of `dimension` doubles whose last is 0. Points
 * are embedded in place, by the first function and then the second, which returns `max_norm`. */
void tk_store_squared_norms(double *rows, int64_t dimension, int64_t begin, int64_t end);
double tk_embed_product_points(double *rows, int64_t dimension, int64_t row_count);
void tk_embed_product_queries(const double *queries, int64_t dimension, double max_norm,
                              double *output, int64_t begin, int64_t end);

/* ---- Matrices ---- */

/* Returns the flat index of the first of the elements [begin, end) that is NaN or exceeds `limit`
 * in magnitude, or `end` if there is none. */
int64_t tk_find_out_of_range(tk_matrix matrix, double limit, int64_t begin, int64_t end);

/* Converts the elements [begin, end). Returns `end` if all are integers in [0, 255], and a smaller
 * index otherwise. */
int64_t tk_convert_to_uint8(tk_matrix matrix, uint8_t *output, int64_t begin, int64_t end);

/* Writes the Euclidean norm of each of `rows`, whose type must be 'f': no sum can then overflow or
 * underflow, so a row divided by its norm equals the row transform of cosine distance. */
int tk_compute_row_norms(tk_matrix rows, double *norms, int64_t begin, int64_t end);

/* Copies row `indices[i]` of `rows` to row i of `output`, which has the same element type. */
void tk_take_rows(tk_matrix rows, const int64_t *indices, void *output, int64_t begin, int64_t end);

/* ---- Scaling and whitening ---- */

/* Writes (x - offset) / scale for each column, or 0 where the scale is 0. If `inverse` is set,
 * writes x * scale + offset. */
void tk_scale_rows(tk_matrix rows, const double *offsets, const double *scales, int inverse,
                   double *output, int64_t begin, int64_t end);

/* The next three update accumulators, so one thread must pass their ranges in ascending order. */

/* Extends each column's [minimum, maximum] to include the rows, ignoring NaN. */
void tk_update_column_ranges(tk_matrix rows, double *minimums, double *maximums, int64_t begin,
                             int64_t end);

/* Adds x - center, or its square if `squared` is set, to each column's sum. Unless
 * `nan_counts` is NULL, a NaN is counted there instead. */
void tk_accumulate_deviations(tk_matrix rows, const double *centers, int squared, double *sums,
                              int64_t *nan_counts, int64_t begin, int64_t end);

/* Adds each row's outer product to the lower triangle of `sums`. `rows` must have type 'd'. */
void tk_accumulate_outer_products(tk_matrix rows, double *sums, int64_t begin, int64_t end);

/* Converts those sums, in place, to the full sample covariance matrix. */
void tk_finalize_covariance(double *sums, int64_t dimension, int64_t sample_count);

/* Writes one row of the Cholesky factor `lower`, whose earlier rows must be complete. Returns 1, or
 * 0 if `matrix` is not positive definite. */
int tk_compute_cholesky_row(const double *matrix, int64_t dimension, int64_t row, double *lower);

/* Writes one column of the inverse of the lower triangular matrix `lower`. */
int tk_compute_inverse_column(const double *lower, int64_t dimension, int64_t column,
                              double *inverse);

/* Writes the product of the square `matrix` and each row, taken as a column vector. */
int tk_multiply_rows(const double *matrix, tk_matrix rows, double *output, int64_t begin,
                     int64_t end);

/* ---- Building an index ---- */

typedef struct tk_index tk_index;

/* Index kinds. TK_FLOAT_SCAN requires p = 1, 2 or infinity, and at most 2^15 columns.
 * TK_QUANTIZED_SCAN is a float scan with p = 1 or 2 that can be given codes. */
enum { TK_BRUTE_FORCE, TK_FLOAT_SCAN, TK_QUANTIZED_SCAN, TK_KD_TREE };

/* Allocates an index for `points`, which tk_load_points must then copy into it. `divisors` is
 * NULL, or has one per point of a row-major scan of type 'f', and must outlive the index. Each
 * point is then its row, as doubles, divided by its divisor. If `borrows_rows` is set, a
 * row-major scan needs no loading: it reads `points` in place, so they must outlive it too. */
tk_index *tk_create_index(int kind, tk_matrix points, const double *divisors,
                          tk_distance_spec spec, int borrows_rows);

/* Declares that the points to be loaded are an embedding of `exact_points`, which must outlive the
 * index. They then only prune, to within `tolerance` (see metrics/bounds.c); distances are
 * measured between `exact_points` and the `exact_queries` of each job. */
void tk_set_exact_points(tk_index *index, const double *exact_points, double tolerance);

/* Copies points into `index`. This completes a scan; a KD-tree needs the next five, in order. */
int tk_load_points(tk_index *index, tk_matrix points, int64_t begin, int64_t end);

/* The positions [begin, end) of a KD-tree that are not yet split, and the link to their split. */
typedef struct {
    int32_t begin, end, depth;
    int32_t *link;
} tk_subtree;

/* Sets the build options, and writes the subtree of all points to `root`. If `cycle_axes` is set,
 * the split axis cycles with depth; otherwise it is the axis of greatest variance. */
int tk_init_tree(tk_index *tree, int64_t leaf_size, int cycle_axes, tk_subtree *root);

/* Splits `subtree` down to its leaves and returns 0; or, if it has more than `grain_size` points,
 * splits it once, writes two `children` and returns 2. Thread-safe on disjoint subtrees. */
int tk_split_subtree(tk_index *tree, tk_subtree subtree, int64_t grain_size, tk_subtree *children);

/* Groups the binary splits into 8-ary nodes. Returns the node count. */
int64_t tk_build_nodes(tk_index *tree);

/* Computes the bounding boxes of the leaves of the nodes [begin, end). */
void tk_compute_leaf_boxes(tk_index *tree, int64_t begin, int64_t end);

/* Computes the bounding boxes of all internal nodes from those of the leaves. */
void tk_compute_internal_boxes(tk_index *tree);

/* Frees `index`, whether or not its build was completed. */
void tk_free_index(tk_index *index);

/* Writes the points stored at the positions [begin, end) to their original rows of `output`. */
void tk_copy_points(const tk_index *index, double *output, int64_t begin, int64_t end);

/* ---- Building the codes of a TK_QUANTIZED_SCAN: these steps, in order ---- */

/* Other threads may search the index during all of them. */
typedef struct tk_codes tk_codes;

/* Allocates codes for the points of `index`, and chooses the centers of their clusters. If
 * `is_binary` is set, all coordinates must be 0 or 1, and the codes serve only such queries. */
tk_codes *tk_create_codes(const tk_index *index, int is_binary);

/* Returns whether the next step is needed. If not, all points form one cluster. */
int tk_needs_cluster_assignment(const tk_codes *codes);

/* Assigns each point to the cluster of its nearest center. */
int tk_assign_clusters(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end);

/* Gives each point a position, so that each cluster is contiguous. */
void tk_sort_by_cluster(const tk_index *index, tk_codes *codes);

/* Computes the codes at the positions [begin, end). */
int tk_quantize_points(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end);

/* With fewer queries than this, converting the points for a float scan costs more than it saves. */
enum { TK_MIN_FLOAT_SCAN_QUERY_COUNT = 3 };

/* Makes later searches of `index` use `codes`, which must outlive them. A search for more than
 * `max_k` neighbors still takes the float scan, if it has enough queries. */
void tk_attach_codes(tk_index *index, tk_codes *codes, int64_t max_k);

/* Frees `codes`, whether or not their build was completed. */
void tk_free_codes(tk_codes *codes);

/* ---- Searching ---- */

/* A query, and the KD-tree leaf that contains it, or -1 if that is not yet known. */
typedef struct {
    int32_t query_index, leaf;
} tk_scheduled_query;

/* Neighbors found by TK_RADIUS_COUNT, kept so that their queries need no second search. */
typedef struct {
    double *distances;
    int64_t *indices;
    int64_t *offsets;       /* per query: where its neighbors begin, or -1 if they are not cached */
    int64_t capacity, size; /* in neighbors; a capacity of 0 disables the cache */
} tk_result_cache;

/* A linked list of the neighbors that tie with a query's k-th, for each query that has some. */
typedef struct tk_tied_row tk_tied_row;

/* Search modes. A radius search is TK_RADIUS_COUNT, then tk_copy_cached_results, then
 * TK_RADIUS_NEIGHBORS on the uncached queries. */
enum { TK_K_NEAREST, TK_RADIUS_COUNT, TK_RADIUS_NEIGHBORS };

typedef struct {
    int mode;
    tk_matrix queries;
    int64_t k; /* TK_K_NEAREST: neighbors per query. TK_RADIUS_COUNT: the most to cache per query */
    const double *radii;   /* radius modes only: query i has radii[i * radius_stride], inclusive */
    int64_t radius_stride; /* 0 for one shared radius, 1 for one per query */
    double *distances;     /* output: the queries' neighbors, concatenated, each query's sorted */
    int64_t *indices;      /* by (distance, index) */
    int64_t *counts;       /* TK_RADIUS_COUNT writes them; TK_RADIUS_NEIGHBORS reads prefix sums */
    /* If set, TK_K_NEAREST adds to `tied_rows`, and the other modes widen to the tie radius. */
    int include_ties;
    tk_tied_row *tied_rows;
    const tk_scheduled_query *schedule; /* the queries to run, in order; NULL for all */
    tk_result_cache cache;
    const double *exact_queries; /* see tk_set_exact_points, and metrics/inner_product.c */
    int64_t neighbor_count; /* accumulates the `counts`, and the ties that TK_K_NEAREST has seen */
    int64_t cost;           /* accumulates an estimate of the CPU cycles spent */
    int64_t refined_count;  /* accumulates the exact distances that a row-major scan computed */
    int error;              /* 0, or the negative result of tk_search_index */
} tk_search_job;

/* Sorting queries by leaf gains nothing in a KD-tree of at most this many points. */
enum { TK_SMALL_TREE_SIZE = 128 };

/* Writes the leaf that contains each query to `leaves`. */
int tk_find_leaves(const tk_index *tree, tk_matrix queries, int32_t *leaves, int64_t begin,
                   int64_t end);

/* Writes a `schedule` in which queries with nearby `leaves` are adjacent, for cache locality. */
int tk_sort_queries_by_leaf(const tk_index *tree, const int32_t *leaves, int64_t query_count,
                            tk_scheduled_query *schedule);

/* Returns an estimate of the minimum CPU cycles per query for a scan of this `kind`. */
int64_t tk_estimate_scan_cost(int kind, int64_t point_count, int64_t dimension);

/* Runs the entries [begin, end) of the job's schedule, but returns early after some tens of
 * milliseconds, so that the caller can handle signals. Returns the first entry not yet run. */
int64_t tk_search_index(const tk_index *index, tk_search_job *job, int64_t begin, int64_t end);

/* Call after TK_RADIUS_COUNT, once the job's output is allocated. Converts `counts` to inclusive
 * prefix sums and copies the cached neighbors to the output. Writes the other queries to
 * `uncached`, which may alias the job's schedule, and returns their number. */
int64_t tk_copy_cached_results(tk_search_job *job, tk_scheduled_query *uncached);

/* Call after TK_K_NEAREST with `include_ties`. Writes each row's length to the job's `counts`. The
 * queries with too many ties to store need a radius search instead: writes them to `uncounted`,
 * subtracts their rows from the job's `neighbor_count`, and returns their number. */
int64_t tk_count_tied_rows(tk_search_job *job, tk_scheduled_query *uncounted);

/* Call once all `counts` are known and the job has a new output of that size. Converts `counts` to
 * inclusive prefix sums, and copies each query's k nearest and its stored ties to the output. */
int tk_copy_tied_rows(tk_search_job *job, const double *nearest_distances,
                      const int64_t *nearest_indices);

/* Frees the job's `tied_rows`. */
void tk_free_tied_rows(tk_search_job *job);

/* Removes point `self_start + i` from row i of a search result, in place, and returns the new total
 * length. Rows are delimited by `offsets`, which are updated. If that is NULL, each row has
 * `row_length` neighbors, and loses its last if it does not contain the point. */
int64_t tk_remove_self(double *distances, int64_t *indices, int64_t *offsets, int64_t row_length,
                       int64_t query_count, int64_t self_start);

/* A k-nearest search whose description and output can be reused for other queries. */
typedef struct {
    tk_matrix queries; /* Its `data` is not used. */
    int64_t k;
    double *distances;
    int64_t *indices;
} tk_small_batch;

/* Runs `batch` on the unvalidated `queries`, and returns 1. Returns 0 instead if the shape or k
 * does not suit `index`, if a coordinate is NaN or exceeds 1e300 in magnitude, or if
 * tk_search_index would return early. */
int tk_search_small_batch(const tk_index *index, const void *queries, const tk_small_batch *batch);

/* Writes one row per query: its distances to all points of a TK_BRUTE_FORCE `index`. */
int tk_compute_pairwise_distances(const tk_index *index, tk_matrix queries, double *output,
                                  int64_t begin, int64_t end);

/* Writes the indices of the `k` smallest of a column of `values`, sorted by (value, index). */
int tk_select_top_k(tk_matrix values, int64_t k, int64_t *indices);

/* Merges two sorted neighbor lists per row, and keeps the first `k`. `index_offset` is added to
 * `indices_b`, which must then exceed all of `indices_a`. An invalid index is written as -1. */
void tk_merge_neighbors(tk_matrix distances_a, tk_matrix indices_a, tk_matrix distances_b,
                        tk_matrix indices_b, int64_t index_offset, int64_t k, double *distances,
                        int64_t *indices, int64_t begin, int64_t end);

/* ---- Learning ---- */

enum { TK_UNIFORM_WEIGHTS, TK_DISTANCE_WEIGHTS, TK_CUSTOM_WEIGHTS };

/* The neighbors of `query_count` queries, from which to predict at each of the ascending `ks`. */
typedef struct {
    const double *distances;
    const int64_t *indices;
    const int64_t *offsets;    /* where each query's neighbors begin; NULL for `row_length` each */
    const int64_t *counts;     /* by index: the number of duplicates; NULL for 1 each */
    const int64_t *own_groups; /* by query: an index whose count excludes the query; or NULL */
    const double *own_sums;    /* by query: that index's targets without the query's; or NULL */
    int64_t query_count, row_length;
    const int64_t *ks;
    int64_t k_count;
    int average_ties, weighting;
    tk_matrix custom_weights; /* TK_CUSTOM_WEIGHTS: a row of k per query, for the only k */
} tk_weighted_neighbors;

/* Writes the predicted classes by [k][query], and each query's class probabilities at the last k;
 * either output may be NULL. `classes` has the class of each index. `class_weights` (type 'd') has
 * a row of (numerator, denominator) per class. A tied vote goes to the class with the nearest
 * neighbor if `ties_to_nearest` is set, and otherwise to the lowest class index. */
int tk_predict_classes(tk_weighted_neighbors neighbors, const int64_t *classes,
                       tk_matrix class_weights, int ties_to_nearest, int64_t *predictions,
                       double *probabilities, int64_t begin, int64_t end);

/* Writes the weighted means of the neighbors' `targets` (type 'd') by [k][query][column]. */
int tk_compute_weighted_means(tk_weighted_neighbors neighbors, tk_matrix targets, double *output,
                              int64_t begin, int64_t end);

typedef struct {
    int64_t k;
    int weighting, average_ties, ties_to_nearest, writes_probabilities;
} tk_predict_options;

/* Searches `index`, and passes the neighbors to tk_compute_weighted_means if `values` have type
 * 'd', or else to tk_predict_classes. Returns 1; or 0 if a query has more ties than a search
 * stores, or if tk_search_index would return early. */
int tk_predict_small_batch(const tk_index *index, tk_matrix queries, tk_predict_options options,
                           tk_matrix values, const int64_t *counts, tk_matrix class_weights,
                           void *output);

typedef struct {
    int32_t *slots;     /* a hash table of group index + 1; initially zero */
    int64_t slot_count; /* a power of two, greater than the number of rows */
    int64_t *group_indices;       /* output, by row */
    int64_t *first_rows, *counts; /* output, by group, in order of first appearance */
    int64_t group_count;
} tk_duplicate_groups;

/* Groups the `rows` (type 'd') that are equal and, unless NULL, have the same `classes`. One
 * thread must pass the ranges in ascending order. */
void tk_group_duplicates(tk_matrix rows, const int64_t *classes, tk_duplicate_groups *groups,
                         int64_t begin, int64_t end);

/* Writes each group's total `targets` (type 'd'), and the total of each row's duplicates. */
void tk_sum_groups(tk_matrix targets, const int64_t *group_indices, int64_t group_count,
                   double *sums, double *other_sums);

/* The state of Hart's condensing rule. The groups are those of tk_group_duplicates, by class. */
typedef struct {
    tk_matrix points; /* type 'd' */
    tk_distance_spec spec;
    const int64_t *classes, *group_indices, *first_rows;
    int64_t *kept_counts, *min_kept_rows; /* by group: the number of kept rows, and the lowest */
    int64_t *kept_groups;                 /* those with a kept row, in order of addition */
    int64_t *votes;                       /* by class; zero between rows */
    uint8_t *is_kept;                     /* by row */
    int64_t kept_group_count;
} tk_condensing;

/* Keeps each of `rows` that is misclassified, in order. `neighbors` has each one's nearest, ties
 * included, as positions in `kept_groups` before this call. Not thread-safe. */
int tk_condense_rows(tk_condensing *state, tk_weighted_neighbors neighbors, const int64_t *rows);

/* Runs passes under averaged ties, from row 0 on. `nearest` has each group's nearest kept groups,
 * ties included. It stops before it would keep a new group, or when its budget is spent, and
 * returns the row at which that pass continues; or the row count, if the rule has finished. */
int64_t tk_condense_duplicates(tk_condensing *state, tk_weighted_neighbors nearest);
