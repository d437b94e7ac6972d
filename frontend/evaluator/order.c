/* A depth-first search with a stack of its own, so that a long chain of nodes costs no depth. */
#include "frontend/evaluator/order.h"
#include <string.h>

typedef struct vertex vertex;

typedef struct use {
    vertex *node;
    ingot_location at;
} use;

struct vertex {
    const ingot_definition *definition;
    enum { WAITING, ON_PATH, TAKEN } state;
    INGOT_LIST(use) uses;
    int next_use;
    vertex *user; /* the one before it on the path */
};

struct ingot_order {
    ingot_evaluator *e;
    vertex *nodes;
    int count;
    ingot_dictionary by_name;
};

/* The lambdas around an expression, whose parameters hide nodes. */
typedef struct enclosure {
    const ingot_parameters *parameters;
    const struct enclosure *outer;
} enclosure;

static bool is_parameter(const enclosure *lambdas, const char *name) {
    for (; lambdas; lambdas = lambdas->outer)
        for (int k = 0; k < lambdas->parameters->count; k++)
            if (!strcmp(lambdas->parameters->items[k].name.text, name)) return true;
    return false;
}

static void find_uses(ingot_order *order, vertex *user, const ingot_syntax *syntax,
                      const enclosure *lambdas) {
    vertex *node = syntax->kind == INGOT_SYNTAX_NAME ? ingot_lookup(&order->by_name, syntax->name) : nullptr;
    if (node && !is_parameter(lambdas, syntax->name))
        INGOT_PUSH(order->e->session, user->uses, (use){node, syntax->at});
    const ingot_syntax *base = syntax->base;
    if (base && !(syntax->kind == INGOT_SYNTAX_CALL && base->path && ingot_find_callee(order->e, base->path)))
        find_uses(order, user, base, lambdas);
    for (int k = 0; k < syntax->items.count; k++)
        find_uses(order, user, syntax->items.items[k].syntax, lambdas);
    if (!syntax->procedure) return;
    const ingot_parameters *parameters = &syntax->procedure->parameters;
    for (int k = 0; k < parameters->count; k++)
        if (parameters->items[k].fallback) find_uses(order, user, parameters->items[k].fallback, lambdas);
    find_uses(order, user, syntax->procedure->result, &(enclosure){parameters, lambdas});
}

ingot_order *ingot_new_order(ingot_evaluator *e, ingot_definitions nodes) {
    ingot_order *order = INGOT_NEW(e->session, ingot_order, 1);
    *order = (ingot_order){e, INGOT_NEW(e->session, vertex, (size_t)nodes.count), nodes.count};
    for (int k = 0; k < nodes.count; k++) {
        order->nodes[k].definition = &nodes.items[k];
        for (int n = 0; n < nodes.items[k].names.count; n++)
            ingot_define(e->session, &order->by_name, nodes.items[k].names.items[n].text, &order->nodes[k]);
    }
    return order;
}

[[noreturn]] static void fail_on_cycle(ingot_session *session, const vertex *last, use closing) {
    enum { MOST_SHOWN = 6 };
    const char *first = closing.node->definition->label, *path = first;
    int shown = 0;
    for (const vertex *node = last; node != closing.node; node = node->user)
        if (++shown <= MOST_SHOWN)
            path = ingot_format(session, "%.100s -> %s", shown < MOST_SHOWN ? node->definition->label : "...",
                                path);
    if (!shown)
        ingot_fail_at(session, closing.at, "'%s' uses itself; give the new value a name of its own", first);
    ingot_fail_at(session, closing.at, "nodes use each other in a cycle: %.100s -> %s", first, path);
}

ingot_definitions ingot_take_nodes(ingot_order *order, const ingot_syntax *syntax) {
    ingot_session *session = order->e->session;
    vertex root = {};
    if (syntax) find_uses(order, &root, syntax, nullptr);
    for (int k = 0; !syntax && k < order->count; k++)
        INGOT_PUSH(session, root.uses, (use){&order->nodes[k]});

    ingot_definitions taken = {};
    for (vertex *top = &root; top;) {
        if (top->next_use == top->uses.count) {
            if (top->definition) INGOT_PUSH(session, taken, *top->definition);
            top->state = TAKEN;
            top = top->user;
            continue;
        }
        use next = top->uses.items[top->next_use++];
        if (next.node->state == ON_PATH) fail_on_cycle(session, top, next);
        if (next.node->state == TAKEN) continue;
        next.node->state = ON_PATH;
        next.node->user = top;
        top = next.node;
        find_uses(order, top, top->definition->syntax, nullptr);
    }
    return taken;
}
