/* Numbers keys by their first appearance, with a hash table of positions. */
#include "runtime/strings.h"
#include <string.h>

#define DEFINE_CLASSIFY(name, type, hash, differ)                                                            \
    void name(INGOT_ROW_PARAMETERS) {                                                                        \
        const type *keys = in;                                                                               \
        int64_t *classes = out, next = 0, size = 2;                                                          \
        while (size < 2 * in_count)                                                                          \
            size *= 2;                                                                                       \
        int64_t *table = ingot_rt_workspace(worker, size, 8);                                                \
        if (!table) return;                                                                                  \
        memset(table, -1, (size_t)size * 8);                                                                 \
        for (int64_t i = 0; i < out_count; i++) {                                                            \
            uint64_t at =                                                                                    \
                hash(keys[i]) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctzll((uint64_t)size));      \
            while (table[at] >= 0 && differ(keys[table[at]], keys[i]))                                       \
                at = (at + 1) & (uint64_t)(size - 1);                                                        \
            if (table[at] < 0) classes[table[at] = i] = next++;                                              \
            classes[i] = classes[table[at]];                                                                 \
        }                                                                                                    \
    }

#define DIFFER(x, y) ((x) != (y))
DEFINE_CLASSIFY(ingot_rt_classify_u32, uint32_t, (uint64_t), DIFFER)
DEFINE_CLASSIFY(ingot_rt_classify_u64, uint64_t, (uint64_t), DIFFER)
DEFINE_CLASSIFY(ingot_rt_classify_string, ingot_string, ingot_rt_fingerprint, ingot_rt_compare_strings)
