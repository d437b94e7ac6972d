/* Comparisons, and operations on bools and on bits. */
#include "frontend/ops/math/elementwise.h"

enum { ORDERED = INGOT_REALS | INGOT_STRINGS, BITS = INGOT_INTEGERS | INGOT_BOOLS };

/* TensorFlow clamps a shift to the width, less one. */
static ingot_expr *shift_count(ingot_builder *b, ingot_expr *y) {
    ingot_expr *most = like(b, y, 8 * ingot_type_bytes(y->type) - 1);
    return ingot_clamp(b, y, like(b, y, 0), most);
}

static ingot_expr *left_shift(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_shl(b, x, shift_count(b, y));
}

static ingot_expr *right_shift(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_shr(b, x, shift_count(b, y));
}

const ingot_op ingot_logic_ops[] = {
    {"math.equal", "x, y", "x == y.", BINARY(INGOT_ANY_DTYPE, ingot_eq), .aliases = "Tensor.__eq__"},
    {"math.not_equal", "x, y", "x != y.", BINARY(INGOT_ANY_DTYPE, ingot_ne), .aliases = "Tensor.__ne__"},
    {"math.less", "x, y", "x < y. Strings are ordered by their bytes.", BINARY(ORDERED, ingot_lt),
     .aliases = "Tensor.__lt__"},
    {"math.less_equal", "x, y", "x <= y.", BINARY(ORDERED, ingot_le), .aliases = "Tensor.__le__"},
    {"math.greater", "x, y", "x > y.", BINARY(ORDERED, ingot_gt), .aliases = "Tensor.__gt__"},
    {"math.greater_equal", "x, y", "x >= y.", BINARY(ORDERED, ingot_ge), .aliases = "Tensor.__ge__"},
    {"math.is_nan", "x", "Whether each element is NaN.", UNARY(INGOT_FLOATS, ingot_is_nan)},
    {"math.is_inf", "x", "Whether each element is infinite.", UNARY(INGOT_FLOATS, ingot_is_inf)},
    {"math.is_finite", "x", "Whether each element is neither infinite nor NaN.",
     UNARY(INGOT_FLOATS, ingot_is_finite)},

    {"math.logical_and", "x, y", "Whether both hold.", BINARY(INGOT_BOOLS, ingot_and)},
    {"math.logical_or", "x, y", "Whether either holds.", BINARY(INGOT_BOOLS, ingot_or)},
    {"math.logical_xor", "x, y", "Whether just one holds.", BINARY(INGOT_BOOLS, ingot_xor)},
    {"math.logical_not", "x", "The opposite of each bool.", UNARY(INGOT_BOOLS, ingot_not)},
    {"bitwise.bitwise_and", "x, y", "The bits set in both.", BINARY(INGOT_INTEGERS, ingot_and)},
    {"bitwise.bitwise_or", "x, y", "The bits set in either.", BINARY(INGOT_INTEGERS, ingot_or)},
    {"bitwise.bitwise_xor", "x, y", "The bits set in just one.", BINARY(INGOT_INTEGERS, ingot_xor)},
    {"bitwise.invert", "x", "Flips every bit.", UNARY(INGOT_INTEGERS, ingot_not)},
    {"bitwise.left_shift", "x, y", "Shifts left by y, which is clamped below the width.",
     BINARY(INGOT_INTEGERS, left_shift)},
    {"bitwise.right_shift", "x, y",
     "Shifts right by y, which is clamped below the width, and keeps the sign.",
     BINARY(INGOT_INTEGERS, right_shift)},
    {"Tensor.__and__", "x, y", "x & y, of bools or integers.", BINARY(BITS, ingot_and)},
    {"Tensor.__or__", "x, y", "x | y, of bools or integers.", BINARY(BITS, ingot_or)},
    {"Tensor.__xor__", "x, y", "x ^ y, of bools or integers.", BINARY(BITS, ingot_xor)},
    {"Tensor.__invert__", "x", "~x, of bools or integers.", UNARY(BITS, ingot_not)},
    {}};
