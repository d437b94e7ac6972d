/* A bitonic sorting network, for any width. The including file provides lanes.h, `lower` and `higher`.
 *
 * Each merge first compares the two runs from opposite ends, so every comparator points the same way and
 * those that reach past the last block can be left out. A block is a few vectors, and holds its words column
 * by column, so that near neighbours, which are compared most often, need no shuffle. */
#ifndef INGOT_RUNTIME_ORDER_NETWORK_H
#define INGOT_RUNTIME_ORDER_NETWORK_H

#include "runtime/lanes.h"
#include <stdbool.h>

enum {
    LEVELS = __builtin_ctz(LANES),
    ROW_LEVELS = LEVELS < 3 ? LEVELS : 3,
    ROWS = 1 << ROW_LEVELS,
    BLOCK = ROWS * LANES
};

INLINE void order_pair(lanes *x, lanes *y) {
    lanes low = lower(*x, *y);
    *y = higher(*x, *y);
    *x = low;
}

/* Compares vector i of a block with vector i ^ `bits`. */
INLINE void compare_vectors(lanes *block, int bits) {
    UNROLL for (int i = 0; i < ROWS; i++) {
        if (i < (i ^ bits)) order_pair(&block[i], &block[i ^ bits]);
    }
}

/* Sorts each bitonic run of 2^level vectors. */
INLINE void clean_vectors(lanes *block, int level) {
    UNROLL for (int bit = ROW_LEVELS - 1; bit >= 0; bit--) {
        if (bit < level) compare_vectors(block, 1 << bit);
    }
}

/* Sorts each bitonic run of 2^level columns. Two vectors trade lanes so that the pairs to be compared face
 * each other; each step brings up the next bit of the lanes' numbers, and the last puts all back. */
INLINE void clean_columns(lanes *block, int level) {
#if LANES == 16
    for (int step = 0; level && step <= level; step++) {
        UNROLL for (int i = 0; i < ROWS; i += 2) {
            zip(&block[i], &block[i + 1], 1u << level);
        }
        if (step < level) compare_vectors(block, 1);
    }
#else
    UNROLL for (int i = 0; i < ROWS; i += 2) {
        lanes *x = &block[i], *y = &block[i + 1];
        if (!level) continue;
        if (level == 3) trade_halves(x, y), order_pair(x, y);
        interleave(x, y);
        if (level >= 2) order_pair(x, y);
        interleave(x, y);
        order_pair(x, y);
        interleave(x, y);
        if (level == 3) trade_halves(x, y);
    }
#endif
    clean_vectors(block, ROW_LEVELS);
}

INLINE void copy_block(lanes *to, const lanes *from) {
    UNROLL for (int i = 0; i < ROWS; i++) {
        to[i] = from[i];
    }
}

INLINE void sort_block(lanes *stored) {
    lanes block[ROWS];
    copy_block(block, stored);
    UNROLL for (int level = 0; level < ROW_LEVELS; level++) {
        compare_vectors(block, (2 << level) - 1);
        clean_vectors(block, level);
    }
    UNROLL_SHUFFLES for (int level = 0; level < LEVELS; level++) {
        unsigned half = 1u << level, mirror = 2 * half - 1;
        UNROLL for (int i = 0; i < ROWS / 2; i++) {
            lanes low = block[i], high = exchange_lanes(block[ROWS - 1 - i], mirror);
            order_pair(&low, &high);
            block[i] = blend(low, high, half);
            block[ROWS - 1 - i] = exchange_lanes(blend(high, low, half), mirror);
        }
        clean_columns(block, level);
    }
    copy_block(stored, block);
}

INLINE void compare_blocks(lanes *restrict x, lanes *restrict y, bool from_opposite_ends) {
    UNROLL for (int i = 0; i < ROWS; i++) {
        unsigned opposite = from_opposite_ends ? LANES - 1 : 0;
        lanes low = x[i], high = exchange_lanes(y[(i ^ opposite) % ROWS], opposite);
        order_pair(&low, &high);
        x[i] = low;
        y[(i ^ opposite) % ROWS] = exchange_lanes(high, opposite);
    }
}

INLINE void transpose(lanes *stored) {
    lanes block[ROWS];
    copy_block(block, stored);
    UNROLL for (int level = ROW_LEVELS - 1; level >= 0; level--) {
        UNROLL for (int i = 0; i < ROWS; i++) {
            if (i >> level & 1) continue;
            lanes *x = &block[i], *y = &block[i + (1 << level)];
            LANES == 16 ? zip(x, y, LANES) : level == 2 ? trade_halves(x, y) : interleave(x, y);
        }
    }
    copy_block(stored, block);
}

/* Words after `count` in the last block must be UINT32_MAX. */
TARGET __attribute__((noinline)) static void sort_words(uint32_t *words, int64_t count) {
    lanes(*blocks)[ROWS] = (void *)words;
    int64_t block_count = (count + BLOCK - 1) / BLOCK;
    for (int64_t i = 0; i < block_count; i++)
        sort_block(blocks[i]);
    for (int64_t half = 1; half < block_count; half *= 2) {
        for (int64_t i = half; i < block_count; i = (i + 1) | half)
            compare_blocks(blocks[i ^ (2 * half - 1)], blocks[i], true);
        for (int64_t step = half / 2; step; step /= 2)
            for (int64_t i = step; i < block_count; i = (i + 1) | step)
                compare_blocks(blocks[i - step], blocks[i], false);
        for (int64_t i = 0; i < block_count; i++) {
            lanes block[ROWS];
            copy_block(block, blocks[i]);
            clean_columns(block, LEVELS);
            copy_block(blocks[i], block);
        }
    }
    for (int64_t i = 0; i < block_count; i++)
        transpose(blocks[i]);
}

#endif
