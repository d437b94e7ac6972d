/* Gives each stored node its place. Nodes whose lives do not overlap take turns in a scratch slot. */
#include "passes/estimate.h"
#include "passes/plan.h"
#include <math.h>

enum { STACK_NODE_BYTES = 2048, STACK_BYTES = 16384, SLOTS_COMPARED = 16 };

typedef struct planner {
    ingot_builder *b;
    ingot_plan *plan;
    ingot_program *program;
    ingot_table owners;     /* from a region to its loop or branch */
    bool *is_kept;          /* by node id: its memory is never reused */
    ingot_nodes *last_used; /* by a step's id: the nodes that are dead after it */
    ingot_nodes released;   /* the last tenants of the free slots */
    int64_t stack_bytes;
} planner;

/* The step of `region` during which `node` runs. */
static ingot_node *step_in(const planner *p, const ingot_region *region, ingot_node *node) {
    while (node->region != region)
        node = ingot_table_get(&p->owners, node->region);
    const ingot_kernel *kernel = p->plan->of[node->id].kernel;
    return kernel ? ingot_last_stage(kernel) : node;
}

static ingot_node *last_use(const planner *p, const ingot_node *node, const ingot_node *alias,
                            ingot_node *last) {
    ingot_nodes users = p->plan->usage.of[alias->id].users;
    for (int k = 0; k < users.count; k++) {
        ingot_node *user = users.items[k];
        if (user->bodies[0] && (user->bodies[0] == node->region || user->bodies[1] == node->region)) continue;
        ingot_node *step =
            user->primitive == INGOT_VIEW ? last_use(p, node, user, last) : step_in(p, node->region, user);
        if (p->plan->of[step->id].position > p->plan->of[last->id].position) last = step;
    }
    return last;
}

static void keep(planner *p, ingot_nodes nodes) {
    for (int k = 0; k < nodes.count; k++)
        p->is_kept[ingot_viewed(nodes.items[k])->id] = true;
}

static int new_slots(planner *p, int count) {
    return (p->program->scratch_slots += count) - count;
}

/* A slot grows to its largest tenant, so the best is the one whose last tenant was most like this. */
static int reuse_slot(planner *p, const ingot_node *node) {
    ingot_nodes *free = &p->released;
    if (!free->count) return new_slots(p, 1);
    int best = free->count - 1;
    double bytes = ingot_guess_bytes(node);
    for (int k = best - 1; k >= 0 && k >= free->count - SLOTS_COMPARED; k--)
        if (fabs(ingot_guess_bytes(free->items[k]) - bytes) <
            fabs(ingot_guess_bytes(free->items[best]) - bytes))
            best = k;
    int slot = p->plan->of[free->items[best]->id].slot;
    free->items[best] = free->items[--free->count];
    return slot;
}

static void place_stage(planner *p, ingot_node *node) {
    ingot_placement *place = &p->plan->of[node->id];
    if (place->storage != INGOT_ELSEWHERE || node->primitive == INGOT_CHECK) return;
    double bytes = (double)node->count->max * ingot_type_bytes(node->dtype);
    /* The strings of an output may point into bytes, which must then outlive the call. */
    bool may_hold_text = node->dtype == INGOT_UINT8 && p->is_kept[node->id];
    if (bytes <= STACK_NODE_BYTES && p->stack_bytes < STACK_BYTES && !may_hold_text) {
        place->storage = INGOT_STACK;
        p->stack_bytes += (int64_t)bytes + 64;
        return;
    }
    place->storage = INGOT_SCRATCH;
    INGOT_PUSH(p->b->session, p->program->scratch, node);
    if (p->is_kept[node->id]) {
        place->slot = new_slots(p, 1);
        return;
    }
    place->slot = reuse_slot(p, node);
    INGOT_PUSH(p->b->session, p->last_used[last_use(p, node, node, step_in(p, node->region, node))->id],
               node);
}

static void place_region(planner *p, const ingot_region *region) {
    ingot_nodes steps = ingot_steps_of(p->plan, region);
    for (int n = 0; n < steps.count; n++) {
        const ingot_node *step = steps.items[n];
        const ingot_kernel *kernel = p->plan->of[step->id].kernel;
        for (int k = 0; kernel && k < kernel->stages.count; k++)
            place_stage(p, kernel->stages.items[k]);
        for (int k = 0; k < 2 && step->bodies[k]; k++)
            place_region(p, step->bodies[k]);
        for (int k = 0; k < p->last_used[step->id].count; k++)
            INGOT_PUSH(p->b->session, p->released, p->last_used[step->id].items[k]);
    }
}

static void place_at(planner *p, ingot_node *node, ingot_storage storage, int slot, int part) {
    ingot_placement *place = &p->plan->of[node->id];
    place->storage = storage;
    place->slot = slot;
    place->part = part;
}

/* A loop's results are its buffers: two for each state, which steps write in turn, and one for a stack. */
static void place_loop(planner *p, const ingot_node *loop) {
    const ingot_region *body = loop->bodies[0];
    for (int k = 0; k < body->results.count; k++) {
        ingot_node *result = body->results.items[k];
        bool is_state = k < loop->sources.count;
        if (is_state && result == body->states.items[k + 1]) continue;
        place_at(p, ingot_viewed(result), INGOT_STEP, 0, 0);
        place_at(p, loop->results.items[k], INGOT_SCRATCH, new_slots(p, 1 + is_state), 0);
        for (int copy = 0; copy < 1 + is_state; copy++)
            INGOT_PUSH(p->b->session, p->program->scratch, loop->results.items[k]);
    }
}

void ingot_plan_memory(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    planner p = {b, passes->plan, passes->program,
                 .is_kept = INGOT_NEW(b->session, bool, (size_t)b->node_count),
                 .last_used = INGOT_NEW(b->session, ingot_nodes, (size_t)b->node_count)};
    ingot_nodes order = p.plan->usage.order;
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        if (p.plan->usage.of[node->id].is_layout) keep(&p, (ingot_nodes){&node, 1, 1});
        /* What a loop or branch gives may be the very memory that it was given. */
        if (node->bodies[0]) keep(&p, node->sources);
        for (int k = 0; k < 2 && node->bodies[k]; k++) {
            ingot_table_put(b->session, &p.owners, node->bodies[k], node);
            keep(&p, node->bodies[k]->results);
        }
        if (node->primitive == INGOT_LOOP) place_loop(&p, node);
    }
    for (int k = 0; k < b->outputs.count; k++) {
        const ingot_port *port = &b->outputs.items[k];
        place_at(&p, ingot_viewed(port->tensor), INGOT_OUTPUT, k, 0);
        for (int j = 0; j < port->splits.count; j++)
            place_at(&p, ingot_viewed(port->splits.items[j]), INGOT_OUTPUT, k, j + 1);
    }
    place_region(&p, b->top);
}
