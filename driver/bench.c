/* Prints a profile as a table or as JSON. Bytes a nanosecond are GB/s, and likewise for GFLOP/s. */
#include "driver/bench.h"
#include "driver/peaks.h"
#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void print_rate(double rate, double peak) {
    if (isfinite(rate))
        printf(" %8.1f %5.0f%%", rate, 100 * rate / peak);
    else
        printf(" %8s %6s", "-", "");
}

static void print_table(const ingot_timing *timing, const ingot_peaks *peaks, ingot_kernel_profiles kernels) {
    int width = (int)strlen("this machine");
    for (int k = 0; k < kernels.count; k++)
        width = (int)fmax(width, (double)strlen(kernels.items[k].kernel->name));
    ingot_print_timing(timing, false, nullptr);
    printf("\n%-*s %11s %8s %6s %8s %6s  nodes\n", width, "kernel", "us", "GB/s", "", "GFLOP/s", "");
    for (const ingot_kernel_profile *p = kernels.items; p < kernels.items + kernels.count; p++) {
        printf("%-*s %11.3f", width, p->kernel->name, p->ns / 1e3);
        print_rate(p->bytes / p->ns, peaks->bytes_per_ns);
        print_rate(p->flops / p->ns, peaks->flops_per_ns);
        for (int k = 0; k < p->kernel->nodes.count; k++)
            printf("%s %s", k ? "," : " ", p->kernel->nodes.items[k]);
        putchar('\n');
    }
    printf("%-*s %11s %8.1f %6s %8.1f\n", width, "this machine", "", peaks->bytes_per_ns, "",
           peaks->flops_per_ns);
}

static void add_text(yajl_gen json, const char *text) {
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void add_figure(yajl_gen json, const char *key, double value) {
    char digits[32];
    add_text(json, key);
    if (isfinite(value))
        yajl_gen_number(json, digits, (size_t)snprintf(digits, sizeof digits, "%.6g", value));
    else
        yajl_gen_null(json);
}

static void add_kernel(yajl_gen json, const ingot_kernel_profile *p) {
    yajl_gen_map_open(json);
    add_text(json, "name");
    add_text(json, p->kernel->name);
    add_figure(json, "median_us", p->ns / 1e3);
    add_figure(json, "gb_per_s", p->bytes / p->ns);
    add_figure(json, "gflop_per_s", p->flops / p->ns);
    add_text(json, "nodes");
    yajl_gen_array_open(json);
    for (int k = 0; k < p->kernel->nodes.count; k++)
        add_text(json, p->kernel->nodes.items[k]);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void print_json(const ingot_timing *timing, const ingot_peaks *peaks, ingot_kernel_profiles kernels,
                       yajl_gen json) {
    yajl_gen_map_open(json);
    add_figure(json, "peak_gb_per_s", peaks->bytes_per_ns);
    add_figure(json, "peak_gflop_per_s", peaks->flops_per_ns);
    add_text(json, "kernels");
    yajl_gen_array_open(json);
    for (int k = 0; k < kernels.count; k++)
        add_kernel(json, &kernels.items[k]);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
    const unsigned char *text;
    size_t length;
    yajl_gen_get_buf(json, &text, &length);
    ingot_print_timing(timing, true, (const char *)text);
}

void ingot_print_profile(ingot_session *session, const ingot_timing *timing, ingot_kernel_profiles kernels,
                         bool as_json) {
    ingot_peaks peaks = ingot_measure_peaks(session, timing->threads);
    if (!as_json) {
        print_table(timing, &peaks, kernels);
        return;
    }
    yajl_gen json = yajl_gen_alloc(nullptr);
    if (!json) ingot_session_fail(session, "out of memory");
    print_json(timing, &peaks, kernels, json);
    yajl_gen_free(json);
}
