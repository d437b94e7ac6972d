/* Reductions. Vectors run across the results, which then stay in registers for the whole fold; or along the
 * fold, which ends by combining their lanes. Short folds of the second kind go several results at a time, so
 * that they share that ending and their finish is a vector too. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"

enum {
    ACCUMULATORS = 8, /* enough to cover the latency of two adders */
    LONG_SUM = 4096,  /* additions to one float, beyond which rounding errors would pile up */
    SUM_BLOCK = 1024, /* so longer sums add up blocks of this many */
    SHORT_FOLD = 256, /* elements */
    PARTED_RESULTS = 64,
    SEARCHED_BLOCK = 128,
    SMALL_TEST = 4,
    SMALL_VALUE = 16,   /* operations that are worth copying for each accumulator */
    COMBINING_COST = 8, /* of a vector's lanes */
    MANY_LANES = 32,    /* a row that is too short for so many is still worth narrower vectors */
    MAX_TOTALS = INGOT_MAX_CHUNKS + 1
};

typedef struct fold {
    ingot_expr *result_var; /* NULL if there is one result */
    int count;              /* of results, or of vectors of them */
    ingot_expr *results[INGOT_MAX_CHUNKS];
    const ingot_tile *across; /* the results' vectors, if they are in any */
    int lanes, unroll;        /* along the last loop; each result has `unroll` totals */
    bool masks;               /* rows that are shorter than a vector */
    bool has_rest;            /* one more total, a scalar, takes them otherwise */
    bool counts;              /* the value is a bool as an integer, so that scalar takes whole vectors too */
    int total_lanes[MAX_TOTALS];
} fold;

static ingot_flow flow_of(const fold *f, ingot_expr **totals) {
    return (ingot_flow){f->count * f->unroll + f->has_rest, totals, f->total_lanes};
}

static void clear_totals(ingot_builder *b, const fold *f, const ingot_nest *nest, ingot_expr **totals) {
    for (int k = 0; k < flow_of(f, totals).count; k++)
        totals[k] = ingot_identity(b, nest->combiner, nest->value->type);
}

static bool is_count(ingot_builder *b, const ingot_nest *nest) {
    const ingot_expr *value = nest->value;
    return nest->combiner == INGOT_COMBINE_ADD && value->op == INGOT_CAST &&
           value->operands[0]->type == INGOT_BOOL && ingot_is_integer(value->type) &&
           !ingot_nest_has(b, nest, INGOT_CASES);
}

static bool may_repeat(const ingot_nest *nest) {
    return nest->combiner == INGOT_COMBINE_MAX || nest->combiner == INGOT_COMBINE_MIN;
}

ingot_expr *ingot_accumulate(ingot_builder *b, const ingot_nest *nest, ingot_expr *total, ingot_expr *value) {
    if (nest->combiner == INGOT_COMBINE_ADD && value->op == INGOT_MUL)
        return ingot_fma(b, value->operands[0], value->operands[1], total);
    ingot_expr *x = value->op == INGOT_SELECT && may_repeat(nest) ? value->operands[1] : NULL;
    if (x && ingot_is_float(x->type) &&
        value == ingot_skip_nan(b, nest->combiner, x)) /* as a comparison does by itself */
        return ingot_select(
            b, nest->combiner == INGOT_COMBINE_MAX ? ingot_lt(b, total, x) : ingot_lt(b, x, total), x, total);
    return ingot_combine(b, nest->combiner, total, value);
}

static void count_truths(ingot_builder *b, const ingot_nest *nest, const ingot_tile *tile,
                         ingot_expr **total) {
    ingot_expr *truth = ingot_cast(b, INGOT_BOOL, nest->value);
    if (is_count(b, nest)) truth = nest->value->operands[0];
    for (int k = 0; k < tile->count; k++) {
        ingot_expr *index = ingot_lanes_from(b, tile->first[k], tile->lanes);
        ingot_expr *mask = ingot_vectorize_masked(b, truth, nest->vars[0], index, tile->mask);
        mask = ingot_unless_repeated(b, tile, k, mask, ingot_bool(b, false));
        *total =
            ingot_add(b, *total,
                      ingot_cast(b, (*total)->type, ingot_count_lanes(b, ingot_splat(b, mask, tile->lanes))));
    }
}

typedef struct last_loop {
    const fold *fold;
    const ingot_nest *nest;
    ingot_expr **totals;
} last_loop;

/* A vector's lanes over and over, until there are `lanes` of them. */
static ingot_expr *repeat_lanes(ingot_builder *b, ingot_expr *x, int lanes) {
    int64_t sources[INGOT_MAX_LANES];
    for (int k = 0; k < lanes; k++)
        sources[k] = k % x->lanes;
    return x->lanes == 1 || x->lanes == lanes ? x : ingot_shuffle(b, x, x, lanes, sources);
}

static void fold_tile(ingot_lowering *l, const ingot_tile *tile, void *context) {
    const last_loop *loop = context;
    const fold *f = loop->fold;
    const ingot_nest *nest = loop->nest;
    if (f->count == 1) ingot_prefetch_streams(l, nest, nest->vars[0], tile);
    if (f->counts && tile->lanes > 1) {
        count_truths(l->b, nest, tile, &loop->totals[f->unroll]);
        return;
    }
    for (int r = 0; r < f->count; r++) {
        ingot_expr *value = ingot_vectorize(l->b, nest->value, f->result_var, f->results[r]);
        for (int k = 0; k < tile->count; k++) {
            ingot_expr **total = &loop->totals[tile->lanes == 1 ? f->unroll : r * f->unroll + k % f->unroll];
            ingot_expr *index = ingot_lanes_from(l->b, tile->first[k], tile->lanes);
            ingot_expr *lanes = ingot_vectorize_masked(l->b, value, nest->vars[0], index, tile->mask);
            ingot_expr *next = ingot_accumulate(l->b, nest, *total, repeat_lanes(l->b, lanes, f->lanes));
            *total =
                may_repeat(nest) && !tile->mask ? next : ingot_unless_repeated(l->b, tile, k, next, *total);
        }
    }
}

static void fold_loops(ingot_lowering *l, const fold *f, ingot_nest nest, ingot_expr **totals);

static bool sums_floats(const ingot_nest *nest) {
    return nest->combiner == INGOT_COMBINE_ADD && ingot_is_float(ingot_part_type(nest->value->type));
}

static bool fold_in_blocks(ingot_lowering *l, const fold *f, ingot_nest nest, ingot_expr **totals) {
    double inner = 1.0 / (f->lanes * f->unroll);
    for (int loop = 1; loop < nest.depth; loop++)
        inner *= (double)nest.extents[loop]->max;
    if (!sums_floats(&nest) || inner * (double)nest.extents[0]->max <= LONG_SUM ||
        (f->lanes > 1 && f->count > 1))
        return false;
    int64_t size = (int64_t)(SUM_BLOCK / inner);
    ingot_flow flow = flow_of(f, totals);
    ingot_scope loop =
        size > 1 ? ingot_enter_blocks(l, &nest, 0, size, flow) : ingot_enter_loop(l, &nest, flow);
    ingot_expr *partial[MAX_TOTALS];
    clear_totals(l->b, f, &nest, partial);
    fold_loops(l, f, nest, partial);
    for (int k = 0; k < flow.count; k++)
        totals[k] = ingot_add(l->b, totals[k], partial[k]);
    ingot_close(l, &loop, flow);
    return true;
}

static void unroll_first_loop(ingot_lowering *l, const fold *f, const ingot_nest *nest, ingot_expr **totals) {
    for (int64_t index = 0; index < nest->extents[0]->integer; index++) {
        ingot_nest step = *nest;
        ingot_fix_loop(l->b, &step, 0, ingot_index(l->b, index));
        fold_loops(l, f, step, totals);
    }
}

static void open_first_loop(ingot_lowering *l, const fold *f, ingot_nest nest, ingot_expr **totals) {
    ingot_nest whole = nest;
    ingot_flow flow = flow_of(f, totals);
    ingot_scope loop = ingot_enter_prefetching(l, &nest, (ingot_columns){f->result_var, f->across}, flow);
    if (f->across && !nest.depth && nest.fetches_next_task)
        ingot_prefetch_streams(l, &nest, f->result_var, f->across);
    else if (f->across && !nest.depth)
        ingot_prefetch_next_block(l, &whole, loop.counter, f->result_var, f->across);
    fold_loops(l, f, nest, totals);
    ingot_close(l, &loop, flow);
}

/* The least position at which something holds is in the first block where it does, so a quicker loop that
 * tests whole blocks cuts the fold to that one, or to what follows them all. */
static void skip_to_first_match(ingot_lowering *l, const fold *f, ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_expr *const *x = nest->value->operands, *var = nest->vars[0], *extent = nest->extents[0];
    if (nest->combiner != INGOT_COMBINE_MIN || nest->value->op != INGOT_SELECT || f->count > 1 ||
        ingot_expr_cost(b, x[0]) > SMALL_TEST || extent->max < 2 * SEARCHED_BLOCK ||
        x[2] != ingot_highest(b, x[2]->type) || x[1]->op != INGOT_CAST)
        return;
    ingot_expr *position = x[1]->operands[0];
    if (position->type != INGOT_INDEX || !ingot_is_integer(x[1]->type) || !ingot_fits(position, x[1]->type) ||
        !ingot_is_unit_slope(b, position, var))
        return;
    ingot_expr *size = ingot_index(b, SEARCHED_BLOCK), *first = ingot_index(b, 0);
    ingot_flow flow = {1, &first};
    ingot_scope loop = ingot_open_counting(l, ingot_div(b, extent, size), flow);
    ingot_expr *start = ingot_mul(b, loop.counter, size), *matches = ingot_bool(b, false);
    for (int k = 0; k < SEARCHED_BLOCK; k += f->lanes)
        matches =
            ingot_or(b, matches,
                     ingot_vectorize(b, x[0], var, ingot_lanes_from(b, ingot_plus(b, start, k), f->lanes)));
    loop.statement->condition = ingot_not(b, ingot_any_lane(b, matches));
    first = ingot_add(b, start, size);
    ingot_close(l, &loop, flow);
    first = ingot_let_within(l, first, 0, extent->max);
    ingot_narrow_loop(
        b, nest, 0, first,
        ingot_let_within(l, ingot_min(b, size, ingot_sub(b, extent, first)), 0, SEARCHED_BLOCK));
}

static void fold_loops(ingot_lowering *l, const fold *f, ingot_nest nest, ingot_expr **totals) {
    ingot_flow flow = flow_of(f, totals);
    ingot_nest pieces[2];
    if (!nest.depth) {
        for (int r = 0; r < f->count; r++)
            totals[r] =
                ingot_accumulate(l->b, &nest, totals[r],
                                 ingot_vectorize_masked(l->b, nest.value, f->result_var, f->results[r],
                                                        f->across ? f->across->mask : NULL));
    } else if (ingot_nest_is_empty(&nest)) {
        return;
    } else if (l->optimize && !nest.is_border && ingot_split_nest(l, &nest, 0, f->result_var, pieces)) {
        fold_loops(l, f, pieces[0], totals);
        fold_loops(l, f, pieces[1], totals);
    } else if (fold_in_blocks(l, f, nest, totals)) {
        return;
    } else if (nest.depth == 1 && f->lanes > 1) {
        skip_to_first_match(l, f, &nest);
        last_loop last = {f, &nest, totals};
        bool narrows = may_repeat(&nest) && f->lanes >= MANY_LANES;
        ingot_for_each_tile(l, nest.extents[0],
                            &(ingot_tiling){f->lanes, f->unroll, 2, flow, fold_tile, &last,
                                            .narrows = narrows, .masks = f->masks});
    } else if (f->lanes == 1 && ingot_is_small_window(l, &nest)) {
        unroll_first_loop(l, f, &nest, totals);
    } else {
        open_first_loop(l, f, nest, totals);
    }
}

/* Runs the nest's folding loops, and gives the totals. */
static void run_fold(ingot_lowering *l, fold *f, ingot_nest nest, int lanes, ingot_expr **out_totals) {
    nest.finish = nest.offset = NULL;
    if (nest.rank) {
        /* A new variable's extent is up to date, which prefetching relies on. */
        f->result_var = ingot_new_var(l->b, INGOT_INDEX, 1, nest.extents[0]);
        ingot_fix_loop(l->b, &nest, 0, f->result_var);
    }
    for (int k = 0; k < flow_of(f, out_totals).count; k++)
        f->total_lanes[k] = k < f->count * f->unroll ? lanes : 1;
    clear_totals(l->b, f, &nest, out_totals);
    fold_loops(l, f, nest, out_totals);
}

void ingot_store_results(ingot_lowering *l, const ingot_nest *nest, ingot_expr *index, ingot_expr *total,
                         ingot_expr *mask) {
    ingot_builder *b = l->b;
    ingot_expr *var = nest->rank ? nest->vars[0] : NULL, *total_var = ingot_total(b, total->type);
    ingot_expr *finish = ingot_vectorize_pair(b, nest->finish, (ingot_expr *[]){total_var, var},
                                              (ingot_expr *[]){total, index}, mask);
    ingot_put(l, nest->pointer, ingot_vectorize(b, nest->offset, var, index), finish, mask);
}

/* ---- Across the results ---- */

static void fold_across(ingot_lowering *l, const ingot_tile *tile, void *context) {
    fold f = {.count = tile->count, .across = tile, .lanes = 1, .unroll = 1};
    for (int k = 0; k < tile->count; k++)
        f.results[k] = ingot_lanes_from(l->b, tile->first[k], tile->lanes);
    ingot_expr *totals[MAX_TOTALS];
    run_fold(l, &f, *(const ingot_nest *)context, tile->lanes, totals);
    for (int k = 0; k < tile->count; k++)
        ingot_store_results(l, context, f.results[k], totals[k], tile->mask);
}

/* ---- Along the fold ---- */

static ingot_vector_fit fit_along(ingot_lowering *l, ingot_nest nest) {
    if (is_count(l->b, &nest)) nest.value = nest.value->operands[0];
    nest.finish = nest.offset = NULL;
    return nest.depth > nest.rank ? ingot_fit_vectors(l, &nest, nest.depth - 1) : (ingot_vector_fit){1, 1};
}

static fold plan_fold(ingot_builder *b, const ingot_nest *nest, ingot_vector_fit fit) {
    fold f = {
        .count = 1, .lanes = fit.lanes, .unroll = 1, .masks = fit.can_mask, .counts = is_count(b, nest)};
    f.has_rest = f.lanes > 1 && (f.counts || !f.masks);
    if (fit.lanes > 1 && !fit.scattered) {
        int registers = ACCUMULATORS / 2;
        double vectors = ingot_guess(nest->extents[nest->depth - 1]) / fit.lanes;
        while (2 * f.unroll * fit.registers <= registers && 4 * f.unroll <= vectors)
            f.unroll *= 2;
    }
    return f;
}

/* The total of a nest with no result loops, as `lanes` parts that are still to be combined. */
static ingot_expr *fold_to_lanes(ingot_lowering *l, const ingot_nest *nest, fold f, int lanes) {
    ingot_builder *b = l->b;
    ingot_expr *totals[MAX_TOTALS];
    run_fold(l, &f, *nest, f.counts ? 1 : f.lanes, totals);
    if (f.counts && f.has_rest) return totals[f.unroll];
    for (int half = f.unroll / 2; half; half /= 2)
        for (int k = 0; k < half; k++)
            totals[k] = ingot_combine(b, nest->combiner, totals[k], totals[k + half]);
    ingot_expr *total = totals[0];
    if (total->type == INGOT_BOOL && may_repeat(nest) && lanes == 1) {
        bool is_any = nest->combiner == INGOT_COMBINE_MAX;
        total = is_any ? ingot_any_lane(b, total) : ingot_not(b, ingot_any_lane(b, ingot_not(b, total)));
        f.lanes = 1;
    }
    for (int half = f.lanes / 2; half >= lanes; half /= 2) {
        ingot_expr *low = ingot_take_lanes(b, total, 0, half);
        total = ingot_combine(b, nest->combiner, low, ingot_take_lanes(b, total, half, half));
    }
    ingot_expr *nothing = ingot_identity(b, nest->combiner, total->type);
    if (!f.has_rest || totals[f.unroll] == nothing) return total;
    ingot_expr *is_first = ingot_eq(b, ingot_lanes_from(b, ingot_index(b, 0), lanes), ingot_index(b, 0));
    return ingot_combine(b, nest->combiner, total, ingot_select(b, is_first, totals[f.unroll], nothing));
}

ingot_expr *ingot_fold_nest(ingot_lowering *l, const ingot_nest *nest) {
    return fold_to_lanes(l, nest, plan_fold(l->b, nest, fit_along(l, *nest)), 1);
}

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
    ingot_store_results(l, &nest, NULL, ingot_fold_nest(l, &nest), NULL);
}

static void fold_along(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = context;
    if (tile->lanes == 1) {
        fold_one(l, *nest, tile->first[0]);
        return;
    }
    fold f = {.count = tile->lanes, .lanes = tile->lanes, .unroll = 1};
    ingot_nest inner = *nest;
    ingot_remove_loop(&inner, 0);
    for (int r = 0; r < f.count; r++) {
        f.results[r] = ingot_plus(b, tile->first[0], r);
        ingot_prefetch_rows(l, &inner, nest->vars[0], f.results[r], INGOT_NO_COLUMNS);
    }
    ingot_expr *totals[MAX_TOTALS];
    run_fold(l, &f, *nest, f.lanes, totals);
    for (int size = 1; size < f.count; size *= 2)
        for (int r = 0; r < f.count; r += 2 * size) {
            totals[r] = ingot_splat(b, totals[r], f.lanes);
            totals[r + size] = ingot_splat(b, totals[r + size], f.lanes);
            ingot_exchange_lanes(b, &totals[r], &totals[r + size], size);
            totals[r] = ingot_combine(b, nest->combiner, totals[r], totals[r + size]);
        }
    ingot_store_results(l, nest, ingot_lanes_from(b, tile->first[0], f.count), totals[0], NULL);
}

/* How many results could share the combining of their lanes, and their finish. */
static int results_in_vector(ingot_lowering *l, const ingot_nest *nest, ingot_vector_fit along) {
    if (is_count(l->b, nest) || ingot_is_pair(nest->value->type) || ingot_is_pair(nest->finish->type) ||
        ingot_has_op(l->b, nest->finish, INGOT_CASES) || ingot_has_op(l->b, nest->finish, INGOT_CALL))
        return 1;
    int count = along.lanes < ACCUMULATORS ? along.lanes : ACCUMULATORS;
    return nest->extents[0]->max >= count ? count : 1;
}

/* Whether that many are best folded side by side. */
static bool folds_together(ingot_lowering *l, const ingot_nest *nest, ingot_vector_fit along) {
    const ingot_expr *extent = nest->extents[nest->depth - 1];
    bool shares_operand = false;
    for (int k = 0; nest->value->op == INGOT_MUL && k < 2; k++)
        shares_operand |= nest->value->operands[k]->op == INGOT_READ &&
                          !ingot_uses(nest->value->operands[k], nest->vars[0]);
    bool is_short = extent->max <= (shares_operand ? LONG_SUM * along.lanes : SHORT_FOLD);
    return nest->depth == 2 && ingot_is_constant(extent) && is_short && along.cost <= SMALL_VALUE &&
           !along.scattered && along.registers == 1 && !ingot_has_op(l->b, nest->value, INGOT_CASES) &&
           !ingot_has_op(l->b, nest->value, INGOT_CALL);
}

/* As in a map, rows of one vector and of two get loops of their own. So do sums that need no blocks. */
static void store_parts(ingot_lowering *l, const ingot_nest *nest, fold f, int lanes, ingot_expr *parts) {
    ingot_nest versions[2];
    ingot_scope scope = {0};
    int64_t limits[] = {sums_floats(nest) ? SHORT_FOLD : 0, 2 * (int64_t)f.lanes, f.lanes - !f.masks};
    bool has_versions = nest->depth == 2 && ingot_expr_cost(l->b, nest->value) <= SMALL_VALUE;
    for (size_t k = 0; k < INGOT_COUNT_OF(limits) && has_versions && !scope.statement; k++)
        if (limits[k]) scope = ingot_open_versions(l, nest, 1, limits[k], versions);
    if (nest->depth == 2 && nest->extents[1]->max <= SHORT_FOLD) f.unroll = 1; /* the rows overlap instead */
    if (scope.statement) {
        store_parts(l, &versions[0], f, lanes, parts);
        ingot_open_else(l, &scope, INGOT_NO_FLOW);
        store_parts(l, &versions[1], f, lanes, parts);
    } else {
        scope = ingot_open_loop(l, nest->extents[0], INGOT_NO_FLOW);
        ingot_nest one = pick_result(l, *nest, scope.counter);
        ingot_expr *place = ingot_lanes_from(l->b, ingot_times(l->b, scope.counter, lanes), lanes);
        ingot_put(l, parts, place, fold_to_lanes(l, &one, f, lanes), NULL);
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
    store_parts(l, &nest, plan_fold(b, &nest, along), lanes, parts);

    nest.depth = 1;
    for (int k = 0; k < INGOT_MAX_STREAMS; k++)
        nest.ahead[k] = NULL;
    ingot_expr *part =
        lanes > 1 ? ingot_insert_loop(b, &nest, 1, ingot_index(b, lanes), false) : ingot_index(b, 0);
    nest.value = ingot_get(b, type, ingot_let(l, parts), ingot_index_add(b, part, lanes, nest.vars[0]));
    if (lanes > 1) {
        ingot_for_each_tile(l, nest.extents[0],
                            &(ingot_tiling){lanes, 1, .body = fold_along, .context = &nest});
    } else {
        nest.finish = ingot_vectorize(b, nest.finish, ingot_total(b, type), nest.value);
        nest.value = NULL;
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
        fold_one(l, *nest, NULL);
        return;
    }
    ingot_vector_fit along = fit_along(l, *nest), across = {1, 1};
    if (!ingot_extents_use(nest, nest->vars[0])) across = ingot_fit_vectors(l, nest, 0);
    int cost = 1 + ingot_expr_cost(l->b, nest->value);
    double steps = ingot_fold_steps(nest);
    ingot_tiling tiling = {1, 1, .body = fold_along, .context = (void *)nest};
    if (across.lanes > 1 && time_in_vectors(across, cost, 0) <=
                                time_in_vectors(along, cost, COMBINING_COST * along.lanes / steps)) {
        bool is_large =
            across.cost > SMALL_VALUE || across.scattered || across.spread || ingot_is_small_window(l, nest);
        int registers = is_large ? 2 : nest->is_border ? ACCUMULATORS / 2 : ACCUMULATORS;
        /* Each tile walks the fold anew, so a row of known width takes all the registers that it can. */
        if (registers == ACCUMULATORS && ingot_is_constant(nest->extents[0]))
            registers = l->target->vector_registers / 2;
        tiling.lanes = across.lanes;
        tiling.unroll = (registers + across.registers - 1) / across.registers;
        tiling.most = tiling.unroll * 3 / 2 < INGOT_MAX_CHUNKS ? tiling.unroll * 3 / 2 : INGOT_MAX_CHUNKS;
        tiling.body = fold_across;
        tiling.narrows = across.lanes >= MANY_LANES;
        tiling.masks = ingot_mask_pays(l, across, across.cost * steps);
        tiling.repeats = true;
    } else if (along.lanes > 1) {
        int count = results_in_vector(l, nest, along);
        if (folds_together(l, nest, along)) {
            tiling.lanes = count;
        } else if (nest->extents[0]->max >= ACCUMULATORS && steps <= SHORT_FOLD) {
            fold_in_two_steps(l, *nest, along, nest->value->type == INGOT_BOOL ? 1 : count);
            return;
        }
    }
    ingot_for_each_tile(l, nest->extents[0], &tiling);
}
