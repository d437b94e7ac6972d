/* The ops of tf.ragged that have no dense namesake to share a definition with. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/ragged.h"

/* ---- range ---- */

enum { RANGE_DTYPES = INGOT_INDICES | INGOT_ONLY(INGOT_FLOAT32) | INGOT_ONLY(INGOT_FLOAT64) };

static ingot_node *op_range(ingot_builder *b, const ingot_args *args) {
    ingot_check_splits_dtype(args);
    if (!ingot_has_arg(args, "limits")) {
        args = ingot_rebind(args, "limits", ingot_arg(args, "starts"));
        args = ingot_rebind(args, "starts", ingot_int_value(b, 0));
    }
    static const char *const names[] = {"starts", "limits", "deltas"};
    bool has_dtype = ingot_has_arg(args, "dtype");
    ingot_type dtype = has_dtype ? ingot_arg_dtype(args, "dtype", RANGE_DTYPES) : INGOT_INT32;
    ingot_shape shape = ingot_fixed_shape(b, 1, (int64_t[]){1});
    ingot_node *operands[3];
    for (int k = 0; k < 3; k++) {
        ingot_node *x = has_dtype ? ingot_arg_typed(args, names[k], dtype)
                                  : ingot_arg_tensor(args, names[k], RANGE_DTYPES);
        ingot_require_rank(args, names[k], x, 0, 1);
        if (x->shape.rank == 1) shape = x->shape;
        if (x->dtype > dtype) dtype = x->dtype; /* dtypes are numbered in the order of promotion */
        operands[k] = x;
    }

    ingot_expr *bounds[3];
    for (int k = 0; k < 3; k++) {
        ingot_node *x = operands[k];
        bounds[k] =
            ingot_cast(b, dtype, x->shape.rank ? ingot_matching_load(b, x, &shape) : ingot_element(b, x));
    }
    ingot_node *lengths =
        ingot_map(b, &shape, ingot_range_length(b, &shape, bounds[0], bounds[1], bounds[2]));
    shape.ragged_rank = 1;
    ingot_expr *position = ingot_add_axis(b, &shape, ingot_dim_from(b, lengths));
    ingot_require_addressable(b, &shape);
    return ingot_map(b, &shape, ingot_range_element(b, bounds[0], bounds[2], position));
}

/* ---- stack ---- */

static ingot_node *op_stack(ingot_builder *b, const ingot_args *args) {
    ingot_nodes parts = ingot_arg_parts(args, "values");
    int rank = parts.items[0]->shape.rank, ragged_rank = 0;
    int axis = ingot_arg_axis(args, "axis", rank + 1);
    for (int k = 0; k < parts.count; k++)
        if (parts.items[k]->shape.ragged_rank > ragged_rank) ragged_rank = parts.items[k]->shape.ragged_rank;
    /* TensorFlow makes dense parts ragged, unless they meet at one of their last two axes. */
    if (ragged_rank == 0 && axis < rank - 1) ragged_rank = 1;
    if (axis > ragged_rank || rank == 0) return ingot_stack(b, parts.count, parts.items, axis);
    for (int k = 0; k < parts.count; k++)
        parts.items[k] =
            ingot_with_ragged_rank(b, ingot_expand_dims(b, parts.items[k], axis), ragged_rank + 1);
    return ingot_concat(b, parts.count, parts.items, axis);
}

static ingot_node *op_stack_dynamic_partitions(ingot_builder *b, const ingot_args *args) {
    ingot_node *data = ingot_arg_tensor(args, "data", INGOT_ANY_DTYPE);
    ingot_node *partitions = ingot_arg_tensor(args, "partitions", INGOT_INDICES);
    return ingot_group_by_id(b, data, partitions, ingot_arg_size(args, "num_partitions"));
}

/* ---- map_flat_values ---- */

/* `rows` has rank 0 until the first ragged tensor sets it. */
typedef ingot_node *tensor_change(ingot_builder *b, ingot_node *x, ingot_shape *rows);

static const ingot_value *change_tensors(ingot_builder *b, const ingot_value *value, tensor_change *change,
                                         ingot_shape *rows) {
    if (value->kind == INGOT_VALUE_TENSOR) return ingot_tensor_value(b, change(b, value->tensor, rows));
    if (value->kind != INGOT_VALUE_LIST) return value;
    const ingot_value **items = INGOT_NEW(b->session, const ingot_value *, (size_t)value->count);
    for (int k = 0; k < value->count; k++)
        items[k] = change_tensors(b, value->items[k], change, rows);
    return ingot_with_items(b, value, items);
}

static ingot_node *take_rows_off(ingot_builder *b, ingot_node *x, ingot_shape *rows) {
    int levels = x->shape.ragged_rank;
    if (levels == 0) return x;
    ingot_shape own = ingot_outer_shape(&x->shape, levels + 1);
    if (rows->rank == 0) *rows = own;
    if (rows->rank != own.rank)
        ingot_fail(b, "one argument has %d ragged dims, and another %d", rows->rank - 1, levels);
    ingot_matching_load(b, ingot_map(b, &own, ingot_bool(b, true)), rows);
    return ingot_merge_dims(b, x, 0, levels);
}

static ingot_node *put_rows_back(ingot_builder *b, ingot_node *x, ingot_shape *rows) {
    return rows->rank ? ingot_cut_rows(b, x, rows) : x;
}

static const ingot_value *op_map_flat_values(ingot_builder *b, const ingot_args *args) {
    ingot_shape rows = {};
    const ingot_value *positional = change_tensors(b, ingot_arg(args, "args"), take_rows_off, &rows);
    const ingot_value *keywords = change_tensors(b, ingot_arg(args, "kwargs"), take_rows_off, &rows);
    const ingot_value *result = ingot_call_arg(args, "op", keywords, positional->count, positional->items);
    if (ingot_tensor_dtype(result) == INGOT_NO_DTYPE)
        result = ingot_tensor_value(b, ingot_to_tensor(b, result, INGOT_NO_DTYPE));
    return change_tensors(b, result, put_rows_back, &rows);
}

const ingot_op ingot_ragged_function_ops[] = {
    {"ragged.range", "starts, limits=None, deltas=1, dtype=None, row_splits_dtype=int64",
     "A row of evenly spaced numbers for each start, limit and delta.", .tensor = op_range},
    {"ragged.stack", "values, axis=0", "Joins tensors along a new dim; their sizes may differ.",
     .tensor = op_stack, .ragged = true},
    {"ragged.stack_dynamic_partitions", "data, partitions, num_partitions",
     "Row k holds the slices of data whose partition is k.", .tensor = op_stack_dynamic_partitions,
     .ragged = true},
    {"ragged.map_flat_values", "op, *args, **kwargs",
     "Calls op on the flat values of ragged arguments, and puts their rows back.",
     .value = op_map_flat_values, .ragged = true},
    {}};
