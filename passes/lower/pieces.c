/* Cuts a nest's loops where conditions on their indices change, so that the pieces have none. */
#include "ir/index.h"
#include "passes/lower/nest.h"

enum { MAX_CONDITION_WEIGHT = 1024 };

typedef struct search {
    ingot_lowering *l;
    const ingot_nest *nest;
    int loop;
    const ingot_expr *free;
} search;

/* Whether `e` can be evaluated before the loop: under a CASES no read is safe, and elsewhere those of row
 * splits and of single elements are. */
static bool is_safe_early(const search *s, ingot_expr *e, bool is_eager) {
    ingot_expr_set set = {};
    ingot_collect(s->l->b, &set, e);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *part = set.list.items[k];
        if (part->op == INGOT_CALL) return false;
        if (part->op != INGOT_READ) continue;
        const ingot_buffer *buffer = ingot_buffer_at(s->l, part->operands[0]);
        bool exists = buffer && part->operands[1]->min >= 0 && part->operands[1]->max < buffer->count->min;
        if (!exists && !(is_eager && part->type == INGOT_INDEX)) return false;
    }
    return true;
}

static bool is_moderate(const ingot_expr *e) {
    return e->min > INT64_MIN / 4 && e->max < INT64_MAX / 4;
}

static bool compares_indices(const ingot_expr *e) {
    return (e->op == INGOT_LT || e->op == INGOT_LE) && e->operands[0]->type == INGOT_INDEX &&
           is_moderate(e->operands[0]) && is_moderate(e->operands[1]);
}

/* What is negative just where such a comparison holds. */
static ingot_expr *excess_of(ingot_builder *b, const ingot_expr *comparison) {
    ingot_expr *difference = ingot_sub(b, comparison->operands[0], comparison->operands[1]);
    return ingot_plus(b, difference, -(comparison->op == INGOT_LE));
}

/* 0 unless it is a constant. */
static int64_t fixed_slope(ingot_builder *b, ingot_expr *e, const ingot_expr *var) {
    const ingot_expr *slope = ingot_slope(b, e, var);
    return slope && ingot_is_constant(slope) ? slope->integer : 0;
}

/* The index of a loop at which an excess with a fixed slope along it changes its sign. */
static ingot_expr *find_crossing(ingot_builder *b, const ingot_nest *nest, int loop, ingot_expr *excess) {
    int64_t slope = fixed_slope(b, excess, nest->vars[loop]);
    ingot_expr *rest = ingot_index_add(b, excess, -slope, nest->vars[loop]);
    ingot_expr *step = ingot_index(b, slope > 0 ? slope : -slope);
    ingot_expr *cut =
        slope > 0 ? ingot_ceil_div(b, ingot_neg(b, rest), step) : ingot_plus(b, ingot_div(b, rest, step), 1);
    return ingot_clamp(b, cut, ingot_index(b, 0), nest->extents[loop]);
}

/* A comparison in `condition` that changes once along the loop, and along no other that is left. */
static ingot_expr *find_boundary(const search *s, ingot_expr *condition, bool is_eager) {
    const ingot_expr *var = s->nest->vars[s->loop];
    if (!ingot_uses(condition, var)) return nullptr;
    ingot_expr *const *x = condition->operands;
    if (condition->op == INGOT_AND || condition->op == INGOT_OR || condition->op == INGOT_XOR) {
        ingot_expr *found = find_boundary(s, x[0], is_eager);
        return found ? found : find_boundary(s, x[1], is_eager);
    }
    if (!compares_indices(condition) || (s->free && ingot_uses(condition, s->free))) return nullptr;
    for (int loop = 0; loop < s->nest->depth; loop++)
        if (loop != s->loop && ingot_uses(condition, s->nest->vars[loop])) return nullptr;
    bool is_linear = fixed_slope(s->l->b, excess_of(s->l->b, condition), var);
    return is_linear && is_safe_early(s, condition, is_eager) ? condition : nullptr;
}

static ingot_expr *choose_boundary(const search *s) {
    ingot_exprs exprs = ingot_nest_exprs(s->l->b, s->nest);
    ingot_expr_set eager = {};
    for (int k = exprs.count - 1; k >= 0; k--) {
        ingot_expr *e = exprs.items[k];
        if (e->op != INGOT_CASES || e->operands[0]->weight > MAX_CONDITION_WEIGHT) continue;
        if (!eager.list.count) eager = ingot_eager_exprs(s->l->b, s->nest);
        ingot_expr *found = find_boundary(s, e->operands[0], ingot_table_get(&eager.members, e));
        if (found) return found;
    }
    return nullptr;
}

bool ingot_can_split_nest(ingot_lowering *l, const ingot_nest *nest, int loop) {
    return l->pieces_left > 0 && choose_boundary(&(search){l, nest, loop});
}

bool ingot_cuts_at_multiples(ingot_builder *b, const ingot_nest *nest, int loop, ingot_expr *unit) {
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count; k++) {
        if (!compares_indices(exprs.items[k])) continue;
        ingot_expr *excess = excess_of(b, exprs.items[k]);
        if (fixed_slope(b, excess, nest->vars[loop]) &&
            !ingot_is_int(ingot_mod(b, find_crossing(b, nest, loop, excess), unit), 0))
            return false;
    }
    return true;
}

bool ingot_split_nest(ingot_lowering *l, const ingot_nest *nest, int loop, const ingot_expr *free,
                      ingot_nest out_pieces[2]) {
    ingot_builder *b = l->b;
    ingot_expr *boundary = l->pieces_left > 0 ? choose_boundary(&(search){l, nest, loop, free}) : nullptr;
    if (!boundary) return false;
    l->pieces_left--;

    ingot_expr *extent = nest->extents[loop], *zero = ingot_index(b, 0), *excess = excess_of(b, boundary);
    int64_t slope = fixed_slope(b, excess, nest->vars[loop]);
    ingot_expr *cut = ingot_let_within(l, find_crossing(b, nest, loop, excess), 0, extent->max);
    for (int side = 0; side < 2; side++) {
        ingot_nest *piece = &out_pieces[side];
        *piece = *nest;
        ingot_replace_in_nest(b, piece, boundary, ingot_bool(b, (slope > 0) != side));
        ingot_narrow_loop(b, piece, loop, side ? cut : zero, side ? ingot_sub(b, extent, cut) : cut);
    }
    return true;
}

/* ---- Windows ---- */

typedef struct interior {
    ingot_lowering *l;
    const ingot_nest *nest;
    ingot_nest *inside;
    ingot_expr *first[INGOT_MAX_LOOPS], *end[INGOT_MAX_LOOPS];
    ingot_expr *exists; /* as far as the loops that are already open decide it */
} interior;

/* The most that an excess reaches in the fold, or null if that is not at one of its corners. */
static ingot_expr *most_in_fold(ingot_builder *b, const ingot_nest *nest, ingot_expr *excess) {
    for (int loop = nest->rank; loop < nest->depth; loop++) {
        if (!ingot_uses(excess, nest->vars[loop])) continue;
        int64_t slope = fixed_slope(b, excess, nest->vars[loop]);
        if (!slope || !ingot_is_constant(nest->extents[loop])) return nullptr;
        ingot_expr *corner = ingot_index(b, slope > 0 ? nest->extents[loop]->integer - 1 : 0);
        excess = ingot_substitute(b, excess, 1, &nest->vars[loop], &corner);
    }
    return excess;
}

static void shrink_interior(interior *in, ingot_expr *condition) {
    ingot_builder *b = in->l->b;
    const ingot_nest *nest = in->nest;
    for (int k = 0; condition->op == INGOT_AND && k < 2; k++)
        shrink_interior(in, condition->operands[k]);
    if (!compares_indices(condition) || !ingot_uses_loops(nest, nest->rank, condition) ||
        !is_safe_early(&(search){in->l}, condition, false))
        return;
    ingot_expr *excess = most_in_fold(b, nest, excess_of(b, condition));
    if (!excess) return;
    int loop = 0;
    while (loop < nest->rank && !ingot_uses(excess, nest->vars[loop]))
        loop++;
    if (loop == nest->rank) {
        in->exists = ingot_and(b, in->exists, ingot_lt(b, excess, ingot_index(b, 0)));
    } else {
        int64_t slope = fixed_slope(b, excess, nest->vars[loop]);
        if (!slope || ingot_uses_loops(nest, loop + 1, excess)) return;
        ingot_expr *cut = find_crossing(b, nest, loop, excess);
        if (slope > 0) in->end[loop] = ingot_min(b, in->end[loop], cut);
        if (slope < 0) in->first[loop] = ingot_max(b, in->first[loop], cut);
    }
    ingot_replace_in_nest(b, in->inside, condition, ingot_bool(b, true));
}

bool ingot_find_interior(ingot_lowering *l, const ingot_nest *nest, ingot_rows *out_rows,
                         ingot_nest *out_nest) {
    ingot_builder *b = l->b;
    ingot_expr *zero = ingot_index(b, 0);
    *out_nest = *nest;
    interior in = {l, nest, out_nest, .exists = ingot_bool(b, true)};
    for (int loop = 0; loop < nest->rank; loop++) {
        if (ingot_extents_use(nest, nest->vars[loop])) return false;
        in.first[loop] = zero;
        in.end[loop] = nest->extents[loop];
    }
    ingot_exprs exprs = ingot_eager_exprs(b, nest).list;
    for (int k = 0; k < exprs.count; k++)
        if (exprs.items[k]->op == INGOT_CASES && exprs.items[k]->operands[0]->weight <= MAX_CONDITION_WEIGHT)
            shrink_interior(&in, exprs.items[k]->operands[0]);
    out_rows->rank = 0;
    for (int loop = 0; loop < nest->rank; loop++) {
        ingot_expr *extent = nest->extents[loop], *first = in.first[loop];
        out_rows->first[loop] = zero;
        out_rows->length[loop] = extent;
        if (first == zero && in.end[loop] == extent) continue;
        ingot_expr *length = ingot_max(b, ingot_sub(b, in.end[loop], first), zero);
        out_rows->first[loop] = ingot_let_within(l, first, 0, extent->max);
        out_rows->length[loop] =
            ingot_let_within(l, ingot_select(b, in.exists, length, zero), 0, extent->max);
        out_rows->rank = loop + 1;
    }
    return out_rows->rank;
}
