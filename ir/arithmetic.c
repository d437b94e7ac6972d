/* Constants and arithmetic. Every rule here is exact, NaN, infinities and signed zeros included. */
#include "ir/index.h"
#include "ir/intern.h"
#include <assert.h>
#include <math.h>

typedef ingot_expr *binary_function(ingot_builder *b, ingot_expr *x, ingot_expr *y);

/* ---- Constants ---- */

/* `value` is in the type's range. */
static ingot_expr *integer(ingot_builder *b, ingot_type type, int64_t value) {
    enum { APART = 13 }; /* so that the small constants of different types do not displace each other */
    ingot_expr **recent =
        &b->recent_integers[((uint64_t)value + APART * (uint64_t)type) % INGOT_COUNT_OF(b->recent_integers)];
    if (!*recent || (*recent)->integer != value || (*recent)->type != type)
        *recent = ingot_intern(b, &(ingot_expr){.op = INGOT_CONST, .type = type, .integer = value});
    return *recent;
}

ingot_expr *ingot_int(ingot_builder *b, ingot_type type, int64_t value) {
    if (type == INGOT_INDEX) return integer(b, type, value);
    ingot_type part = ingot_part_type(type);
    /* Through a double, a float32 would be rounded twice. */
    if (ingot_is_float(part))
        return ingot_real(b, type, part == INGOT_FLOAT64 ? (double)value : (float)value);
    assert(type != INGOT_STRING);
    int unused_bits = 64 - 8 * ingot_type_bytes(type);
    uint64_t high = (uint64_t)value << unused_bits;
    value = type == INGOT_BOOL        ? value != 0
            : ingot_is_unsigned(type) ? (int64_t)(high >> unused_bits)
                                      : (int64_t)high >> unused_bits;
    return integer(b, type, value);
}

static int64_t saturate(ingot_type type, double value) {
    if (type == INGOT_BOOL) return value != 0;
    if (isnan(value)) return 0;
    if (type == INGOT_UINT64) return value >= 0x1p64 ? -1 : value <= 0 ? 0 : (int64_t)(uint64_t)value;
    if (value >= (double)ingot_type_max(type)) return ingot_type_max(type);
    return value <= (double)ingot_type_min(type) ? ingot_type_min(type) : (int64_t)value;
}

ingot_expr *ingot_real(ingot_builder *b, ingot_type type, double value) {
    if (ingot_is_complex(type)) {
        ingot_expr *real = ingot_real(b, ingot_part_type(type), value);
        return ingot_pair(b, type, real, ingot_zero(b, real->type));
    }
    if (!ingot_is_float(type)) return ingot_int(b, type, saturate(type, value));
    return ingot_intern(b,
                        &(ingot_expr){.op = INGOT_CONST, .type = type, .real = ingot_round_to(type, value)});
}

ingot_expr *ingot_index(ingot_builder *b, int64_t value) {
    return integer(b, INGOT_INDEX, value);
}

ingot_expr *ingot_bool(ingot_builder *b, bool value) {
    return ingot_int(b, INGOT_BOOL, value);
}

ingot_expr *ingot_zero(ingot_builder *b, ingot_type type) {
    return type == INGOT_STRING ? ingot_text(b, "", 0) : ingot_int(b, type, 0);
}

ingot_expr *ingot_lowest(ingot_builder *b, ingot_type type) {
    return ingot_real(b, type, type == INGOT_BOOL ? 0 : -INFINITY);
}

ingot_expr *ingot_highest(ingot_builder *b, ingot_type type) {
    return ingot_real(b, type, INFINITY);
}

bool ingot_is_int(const ingot_expr *e, int64_t value) {
    return e->op == INGOT_CONST && e->integer == value && !ingot_is_float(e->type);
}

static bool is_number(const ingot_expr *e, int value) {
    return e->op == INGOT_CONST && (ingot_is_float(e->type) ? e->real == value : e->integer == value);
}

/* ---- Two operands ---- */

static int64_t divide(ingot_type type, int64_t x, int64_t y) {
    if (!y) return 0;
    if (ingot_is_unsigned(type)) return (int64_t)((uint64_t)x / (uint64_t)y);
    return y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y - (x % y && (x < 0) != (y < 0));
}

static int64_t fold_integers(ingot_opcode op, ingot_type type, int64_t x, int64_t y) {
    uint64_t u = (uint64_t)x, v = (uint64_t)y, shift = v & (uint64_t)(8 * ingot_type_bytes(type) - 1);
    bool is_less = ingot_is_unsigned(type) ? u < v : x < y;
    switch (op) {
    case INGOT_ADD: return (int64_t)(u + v);
    case INGOT_SUB: return (int64_t)(u - v);
    case INGOT_MUL: return (int64_t)(u * v);
    case INGOT_DIV: return divide(type, x, y);
    case INGOT_MOD: return (int64_t)(u - v * (uint64_t)divide(type, x, y));
    case INGOT_MIN: return is_less ? x : y;
    case INGOT_MAX: return is_less ? y : x;
    case INGOT_AND: return x & y;
    case INGOT_OR: return x | y;
    case INGOT_XOR: return x ^ y;
    case INGOT_SHL: return (int64_t)(u << shift);
    default: return ingot_is_unsigned(type) ? (int64_t)(u >> shift) : x >> shift;
    }
}

/* A double has more than twice a float's digits, so rounding its result again is exact. */
static double fold_reals(ingot_opcode op, double x, double y) {
    switch (op) {
    case INGOT_ADD: return x + y;
    case INGOT_SUB: return x - y;
    case INGOT_MUL: return x * y;
    case INGOT_DIV: return x / y;
    case INGOT_MIN: return y < x || isnan(y) ? y : x;
    default: return y > x || isnan(y) ? y : x;
    }
}

static ingot_expr *binary(ingot_builder *b, ingot_opcode op, ingot_expr *x, ingot_expr *y) {
    ingot_type type = x->type;
    assert(type == y->type && !ingot_is_pair(type));
    if (ingot_is_half(type)) {
        x = ingot_cast(b, INGOT_FLOAT32, x);
        return ingot_cast(b, type, binary(b, op, x, ingot_cast(b, INGOT_FLOAT32, y)));
    }
    if (ingot_is_constant(x) && ingot_is_constant(y))
        return ingot_is_float(type) ? ingot_real(b, type, fold_reals(op, x->real, y->real))
                                    : ingot_int(b, type, fold_integers(op, type, x->integer, y->integer));
    return ingot_make(b, op, type, INGOT_EXPRS(x, y));
}

/* Puts the operands of a commutative op in their one order, a constant last. */
static void order(ingot_expr **x, ingot_expr **y) {
    if (ingot_is_constant(*y) || (!ingot_is_constant(*x) && (*x)->id < (*y)->id)) return;
    ingot_expr *first = *y;
    *y = *x;
    *x = first;
}

static ingot_expr *partwise(ingot_builder *b, binary_function *f, ingot_expr *x, ingot_expr *y) {
    ingot_expr *parts[] = {ingot_first(b, x), ingot_second(b, x)};
    parts[0] = f(b, parts[0], ingot_first(b, y));
    parts[1] = f(b, parts[1], ingot_second(b, y));
    return ingot_pair(b, x->type, parts[0], parts[1]);
}

/* outer(p * q, r * s), built from left to right */
static ingot_expr *of_products(ingot_builder *b, binary_function *outer, ingot_expr *p, ingot_expr *q,
                               ingot_expr *r, ingot_expr *s) {
    ingot_expr *left = ingot_mul(b, p, q);
    return outer(b, left, ingot_mul(b, r, s));
}

ingot_expr *ingot_add(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type);
    if (x->type == INGOT_INDEX) return ingot_index_add(b, x, 1, y);
    if (ingot_is_complex(x->type)) return partwise(b, ingot_add, x, y);
    order(&x, &y);
    return ingot_is_int(y, 0) ? x : binary(b, INGOT_ADD, x, y);
}

ingot_expr *ingot_sub(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type);
    if (x->type == INGOT_INDEX) return ingot_index_add(b, x, -1, y);
    if (ingot_is_complex(x->type)) return partwise(b, ingot_sub, x, y);
    return ingot_is_int(y, 0) ? x : binary(b, INGOT_SUB, x, y);
}

ingot_expr *ingot_mul(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type);
    if (x->type == INGOT_INDEX) return ingot_index_mul(b, x, y);
    if (ingot_is_complex(x->type)) {
        ingot_expr *p = ingot_first(b, x), *q = ingot_second(b, x), *r = ingot_first(b, y),
                   *s = ingot_second(b, y);
        ingot_expr *real = of_products(b, ingot_sub, p, r, q, s);
        return ingot_pair(b, x->type, real, of_products(b, ingot_add, p, s, q, r));
    }
    order(&x, &y);
    return is_number(y, 1) ? x : binary(b, INGOT_MUL, x, y);
}

/* Smith's method, which scales by the divisor's larger part so that nothing overflows on the way. */
static ingot_expr *divide_complex(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *p = ingot_first(b, x), *q = ingot_second(b, x), *r = ingot_first(b, y),
               *s = ingot_second(b, y);
    ingot_expr *zero = ingot_zero(b, r->type), *one = ingot_int(b, r->type, 1), *size = ingot_abs(b, r);
    ingot_expr *is_tall = ingot_lt(b, size, ingot_abs(b, s));
    ingot_expr *small = ingot_select(b, is_tall, r, s), *large = ingot_select(b, is_tall, s, r);
    ingot_expr *ratio = ingot_div(b, small, large);
    ratio = ingot_select(b, ingot_eq(b, small, zero), zero, ratio);
    ingot_expr *u = ingot_select(b, is_tall, ratio, one), *v = ingot_select(b, is_tall, one, ratio);
    ingot_expr *scale = ingot_add(b, large, ingot_mul(b, small, ratio));
    ingot_expr *real = ingot_div(b, of_products(b, ingot_add, p, u, q, v), scale);
    return ingot_pair(b, x->type, real, ingot_div(b, of_products(b, ingot_sub, q, u, p, v), scale));
}

ingot_expr *ingot_div(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type);
    if (is_number(y, 1)) return x;
    if (x->type == INGOT_INDEX) return ingot_index_div(b, x, y);
    if (ingot_is_complex(x->type)) return divide_complex(b, x, y);
    int exponent;
    bool is_power_of_two =
        ingot_is_constant(y) && ingot_is_float(y->type) && fabs(frexp(y->real, &exponent)) == 0.5;
    if (is_power_of_two && ingot_round_to(y->type, 1 / y->real) * y->real == 1)
        return ingot_mul(b, x, ingot_real(b, y->type, 1 / y->real));
    return binary(b, INGOT_DIV, x, y);
}

ingot_expr *ingot_mod(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type && ingot_is_integer(x->type));
    if (x->type == INGOT_INDEX) return ingot_index_mod(b, x, y);
    return x->min >= 0 && x->max < y->min ? x : binary(b, INGOT_MOD, x, y);
}

static ingot_expr *extreme(ingot_builder *b, ingot_opcode op, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type);
    if (x->type == INGOT_BOOL) return op == INGOT_MIN ? ingot_and(b, x, y) : ingot_or(b, x, y);
    order(&x, &y);
    if (ingot_prove_le(b, x, 0, y)) return op == INGOT_MIN ? x : y;
    if (ingot_prove_le(b, y, 0, x)) return op == INGOT_MIN ? y : x;
    return binary(b, op, x, y);
}

ingot_expr *ingot_min(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return extreme(b, INGOT_MIN, x, y);
}

ingot_expr *ingot_max(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return extreme(b, INGOT_MAX, x, y);
}

ingot_expr *ingot_and(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    order(&x, &y);
    if (x == y || ingot_is_int(y, 0)) return y;
    return y == ingot_int(b, x->type, -1) ? x : binary(b, INGOT_AND, x, y);
}

ingot_expr *ingot_or(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    order(&x, &y);
    if (x == y || ingot_is_int(y, 0)) return x;
    return y == ingot_int(b, x->type, -1) ? y : binary(b, INGOT_OR, x, y);
}

ingot_expr *ingot_xor(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    order(&x, &y);
    if (x->op == INGOT_XOR && x->operands[1] == y) return x->operands[0];
    return ingot_is_int(y, 0) ? x : binary(b, INGOT_XOR, x, y);
}

ingot_expr *ingot_not(ingot_builder *b, ingot_expr *x) {
    return ingot_xor(b, x, ingot_int(b, x->type, -1));
}

ingot_expr *ingot_shl(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_is_int(y, 0) ? x : binary(b, INGOT_SHL, x, y);
}

ingot_expr *ingot_shr(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_is_int(y, 0) ? x : binary(b, INGOT_SHR, x, y);
}

/* ---- One operand, or three ---- */

static double fold_unary(ingot_opcode op, double x) {
    switch (op) {
    case INGOT_NEG: return -x;
    case INGOT_ABS: return fabs(x);
    case INGOT_SQRT: return sqrt(x);
    case INGOT_FLOOR: return floor(x);
    case INGOT_CEIL: return ceil(x);
    case INGOT_TRUNC: return trunc(x);
    default: return nearbyint(x);
    }
}

ingot_expr *ingot_unary(ingot_builder *b, ingot_opcode op, ingot_expr *x) {
    assert(ingot_is_float(x->type));
    if (ingot_is_constant(x)) return ingot_real(b, x->type, fold_unary(op, x->real));
    if (ingot_is_half(x->type))
        return ingot_cast(b, x->type, ingot_unary(b, op, ingot_cast(b, INGOT_FLOAT32, x)));
    return ingot_make(b, op, x->type, 1, &x);
}

ingot_expr *ingot_neg(ingot_builder *b, ingot_expr *x) {
    if (x->op == INGOT_NEG) return x->operands[0];
    if (ingot_is_float(x->type)) return ingot_unary(b, INGOT_NEG, x);
    if (!ingot_is_complex(x->type)) return ingot_sub(b, ingot_zero(b, x->type), x);
    ingot_expr *real = ingot_neg(b, ingot_first(b, x));
    return ingot_pair(b, x->type, real, ingot_neg(b, ingot_second(b, x)));
}

ingot_expr *ingot_abs(ingot_builder *b, ingot_expr *x) {
    if (ingot_is_float(x->type)) return ingot_unary(b, INGOT_ABS, x);
    if (ingot_is_unsigned(x->type) || x->min >= 0) return x;
    return x->max <= 0 ? ingot_neg(b, x) : ingot_make(b, INGOT_ABS, x->type, 1, &x);
}

ingot_expr *ingot_fma(ingot_builder *b, ingot_expr *x, ingot_expr *y, ingot_expr *z) {
    assert(x->type == y->type && x->type == z->type);
    bool is_plain_float = ingot_is_float(x->type) && !ingot_is_half(x->type);
    if (!is_plain_float || is_number(x, 1) || is_number(y, 1)) return ingot_add(b, ingot_mul(b, x, y), z);
    if (ingot_is_constant(x) && ingot_is_constant(y) && ingot_is_constant(z))
        return ingot_real(b, x->type,
                          x->type == INGOT_FLOAT64 ? fma(x->real, y->real, z->real)
                                                   : fmaf((float)x->real, (float)y->real, (float)z->real));
    return ingot_make(b, INGOT_FMA, x->type, INGOT_EXPRS(x, y, z));
}

/* ---- Shorthands ---- */

ingot_expr *ingot_plus(ingot_builder *b, ingot_expr *x, int64_t k) {
    return ingot_add(b, x, ingot_int(b, x->type, k));
}

ingot_expr *ingot_times(ingot_builder *b, ingot_expr *x, int64_t k) {
    return ingot_mul(b, x, ingot_int(b, x->type, k));
}

ingot_expr *ingot_ceil_div(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_div(b, ingot_plus(b, ingot_add(b, x, y), -1), y);
}

ingot_expr *ingot_clamp(ingot_builder *b, ingot_expr *x, ingot_expr *low, ingot_expr *high) {
    return ingot_min(b, ingot_max(b, x, low), high);
}
