/* Prefetches the rows that a gather or scatter will pick. The hardware cannot guess them, but the ids lie
 * ahead in memory, across the ends of bags too. */
#include "ir/index.h"
#include "passes/lower/schedules.h"

enum {
    NEAR_LINES_IN_FLIGHT = 64,
    IDS_AHEAD = 256,
    BAG_ID_BYTES = 16384, /* ahead: those of a task, and some more */
    FRACTION = 1 << 12,   /* of a byte, in which a step through a table is measured */
    MAX_DISTANCE = 48,
    MAX_STRIDE = 256, /* of ids */
    SHORT_LOOP = 1024,
    USUAL_LINES = 4, /* of a row whose length only the call knows */
    NEAR_TABLE = 8,  /* times the second-level cache */
    MAX_LINES = 16   /* of one row; the hardware follows a longer one by itself */
};

/* How far apart the ids lie that a loop takes, as those of one column do; 0 if it does not walk along them.
 */
static int64_t id_stride(ingot_builder *b, const ingot_expr *id, const ingot_expr *var) {
    const ingot_expr *slope = ingot_slope(b, id->operands[1], var);
    return slope && ingot_is_constant(slope) && slope->integer > 0 && slope->integer <= MAX_STRIDE
               ? slope->integer
               : 0;
}

/* The one read in `offset` that walks along `var`. Ids ahead may be unchecked, so nothing else that is read
 * may depend on it, unless it is from a list of positions that the kernel made itself. */
static ingot_expr *find_id(ingot_lowering *l, const ingot_nest *nest, ingot_expr *offset,
                           const ingot_expr *var) {
    ingot_builder *b = l->b;
    ingot_expr_set set = {};
    ingot_collect(b, &set, offset);
    ingot_expr *id = nullptr;
    for (int k = 0; k < set.list.count; k++) {
        ingot_expr *e = set.list.items[k];
        if (e->op == INGOT_CALL || e->op == INGOT_CASES) return nullptr;
        if (e->op != INGOT_READ || (e->type == INGOT_INDEX && !id && !ingot_uses(e, var))) continue;
        if (id && id->operands[0] == l->positions.pointer) continue;
        if (id || e->type == INGOT_INDEX || !id_stride(b, e, var) || ingot_uses_loops(nest, 0, e))
            return nullptr;
        id = e;
    }
    return id;
}

typedef struct gather {
    ingot_expr *read, *id, *var, *index;
    ingot_nest inner; /* the loops that the row may lie along */
    bool may_lack_ids;
} gather;

/* The most that a table may have, and be likely to stay in the last-level cache. */
static int64_t near_bytes(const ingot_lowering *l) {
    return NEAR_TABLE * (int64_t)l->target->l2_bytes;
}

static bool is_near(const ingot_lowering *l, const ingot_buffer *table) {
    return table->count->max <= near_bytes(l) / ingot_type_bytes(table->node->dtype);
}

/* Only our own memory is aligned, and then only if its rows are whole lines or divide one. */
static void prefetch_span(ingot_lowering *l, const ingot_buffer *table, ingot_expr *start, ingot_expr *span) {
    ingot_builder *b = l->b;
    ingot_expr *lines = ingot_ceil_div(b, span, ingot_index(b, INGOT_CACHE_LINE));
    if (!ingot_is_constant(span) && lines->max <= 2) {
        ingot_prefetch(l, table->pointer, start);
        if (lines->max > 1)
            ingot_prefetch(l, table->pointer, ingot_add(b, start, ingot_div(b, span, ingot_index(b, 2))));
    } else if (!ingot_is_constant(span)) {
        ingot_scope loop = ingot_open_loop(l, lines, INGOT_NO_FLOW);
        ingot_prefetch(l, table->pointer, ingot_index_add(b, start, INGOT_CACHE_LINE, loop.counter));
        ingot_close(l, &loop, INGOT_NO_FLOW);
    } else {
        /* From the last-level cache, a short row's second line comes soon enough by itself. */
        ingot_prefetch_run(l, table->pointer, start,
                           is_near(l, table) && lines->integer == 2 ? 1 : span->integer);
        bool is_even = span->integer % INGOT_CACHE_LINE == 0 || INGOT_CACHE_LINE % span->integer == 0;
        bool is_single = span->integer == ingot_type_bytes(table->node->dtype);
        if (is_single || (is_even && table->node->primitive != INGOT_INPUT)) return;
    }
    ingot_prefetch(l, table->pointer, ingot_plus(b, ingot_add(b, start, span), -1));
}

/* The place of an id some way ahead, but among the ids. In a short loop over a few of an input's, the last
 * step decides how far, so that no step has to compare. */
static ingot_expr *place_ahead(ingot_builder *b, const gather *g, int64_t distance, const ingot_buffer *ids) {
    ingot_expr *place = g->id->operands[1], *steps = g->index->op == INGOT_VAR ? g->index->extent : nullptr;
    int64_t stride = id_stride(b, g->id, g->var);
    if (!steps || steps->max > SHORT_LOOP || stride > 1 || !ids->node ||
        ids->node->primitive != INGOT_INPUT || !ids->node->shape.ragged_rank)
        return ingot_min(b, ingot_plus(b, place, distance * stride), ingot_plus(b, ids->count, -1));
    ingot_expr *end = ingot_substitute(b, place, 1, &g->var, &steps);
    return ingot_add(b, place, ingot_min(b, ingot_index(b, distance), ingot_sub(b, ids->count, end)));
}

static ingot_expr *place_of_id(ingot_builder *b, const gather *g) {
    return ingot_substitute(b, g->id->operands[1], 1, &g->var, &g->index);
}

/* Among so many misses the hardware falls behind the ids. A guard reads a task's bags in a moment, so the
 * task before fetches them as it goes. */
static void prefetch_ids(ingot_lowering *l, const gather *g) {
    bool has_guard = ingot_guards_bags(l->plan->of[l->stage->id].kernel);
    if (!has_guard && !ingot_is_large(l, ingot_buffer_at(l, g->id->operands[0]))) return;
    ingot_expr *bytes = ingot_times(l->b, place_of_id(l->b, g), ingot_type_bytes(g->id->type));
    int64_t ahead =
        has_guard ? BAG_ID_BYTES : IDS_AHEAD * id_stride(l->b, g->id, g->var) * ingot_type_bytes(g->id->type);
    ingot_prefetch(l, g->id->operands[0], ingot_plus(l->b, bytes, ahead));
}

/* Where each example of a batch picks many times from a small table of its own, the next example's table is
 * fetched in order, in step with the ids. Its rows would otherwise all miss at once. */
static void prefetch_next_table(ingot_lowering *l, const gather *g, const ingot_buffer *table,
                                const ingot_buffer *ids) {
    ingot_builder *b = l->b;
    const ingot_shape *shape = &table->node->shape;
    if (!ingot_is_large(l, table) || !ingot_is_large(l, ids) || shape->rank < 3 ||
        ids->node->shape.rank < 2 || shape->ragged_rank || ids->node->shape.ragged_rank ||
        !ingot_same_dims(shape, &ids->node->shape, 1))
        return;
    int bytes = ingot_type_bytes(g->read->type);
    ingot_expr *zero = ingot_index(b, 0), *most = ingot_index(b, near_bytes(l) / bytes);
    ingot_expr *size = ingot_capped_count(l, shape, 1),
               *own_bytes = ingot_times(b, ingot_min(b, size, most), bytes);
    ingot_expr *picks = ingot_max(b, ingot_capped_count(l, &ids->node->shape, 1), ingot_index(b, 1));
    ingot_expr *step = ingot_div(b, ingot_times(b, own_bytes, FRACTION), picks);
    ingot_expr *pays = ingot_and(b, ingot_le(b, size, most),
                                 ingot_le(b, step, ingot_index(b, (int64_t)INGOT_CACHE_LINE * FRACTION)));
    if (ingot_is_int(pays, 0)) return;
    step = ingot_let_in_setup(l, ingot_select(b, pays, step, zero));
    ingot_expr *done = ingot_div(b, ingot_mul(b, place_of_id(b, g), step), ingot_index(b, FRACTION));
    ingot_prefetch(l, table->pointer, ingot_add(b, done, ingot_let_in_setup(l, own_bytes)));
}

static void prefetch_row(ingot_lowering *l, const gather *g) {
    ingot_builder *b = l->b;
    const ingot_buffer *table = ingot_buffer_at(l, g->read->operands[0]),
                       *ids = ingot_buffer_at(l, g->id->operands[0]);
    int bytes = ingot_type_bytes(g->read->type);
    if (!table || !table->node || !ids || table->count->max <= l->target->l2_bytes / 2 / bytes) return;
    const ingot_node *stage = ingot_table_get(&l->warmed, table->node);
    if (stage && stage != l->stage) return;

    ingot_expr *offset = g->read->operands[1], *zero = ingot_index(b, 0), *length = zero;
    for (int loop = 0; loop < g->inner.depth; loop++) {
        ingot_expr *extent = g->inner.extents[loop];
        bool is_known = !ingot_uses(extent, g->var) && !ingot_uses_loops(&g->inner, 0, extent);
        if (is_known && ingot_is_unit_slope(b, offset, g->inner.vars[loop])) length = extent;
        offset = ingot_substitute(b, offset, 1, &g->inner.vars[loop], &zero);
    }
    /* The processor runs far enough ahead of a short step by itself, unless memory is sure to be slow. */
    if (length->max <= 0 && !g->inner.depth && table->count->min <= near_bytes(l) / bytes) return;
    if (length->max <= 0) length = ingot_index(b, 1);
    ingot_table_put(b->session, &l->warmed, table->node, l->stage);
    ingot_expr *span =
        ingot_times(b, ingot_min(b, length, ingot_index(b, MAX_LINES * INGOT_CACHE_LINE / bytes)), bytes);
    int64_t lines =
        ingot_is_constant(span) ? (span->integer + INGOT_CACHE_LINE - 1) / INGOT_CACHE_LINE : USUAL_LINES;
    int64_t distance = (is_near(l, table) ? NEAR_LINES_IN_FLIGHT : l->target->lines_ahead) / lines;
    if (distance > MAX_DISTANCE) distance = MAX_DISTANCE;
    ingot_scope has_ids = {};
    if (g->may_lack_ids && ids->count->min < 1)
        has_ids = ingot_open_if(l, ingot_lt(b, zero, ids->count), INGOT_NO_FLOW);
    ingot_expr *place = place_ahead(b, g, distance, ids);
    ingot_expr *later = ingot_read(b, g->id->type, ids->pointer, place, nullptr);
    ingot_expr *first_id = ingot_zero(b, g->id->type);
    if (!ingot_is_constant(ingot_substitute(b, offset, 1, &g->id, &first_id)))
        prefetch_next_table(l, g, table, ids);
    offset = ingot_substitute(b, offset, 1, &g->id, &later);
    prefetch_span(l, table,
                  ingot_let(l, ingot_times(b, ingot_substitute(b, offset, 1, &g->var, &g->index), bytes)),
                  span);
    ingot_close(l, &has_ids, INGOT_NO_FLOW);
}

void ingot_prefetch_rows(ingot_lowering *l, const ingot_nest *nest, ingot_expr *var, ingot_expr *index,
                         ingot_columns columns) {
    if (!l->optimize) return;
    gather g = {.var = var, .index = index, .inner = *nest};
    const ingot_tile *tile = columns.tile;
    if (columns.var) {
        if (!tile || tile->lanes == 1) return;
        g.inner.extents[g.inner.depth] = columns.var->extent;
        g.inner.vars[g.inner.depth++] = columns.var;
        /* A short row is best fetched whole, even if it takes two tiles; a long one, by the tile. */
        if (columns.var->extent->max > 2 * (int64_t)tile->count * tile->lanes)
            ingot_narrow_loop(l->b, &g.inner, nest->depth, tile->first[0],
                              ingot_index(l->b, (int64_t)tile->count * tile->lanes));
    }
    ingot_exprs exprs = ingot_eager_exprs(l->b, &g.inner).list;
    const ingot_expr *fetched_id = nullptr;
    for (int k = 0; k < exprs.count; k++) {
        g.read = exprs.items[k];
        if (g.read->op != INGOT_READ || !ingot_uses(g.read, var)) continue;
        g.id = find_id(l, &g.inner, g.read->operands[1], var);
        if (!g.id) continue;
        g.may_lack_ids = !ingot_is_safe_before(l->b, nest, 0, g.id);
        if (g.id != fetched_id) prefetch_ids(l, &g);
        fetched_id = g.id;
        prefetch_row(l, &g);
    }
}

ingot_scope ingot_enter_prefetching(ingot_lowering *l, ingot_nest *nest, ingot_columns columns,
                                    ingot_flow flow) {
    ingot_expr *var = nest->vars[0];
    ingot_scope scope = ingot_open_loop(l, nest->extents[0], flow);
    ingot_remove_loop(nest, 0);
    ingot_prefetch_rows(l, nest, var, scope.counter, columns);
    ingot_replace_in_nest(l->b, nest, var, scope.counter);
    nest->is_in_loop |= scope.statement != nullptr;
    return scope;
}
