/* Loops and branches over functions and lambdas.
 *
 * As in TensorFlow, a state or a result is a structure: one tensor, or lists of them to any depth. The IR
 * carries its leaves, and the ops here flatten and rebuild it around each call. What it carries is dense, so
 * a ragged leaf travels as its flat values. */
#include "frontend/op.h"
#include "frontend/ops/array.h"
#include "frontend/ops/control_batch.h"
#include "frontend/ops/ragged/ragged.h"

/* ---- Structures ---- */

static const ingot_value *rebuild_from(ingot_builder *b, const ingot_value *like,
                                       ingot_node *const **leaves) {
    if (like->kind != INGOT_VALUE_LIST) return ingot_tensor_value(b, *(*leaves)++);
    const ingot_value **items = INGOT_NEW(b->session, const ingot_value *, (size_t)like->count);
    for (int k = 0; k < like->count; k++)
        items[k] = rebuild_from(b, like->items[k], leaves);
    return like->is_tuple ? ingot_tuple_value(b, like->fields, like->count, items)
                          : ingot_list_value(b, like->count, items);
}

/* The structure `like`, with other leaves. */
static const ingot_value *rebuild(ingot_builder *b, const ingot_value *like, ingot_node *const *leaves) {
    return rebuild_from(b, like, &leaves);
}

/* Appends the leaves of what argument `name` is or returns. It has the structure `like`, whose tensors and
 * dtypes give Python values their dtype. */
static void flatten(const ingot_args *args, const char *name, const ingot_value *value,
                    const ingot_value *like, ingot_nodes *leaves) {
    ingot_builder *b = args->b;
    if (like->kind != INGOT_VALUE_LIST) {
        const ingot_args *leaf = ingot_rebind(args, name, value);
        ingot_type hint = like->kind == INGOT_VALUE_DTYPE ? like->dtype : ingot_tensor_dtype(like);
        ingot_dtypes allowed = like->kind == INGOT_VALUE_DTYPE ? INGOT_ONLY(hint) : INGOT_ANY_DTYPE;
        INGOT_PUSH(b->session, *leaves, ingot_arg_hinted(leaf, name, allowed, hint));
        return;
    }
    if (value->kind != INGOT_VALUE_LIST && like->count == 1) value = ingot_list_value(b, 1, &value);
    if (value->kind != INGOT_VALUE_LIST || value->count != like->count)
        ingot_fail_arg(args, name, "must give %s, but gives %s", ingot_value_text(b, like),
                       ingot_value_text(b, value));
    for (int k = 0; k < like->count; k++)
        flatten(args, name, value->items[k], like->items[k], leaves);
}

typedef struct structure {
    const ingot_value *value; /* all its leaves are tensors */
    ingot_nodes leaves;
} structure;

static structure structure_of(const ingot_args *args, const char *name, const ingot_value *value) {
    structure result = {0};
    flatten(args, name, value, value, &result.leaves);
    result.value = rebuild(args->b, value, result.leaves.items);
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
    ingot_nodes stepped = {0};
    ingot_region *trial = ingot_begin_region(b);
    flatten(args, step, ingot_call_arg(args, step, NULL, count, arguments), initial, &stepped);
    b->region = trial->parent;
    structure state = {0};
    flatten(args, name, initial, rebuild(b, initial, stepped.items), &state.leaves);
    state.value = rebuild(b, initial, state.leaves.items);
    return state;
}

/* ---- A loop's state. A ragged leaf keeps the rows that it starts with. ---- */

static ingot_node *flat_values(ingot_builder *b, ingot_node *x) {
    return ingot_merge_dims(b, x, 0, x->shape.ragged_rank);
}

/* What a loop carries into its first step. */
static ingot_nodes carried_first(ingot_builder *b, const structure *state) {
    ingot_nodes carried = {0};
    for (int k = 0; k < state->leaves.count; k++)
        INGOT_PUSH(b->session, carried, flat_values(b, state->leaves.items[k]));
    return carried;
}

/* The state that a loop carries as `carried`. */
static const ingot_value *state_of(ingot_builder *b, const structure *state, ingot_node *const *carried) {
    ingot_nodes leaves = {0};
    for (int k = 0; k < state->leaves.count; k++) {
        const ingot_shape *shape = &state->leaves.items[k]->shape;
        INGOT_PUSH(b->session, leaves, shape->ragged_rank ? ingot_reshape(b, carried[k], shape) : carried[k]);
    }
    return rebuild(b, state->value, leaves.items);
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
    flatten(args, name, next, state->value, &body->results);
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
            k ? ingot_require_equal(b, NULL, r.count, shape->dims[0],
                                    "the tensors in 'elems' must be equally long, but have {} and {} rows")
              : shape->dims[0];
    }
    return r;
}

static const ingot_value *row_at(ingot_builder *b, const rows *r, ingot_expr *position) {
    ingot_nodes leaves = {0};
    for (int k = 0; k < r->elems.leaves.count; k++)
        INGOT_PUSH(b->session, leaves, ingot_pick(b, r->elems.leaves.items[k], 0, position));
    return rebuild(b, r->elems.value, leaves.items);
}

static ingot_expr *counter_of(ingot_builder *b, const ingot_region *body) {
    return ingot_cast(b, INGOT_INDEX, ingot_load(b, body->states.items[0], NULL));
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
        ingot_require_of_data(b, NULL, ingot_lt(b, zero, r.count),
                              "'elems' is empty, and there is no initializer", 0, NULL);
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
    carry_on(args, "fn", &state, ingot_call_arg(args, "fn", NULL, INGOT_VALUES(current, row)), body);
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
    return rebuild(b, state.value, stacked);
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
    ingot_region *body = ingot_begin_loop(b, 0, NULL);
    const ingot_value *row = row_at(b, &r, counter_of(b, body));
    const ingot_value *result = ingot_call_arg(args, "fn", NULL, 1, &row);
    if (signature->kind == INGOT_VALUE_NONE) signature = result;
    flatten(args, "fn", result, signature, &body->results);
    ingot_nodes stacks = ingot_results_are_uniform(b, body)
                             ? ingot_end_loop(b, body, NULL, r.count, false, -1)
                             : ingot_end_batch(b, body, r.count);
    return rebuild(b, signature, stacks.items);
}

/* A structure of dtypes, any of which may be written as text. */
static const ingot_value *arg_signature(const ingot_args *args, const char *name) {
    const ingot_value *given = ingot_arg(args, name);
    if (given->kind != INGOT_VALUE_LIST)
        return ingot_dtype_value(args->b, ingot_arg_dtype(args, name, INGOT_ANY_DTYPE));
    const ingot_value **items = INGOT_NEW(args->b->session, const ingot_value *, (size_t)given->count);
    for (int k = 0; k < given->count; k++)
        items[k] = arg_signature(ingot_rebind(args, name, given->items[k]), name);
    return ingot_tuple_value(args->b, NULL, given->count, items);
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

/* ---- Loops and branches on a condition ---- */

/* What argument `name` is or returns, as a condition. */
static ingot_expr *truth_of(const ingot_args *args, const char *name, const ingot_value *value) {
    ingot_builder *b = args->b;
    ingot_node *truth = ingot_arg_tensor(ingot_rebind(args, name, value), name, INGOT_BOOLS | INGOT_INTEGERS);
    if (!ingot_is_int(truth->count, 1))
        ingot_fail_arg(args, name, "must give one bool, but gives %s", ingot_value_text(b, value));
    return ingot_cast(b, INGOT_BOOL, ingot_load(b, ingot_reshape(b, truth, &(ingot_shape){0}), NULL));
}

static ingot_node *goes_on(const ingot_args *args, const ingot_value *state) {
    const ingot_value *answer = ingot_call_arg(args, "cond", NULL, state->count, state->items);
    return ingot_scalar(args->b, truth_of(args, "cond", answer));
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
        ingot_has_arg(args, "maximum_iterations") ? trip_limit(args, "maximum_iterations") : NULL;
    structure state = first_state(args, "loop_vars", initial, "body", initial->count, initial->items);
    int count = state.leaves.count;
    ingot_nodes carried = carried_first(b, &state);
    INGOT_PUSH(b->session, carried, goes_on(args, state.value));

    ingot_region *body = ingot_begin_loop(b, count + 1, carried.items);
    const ingot_value *current = state_of(b, &state, body->states.items + 1);
    const ingot_value *next = ingot_call_arg(args, "body", NULL, current->count, current->items);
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
    const ingot_value *current = ingot_tensors_value(b, NULL, count + 1, body->states.items);
    const ingot_value *next = ingot_call_arg(args, "body", NULL, current->count, current->items);
    if (next->kind != INGOT_VALUE_LIST) next = ingot_list_value(b, 1, &next);
    int first = initial->count > count;
    if (next->count < first + count)
        ingot_fail_arg(args, "body", "must give at least %d values, but gives %d", first + count,
                       next->count);
    for (int k = 0; k < count; k++)
        flatten(args, "body", next->items[first + k], current->items[k + 1], &body->results);
    if (first) {
        INGOT_PUSH(b->session, body->results, ingot_scalar(b, truth_of(args, "body", next->items[0])));
        INGOT_PUSH(b->session, body->results, ingot_scalar(b, ingot_plus(b, counter_of(b, body), 1)));
    }
    for (int k = first + count; k < next->count; k++)
        flatten(args, "body", next->items[k], next->items[k], &body->results);
    return body;
}

/* Stacks need their room beforehand, so a loop with no limit is first run to count its steps. */
static const ingot_value *op_loop(ingot_builder *b, const ingot_args *args) {
    ingot_nodes initial = structure_of(args, "loop_vars", ingot_arg(args, "loop_vars")).leaves;
    int count = initial.count, stop = ingot_has_arg(args, "condition") ? count : -1;
    if (stop >= 0) {
        INGOT_PUSH(b->session, initial,
                   ingot_scalar(b, truth_of(args, "condition", ingot_arg(args, "condition"))));
        INGOT_PUSH(b->session, initial, ingot_scalar(b, ingot_index(b, 0)));
    }
    ingot_expr *trips = stop < 0 || ingot_has_arg(args, "trips") ? trip_limit(args, "trips") : NULL;
    ingot_region *body = begin_steps(args, &initial, count);
    if (!trips && body->results.count > initial.count) {
        body->results.count = initial.count;
        ingot_node *steps = ingot_end_loop(b, body, initial.items, NULL, false, stop).items[count + 1];
        trips = ingot_require_size(b, NULL, ingot_load(b, steps, NULL), "the number of steps");
        body = begin_steps(args, &initial, count);
    }
    ingot_nodes all = ingot_end_loop(b, body, initial.items, trips, false, stop), results = {0};
    for (int k = 0; k < all.count; k++)
        if (k < count || k >= initial.count) INGOT_PUSH(b->session, results, all.items[k]);
    return ingot_tensors_value(b, NULL, results.count, results.items);
}

/* Replaces result `k` of an arm by its flat values, and appends the splits of `ragged_rank` dims. */
static void take_apart(ingot_builder *b, ingot_region *arm, int k, int ragged_rank) {
    b->region = arm;
    ingot_node *x = arm->results.items[k];
    arm->results.items[k] = ingot_merge_dims(b, x, 0, ragged_rank);
    for (int axis = 1; axis <= ragged_rank; axis++)
        INGOT_PUSH(b->session, arm->results, ingot_row_splits(b, &x->shape, axis));
    b->region = arm->parent;
}

/* As ingot_branch, but a result may be ragged in either arm. */
static ingot_nodes branch(ingot_builder *b, ingot_expr *condition, ingot_region *const *arms) {
    int count = arms[0]->results.count, *ragged_ranks = INGOT_NEW(b->session, int, (size_t)count);
    for (int k = 0; k < count; k++) {
        const ingot_node *x = arms[0]->results.items[k], *y = arms[1]->results.items[k];
        if (x->dtype != y->dtype || x->shape.rank != y->shape.rank)
            ingot_fail(b, "one branch gives %s and the other %s", ingot_tensor_text(b, x),
                       ingot_tensor_text(b, y));
        ragged_ranks[k] = (x->shape.ragged_rank > y->shape.ragged_rank ? x : y)->shape.ragged_rank;
        take_apart(b, arms[0], k, ragged_ranks[k]);
        take_apart(b, arms[1], k, ragged_ranks[k]);
    }
    ingot_nodes results = ingot_branch(b, condition, arms[0], arms[1]);
    for (int k = 0, splits = count; k < count; k++) {
        if (!ragged_ranks[k]) continue;
        ingot_shape shape = {0};
        ingot_expr *fence_count = results.items[splits]->shape.dims[0];
        ingot_add_axis(b, &shape, ingot_max(b, ingot_plus(b, fence_count, -1), ingot_index(b, 0)));
        while (shape.rank <= ragged_ranks[k])
            ingot_add_ragged_axis(b, &shape, results.items[splits++]);
        results.items[k] = ingot_cut_rows(b, results.items[k], &shape);
    }
    results.count = count;
    return results;
}

static const ingot_value *op_cond(ingot_builder *b, const ingot_args *args) {
    static const char *const names[] = {"true_fn", "false_fn"};
    ingot_expr *condition = truth_of(args, "pred", ingot_arg(args, "pred"));
    /* As when run eagerly, the other arm need not even be valid. */
    if (ingot_is_constant(condition)) return ingot_call_arg(args, names[!condition->integer], NULL, 0, NULL);

    ingot_region *outside = b->region, *arms[2];
    const ingot_value *results[2];
    for (int k = 0; k < 2; k++) {
        arms[k] = ingot_begin_region(b);
        results[k] = ingot_call_arg(args, names[k], NULL, 0, NULL);
        b->region = outside;
    }
    /* A Python value in one arm takes the dtype of the tensor in the other. */
    b->region = arms[0];
    flatten(args, names[0], results[0], results[1], &arms[0]->results);
    const ingot_value *like = rebuild(b, results[1], arms[0]->results.items);
    b->region = arms[1];
    flatten(args, names[1], results[1], like, &arms[1]->results);
    b->region = outside;
    return rebuild(b, like, branch(b, condition, arms).items);
}

#define FOLD_PARAMETERS                                                                                      \
    "fn, elems, initializer=None, parallel_iterations=10, back_prop=True, swap_memory=False"

static const ingot_op control_ops[] = {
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
     "loop_vars, and "
     "then any values to stack; the result is the last loop_vars and the stacks. TensorFlow has no such op.",
     .value = op_loop},
    {"cond", "pred, true_fn, false_fn", "The result of one function of no arguments; the other does not run.",
     .value = op_cond},
    {0}};

const ingot_op *const ingot_control_family[] = {control_ops, NULL};
