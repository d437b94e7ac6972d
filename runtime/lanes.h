/* Vectors of uint32 in GCC's extension. The including file defines LANES, EACH_LANE(f) as f(0), f(1), ...,
 * and TARGET, the attribute that lets a function use such vectors. */
#ifndef INGOT_RUNTIME_LANES_H
#define INGOT_RUNTIME_LANES_H

#include <stdint.h>
#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))
/* Loops over a block's vectors must unroll for them to stay in registers, and for shuffles to be constant. */
#define UNROLL _Pragma("GCC unroll 8")
/* AVX-512 does any shuffle in one instruction, even one that is not constant, so its code can be smaller. */
#if LANES == 16
#include <immintrin.h>
#define UNROLL_SHUFFLES _Pragma("GCC unroll 1")
#else
#define UNROLL_SHUFFLES UNROLL
#endif

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t signed_lanes __attribute__((vector_size(4 * LANES)));

INLINE lanes load(const uint32_t *from) {
    lanes loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store(uint32_t *to, lanes x) {
    memcpy(to, &x, sizeof x);
}

INLINE lanes splat(uint32_t value) {
    return (lanes){0} + value;
}

INLINE lanes lane_numbers(void) {
#define NUMBER(i) i
    return (lanes){EACH_LANE(NUMBER)};
}

/* Lane i is lane from[i] of `x` and `y` side by side. */
INLINE lanes shuffle(lanes x, lanes y, lanes from) {
#if LANES == 16
    return (lanes)_mm512_permutex2var_epi32((__m512i)x, (__m512i)from, (__m512i)y);
#elif defined(__clang__)
#define PICK(i) (from[i] < LANES ? x : y)[from[i] % LANES]
    return (lanes){EACH_LANE(PICK)};
#else
    return __builtin_shuffle(x, y, from);
#endif
}

/* Lane i is lane i ^ `bits`. */
INLINE lanes exchange_lanes(lanes x, unsigned bits) {
    return shuffle(x, x, lane_numbers() ^ bits);
}

/* `y` in the lanes whose numbers have the bit, and `x` in the others. */
INLINE lanes blend(lanes x, lanes y, unsigned bit) {
    return shuffle(x, y, lane_numbers() + ((lanes)((lane_numbers() & bit) != 0) & LANES));
}

/* Within each `size` lanes, `x` gets the first half of x0 y0 x1 y1 ..., and `y` the second. */
INLINE void zip(lanes *x, lanes *y, unsigned size) {
    lanes i = lane_numbers(), from = (i & -size) + ((i & (size - 1)) >> 1) + (i & 1) * LANES;
    lanes first = shuffle(*x, *y, from);
    *y = shuffle(*x, *y, from + size / 2);
    *x = first;
}

INLINE void interleave(lanes *x, lanes *y) {
    zip(x, y, 4);
}

/* `x` gets both first halves, and `y` both second halves. */
INLINE void trade_halves(lanes *x, lanes *y) {
    lanes from = lane_numbers() + (lane_numbers() & LANES / 2), first = shuffle(*x, *y, from);
    *y = shuffle(*x, *y, from + LANES / 2);
    *x = first;
}

#endif
