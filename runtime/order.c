/* Orders keys by a stable radix sort of their positions. */
#include "runtime/abi.h"
#include <string.h>

#define DEFINE_ORDER(name, type)                                                                             \
    void name(INGOT_ROW_PARAMETERS) {                                                                        \
        const type *keys = in;                                                                               \
        int64_t *from = ingot_rt_workspace(worker, 2 * in_count, 8), *to = from + in_count, *kept;           \
        if (!from) return;                                                                                   \
        for (int64_t i = 0; i < in_count; i++)                                                               \
            from[i] = i;                                                                                     \
        for (unsigned shift = 0; shift < 8 * sizeof(type); shift += 8, kept = from, from = to, to = kept) {  \
            int64_t starts[257] = {0};                                                                       \
            for (int64_t i = 0; i < in_count; i++)                                                           \
                starts[(keys[i] >> shift & 255) + 1]++;                                                      \
            for (int i = 0; i < 256; i++)                                                                    \
                starts[i + 1] += starts[i];                                                                  \
            for (int64_t i = 0; i < in_count; i++)                                                           \
                to[starts[keys[from[i]] >> shift & 255]++] = from[i];                                        \
        }                                                                                                    \
        if (out_count) memcpy(out, from, (size_t)out_count * 8);                                             \
    }

DEFINE_ORDER(ingot_rt_order_u32, uint32_t)
DEFINE_ORDER(ingot_rt_order_u64, uint64_t)
