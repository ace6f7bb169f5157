/* The table of functions that kernels.h defines once per SIMD level. */
#ifndef TK_DISPATCH_H
#define TK_DISPATCH_H

#include "../index.h"
#include "../search/job.h"

/* A member of type __typeof__(tk_name) implements tk_name, whose contract is in twinknn.h. */
typedef struct {
    __typeof__(tk_find_out_of_range) *find_out_of_range;
    __typeof__(tk_convert_to_uint8) *convert_to_uint8;
    __typeof__(tk_compute_row_norms) *compute_row_norms;
    __typeof__(tk_accumulate_outer_products) *accumulate_outer_products;
    __typeof__(tk_multiply_rows) *multiply_rows;
    int (*init_row_index)(tk_index *index, tk_matrix points);
    __typeof__(tk_load_points) *load_points;
    __typeof__(tk_create_codes) *create_codes;
    __typeof__(tk_assign_clusters) *assign_clusters;
    __typeof__(tk_quantize_points) *quantize_points;
    __typeof__(tk_split_subtree) *split_subtree;
    __typeof__(tk_compute_leaf_boxes) *compute_leaf_boxes;
    __typeof__(tk_estimate_scan_cost) *estimate_scan_cost;
    __typeof__(tk_search_index) *search_index;
    __typeof__(tk_compute_pairwise_distances) *compute_pairwise_distances;
    __typeof__(tk_select_top_k) *select_top_k;
} KernelTable;

extern const KernelTable tk_portable_kernels, tk_avx2_kernels, tk_avx512_kernels,
    tk_avx512_vnni_kernels;

/* The table of the level in use. */
extern const KernelTable *tk_kernels;

#endif
