/* Reshapes a nest's loops so that the inner ones are long, and free of divisions and conditions. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/lower/nest.h"

static bool nest_uses(const ingot_nest *nest, const ingot_expr *var) {
    for (int k = 0; k < INGOT_NEST_PARTS; k++)
        if (nest->parts[k] && ingot_uses(nest->parts[k], var)) return true;
    return ingot_extents_use(nest, var);
}

static bool divides(const ingot_expr *e, const ingot_expr *var) {
    return (e->op == INGOT_DIV || e->op == INGOT_MOD) && e->type == INGOT_INDEX && ingot_uses(e, var);
}

static int count_divisions(ingot_builder *b, const ingot_nest *nest, const ingot_expr *var) {
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    int count = 0;
    for (int k = 0; k < exprs.count; k++)
        count += divides(exprs.items[k], var);
    return count;
}

/* i => outer * d + inner, where i / d or i % d is taken and d divides the extent. */
static bool factor_loop(ingot_builder *b, ingot_nest *nest, int loop) {
    ingot_expr *var = nest->vars[loop], *extent = nest->extents[loop];
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count && nest->depth < INGOT_MAX_LOOPS - 1; k++) {
        if (!divides(exprs.items[k], var)) continue;
        ingot_expr *divisor = exprs.items[k]->operands[1];
        if (divisor->var_count || divisor == extent || !ingot_is_int(ingot_mod(b, extent, divisor), 0))
            continue;
        ingot_nest factored = *nest;
        ingot_expr *outer =
            ingot_insert_loop(b, &factored, loop, ingot_div(b, extent, divisor), loop < nest->rank);
        ingot_narrow_loop(b, &factored, loop + 1, ingot_mul(b, outer, divisor), divisor);
        if (count_divisions(b, &factored, factored.vars[loop + 1]) >= count_divisions(b, nest, var)) continue;
        *nest = factored;
        return true;
    }
    return false;
}

/* A p for which p(var + 1) - p(var) is `length`, or NULL. For rows cut by splits, it is their start. */
static ingot_expr *running_total(ingot_builder *b, ingot_expr *length, ingot_expr *var) {
    ingot_expr *total = ingot_times(b, var, ingot_constant_term(length));
    for (int k = 0; k < ingot_term_count(length); k++) {
        ingot_term term = ingot_term_at(length, k);
        if (!ingot_uses(term.product, var))
            total = ingot_index_add(b, total, term.factor, ingot_mul(b, term.product, var));
        else if (term.factor < 0)
            total = ingot_index_add(b, total, -term.factor, term.product);
    }
    ingot_expr *next = ingot_plus(b, var, 1);
    return ingot_sub(b, ingot_substitute(b, total, 1, &var, &next), total) == length ? total : NULL;
}

/* Makes two loops one, if the nest needs only the position of their index among all that they run over. */
static bool join_loops(ingot_builder *b, ingot_nest *nest, int outer) {
    ingot_expr *var = nest->vars[outer], *zero = ingot_index(b, 0);
    ingot_expr *before = running_total(b, nest->extents[outer + 1], var);
    if (!before) return false;
    before = ingot_sub(b, before, ingot_substitute(b, before, 1, &var, &zero));
    ingot_nest joined = *nest;
    ingot_narrow_loop(b, &joined, outer + 1, ingot_neg(b, before),
                      ingot_substitute(b, before, 1, &var, &nest->extents[outer]));
    ingot_remove_loop(&joined, outer);
    if (nest_uses(&joined, var)) return false;
    *nest = joined;
    return true;
}

void ingot_simplify_nest(ingot_builder *b, ingot_nest *nest, const ingot_expr *fixed) {
    for (int loop = nest->depth - 1; loop >= 0; loop--)
        if (nest->vars[loop] != fixed && ingot_is_int(nest->extents[loop], 1))
            ingot_fix_loop(b, nest, loop, ingot_index(b, 0));
    for (int loop = 0; loop < nest->depth; loop++)
        while (nest->vars[loop] != fixed && factor_loop(b, nest, loop))
            continue;
    for (int loop = nest->depth - 2; loop >= 0; loop--)
        if (loop + 1 != nest->rank && nest->vars[loop] != fixed && nest->vars[loop + 1] != fixed)
            join_loops(b, nest, loop);
}

/* ---- Conditions ---- */

typedef struct search {
    ingot_lowering *l;
    const ingot_nest *nest;
    int loop;
    const ingot_expr *free;
} search;

/* Whether `e` can be evaluated before the loop: under a CASES no read is safe, and elsewhere those of row
 * splits and of single elements are. */
static bool is_safe_early(const search *s, ingot_expr *e, bool is_eager) {
    ingot_expr_set set = {0};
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

/* A comparison in `condition` that changes once along the loop, and along no other that is left. */
static ingot_expr *find_boundary(const search *s, ingot_expr *condition, bool is_eager) {
    const ingot_expr *var = s->nest->vars[s->loop];
    if (!ingot_uses(condition, var)) return NULL;
    ingot_expr *const *x = condition->operands;
    if (condition->op == INGOT_AND || condition->op == INGOT_OR || condition->op == INGOT_XOR) {
        ingot_expr *found = find_boundary(s, x[0], is_eager);
        return found ? found : find_boundary(s, x[1], is_eager);
    }
    if ((condition->op != INGOT_LT && condition->op != INGOT_LE) || x[0]->type != INGOT_INDEX ||
        !is_moderate(x[0]) || !is_moderate(x[1]) || (s->free && ingot_uses(condition, s->free)))
        return NULL;
    for (int loop = 0; loop < s->nest->depth; loop++)
        if (loop != s->loop && ingot_uses(condition, s->nest->vars[loop])) return NULL;
    ingot_expr *slope = ingot_slope(s->l->b, ingot_sub(s->l->b, x[0], x[1]), var);
    bool is_linear = slope && ingot_is_constant(slope) && slope->integer;
    return is_linear && is_safe_early(s, condition, is_eager) ? condition : NULL;
}

static ingot_expr *choose_boundary(const search *s) {
    enum { MAX_CONDITION_WEIGHT = 1024 };
    ingot_exprs exprs = ingot_nest_exprs(s->l->b, s->nest);
    ingot_expr_set eager = {0};
    for (int k = exprs.count - 1; k >= 0; k--) {
        ingot_expr *e = exprs.items[k];
        if (e->op != INGOT_CASES || e->operands[0]->weight > MAX_CONDITION_WEIGHT) continue;
        if (!eager.list.count) eager = ingot_eager_exprs(s->l->b, s->nest);
        ingot_expr *found = find_boundary(s, e->operands[0], ingot_table_get(&eager.members, e));
        if (found) return found;
    }
    return NULL;
}

bool ingot_split_nest(ingot_lowering *l, const ingot_nest *nest, int loop, const ingot_expr *free,
                      ingot_nest out_pieces[2]) {
    ingot_builder *b = l->b;
    ingot_expr *boundary = l->pieces_left > 0 ? choose_boundary(&(search){l, nest, loop, free}) : NULL;
    if (!boundary) return false;
    l->pieces_left--;

    /* The comparison holds where slope * var + rest < 0. */
    ingot_expr *var = nest->vars[loop], *extent = nest->extents[loop], *zero = ingot_index(b, 0);
    ingot_expr *excess = ingot_sub(b, boundary->operands[0], boundary->operands[1]);
    int64_t slope = ingot_slope(b, excess, var)->integer;
    ingot_expr *rest = ingot_plus(b, ingot_index_add(b, excess, -slope, var), -(boundary->op == INGOT_LE));
    ingot_expr *step = ingot_index(b, slope > 0 ? slope : -slope);
    ingot_expr *cut =
        slope > 0 ? ingot_ceil_div(b, ingot_neg(b, rest), step) : ingot_plus(b, ingot_div(b, rest, step), 1);
    cut = ingot_let_within(l, ingot_clamp(b, cut, zero, extent), 0, extent->max);
    for (int side = 0; side < 2; side++) {
        ingot_nest *piece = &out_pieces[side];
        *piece = *nest;
        ingot_replace_in_nest(b, piece, boundary, ingot_bool(b, (slope > 0) != side));
        ingot_narrow_loop(b, piece, loop, side ? cut : zero, side ? ingot_sub(b, extent, cut) : cut);
    }
    return true;
}
