/* What each subcommand does. */
#include "codegen/header.h"
#include "driver/bench.h"
#include "driver/command.h"
#include "driver/depfile.h"
#include "driver/drawing.h"
#include "driver/outputs.h"
#include "driver/report.h"
#include "frontend/onnx/onnx.h"
#include "passes/pipeline.h"
#include "runtime/io/clock.h"
#include "runtime/io/io.h"
#include <string.h>

static void say(ingot_invocation *in, const char *activity) {
    if (!in->settings.dump_after) ingot_show_progress(&in->progress, activity);
}

static ingot_graph_file *read_graph(ingot_invocation *in) {
    say(in, "reading the graph");
    ingot_read_options options = {.defines = in->defines.items, .define_count = in->defines.count};
    return (ingot_is_onnx_path(in->operand) ? ingot_read_onnx : ingot_read_graph)(in->session, in->operand,
                                                                                  &options);
}

static ingot_compilation lower(ingot_invocation *in, const ingot_graph_file *file) {
    say(in, "folding, fusing and scheduling");
    ingot_compilation compilation = ingot_lower(file->graph, &in->settings);
    say(in, "generating code");
    return compilation;
}

static void compile(ingot_invocation *in) {
    ingot_graph_file *file = read_graph(in);
    if (in->name) file->graph->name = in->name;
    const char *name = file->graph->name;
    if (strcmp(name, "ingot") == 0 || strstr(name, "ingot_") == name)
        ingot_session_fail(in->session, "the name '%s' has the runtime's prefix; choose another with --name",
                           name);
    ingot_compilation compilation = lower(in, file);
    ingot_object object = ingot_compile(&compilation, ingot_kind_for(in->product));

    say(in, in->product == INGOT_OBJECT_FILE ? "writing" : "linking");
    in->session->at = (ingot_location){};
    ingot_outputs outputs = {in->session, file->files.items, file->files.count};
    if (in->depfile)
        ingot_write_depfile(in->session, in->output, file->files.items, file->files.count,
                            ingot_open_output(&outputs, in->depfile, false));
    /* The product goes last: once a build system sees it new, the others must be too. */
    if (in->header)
        ingot_write_header(compilation.descriptor, ingot_open_output(&outputs, in->header, false));
    bool is_executable = in->product == INGOT_EXECUTABLE || in->product == INGOT_SHARED_LIBRARY;
    ingot_write_product(&object, in->product, &in->toolchain,
                        ingot_open_output(&outputs, in->output, is_executable));
    ingot_finish_outputs(&outputs);
    ingot_hide_progress(&in->progress);
}

static const ingot_model *load_model(ingot_invocation *in, const ingot_compilation *compilation) {
    const char *slash = strrchr(in->operand, '/');
    if (slash && !in->run.weights_directory) /* the graph's paths start at its own directory */
        in->run.weights_directory =
            ingot_format(in->session, "%.*s/", (int)(slash - in->operand), in->operand);
    const ingot_model *model = ingot_load_model(compilation);
    ingot_hide_progress(&in->progress);
    return model;
}

static void run(ingot_invocation *in) {
    ingot_compilation compilation = lower(in, read_graph(in));
    const ingot_model *model = load_model(in, &compilation);
    in->exit_status = ingot_run_model(model, &in->run);
}

static void bench(ingot_invocation *in) {
    int64_t start_ns = ingot_now_ns();
    ingot_compilation compilation = lower(in, read_graph(in));
    ingot_profile *profile = in->profile ? ingot_add_clocks(&compilation) : nullptr;
    const ingot_model *model = load_model(in, &compilation);
    ingot_timing timing = {.compile_ms = (double)(ingot_now_ns() - start_ns) / 1e6};
    in->exit_status = ingot_time_model(model, &in->run, &timing);
    if (in->exit_status != 0) return;
    if (profile)
        ingot_print_profile(in->session, &timing, ingot_read_profile(profile), in->run.json);
    else
        ingot_print_timing(&timing, in->run.json, nullptr);
}

static void check(ingot_invocation *in) {
    const ingot_graph_file *file = read_graph(in);
    ingot_hide_progress(&in->progress);
    ingot_print_types(file, stdout);
}

static void explain(ingot_invocation *in) {
    const ingot_graph_file *file = read_graph(in);
    ingot_drawing *drawing = in->dot || in->svg ? ingot_sketch_graph(file) : nullptr;
    ingot_compilation compilation = lower(in, file);
    if (in->settings.dump_after) ingot_compile(&compilation, INGOT_PLAIN_OBJECT); /* for LLVM's dumps */
    ingot_hide_progress(&in->progress);
    if (in->dot)
        ingot_print_dot(drawing, compilation.program, stdout);
    else if (in->svg)
        ingot_print_svg(drawing, compilation.program);
    else
        ingot_explain(compilation.program, stdout);
}

static void write_weights(const ingot_invocation *in, const ingot_import *imported, FILE *out) {
    ingot_io io = {};
    bool is_written = ingot_stream_tensors(&io, out, in->weight_file, imported->weight_types.items,
                                           imported->weights.items, imported->weights.count);
    ingot_io_release(&io);
    if (!is_written) ingot_session_fail(in->session, "%s", io.error);
}

static void import(ingot_invocation *in) {
    say(in, "importing");
    ingot_import imported = ingot_import_onnx(in->session, in->operand, basename(in->weight_file));
    in->session->at = (ingot_location){};
    ingot_outputs outputs = {in->session, imported.files.items, imported.files.count};
    if (imported.weights.count)
        write_weights(in, &imported, ingot_open_output(&outputs, in->weight_file, false));
    fputs(imported.text, ingot_open_output(&outputs, in->output, false));
    ingot_finish_outputs(&outputs);
    ingot_hide_progress(&in->progress);
}

static void ops(ingot_invocation *in) {
    if (in->operand)
        ingot_print_op(in->session, in->operand, stdout);
    else if (in->markdown)
        ingot_print_op_reference(in->session, stdout);
    else
        ingot_print_ops(in->session, stdout);
}

enum {
    LOWERS = INGOT_GRAPH_OPTIONS | INGOT_PASS_OPTIONS,
    WRITES = LOWERS | INGOT_TARGET_OPTIONS | INGOT_OUTPUT_OPTIONS
};

const ingot_command ingot_commands[] = {
    {"compile", "GRAPH", "Write an object file (.o) or a library (.a, .so), and its C header.",
     WRITES | INGOT_HEADER_OPTIONS, compile},
    {"build", "GRAPH", "Link a static executable that takes the options of `run`.", WRITES, compile},
    {"run", "GRAPH", "Compile, load and call the model, and print its results.", LOWERS | INGOT_RUN_OPTIONS,
     run},
    {"check", "GRAPH", "Print every node's type and shape.", INGOT_GRAPH_OPTIONS, check},
    {"explain", "GRAPH", "Print the kernels, the nodes fused into each, and the scratch memory.",
     LOWERS | INGOT_TARGET_OPTIONS | INGOT_EXPLAIN_OPTIONS, explain},
    {"bench", "GRAPH", "Time calls of the model.", LOWERS | INGOT_BENCH_OPTIONS, bench},
    {"import", "MODEL.onnx",
     "Write an ONNX model as a graph file, with its weights in a .safetensors beside it.",
     INGOT_IMPORT_OPTIONS, import},
    {"ops", "[NAME]", "List the ops and their parameters, or describe one.", INGOT_OPS_OPTIONS, ops},
    {}};
