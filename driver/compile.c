/* Joins the passes to code generation, and folds constants by compiling and running them. */
#include "driver/compile.h"
#include "passes/pipeline.h"

const char *ingot_step_name(int index) {
    int pass_count = 0;
    while (ingot_pass_name(pass_count))
        pass_count++;
    return index < pass_count ? ingot_pass_name(index) : ingot_stage_name(index - pass_count);
}

static ingot_compilation lower(ingot_builder *graph, ingot_settings settings, ingot_evaluator *evaluator) {
    if (!settings.machine) settings.machine = ingot_select_machine(graph->session, nullptr, nullptr);
    ingot_descriptor *descriptor = ingot_describe_graph(graph);
    ingot_pipeline pipeline = {.optimize = !settings.is_reference,
                               .targets = settings.machine->targets,
                               .target_count = settings.machine->cpus.count,
                               .evaluate = evaluator,
                               .dump_after = settings.dump_after,
                               .dump = settings.dump};
    const ingot_program *program = ingot_run_passes(graph, &pipeline);
    ingot_describe_program(descriptor, program, settings.machine);
    return (ingot_compilation){settings, program, descriptor};
}

static void destroy_context(void *context) {
    ingot_context_destroy(context);
}

ingot_context *ingot_new_context(ingot_session *session, const ingot_options *options) {
    ingot_context *context;
    if (ingot_context_create(options, &context) != INGOT_OK) ingot_session_fail(session, "out of memory");
    ingot_on_release(session, destroy_context, context);
    return context;
}

/* A check that fails on constants is a compile error, at the check's node. */
[[noreturn]] static void fail_with_call(const ingot_compilation *c, const ingot_context *context) {
    ingot_session *session = c->descriptor->session;
    for (int k = 0; k < c->program->checks.count; k++)
        if (ingot_error_origin(context) == &c->descriptor->code.checks[k].origin)
            session->at = c->program->checks.items[k]->location;
    session->at.node = nullptr; /* the message names it */
    ingot_session_fail(session, "%s", ingot_error_message(context));
}

/* An ingot_evaluator. The results stay where the call put them, so the context lasts with the session. */
static void evaluate(ingot_builder *graph, const void **data) {
    ingot_session *session = graph->session;
    int count = graph->outputs.count;
    ingot_compilation compilation = lower(graph, (ingot_settings){}, nullptr);
    const ingot_model *model = ingot_load_model(&compilation);
    ingot_context *context = ingot_new_context(session, nullptr);
    ingot_tensor *outputs = INGOT_NEW(session, ingot_tensor, count);
    if (ingot_call(context, model, nullptr, outputs) != INGOT_OK) fail_with_call(&compilation, context);
    for (int k = 0; k < count; k++)
        data[k] = outputs[k].data;
}

ingot_compilation ingot_lower(ingot_builder *graph, const ingot_settings *settings) {
    return lower(graph, *settings, evaluate);
}

ingot_object ingot_compile(const ingot_compilation *compilation, ingot_object_kind kind) {
    const ingot_settings *s = &compilation->settings;
    ingot_object_options options = {s->machine,    kind,    !s->is_reference,
                                    s->dump_after, s->dump, s->part_statements};
    return ingot_generate_object(compilation->program, compilation->descriptor, &options);
}

const ingot_model *ingot_load_model(const ingot_compilation *compilation) {
    ingot_object object = ingot_compile(compilation, INGOT_PLAIN_OBJECT);
    return ingot_load_object(&object);
}
