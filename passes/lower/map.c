/* Walks the result loops of maps and reductions, and vectorises the last loop of a map. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/bypass.h"
#include "passes/lower/schedules.h"

/* Several registers at once hide the latency of a long chain of operations, even if some of them spill. */
enum { UNROLLED_REGISTERS = 4, SMALL_BODY = 4, HUGE_BODY = 200 };
enum { UNROLLED_STEPS = 8, SMALL_STEP = 8 };
enum { MANY_ROWS = 4, SPARED_PIECES = 20 /* for conditions, which gain more from them than widths do */ };

ingot_nest ingot_nest_of(ingot_lowering *l, ingot_node *node, const ingot_rows *rows,
                         ingot_fetch_share share) {
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &node->domain, node->shape.rank, rows, &flattener);
    ingot_aim_nest(l, &nest, node, ingot_rewrite(&flattener, node->offset));
    nest.finish = ingot_rewrite(&flattener, node->finish ? node->finish : node->value);
    if (node->finish) nest.value = ingot_rewrite(&flattener, node->value);
    if (!l->optimize) return nest;
    nest.bypasses_caches = node == l->bypassed;
    ingot_fetch_for_next_task(l, &nest, node, rows, &flattener, share);
    ingot_simplify_nest(l->b, &nest, nullptr);
    return nest;
}

static void store_tile(ingot_lowering *l, const ingot_tile *tile, void *context) {
    const ingot_nest *nest = context;
    ingot_prefetch_streams(l, nest, nest->vars[0], tile);
    for (int k = 0, count; k < tile->count; k += count) {
        /* Neighbours make one wide vector, whose registers' instructions then interleave. */
        int adjacent = tile->count - k - (tile->repeated != nullptr);
        for (count = 1; 2 * count <= adjacent && 2 * count * tile->lanes <= INGOT_MAX_LANES;)
            count *= 2;
        ingot_expr *index = ingot_lanes_from(l->b, tile->first[k], count * tile->lanes);
        ingot_expr *value = ingot_vectorize_masked(l->b, nest->finish, nest->vars[0], index, tile->mask);
        ingot_expr *offset = ingot_vectorize(l->b, nest->offset, nest->vars[0], index);
        ingot_put(l, nest->pointer, offset, value, tile->mask);
        for (int j = 0; j < INGOT_OTHER_RESULTS && nest->other_pointers[j]; j++) {
            value = ingot_vectorize_masked(l->b, nest->others[j], nest->vars[0], index, tile->mask);
            ingot_put(l, nest->other_pointers[j], offset, value, tile->mask);
        }
    }
}

void ingot_lower_scalar_row(ingot_lowering *l, const ingot_nest *nest, ingot_expr *value,
                            void (*lower_step)(ingot_lowering *, ingot_nest)) {
    ingot_builder *b = l->b;
    ingot_expr *extent = nest->extents[0], *done = ingot_index(b, 0);
    int unroll =
        ingot_expr_cost(b, value) <= SMALL_STEP && extent->max >= UNROLLED_STEPS ? UNROLLED_STEPS : 1;
    for (; unroll; unroll /= UNROLLED_STEPS) {
        ingot_expr *count = ingot_div(b, ingot_sub(b, extent, done), ingot_index(b, unroll));
        ingot_scope loop = ingot_open_loop(l, count, INGOT_NO_FLOW);
        ingot_expr *first = ingot_index_add(b, done, unroll, loop.counter);
        ingot_prefetch_streams(l, nest, nest->vars[0], &(ingot_tile){1, unroll, {first}});
        for (int k = 0; k < unroll; k++) {
            ingot_nest step = *nest;
            ingot_fix_loop(b, &step, 0, ingot_plus(b, first, k));
            lower_step(l, step);
        }
        ingot_close(l, &loop, INGOT_NO_FLOW);
        done = ingot_times(b, count, unroll);
    }
}

void ingot_lower_row(ingot_lowering *l, ingot_nest *nest) {
    if (nest->bypasses_caches) ingot_stream_lines(l, nest);
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, 0);
    if (fit.lanes == 1 && nest->ahead[0] && !nest->other_pointers[0] &&
        nest->extents[0]->max > INGOT_MAX_LANES) {
        ingot_lower_scalar_row(l, nest, nest->finish, ingot_lower_nest);
        return;
    }
    int registers = fit.cost > HUGE_BODY ? 1 : UNROLLED_REGISTERS;
    int unroll = fit.scattered || fit.registers >= registers ? 1 : registers / fit.registers;
    ingot_for_each_tile(l, nest->extents[0],
                        &(ingot_tiling){fit.lanes, unroll, 2, .body = store_tile, .context = nest,
                                        .narrows = fit.cost <= SMALL_BODY,
                                        .masks = ingot_mask_pays(l, fit, fit.cost), .repeats = true});
}

static bool lower_pieces(ingot_lowering *l, const ingot_nest *nest, int loop) {
    ingot_nest pieces[2];
    if (!ingot_split_nest(l, nest, loop, nullptr, pieces)) return false;
    for (int side = 0; side < 2; side++) {
        ingot_simplify_nest(l->b, &pieces[side], nullptr);
        if (nest->ahead[0]) ingot_find_streams(l, &pieces[side]); /* which the condition hid */
        ingot_lower_nest(l, pieces[side]);
    }
    return true;
}

/* Whether dims that only the call can tell apart are equal decides if the inner loops are contiguous. They
 * nearly always are, so that case gets code of its own. */
static bool lower_versions(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    ingot_expr_set strides = {};
    for (int k = 0; k < exprs.count; k++)
        for (int side = 0; exprs.items[k]->op == INGOT_READ && side < 2; side++) {
            int loop = (side ? nest->depth : nest->rank) - 1;
            if (loop >= 0)
                ingot_collect(b, &strides, ingot_slope(b, exprs.items[k]->operands[1], nest->vars[loop]));
        }
    ingot_nest equal = *nest;
    ingot_expr *all_equal = ingot_bool(b, true);
    for (int k = 0; k < strides.list.count; k++) {
        ingot_expr *e = strides.list.items[k];
        if (e->op != INGOT_STRIDE || e->var_count) continue;
        all_equal = ingot_and(b, all_equal, e->operands[0]);
        ingot_replace_in_nest(b, &equal, e, ingot_index(b, 1));
    }
    if (ingot_is_constant(all_equal)) return false;
    ingot_scope choice = ingot_open_if(l, all_equal, INGOT_NO_FLOW);
    ingot_simplify_nest(b, &equal, nullptr);
    ingot_lower_nest(l, equal);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    l->optimize = false;
    ingot_lower_nest(l, *nest);
    l->optimize = true;
    ingot_close(l, &choice, INGOT_NO_FLOW);
    return true;
}

/* Finding a short row's vectors takes longer than computing them. So where only the call knows the rows'
 * width, those of up to two cache lines get loops of their own. Without masks, narrower vectors follow in the
 * same way. */
static bool lower_widths(ingot_lowering *l, const ingot_nest *nest) {
    ingot_expr *width = nest->extents[1];
    if (ingot_is_constant(width) || nest->extents[0]->max < MANY_ROWS || nest->is_border ||
        l->pieces_left <= SPARED_PIECES || ingot_extents_use(nest, nest->vars[1]))
        return false;
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, 1);
    if (fit.lanes == 1 || fit.cost > SMALL_BODY || fit.scattered || fit.spread) return false;
    bool masks = ingot_mask_pays(l, fit, fit.cost * ingot_fold_steps(nest));
    int64_t limit = (int64_t)fit.lanes * (l->target->vector_bytes < INGOT_CACHE_LINE ? 4 : 2);
    while (limit > fit.lanes && limit >= width->max)
        limit /= 2;
    if (limit == fit.lanes && !masks) limit--;
    ingot_nest versions[2];
    ingot_scope choice = ingot_open_versions(l, nest, 1, limit, INGOT_NO_FLOW, versions);
    if (!choice.statement) return false;
    l->pieces_left--;
    ingot_lower_nest(l, versions[0]);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    ingot_lower_nest(l, versions[1]);
    ingot_close(l, &choice, INGOT_NO_FLOW);
    return true;
}

/* A condition on the rows kept them from being joined before the tasks were cut. Now they can be, in all but
 * the tasks that have a part of one long row. */
static bool lower_whole_rows(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_expr *stride = nest->value ? nullptr : ingot_slope(b, nest->offset, nest->vars[0]);
    if (!stride || stride->op != INGOT_SYMBOL || !ingot_uses(nest->finish, nest->vars[0])) return false;
    ingot_nest joined = *nest, part = *nest;
    ingot_narrow_loop(b, &joined, 1, ingot_index(b, 0), stride);
    ingot_simplify_nest(b, &joined, nullptr);
    if (joined.rank > 1) return false;
    ingot_scope choice = ingot_open_if(l, ingot_eq(b, nest->extents[1], stride), INGOT_NO_FLOW);
    ingot_lower_nest(l, joined);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    ingot_scope rows = ingot_enter_loop(l, &part, INGOT_NO_FLOW);
    ingot_lower_nest(l, part);
    ingot_close(l, &rows, INGOT_NO_FLOW);
    ingot_close(l, &choice, INGOT_NO_FLOW);
    return true;
}

/* Decides, once for all the rows of a nest, what would otherwise be decided in each. */
static bool lower_columns(ingot_lowering *l, const ingot_nest *nest) {
    if (ingot_uses(nest->extents[1], nest->vars[0])) return false;
    return ingot_lower_sliding_window(l, nest) || lower_whole_rows(l, nest) ||
           (!ingot_is_constant(nest->extents[1]) && lower_pieces(l, nest, 1)) || lower_widths(l, nest);
}

void ingot_lower_nest(ingot_lowering *l, ingot_nest nest) {
    if (nest.rank && ingot_nest_is_empty(&nest)) return;
    if (l->optimize && (lower_versions(l, &nest) || (nest.rank && lower_pieces(l, &nest, 0)) ||
                        ingot_lower_padded_window(l, &nest)))
        return;
    int across = l->optimize ? ingot_transposed_loop(l, &nest) : -1;
    if (l->optimize && ingot_can_interleave(l, &nest)) {
        ingot_lower_interleaved(l, &nest);
    } else if (across >= 0 && nest.rank == 2) {
        if (!lower_pieces(l, &nest, 1)) ingot_lower_transposition(l, nest);
    } else if (across == 0) {
        ingot_sink_loop(&nest, 0, nest.rank - 2);
        ingot_lower_nest(l, nest);
    } else if (l->optimize && ingot_lower_chain(l, nest)) {
        return;
    } else if (nest.rank > 1) {
        if (l->optimize && nest.rank == 2 && lower_columns(l, &nest)) return;
        ingot_scope loop = ingot_enter_prefetching(l, &nest, INGOT_NO_COLUMNS, INGOT_NO_FLOW);
        ingot_lower_nest(l, nest);
        ingot_close(l, &loop, INGOT_NO_FLOW);
    } else if (nest.value) {
        ingot_lower_reduction(l, &nest);
    } else if (nest.rank) {
        ingot_lower_row(l, &nest);
    } else {
        ingot_put(l, nest.pointer, nest.offset, nest.finish, nullptr);
    }
}
