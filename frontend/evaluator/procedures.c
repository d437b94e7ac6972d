/* Evaluates nodes, and inlines functions and lambdas where they are called. */
#include "frontend/binding.h"
#include "frontend/evaluator/evaluator.h"
#include "frontend/evaluator/members.h"

/* ---- Nodes ---- */

void ingot_declare_nodes(ingot_evaluator *e, ingot_environment *scope, ingot_definitions nodes,
                         const char *role) {
    for (int k = 0; k < nodes.count; k++)
        for (int n = 0; n < nodes.items[k].names.count; n++)
            ingot_declare(e, scope, nodes.items[k].names.items[n], role, nullptr);
}

/* As in Python, a tensor unpacks into its rows. */
static void require_unpacking(ingot_builder *b, const ingot_value *value, int count) {
    bool has_rows = value->kind == INGOT_VALUE_TENSOR && value->tensor->shape.rank > 0;
    if (value->kind == INGOT_VALUE_LIST && value->count != count)
        ingot_fail(b, "the key has %d names, but there are %d results", count, value->count);
    if (value->kind != INGOT_VALUE_LIST && !(has_rows && ingot_is_int(value->tensor->shape.dims[0], count)))
        ingot_fail(b, "the key has %d names, but there is one result, %s", count, ingot_value_text(b, value));
}

static void evaluate_node(ingot_evaluator *e, const ingot_environment *scope, const ingot_definition *node) {
    const char *caller = e->session->at.node;
    e->session->at.node =
        caller ? ingot_format(e->session, "%.200s/%.100s", caller, node->label) : node->label;
    const ingot_value *value = ingot_evaluate(e, scope, node->syntax);
    ingot_move_to(e->session, node->names.items[0].at);
    if (node->unpacks) require_unpacking(e->b, value, node->names.count);
    for (int k = 0; k < node->names.count; k++) {
        ingot_binding *binding = ingot_lookup(&scope->bindings, node->names.items[k].text);
        binding->value = node->unpacks ? ingot_subscript(e->library, value, ingot_int_value(e->b, k)) : value;
    }
    e->session->at.node = caller;
}

void ingot_evaluate_nodes(ingot_evaluator *e, const ingot_environment *scope, ingot_definitions nodes) {
    for (int k = 0; k < nodes.count; k++)
        evaluate_node(e, scope, &nodes.items[k]);
}

void ingot_check_nodes(ingot_evaluator *e, const ingot_environment *scope, ingot_definitions nodes) {
    if (!nodes.count) return;
    const ingot_region *unused = ingot_begin_region(e->b);
    ingot_evaluate_nodes(e, scope, nodes);
    e->b->region = unused->parent;
}

/* ---- Calls ---- */

typedef struct closure {
    ingot_callable callable;
    ingot_evaluator *e;
    const ingot_environment *scope;
    const ingot_procedure *procedure;
} closure;

static void enter(ingot_evaluator *e, const ingot_procedure *procedure) {
    ingot_count_call(e->library);
    if (e->call_depth < INGOT_MAX_CALL_DEPTH) {
        e->calls[e->call_depth++] = procedure;
        return;
    }
    e->session->at.node = nullptr; /* its path is as long as the calls are deep */
    for (int k = 0; k < e->call_depth; k++)
        if (e->calls[k] == procedure)
            ingot_fail(e->b,
                       "'%s' calls itself; a function is inlined, so use while_loop or scan to repeat it",
                       procedure->name);
    ingot_fail(e->b, "calls of functions are nested more than %d deep", INGOT_MAX_CALL_DEPTH);
}

static const ingot_value *call_closure(const ingot_callable *callable, int count,
                                       const ingot_argument *arguments) {
    const closure *c = (const closure *)callable;
    ingot_evaluator *e = c->e;
    const ingot_procedure *procedure = c->procedure;
    ingot_location call = e->session->at;
    const ingot_argument *bound =
        ingot_bind_arguments(e->b, procedure->name, &procedure->parameters, count, arguments);
    enter(e, procedure);

    ingot_environment *scope = INGOT_NEW(e->session, ingot_environment, 1);
    scope->outer = c->scope;
    for (int k = 0; k < procedure->parameters.count; k++) {
        const ingot_parameter *parameter = &procedure->parameters.items[k];
        ingot_declare(e, scope, parameter->name, "an argument",
                      bound[k].value ? bound[k].value : ingot_evaluate(e, c->scope, parameter->fallback));
    }
    ingot_declare_nodes(e, scope, procedure->nodes, "a node");
    ingot_declare_nodes(e, scope, procedure->unused, "a node");
    ingot_spend(e, (int64_t)scope->names.count * INGOT_STEPS_A_NAME);
    ingot_evaluate_nodes(e, scope, procedure->nodes);
    const ingot_value *result = ingot_evaluate(e, scope, procedure->result);
    ingot_check_nodes(e, scope, procedure->unused);

    e->call_depth--;
    e->session->at = call;
    return result;
}

const ingot_value *ingot_procedure_value(ingot_evaluator *e, const ingot_environment *scope,
                                         const ingot_procedure *procedure) {
    ingot_spend(e, INGOT_STEPS_A_NAME);
    closure *c = INGOT_NEW(e->session, closure, 1);
    *c = (closure){{procedure->name, call_closure}, e, scope, procedure};
    return ingot_callable_value(e->b, &c->callable);
}
