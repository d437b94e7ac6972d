/* Two kernels written straight in the loop IR, so that they use the very vectors and threads that a model
 * does: one sums a large buffer, and one multiplies and adds in registers. */
#include "driver/peaks.h"
#include "driver/compile.h"
#include "ir/intern.h"
#include "runtime/io/clock.h"
#include <math.h>
#include <string.h>

enum {
    TASKS = 256,
    TASK_FLOATS = 1 << 18, /* 256 MiB in all */
    STREAMS = 4,           /* that a task reads at once, to keep the prefetchers busy */
    ARITHMETIC_STEPS = 1 << 11,
    PROBE_NS = 200000000 /* for which each kernel is repeated */
};

typedef struct probe {
    ingot_builder *b;
    int lanes, sums; /* the float32 vectors that a task keeps in registers */
    bool reads_memory;
    ingot_expr *data, *start; /* the buffer, and where the task's part of it starts */
} probe;

static ingot_statement *append(const probe *p, ingot_block *block, ingot_statement pattern) {
    ingot_statement *statement = INGOT_NEW(p->b->session, ingot_statement, 1);
    *statement = pattern;
    INGOT_PUSH(p->b->session, *block, statement);
    return statement;
}

static ingot_expr *new_index(const probe *p) {
    return ingot_new_var(p->b, INGOT_INDEX, 1, nullptr);
}

static ingot_expr *lanes_at(const probe *p, ingot_expr *base, int64_t offset) {
    return ingot_add(p->b, ingot_plus(p->b, base, offset), ingot_lane(p->b, p->lanes));
}

static ingot_expr *read_at(const probe *p, ingot_expr *base, int64_t offset) {
    return ingot_read(p->b, INGOT_FLOAT32, p->data, lanes_at(p, base, offset), nullptr);
}

static void append_task(const probe *p, ingot_block *block) {
    ingot_builder *b = p->b;
    int64_t stream_floats = TASK_FLOATS / STREAMS;
    ingot_expr *factor = ingot_new_var(b, INGOT_FLOAT32, p->lanes, nullptr);
    append(p, block, (ingot_statement){INGOT_LET, factor, read_at(p, p->start, 0)});
    ingot_statement *loop =
        append(p, block,
               (ingot_statement){INGOT_FOR, new_index(p), .begin = ingot_index(b, 0),
                                 .end = ingot_index(b, p->reads_memory ? stream_floats : ARITHMETIC_STEPS),
                                 .step = p->reads_memory ? p->lanes : 1});
    ingot_expr *position = ingot_add(b, p->start, loop->var);
    for (int k = 0; k < p->sums; k++) {
        ingot_carry sum = {ingot_new_var(b, INGOT_FLOAT32, p->lanes, nullptr),
                           read_at(p, p->start, k * p->lanes)};
        sum.next = p->reads_memory ? ingot_add(b, sum.var, read_at(p, position, k * stream_floats))
                                   : ingot_fma(b, sum.var, factor, factor);
        sum.result = ingot_new_var(b, INGOT_FLOAT32, p->lanes, nullptr);
        INGOT_PUSH(b->session, loop->carries, sum);
        append(p, block,
               (ingot_statement){INGOT_STORE, .value = sum.result, .pointer = p->data,
                                 .offset = lanes_at(p, p->start, k * p->lanes)});
    }
}

/* The model has one input, the buffer, and writes its sums back there so that they are not optimised away. */
static const ingot_model *compile_probe(ingot_session *session, const ingot_machine *machine, probe *p) {
    ingot_builder *b = p->b = ingot_new_builder(session);
    ingot_add_input(b, "data", INGOT_FLOAT32, 1, (ingot_expr *[]){ingot_index(b, TASKS * TASK_FLOATS)});
    ingot_program *program = INGOT_NEW(session, ingot_program, 1);
    *program = (ingot_program){b, .entries = INGOT_NEW(session, ingot_block, 1)};
    for (size_t k = 0; k < INGOT_COUNT_OF(program->parameters); k++)
        program->parameters[k] = ingot_new_var(b, INGOT_POINTER, 1, nullptr);

    p->data = ingot_new_var(b, INGOT_POINTER, 1, nullptr);
    append(
        p, program->entries,
        (ingot_statement){INGOT_LET, p->data,
                          ingot_read(b, INGOT_POINTER, program->parameters[0], ingot_index(b, 0), nullptr)});
    ingot_statement *kernel =
        append(p, program->entries,
               (ingot_statement){INGOT_KERNEL, .value = ingot_index(b, TASKS), .begin = new_index(p),
                                 .end = new_index(p), .cycles = ingot_index(b, INT32_MAX), .name = "probe"});
    ingot_statement *tasks = append(
        p, &kernel->body,
        (ingot_statement){INGOT_FOR, new_index(p), .begin = kernel->begin, .end = kernel->end, .step = 1});
    p->start = ingot_times(b, tasks->var, TASK_FLOATS);
    append_task(p, &tasks->body);

    ingot_descriptor *descriptor = ingot_describe_graph(b);
    ingot_describe_program(descriptor, program, machine);
    return ingot_load_model(&(ingot_compilation){{machine}, program, descriptor});
}

static double least_ns(ingot_session *session, ingot_context *context, const ingot_model *model, void *data) {
    ingot_tensor input = {data, INGOT_FLOAT32, 1, 0, {TASKS * TASK_FLOATS}};
    double least = INFINITY;
    for (int64_t start_ns = ingot_now_ns(), end_ns = start_ns + PROBE_NS; start_ns < end_ns;
         start_ns = ingot_now_ns()) {
        if (ingot_call(context, model, &input, nullptr) != INGOT_OK)
            ingot_session_fail(session, "cannot measure this machine: %s", ingot_error_message(context));
        least = fmin(least, (double)(ingot_now_ns() - start_ns));
    }
    return least;
}

ingot_peaks ingot_measure_peaks(ingot_session *session, int threads) {
    const ingot_machine *machine = ingot_select_machine(session, nullptr, nullptr);
    int lanes = machine->targets->vector_bytes / (int)sizeof(float);
    probe reading = {.lanes = lanes, .sums = STREAMS, .reads_memory = true};
    probe arithmetic = {.lanes = lanes, .sums = machine->targets->vector_registers * 3 / 4};
    ingot_context *context = ingot_new_context(session, &(ingot_options){.threads = threads});

    /* Pages that were never written are all one page, which would sit in the cache. */
    size_t bytes = sizeof(float) * TASKS * TASK_FLOATS;
    float *data = ingot_allocate(session, bytes, 1);
    explicit_bzero(data, bytes);

    double flops = 2.0 * TASKS * ARITHMETIC_STEPS * arithmetic.sums * lanes;
    double reading_ns = least_ns(session, context, compile_probe(session, machine, &reading), data);
    double arithmetic_ns = least_ns(session, context, compile_probe(session, machine, &arithmetic), data);
    return (ingot_peaks){(double)bytes / reading_ns, flops / arithmetic_ns};
}
