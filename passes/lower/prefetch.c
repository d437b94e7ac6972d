/* Prefetches the rows that a gather or scatter will pick. The hardware cannot guess them, but the ids lie
 * ahead in memory, across the ends of bags too. */
#include "ir/index.h"
#include "passes/lower/schedules.h"

enum {
    LINES_IN_FLIGHT = 80, /* about a memory latency's worth */
    MAX_DISTANCE = 24,
    NEAR_TABLE = 8, /* times the second-level cache */
    MAX_LINES = 16  /* of one row; the hardware follows a longer one by itself */
};

/* The one read in `offset` that walks along `var`. Ids ahead may be unchecked, so nothing else that is read
 * may depend on it, unless it is from a list of positions that the kernel made itself. */
static ingot_expr *find_id(ingot_lowering *l, const ingot_nest *nest, ingot_expr *offset,
                           const ingot_expr *var) {
    ingot_builder *b = l->b;
    ingot_expr_set set = {0};
    ingot_collect(b, &set, offset);
    ingot_expr *id = NULL;
    for (int k = 0; k < set.list.count; k++) {
        ingot_expr *e = set.list.items[k];
        if (e->op == INGOT_CALL || e->op == INGOT_CASES) return NULL;
        if (e->op != INGOT_READ || (e->type == INGOT_INDEX && !id && !ingot_uses(e, var))) continue;
        if (id && id->operands[0] == l->positions.pointer) continue;
        ingot_expr *slope = ingot_slope(b, e->operands[1], var);
        if (id || e->type == INGOT_INDEX || !slope || !ingot_is_int(slope, 1) || ingot_uses_loops(nest, 0, e))
            return NULL;
        id = e;
    }
    return id;
}

typedef struct gather {
    ingot_expr *read, *id, *var, *index;
    ingot_nest inner; /* the loops that the row may lie along */
} gather;

static void prefetch_row(ingot_lowering *l, const gather *g) {
    ingot_builder *b = l->b;
    const ingot_buffer *table = ingot_buffer_at(l, g->read->operands[0]),
                       *ids = ingot_buffer_at(l, g->id->operands[0]);
    int bytes = ingot_type_bytes(g->read->type);
    if (!table || !ids || table->count->max <= l->target->l2_bytes / 2 / bytes) return;
    const ingot_node *stage = ingot_table_get(&l->warmed, table->node);
    if (stage && stage != l->stage) return;

    ingot_expr *offset = g->read->operands[1], *zero = ingot_index(b, 0);
    int64_t length = 0;
    for (int loop = 0; loop < g->inner.depth; loop++) {
        ingot_expr *slope = ingot_slope(b, offset, g->inner.vars[loop]);
        if (slope && ingot_is_int(slope, 1)) length = g->inner.extents[loop]->max;
        offset = ingot_substitute(b, offset, 1, &g->inner.vars[loop], &zero);
    }
    if (!length) return;
    ingot_table_put(b->session, &l->warmed, table->node, l->stage);
    int64_t span =
        length < MAX_LINES * INGOT_CACHE_LINE / bytes ? length * bytes : MAX_LINES * INGOT_CACHE_LINE;
    int64_t lines = (span + INGOT_CACHE_LINE - 1) / INGOT_CACHE_LINE;
    int64_t distance = LINES_IN_FLIGHT / lines < MAX_DISTANCE ? LINES_IN_FLIGHT / lines : MAX_DISTANCE;
    /* From the last-level cache, a short row's second line comes soon enough by itself. */
    if (lines == 2 && table->count->max <= NEAR_TABLE * (int64_t)l->target->l2_bytes / bytes) lines = 1;
    ingot_expr *place = ingot_plus(b, g->id->operands[1], distance);
    place = ingot_min(b, place, ingot_plus(b, ids->count, -1));
    ingot_expr *later = ingot_read(b, g->id->type, ids->pointer, place, NULL);
    offset = ingot_substitute(b, offset, 1, &g->id, &later);
    offset = ingot_let(l, ingot_times(b, ingot_substitute(b, offset, 1, &g->var, &g->index), bytes));
    for (int64_t line = 0; line < lines; line++)
        ingot_prefetch(l, table->pointer, ingot_plus(b, offset, line * INGOT_CACHE_LINE));
    /* Only our own memory is aligned, and then only if its rows are whole lines or divide one. */
    bool is_aligned = table->node->primitive != INGOT_INPUT &&
                      (span % INGOT_CACHE_LINE == 0 || INGOT_CACHE_LINE % span == 0);
    if (!is_aligned) ingot_prefetch(l, table->pointer, ingot_plus(b, offset, span - 1));
}

void ingot_prefetch_rows(ingot_lowering *l, const ingot_nest *nest, ingot_expr *var, ingot_expr *index,
                         ingot_expr *row_var) {
    if (!l->optimize) return;
    gather g = {.var = var, .index = index, .inner = *nest};
    if (row_var) {
        g.inner.vars[g.inner.depth] = row_var;
        g.inner.extents[g.inner.depth++] = row_var->extent;
    }
    ingot_exprs exprs = ingot_eager_exprs(l->b, nest).list;
    for (int k = 0; k < exprs.count; k++) {
        g.read = exprs.items[k];
        if (g.read->op != INGOT_READ || !ingot_uses(g.read, var)) continue;
        g.id = find_id(l, &g.inner, g.read->operands[1], var);
        if (g.id) prefetch_row(l, &g);
    }
}

ingot_scope ingot_enter_prefetching(ingot_lowering *l, ingot_nest *nest, ingot_expr *row_var,
                                    ingot_flow flow) {
    ingot_expr *var = nest->vars[0];
    ingot_scope scope = ingot_open_loop(l, nest->extents[0], flow);
    ingot_remove_loop(nest, 0);
    ingot_prefetch_rows(l, nest, var, scope.counter, row_var);
    ingot_replace_in_nest(l->b, nest, var, scope.counter);
    return scope;
}
