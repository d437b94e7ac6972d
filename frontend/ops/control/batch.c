/* A dim may depend on the axes before it, so a size that depends on a loop's counter is just a ragged dim
 * once the counter is an axis. */
#include "frontend/ops/control/batch.h"
#include "ir/rewrite.h"
#include <stdlib.h>

typedef struct batch {
    ingot_builder *b;
    const ingot_region *body;
    ingot_expr *trips;
    ingot_table lifted;  /* from each of the body's nodes to the one with a step axis */
    ingot_table varying; /* the nodes that depend on the counter; the others are computed for one step */
} batch;

/* Rewrites the expressions of one loop nest. */
typedef struct lifter {
    ingot_rewriter rewriter;
    const batch *all;
    ingot_shape shape; /* the step, and then the nest's own dims */
} lifter;

/* Whether `e` reads a node of `region`, or any node if that is null. */
static bool reads_from(ingot_builder *b, ingot_expr *e, const ingot_region *region) {
    ingot_expr_set parts = {};
    ingot_collect(b, &parts, e);
    for (int k = 0; k < parts.list.count; k++) {
        const ingot_expr *part = parts.list.items[k];
        if (ingot_reads_node(part) && (!region || part->node->region == region)) return true;
    }
    return false;
}

bool ingot_results_are_uniform(ingot_builder *b, const ingot_region *body) {
    for (int k = 0; k < body->results.count; k++) {
        const ingot_shape *shape = &body->results.items[k]->shape;
        if (shape->ragged_rank) return false;
        for (int axis = 0; axis < shape->rank; axis++)
            if (reads_from(b, shape->dims[axis], body)) return false;
    }
    return true;
}

[[noreturn]] static void refuse(ingot_builder *b, const char *what) {
    ingot_fail(b, "a function whose results are ragged, or differ in size from row to row, cannot %s", what);
}

static ingot_expr *lift_read(ingot_rewriter *rewriter, ingot_expr *e) {
    const lifter *l = rewriter->context;
    ingot_builder *b = rewriter->b;
    if (!ingot_reads_node(e) || e->node->region != l->all->body) return nullptr;
    if (e->node->primitive == INGOT_STATE) return ingot_cast(b, e->type, l->shape.at[0]);
    if (e->op == INGOT_ADDRESS) refuse(b, "build a table; build it outside the function");

    ingot_node *node = ingot_table_get(&l->all->lifted, e->node);
    ingot_expr *index[INGOT_MAX_AXES];
    index[0] = ingot_table_get(&l->all->varying, e->node) ? l->shape.at[0] : ingot_index(b, 0);
    for (int k = 0; k < e->count; k++)
        index[k + 1] = ingot_rewrite(rewriter, e->operands[k]);
    ingot_expr *element = ingot_load(b, node, index);
    if (e->op == INGOT_LOAD) return element;

    /* A step's row splits are now one row of a matrix. */
    ingot_expr *start = ingot_cast(b, INGOT_INDEX, element), *size = start;
    if (e->op == INGOT_ROW_LENGTH) {
        ingot_expr *end = ingot_load(b, node, (ingot_expr *[]){index[0], ingot_plus(b, index[1], 1)});
        size = ingot_sub(b, ingot_cast(b, INGOT_INDEX, end), start);
    }
    return ingot_clamp(b, size, ingot_index(b, 0), ingot_index(b, INGOT_MAX_SIZE));
}

static ingot_expr *lift(lifter *l, ingot_expr *e) {
    return ingot_rewrite(&l->rewriter, e);
}

static void begin_nest(lifter *l, const batch *all, const ingot_shape *nest, bool varies) {
    ingot_builder *b = all->b;
    ingot_expr *zero = ingot_index(b, 0);
    *l = (lifter){{b, lift_read, l}, all};
    ingot_add_axis(b, &l->shape, varies ? all->trips : ingot_min(b, all->trips, ingot_index(b, 1)));
    for (int axis = 0; axis < nest->rank; axis++) {
        ingot_expr *dim = lift(l, nest->dims[axis]);
        /* With no steps, what a shared dim reads is neither computed nor checked. */
        if (!dim->var_count && reads_from(b, dim, nullptr))
            dim = ingot_cases(b, ingot_lt(b, zero, all->trips), dim, zero);
        ingot_table_put(b->scratch, &l->rewriter.done, nest->at[axis], ingot_add_axis(b, &l->shape, dim));
    }
    if (nest->ragged_rank) l->shape.ragged_rank = nest->ragged_rank + 1;
}

/* The step, and then the node's arguments. */
static ingot_exprs lift_arguments(lifter *l, const ingot_node *node) {
    ingot_exprs list = {};
    INGOT_PUSH(l->all->b->session, list, l->shape.at[0]);
    for (int k = 0; k < node->arguments.count; k++)
        INGOT_PUSH(l->all->b->session, list, lift(l, node->arguments.items[k]));
    return list;
}

static ingot_node *stack_of(const batch *all, ingot_node *node, bool varies) {
    lifter l;
    begin_nest(&l, all, &node->shape, varies);
    return ingot_map(all->b, &l.shape, lift(&l, ingot_load(all->b, node, node->shape.at)));
}

/* Null for a check. */
static ingot_node *lift_node(const batch *all, ingot_node *node, bool varies) {
    ingot_builder *b = all->b;
    lifter out, in;
    begin_nest(&out, all, &node->shape, varies);
    if (node->primitive == INGOT_VIEW)
        return ingot_reshape(b, stack_of(all, node->sources.items[0], varies), &out.shape);
    if (node->primitive == INGOT_ROWS)
        return ingot_apply_rows(b, node->routine, node->dtype, stack_of(all, node->sources.items[0], varies),
                                out.shape.dims[node->shape.rank], node->arguments.count,
                                lift_arguments(&out, node).items + 1);

    begin_nest(&in, all, &node->domain, varies);
    ingot_expr *value = lift(&in, node->value), *condition = lift(&in, node->condition);
    ingot_exprs arguments = lift_arguments(&in, node);
    switch (node->primitive) {
    case INGOT_MAP: return ingot_map(b, &in.shape, value);
    case INGOT_REDUCE: return ingot_reduce(b, &in.shape, out.shape.rank, node->combiner, value);
    case INGOT_SCAN: return ingot_scan(b, &in.shape, node->axis + 1, node->combiner, node->reverse, value);
    case INGOT_COMPACT: return ingot_compact(b, &in.shape, condition, value);
    case INGOT_SCATTER:
        return ingot_scatter(b, &out.shape, lift(&out, node->finish), &in.shape, condition, arguments.items,
                             node->combiner, value);
    default:
        ingot_require_of_data(b, &in.shape, condition, node->message, node->arguments.count,
                              arguments.items + 1);
        return nullptr;
    }
}

static int by_id(const void *x, const void *y) {
    return (*(ingot_node *const *)x)->id - (*(ingot_node *const *)y)->id;
}

static void add_unseen(const batch *all, ingot_nodes *list, ingot_table *seen, ingot_nodes more) {
    for (int k = 0; k < more.count; k++) {
        ingot_node *node = more.items[k];
        if (node->region != all->body || ingot_table_get(seen, node)) continue;
        if (node->bodies[0]) refuse(all->b, "hold a loop or a branch");
        ingot_table_put(all->b->scratch, seen, node, node);
        INGOT_PUSH(all->b->scratch, *list, node);
    }
}

/* The body's nodes that its checks and results need, in the order that they were built. */
static ingot_nodes needed_nodes(const batch *all) {
    ingot_nodes list = {};
    ingot_table seen = {};
    add_unseen(all, &list, &seen, all->body->effects);
    add_unseen(all, &list, &seen, all->body->results);
    for (int k = 0; k < list.count; k++)
        add_unseen(all, &list, &seen, ingot_operands_of(all->b, list.items[k]));
    if (list.count) qsort(list.items, (size_t)list.count, sizeof(ingot_node *), by_id);
    return list;
}

ingot_nodes ingot_end_batch(ingot_builder *b, ingot_region *body, ingot_expr *trips) {
    b->region = body->parent;
    batch all = {b, body, trips};
    ingot_location here = b->session->at;
    ingot_nodes nodes = needed_nodes(&all), results = {};
    for (int k = 0; k < nodes.count; k++) {
        ingot_node *node = nodes.items[k];
        ingot_nodes operands = ingot_operands_of(b, node);
        bool is_counter = node->primitive == INGOT_STATE, varies = is_counter;
        for (int j = 0; j < operands.count; j++)
            varies |= ingot_table_get(&all.varying, operands.items[j]) != nullptr;
        if (varies) ingot_table_put(b->scratch, &all.varying, node, node);
        b->session->at = node->location;
        if (!is_counter) ingot_table_put(b->scratch, &all.lifted, node, lift_node(&all, node, varies));
    }
    b->session->at = here;
    for (int k = 0; k < body->results.count; k++)
        INGOT_PUSH(b->session, results, stack_of(&all, body->results.items[k], true));
    return results;
}
