/* Attributes, and small functions of sizes and bytes, that any file of the runtime may use. */
#ifndef INGOT_RUNTIME_BASICS_H
#define INGOT_RUNTIME_BASICS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INGOT_LINE_BYTES 64
#define INGOT_COLD __attribute__((cold, noinline))
#define INGOT_INLINE static inline __attribute__((always_inline))

static inline int64_t ingot_least(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static inline size_t ingot_round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

static inline bool ingot_overlap(const void *x, size_t x_bytes, const void *y, size_t y_bytes) {
    return x_bytes && y_bytes && (uintptr_t)x < (uintptr_t)y + y_bytes &&
           (uintptr_t)y < (uintptr_t)x + x_bytes;
}

/* Copies a word without a call. Four moves that may overlap cover every length from 4 to 16, which spares
 * a branch that words of mixed lengths would mispredict. */
INGOT_INLINE void ingot_copy_word(char *to, const char *from, size_t length) {
    if (length - 4 <= 12) {
        size_t last = length - 4, step = length / 8 * 4;
        memcpy(to, from, 4);
        memcpy(to + step, from + step, 4);
        memcpy(to + last - step, from + last - step, 4);
        memcpy(to + last, from + last, 4);
    } else if (length > 16) {
        memcpy(to, from, length);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

#endif
