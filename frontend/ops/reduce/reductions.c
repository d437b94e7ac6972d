/* The ops that fold axes away: reduce_*, moments, counts and tests of order. */
#include "frontend/math/math.h"
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/statistics.h"

/* A call to a reduction, with its arguments read. */
typedef struct reduction {
    const ingot_args *args;
    ingot_node *x;
    ingot_grouping groups;
} reduction;

static reduction read_reduction(const ingot_args *args, ingot_node *x, const char *axes_name) {
    ingot_axis_set axes = ingot_arg_axes(args, axes_name, x->shape.rank);
    return (reduction){args, x, ingot_group_by_axes(args->b, &x->shape, axes)};
}

static reduction read_reduce_op(const ingot_args *args, ingot_dtypes allowed) {
    return read_reduction(args, ingot_arg_tensor(args, "input_tensor", allowed), "axis");
}

static ingot_node *finish(ingot_builder *b, const reduction *r, ingot_type dtype, ingot_node *per_group) {
    ingot_axis_set kept = ingot_arg_bool(r->args, "keepdims") ? r->groups.folded : 0;
    return ingot_keep_axes(b, converted(b, dtype, per_group), kept);
}

static ingot_node *fold_elements(ingot_builder *b, const reduction *r) {
    return ingot_fold_groups(b, &r->groups, r->args->op->variant, widened(b, r->x));
}

static ingot_node *op_reduce_arithmetic(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_NUMBERS);
    return finish(b, &r, r.x->dtype, fold_elements(b, &r));
}

static ingot_node *op_reduce_logical(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_BOOLS);
    return finish(b, &r, INGOT_BOOL, fold_elements(b, &r));
}

/* TensorFlow treats the named axes of a ragged tensor's rows as segments, whose extremes are finite. */
static ingot_node *op_reduce_extreme(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_REALS);
    ingot_node *extreme = finish(b, &r, r.x->dtype, fold_elements(b, &r));
    int ragged_rank = r.x->shape.ragged_rank;
    bool over_rows = ragged_rank > 0 && (r.groups.folded & INGOT_AXES_BETWEEN(0, ragged_rank + 1));
    return over_rows && ingot_has_arg(args, "axis") ? ingot_finite_extreme(b, extreme, args->op->variant)
                                                    : extreme;
}

static ingot_node *op_reduce_mean(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_NUMBERS);
    ingot_type dtype = r.x->shape.ragged_rank > 0 ? ingot_quotient_dtype(r.x->dtype) : r.x->dtype;
    ingot_expr *value = ingot_cast(b, ingot_compute_type(dtype), ingot_element(b, r.x));
    return finish(b, &r, dtype, ingot_group_mean(b, &r.groups, value));
}

/* A second pass over the deviations, since the mean of squares cancels badly far from zero. */
static ingot_node *variance_about(ingot_builder *b, const ingot_grouping *g, ingot_expr *value,
                                  ingot_node *mean) {
    ingot_expr *deviation = ingot_sub(b, value, ingot_of_group(b, g, mean));
    ingot_expr *energy = ingot_element(b, ingot_group_energy(b, g, deviation));
    return ingot_map(b, &g->groups, ingot_average(b, energy, ingot_group_size(b, g)));
}

enum { VARIANCE, DEVIATION };

static ingot_node *op_reduce_spread(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_NUMBERS);
    if (ingot_is_integer(r.x->dtype) && r.x->shape.ragged_rank == 0)
        ingot_fail_arg(args, "input_tensor", "must be a float or complex tensor, not %s",
                       ingot_tensor_text(b, r.x));
    ingot_type dtype = ingot_quotient_dtype(r.x->dtype);
    ingot_expr *value = ingot_cast(b, ingot_compute_type(dtype), ingot_element(b, r.x));
    ingot_node *spread = variance_about(b, &r.groups, value, ingot_group_mean(b, &r.groups, value));
    if (args->op->variant == DEVIATION)
        spread = ingot_map(b, &spread->shape, ingot_sqrt(b, ingot_element(b, spread)));
    return finish(b, &r, ingot_part_type(dtype), spread);
}

static const ingot_value *finish_moments(ingot_builder *b, const reduction *r, ingot_node *mean,
                                         ingot_node *variance) {
    mean = finish(b, r, r->x->dtype, mean);
    variance = finish(b, r, r->x->dtype, variance);
    return ingot_tensors_value(b, nullptr, INGOT_TENSORS(mean, variance));
}

static const ingot_value *op_moments(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduction(args, ingot_arg_tensor(args, "x", INGOT_NUMBERS), "axes");
    ingot_expr *value = widened(b, r.x);
    ingot_node *mean = converted(b, value->type, ingot_group_mean(b, &r.groups, value));
    return finish_moments(b, &r, mean, variance_about(b, &r.groups, value, mean));
}

/* The weighted mean of `value`, which is 0 where the weights add up to 0. */
static ingot_node *weighted_mean(ingot_builder *b, const ingot_grouping *g, ingot_expr *weight,
                                 ingot_expr *value) {
    ingot_expr *mass = ingot_element(b, ingot_group_total(b, g, weight)), *zero = ingot_zero(b, value->type);
    ingot_expr *mean =
        ingot_div(b, ingot_element(b, ingot_group_total(b, g, ingot_mul(b, weight, value))), mass);
    return ingot_map(b, &g->groups, ingot_select(b, ingot_eq(b, mass, zero), zero, mean));
}

static const ingot_value *op_weighted_moments(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduction(args, ingot_arg_tensor(args, "x", INGOT_FLOATS), "axes");
    ingot_node *weights = ingot_arg_hinted(args, "frequency_weights", INGOT_REALS | INGOT_BOOLS, r.x->dtype);
    ingot_expr *value = widened(b, r.x);
    ingot_expr *weight = ingot_cast(b, value->type, ingot_broadcast_load(b, weights, &r.x->shape));
    ingot_node *mean = weighted_mean(b, &r.groups, weight, value);
    ingot_expr *deviation = ingot_sub(b, value, ingot_of_group(b, &r.groups, mean));
    return finish_moments(b, &r, mean,
                          weighted_mean(b, &r.groups, weight, ingot_mul(b, deviation, deviation)));
}

static ingot_node *op_reduce_euclidean_norm(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_NUMBERS);
    ingot_expr *energy = ingot_element(b, ingot_group_energy(b, &r.groups, widened(b, r.x)));
    if (ingot_is_integer(energy->type)) energy = ingot_cast(b, INGOT_FLOAT64, energy);
    return finish(b, &r, r.x->dtype, ingot_map(b, &r.groups.groups, ingot_sqrt(b, energy)));
}

/* An infinite peak is not taken from the values, which would make NaN, but is still added at the end. */
static ingot_node *op_reduce_logsumexp(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduce_op(args, INGOT_FLOATS);
    const ingot_grouping *g = &r.groups;
    ingot_expr *value = widened(b, r.x), *zero = ingot_zero(b, value->type);
    ingot_expr *peak = ingot_element(b, ingot_group_peak(b, g, value));
    ingot_node *shift = ingot_map(b, &g->groups, ingot_select(b, ingot_is_finite(b, peak), peak, zero));
    ingot_expr *exponent = ingot_min(b, ingot_sub(b, value, ingot_of_group(b, g, shift)), zero);
    ingot_expr *total = ingot_element(b, ingot_group_total(b, g, ingot_exp_nonpositive(b, exponent)));
    return finish(b, &r, r.x->dtype, ingot_map(b, &g->groups, ingot_add(b, ingot_log(b, total), peak)));
}

static ingot_node *count_true(ingot_builder *b, const ingot_grouping *g, ingot_expr *condition) {
    return ingot_group_total(b, g, ingot_cast(b, INGOT_INT64, condition));
}

static ingot_node *op_count_nonzero(ingot_builder *b, const ingot_args *args) {
    reduction r = read_reduction(args, ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE), "axis");
    ingot_expr *zero = ingot_zero(b, r.x->dtype);
    ingot_node *count = count_true(b, &r.groups, ingot_ne(b, ingot_element(b, r.x), zero));
    return finish(b, &r, ingot_arg_dtype(args, "dtype", INGOT_NUMBERS), count);
}

static ingot_node *op_zero_fraction(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "value", INGOT_ANY_DTYPE);
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXES_BETWEEN(0, x->shape.rank));
    ingot_expr *zero = ingot_zero(b, x->dtype);
    ingot_expr *zeros = ingot_element(b, count_true(b, &g, ingot_eq(b, ingot_element(b, x), zero)));
    zeros = ingot_cast(b, INGOT_FLOAT32, zeros);
    return ingot_scalar(b, ingot_average(b, zeros, ingot_group_size(b, &g)));
}

static ingot_node *op_lbeta(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "x", INGOT_FLOATS, 1, INGOT_MAX_RANK);
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(x->shape.rank - 1));
    ingot_expr *sum_of_logs = ingot_element(b, ingot_group_total(b, &g, ingot_lgamma(b, widened(b, x))));
    ingot_expr *log_of_sum = ingot_lgamma(b, ingot_element(b, ingot_group_total(b, &g, widened(b, x))));
    return map_as(b, x->dtype, &g.groups, ingot_sub(b, sum_of_logs, log_of_sum));
}

enum { MAY_REPEAT, STRICT };

static ingot_node *op_is_increasing(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_flatten(b, ingot_arg_tensor(args, "x", INGOT_REALS));
    ingot_shape pairs = {};
    ingot_expr *count = ingot_plus(b, x->shape.dims[0], -1);
    ingot_expr *at = ingot_add_axis(b, &pairs, ingot_max(b, count, ingot_index(b, 0))),
               *next = ingot_plus(b, at, 1);
    ingot_expr *earlier = ingot_load(b, x, &at), *later = ingot_load(b, x, &next);
    ingot_expr *rises = (args->op->variant == STRICT ? ingot_lt : ingot_le)(b, earlier, later);
    return ingot_reduce(b, &pairs, 0, INGOT_COMBINE_MIN, rises);
}

#define REDUCE_OP(name, summary, function, which)                                                            \
    {"math." name,   "input_tensor, axis=None, keepdims=False",                                              \
     summary,        .tensor = (function),                                                                   \
     .ragged = true, .variant = (which)}

const ingot_op ingot_reduction_ops[] = {
    REDUCE_OP("reduce_sum", "The sum over some axes.", op_reduce_arithmetic, INGOT_COMBINE_ADD),
    REDUCE_OP("reduce_prod", "The product over some axes.", op_reduce_arithmetic, INGOT_COMBINE_MUL),
    REDUCE_OP("reduce_max", "The largest value over some axes.", op_reduce_extreme, INGOT_COMBINE_MAX),
    REDUCE_OP("reduce_min", "The smallest value over some axes.", op_reduce_extreme, INGOT_COMBINE_MIN),
    REDUCE_OP("reduce_any", "Whether any value is true, over some axes.", op_reduce_logical,
              INGOT_COMBINE_MAX),
    REDUCE_OP("reduce_all", "Whether all values are true, over some axes.", op_reduce_logical,
              INGOT_COMBINE_MIN),
    REDUCE_OP("reduce_mean", "The mean over some axes.", op_reduce_mean, 0),
    REDUCE_OP("reduce_variance", "The population variance over some axes.", op_reduce_spread, VARIANCE),
    REDUCE_OP("reduce_std", "The population standard deviation over some axes.", op_reduce_spread, DEVIATION),
    REDUCE_OP("reduce_euclidean_norm", "The root of the sum of squares over some axes.",
              op_reduce_euclidean_norm, 0),
    REDUCE_OP("reduce_logsumexp", "log(sum(exp(x))) over some axes, without overflow.", op_reduce_logsumexp,
              0),
    {"nn.moments", "x, axes, shift=None, keepdims=False",
     "The mean and the variance over some axes; `shift` has no effect.", .value = op_moments, .ragged = true},
    {"nn.weighted_moments", "x, axes, frequency_weights, keepdims=False",
     "The weighted mean and variance over some axes.", .value = op_weighted_moments, .ragged = true},
    {"math.count_nonzero", "input, axis=None, keepdims=None, dtype=int64",
     "How many values are not zero, false or empty, over some axes.", .tensor = op_count_nonzero,
     .ragged = true},
    {"math.zero_fraction", "value", "The fraction of the values that are zero.", .tensor = op_zero_fraction,
     .aliases = "nn.zero_fraction", .ragged = true},
    {"math.lbeta", "x", "The logarithm of the beta function of the last axis.", .tensor = op_lbeta,
     .ragged = true},
    {"math.is_non_decreasing", "x", "Whether no value is below the one before it, in row-major order.",
     .tensor = op_is_increasing, .ragged = true, .variant = MAY_REPEAT},
    {"math.is_strictly_increasing", "x", "Whether each value is above the one before it, in row-major order.",
     .tensor = op_is_increasing, .ragged = true, .variant = STRICT},
    {}};
