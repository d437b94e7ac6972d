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
    if (!ingot_match_contraction(passes->b, nullptr, node, &c)) return independent_axes(node);
    double depth = ingot_guess_count(&node->domain, node->shape.rank),
           columns = ingot_guess(node->domain.dims[c.column_axis]);
    double weight_bytes = ingot_guess_count(&node->domain, c.column_axis) * ingot_type_bytes(c.columns->type);
    bool has_many = node->panel && c.column_axis > 0 && ingot_uses(c.columns, node->shape.at[0]) &&
                    node->shape.dims[0]->min >= MANY_WEIGHTS;
    bool is_large = weight_bytes > passes->target->l2_bytes / 2.0 && !has_many;
    bool is_lopsided = columns > 4 * depth || depth > 4 * columns; /* as are the products in attention */
    return is_large && (node->panel || !is_lopsided) ? 0 : least(independent_axes(node), c.column_axis);
}

/* On how many leading axes `user` reads `node` at its own index alone. */
static int aligned_axes(ingot_builder *b, ingot_node *user, const ingot_node *node, int count) {
    ingot_exprs loads = ingot_loads_of(b, user);
    while (count && !ingot_same_dims(&user->shape, &node->shape, count))
        count--;
    for (int k = 0; k < loads.count; k++) {
        const ingot_expr *e = loads.items[k];
        for (int axis = 0; e->node == node && axis < count; axis++)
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
    ingot_node *first = nullptr;
    for (int k = 0; k < users.count; k++)
        if (!first || position_of(plan, users.items[k]) < position_of(plan, first)) first = users.items[k];
    return first;
}

/* Adds a node to the kernel of a later one, if that reads it row by row, and no user runs before it. */
static bool join(const ingot_passes *passes, ingot_node *node, ingot_node *later) {
    ingot_builder *b = passes->b;
    ingot_plan *plan = passes->plan;
    const ingot_use *use = &plan->usage.of[node->id];
    ingot_kernel *kernel = later ? plan->of[later->id].kernel : nullptr;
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
    return steps ? *steps : (ingot_nodes){};
}

ingot_node *ingot_last_stage(const ingot_kernel *kernel) {
    return kernel->stages.items[kernel->stages.count - 1];
}

void ingot_group_kernels(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_plan *plan = passes->plan = INGOT_NEW(b->session, ingot_plan, 1);
    plan->usage = ingot_find_usage(passes);
    plan->of = INGOT_NEW(b->session, ingot_placement, (size_t)b->node_count);
    bool optimize = passes->pipeline->optimize;
    ingot_node **siblings = optimize ? ingot_gather_siblings(passes, &plan->usage) : nullptr;
    ingot_nodes order = plan->usage.order, steps = {};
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
        if (!may_guard || !ingot_guard_kernel(passes, node, steps.items[n - 1])) add_step(b, plan, node);
    }
}
