/* Included by every C file: basic macros, and read access to a tk_matrix. */
#ifndef TK_COMMON_H
#define TK_COMMON_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if FLT_EVAL_METHOD == 2 || defined(__FAST_MATH__)
#error "bit-identical results require IEEE 754 double arithmetic: disable x87 math and -ffast-math"
#endif

#include "float_mode.h"
#include "twinknn.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, multiple) (((value) + (multiple) - 1) / (multiple) * (multiple))

/* Returns an uninitialized array of `count` elements for tk_free to release, or NULL. */
#define ALLOCATE(type, count) ((type *)tk_allocate((int64_t)sizeof(type) * (count)))

enum { OUT_OF_MEMORY = -1 };

/* The bound on a coordinate's magnitude that the Python validation enforces. */
#define MAX_COORDINATE 1e300

/* The bound that the kernels need, which leaves room for centering. A coordinate beyond it, or NaN,
 * was written by another thread after the validation. */
#define MAX_SAFE_COORDINATE 1e301

/* Runs `statement` with `elements` declared as a pointer to the data of `matrix`, in its type. */
#define WITH_TYPED_ELEMENTS(matrix, statement)                                                     \
    switch ((matrix).type) {                                                                       \
    case 'd': { const double *elements = (matrix).data; statement; } break;                        \
    case 'f': { const float *elements = (matrix).data; statement; } break;                         \
    case 'B': { const uint8_t *elements = (matrix).data; statement; } break;                       \
    default: { const int64_t *elements = (matrix).data; statement; }                               \
    }

/* Returns the size in bytes of an element of a tk_matrix `type`. */
static inline int64_t get_element_size(int type) { return type == 'B' ? 1 : type == 'f' ? 4 : 8; }

static inline const char *get_row_address(tk_matrix matrix, int64_t row) {
    return (const char *)matrix.data + row * matrix.column_count * get_element_size(matrix.type);
}

/* Returns `count` elements from the flat index `begin` as doubles. The result points into `matrix`
 * if its type is 'd'; other types are converted into `buffer`. */
static inline const double *read_elements(tk_matrix matrix, int64_t begin, int64_t count,
                                          double *restrict buffer) {
    if (matrix.type == 'd') return (const double *)matrix.data + begin;
    WITH_TYPED_ELEMENTS(matrix, {
        for (int64_t i = 0; i < count; i++) buffer[i] = (double)elements[begin + i];
    })
    return buffer;
}

/* Calls read_elements for one row. */
static inline const double *read_row(tk_matrix matrix, int64_t row, double *buffer) {
    return read_elements(matrix, row * matrix.column_count, matrix.column_count, buffer);
}

static inline double read_element(tk_matrix matrix, int64_t row, int64_t column) {
    double buffer;
    return *read_elements(matrix, row * matrix.column_count + column, 1, &buffer);
}

#endif
