/* Proofs that an index is not negative, where intervals are too coarse because they forget that `i < n`
 * whatever n is. Each step replaces one atom by a bound that can only lower the whole, until terms cancel. */
#include "ir/index.h"
#include "ir/intern.h"

enum { MAX_STEPS = 24 };

static bool is_natural(ingot_builder *b, ingot_expr *e, int *steps);

/* Whether rest + cofactor * bound >= 0. */
static bool holds_at(ingot_builder *b, ingot_expr *rest, ingot_expr *cofactor, ingot_expr *bound,
                     int *steps) {
    return is_natural(b, ingot_add(b, rest, ingot_mul(b, cofactor, bound)), steps);
}

/* Whether rest + cofactor * atom >= 0, where the cofactor has one sign. */
static bool holds_for_atom(ingot_builder *b, ingot_expr *rest, ingot_expr *cofactor, ingot_expr *atom,
                           int *steps) {
    bool falls = cofactor->max <= 0;
    ingot_expr *const *x = atom->operands;
    if (atom->op == INGOT_VAR) return holds_at(b, rest, cofactor, ingot_plus(b, atom->extent, -1), steps);
    if (atom->op == INGOT_MOD) return holds_at(b, rest, cofactor, ingot_plus(b, x[1], -1), steps);
    if (atom->op == INGOT_DIV) {
        /* With d > 0: x / d <= t when x < (t + 1) d, and x / d >= -t when x >= -t d. */
        ingot_expr *scaled = ingot_mul(b, falls ? ingot_plus(b, rest, 1) : rest, x[1]);
        return is_natural(
            b, falls ? ingot_plus(b, ingot_sub(b, scaled, x[0]), -1) : ingot_add(b, scaled, x[0]), steps);
    }
    bool either_will_do = atom->op == (falls ? INGOT_MIN : INGOT_MAX);
    x += atom->op == INGOT_SELECT;
    if (holds_at(b, rest, cofactor, x[0], steps) == either_will_do) return either_will_do;
    return holds_at(b, rest, cofactor, x[1], steps);
}

static bool has_bound(const ingot_expr *atom, ingot_term term) {
    if (atom->op == INGOT_VAR) return term.factor < 0 && atom->extent && !ingot_is_constant(atom->extent);
    if (atom->op == INGOT_MOD) return term.factor < 0 && !ingot_is_constant(atom->operands[1]);
    if (atom->op == INGOT_DIV) return term.product == atom && (term.factor == 1 || term.factor == -1);
    return atom->op == INGOT_MIN || atom->op == INGOT_MAX || atom->op == INGOT_SELECT;
}

static bool is_natural(ingot_builder *b, ingot_expr *e, int *steps) {
    if (e->min >= 0 || e->max < 0) return e->min >= 0;
    /* Later atoms first: their bounds may mention earlier ones. */
    for (int k = ingot_term_count(e) - 1; k >= 0; k--) {
        ingot_term term = ingot_term_at(e, k);
        for (int j = ingot_atom_count(term.product) - 1; j >= 0 && term.factor != INT64_MIN; j--) {
            ingot_expr *atom = ingot_atom_at(term.product, j);
            if (!has_bound(atom, term)) continue;
            if (--*steps < 0) return false;
            ingot_expr *cofactor = ingot_cofactor(b, term, j);
            if (term.factor < 0 ? cofactor->max > 0 : cofactor->min < 0) continue;
            if (holds_for_atom(b, ingot_index_add(b, e, -term.factor, term.product), cofactor, atom, steps))
                return true;
        }
    }
    return false;
}

/* Not null if the proof is found. */
static ingot_expr *prove_le(ingot_builder *b, ingot_expr *x, int64_t gap, ingot_expr *y) {
    int steps = MAX_STEPS;
    return is_natural(b, ingot_plus(b, ingot_sub(b, y, x), -gap), &steps) ? x : nullptr;
}

bool ingot_prove_le(ingot_builder *b, ingot_expr *x, int64_t gap, ingot_expr *y) {
    if (x == y) return gap == 0;
    if (x->type == INGOT_UINT64 && ingot_is_constant(x) && ingot_is_constant(y))
        return (uint64_t)x->integer < (uint64_t)y->integer;
    if (!ingot_fits(x, INGOT_INT64) || !ingot_fits(y, INGOT_INT64)) return false;
    if (x->max <= INT64_MAX - gap && x->max + gap <= y->min) return true;
    return x->type == INGOT_INDEX && x->min <= y->max && ingot_recall(b, prove_le, x, gap, y);
}
