/* The layers of tf.nn that treat each element alone: activations, bias_add and batch_normalization. Those
 * of several steps compute 16-bit floats in float32, and round once. */
#include "frontend/ops/array.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/math/elementwise.h"
#include <string.h>

static ingot_expr *relu(ingot_builder *b, ingot_expr *x) {
    return ingot_is_integer(x->type) ? ingot_max(b, x, like(b, x, 0)) : at_least(b, x, 0);
}

static ingot_expr *relu6(ingot_builder *b, ingot_expr *x) {
    return ingot_is_integer(x->type) ? ingot_min(b, relu(b, x), like(b, x, 6)) : between(b, x, 0, 6);
}

static ingot_expr *log_sigmoid(ingot_builder *b, ingot_expr *x) {
    return ingot_neg(b, ingot_softplus(b, ingot_neg(b, x)));
}

static ingot_expr *softsign(ingot_builder *b, ingot_expr *x) {
    return ingot_div(b, x, plus(b, ingot_abs(b, x), 1));
}

static ingot_expr *elu(ingot_builder *b, ingot_expr *x) {
    ingot_expr *negative = below(b, x, 0);
    return ingot_select(b, negative, ingot_expm1(b, x), x);
}

static ingot_expr *selu(ingot_builder *b, ingot_expr *x) {
    const double scale = 1.0507009873554805, alpha = 1.6732632423543772;
    ingot_expr *wide = ingot_widen(b, x), *negative = below(b, wide, 0);
    ingot_expr *slope = replace_if(b, negative, scale * alpha, like(b, wide, scale));
    return ingot_cast(b, x->type, ingot_mul(b, slope, elu(b, wide)));
}

/* (1 + tanh(u)) / 2 is sigmoid(2u), which is shorter and does not cancel. */
static ingot_expr *approximate_gelu(ingot_builder *b, ingot_expr *x) {
    const double slope = M_2_SQRTPI * M_SQRT2;
    ingot_expr *wide = ingot_widen(b, x);
    ingot_expr *u = ingot_mul(b, wide, plus(b, times(b, square(b, wide), slope * 0.044715), slope));
    return ingot_cast(b, x->type, ingot_mul(b, wide, ingot_sigmoid(b, u)));
}

static ingot_node *op_gelu(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "features", INGOT_FLOATS);
    return ingot_map_unary(b, ingot_arg_bool(args, "approximate") ? approximate_gelu : ingot_gelu, x);
}

static ingot_node *op_leaky_relu(ingot_builder *b, const ingot_args *args) {
    ingot_node *features = ingot_arg_tensor(args, "features", INGOT_REALS);
    ingot_type dtype = ingot_is_integer(features->dtype) ? INGOT_FLOAT32 : features->dtype;
    ingot_expr *alpha = ingot_arg_scalar(args, "alpha", dtype);
    ingot_expr *x = ingot_cast(b, dtype, ingot_element(b, features)), *leaked = ingot_mul(b, x, alpha);
    return ingot_map(b, &features->shape, ingot_select(b, above(b, x, 0), x, leaked));
}

static ingot_expr *silu(ingot_builder *b, ingot_expr *x, ingot_expr *beta) {
    ingot_expr *wide = ingot_widen(b, x);
    bool is_plain = ingot_is_float(beta->type) && ingot_is_constant(beta) && beta->real == 1;
    ingot_expr *gate = ingot_sigmoid(b, is_plain ? wide : ingot_mul(b, ingot_widen(b, beta), wide));
    return ingot_cast(b, x->type, ingot_mul(b, wide, gate));
}

static ingot_node *op_crelu(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "features", INGOT_SIGNED | INGOT_FLOATS);
    int axis = ingot_arg_axis(args, "axis", x->shape.rank);
    ingot_node *halves[] = {x, ingot_map_unary(b, ingot_neg, x)};
    return ingot_map_unary(b, relu, ingot_concat(b, 2, halves, axis));
}

static ingot_node *op_bias_add(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "value bias", INGOT_NUMBERS, operands);
    ingot_node *value = ingot_require_rank(args, "value", operands[0], 2, INGOT_MAX_RANK);
    ingot_node *bias = ingot_require_rank(args, "bias", operands[1], 1, 1);

    ingot_shape channels = value->shape; /* up to the channels' dim */
    if (ingot_has_arg(args, "data_format")) {
        const char *format = ingot_arg_text(args, "data_format").bytes;
        if (strncmp(format, "NC", 2) == 0)
            channels.rank = 2;
        else if (format[0] != 'N' || format[strlen(format) - 1] != 'C')
            ingot_fail_arg(args, "data_format", "must be like 'NHWC' or 'NCHW', not '%s'", format);
    }
    ingot_expr *channel = channels.at[--channels.rank];
    ingot_require_equal(b, &channels, bias->shape.dims[0], value->shape.dims[channels.rank],
                        "the bias has {} elements, but there are {} channels");
    ingot_expr *x = ingot_element(b, value);
    return ingot_map(b, &value->shape, ingot_add(b, x, ingot_load(b, bias, &channel)));
}

/* x * gain + shift. The statistics may have a dtype of their own, as with float16 data. */
static ingot_node *op_batch_normalization(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_FLOATS);
    ingot_node *variance = ingot_arg_hinted(args, "variance", INGOT_FLOATS, x->dtype);
    ingot_type dtype = variance->dtype;
    ingot_node *spread =
        ingot_map_binary(b, ingot_add, variance, ingot_arg_typed(args, "variance_epsilon", dtype));
    ingot_node *gain = ingot_map_unary(b, ingot_rsqrt, spread);
    if (ingot_has_arg(args, "scale"))
        gain = ingot_map_binary(b, ingot_mul, gain, ingot_arg_typed(args, "scale", dtype));
    ingot_node *centre = ingot_map_binary(b, ingot_mul, ingot_arg_typed(args, "mean", dtype), gain);
    ingot_node *shift = ingot_has_arg(args, "offset")
                            ? ingot_map_binary(b, ingot_sub, ingot_arg_typed(args, "offset", dtype), centre)
                            : ingot_map_unary(b, ingot_neg, centre);
    ingot_node *scaled = ingot_map_binary(b, ingot_mul, x, converted(b, x->dtype, gain));
    return ingot_map_binary(b, ingot_add, scaled, converted(b, x->dtype, shift));
}

const ingot_op ingot_pointwise_nn_ops[] = {
    {"math.sigmoid", "x", "1 / (1 + exp(-x)).", UNARY(INGOT_INEXACT, ingot_sigmoid), .aliases = "nn.sigmoid"},
    {"math.log_sigmoid", "x", "log(sigmoid(x)), without underflow.", UNARY(INGOT_FLOATS, log_sigmoid)},
    {"math.softplus", "features", "log(1 + exp(x)).", UNARY(INGOT_FLOATS, ingot_softplus),
     .aliases = "nn.softplus"},
    {"nn.softsign", "features", "x / (1 + |x|).", UNARY(INGOT_FLOATS, softsign), .aliases = "math.softsign"},
    {"nn.relu", "features", "max(x, 0).", UNARY(INGOT_REALS, relu)},
    {"nn.relu6", "features", "x, kept between 0 and 6.", UNARY(INGOT_REALS, relu6)},
    {"nn.leaky_relu", "features, alpha=0.2", "x where it is positive, and alpha * x elsewhere.",
     .tensor = op_leaky_relu, .ragged = true},
    {"nn.crelu", "features, axis=-1", "relu(x) and relu(-x), joined along an axis.", .tensor = op_crelu,
     .ragged = true},
    {"nn.elu", "features", "exp(x) - 1 where x is negative, and x elsewhere.", UNARY(INGOT_FLOATS, elu)},
    {"nn.selu", "features", "elu, scaled so as to keep a mean of 0 and a variance of 1.",
     UNARY(INGOT_FLOATS, selu)},
    {"nn.gelu", "features, approximate=False",
     "x times the normal distribution function, or its form in tanh.", .tensor = op_gelu, .ragged = true},
    {"nn.silu", "features, beta=1.0", "x * sigmoid(beta * x).", BINARY(INGOT_INEXACT, silu),
     .aliases = "nn.swish"},
    {"nn.bias_add", "value, bias, data_format: str=None", "Adds a vector along the channels.",
     .tensor = op_bias_add, .ragged = true},
    {"nn.batch_normalization", "x, mean, variance, offset, scale, variance_epsilon",
     "(x - mean) / sqrt(variance + epsilon) * scale + offset; the last two may be None.",
     .tensor = op_batch_normalization, .ragged = true},
    {}};
