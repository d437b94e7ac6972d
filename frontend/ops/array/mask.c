/* Ops that keep some of their elements, so that the result's size depends on the data. */
#include "frontend/ops/array/common.h"
#include "frontend/ops/broadcast.h"

/* Argument `name` as a mask, in which any number but 0 is true. */
static ingot_node *read_mask(ingot_builder *b, const ingot_args *args, const char *name, int least_rank) {
    ingot_node *x = ingot_arg_ranked(args, name, INGOT_BOOLS | INGOT_NUMBERS, least_rank, INGOT_MAX_RANK);
    if (x->dtype == INGOT_BOOL) return x;
    ingot_expr *element = ingot_element(b, x);
    return ingot_map(b, &x->shape, ingot_ne(b, element, ingot_zero(b, x->dtype)));
}

/* The positions of the true elements of each row. */
static ingot_node *true_positions(ingot_builder *b, ingot_node *mask) {
    return ingot_compact(b, &mask->shape, ingot_element(b, mask), mask->shape.at[mask->shape.rank - 1]);
}

/* The items along `axis` that the last dim of `mask` picks. Its other dims are the first of `x`. */
static ingot_node *keep_items(ingot_builder *b, ingot_node *x, ingot_node *mask, int axis) {
    if (mask->shape.rank < x->shape.rank)
        return ingot_take(b, x, true_positions(b, mask), axis, mask->shape.rank - 1);
    ingot_expr *kept = ingot_load(b, mask, x->shape.at);
    return ingot_compact(b, &x->shape, kept, ingot_element(b, x));
}

/* The same for a mask over several dims from `axis` on, which become one. */
static ingot_node *keep_flattened(ingot_builder *b, ingot_node *x, ingot_node *mask, int axis) {
    int rank = mask->shape.rank;
    if (axis + rank > x->shape.rank)
        ingot_fail(b, "the mask %s has too many dims for %s at axis %d", ingot_tensor_text(b, mask),
                   ingot_tensor_text(b, x), axis);
    for (int k = 0; k < rank; k++)
        ingot_require_equal(b, nullptr, mask->shape.dims[k], x->shape.dims[axis + k],
                            "the mask has a dim of size {} where the tensor has {}");
    x = ingot_merge_axes(b, x, axis, rank);
    return keep_items(b, x, ingot_flatten(b, mask), axis);
}

static ingot_node *op_boolean_mask(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    int axis = ingot_arg_axis_or(args, "axis", x->shape.rank, 0);
    return keep_flattened(b, x, read_mask(b, args, "mask", 1), axis);
}

static ingot_node *op_ragged_boolean_mask(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "data", INGOT_ANY_DTYPE, 1, INGOT_MAX_RANK);
    ingot_node *mask = ingot_arg_ranked(args, "mask", INGOT_BOOLS, 1, x->shape.rank);
    ingot_require_same_dims(b, x, mask, mask->shape.rank, "the data and the mask");
    return keep_items(b, x, mask, mask->shape.rank - 1);
}

static const ingot_value *op_dynamic_partition(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "data", INGOT_ANY_DTYPE);
    ingot_node *ids = ingot_arg_tensor(args, "partitions", INGOT_INDICES);
    int count = ingot_part_count(args, "num_partitions", ingot_arg_int(args, "num_partitions"), 1);
    ingot_expr *id = ingot_load_index(b, ids, ids->shape.at);
    ingot_require_position(b, &ids->shape, id, ingot_index(b, count));
    ingot_node **parts = INGOT_NEW(b->session, ingot_node *, count), *rows = nullptr;
    if (x->shape.ragged_rank > 0 || ids->shape.ragged_rank > 0)
        rows = ingot_tensor_op(args, "ragged.stack_dynamic_partitions",
                               INGOT_TENSORS(x, ids, ingot_scalar(b, ingot_index(b, count))));
    for (int k = 0; k < count; k++) {
        ingot_expr *part = ingot_index(b, k);
        parts[k] = rows ? ingot_pick(b, rows, 0, part)
                        : keep_flattened(b, x, ingot_map(b, &ids->shape, ingot_eq(b, id, part)), 0);
    }
    return ingot_tensors_value(b, nullptr, count, parts);
}

static ingot_node *true_coordinates(ingot_builder *b, ingot_node *mask) {
    ingot_node *found = true_positions(b, ingot_flatten(b, mask));
    ingot_node *columns[INGOT_MAX_AXES];
    for (int k = 0; k < mask->shape.rank; k++) {
        ingot_node *coordinate = ingot_flatten(b, ingot_map(b, &mask->shape, mask->shape.at[k]));
        columns[k] = ingot_take(b, coordinate, found, 0, 0);
    }
    return ingot_stack(b, mask->shape.rank, columns, 1);
}

static ingot_node *op_where(ingot_builder *b, const ingot_args *args) {
    if (!ingot_has_arg(args, "x") && !ingot_has_arg(args, "y"))
        return true_coordinates(b, read_mask(b, args, "condition", 1));
    if (!ingot_has_arg(args, "x") || !ingot_has_arg(args, "y"))
        ingot_fail(b, "where takes both 'x' and 'y', or neither");
    ingot_node *condition = ingot_arg_tensor(args, "condition", INGOT_BOOLS);
    ingot_node *arms[2];
    ingot_arg_operands(args, "x y", INGOT_ANY_DTYPE, arms);
    return ingot_where(b, condition, arms[0], arms[1]);
}

/* ---- Distinct values ---- */

static const ingot_routine classify_u32 = {
    .symbol = "ingot_rt_classify_u32", .cost = 8, .takes_worker = true};
static const ingot_routine classify_u64 = {
    .symbol = "ingot_rt_classify_u64", .cost = 8, .takes_worker = true};
static const ingot_routine classify_string = {
    .symbol = "ingot_rt_classify_string", .cost = 40, .takes_worker = true};

/* Bits that are equal just where floats are: both zeros get the same, and each NaN its own. */
static ingot_expr *float_key(ingot_builder *b, ingot_expr *x, ingot_expr *position) {
    x = ingot_cast(b, INGOT_FLOAT64, x);
    ingot_expr *zero = ingot_zero(b, INGOT_FLOAT64);
    ingot_expr *bits = ingot_bitcast(b, INGOT_UINT64, ingot_select(b, ingot_eq(b, x, zero), zero, x));
    ingot_expr *payload = ingot_cast(b, INGOT_UINT64, position);
    ingot_expr *own_nan = ingot_or(b, payload, ingot_int(b, INGOT_UINT64, INT64_C(0x7ff8) << 48));
    return ingot_select(b, ingot_eq(b, x, x), bits, own_nan);
}

/* For each element of a vector, the number of its value in the order of first appearance. */
static ingot_node *classify(ingot_builder *b, ingot_node *x) {
    const ingot_routine *routine = &classify_u64;
    ingot_expr *key = ingot_element(b, x);
    if (x->dtype == INGOT_STRING) {
        routine = &classify_string;
    } else if (ingot_is_float(x->dtype)) {
        key = float_key(b, key, x->shape.at[0]);
    } else if (ingot_type_bytes(x->dtype) <= 4) {
        routine = &classify_u32;
        if (ingot_type_bytes(x->dtype) < 4) key = ingot_cast(b, INGOT_UINT32, key);
    }
    return ingot_apply_rows(b, routine, INGOT_INT64, ingot_map(b, &x->shape, key), x->count, 0, nullptr);
}

static const ingot_value *op_unique(ingot_builder *b, const ingot_args *args) {
    static const char *const fields[] = {"y", "idx", "count"};
    ingot_node *x = ingot_arg_ranked(args, "x", INGOT_REALS | INGOT_BOOLS | INGOT_STRINGS, 1, 1);
    ingot_type dtype = ingot_arg_dtype(args, "out_idx", INGOT_INDICES);
    const ingot_shape *domain = &x->shape;
    ingot_node *classes = classify(b, x);
    ingot_shape shape = {};
    ingot_add_axis(b, &shape, ingot_min(b, ingot_end_of_positions(b, classes), x->count));

    /* Backwards, so that the first appearance wins: 0 and -0 are one value. */
    ingot_expr *mirror = ingot_sub(b, ingot_plus(b, x->count, -1), domain->at[0]);
    ingot_expr *class = ingot_load_index(b, classes, &mirror);
    ingot_expr *value = ingot_load(b, x, &mirror);
    ingot_node *results[3];
    results[0] = ingot_scatter(b, &shape, ingot_zero(b, x->dtype), domain, nullptr, &class,
                               INGOT_COMBINE_REPLACE, value);
    class = ingot_load_index(b, classes, domain->at);
    results[1] = ingot_map(b, domain, ingot_cast(b, dtype, class));
    ingot_expr *one = ingot_int(b, dtype, 1);
    results[2] =
        ingot_scatter(b, &shape, ingot_zero(b, dtype), domain, nullptr, &class, INGOT_COMBINE_ADD, one);
    return ingot_tensors_value(b, fields, args->op->variant, results);
}

const ingot_op ingot_mask_ops[] = {
    {"where", "condition, x=None, y=None",
     "`x` where the condition holds and `y` elsewhere; with neither, the coordinates at which it holds.",
     .tensor = op_where, .ragged = true},
    {"boolean_mask", "tensor, mask, axis=None",
     "The items at which the mask is true, with the masked dims made one.", .tensor = op_boolean_mask},
    {"ragged.boolean_mask", "data, mask", "The items at which the mask is true, each kept in its row.",
     .tensor = op_ragged_boolean_mask, .ragged = true},
    {"dynamic_partition", "data, partitions, num_partitions",
     "The items, dealt out by their partition numbers.", .value = op_dynamic_partition, .ragged = true},
    {"unique", "x, out_idx=int32",
     "The distinct values `y` in order of first appearance, and each element's position `idx` among them.",
     .value = op_unique, .variant = 2},
    {"unique_with_counts", "x, out_idx=int32", "The results of `unique`, and the `count` of each value.",
     .value = op_unique, .variant = 3},
    {}};
