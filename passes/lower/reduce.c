/* Reductions. Vectors run across the results, which then stay in registers for the whole fold; or along the
 * fold, which ends by combining their lanes. Short folds of the second kind go several results at a time, so
 * that they share that ending and their finish is a vector too. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/bypass.h"
#include "passes/lower/totals.h"

enum {
    SHORT_FOLD = 256, /* elements */
    PARTED_RESULTS = 64,
    SMALL_VALUE = 16,  /* operations that are worth copying for each accumulator */
    COMBINING_COST = 8 /* of a vector's lanes */
};

void ingot_store_results(ingot_lowering *l, const ingot_nest *nest, ingot_expr *index, ingot_expr *total,
                         ingot_expr *mask) {
    ingot_builder *b = l->b;
    ingot_expr *var = nest->rank ? nest->vars[0] : nullptr, *total_var = ingot_total(b, total->type);
    ingot_expr *finish = ingot_vectorize_pair(b, nest->finish, (ingot_expr *[]){total_var, var},
                                              (ingot_expr *[]){total, index}, mask);
    ingot_put_result(l, nest, ingot_vectorize(b, nest->offset, var, index), finish, mask);
}

/* ---- Across the results ---- */

static void fold_across(ingot_lowering *l, const ingot_tile *tile, void *context) {
    const ingot_nest *nest = context;
    ingot_fold f = {.count = tile->count, .across = tile, .lanes = 1, .unroll = 1};
    for (int k = 0; k < tile->count; k++)
        f.results[k] = ingot_lanes_from(l->b, tile->first[k], tile->lanes);
    ingot_expr *totals[INGOT_MAX_TOTALS];
    ingot_prefetch_around_fold(l, nest, tile);
    ingot_run_fold(l, &f, *nest, tile->lanes, totals);
    int k = 0, in_line = INGOT_CACHE_LINE / ingot_type_bytes(nest->finish->type) / tile->lanes;
    if (nest->bypasses_caches && in_line > 1)
        for (; k + in_line <= tile->count - (tile->repeated != nullptr); k += in_line)
            ingot_store_results(l, nest, ingot_lanes_from(l->b, tile->first[k], in_line * tile->lanes),
                                ingot_join_vectors(l->b, totals + k, in_line, tile->lanes), nullptr);
    for (; k < tile->count; k++)
        ingot_store_results(l, nest, f.results[k], totals[k], tile->mask);
}

/* ---- Along the fold ---- */

/* The nest of one result, if it has any more. */
static ingot_nest pick_result(ingot_lowering *l, ingot_nest nest, ingot_expr *index) {
    if (!nest.rank) return nest;
    ingot_expr *var = nest.vars[0];
    ingot_remove_loop(&nest, 0);
    ingot_prefetch_rows(l, &nest, var, index, INGOT_NO_COLUMNS);
    ingot_replace_in_nest(l->b, &nest, var, index);
    return nest;
}

static void fold_one(ingot_lowering *l, ingot_nest nest, ingot_expr *index) {
    nest = pick_result(l, nest, index);
    ingot_store_results(l, &nest, nullptr, ingot_fold_nest(l, &nest), nullptr);
}

static void fold_along(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = context;
    if (tile->lanes == 1) {
        fold_one(l, *nest, tile->first[0]);
        return;
    }
    ingot_fold f = {.count = tile->lanes, .lanes = tile->lanes, .unroll = 1};
    ingot_nest inner = *nest;
    ingot_remove_loop(&inner, 0);
    for (int r = 0; r < f.count; r++) {
        f.results[r] = ingot_plus(b, tile->first[0], r);
        ingot_prefetch_rows(l, &inner, nest->vars[0], f.results[r], INGOT_NO_COLUMNS);
    }
    ingot_expr *totals[INGOT_MAX_TOTALS];
    ingot_run_fold(l, &f, *nest, f.lanes, totals);
    for (int size = 1; size < f.count; size *= 2)
        for (int r = 0; r < f.count; r += 2 * size) {
            totals[r] = ingot_splat(b, totals[r], f.lanes);
            totals[r + size] = ingot_splat(b, totals[r + size], f.lanes);
            ingot_exchange_lanes(b, &totals[r], &totals[r + size], size);
            totals[r] = ingot_combine(b, nest->combiner, totals[r], totals[r + size]);
        }
    ingot_store_results(l, nest, ingot_lanes_from(b, tile->first[0], f.count), totals[0], nullptr);
}

/* How many results could share the combining of their lanes, and their finish. */
static int results_in_vector(ingot_lowering *l, const ingot_nest *nest, ingot_vector_fit along) {
    if (ingot_is_count(l->b, nest) || ingot_is_pair(nest->value->type) || ingot_is_pair(nest->finish->type) ||
        ingot_has_op(l->b, nest->finish, INGOT_CASES) || ingot_has_op(l->b, nest->finish, INGOT_CALL))
        return 1;
    int count = along.lanes < INGOT_ACCUMULATORS ? along.lanes : INGOT_ACCUMULATORS;
    return nest->extents[0]->max >= count ? count : 1;
}

/* Whether that many are best folded side by side. */
static bool folds_together(ingot_lowering *l, const ingot_nest *nest, ingot_vector_fit along) {
    const ingot_expr *extent = nest->extents[nest->depth - 1];
    bool shares_operand = false;
    for (int k = 0; nest->value->op == INGOT_MUL && k < 2; k++)
        shares_operand |= nest->value->operands[k]->op == INGOT_READ &&
                          !ingot_uses(nest->value->operands[k], nest->vars[0]);
    bool is_short = extent->max <= (shares_operand ? INGOT_LONG_SUM * along.lanes : SHORT_FOLD);
    return nest->depth == 2 && ingot_is_constant(extent) && is_short && along.cost <= SMALL_VALUE &&
           !along.scattered && along.registers == 1 && !ingot_has_op(l->b, nest->value, INGOT_CASES) &&
           !ingot_has_op(l->b, nest->value, INGOT_CALL);
}

/* As in a map, rows of one vector and of two get loops of their own. So do sums that need no blocks. */
static void store_parts(ingot_lowering *l, const ingot_nest *nest, ingot_fold f, int lanes,
                        ingot_expr *parts) {
    ingot_nest versions[2];
    ingot_scope scope = {};
    int64_t limits[] = {ingot_sums_floats(nest) ? SHORT_FOLD : 0, 2 * (int64_t)f.lanes, f.lanes - !f.masks};
    bool has_versions = nest->depth == 2 && ingot_expr_cost(l->b, nest->value) <= SMALL_VALUE;
    for (size_t k = 0; k < INGOT_COUNT_OF(limits) && has_versions && !scope.statement; k++)
        if (limits[k]) scope = ingot_open_versions(l, nest, 1, limits[k], INGOT_NO_FLOW, versions);
    if (nest->depth == 2 && nest->extents[1]->max <= SHORT_FOLD) f.unroll = 1; /* the rows overlap instead */
    if (scope.statement) {
        store_parts(l, &versions[0], f, lanes, parts);
        ingot_open_else(l, &scope, INGOT_NO_FLOW);
        store_parts(l, &versions[1], f, lanes, parts);
    } else {
        scope = ingot_open_loop(l, nest->extents[0], INGOT_NO_FLOW);
        ingot_nest one = pick_result(l, *nest, scope.counter);
        ingot_expr *place = ingot_lanes_from(l->b, ingot_times(l->b, scope.counter, lanes), lanes);
        ingot_put(l, parts, place, ingot_fold_to_lanes(l, &one, f, lanes), nullptr);
    }
    ingot_close(l, &scope, INGOT_NO_FLOW);
}

/* Otherwise each is folded alone to `lanes` parts. The parts of a block of them are then folded side by side,
 * or if each has only one, finished as a map. */
static void fold_in_two_steps(ingot_lowering *l, ingot_nest nest, ingot_vector_fit along, int lanes) {
    ingot_builder *b = l->b;
    ingot_type type = nest.value->type;
    ingot_expr *parts = ingot_reserve_local(l, type, ingot_index(b, (int64_t)PARTED_RESULTS * lanes));
    ingot_scope block = ingot_enter_blocks(l, &nest, 0, PARTED_RESULTS, INGOT_NO_FLOW);
    store_parts(l, &nest, ingot_plan_fold(b, &nest, along), lanes, parts);

    nest.depth = 1;
    for (int k = 0; k < INGOT_MAX_STREAMS; k++)
        nest.ahead[k] = nullptr;
    ingot_expr *part =
        lanes > 1 ? ingot_insert_loop(b, &nest, 1, ingot_index(b, lanes), false) : ingot_index(b, 0);
    nest.value = ingot_get(b, type, ingot_let(l, parts), ingot_index_add(b, part, lanes, nest.vars[0]));
    if (lanes > 1) {
        ingot_for_each_tile(l, nest.extents[0],
                            &(ingot_tiling){lanes, 1, .body = fold_along, .context = &nest});
    } else {
        nest.finish = ingot_vectorize(b, nest.finish, ingot_total(b, type), nest.value);
        nest.value = nullptr;
        ingot_lower_nest(l, nest);
    }
    ingot_close(l, &block, INGOT_NO_FLOW);
}

/* The time for each element, if `lanes` of them go together. */
static double time_in_vectors(ingot_vector_fit fit, int cost, double extra) {
    return (cost * (double)fit.registers + extra) / fit.lanes +
           (fit.lanes > 1 ? fit.scattered + fit.spread / (double)fit.lanes : 0);
}

void ingot_lower_reduction(ingot_lowering *l, const ingot_nest *nest) {
    if (!nest->rank) {
        fold_one(l, *nest, nullptr);
        return;
    }
    ingot_vector_fit along = ingot_fit_along(l, *nest), across = {1, 1};
    if (!ingot_extents_use(nest, nest->vars[0])) across = ingot_fit_vectors(l, nest, 0);
    int cost = 1 + ingot_expr_cost(l->b, nest->value);
    double steps = ingot_fold_steps(nest);
    ingot_tiling tiling = {1, 1, .body = fold_along, .context = (void *)nest};
    if (across.lanes > 1 && time_in_vectors(across, cost, 0) <=
                                time_in_vectors(along, cost, COMBINING_COST * along.lanes / steps)) {
        bool is_large =
            across.cost > SMALL_VALUE || across.scattered || across.spread || ingot_is_small_window(l, nest);
        int registers = is_large ? 2 : nest->is_border ? INGOT_ACCUMULATORS / 2 : INGOT_ACCUMULATORS;
        /* Each tile walks the fold anew, so a row of known width takes all the registers that it can. */
        if (registers == INGOT_ACCUMULATORS && ingot_is_constant(nest->extents[0]))
            registers = l->target->vector_registers / 2;
        tiling.lanes = across.lanes;
        tiling.unroll = (registers + across.registers - 1) / across.registers;
        tiling.most = tiling.unroll * 3 / 2 < INGOT_MAX_CHUNKS ? tiling.unroll * 3 / 2 : INGOT_MAX_CHUNKS;
        tiling.body = fold_across;
        tiling.narrows = across.lanes >= INGOT_MANY_LANES;
        tiling.masks = ingot_mask_pays(l, across, across.cost * steps);
        tiling.repeats = true;
    } else if (along.lanes > 1) {
        int count = results_in_vector(l, nest, along);
        if (folds_together(l, nest, along)) {
            tiling.lanes = count;
        } else if (nest->extents[0]->max >= INGOT_ACCUMULATORS && steps <= SHORT_FOLD) {
            fold_in_two_steps(l, *nest, along, nest->value->type == INGOT_BOOL ? 1 : count);
            return;
        }
    }
    ingot_for_each_tile(l, nest->extents[0], &tiling);
}
