/* Shorthands for ops that compute in one dtype and give another. */
#ifndef INGOT_FRONTEND_OPS_CASTS_H
#define INGOT_FRONTEND_OPS_CASTS_H

#include "frontend/math/math.h"
#include "frontend/op.h"

/* An element, in the type that sums of it accumulate in. */
static inline ingot_expr *widened(ingot_builder *b, ingot_node *x) {
    return ingot_widen(b, ingot_element(b, x));
}

static inline ingot_node *map_as(ingot_builder *b, ingot_type dtype, const ingot_shape *shape,
                                 ingot_expr *value) {
    return ingot_map(b, shape, ingot_cast(b, dtype, value));
}

static inline ingot_node *converted(ingot_builder *b, ingot_type dtype, ingot_node *x) {
    return x->dtype == dtype ? x : map_as(b, dtype, &x->shape, ingot_element(b, x));
}

#endif
