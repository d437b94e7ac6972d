/* The sorting network for AVX-512. The rest of order_vectors.h would gain little from it. */
#include "runtime/order_vectors.h"

#ifdef __x86_64__
#define LANES 16
#define EACH_LANE(lane)                                                                                      \
    lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7), lane(8), lane(9), lane(10),      \
        lane(11), lane(12), lane(13), lane(14), lane(15)
#define TARGET __attribute__((target("avx512f")))
#include "runtime/lanes.h"
#include <immintrin.h>

INLINE lanes lower(lanes x, lanes y) {
    return (lanes)_mm512_min_epu32((__m512i)x, (__m512i)y);
}

INLINE lanes higher(lanes x, lanes y) {
    return (lanes)_mm512_max_epu32((__m512i)x, (__m512i)y);
}

#include "runtime/order_network.h"

TARGET void ingot_sort_words_avx512(uint32_t *words, int64_t count) {
    if ((count - 1) % BLOCK < INGOT_SORT_BLOCK) /* its blocks are twice as large as the others' */
        memset(words + (count - 1) / BLOCK * BLOCK + INGOT_SORT_BLOCK, 0xff,
               INGOT_SORT_BLOCK * sizeof *words);
    sort_words(words, count);
}
#endif
