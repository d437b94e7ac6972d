/* A context's life, its seed and its record of failure. Nothing here needs an operating system. */
#include "runtime/cpu.h"
#include "runtime/parallel.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t ingot_context_bytes(int32_t thread_count) {
    return sizeof(ingot_context) + (size_t)thread_count * sizeof(ingot_worker);
}

void ingot_init_context(ingot_context *context, int32_t thread_count) {
    memset(context, 0, ingot_context_bytes(thread_count));
    context->cpu_features = ingot_cpu_features();
    context->thread_count = thread_count;
    for (int i = 0; i < thread_count; i++)
        context->workers[i].context = context;
}

ingot_status ingot_context_create_in(void *buffer, size_t bytes, ingot_context **out_context) {
    size_t padding = -(uintptr_t)buffer % INGOT_LINE_BYTES;
    *out_context = NULL;
    if (!buffer) return INGOT_BAD_ARGUMENT;
    if (bytes < padding + ingot_context_bytes(1)) return INGOT_OUT_OF_MEMORY;
    char *start = (char *)buffer + padding;
    ingot_context *context = (ingot_context *)start;
    ingot_init_context(context, 1);
    context->buffer.start = context->buffer.next = start + ingot_context_bytes(1);
    context->buffer.end = start + (bytes - padding) / INGOT_LINE_BYTES * INGOT_LINE_BYTES;
    *out_context = context;
    return INGOT_OK;
}

void ingot_context_destroy(ingot_context *context) {
    if (!context) return;
    ingot_stop_pool(context);
    ingot_release_slots(context);
    for (ingot_binding *binding = context->bindings, *next; binding; binding = next) {
        next = binding->next;
        ingot_release_binding(context, binding);
    }
    ingot_release(context, context, ingot_context_bytes(context->thread_count));
}

int32_t ingot_thread_count(const ingot_context *context) {
    return context->thread_count;
}

void ingot_set_seed(ingot_context *context, int64_t seed) {
    context->seed = seed;
    context->call_count = 0;
}

int64_t ingot_rt_seed(ingot_worker *worker) {
    return worker->context->seed;
}

int64_t ingot_rt_failed(ingot_worker *worker) {
    return worker->failure.status;
}

int64_t ingot_rt_thread_count(ingot_worker *worker) {
    return worker->context->thread_count;
}

int64_t ingot_rt_call_count(ingot_worker *worker) {
    return worker->context->call_count;
}

bool ingot_begin_operation(ingot_context *context, const ingot_model *model) {
    context->workers->failure.status = INGOT_OK;
    if (model->abi_version == INGOT_ABI_VERSION) return true;
    return ingot_record(context->workers, INGOT_BAD_MODEL,
                        "the model was compiled for ABI version %lld, and this runtime has version %d",
                        (long long)model->abi_version, INGOT_ABI_VERSION);
}

/* The failure to fill in, or NULL if the worker has an earlier one. */
static ingot_failure *begin_failure(ingot_worker *worker, ingot_status status) {
    ingot_failure *failure = &worker->failure;
    if (failure->status && failure->chunk <= worker->chunk) return NULL;
    *failure = (ingot_failure){status, worker->chunk};
    return failure;
}

__attribute__((format(printf, 3, 0))) static void record(ingot_worker *worker, ingot_status status,
                                                         const char *format, va_list arguments) {
    ingot_failure *failure = begin_failure(worker, status);
    if (failure) vsnprintf(failure->message, sizeof failure->message, format, arguments);
}

bool ingot_record(ingot_worker *worker, ingot_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(worker, status, format, arguments);
    va_end(arguments);
    return false;
}

void ingot_rt_reject(ingot_worker *worker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(worker, INGOT_BAD_DATA, format, arguments);
    va_end(arguments);
}

void ingot_rt_fail(ingot_worker *worker, int64_t check, int64_t value0, int64_t value1, int64_t value2,
                   int64_t value3) {
    ingot_failure *failure = begin_failure(worker, INGOT_BAD_DATA);
    if (!failure) return;
    const ingot_check *failed = &worker->context->model->code->checks[check];
    const long long values[] = {value0, value1, value2, value3};
    failure->origin = &failed->origin;

    enum { NUMBER_BYTES = 21 };
    char *at = failure->message, *end = at + sizeof failure->message - NUMBER_BYTES;
    if (failed->origin.node) at += snprintf(at, (size_t)(end - at), "%.200s: ", failed->origin.node);
    int used = 0;
    for (const char *text = failed->message; *text && at < end; text++) {
        if (text[0] == '{' && text[1] == '}' && used < 4) {
            at += snprintf(at, NUMBER_BYTES, "%lld", values[used++]);
            text++;
        } else {
            *at++ = *text;
        }
    }
}

const char *ingot_error_message(const ingot_context *context) {
    const ingot_failure *failure = &context->workers->failure;
    return failure->status ? failure->message : "";
}

const ingot_origin *ingot_error_origin(const ingot_context *context) {
    const ingot_failure *failure = &context->workers->failure;
    return failure->status ? failure->origin : NULL;
}
