/* Regrouping a tensor's elements into other rows, which every ragged constructor and attribute comes down to.
 * Row-major order never changes, so most of these only give a node another shape. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/reduce.h"

ingot_expr *ingot_dim_from(ingot_builder *b, ingot_node *lengths) {
    return ingot_max(b, ingot_cast(b, INGOT_INDEX, ingot_element(b, lengths)), ingot_index(b, 0));
}

ingot_node *ingot_with_ragged_rank(ingot_builder *b, ingot_node *x, int ragged_rank) {
    if (x->shape.ragged_rank == ragged_rank) return x;
    ingot_shape shape = x->shape;
    shape.ragged_rank = ragged_rank;
    return ingot_map(b, &shape, ingot_element(b, x));
}

/* Appends the dims of `x` from `first` on, to a shape with as many index tuples as the dims before them. */
static ingot_node *regroup(ingot_builder *b, ingot_node *x, int first, ingot_shape shape) {
    if (shape.rank + x->shape.rank - first > INGOT_MAX_RANK)
        ingot_fail(b, "a tensor has at most %d dims", INGOT_MAX_RANK);
    for (int axis = first; axis < x->shape.rank; axis++) {
        if (ingot_dim_varies(&x->shape, axis))
            ingot_add_ragged_axis(b, &shape, ingot_row_splits(b, &x->shape, axis));
        else
            ingot_add_axis(b, &shape, x->shape.dims[axis]);
        if (axis <= x->shape.ragged_rank) shape.ragged_rank = shape.rank - 1;
    }
    return ingot_reshape(b, x, &shape);
}

/* How many index tuples dims `outer` to `inner` have, in terms of the axes before them. */
static ingot_expr *merged_length(ingot_builder *b, const ingot_shape *shape, int outer, int inner) {
    if (outer == 0) return ingot_flat_count(b, shape, inner + 1);
    ingot_expr *length = shape->dims[inner];
    for (int axis = inner - 1; axis >= outer; axis--) {
        ingot_shape rows = ingot_outer_shape(shape, axis + 1);
        length = ingot_uses(length, shape->at[axis])
                     ? ingot_dim_from(b, ingot_reduce(b, &rows, axis, INGOT_COMBINE_ADD, length))
                     : ingot_mul(b, length, shape->dims[axis]);
    }
    return length;
}

ingot_node *ingot_merge_dims(ingot_builder *b, ingot_node *x, int outer, int inner) {
    if (outer == inner) return x;
    ingot_shape shape = ingot_outer_shape(&x->shape, outer);
    ingot_add_axis(b, &shape, merged_length(b, &x->shape, outer, inner));
    if (outer <= x->shape.ragged_rank) shape.ragged_rank = outer;
    return regroup(b, x, inner + 1, shape);
}

ingot_node *ingot_cut_rows(ingot_builder *b, ingot_node *values, const ingot_shape *rows) {
    if (values->shape.rank == 0) ingot_fail(b, "a ragged tensor's values cannot be a scalar");
    ingot_require_equal(b, nullptr, ingot_flat_count(b, rows, rows->rank), values->shape.dims[0],
                        "the rows hold {} items, but there are {} values");
    ingot_shape shape = *rows;
    shape.ragged_rank = rows->rank - 1;
    return regroup(b, values, 1, shape);
}

ingot_shape ingot_rows_of_splits(ingot_builder *b, ingot_node *splits) {
    splits = converted(b, INGOT_INT64, splits);
    ingot_expr *zero = ingot_index(b, 0), *count = splits->shape.dims[0];
    ingot_require(b, nullptr, ingot_lt(b, zero, count), "row splits cannot be empty", 0, nullptr);
    ingot_expr *first = ingot_load(b, splits, &zero);
    ingot_require(b, nullptr, ingot_eq(b, first, ingot_zero(b, INGOT_INT64)),
                  "the first row starts at {}, not 0", INGOT_EXPRS(first));

    ingot_shape rows = {};
    ingot_expr *row = ingot_add_axis(b, &rows, ingot_max(b, ingot_plus(b, count, -1), zero));
    ingot_expr *next = ingot_plus(b, row, 1);
    ingot_expr *start = ingot_load(b, splits, &row), *end = ingot_load(b, splits, &next);
    ingot_require(b, &rows, ingot_le(b, start, end), "row {} starts at {}, but ends at {}",
                  INGOT_EXPRS(row, start, end));
    ingot_require_size(b, nullptr, ingot_load(b, splits, rows.dims), "the last row's end");
    ingot_add_ragged_axis(b, &rows, splits);
    return rows;
}

ingot_node *ingot_group_by_id(ingot_builder *b, ingot_node *data, ingot_node *ids, ingot_expr *count) {
    int rank = ids->shape.rank;
    if (rank > data->shape.rank)
        ingot_fail(b, "ids of type %s do not fit %s", ingot_tensor_text(b, ids), ingot_tensor_text(b, data));
    ingot_shape outer = ingot_outer_shape(&data->shape, rank);
    ids = ingot_flatten(b, ingot_map(b, &outer, ingot_matching_load(b, ids, &outer)));
    data = rank ? ingot_merge_dims(b, data, 0, rank - 1) : ingot_expand_dims(b, data, 0);

    ingot_node *order = ingot_order_rows(b, ids, false, ids->shape.dims[0]);
    ingot_shape rows = ingot_make_shape(b, 1, &count);
    ingot_add_ragged_axis(b, &rows, ingot_splits_of_sorted_ids(b, ingot_take(b, ids, order, 0, 0), count));
    return ingot_cut_rows(b, ingot_take(b, data, order, 0, 0), &rows);
}

void ingot_check_splits_dtype(const ingot_args *args) {
    ingot_arg_dtype(args, "row_splits_dtype", INGOT_INDICES);
}
