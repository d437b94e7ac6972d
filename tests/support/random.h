/* A seeded stream of numbers, so that a random test fails the same way each time. */
#ifndef INGOT_TESTS_SUPPORT_RANDOM_H
#define INGOT_TESTS_SUPPORT_RANDOM_H

#include <stdint.h>

/* SplitMix64; any state is a seed. */
static inline uint64_t random_bits(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

/* From `low` to `high`, both included. */
static inline int random_in(uint64_t *state, int low, int high) {
    return low + (int)(random_bits(state) % (uint64_t)(high - low + 1));
}

static inline bool random_chance(uint64_t *state, int percent) {
    return random_in(state, 0, 99) < percent;
}

#define RANDOM_ITEM(state, array)                                                                            \
    ((array)[random_in(state, 0, (int)(sizeof(array) / sizeof((array)[0])) - 1)])

#endif
