/* order_vectors.h for 128-bit vectors, which every processor has or its compiler imitates. */
#define LANES 4
#define EACH_LANE(lane) lane(0), lane(1), lane(2), lane(3)
#define TARGET
#include "runtime/lanes.h"

#ifdef __aarch64__
#include <arm_neon.h>

INLINE lanes lower(lanes x, lanes y) {
    return (lanes)vminq_u32((uint32x4_t)x, (uint32x4_t)y);
}

INLINE lanes higher(lanes x, lanes y) {
    return (lanes)vmaxq_u32((uint32x4_t)x, (uint32x4_t)y);
}

INLINE unsigned true_lanes(lanes condition) {
    return vaddvq_u32((uint32x4_t)(condition & (lanes){1, 2, 4, 8}));
}

#else

INLINE lanes lower(lanes x, lanes y) {
    return x ^ ((x ^ y) & (lanes)(x > y));
}

INLINE lanes higher(lanes x, lanes y) {
    return y ^ ((x ^ y) & (lanes)(x > y));
}

INLINE unsigned true_lanes(lanes condition) {
    lanes bits = condition & (lanes){1, 2, 4, 8};
    bits |= exchange_lanes(bits, 2);
    return (bits | exchange_lanes(bits, 1))[0];
}

#endif

#include "runtime/order_template.h"

const ingot_order_vectors ingot_order_vectors_128 = ORDER_VECTORS;
