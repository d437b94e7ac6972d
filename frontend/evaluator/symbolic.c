/* Python's arithmetic on numbers made of dims: the scalar expression, after a check for whatever Python
 * would raise. Indices are taken never to overflow, so that is checked too, unless their ranges rule it out.
 */
#include "frontend/evaluator/numbers.h"
#include "frontend/math/math.h"
#include <math.h>

enum { SAFE_BITS = 62 };

static ingot_expr *to_real(ingot_builder *b, ingot_expr *x) {
    return ingot_cast(b, INGOT_FLOAT64, x);
}

static ingot_expr *scalar_of(ingot_builder *b, const ingot_value *x, ingot_type type) {
    if (x->symbolic) return ingot_cast(b, type, x->symbolic);
    if (x->kind == INGOT_VALUE_FLOAT) return ingot_real(b, type, x->real);
    if (type == INGOT_FLOAT64) return ingot_real(b, type, (double)x->integer);
    if (x->integer <= INT64_MIN || x->integer > INT64_MAX)
        ingot_fail(b, "%s is too large to combine with a dim", ingot_value_text(b, x));
    return ingot_int(b, type, (int64_t)x->integer);
}

static ingot_expr *is_negative(ingot_builder *b, ingot_expr *x) {
    return ingot_lt(b, x, ingot_zero(b, x->type));
}

static ingot_expr *is_nonzero(ingot_builder *b, ingot_expr *x) {
    if (x->op == INGOT_CAST && x->operands[0]->type == INGOT_INDEX)
        x = x->operands[0]; /* which has a range */
    return ingot_ne(b, x, ingot_zero(b, x->type));
}

static void require_divisor(ingot_builder *b, ingot_expr *is_valid) {
    ingot_require(b, nullptr, is_valid, "division by zero", 0, nullptr);
}

static ingot_expr *compare(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    switch (op) {
    case INGOT_OPERATOR_LT: return ingot_lt(b, x, y);
    case INGOT_OPERATOR_LE: return ingot_le(b, x, y);
    case INGOT_OPERATOR_GT: return ingot_gt(b, x, y);
    case INGOT_OPERATOR_GE: return ingot_ge(b, x, y);
    case INGOT_OPERATOR_EQ: return ingot_eq(b, x, y);
    case INGOT_OPERATOR_NE: return ingot_ne(b, x, y);
    default: return nullptr;
    }
}

/* ---- Floats ---- */

static ingot_expr *divide_floats(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    require_divisor(b, is_nonzero(b, y));
    if (op == INGOT_OPERATOR_DIVIDE) return ingot_div(b, x, y);
    ingot_expr *remainder = ingot_fmod(b, x, y), *negative = is_negative(b, remainder);
    ingot_expr *opposes = ingot_xor(b, negative, is_negative(b, y));
    opposes = ingot_and(b, opposes, is_nonzero(b, remainder));
    if (op == INGOT_OPERATOR_MODULO) return ingot_select(b, opposes, ingot_add(b, remainder, y), remainder);
    ingot_expr *quotient = ingot_unary(b, INGOT_RINT, ingot_div(b, ingot_sub(b, x, remainder), y));
    return ingot_sub(b, quotient, to_real(b, opposes));
}

static ingot_expr *on_floats(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    switch (op) {
    case INGOT_OPERATOR_ADD: return ingot_add(b, x, y);
    case INGOT_OPERATOR_SUBTRACT: return ingot_sub(b, x, y);
    case INGOT_OPERATOR_MULTIPLY: return ingot_mul(b, x, y);
    case INGOT_OPERATOR_DIVIDE:
    case INGOT_OPERATOR_FLOOR_DIVIDE:
    case INGOT_OPERATOR_MODULO: return divide_floats(b, op, x, y);
    case INGOT_OPERATOR_POWER: {
        ingot_expr *multiplies = ingot_not(b, is_negative(b, y));
        require_divisor(b, ingot_or(b, multiplies, is_nonzero(b, x)));
        return ingot_pow(b, x, y);
    }
    default: return compare(b, op, x, y);
    }
}

/* ---- Integers ---- */

static double magnitude(const ingot_expr *x) {
    return fmax(-(double)x->min, (double)x->max);
}

/* Requires that `x op y`, whose magnitude is known to be at most `bound`, is far from overflow. */
static void require_room(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y, double bound) {
    double limit = ldexp(1, SAFE_BITS);
    if (bound <= limit) return;
    ingot_expr *first = to_real(b, x), *size = ingot_abs(b, on_floats(b, op, first, to_real(b, y)));
    ingot_require(b, nullptr, ingot_le(b, size, ingot_real(b, INGOT_FLOAT64, limit)),
                  ingot_format(b->session, "{} %s {} is beyond the limit of 2^%d", ingot_operators[op].symbol,
                               SAFE_BITS),
                  INGOT_EXPRS(x, y));
}

static ingot_expr *product(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    require_room(b, INGOT_OPERATOR_MULTIPLY, x, y, magnitude(x) * magnitude(y));
    return ingot_mul(b, x, y);
}

static ingot_expr *negated_if(ingot_builder *b, ingot_expr *condition, ingot_expr *x) {
    return ingot_select(b, condition, ingot_neg(b, x), x);
}

/* An index's divisor must be positive, and x // y is -x // -y. */
static ingot_expr *divide_integers(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    require_divisor(b, is_nonzero(b, y));
    ingot_expr *flips = is_negative(b, y);
    x = negated_if(b, flips, x);
    y = negated_if(b, flips, y);
    return op == INGOT_OPERATOR_MODULO ? negated_if(b, flips, ingot_mod(b, x, y)) : ingot_div(b, x, y);
}

static ingot_expr *integer_power(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    enum { MOST_FACTORS = 4 };
    ingot_require(b, nullptr, ingot_not(b, is_negative(b, y)),
                  "this exponent must not be negative, but is {}", 1, &y);
    require_room(b, INGOT_OPERATOR_POWER, x, y, pow(magnitude(x), (double)y->max));
    if (!ingot_is_constant(y) || y->integer > MOST_FACTORS) return ingot_integer_power(b, x, y);
    ingot_expr *power = ingot_index(b, 1);
    for (int k = 0; k < y->integer; k++)
        power = ingot_mul(b, power, x);
    return power;
}

static ingot_expr *shift(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    ingot_expr *two = ingot_index(b, 2);
    bool is_short = ingot_is_constant(y) && y->integer >= 0 && y->integer <= SAFE_BITS;
    ingot_expr *factor = is_short ? ingot_index(b, INT64_C(1) << y->integer) : integer_power(b, two, y);
    return op == INGOT_OPERATOR_SHIFT_LEFT ? product(b, x, factor) : ingot_div(b, x, factor);
}

static ingot_expr *on_bits(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    if (op == INGOT_OPERATOR_BIT_AND) return ingot_and(b, x, y);
    return op == INGOT_OPERATOR_BIT_OR ? ingot_or(b, x, y) : ingot_xor(b, x, y);
}

static ingot_expr *on_integers(ingot_builder *b, ingot_operator op, ingot_expr *x, ingot_expr *y) {
    switch (op) {
    case INGOT_OPERATOR_ADD:
    case INGOT_OPERATOR_SUBTRACT:
        require_room(b, op, x, y, magnitude(x) + magnitude(y));
        return op == INGOT_OPERATOR_ADD ? ingot_add(b, x, y) : ingot_sub(b, x, y);
    case INGOT_OPERATOR_MULTIPLY: return product(b, x, y);
    case INGOT_OPERATOR_FLOOR_DIVIDE:
    case INGOT_OPERATOR_MODULO: return divide_integers(b, op, x, y);
    case INGOT_OPERATOR_POWER: return integer_power(b, x, y);
    case INGOT_OPERATOR_SHIFT_LEFT:
    case INGOT_OPERATOR_SHIFT_RIGHT: return shift(b, op, x, y);
    default: return compare(b, op, x, y);
    }
}

static bool is_bitwise(ingot_operator op) {
    return op == INGOT_OPERATOR_BIT_AND || op == INGOT_OPERATOR_BIT_OR || op == INGOT_OPERATOR_BIT_XOR;
}

static ingot_type common_type(ingot_operator op, const ingot_value *x, const ingot_value *y) {
    if (x->kind == INGOT_VALUE_FLOAT || y->kind == INGOT_VALUE_FLOAT || op == INGOT_OPERATOR_DIVIDE)
        return INGOT_FLOAT64;
    if (op == INGOT_OPERATOR_POWER && (y->symbolic ? y->symbolic->max <= 0 : y->integer < 0))
        return INGOT_FLOAT64;
    if (!is_bitwise(op)) return INGOT_INDEX;
    return x->kind == INGOT_VALUE_BOOL && y->kind == INGOT_VALUE_BOOL ? INGOT_BOOL : INGOT_INT64;
}

const ingot_value *ingot_calculate_symbolic(ingot_builder *b, ingot_operator op, const ingot_value *x,
                                            const ingot_value *y) {
    ingot_type type = common_type(op, x, y);
    ingot_expr *left = scalar_of(b, x, type), *right = scalar_of(b, y, type);
    ingot_expr *result = (type == INGOT_FLOAT64 ? on_floats
                          : is_bitwise(op)      ? on_bits
                                                : on_integers)(b, op, left, right);
    if (result && result->type == INGOT_INT64) result = ingot_cast(b, INGOT_INDEX, result);
    return result ? ingot_number_value(b, result) : nullptr;
}
