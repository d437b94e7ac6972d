#include "passes/estimate.h"
#include "ir/rewrite.h"
#include <math.h>

enum { TYPICAL_DIM = 256, TYPICAL_ROW = 32, MAX_GUESSED_WEIGHT = 64 };

static double evaluate(const ingot_expr *e) {
    double result = (double)e->integer;
    switch (e->op) {
    case INGOT_CONST: return result;
    case INGOT_SUM:
        for (int k = 0; k < e->count; k++) /* in the loop IR, a row's length is its end less its start */
            if (e->factors[k] > 0 || e->operands[k]->op != INGOT_READ)
                result += (double)e->factors[k] * evaluate(e->operands[k]);
        return result;
    case INGOT_PRODUCT:
        result = 1;
        for (int k = 0; k < e->count; k++)
            result *= evaluate(e->operands[k]);
        return result;
    case INGOT_DIV: return evaluate(e->operands[0]) / fmax(evaluate(e->operands[1]), 1);
    case INGOT_MIN: return fmin(ingot_guess(e->operands[0]), ingot_guess(e->operands[1]));
    case INGOT_MAX: return fmax(evaluate(e->operands[0]), evaluate(e->operands[1]));
    case INGOT_VAR: return 0;
    default: return fmin(e->var_count ? TYPICAL_ROW : TYPICAL_DIM, (double)e->max);
    }
}

double ingot_guess(const ingot_expr *size) {
    double guess = size->weight <= MAX_GUESSED_WEIGHT ? evaluate(size) : 0;
    /* A difference of two unknowns says nothing. */
    if (guess < 1) guess = size->var_count ? TYPICAL_ROW : TYPICAL_DIM;
    return fmax(fmin(guess, (double)size->max), (double)size->min);
}

double ingot_guess_count(const ingot_shape *shape, int first) {
    double count = 1;
    for (int axis = first; axis < shape->rank; axis++)
        count *= ingot_guess(shape->dims[axis]);
    return count;
}

double ingot_guess_bytes(const ingot_node *node) {
    return ingot_guess_count(&node->shape, 0) * ingot_type_bytes(node->dtype);
}

static int cost_with_loads(const ingot_expr_set *set) {
    int cost = ingot_cost(set);
    for (int k = 0; k < set->list.count; k++)
        cost += set->list.items[k]->op == INGOT_LOAD || set->list.items[k]->op == INGOT_READ;
    return cost;
}

int ingot_expr_cost(ingot_builder *b, ingot_expr *e) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, e);
    return cost_with_loads(&set);
}

int ingot_step_cost(ingot_builder *b, ingot_node *node) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, node->value);
    ingot_collect(b, &set, node->condition);
    for (int k = 0; k < node->arguments.count; k++)
        ingot_collect(b, &set, node->arguments.items[k]);
    return 1 + cost_with_loads(&set);
}
