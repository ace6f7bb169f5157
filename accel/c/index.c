/* Creating and freeing an index, and reading its points back. */
#include "simd/dispatch.h"

/* Allocates column-major storage and zeroes its padding. Returns 0 or OUT_OF_MEMORY. */
static int allocate_columns(tk_index *index) {
    /* The stride is an odd number of cache lines, so that columns map to different cache sets. */
    index->column_stride = ROUND_UP(index->point_count, 16) + 8;
    int64_t element_count = index->column_stride * index->dimension;
    index->columns = ALLOCATE(double, element_count + PADDING);
    if (!index->columns) return OUT_OF_MEMORY;
    for (int64_t offset = 0; offset < element_count; offset += index->column_stride)
        for (int64_t position = index->point_count; position < index->column_stride; position++)
            index->columns[offset + position] = 0;
    memset(index->columns + element_count, 0, PADDING * sizeof(double));
    if (index->kind != TK_KD_TREE) return 0;
    index->point_indices = ALLOCATE(int32_t, index->point_count);
    return index->point_indices ? 0 : OUT_OF_MEMORY;
}

tk_index *tk_create_index(int kind, tk_matrix points, const double *divisors,
                          tk_distance_spec spec, int borrows_rows) {
    USE_DEFAULT_FLOAT_MODE;
    tk_index *index = ALLOCATE(tk_index, 1);
    if (!index) return NULL;
    *index = (tk_index){.kind = kind,
                        .point_count = points.row_count,
                        .dimension = points.column_count,
                        .borrows_rows = borrows_rows,
                        .divisors = divisors,
                        .spec = spec,
                        .reduced_metric = tk_select_reduced_metric(spec, points.column_count)};
    int status =
        is_row_major(index) ? tk_kernels->init_row_index(index, points) : allocate_columns(index);
    if (status < 0) {
        tk_free_index(index);
        return NULL;
    }
    return index;
}

void tk_set_exact_points(tk_index *index, const double *exact_points, double tolerance) {
    index->exact_points = exact_points;
    index->embedding_tolerance = tolerance;
}

void tk_free_index(tk_index *index) {
    tk_free(index->columns);
    tk_free(index->point_indices);
    tk_free(index->splits);
    tk_free(index->nodes);
    tk_free(index->boxes);
    if (!index->borrows_rows) tk_free((void *)index->rows.data);
    tk_free(index->center);
    tk_free(index);
}

void tk_copy_points(const tk_index *index, double *output, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    int64_t dimension = index->dimension;
    for (int64_t position = begin; position < end; position++) {
        int64_t point_index = index->point_indices ? index->point_indices[position] : position;
        double *row = output + point_index * dimension;
        if (is_row_major(index)) {
            memmove(row, read_indexed_row(index, position, row), dimension * sizeof(double));
        } else {
            for (int64_t axis = 0; axis < dimension; axis++)
                row[axis] = index->columns[axis * index->column_stride + position];
        }
    }
}
