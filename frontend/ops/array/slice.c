/* Cutting windows and parts out of a tensor, and reversing it. */
#include "frontend/ops/array/common.h"

ingot_node *ingot_slice_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *first, ingot_expr *count,
                             ingot_expr *step) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    ingot_expr *at = ingot_replace_axis(b, &shape, x, axis, count);
    index[axis] = ingot_add(b, first, ingot_mul(b, at, step));
    return ingot_map_trailing(b, &shape, x, axis + 1, index);
}

ingot_node *ingot_pick(ingot_builder *b, ingot_node *x, int axis, ingot_expr *position) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    index[axis] = position;
    return ingot_map_trailing(b, &shape, x, axis + 1, index);
}

static ingot_node *reverse_axis(ingot_builder *b, ingot_node *x, int axis) {
    ingot_expr *size = x->shape.dims[axis];
    ingot_expr *last = ingot_plus(b, size, -1);
    return ingot_slice_axis(b, x, axis, last, size, ingot_index(b, -1));
}

static ingot_node *op_slice(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input_", INGOT_ANY_DTYPE);
    ingot_expr **begin = ingot_arg_counted(args, "begin", x->shape.rank);
    ingot_expr **sizes = ingot_arg_counted(args, "size", x->shape.rank);
    for (int k = 0; k < x->shape.rank; k++) {
        ingot_expr *dim = x->shape.dims[k];
        ingot_expr *first = ingot_require_size(b, nullptr, begin[k], "a slice's start");
        ingot_expr *rest = ingot_sub(b, dim, first);
        ingot_require(b, nullptr, ingot_and(b, ingot_le(b, first, dim), ingot_le(b, sizes[k], rest)),
                      "a slice from {} of size {} does not fit a dim of size {}",
                      INGOT_EXPRS(first, sizes[k], dim));
        ingot_expr *count = ingot_select(b, ingot_eq(b, sizes[k], ingot_index(b, -1)), rest, sizes[k]);
        count = ingot_require_size(b, nullptr, count, "a slice's size");
        x = ingot_slice_axis(b, x, k, first, count, ingot_index(b, 1));
    }
    return x;
}

/* The axis to cut, which is as long in every row. */
static int cut_axis(const ingot_args *args, const ingot_node *x) {
    int axis = ingot_arg_axis(args, "axis", x->shape.rank);
    if (ingot_dim_varies(&x->shape, axis))
        ingot_fail_arg(args, "axis", "must not be a ragged dim, as %d is in %s", axis,
                       ingot_tensor_text(args->b, x));
    return axis;
}

static ingot_exprs equal_sizes(ingot_builder *b, const ingot_args *args, ingot_expr *dim) {
    int count = ingot_part_count(args, "num_or_size_splits", ingot_arg_int(args, "num_or_size_splits"), 1);
    ingot_expr *size = ingot_require_quotient(b, dim, ingot_index(b, count));
    ingot_exprs sizes = {};
    while (sizes.count < count)
        INGOT_PUSH(b->session, sizes, size);
    return sizes;
}

static ingot_exprs listed_sizes(ingot_builder *b, const ingot_args *args, ingot_expr *dim) {
    ingot_open_sizes open = ingot_arg_open_sizes(args, "num_or_size_splits", 0);
    ingot_part_count(args, "num_or_size_splits", open.count, 1);
    ingot_expr *total = ingot_index(b, 0);
    for (int k = 0; k < open.count; k++)
        total = ingot_store_if_long(b, ingot_add(b, total, open.sizes[k]));
    ingot_require(b, nullptr,
                  ingot_select(b, open.any_open, ingot_le(b, total, dim), ingot_eq(b, total, dim)),
                  "parts that add up to {} cannot split a dim of size {}", INGOT_EXPRS(total, dim));
    ingot_expr *rest = ingot_max(b, ingot_sub(b, dim, total), ingot_index(b, 0));
    ingot_exprs sizes = {};
    for (int k = 0; k < open.count; k++)
        INGOT_PUSH(b->session, sizes, ingot_select(b, open.is_open[k], rest, open.sizes[k]));
    return sizes;
}

static const ingot_value *op_split(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "value", INGOT_ANY_DTYPE);
    int axis = cut_axis(args, x);
    if (ingot_has_arg(args, "num"))
        args = ingot_fix_length(args, "num_or_size_splits",
                                ingot_part_count(args, "num", ingot_arg_int(args, "num"), 1));
    bool is_listed = ingot_arg_ranked(args, "num_or_size_splits", INGOT_INTEGERS, 0, 1)->shape.rank == 1;
    ingot_exprs sizes = (is_listed ? listed_sizes : equal_sizes)(b, args, x->shape.dims[axis]);
    if (ingot_has_arg(args, "num") && ingot_arg_int(args, "num") != sizes.count)
        ingot_fail_arg(args, "num", "must be the number of parts, which is %d", sizes.count);

    ingot_node **parts = INGOT_NEW(b->session, ingot_node *, sizes.count);
    ingot_expr *first = ingot_index(b, 0);
    for (int k = 0; k < sizes.count; k++) {
        parts[k] = ingot_slice_axis(b, x, axis, first, sizes.items[k], ingot_index(b, 1));
        first = ingot_store_if_long(b, ingot_add(b, first, sizes.items[k]));
    }
    return ingot_tensors_value(b, nullptr, sizes.count, parts);
}

static const ingot_value *op_unstack(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "value", INGOT_ANY_DTYPE);
    int axis = cut_axis(args, x);
    ingot_expr *dim = x->shape.dims[axis];
    bool is_given = ingot_has_arg(args, "num");
    if (!is_given && !ingot_is_constant(dim))
        ingot_fail_arg(args, "num", "must be given, since dim %d of %s is known only at run time", axis,
                       ingot_tensor_text(b, x));
    int count = ingot_part_count(args, is_given ? "num" : "value",
                                 is_given ? ingot_arg_int(args, "num") : dim->integer, 0);
    ingot_require_equal(b, nullptr, dim, ingot_index(b, count),
                        "cannot unstack a dim of size {} into {} parts");

    ingot_node **parts = INGOT_NEW(b->session, ingot_node *, count);
    for (int k = 0; k < count; k++)
        parts[k] = ingot_pick(b, x, axis, ingot_index(b, k));
    return ingot_tensors_value(b, nullptr, count, parts);
}

static ingot_node *op_reverse(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    if (!ingot_has_arg(args, "axis")) ingot_fail_arg(args, "axis", "must be a list of axes, but is None");
    ingot_axis_set axes = ingot_arg_axes(args, "axis", x->shape.rank);
    for (int k = 0; k < x->shape.rank; k++)
        if (axes & INGOT_AXIS(k)) x = reverse_axis(b, x, k);
    return x;
}

static ingot_node *op_reverse_sequence(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, 2, INGOT_MAX_RANK);
    ingot_node *lengths = ingot_arg_ranked(args, "seq_lengths", INGOT_INDICES, 1, 1);
    const ingot_shape *shape = &x->shape;
    int axis = ingot_arg_axis(args, "seq_axis", shape->rank);
    int batch = ingot_arg_axis_or(args, "batch_axis", shape->rank, 0);
    if (axis == batch) ingot_fail_arg(args, "seq_axis", "must differ from 'batch_axis'");
    ingot_require_equal(b, nullptr, lengths->count, shape->dims[batch],
                        "there are {} lengths for {} sequences");
    ingot_expr *each = ingot_load_index(b, lengths, lengths->shape.at);
    ingot_require_of_data(b, &lengths->shape, ingot_within(b, each, ingot_plus(b, shape->dims[axis], 1)),
                          "length {} is not in [0, {}]", INGOT_EXPRS(each, shape->dims[axis]));

    ingot_expr *length = ingot_load_index(b, lengths, &shape->at[batch]);
    ingot_shape mirror = *shape;
    mirror.at[axis] = ingot_sub(b, ingot_plus(b, length, -1), shape->at[axis]);
    ingot_expr *mirrored = ingot_load(b, x, mirror.at);
    return ingot_map(b, shape,
                     ingot_cases(b, ingot_lt(b, shape->at[axis], length), mirrored, ingot_element(b, x)));
}

const ingot_op ingot_slice_ops[] = {
    {"slice", "input_, begin, size",
     "The window of `size` at `begin`, in which a size of -1 reaches the end.", .tensor = op_slice},
    {"split", "value, num_or_size_splits, axis=0, num=None",
     "The parts along an axis: so many equal ones, or ones of the listed sizes.", .value = op_split,
     .ragged = true},
    {"unstack", "value, num=None, axis=0", "The items along an axis, each without that dim.",
     .value = op_unstack, .ragged = true},
    {"reverse", "tensor, axis", "The tensor, backwards along each listed axis.", .tensor = op_reverse,
     .ragged = true},
    {"reverse_sequence", "input, seq_lengths, seq_axis=None, batch_axis=None",
     "Each sequence of a batch, with its first `seq_lengths` items backwards.",
     .tensor = op_reverse_sequence},
    {}};
