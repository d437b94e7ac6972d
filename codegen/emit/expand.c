/* Total division, dot products, saturating casts and 16-bit floats, written out in simpler ops. LLVM's own
 * versions trap, go lane by lane, or call a support library that users may not have. */
#include "codegen/emit/legalize.h"
#include "ir/intern.h"
#include <math.h>

typedef ingot_expr *binary_function(ingot_builder *b, ingot_expr *x, ingot_expr *y);

static ingot_expr *with(ingot_builder *b, binary_function *f, ingot_expr *x, int64_t constant) {
    return f(b, x, ingot_int(b, x->type, constant));
}

static ingot_expr *plain_cast(ingot_builder *b, ingot_type type, ingot_expr *x) {
    return ingot_make(b, INGOT_CAST, type, 1, &x);
}

/* ---- Division ---- */

/* Divides as doubles unless some lane is too large for that. Only AVX-512 converts vectors of 64-bit
 * integers, but one below 2^52 is the fraction of a double from 2^52 on. */
static ingot_expr *divide_wide_lanes(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *start = ingot_real(b, INGOT_FLOAT64, 0x1p52),
               *exponent = ingot_bitcast(b, INGOT_UINT64, start);
    ingot_expr *reals[] = {x, y};
    for (int k = 0; k < 2; k++)
        reals[k] = ingot_sub(b, ingot_bitcast(b, INGOT_FLOAT64, ingot_or(b, reals[k], exponent)), start);
    ingot_expr *quotient = ingot_add(b, ingot_unary(b, INGOT_FLOOR, ingot_div(b, reals[0], reals[1])), start);
    quotient = ingot_xor(b, ingot_bitcast(b, INGOT_UINT64, quotient), exponent);
    ingot_expr *fits = with(b, ingot_eq, with(b, ingot_shr, ingot_or(b, x, y), 52), 0);
    if (ingot_is_int(fits, 1)) return quotient;
    ingot_expr *is_large = ingot_not(b, fits);
    ingot_expr *large_lanes = ingot_intern(b, &(ingot_expr){.op = INGOT_MASK_BITS,
                                                            .type = INGOT_UINT64,
                                                            .lanes = 1,
                                                            .integer = is_large->lanes,
                                                            .count = 1,
                                                            .operands = &is_large});
    return ingot_cases(b, with(b, ingot_eq, large_lanes, 0), quotient,
                       ingot_make(b, INGOT_DIV, x->type, INGOT_EXPRS(x, y)));
}

/* No vector unit divides integers, but a double holds the quotient of two 32-bit ones closely enough. */
static ingot_expr *divide_unsigned(ingot_builder *b, ingot_expr *x, ingot_expr *y, bool both_fit_int32) {
    if (x->lanes * y->lanes == 1 || ingot_is_constant(y))
        return ingot_make(b, INGOT_DIV, x->type, INGOT_EXPRS(x, y));
    if (x->type == INGOT_UINT64) return divide_wide_lanes(b, x, y);
    ingot_type through = both_fit_int32 || x->type != INGOT_UINT32 ? INGOT_INT32 : INGOT_UINT32;
    ingot_expr *dividend = plain_cast(b, INGOT_FLOAT64, ingot_cast(b, through, x));
    ingot_expr *divisor = plain_cast(b, INGOT_FLOAT64, ingot_cast(b, through, y));
    return ingot_cast(b, x->type, plain_cast(b, through, ingot_div(b, dividend, divisor)));
}

/* A negative quotient is ~((|x| - 1) / |y|), so `flip` is all ones for those and otherwise zero. */
static ingot_expr *floor_quotient(ingot_builder *b, const ingot_expr *e, ingot_expr *x, ingot_expr *y) {
    int bytes = ingot_type_bytes(x->type);
    ingot_type type = x->type, natural = ingot_integer_type(bytes, true);
    bool is_signed = !ingot_is_unsigned(type),
         is_positive = e->type == INGOT_INDEX || e->operands[1]->min > 0;
    ingot_expr *zero = ingot_zero(b, type), *flip = zero, *size = x;
    if (is_signed && !is_positive) {
        ingot_expr *signs_differ = ingot_lt(b, ingot_xor(b, x, y), zero);
        ingot_expr *is_negative = ingot_and(b, signs_differ, ingot_ne(b, x, zero));
        flip = ingot_select(b, is_negative, ingot_int(b, type, -1), zero);
        size = ingot_add(b, ingot_abs(b, x), flip);
    } else if (is_signed && e->operands[0]->min < 0) {
        flip = with(b, ingot_shr, x, 8 * bytes - 1);
        size = ingot_xor(b, x, flip);
    }
    ingot_expr *divisor = ingot_cast(b, natural, is_positive ? y : ingot_abs(b, y));
    if (!is_positive) divisor = with(b, ingot_max, divisor, 1);
    ingot_expr *quotient =
        divide_unsigned(b, ingot_cast(b, natural, size), divisor, is_signed && is_positive);
    quotient = ingot_xor(b, ingot_cast(b, type, quotient), flip);
    return is_positive ? quotient : ingot_select(b, ingot_eq(b, y, zero), zero, quotient);
}

ingot_expr *ingot_expand_division(ingot_builder *b, const ingot_expr *e, ingot_expr *x, ingot_expr *y) {
    ingot_type result = x->type, type = result == INGOT_INDEX ? INGOT_INT64 : result;
    bool is_shift = ingot_is_constant(y) && y->integer > 0 && !(y->integer & (y->integer - 1));
    if (ingot_type_bytes(type) == 8 && !is_shift && e->operands[1]->min >= 0 &&
        ingot_fits(e->operands[0], INGOT_INT32) && ingot_fits(e->operands[1], INGOT_INT32))
        type = INGOT_INT32;
    x = ingot_cast(b, type, x);
    y = ingot_cast(b, type, y);
    if (is_shift)
        return ingot_cast(b, result,
                          e->op == INGOT_MOD ? with(b, ingot_and, x, y->integer - 1)
                                             : with(b, ingot_shr, x, __builtin_ctzll((uint64_t)y->integer)));
    /* An index's divisor is positive where the result is used, but it may be computed earlier. */
    if (e->type == INGOT_INDEX && e->operands[1]->min < 1) y = with(b, ingot_max, y, 1);
    ingot_expr *quotient = floor_quotient(b, e, x, y);
    return ingot_cast(b, result, e->op == INGOT_DIV ? quotient : ingot_sub(b, x, ingot_mul(b, quotient, y)));
}

/* ---- Dot products ---- */

static ingot_expr *signed_part(ingot_builder *b, ingot_expr *word, int first, int bits) {
    return with(b, ingot_shr, with(b, ingot_shl, word, 32 - first - bits), 32 - bits);
}

ingot_expr *ingot_expand_dot(ingot_builder *b, ingot_opcode op, ingot_expr *x, ingot_expr *y) {
    ingot_expr *sum = ingot_zero(b, INGOT_INT32);
    for (int bits = op == INGOT_DOT_BYTES ? 8 : 16, first = 0; first < 32; first += bits) {
        ingot_expr *part = signed_part(b, x, first, bits);
        if (op == INGOT_DOT_BYTES) part = with(b, ingot_and, part, UINT8_MAX);
        sum = ingot_add(b, sum, ingot_mul(b, part, signed_part(b, y, first / bits * 8, 8)));
    }
    return sum;
}

/* ---- Casts ---- */

ingot_expr *ingot_expand_saturation(ingot_builder *b, ingot_type type, ingot_expr *x) {
    int bits = 8 * ingot_type_bytes(type);
    bool is_signed = !ingot_is_unsigned(type);
    ingot_expr *zero = ingot_zero(b, x->type);
    ingot_expr *lowest = is_signed ? ingot_real(b, x->type, -ldexp(1, bits - 1)) : zero;
    if (is_signed) x = ingot_select(b, ingot_eq(b, x, x), x, zero);
    x = ingot_select(b, ingot_lt(b, lowest, x), x, lowest);
    if (bits < 32 || (bits == 32 && x->type == INGOT_FLOAT64)) { /* the highest is exact as a float */
        x = with(b, ingot_min, x, ingot_type_max(type));
        return plain_cast(b, type, bits < 32 ? plain_cast(b, INGOT_INT32, x) : x);
    }
    ingot_expr *is_below_limit = ingot_lt(b, x, ingot_real(b, x->type, ldexp(1, bits - is_signed)));
    ingot_expr *highest = ingot_highest(b, type);
    return ingot_select(b, is_below_limit, plain_cast(b, type, x), highest);
}

/* Float32's fraction is 13 bits longer than float16's, and the bias of its exponent 112 higher. */
enum { EXTRA_BITS = 13, ONE_EXPONENT = 1 << 23, REBIAS = 112 << 23, INFINITY_BITS = 0x7F800000 };

static ingot_expr *widen_float16(ingot_builder *b, ingot_expr *bits) {
    ingot_expr *size = with(b, ingot_shl, with(b, ingot_and, bits, 0x7FFF), EXTRA_BITS);
    ingot_expr *normal = ingot_plus(b, size, REBIAS), *special = ingot_plus(b, normal, REBIAS);
    /* A subnormal is the normal number of the least exponent, less its leading one. */
    ingot_expr *small = ingot_bitcast(b, INGOT_FLOAT32, ingot_plus(b, normal, ONE_EXPONENT));
    small = ingot_bitcast(b, INGOT_INT32, ingot_sub(b, small, ingot_real(b, INGOT_FLOAT32, 0x1p-14)));
    ingot_expr *wide = ingot_select(b, with(b, ingot_lt, size, ONE_EXPONENT), small, normal);
    wide = ingot_select(b, with(b, ingot_lt, size, INT64_C(31) * ONE_EXPONENT), wide, special);
    return ingot_or(b, wide, with(b, ingot_shl, with(b, ingot_and, bits, 0x8000), 16));
}

/* Shifts right, to the nearest, with ties to even. */
static ingot_expr *round_off(ingot_builder *b, ingot_expr *bits, int count) {
    ingot_expr *is_odd = with(b, ingot_and, with(b, ingot_shr, bits, count), 1);
    return with(b, ingot_shr, ingot_add(b, ingot_plus(b, bits, (1 << (count - 1)) - 1), is_odd), count);
}

static ingot_expr *narrow_to_float16(ingot_builder *b, ingot_expr *bits) {
    ingot_expr *size = with(b, ingot_and, bits, INT32_MAX), *half = ingot_real(b, INGOT_FLOAT32, 0.5);
    ingot_expr *normal = with(b, ingot_min, round_off(b, ingot_plus(b, size, -REBIAS), EXTRA_BITS), 0x7C00);
    /* The last place of 0.5 is that of a subnormal, so adding it does the rounding. */
    ingot_expr *small = ingot_add(b, ingot_bitcast(b, INGOT_FLOAT32, size), half);
    small = with(b, ingot_and, ingot_bitcast(b, INGOT_INT32, small), 0x7FF);
    ingot_expr *narrow = ingot_select(b, with(b, ingot_lt, size, REBIAS + ONE_EXPONENT), small, normal);
    ingot_expr *is_nan = with(b, ingot_gt, size, INFINITY_BITS);
    narrow = ingot_select(b, is_nan, ingot_int(b, INGOT_INT32, 0x7E00), narrow);
    return ingot_or(b, narrow, with(b, ingot_and, with(b, ingot_shr, bits, 16), 0x8000));
}

static ingot_expr *narrow_to_bfloat16(ingot_builder *b, ingot_expr *x, ingot_expr *bits) {
    ingot_expr *rounded = round_off(b, bits, 16),
               *quiet = with(b, ingot_or, with(b, ingot_shr, bits, 16), 0x40);
    return ingot_select(b, ingot_eq(b, x, x), rounded, quiet);
}

ingot_expr *ingot_expand_half_cast(ingot_builder *b, ingot_type type, ingot_expr *x) {
    if (type == INGOT_FLOAT32) {
        ingot_expr *bits = ingot_cast(b, INGOT_INT32, ingot_bitcast(b, INGOT_UINT16, x));
        bits = x->type == INGOT_FLOAT16 ? widen_float16(b, bits) : with(b, ingot_shl, bits, 16);
        return ingot_bitcast(b, type, bits);
    }
    ingot_expr *bits = ingot_bitcast(b, INGOT_INT32, x);
    bits = type == INGOT_FLOAT16 ? narrow_to_float16(b, bits) : narrow_to_bfloat16(b, x, bits);
    return ingot_bitcast(b, type, ingot_cast(b, INGOT_UINT16, bits));
}
