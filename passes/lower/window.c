/* Folds over windows, such as pools and depthwise convolutions. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"

enum { MAX_TAPS = 9, MAX_TAP_COST = 4, MOST_PLACES = 8 };

/* ---- Padding ---- */

/* The bound of a box on one axis, while the boxes are those of an earlier axis, before the interior on this
 * one, after it, or those of a later axis. */
static ingot_expr *pick(ingot_builder *b, ingot_expr *turn, ingot_expr *earlier, ingot_expr *before,
                        ingot_expr *after, ingot_expr *later) {
    ingot_expr *bounds[] = {earlier, before, after}, *bound = later;
    for (int k = 2; k >= 0; k--)
        bound = ingot_select(b, ingot_lt(b, turn, ingot_index(b, k)), bounds[k], bound);
    return bound;
}

/* Most places of a window lie wholly inside what it reads, and get code with no conditions. The others are
 * the boxes before and after those on each axis, which share one copy of the code. */
bool ingot_lower_padded_window(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_rows rows;
    ingot_nest inside, border = *nest;
    if (!nest->value || nest->is_border || !ingot_find_interior(l, nest, &rows, &inside)) return false;
    for (int loop = 0; loop < rows.rank; loop++)
        ingot_narrow_loop(b, &inside, loop, rows.first[loop], rows.length[loop]);
    ingot_lower_nest(l, inside);

    ingot_scope box = ingot_open_loop(l, ingot_index(b, 2 * (int64_t)rows.rank), INGOT_NO_FLOW);
    for (int loop = 0; loop < rows.rank; loop++) {
        ingot_expr *extent = nest->extents[loop], *zero = ingot_index(b, 0);
        ingot_expr *turn = ingot_plus(b, box.counter, -2 * (int64_t)loop),
                   *end = ingot_add(b, rows.first[loop], rows.length[loop]);
        ingot_expr *first = pick(b, turn, zero, zero, end, rows.first[loop]);
        ingot_expr *length = ingot_sub(b, pick(b, turn, extent, rows.first[loop], extent, end), first);
        first = ingot_let_within(l, first, 0, extent->max);
        ingot_narrow_loop(b, &border, loop, first, ingot_let_within(l, length, 0, extent->max));
    }
    border.is_border = true;
    ingot_lower_nest(l, border);
    ingot_close(l, &box, INGOT_NO_FLOW);
    return true;
}

/* ---- Small windows ---- */

/* Such rows are no window. They are best taken whole, in a loop that fetches ahead. */
static bool picks_large_table(ingot_lowering *l, const ingot_nest *nest) {
    ingot_exprs exprs = ingot_nest_exprs(l->b, nest);
    for (int k = 0; k < exprs.count; k++) {
        ingot_expr *e = exprs.items[k];
        if (e->op != INGOT_READ || !ingot_is_large(l, ingot_buffer_at(l, e->operands[0]))) continue;
        for (int loop = nest->rank; loop < nest->depth; loop++)
            if (!ingot_slope(l->b, e->operands[1], nest->vars[loop]) &&
                ingot_has_op(l->b, e->operands[1], INGOT_READ))
                return true;
    }
    return false;
}

bool ingot_is_small_window(ingot_lowering *l, const ingot_nest *nest) {
    int64_t taps = 1;
    for (int loop = nest->rank; loop < nest->depth; loop++) {
        if (!ingot_is_constant(nest->extents[loop]) || nest->extents[loop]->integer > MAX_TAPS / taps)
            return false;
        taps *= nest->extents[loop]->integer;
        if (!taps) return false;
    }
    return l->optimize && ingot_expr_cost(l->b, nest->value) <= MAX_TAP_COST &&
           !ingot_has_op(l->b, nest->value, INGOT_CASES) && !picks_large_table(l, nest);
}

/* Whether neighbouring places, along the first loop, read some of the same vectors. */
static bool places_share_reads(ingot_builder *b, const ingot_nest *nest) {
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count; k++) {
        if (exprs.items[k]->op != INGOT_READ || !ingot_uses(exprs.items[k], nest->vars[1])) continue;
        ingot_expr *offset = exprs.items[k]->operands[1], *step = ingot_slope(b, offset, nest->vars[0]);
        for (int loop = nest->rank; step && loop < nest->depth; loop++)
            if (ingot_uses(offset, nest->vars[loop]) &&
                (ingot_is_int(step, 0) || step == ingot_slope(b, offset, nest->vars[loop])))
                return true;
    }
    return false;
}

typedef struct sliding {
    const ingot_nest *nest;
    const ingot_tile *columns, *places;
} sliding;

/* The nest's results stay free, and its other loops are the window's. */
static void fold_window(ingot_lowering *l, const sliding *s, ingot_nest window, ingot_flow totals) {
    ingot_builder *b = l->b;
    if (!window.depth) {
        for (int k = 0; k < totals.count; k++) {
            ingot_expr *index[] = {ingot_plus(b, s->places->first[0], k),
                                   ingot_lanes_from(b, s->columns->first[0], s->columns->lanes)};
            ingot_expr *value = ingot_vectorize_pair(b, window.value, s->nest->vars, index, s->columns->mask);
            totals.values[k] = ingot_accumulate(b, &window, totals.values[k], value);
        }
    } else if (ingot_is_small_window(l, &window)) {
        for (int64_t index = 0; index < window.extents[0]->integer; index++) {
            ingot_nest step = window;
            ingot_fix_loop(b, &step, 0, ingot_index(b, index));
            fold_window(l, s, step, totals);
        }
    } else {
        ingot_scope loop = ingot_enter_loop(l, &window, totals);
        fold_window(l, s, window, totals);
        ingot_close(l, &loop, totals);
    }
}

static void fold_places(ingot_lowering *l, const ingot_tile *places, void *context) {
    ingot_builder *b = l->b;
    sliding *s = context;
    s->places = places;
    ingot_nest window = *s->nest;
    ingot_remove_loop(&window, 0);
    ingot_remove_loop(&window, 0);
    ingot_expr *totals[MOST_PLACES];
    int lanes[MOST_PLACES];
    for (int k = 0; k < places->lanes; k++) {
        totals[k] = ingot_identity(b, window.combiner, window.value->type);
        lanes[k] = s->columns->lanes;
    }
    fold_window(l, s, window, (ingot_flow){places->lanes, totals, lanes});
    for (int k = 0; k < places->lanes; k++) {
        ingot_nest place = *s->nest;
        ingot_fix_loop(b, &place, 0, ingot_plus(b, places->first[0], k));
        ingot_store_results(l, &place, ingot_lanes_from(b, s->columns->first[0], lanes[k]), totals[k],
                            s->columns->mask);
    }
}

/* The totals of a window that is not unrolled are long chains, so more of them must overlap. */
static int places_together(ingot_lowering *l, const ingot_nest *nest) {
    return ingot_is_small_window(l, nest) ? MOST_PLACES / 2 : MOST_PLACES;
}

/* Whether the window is fixed, and at least its rows can be unrolled. */
static bool has_short_rows(ingot_lowering *l, ingot_nest nest) {
    if (nest.depth == nest.rank || ingot_fold_steps(&nest) > INGOT_MAX_WINDOW) return false;
    for (; nest.rank < nest.depth - 1; nest.rank++)
        if (!ingot_is_constant(nest.extents[nest.rank])) return false;
    return ingot_is_small_window(l, &nest);
}

static void slide_columns(ingot_lowering *l, const ingot_tile *columns, void *context) {
    sliding s = {context, columns};
    ingot_for_each_tile(l, s.nest->extents[0],
                        &(ingot_tiling){places_together(l, s.nest), 1, .body = fold_places, .context = &s});
}

/* One vector of columns at a time goes through all the places, so its weights stay in registers, and what
 * neighbouring places share is read once. */
bool ingot_lower_sliding_window(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    if (!nest->value || !has_short_rows(l, *nest)) return false;
    int places = places_together(l, nest);
    if (nest->extents[0]->max < places || !places_share_reads(b, nest)) return false;
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, 1);
    if (fit.lanes == 1 || fit.scattered || fit.spread) return false;
    ingot_nest versions[2];
    ingot_scope choice = ingot_open_versions(l, nest, 0, places - 1, INGOT_NO_FLOW, versions);
    if (choice.statement) {
        ingot_lower_nest(l, versions[0]);
        ingot_open_else(l, &choice, INGOT_NO_FLOW);
    }
    ingot_for_each_tile(l, nest->extents[1],
                        &(ingot_tiling){fit.lanes / fit.registers, 1, .body = slide_columns,
                                        .context = &versions[1], .masks = fit.can_mask});
    ingot_close(l, &choice, INGOT_NO_FLOW);
    return true;
}
