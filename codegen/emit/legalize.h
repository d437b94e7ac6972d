/* Rewrites loop IR into the part of it that maps one to one onto LLVM's instructions. In the result:
 *
 * - An integer DIV is unsigned and its divisor is not zero. There is no MOD. Shift counts are in range.
 * - A CAST of a float to an integer is used only where it is in range. The only CAST of a 16-bit float, and
 *   every FMA, is one that the target has an instruction for.
 * - Vectors of indices are computed in 32 bits wherever that is exact.
 * - A SHUFFLE's or MASK_BITS's `integer` is the width of its operands.
 * - A READ has the operands below, and its lane k is the element
 *       pointer[base + constant + stride * positions[k]]
 *   A STORE or PREFETCH has such a READ as its `pointer`, and no `offset` or `condition`.
 * - A KERNEL that repeats an earlier one has that one's `original` and no body. For each variable that the
 *   original captures it has a carry, with that as `var` and its own counterpart as `first`. */
#ifndef INGOT_CODEGEN_EMIT_LEGALIZE_H
#define INGOT_CODEGEN_EMIT_LEGALIZE_H

#include "ir/loop.h"

enum {
    INGOT_AT_POINTER,
    INGOT_AT_BASE,
    INGOT_AT_CONSTANT,
    INGOT_AT_STRIDE,
    INGOT_AT_POSITIONS,
    INGOT_AT_MASK
};

/* A copy of the block, which is left as it was. */
ingot_block ingot_legalize(ingot_builder *b, const ingot_target *target, const ingot_block *block);

/* The DIV or MOD `e` of legal operands, which may have a narrower type than its own. */
ingot_expr *ingot_expand_division(ingot_builder *b, const ingot_expr *e, ingot_expr *x, ingot_expr *y);
/* A legal float32 or float64 as an integer. */
ingot_expr *ingot_expand_saturation(ingot_builder *b, ingot_type type, ingot_expr *x);
/* A cast between float32 and a 16-bit float, as bit arithmetic. */
ingot_expr *ingot_expand_half_cast(ingot_builder *b, ingot_type type, ingot_expr *x);
/* A DOT_BYTES or DOT_HALVES, in shifts and products. */
ingot_expr *ingot_expand_dot(ingot_builder *b, ingot_opcode op, ingot_expr *x, ingot_expr *y);

#endif
