/* Reading a tensor's shape, and giving it another. Sizes stay symbolic on the way through. */
#include "frontend/ops/array/common.h"
#include "frontend/ops/broadcast.h"

/* A size as the integer that the call asks for. */
static ingot_expr *reported(const ingot_args *args, ingot_expr *size) {
    ingot_builder *b = args->b;
    ingot_type dtype = ingot_arg_dtype_or(args, "out_type", INGOT_INDICES, INGOT_INT32);
    if (dtype == INGOT_INT32)
        ingot_require(b, nullptr, ingot_le(b, size, ingot_index(b, INT32_MAX)),
                      "the size {} does not fit int32; pass out_type=int64", INGOT_EXPRS(size));
    return ingot_cast(b, dtype, size);
}

static const ingot_value *op_shape(ingot_builder *b, const ingot_args *args) {
    const ingot_shape *shape = &ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE)->shape;
    if (shape->ragged_rank > 0) {
        const ingot_value *items[INGOT_MAX_AXES];
        for (int k = 0; k < shape->rank; k++)
            items[k] = ingot_dim_varies(shape, k)
                           ? &ingot_none
                           : ingot_tensor_value(b, ingot_scalar(b, reported(args, shape->dims[k])));
        return ingot_list_value(b, shape->rank, items);
    }
    ingot_expr *dims[INGOT_MAX_AXES];
    for (int k = 0; k < shape->rank; k++)
        dims[k] = reported(args, shape->dims[k]);
    ingot_type dtype = reported(args, ingot_index(b, 0))->type;
    return ingot_tensor_value(b, ingot_vector(b, dtype, shape->rank, dims));
}

static ingot_node *op_size(ingot_builder *b, const ingot_args *args) {
    return ingot_scalar(b, reported(args, ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE)->count));
}

static ingot_node *op_rank(ingot_builder *b, const ingot_args *args) {
    return ingot_scalar(
        b, ingot_int(b, INGOT_INT32, ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE)->shape.rank));
}

static ingot_expr *product_of_nonzero(ingot_builder *b, int count, ingot_expr *const *sizes) {
    ingot_expr *product = ingot_index(b, 1);
    for (int k = 0; k < count; k++)
        product = ingot_mul(b, product, ingot_max(b, sizes[k], ingot_index(b, 1)));
    return product;
}

/* The size that -1 stands for, beside sizes whose product is `known`. */
static ingot_expr *infer_size(ingot_builder *b, const ingot_node *x, const ingot_open_sizes *open,
                              ingot_expr *known) {
    if (!ingot_is_int(known, 0)) {
        ingot_expr *quotient = ingot_div(b, x->count, known);
        if (ingot_mul(b, quotient, known) == x->count) return quotient;
    }
    /* Beside a 0 any size would do. TensorFlow then leaves the zeros out on both sides. */
    ingot_expr *total = x->count;
    if (x->shape.ragged_rank == 0)
        total = ingot_select(b, ingot_eq(b, known, ingot_index(b, 0)),
                             product_of_nonzero(b, x->shape.rank, x->shape.dims), total);
    ingot_expr *size = ingot_div(b, total, product_of_nonzero(b, open->count, open->sizes));
    return known->min > 0 ? size : ingot_require_size(b, nullptr, size, "a size");
}

static ingot_node *op_reshape(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    ingot_open_sizes open = ingot_arg_open_sizes(args, "shape", 1);
    if (open.count > INGOT_MAX_RANK)
        ingot_fail_arg(args, "shape", "has %d dims, but a tensor has at most %d", open.count, INGOT_MAX_RANK);
    ingot_shape given = ingot_make_shape(b, open.count, open.sizes);
    ingot_require_addressable(b, &given);
    ingot_expr *known = ingot_flat_count(b, &given, given.rank);
    ingot_expr *inferred = ingot_is_int(open.any_open, 0) ? known : infer_size(b, x, &open, known);

    ingot_shape shape = {};
    for (int k = 0; k < open.count; k++)
        ingot_add_axis(b, &shape, ingot_select(b, open.is_open[k], inferred, open.sizes[k]));
    ingot_expr *room = ingot_flat_count(b, &shape, shape.rank);
    ingot_require(b, nullptr, ingot_eq(b, room, x->count),
                  ingot_is_int(open.any_open, 1) ? "cannot reshape {} elements into a multiple of {}"
                                                 : "cannot reshape {} elements into {}",
                  INGOT_EXPRS(x->count, known));
    return ingot_reshape(b, x, &shape);
}

static ingot_node *op_broadcast_to(ingot_builder *b, const ingot_args *args) {
    ingot_shape shape = ingot_arg_shape(args, "shape");
    return ingot_broadcast_to(b, ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, 0, shape.rank), &shape);
}

static ingot_node *op_ensure_shape(ingot_builder *b, const ingot_args *args) {
    const ingot_value *dims = ingot_arg_list(args, "shape");
    ingot_node *x = ingot_arg_ranked(args, "x", INGOT_ANY_DTYPE, dims->count, dims->count);
    ingot_shape shape = {};
    for (int k = 0; k < dims->count; k++) {
        const ingot_args *item = ingot_rebind(args, "shape", dims->items[k]);
        ingot_expr *dim = x->shape.dims[k];
        if (ingot_has_arg(item, "shape"))
            dim = ingot_require_same_dim(b, &shape, dim, ingot_arg_size(item, "shape"),
                                         "the tensor and the shape");
        ingot_add_axis(b, &shape, dim);
    }
    return ingot_map(b, &shape, ingot_load(b, x, shape.at));
}

const ingot_op ingot_shape_ops[] = {
    {"shape", "input, out_type=None",
     "The size of each dim; for a ragged tensor, a list with None for each ragged dim.", .value = op_shape,
     .ragged = true},
    {"size", "input, out_type=None", "The number of elements.", .tensor = op_size, .ragged = true},
    {"rank", "input", "The number of dims.", .tensor = op_rank, .ragged = true},
    {"reshape", "tensor, shape",
     "The same elements in row-major order under another shape, in which one size may be -1.",
     .tensor = op_reshape, .ragged = true},
    {"broadcast_to", "input, shape", "The input, repeated along new leading dims and dims of size 1.",
     .tensor = op_broadcast_to},
    {"ensure_shape", "x, shape", "The input, once it is checked against a shape in which None is any size.",
     .tensor = op_ensure_shape},
    {}};
