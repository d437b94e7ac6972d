/* A result that the caches cannot keep goes straight to memory. Its lines are then not read before they are
 * filled, and they push out nothing that is still wanted. */
#include "ir/index.h"
#include "passes/lower/schedules.h"

enum {
    LAST_CACHE_BYTES = 32 << 20, /* a usual size for the part that some cores share */
    FOLDED_BYTES = 4 << 20,      /* a fold's reads compete for the cache, and it stores too seldom to wait */
    FEW_STEPS = 4                /* with fewer, a fold is more like a map */
};

static bool starts_line(ingot_builder *b, ingot_expr *offset, ingot_type type) {
    return ingot_is_int(ingot_mod(b, offset, ingot_index(b, INGOT_CACHE_LINE / ingot_type_bytes(type))), 0);
}

static bool fills_lines(ingot_builder *b, ingot_expr *offset, ingot_type type) {
    if (offset->lanes * ingot_type_bytes(type) % INGOT_CACHE_LINE) return false;
    ingot_expr *first = ingot_sub(b, offset, ingot_lane(b, offset->lanes));
    return first->lanes == 1 && starts_line(b, first, type);
}

void ingot_put_result(ingot_lowering *l, const ingot_nest *nest, ingot_expr *offset, ingot_expr *value,
                      ingot_expr *mask) {
    if (nest->bypasses_caches && !mask && fills_lines(l->b, offset, value->type))
        ingot_append(
            l, (ingot_statement){INGOT_STREAM, .value = value, .pointer = nest->pointer, .offset = offset});
    else
        ingot_put(l, nest->pointer, offset, value, mask);
}

/* Whether the nest stores rows in order, each from the start of a line, and reads them so too. */
static bool stores_lines(ingot_lowering *l, const ingot_nest *nest) {
    int last = nest->rank - 1;
    if (!nest->finish || last < 0 || ingot_is_pair(nest->finish->type) ||
        ingot_extents_use(nest, nest->vars[last]) || ingot_nest_has(l->b, nest, INGOT_CASES) ||
        ingot_transposed_loop(l, nest) >= 0)
        return false;
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, last);
    return fit.lanes > 1 && !fit.scattered &&
           starts_line(l->b, ingot_sub(l->b, nest->offset, nest->vars[last]), nest->finish->type) &&
           (!last || starts_line(l->b, nest->extents[last], nest->finish->type));
}

/* Capped, so that it cannot overflow. */
static ingot_expr *bytes_of(ingot_lowering *l, const ingot_node *node) {
    ingot_expr *count = ingot_flatten_scalar(l, node->count);
    return ingot_times(l->b, ingot_min(l->b, count, ingot_index(l->b, LAST_CACHE_BYTES)),
                       ingot_type_bytes(node->dtype));
}

/* An operand of the node's size that another kernel has touched before, and may have left in the cache. */
static const ingot_node *warm_operand(const ingot_plan *plan, const ingot_node *node) {
    ingot_nodes operands = plan->usage.of[node->id].operands;
    for (int k = 0; k < operands.count; k++) {
        const ingot_node *operand = operands.items[k];
        if (operand->count == node->count &&
            (ingot_is_computed(operand) || plan->usage.of[operand->id].users.items[0] != node))
            return operand;
    }
    return nullptr;
}

ingot_expr *ingot_should_bypass(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_builder *b = l->b;
    if (!l->target->has_streaming_stores || l->plan->usage.of[node->id].users.count || !stores_lines(l, nest))
        return nullptr;
    const ingot_node *warm = warm_operand(l->plan, node);
    ingot_expr *bytes = bytes_of(l, node);
    if (warm) bytes = ingot_add(b, bytes, bytes_of(l, warm));
    int64_t least = ingot_fold_steps(nest) < FEW_STEPS ? LAST_CACHE_BYTES : FOLDED_BYTES;
    ingot_expr *is_large = ingot_le(b, ingot_index(b, least), bytes);
    if (ingot_is_int(is_large, 0)) return nullptr;
    ingot_expr *address = ingot_cast(b, INGOT_INDEX, nest->pointer);
    ingot_expr *rest = ingot_mod(b, address, ingot_index(b, INGOT_CACHE_LINE));
    return ingot_let_in_setup(l, ingot_and(b, is_large, ingot_eq(b, rest, ingot_index(b, 0))));
}
