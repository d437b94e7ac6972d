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

#endif
