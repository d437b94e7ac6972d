/* The expressions that only the loop IR has. */
#include "ir/intern.h"
#include "ir/loop.h"
#include <assert.h>

ingot_expr *ingot_lane(ingot_builder *b, int lanes) {
    return ingot_intern(b, &(ingot_expr){.op = INGOT_LANE, .type = INGOT_INDEX, .lanes = lanes});
}

ingot_expr *ingot_read(ingot_builder *b, ingot_type type, ingot_expr *pointer, ingot_expr *offset,
                       ingot_expr *mask) {
    assert(pointer->type == INGOT_POINTER && offset->type == INGOT_INDEX && !ingot_is_pair(type));
    if (!mask || ingot_is_int(mask, 1)) return ingot_make(b, INGOT_READ, type, INGOT_EXPRS(pointer, offset));
    return ingot_make(b, INGOT_READ, type, INGOT_EXPRS(pointer, offset, mask));
}

ingot_expr *ingot_shuffle(ingot_builder *b, ingot_expr *x, ingot_expr *y, int lanes, const int64_t *sources) {
    assert(x->type == y->type && x->lanes == y->lanes);
    return ingot_intern(b, &(ingot_expr){.op = INGOT_SHUFFLE,
                                         .type = x->type,
                                         .lanes = lanes,
                                         .factors = sources,
                                         .count = 2,
                                         .operands = (ingot_expr *[]){x, y}});
}

ingot_expr *ingot_take_lanes(ingot_builder *b, ingot_expr *x, int first, int lanes) {
    if (x->lanes == 1 || x->lanes == lanes) return x;
    if (ingot_is_pair(x->type)) {
        ingot_expr *part = ingot_take_lanes(b, ingot_first(b, x), first, lanes);
        return ingot_pair(b, x->type, part, ingot_take_lanes(b, ingot_second(b, x), first, lanes));
    }
    int64_t sources[INGOT_MAX_LANES];
    for (int k = 0; k < lanes; k++)
        sources[k] = first + k;
    return ingot_shuffle(b, x, x, lanes, sources);
}

ingot_expr *ingot_mask_bits(ingot_builder *b, ingot_expr *mask) {
    return ingot_intern(
        b, &(ingot_expr){
               .op = INGOT_MASK_BITS, .type = INGOT_UINT64, .lanes = 1, .count = 1, .operands = &mask});
}

ingot_expr *ingot_count_lanes(ingot_builder *b, ingot_expr *mask) {
    ingot_expr *bits = ingot_mask_bits(b, mask);
    return ingot_cast(b, INGOT_INDEX, ingot_make(b, INGOT_POPCOUNT, bits->type, 1, &bits));
}

ingot_expr *ingot_any_lane(ingot_builder *b, ingot_expr *mask) {
    if (mask->lanes == 1) return mask;
    ingot_expr *bits = ingot_mask_bits(b, mask);
    return ingot_ne(b, bits, ingot_zero(b, INGOT_UINT64));
}
