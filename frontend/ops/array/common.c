/* The index plumbing, checks and argument readers that several array ops need. */
#include "frontend/ops/array/common.h"
#include "frontend/limits.h"
#include "runtime/abi.h"

ingot_shape ingot_leading_axes(ingot_builder *b, const ingot_node *x, int rank, ingot_expr **index) {
    ingot_shape shape = {};
    ingot_copy_axes(b, &shape, &x->shape, 0, rank, index);
    return shape;
}

ingot_expr *ingot_replace_axis(ingot_builder *b, ingot_shape *shape, const ingot_node *x, int axis,
                               ingot_expr *dim) {
    if (axis > 0 && axis <= x->shape.ragged_rank) shape->ragged_rank = shape->rank;
    return ingot_add_axis(b, shape, dim);
}

ingot_node *ingot_map_trailing(ingot_builder *b, ingot_shape *shape, ingot_node *x, int first,
                               ingot_expr **index) {
    ingot_copy_axes(b, shape, &x->shape, first, x->shape.rank, index);
    return ingot_map(b, shape, ingot_load(b, x, index));
}

ingot_node *ingot_spread(ingot_builder *b, ingot_node *x, int axis, ingot_expr *size) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    ingot_add_axis(b, &shape, size);
    ingot_copy_axes(b, &shape, &x->shape, axis, x->shape.rank, index);
    if (size->max > 1) ingot_require_addressable(b, &shape);
    return ingot_map(b, &shape, ingot_load(b, x, index));
}

ingot_expr *ingot_end_of_positions(ingot_builder *b, ingot_node *positions) {
    ingot_node *largest =
        ingot_reduce(b, &positions->shape, 0, INGOT_COMBINE_MAX, ingot_element(b, positions));
    ingot_expr *last = ingot_load_index(b, largest, nullptr);
    return ingot_plus(b, ingot_clamp(b, last, ingot_index(b, -1), ingot_index(b, INGOT_MAX_SIZE)), 1);
}

const ingot_shape *ingot_domain_of(const ingot_shape *shape, const ingot_expr *e) {
    return e->var_count > 0 ? shape : nullptr;
}

ingot_expr *ingot_require_same_dim(ingot_builder *b, const ingot_shape *leading, ingot_expr *x, ingot_expr *y,
                                   const char *what) {
    if (x == y) return x;
    const char *message = ingot_format(b->session, "%s differ in dim %d: {} and {}", what, leading->rank);
    return ingot_require_equal(b, leading, x, y, message);
}

void ingot_require_same_dims(ingot_builder *b, const ingot_node *x, const ingot_node *y, int rank,
                             const char *what) {
    ingot_shape leading = x->shape;
    for (int k = 0; k < rank; k++) {
        leading.rank = k;
        ingot_require_same_dim(b, &leading, x->shape.dims[k], ingot_dim_at(b, &y->shape, k, x->shape.at),
                               what);
    }
}

void ingot_require_position(ingot_builder *b, const ingot_shape *domain, ingot_expr *position,
                            ingot_expr *size) {
    ingot_require_of_data(b, domain, ingot_within(b, position, size), "index {} is not in [0, {})",
                          INGOT_EXPRS(position, size));
}

ingot_expr *ingot_require_quotient(ingot_builder *b, ingot_expr *dim, ingot_expr *divisor) {
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr *positive = ingot_clamp(b, divisor, ingot_index(b, 1), ingot_index(b, INGOT_MAX_SIZE));
    ingot_expr *divides = ingot_eq(b, ingot_mod(b, dim, positive), zero);
    ingot_require(b, nullptr, ingot_and(b, ingot_eq(b, divisor, positive), divides),
                  "a dim of size {} is not divisible by {}", INGOT_EXPRS(dim, divisor));
    return ingot_div(b, dim, positive);
}

ingot_shape ingot_read_coordinates(ingot_builder *b, ingot_node *indices, const ingot_shape *target,
                                   int batch_dims, ingot_expr **index, int *out_end) {
    int last = indices->shape.rank - 1;
    ingot_expr *depth = indices->shape.dims[last];
    if (!ingot_is_constant(depth) || depth->integer > target->rank - batch_dims)
        ingot_fail(b, "the last dim of the indices must be fixed and at most %d, but they are %s",
                   target->rank - batch_dims, ingot_tensor_text(b, indices));

    ingot_expr *from[INGOT_MAX_AXES];
    ingot_shape outer = ingot_leading_axes(b, indices, last, from);
    *out_end = batch_dims + (int)depth->integer;
    for (int k = 0; k < batch_dims; k++)
        index[k] = from[k];
    /* In order, since a ragged dim's size is read at the coordinates before it. */
    for (int k = batch_dims; k < *out_end; k++) {
        from[last] = ingot_index(b, k - batch_dims);
        index[k] = ingot_load_index(b, indices, from);
        ingot_require_position(b, &outer, index[k], ingot_dim_at(b, target, k, index));
    }
    return outer;
}

const ingot_args *ingot_fix_length(const ingot_args *args, const char *name, int count) {
    ingot_builder *b = args->b;
    const ingot_value *value = ingot_arg(args, name);
    ingot_node *x = value->kind == INGOT_VALUE_TENSOR ? value->tensor : nullptr;
    if (!x || x->shape.rank != 1 || ingot_is_constant(x->count)) return args;
    ingot_expr *length = ingot_index(b, count);
    ingot_require_equal(b, nullptr, x->count, length,
                        ingot_format(b->session, "the length of '%s' is {}, but must be {}", name));
    ingot_shape shape = ingot_make_shape(b, 1, &length);
    return ingot_rebind(args, name, ingot_tensor_value(b, ingot_map(b, &shape, ingot_load(b, x, shape.at))));
}

ingot_expr **ingot_arg_counted(const ingot_args *args, const char *name, int count) {
    ingot_exprs integers = ingot_arg_indices(ingot_fix_length(args, name, count), name);
    if (integers.count != count)
        ingot_fail_arg(args, name, "must have length %d, but has length %d", count, integers.count);
    return integers.items;
}

int ingot_part_count(const ingot_args *args, const char *name, int64_t count, int least) {
    if (count < least || count > INGOT_MAX_PARTS)
        ingot_fail_arg(args, name, "must give from %d to %d parts, but gives %lld", least, INGOT_MAX_PARTS,
                       (long long)count);
    return (int)count;
}

ingot_expr *ingot_arg_padding(const ingot_args *args, const char *name, ingot_type dtype) {
    const ingot_value *value = ingot_arg(args, name);
    bool is_zero = value->kind == INGOT_VALUE_INT && !value->symbolic && value->integer == 0;
    return is_zero ? ingot_zero(args->b, dtype) : ingot_arg_scalar(args, name, dtype);
}

ingot_margins ingot_arg_margins(const ingot_args *args, const char *name, int count) {
    ingot_builder *b = args->b;
    ingot_node *matrix = ingot_arg_hinted(args, name, INGOT_INDICES, INGOT_INT64);
    if (matrix->shape.rank != 2)
        ingot_fail_arg(args, name, "must have shape [%d, 2], but is %s", count, ingot_tensor_text(b, matrix));
    const int64_t dims[] = {count, 2};
    for (int k = 0; k < 2; k++)
        ingot_require_equal(b, nullptr, matrix->shape.dims[k], ingot_index(b, dims[k]),
                            ingot_format(b->session, "dim %d of '%s' is {}, but must be {}", k, name));

    ingot_margins margins = {};
    for (int k = 0; k < count; k++)
        for (int side = 0; side < 2; side++) {
            ingot_expr *index[] = {ingot_index(b, k), ingot_index(b, side)};
            ingot_expr *width = ingot_as_size(b, ingot_load(b, matrix, index));
            (side ? margins.after : margins.before)[k] = ingot_require_size(b, nullptr, width, "a width");
        }
    return margins;
}

ingot_open_sizes ingot_arg_open_sizes(const ingot_args *args, const char *name, int64_t stand_in) {
    ingot_builder *b = args->b;
    ingot_exprs given = ingot_arg_indices(args, name);
    ingot_open_sizes open = {given.count, INGOT_NEW(b->session, ingot_expr *, given.count),
                             INGOT_NEW(b->session, ingot_expr *, given.count), ingot_bool(b, false)};
    for (int k = 0; k < given.count; k++) {
        ingot_expr *is_open = ingot_eq(b, given.items[k], ingot_index(b, -1));
        ingot_require(b, nullptr, ingot_not(b, ingot_and(b, open.any_open, is_open)),
                      "only one size may be -1", 0, nullptr);
        ingot_expr *size = ingot_select(b, is_open, ingot_index(b, stand_in), given.items[k]);
        open.sizes[k] = ingot_require_size(b, nullptr, size, "a size");
        open.is_open[k] = is_open;
        open.any_open = ingot_store_if_long(b, ingot_or(b, open.any_open, is_open));
    }
    return open;
}
