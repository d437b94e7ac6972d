/* ONNX's own tests, from Debian's libonnx-testdata. Each must give its recorded results or be refused at
 * import.
 *
 * ONNX_TESTS, a pattern of folders, runs others in their place, such as those of a newer ONNX. */
#include "driver/compile.h"
#include "frontend/onnx/model.h"
#include "frontend/onnx/onnx.h"
#include "tests/support/files.h"
#include <fnmatch.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DATA "/usr/share/libonnx-testdata/data/"

static const struct {
    const char *pattern, *reason;
} excluded[] = {
    {"test_qlinearmatmul_?D_int8_*", "the recorded outputs wrap where ONNX says to saturate"},
    {"test_bernoulli*", "the recorded outputs are random"},
    {"test_cast*_BFLOAT16*",
     "the bfloat16 data is recorded as uint16, and truncated where ONNX says to round"},
};

typedef enum outcome { PASSED, REFUSED, EXCLUDED, FAILED, OUTCOMES } outcome;

typedef struct trial {
    ingot_session session;
    const char *folder;
    onnx_model model;
    ingot_graph_file *file;
    ingot_dictionary inputs; /* recorded, by name */
} trial;

#define fail_trial(t, ...) ingot_session_fail(&(t)->session, __VA_ARGS__)

static Onnx__TensorProto *read_recorded(trial *t, const char *kind, size_t position) {
    const char *path = ingot_format(&t->session, "%s/test_data_set_0/%s_%zu.pb", t->folder, kind, position);
    return onnx_unpack(&t->session, &onnx__tensor_proto__descriptor, onnx_map_file(&t->session, path));
}

static bool is_initialized(const Onnx__GraphProto *graph, const char *name) {
    for (size_t k = 0; k < graph->n_initializer; k++)
        if (strcmp(graph->initializer[k]->name, name) == 0) return true;
    return false;
}

static void import(void *argument) {
    trial *t = argument;
    uint8_t *bytes = ingot_allocate(&t->session, 1, onnx__model_proto__get_packed_size(t->model.proto));
    ingot_read_options options = {(char *)bytes, onnx__model_proto__pack(t->model.proto, bytes)};
    t->file = ingot_read_onnx(&t->session, t->model.path, &options);
}

/* Makes an initializer of an input that fixes a rank or an axis, if the last refusal asks for one. */
static bool fix_an_input(trial *t) {
    Onnx__GraphProto *graph = t->model.proto->graph;
    for (size_t k = 0; k < graph->n_input; k++) {
        char *name = graph->input[k]->name;
        Onnx__TensorProto *recorded = ingot_lookup(&t->inputs, name), **all;
        if (!recorded || is_initialized(graph, name) ||
            !strstr(t->session.error, ingot_format(&t->session, "the input '%s' must be known", name)))
            continue;
        recorded->name = name;
        all = INGOT_NEW(&t->session, Onnx__TensorProto *, graph->n_initializer + 1);
        for (size_t m = 0; m <= graph->n_initializer; m++)
            all[m] = m ? graph->initializer[m - 1] : recorded;
        graph->initializer = all;
        graph->n_initializer++;
        return true;
    }
    return false;
}

static double real_at(const ingot_tensor *tensor, int64_t position) {
    uint64_t bits = 0;
    size_t bytes = (size_t)ingot_type_bytes(tensor->dtype);
    memcpy(&bits, (const char *)tensor->data + (size_t)position * bytes, bytes);
    return ingot_float_from_bits(tensor->dtype, bits);
}

/* The tolerance is that of ONNX's own runner, with room for cancellation near zero. */
static bool agree(const ingot_tensor *x, const ingot_tensor *y, int64_t position) {
    if (ingot_is_float(x->dtype)) {
        double got = real_at(x, position), wanted = real_at(y, position);
        double tolerance = 1e-6 + (ingot_is_half(x->dtype) ? 4e-3 : 1e-3) * fabs(wanted);
        return isfinite(wanted) ? fabs(got - wanted) <= tolerance
                                : got == wanted || (isnan(got) && isnan(wanted));
    }
    if (x->dtype == INGOT_STRING) {
        ingot_string got = ((ingot_string *)x->data)[position], wanted = ((ingot_string *)y->data)[position];
        return got.length == wanted.length &&
               (!got.length || !memcmp(got.bytes, wanted.bytes, (size_t)got.length));
    }
    size_t bytes = (size_t)ingot_type_bytes(x->dtype), at = (size_t)position * bytes;
    return memcmp((char *)x->data + at, (char *)y->data + at, bytes) == 0;
}

static void compare(trial *t, size_t output, const ingot_tensor *got) {
    ingot_tensor wanted = onnx_read_tensor(&t->model, read_recorded(t, "output", output));
    if (got->dtype != wanted.dtype || got->rank != wanted.rank ||
        memcmp(got->shape, wanted.shape, (size_t)got->rank * sizeof *got->shape) != 0)
        fail_trial(t, "output %zu has the wrong type or shape", output);
    for (int64_t k = 0; k < ingot_element_count(got); k++) {
        if (agree(got, &wanted, k)) continue;
        if (!ingot_is_float(got->dtype)) fail_trial(t, "output %zu is wrong at %lld", output, (long long)k);
        fail_trial(t, "output %zu has %g at %lld, not %g", output, real_at(got, k), (long long)k,
                   real_at(&wanted, k));
    }
}

static void destroy_context(void *context) {
    ingot_context_destroy(context);
}

static void call(trial *t) {
    const Onnx__GraphProto *graph = t->model.proto->graph;
    ingot_compilation compilation = ingot_lower(t->file->graph, &(ingot_settings){});
    const ingot_model *model = ingot_load_model(&compilation);
    INGOT_LIST(ingot_tensor) inputs = {};
    for (size_t k = 0; k < graph->n_input; k++)
        if (!is_initialized(graph, graph->input[k]->name))
            INGOT_PUSH(&t->session, inputs,
                       onnx_read_tensor(&t->model, ingot_lookup(&t->inputs, graph->input[k]->name)));
    ingot_tensor *outputs = INGOT_NEW(&t->session, ingot_tensor, graph->n_output);
    ingot_context *context;
    assert_int_equal(ingot_context_create(nullptr, &context), INGOT_OK);
    ingot_on_release(&t->session, destroy_context, context);
    if (ingot_call(context, model, inputs.items, outputs) != INGOT_OK)
        fail_trial(t, "%s", ingot_error_message(context));
    for (size_t k = 0; k < graph->n_output; k++)
        compare(t, k, &outputs[k]);
}

static void run_trial(void *argument) {
    trial *t = argument;
    t->model =
        onnx_open_model(&t->session, ingot_format(&t->session, "%s/model.onnx", t->folder), nullptr, 0);
    const Onnx__GraphProto *graph = t->model.proto->graph;
    for (size_t k = 0, position = 0; k < graph->n_input; k++)
        if (!is_initialized(graph, graph->input[k]->name))
            ingot_define(&t->session, &t->inputs, graph->input[k]->name,
                         read_recorded(t, "input", position++));
    while (!ingot_try(&t->session, import, t))
        if (!fix_an_input(t)) fail_trial(t, "%s", t->session.error);
    call(t);
}

static outcome judge(const char *folder) {
    static const char refusal[] = "cannot import the model:";
    for (size_t k = 0; k < INGOT_COUNT_OF(excluded); k++)
        if (fnmatch(excluded[k].pattern, basename(folder), 0) == 0) {
            print_message("excluded %s: %s\n", basename(folder), excluded[k].reason);
            return EXCLUDED;
        }
    trial t = {.folder = folder};
    outcome result = PASSED;
    if (!ingot_try(&t.session, run_trial, &t)) {
        result = strncmp(t.session.error, refusal, strlen(refusal)) == 0 ? REFUSED : FAILED;
        print_message("%s %s: %s\n", result == REFUSED ? "refused" : "FAILED", basename(folder),
                      t.session.error + (result == REFUSED ? strlen(refusal) : 0));
    }
    ingot_session_release(&t.session);
    return result;
}

static void expect_suite(const char *pattern, int least_passed) {
    glob_t folders;
    int counts[OUTCOMES] = {};
    assert_int_equal(glob(pattern, 0, nullptr, &folders), 0);
    for (size_t k = 0; k < folders.gl_pathc; k++)
        counts[judge(folders.gl_pathv[k])]++;
    globfree(&folders);
    print_message("%d passed, %d refused, %d excluded, %d failed\n", counts[PASSED], counts[REFUSED],
                  counts[EXCLUDED], counts[FAILED]);
    assert_int_equal(counts[FAILED], 0);
    assert_in_range(counts[PASSED], least_passed, INT32_MAX);
}

TEST(node_tests_pass_or_are_refused) {
    const char *others = getenv("ONNX_TESTS");
    expect_suite(others ? others : DATA "node/*", others ? 0 : 853);
}

TEST(models_converted_from_pytorch_pass_or_are_refused) {
    expect_suite(DATA "pytorch-*/*", 107);
}
