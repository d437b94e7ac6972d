/* The functions of order_vectors.h, for any width. The including file provides lanes.h, `lower`, `higher` and
 * `true_lanes`, which gives a bit for each lane of a comparison. */
#ifndef INGOT_RUNTIME_ORDER_TEMPLATE_H
#define INGOT_RUNTIME_ORDER_TEMPLATE_H

#include "runtime/order_network.h"
#include "runtime/order_vectors.h"
#include <stdbool.h>

enum { MOST_COUNTED = BLOCK / 3, LONGEST_INSERTION = 12 };

/* Before the words themselves are written. Returns the end of the padding. */
INLINE uint32_t *pad_words(uint32_t *words, int64_t count) {
    uint32_t *last = words + (count - 1) / BLOCK * BLOCK;
    UNROLL for (int i = 0; i < LANES; i++) {
        store(last + i * LANES, splat(UINT32_MAX));
    }
    return last + BLOCK;
}

/* ---- Ordering: a word is a key's leading bits above its index, so one sort moves both and is stable ---- */

/* Where the vector for word `i` starts: the last one overlaps the one before it. */
INLINE int64_t vector_at(int64_t i, int64_t count) {
    return i + LANES < count ? i : count - LANES;
}

TARGET static ingot_key_range find_range(const uint32_t *keys, int64_t count) {
    lanes low = load(keys + count - LANES), high = low;
    for (int64_t i = 0; i < count - LANES; i += LANES) {
        low = lower(low, load(keys + i));
        high = higher(high, load(keys + i));
    }
    UNROLL for (int level = 0; level < LEVELS; level++) {
        low = lower(low, exchange_lanes(low, 1u << level));
        high = higher(high, exchange_lanes(high, 1u << level));
    }
    return (ingot_key_range){low[0], high[0]};
}

typedef int64_t wide_lanes __attribute__((vector_size(sizeof(lanes))));
typedef uint64_t unsigned_wide_lanes __attribute__((vector_size(sizeof(lanes))));

/* With the top bit flipped, since processors compare 64-bit lanes as signed. */
INLINE wide_lanes load_signed(const uint64_t *keys) {
    return (wide_lanes)load((const uint32_t *)keys) ^ INT64_MIN;
}

INLINE void order_wide_pair(wide_lanes *x, wide_lanes *y) {
    wide_lanes change = (*x ^ *y) & (*x > *y);
    *x ^= change;
    *y ^= change;
}

TARGET static ingot_wide_range find_wide_range(const uint64_t *keys, int64_t count) {
    wide_lanes low = load_signed(keys), high = low;
    for (int64_t i = 0; i < count; i += LANES) {
        const uint64_t *from = keys + vector_at(i, count);
        wide_lanes x = load_signed(from), y = load_signed(from + LANES / 2);
        order_wide_pair(&x, &y);
        order_wide_pair(&low, &x);
        order_wide_pair(&y, &high);
    }
    UNROLL for (int level = 1; level < LEVELS; level++) {
        wide_lanes x = (wide_lanes)exchange_lanes((lanes)low, 1u << level);
        wide_lanes y = (wide_lanes)exchange_lanes((lanes)high, 1u << level);
        order_wide_pair(&low, &x);
        order_wide_pair(&y, &high);
    }
    return (ingot_wide_range){(uint64_t)(low[0] ^ INT64_MIN), (uint64_t)(high[0] ^ INT64_MIN)};
}

TARGET static void narrow(const uint64_t *keys, int64_t count, uint64_t low, int shift, uint32_t *digits) {
    for (int64_t i = 0; i < count; i += LANES) {
        int64_t at = vector_at(i, count);
        unsigned_wide_lanes x = (unsigned_wide_lanes)load((const uint32_t *)(keys + at));
        unsigned_wide_lanes y = (unsigned_wide_lanes)load((const uint32_t *)(keys + at + LANES / 2));
        store(digits + at,
              shuffle((lanes)((x - low) >> shift), (lanes)((y - low) >> shift), 2 * lane_numbers()));
    }
}

INLINE lanes is_nan(lanes bits) {
    return (lanes)(((signed_lanes)bits & INT32_MAX) > 0x7f800000);
}

INLINE lanes encode_lanes(lanes bits, uint32_t flip) {
    signed_lanes magnitude = (signed_lanes)bits & INT32_MAX, sign = (signed_lanes)bits >> 31;
    return (((lanes)((magnitude ^ sign) - sign) ^ 0x80000000) | is_nan(bits)) ^ flip;
}

INLINE uint32_t flip_of(ingot_encoding encoding) {
    return encoding == INGOT_FALLING_FLOATS ? UINT32_MAX : 0;
}

INLINE lanes decode_lanes(lanes keys, uint32_t flip) {
    signed_lanes number = (signed_lanes)(keys ^ flip ^ 0x80000000), sign = number >> 31;
    return ((lanes)(number ^ sign) - (lanes)sign) | (lanes)sign << 31;
}

TARGET __attribute__((noinline)) static bool encode(const uint32_t *floats, int64_t count,
                                                    ingot_encoding encoding, uint32_t *keys) {
    lanes is_lost = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        lanes bits = load(floats + vector_at(i, count));
        is_lost |= (lanes)(bits == 0x80000000) | is_nan(bits);
        store(keys + vector_at(i, count), encode_lanes(bits, flip_of(encoding)));
    }
    return !true_lanes(is_lost);
}

TARGET static void sort_short_row(const uint32_t *keys, int64_t count, ingot_encoding encoding,
                                  ingot_network *network, uint32_t *words, uint32_t *out) {
    pad_words(words, count);
    network(memcpy(words, keys, (size_t)count * sizeof *words), count);
    for (int64_t i = 0; encoding != INGOT_PLAIN_KEYS && i < count; i += LANES)
        store(words + i, decode_lanes(load(words + i), flip_of(encoding)));
    memcpy(out, words, (size_t)count * sizeof *words);
}

typedef struct packing {
    const uint32_t *keys;
    uint32_t low, index_mask;
    int dropped_bits, index_bits;
} packing;

INLINE lanes pack(const packing *p, int64_t at, lanes indices) {
    return (load(p->keys + at) - p->low) >> p->dropped_bits << p->index_bits | indices;
}

/* Words whose leading bits tie get their keys' other bits in their place, and are sorted again. */
TARGET static void break_tie(const packing *p, uint32_t *words, int64_t count, uint32_t *spare) {
    bool is_sorted = true;
    for (int64_t i = 0; i < count; i++) {
        uint32_t index = words[i] & p->index_mask;
        words[i] = ((p->keys[index] - p->low) & ((1u << p->dropped_bits) - 1)) << p->index_bits | index;
        is_sorted &= !i || words[i - 1] < words[i];
    }
    if (count <= LONGEST_INSERTION) {
        for (int64_t i = 1; i < count; i++)
            for (int64_t k = i; k > 0; k--) { /* without a branch on the words */
                uint32_t x = words[k - 1], y = words[k];
                words[k - 1] = x < y ? x : y;
                words[k] = x < y ? y : x;
            }
    } else if (!is_sorted) {
        pad_words(spare, count);
        sort_words(memcpy(spare, words, (size_t)count * sizeof *words), count);
        memcpy(words, spare, (size_t)count * sizeof *words);
    }
}

/* Reads up to a word of `spare`, which follows the words' last block. */
INLINE void break_ties(const packing *p, uint32_t *words, int64_t count, uint32_t *spare) {
    for (int64_t start = 0, end = 0; start < count; start += BLOCK) {
        uint64_t ties = 0;
        UNROLL for (int i = 0; i < BLOCK; i += LANES) {
            lanes difference = load(words + start + i) ^ load(words + start + i + 1);
            ties |= (uint64_t)true_lanes((lanes)((difference & ~p->index_mask) == 0)) << i;
        }
        for (; ties; ties &= ties - 1) {
            int64_t first = start + __builtin_ctzll(ties);
            if (first >= count - 1) return;
            if (first < end) continue;
            for (end = first + 2; end < count && (words[end] ^ words[first]) <= p->index_mask;)
                end++;
            break_tie(p, words + first, end - first, spare);
        }
    }
}

/* Interleaves the indices with zeros, which makes little-endian int64s of them. */
INLINE void widen_indices(const uint32_t *words, uint32_t index_mask, int64_t *out) {
    lanes indices = load(words) & index_mask, sources = (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES;
    store((uint32_t *)out, shuffle(indices, splat(0), sources));
    store((uint32_t *)out + LANES, shuffle(indices, splat(0), sources + LANES / 2));
}

/* Up to a third of a block, counting the keys that come before each one is quicker than the network. */
INLINE void order_by_counting(ingot_keys from, int64_t count, int64_t *out) {
    for (int64_t start = 0; start < count; start += LANES) {
        uint32_t at = (uint32_t)vector_at(start, count), places[LANES];
        signed_lanes keys = (signed_lanes)load(from.keys + at) ^ INT32_MIN, before = {0};
        signed_lanes distances = (signed_lanes)(lane_numbers() + at);
        for (int64_t i = 0; i < count; i++, distances -= 1) {
            signed_lanes other = (signed_lanes)splat(from.keys[i]) ^ INT32_MIN;
            before -= (other < keys) | ((other == keys) & (distances > 0));
        }
        store(places, (lanes)before);
        UNROLL for (uint32_t i = 0; i < LANES; i++) {
            out[places[i]] = from.positions ? from.positions[at + i] : at + i;
        }
    }
}

TARGET static void order_short_row(ingot_keys from, int64_t count, ingot_network *network, uint32_t *words,
                                   int64_t *out) {
    if (count <= MOST_COUNTED) {
        order_by_counting(from, count, out);
        return;
    }
    ingot_key_range range = find_range(from.keys, count);
    int index_bits = ingot_bit_width((uint64_t)count - 1);
    int excess_bits = ingot_bit_width(range.high - range.low) + index_bits - 32;
    const packing p = {from.keys, range.low, (1u << index_bits) - 1, excess_bits > 0 ? excess_bits : 0,
                       index_bits};
    uint32_t *spare = pad_words(words, count);
    int64_t last = count - LANES; /* the last vector overlaps the one before it */
    lanes indices = lane_numbers();
    for (int64_t i = 0; i < last; i += LANES, indices += LANES)
        store(words + i, pack(&p, i, indices));
    store(words + last, pack(&p, last, lane_numbers() + (uint32_t)last));

    network(words, count);
    *spare = 0;
    if (p.dropped_bits) break_ties(&p, words, count, spare);
    if (from.positions) {
        for (int64_t i = 0; i < count; i++)
            out[i] = from.positions[words[i] & p.index_mask];
        return;
    }
    for (int64_t i = 0; i < last; i += LANES)
        widen_indices(words + i, p.index_mask, out + i);
    widen_indices(words + last, p.index_mask, out + last);
}

/* ---- The lowest few ----
 *
 * Deal the keys into `width` heaps: the k-th lowest of the heaps' minima has at least k keys at or below it,
 * and seldom many more. The minima of each block's columns, found on the way, tell which blocks hold any. */

/* The one pass over the whole row, which should go as fast as memory does. */
INLINE void find_column_minima(const uint32_t *row, ingot_encoding encoding, int64_t block_count,
                               lanes *minima) {
    enum { LINE = 16, AHEAD = 1024 }; /* words */
    for (int64_t block = 0; block < block_count; block++, row += BLOCK) {
        lanes low = splat(UINT32_MAX);
        UNROLL for (int i = 0; i < BLOCK; i += LINE) {
            __builtin_prefetch(row + AHEAD + i);
        }
        if (encoding == INGOT_PLAIN_KEYS) {
            UNROLL for (int i = 0; i < BLOCK; i += LANES) {
                low = lower(low, load(row + i));
            }
        } else {
            UNROLL for (int i = 0; i < BLOCK; i += LANES) {
                low = lower(low, encode_lanes(load(row + i), flip_of(encoding)));
            }
        }
        minima[block] = low;
    }
}

/* The keys of BLOCK words: in place, or in `room`. */
INLINE const uint32_t *block_keys(const uint32_t *words, ingot_encoding encoding, uint32_t *room) {
    if (encoding == INGOT_PLAIN_KEYS) return words;
    encode(words, BLOCK, encoding, room);
    return room;
}

INLINE uint32_t find_bound(const uint32_t *keys, int64_t count, int64_t wanted, int64_t width,
                           uint32_t *heaps) {
    for (int64_t heap = 0; heap < width; heap += BLOCK) {
        lanes low[LANES];
        UNROLL for (int i = 0; i < LANES; i++) {
            low[i] = splat(UINT32_MAX);
        }
        for (int64_t at = heap; at + BLOCK <= count; at += width) {
            UNROLL for (int i = 0; i < LANES; i++) {
                low[i] = lower(low[i], load(keys + at + i * LANES));
            }
        }
        copy_block((lanes *)(heaps + heap), low);
    }
    sort_words(heaps, width);
    return heaps[wanted - 1];
}

INLINE unsigned lanes_at_most(lanes x, uint32_t bound) {
    return true_lanes((lanes)(lower(x, splat(bound)) == x));
}

TARGET static int64_t shortlist(const uint32_t *row, ingot_encoding encoding, int64_t count, int64_t wanted,
                                int64_t ties, int64_t width, ingot_keys scratch, ingot_keys to) {
    int64_t block_count = count / BLOCK, kept = 0;
    lanes *minima = (lanes *)scratch.positions;
    find_column_minima(row, encoding, block_count, minima);
    bool is_long = count >= INGOT_SORT_LONG * width;
    uint32_t bound = find_bound(is_long ? scratch.positions : row, is_long ? block_count * LANES : count,
                                wanted, width, scratch.keys);
    minima[block_count] = splat(0); /* for the rest of the row, as a block that overlaps the last */
    for (int64_t block = 0; block * BLOCK < count; block++) {
        if (!lanes_at_most(minima[block], bound)) continue;
        int64_t start = block < block_count ? block * BLOCK : count - BLOCK;
        const uint32_t *keys = block_keys(row + start, encoding, scratch.keys);
        uint64_t found = 0;
        UNROLL for (int i = 0; i < BLOCK; i += LANES) {
            found |= (uint64_t)lanes_at_most(load(keys + i), bound) << i;
        }
        for (found &= UINT64_MAX << (block * BLOCK - start); found; found &= found - 1) {
            int at = __builtin_ctzll(found);
            to.keys[kept] = keys[at];
            to.positions[kept++] = (uint32_t)(start + at);
            ties -= keys[at] == bound;
        }
        if (ties > 0) continue;
        if (!bound--) break;
        ties = INT64_MAX;
    }
    return kept;
}

#define ORDER_VECTORS                                                                                        \
    {MOST_COUNTED, sort_words,      find_range,     find_wide_range, narrow,                                 \
     encode,       order_short_row, sort_short_row, shortlist}

#endif
