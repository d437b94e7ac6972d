/* Loops and branches, whose bodies are regions of the same graph. */
#include "ir/intern.h"

ingot_region *ingot_begin_region(ingot_builder *b) {
    ingot_region *region = INGOT_NEW(b->session, ingot_region, 1);
    region->parent = b->region;
    return b->region = region;
}

static void require_dense(ingot_builder *b, const ingot_node *node) {
    if (node->shape.ragged_rank)
        ingot_fail(b, "loops and branches carry dense tensors, not %s", ingot_tensor_text(b, node));
}

static void add_state(ingot_builder *b, ingot_region *body, ingot_node state) {
    state.primitive = INGOT_STATE;
    state.position = body->states.count;
    INGOT_PUSH(b->session, body->states, ingot_new_node(b, &state));
}

ingot_region *ingot_begin_loop(ingot_builder *b, int state_count, ingot_node *const *initial) {
    ingot_region *body = ingot_begin_region(b);
    add_state(b, body, (ingot_node){.dtype = INGOT_INT64, .max = INGOT_MAX_SIZE});
    for (int k = 0; k < state_count; k++) {
        require_dense(b, initial[k]);
        add_state(b, body, (ingot_node){.dtype = initial[k]->dtype, .shape = initial[k]->shape});
    }
    return body;
}

/* Whether a dim can be evaluated in the current region. */
static bool is_in_scope(ingot_builder *b, ingot_expr *dim) {
    return ingot_region_encloses(ingot_home_of(b, dim), b->region);
}

static ingot_node *new_result(ingot_builder *b, ingot_node *owner, int position, ingot_node result) {
    result.primitive = INGOT_RESULT;
    result.sources = (ingot_nodes){&owner, 1, 1};
    result.position = position;
    return ingot_new_node(b, &result);
}

static ingot_node *new_size_result(ingot_builder *b, ingot_node *owner, int position) {
    return new_result(b, owner, position, (ingot_node){.dtype = INGOT_INT64, .max = INGOT_MAX_SIZE});
}

static ingot_node *keep_state_shape(ingot_builder *b, const ingot_node *state, ingot_node *next) {
    bool agrees =
        next->dtype == state->dtype && next->shape.rank == state->shape.rank && !next->shape.ragged_rank;
    for (int axis = 0; agrees && axis < state->shape.rank; axis++)
        agrees = !ingot_is_int(ingot_eq(b, state->shape.dims[axis], next->shape.dims[axis]), 0);
    if (!agrees)
        ingot_fail(b, "a loop's state keeps its dtype and shape, but %s becomes %s",
                   ingot_tensor_text(b, state), ingot_tensor_text(b, next));
    for (int axis = 0; axis < state->shape.rank; axis++)
        ingot_require_equal(b, nullptr, state->shape.dims[axis], next->shape.dims[axis],
                            "a loop's state keeps its shape, but a dim of {} becomes {}");
    return ingot_map(b, &state->shape, ingot_load(b, next, state->shape.at));
}

/* A stack's room is found before the body's checks run, so its dims cannot rely on them to stay in bounds. */
static ingot_node *with_guarded_dims(ingot_builder *b, ingot_node *item) {
    if (item->shape.ragged_rank) return item;
    ingot_shape shape = {};
    for (int axis = 0; axis < item->shape.rank; axis++)
        ingot_add_axis(b, &shape, ingot_guard_reads(b, item->shape.dims[axis]));
    return ingot_same_dims(&shape, &item->shape, shape.rank)
               ? item
               : ingot_map(b, &shape, ingot_load(b, item, shape.at));
}

static ingot_shape stack_shape(ingot_builder *b, ingot_expr *steps, const ingot_node *item) {
    require_dense(b, item);
    ingot_shape shape = ingot_make_shape(b, 1, &steps);
    for (int axis = 0; axis < item->shape.rank; axis++) {
        if (!is_in_scope(b, item->shape.dims[axis]))
            ingot_fail(b,
                       "cannot stack the steps' results, since the size of %s may differ from step to step",
                       ingot_tensor_text(b, item));
        ingot_add_axis(b, &shape, item->shape.dims[axis]);
    }
    return shape;
}

/* The loop's own results are one for each of the body's, and then the number of steps. */
ingot_nodes ingot_end_loop(ingot_builder *b, ingot_region *body, ingot_node *const *initial,
                           ingot_expr *trips, bool reverse, int goes_on) {
    int state_count = body->states.count - 1, result_count = body->results.count;
    b->region = body;
    for (int k = 0; k < state_count; k++)
        body->results.items[k] = keep_state_shape(b, body->states.items[k + 1], body->results.items[k]);
    for (int k = state_count; k < result_count; k++)
        body->results.items[k] = with_guarded_dims(b, body->results.items[k]);
    b->region = body->parent;
    trips = trips ? ingot_cast(b, INGOT_INDEX, trips) : ingot_index(b, INGOT_MAX_SIZE);
    ingot_node *loop =
        ingot_new_node(b, &(ingot_node){.primitive = INGOT_LOOP,
                                        .condition = trips,
                                        .reverse = reverse,
                                        .goes_on = goes_on,
                                        .bodies = {body},
                                        .sources = {(ingot_node **)initial, state_count, state_count}});
    INGOT_PUSH(b->session, b->region->effects, loop);
    ingot_node *steps = new_size_result(b, loop, result_count);
    ingot_nodes results = {};
    for (int k = 0; k < result_count; k++) {
        const ingot_node *item = body->results.items[k];
        ingot_shape shape = k < state_count ? item->shape : stack_shape(b, trips, item);
        ingot_node *result = new_result(b, loop, k, (ingot_node){.dtype = item->dtype, .shape = shape});
        INGOT_PUSH(b->session, loop->results, result);
        if (k >= state_count && goes_on >= 0) {
            shape = stack_shape(b, ingot_cast(b, INGOT_INDEX, ingot_load(b, steps, nullptr)), item);
            result = ingot_map(b, &shape, ingot_load(b, result, shape.at));
        }
        INGOT_PUSH(b->session, results, result);
    }
    INGOT_PUSH(b->session, loop->results, steps);
    return results;
}

/* A dim on which the arms differ becomes one more result. */
static ingot_expr *merge_dims(ingot_builder *b, ingot_node *branch, ingot_expr *const *dims,
                              ingot_nodes *sizes) {
    if (dims[0] == dims[1] && is_in_scope(b, dims[0])) return dims[0];
    ingot_node *size = new_size_result(b, branch, branch->bodies[0]->results.count);
    INGOT_PUSH(b->session, *sizes, size);
    for (int arm = 0; arm < 2; arm++) {
        b->region = branch->bodies[arm];
        INGOT_PUSH(b->session, b->region->results, ingot_scalar(b, dims[arm]));
    }
    b->region = branch->region;
    return ingot_cast(b, INGOT_INDEX, ingot_load(b, size, nullptr));
}

ingot_nodes ingot_branch(ingot_builder *b, ingot_expr *condition, ingot_region *if_true,
                         ingot_region *if_false) {
    int count = if_true->results.count;
    if (count != if_false->results.count)
        ingot_fail(b, "one branch has %d results and the other %d", count, if_false->results.count);
    ingot_node *branch = ingot_new_node(
        b, &(ingot_node){.primitive = INGOT_BRANCH, .condition = condition, .bodies = {if_true, if_false}});
    INGOT_PUSH(b->session, b->region->effects, branch);
    ingot_nodes results = {}, sizes = {};
    for (int k = 0; k < count; k++) {
        const ingot_node *x = if_true->results.items[k], *y = if_false->results.items[k];
        require_dense(b, x);
        require_dense(b, y);
        if (x->dtype != y->dtype || x->shape.rank != y->shape.rank)
            ingot_fail(b, "one branch gives %s and the other %s", ingot_tensor_text(b, x),
                       ingot_tensor_text(b, y));
        ingot_node result = {.dtype = x->dtype};
        for (int axis = 0; axis < x->shape.rank; axis++)
            ingot_add_axis(
                b, &result.shape,
                merge_dims(b, branch, (ingot_expr *[]){x->shape.dims[axis], y->shape.dims[axis]}, &sizes));
        INGOT_PUSH(b->session, results, new_result(b, branch, k, result));
        INGOT_PUSH(b->session, branch->results, results.items[k]);
    }
    for (int k = 0; k < sizes.count; k++)
        INGOT_PUSH(b->session, branch->results, sizes.items[k]);
    return results;
}
