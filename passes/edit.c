/* The changes to nodes that several passes make. */
#include "passes/passes.h"

void ingot_build_beside(ingot_builder *b, const ingot_node *node) {
    b->region = node->region;
    b->session->at = node->location;
}

void ingot_make_view(ingot_builder *b, ingot_node *node, ingot_node *source) {
    for (int k = 0; k < node->fused.count; k++)
        INGOT_PUSH(b->session, source->fused, node->fused.items[k]);
    INGOT_PUSH(b->session, source->fused, node->location.node);
    source->needs_call |= node->needs_call;
    node->primitive = INGOT_VIEW;
    node->value = node->condition = nullptr;
    node->domain = (ingot_shape){};
    INGOT_PUSH(b->session, node->sources, source);
}

void ingot_make_constant(ingot_node *node, const void *data) {
    *node = (ingot_node){INGOT_CONSTANT,
                         node->dtype,
                         node->shape,
                         .id = node->id,
                         .region = node->region,
                         .location = node->location,
                         .min = node->min,
                         .max = node->max,
                         .offset = node->offset,
                         .count = node->count,
                         .data = data ? data : ""};
}

void ingot_make_partial(ingot_node *partial, const ingot_node *whole) {
    partial->is_partial = true;
    partial->needs_call |= whole->needs_call;
    partial->fused = whole->fused;
    partial->fused.capacity = partial->fused.count; /* so that it grows into memory of its own */
}

void ingot_replace_total(ingot_builder *b, ingot_node *node, ingot_expr *total) {
    ingot_expr *var = ingot_total(b, total->type);
    node->primitive = INGOT_MAP;
    node->domain = node->shape;
    node->value = ingot_substitute(b, node->finish, 1, &var, &total);
    node->finish = nullptr;
}
