/* Runs the steps of a region in order: its kernels, and its loops and branches, which pass tensors by
 * pointer. */
#include "ir/intern.h"
#include "passes/lower/schedules.h"

static void set_scalar(ingot_lowering *l, ingot_node *node, ingot_expr *value) {
    ingot_expr *pointer = ingot_new_var(l->b, INGOT_POINTER, 1, nullptr);
    ingot_append(l, (ingot_statement){INGOT_ALLOCATE, pointer, .bytes = sizeof(int64_t)});
    ingot_put(l, pointer, ingot_index(l->b, 0), value, nullptr);
    ingot_set_pointer(l, node, ingot_let(l, pointer));
}

/* A loop carries its step count, and for each state where it is, where the next goes, and a spare. */
enum { CURRENT, NEXT, SPARE, CARRIED };

static ingot_flow begin_flow(ingot_lowering *l, const ingot_node *loop, ingot_expr **out_stacks) {
    int states = loop->sources.count;
    ingot_flow flow = {CARRIED * states + 1,
                       INGOT_NEW(l->b->session, ingot_expr *, (size_t)(CARRIED * states + 1))};
    for (int k = 0; k < loop->bodies[0]->results.count; k++) {
        const ingot_node *result = loop->results.items[k];
        const ingot_placement *place = &l->plan->of[result->id];
        if (k >= states) {
            out_stacks[k] = ingot_reserve_scratch(l, result, place->slot);
            continue;
        }
        ingot_expr **state = &flow.values[CARRIED * (ptrdiff_t)k];
        state[CURRENT] = ingot_pointer_to(l, loop->sources.items[k]);
        for (int copy = NEXT; copy <= SPARE; copy++)
            state[copy] = place->storage == INGOT_SCRATCH
                              ? ingot_reserve_scratch(l, result, place->slot + copy - NEXT)
                              : state[CURRENT];
    }
    flow.values[flow.count - 1] = ingot_index(l->b, 0);
    return flow;
}

static void lower_loop_body(ingot_lowering *l, const ingot_node *loop, ingot_flow flow,
                            ingot_expr *const *stacks, ingot_expr *counter) {
    ingot_builder *b = l->b;
    const ingot_region *body = loop->bodies[0];
    ingot_begin_step(l);
    set_scalar(l, body->states.items[0], counter);
    for (int k = 0; k < body->results.count; k++) {
        ingot_node *result = ingot_viewed(body->results.items[k]);
        ingot_expr **state = &flow.values[CARRIED * (ptrdiff_t)(k < loop->sources.count ? k : 0)], *pointer;
        if (k < loop->sources.count) {
            ingot_set_pointer(l, body->states.items[k + 1], ingot_let(l, state[CURRENT]));
            if (l->plan->of[result->id].storage != INGOT_STEP) continue;
            pointer = state[CURRENT] = state[NEXT];
            state[NEXT] = state[SPARE];
            state[SPARE] = pointer;
        } else {
            ingot_expr *first = ingot_mul(b, counter, ingot_flatten_scalar(l, result->count));
            ingot_expr *start = ingot_cast(b, INGOT_INDEX, stacks[k]);
            pointer = ingot_cast(b, INGOT_POINTER,
                                 ingot_add(b, start, ingot_times(b, first, ingot_type_bytes(result->dtype))));
        }
        ingot_set_pointer(l, result, ingot_let(l, pointer));
    }
    ingot_lower_region(l, body);
    flow.values[flow.count - 1] = ingot_plus(b, flow.values[flow.count - 1], 1);
}

static void lower_loop(ingot_lowering *l, const ingot_node *loop) {
    ingot_builder *b = l->b;
    int result_count = loop->bodies[0]->results.count;
    ingot_expr **stacks = INGOT_NEW(b->session, ingot_expr *, (size_t)result_count);
    ingot_flow flow = begin_flow(l, loop, stacks);
    ingot_expr *trips = ingot_let(l, ingot_flatten_scalar(l, loop->condition));
    ingot_scope scope = ingot_open_counting(l, trips, flow);
    if (loop->goes_on >= 0)
        scope.statement->condition =
            ingot_get(b, INGOT_BOOL, flow.values[CARRIED * loop->goes_on + CURRENT], ingot_index(b, 0));
    lower_loop_body(l, loop, flow, stacks,
                    loop->reverse ? ingot_sub(b, ingot_plus(b, trips, -1), scope.counter) : scope.counter);
    ingot_close(l, &scope, flow);
    ingot_begin_step(l);
    set_scalar(l, loop->results.items[result_count], flow.values[flow.count - 1]);
    for (int k = 0; k < result_count; k++)
        ingot_set_pointer(
            l, loop->results.items[k],
            ingot_let(l, k < loop->sources.count ? flow.values[CARRIED * k + CURRENT] : stacks[k]));
}

static void lower_branch(ingot_lowering *l, const ingot_node *branch) {
    int count = branch->results.count;
    ingot_flow flow = {count, INGOT_NEW(l->b->session, ingot_expr *, (size_t)count)};
    ingot_scope scope = ingot_open_if(l, ingot_flatten_scalar(l, branch->condition), flow);
    for (int arm = 0; arm < 2; arm++) {
        if (arm) ingot_open_else(l, &scope, flow);
        ingot_lower_region(l, branch->bodies[arm]);
        ingot_begin_step(l);
        for (int k = 0; k < count; k++)
            flow.values[k] = ingot_pointer_to(l, branch->bodies[arm]->results.items[k]);
    }
    ingot_close(l, &scope, flow);
    ingot_begin_step(l);
    for (int k = count - 1; k >= 0; k--) /* the sizes come last, and the others need them */
        ingot_set_pointer(l, branch->results.items[k], flow.values[k]);
}

void ingot_lower_region(ingot_lowering *l, const ingot_region *region) {
    ingot_nodes steps = ingot_steps_of(l->plan, region);
    for (int n = 0; n < steps.count; n++) {
        const ingot_node *step = steps.items[n];
        l->b->session->at = step->location;
        ingot_begin_step(l);
        if (step->primitive == INGOT_LOOP)
            lower_loop(l, step);
        else if (step->primitive == INGOT_BRANCH)
            lower_branch(l, step);
        else
            ingot_lower_kernel(l, l->plan->of[step->id].kernel);
        ingot_session_release(l->b->scratch);
    }
}
