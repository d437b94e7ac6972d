/* RNN, GRU and LSTM. The inputs of all steps go through one matrix product, and a loop does the rest. */
#include "frontend/onnx/ops/ops.h"
#include <string.h>
#include <strings.h>

enum { FORWARD, REVERSE, BIDIRECTIONAL };

typedef struct activation {
    const char *name, *formula; /* of `$z` */
    const char *alpha, *beta;   /* the defaults, if it takes them */
} activation;

static const activation activations[] = {
    {"Sigmoid", "sigmoid($z)"},
    {"Tanh", "tanh($z)"},
    {"Relu", "relu($z)"},
    {"Softsign", "softsign($z)"},
    {"Softplus", "softplus($z)"},
    {"LeakyRelu", "where($z < 0, $z * $alpha, $z)", "0.01"},
    {"ThresholdedRelu", "where($z > $alpha, $z, 0)", "1.0"},
    {"Elu", "where($z < 0, expm1($z) * $alpha, $z)", "1.0"},
    {"Affine", "$z * $alpha + $beta", "1.0", "0.0"},
    {"ScaledTanh", "tanh($z * $beta) * $alpha", "1.0", "1.0"},
    {"HardSigmoid", "clip_by_value($z * $alpha + $beta, 0, 1)", "0.2", "0.5"}};

typedef struct cell {
    int states;
    int activation_count;
    const char *activations[3]; /* the defaults */
    /* Sets `h`, and `c` if there is one, from them and this step's `gates`. `f` is the direction's
     * activations. */
    void (*step)(onnx_node *n, const activation *f);
} cell;

/* The next of a list that the activations take from in turn, or a default. */
static const char *next_parameter(onnx_node *n, const char *list, int *taken, const char *fallback) {
    onnx_items items = onnx_read_items(n, list, -1);
    return fallback && *taken < items.count ? items.items[(*taken)++].text : fallback;
}

static const activation *read_activations(onnx_node *n, const cell *kind, int directions) {
    int count = kind->activation_count * directions, alphas = 0, betas = 0;
    const Onnx__AttributeProto *given = onnx_argument_of(n, "activations")->attribute;
    if (given && given->n_strings < (size_t)count) onnx_fail(n, "there are too few activations");
    activation *chosen = INGOT_NEW(n->s->b->session, activation, (size_t)count);
    for (int k = 0; k < count; k++) {
        const char *name = kind->activations[k % kind->activation_count];
        if (given) name = onnx_bytes_text(n->s->b->session, given->strings[k]);
        for (size_t m = 0; m < INGOT_COUNT_OF(activations); m++)
            if (strcasecmp(name, activations[m].name) == 0) chosen[k] = activations[m];
        if (!chosen[k].name) onnx_fail(n, "the activation '%s' is not supported", name);
        chosen[k].alpha = next_parameter(n, "activation_alpha", &alphas, chosen[k].alpha);
        chosen[k].beta = next_parameter(n, "activation_beta", &betas, chosen[k].beta);
    }
    return chosen;
}

/* Sets `name` to an activation of `expression`, which is first clipped if it is a gate's. */
static void activate(onnx_node *n, const char *name, const activation *f, bool is_gate,
                     const char *expression) {
    onnx_set_text(n, "alpha", f->alpha);
    onnx_set_text(n, "beta", f->beta);
    onnx_run(n, "z = %s", expression);
    if (is_gate && onnx_has(n, "clip")) onnx_run(n, "z = clip_by_value($z, -$clip, $clip)");
    onnx_run(n, "%s = %s", name, f->formula);
}

static void step_rnn(onnx_node *n, const activation *f) {
    activate(n, "h", f, true, "$gates + matmul($h, $recurrence, transpose_b=True) + $recurrent_bias");
}

static void step_gru(onnx_node *n, const activation *f) {
    onnx_run(n,
             "input = split($gates, 3, 1); rows = split($recurrence, 3); biases = split($recurrent_bias, 3)");
    activate(n, "update", f, true, "$input[0] + matmul($h, $rows[0], transpose_b=True) + $biases[0]");
    activate(n, "reset", f, true, "$input[1] + matmul($h, $rows[1], transpose_b=True) + $biases[1]");
    activate(n, "new", f + 1, true,
             onnx_is_set(n, "linear_before_reset")
                 ? "$input[2] + $reset * (matmul($h, $rows[2], transpose_b=True) + $biases[2])"
                 : "$input[2] + matmul($reset * $h, $rows[2], transpose_b=True) + $biases[2]");
    onnx_run(n, "h = (1 - $update) * $new + $update * $h");
}

static void step_lstm(onnx_node *n, const activation *f) {
    bool peeps = onnx_has(n, "p");
    onnx_run(n, "gate = split($gates + matmul($h, $recurrence, transpose_b=True) + $recurrent_bias, 4, 1); "
                "if p: peephole = split($p[$side], 3)");
    activate(n, "input", f, true, peeps ? "$gate[0] + $peephole[0] * $c" : "$gate[0]");
    activate(n, "forget", f, true, peeps ? "$gate[2] + $peephole[2] * $c" : "$gate[2]");
    activate(n, "new", f + 1, true, "$gate[3]");
    onnx_run(n, "if input_forget: forget = 1 - $input; c = $forget * $c + $input * $new");
    activate(n, "output", f, true, peeps ? "$gate[1] + $peephole[1] * $c" : "$gate[1]");
    activate(n, "squashed", f + 2, false, "$c");
    onnx_run(n, "h = $output * $squashed");
}

/* Turns argument `name` round in time. */
static void reverse_time(onnx_node *n, const char *name) {
    onnx_run(n, "if lengths: %s = reverse_sequence($%s, $lengths, 0, 1); if not lengths: %s = $%s[::-1]",
             name, name, name, name);
}

/* Appends one direction's sequence and last states to `outputs`. Past its length, a row's state stays. */
static void run_direction(onnx_node *n, const cell *kind, const activation *f, bool is_reverse,
                          onnx_values *outputs) {
    static const char *const names[] = {"h", "c"};
    onnx_run(n, "steps = $x");
    if (is_reverse) reverse_time(n, "steps");
    onnx_run(n, "recurrence = $r[$side]; "
                "if b: biases = split($b[$side], 2); "
                "if not b: biases = zeros([2, $recurrence.shape[0]], $x.dtype); "
                "recurrent_bias = $biases[1]; "
                "inputs = matmul($steps, $w[$side], transpose_b=True) + $biases[0]");
    onnx_values state = {}, results = {};
    for (int k = 0; k < kind->states; k++) {
        const char *initial = onnx_format(n->s, "initial_%s", names[k]);
        const char *dims = onnx_format(n->s, "[%s, %s]", onnx_dim(n, "x", 1), onnx_dim(n, "r", 2));
        onnx_push(n, state,
                  onnx_has(n, initial) ? onnx_let(n, initial, "ensure_shape($%s[$side], %s)", initial, dims)
                                       : onnx_let(n, initial, "zeros(%s, $x.dtype)", dims));
    }
    onnx_body body = onnx_begin_body(n, state, names);
    onnx_set(n, "step", body.parameters.items[0]);
    for (int k = 0; k < kind->states; k++)
        onnx_set(n, names[k], body.parameters.items[k + 1]);
    onnx_run(n, "gates = $inputs[$step]; if lengths: is_live = ($step < cast($lengths, int64))[:, None]");
    kind->step(n, f);
    onnx_run(n, "if lengths: y = where($is_live, $h, 0); if not lengths: y = $h");
    for (int k = 0; k < kind->states; k++) {
        onnx_run(n, "if lengths: %s = where($is_live, $%s, %s)", names[k], names[k],
                 body.parameters.items[k + 1]->text);
        onnx_push(n, results, onnx_value_of(n, names[k]));
    }
    onnx_push(n, results, onnx_value_of(n, "y"));
    const char *lambda = onnx_end_body(n, body, results);
    onnx_run(n, "results = loop(%s, %s, %s); y = $results[-1]", lambda, onnx_list_of_tensors(n, state),
             onnx_dim(n, "x", 0));
    if (is_reverse) reverse_time(n, "y");
    onnx_push(n, outputs[0], onnx_let(n, "y", "$y"));
    for (int k = 0; k < kind->states; k++) /* a row of no steps gives zeros, as in ONNX Runtime */
        onnx_push(n, outputs[k + 1],
                  onnx_let(n, names[k],
                           onnx_has(n, "lengths") ? "where($lengths[:, None] > 0, $results[%d], 0)"
                                                  : "$results[%d]",
                           k));
}

static void convert_recurrent(onnx_node *n, const cell *kind) {
    int64_t direction = onnx_int(n, "direction");
    int directions = direction == BIDIRECTIONAL ? 2 : 1;
    const activation *f = read_activations(n, kind, directions);
    onnx_require_rank(n, "x", 3, 3);
    onnx_require_rank(n, "w", 3, 3);
    onnx_require_rank(n, "r", 3, 3);
    onnx_run(n, "if layout: x = transpose($x, [1, 0, 2]); "
                "if layout: if initial_h: initial_h = transpose($initial_h, [1, 0, 2]); "
                "if layout: if initial_c: initial_c = transpose($initial_c, [1, 0, 2])");
    onnx_values outputs[3] = {};
    for (int k = 0; k < directions; k++) {
        onnx_set_text(n, "side", k ? "1" : "0");
        run_direction(n, kind, k ? f + kind->activation_count : f, k || direction == REVERSE, outputs);
    }
    bool is_batch_first = onnx_is_set(n, "layout");
    onnx_run(n, is_batch_first ? "transpose(stack(%s, 2), [1, 0, 2, 3])" : "stack(%s, 1)",
             onnx_list_of_tensors(n, outputs[0]));
    for (int k = 1; k <= kind->states; k++)
        onnx_run(n, "stack(%s, %d)", onnx_list_of_tensors(n, outputs[k]), is_batch_first);
}

static void convert_rnn(onnx_node *n) {
    convert_recurrent(n, &(cell){1, 1, {"Tanh"}, step_rnn});
}

static void convert_gru(onnx_node *n) {
    convert_recurrent(n, &(cell){1, 2, {"Sigmoid", "Tanh"}, step_gru});
}

static void convert_lstm(onnx_node *n) {
    convert_recurrent(n, &(cell){2, 3, {"Sigmoid", "Tanh", "Tanh"}, step_lstm});
}

#define INPUTS "x w r b? lengths? initial_h? "
#define ATTRIBUTES                                                                                           \
    "; hidden_size? direction=forward|reverse|bidirectional layout=0 clip? activations? activation_alpha? "  \
    "activation_beta? "

const onnx_op onnx_recurrent_ops[] = {
    {"RNN", INPUTS ATTRIBUTES, .convert = convert_rnn, .since = 7},
    {"GRU", INPUTS ATTRIBUTES "linear_before_reset=0", .convert = convert_gru, .since = 7},
    {"LSTM", INPUTS "initial_c? p? " ATTRIBUTES "input_forget=0", .convert = convert_lstm, .since = 7},
    {}};
