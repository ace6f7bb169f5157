/* Copying selected rows of a matrix. */
#include "../common.h"

void tk_take_rows(tk_matrix rows, const int64_t *indices, void *output, int64_t begin,
                  int64_t end) {
    int64_t bytes_per_row = rows.column_count * get_element_size(rows.type);
    for (int64_t i = begin; i < end; i++)
        memcpy((char *)output + i * bytes_per_row, get_row_address(rows, indices[i]),
               bytes_per_row);
}
