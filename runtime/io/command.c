/* Calls a model on the files that the options name: once for its results, or many times for its speed. */
#include "runtime/io/command.h"
#include "runtime/io/support.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DEFAULT_SECONDS 0.5
#define WARM_UP_SHARE 0.1    /* of the time that is measured */
#define SAMPLE_SECONDS 20e-6 /* calls that are shorter are timed together, so the clock costs them nothing   \
                              */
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
    if (io->place_length)
        fprintf(stderr, "%.*s: error%s\n", io->place_length, io->error, io->error + io->place_length);
    else
        fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, io->error);
    return false;
}

static void quote_source(const ingot_origin *origin) {
    fprintf(stderr, "%s\n", origin->source_line);
    int64_t column = 1;
    for (const char *at = origin->source_line; *at && column < origin->column; at++)
        if ((*at & 0xc0) != 0x80) fputc(*at == '\t' ? '\t' : ' ', stderr), column++;
    fputs("^\n", stderr);
}

static bool report_call_error(const ingot_context *context) {
    const ingot_origin *origin = ingot_error_origin(context);
    fputs(origin && origin->file ? origin->file : program_invocation_short_name, stderr);
    if (origin && origin->line)
        fprintf(stderr, ":%lld:%lld", (long long)origin->line,
                origin->column ? (long long)origin->column : 1);
    fprintf(stderr, ": error: %s\n", ingot_error_message(context));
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
    if (!j->outputs || ingot_context_create(&(ingot_options){options->threads, options->seed}, &j->context)) {
        fprintf(stderr, "%s: error: out of memory\n", program_invocation_short_name);
        return false;
    }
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

int ingot_run_model(const ingot_model *model, const ingot_run_options *options) {
    job j = {.model = model, .options = options};
    return end_job(&j, begin_job(&j) && call_in_turn(&j, 1) &&
                           (ingot_write_tensors(&j.io, options->outputs, model->outputs, j.outputs,
                                                model->output_count) ||
                            report_file_error(&j.io)));
}

/* ---- Timing ---- */

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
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

static int compare_times(const void *x, const void *y) {
    double first = *(const double *)x, second = *(const double *)y;
    return (first > second) - (first < second);
}

static void print_figures(job *j, double *microseconds, size_t count, long long calls, double compile_ms) {
    qsort(microseconds, count, sizeof *microseconds, compare_times);
    double median = (microseconds[(count - 1) / 2] + microseconds[count / 2]) / 2;
    double lowest = microseconds[0], ninetieth = microseconds[count * 9 / 10];
    int threads = ingot_thread_count(j->context);
    if (j->options->json) {
        printf("{\"median_us\": %.4f, \"min_us\": %.4f, \"p90_us\": %.4f, \"calls\": %lld, \"threads\": %d",
               median, lowest, ninetieth, calls, threads);
        if (compile_ms >= 0) printf(", \"compile_ms\": %.1f", compile_ms);
        puts("}");
    } else {
        printf("median   %.3f us\nmin      %.3f us\np90      %.3f us\ncalls    %lld\nthreads  %d\n", median,
               lowest, ninetieth, calls, threads);
        if (compile_ms >= 0) printf("compile  %.1f ms\n", compile_ms);
    }
    if (fflush(stdout)) ingot_io_fail_on_file(&j->io, "<stdout>", "write");
}

static bool time_calls(job *j, double compile_ms) {
    double seconds = j->options->seconds > 0 ? j->options->seconds : DEFAULT_SECONDS;
    int64_t calls = warm_up(j, seconds * WARM_UP_SHARE);
    if (!calls) return false;
    ingot_buffer samples = {0};
    size_t count = 0;
    for (double end = now() + seconds, start; (start = now()) < end || count < MIN_SAMPLES; count++) {
        if (!call_in_turn(j, calls)) return false;
        double microseconds = (now() - start) * 1e6 / (double)calls;
        *(double *)ingot_extend(&j->io, &samples, sizeof(double)) = microseconds;
    }
    print_figures(j, (double *)samples.data, count, (long long)count * calls, compile_ms);
    return true;
}

static bool try_to_time_calls(job *j, double compile_ms) {
    if (setjmp(j->io.on_error)) return report_file_error(&j->io);
    return time_calls(j, compile_ms);
}

int ingot_bench_model(const ingot_model *model, const ingot_run_options *options, double compile_ms) {
    job j = {.model = model, .options = options};
    return end_job(&j, begin_job(&j) && try_to_time_calls(&j, compile_ms));
}
