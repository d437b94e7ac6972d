/* Python's arithmetic between constants. */
#include "frontend/evaluator/numbers.h"
#include <complex.h>
#include <math.h>
#include <stdckdint.h>

enum { WIDE_BITS = 128 };

[[noreturn]] static void fail_on_zero(ingot_builder *b) {
    ingot_fail(b, "division by zero");
}

/* `order` is negative, zero or positive as x is below, equal to or above y, and NaN if it is none of them. */
static const ingot_value *compare(ingot_builder *b, ingot_operator op, double order) {
    switch (op) {
    case INGOT_OPERATOR_LT: return ingot_bool_value(b, order < 0);
    case INGOT_OPERATOR_LE: return ingot_bool_value(b, order <= 0);
    case INGOT_OPERATOR_GT: return ingot_bool_value(b, order > 0);
    case INGOT_OPERATOR_GE: return ingot_bool_value(b, order >= 0);
    case INGOT_OPERATOR_EQ: return ingot_bool_value(b, order == 0);
    case INGOT_OPERATOR_NE: return ingot_bool_value(b, order != 0);
    default: return nullptr;
    }
}

/* ---- Complex numbers ---- */

static const ingot_value *complex_value(ingot_builder *b, double complex z) {
    return ingot_complex_value(b, creal(z), cimag(z));
}

static double complex complex_power(ingot_builder *b, double complex x, double complex y) {
    enum { MOST_FACTORS = 100 }; /* up to which Python multiplies, so that 1j ** 2 is exact */
    if (x == 0 && (creal(y) < 0 || cimag(y) != 0)) fail_on_zero(b);
    if (y != floor(creal(y)) || fabs(creal(y)) > MOST_FACTORS) return x == 0 ? 0 : cpow(x, y);
    double complex product = 1;
    for (int bits = (int)fabs(creal(y)); bits; bits >>= 1, x *= x)
        if (bits & 1) product *= x;
    return creal(y) < 0 ? 1 / product : product;
}

static const ingot_value *on_complexes(ingot_builder *b, ingot_operator op, double complex x,
                                       double complex y) {
    switch (op) {
    case INGOT_OPERATOR_ADD: return complex_value(b, x + y);
    case INGOT_OPERATOR_SUBTRACT: return complex_value(b, x - y);
    case INGOT_OPERATOR_MULTIPLY: return complex_value(b, x * y);
    case INGOT_OPERATOR_DIVIDE:
        if (y == 0) fail_on_zero(b);
        return complex_value(b, x / y);
    case INGOT_OPERATOR_POWER: return complex_value(b, complex_power(b, x, y));
    case INGOT_OPERATOR_EQ:
    case INGOT_OPERATOR_NE: return compare(b, op, x != y);
    default: return nullptr;
    }
}

/* ---- Floats ---- */

/* The quotient comes from the exact remainder, so 1 // 0.1 is 9. */
static const ingot_value *divide_floats(ingot_builder *b, ingot_operator op, double x, double y) {
    if (y == 0) fail_on_zero(b);
    if (op == INGOT_OPERATOR_DIVIDE) return ingot_float_value(b, x / y);
    double remainder = fmod(x, y), quotient = round((x - remainder) / y);
    if (remainder != 0 && (remainder < 0) != (y < 0)) {
        remainder += y;
        quotient -= 1;
    }
    return ingot_float_value(b, op == INGOT_OPERATOR_MODULO ? copysign(remainder, y)
                                                            : copysign(quotient, x / y));
}

static const ingot_value *float_power(ingot_builder *b, double x, double y) {
    bool are_finite = isfinite(x) && isfinite(y);
    if (are_finite && x == 0 && y < 0) fail_on_zero(b);
    if (are_finite && x < 0 && y != floor(y)) return complex_value(b, cpow(x, y));
    if (are_finite && isinf(pow(x, y))) ingot_fail(b, "%g ** %g is too large for a float", x, y);
    return ingot_float_value(b, pow(x, y));
}

static const ingot_value *on_floats(ingot_builder *b, ingot_operator op, double x, double y) {
    switch (op) {
    case INGOT_OPERATOR_ADD: return ingot_float_value(b, x + y);
    case INGOT_OPERATOR_SUBTRACT: return ingot_float_value(b, x - y);
    case INGOT_OPERATOR_MULTIPLY: return ingot_float_value(b, x * y);
    case INGOT_OPERATOR_DIVIDE:
    case INGOT_OPERATOR_FLOOR_DIVIDE:
    case INGOT_OPERATOR_MODULO: return divide_floats(b, op, x, y);
    case INGOT_OPERATOR_POWER: return float_power(b, x, y);
    default: return compare(b, op, x == y ? 0 : x - y);
    }
}

/* ---- Integers ---- */

static void require_room(ingot_builder *b, bool overflows) {
    if (overflows) ingot_fail(b, "this integer needs more than %d bits", WIDE_BITS);
}

static ingot_wide product(ingot_builder *b, ingot_wide x, ingot_wide y) {
    require_room(b, ckd_mul(&x, x, y));
    return x;
}

static ingot_wide integer_power(ingot_builder *b, ingot_wide x, ingot_wide y) {
    ingot_wide result = y & 1 ? x : 1;
    while (y >>= 1) {
        x = product(b, x, x);
        if (y & 1) result = product(b, result, x);
    }
    return result;
}

static ingot_wide divide_integers(ingot_builder *b, ingot_operator op, ingot_wide x, ingot_wide y) {
    if (y == 0) fail_on_zero(b);
    if (y == -1) return op == INGOT_OPERATOR_MODULO ? 0 : product(b, x, y);
    bool rounds_up = x % y != 0 && (x < 0) != (y < 0);
    return op == INGOT_OPERATOR_MODULO ? x % y + rounds_up * y : x / y - rounds_up;
}

static ingot_wide shift(ingot_builder *b, ingot_operator op, ingot_wide x, ingot_wide y) {
    if (y < 0) ingot_fail(b, "a shift count must not be negative");
    if (op == INGOT_OPERATOR_SHIFT_RIGHT) return x >> (y < WIDE_BITS ? y : WIDE_BITS - 1);
    return x ? product(b, x, integer_power(b, 2, y)) : 0;
}

static const ingot_value *bits_value(ingot_builder *b, bool is_bool, ingot_wide bits) {
    return is_bool ? ingot_bool_value(b, bits) : ingot_int_value(b, bits);
}

static const ingot_value *on_integers(ingot_builder *b, ingot_operator op, ingot_wide x, ingot_wide y,
                                      bool are_bools) {
    switch (op) {
    case INGOT_OPERATOR_ADD: require_room(b, ckd_add(&x, x, y)); return ingot_int_value(b, x);
    case INGOT_OPERATOR_SUBTRACT: require_room(b, ckd_sub(&x, x, y)); return ingot_int_value(b, x);
    case INGOT_OPERATOR_MULTIPLY: return ingot_int_value(b, product(b, x, y));
    case INGOT_OPERATOR_DIVIDE: return on_floats(b, op, (double)x, (double)y);
    case INGOT_OPERATOR_FLOOR_DIVIDE:
    case INGOT_OPERATOR_MODULO: return ingot_int_value(b, divide_integers(b, op, x, y));
    case INGOT_OPERATOR_POWER:
        return y < 0 ? float_power(b, (double)x, (double)y) : ingot_int_value(b, integer_power(b, x, y));
    case INGOT_OPERATOR_SHIFT_LEFT:
    case INGOT_OPERATOR_SHIFT_RIGHT: return ingot_int_value(b, shift(b, op, x, y));
    case INGOT_OPERATOR_BIT_AND: return bits_value(b, are_bools, x & y);
    case INGOT_OPERATOR_BIT_OR: return bits_value(b, are_bools, x | y);
    case INGOT_OPERATOR_BIT_XOR: return bits_value(b, are_bools, x ^ y);
    default: return compare(b, op, (x > y) - (x < y));
    }
}

static double complex complex_of(const ingot_value *x) {
    return __builtin_complex(ingot_real_part(x), ingot_imaginary_part(x));
}

const ingot_value *ingot_calculate(ingot_builder *b, ingot_operator op, const ingot_value *x,
                                   const ingot_value *y) {
    bool is_complex = x->kind == INGOT_VALUE_COMPLEX || y->kind == INGOT_VALUE_COMPLEX;
    if (x->symbolic || y->symbolic) return is_complex ? nullptr : ingot_calculate_symbolic(b, op, x, y);
    if (is_complex) return on_complexes(b, op, complex_of(x), complex_of(y));
    if (x->kind == INGOT_VALUE_FLOAT || y->kind == INGOT_VALUE_FLOAT)
        return on_floats(b, op, ingot_real_part(x), ingot_real_part(y));
    return on_integers(b, op, x->integer, y->integer,
                       x->kind == INGOT_VALUE_BOOL && y->kind == INGOT_VALUE_BOOL);
}
