/* Comparisons and choices. */
#include "ir/index.h"
#include "ir/intern.h"
#include <assert.h>

static const ingot_routine compare_strings = {.symbol = "ingot_rt_compare_strings", .cost = 15};

static ingot_expr *compare(ingot_builder *b, ingot_opcode op, ingot_expr *x, ingot_expr *y) {
    assert(x->type == y->type && !ingot_is_complex(x->type));
    if (x->type == INGOT_STRING) {
        ingot_expr *sign = ingot_call_routine(b, &compare_strings, INGOT_INT64, INGOT_EXPRS(x, y));
        return compare(b, op, sign, ingot_zero(b, INGOT_INT64));
    }
    x = ingot_cast(b, ingot_compute_type(x->type), x);
    y = ingot_cast(b, x->type, y);
    if (!ingot_is_float(x->type)) {
        if (op == INGOT_EQ ? x == y : ingot_prove_le(b, x, op == INGOT_LT, y)) return ingot_bool(b, true);
        if (ingot_prove_le(b, y, op != INGOT_LT, x) || (op == INGOT_EQ && ingot_prove_le(b, x, 1, y)))
            return ingot_bool(b, false);
    } else if (ingot_is_constant(x) && ingot_is_constant(y)) {
        return ingot_bool(b, op == INGOT_EQ   ? x->real == y->real
                             : op == INGOT_LT ? x->real < y->real
                                              : x->real <= y->real);
    }
    return ingot_make(b, op, INGOT_BOOL, INGOT_EXPRS(x, y));
}

ingot_expr *ingot_eq(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (!ingot_is_pair(x->type)) return compare(b, INGOT_EQ, x, y);
    ingot_expr *second = ingot_second(b, x);
    ingot_expr *seconds_agree = ingot_eq(b, second, ingot_second(b, y)), *no = ingot_bool(b, false);
    if (x->type == INGOT_STRING) return ingot_cases(b, seconds_agree, compare(b, INGOT_EQ, x, y), no);
    ingot_expr *first = ingot_first(b, x);
    return ingot_and(b, ingot_eq(b, first, ingot_first(b, y)), seconds_agree);
}

ingot_expr *ingot_ne(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_not(b, ingot_eq(b, x, y));
}

ingot_expr *ingot_lt(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return compare(b, INGOT_LT, x, y);
}

ingot_expr *ingot_le(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return compare(b, INGOT_LE, x, y);
}

ingot_expr *ingot_gt(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return compare(b, INGOT_LT, y, x);
}

ingot_expr *ingot_ge(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return compare(b, INGOT_LE, y, x);
}

ingot_expr *ingot_within(ingot_builder *b, ingot_expr *x, ingot_expr *size) {
    ingot_expr *is_natural = ingot_le(b, ingot_zero(b, x->type), x);
    return ingot_and(b, is_natural, ingot_lt(b, x, size));
}

static ingot_expr *choose(ingot_builder *b, ingot_opcode op, ingot_expr *condition, ingot_expr *x,
                          ingot_expr *y) {
    assert(condition->type == INGOT_BOOL && x->type == y->type);
    if (ingot_is_constant(condition)) return condition->integer ? x : y;
    if (condition->op == INGOT_XOR && ingot_is_int(condition->operands[1], 1))
        return choose(b, op, condition->operands[0], y, x);
    /* An arm that asks again already has its answer. */
    if (x->op == op && x->operands[0] == condition) x = x->operands[1];
    if (y->op == op && y->operands[0] == condition) y = y->operands[2];
    if (x == y) return x;
    if (op == INGOT_SELECT && ingot_is_pair(x->type)) {
        ingot_expr *parts[] = {ingot_first(b, x), ingot_second(b, x)};
        parts[0] = ingot_select(b, condition, parts[0], ingot_first(b, y));
        parts[1] = ingot_select(b, condition, parts[1], ingot_second(b, y));
        return ingot_pair(b, x->type, parts[0], parts[1]);
    }
    return ingot_make(b, op, x->type, INGOT_EXPRS(condition, x, y));
}

ingot_expr *ingot_select(ingot_builder *b, ingot_expr *condition, ingot_expr *x, ingot_expr *y) {
    return choose(b, INGOT_SELECT, condition, x, y);
}

/* Such an arm needs no laziness. */
static bool is_at_hand(const ingot_expr *e) {
    return !e->count && e->op != INGOT_LOAD;
}

ingot_expr *ingot_cases(ingot_builder *b, ingot_expr *condition, ingot_expr *x, ingot_expr *y) {
    return choose(b, is_at_hand(x) && is_at_hand(y) ? INGOT_SELECT : INGOT_CASES, condition, x, y);
}
