/* The primitives that combine many elements: reduce, scan, scatter, compact and row routines. */
#include "ir/intern.h"
#include <assert.h>
#include <stdckdint.h>

ingot_expr *ingot_total(ingot_builder *b, ingot_type type) {
    return ingot_intern(b, &(ingot_expr){.op = INGOT_VAR, .type = type, .integer = -1});
}

ingot_expr *ingot_identity(ingot_builder *b, ingot_combiner combiner, ingot_type type) {
    if (combiner == INGOT_COMBINE_MAX) return ingot_lowest(b, type);
    if (combiner == INGOT_COMBINE_MIN) return ingot_highest(b, type);
    return ingot_int(b, type, combiner == INGOT_COMBINE_MUL);
}

ingot_expr *ingot_skip_nan(ingot_builder *b, ingot_combiner combiner, ingot_expr *x) {
    ingot_expr *is_number = ingot_eq(b, x, x);
    return ingot_select(b, is_number, x, ingot_identity(b, combiner, x->type));
}

ingot_expr *ingot_combine(ingot_builder *b, ingot_combiner combiner, ingot_expr *x, ingot_expr *y) {
    switch (combiner) {
    case INGOT_COMBINE_ADD: return x->type == INGOT_BOOL ? ingot_or(b, x, y) : ingot_add(b, x, y);
    case INGOT_COMBINE_MUL: return x->type == INGOT_BOOL ? ingot_and(b, x, y) : ingot_mul(b, x, y);
    case INGOT_COMBINE_MAX: return ingot_max(b, x, y);
    case INGOT_COMBINE_MIN: return ingot_min(b, x, y);
    case INGOT_COMBINE_REPLACE: break;
    }
    return y;
}

/* The range of a count or of an extreme, which often goes on to be a size or an index. */
static void find_fold_range(ingot_node *node) {
    const ingot_expr *value = node->value;
    if (!ingot_fits(value, INGOT_INT64) || node->combiner == INGOT_COMBINE_MUL) return;
    int64_t most = 1;
    bool may_be_empty = false;
    for (int axis = node->shape.rank; axis < node->domain.rank; axis++) {
        may_be_empty |= node->domain.dims[axis]->min < 1;
        if (ckd_mul(&most, most, node->domain.dims[axis]->max)) return;
    }
    if (node->combiner != INGOT_COMBINE_ADD) {
        if (may_be_empty) return;
        node->min = value->min;
        node->max = value->max;
    } else if (value->min >= 0 && !ckd_mul(&most, most, value->max) && most <= ingot_type_max(node->dtype)) {
        node->max = most;
    }
}

/* The total of a reduction over one axis of `count` steps, or over several of one step each. */
static ingot_expr *unroll(ingot_builder *b, const ingot_node *node, int64_t count) {
    int rank = node->shape.rank, folded = node->domain.rank - rank;
    ingot_expr *index[INGOT_MAX_AXES], *total = nullptr;
    for (int64_t k = 0; k < count; k++) {
        for (int axis = 0; axis < folded; axis++)
            index[axis] = ingot_index(b, k);
        ingot_expr *next = ingot_substitute(b, node->value, folded, node->domain.at + rank, index);
        total = total ? ingot_combine(b, node->combiner, total, next) : next;
    }
    return total;
}

ingot_node *ingot_reduce(ingot_builder *b, const ingot_shape *domain, int rank, ingot_combiner combiner,
                         ingot_expr *value) {
    value = ingot_as_element(b, value);
    assert(!ingot_is_half(value->type) && combiner != INGOT_COMBINE_REPLACE);
    ingot_node node = {.primitive = INGOT_REDUCE,
                       .dtype = value->type,
                       .shape = *domain,
                       .domain = *domain,
                       .value = value,
                       .combiner = combiner,
                       .finish = ingot_total(b, value->type)};
    node.shape.rank = rank;
    int64_t count = ingot_fixed_count(domain, rank, domain->rank);
    if (count == 0) return ingot_map(b, &node.shape, ingot_identity(b, combiner, value->type));
    /* The product of a shape's elements must stay symbolic too. */
    enum { UNROLLED_COUNT = 8 };
    bool is_shape =
        !rank && domain->rank == 1 && count > 0 && count <= UNROLLED_COUNT && ingot_is_integer(value->type);
    if (count == 1 || is_shape) return ingot_map(b, &node.shape, unroll(b, &node, count));
    find_fold_range(&node);
    return ingot_intern_node(b, &node);
}

ingot_node *ingot_scan(ingot_builder *b, const ingot_shape *shape, int axis, ingot_combiner combiner,
                       bool reverse, ingot_expr *value) {
    value = ingot_as_element(b, value);
    assert(!ingot_is_half(value->type) && combiner != INGOT_COMBINE_REPLACE);
    if (shape->dims[axis]->max <= 1) return ingot_map(b, shape, value);
    return ingot_intern_node(b, &(ingot_node){.primitive = INGOT_SCAN,
                                              .dtype = value->type,
                                              .shape = *shape,
                                              .domain = *shape,
                                              .value = value,
                                              .combiner = combiner,
                                              .axis = axis,
                                              .reverse = reverse});
}

ingot_node *ingot_scatter(ingot_builder *b, const ingot_shape *shape, ingot_expr *start,
                          const ingot_shape *domain, ingot_expr *condition, ingot_expr *const *target,
                          ingot_combiner combiner, ingot_expr *value) {
    value = ingot_as_element(b, value);
    start = ingot_as_element(b, start);
    assert(start->type == value->type);
    if (!condition) condition = ingot_bool(b, true);
    return ingot_intern_node(b,
                             &(ingot_node){.primitive = INGOT_SCATTER,
                                           .dtype = value->type,
                                           .shape = *shape,
                                           .domain = *domain,
                                           .value = value,
                                           .condition = condition,
                                           .finish = start,
                                           .combiner = combiner,
                                           .arguments = {(ingot_expr **)target, shape->rank, shape->rank}});
}

/* The count is a reduction of its own, so that equal masks give equal dims and no room is wasted. */
ingot_node *ingot_compact(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition,
                          ingot_expr *value) {
    int last = domain->rank - 1;
    value = ingot_as_element(b, value);
    ingot_node *counts =
        ingot_reduce(b, domain, last, INGOT_COMBINE_ADD, ingot_cast(b, INGOT_INT64, condition));
    ingot_node node = {.primitive = INGOT_COMPACT,
                       .dtype = value->type,
                       .shape = *domain,
                       .domain = *domain,
                       .value = value,
                       .condition = condition,
                       .min = value->min,
                       .max = value->max};
    node.shape.rank = node.shape.ragged_rank = last;
    ingot_expr *count = ingot_cast(b, INGOT_INDEX, ingot_load(b, counts, domain->at));
    ingot_add_axis(b, &node.shape, ingot_max(b, count, ingot_index(b, 0)));
    return ingot_intern_node(b, &node);
}

ingot_node *ingot_apply_rows(ingot_builder *b, const ingot_routine *routine, ingot_type dtype,
                             ingot_node *node, ingot_expr *length, int count, ingot_expr *const *arguments) {
    assert(node->shape.rank >= 1 && count <= INGOT_MAX_AXES);
    ingot_node rows = {.primitive = INGOT_ROWS,
                       .dtype = dtype,
                       .shape = node->shape,
                       .routine = routine,
                       .sources = {&node, 1, 1},
                       .arguments = {(ingot_expr **)arguments, count, count}};
    rows.shape.rank--;
    rows.domain = rows.shape;
    if (length != node->shape.dims[rows.shape.rank] && rows.shape.ragged_rank == rows.shape.rank &&
        rows.shape.rank)
        rows.shape.ragged_rank--;
    ingot_add_axis(b, &rows.shape, length);
    return ingot_intern_node(b, &rows);
}
