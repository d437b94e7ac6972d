/* Stable ordering of unsigned keys.
 *
 * A short row goes through a sorting network. A long one is first dealt by its keys' leading bits into
 * segments that are short enough. When only the lowest few are wanted, one pass makes a shortlist and only
 * that is sorted. 64-bit keys are sorted by 32 of their bits, and where those tie, by the others.
 * When the sorted keys are wanted and not their positions, the keys travel alone. */
#include "runtime/cpu.h"
#include "runtime/order_vectors.h"
#include "runtime/rows.h"
#include <string.h>

#define LONGEST_NETWORK 4096 /* beyond it, too few of a key's bits fit beside its index */
#define SEGMENT_KEYS 1024    /* neighbouring bins are joined up to this size, or to keep their number down */
#define MOST_SEGMENTS 2048
#define LEAST_BIN_BITS 11
#define MOST_BIN_BITS 15 /* floats crowd into few bins, so a long row takes many */
/* Each either takes LEAST_BIN_BITS from a segment's keys, or leaves it a thousandth of them. */
#define DEALS 5
#define CYCLES_A_KEY 10 /* for deciding on threads */
#define BATCH 256
#define LINE_KEYS 16
#define MOST_SHORTLISTED 8192

/* What one worker needs. The tables are there only if the row is long enough to be dealt. */
typedef struct sorter {
    ingot_worker *worker;
    const ingot_order_vectors *vectors;
    uint32_t *words, *bins, *ends;
    bool gives_keys;         /* and not their positions */
    ingot_encoding encoding; /* that it undoes as it gives them */
} sorter;

static ingot_keys keys_from(ingot_keys list, int64_t start) {
    return (ingot_keys){list.keys + start, list.positions + start};
}

static uint32_t position_of(ingot_keys list, int64_t i) {
    return list.positions ? list.positions[i] : (uint32_t)i;
}

/* In words, like every size below. */
static int64_t whole_blocks(int64_t count) {
    return (count + INGOT_SORT_BLOCK - 1) / INGOT_SORT_BLOCK * INGOT_SORT_BLOCK;
}

static int64_t network_words(int64_t count) {
    return 2 * whole_blocks(ingot_least(count, LONGEST_NETWORK));
}

static int bin_bits(int64_t count) {
    int bits = ingot_bit_width((uint64_t)count >> 4);
    return bits < LEAST_BIN_BITS ? LEAST_BIN_BITS : bits < MOST_BIN_BITS ? bits : MOST_BIN_BITS;
}

static int64_t sorter_words(int64_t count) {
    return network_words(count) +
           (count > LONGEST_NETWORK ? DEALS * MOST_SEGMENTS + (1 << bin_bits(count)) : 0);
}

static sorter new_sorter(ingot_worker *worker, uint32_t *memory, int64_t count) {
    sorter s = {worker, &ingot_order_vectors_128, memory};
#ifdef __x86_64__
    if (worker->context->cpu_features & INGOT_CPU_BIT(AVX2)) s.vectors = &ingot_order_vectors_avx2;
#endif
    if (count <= LONGEST_NETWORK) return s;
    s.ends = memory + network_words(count);
    s.bins = s.ends + (ptrdiff_t)DEALS * MOST_SEGMENTS;
    return s;
}

/* For a handful of keys: a key's place is the number of those that come before it. */
INGOT_INLINE void order_by_counting(const void *keys, bool is_wide, const uint32_t *positions, int64_t count,
                                    int64_t wanted, int64_t *out) {
#define KEY(i) (is_wide ? ((const uint64_t *)keys)[i] : ((const uint32_t *)keys)[i])
    int64_t places[INGOT_SORT_MIN] = {0};
    for (int64_t i = 1; i < count; i++) {
        int64_t place = 0;
        for (int64_t earlier = 0; earlier < i; earlier++) {
            bool comes_first = KEY(i) < KEY(earlier);
            places[earlier] += comes_first;
            place += !comes_first;
        }
        places[i] = place;
    }
#undef KEY
    for (int64_t i = 0, unwanted; i < count; i++)
        *(places[i] < wanted ? &out[places[i]] : &unwanted) = positions ? positions[i] : i;
}

/* Keys that have been dealt, in the order of their segments. */
typedef struct deal {
    sorter sorter;
    ingot_keys dealt, spare;
    const uint32_t *ends;
    char *out;
} deal;

static int64_t order(const sorter *s, ingot_keys from, ingot_keys to, ingot_keys spare, int64_t count,
                     int64_t wanted, void *out);

static void order_segments(ingot_worker *worker, const void *captures, int64_t begin, int64_t end) {
    const deal *d = captures;
    sorter s = d->sorter;
    if (worker != s.worker) {
        uint32_t *memory = ingot_rt_workspace(worker, sorter_words(INT32_MAX), sizeof *memory);
        if (!memory) return;
        s = new_sorter(worker, memory, INT32_MAX);
        s.gives_keys = d->sorter.gives_keys;
        s.encoding = d->sorter.encoding;
    }
    for (int64_t segment = begin; segment < end; segment++) {
        int64_t start = segment ? d->ends[segment - 1] : 0, count = d->ends[segment] - start;
        ingot_keys from = keys_from(d->dealt, start);
        order(&s, from, keys_from(d->spare, start), from, count, count,
              d->out + start * (s.gives_keys ? 4 : 8));
    }
}

/* Turns each bin's count into its segment's number, and returns how many segments there are. */
static int64_t join_bins(uint32_t *bins, uint32_t bin_count, int64_t count, uint32_t *starts) {
    /* Any two neighbouring segments have more keys than this. */
    int64_t most = count / (MOST_SEGMENTS / 2) + SEGMENT_KEYS;
    uint32_t segment = 0, total = starts[0] = 0;
    for (uint32_t bin = 0, size = 0; bin < bin_count; bin++) {
        if (bins[bin] && size && size + bins[bin] > most) starts[++segment] = total, size = 0;
        size += bins[bin];
        total += bins[bin];
        bins[bin] = segment;
    }
    return segment + 1;
}

/* Leaves the segments' ends in the sorter. */
static int64_t deal_keys(const sorter *s, ingot_keys from, ingot_keys to, int64_t count,
                         ingot_key_range range) {
    int excess_bits = ingot_bit_width(range.high - range.low) - bin_bits(count),
        shift = excess_bits > 0 ? excess_bits : 0;
    uint32_t bin_count = ((range.high - range.low) >> shift) + 1;
    uint32_t *bins = memset(s->bins, 0, bin_count * sizeof *bins), *next = s->ends;
    for (int64_t i = 0; i < count; i++)
        bins[(from.keys[i] - range.low) >> shift]++;
    int64_t segment_count = join_bins(bins, bin_count, count, next);
    /* In one loop, each load of a place would wait to learn where the last key was stored. */
    for (int64_t start = 0; start < count; start += BATCH) {
        uint32_t places[BATCH];
        int64_t size = ingot_least(count - start, BATCH);
        for (int64_t i = 0; i < size; i++) {
            places[i] = next[bins[(from.keys[start + i] - range.low) >> shift]]++;
            /* The hardware cannot follow so many segments. */
            __builtin_prefetch(to.keys + places[i] + LINE_KEYS);
            __builtin_prefetch((s->gives_keys ? to.keys : to.positions) + places[i] + LINE_KEYS);
        }
        for (int64_t i = 0; i < size; i++) {
            to.keys[places[i]] = from.keys[start + i];
            if (!s->gives_keys) to.positions[places[i]] = position_of(from, start + i);
        }
    }
    return segment_count;
}

static void order_short_row(const sorter *s, ingot_keys from, int64_t count, void *out) {
    ingot_network *network = s->vectors->network;
#ifdef __x86_64__
    if (count > INGOT_SORT_BLOCK && s->worker->context->cpu_features & INGOT_CPU_BIT(AVX512F))
        network = ingot_sort_words_avx512;
#endif
    if (s->gives_keys)
        s->vectors->sort(from.keys, count, s->encoding, network, s->words, out);
    else if (count < INGOT_SORT_MIN)
        order_by_counting(from.keys, false, from.positions, count, count, out);
    else
        s->vectors->order(from, count, network, s->words, out);
}

static void order_equal_keys(const sorter *s, ingot_keys from, int64_t count, void *out) {
    if (s->gives_keys) {
        uint32_t *sorted = out;
        s->vectors->sort(from.keys, 1, s->encoding, s->vectors->network, s->words, sorted);
        for (int64_t done = 1; done < count; done *= 2)
            memcpy(sorted + done, sorted, (size_t)ingot_least(done, count - done) * sizeof *sorted);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)out)[i] = position_of(from, i);
}

/* Puts at least the `wanted` lowest in order, with all keys equal to them, and returns how many. `out` has
 * room for all. `spare` may be `from`, which is dead once it has been dealt into `to`. */
static int64_t order(const sorter *s, ingot_keys from, ingot_keys to, ingot_keys spare, int64_t count,
                     int64_t wanted, void *out) {
    if (count <= LONGEST_NETWORK) {
        order_short_row(s, from, count, out);
        return count;
    }
    ingot_key_range range = s->vectors->range(from.keys, count);
    if (range.low == range.high) {
        order_equal_keys(s, from, count, out);
        return count;
    }
    int64_t segment_count = deal_keys(s, from, to, count, range);
    while (segment_count > 1 && s->ends[segment_count - 2] >= wanted)
        segment_count--;
    deal d = {*s, to, spare, s->ends, out};
    d.sorter.ends += MOST_SEGMENTS;
    count = s->ends[segment_count - 1];
    ingot_rt_parallel(s->worker, order_segments, &d, segment_count, count * CYCLES_A_KEY);
    return count;
}

/* The workspace for a row. */
typedef struct row {
    sorter sorter;
    ingot_keys first, second;
    uint32_t *digits; /* the keys of floats, or 32 bits of 64-bit ones */
    int64_t *order;   /* the caller's `out`, if that has room for the whole row */
} row;

INGOT_INLINE bool begin_row(ingot_worker *worker, int64_t count, int64_t wanted, int64_t *out, row *out_row) {
    if (!wanted || !ingot_check_row_length(worker, count)) return false;
    int64_t size = whole_blocks(count);
    uint32_t *memory = ingot_rt_workspace(worker, sorter_words(count) + 7 * size, sizeof *memory);
    if (!memory) return false;
    uint32_t *lists = memory + sorter_words(count);
    *out_row = (row){new_sorter(worker, memory, count),
                     {lists, lists + size},
                     {lists + 2 * size, lists + 3 * size},
                     lists + 4 * size,
                     out && wanted == count ? out : (int64_t *)(lists + 5 * size)};
    return true;
}

/* As `order`, but of the keys that equal the highest wanted one it may keep as few as `ties`. */
static int64_t order_row(const row *r, const uint32_t *words, ingot_encoding encoding, int64_t count,
                         int64_t wanted, int64_t ties) {
    const sorter *s = &r->sorter;
    int64_t width = wanted <= MOST_SHORTLISTED ? whole_blocks(2 * wanted) : count;
    if (encoding != INGOT_PLAIN_KEYS && count < INGOT_SORT_LONG * width) {
        s->vectors->encode(words, count, encoding, r->digits);
        words = r->digits;
        encoding = INGOT_PLAIN_KEYS;
    }
    if (count < 2 * width)
        return order(s, (ingot_keys){(uint32_t *)words}, r->first, r->second, count, wanted, r->order);
    count = s->vectors->shortlist(words, encoding, count, wanted, ties, width, r->second, r->first);
    return order(s, r->first, r->second, r->first, count, wanted, r->order);
}

static void finish_row(const row *r, int64_t *out, int64_t wanted) {
    if (r->order != out && !r->sorter.worker->failure.status)
        memcpy(out, r->order, (size_t)wanted * sizeof *out);
}

__attribute__((noinline)) static void order_words(INGOT_ROW_PARAMETERS, ingot_encoding encoding) {
    row r;
    if (in_count < INGOT_SORT_MIN) {
        uint32_t floats[INGOT_SORT_MIN] = {0}, keys[INGOT_SORT_MIN];
        if (encoding != INGOT_PLAIN_KEYS && in_count) {
            memcpy(floats, in, (size_t)in_count * sizeof *floats);
            ingot_order_vectors_128.encode(floats, INGOT_SORT_MIN, encoding, keys);
            in = keys;
        }
        order_by_counting(in, false, NULL, in_count, out_count, out);
    } else if (begin_row(worker, in_count, out_count, out, &r)) {
        order_row(&r, in, encoding, in_count, out_count, out_count);
        finish_row(&r, out, out_count);
    }
}

void ingot_rt_order_u32(INGOT_ROW_PARAMETERS) {
    order_words(worker, in, in_count, out, out_count, INGOT_PLAIN_KEYS);
}

void ingot_rt_order_f32(INGOT_ROW_PARAMETERS, int64_t descending) {
    order_words(worker, in, in_count, out, out_count,
                descending ? INGOT_FALLING_FLOATS : INGOT_RISING_FLOATS);
}

static void sort_words(INGOT_ROW_PARAMETERS, ingot_encoding encoding) {
    row r;
    const uint32_t *words = in, *keys = in;
    int64_t few[INGOT_SORT_MIN], *positions = few;
    if (in_count < INGOT_SORT_MIN) {
        order_words(worker, in, in_count, few, in_count, encoding);
    } else {
        if (!begin_row(worker, in_count, out_count, NULL, &r)) return;
        if (encoding != INGOT_PLAIN_KEYS) keys = r.digits;
        r.sorter.encoding = encoding;
        r.sorter.gives_keys = keys == words || r.sorter.vectors->encode(words, in_count, encoding, r.digits);
        /* Keys that travel alone make the network quicker than counting a little sooner. */
        r.sorter.gives_keys &= 4 * in_count > 3 * r.sorter.vectors->most_counted;
        positions = r.order;
        order(&r.sorter, (ingot_keys){(uint32_t *)keys}, r.first, r.second, in_count, in_count,
              r.sorter.gives_keys ? out : positions);
        if (r.sorter.gives_keys || worker->failure.status) return;
    }
    for (int64_t i = 0; i < in_count; i++)
        ((uint32_t *)out)[i] = words[positions[i]];
}

void ingot_rt_sort_u32(INGOT_ROW_PARAMETERS) {
    sort_words(worker, in, in_count, out, out_count, INGOT_PLAIN_KEYS);
}

void ingot_rt_sort_f32(INGOT_ROW_PARAMETERS, int64_t descending) {
    sort_words(worker, in, in_count, out, out_count, descending ? INGOT_FALLING_FLOATS : INGOT_RISING_FLOATS);
}

/* Sorts a stretch of the order again, by the bits that its digits lack. */
static void order_by_low_bits(const row *r, const uint64_t *keys, uint64_t low, int bits,
                              int64_t *order_so_far, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        r->first.keys[i] = (uint32_t)((keys[order_so_far[i]] - low) & ((UINT64_C(1) << bits) - 1));
        r->first.positions[i] = (uint32_t)order_so_far[i];
    }
    order(&r->sorter, r->first, r->second, r->first, count, count, order_so_far);
}

void ingot_rt_order_u64(INGOT_ROW_PARAMETERS) {
    if (in_count < INGOT_SORT_MIN) {
        order_by_counting(in, true, NULL, in_count, out_count, out);
        return;
    }
    row r;
    if (!begin_row(worker, in_count, out_count, out, &r)) return;
    const uint64_t *keys = in;
    ingot_wide_range range = r.sorter.vectors->wide_range(keys, in_count);
    int shift = ingot_bit_width((range.high - range.low) >> 32);
    r.sorter.vectors->narrow(keys, in_count, range.low, shift, r.digits);
    int64_t count =
        order_row(&r, r.digits, INGOT_PLAIN_KEYS, in_count, out_count, shift ? in_count : out_count);
    for (int64_t start = 0, end; shift && start < out_count && !worker->failure.status; start = end) {
        for (end = start + 1; end < count && r.digits[r.order[end]] == r.digits[r.order[start]];)
            end++;
        if (end - start > 1) order_by_low_bits(&r, keys, range.low, shift, r.order + start, end - start);
    }
    finish_row(&r, out, out_count);
}
