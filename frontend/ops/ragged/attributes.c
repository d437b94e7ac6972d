/* A ragged tensor's attributes and methods. The evaluator calls them only on a ragged `self`, but they can be
 * spelled as functions too. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/ragged.h"

enum { OUTERMOST, FLAT }; /* which values a row of the table means */

static ingot_node *arg_self(const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "self", INGOT_ANY_DTYPE);
    if (x->shape.ragged_rank == 0)
        ingot_fail_arg(args, "self", "must be ragged, not %s", ingot_tensor_text(args->b, x));
    return x;
}

static ingot_type arg_out_type(const ingot_args *args) {
    return ingot_arg_dtype_or(args, "out_type", INGOT_INDICES, INGOT_INT64);
}

/* ---- Values ---- */

static int levels_above_values(const ingot_args *args, const ingot_node *x) {
    return args->op->variant == FLAT ? x->shape.ragged_rank : 1;
}

static ingot_node *op_values(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = arg_self(args);
    return ingot_merge_dims(b, x, 0, levels_above_values(args, x));
}

static ingot_node *op_with_values(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = arg_self(args);
    ingot_shape rows = ingot_outer_shape(&x->shape, levels_above_values(args, x) + 1);
    return ingot_cut_rows(b, ingot_arg_tensor(args, "new_values", INGOT_ANY_DTYPE), &rows);
}

static ingot_node *op_merge_dims(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = arg_self(args);
    int outer = ingot_arg_axis(args, "outer_axis", x->shape.rank);
    int inner = ingot_arg_axis(args, "inner_axis", x->shape.rank);
    if (outer > inner) ingot_fail_arg(args, "outer_axis", "must not come after 'inner_axis'");
    return ingot_merge_dims(b, x, outer, inner);
}

/* ---- Partitions: each is a vector that describes the rows of ragged dim `axis` ---- */

typedef struct partition {
    ingot_node *(*of)(ingot_builder *b, const ingot_shape *shape, int axis);
} partition;

static ingot_node *lengths_by_row(ingot_builder *b, const ingot_shape *shape, int axis) {
    ingot_shape rows = ingot_outer_shape(shape, axis);
    return ingot_map(b, &rows, shape->dims[axis]);
}

static ingot_node *lengths_of(ingot_builder *b, const ingot_shape *shape, int axis) {
    return ingot_flatten(b, lengths_by_row(b, shape, axis));
}

static ingot_node *rowids_of(ingot_builder *b, const ingot_shape *shape, int axis) {
    ingot_shape items = ingot_outer_shape(shape, axis + 1);
    return ingot_flatten(b, ingot_map(b, &items, ingot_flat_index(b, shape, axis, shape->at)));
}

static ingot_node *splits_from(ingot_builder *b, const ingot_shape *shape, int axis, int first) {
    return ingot_slice_axis(b, ingot_row_splits(b, shape, axis), 0, ingot_index(b, first),
                            ingot_flat_count(b, shape, axis), ingot_index(b, 1));
}

static ingot_node *starts_of(ingot_builder *b, const ingot_shape *shape, int axis) {
    return splits_from(b, shape, axis, 0);
}

static ingot_node *limits_of(ingot_builder *b, const ingot_shape *shape, int axis) {
    return splits_from(b, shape, axis, 1);
}

static const partition splits = {ingot_row_splits}, lengths = {lengths_of}, rowids = {rowids_of},
                       starts = {starts_of}, limits = {limits_of};

static ingot_node *op_partition(ingot_builder *b, const ingot_args *args) {
    const partition *kind = args->op->data;
    return kind->of(b, &arg_self(args)->shape, 1);
}

static const ingot_value *op_nested_partition(ingot_builder *b, const ingot_args *args) {
    const partition *kind = args->op->data;
    const ingot_shape *shape = &arg_self(args)->shape;
    ingot_node *levels[INGOT_MAX_AXES];
    for (int axis = 1; axis <= shape->ragged_rank; axis++)
        levels[axis - 1] = kind->of(b, shape, axis);
    return ingot_tensors_value(b, nullptr, shape->ragged_rank, levels);
}

static ingot_node *op_row_lengths(ingot_builder *b, const ingot_args *args) {
    const ingot_shape *shape = &arg_self(args)->shape;
    return lengths_by_row(b, shape, ingot_arg_axis(args, "axis", shape->rank));
}

static ingot_node *op_nrows(ingot_builder *b, const ingot_args *args) {
    return ingot_scalar(b, ingot_cast(b, arg_out_type(args), arg_self(args)->shape.dims[0]));
}

static const ingot_value *op_ragged_rank(ingot_builder *b, const ingot_args *args) {
    return ingot_int_value(b, arg_self(args)->shape.ragged_rank);
}

/* ---- The box around the rows ---- */

static ingot_expr *longest_row(ingot_builder *b, const ingot_shape *shape, int axis) {
    if (!ingot_dim_varies(shape, axis)) return shape->dims[axis];
    ingot_shape rows = ingot_outer_shape(shape, axis);
    return ingot_dim_from(b, ingot_reduce(b, &rows, 0, INGOT_COMBINE_MAX, shape->dims[axis]));
}

static ingot_node *op_bounding_shape(ingot_builder *b, const ingot_args *args) {
    const ingot_shape *shape = &arg_self(args)->shape;
    ingot_type dtype = arg_out_type(args);
    ingot_expr *dims[INGOT_MAX_AXES];
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = ingot_cast(b, dtype, longest_row(b, shape, axis));
    if (ingot_arg(args, "axis")->kind == INGOT_VALUE_INT)
        return ingot_scalar(b, dims[ingot_arg_axis(args, "axis", shape->rank)]);
    ingot_node *box = ingot_vector(b, dtype, shape->rank, dims);
    if (!ingot_has_arg(args, "axis")) return box;
    return ingot_gather(b, box, ingot_arg_tensor(args, "axis", INGOT_INDICES), 0, 0);
}

/* The sizes in argument "shape", with -1 where it leaves one open. */
static ingot_exprs wanted_sizes(ingot_builder *b, const ingot_args *args, int rank) {
    const ingot_value *given = ingot_arg(args, "shape");
    if (given->kind != INGOT_VALUE_NONE && given->kind != INGOT_VALUE_LIST)
        return ingot_arg_indices(args, "shape");
    ingot_exprs sizes = {};
    for (int axis = 0; axis < (given->kind == INGOT_VALUE_LIST ? given->count : rank); axis++) {
        const ingot_args *item =
            given->kind == INGOT_VALUE_LIST ? ingot_rebind(args, "shape", given->items[axis]) : args;
        INGOT_PUSH(b->session, sizes,
                   ingot_has_arg(item, "shape") ? ingot_arg_index(item, "shape") : ingot_index(b, -1));
    }
    return sizes;
}

static ingot_shape dense_shape(ingot_builder *b, const ingot_args *args, const ingot_shape *ragged) {
    ingot_exprs sizes = wanted_sizes(b, args, ragged->rank);
    if (sizes.count != ragged->rank)
        ingot_fail_arg(args, "shape", "must have %d sizes, not %d", ragged->rank, sizes.count);
    ingot_shape shape = {};
    for (int axis = 0; axis < ragged->rank; axis++) {
        ingot_expr *is_open = ingot_eq(b, sizes.items[axis], ingot_index(b, -1));
        ingot_expr *dim = ingot_select(b, is_open, longest_row(b, ragged, axis), sizes.items[axis]);
        if (axis > ragged->ragged_rank)
            dim = ingot_require_equal(b, nullptr, ragged->dims[axis], dim,
                                      "an inner dim of size {} cannot become {}");
        ingot_add_axis(b, &shape,
                       ingot_is_int(is_open, true) ? dim : ingot_require_size(b, nullptr, dim, "a dim"));
    }
    ingot_require_addressable(b, &shape);
    return shape;
}

static ingot_node *op_to_tensor(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = arg_self(args);
    ingot_shape shape = dense_shape(b, args, &x->shape);
    ingot_expr *fill = ingot_zero(b, x->dtype);
    if (ingot_has_arg(args, "default_value")) {
        ingot_node *given = ingot_arg_typed(args, "default_value", x->dtype);
        if (given->shape.rank >= shape.rank - x->shape.ragged_rank)
            ingot_fail_arg(args, "default_value", "has more dims than an item of a row");
        fill = ingot_broadcast_load(b, given, &shape);
    }
    /* Outer conditions guard inner ones: a row that is not there has no length to read. */
    ingot_expr *value = ingot_load(b, x, shape.at);
    for (int axis = x->shape.ragged_rank; axis >= 0; axis--)
        value = ingot_cases(b, ingot_lt(b, shape.at[axis], ingot_dim_at(b, &x->shape, axis, shape.at)), value,
                            fill);
    return ingot_map(b, &shape, value);
}

const ingot_op ingot_ragged_attribute_ops[] = {
    {"RaggedTensor.values", "self", "The rows, laid end to end.", .tensor = op_values, .ragged = true,
     .property = true, .variant = OUTERMOST},
    {"RaggedTensor.flat_values", "self", "The innermost values, as a dense tensor.", .tensor = op_values,
     .ragged = true, .property = true, .variant = FLAT},
    {"RaggedTensor.with_values", "self, new_values", "The same rows, of other values.",
     .tensor = op_with_values, .ragged = true, .variant = OUTERMOST},
    {"RaggedTensor.with_flat_values", "self, new_values", "The same nested rows, of other innermost values.",
     .tensor = op_with_values, .ragged = true, .variant = FLAT},
    {"RaggedTensor.merge_dims", "self, outer_axis, inner_axis", "Makes a run of dims one.",
     .tensor = op_merge_dims, .ragged = true},
    {"RaggedTensor.row_splits", "self", "Where each row starts in the values, and where the last ends.",
     .tensor = op_partition, .ragged = true, .property = true, .data = &splits},
    {"RaggedTensor.row_starts", "self", "Where each row starts in the values.", .tensor = op_partition,
     .ragged = true, .data = &starts},
    {"RaggedTensor.row_limits", "self", "Where each row ends in the values.", .tensor = op_partition,
     .ragged = true, .data = &limits},
    {"RaggedTensor.value_rowids", "self", "The row of each value.", .tensor = op_partition, .ragged = true,
     .data = &rowids},
    {"RaggedTensor.row_lengths", "self, axis=1", "The length of each row along an axis.",
     .tensor = op_row_lengths, .ragged = true},
    {"RaggedTensor.nested_row_splits", "self", "The row splits of each ragged dim.",
     .value = op_nested_partition, .ragged = true, .property = true, .data = &splits},
    {"RaggedTensor.nested_row_lengths", "self", "The row lengths of each ragged dim.",
     .value = op_nested_partition, .ragged = true, .data = &lengths},
    {"RaggedTensor.nested_value_rowids", "self", "The row ids of each ragged dim.",
     .value = op_nested_partition, .ragged = true, .data = &rowids},
    {"RaggedTensor.nrows", "self, out_type=None", "The size of the first dim.", .tensor = op_nrows,
     .ragged = true},
    {"RaggedTensor.ragged_rank", "self", "How many dims are ragged.", .value = op_ragged_rank, .ragged = true,
     .property = true},
    {"RaggedTensor.bounding_shape", "self, axis=None, out_type=None",
     "The smallest dense shape that holds every row.", .tensor = op_bounding_shape, .ragged = true},
    {"RaggedTensor.to_tensor", "self, default_value=None, shape=None",
     "A dense tensor, with each row padded or cut.", .tensor = op_to_tensor, .ragged = true},
    {}};
