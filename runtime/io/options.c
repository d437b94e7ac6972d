/* The options of `run` and `bench`, which the command and built executables both take. */
#include "runtime/io/command.h"
#include "runtime/io/terminal.h"
#include "runtime/system.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static bool parse_integer(const char *text, int64_t lowest, int64_t highest, int64_t *out_value) {
    char *end;
    errno = 0;
    *out_value = strtoll(text, &end, 10);
    return !*end && !errno && *out_value >= lowest && *out_value <= highest;
}

static bool set_inputs(ingot_run_options *options, const char *value) {
    int limit = options->is_bench ? INGOT_MAX_INPUT_OPTIONS : 1;
    if (options->input_set_count == limit) return ingot_complain("too many --inputs: the most is %d", limit);
    options->input_sets[options->input_set_count++] = value;
    return true;
}

static bool set_input(ingot_run_options *options, const char *value) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return ingot_complain("--input takes NAME=FILE, not '%s'", value);
    if (options->single_count == INGOT_MAX_INPUT_OPTIONS)
        return ingot_complain("too many --input: the most is %d", INGOT_MAX_INPUT_OPTIONS);
    options->singles[options->single_count++] = value;
    return true;
}

static bool set_outputs(ingot_run_options *options, const char *value) {
    if (options->outputs) return ingot_complain("--outputs is given twice");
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
        return ingot_complain("--threads takes a number from 1 to %d, not '%s'", INGOT_MAX_THREADS, value);
    options->threads = (int32_t)threads;
    return true;
}

static bool set_seed(ingot_run_options *options, const char *value) {
    return parse_integer(value, INT64_MIN, INT64_MAX, &options->seed) ||
           ingot_complain("--seed takes a 64-bit integer, not '%s'", value);
}

static bool set_seconds(ingot_run_options *options, const char *value) {
    char *end;
    options->seconds = strtod(value, &end);
    return (!*end && options->seconds > 0 && options->seconds <= 3600) ||
           ingot_complain("--seconds takes a number above 0 and up to 3600, not '%s'", value);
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
        if (!(value && *value ? table[i].set(options, value)
                              : ingot_complain("%s needs a value", table[i].name)))
            return -1;
        return is_joined ? 1 : 2;
    }
    return 0;
}
