/* Evaluates expressions. Errors are reported at the part that is being applied. */
#include "frontend/evaluator/evaluator.h"
#include "frontend/evaluator/members.h"
#include "frontend/evaluator/operate.h"
#include <string.h>

void ingot_spend(ingot_evaluator *e, int64_t steps) {
    e->steps += steps;
    if (e->steps > INGOT_MAX_STEPS)
        ingot_fail(e->b, "the graph computes more than %d values, with its functions inlined",
                   INGOT_MAX_STEPS);
}

void ingot_spend_on_name(ingot_evaluator *e, const char *name) {
    if (name) ingot_spend(e, (int64_t)strlen(name) / INGOT_TEXT_BYTES_AN_ITEM);
}

/* Charges for a value that is about to be read or has just been built, item by item. */
static const ingot_value *charged(ingot_evaluator *e, const ingot_value *value) {
    ingot_spend(e, value->kind == INGOT_VALUE_LIST   ? value->size
                   : value->kind == INGOT_VALUE_TEXT ? value->length / INGOT_TEXT_BYTES_AN_ITEM
                                                     : 0);
    return value;
}

typedef INGOT_LIST(ingot_argument) argument_list;

/* The items' values with their keywords and places. `*list` gives one for each of its own. */
static argument_list evaluate_items(ingot_evaluator *e, const ingot_environment *scope,
                                    const ingot_syntax *syntax) {
    argument_list results = {};
    INGOT_RESERVE(e->session, results, syntax->items.count);
    for (int k = 0; k < syntax->items.count; k++) {
        const ingot_item *item = &syntax->items.items[k];
        const ingot_value *value = ingot_evaluate(e, scope, item->syntax);
        ingot_spend_on_name(e, item->keyword);
        if (item->is_starred && charged(e, value)->kind != INGOT_VALUE_LIST)
            ingot_fail_at(e->session, item->at, "'*' spreads a list, but this is %s",
                          ingot_value_text(e->b, value));
        for (int part = 0; part < (item->is_starred ? value->count : 1); part++)
            INGOT_PUSH(
                e->session, results,
                (ingot_argument){item->keyword, item->is_starred ? value->items[part] : value, item->at});
    }
    ingot_move_to(e->session, syntax->at);
    return results;
}

static const ingot_value *evaluate_sequence(ingot_evaluator *e, const ingot_environment *scope,
                                            const ingot_syntax *syntax) {
    argument_list results = evaluate_items(e, scope, syntax);
    const ingot_value **items = INGOT_NEW(e->session, const ingot_value *, (size_t)results.count);
    for (int k = 0; k < results.count; k++)
        items[k] = results.items[k].value;
    if (syntax->kind == INGOT_SYNTAX_LIST) return ingot_list_value(e->b, results.count, items);
    if (syntax->kind == INGOT_SYNTAX_SLICE) return ingot_slice_value(e->b, items[0], items[1], items[2]);
    return ingot_tuple_value(e->b, syntax->fields, results.count, items);
}

/* ---- Names, attributes and calls ---- */

/* Whether the syntax is a name or a dotted path that starts with none of the file's values. */
static bool is_free_path(const ingot_environment *scope, const ingot_syntax *syntax) {
    if (!syntax->path) return false;
    while (syntax->base)
        syntax = syntax->base;
    return !ingot_binding_of(scope, syntax->name);
}

static const ingot_value *evaluate_name(ingot_evaluator *e, const ingot_environment *scope,
                                        const ingot_syntax *syntax) {
    const ingot_binding *binding = ingot_binding_of(scope, syntax->name);
    if (!binding) return ingot_resolve(e, scope, syntax->name);
    /* Params are ordered with no look inside the functions that they call. */
    if (!binding->value)
        ingot_fail(e->b, "'%s' has no value yet; pass it to this function as an argument", syntax->name);
    return binding->value;
}

static const ingot_value *evaluate_attribute(ingot_evaluator *e, const ingot_environment *scope,
                                             const ingot_syntax *syntax) {
    const ingot_syntax *base = syntax->base;
    if (is_free_path(scope, base) && ingot_is_module(e->library, base->path))
        return ingot_resolve(e, scope, syntax->path);
    const ingot_value *x = ingot_evaluate(e, scope, base);
    ingot_move_to(e->session, syntax->at);
    int fields = x->kind == INGOT_VALUE_LIST && x->fields ? x->count : 0;
    ingot_spend(e, INGOT_STEPS_A_NAME + fields / INGOT_FIELDS_A_STEP);
    const ingot_value *attribute = ingot_attribute(e->library, x, syntax->name);
    return x->kind == INGOT_VALUE_TENSOR ? charged(e, attribute) : attribute;
}

static const ingot_value *evaluate_callee(ingot_evaluator *e, const ingot_environment *scope,
                                          const ingot_syntax *syntax) {
    ingot_spend_on_name(e, syntax->path);
    const ingot_value *callee = syntax->path ? ingot_find_callee(e, syntax->path) : nullptr;
    if (callee) return callee;
    if (is_free_path(scope, syntax) && (!syntax->base || ingot_is_module(e->library, syntax->base->path)))
        ingot_fail_to_call(e, syntax->path);
    callee = ingot_evaluate(e, scope, syntax);
    if (callee->kind != INGOT_VALUE_CALLABLE)
        ingot_fail_at(e->session, syntax->at, "%s%s%s cannot be called",
                      syntax->name ? ingot_format(e->session, "'%s' is ", syntax->name) : "",
                      ingot_value_text(e->b, callee), syntax->name ? ", which" : "");
    return callee;
}

static const ingot_value *evaluate_call(ingot_evaluator *e, const ingot_environment *scope,
                                        const ingot_syntax *syntax) {
    const ingot_callable *callee = evaluate_callee(e, scope, syntax->base)->callable;
    argument_list arguments = evaluate_items(e, scope, syntax);
    for (int k = 0; k < arguments.count; k++)
        charged(e, arguments.items[k].value);
    return charged(e, callee->call(callee, arguments.count, arguments.items));
}

static const ingot_value *evaluate_index(ingot_evaluator *e, const ingot_environment *scope,
                                         const ingot_syntax *syntax) {
    const ingot_value *x = ingot_evaluate(e, scope, syntax->base), *key = evaluate_sequence(e, scope, syntax);
    if (key->count == 1) key = key->items[0];
    bool picks_item = key->kind == INGOT_VALUE_INT && !key->symbolic;
    return ingot_subscript(e->library, picks_item ? x : charged(e, x), charged(e, key));
}

/* ---- Operators ---- */

/* A condition as a tensor if it reads one, and otherwise as a Python bool. */
static const ingot_value *condition_value(ingot_builder *b, ingot_expr *condition, bool is_tensor) {
    return is_tensor ? ingot_tensor_value(b, ingot_scalar(b, condition)) : ingot_number_value(b, condition);
}

static const ingot_value *operate(ingot_evaluator *e, const ingot_item *item, const ingot_value *x,
                                  const ingot_value *y) {
    ingot_move_to(e->session, item->at);
    if (item->op == INGOT_OPERATOR_NOT)
        return condition_value(e->b, ingot_not(e->b, ingot_truth(e->b, x)), x->kind == INGOT_VALUE_TENSOR);
    return charged(e, ingot_operate(e->library, item->op, charged(e, x), y ? charged(e, y) : nullptr));
}

/* Whether `x and ...` or `x or ...` is known to be x. */
static bool decides(ingot_builder *b, bool is_and, const ingot_value *x) {
    return ingot_is_int(ingot_truth(b, x), !is_and);
}

/* `x and y` or `x or y`, where x does not decide. */
static const ingot_value *connect(ingot_builder *b, bool is_and, const ingot_value *x, const ingot_value *y) {
    ingot_expr *first = ingot_truth(b, x);
    if (ingot_is_constant(first)) return y;
    bool has_tensor = x->kind == INGOT_VALUE_TENSOR || y->kind == INGOT_VALUE_TENSOR;
    if ((x->kind != INGOT_VALUE_BOOL && x->kind != INGOT_VALUE_TENSOR) ||
        (y->kind != INGOT_VALUE_BOOL && y->kind != INGOT_VALUE_TENSOR))
        ingot_fail(b, "'%s' takes only conditions if the first is known only at run time",
                   is_and ? "and" : "or");
    return condition_value(b, (is_and ? ingot_and : ingot_or)(b, first, ingot_truth(b, y)), has_tensor);
}

static const ingot_value *evaluate_chain(ingot_evaluator *e, const ingot_environment *scope,
                                         const ingot_syntax *syntax) {
    const ingot_value *result = ingot_evaluate(e, scope, syntax->base), *previous = nullptr;
    for (int k = 0; k < syntax->items.count; k++) {
        const ingot_item *item = &syntax->items.items[k];
        ingot_precedence precedence = ingot_operators[item->op].precedence;
        bool is_chained = precedence == INGOT_BINDS_COMPARISON && k > 0; /* a < b < c is a < b and b < c */
        bool is_and = is_chained || precedence == INGOT_BINDS_AND,
             connects = is_and || precedence == INGOT_BINDS_OR;
        ingot_move_to(e->session, item->at);
        if (connects && decides(e->b, is_and, result)) break;
        const ingot_value *operand = ingot_evaluate(e, scope, item->syntax);
        ingot_move_to(e->session, item->at);
        if (connects)
            result =
                connect(e->b, is_and, result, is_chained ? operate(e, item, previous, operand) : operand);
        else
            result = operate(e, item, result, operand);
        previous = operand;
    }
    return result;
}

static const ingot_value *evaluate(ingot_evaluator *e, const ingot_environment *scope,
                                   const ingot_syntax *syntax) {
    switch (syntax->kind) {
    case INGOT_SYNTAX_LITERAL: return syntax->value;
    case INGOT_SYNTAX_NAME: return evaluate_name(e, scope, syntax);
    case INGOT_SYNTAX_ATTRIBUTE: return evaluate_attribute(e, scope, syntax);
    case INGOT_SYNTAX_CALL: return evaluate_call(e, scope, syntax);
    case INGOT_SYNTAX_INDEX: return evaluate_index(e, scope, syntax);
    case INGOT_SYNTAX_LIST:
    case INGOT_SYNTAX_TUPLE:
    case INGOT_SYNTAX_SLICE: return evaluate_sequence(e, scope, syntax);
    case INGOT_SYNTAX_UNARY:
        return operate(e, syntax->items.items, ingot_evaluate(e, scope, syntax->items.items->syntax),
                       nullptr);
    case INGOT_SYNTAX_CHAIN: return evaluate_chain(e, scope, syntax);
    case INGOT_SYNTAX_LAMBDA: return ingot_procedure_value(e, scope, syntax->procedure);
    }
    return nullptr;
}

const ingot_value *ingot_evaluate(ingot_evaluator *e, const ingot_environment *scope,
                                  const ingot_syntax *syntax) {
    ingot_move_to(e->session, syntax->at);
    ingot_spend(e, 1);
    ingot_spend_on_name(e, syntax->path ? syntax->path : syntax->name);
    if (++e->depth > INGOT_MAX_EVALUATION_DEPTH)
        ingot_fail(e->b, "expressions are nested more than %d deep, with their functions inlined",
                   INGOT_MAX_EVALUATION_DEPTH);
    const ingot_value *value = evaluate(e, scope, syntax);
    e->depth--;
    return value;
}
