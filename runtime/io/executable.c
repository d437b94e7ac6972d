/* The `main` of a built executable. */
#include "runtime/abi.h"
#include "runtime/io/command.h"
#include "runtime/io/terminal.h"
#include "runtime/tensor.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void print_types(const char *title, const ingot_tensor_type *types, int64_t count) {
    if (count) printf("\n%s:\n", title);
    for (int64_t i = 0; i < count; i++)
        printf("  %s: %s\n", types[i].name, ingot_describe_type(&types[i]).text);
}

static int print_help(const ingot_model *model, const char *program) {
    printf("Usage: %s [bench] [OPTION...]\n\nCalls the model '%s' and prints its results, or times it.\n",
           program, model->name);
    print_types("Inputs", model->inputs, model->input_count);
    print_types("Outputs", model->outputs, model->output_count);
    printf("\nOptions:\n%s%s\nOptions of bench:\n%s", ingot_data_options_help, ingot_run_options_help,
           ingot_bench_options_help);
    return fflush(stdout) != 0;
}

static int bench(const ingot_model *model, const ingot_run_options *options) {
    ingot_timing timing = {0};
    if (ingot_time_model(model, options, &timing) != 0) return 1;
    ingot_print_timing(&timing, options->json, NULL);
    return fflush(stdout) != 0 && !ingot_complain("cannot write to standard output: %s", strerror(errno));
}

/* A prefetch of a page that is not mapped yet does nothing, which would slow the one call of a process. */
static void touch_weights(const ingot_code *code) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int64_t k = 0; k < code->weight_count; k++) {
        size_t before = (uintptr_t)code->weights[k] % page, bytes = (size_t)code->streamed_bytes[k];
        if (bytes) madvise((char *)code->weights[k] - before, before + bytes, MADV_POPULATE_READ);
    }
}

int ingot_main(const ingot_model *model, int argc, char **argv) {
    ingot_run_options options = {.is_bench = argc > 1 && !strcmp(argv[1], "bench")};
    for (int at = 1 + options.is_bench, used; at < argc; at += used) {
        if (!strcmp(argv[at], "--help") || !strcmp(argv[at], "-h")) return print_help(model, argv[0]);
        used = ingot_parse_run_option(&options, argv + at);
        if (used > 0) continue;
        if (!used) ingot_complain("unknown option '%s'", argv[at]);
        fprintf(stderr, "Try `%s --help`.\n", argv[0]);
        return 2;
    }
    touch_weights(model->code);
    return options.is_bench ? bench(model, &options) : ingot_run_model(model, &options);
}
