#include "tests/passes/trial.h"
#include "frontend/frontend.h"
#include "runtime/io/support.h"
#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { INTEGER_LIMIT = 100, LONGEST_ROW = 9, LONGEST_WORD = 12, MOST_THREADS = 3 };

/* ---- Memory ---- */

typedef struct block {
    void *data;
    size_t bytes;
} block;

static void release_block(void *argument) {
    const block *b = argument;
    release_guarded(b->data, b->bytes);
}

static void *guarded(ingot_session *session, int64_t count, size_t element_bytes) {
    block *b = INGOT_NEW(session, block, 1);
    b->bytes = (size_t)count * element_bytes;
    b->data = allocate_guarded(b->bytes, true);
    ingot_on_release(session, release_block, b);
    return b->data;
}

static void *allocate_counting(void *total, size_t bytes) {
    atomic_fetch_add((atomic_size_t *)total, bytes);
    return allocate_guarded(bytes, true);
}

static void release_counted(void *, void *data, size_t bytes) {
    release_guarded(data, bytes);
}

static ingot_context *guarded_context(ingot_session *session, int threads, atomic_size_t *total) {
    return ingot_new_context(
        session,
        &(ingot_options){.threads = threads, .allocator = {allocate_counting, release_counted, total}});
}

/* ---- Inputs ---- */

static int64_t size_named(const char *sizes, const char *name, int64_t otherwise) {
    const char *key = text_of(" %s=", name), *found = strstr(text_of(" %s", sizes), key);
    if (!found && otherwise < 0) fail_msg("\"%s\" gives no size for %s", sizes, name);
    return found ? strtoll(found + strlen(key), nullptr, 10) : otherwise;
}

static double random_real(uint64_t *state) {
    return ldexp((double)(random_bits(state) >> 11), -52) - 1;
}

static void fill_element(void *element, int32_t dtype, int64_t limit, uint64_t *state) {
    static const char letters[] = "the quick brown fox jumps over a lazy dog";
    if (dtype == INGOT_STRING) {
        int length = random_in(state, 0, LONGEST_WORD);
        *(ingot_string *)element =
            (ingot_string){letters + random_in(state, 0, (int)strlen(letters) - length), length};
    } else if (dtype == INGOT_FLOAT64) {
        *(double *)element = random_real(state);
    } else if (dtype == INGOT_FLOAT32) {
        *(float *)element = (float)random_real(state);
    } else if (dtype == INGOT_FLOAT16 || dtype == INGOT_BFLOAT16) {
        *(uint16_t *)element = ingot_narrow_float(dtype, random_real(state));
    } else {
        assert_true(dtype < INGOT_FLOAT16);
        uint64_t little_endian = random_bits(state) % (uint64_t)(dtype == INGOT_BOOL ? 2 : limit);
        memcpy(element, &little_endian, (size_t)ingot_dtype_bytes(dtype));
    }
}

static void choose_shape(ingot_session *session, const ingot_tensor_type *type, const char *sizes,
                         uint64_t *state, ingot_tensor *tensor) {
    int longest = (int)size_named(sizes, "ragged", LONGEST_ROW);
    for (int axis = 0; axis < type->rank; axis++) {
        const ingot_dim *dim = &type->dims[axis];
        if (dim->size != INGOT_DIM_RAGGED) {
            tensor->shape[axis] = dim->size >= 0 ? dim->size : size_named(sizes, dim->name, -1);
            continue;
        }
        int64_t rows = tensor->shape[axis - 1], *splits = guarded(session, rows + 1, sizeof *splits);
        splits[0] = 0;
        for (int64_t row = 0; row < rows; row++)
            splits[row + 1] = splits[row] + random_in(state, 0, longest);
        tensor->row_splits[axis - 1] = splits;
        tensor->shape[axis] = splits[rows];
    }
}

ingot_tensor *random_inputs(ingot_session *session, const ingot_model *model, const char *sizes) {
    ingot_tensor *inputs = INGOT_NEW(session, ingot_tensor, model->input_count);
    uint64_t state = 1;
    for (int k = 0; k < model->input_count; k++) {
        const ingot_tensor_type *type = &model->inputs[k];
        ingot_tensor *input = &inputs[k];
        *input =
            (ingot_tensor){nullptr, (int32_t)type->dtype, (int32_t)type->rank, (int32_t)type->ragged_rank};
        uint64_t rows_state = 2; /* so that ragged inputs have the same rows */
        choose_shape(session, type, sizes, &rows_state, input);
        int64_t count = ingot_element_count(input), limit = size_named(sizes, type->name, INTEGER_LIMIT);
        size_t bytes = (size_t)ingot_dtype_bytes(input->dtype);
        input->data = guarded(session, count, bytes);
        for (int64_t i = 0; i < count; i++)
            fill_element((char *)input->data + (size_t)i * bytes, input->dtype, limit, &state);
    }
    return inputs;
}

const char *with_weights(const char *weights, const char *graph) {
    const char *section = "weights:\n";
    uint64_t state = 3;
    for (const char *at = weights; *at; at += strspn(at, " ")) {
        const char *name = text_of("%.*s", (int)strcspn(at, "="), at), *shape = "";
        size_t count = 1;
        for (at += strlen(name); *at == '=' || *at == 'x';) {
            size_t dim = strtoul(at + 1, (char **)&at, 10);
            shape = text_of("%s%zu,", shape, dim);
            count *= dim;
        }
        float *values = until_test_ends(calloc(count, sizeof *values));
        for (size_t i = 0; i < count; i++)
            values[i] = (float)random_real(&state);
        write_npy(text_of("%s.npy", name), "<f4", text_of("(%s)", shape), values, count * sizeof *values);
        section = text_of("%s  %s: %s.npy\n", section, name, name);
    }
    return text_of("%s%s", section, graph);
}

/* ---- Calls ---- */

typedef struct loading {
    ingot_session *session;
    const char *graph;
    const ingot_settings *settings;
    const ingot_model *model;
} loading;

static void load(void *argument) {
    loading *l = argument;
    ingot_read_options options = {l->graph, strlen(l->graph)};
    ingot_compilation compilation =
        ingot_lower(ingot_read_graph(l->session, "test.yaml", &options)->graph, l->settings);
    l->model = ingot_load_model(&compilation);
}

const ingot_model *load_graph(ingot_session *session, const char *graph, const ingot_settings *settings) {
    loading l = {session, graph, settings};
    if (!ingot_try(session, load, &l)) fail_msg("%s\nin:\n%s", session->error, graph);
    return l.model;
}

static size_t bytes_of(const ingot_tensor *tensor) {
    return (size_t)(ingot_element_count(tensor) * ingot_dtype_bytes(tensor->dtype));
}

ingot_tensor *call_model(ingot_session *session, ingot_context *context, const ingot_model *model,
                         const ingot_tensor *inputs, const ingot_tensor *like) {
    ingot_tensor *outputs = INGOT_NEW(session, ingot_tensor, model->output_count);
    for (int k = 0; like && k < model->output_count; k++) {
        outputs[k].capacity_bytes = (int64_t)bytes_of(&like[k]);
        outputs[k].data = guarded(session, outputs[k].capacity_bytes, 1);
    }
    if (ingot_call(context, model, inputs, outputs)) fail_msg("%s", ingot_error_message(context));
    return outputs;
}

size_t measure_scratch(const char *graph, const char *sizes) {
    ingot_session session = {};
    const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
    const ingot_tensor *inputs = random_inputs(&session, model, sizes);
    const ingot_tensor *like =
        call_model(&session, ingot_new_context(&session, nullptr), model, inputs, nullptr);
    atomic_size_t total = 0;
    ingot_context *context = guarded_context(&session, 1, &total);
    size_t at_first = total;
    call_model(&session, context, model, inputs, like);
    ingot_session_release(&session);
    return total - at_first;
}

/* ---- Comparing ---- */

static double real_at(const ingot_tensor *tensor, int64_t i) {
    if (tensor->dtype == INGOT_FLOAT64) return ((const double *)tensor->data)[i];
    if (tensor->dtype == INGOT_FLOAT32) return ((const float *)tensor->data)[i];
    return ingot_widen_float(tensor->dtype, ((const uint16_t *)tensor->data)[i]);
}

/* Sums in another order differ by a share of their terms, however small one result is. */
static void expect_close_reals(const ingot_tensor *actual, const ingot_tensor *expected, const char *what) {
    int64_t count = ingot_element_count(expected);
    double scale = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(real_at(expected, i))) scale = fmax(scale, fabs(real_at(expected, i)));
    double share = expected->dtype == INGOT_FLOAT64 ? 1e-11 : expected->dtype == INGOT_FLOAT32 ? 1e-4 : 1e-2;
    for (int64_t i = 0; i < count; i++) {
        double x = real_at(actual, i), y = real_at(expected, i);
        if (x != y && !(isnan(x) && isnan(y)) && !(fabs(x - y) <= share * scale))
            fail_msg("element %lld is %.9g, not %.9g, %s", (long long)i, x, y, what);
    }
}

static bool have_same_bits(const ingot_tensor *x, const ingot_tensor *y) {
    return !bytes_of(x) || !memcmp(x->data, y->data, bytes_of(x));
}

static bool have_same_shape(const ingot_tensor *x, const ingot_tensor *y) {
    bool same = !memcmp(x->shape, y->shape, (size_t)x->rank * sizeof *x->shape);
    for (int k = 0; same && k < x->ragged_rank; k++)
        same = !memcmp(x->row_splits[k], y->row_splits[k], (size_t)(x->shape[k] + 1) * sizeof(int64_t));
    return same;
}

void expect_close(const ingot_model *model, const ingot_tensor *actual, const ingot_tensor *expected,
                  const char *what) {
    for (int k = 0; k < model->output_count; k++) {
        const char *where = text_of("in output %s, %s", model->outputs[k].name, what);
        assert_true(expected[k].dtype <= INGOT_FLOAT64);
        if (!have_same_shape(&actual[k], &expected[k])) fail_msg("the shape differs %s", where);
        if (expected[k].dtype >= INGOT_FLOAT16)
            expect_close_reals(&actual[k], &expected[k], where);
        else if (!have_same_bits(&actual[k], &expected[k]))
            fail_msg("the values differ %s", where);
    }
}

typedef struct pair {
    const char *graph;
    const ingot_model *optimised, *reference;
} pair;

static void compare_at(const pair *p, const char *sizes) {
    ingot_session session = {};
    atomic_size_t total = 0;
    const char *what = text_of("at%s of:\n%s", sizes, p->graph);
    const ingot_tensor *inputs = random_inputs(&session, p->reference, sizes), *alone = nullptr;
    const ingot_tensor *expected =
        call_model(&session, guarded_context(&session, 1, &total), p->reference, inputs, nullptr);
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        const ingot_tensor *actual =
            call_model(&session, guarded_context(&session, threads, &total), p->optimised, inputs, expected);
        if (!alone) expect_close(p->optimised, alone = actual, expected, what);
        for (int k = 0; k < p->optimised->output_count; k++)
            if (!have_same_shape(&actual[k], &alone[k]) || !have_same_bits(&actual[k], &alone[k]))
                fail_msg("%d threads give other bits than one %s", threads, what);
    }
    ingot_session_release(&session);
}

static void compare_over(const pair *p, const char *chosen, const char *grid) {
    grid += strspn(grid, " ");
    if (!*grid) {
        compare_at(p, chosen);
        return;
    }
    int name_length = (int)strcspn(grid, "=");
    for (const char *at = grid + name_length; *at == '=' || *at == ',';) {
        long size = strtol(at + 1, (char **)&at, 10);
        compare_over(p, text_of("%s %.*s=%ld", chosen, name_length, grid, size), grid + strcspn(grid, " "));
    }
}

void expect_like_reference(const char *graph, const char *grid) {
    expect_like_reference_with(&(ingot_settings){}, graph, grid);
}

void expect_like_reference_with(const ingot_settings *settings, const char *graph, const char *grid) {
    ingot_session session = {};
    pair p = {graph, load_graph(&session, graph, settings)};
    p.reference = load_graph(&session, graph, &(ingot_settings){.is_reference = true});
    compare_over(&p, "", grid);
    ingot_session_release(&session);
}

void expect_formula(const char *types, const char *expression, const char *grid) {
    expect_like_reference(expression_graph(types, expression), grid);
}

/* ---- Reading what the compiler says ---- */

int count_kernels(const char *graph) {
    return (int)strtol(explain_text(graph), nullptr, 10);
}
