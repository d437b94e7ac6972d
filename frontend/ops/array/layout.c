/* Reordering, adding, removing and merging dims. */
#include "frontend/ops/array/common.h"

ingot_node *ingot_transpose(ingot_builder *b, ingot_node *x, const int *permutation) {
    int fixed = x->shape.ragged_rank > 0 ? x->shape.ragged_rank + 1 : 0;
    for (int k = 0; k < fixed; k++)
        if (permutation[k] != k)
            ingot_fail(b, "the first %d dims of a ragged tensor cannot move, and %s is ragged", fixed,
                       ingot_tensor_text(b, x));
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, fixed, index);
    for (int k = fixed; k < x->shape.rank; k++)
        index[permutation[k]] = ingot_add_axis(b, &shape, x->shape.dims[permutation[k]]);
    return ingot_map(b, &shape, ingot_load(b, x, index));
}

ingot_node *ingot_move_axis(ingot_builder *b, ingot_node *x, int from, int to) {
    if (from == to) return x;
    int permutation[INGOT_MAX_AXES] = {};
    for (int k = 0; k < x->shape.rank; k++) {
        int among_others = k - (k > to);
        permutation[k] = k == to ? from : among_others + (among_others >= from);
    }
    return ingot_transpose(b, x, permutation);
}

ingot_node *ingot_expand_dims(ingot_builder *b, ingot_node *x, int axis) {
    return ingot_spread(b, x, axis, ingot_index(b, 1));
}

ingot_node *ingot_flatten(ingot_builder *b, ingot_node *x) {
    if (x->shape.rank == 1) return x;
    ingot_shape shape = ingot_make_shape(b, 1, &x->count);
    return ingot_reshape(b, x, &shape);
}

ingot_node *ingot_merge_axis_pair(ingot_builder *b, ingot_node *x, int axis) {
    ingot_expr *outer = x->shape.dims[axis];
    ingot_expr *inner = x->shape.dims[axis + 1];
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    ingot_expr *at = ingot_replace_axis(b, &shape, x, axis + 1, ingot_mul(b, outer, inner));
    index[axis] = ingot_div(b, at, inner);
    index[axis + 1] = ingot_mod(b, at, inner);
    return ingot_map_trailing(b, &shape, x, axis + 2, index);
}

ingot_node *ingot_merge_axes(ingot_builder *b, ingot_node *x, int axis, int count) {
    if (count == 0) return ingot_expand_dims(b, x, axis);
    for (int k = 1; k < count; k++)
        x = ingot_merge_axis_pair(b, x, axis);
    return x;
}

static ingot_node *conjugated_if_asked(const ingot_args *args, ingot_node *x) {
    if (!ingot_arg_bool(args, "conjugate") || !ingot_is_complex(x->dtype)) return x;
    return ingot_tensor_op(args, "math.conj", INGOT_TENSORS(x));
}

static ingot_node *op_transpose(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "a", INGOT_ANY_DTYPE);
    int rank = x->shape.rank;
    int permutation[INGOT_MAX_AXES] = {};
    for (int k = 0; k < rank; k++)
        permutation[k] = rank - 1 - k;
    if (ingot_has_arg(args, "perm")) {
        ingot_ints axes = ingot_arg_axis_list(args, "perm", rank);
        if (axes.count != rank)
            ingot_fail_arg(args, "perm", "must name each dim of %s", ingot_tensor_text(b, x));
        for (int k = 0; k < rank; k++)
            permutation[k] = (int)axes.items[k];
    }
    return conjugated_if_asked(args, ingot_transpose(b, x, permutation));
}

static ingot_node *op_matrix_transpose(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "a", INGOT_ANY_DTYPE, 2, INGOT_MAX_RANK);
    return conjugated_if_asked(args, ingot_move_axis(b, x, x->shape.rank - 1, x->shape.rank - 2));
}

static ingot_node *op_adjoint(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "matrix", INGOT_NUMBERS, 2, INGOT_MAX_RANK);
    return ingot_tensor_op(args, "math.conj",
                           INGOT_TENSORS(ingot_move_axis(b, x, x->shape.rank - 1, x->shape.rank - 2)));
}

static ingot_node *op_expand_dims(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    /* TensorFlow takes a list of one axis too. */
    ingot_ints axis = ingot_arg_ints(args, "axis");
    if (axis.count == 1) args = ingot_rebind(args, "axis", ingot_int_value(b, axis.items[0]));
    return ingot_expand_dims(b, x, ingot_arg_axis(args, "axis", x->shape.rank + 1));
}

/* The dims of size 1, all of which must be known now, since they decide the result's rank. */
static ingot_axis_set unit_axes(ingot_builder *b, const ingot_args *args, const ingot_node *x) {
    ingot_axis_set axes = 0;
    for (int k = 0; k < x->shape.rank; k++) {
        const ingot_expr *dim = x->shape.dims[k];
        if (ingot_is_int(dim, 1))
            axes |= INGOT_AXIS(k);
        else if (dim->min <= 1 && dim->max >= 1)
            ingot_fail_arg(args, "axis", "must be given, since dim %d of %s may be 1 at run time", k,
                           ingot_tensor_text(b, x));
    }
    return axes;
}

static ingot_node *op_squeeze(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    ingot_axis_set axes = ingot_has_arg(args, "axis") ? ingot_arg_axes(args, "axis", x->shape.rank) : 0;
    if (axes == 0) axes = unit_axes(b, args, x);
    for (int k = x->shape.rank - 1; k >= 0; k--) {
        if (!(axes & INGOT_AXIS(k))) continue;
        ingot_shape leading = x->shape;
        leading.rank = k;
        ingot_expr *dim = x->shape.dims[k];
        ingot_require(b, ingot_domain_of(&leading, dim), ingot_eq(b, dim, ingot_index(b, 1)),
                      ingot_format(b->session, "cannot squeeze dim %d, whose size is {}", k),
                      INGOT_EXPRS(dim));
        x = ingot_pick(b, x, k, ingot_index(b, 0));
    }
    return x;
}

const ingot_op ingot_layout_ops[] = {
    {"transpose", "a, perm=None, conjugate=False", "The dims in the order `perm`, or reversed.",
     .tensor = op_transpose, .ragged = true},
    {"linalg.matrix_transpose", "a, conjugate=False", "The last two dims swapped.",
     .tensor = op_matrix_transpose, .ragged = true},
    {"linalg.adjoint", "matrix", "The conjugate, with the last two dims swapped.", .tensor = op_adjoint},
    {"expand_dims", "input, axis", "The input with a new dim of size 1.", .tensor = op_expand_dims,
     .ragged = true},
    {"squeeze", "input, axis=None", "The input without the given dims of size 1, or without all such dims.",
     .tensor = op_squeeze, .ragged = true},
    {}};
