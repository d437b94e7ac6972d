/* Reading at positions that come from data. A check over the indices comes first, so that the map itself
 * is free of tests. */
#include "frontend/ops/array/common.h"

enum { POSITIONS = INGOT_INDICES | INGOT_ONLY(INGOT_INT16) };

/* The dims of a gather before those of the items that it picks. Fills index[0 .. axis], into `params`. */
static ingot_shape outer_axes(ingot_builder *b, ingot_node *params, ingot_node *indices, int axis,
                              int batch_dims, ingot_expr **index) {
    ingot_shape shape = ingot_leading_axes(b, params, axis, index);
    ingot_expr *from[INGOT_MAX_AXES];
    for (int k = 0; k < batch_dims; k++) {
        from[k] = index[k];
        if (k <= indices->shape.ragged_rank && k > shape.ragged_rank) shape.ragged_rank = k;
    }
    ingot_copy_axes(b, &shape, &indices->shape, batch_dims, indices->shape.rank, from);
    index[axis] = ingot_load_index(b, indices, from);
    return shape;
}

ingot_node *ingot_take(ingot_builder *b, ingot_node *params, ingot_node *indices, int axis, int batch_dims) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = outer_axes(b, params, indices, axis, batch_dims, index);
    return ingot_map_trailing(b, &shape, params, axis + 1, index);
}

ingot_node *ingot_gather(ingot_builder *b, ingot_node *params, ingot_node *indices, int axis,
                         int batch_dims) {
    ingot_require_same_dims(b, params, indices, batch_dims, "the params and the indices");
    ingot_expr *size = params->shape.dims[axis];
    if (ingot_dim_varies(&params->shape, axis)) { /* each index must suit each row that it is used on */
        ingot_expr *index[INGOT_MAX_AXES];
        ingot_shape uses = outer_axes(b, params, indices, axis, batch_dims, index);
        ingot_require_position(b, &uses, index[axis], size);
    } else {
        ingot_require_position(b, &indices->shape, ingot_load_index(b, indices, indices->shape.at), size);
    }
    return ingot_take(b, params, indices, axis, batch_dims);
}

static int read_batch_dims(const ingot_args *args, int least, int most) {
    int64_t count = ingot_has_arg(args, "batch_dims") ? ingot_arg_int(args, "batch_dims") : 0;
    if (count < least || count > most)
        ingot_fail_arg(args, "batch_dims", "must be from %d to %d, but is %lld", least, most,
                       (long long)count);
    return (int)count;
}

static ingot_node *op_gather(ingot_builder *b, const ingot_args *args) {
    ingot_node *indices = ingot_arg_tensor(args, "indices", POSITIONS);
    int batch_dims = read_batch_dims(args, -indices->shape.rank, indices->shape.rank);
    if (batch_dims < 0) batch_dims += indices->shape.rank;
    ingot_node *params = ingot_arg_ranked(args, "params", INGOT_ANY_DTYPE, batch_dims + 1, INGOT_MAX_RANK);
    int axis = batch_dims;
    if (ingot_has_arg(args, "axis"))
        axis = ingot_arg_axis(args, "axis", params->shape.rank);
    else if (batch_dims > 0 && params->shape.ragged_rank == 0 && indices->shape.ragged_rank == 0)
        axis = ingot_arg_axis(args, "batch_dims", params->shape.rank); /* even if negative, in TensorFlow */
    if (axis < batch_dims) ingot_fail_arg(args, "axis", "must come after the %d batch dims", batch_dims);
    return ingot_gather(b, params, indices, axis, batch_dims);
}

static ingot_node *op_gather_nd(ingot_builder *b, const ingot_args *args) {
    ingot_node *indices = ingot_arg_ranked(args, "indices", POSITIONS, 1, INGOT_MAX_RANK);
    int batch_dims = read_batch_dims(args, 0, indices->shape.rank - 1);
    ingot_node *params = ingot_arg_ranked(args, "params", INGOT_ANY_DTYPE, batch_dims + 1, INGOT_MAX_RANK);
    ingot_require_same_dims(b, params, indices, batch_dims, "the params and the indices");
    ingot_expr *index[INGOT_MAX_AXES];
    int end;
    ingot_shape shape = ingot_read_coordinates(b, indices, &params->shape, batch_dims, index, &end);
    return ingot_map_trailing(b, &shape, params, end, index);
}

const ingot_op ingot_gather_ops[] = {
    {"gather", "params, indices, validate_indices=None, axis=None, batch_dims=0",
     "The items at the given positions along an axis.", .tensor = op_gather, .ragged = true},
    {"gather_nd", "params, indices, batch_dims=0",
     "The items at the coordinates in the last dim of `indices`.", .tensor = op_gather_nd, .ragged = true},
    {}};
