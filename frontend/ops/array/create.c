/* Tensors made from Python values, from a shape, or from positions. */
#include "frontend/ops/array/common.h"
#include "frontend/ops/broadcast.h"

enum { COUNTABLE = INGOT_NUMBERS | INGOT_BOOLS }; /* the dtypes that have a 1 */

/* Argument `name`, in the dtype that the call asks for, if any. */
static ingot_node *read_as_asked(const ingot_args *args, const char *name) {
    if (!ingot_has_arg(args, "dtype")) return ingot_arg_tensor(args, name, INGOT_ANY_DTYPE);
    return ingot_arg_typed(args, name, ingot_arg_dtype(args, "dtype", INGOT_ANY_DTYPE));
}

static ingot_node *op_constant(ingot_builder *b, const ingot_args *args) {
    ingot_node *value = read_as_asked(args, "value");
    if (!ingot_has_arg(args, "shape")) return value;
    ingot_shape shape = ingot_arg_shape(args, "shape");
    if (ingot_is_int(value->count, 1))
        return ingot_broadcast_to(b, ingot_reshape(b, value, &(ingot_shape){}), &shape);
    ingot_require_equal(b, nullptr, value->count, ingot_flat_count(b, &shape, shape.rank),
                        "{} values cannot fill a shape of {} elements");
    return ingot_reshape(b, value, &shape);
}

static ingot_node *op_convert_to_tensor(ingot_builder *, const ingot_args *args) {
    if (ingot_has_arg(args, "dtype") || !ingot_has_arg(args, "dtype_hint"))
        return read_as_asked(args, "value");
    return ingot_arg_hinted(args, "value", INGOT_ANY_DTYPE,
                            ingot_arg_dtype(args, "dtype_hint", INGOT_ANY_DTYPE));
}

static ingot_node *op_variable(ingot_builder *, const ingot_args *args) {
    (void)ingot_arg_bool(args, "trainable"); /* only checked, since nothing is trained */
    return ingot_variable(read_as_asked(args, "initial_value"));
}

static ingot_node *op_identity(ingot_builder *, const ingot_args *args) {
    return ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
}

/* The row's variant, 0 or 1, throughout a shape. */
static ingot_node *filled(ingot_builder *b, const ingot_args *args, const ingot_shape *shape,
                          ingot_type dtype) {
    dtype = ingot_arg_dtype_or(args, "dtype", INGOT_ANY_DTYPE, dtype);
    if (args->op->variant == 0) return ingot_map(b, shape, ingot_zero(b, dtype));
    if (dtype == INGOT_STRING) ingot_fail(b, "a tensor of ones cannot have the dtype string");
    return ingot_map(b, shape, ingot_int(b, dtype, 1));
}

static ingot_node *op_filled(ingot_builder *b, const ingot_args *args) {
    ingot_shape shape = ingot_arg_shape(args, "shape");
    return filled(b, args, &shape, INGOT_FLOAT32);
}

static ingot_node *op_filled_like(ingot_builder *b, const ingot_args *args) {
    ingot_node *input = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    return filled(b, args, &input->shape, input->dtype);
}

static ingot_node *op_fill(ingot_builder *b, const ingot_args *args) {
    ingot_shape shape = ingot_arg_shape(args, "dims");
    return ingot_map(b, &shape, ingot_element(b, ingot_arg_ranked(args, "value", INGOT_ANY_DTYPE, 0, 0)));
}

static ingot_type one_hot_dtype(const ingot_args *args) {
    if (ingot_has_arg(args, "dtype")) return ingot_arg_dtype(args, "dtype", INGOT_ANY_DTYPE);
    const char *given = ingot_has_arg(args, "on_value") ? "on_value" : "off_value";
    return ingot_has_arg(args, given) ? ingot_arg_tensor(args, given, INGOT_ANY_DTYPE)->dtype : INGOT_FLOAT32;
}

static ingot_expr *one_hot_level(const ingot_args *args, const char *name, ingot_type dtype, int fallback) {
    if (ingot_has_arg(args, name)) return ingot_arg_scalar(args, name, dtype);
    if (dtype == INGOT_STRING) ingot_fail_arg(args, name, "must be given for strings");
    return ingot_int(args->b, dtype, fallback);
}

static ingot_node *op_one_hot(ingot_builder *b, const ingot_args *args) {
    ingot_node *indices = ingot_arg_tensor(args, "indices", INGOT_INTEGERS);
    int rank = indices->shape.rank;
    int axis = ingot_arg_axis_or(args, "axis", rank + 1, rank);
    ingot_type dtype = one_hot_dtype(args);
    ingot_expr *on = one_hot_level(args, "on_value", dtype, 1);
    ingot_expr *off = one_hot_level(args, "off_value", dtype, 0);

    ingot_node *spread = ingot_spread(b, indices, rank, ingot_arg_size(args, "depth"));
    const ingot_shape *shape = &spread->shape;
    ingot_expr *is_hot = ingot_eq(b, shape->at[rank], ingot_load_index(b, spread, shape->at));
    return ingot_move_axis(b, ingot_map(b, shape, ingot_select(b, is_hot, on, off)), rank, axis);
}

static ingot_node *op_sequence_mask(ingot_builder *b, const ingot_args *args) {
    ingot_node *lengths = ingot_arg_tensor(args, "lengths", INGOT_REALS);
    ingot_type dtype = ingot_arg_dtype_or(args, "dtype", COUNTABLE, INGOT_BOOL);
    bool has_width = ingot_has_arg(args, "maxlen");
    if (ingot_is_float(lengths->dtype)) {
        /* Positions are compared with the lengths in the dtype of `maxlen`, or else as floats. */
        ingot_expr *whole = ingot_unary(b, has_width ? INGOT_TRUNC : INGOT_CEIL, ingot_element(b, lengths));
        lengths = ingot_map(b, &lengths->shape, ingot_cast(b, INGOT_INT64, whole));
    }
    ingot_expr *width;
    if (has_width) {
        width = ingot_arg_size(args, "maxlen");
    } else {
        ingot_expr *longest = ingot_plus(b, ingot_end_of_positions(b, lengths), -1);
        width = ingot_max(b, longest, ingot_index(b, 0));
    }
    int rank = lengths->shape.rank;
    ingot_node *spread = ingot_spread(b, lengths, rank, width);
    const ingot_shape *shape = &spread->shape;
    ingot_expr *inside = ingot_lt(b, shape->at[rank], ingot_load_index(b, spread, shape->at));
    return ingot_map(b, shape, ingot_cast(b, dtype, inside));
}

static const ingot_value *op_meshgrid(ingot_builder *b, const ingot_args *args) {
    ingot_nodes lines = ingot_arg_tensors(args, "args", INGOT_ANY_DTYPE);
    if (lines.count > INGOT_MAX_RANK)
        ingot_fail_arg(args, "args", "must be at most %d tensors", INGOT_MAX_RANK);
    bool swapped = ingot_arg_choice(args, "indexing", "xy ij") == 0 && lines.count > 1;

    ingot_node *grids[INGOT_MAX_RANK];
    ingot_expr *axes[INGOT_MAX_RANK] = {};
    ingot_shape shape = {};
    for (int k = 0; k < lines.count; k++) {
        int line = swapped && k < 2 ? 1 - k : k;
        axes[line] = ingot_add_axis(b, &shape, lines.items[line]->count);
    }
    ingot_require_addressable(b, &shape);
    for (int k = 0; k < lines.count; k++)
        grids[k] = ingot_map(b, &shape, ingot_load(b, ingot_flatten(b, lines.items[k]), &axes[k]));
    return ingot_tensors_value(b, nullptr, lines.count, grids);
}

const ingot_op ingot_create_ops[] = {
    {"constant", "value: literal, dtype=None, shape=None",
     "A tensor of Python values, reshaped or repeated to fill `shape`.", .tensor = op_constant},
    {"convert_to_tensor", "value, dtype=None, dtype_hint=None",
     "A Python value, or a nest of lists of tensors, as one tensor.", .tensor = op_convert_to_tensor},
    {"Variable", "initial_value, trainable=None, dtype=None",
     "A value that is computed at compile time and stored as a weight.", .tensor = op_variable},
    {"identity", "input", "The input, unchanged.", .tensor = op_identity, .aliases = "stop_gradient",
     .ragged = true},
    {"zeros", "shape, dtype=float32", "A tensor of zeros.", .tensor = op_filled, .variant = 0},
    {"ones", "shape, dtype=float32", "A tensor of ones.", .tensor = op_filled, .variant = 1},
    {"zeros_like", "input, dtype=None", "Zeros in the shape of the input.", .tensor = op_filled_like,
     .ragged = true, .variant = 0},
    {"ones_like", "input, dtype=None", "Ones in the shape of the input.", .tensor = op_filled_like,
     .ragged = true, .variant = 1},
    {"fill", "dims, value", "A tensor that holds one scalar throughout.", .tensor = op_fill},
    {"one_hot", "indices, depth, on_value=None, off_value=None, axis=None, dtype=None",
     "A new dim of size `depth`, which is on at each index and off elsewhere.", .tensor = op_one_hot,
     .ragged = true},
    {"sequence_mask", "lengths, maxlen=None, dtype=bool",
     "A new last dim that is true for the first `lengths` positions.", .tensor = op_sequence_mask},
    {"meshgrid", "*args, indexing='xy'", "Each vector repeated across the grid that they span together.",
     .value = op_meshgrid},
    {}};
