/* A fold down columns and then over a few neighbouring ones, as in a group norm with its channels last, has
 * no long axis for vectors. It becomes a fold with a result for each column, and a small one over those. */
#include "ir/index.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include <string.h>

enum { MOST_NEIGHBOURS = 63, FEW_NEIGHBOURS = 7, LEAST_ROWS = 16 };

/* Whether each load either runs through the columns in order, or is the same in every row. */
static bool reads_columns(ingot_builder *b, const ingot_node *node) {
    const ingot_shape *domain = &node->domain;
    int group = node->shape.rank - 1, last = domain->rank - 1;
    ingot_exprs loads = ingot_loads_in(b, node->value);
    bool has_columns = false;
    for (int k = 0; k < loads.count; k++) {
        ingot_expr *offset = ingot_offset_of(b, loads.items[k]);
        if (!ingot_uses_axes(domain, group + 1, last, offset)) continue;
        if (!ingot_is_unit_slope(b, offset, domain->at[last]) ||
            ingot_slope(b, offset, domain->at[group]) != domain->dims[last])
            return false;
        has_columns = true;
    }
    return has_columns && !ingot_has_op(b, node->value, INGOT_CASES);
}

static bool match(ingot_builder *b, const ingot_node *node) {
    const ingot_shape *domain = &node->domain;
    int rank = node->shape.rank;
    if (node->primitive != INGOT_REDUCE || !rank || domain->rank < rank + 2 || ingot_dims_vary(domain, 0) ||
        node->shape.ragged_rank)
        return false;
    const ingot_expr *neighbours = domain->dims[domain->rank - 1];
    double steps = 1;
    for (int axis = rank; axis < domain->rank - 1; axis++)
        steps *= (double)domain->dims[axis]->max;
    /* A batch alone may well be one row, which is only worth the risk where vectors would be mostly empty. */
    bool may_be_one = domain->rank == rank + 2 && domain->dims[rank]->min < LEAST_ROWS;
    return neighbours->min > 1 && neighbours->max <= (may_be_one ? FEW_NEIGHBOURS : MOST_NEIGHBOURS) &&
           ingot_is_constant(neighbours) && steps >= LEAST_ROWS && !ingot_is_contraction(b, node) &&
           reads_columns(b, node);
}

static void widen(ingot_builder *b, ingot_node *node) {
    const ingot_shape *domain = &node->domain;
    int group = node->shape.rank - 1, last = domain->rank - 1;
    ingot_expr *neighbours = domain->dims[last], *index[INGOT_MAX_AXES];
    ingot_shape columns = ingot_outer_shape(domain, group);
    memcpy(index, domain->at, sizeof index);
    ingot_expr *column = ingot_add_axis(b, &columns, ingot_mul(b, domain->dims[group], neighbours));
    index[group] = ingot_div(b, column, neighbours);
    index[last] = ingot_mod(b, column, neighbours);
    ingot_shape wide = columns;
    ingot_copy_axes(b, &wide, domain, group + 1, last, index);

    /* What a group's columns share, such as their mean, is spread over them first. */
    ingot_expr *has_rows = ingot_bool(b, true); /* or else no check has covered it */
    for (int axis = group + 1; axis < last; axis++)
        has_rows = ingot_and(b, has_rows, ingot_lt(b, ingot_index(b, 0), domain->dims[axis]));
    ingot_rewriter rewriter = {.b = b};
    for (int axis = 0; axis <= last; axis++)
        ingot_table_put(b->scratch, &rewriter.done, domain->at[axis], index[axis]);
    ingot_exprs loads = ingot_loads_in(b, node->value);
    for (int k = 0; k < loads.count; k++) {
        ingot_expr *load = loads.items[k];
        if (ingot_uses_axes(domain, group + 1, last, load) || !ingot_uses_axes(domain, group, last + 1, load))
            continue;
        ingot_expr *value = ingot_rewrite(&rewriter, load);
        ingot_node *spread =
            ingot_map(b, &columns, ingot_cases(b, has_rows, value, ingot_zero(b, value->type)));
        spread->needs_call |= node->needs_call;
        ingot_table_put(b->scratch, &rewriter.done, load, ingot_element(b, spread));
    }
    ingot_node *totals =
        ingot_reduce(b, &wide, group + 1, node->combiner, ingot_rewrite(&rewriter, node->value));
    totals->needs_call |= node->needs_call;

    node->domain = node->shape;
    memcpy(index, node->shape.at, sizeof index);
    ingot_expr *first = ingot_mul(b, index[group], neighbours);
    index[group] = ingot_add(b, first, ingot_add_axis(b, &node->domain, neighbours));
    node->value = ingot_load(b, totals, index);
}

void ingot_widen_folds(ingot_passes *passes) {
    ingot_nodes order = ingot_live_nodes(passes->b);
    for (int n = 0; n < order.count; n++) {
        if (!match(passes->b, order.items[n])) continue;
        ingot_build_beside(passes->b, order.items[n]);
        widen(passes->b, order.items[n]);
    }
}
