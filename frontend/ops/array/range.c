/* Evenly spaced numbers. */
#include "frontend/ops/array/common.h"
#include "frontend/ops/broadcast.h"

/* ceil((high - low) / step) in uint64, which holds the distance between any two int64s. */
static ingot_expr *count_wide_steps(ingot_builder *b, ingot_expr *low, ingot_expr *high, ingot_expr *delta) {
    ingot_expr *one = ingot_int(b, INGOT_UINT64, 1);
    ingot_expr *bits = ingot_cast(b, INGOT_UINT64, delta);
    ingot_expr *step = ingot_select(b, ingot_lt(b, delta, ingot_index(b, 0)), ingot_neg(b, bits), bits);
    ingot_expr *span = ingot_sub(b, ingot_cast(b, INGOT_UINT64, high), ingot_cast(b, INGOT_UINT64, low));
    ingot_expr *count = ingot_add(b, ingot_div(b, ingot_sub(b, span, one), step), one);
    count = ingot_cast(b, INGOT_INDEX, ingot_min(b, count, ingot_int(b, INGOT_UINT64, INT64_MAX)));
    return ingot_select(b, ingot_lt(b, low, high), count, ingot_index(b, 0));
}

static ingot_expr *count_steps(ingot_builder *b, ingot_expr *start, ingot_expr *limit, ingot_expr *delta) {
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr *rising = ingot_gt(b, delta, zero);
    ingot_expr *low = ingot_select(b, rising, start, limit);
    ingot_expr *high = ingot_select(b, rising, limit, start);
    /* Index arithmetic keeps `range(n)` at the dim `n`, but must not overflow. */
    ingot_wide longest_step = delta->max > -(ingot_wide)delta->min ? delta->max : -(ingot_wide)delta->min;
    if (longest_step > INT32_MAX + (ingot_wide)1 || (ingot_wide)high->min - low->max < INT64_MIN ||
        (ingot_wide)high->max - low->min + longest_step - 1 > INT64_MAX)
        return count_wide_steps(b, low, high, delta);
    ingot_expr *step = ingot_max(b, ingot_select(b, rising, delta, ingot_neg(b, delta)), ingot_index(b, 1));
    return ingot_ceil_div(b, ingot_max(b, ingot_sub(b, high, low), zero), step);
}

ingot_expr *ingot_range_length(ingot_builder *b, const ingot_shape *domain, ingot_expr *start,
                               ingot_expr *limit, ingot_expr *delta) {
    ingot_require(b, domain, ingot_ne(b, delta, ingot_zero(b, delta->type)), "a range's delta must not be 0",
                  0, nullptr);
    ingot_expr *length;
    if (ingot_is_integer(start->type)) {
        length = count_steps(b, ingot_as_size(b, start), ingot_as_size(b, limit), ingot_as_size(b, delta));
    } else {
        ingot_expr *steps = ingot_unary(b, INGOT_CEIL, ingot_div(b, ingot_sub(b, limit, start), delta));
        length =
            ingot_max(b, ingot_cast(b, INGOT_INDEX, ingot_cast(b, INGOT_INT64, steps)), ingot_index(b, 0));
    }
    return ingot_require_size(b, domain, length, "a range's length");
}

static bool fits_bits(const ingot_expr *e, int bits) {
    return e->min >= -(INT64_C(1) << bits) && e->max <= INT64_C(1) << bits;
}

ingot_expr *ingot_range_element(ingot_builder *b, ingot_expr *start, ingot_expr *delta,
                                ingot_expr *position) {
    ingot_type type = start->type;
    if (ingot_is_integer(type)) {
        /* Index arithmetic where it cannot overflow, so that a gather by a range is a slice. */
        ingot_expr *first = ingot_as_size(b, start);
        ingot_expr *step = ingot_as_size(b, delta);
        if (fits_bits(first, 60) && fits_bits(step, 12))
            return ingot_cast(b, type, ingot_add(b, first, ingot_mul(b, position, step)));
    }
    return ingot_add(b, start, ingot_mul(b, ingot_cast(b, type, position), delta));
}

/* A bound, in the dtype that it has before the three are brought to one. */
static ingot_expr *read_bound(const ingot_args *args, const char *name) {
    const ingot_dtypes allowed = INGOT_INDICES | INGOT_FLOATS;
    if (!ingot_has_arg(args, "dtype"))
        return ingot_element(args->b, ingot_arg_ranked(args, name, allowed, 0, 0));
    ingot_type dtype = ingot_arg_dtype(args, "dtype", allowed);
    if (ingot_arg(args, name)->kind != INGOT_VALUE_TENSOR) return ingot_arg_scalar(args, name, dtype);
    return ingot_cast(args->b, dtype,
                      ingot_element(args->b, ingot_arg_ranked(args, name, INGOT_REALS, 0, 0)));
}

/* The dtypes that a range takes are numbered in the order of its promotions. */
static ingot_type promoted(ingot_type x, ingot_type y) {
    static_assert(INGOT_INT32 < INGOT_INT64 && INGOT_INT64 < INGOT_FLOAT16 &&
                      INGOT_FLOAT16 < INGOT_BFLOAT16 && INGOT_BFLOAT16 < INGOT_FLOAT32 &&
                      INGOT_FLOAT32 < INGOT_FLOAT64,
                  "the order of promotion");
    return x > y ? x : y;
}

static ingot_node *op_range(ingot_builder *b, const ingot_args *args) {
    bool has_limit = ingot_has_arg(args, "limit");
    ingot_expr *limit = read_bound(args, has_limit ? "limit" : "start");
    ingot_expr *start = has_limit ? read_bound(args, "start") : ingot_zero(b, limit->type);
    ingot_expr *delta = read_bound(args, "delta");
    ingot_type dtype = promoted(promoted(start->type, limit->type), delta->type);
    start = ingot_cast(b, dtype, start);
    limit = ingot_cast(b, dtype, limit);
    delta = ingot_cast(b, dtype, delta);

    ingot_expr *length = ingot_range_length(b, nullptr, start, limit, delta);
    bool exact = ingot_is_integer(dtype);
    ingot_expr *from = exact ? ingot_as_size(b, start) : start;
    ingot_expr *to = exact ? ingot_as_size(b, limit) : limit;
    ingot_expr *rising = ingot_gt(b, delta, ingot_zero(b, dtype));
    ingot_require(b, nullptr, ingot_select(b, rising, ingot_le(b, from, to), ingot_ge(b, from, to)),
                  "a range's delta leads away from its limit", 0, nullptr);
    ingot_shape shape = ingot_make_shape(b, 1, &length);
    return ingot_map(b, &shape, ingot_range_element(b, start, delta, shape.at[0]));
}

static ingot_node *op_linspace(ingot_builder *b, const ingot_args *args) {
    ingot_node *ends[2];
    ingot_expr *end[2];
    ingot_arg_operands(args, "start stop", INGOT_INDICES | INGOT_INEXACT, ends);
    ingot_shape shape = ingot_broadcast(b, 2, ends, end);
    int axis = ingot_arg_axis(args, "axis", shape.rank + 1);
    ingot_expr *count = ingot_arg_size(args, "num");
    ingot_expr *at = ingot_add_axis(b, &shape, count);
    ingot_require_addressable(b, &shape);

    ingot_type dtype = ingot_is_integer(ends[0]->dtype) ? INGOT_FLOAT64 : ends[0]->dtype;
    ingot_expr *start = ingot_cast(b, dtype, end[0]);
    ingot_expr *stop = ingot_cast(b, dtype, end[1]);
    ingot_expr *last = ingot_max(b, ingot_plus(b, count, -1), ingot_index(b, 1));
    ingot_expr *delta = ingot_div(b, ingot_sub(b, stop, start), ingot_cast(b, dtype, last));
    /* Both ends are exact, whatever the rounding of the steps. */
    ingot_expr *value =
        ingot_select(b, ingot_eq(b, at, last), stop, ingot_range_element(b, start, delta, at));
    value = ingot_select(b, ingot_eq(b, at, ingot_index(b, 0)), start, value);
    return ingot_move_axis(b, ingot_map(b, &shape, value), shape.rank - 1, axis);
}

const ingot_op ingot_range_ops[] = {
    {"range", "start, limit=None, delta=1, dtype=None",
     "The numbers from `start` up to `limit`, in steps of `delta`.", .tensor = op_range},
    {"linspace", "start, stop, num, axis=0",
     "`num` evenly spaced numbers from `start` to `stop`, both included.", .tensor = op_linspace},
    {}};
