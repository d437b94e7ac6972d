/* The ops of tf.ragged that have no dense namesake to share a definition with. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/ragged/ragged.h"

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
        if (x->shape.rank > 1) ingot_fail_arg(args, names[k], "must be a scalar or a vector");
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
    ingot_nodes parts = ingot_arg_tensors(args, "values", INGOT_ANY_DTYPE);
    int rank = parts.items[0]->shape.rank, ragged_rank = 0;
    int axis = ingot_arg_axis(args, "axis", rank + 1);
    for (int k = 0; k < parts.count; k++) {
        const ingot_node *part = parts.items[k];
        if (part->shape.rank != rank)
            ingot_fail_arg(args, "values", "must have one rank, but holds %s and %s",
                           ingot_tensor_text(b, parts.items[0]), ingot_tensor_text(b, part));
        if (part->shape.ragged_rank > ragged_rank) ragged_rank = part->shape.ragged_rank;
    }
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

/* ---- cross ---- */

static ingot_nodes arg_features(ingot_builder *b, const ingot_args *args) {
    const ingot_value *list = ingot_arg(args, "inputs");
    if (list->kind != INGOT_VALUE_LIST || list->count == 0)
        ingot_fail_arg(args, "inputs", "must be a list of tensors");
    ingot_nodes features = {0};
    for (int k = 0; k < list->count; k++) {
        ingot_node *x = ingot_arg_tensor(ingot_rebind(args, "inputs", list->items[k]), "inputs",
                                         INGOT_STRINGS | INGOT_INTEGERS);
        if (x->shape.rank != 2)
            ingot_fail_arg(args, "inputs", "must have 2 dims each, but holds %s", ingot_tensor_text(b, x));
        INGOT_PUSH(b->session, features, x);
    }
    return features;
}

/* The shape with a row item for each way to pick one item from every feature's row. Returns the picks. */
static ingot_expr **combinations(ingot_builder *b, ingot_nodes features, ingot_shape *out_shape) {
    ingot_expr *row_count = features.items[0]->shape.dims[0], *one = ingot_index(b, 1), *length = one;
    for (int k = 1; k < features.count; k++)
        row_count = ingot_require_equal(b, NULL, row_count, features.items[k]->shape.dims[0],
                                        "cannot cross {} rows with {}");
    ingot_shape shape = ingot_make_shape(b, 1, &row_count);
    for (int k = 0; k < features.count; k++)
        length =
            ingot_require_product(b, &shape, length, ingot_dim_at(b, &features.items[k]->shape, 1, shape.at));
    ingot_expr *rest = ingot_add_axis(b, &shape, length);
    shape.ragged_rank = 1;
    ingot_require_addressable(b, &shape);

    ingot_expr **picks = INGOT_NEW(b->session, ingot_expr *, (size_t)features.count);
    for (int k = features.count - 1; k >= 0; k--) {
        /* No row is empty where there is a combination, but a division may be hoisted out of its loop. */
        ingot_expr *choices = ingot_max(b, ingot_dim_at(b, &features.items[k]->shape, 1, shape.at), one);
        picks[k] = ingot_load(b, features.items[k],
                              (ingot_expr *[]){shape.at[0], k ? ingot_mod(b, rest, choices) : rest});
        rest = ingot_div(b, rest, choices);
    }
    *out_shape = shape;
    return picks;
}

static ingot_node *op_cross(ingot_builder *b, const ingot_args *args) {
    ingot_nodes features = arg_features(b, args);
    for (int k = 0; k < features.count; k++)
        features.items[k] =
            ingot_map(b, &features.items[k]->shape, ingot_spelling(b, ingot_element(b, features.items[k])));
    ingot_shape shape;
    ingot_expr **picks = combinations(b, features, &shape);
    return ingot_map(b, &shape, ingot_join_with(b, ingot_text(b, "_X_", 3), features.count, picks));
}

static ingot_expr *fold_high(ingot_builder *b, ingot_expr *x) {
    return ingot_xor(b, x, ingot_shr(b, x, ingot_int(b, INGOT_UINT64, 47)));
}

/* TensorFlow's FingerprintCat64. */
static ingot_expr *chain_hashes(ingot_builder *b, ingot_expr *hash, ingot_expr *next) {
    ingot_expr *factor = ingot_int(b, INGOT_UINT64, (int64_t)UINT64_C(0xc6a4a7935bd1e995));
    next = ingot_mul(b, fold_high(b, ingot_mul(b, next, factor)), factor);
    hash = ingot_mul(b, ingot_xor(b, ingot_xor(b, hash, factor), next), factor);
    return fold_high(b, ingot_mul(b, fold_high(b, hash), factor));
}

static ingot_node *op_cross_hashed(ingot_builder *b, const ingot_args *args) {
    int64_t buckets = ingot_arg_int(args, "num_buckets");
    if (buckets < 0) ingot_fail_arg(args, "num_buckets", "cannot be negative");
    ingot_expr *hash = ingot_has_arg(args, "hash_key") ? ingot_arg_scalar(args, "hash_key", INGOT_UINT64)
                                                       : ingot_int(b, INGOT_UINT64, INGOT_DEFAULT_HASH_SEED);
    ingot_nodes features = arg_features(b, args);
    for (int k = 0; k < features.count; k++) {
        ingot_expr *x = ingot_element(b, features.items[k]);
        x = x->type == INGOT_STRING ? ingot_fingerprint(b, x) : ingot_cast(b, INGOT_UINT64, x);
        features.items[k] = ingot_map(b, &features.items[k]->shape, x);
    }
    ingot_shape shape;
    ingot_expr **picks = combinations(b, features, &shape);
    for (int k = 0; k < features.count; k++)
        hash = chain_hashes(b, hash, picks[k]);
    return ingot_map(b, &shape, ingot_bucket(b, hash, buckets ? buckets : INT64_MAX));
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
    return value->is_tuple ? ingot_tuple_value(b, value->fields, value->count, items)
                           : ingot_list_value(b, value->count, items);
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
    ingot_shape rows = {0};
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
    {"ragged.cross", "inputs", "Every combination of one item from each input's row, joined by \"_X_\".",
     .tensor = op_cross, .ragged = true},
    {"ragged.cross_hashed", "inputs, num_buckets=0, hash_key=None",
     "A hash of every combination of one item from each input's row.", .tensor = op_cross_hashed,
     .ragged = true},
    {"ragged.map_flat_values", "op, *args, **kwargs",
     "Calls op on the flat values of ragged arguments, and puts their rows back.",
     .value = op_map_flat_values, .ragged = true},
    {0}};
