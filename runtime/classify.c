/* Numbers keys by their first appearance.
 *
 * Keys that lie close together index a table directly. Others go through a hash table that grows with the
 * distinct keys, to stay in the nearest cache it can. Whether a key is new is as good as random, so neither
 * loop branches on it. */
#include "runtime/rows.h"
#include "runtime/strings.h"
#include <string.h>

#define DIRECT_SPREAD 4 /* entries an element, up to which clearing a table is cheaper than hashing */
#define BATCH 512       /* keys between looks at the hash table's load, or at the keys' range */
#define LOOKAHEAD 64    /* keys between a slot's prefetch and its use */
#define FIRST_SLOTS 4096
#define CACHED_SLOTS (1 << 18)
#define GROWTH 4

/* In both tables a class is held plus one, and 0 is an empty place. `keys` may be `classes`. */
static void classify_directly(ingot_worker *worker, const uint64_t *keys, int64_t count, uint64_t low,
                              uint64_t high, int64_t *classes) {
    uint32_t *table = ingot_rt_workspace(worker, (int64_t)(high - low + 1), sizeof *table), next = 1;
    if (!table) return;
    memset(table, 0, (high - low + 1) * sizeof *table);
    for (int64_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count) __builtin_prefetch(&table[keys[i + LOOKAHEAD] - low], 1);
        uint32_t *entry = &table[keys[i] - low], is_new = !*entry;
        *entry |= next & -is_new;
        next += is_new;
        classes[i] = *entry - 1;
    }
}

typedef struct slot {
    uint64_t key;
    uint32_t class, position; /* of some string with this class; `key` is its fingerprint */
} slot;

typedef struct hash_table {
    slot *slots;
    int64_t size;
    uint64_t seed;
    uint32_t next_class;
    uint64_t *keys; /* by class, for growing */
    uint32_t *positions;
} hash_table;

INGOT_INLINE uint32_t home_of(const hash_table *table, uint64_t key) {
    uint64_t mixed = (key ^ table->seed) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)((mixed >> 32) * (uint64_t)table->size >> 32);
}

INGOT_INLINE bool is_same_text(ingot_string x, ingot_string y) {
    return x.length == y.length && (!x.length || !memcmp(x.bytes, y.bytes, (size_t)x.length));
}

/* The key's slot, or the empty one where it belongs. */
INGOT_INLINE slot *find_slot(const hash_table *table, uint32_t home, uint64_t key,
                             const ingot_string *strings, int64_t position) {
    for (slot *s = &table->slots[home];; s = s + 1 < table->slots + table->size ? s + 1 : table->slots) {
        uint64_t mismatch = (s->key ^ key) & -(uint64_t)(s->class != 0);
        if (__builtin_expect(!mismatch, 1) &&
            (!strings || !s->class || is_same_text(strings[s->position], strings[position])))
            return s;
    }
}

/* Each collision is a mispredicted branch, so while room is cheap the table is kept nearly empty. */
static bool is_crowded(const hash_table *table) {
    return table->next_class > (table->size < CACHED_SLOTS ? table->size / 16 : table->size * 2 / 5);
}

static void resize(hash_table *table, int64_t size) {
    table->size = size;
    memset(table->slots, 0, (size_t)size * sizeof(slot));
    for (uint32_t class = 1; class < table->next_class; class++) {
        if (class + LOOKAHEAD < table->next_class)
            __builtin_prefetch(&table->slots[home_of(table, table->keys[class + LOOKAHEAD])], 1);
        int64_t at = home_of(table, table->keys[class]);
        while (table->slots[at].class)
            at = at + 1 < size ? at + 1 : 0;
        table->slots[at] = (slot){table->keys[class], class, table->positions ? table->positions[class] : 0};
    }
}

/* Classifies the keys from `start`, a batch of them, and prefetches for those that follow. */
INGOT_INLINE void classify_batch(hash_table *shared, const uint64_t *keys, const ingot_string *strings,
                                 int64_t start, int64_t count, int64_t *classes) {
    hash_table table = *shared;
    uint32_t homes[BATCH + LOOKAHEAD];
    int64_t known = ingot_least(count - start, BATCH + LOOKAHEAD), end = ingot_least(count - start, BATCH);
    for (int64_t i = 0; i < known; i++)
        homes[i] = home_of(&table, keys[start + i]);
    memset(homes + known, 0, (size_t)(end + LOOKAHEAD - known) * sizeof *homes);
    for (int64_t i = 0; i < end; i++) {
        __builtin_prefetch(&table.slots[homes[i + LOOKAHEAD]], 1);
        __builtin_prefetch(&keys[start + i] + 2 * BATCH);
        uint64_t key = keys[start + i];
        slot *s = find_slot(&table, homes[i], key, strings, start + i);
        uint32_t is_new = !s->class, class = s->class | (table.next_class & -is_new);
        s->key = table.keys[table.next_class] = key;
        s->class = class;
        if (strings) s->position = table.positions[table.next_class] = (uint32_t)(start + i);
        table.next_class += is_new;
        classes[start + i] = class - 1;
    }
    shared->next_class = table.next_class;
}

INGOT_INLINE void classify_by_hash(ingot_worker *worker, const uint64_t *keys, const ingot_string *strings,
                                   int64_t count, int64_t *classes) {
    int64_t most_slots = ingot_least(count * 5 / 2, UINT32_MAX);
    slot *slots = ingot_rt_workspace(worker, most_slots + count + 2, sizeof *slots);
    if (!slots) return;
    /* An address differs from run to run, so nobody can prepare keys that collide. The result is the same. */
    hash_table table = {slots, .seed = (uintptr_t)&table * UINT64_C(0x9e3779b97f4a7c15), .next_class = 1,
                        .keys = (uint64_t *)(slots + most_slots)};
    if (strings) table.positions = (uint32_t *)(table.keys + count + 1);
    resize(&table, ingot_least(most_slots, FIRST_SLOTS));
    for (int64_t start = 0; start < count; start += BATCH) {
        if (is_crowded(&table) && table.size < most_slots)
            resize(&table, ingot_least(most_slots, GROWTH * table.size));
        classify_batch(&table, keys, strings, start, count, classes);
    }
}

/* Widens [*low, *high] to hold the keys. Taking them in pairs halves the chains of comparisons. */
static void widen_range(const uint64_t *keys, int64_t count, uint64_t *low, uint64_t *high) {
    uint64_t lowest = *low, highest = *high;
    for (int64_t first = 0, last = count - 1; first <= last; first++, last--) {
        uint64_t lower = keys[first] < keys[last] ? keys[first] : keys[last];
        uint64_t higher = keys[first] ^ keys[last] ^ lower;
        lowest = lower < lowest ? lower : lowest;
        highest = higher > highest ? higher : highest;
    }
    *low = lowest;
    *high = highest;
}

static void classify_numbers(ingot_worker *worker, const uint64_t *keys, int64_t count, int64_t *classes) {
    uint64_t low = UINT64_MAX, high = 0;
    for (int64_t start = 0; start < count; start += BATCH) {
        widen_range(keys + start, ingot_least(count - start, BATCH), &low, &high);
        if (high - low < DIRECT_SPREAD * (uint64_t)count) continue;
        classify_by_hash(worker, keys, NULL, count, classes);
        return;
    }
    classify_directly(worker, keys, count, low, high, classes);
}

void ingot_rt_classify_u64(INGOT_ROW_PARAMETERS) {
    if (out_count && ingot_check_row_length(worker, in_count)) classify_numbers(worker, in, in_count, out);
}

void ingot_rt_classify_u32(INGOT_ROW_PARAMETERS) {
    uint64_t *keys = out;
    for (int64_t i = 0; i < in_count; i++)
        keys[i] = ((const uint32_t *)in)[i];
    ingot_rt_classify_u64(worker, keys, in_count, out, out_count);
}

void ingot_rt_classify_string(INGOT_ROW_PARAMETERS) {
    if (!out_count || !ingot_check_row_length(worker, in_count)) return;
    const ingot_string *strings = in;
    uint64_t *fingerprints = out;
    for (int64_t i = 0; i < in_count; i++)
        fingerprints[i] = ingot_rt_fingerprint(strings[i]);
    classify_by_hash(worker, fingerprints, strings, in_count, out);
}
