#include "passes/lower/totals.h"
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include <math.h>

enum {
    SUM_BLOCK = 1024, /* steps, of a sum that is longer than INGOT_LONG_SUM */
    SEARCHED_VECTORS = 4,
    MOST_SEARCHED = 128,
    SMALL_TEST = 4,
    GROUPED_STEPS = 4,
    MANY_STEPS = 64
};

static ingot_flow flow_of(const ingot_fold *f, ingot_expr **totals) {
    return (ingot_flow){f->count * f->unroll + f->has_rest, totals, f->total_lanes};
}

static void clear_totals(ingot_builder *b, const ingot_fold *f, const ingot_nest *nest, ingot_expr **totals) {
    for (int k = 0; k < flow_of(f, totals).count; k++)
        totals[k] = ingot_identity(b, nest->combiner, nest->value->type);
}

bool ingot_is_count(ingot_builder *b, const ingot_nest *nest) {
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
    ingot_expr *x = value->op == INGOT_SELECT && may_repeat(nest) ? value->operands[1] : nullptr;
    if (x && ingot_is_float(x->type) &&
        value == ingot_skip_nan(b, nest->combiner, x)) /* as a comparison does by itself */
        return ingot_select(
            b, nest->combiner == INGOT_COMBINE_MAX ? ingot_lt(b, total, x) : ingot_lt(b, x, total), x, total);
    return ingot_combine(b, nest->combiner, total, value);
}

static void count_truths(ingot_builder *b, const ingot_nest *nest, const ingot_tile *tile,
                         ingot_expr **total) {
    ingot_expr *truth = ingot_cast(b, INGOT_BOOL, nest->value);
    if (ingot_is_count(b, nest)) truth = nest->value->operands[0];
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
    const ingot_fold *fold;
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
    const ingot_fold *f = loop->fold;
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

static void fold_loops(ingot_lowering *l, const ingot_fold *f, ingot_nest nest, ingot_expr **totals);

bool ingot_sums_floats(const ingot_nest *nest) {
    return nest->combiner == INGOT_COMBINE_ADD && ingot_is_float(ingot_part_type(nest->value->type));
}

static bool fold_in_blocks(ingot_lowering *l, const ingot_fold *f, ingot_nest nest, ingot_expr **totals) {
    double inner = 1.0 / (f->lanes * f->unroll);
    for (int loop = 1; loop < nest.depth; loop++)
        inner *= (double)nest.extents[loop]->max;
    if (!ingot_sums_floats(&nest) || inner * (double)nest.extents[0]->max <= INGOT_LONG_SUM ||
        (f->lanes > 1 && f->count > 1))
        return false;
    int64_t size = (int64_t)(SUM_BLOCK / inner);
    ingot_flow flow = flow_of(f, totals);
    ingot_scope loop =
        size > 1 ? ingot_enter_blocks(l, &nest, 0, size, flow) : ingot_enter_loop(l, &nest, flow);
    ingot_expr *partial[INGOT_MAX_TOTALS];
    clear_totals(l->b, f, &nest, partial);
    fold_loops(l, f, nest, partial);
    for (int k = 0; k < flow.count; k++)
        totals[k] = ingot_add(l->b, totals[k], partial[k]);
    ingot_close(l, &loop, flow);
    return true;
}

static void unroll_first_loop(ingot_lowering *l, const ingot_fold *f, const ingot_nest *nest,
                              ingot_expr **totals) {
    for (int64_t index = 0; index < nest->extents[0]->integer; index++) {
        ingot_nest step = *nest;
        ingot_fix_loop(l->b, &step, 0, ingot_index(l->b, index));
        fold_loops(l, f, step, totals);
    }
}

static void open_first_loop(ingot_lowering *l, const ingot_fold *f, ingot_nest nest, ingot_expr **totals) {
    ingot_nest whole = nest;
    ingot_flow flow = flow_of(f, totals);
    ingot_scope loop = ingot_enter_prefetching(l, &nest, (ingot_columns){f->result_var, f->across}, flow);
    if (f->across && !nest.depth)
        ingot_prefetch_next_block(l, &whole, loop.counter, f->result_var, f->across);
    fold_loops(l, f, nest, totals);
    ingot_close(l, &loop, flow);
}

/* Whether a few totals would each wait for their last addition, down many rows that are read in order. */
static bool waits_for_totals(ingot_builder *b, const ingot_fold *f, const ingot_nest *nest) {
    if (!f->across || f->result_var->extent->max > 2 * f->across->lanes || nest->depth != 1 ||
        !ingot_sums_floats(nest) || nest->extents[0]->max < MANY_STEPS ||
        ingot_expr_cost(b, nest->value) > SMALL_TEST)
        return false;
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count; k++)
        if (exprs.items[k]->op == INGOT_READ && !ingot_slope(b, exprs.items[k]->operands[1], nest->vars[0]))
            return false;
    return true;
}

/* Adds up a few steps apart from the totals, and leaves the nest with those that remain. */
static void fold_groups_of_steps(ingot_lowering *l, const ingot_fold *f, ingot_nest *nest,
                                 ingot_expr **totals) {
    ingot_builder *b = l->b;
    ingot_expr *groups = ingot_div(b, nest->extents[0], ingot_index(b, GROUPED_STEPS)),
               *partial[INGOT_MAX_TOTALS];
    ingot_flow flow = flow_of(f, totals);
    ingot_scope loop = ingot_open_loop(l, groups, flow);
    ingot_nest group = *nest;
    ingot_narrow_loop(b, &group, 0, ingot_times(b, loop.counter, GROUPED_STEPS),
                      ingot_index(b, GROUPED_STEPS));
    clear_totals(b, f, nest, partial);
    unroll_first_loop(l, f, &group, partial);
    for (int k = 0; k < flow.count; k++)
        totals[k] = ingot_add(b, totals[k], partial[k]);
    ingot_close(l, &loop, flow);
    ingot_expr *done = ingot_times(b, groups, GROUPED_STEPS);
    ingot_narrow_loop(b, nest, 0, done,
                      ingot_let_within(l, ingot_sub(b, nest->extents[0], done), 0, GROUPED_STEPS - 1));
}

/* The least position at which something holds is in the first block where it does, so a quicker loop that
 * tests whole blocks cuts the fold to that one, or to what follows them all. */
static void skip_to_first_match(ingot_lowering *l, const ingot_fold *f, ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_expr *const *x = nest->value->operands, *var = nest->vars[0], *extent = nest->extents[0];
    int block = (int)fmin(SEARCHED_VECTORS * f->lanes, MOST_SEARCHED);
    if (nest->combiner != INGOT_COMBINE_MIN || nest->value->op != INGOT_SELECT || f->count > 1 ||
        ingot_expr_cost(b, x[0]) > SMALL_TEST || extent->max < 2 * block ||
        x[2] != ingot_highest(b, x[2]->type) || x[1]->op != INGOT_CAST)
        return;
    ingot_expr *position = x[1]->operands[0];
    if (position->type != INGOT_INDEX || !ingot_is_integer(x[1]->type) || !ingot_fits(position, x[1]->type) ||
        !ingot_is_unit_slope(b, position, var))
        return;
    ingot_expr *size = ingot_index(b, block), *first = ingot_index(b, 0);
    ingot_flow flow = {1, &first};
    ingot_scope loop = ingot_open_counting(l, ingot_div(b, extent, size), flow);
    ingot_expr *start = ingot_mul(b, loop.counter, size), *matches = ingot_bool(b, false);
    for (int k = 0; k < block; k += f->lanes)
        matches =
            ingot_or(b, matches,
                     ingot_vectorize(b, x[0], var, ingot_lanes_from(b, ingot_plus(b, start, k), f->lanes)));
    loop.statement->condition = ingot_not(b, ingot_any_lane(b, matches));
    first = ingot_add(b, start, size);
    ingot_close(l, &loop, flow);
    first = ingot_let_within(l, first, 0, extent->max);
    ingot_narrow_loop(b, nest, 0, first,
                      ingot_let_within(l, ingot_min(b, size, ingot_sub(b, extent, first)), 0, block));
}

static void fold_tiles(ingot_lowering *l, const ingot_fold *f, const ingot_nest *nest, int unroll,
                       ingot_expr **totals) {
    last_loop last = {f, nest, totals};
    bool narrows = may_repeat(nest) && f->lanes >= INGOT_MANY_LANES;
    ingot_for_each_tile(l, nest->extents[0],
                        &(ingot_tiling){f->lanes, unroll, 2, flow_of(f, totals), fold_tile, &last,
                                        .narrows = narrows, .masks = f->masks});
}

static void fold_last_loop(ingot_lowering *l, const ingot_fold *f, ingot_nest nest, ingot_expr **totals) {
    ingot_flow flow = flow_of(f, totals);
    skip_to_first_match(l, f, &nest);
    bool may_cut_chain = !f->result_var && !f->counts;
    ingot_nest versions[2] = {nest, nest};
    ingot_scope choice = {}, blocks = {};
    if (may_cut_chain) choice = ingot_open_short_chain(l, &nest, flow, versions);
    if (choice.statement) {
        fold_tiles(l, f, &versions[0], 1, totals);
        ingot_open_else(l, &choice, flow);
    }
    if (may_cut_chain) blocks = ingot_enter_folded_chain(l, &versions[1], flow);
    fold_tiles(l, f, &versions[1], f->unroll, totals);
    ingot_close(l, &blocks, flow);
    ingot_close(l, &choice, flow);
}

static void fold_loops(ingot_lowering *l, const ingot_fold *f, ingot_nest nest, ingot_expr **totals) {
    ingot_nest pieces[2];
    if (!nest.depth) {
        for (int r = 0; r < f->count; r++)
            totals[r] =
                ingot_accumulate(l->b, &nest, totals[r],
                                 ingot_vectorize_masked(l->b, nest.value, f->result_var, f->results[r],
                                                        f->across ? f->across->mask : nullptr));
    } else if (ingot_nest_is_empty(&nest)) {
        return;
    } else if (l->optimize && !nest.is_border && ingot_split_nest(l, &nest, 0, f->result_var, pieces)) {
        fold_loops(l, f, pieces[0], totals);
        fold_loops(l, f, pieces[1], totals);
    } else if (fold_in_blocks(l, f, nest, totals)) {
        return;
    } else if (nest.depth == 1 && f->lanes > 1) {
        fold_last_loop(l, f, nest, totals);
    } else if (f->lanes == 1 && ingot_is_small_window(l, &nest)) {
        unroll_first_loop(l, f, &nest, totals);
    } else {
        if (waits_for_totals(l->b, f, &nest)) fold_groups_of_steps(l, f, &nest, totals);
        open_first_loop(l, f, nest, totals);
    }
}

void ingot_run_fold(ingot_lowering *l, ingot_fold *f, ingot_nest nest, int lanes, ingot_expr **out_totals) {
    nest.finish = nest.offset = nullptr;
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

ingot_expr *ingot_fold_to_lanes(ingot_lowering *l, const ingot_nest *nest, ingot_fold f, int lanes) {
    ingot_builder *b = l->b;
    ingot_expr *totals[INGOT_MAX_TOTALS];
    ingot_run_fold(l, &f, *nest, f.counts ? 1 : f.lanes, totals);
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

ingot_vector_fit ingot_fit_along(ingot_lowering *l, ingot_nest nest) {
    if (ingot_is_count(l->b, &nest)) nest.value = nest.value->operands[0];
    nest.finish = nest.offset = nullptr;
    return nest.depth > nest.rank ? ingot_fit_vectors(l, &nest, nest.depth - 1) : (ingot_vector_fit){1, 1};
}

ingot_fold ingot_plan_fold(ingot_builder *b, const ingot_nest *nest, ingot_vector_fit fit) {
    ingot_fold f = {.count = 1,
                    .lanes = fit.lanes,
                    .unroll = 1,
                    .masks = fit.can_mask,
                    .counts = ingot_is_count(b, nest)};
    f.has_rest = f.lanes > 1 && (f.counts || !f.masks);
    if (fit.lanes > 1 && !fit.scattered) {
        int registers = INGOT_ACCUMULATORS / 2;
        double vectors = ingot_guess(nest->extents[nest->depth - 1]) / fit.lanes;
        while (2 * f.unroll * fit.registers <= registers && 4 * f.unroll <= vectors)
            f.unroll *= 2;
    }
    return f;
}

ingot_expr *ingot_fold_nest(ingot_lowering *l, const ingot_nest *nest) {
    return ingot_fold_to_lanes(l, nest, ingot_plan_fold(l->b, nest, ingot_fit_along(l, *nest)), 1);
}
