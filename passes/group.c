/* The second level of fusion: nodes that need only the same rows of each other share a kernel, so that what
 * passes between them stays in cache and is never stored whole. That covers softmax, layer norms, bags of
 * hashed words, attention by head and small perceptrons by batch, with no pattern for any of them. */
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include "passes/estimate.h"
#include "passes/plan.h"
#include "passes/siblings.h"
#include <math.h>

enum {
    MAX_STAGES = 32,
    MANY_WEIGHTS = 4,      /* matrices, which are enough to share out whole */
    MAX_OPERATIONS = 1500, /* LLVM's time grows faster than a function does */
    MAX_ROW_ELEMENTS = 128 << 10
};

static int least(int x, int y) {
    return x < y ? x : y;
}

/* How many leading axes of a node can be computed apart, each index without the others. */
static int independent_axes(const ingot_node *node) {
    int count = node->shape.rank;
    if (node->primitive == INGOT_SCAN) count = node->axis;
    if (node->primitive == INGOT_COMPACT || node->primitive == INGOT_ROWS) count--;
    for (int axis = 0; axis < count; axis++) {
        bool is_kept =
            node->primitive != INGOT_SCATTER || (ingot_same_dims(&node->shape, &node->domain, axis + 1) &&
                                                 node->arguments.items[axis] == node->shape.at[axis]);
        if (ingot_dim_varies(&node->shape, axis) || !is_kept) return axis;
    }
    return count;
}

/* The axes that a node can share. Large weights must be read once for many rows, by tasks that also divide
 * the columns, so their contraction shares none, unless it has many matrices. */
static int sharable_axes(const ingot_passes *passes, ingot_node *node) {
    ingot_contraction c;
    if (node->is_partial) return 1; /* its blocks are already the size of a task */
    if (!ingot_match_contraction(passes->b, NULL, node, &c)) return independent_axes(node);
    double weight_bytes = ingot_guess_count(&node->domain, c.column_axis) * ingot_type_bytes(c.columns->type);
    bool has_many = node->panel && c.column_axis > 0 && ingot_uses(c.columns, node->shape.at[0]) &&
                    node->shape.dims[0]->min >= MANY_WEIGHTS;
    bool is_large = weight_bytes > passes->target->l2_bytes / 2.0 && !has_many;
    bool expands = ingot_guess(node->domain.dims[c.column_axis]) >
                       4 * ingot_guess_count(&node->domain, node->shape.rank) ||
                   ingot_guess_count(&node->domain, node->shape.rank) >
                       4 * ingot_guess(node->domain.dims[c.column_axis]);
    return is_large && (node->panel || !expands) ? 0 : least(independent_axes(node), c.column_axis);
}

/* On how many leading axes `user` reads `node` at its own index alone. */
static int aligned_axes(ingot_builder *b, ingot_node *user, const ingot_node *node, int count) {
    ingot_expr_set set = {0};
    ingot_collect_bodies(b, &set, user);
    while (count && !ingot_same_dims(&user->shape, &node->shape, count))
        count--;
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        for (int axis = 0; e->op == INGOT_LOAD && e->node == node && axis < count; axis++)
            if (e->operands[axis] != node->shape.at[axis] && node->shape.dims[axis]->max > 1) count = axis;
    }
    return count;
}

/* The elements that a stage works on. A contraction's other operand is the same for every row. */
static const ingot_shape *footprint(ingot_builder *b, const ingot_node *stage) {
    return ingot_is_contraction(b, stage) ? &stage->shape : ingot_loops_of(stage);
}

/* A row with one unknown dim is taken to be short; with two, it is likely a whole matrix. */
static bool has_small_rows(ingot_builder *b, const ingot_node *stage, int shared) {
    const ingot_shape *shape = footprint(b, stage);
    double count = 1;
    int unknown = 0;
    for (int axis = shared; axis < shape->rank; axis++) {
        bool is_bounded = shape->dims[axis]->max <= MAX_ROW_ELEMENTS || ingot_is_constant(shape->dims[axis]);
        count *= is_bounded ? (double)shape->dims[axis]->max : 1;
        unknown += !is_bounded;
    }
    return unknown <= 1 && count <= MAX_ROW_ELEMENTS;
}

double ingot_row_bytes(ingot_builder *b, const ingot_kernel *kernel, int shared) {
    double results = 0, read = 0;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_node *stage = kernel->stages.items[k];
        results += ingot_guess_count(&stage->shape, shared) * ingot_type_bytes(stage->dtype);
        read = fmax(read, ingot_guess_count(footprint(b, stage), shared) * ingot_type_bytes(stage->dtype));
    }
    return results + read;
}

/* Until the pass ends, a kernel lists its stages last first. */
static int position_of(const ingot_plan *plan, const ingot_node *node) {
    const ingot_kernel *kernel = plan->of[node->id].kernel;
    return plan->of[(kernel ? kernel->stages.items[0] : node)->id].position;
}

/* Whether sharing only `shared` axes would shut out an operand that is as large as the node itself, as the
 * scores are in attention. */
static bool shuts_out_operand(const ingot_passes *passes, ingot_node *node, int shared) {
    ingot_builder *b = passes->b;
    ingot_nodes operands = passes->plan->usage.of[node->id].operands;
    for (int k = 0; k < operands.count; k++) {
        const ingot_node *operand = operands.items[k];
        if (!ingot_is_computed(operand) || ingot_guess_bytes(operand) < ingot_guess_bytes(node)) continue;
        int alone = aligned_axes(b, node, operand, sharable_axes(passes, node));
        if (alone > shared && has_small_rows(b, operand, alone) && !has_small_rows(b, operand, shared))
            return true;
    }
    return false;
}

static bool can_share(const ingot_passes *passes, ingot_node *stage, int shared) {
    return has_small_rows(passes->b, stage, shared) && !shuts_out_operand(passes, stage, shared);
}

static ingot_node *first_user(const ingot_plan *plan, const ingot_node *node) {
    ingot_nodes users = plan->usage.of[node->id].users;
    ingot_node *first = NULL;
    for (int k = 0; k < users.count; k++)
        if (!first || position_of(plan, users.items[k]) < position_of(plan, first)) first = users.items[k];
    return first;
}

/* Adds a node to the kernel of a later one, if that reads it row by row, and no user runs before it. */
static bool join(const ingot_passes *passes, ingot_node *node, ingot_node *later) {
    ingot_builder *b = passes->b;
    ingot_plan *plan = passes->plan;
    const ingot_use *use = &plan->usage.of[node->id];
    ingot_kernel *kernel = later ? plan->of[later->id].kernel : NULL;
    if (!kernel || use->is_layout || later->region != node->region || kernel->stages.count == MAX_STAGES)
        return false;
    const ingot_node *first = first_user(plan, node);
    int cost = ingot_step_cost(b, node);
    if (kernel->cost + cost > MAX_OPERATIONS ||
        (first && position_of(plan, first) < position_of(plan, later)))
        return false;

    int shared = aligned_axes(b, later, node, least(kernel->shared, sharable_axes(passes, node)));
    bool is_local = true;
    for (int k = 0; k < use->users.count && shared; k++) {
        bool is_inside = plan->of[use->users.items[k]->id].kernel == kernel;
        if (is_inside) shared = aligned_axes(b, use->users.items[k], node, shared);
        is_local &= is_inside;
    }
    if (!shared || !can_share(passes, node, shared)) return false;
    for (int k = 0; k < kernel->stages.count && (shared < kernel->shared || kernel->stages.count == 1); k++)
        if (!can_share(passes, kernel->stages.items[k], shared)) return false;
    kernel->shared = shared;
    kernel->cost += cost;
    INGOT_PUSH(b->session, kernel->stages, node);
    plan->of[node->id].kernel = kernel;
    if (is_local) plan->of[node->id].storage = INGOT_LOCAL;
    return true;
}

static void finish_kernel(const ingot_passes *passes, ingot_kernel *kernel) {
    ingot_nodes stages = kernel->stages;
    for (int k = 0; k < stages.count && passes->pipeline->optimize; k++)
        kernel->has_contraction |= ingot_is_contraction(passes->b, stages.items[k]);
    for (int k = 0; k < stages.count / 2; k++) {
        ingot_node *stage = stages.items[k];
        stages.items[k] = stages.items[stages.count - 1 - k];
        stages.items[stages.count - 1 - k] = stage;
    }
    /* A task takes many indices of the last shared axis alone, so that one must not be short. */
    const ingot_shape *shape = &stages.items[0]->shape;
    double room = kernel->has_contraction ? passes->target->l2_bytes / 8.0 : passes->target->l1_bytes;
    for (; kernel->shared; kernel->shared--) {
        const ingot_expr *dim = shape->dims[kernel->shared - 1];
        bool is_short = kernel->shared > 1 && ingot_is_constant(dim) &&
                        ingot_row_bytes(passes->b, kernel, kernel->shared - 1) <= room;
        if (dim->max > 1 && !is_short) break;
    }
}

static bool is_aligned(const ingot_expr *load, const ingot_expr *axis) {
    return load->count && load->operands[0] == axis;
}

/* Whether a stage takes its indices, and whatever the check looked at, from its own row alone. */
static bool needs_own_row(ingot_builder *b, ingot_node *stage, const ingot_expr *row,
                          const ingot_table *checked, bool *out_is_reader) {
    ingot_expr_set all = {0}, indices = {0};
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

/* The index on a check's first axis that a stage's step has, or NULL if its steps do not cover that axis. */
static ingot_expr *checked_row(ingot_builder *b, const ingot_node *check, const ingot_node *stage) {
    if (stage->primitive == INGOT_SCATTER && check->domain.rank == 1)
        return ingot_uncut_index(b, &stage->domain, check->domain.dims[0]);
    bool has_rows =
        (stage->primitive == INGOT_MAP || stage->primitive == INGOT_REDUCE) && !stage->shape.ragged_rank;
    return has_rows && check->domain.rank > 1 && ingot_same_dims(&check->domain, &stage->shape, 1)
               ? stage->shape.at[0]
               : NULL;
}

/* Moves a check of ids into the kernel that follows and uses them, so that they come from memory once. */
static bool guard_kernel(const ingot_passes *passes, ingot_node *check, const ingot_node *next) {
    ingot_builder *b = passes->b;
    ingot_kernel *kernel = passes->plan->of[next->id].kernel;
    if (!kernel || kernel->shared != 1 || kernel->has_contraction || next->region != check->region ||
        !checked_row(b, check, next))
        return false;
    ingot_expr_set set = {0};
    ingot_collect(b, &set, check->condition);
    ingot_table checked = {0};
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        if (e->op != INGOT_LOAD) continue;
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

static void add_step(ingot_builder *b, ingot_plan *plan, ingot_node *node) {
    ingot_nodes *steps = ingot_table_get(&plan->steps, node->region);
    if (!steps) {
        steps = INGOT_NEW(b->session, ingot_nodes, 1);
        ingot_table_put(b->session, &plan->steps, node->region, steps);
    }
    INGOT_PUSH(b->session, *steps, node);
}

ingot_nodes ingot_steps_of(const ingot_plan *plan, const ingot_region *region) {
    const ingot_nodes *steps = ingot_table_get(&plan->steps, region);
    return steps ? *steps : (ingot_nodes){0};
}

ingot_node *ingot_last_stage(const ingot_kernel *kernel) {
    return kernel->stages.items[kernel->stages.count - 1];
}

bool ingot_guards_bags(const ingot_kernel *kernel) {
    return kernel->guard && kernel->stages.count == 1 && kernel->stages.items[0]->primitive == INGOT_REDUCE &&
           ingot_dim_varies(&kernel->guard->domain, 1);
}

void ingot_group_kernels(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_plan *plan = passes->plan = INGOT_NEW(b->session, ingot_plan, 1);
    plan->usage = ingot_find_usage(passes);
    plan->of = INGOT_NEW(b->session, ingot_placement, (size_t)b->node_count);
    bool optimize = passes->pipeline->optimize;
    ingot_node **siblings = ingot_gather_siblings(passes, &plan->usage);
    ingot_nodes order = plan->usage.order, steps = {0};
    for (int n = order.count - 1; n >= 0; n--) {
        ingot_node *node = order.items[n];
        ingot_session_release(b->scratch); /* a user of many nodes is searched for each */
        plan->of[node->id].position = n;
        if (ingot_is_computed(node) && optimize &&
            (join(passes, node, first_user(plan, node)) || join(passes, node, siblings[node->id])))
            continue;
        if (ingot_is_computed(node) || node->primitive == INGOT_CHECK) {
            ingot_kernel *kernel = plan->of[node->id].kernel = INGOT_NEW(b->session, ingot_kernel, 1);
            kernel->shared = sharable_axes(passes, node);
            kernel->cost = ingot_step_cost(b, node);
            INGOT_PUSH(b->session, kernel->stages, node);
        }
        if (plan->of[node->id].kernel || node->bodies[0]) INGOT_PUSH(b->session, steps, node);
    }
    for (int n = 0; n < steps.count; n++)
        if (!steps.items[n]->bodies[0]) finish_kernel(passes, plan->of[steps.items[n]->id].kernel);
    for (int n = steps.count - 1; n >= 0; n--) {
        ingot_node *node = steps.items[n];
        bool may_guard = node->primitive == INGOT_CHECK && n > 0 && optimize;
        if (!may_guard || !guard_kernel(passes, node, steps.items[n - 1])) add_step(b, plan, node);
    }
}
