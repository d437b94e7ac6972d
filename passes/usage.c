#include "passes/usage.h"
#include "ir/index.h"
#include "ir/rewrite.h"
#include "passes/estimate.h"

enum { ALWAYS_FOLDED_BYTES = 1024 };

bool ingot_is_computed(const ingot_node *node) {
    return node->primitive == INGOT_MAP || (node->primitive >= INGOT_REDUCE && node->primitive <= INGOT_ROWS);
}

bool ingot_is_effect(const ingot_node *node) {
    return node->primitive == INGOT_CHECK || node->bodies[0];
}

bool ingot_is_given(const ingot_node *node) {
    return node->primitive == INGOT_INPUT || node->primitive == INGOT_CONSTANT;
}

const ingot_shape *ingot_loops_of(const ingot_node *node) {
    return node->primitive == INGOT_ROWS ? &node->sources.items[0]->shape : &node->domain;
}

bool ingot_reads_across(ingot_builder *b, const ingot_node *node) {
    ingot_exprs loads = ingot_loads_in(b, node->value);
    for (int k = 0; k < loads.count && node->shape.rank; k++) {
        const ingot_expr *e = loads.items[k];
        if (ingot_uses(e, node->domain.at[node->domain.rank - 1]) &&
            ingot_is_unit_slope(b, ingot_offset_of(b, e), node->shape.at[node->shape.rank - 1]))
            return true;
    }
    return false;
}

bool ingot_gathers_along(ingot_builder *b, const ingot_node *node, int axis) {
    ingot_exprs loads = ingot_loads_in(b, node->value);
    for (int k = 0; k < loads.count; k++)
        for (int j = 0; j < loads.items[k]->count; j++) {
            ingot_expr *index = loads.items[k]->operands[j];
            if (ingot_uses(index, node->domain.at[axis]) && ingot_has_op(b, index, INGOT_LOAD)) return true;
        }
    return false;
}

bool ingot_has_ragged_rows(const ingot_shape *loops) {
    for (int axis = 0; axis < loops->rank; axis++)
        if (ingot_dim_varies(loops, axis) && loops->dims[axis]->max >= INGOT_MAX_SIZE) return true;
    return false;
}

ingot_node *ingot_viewed(ingot_node *node) {
    while (node->primitive == INGOT_VIEW)
        node = node->sources.items[0];
    return node;
}

ingot_expr *ingot_offset_of(ingot_builder *b, const ingot_expr *load) {
    return ingot_substitute(b, load->node->offset, load->count, load->node->shape.at, load->operands);
}

static void mark_whole(ingot_usage *usage, ingot_nodes nodes) {
    for (int k = 0; k < nodes.count; k++)
        usage->of[nodes.items[k]->id].is_whole = true;
}

static void raise_to(ingot_constancy *constancy, ingot_constancy least) {
    if (*constancy < least) *constancy = least;
}

static void read_expressions(ingot_builder *b, ingot_usage *usage, ingot_node *node) {
    ingot_expr_set set = {};
    ingot_collect_sizes(b, &set, node);
    int size_count = set.list.count;
    ingot_collect_bodies(b, &set, node);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        if (ingot_reads_node(e) && (k < size_count || e->op != INGOT_LOAD))
            usage->of[e->node->id].is_layout = true;
        if (e->op == INGOT_SYMBOL) raise_to(&usage->of[node->id].constancy, INGOT_VARYING);
        if (e->op == INGOT_SEED || e->op == INGOT_CALL_COUNT)
            raise_to(&usage->of[node->id].constancy, INGOT_RANDOM);
    }
}

/* Nothing inside a loop or branch is known, since a check there may be what keeps it in bounds. */
static void find_constancy(const ingot_passes *passes, ingot_usage *usage, const ingot_node *node) {
    ingot_use *use = &usage->of[node->id];
    bool is_pure = node->primitive > INGOT_INPUT && node->primitive <= INGOT_CHECK && !node->external;
    if (!is_pure || node->needs_call || node->region != passes->b->top) use->constancy = INGOT_VARYING;
    for (int k = 0; k < use->operands.count; k++) {
        const ingot_use *operand = &usage->of[use->operands.items[k]->id];
        raise_to(&use->constancy, operand->constancy);
        use->known_bytes += operand->known_bytes;
    }
    if (use->constancy == INGOT_RANDOM && node->is_variable) use->constancy = INGOT_KNOWN;
    double bytes = ingot_guess_bytes(node);
    bool is_small = bytes <= use->known_bytes || bytes <= ALWAYS_FOLDED_BYTES;
    use->folds = passes->pipeline->evaluate && use->constancy == INGOT_KNOWN && ingot_is_computed(node) &&
                 node->dtype != INGOT_STRING && ingot_fixed_count(&node->shape, 0, node->shape.rank) >= 0 &&
                 (node->is_variable || (is_small && passes->pipeline->optimize));
    if (node->primitive == INGOT_CONSTANT || node->is_variable) use->known_bytes = bytes;
}

ingot_usage ingot_find_usage(const ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_usage usage = {ingot_live_nodes(b), INGOT_NEW(b->session, ingot_use, (size_t)b->node_count)};
    for (int n = 0; n < usage.order.count; n++) {
        ingot_node *node = usage.order.items[n];
        ingot_nodes operands = ingot_operands_of(b, node);
        for (int k = 0; k < operands.count; k++) {
            ingot_nodes *users = &usage.of[operands.items[k]->id].users;
            if (users->count && users->items[users->count - 1] == node) continue;
            INGOT_PUSH(b->session, *users, node);
            INGOT_PUSH(b->session, usage.of[node->id].operands, operands.items[k]);
        }
        mark_whole(&usage, node->sources);
        for (int k = 0; k < 2 && node->bodies[k]; k++)
            mark_whole(&usage, node->bodies[k]->results);
        read_expressions(b, &usage, node);
        find_constancy(passes, &usage, node);
    }
    for (int k = 0; k < b->outputs.count; k++) {
        ingot_use *use = &usage.of[b->outputs.items[k].tensor->id];
        use->is_whole = use->is_output = true;
        mark_whole(&usage, b->outputs.items[k].splits);
    }
    return usage;
}
