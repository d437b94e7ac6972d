/* Compiles and runs graphs inside the test's process, through the driver's library calls. */
#include "tests/support/graph.h"
#include "driver/compile.h"
#include "driver/report.h"
#include "passes/pipeline.h"
#include "runtime/io/io.h"
#include "tests/support/files.h"
#include "tests/support/json.h"
#include <stdlib.h>
#include <string.h>

typedef enum action { CHECK, LOWER, EXPLAIN, RUN } action;

typedef struct trial {
    action action;
    const char *graph, *inputs;
    ingot_settings settings;
    int threads;
    bool keeps_apostrophes;

    ingot_session session;
    FILE *out;
    /* One of these three is set. */
    const char *text, *compile_error, *call_error;
} trial;

static void call(trial *t, const ingot_model *model) {
    ingot_io io = {};
    ingot_context *context;
    assert_int_equal(ingot_context_create(&(ingot_options){.threads = t->threads}, &context), INGOT_OK);
    if (t->inputs)
        write_text("inputs.json", t->keeps_apostrophes ? t->inputs : with_double_quotes(t->inputs));
    ingot_tensor *inputs = ingot_read_inputs(&io, model, t->inputs ? "inputs.json" : nullptr, nullptr, 0);
    ingot_tensor *outputs = INGOT_NEW(&t->session, ingot_tensor, model->output_count);
    if (inputs && ((model->external_count && ingot_map_weights(context, model, nullptr) != INGOT_OK) ||
                   ingot_call(context, model, inputs, outputs) != INGOT_OK))
        t->call_error = text_of("%s", ingot_error_message(context));
    else if (!inputs ||
             !ingot_write_tensors(&io, "results.json", model->outputs, outputs, model->output_count))
        t->call_error = text_of("%s", io.error);
    else
        fputs(read_text("results.json"), t->out);
    ingot_context_destroy(context);
    ingot_io_release(&io);
}

static void perform(void *argument) {
    trial *t = argument;
    ingot_read_options options = {t->graph, strlen(t->graph)};
    ingot_graph_file *file = ingot_read_graph(&t->session, "test.yaml", &options);
    if (t->action == CHECK) {
        ingot_print_types(file, t->out);
        return;
    }
    ingot_compilation compilation = ingot_lower(file->graph, &t->settings);
    if (t->action == EXPLAIN) ingot_explain(compilation.program, t->out);
    if (t->action == LOWER) ingot_compile(&compilation, INGOT_PLAIN_OBJECT);
    if (t->action == RUN) call(t, ingot_load_model(&compilation));
}

static trial attempt(trial t) {
    char *text = nullptr;
    size_t size = 0;
    t.out = t.settings.dump = open_memstream(&text, &size);
    if (!ingot_try(&t.session, perform, &t))
        t.compile_error = until_test_ends(ingot_diagnostic(&t.session.error_at, t.session.error, false));
    ingot_session_release(&t.session);
    fclose(t.out);
    until_test_ends(text);
    if (!t.compile_error && !t.call_error) t.text = text;
    return t;
}

static const char *succeed(trial t) {
    t = attempt(t);
    if (!t.text) fail_msg("%s\nin:\n%s", t.compile_error ? t.compile_error : t.call_error, t.graph);
    return t.text;
}

run_outcome try_to_run(const char *graph, const char *json, bool is_reference) {
    trial t =
        attempt((trial){RUN, graph, json, .settings.is_reference = is_reference, .keeps_apostrophes = true});
    return (run_outcome){t.text, t.compile_error ? t.compile_error : t.call_error};
}

const char *run_text(const char *graph, const char *inputs) {
    return succeed((trial){RUN, graph, inputs});
}

const char *explain_text(const char *graph) {
    return succeed((trial){EXPLAIN, graph});
}

const char *check_text(const char *graph) {
    return succeed((trial){CHECK, graph});
}

const char *dump_text(const char *graph, const char *pass) {
    return succeed((trial){LOWER, graph, .settings.dump_after = pass});
}

const char *expression_graph(const char *types, const char *expression) {
    const char *inputs = "";
    int depth = 0; /* a comma inside brackets parts dims, not inputs */
    for (const char *c = types; c && *c; c++) {
        depth += (*c == '[') - (*c == ']');
        bool parts_inputs = *c == ',' && depth == 0;
        inputs =
            parts_inputs ? text_of("%s\n  ", inputs) : text_of("%s%c", *inputs ? inputs : "inputs:\n  ", *c);
        if (parts_inputs) c += strspn(c + 1, " ");
    }
    return text_of("%s\nnodes:\n  y: |-\n    %s\noutputs: [y]\n", inputs, expression);
}

static void expect_match(const char *graph, const char *what, const char *actual, const char *expected) {
    const char *difference = results_difference(actual, expected);
    if (difference) fail_msg("%s: %s\nin:\n%s\nwhich gives: %.2000s", what, difference, graph, actual);
}

void expect_results(const char *graph, const char *inputs, const char *results) {
    results = with_double_quotes(results);
    expect_match(graph, "-O0", succeed((trial){RUN, graph, inputs, .settings.is_reference = true}), results);
    expect_match(graph, "optimised", run_text(graph, inputs), results);
}

void expect_value(const char *types, const char *expression, const char *inputs, const char *value) {
    expect_results(expression_graph(types, expression), inputs, text_of("{\"y\": %s}", value));
}

void expect_same_as_reference(const char *graph, const char *inputs) {
    const char *alone = succeed((trial){RUN, graph, inputs, .threads = 1});
    expect_match(graph, "optimised", alone,
                 succeed((trial){RUN, graph, inputs, .settings.is_reference = true}));
    if (strcmp(succeed((trial){RUN, graph, inputs, .threads = 3}), alone) != 0)
        fail_msg("three threads give other bits than one in:\n%s", graph);
}

void expect_compile_error(const char *graph, const char *part) {
    trial t = attempt((trial){LOWER, graph});
    if (!t.compile_error) fail_msg("expected an error with \"%s\" in:\n%s", part, graph);
    assert_contains(t.compile_error, part);
}

void expect_call_error(const char *graph, const char *inputs, const char *part) {
    for (int is_reference = 0; is_reference <= 1; is_reference++) {
        trial t = attempt((trial){RUN, graph, inputs, .settings.is_reference = is_reference});
        if (!t.call_error)
            fail_msg("expected a failed call with \"%s\" in:\n%s\nbut got: %s", part, graph,
                     t.text ? t.text : t.compile_error);
        assert_contains(t.call_error, part);
    }
}
