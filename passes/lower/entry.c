/* The entry: reads the inputs' sizes, runs the steps of each region in order, and writes the outputs' shapes.
 */
#include "ir/intern.h"
#include "passes/lower/schedules.h"

static void lower_region(ingot_lowering *l, const ingot_region *region);

/* What was read for one step is out of scope in the next, or in a region inside it. */
static void begin_step(ingot_lowering *l) {
    l->setup = l->block;
    l->preloaded = (ingot_table){0};
}

static ingot_expr *pointer_to(ingot_lowering *l, ingot_node *node) {
    return ingot_buffer_of(l, node)->pointer;
}

static void set_scalar(ingot_lowering *l, ingot_node *node, ingot_expr *value) {
    ingot_expr *pointer = ingot_new_var(l->b, INGOT_POINTER, 1, NULL);
    ingot_append(l, (ingot_statement){INGOT_ALLOCATE, pointer, .bytes = sizeof(int64_t)});
    ingot_put(l, pointer, ingot_index(l->b, 0), value, NULL);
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
        state[CURRENT] = pointer_to(l, loop->sources.items[k]);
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
    begin_step(l);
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
    lower_region(l, body);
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
    begin_step(l);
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
        lower_region(l, branch->bodies[arm]);
        begin_step(l);
        for (int k = 0; k < count; k++)
            flow.values[k] = pointer_to(l, branch->bodies[arm]->results.items[k]);
    }
    ingot_close(l, &scope, flow);
    begin_step(l);
    for (int k = count - 1; k >= 0; k--) /* the sizes come last, and the others need them */
        ingot_set_pointer(l, branch->results.items[k], flow.values[k]);
}

static void lower_region(ingot_lowering *l, const ingot_region *region) {
    ingot_nodes steps = ingot_steps_of(l->plan, region);
    for (int n = 0; n < steps.count; n++) {
        const ingot_node *step = steps.items[n];
        l->b->session->at = step->location;
        begin_step(l);
        if (step->primitive == INGOT_LOOP)
            lower_loop(l, step);
        else if (step->primitive == INGOT_BRANCH)
            lower_branch(l, step);
        else
            ingot_lower_kernel(l, l->plan->of[step->id].kernel);
        ingot_session_release(l->b->scratch);
    }
}

static void read_input_sizes(ingot_lowering *l) {
    ingot_table bound = {0};
    for (int k = 0; k < l->b->inputs.count; k++) {
        const ingot_shape *shape = &l->b->inputs.items[k].tensor->shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            ingot_expr *dim = shape->dims[axis],
                       *word = ingot_index(l->b, INGOT_TENSOR_WORD(k, shape) + axis);
            if (dim->op != INGOT_SYMBOL || ingot_table_get(&bound, dim)) continue;
            ingot_table_put(l->b->session, &bound, dim, dim);
            ingot_append(l, (ingot_statement){INGOT_LET, dim,
                                              ingot_get(l->b, INGOT_INDEX, l->program->parameters[0], word)});
        }
    }
}

static void write_output_shapes(ingot_lowering *l) {
    begin_step(l);
    for (int k = 0; k < l->b->outputs.count; k++) {
        const ingot_port *port = &l->b->outputs.items[k];
        ingot_expr *size = NULL;
        for (int axis = 0; axis < port->tensor->shape.rank; axis++) {
            if (axis >= 1 && axis <= port->splits.count)
                size = ingot_get(l->b, INGOT_INDEX, pointer_to(l, port->splits.items[axis - 1]), size);
            else
                size = ingot_flatten_scalar(l, port->tensor->shape.dims[axis]);
            ingot_put(l, l->program->parameters[1], ingot_index(l->b, INGOT_TENSOR_WORD(k, shape) + axis),
                      size, NULL);
        }
    }
}

static bool is_bounded(const int64_t *bytes, int count) {
    for (int k = 0; k < count; k++)
        if (bytes[k] == INT64_MAX) return false;
    return true;
}

void ingot_lower_program(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_program *program = passes->program;
    int parts = 0, targets = passes->pipeline->target_count;
    for (int k = 0; k < b->outputs.count; k++)
        parts += 1 + b->outputs.items[k].splits.count;
    ingot_ledger ledger = {.scratch_bytes = INGOT_NEW(b->session, int64_t, (size_t)program->scratch_slots),
                           .output_bytes = INGOT_NEW(b->session, int64_t, (size_t)parts)};
    for (size_t k = 0; k < INGOT_COUNT_OF(program->parameters); k++)
        program->parameters[k] = ingot_new_var(b, INGOT_POINTER, 1, NULL);
    program->entries = INGOT_NEW(b->session, ingot_block, (size_t)targets);
    for (int k = 0; k < targets; k++) {
        ingot_lowering l = {b,
                            passes->plan,
                            program,
                            &ledger,
                            &passes->pipeline->targets[k],
                            passes->pipeline->optimize,
                            &program->entries[k]};
        b->lacks_fma = !l.target->has_fma;
        read_input_sizes(&l);
        lower_region(&l, b->top);
        write_output_shapes(&l);
        ingot_verify_block(program, &program->entries[k]);
    }
    b->lacks_fma = false;
    program->local_slots = ledger.local_bytes.count;
    if (ledger.makes_strings || ledger.longest_row >= INGOT_MAX_SIZE ||
        !is_bounded(ledger.output_bytes, parts) ||
        !is_bounded(ledger.scratch_bytes, program->scratch_slots) ||
        !is_bounded(ledger.local_bytes.items, program->local_slots))
        return;
    ingot_memory_bounds *bounds = INGOT_NEW(b->session, ingot_memory_bounds, 1);
    *bounds = (ingot_memory_bounds){ledger.scratch_bytes, ledger.local_bytes.items, ledger.output_bytes,
                                    ledger.longest_row};
    program->bounds = bounds;
}
