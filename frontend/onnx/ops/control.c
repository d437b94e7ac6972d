/* If, Loop and Scan, whose subgraphs become functions. */
#include "frontend/onnx/ops/ops.h"
#include <string.h>

static onnx_values values_between(onnx_values values, int first, int end) {
    return (onnx_values){values.items + first, end - first};
}

onnx_body onnx_begin_body(onnx_node *n, onnx_values state, const char *const *names) {
    onnx_require_tensors(n, state);
    ingot_nodes initial = {};
    for (int k = 0; k < state.count; k++)
        onnx_push(n, initial, state.items[k]->node);
    onnx_body body = {ingot_begin_loop(n->s->b, state.count, initial.items)};
    onnx_begin_function(n->s);
    for (int k = 0; k <= state.count; k++)
        onnx_push(n, body.parameters,
                  onnx_add_parameter(n->s, k ? names[k - 1] : "step", body.region->states.items[k]));
    return body;
}

static const char *end_function(onnx_node *n, const char *suffix, onnx_body body, onnx_values results) {
    if (results.count == 0) onnx_fail(n, "its graph has no outputs");
    onnx_require_tensors(n, results);
    const char *name = onnx_format(n->s, "%s_%s", n->op->type, suffix);
    const char *lambda = onnx_end_function(n->s, name, body.parameters, results);
    n->s->b->region = body.region->parent;
    return lambda;
}

const char *onnx_end_body(onnx_node *n, onnx_body body, onnx_values results) {
    return end_function(n, "body", body, results);
}

static void give_all(onnx_node *n, onnx_values values) {
    for (int k = 0; k < values.count; k++)
        onnx_give(n, values.items[k]);
}

static void convert_if(onnx_node *n) {
    static const char *const branches[] = {"then_branch", "else_branch"};
    onnx_run(n, "condition = reshape($condition, [])");
    const ingot_expr *condition = onnx_read_items(n, "condition", 1).items[0].value;
    if (ingot_is_constant(condition)) {
        give_all(n, onnx_walk(n, onnx_graph(n, branches[!condition->integer]), (onnx_values){}));
        return;
    }
    const char *lambdas[2];
    int count = 0;
    for (int k = 0; k < 2; k++) {
        onnx_body body = {ingot_begin_region(n->s->b)};
        onnx_begin_function(n->s);
        onnx_values results = onnx_walk(n, onnx_graph(n, branches[k]), body.parameters);
        lambdas[k] = end_function(n, branches[k], body, results);
        count = results.count;
    }
    onnx_run(n, "results = cond($condition, %s, %s)", lambdas[0], lambdas[1]);
    for (int k = 0; k < count; k++)
        onnx_run(n, "$results%s", count == 1 ? "" : onnx_format(n->s, "[%d]", k));
}

static const char *const *input_names(onnx_node *n, const Onnx__GraphProto *graph, int count) {
    if (graph->n_input != (size_t)count)
        onnx_fail(n, "its graph takes %zu inputs, not %d", graph->n_input, count);
    ingot_words names = {};
    for (int k = 0; k < count; k++)
        onnx_push(n, names, onnx_text(graph->input[k]->name));
    return names.items;
}

/* The counter and the condition are scalars, unless the body declares them as vectors of one. */
static const onnx_value *as_declared(onnx_node *n, const char *scalar, const Onnx__ValueInfoProto *info) {
    const Onnx__TypeProto__Tensor *type = onnx_tensor_type(info);
    bool is_vector = type && type->shape && type->shape->n_dim == 1;
    return onnx_inline(n->s, onnx_format(n->s, "%s%s", scalar, is_vector ? "[None]" : ""));
}

static bool is_true(const onnx_value *value) {
    return strcmp(onnx_text(value->bare), "True") == 0;
}

/* The body's results for one step: whether to go on, as a scalar; the next state; and what is stacked. */
static onnx_values take_step(onnx_node *n, const char *counter, onnx_values state) {
    const Onnx__GraphProto *graph = onnx_graph(n, "body");
    onnx_values inputs = {};
    input_names(n, graph, state.count + 2);
    onnx_push(n, inputs, as_declared(n, counter, graph->input[0]));
    onnx_push(n, inputs, as_declared(n, "constant(True)", graph->input[1]));
    for (int k = 0; k < state.count; k++)
        onnx_push(n, inputs, state.items[k]);
    onnx_values results = onnx_walk(n, graph, inputs);
    if (results.count <= state.count) onnx_fail(n, "its graph gives too few outputs");
    onnx_set(n, "goes_on", results.items[0]);
    results.items[0] = onnx_let(n, "goes_on", "reshape($goes_on, [])");
    return results;
}

/* Spells out each step of a loop that the graph file has no form for, which `problem` describes. */
static void unroll(onnx_node *n, const char *problem) {
    enum { MAX_STEPS = 1024 };
    const ingot_expr *trips = onnx_has(n, "trips") ? onnx_read_items(n, "trips", 1).items[0].value : nullptr;
    const onnx_value *condition = onnx_value_of(n, "condition");
    onnx_values state = n->parts;
    int outputs = (int)onnx_graph(n, "body")->n_output - 1;
    onnx_values *stacks = INGOT_NEW(n->s->b->session, onnx_values, (size_t)outputs + 1);
    for (int step = 0; !trips || step < trips->max; step++) {
        if (condition && condition->bare && !is_true(condition)) break;
        if (step == MAX_STEPS || (trips && step >= trips->min) || (condition && !condition->bare))
            onnx_fail(n, "%s needs a constant number of steps, up to %d", problem, MAX_STEPS);
        onnx_values results = take_step(n, onnx_format(n->s, "constant(%d, int64)", step), state);
        if (condition) condition = results.items[0];
        state = values_between(results, 1, 1 + state.count);
        for (int k = state.count; k < outputs; k++)
            onnx_push(n, stacks[k], results.items[k + 1]);
    }
    give_all(n, state);
    for (int k = state.count; k < outputs; k++)
        onnx_run(n, "stack(%s)", onnx_list_of_tensors(n, stacks[k]));
}

static bool changes_shape(const ingot_node *state, const ingot_node *next) {
    bool changes = !next || next->shape.rank != state->shape.rank;
    for (int k = 0; !changes && k < state->shape.rank; k++)
        changes = next->shape.dims[k] != state->shape.dims[k] && ingot_is_constant(next->shape.dims[k]) &&
                  ingot_is_constant(state->shape.dims[k]);
    return changes;
}

static void convert_loop(onnx_node *n) {
    onnx_values state = n->parts;
    onnx_run(n, "if trips: trips = reshape($trips, []); if condition: condition = reshape($condition, [])");
    for (int k = 0; k < state.count; k++)
        if (state.items[k]->is_sequence) {
            unroll(n, "a sequence as its state");
            return;
        }
    int draws = n->s->draws;
    onnx_body body = onnx_begin_body(n, state, input_names(n, onnx_graph(n, "body"), state.count + 2) + 2);
    onnx_values results =
        take_step(n, body.parameters.items[0]->text, values_between(body.parameters, 1, state.count + 1));
    for (int k = 0; k < state.count; k++)
        if (changes_shape(state.items[k]->node, results.items[k + 1]->node)) {
            onnx_end_body(n, body, body.parameters);
            unroll(n, "a state that changes its shape");
            return;
        }

    bool stops =
        onnx_has(n, "condition") && !(is_true(results.items[0]) && is_true(onnx_value_of(n, "condition")));
    /* Exporters write the largest integer for "no limit". */
    bool has_limit = onnx_has(n, "trips") && !(stops && onnx_tensor(n, "trips")->min >= INT32_MAX);
    if (!stops && !has_limit) onnx_fail(n, "the loop never ends");
    bool runs_twice = !has_limit && results.count > state.count + 1; /* first to count what it stacks */
    if (runs_twice && n->s->draws != draws) onnx_fail(n, "stacking random steps needs a trip count");
    const char *lambda = onnx_end_body(n, body, values_between(results, !stops, results.count));
    onnx_run(n, "results = loop(%s, %s, %s%s)", lambda, onnx_list_of_tensors(n, state),
             has_limit ? "#trips" : "None", stops ? ", #condition" : "");
    for (int k = 1; k < results.count; k++)
        onnx_run(n, "$results[%d]", k - 1);
}

static int64_t item_or_zero(onnx_node *n, const char *name, int count, int k) {
    return onnx_has(n, name) ? onnx_ints(n, name, count).items[k] : 0;
}

/* Item `k` of a list of axes, for argument `x`. */
static int scan_axis(onnx_node *n, const char *name, int count, int k) {
    onnx_run(n, "axis = constant(%lld, int64)", (long long)item_or_zero(n, name, count, k));
    return onnx_axis(n, "axis", onnx_rank(n, "x"));
}

static void convert_scan(onnx_node *n) {
    const Onnx__GraphProto *graph = onnx_graph(n, "body");
    int64_t scanned = onnx_int(n, "num_scan_inputs");
    if (scanned < 1 || scanned > n->parts.count) onnx_fail(n, "'num_scan_inputs' is out of range");
    onnx_values state = values_between(n->parts, 0, n->parts.count - (int)scanned), rows = {}, inputs = {};
    const char *trips = nullptr;
    for (int k = 0; k < scanned; k++) {
        onnx_set(n, "x", n->parts.items[state.count + k]);
        int axis = scan_axis(n, "scan_input_axes", (int)scanned, k);
        if (axis) onnx_run(n, "x = transpose($x, %s)", onnx_moving(n->s, onnx_rank(n, "x"), axis, 0));
        if (item_or_zero(n, "scan_input_directions", (int)scanned, k)) onnx_run(n, "x = $x[::-1]");
        if (!trips) trips = onnx_dim(n, "x", 0);
        onnx_push(n, rows, onnx_let(n, "rows", "$x"));
    }
    onnx_body body = onnx_begin_body(n, state, input_names(n, graph, n->parts.count));
    for (int k = 0; k < n->parts.count; k++)
        onnx_push(n, inputs,
                  k < state.count ? body.parameters.items[k + 1]
                                  : onnx_let(n, "row", "%s[%s]", rows.items[k - state.count]->text,
                                             body.parameters.items[0]->text));
    onnx_values results = onnx_walk(n, graph, inputs);
    onnx_run(n, "results = loop(%s, %s, %s)", onnx_end_body(n, body, results), onnx_list_of_tensors(n, state),
             trips);
    for (int k = -state.count, stacked = results.count - state.count; k < stacked; k++) {
        onnx_run(n, "x = $results[%d]", state.count + k);
        int axis = k < 0 ? 0 : scan_axis(n, "scan_output_axes", stacked, k);
        if (k >= 0 && item_or_zero(n, "scan_output_directions", stacked, k)) onnx_run(n, "x = $x[::-1]");
        if (axis) onnx_run(n, "x = transpose($x, %s)", onnx_moving(n->s, onnx_rank(n, "x"), 0, axis));
        onnx_run(n, "$x");
    }
}

const onnx_op onnx_control_ops[] = {
    {"If", "condition ; then_branch else_branch", .convert = convert_if},
    {"Loop", "trips? condition? parts* ; body", .convert = convert_loop},
    {"Scan",
     "parts* ; body num_scan_inputs scan_input_axes? scan_input_directions? scan_output_axes? "
     "scan_output_directions?",
     .convert = convert_scan, .since = 9},
    {}};
