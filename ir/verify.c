/* Checks of the tensor graph's invariants. A failure is the compiler's own fault. */
#include "ir/intern.h"
#include "ir/print.h"
#include "ir/rewrite.h"

[[noreturn]] static void refuse(ingot_builder *b, const ingot_node *node, const char *fault) {
    b->session->at = node->location;
    ingot_fail(b, "internal error: %s %%%d %s", ingot_primitive_name(node->primitive), node->id, fault);
}

static void verify_axes(ingot_builder *b, const ingot_node *node, const ingot_expr *e,
                        const ingot_shape *nest, int depth) {
    for (int k = 0; k < e->var_count; k++) {
        int64_t axis = e->vars[k]->integer;
        bool is_total = axis < 0 && e == node->finish && node->primitive == INGOT_REDUCE;
        if (!is_total && (axis < 0 || axis >= depth || nest->at[axis] != e->vars[k]))
            refuse(b, node, "uses an axis of another loop nest");
    }
}

void ingot_verify_graph(ingot_builder *b) {
    ingot_nodes nodes = ingot_live_nodes(b);
    for (int n = 0; n < nodes.count; n++) {
        ingot_node *node = nodes.items[n];
        for (int k = 0; k < node->shape.rank; k++)
            verify_axes(b, node, node->shape.dims[k], &node->shape, k);
        for (int k = 0; k < node->domain.rank; k++)
            verify_axes(b, node, node->domain.dims[k], &node->domain, k);
        ingot_bodies bodies = ingot_bodies_of(node);
        for (int k = 0; k < bodies.count; k++) {
            const ingot_shape *nest = bodies.at[k] == &node->finish || node->primitive == INGOT_CONSTANT
                                          ? &node->shape
                                          : &node->domain;
            verify_axes(b, node, *bodies.at[k], nest, nest->rank);
        }
        const ingot_expr *element = node->finish ? node->finish : node->value;
        if (element && element->type != node->dtype) refuse(b, node, "has a value of another type");
        ingot_nodes operands = node->bodies[0] ? node->sources : ingot_operands_of(b, node);
        for (int k = 0; k < operands.count; k++)
            if (!ingot_region_encloses(operands.items[k]->region, node->region))
                refuse(b, node, "uses a node that is out of scope");
    }
}
