/* Computes at compile time what depends on weights alone. There is no interpreter: all such nodes become the
 * outputs of one graph, which is compiled for this machine and run. */
#include "passes/usage.h"

/* The nodes that fold and that the running program would read. */
static ingot_nodes find_roots(ingot_builder *b, const ingot_usage *usage) {
    bool *runs = INGOT_NEW(b->session, bool, (size_t)b->node_count);
    for (int k = 0; k < b->outputs.count; k++) {
        const ingot_port *port = &b->outputs.items[k];
        runs[port->tensor->id] = true;
        for (int j = 0; j < port->splits.count; j++)
            runs[port->splits.items[j]->id] = true;
    }
    ingot_nodes roots = {};
    for (int n = usage->order.count - 1; n >= 0; n--) {
        ingot_node *node = usage->order.items[n];
        const ingot_use *use = &usage->of[node->id];
        if (!runs[node->id] && (!ingot_is_effect(node) || use->constancy == INGOT_KNOWN)) continue;
        if (use->folds)
            INGOT_PUSH(b->session, roots, node);
        else
            for (int k = 0; k < use->operands.count; k++)
                runs[use->operands.items[k]->id] = true;
    }
    return roots;
}

static bool draws_variable(const ingot_usage *usage) {
    for (int n = 0; n < usage->order.count; n++) {
        const ingot_use *use = &usage->of[usage->order.items[n]->id];
        for (int k = 0; use->folds && k < use->operands.count; k++)
            if (usage->of[use->operands.items[k]->id].constancy == INGOT_RANDOM) return true;
    }
    return false;
}

/* A root may have any rank and an output may not, so each is given flat. */
static ingot_node *flat_view(ingot_builder *b, ingot_node *node) {
    ingot_shape flat = ingot_make_shape(b, 1, &node->count);
    return node->shape.rank <= INGOT_MAX_RANK && !node->shape.ragged_rank ? node
                                                                          : ingot_reshape(b, node, &flat);
}

void ingot_fold_constants(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_usage usage = ingot_find_usage(passes);
    ingot_nodes roots = find_roots(b, &usage);
    if (!roots.count) return;

    /* The checks on constants guard the evaluation, and need not run again. */
    ingot_builder whole = *b;
    ingot_nodes effects = b->top->effects, guards = {}, remaining = {};
    ingot_constancy guarded = draws_variable(&usage) ? INGOT_RANDOM : INGOT_KNOWN;
    for (int k = 0; k < effects.count; k++) {
        ingot_constancy constancy = usage.of[effects.items[k]->id].constancy;
        if (constancy <= guarded) INGOT_PUSH(b->session, guards, effects.items[k]);
        if (constancy != INGOT_KNOWN) INGOT_PUSH(b->session, remaining, effects.items[k]);
    }
    b->top->effects = guards;
    b->inputs = b->outputs = (ingot_ports){};
    for (int k = 0; k < roots.count; k++)
        ingot_add_output(b, "constant", flat_view(b, roots.items[k]));
    const void **data = INGOT_NEW(b->session, const void *, (size_t)roots.count);
    passes->pipeline->evaluate(b, data);
    b->top->effects = remaining;
    b->inputs = whole.inputs;
    b->outputs = whole.outputs;

    for (int k = 0; k < roots.count; k++)
        ingot_make_constant(roots.items[k], data[k]);
}
