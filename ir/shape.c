/* Shapes, and the row-major layout of ragged ones. */
#include "ir/index.h"
#include "ir/intern.h"
#include <assert.h>
#include <stdckdint.h>

/* A length that all rows share is evaluated outside their loop, even if there are none; but the checks of
 * what it reads then never ran. */
static ingot_expr *guard_shared_length(ingot_builder *b, const ingot_shape *rows, ingot_expr *length) {
    if (length->var_count || ingot_guard_reads(b, length) == length) return length;
    ingot_expr *none = ingot_index(b, 0);
    return ingot_cases(b, ingot_lt(b, none, ingot_flat_count(b, rows, rows->rank)), length, none);
}

ingot_expr *ingot_add_axis(ingot_builder *b, ingot_shape *shape, ingot_expr *dim) {
    assert(dim->type == INGOT_INDEX);
    if (shape->rank == INGOT_MAX_AXES) ingot_fail(b, "this needs more than %d nested loops", INGOT_MAX_AXES);
    if (shape->rank && shape->ragged_rank == shape->rank) dim = guard_shared_length(b, shape, dim);
    int axis = shape->rank++;
    shape->dims[axis] = dim;
    shape->at[axis] =
        ingot_intern(b, &(ingot_expr){.op = INGOT_VAR, .type = INGOT_INDEX, .integer = axis, .extent = dim});
    return shape->at[axis];
}

ingot_shape ingot_make_shape(ingot_builder *b, int rank, ingot_expr *const *dims) {
    ingot_shape shape = {};
    for (int k = 0; k < rank; k++)
        ingot_add_axis(b, &shape, dims[k]);
    return shape;
}

ingot_shape ingot_fixed_shape(ingot_builder *b, int rank, const int64_t *dims) {
    ingot_shape shape = {};
    for (int k = 0; k < rank; k++)
        ingot_add_axis(b, &shape, ingot_index(b, dims[k]));
    return shape;
}

bool ingot_dim_varies(const ingot_shape *shape, int axis) {
    return shape->dims[axis]->var_count > 0;
}

bool ingot_uses_axes(const ingot_shape *shape, int first, int end, const ingot_expr *e) {
    for (int axis = first; axis < end; axis++)
        if (ingot_uses(e, shape->at[axis])) return true;
    return false;
}

bool ingot_dims_vary(const ingot_shape *shape, int first) {
    for (int axis = first; axis < shape->rank; axis++)
        if (ingot_dim_varies(shape, axis)) return true;
    return false;
}

bool ingot_dims_use(const ingot_shape *shape, int first, const ingot_expr *var) {
    for (int axis = first; axis < shape->rank; axis++)
        if (ingot_uses(shape->dims[axis], var)) return true;
    return false;
}

ingot_shape ingot_outer_shape(const ingot_shape *shape, int rank) {
    ingot_shape outer = *shape;
    outer.rank = rank;
    if (outer.ragged_rank >= rank) outer.ragged_rank = rank ? rank - 1 : 0;
    return outer;
}

ingot_expr *ingot_dim_at(ingot_builder *b, const ingot_shape *shape, int axis, ingot_expr *const *index) {
    if (!ingot_dim_varies(shape, axis)) return shape->dims[axis];
    return ingot_substitute(b, shape->dims[axis], axis, shape->at, index);
}

void ingot_copy_axes(ingot_builder *b, ingot_shape *shape, const ingot_shape *from, int first, int end,
                     ingot_expr **index) {
    for (int axis = first; axis < end; axis++) {
        if (axis >= 1 && axis <= from->ragged_rank) shape->ragged_rank = shape->rank;
        index[axis] = ingot_add_axis(b, shape, ingot_dim_at(b, from, axis, index));
    }
}

bool ingot_same_dims(const ingot_shape *x, const ingot_shape *y, int rank) {
    if (x->rank < rank || y->rank < rank) return false;
    for (int k = 0; k < rank; k++)
        if (x->dims[k] != y->dims[k]) return false;
    return true;
}

bool ingot_equal_dims(const ingot_shape *x, const ingot_shape *y) {
    return x->rank == y->rank && ingot_same_dims(x, y, x->rank);
}

int64_t ingot_fixed_count(const ingot_shape *shape, int first, int end) {
    int64_t count = 1;
    for (int k = first; k < end; k++) {
        if (!ingot_is_constant(shape->dims[k])) return -1;
        if (ckd_mul(&count, count, shape->dims[k]->integer)) count = INT64_MAX;
    }
    return count;
}

static ingot_expr *read_splits(ingot_builder *b, ingot_opcode op, ingot_node *splits, ingot_expr *row) {
    assert(splits->dtype == INGOT_INT64 && splits->shape.rank == 1);
    if (row->min == row->max) row = ingot_index(b, row->min);
    if (op == INGOT_ROW_START && ingot_is_int(row, 0)) return row;
    return ingot_intern(
        b, &(ingot_expr){.op = op, .type = INGOT_INDEX, .node = splits, .count = 1, .operands = &row});
}

ingot_expr *ingot_row_start(ingot_builder *b, ingot_node *splits, ingot_expr *row) {
    return read_splits(b, INGOT_ROW_START, splits, row);
}

ingot_expr *ingot_row_length(ingot_builder *b, ingot_node *splits, ingot_expr *row) {
    return read_splits(b, INGOT_ROW_LENGTH, splits, row);
}

/* The sum of `length` over the first `rows` rows, if it is made of lengths that have splits already and of
 * what all rows share; otherwise null. This spares concat, pad and tile a scan. */
static ingot_expr *sum_in_closed_form(ingot_builder *b, ingot_expr *length, const ingot_expr *row,
                                      ingot_expr *rows) {
    ingot_expr *sum = ingot_times(b, rows, ingot_constant_term(length));
    for (int k = 0; k < ingot_term_count(length); k++) {
        ingot_term term = ingot_term_at(length, k);
        int varying = ingot_atom_count(term.product) - 1;
        while (varying >= 0 && !ingot_atom_at(term.product, varying)->var_count)
            varying--;
        ingot_expr *each = ingot_cofactor(b, term, varying), *total = rows;
        if (varying >= 0) {
            const ingot_expr *atom = ingot_atom_at(term.product, varying);
            if (atom->op != INGOT_ROW_LENGTH || atom->operands[0] != row || each->var_count) return nullptr;
            total = ingot_row_start(b, atom->node, rows);
        }
        sum = ingot_add(b, sum, ingot_mul(b, each, total));
    }
    return sum;
}

static ingot_node *scan_lengths(ingot_builder *b, const ingot_shape *shape, int axis) {
    ingot_shape rows = *shape, flat = {}, fences = {};
    rows.rank = axis;
    rows.ragged_rank = 0;
    ingot_add_axis(b, &flat, ingot_flat_count(b, shape, axis));
    ingot_node *lengths = ingot_reshape(b, ingot_map(b, &rows, shape->dims[axis]), &flat);
    ingot_expr *before = ingot_plus(b, ingot_add_axis(b, &fences, ingot_plus(b, flat.dims[0], 1)), -1);
    ingot_expr *has_row = ingot_le(b, ingot_index(b, 0), before), *none = ingot_zero(b, INGOT_INT64);
    return ingot_scan(b, &fences, 0, INGOT_COMBINE_ADD, false,
                      ingot_cases(b, has_row, ingot_load(b, lengths, &before), none));
}

/* How many items of dim `axis` lie in its first `rows` rows. */
static ingot_expr *items_before(ingot_builder *b, const ingot_shape *shape, int axis, ingot_expr *rows) {
    if (!ingot_dim_varies(shape, axis)) return ingot_mul(b, rows, shape->dims[axis]);
    ingot_expr *sum =
        sum_in_closed_form(b, shape->dims[axis], ingot_flat_index(b, shape, axis, shape->at), rows);
    return sum ? sum : ingot_row_start(b, scan_lengths(b, shape, axis), rows);
}

ingot_expr *ingot_flat_count(ingot_builder *b, const ingot_shape *shape, int rank) {
    ingot_expr *count = ingot_index(b, 1);
    for (int axis = 0; axis < rank; axis++)
        count = items_before(b, shape, axis, count);
    return count;
}

ingot_expr *ingot_flat_index(ingot_builder *b, const ingot_shape *shape, int rank, ingot_expr *const *index) {
    ingot_expr *position = ingot_index(b, 0);
    for (int axis = 0; axis < rank; axis++)
        position = ingot_add(b, items_before(b, shape, axis, position), index[axis]);
    return position;
}

ingot_node *ingot_row_splits(ingot_builder *b, const ingot_shape *shape, int axis) {
    ingot_shape fences = {};
    ingot_expr *row = ingot_add_axis(b, &fences, ingot_plus(b, ingot_flat_count(b, shape, axis), 1));
    ingot_expr *start = items_before(b, shape, axis, row);
    if (start->op == INGOT_ROW_START && ingot_same_dims(&start->node->shape, &fences, 1)) return start->node;
    return ingot_map(b, &fences, start);
}

ingot_expr *ingot_add_ragged_axis(ingot_builder *b, ingot_shape *shape, ingot_node *splits) {
    shape->ragged_rank = shape->rank;
    return ingot_add_axis(b, shape,
                          ingot_row_length(b, splits, ingot_flat_index(b, shape, shape->rank, shape->at)));
}

ingot_expr *ingot_stride(ingot_builder *b, ingot_expr *condition) {
    if (ingot_is_constant(condition)) return ingot_index(b, condition->integer);
    return ingot_make(b, INGOT_STRIDE, INGOT_INDEX, 1, &condition);
}

ingot_expr *ingot_broadcast_index(ingot_builder *b, ingot_expr *dim, ingot_expr *axis) {
    if (dim->min == 1 && dim->max == 1) return ingot_index(b, 0);
    if (dim->min > 1) return axis;
    bool has_extent = axis->op == INGOT_VAR && axis->extent;
    return ingot_mul(
        b, axis,
        ingot_stride(b, has_extent ? ingot_eq(b, dim, axis->extent) : ingot_ne(b, dim, ingot_index(b, 1))));
}
