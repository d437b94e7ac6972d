/* Loops over functions and lambdas. What the IR carries is dense, so a ragged leaf travels as its flat
 * values. */
#include "frontend/ops/array.h"
#include "frontend/ops/control/batch.h"
#include "frontend/ops/control/structure.h"
#include "frontend/ops/ragged.h"

typedef struct structure {
    const ingot_value *value; /* all its leaves are tensors */
    ingot_nodes leaves;
} structure;

static structure structure_of(const ingot_args *args, const char *name, const ingot_value *value) {
    structure result = {};
    ingot_add_leaves(args, name, value, value, &result.leaves);
    result.value = ingot_with_leaves(args->b, value, result.leaves.items);
    return result;
}

static bool holds_number(const ingot_value *value) {
    bool found = ingot_is_number(value);
    for (int k = 0; value->kind == INGOT_VALUE_LIST && !found && k < value->count; k++)
        found = holds_number(value->items[k]);
    return found;
}

/* A loop's first state, from argument `name`. A Python number in it takes the dtype that one step gives it,
 * as the 0 of `foldl(add, floats, 0)` does when run eagerly; that step is traced where it never runs. */
static structure first_state(const ingot_args *args, const char *name, const ingot_value *initial,
                             const char *step, int count, const ingot_value *const *arguments) {
    if (!holds_number(initial)) return structure_of(args, name, initial);
    ingot_builder *b = args->b;
    ingot_nodes stepped = {};
    ingot_region *trial = ingot_begin_region(b);
    ingot_add_leaves(args, step, ingot_call_arg(args, step, nullptr, count, arguments), initial, &stepped);
    b->region = trial->parent;
    structure state = {};
    ingot_add_leaves(args, name, initial, ingot_with_leaves(b, initial, stepped.items), &state.leaves);
    state.value = ingot_with_leaves(b, initial, state.leaves.items);
    return state;
}

/* ---- A loop's state. A ragged leaf keeps the rows that it starts with. ---- */

static ingot_node *flat_values(ingot_builder *b, ingot_node *x) {
    return ingot_merge_dims(b, x, 0, x->shape.ragged_rank);
}

/* What a loop carries into its first step. */
static ingot_nodes carried_first(ingot_builder *b, const structure *state) {
    ingot_nodes carried = {};
    for (int k = 0; k < state->leaves.count; k++)
        INGOT_PUSH(b->session, carried, flat_values(b, state->leaves.items[k]));
    return carried;
}

/* The state that a loop carries as `carried`. */
static const ingot_value *state_of(ingot_builder *b, const structure *state, ingot_node *const *carried) {
    ingot_nodes leaves = {};
    for (int k = 0; k < state->leaves.count; k++) {
        const ingot_shape *shape = &state->leaves.items[k]->shape;
        INGOT_PUSH(b->session, leaves, shape->ragged_rank ? ingot_reshape(b, carried[k], shape) : carried[k]);
    }
    return ingot_with_leaves(b, state->value, leaves.items);
}

/* The flat values of `next`, which is required to have the rows of the ragged `first`. */
static ingot_node *keep_rows(ingot_builder *b, const ingot_node *first, ingot_node *next) {
    const ingot_shape *shape = &first->shape;
    if (next->dtype != first->dtype || next->shape.rank != shape->rank)
        ingot_fail(b, "a loop's state keeps its dtype and shape, but %s becomes %s",
                   ingot_tensor_text(b, first), ingot_tensor_text(b, next));
    for (int axis = 0; axis < shape->rank; axis++) {
        ingot_shape outer = ingot_outer_shape(shape, axis);
        ingot_require_equal(b, &outer, shape->dims[axis], ingot_dim_at(b, &next->shape, axis, shape->at),
                            "a loop's state keeps its row lengths, but a length of {} becomes {}");
    }
    return flat_values(b, ingot_map(b, shape, ingot_load(b, next, shape->at)));
}

/* Makes `next`, which argument `name` returns, the state that leaves the body. */
static void carry_on(const ingot_args *args, const char *name, const structure *state,
                     const ingot_value *next, ingot_region *body) {
    ingot_add_leaves(args, name, next, state->value, &body->results);
    for (int k = 0; k < state->leaves.count; k++)
        if (state->leaves.items[k]->shape.ragged_rank)
            body->results.items[k] = keep_rows(args->b, state->leaves.items[k], body->results.items[k]);
}

/* These tune TensorFlow's own executor and change no result, so they are only checked. */
static void check_tuning(const ingot_args *args) {
    if (ingot_has_arg(args, "parallel_iterations") && ingot_arg_int(args, "parallel_iterations") < 1)
        ingot_fail_arg(args, "parallel_iterations", "must be positive");
    ingot_arg_bool(args, "back_prop");
    ingot_arg_bool(args, "swap_memory");
}

/* ---- Loops over the rows of `elems` ---- */

typedef struct rows {
    structure elems;
    ingot_expr *count;
} rows;

static rows arg_rows(const ingot_args *args) {
    ingot_builder *b = args->b;
    const ingot_value *elems = ingot_arg(args, "elems");
    if (ingot_tensor_dtype(elems) == INGOT_NO_DTYPE) /* a literal is one tensor */
        elems = ingot_tensor_value(b, ingot_arg_tensor(args, "elems", INGOT_ANY_DTYPE));
    rows r = {structure_of(args, "elems", elems)};
    for (int k = 0; k < r.elems.leaves.count; k++) {
        const ingot_shape *shape = &r.elems.leaves.items[k]->shape;
        if (!shape->rank) ingot_fail_arg(args, "elems", "must have a first dim, but holds a scalar");
        r.count =
            k ? ingot_require_equal(b, nullptr, r.count, shape->dims[0],
                                    "the tensors in 'elems' must be equally long, but have {} and {} rows")
              : shape->dims[0];
    }
    return r;
}

static const ingot_value *row_at(ingot_builder *b, const rows *r, ingot_expr *position) {
    ingot_nodes leaves = {};
    for (int k = 0; k < r->elems.leaves.count; k++)
        INGOT_PUSH(b->session, leaves, ingot_pick(b, r->elems.leaves.items[k], 0, position));
    return ingot_with_leaves(b, r->elems.value, leaves.items);
}

static ingot_expr *counter_of(ingot_builder *b, const ingot_region *body) {
    return ingot_load_index(b, body->states.items[0], nullptr);
}

/* What was carried for the leaf `first`, stacked, as `count` tensors of its shape. */
static ingot_node *stack_of_states(ingot_builder *b, ingot_node *stacked, ingot_expr *count,
                                   const ingot_node *first) {
    ingot_shape shape = ingot_make_shape(b, 1, &count);
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_copy_axes(b, &shape, &first->shape, 0, first->shape.rank, index);
    return shape.ragged_rank ? ingot_reshape(b, stacked, &shape)
                             : ingot_map(b, &shape, ingot_load(b, stacked, shape.at));
}

/* scan, foldl and foldr. With no initializer, the first row visited is the state to start from. */
static const ingot_value *fold_rows(ingot_builder *b, const ingot_args *args, bool reverse, bool stacks) {
    check_tuning(args);
    rows r = arg_rows(args);
    const ingot_value *initial = ingot_arg(args, "initializer");
    bool starts_from_row = initial->kind == INGOT_VALUE_NONE;
    ingot_expr *zero = ingot_index(b, 0), *trips = r.count;
    if (starts_from_row) {
        ingot_require_of_data(b, nullptr, ingot_lt(b, zero, r.count),
                              "'elems' is empty, and there is no initializer", 0, nullptr);
        trips = ingot_max(b, ingot_plus(b, r.count, -1), zero);
        initial = row_at(b, &r, reverse ? trips : zero);
    }
    const ingot_value *first_row = row_at(b, &r, zero);
    structure state = first_state(args, "initializer", initial, "fn", INGOT_VALUES(initial, first_row));
    int count = state.leaves.count;

    ingot_nodes carried = carried_first(b, &state);
    ingot_region *body = ingot_begin_loop(b, count, carried.items);
    const ingot_value *row = row_at(b, &r, ingot_plus(b, counter_of(b, body), starts_from_row && !reverse));
    const ingot_value *current = state_of(b, &state, body->states.items + 1);
    carry_on(args, "fn", &state, ingot_call_arg(args, "fn", nullptr, INGOT_VALUES(current, row)), body);
    /* Each step's state is stacked as it leaves the step; the loop checks that it keeps its shape. */
    for (int k = 0; stacks && k < count; k++)
        INGOT_PUSH(b->session, body->results, body->results.items[k]);
    ingot_nodes results = ingot_end_loop(b, body, carried.items, trips, reverse, -1);
    if (!stacks) return state_of(b, &state, results.items);

    ingot_node **stacked = results.items + count;
    for (int k = 0; k < count; k++) {
        if (starts_from_row) {
            ingot_node *parts[2];
            parts[reverse] = ingot_expand_dims(b, carried.items[k], 0);
            parts[!reverse] = stacked[k];
            stacked[k] = ingot_concat(b, 2, parts, 0);
        }
        stacked[k] = stack_of_states(b, stacked[k], r.count, state.leaves.items[k]);
    }
    return ingot_with_leaves(b, state.value, stacked);
}

static const ingot_value *op_scan(ingot_builder *b, const ingot_args *args) {
    ingot_arg_bool(args, "infer_shape");
    return fold_rows(b, args, ingot_arg_bool(args, "reverse"), true);
}

static const ingot_value *op_fold(ingot_builder *b, const ingot_args *args) {
    return fold_rows(b, args, args->op->variant, false);
}

/* `signature` is None, or the structure of dtypes that `fn` must give. */
static const ingot_value *map_rows(ingot_builder *b, const ingot_args *args, const ingot_value *signature) {
    rows r = arg_rows(args);
    ingot_region *body = ingot_begin_loop(b, 0, nullptr);
    const ingot_value *row = row_at(b, &r, counter_of(b, body));
    const ingot_value *result = ingot_call_arg(args, "fn", nullptr, 1, &row);
    if (signature->kind == INGOT_VALUE_NONE) signature = result;
    ingot_add_leaves(args, "fn", result, signature, &body->results);
    ingot_nodes stacks = ingot_results_are_uniform(b, body)
                             ? ingot_end_loop(b, body, nullptr, r.count, false, -1)
                             : ingot_end_batch(b, body, r.count);
    return ingot_with_leaves(b, signature, stacks.items);
}

/* A structure of dtypes, any of which may be written as text. */
static const ingot_value *arg_signature(const ingot_args *args, const char *name) {
    const ingot_value *given = ingot_arg(args, name);
    if (given->kind != INGOT_VALUE_LIST)
        return ingot_dtype_value(args->b, ingot_arg_dtype(args, name, INGOT_ANY_DTYPE));
    const ingot_value **items = INGOT_NEW(args->b->session, const ingot_value *, (size_t)given->count);
    for (int k = 0; k < given->count; k++)
        items[k] = arg_signature(ingot_rebind(args, name, given->items[k]), name);
    return ingot_tuple_value(args->b, nullptr, given->count, items);
}

static const ingot_value *op_map_fn(ingot_builder *b, const ingot_args *args) {
    check_tuning(args);
    ingot_arg_bool(args, "infer_shape");
    const char *name = ingot_has_arg(args, "fn_output_signature") ? "fn_output_signature" : "dtype";
    return map_rows(b, args, ingot_has_arg(args, name) ? arg_signature(args, name) : &ingot_none);
}

static const ingot_value *op_vectorized_map(ingot_builder *b, const ingot_args *args) {
    ingot_arg_bool(args, "fallback_to_while_loop");
    ingot_arg_bool(args, "warn");
    return map_rows(b, args, &ingot_none);
}

/* ---- Loops on a condition ---- */

static ingot_node *goes_on(const ingot_args *args, const ingot_value *state) {
    const ingot_value *answer = ingot_call_arg(args, "cond", nullptr, state->count, state->items);
    return ingot_scalar(args->b, ingot_arg_truth(args, "cond", answer));
}

static ingot_expr *trip_limit(const ingot_args *args, const char *name) {
    ingot_builder *b = args->b;
    return ingot_clamp(b, ingot_arg_index(args, name), ingot_index(b, 0), ingot_index(b, INGOT_MAX_SIZE));
}

/* The condition is one more state, found before the loop and again at the end of each step. */
static const ingot_value *op_while_loop(ingot_builder *b, const ingot_args *args) {
    check_tuning(args);
    if (ingot_has_arg(args, "shape_invariants"))
        ingot_fail_arg(args, "shape_invariants", "must be None, since a loop's state keeps its shapes");
    const ingot_value *initial = ingot_arg(args, "loop_vars");
    if (initial->kind != INGOT_VALUE_LIST || !initial->count)
        ingot_fail_arg(args, "loop_vars", "must be a list of one or more values, not %s",
                       ingot_value_text(b, initial));
    ingot_expr *trips =
        ingot_has_arg(args, "maximum_iterations") ? trip_limit(args, "maximum_iterations") : nullptr;
    structure state = first_state(args, "loop_vars", initial, "body", initial->count, initial->items);
    int count = state.leaves.count;
    ingot_nodes carried = carried_first(b, &state);
    INGOT_PUSH(b->session, carried, goes_on(args, state.value));

    ingot_region *body = ingot_begin_loop(b, count + 1, carried.items);
    const ingot_value *current = state_of(b, &state, body->states.items + 1);
    const ingot_value *next = ingot_call_arg(args, "body", nullptr, current->count, current->items);
    carry_on(args, "body", &state, next, body);
    INGOT_PUSH(b->session, body->results, goes_on(args, state_of(b, &state, body->results.items)));
    ingot_nodes last = ingot_end_loop(b, body, carried.items, trips, false, count);
    const ingot_value *result = state_of(b, &state, last.items);
    return next->kind == INGOT_VALUE_LIST ? result : result->items[0];
}

/* Opens the body of `loop` and calls it. A condition and a count of the steps follow the state. */
static ingot_region *begin_steps(const ingot_args *args, const ingot_nodes *initial, int count) {
    ingot_builder *b = args->b;
    ingot_region *body = ingot_begin_loop(b, initial->count, initial->items);
    const ingot_value *current = ingot_tensors_value(b, nullptr, count + 1, body->states.items);
    const ingot_value *next = ingot_call_arg(args, "body", nullptr, current->count, current->items);
    if (next->kind != INGOT_VALUE_LIST) next = ingot_list_value(b, 1, &next);
    int first = initial->count > count;
    if (next->count < first + count)
        ingot_fail_arg(args, "body", "must give at least %d values, but gives %d", first + count,
                       next->count);
    for (int k = 0; k < count; k++)
        ingot_add_leaves(args, "body", next->items[first + k], current->items[k + 1], &body->results);
    if (first) {
        INGOT_PUSH(b->session, body->results, ingot_scalar(b, ingot_arg_truth(args, "body", next->items[0])));
        INGOT_PUSH(b->session, body->results, ingot_scalar(b, ingot_plus(b, counter_of(b, body), 1)));
    }
    for (int k = first + count; k < next->count; k++)
        ingot_add_leaves(args, "body", next->items[k], next->items[k], &body->results);
    return body;
}

/* Stacks need their room beforehand, so a loop with no limit is first run to count its steps. Both runs draw
 * the same random numbers, or they might stop at different steps. */
static const ingot_value *op_loop(ingot_builder *b, const ingot_args *args) {
    ingot_nodes initial = structure_of(args, "loop_vars", ingot_arg(args, "loop_vars")).leaves;
    int count = initial.count, stop = ingot_has_arg(args, "condition") ? count : -1;
    if (stop >= 0) {
        INGOT_PUSH(b->session, initial,
                   ingot_scalar(b, ingot_arg_truth(args, "condition", ingot_arg(args, "condition"))));
        INGOT_PUSH(b->session, initial, ingot_scalar(b, ingot_index(b, 0)));
    }
    ingot_expr *trips = stop < 0 || ingot_has_arg(args, "trips") ? trip_limit(args, "trips") : nullptr;
    int first_stream = b->stream_count;
    ingot_region *body = begin_steps(args, &initial, count);
    if (!trips && body->results.count > initial.count) {
        body->results.count = initial.count;
        ingot_node *steps = ingot_end_loop(b, body, initial.items, nullptr, false, stop).items[count + 1];
        trips = ingot_require_size(b, nullptr, ingot_load(b, steps, nullptr), "the number of steps");
        b->stream_count = first_stream;
        body = begin_steps(args, &initial, count);
    }
    ingot_nodes all = ingot_end_loop(b, body, initial.items, trips, false, stop), results = {};
    for (int k = 0; k < all.count; k++)
        if (k < count || k >= initial.count) INGOT_PUSH(b->session, results, all.items[k]);
    return ingot_tensors_value(b, nullptr, results.count, results.items);
}

#define FOLD_PARAMETERS                                                                                      \
    "fn, elems, initializer=None, parallel_iterations=10, back_prop=True, swap_memory=False"

const ingot_op ingot_loop_ops[] = {
    {"scan", FOLD_PARAMETERS ", infer_shape=True, reverse=False",
     "Steps state = fn(state, row) through the rows of elems, and stacks every state.", .value = op_scan,
     .ragged = true},
    {"foldl", FOLD_PARAMETERS, "The last state = fn(state, row), from the first row of elems to the last.",
     .value = op_fold, .ragged = true},
    {"foldr", FOLD_PARAMETERS, "As foldl, from the last row to the first.", .value = op_fold, .ragged = true,
     .variant = true},
    {"map_fn",
     "fn, elems, dtype=None, parallel_iterations=None, back_prop=True, swap_memory=False, infer_shape=True, "
     "fn_output_signature=None",
     "Stacks fn(row) for each row of elems; results that differ in size make a ragged tensor.",
     .value = op_map_fn, .ragged = true},
    {"vectorized_map", "fn, elems, fallback_to_while_loop=True, warn=True", "As map_fn.",
     .value = op_vectorized_map},
    {"while_loop",
     "cond, body, loop_vars, shape_invariants=None, parallel_iterations=10, back_prop=True, "
     "swap_memory=False, maximum_iterations=None",
     "Repeats loop_vars = body(*loop_vars) while cond(*loop_vars) holds.", .value = op_while_loop,
     .ragged = true},
    {"loop", "body, loop_vars, trips=None, condition=None",
     "Repeats body(step, *loop_vars), which gives the next condition if there is a first, the next "
     "loop_vars, and then any values to stack; the result is the last loop_vars and the stacks. TensorFlow "
     "has no such op.",
     .value = op_loop},
    {}};
