/* Running a model from a command line: what `ingot run`, `ingot bench` and built executables share.
 * These functions print their own errors, and return the process's exit status. */
#ifndef INGOT_RUNTIME_IO_COMMAND_H
#define INGOT_RUNTIME_IO_COMMAND_H

#include "runtime/ingot.h"
#include <stdbool.h>

#define INGOT_MAX_INPUT_OPTIONS 256

/* Starts as all zeros, but for `is_bench`. */
typedef struct ingot_run_options {
    bool is_bench;
    const char *input_sets[INGOT_MAX_INPUT_OPTIONS]; /* --inputs FILE */
    const char *singles[INGOT_MAX_INPUT_OPTIONS];    /* --input NAME=FILE */
    int input_set_count, single_count;
    const char *outputs;           /* --outputs FILE */
    const char *weights_directory; /* --weights DIR, where the paths of external weights start */
    int32_t threads;               /* --threads N */
    int64_t seed;                  /* --seed N */
    double seconds;                /* --seconds S, for bench */
    bool json;                     /* --json, for bench */
} ingot_run_options;

/* Lines of --help for the options of both commands, of run alone and of bench alone. */
extern const char ingot_data_options_help[], ingot_run_options_help[], ingot_bench_options_help[];

/* Takes the option at argv[0], as `--name VALUE` or `--name=VALUE`, from a list that ends in NULL. Returns
 * how many arguments it used: 0 if the option is not one of these, -1 once it has printed an error. */
int ingot_parse_run_option(ingot_run_options *options, char *const *argv);

/* Reads the inputs, calls the model once and writes the outputs. */
int ingot_run_model(const ingot_model *model, const ingot_run_options *options);

typedef struct ingot_timing {
    double median_us, min_us, p90_us; /* of one call */
    int64_t calls;
    int32_t threads;
    double compile_ms; /* the caller's to set; 0 for a model that was compiled earlier */
} ingot_timing;

/* Times calls, taking the input sets in turn. Each set's tensors stay at one address. */
int ingot_time_model(const ingot_model *model, const ingot_run_options *options, ingot_timing *timing);
/* To standard output, which the caller checks. `profile_json` is the member "profile", or NULL. */
void ingot_print_timing(const ingot_timing *timing, bool as_json, const char *profile_json);

/* All of a built executable's `main`. */
int ingot_main(const ingot_model *model, int argc, char **argv);

#endif
