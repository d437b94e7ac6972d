/* The options of `run` and `bench`, and the command line of a built executable. */
#include "runtime/abi.h"
#include "runtime/context.h"
#include "runtime/io/command.h"
#include "runtime/io/terminal.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char ingot_data_options_help[] =
    "  --inputs FILE            the inputs: .json, .npz or .safetensors; - for JSON on standard input\n"
    "  --input NAME=FILE        one input, from a .npy or any of those\n"
    "  --weights DIR            where the paths of external weights start\n"
    "  --threads N              the default is as many as the process may use\n"
    "  --seed N                 of the random ops; the default is 0\n";
const char ingot_run_options_help[] =
    "  --outputs FILE           write .json, .npz, .safetensors or .npy, not JSON on standard output\n";
const char ingot_bench_options_help[] =
    "  --seconds S              how long to time calls; the default is 0.5\n"
    "  --json                   print the figures as JSON\n";

__attribute__((format(printf, 1, 2))) static bool refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ingot_begin_error("%s", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static bool parse_integer(const char *text, int64_t lowest, int64_t highest, int64_t *out_value) {
    char *end;
    errno = 0;
    *out_value = strtoll(text, &end, 10);
    return !*end && !errno && *out_value >= lowest && *out_value <= highest;
}

static bool set_inputs(ingot_run_options *options, const char *value) {
    int limit = options->is_bench ? INGOT_MAX_INPUT_OPTIONS : 1;
    if (options->input_set_count == limit) return refuse("too many --inputs: the most is %d", limit);
    options->input_sets[options->input_set_count++] = value;
    return true;
}

static bool set_input(ingot_run_options *options, const char *value) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1]) return refuse("--input takes NAME=FILE, not '%s'", value);
    if (options->single_count == INGOT_MAX_INPUT_OPTIONS)
        return refuse("too many --input: the most is %d", INGOT_MAX_INPUT_OPTIONS);
    options->singles[options->single_count++] = value;
    return true;
}

static bool set_outputs(ingot_run_options *options, const char *value) {
    if (options->outputs) return refuse("--outputs is given twice");
    options->outputs = value;
    return true;
}

static bool set_weights(ingot_run_options *options, const char *value) {
    options->weights_directory = value;
    return true;
}

static bool set_threads(ingot_run_options *options, const char *value) {
    int64_t threads;
    if (!parse_integer(value, 1, INGOT_MAX_THREADS, &threads))
        return refuse("--threads takes a number from 1 to %d, not '%s'", INGOT_MAX_THREADS, value);
    options->threads = (int32_t)threads;
    return true;
}

static bool set_seed(ingot_run_options *options, const char *value) {
    return parse_integer(value, INT64_MIN, INT64_MAX, &options->seed) ||
           refuse("--seed takes a 64-bit integer, not '%s'", value);
}

static bool set_seconds(ingot_run_options *options, const char *value) {
    char *end;
    options->seconds = strtod(value, &end);
    return (!*end && options->seconds > 0 && options->seconds <= 3600) ||
           refuse("--seconds takes a number above 0 and up to 3600, not '%s'", value);
}

int ingot_parse_run_option(ingot_run_options *options, char *const *argv) {
    static const struct {
        const char *name;
        bool (*set)(ingot_run_options *options, const char *value);
        bool in_run, in_bench;
    } table[] = {{"--inputs", set_inputs, true, true},   {"--input", set_input, true, true},
                 {"--weights", set_weights, true, true}, {"--threads", set_threads, true, true},
                 {"--seed", set_seed, true, true},       {"--outputs", set_outputs, true, false},
                 {"--seconds", set_seconds, false, true}};
    if (options->is_bench && !strcmp(argv[0], "--json")) {
        options->json = true;
        return 1;
    }
    size_t length = strcspn(argv[0], "=");
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (strlen(table[i].name) != length || strncmp(table[i].name, argv[0], length) != 0) continue;
        if (!(options->is_bench ? table[i].in_bench : table[i].in_run)) return 0;
        bool is_joined = argv[0][length];
        const char *value = is_joined ? argv[0] + length + 1 : argv[1];
        if (!(value && *value ? table[i].set(options, value) : refuse("%s needs a value", table[i].name)))
            return -1;
        return is_joined ? 1 : 2;
    }
    return 0;
}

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
    return fflush(stdout) != 0 && !refuse("cannot write to standard output: %s", strerror(errno));
}

/* A prefetch of a page that is not mapped yet does nothing, which would slow the one call of a process. */
static void map_weights(const ingot_code *code) {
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
        if (!used) refuse("unknown option '%s'", argv[at]);
        fprintf(stderr, "Try `%s --help`.\n", argv[0]);
        return 2;
    }
    map_weights(model->code);
    return options.is_bench ? bench(model, &options) : ingot_run_model(model, &options);
}
