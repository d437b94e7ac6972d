/* Gives each output, and each result of a loop's step, a node of its own that can be computed straight into
 * the place where it is wanted. Inputs, weights and nodes that are wanted twice are copied. */
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/usage.h"

/* A result that only reshapes a computed node shares its memory. */
static void view_if_reshape(ingot_builder *b, ingot_node *node) {
    if (node->primitive != INGOT_MAP || node->value->op != INGOT_LOAD) return;
    ingot_node *source = node->value->node;
    if (!ingot_is_computed(source) || source->count != node->count ||
        ingot_offset_of(b, node->value) != node->offset)
        return;
    ingot_make_view(b, node, source);
}

static void claim(ingot_builder *b, ingot_table *claimed, ingot_region *region, ingot_node **result) {
    if (!ingot_table_get(claimed, *result)) view_if_reshape(b, *result);
    ingot_node *node = *result, *stored = ingot_viewed(node);
    if (!ingot_is_computed(stored) || stored->region != region || ingot_table_get(claimed, stored)) {
        b->region = region;
        b->session->at = node->location;
        ingot_expr *value = ingot_load(b, node, node->shape.at);
        stored = *result = ingot_new_node(
            b, &(ingot_node){INGOT_MAP, node->dtype, node->shape, .domain = node->shape, .value = value});
    }
    ingot_table_put(b->session, claimed, stored, stored);
}

void ingot_copy_results(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_nodes order = ingot_live_nodes(b);
    ingot_table claimed = {};
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        /* Strings hold addresses, which only the running program knows. */
        if (node->primitive == INGOT_CONSTANT && node->value) {
            node->primitive = INGOT_MAP;
            node->domain = node->shape;
            node->data = nullptr;
        }
        ingot_region *body = node->primitive == INGOT_LOOP ? node->bodies[0] : nullptr;
        for (int k = 0; body && k < body->results.count; k++)
            if (k + 1 >= body->states.count || body->results.items[k] != body->states.items[k + 1])
                claim(b, &claimed, body, &body->results.items[k]);
    }
    for (int k = 0; k < b->outputs.count; k++) {
        ingot_port *port = &b->outputs.items[k];
        for (int part = 0; part < port->splits.count; part++)
            claim(b, &claimed, b->top, &port->splits.items[part]);
        claim(b, &claimed, b->top, &port->tensor);
    }
}
