/* Repeating a whole dim, or each item in it: a new dim of copies, merged with its neighbour. */
#include "frontend/ops/array/common.h"

/* Multiplies dim `axis` by `times`. The copies lie along a new dim at `new_axis`, just before or after it. */
static ingot_node *multiply_axis(ingot_builder *b, ingot_node *x, int axis, int new_axis, ingot_expr *times) {
    times = ingot_require_size(b, nullptr, times, "a number of copies");
    if (ingot_is_int(times, 1)) return x;
    ingot_shape leading = x->shape;
    leading.rank = axis;
    ingot_expr *dim = x->shape.dims[axis];
    ingot_require_product(b, ingot_domain_of(&leading, dim), dim, times);
    return ingot_merge_axis_pair(b, ingot_spread(b, x, new_axis, times), axis);
}

static ingot_node *op_tile(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    ingot_expr **multiples = ingot_arg_counted(args, "multiples", x->shape.rank);
    for (int k = x->shape.rank - 1; k >= 0; k--)
        x = multiply_axis(b, x, k, k, multiples[k]);
    return x;
}

/* Each position below `size`, as often as `counts` says: the row numbers of a ragged shape. */
static ingot_node *repeated_positions(ingot_builder *b, ingot_expr *size, ingot_node *counts) {
    ingot_expr *given = counts->count;
    ingot_require(b, nullptr, ingot_or(b, ingot_eq(b, given, size), ingot_eq(b, given, ingot_index(b, 1))),
                  "there are {} counts for {} items", INGOT_EXPRS(given, size));
    ingot_shape shape = ingot_make_shape(b, 1, &size);
    ingot_expr *from = ingot_broadcast_index(b, given, shape.at[0]);
    shape.ragged_rank = 1;
    ingot_add_axis(b, &shape,
                   ingot_require_size(b, &shape, ingot_load_index(b, counts, &from), "a number of copies"));
    ingot_require_addressable(b, &shape);
    return ingot_flatten(b, ingot_map(b, &shape, shape.at[0]));
}

static ingot_node *op_repeat(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    ingot_node *counts = ingot_arg_ranked(args, "repeats", INGOT_INTEGERS, 0, 1);
    bool has_axis = ingot_has_arg(args, "axis");
    if (!has_axis || x->shape.rank == 0) x = ingot_flatten(b, x);
    int axis = has_axis ? ingot_arg_axis(args, "axis", x->shape.rank) : 0;
    if (!ingot_is_int(counts->count, 1))
        return ingot_take(b, x, repeated_positions(b, x->shape.dims[axis], counts), axis, 0);
    return multiply_axis(b, x, axis, axis + 1, ingot_arg_indices(args, "repeats").items[0]);
}

const ingot_op ingot_repeat_ops[] = {
    {"tile", "input, multiples", "Copies of the input, end to end along each dim.", .tensor = op_tile,
     .ragged = true},
    {"repeat", "input, repeats, axis=None",
     "Each item along an axis, as many times in a row as `repeats` says.", .tensor = op_repeat},
    {}};
