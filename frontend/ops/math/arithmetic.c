/* Sums, products, quotients, powers, bounds and rounding. */
#include "frontend/ops/math/elementwise.h"

enum { SIGNED_NUMBERS = INGOT_SIGNED | INGOT_INEXACT };

static ingot_expr *add(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return x->type == INGOT_STRING ? ingot_join(b, INGOT_EXPRS(x, y)) : ingot_add(b, x, y);
}

static ingot_expr *multiply(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_combine(b, INGOT_COMBINE_MUL, x, y);
}

static ingot_expr *squared_difference(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *difference = ingot_sub(b, x, y);
    return ingot_mul(b, ingot_conj(b, difference), difference);
}

/* ---- Quotients ---- */

static ingot_expr *true_divide(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    x = ingot_cast(b, ingot_quotient_dtype(x->type), x);
    return ingot_div(b, x, ingot_cast(b, x->type, y));
}

static ingot_expr *reciprocal(ingot_builder *b, ingot_expr *x) {
    return over(b, 1, x);
}

static void require_divisor(ingot_builder *b, const ingot_shape *shape, ingot_expr *y) {
    if (ingot_is_integer(y->type))
        ingot_require_of_data(b, shape, ingot_not(b, equals(b, y, 0)), "integer division by zero", 0,
                              nullptr);
}

static ingot_expr *floor_divide(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *quotient = ingot_div(b, x, y);
    return ingot_is_integer(x->type) ? quotient : ingot_unary(b, INGOT_FLOOR, quotient);
}

/* Whether a remainder is not zero and has the other sign than x: where the two ways of rounding differ. */
static ingot_expr *opposes(ingot_builder *b, ingot_expr *remainder, ingot_expr *x) {
    ingot_expr *negative = below(b, remainder, 0), *differs = ingot_xor(b, negative, below(b, x, 0));
    return ingot_and(b, differs, ingot_not(b, equals(b, remainder, 0)));
}

static ingot_expr *floor_mod(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (ingot_is_integer(x->type)) return ingot_mod(b, x, y);
    ingot_expr *remainder = ingot_fmod(b, x, y), *wraps = opposes(b, remainder, y);
    return ingot_select(b, wraps, ingot_add(b, remainder, y), remainder);
}

static ingot_expr *truncate_divide(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *quotient = ingot_div(b, x, y);
    if (!ingot_is_integer(x->type)) return ingot_unary(b, INGOT_TRUNC, quotient);
    return ingot_add(b, quotient, ingot_cast(b, x->type, opposes(b, ingot_mod(b, x, y), x)));
}

static ingot_expr *truncate_mod(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (!ingot_is_integer(x->type)) return ingot_fmod(b, x, y);
    return ingot_sub(b, x, ingot_mul(b, truncate_divide(b, x, y), y));
}

/* ---- Forms in which a zero wins over infinity and NaN ---- */

static ingot_expr *unless_zero(ingot_builder *b, ingot_expr *tested, ingot_expr *result) {
    return replace_if(b, equals(b, tested, 0), 0, result);
}

static ingot_expr *divide_no_nan(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return unless_zero(b, y, true_divide(b, x, y));
}

static ingot_expr *reciprocal_no_nan(ingot_builder *b, ingot_expr *x) {
    return unless_zero(b, x, reciprocal(b, x));
}

static ingot_expr *multiply_no_nan(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return unless_zero(b, y, ingot_mul(b, x, y));
}

static ingot_expr *xdivy(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return unless_zero(b, x, ingot_div(b, x, y));
}

static ingot_expr *xlogy(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return unless_zero(b, x, ingot_mul(b, x, ingot_log(b, y)));
}

static ingot_expr *xlog1py(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return unless_zero(b, x, ingot_mul(b, x, ingot_log1p(b, y)));
}

/* ---- Powers ---- */

static void require_exponent(ingot_builder *b, const ingot_shape *shape, ingot_expr *y) {
    if (ingot_is_integer(y->type))
        ingot_require_of_data(b, shape, ingot_not(b, below(b, y, 0)),
                              "an integer cannot be raised to the negative power {}", INGOT_EXPRS(y));
}

static ingot_expr *power(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (!ingot_is_integer(x->type)) return ingot_pow(b, x, y);
    if (!ingot_is_constant(y)) return ingot_integer_power(b, x, y);
    ingot_expr *result = like(b, x, 1);
    for (uint64_t bits = y->integer; bits; bits >>= 1, x = square(b, x))
        if (bits & 1) result = ingot_mul(b, result, x);
    return result;
}

/* ---- Signs and rounding ---- */

static ingot_expr *sign(ingot_builder *b, ingot_expr *x) {
    if (!ingot_is_complex(x->type)) {
        ingot_expr *result = ingot_abs(b, x); /* for zeros and NaN */
        result = replace_if(b, below(b, x, 0), -1, result);
        return replace_if(b, above(b, x, 0), 1, result);
    }
    ingot_expr *size = ingot_magnitude(b, x), *real = ingot_div(b, ingot_first(b, x), size);
    return unless_zero(b, size, ingot_pair(b, x->type, real, ingot_div(b, ingot_second(b, x), size)));
}

static ingot_expr *round_down(ingot_builder *b, ingot_expr *x) {
    return ingot_unary(b, INGOT_FLOOR, x);
}

static ingot_expr *round_up(ingot_builder *b, ingot_expr *x) {
    return ingot_unary(b, INGOT_CEIL, x);
}

static ingot_expr *round_to_even(ingot_builder *b, ingot_expr *x) {
    return ingot_is_integer(x->type) ? x : ingot_unary(b, INGOT_RINT, x);
}

/* Floats of one sign are ordered as their bits are. */
static ingot_expr *next_after(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_type bits = ingot_integer_type(ingot_type_bytes(x->type), false);
    ingot_expr *rises = ingot_lt(b, x, y), *outward = ingot_xor(b, rises, below(b, x, 0));
    ingot_expr *step = replace_if(b, outward, 1, ingot_int(b, bits, -1));
    ingot_expr *next = ingot_bitcast(b, x->type, ingot_add(b, ingot_bitcast(b, bits, x), step));
    ingot_expr *least = ingot_copysign(b, ingot_bitcast(b, x->type, ingot_int(b, bits, 1)), y);
    next = ingot_select(b, equals(b, x, 0), least, next);
    ingot_expr *stays = ingot_select(b, ingot_is_nan(b, x), x, y);
    return ingot_select(b, ingot_or(b, rises, ingot_gt(b, x, y)), next, stays);
}

/* ---- Ops of several tensors ---- */

static ingot_node *op_add_n(ingot_builder *b, const ingot_args *args) {
    ingot_nodes inputs = ingot_arg_tensors(args, "inputs", INGOT_NUMBERS);
    ingot_shape shape = inputs.items[0]->shape;
    ingot_type dtype = inputs.items[0]->dtype;
    ingot_expr *sum = nullptr;
    for (int k = 0; k < inputs.count; k++) {
        ingot_node *input = inputs.items[k];
        ingot_expr *term = ingot_widen(b, ingot_matching_load(b, input, &shape));
        if (k && k % INGOT_WIDEST_MAP == 0) sum = ingot_element(b, ingot_map(b, &shape, sum));
        sum = sum ? ingot_add(b, sum, term) : term;
        if (input->shape.ragged_rank > shape.ragged_rank) shape.ragged_rank = input->shape.ragged_rank;
    }
    return ingot_map(b, &shape, ingot_cast(b, dtype, sum));
}

static ingot_node *op_accumulate_n(ingot_builder *b, const ingot_args *args) {
    ingot_node *sum = op_add_n(b, args);
    if (ingot_has_arg(args, "tensor_dtype")) ingot_arg_dtype(args, "tensor_dtype", INGOT_ONLY(sum->dtype));
    if (ingot_has_arg(args, "shape")) {
        ingot_shape shape = ingot_arg_shape(args, "shape");
        ingot_matching_load(b, sum, &shape);
    }
    return sum;
}

static ingot_node *op_scalar_mul(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_NUMBERS);
    ingot_expr *scalar = ingot_arg_scalar(args, "scalar", x->dtype);
    return ingot_map(b, &x->shape, ingot_mul(b, scalar, ingot_element(b, x)));
}

static ingot_node *op_polyval(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_NUMBERS), *sum = nullptr;
    const ingot_value *coeffs = ingot_arg_list(args, "coeffs");
    for (int k = 0; k < coeffs->count; k++) {
        ingot_node *term =
            ingot_arg_typed(ingot_rebind(args, "coeffs", coeffs->items[k]), "coeffs", x->dtype);
        sum = sum ? ingot_map_binary(b, ingot_add, term, ingot_map_binary(b, ingot_mul, sum, x)) : term;
    }
    return sum ? sum : ingot_map(b, &x->shape, ingot_zero(b, x->dtype));
}

static bool is_float_bound(const ingot_expr *bound) {
    return ingot_is_float(bound->type) && ingot_is_constant(bound) && !isnan(bound->real);
}

/* A constant bound is no NaN, which makes a plain selection right, and quicker. */
static ingot_expr *maximum(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (is_float_bound(y)) return at_least(b, x, y->real);
    return is_float_bound(x) ? at_least(b, y, x->real) : ingot_max(b, x, y);
}

static ingot_expr *minimum(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (is_float_bound(y)) return at_most(b, x, y->real);
    return is_float_bound(x) ? at_most(b, y, x->real) : ingot_min(b, x, y);
}

static ingot_node *op_clip_by_value(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[3];
    ingot_arg_operands(args, "t clip_value_min clip_value_max", INGOT_REALS, operands);
    const ingot_shape *shape = &operands[0]->shape;
    ingot_expr *low = ingot_broadcast_load(b, operands[1], shape);
    ingot_expr *high = ingot_broadcast_load(b, operands[2], shape);
    return ingot_map(b, shape, maximum(b, minimum(b, ingot_element(b, operands[0]), high), low));
}

const ingot_op ingot_arithmetic_ops[] = {
    {"math.add", "x, y", "x + y, which joins strings.", BINARY(INGOT_NUMBERS | INGOT_STRINGS, add),
     .aliases = "Tensor.__add__"},
    {"math.subtract", "x, y", "x - y.", BINARY(INGOT_NUMBERS, ingot_sub), .aliases = "Tensor.__sub__"},
    {"math.multiply", "x, y", "x * y.", BINARY(INGOT_NUMBERS | INGOT_BOOLS, multiply),
     .aliases = "Tensor.__mul__"},
    {"math.negative", "x", "-x.", UNARY(SIGNED_NUMBERS, ingot_neg), .aliases = "Tensor.__neg__"},
    {"math.square", "x", "x * x.", UNARY(INGOT_NUMBERS, square)},
    {"math.squared_difference", "x, y", "The square of |x - y|.", BINARY(INGOT_NUMBERS, squared_difference)},
    {"math.divide", "x, y", "x / y. Integers give float64, or float32 if they have 8 or 16 bits.",
     BINARY(INGOT_NUMBERS, true_divide), .aliases = "math.truediv Tensor.__truediv__"},
    {"realdiv", "x, y", "x / y, for floats and complex numbers.", BINARY(INGOT_INEXACT, ingot_div)},
    {"math.reciprocal", "x", "1 / x.", UNARY(INGOT_INEXACT, reciprocal)},
    {"math.floordiv", "x, y", "x // y: the quotient, rounded down.",
     ELEMENTWISE(INGOT_REALS, .binary = floor_divide, .check = require_divisor),
     .aliases = "Tensor.__floordiv__"},
    {"math.floormod", "x, y", "x % y: the remainder that has the sign of y.",
     ELEMENTWISE(INGOT_REALS, .binary = floor_mod, .check = require_divisor),
     .aliases = "math.mod Tensor.__mod__"},
    {"truncatediv", "x, y", "The quotient, rounded towards zero.",
     ELEMENTWISE(INGOT_REALS, .binary = truncate_divide, .check = require_divisor)},
    {"truncatemod", "x, y", "The remainder that has the sign of x.",
     ELEMENTWISE(INGOT_REALS, .binary = truncate_mod, .check = require_divisor)},
    {"math.divide_no_nan", "x, y", "x / y, but 0 where y is 0.", BINARY(INGOT_NUMBERS, divide_no_nan)},
    {"math.reciprocal_no_nan", "x", "1 / x, but 0 where x is 0.", UNARY(INGOT_INEXACT, reciprocal_no_nan)},
    {"math.multiply_no_nan", "x, y", "x * y, but 0 where y is 0.", BINARY(INGOT_INEXACT, multiply_no_nan)},
    {"math.xdivy", "x, y", "x / y, but 0 where x is 0.", BINARY(INGOT_INEXACT, xdivy)},
    {"math.xlogy", "x, y", "x * log(y), but 0 where x is 0.", BINARY(INGOT_INEXACT, xlogy)},
    {"math.xlog1py", "x, y", "x * log(1 + y), but 0 where x is 0.", BINARY(INGOT_INEXACT, xlog1py)},
    {"math.pow", "x, y", "x ** y. An integer exponent must not be negative.",
     ELEMENTWISE(SIGNED_NUMBERS, .binary = power, .check = require_exponent), .aliases = "Tensor.__pow__"},
    {"math.abs", "x", "The magnitude, which is real.", UNARY(SIGNED_NUMBERS, ingot_magnitude)},
    {"math.sign", "x", "x / |x|, or 0 where x is 0.", UNARY(SIGNED_NUMBERS, sign)},
    {"math.floor", "x", "Rounds down.", UNARY(INGOT_FLOATS, round_down)},
    {"math.ceil", "x", "Rounds up.", UNARY(INGOT_FLOATS, round_up)},
    {"math.round", "x", "Rounds to the nearest integer, and halves to the even one.",
     UNARY(INGOT_REALS, round_to_even)},
    {"math.rint", "x", "As round, for floats only.", UNARY(INGOT_FLOATS, round_to_even)},
    {"math.nextafter", "x1, x2", "The float next to x1 in the direction of x2.",
     BINARY(INGOT_FLOATS, next_after)},
    {"math.maximum", "x, y", "The larger of two, or NaN if either is.", BINARY(INGOT_REALS, maximum)},
    {"math.minimum", "x, y", "The smaller of two, or NaN if either is.", BINARY(INGOT_REALS, minimum)},
    {"clip_by_value", "t, clip_value_min, clip_value_max", "Keeps each element between two bounds.",
     .tensor = op_clip_by_value, .ragged = true},
    {"math.add_n", "inputs", "The sum of tensors of one shape.", .tensor = op_add_n, .ragged = true},
    {"math.accumulate_n", "inputs, shape=None, tensor_dtype=None", "As add_n, checking the shape and dtype.",
     .tensor = op_accumulate_n, .ragged = true},
    {"math.scalar_mul", "scalar, x", "A tensor times a scalar.", .tensor = op_scalar_mul, .ragged = true},
    {"math.polyval", "coeffs, x", "A polynomial, from a list of coefficients with the highest power first.",
     .tensor = op_polyval, .ragged = true},
    {}};
