/* Norms, and the ops that scale a tensor by one or by other statistics. */
#include "frontend/math/math.h"
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/statistics.h"
#include <math.h>

/* A real or complex `x` times a real `scale`. */
static ingot_expr *scaled(ingot_builder *b, ingot_expr *x, ingot_expr *scale) {
    if (!ingot_is_complex(x->type)) return ingot_mul(b, x, scale);
    ingot_expr *real = ingot_mul(b, ingot_first(b, x), scale);
    return ingot_pair(b, x->type, real, ingot_mul(b, ingot_second(b, x), scale));
}

/* The sum of the squares of all the elements. */
static ingot_expr *total_energy(ingot_builder *b, ingot_node *x) {
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXES_BETWEEN(0, x->shape.rank));
    return ingot_element(b, ingot_group_energy(b, &g, widened(b, x)));
}

/* The order of a norm; 0 stands for the Euclidean norm by name, which matrices tell from order 2. */
static double read_order(const ingot_args *args, bool of_matrix) {
    if (ingot_arg(args, "ord")->kind == INGOT_VALUE_TEXT) {
        ingot_arg_choice(args, "ord", of_matrix ? "euclidean fro" : "euclidean");
        return 0;
    }
    double order = ingot_arg_float(args, "ord");
    if (of_matrix && order != 1 && order != INFINITY)
        ingot_fail_arg(args, "ord", "is %g, but a matrix norm takes 'euclidean', 'fro', 1 or inf", order);
    if (!(order > 0)) ingot_fail_arg(args, "ord", "must be positive, not %g", order);
    return order;
}

/* The largest sum of magnitudes, summing over one axis of `matrix` and comparing over the other. */
static ingot_node *operator_norm(ingot_builder *b, ingot_node *x, ingot_axis_set matrix, int summed) {
    ingot_node *magnitudes = ingot_map(b, &x->shape, ingot_magnitude(b, widened(b, x)));
    ingot_node *sums = ingot_fold_axes(b, magnitudes, INGOT_AXIS(summed), INGOT_COMBINE_ADD);
    return ingot_fold_axes(b, ingot_keep_axes(b, sums, INGOT_AXIS(summed)), matrix, INGOT_COMBINE_MAX);
}

/* The norm that the arguments ask for, with an element for each group. */
static ingot_node *take_norm(const ingot_args *args, ingot_node *x, ingot_grouping *out_groups) {
    ingot_builder *b = args->b;
    int rank = x->shape.rank;
    ingot_ints axes = ingot_has_arg(args, "axis") ? ingot_arg_axis_list(args, "axis", rank) : (ingot_ints){};
    if (axes.count > 2) ingot_fail_arg(args, "axis", "must be one axis or two, not %d", axes.count);
    ingot_grouping *g = out_groups;
    *g = ingot_group_by_axes(b, &x->shape, ingot_arg_axes(args, "axis", rank));
    double order = read_order(args, axes.count == 2);
    if (ingot_is_integer(x->dtype) && order != 1 && order != INFINITY)
        ingot_fail_arg(args, "tensor", "is %s, but integers have only the norms of order 1 and inf",
                       ingot_tensor_text(b, x));

    ingot_expr *value = widened(b, x);
    if (order == 0 || order == 2)
        return map_as(b, x->dtype, &g->groups,
                      ingot_sqrt(b, ingot_element(b, ingot_group_energy(b, g, value))));
    ingot_type dtype = ingot_part_type(x->dtype);
    if (axes.count == 2) {
        int summed = (int)axes.items[order == INFINITY];
        return converted(b, dtype, operator_norm(b, x, g->folded, summed));
    }
    value = ingot_magnitude(b, value);
    if (order == 1 || order == INFINITY)
        return converted(b, dtype,
                         ingot_fold_groups(b, g, order == 1 ? INGOT_COMBINE_ADD : INGOT_COMBINE_MAX, value));
    ingot_expr *total =
        ingot_element(b, ingot_group_total(b, g, ingot_pow(b, value, ingot_real(b, value->type, order))));
    return map_as(b, dtype, &g->groups, ingot_pow(b, total, ingot_real(b, value->type, 1 / order)));
}

static ingot_node *op_norm(ingot_builder *b, const ingot_args *args) {
    ingot_grouping g;
    ingot_node *norm = take_norm(args, ingot_arg_tensor(args, "tensor", INGOT_INEXACT | INGOT_SIGNED), &g);
    return ingot_keep_axes(b, norm, ingot_arg_bool(args, "keepdims") ? g.folded : 0);
}

static const ingot_value *op_normalize(ingot_builder *b, const ingot_args *args) {
    ingot_grouping g;
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_INEXACT);
    ingot_node *norm = converted(b, x->dtype, take_norm(args, x, &g));
    ingot_expr *divisor = ingot_of_group(b, &g, norm);
    ingot_node *unit = ingot_map(b, &x->shape, ingot_div(b, ingot_element(b, x), divisor));
    return ingot_tensors_value(b, nullptr, INGOT_TENSORS(unit, ingot_keep_axes(b, norm, g.folded)));
}

static ingot_node *op_l2_normalize(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_INEXACT);
    bool has_dim = ingot_has_arg(args, "dim");
    if (has_dim && ingot_has_arg(args, "axis"))
        ingot_fail_arg(args, "dim", "is another name for 'axis'; give only one");
    ingot_grouping g =
        ingot_group_by_axes(b, &x->shape, ingot_arg_axes(args, has_dim ? "dim" : "axis", x->shape.rank));
    ingot_expr *epsilon = ingot_widen(b, ingot_arg_scalar(args, "epsilon", ingot_part_type(x->dtype)));
    ingot_expr *value = widened(b, x), *energy = ingot_element(b, ingot_group_energy(b, &g, value));
    ingot_node *scale = ingot_map(b, &g.groups, ingot_rsqrt(b, ingot_max(b, energy, epsilon)));
    return map_as(b, x->dtype, &x->shape, scaled(b, value, ingot_of_group(b, &g, scale)));
}

static ingot_node *op_l2_loss(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "t", INGOT_FLOATS);
    ingot_expr *energy = total_energy(b, x);
    return ingot_scalar(b, ingot_cast(b, x->dtype, ingot_mul(b, energy, ingot_real(b, energy->type, 0.5))));
}

static ingot_expr *clipping_scale(ingot_builder *b, ingot_expr *norm, ingot_expr *limit) {
    limit = ingot_cast(b, norm->type, limit);
    limit = ingot_max(b, limit, ingot_zero(b, norm->type));
    return ingot_div(b, limit, ingot_max(b, norm, limit));
}

ingot_node *ingot_clip_by_norm(ingot_builder *b, ingot_node *x, ingot_node *limit, ingot_axis_set axes) {
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, axes);
    ingot_expr *value = widened(b, x), *scale;
    ingot_expr *norm = ingot_sqrt(b, ingot_element(b, ingot_group_energy(b, &g, value)));
    if (limit->shape.rank == 0) {
        scale =
            ingot_of_group(b, &g, ingot_map(b, &g.groups, clipping_scale(b, norm, ingot_element(b, limit))));
    } else {
        norm = ingot_of_group(b, &g, ingot_map(b, &g.groups, norm));
        scale = clipping_scale(b, norm, ingot_broadcast_load(b, limit, &x->shape));
    }
    return map_as(b, x->dtype, &x->shape, ingot_mul(b, value, scale));
}

static ingot_node *op_clip_by_norm(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "t", INGOT_FLOATS);
    ingot_node *limit = ingot_arg_hinted(args, "clip_norm", INGOT_REALS, x->dtype);
    return ingot_clip_by_norm(b, x, limit, ingot_arg_axes(args, "axes", x->shape.rank));
}

static ingot_node *global_norm(ingot_builder *b, ingot_nodes tensors) {
    ingot_expr *energy = total_energy(b, tensors.items[0]);
    for (int k = 1; k < tensors.count; k++) {
        if (k % INGOT_WIDEST_MAP == 0) energy = ingot_element(b, ingot_scalar(b, energy));
        energy = ingot_add(b, energy, total_energy(b, tensors.items[k]));
    }
    return ingot_scalar(b, ingot_cast(b, tensors.items[0]->dtype, ingot_sqrt(b, energy)));
}

static ingot_node *op_global_norm(ingot_builder *b, const ingot_args *args) {
    return global_norm(b, ingot_arg_tensors(args, "t_list", INGOT_FLOATS));
}

static const ingot_value *op_clip_by_global_norm(ingot_builder *b, const ingot_args *args) {
    ingot_nodes tensors = ingot_arg_tensors(args, "t_list", INGOT_FLOATS), clipped = {};
    ingot_type dtype = tensors.items[0]->dtype;
    ingot_node *norm = ingot_has_arg(args, "use_norm")
                           ? ingot_scalar(b, ingot_arg_scalar(args, "use_norm", dtype))
                           : global_norm(b, tensors);
    ingot_expr *length = widened(b, norm),
               *limit = ingot_widen(b, ingot_arg_scalar(args, "clip_norm", dtype));
    ingot_expr *ratio = ingot_div(b, limit, ingot_max(b, length, limit));
    /* length - length is NaN for an infinite norm, which TensorFlow spreads to every result. */
    ingot_expr *scale = ingot_element(b, ingot_scalar(b, ingot_add(b, ratio, ingot_sub(b, length, length))));
    for (int k = 0; k < tensors.count; k++) {
        ingot_node *x = tensors.items[k];
        INGOT_PUSH(b->session, clipped, map_as(b, dtype, &x->shape, ingot_mul(b, widened(b, x), scale)));
    }
    const ingot_value *list = ingot_tensors_value(b, nullptr, clipped.count, clipped.items);
    return ingot_tuple_value(b, nullptr, INGOT_VALUES(list, ingot_tensor_value(b, norm)));
}

static ingot_node *op_local_response_normalization(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_FLOATS, 1, INGOT_MAX_RANK);
    int64_t radius = ingot_arg_int(args, "depth_radius");
    if (radius < 0 || radius > INT32_MAX)
        ingot_fail_arg(args, "depth_radius", "must be from 0 to %d", INT32_MAX);
    int last = x->shape.rank - 1;
    ingot_expr *value = widened(b, x), *width = ingot_index(b, radius);
    ingot_type type = value->type;
    ingot_node *squares = ingot_map(b, &x->shape, ingot_mul(b, value, value));
    squares = ingot_pad_axis(b, squares, last, width, width, ingot_zero(b, type));

    ingot_shape domain = x->shape, neighbour = x->shape;
    neighbour.at[last] =
        ingot_add(b, domain.at[last], ingot_add_axis(b, &domain, ingot_index(b, 2 * radius + 1)));
    ingot_node *energy =
        ingot_reduce(b, &domain, last + 1, INGOT_COMBINE_ADD, ingot_load(b, squares, neighbour.at));
    ingot_expr *bias = ingot_real(b, type, ingot_arg_float(args, "bias"));
    ingot_expr *alpha = ingot_real(b, type, ingot_arg_float(args, "alpha"));
    ingot_expr *exponent = ingot_real(b, type, -ingot_arg_float(args, "beta"));
    ingot_expr *base = ingot_add(b, bias, ingot_mul(b, alpha, ingot_element(b, energy)));
    return map_as(b, x->dtype, &x->shape, ingot_mul(b, value, ingot_pow(b, base, exponent)));
}

const ingot_op ingot_norm_ops[] = {
    {"linalg.norm", "tensor, ord: literal='euclidean', axis=None, keepdims=None",
     "A vector norm of any positive order; over two axes, the Frobenius, 1 or inf norm of a matrix.",
     .tensor = op_norm, .ragged = true},
    {"linalg.normalize", "tensor, ord: literal='euclidean', axis=None",
     "The tensor divided by its norm, and that norm.", .value = op_normalize, .ragged = true},
    {"math.l2_normalize", "x, axis=None, epsilon=1e-12, dim=None",
     "Scales to unit Euclidean norm over some axes.", .tensor = op_l2_normalize,
     .aliases = "nn.l2_normalize linalg.l2_normalize", .ragged = true},
    {"nn.l2_loss", "t", "Half the sum of squares.", .tensor = op_l2_loss, .ragged = true},
    {"clip_by_norm", "t, clip_norm, axes=None", "Scales down to at most a given Euclidean norm.",
     .tensor = op_clip_by_norm, .ragged = true},
    {"linalg.global_norm", "t_list", "The Euclidean norm of several tensors together.",
     .tensor = op_global_norm, .ragged = true},
    {"clip_by_global_norm", "t_list, clip_norm, use_norm=None",
     "The tensors scaled down to at most a given global norm, and the norm that they had.",
     .value = op_clip_by_global_norm, .ragged = true},
    {"nn.local_response_normalization", "input, depth_radius=5, bias=1, alpha=1, beta=0.5",
     "Divides by a power of the sum of squares of the nearby channels.",
     .tensor = op_local_response_normalization, .aliases = "nn.lrn"},
    {}};
