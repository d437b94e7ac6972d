/* Moves a check of ids into the kernel that follows and uses them, so that they come from memory once. */
#include "ir/rewrite.h"
#include "passes/plan.h"

static bool is_aligned(const ingot_expr *load, const ingot_expr *axis) {
    return load->count && load->operands[0] == axis;
}

/* Whether a stage takes its indices, and whatever the check looked at, from its own row alone. */
static bool needs_own_row(ingot_builder *b, ingot_node *stage, const ingot_expr *row,
                          const ingot_table *checked, bool *out_is_reader) {
    ingot_expr_set all = {}, indices = {};
    ingot_collect_bodies(b, &all, stage);
    for (int k = 0; k < all.list.count; k++)
        for (int j = 0; ingot_reads_node(all.list.items[k]) && j < all.list.items[k]->count; j++)
            ingot_collect(b, &indices, all.list.items[k]->operands[j]);
    for (int k = 0; k < all.list.count; k++) {
        const ingot_expr *e = all.list.items[k];
        if (e->op == INGOT_CALL) return false;
        if (e->op != INGOT_LOAD) continue;
        bool is_checked = ingot_table_get(checked, e->node);
        if ((is_checked || ingot_table_get(&indices.members, e)) && !is_aligned(e, row)) return false;
        *out_is_reader |= is_checked;
    }
    return true;
}

/* Whether each step of a stage picks one element by its own id. For a whole row, an id is too little to
 * matter. */
static bool picks_elements(ingot_builder *b, const ingot_node *stage) {
    return ingot_fixed_count(&stage->domain, 1, stage->domain.rank) == 1 && ingot_gathers_along(b, stage, 0);
}

/* The index on a check's first axis that a stage's step has, or null if its steps do not cover that axis. */
static ingot_expr *checked_row(ingot_builder *b, const ingot_node *check, const ingot_node *stage) {
    if (stage->primitive == INGOT_SCATTER && check->domain.rank == 1)
        return ingot_uncut_index(b, &stage->domain, check->domain.dims[0]);
    bool has_rows =
        (stage->primitive == INGOT_MAP || stage->primitive == INGOT_REDUCE) && !stage->shape.ragged_rank;
    if (!has_rows || !ingot_same_dims(&check->domain, &stage->shape, 1)) return nullptr;
    return check->domain.rank > 1 || picks_elements(b, stage) ? stage->shape.at[0] : nullptr;
}

bool ingot_guard_kernel(const ingot_passes *passes, ingot_node *check, const ingot_node *next) {
    ingot_builder *b = passes->b;
    ingot_kernel *kernel = passes->plan->of[next->id].kernel;
    if (!kernel || kernel->shared != 1 || kernel->has_contraction || next->region != check->region ||
        !checked_row(b, check, next))
        return false;
    ingot_exprs loads = ingot_loads_in(b, check->condition);
    ingot_table checked = {};
    for (int k = 0; k < loads.count; k++) {
        const ingot_expr *e = loads.items[k];
        if (!is_aligned(e, check->domain.at[0]) || passes->plan->usage.of[e->node->id].is_layout)
            return false;
        ingot_table_put(b->scratch, &checked, e->node, e);
    }
    bool is_reader = false;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_expr *row = checked_row(b, check, kernel->stages.items[k]);
        if (!row || !needs_own_row(b, kernel->stages.items[k], row, &checked, &is_reader)) return false;
    }
    if (!is_reader) return false;
    kernel->guard = check;
    passes->plan->of[check->id].kernel = kernel;
    return true;
}

bool ingot_guards_bags(const ingot_kernel *kernel) {
    return kernel->guard && kernel->stages.count == 1 && kernel->stages.items[0]->primitive == INGOT_REDUCE &&
           ingot_dim_varies(&kernel->guard->domain, 1);
}
