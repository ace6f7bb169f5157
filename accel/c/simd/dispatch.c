/* CPU feature detection, and the entry points that forward to the selected SIMD level. */
#define _DARWIN_C_SOURCE
#include "dispatch.h"

enum { PORTABLE_LEVEL, AVX2_LEVEL, AVX512_LEVEL, AVX512_VNNI_LEVEL };

static const struct {
    const char *name;
    const KernelTable *kernels;
} SIMD_LEVELS[] = {
    [PORTABLE_LEVEL] = {"portable", &tk_portable_kernels},
#ifdef __x86_64__
    [AVX2_LEVEL] = {"avx2", &tk_avx2_kernels},
    [AVX512_LEVEL] = {"avx512", &tk_avx512_kernels},
    [AVX512_VNNI_LEVEL] = {"avx512vnni", &tk_avx512_vnni_kernels},
#endif
};

#ifdef __x86_64__
#include <cpuid.h>

static bool has_flags(unsigned flags, unsigned required) { return (flags & required) == required; }

#ifdef __APPLE__
#include <sys/sysctl.h>

/* macOS enables a thread's AVX-512 state only at its first use, so XCR0 does not show it. */
static bool has_on_demand_zmm_state(void) {
    int is_supported = 0;
    size_t size = sizeof is_supported;
    return !sysctlbyname("hw.optional.avx512f", &is_supported, &size, NULL, 0) && is_supported;
}
#else
static bool has_on_demand_zmm_state(void) { return false; }
#endif

/* Returns the highest level whose instructions the processor supports, and whose registers the
 * operating system saves on a context switch. */
static int detect_max_level(void) {
    enum { XCR0_YMM_STATE = 0x06, XCR0_ZMM_STATE = 0xe6 };
    unsigned eax, ebx, ecx, edx, xcr0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx)) return PORTABLE_LEVEL;
    if (!has_flags(ecx, bit_OSXSAVE | bit_FMA | bit_POPCNT)) return PORTABLE_LEVEL;
    __asm__("xgetbv" : "=a"(xcr0), "=d"(edx) : "c"(0));
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return PORTABLE_LEVEL;
    if (!has_flags(xcr0, XCR0_YMM_STATE) || !has_flags(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
        return PORTABLE_LEVEL;
    if (!(has_flags(xcr0, XCR0_ZMM_STATE) || has_on_demand_zmm_state()) ||
        !has_flags(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        return AVX2_LEVEL;
    return has_flags(ecx, bit_AVX512VNNI) ? AVX512_VNNI_LEVEL : AVX512_LEVEL;
}
#else
static int detect_max_level(void) { return PORTABLE_LEVEL; }
#endif

const KernelTable *tk_kernels = &tk_portable_kernels;

const char *tk_get_simd_level_name(int level) {
    return level <= detect_max_level() ? SIMD_LEVELS[level].name : NULL;
}

int tk_get_simd_level(void) {
    int level = 0;
    while (SIMD_LEVELS[level].kernels != tk_kernels) level++;
    return level;
}

void tk_set_simd_level(int level) { tk_kernels = SIMD_LEVELS[level].kernels; }

int64_t tk_find_out_of_range(tk_matrix matrix, double limit, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->find_out_of_range(matrix, limit, begin, end);
}

int64_t tk_convert_to_uint8(tk_matrix matrix, uint8_t *output, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->convert_to_uint8(matrix, output, begin, end);
}

int tk_compute_row_norms(tk_matrix rows, double *norms, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->compute_row_norms(rows, norms, begin, end);
}

void tk_accumulate_outer_products(tk_matrix rows, double *sums, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    tk_kernels->accumulate_outer_products(rows, sums, begin, end);
}

int tk_multiply_rows(const double *matrix, tk_matrix rows, double *output, int64_t begin,
                     int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->multiply_rows(matrix, rows, output, begin, end);
}

int tk_load_points(tk_index *index, tk_matrix points, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->load_points(index, points, begin, end);
}

tk_codes *tk_create_codes(const tk_index *index, int is_binary) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->create_codes(index, is_binary);
}

int tk_assign_clusters(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->assign_clusters(index, codes, begin, end);
}

int tk_quantize_points(const tk_index *index, tk_codes *codes, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->quantize_points(index, codes, begin, end);
}

int tk_split_subtree(tk_index *tree, tk_subtree subtree, int64_t grain_size, tk_subtree *children) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->split_subtree(tree, subtree, grain_size, children);
}

void tk_compute_leaf_boxes(tk_index *tree, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    tk_kernels->compute_leaf_boxes(tree, begin, end);
}

int64_t tk_estimate_scan_cost(int kind, int64_t point_count, int64_t dimension) {
    return tk_kernels->estimate_scan_cost(kind, point_count, dimension);
}

int64_t tk_search_index(const tk_index *index, tk_search_job *job, int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    int64_t stop = tk_kernels->search_index(index, job, begin, end), neighbor_count = 0;
    if (job->mode == TK_RADIUS_COUNT) {
        for (int64_t entry = begin; entry < stop; entry++)
            neighbor_count += job->counts[get_scheduled_query(job, entry).query_index];
        add_neighbor_count(job, neighbor_count);
    }
    int error = __atomic_load_n(&job->error, __ATOMIC_RELAXED);
    return error ? error : stop;
}

int tk_compute_pairwise_distances(const tk_index *index, tk_matrix queries, double *output,
                                  int64_t begin, int64_t end) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->compute_pairwise_distances(index, queries, output, begin, end);
}

int tk_select_top_k(tk_matrix values, int64_t k, int64_t *indices) {
    USE_DEFAULT_FLOAT_MODE;
    return tk_kernels->select_top_k(values, k, indices);
}
