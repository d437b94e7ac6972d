/* Calls a model on the files that the options name: once for its results, or many times for its speed. */
#include "runtime/io/command.h"
#include "runtime/io/clock.h"
#include "runtime/io/support.h"
#include "runtime/io/terminal.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SECONDS 0.5
#define WARM_UP_SHARE 0.1    /* of the time that is measured */
#define SAMPLE_SECONDS 20e-6 /* shorter calls are timed together, so the clock costs them nothing */
#define MIN_SAMPLES 5

typedef struct job {
    ingot_io io;
    const ingot_model *model;
    const ingot_run_options *options;
    ingot_context *context;
    ingot_tensor *input_sets[INGOT_MAX_INPUT_OPTIONS], *outputs;
    int set_count, turn;
} job;

static bool report_file_error(const ingot_io *io) {
    if (!io->place_length) return ingot_complain("%s", io->error);
    ingot_begin_error("%.*s", io->place_length, io->error);
    fprintf(stderr, "%s\n", io->error + io->place_length + strlen(": "));
    return false;
}

static void quote_source(const ingot_origin *origin) {
    fprintf(stderr, "  %s\n  ", origin->source_line);
    int64_t column = 1;
    for (const char *at = origin->source_line; *at && column < origin->column; at++)
        if ((*at & 0xc0) != 0x80) fputc(*at == '\t' ? '\t' : ' ', stderr), column++;
    fputs("^\n", stderr);
}

static bool report_call_error(const ingot_context *context) {
    const ingot_origin *origin = ingot_error_origin(context);
    const char *file = origin && origin->file ? origin->file : program_invocation_short_name;
    if (origin && origin->line)
        ingot_begin_error("%s:%lld:%lld", file, (long long)origin->line,
                          origin->column ? (long long)origin->column : 1);
    else
        ingot_begin_error("%s", file);
    fprintf(stderr, "%s\n", ingot_error_message(context));
    if (origin && origin->source_line) quote_source(origin);
    return false;
}

static bool begin_job(job *j) {
    const ingot_run_options *options = j->options;
    j->set_count = options->input_set_count ? options->input_set_count : 1;
    for (int i = 0; i < j->set_count; i++) {
        j->input_sets[i] = ingot_read_inputs(&j->io, j->model, options->input_sets[i], options->singles,
                                             options->single_count);
        if (!j->input_sets[i]) return report_file_error(&j->io);
    }
    j->outputs = calloc((size_t)j->model->output_count + 1, sizeof *j->outputs);
    if (!j->outputs || ingot_context_create(&(ingot_options){options->threads, options->seed}, &j->context))
        return ingot_complain("out of memory");
    return !ingot_map_weights(j->context, j->model, options->weights_directory) ||
           report_call_error(j->context);
}

static int end_job(job *j, bool has_succeeded) {
    ingot_context_destroy(j->context);
    free(j->outputs);
    ingot_io_release(&j->io);
    return !has_succeeded;
}

static bool call_in_turn(job *j, int64_t calls) {
    for (; calls > 0; calls--) {
        if (ingot_call(j->context, j->model, j->input_sets[j->turn], j->outputs))
            return report_call_error(j->context);
        if (++j->turn == j->set_count) j->turn = 0;
    }
    return true;
}

static bool gives_strings(const ingot_model *model) {
    for (int64_t i = 0; i < model->output_count; i++)
        if (model->outputs[i].dtype == INGOT_STRING) return true;
    return false;
}

/* The inputs go first, so that the file can have their memory, unless strings may point into them. */
static bool write_outputs(job *j) {
    const ingot_model *model = j->model;
    if (!gives_strings(model)) ingot_io_release(&j->io);
    return ingot_write_tensors(&j->io, j->options->outputs, model->outputs, j->outputs,
                               model->output_count) ||
           report_file_error(&j->io);
}

int ingot_run_model(const ingot_model *model, const ingot_run_options *options) {
    job j = {.model = model, .options = options};
    return end_job(&j, begin_job(&j) && call_in_turn(&j, 1) && write_outputs(&j));
}

/* ---- Timing ---- */

static double now(void) {
    return (double)ingot_now_ns() / 1e9;
}

/* Returns how many calls make a sample, or 0 if one fails. */
static int64_t warm_up(job *j, double seconds) {
    if (!call_in_turn(j, j->set_count)) return 0;
    int64_t calls = 1;
    for (double end = now() + seconds, start; (start = now()) < end;) {
        if (!call_in_turn(j, calls)) return 0;
        if (now() - start < SAMPLE_SECONDS) calls *= 2;
    }
    return calls;
}

static bool time_calls(job *j, ingot_timing *timing) {
    double seconds = j->options->seconds > 0 ? j->options->seconds : DEFAULT_SECONDS;
    int64_t calls = warm_up(j, seconds * WARM_UP_SHARE);
    if (!calls) return false;
    ingot_buffer samples = {0};
    size_t count = 0;
    for (double end = now() + seconds, start; (start = now()) < end || count < MIN_SAMPLES; count++) {
        if (!call_in_turn(j, calls)) return false;
        double microseconds = (now() - start) * 1e6 / (double)calls;
        ingot_io_append(&j->io, &samples, &microseconds, sizeof microseconds);
    }
    double *us = (double *)samples.data;
    timing->median_us = ingot_sort_for_median(us, count);
    timing->min_us = us[0];
    timing->p90_us = us[count * 9 / 10];
    timing->calls = (int64_t)count * calls;
    timing->threads = ingot_thread_count(j->context);
    return true;
}

static bool try_to_time_calls(job *j, ingot_timing *timing) {
    if (setjmp(j->io.on_error)) return report_file_error(&j->io);
    return time_calls(j, timing);
}

int ingot_time_model(const ingot_model *model, const ingot_run_options *options, ingot_timing *timing) {
    job j = {.model = model, .options = options};
    return end_job(&j, begin_job(&j) && try_to_time_calls(&j, timing));
}

void ingot_print_timing(const ingot_timing *timing, bool as_json, const char *profile_json) {
    printf(as_json
               ? "{\"median_us\": %.4f, \"min_us\": %.4f, \"p90_us\": %.4f, \"calls\": %lld, \"threads\": %d"
               : "median   %.3f us\nmin      %.3f us\np90      %.3f us\ncalls    %lld\nthreads  %d\n",
           timing->median_us, timing->min_us, timing->p90_us, (long long)timing->calls, timing->threads);
    if (timing->compile_ms > 0)
        printf(as_json ? ", \"compile_ms\": %.1f" : "compile  %.1f ms\n", timing->compile_ms);
    if (profile_json) printf(", \"profile\": %s", profile_json);
    if (as_json) puts("}");
}
