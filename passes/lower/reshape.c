/* Reshapes a nest's loops so that the inner ones are long, and free of divisions. */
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

/* A p for which p(var + 1) - p(var) is `length`, or null. For rows cut by splits, it is their start. */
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
    return ingot_sub(b, ingot_substitute(b, total, 1, &var, &next), total) == length ? total : nullptr;
}

/* Whether the splits that `start` reads are there even if no row follows: the first, or one that is itself a
 * row's start. Those of a slice that begins past the end are not. */
static bool is_sure_start(ingot_builder *b, ingot_expr *start, ingot_expr *var) {
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr_set set = {};
    ingot_collect(b, &set, start);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        if (e->op != INGOT_READ || !ingot_uses(e, var)) continue;
        const ingot_expr *place = ingot_substitute(b, e->operands[1], 1, &var, &zero);
        if (place != zero && place->op != INGOT_READ) return false;
    }
    return true;
}

/* Makes two loops one, if the nest needs only the position of their index among all that they run over. */
static bool join_loops(ingot_builder *b, ingot_nest *nest, int outer) {
    ingot_expr *var = nest->vars[outer], *zero = ingot_index(b, 0);
    ingot_expr *before = running_total(b, nest->extents[outer + 1], var);
    if (!before) return false;
    bool is_sure = is_sure_start(b, before, var);
    before = ingot_sub(b, before, ingot_substitute(b, before, 1, &var, &zero));
    ingot_expr *count = ingot_substitute(b, before, 1, &var, &nest->extents[outer]);
    if (!is_sure) count = ingot_cases(b, ingot_lt(b, zero, nest->extents[outer]), count, zero);
    ingot_nest joined = *nest;
    ingot_narrow_loop(b, &joined, outer + 1, ingot_neg(b, before), count);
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
