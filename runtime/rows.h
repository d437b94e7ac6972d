/* What order.c and classify.c share. */
#ifndef INGOT_RUNTIME_ROWS_H
#define INGOT_RUNTIME_ROWS_H

#include "runtime/context.h"

/* Both hold positions in 32 bits. */
static inline bool ingot_check_row_length(ingot_worker *worker, int64_t count) {
    return count <= INT32_MAX ||
           ingot_record(worker, INGOT_OUT_OF_MEMORY,
                        "a row of %lld elements is too long to sort or to make unique: the most is 2^31 - 1",
                        (long long)count);
}

/* Widens [*low, *high] to hold the keys. Taking them in pairs halves the chains of comparisons. */
static inline void ingot_widen_range(const uint64_t *keys, int64_t count, uint64_t *low, uint64_t *high) {
    uint64_t least = *low, most = *high;
    for (int64_t first = 0, last = count - 1; first <= last; first++, last--) {
        uint64_t lower = keys[first] < keys[last] ? keys[first] : keys[last];
        uint64_t higher = keys[first] ^ keys[last] ^ lower;
        least = lower < least ? lower : least;
        most = higher > most ? higher : most;
    }
    *low = least;
    *high = most;
}

#endif
