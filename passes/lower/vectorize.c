/* Evaluates an expression for a vector of indices. Lazy choices become masks, and calls are made lane by
 * lane. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/lower/vectors.h"

/* The top level of an expression, or an arm of a CASES in it. */
typedef struct arm {
    ingot_rewriter rewriter;
    const struct arm *outer;
    ingot_expr *const *vars;
    ingot_expr *mask; /* Null where all lanes take the arm */
} arm;

static ingot_expr *vectorize_op(ingot_rewriter *rewriter, ingot_expr *e);

static ingot_expr *vectorize_arm(const arm *outer, ingot_expr *e, ingot_expr *mask) {
    arm inner = {{outer->rewriter.b, vectorize_op, &inner}, outer, outer->vars, mask};
    return ingot_rewrite(&inner.rewriter, e);
}

/* An arm is skipped if no lane takes it, so what its lanes share needs no mask. */
static ingot_expr *masked_arm(const arm *outer, ingot_expr *e, ingot_expr *condition) {
    ingot_builder *b = outer->rewriter.b;
    ingot_expr *mask = outer->mask ? ingot_and(b, outer->mask, condition) : condition;
    ingot_expr *value = vectorize_arm(outer, e, mask);
    if (ingot_is_constant(value)) return value;
    ingot_expr *is_taken = ingot_any_lane(b, mask);
    return ingot_cases(b, is_taken, value, ingot_zero(b, e->type));
}

static ingot_expr *vectorize_cases(arm *in, const ingot_expr *e) {
    ingot_builder *b = in->rewriter.b;
    ingot_expr *condition = ingot_rewrite(&in->rewriter, e->operands[0]);
    if (condition->lanes == 1) {
        ingot_expr *x = vectorize_arm(in, e->operands[1], in->mask);
        return ingot_cases(b, condition, x, vectorize_arm(in, e->operands[2], in->mask));
    }
    ingot_expr *x = masked_arm(in, e->operands[1], condition);
    return ingot_select(b, condition, x, masked_arm(in, e->operands[2], ingot_not(b, condition)));
}

/* Lanes [first, first + lanes) of a call, made one at a time. */
static ingot_expr *call_lanes(const arm *in, const ingot_expr *call, int first, int lanes) {
    ingot_builder *b = in->rewriter.b;
    if (lanes > 1) {
        ingot_expr *low = ingot_splat(b, call_lanes(in, call, first, lanes / 2), lanes / 2);
        ingot_expr *high = ingot_splat(b, call_lanes(in, call, first + lanes / 2, lanes / 2), lanes / 2);
        return ingot_join_lanes(b, low, high);
    }
    ingot_expr **operands = INGOT_NEW(b->session, ingot_expr *, (size_t)call->count);
    for (int k = 0; k < call->count; k++)
        operands[k] = ingot_take_lanes(b, call->operands[k], first, 1);
    ingot_expr *result = ingot_call_routine(b, call->routine, call->type, call->count, operands);
    if (!in->mask) return result;
    ingot_expr *is_wanted = ingot_take_lanes(b, in->mask, first, 1);
    return ingot_cases(b, is_wanted, result, ingot_zero(b, call->type));
}

/* Whether the lanes of `e` come from anything but their own numbers. */
static bool reads_vector(ingot_builder *b, ingot_expr *e) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, e);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *part = set.list.items[k];
        if (part->op == INGOT_SHUFFLE || part->op == INGOT_MASK_BITS ||
            (part->lanes > 1 && (part->op == INGOT_READ || part->op == INGOT_VAR)))
            return true;
    }
    return false;
}

static ingot_expr *at_lane(ingot_builder *b, ingot_expr *e, int lane) {
    ingot_expr *lanes = ingot_lane(b, e->lanes), *index = ingot_index(b, lane);
    return ingot_substitute(b, e, 1, &lanes, &index);
}

/* A read whose lanes lie close together in a pattern that is known now, as two whole vectors, which may
 * overlap, and a shuffle. Nothing is read outside the lanes that the mask keeps. Null if there is no such
 * pattern. */
static ingot_expr *read_pattern(ingot_builder *b, const ingot_expr *read, ingot_expr *mask) {
    enum { MAX_WEIGHT = 64 };
    ingot_expr *offset = read->operands[1], *origin = nullptr;
    int lanes = read->lanes;
    if (offset->weight > MAX_WEIGHT || (!mask && ingot_slope(b, offset, ingot_lane(b, lanes))) ||
        reads_vector(b, offset) || (mask && (mask->weight > MAX_WEIGHT || reads_vector(b, mask))))
        return nullptr;
    int64_t sources[INGOT_MAX_LANES] = {}, low = 0, high = 0;
    for (int k = 0; k < lanes; k++) {
        const ingot_expr *is_kept = mask ? at_lane(b, mask, k) : ingot_bool(b, true);
        if (!ingot_is_constant(is_kept)) return nullptr;
        if (!is_kept->integer) continue;
        ingot_expr *place = at_lane(b, offset, k);
        if (!origin) origin = place;
        const ingot_expr *distance = ingot_sub(b, place, origin);
        if (!ingot_is_constant(distance) || distance->integer < -INGOT_MAX_LANES ||
            distance->integer > 2 * INGOT_MAX_LANES)
            return nullptr;
        sources[k] = distance->integer;
        if (sources[k] < low) low = sources[k];
        if (sources[k] > high) high = sources[k];
    }
    if (!origin) return ingot_zero(b, read->type);
    int width = ingot_lanes_within(INGOT_MAX_LANES, ingot_index(b, high - low + 1));
    if (high - low + 1 > 2 * (int64_t)width || width > INGOT_NEAR_STRIDE * lanes) return nullptr;
    int64_t starts[] = {low, high + 1 - width};
    ingot_expr *halves[2];
    for (int k = 0; k < 2; k++)
        halves[k] = ingot_read(b, read->type, read->operands[0],
                               ingot_lanes_from(b, ingot_plus(b, origin, starts[k]), width), nullptr);
    for (int k = 0; k < lanes; k++)
        sources[k] += sources[k] - low < width ? -low : width - starts[1];
    return ingot_shuffle(b, halves[0], halves[1], lanes, sources);
}

static ingot_expr *vectorize_op(ingot_rewriter *rewriter, ingot_expr *e) {
    arm *in = rewriter->context;
    if (!ingot_uses(e, in->vars[0]) && !ingot_uses(e, in->vars[1])) return e;
    for (const arm *outer = in->outer; outer; outer = outer->outer) {
        ingot_expr *known = ingot_table_get(&outer->rewriter.done, e);
        if (known) return known;
    }
    if (e->op == INGOT_CASES) return vectorize_cases(in, e);
    ingot_expr *result = ingot_rewrite_operands(rewriter, e);
    if (result->lanes == 1 || result->op != e->op) return result;
    if (e->op == INGOT_CALL) return call_lanes(in, result, 0, result->lanes);
    if (e->op != INGOT_READ) return result;
    ingot_expr *shuffled = read_pattern(rewriter->b, result, in->mask);
    if (shuffled || !in->mask) return shuffled ? shuffled : result;
    return ingot_read(rewriter->b, e->type, result->operands[0], result->operands[1], in->mask);
}

ingot_expr *ingot_vectorize_pair(ingot_builder *b, ingot_expr *e, ingot_expr *const vars[2],
                                 ingot_expr *const values[2], ingot_expr *mask) {
    arm top = {{b, vectorize_op, &top}, nullptr, vars, mask};
    for (int k = 0; k < 2 && vars[k]; k++)
        ingot_table_put(b->scratch, &top.rewriter.done, vars[k], values[k]);
    return ingot_rewrite(&top.rewriter, e);
}

ingot_expr *ingot_vectorize_masked(ingot_builder *b, ingot_expr *e, ingot_expr *var, ingot_expr *index,
                                   ingot_expr *mask) {
    return ingot_vectorize_pair(b, e, (ingot_expr *[]){var, nullptr}, (ingot_expr *[]){index, nullptr}, mask);
}

ingot_expr *ingot_vectorize(ingot_builder *b, ingot_expr *e, ingot_expr *var, ingot_expr *index) {
    return ingot_vectorize_masked(b, e, var, index, nullptr);
}
