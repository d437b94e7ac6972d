#include "passes/siblings.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"

/* A fold's read of its own rows of a tensor that may not fit in the cache, or null. */
static ingot_expr *large_read(const ingot_passes *passes, ingot_node *node) {
    ingot_builder *b = passes->b;
    if (node->primitive != INGOT_REDUCE || !node->shape.rank || ingot_is_contraction(b, node)) return nullptr;
    ingot_exprs loads = ingot_loads_in(b, node->value);
    for (int k = loads.count - 1; k >= 0; k--) {
        ingot_expr *e = loads.items[k];
        if (ingot_uses(e, node->shape.at[0]) && ingot_uses(e, node->domain.at[node->domain.rank - 1]) &&
            e->node->count->max > passes->target->l2_bytes / ingot_type_bytes(e->type))
            return e;
    }
    return nullptr;
}

ingot_node **ingot_gather_siblings(const ingot_passes *passes, ingot_usage *usage) {
    ingot_builder *b = passes->b;
    ingot_nodes order = usage->order;
    ingot_node **next = INGOT_NEW(b->session, ingot_node *, (size_t)b->node_count);
    int *place = INGOT_NEW(b->session, int, (size_t)b->node_count); /* in `order`, of the first sibling */
    ingot_table readers = {};                                       /* the latest, of each read */
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        place[node->id] = n;
        if (ingot_is_effect(node)) readers = (ingot_table){}; /* it may keep later reads in bounds */
        ingot_expr *read = large_read(passes, node);
        if (!read) continue;
        ingot_node *sibling = ingot_table_get(&readers, read);
        ingot_table_put(b->session, &readers, read, node);
        ingot_nodes operands = usage->of[node->id].operands;
        bool can_follow = sibling && sibling->region == node->region;
        for (int k = 0; k < operands.count && can_follow; k++)
            can_follow =
                place[operands.items[k]->id] <= place[sibling->id] || ingot_is_given(operands.items[k]);
        if (!can_follow) continue;
        next[sibling->id] = node;
        place[node->id] = place[sibling->id];
    }
    usage->order = (ingot_nodes){};
    for (int n = 0; n < order.count; n++)
        for (ingot_node *node = order.items[n]; node && place[node->id] == n; node = next[node->id])
            INGOT_PUSH(b->session, usage->order, node);
    return next;
}
