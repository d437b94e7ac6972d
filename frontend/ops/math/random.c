/* Random ops. An element is a pure function of a stream's key and its own position (SplitMix64, used as a
 * counter-based generator), so it vectorises, fuses, and is the same on any number of threads. Every
 * distribution inverts its distribution function, which takes one draw and no rejection. */
#include "frontend/ops/array.h"
#include "frontend/ops/math/elementwise.h"
#include "frontend/ops/reduce.h"

enum { STATEFUL, STATELESS }; /* the rows' variants */

static ingot_expr *word(ingot_builder *b, uint64_t value) {
    return ingot_int(b, INGOT_UINT64, (int64_t)value);
}

/* Output number `position` of the generator that starts at `key`. It serves as a further key too. */
static ingot_expr *draw(ingot_builder *b, ingot_expr *key, ingot_expr *position) {
    ingot_expr *steps = ingot_plus(b, ingot_cast(b, INGOT_UINT64, position), 1);
    ingot_expr *z = ingot_add(b, key, ingot_mul(b, steps, word(b, 0x9e3779b97f4a7c15)));
    z = ingot_xor(b, z, shift_right(b, z, 30));
    z = ingot_mul(b, z, word(b, 0xbf58476d1ce4e5b9));
    z = ingot_xor(b, z, shift_right(b, z, 27));
    z = ingot_mul(b, z, word(b, 0x94d049bb133111eb));
    return ingot_xor(b, z, shift_right(b, z, 31));
}

static ingot_expr *stateless_key(ingot_builder *b, const ingot_args *args) {
    ingot_node *seed = ingot_arg_ranked(args, "seed", INGOT_INDICES, 1, 1);
    ingot_require_equal(b, nullptr, seed->shape.dims[0], ingot_index(b, 2),
                        "the seed has {} integers, not {}");
    ingot_expr *key = word(b, 0);
    for (int k = 0; k < 2; k++)
        key = draw(b, key, ingot_load(b, seed, (ingot_expr *[]){ingot_index(b, k)}));
    return key;
}

/* A key for this op, in this call, in this step of every loop around it. */
static ingot_expr *stream_key(ingot_builder *b, const ingot_args *args) {
    if (args->op->variant == STATELESS) return stateless_key(b, args);
    ingot_expr *seed = ingot_has_arg(args, "seed") ? word(b, ingot_arg_int(args, "seed")) : ingot_seed(b);
    ingot_expr *key = draw(b, seed, word(b, b->stream_count++));
    key = draw(b, key, ingot_call_count(b));
    for (ingot_region *region = b->region; region; region = region->parent)
        if (region->states.count > 0) key = draw(b, key, ingot_element(b, region->states.items[0]));
    return key;
}

/* 64 random bits for each element of a shape. */
static ingot_expr *random_bits(ingot_builder *b, const ingot_args *args, const ingot_shape *shape) {
    ingot_expr *key = stream_key(b, args);
    return draw(b, key, ingot_flat_index(b, shape, shape->rank, shape->at));
}

/* Uniform in [1, 2), as a float32 or float64 that `dtype` holds exactly. */
static ingot_expr *one_to_two(ingot_builder *b, ingot_type dtype, ingot_expr *bits) {
    ingot_expr *one = ingot_real(b, ingot_compute_type(dtype), 1);
    const ingot_float_format *format = ingot_float_format_of(one);
    int digits = dtype == INGOT_FLOAT16 ? 10 : dtype == INGOT_BFLOAT16 ? 7 : format->fraction_bits;
    ingot_expr *fraction = ingot_cast(b, format->bits, shift_right(b, bits, 64 - digits));
    fraction = shift_left(b, fraction, format->fraction_bits - digits);
    return from_bits(b, ingot_or(b, fraction, bits_of(b, one)));
}

/* Uniform in (0, 1) and symmetric about a half, as a float32 or float64. */
static ingot_expr *open_unit(ingot_builder *b, ingot_type type, ingot_expr *bits) {
    ingot_expr *x = one_to_two(b, type, bits);
    return plus(b, x, ldexp(0.5, -ingot_float_format_of(x)->fraction_bits) - 1);
}

/* A parameter that broadcasts to the result. */
static ingot_expr *parameter(ingot_builder *b, const ingot_args *args, const char *name, ingot_type dtype,
                             const ingot_shape *shape) {
    return ingot_broadcast_load(b, ingot_arg_typed(args, name, dtype), shape);
}

/* A normal distribution, cut off at `reach` standard deviations. */
static ingot_node *normal_within(ingot_builder *b, const ingot_args *args, double reach) {
    ingot_shape shape = ingot_arg_shape(args, "shape");
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_FLOATS);
    ingot_expr *u = open_unit(b, ingot_compute_type(dtype), random_bits(b, args, &shape));
    u = times(b, plus(b, u, -0.5), 2 * erf(reach * M_SQRT1_2));
    ingot_expr *z = times(b, ingot_erfinv(b, u), M_SQRT2);
    if (isfinite(reach)) z = between(b, z, -reach, reach);
    z = ingot_cast(b, dtype, z);
    z = ingot_mul(b, z, parameter(b, args, "stddev", dtype, &shape));
    return ingot_map(b, &shape, ingot_add(b, z, parameter(b, args, "mean", dtype, &shape)));
}

static ingot_node *op_normal(ingot_builder *b, const ingot_args *args) {
    return normal_within(b, args, INFINITY);
}

static ingot_node *op_truncated_normal(ingot_builder *b, const ingot_args *args) {
    return normal_within(b, args, 2);
}

static ingot_expr *uniform_integer(ingot_builder *b, const ingot_args *args, ingot_type dtype,
                                   const ingot_shape *shape, ingot_expr *bits) {
    if (!ingot_has_arg(args, "maxval")) {
        if (!ingot_has_arg(args, "minval")) return ingot_cast(b, dtype, bits);
        ingot_fail_arg(args, "maxval", "must be given for %s", ingot_type_name(dtype));
    }
    ingot_expr *low = ingot_arg_scalar(args, "minval", dtype),
               *high = ingot_arg_scalar(args, "maxval", dtype);
    ingot_expr *empty = equals(b, ingot_flat_count(b, shape, shape->rank), 0);
    ingot_require(b, nullptr, ingot_or(b, empty, ingot_lt(b, low, high)), "minval {} must be below maxval {}",
                  INGOT_EXPRS(low, high));
    ingot_expr *span = ingot_cast(b, INGOT_UINT64, high);
    span = ingot_sub(b, span, ingot_cast(b, INGOT_UINT64, low));
    return ingot_add(b, low, ingot_cast(b, dtype, ingot_mod(b, bits, span)));
}

static ingot_node *op_uniform(ingot_builder *b, const ingot_args *args) {
    ingot_shape shape = ingot_arg_shape(args, "shape");
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_FLOATS | INGOT_INDICES);
    ingot_expr *bits = random_bits(b, args, &shape);
    if (ingot_is_integer(dtype)) return ingot_map(b, &shape, uniform_integer(b, args, dtype, &shape, bits));

    ingot_expr *u = ingot_cast(b, dtype, plus(b, one_to_two(b, dtype, bits), -1));
    ingot_expr *low = parameter(b, args, "minval", dtype, &shape);
    ingot_expr *high =
        ingot_has_arg(args, "maxval") ? parameter(b, args, "maxval", dtype, &shape) : like(b, u, 1);
    return ingot_map(b, &shape, ingot_add(b, ingot_mul(b, u, ingot_sub(b, high, low)), low));
}

/* Sorts the rows by random keys, which at 64 bits do not tie. */
static ingot_node *op_shuffle(ingot_builder *b, const ingot_args *args) {
    ingot_node *value = ingot_arg_tensor(args, "value", INGOT_ANY_DTYPE);
    if (value->shape.rank == 0) return value;
    ingot_shape rows = ingot_make_shape(b, 1, value->shape.dims);
    ingot_node *keys = ingot_map(b, &rows, random_bits(b, args, &rows));
    return ingot_take(b, value, ingot_order_rows(b, keys, false, rows.dims[0]), 0, 0);
}

/* A sample is the first class whose running weight reaches a uniform share of the total. */
static ingot_node *op_categorical(ingot_builder *b, const ingot_args *args) {
    ingot_node *logits = ingot_arg_ranked(args, "logits", INGOT_FLOATS, 2, 2);
    ingot_type dtype = ingot_arg_dtype_or(args, "dtype", INGOT_INDICES, INGOT_INT64);
    ingot_expr *last = ingot_plus(b, logits->shape.dims[1], -1);
    ingot_require(b, nullptr, above(b, last, -1), "there are no classes to draw from", 0, nullptr);

    ingot_expr *logit = ingot_cast(b, INGOT_FLOAT64, ingot_element(b, logits));
    ingot_node *peak = ingot_reduce(b, &logits->shape, 1, INGOT_COMBINE_MAX, logit);
    ingot_expr *weight = ingot_exp_nonpositive(b, ingot_sub(b, logit, ingot_element(b, peak)));
    ingot_node *running = ingot_scan(b, &logits->shape, 1, INGOT_COMBINE_ADD, false, weight);

    ingot_shape samples = peak->shape;
    ingot_add_axis(b, &samples, ingot_arg_size(args, "num_samples"));
    ingot_require_addressable(b, &samples);
    ingot_expr *share = open_unit(b, INGOT_FLOAT64, random_bits(b, args, &samples));
    share = ingot_mul(b, share, ingot_load(b, running, (ingot_expr *[]){samples.at[0], last}));
    ingot_node *shares = ingot_map(b, &samples, share);
    const ingot_value *searched = ingot_tensor_value(b, running), *sought = ingot_tensor_value(b, shares);
    const ingot_value *side = ingot_text_value(b, "left", 4), *out_type = ingot_dtype_value(b, dtype);
    return ingot_call_op(args, "searchsorted", INGOT_VALUES(searched, sought, side, out_type))->tensor;
}

static ingot_node *op_dropout(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_FLOATS);
    ingot_expr *rate = ingot_widen(b, ingot_arg_scalar(args, "rate", x->dtype));
    ingot_expr *valid = ingot_le(b, like(b, rate, 0), rate);
    ingot_require(b, nullptr, ingot_and(b, valid, below(b, rate, 1)), "the rate must be in [0, 1)", 0,
                  nullptr);

    ingot_shape noise = ingot_has_arg(args, "noise_shape") ? ingot_arg_shape(args, "noise_shape") : x->shape;
    ingot_expr *dropped = ingot_lt(b, open_unit(b, rate->type, random_bits(b, args, &noise)), rate);
    dropped = ingot_broadcast_load(b, ingot_map(b, &noise, dropped), &x->shape);
    ingot_expr *gain = over(b, 1, minus_from(b, 1, rate));
    ingot_expr *kept = ingot_cast(b, x->dtype, ingot_mul(b, ingot_widen(b, ingot_element(b, x)), gain));
    return ingot_map(b, &x->shape, replace_if(b, dropped, 0, kept));
}

const ingot_op ingot_random_ops[] = {
    {"random.normal", "shape, mean=0.0, stddev=1.0, dtype=float32, seed=None",
     "Draws from a normal distribution.", .tensor = op_normal, .aliases = "random_normal"},
    {"random.truncated_normal", "shape, mean=0.0, stddev=1.0, dtype=float32, seed=None",
     "Draws from a normal distribution, within two standard deviations.", .tensor = op_truncated_normal},
    {"random.uniform", "shape, minval=0, maxval=None, dtype=float32, seed=None",
     "Draws evenly from [minval, maxval).", .tensor = op_uniform, .aliases = "random_uniform"},
    {"random.shuffle", "value, seed=None", "Puts the rows in a random order.", .tensor = op_shuffle,
     .aliases = "random_shuffle", .ragged = true},
    {"random.categorical", "logits, num_samples, dtype=None, seed=None",
     "Draws classes for each row, with the probabilities softmax(logits).", .tensor = op_categorical},
    {"nn.dropout", "x, rate, noise_shape=None, seed=None",
     "Zeroes elements at random, and scales up the rest.", .tensor = op_dropout, .ragged = true},
    {"random.stateless_normal", "shape, seed, mean=0.0, stddev=1.0, dtype=float32",
     "As normal, but decided by two integers alone.", .tensor = op_normal, .variant = STATELESS},
    {"random.stateless_truncated_normal", "shape, seed, mean=0.0, stddev=1.0, dtype=float32",
     "As truncated_normal, but decided by two integers alone.", .tensor = op_truncated_normal,
     .variant = STATELESS},
    {"random.stateless_uniform", "shape, seed, minval=0, maxval=None, dtype=float32",
     "As uniform, but decided by two integers alone.", .tensor = op_uniform, .variant = STATELESS},
    {"random.stateless_categorical", "logits, num_samples, seed, dtype=int64",
     "As categorical, but decided by two integers alone.", .tensor = op_categorical, .variant = STATELESS},
    {}};
