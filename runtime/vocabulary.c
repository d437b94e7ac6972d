/* Vocabulary tables: built once, usually by the compiler, and searched by generated code.
 *
 * A table is a header, slots that are probed linearly and are less than half full, and the entries. A slot
 * is 0, or some bits of a key's hash above the offset of its entry, so that a miss seldom reads an entry.
 * An entry is a word with the key's position above its length, then its bytes. */
#include "runtime/strings.h"
#include <stdbool.h>
#include <string.h>

enum { FIRST_REPEAT, SLOT_COUNT, SLOTS }; /* the header */
enum { OFFSET_BITS = 48 };
#define OFFSET_MASK ((UINT64_C(1) << OFFSET_BITS) - 1)

static uint64_t home_slot(const uint64_t *table, uint64_t hash) {
    return (hash >> 32) * table[SLOT_COUNT] >> 32;
}

/* The slot that holds the key, or else the empty one where it belongs. */
static inline uint64_t probe(const uint64_t *table, ingot_string key, uint64_t hash) {
    for (uint64_t at = home_slot(table, hash);; at = at + 1 == table[SLOT_COUNT] ? 0 : at + 1) {
        uint64_t slot = table[SLOTS + at];
        if (slot == 0) return at;
        if ((slot & ~OFFSET_MASK) != hash << OFFSET_BITS) continue;
        const uint64_t *entry = table + (slot & OFFSET_MASK);
        if ((uint32_t)*entry != key.length) continue;
        if (key.length == 0 || memcmp(entry + 1, key.bytes, (size_t)key.length) == 0) return at;
    }
}

static inline int64_t find(const uint64_t *table, ingot_string key) {
    uint64_t slot = table[SLOTS + probe(table, key, ingot_rt_fingerprint(key))];
    return slot ? (int64_t)(table[slot & OFFSET_MASK] >> 32) : -1;
}

static ingot_string bytes_of(const int64_t *key) {
    return (ingot_string){(const char *)key, sizeof *key};
}

int64_t ingot_rt_find_string(const uint64_t *table, ingot_string key) {
    return find(table, key);
}

int64_t ingot_rt_find_integer(const uint64_t *table, int64_t key) {
    return find(table, bytes_of(&key));
}

static void build(const void *keys, bool are_strings, int64_t count, uint64_t *table, int64_t words) {
    memset(table, 0, (size_t)words * sizeof *table);
    table[FIRST_REPEAT] = UINT64_MAX;
    table[SLOT_COUNT] = (uint64_t)(INGOT_VOCABULARY_BASE - SLOTS + (INGOT_VOCABULARY_PER_KEY - 1) * count);
    uint64_t offset = SLOTS + table[SLOT_COUNT];
    for (int64_t k = 0; k < count; k++) {
        ingot_string key =
            are_strings ? ((const ingot_string *)keys)[k] : bytes_of((const int64_t *)keys + k);
        uint64_t hash = ingot_rt_fingerprint(key), *slot = table + SLOTS + probe(table, key, hash);
        if (*slot) {
            table[FIRST_REPEAT] = (uint64_t)k;
            return;
        }
        *slot = hash << OFFSET_BITS | offset;
        table[offset] = (uint64_t)k << 32 | (uint64_t)key.length;
        if (key.length) memcpy(table + offset + 1, key.bytes, (size_t)key.length);
        offset += 1 + ((uint64_t)key.length + 7) / 8;
    }
}

void ingot_rt_index_strings(INGOT_ROW_PARAMETERS) {
    (void)worker;
    build(in, true, in_count, out, out_count);
}

void ingot_rt_index_integers(INGOT_ROW_PARAMETERS) {
    (void)worker;
    build(in, false, in_count, out, out_count);
}
