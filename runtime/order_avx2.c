/* order_vectors.h for x86-64 processors that have AVX2. */
#include "runtime/order_vectors.h"

#ifdef __x86_64__
#define LANES 8
#define EACH_LANE(lane) lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)
#define TARGET __attribute__((target("avx2")))
#include "runtime/lanes.h"
#include <immintrin.h>

INLINE lanes lower(lanes x, lanes y) {
    return (lanes)_mm256_min_epu32((__m256i)x, (__m256i)y);
}

INLINE lanes higher(lanes x, lanes y) {
    return (lanes)_mm256_max_epu32((__m256i)x, (__m256i)y);
}

INLINE unsigned true_lanes(lanes condition) {
    return (unsigned)_mm256_movemask_ps((__m256)condition);
}

#include "runtime/order_template.h"

const ingot_order_vectors ingot_order_vectors_avx2 = ORDER_VECTORS;
#endif
