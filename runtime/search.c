/* Binary search among sorted keys. It has no branch on the keys, which would be mispredicted half the time.
 */
#include "runtime/abi.h"

#define DEFINE_SEARCH(name, type)                                                                            \
    int64_t name(const type *keys, int64_t count, type key, int64_t or_equal) {                              \
        if (or_equal && ++key == 0) return count;                                                            \
        const type *first = keys;                                                                            \
        for (; count > 1; count -= count / 2)                                                                \
            first += (first[count / 2 - 1] < key) * (count / 2);                                             \
        return first - keys + (count > 0 && *first < key);                                                   \
    }

DEFINE_SEARCH(ingot_rt_search_u32, uint32_t)
DEFINE_SEARCH(ingot_rt_search_u64, uint64_t)
