/* Scatters: a map fills the result, and then the updates are applied in order, whole rows in vectors. Threads
 * divide the result between them, and each picks out the updates to its part, so their order is kept. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"

enum {
    UNROLL = 4,
    SHORTEST_ROWS = 3,
    PICKED_AT_ONCE = 2048,
    CHECKED_AT_ONCE = 256,
    WIDE_ROW = 8, /* elements; picking out an update costs as much as applying a narrower one */
    MANY_ELEMENTS = 1 << 17
};

static const ingot_routine thread_count = {"ingot_rt_thread_count", .takes_worker = true};

/* The nest's `finish` is the element that is there now; it is a part so that it is prefetched. All of a tile
 * is read before any is stored, since a read that overlaps a recent store waits for it. */
static void update_tile(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = context;
    ingot_expr *var = nest->depth ? nest->vars[0] : nullptr, *values[INGOT_MAX_CHUNKS],
               *offsets[INGOT_MAX_CHUNKS];
    if (var) ingot_prefetch_streams(l, nest, var, tile);
    for (int k = 0; k < tile->count; k++) {
        ingot_expr *index = ingot_lanes_from(b, tile->first[k], tile->lanes);
        values[k] = ingot_vectorize_masked(b, nest->value, var, index, tile->mask);
        offsets[k] = ingot_vectorize(b, nest->offset, var, index);
        if (nest->combiner == INGOT_COMBINE_REPLACE) continue;
        ingot_type type = values[k]->type;
        ingot_expr *old =
            tile->mask
                ? ingot_let(l, ingot_read(b, type, ingot_let(l, nest->pointer), offsets[k], tile->mask))
                : ingot_get_now(l, type, nest->pointer, offsets[k]);
        values[k] = ingot_combine(b, nest->combiner, old, values[k]);
        if (tile->count == 1 && tile->repeated) values[k] = ingot_unless_repeated(b, tile, k, values[k], old);
    }
    for (int k = 0; k < tile->count; k++)
        ingot_put(l, nest->pointer, offsets[k], values[k], tile->mask);
}

static ingot_vector_fit fit_row(ingot_lowering *l, const ingot_nest *nest) {
    bool is_row = nest->depth == 1 && ingot_is_int(nest->condition, 1) &&
                  ingot_is_unit_slope(l->b, nest->offset, nest->vars[0]);
    return is_row ? ingot_fit_vectors(l, nest, 0) : (ingot_vector_fit){1};
}

static void apply_updates(ingot_lowering *l, ingot_nest nest);

/* What stays the same in the offsets moves to the pointer, which spares each update an addition. */
static void update_elements(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    ingot_expr *base = ingot_index(b, 0);
    for (int k = 0; k < ingot_term_count(nest.offset); k++) {
        ingot_term term = ingot_term_at(nest.offset, k);
        if (!ingot_expr_cost(b, term.product) && !ingot_uses(term.product, nest.vars[0]))
            base = ingot_index_add(b, base, term.factor, term.product);
    }
    ingot_expr *address = ingot_cast(b, INGOT_INDEX, nest.pointer);
    address = ingot_index_add(b, address, ingot_type_bytes(nest.value->type), base);
    nest.pointer = ingot_let(l, ingot_cast(b, INGOT_POINTER, address));
    nest.offset = ingot_sub(b, nest.offset, base);
    ingot_lower_scalar_row(l, &nest, nest.value, apply_updates);
}

/* A masked read waits for recent stores to the rows beside its own, so the shortest rows go as scalars. */
static void update_row(ingot_lowering *l, const ingot_nest *nest, ingot_vector_fit fit) {
    ingot_nest versions[2] = {*nest, *nest};
    ingot_scope choice = {};
    bool masks = ingot_mask_pays(l, fit, fit.cost);
    if (masks) choice = ingot_open_versions(l, nest, 0, SHORTEST_ROWS, INGOT_NO_FLOW, versions);
    if (choice.statement) {
        update_elements(l, versions[0]);
        ingot_open_else(l, &choice, INGOT_NO_FLOW);
    }
    ingot_for_each_tile(l, versions[1].extents[0],
                        &(ingot_tiling){fit.lanes, UNROLL, 2 * UNROLL, .body = update_tile,
                                        .context = &versions[1], .masks = masks, .masks_tail = masks});
    ingot_close(l, &choice, INGOT_NO_FLOW);
}

static void apply_updates(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    ingot_scope scope = {};
    ingot_vector_fit fit = fit_row(l, &nest);
    if (nest.depth <= 1 && !ingot_is_int(nest.condition, 1) && !ingot_uses_loops(&nest, 0, nest.condition)) {
        ingot_expr *has_row =
            nest.depth ? ingot_lt(b, ingot_index(b, 0), nest.extents[0]) : ingot_bool(b, true);
        scope =
            ingot_open_if(l, ingot_cases(b, has_row, nest.condition, ingot_bool(b, false)), INGOT_NO_FLOW);
        nest.condition = ingot_bool(b, true);
        apply_updates(l, nest);
    } else if (fit.lanes > 1) {
        update_row(l, &nest, fit);
    } else if (nest.depth == 1 && l->optimize) {
        update_elements(l, nest);
    } else if (nest.depth) {
        scope = ingot_enter_prefetching(l, &nest, INGOT_NO_COLUMNS, INGOT_NO_FLOW);
        apply_updates(l, nest);
    } else {
        update_tile(l, &(ingot_tile){1, 1}, &nest);
    }
    ingot_close(l, &scope, INGOT_NO_FLOW);
}

ingot_expr *ingot_scatter_share(ingot_lowering *l, const ingot_node *node) {
    ingot_builder *b = l->b;
    if (!l->optimize || !node->shape.rank || !node->domain.rank || node->shape.ragged_rank ||
        node->count->max < MANY_ELEMENTS)
        return nullptr;
    const ingot_expr *row = node->arguments.items[0];
    if (row->op != INGOT_CAST || row->operands[0]->op != INGOT_LOAD || row->var_count != 1 ||
        row->vars[0] != node->domain.at[0])
        return nullptr;
    if (ingot_dims_vary(&node->domain, 0)) return nullptr;
    ingot_expr *is_wide = ingot_le(b, ingot_index(b, WIDE_ROW), ingot_capped_count(l, &node->domain, 1));
    ingot_expr *cached = ingot_index(b, 4 * l->target->l2_bytes / ingot_type_bytes(node->dtype));
    ingot_expr *pays = ingot_or(b, is_wide, ingot_lt(b, cached, ingot_flatten_scalar(l, node->count)));
    pays = ingot_and(b, pays,
                     ingot_le(b, ingot_index(b, MANY_ELEMENTS), ingot_capped_count(l, &node->domain, 0)));
    if (ingot_is_int(pays, 0)) return nullptr;
    ingot_expr *one = ingot_index(b, 1),
               *threads = ingot_max(b, ingot_run(l, &thread_count, INGOT_INDEX, 0, nullptr), one);
    ingot_expr *rows = ingot_flatten_scalar(l, node->shape.dims[0]);
    return ingot_max(b, ingot_ceil_div(b, rows, ingot_select(b, pays, threads, one)), one);
}

/* The nest's `row` is the one that an update goes to. */
static void apply_own_updates(ingot_lowering *l, ingot_nest nest, const ingot_rows *rows) {
    ingot_builder *b = l->b;
    ingot_expr *zero = ingot_index(b, 0), *room = ingot_index(b, PICKED_AT_ONCE + INGOT_MAX_LANES);
    ingot_expr *list = ingot_reserve_local(l, INGOT_INT32, room);
    ingot_scope blocks = ingot_enter_blocks(l, &nest, 0, PICKED_AT_ONCE, INGOT_NO_FLOW);
    ingot_nest pick = {1, 1, {nest.vars[0]}, {nest.extents[0]}, .pointer = list};
    ingot_expr *is_later = ingot_le(b, rows->first[0], nest.row);
    pick.condition =
        ingot_and(b, is_later, ingot_lt(b, nest.row, ingot_add(b, rows->first[0], rows->length[0])));
    pick.value = ingot_cast(b, INGOT_INT32, nest.vars[0]);
    pick.offset = zero;
    pick.room = room;
    ingot_expr *count = ingot_compact_row(l, pick), *var = nest.vars[0];
    l->positions = (ingot_buffer){ingot_let(l, list), zero, count};
    ingot_remove_loop(&nest, 0);
    ingot_expr *position =
        ingot_get(b, INGOT_INT32, l->positions.pointer, ingot_insert_loop(b, &nest, 0, count, true));
    nest.row = nullptr;
    ingot_replace_in_nest(b, &nest, var, ingot_cast(b, INGOT_INDEX, position));
    apply_updates(l, nest);
    ingot_close(l, &blocks, INGOT_NO_FLOW);
}

/* For a nest over blocks and their updates, whose `row` is the index that the check has for each.
 * The ids of a few are checked at a time, which the updates before them have prefetched. */
static void apply_checked_updates(ingot_lowering *l, ingot_nest nest, ingot_node *check) {
    ingot_scope block = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    ingot_find_streams(l, &nest);
    ingot_scope few = ingot_enter_blocks(l, &nest, 0, CHECKED_AT_ONCE, INGOT_NO_FLOW);
    ingot_rows rows = {
        1, {ingot_vectorize(l->b, nest.row, nest.vars[0], ingot_index(l->b, 0))}, {nest.extents[0]}};
    ingot_lower_check(l, check, ingot_check_nest(l, check, &rows));
    apply_updates(l, nest);
    ingot_close(l, &few, INGOT_NO_FLOW);
    ingot_close(l, &block, INGOT_NO_FLOW);
}

void ingot_lower_scatter(ingot_lowering *l, ingot_node *node, const ingot_rows *rows, bool is_divided) {
    ingot_rewriter flattener;
    ingot_nest start = ingot_begin_nest(l, &node->shape, node->shape.rank, rows, &flattener);
    ingot_aim_nest(l, &start, node, ingot_rewrite(&flattener, node->offset));
    start.finish = ingot_rewrite(&flattener, node->finish);
    if (l->optimize) ingot_simplify_nest(l->b, &start, nullptr);
    ingot_lower_nest(l, start);

    ingot_nest nest =
        ingot_begin_nest(l, &node->domain, node->domain.rank, is_divided ? nullptr : rows, &flattener);
    ingot_expr *target[INGOT_MAX_AXES];
    for (int axis = 0; axis < node->shape.rank; axis++)
        target[axis] = ingot_rewrite(&flattener, node->arguments.items[axis]);
    ingot_aim_nest(l, &nest, node, ingot_flatten_at(l, node->offset, &node->shape, node->shape.rank, target));
    nest.value = ingot_rewrite(&flattener, node->value);
    nest.condition = ingot_rewrite(&flattener, node->condition);
    nest.finish = ingot_get(l->b, node->dtype, nest.pointer, nest.offset);
    ingot_node *guard = l->plan->of[node->id].kernel->guard;
    if (guard) {
        nest.row = ingot_rewrite(&flattener, ingot_uncut_index(l->b, &node->domain, guard->domain.dims[0]));
        apply_checked_updates(l, nest, guard);
        return;
    }
    if (l->optimize) ingot_simplify_nest(l->b, &nest, is_divided ? nest.vars[0] : nullptr);
    if (ingot_nest_is_empty(&nest)) return;
    ingot_find_streams(l, &nest);
    ingot_scope part = {};
    if (is_divided) {
        ingot_nest own = nest;
        own.row = target[0];
        part = ingot_open_if(l, ingot_lt(l->b, rows->length[0], ingot_flatten_scalar(l, node->shape.dims[0])),
                             INGOT_NO_FLOW);
        apply_own_updates(l, own, rows);
        ingot_open_else(l, &part, INGOT_NO_FLOW);
    }
    apply_updates(l, nest);
    ingot_close(l, &part, INGOT_NO_FLOW);
}
