/* The floating-point mode. Another library may have set this thread to flush subnormal numbers to
 * zero, to round in another direction, or to trap; results and bounds require the IEEE default. */
#ifndef TK_FLOAT_MODE_H
#define TK_FLOAT_MODE_H

#include <stdint.h>

/* The "memory" clobbers keep every load and store, and so the arithmetic between them, in place. */
#if defined(__x86_64__)
typedef uint32_t FloatMode; /* MXCSR, whose low six bits are status flags */
enum { DEFAULT_FLOAT_MODE = 0x1f80, FLOAT_STATUS_FLAGS = 0x3f };
#define READ_FLOAT_MODE(mode) __asm__ volatile("stmxcsr %0" : "=m"(mode))
#define WRITE_FLOAT_MODE(mode) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory")
#elif defined(__aarch64__)
typedef uint64_t FloatMode; /* FPCR */
enum { DEFAULT_FLOAT_MODE = 0, FLOAT_STATUS_FLAGS = 0 };
#define READ_FLOAT_MODE(mode) __asm__ volatile("mrs %0, fpcr" : "=r"(mode))
#define WRITE_FLOAT_MODE(mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory")
#else
typedef int FloatMode; /* Other processors are assumed to be in the default mode. */
enum { DEFAULT_FLOAT_MODE = 0, FLOAT_STATUS_FLAGS = 0 };
#define READ_FLOAT_MODE(mode) ((mode) = DEFAULT_FLOAT_MODE)
#define WRITE_FLOAT_MODE(mode) ((void)(mode))
#endif

/* Writing the mode is much slower than reading it, so the default mode is never rewritten. */
static inline int is_default_float_mode(FloatMode mode) {
    return (mode & ~(FloatMode)FLOAT_STATUS_FLAGS) == DEFAULT_FLOAT_MODE;
}

/* Returns the previous mode. */
static inline FloatMode set_default_float_mode(void) {
    FloatMode previous_mode, default_mode = DEFAULT_FLOAT_MODE;
    READ_FLOAT_MODE(previous_mode);
    if (!is_default_float_mode(previous_mode)) WRITE_FLOAT_MODE(default_mode);
    return previous_mode;
}

static inline void restore_float_mode(const FloatMode *mode) {
    if (!is_default_float_mode(*mode)) WRITE_FLOAT_MODE(*mode);
}

/* The first statement of every function in twinknn.h that computes with or compares floating-point
 * numbers. It sets the default mode until the function returns. */
#define USE_DEFAULT_FLOAT_MODE                                                                     \
    FloatMode caller_float_mode __attribute__((cleanup(restore_float_mode), unused)) =             \
        set_default_float_mode()

#endif
