/* Changing dtype: by value, by bits, and between complex numbers and their parts. */
#include "frontend/ops/casts.h"
#include "frontend/ops/math/elementwise.h"

static ingot_node *op_cast(ingot_builder *b, const ingot_args *args) {
    const ingot_value *given = ingot_arg(args, "x");
    bool is_size = given->kind == INGOT_VALUE_INT && given->symbolic; /* which int32 might not hold */
    ingot_node *x = ingot_arg_hinted(args, "x", INGOT_ANY_DTYPE, is_size ? INGOT_INT64 : INGOT_NO_DTYPE);
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_ANY_DTYPE);
    if ((dtype == INGOT_STRING) != (x->dtype == INGOT_STRING))
        ingot_fail(b, "cannot cast %s to %s; use %s", ingot_type_name(x->dtype), ingot_type_name(dtype),
                   dtype == INGOT_STRING ? "strings.as_string" : "strings.to_number");
    return converted(b, dtype, x);
}

/* ---- saturate_cast ---- */

static uint64_t largest_integer(ingot_type type) {
    return UINT64_MAX >> (64 - 8 * ingot_type_bytes(type) + !ingot_is_unsigned(type));
}

/* A real number as the nearest finite value of a real type. */
static ingot_expr *saturate(ingot_builder *b, ingot_type type, ingot_expr *x) {
    if (ingot_is_float(type)) {
        double limit = ingot_largest_finite(type);
        if (ingot_is_float(x->type)) limit = fmin(limit, ingot_largest_finite(x->type));
        return between(b, ingot_cast(b, type, x), -limit, limit);
    }
    if (ingot_is_float(x->type)) return ingot_cast(b, type, x);
    int64_t high = (int64_t)largest_integer(type);
    if (largest_integer(type) < largest_integer(x->type)) x = ingot_min(b, x, ingot_int(b, x->type, high));
    if (ingot_is_unsigned(type))
        x = ingot_max(b, x, like(b, x, 0));
    else if (!ingot_is_unsigned(x->type) && ingot_type_bytes(type) < ingot_type_bytes(x->type))
        x = ingot_max(b, x, ingot_int(b, x->type, -high - 1));
    return ingot_cast(b, type, x);
}

static ingot_expr *real_part(ingot_builder *b, ingot_expr *x) {
    return ingot_is_complex(x->type) ? ingot_first(b, x) : x;
}

static ingot_expr *imaginary_part(ingot_builder *b, ingot_expr *x) {
    return ingot_is_complex(x->type) ? ingot_second(b, x) : ingot_zero(b, x->type);
}

static ingot_node *op_saturate_cast(ingot_builder *b, const ingot_args *args) {
    ingot_node *value = ingot_arg_tensor(args, "value", INGOT_NUMBERS);
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_NUMBERS), part = ingot_part_type(dtype);
    ingot_expr *x = ingot_element(b, value), *result = saturate(b, part, real_part(b, x));
    if (ingot_is_complex(dtype))
        result = ingot_pair(b, dtype, result, saturate(b, part, imaginary_part(b, x)));
    return ingot_map(b, &value->shape, result);
}

/* ---- bitcast: both sides are seen as little-endian runs of units, which are unsigned integers ---- */

static ingot_type unsigned_like(ingot_type type) {
    return ingot_integer_type(ingot_type_bytes(ingot_part_type(type)), true);
}

/* The unit of `x` at `position`, an INGOT_INDEX. */
static ingot_expr *unit_of(ingot_builder *b, ingot_expr *x, ingot_type unit, ingot_expr *position) {
    ingot_type word = unsigned_like(x->type);
    ingot_expr *per_word = ingot_index(b, ingot_type_bytes(word) / ingot_type_bytes(unit));
    ingot_expr *bits = ingot_bitcast(b, word, real_part(b, x));
    if (ingot_is_complex(x->type)) {
        ingot_expr *second = ingot_bitcast(b, word, ingot_second(b, x));
        bits = ingot_select(b, ingot_lt(b, position, per_word), bits, second);
    }
    ingot_expr *shift = ingot_times(b, ingot_mod(b, position, per_word), 8L * ingot_type_bytes(unit));
    return ingot_cast(b, unit, ingot_shr(b, bits, ingot_cast(b, word, shift)));
}

/* A real number from its units. */
static ingot_expr *assemble(ingot_builder *b, ingot_type type, ingot_expr *const *units) {
    ingot_type word = unsigned_like(type);
    int unit_bytes = ingot_type_bytes(units[0]->type);
    ingot_expr *bits = ingot_cast(b, word, units[0]);
    for (int k = 1; k * unit_bytes < ingot_type_bytes(word); k++)
        bits = ingot_or(b, bits, shift_left(b, ingot_cast(b, word, units[k]), 8 * k * unit_bytes));
    return ingot_bitcast(b, type, bits);
}

static ingot_node *op_bitcast(ingot_builder *b, const ingot_args *args) {
    ingot_node *input = ingot_arg_tensor(args, "input", INGOT_NUMBERS);
    ingot_type type = ingot_arg_dtype(args, "type", INGOT_NUMBERS), part = ingot_part_type(type);
    ingot_type unit = unsigned_like(input->dtype);
    if (ingot_type_bytes(part) < ingot_type_bytes(unit)) unit = unsigned_like(part);
    int given = ingot_type_bytes(input->dtype) / ingot_type_bytes(unit);
    int wanted = ingot_type_bytes(type) / ingot_type_bytes(unit);

    ingot_shape shape = input->shape, read = input->shape;
    ingot_expr *first = ingot_index(b, 0);
    if (given > wanted) {
        first = ingot_times(b, ingot_add_axis(b, &shape, ingot_index(b, given / wanted)), wanted);
    } else if (given < wanted) {
        if (shape.rank == 0) ingot_fail_arg(args, "input", "needs a last dim of %d", wanted / given);
        shape.rank--;
        ingot_require_equal(b, nullptr, read.dims[shape.rank], ingot_index(b, wanted / given),
                            "the last dim is {}, but {} elements make one of the wider type");
    }
    ingot_expr *units[16] = {};
    for (int k = 0; k < wanted; k++) {
        if (given < wanted) read.at[shape.rank] = ingot_index(b, k / given);
        ingot_expr *position = ingot_plus(b, first, k % given);
        units[k] = unit_of(b, ingot_load(b, input, read.at), unit, position);
    }
    ingot_expr *result = assemble(b, part, units);
    if (ingot_is_complex(type)) result = ingot_pair(b, type, result, assemble(b, part, units + wanted / 2));
    return ingot_map(b, &shape, result);
}

/* ---- Complex numbers ---- */

static ingot_expr *angle(ingot_builder *b, ingot_expr *x) {
    if (!ingot_is_complex(x->type)) {
        ingot_expr *negative = below(b, x, 0);
        return replace_if(b, negative, M_PI, like(b, x, 0));
    }
    ingot_expr *real = ingot_first(b, x);
    return ingot_atan2(b, ingot_second(b, x), real);
}

const ingot_op ingot_conversion_ops[] = {
    {"cast", "x, dtype",
     "Converts to another dtype. Integers wrap; floats saturate in an integer, with NaN as 0.",
     .tensor = op_cast, .aliases = "dtypes.cast", .ragged = true},
    {"saturate_cast", "value, dtype", "Converts to the nearest finite value of another dtype.",
     .tensor = op_saturate_cast, .aliases = "dtypes.saturate_cast", .ragged = true},
    {"bitcast", "input, type",
     "The same bytes as another dtype; a narrower one adds a last dim, and a wider one takes it.",
     .tensor = op_bitcast},
    {"complex", "real, imag", "Complex numbers from their parts.",
     BINARY(INGOT_ONLY(INGOT_FLOAT32) | INGOT_ONLY(INGOT_FLOAT64), ingot_complex),
     .aliases = "dtypes.complex"},
    {"math.real", "input", "The real part.", UNARY(INGOT_NUMBERS, real_part)},
    {"math.imag", "input", "The imaginary part.", UNARY(INGOT_NUMBERS, imaginary_part)},
    {"math.conj", "x", "The complex conjugate.", UNARY(INGOT_NUMBERS, ingot_conj)},
    {"math.angle", "input", "The argument, from -pi to pi.", UNARY(INGOT_INEXACT, angle)},
    {}};
