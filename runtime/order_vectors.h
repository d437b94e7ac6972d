/* The parts of order.c that work on vectors, built once for each width. */
#ifndef INGOT_RUNTIME_ORDER_VECTORS_H
#define INGOT_RUNTIME_ORDER_VECTORS_H

#include <stdbool.h>
#include <stdint.h>

/* Sorting networks work on whole blocks of at most this many words, and scratch is aligned to 64 bytes. */
#define INGOT_SORT_BLOCK 64
/* The fewest keys that the functions below take. */
#define INGOT_SORT_MIN 8
/* A row of this many times a shortlist's width is long: its blocks' minima can stand for its keys. */
#define INGOT_SORT_LONG 16

/* Keys, each with its position in the row; `positions` is NULL while they are the row itself. */
typedef struct ingot_keys {
    uint32_t *keys, *positions;
} ingot_keys;

/* What a row of 32-bit words holds. */
typedef enum ingot_encoding { INGOT_PLAIN_KEYS, INGOT_RISING_FLOATS, INGOT_FALLING_FLOATS } ingot_encoding;

typedef struct ingot_key_range {
    uint32_t low, high;
} ingot_key_range;

typedef struct ingot_wide_range {
    uint64_t low, high;
} ingot_wide_range;

/* Sorts words in place. They are followed by UINT32_MAX to the end of their last block, and then by room for
 * one more. */
typedef void ingot_network(uint32_t *words, int64_t count);
ingot_network ingot_sort_words_avx512;

typedef struct ingot_order_vectors {
    int64_t most_counted; /* keys, which `order` places by counting, sooner than the network would */
    ingot_network *network;
    ingot_key_range (*range)(const uint32_t *keys, int64_t count);
    ingot_wide_range (*wide_range)(const uint64_t *keys, int64_t count);
    /* digits[i] = (keys[i] - low) >> shift */
    void (*narrow)(const uint64_t *keys, int64_t count, uint64_t low, int shift, uint32_t *digits);
    /* Floats become keys. Both zeros get the same one, and so do all NaNs, which are the largest.
     * Returns whether the keys can be turned back, as they can if there is no NaN and no -0. */
    bool (*encode)(const uint32_t *floats, int64_t count, ingot_encoding encoding, uint32_t *keys);
    /* Orders up to 65536 keys. `words` has room for twice their count in whole blocks. */
    void (*order)(ingot_keys from, int64_t count, ingot_network *network, uint32_t *words, int64_t *out);
    /* Sorts the keys themselves, and writes what they encode. `words` has the same room. */
    void (*sort)(const uint32_t *keys, int64_t count, ingot_encoding encoding, ingot_network *network,
                 uint32_t *words, uint32_t *out);
    /* Copies to `to`, in order, some keys that include the `wanted` lowest, and returns how many. It may
     * leave out keys equal to the highest of those once it has `ties` of them. `width` is whole blocks and at
     * least `wanted`; the wider, the fewer keys too many. The row is at least twice as long, or if it holds
     * floats, INGOT_SORT_LONG times. `scratch` has room for `count` keys. */
    int64_t (*shortlist)(const uint32_t *row, ingot_encoding encoding, int64_t count, int64_t wanted,
                         int64_t ties, int64_t width, ingot_keys scratch, ingot_keys to);
} ingot_order_vectors;

extern const ingot_order_vectors ingot_order_vectors_128, ingot_order_vectors_avx2;

/* How many bits it takes to write `number`. */
static inline int ingot_bit_width(uint64_t number) {
    return number ? 64 - __builtin_clzll(number) : 0;
}

#endif
