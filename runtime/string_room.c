/* Memory for new strings, and the two string operations that the IR has as primitives.
 *
 * Each worker fills its own list of pages, and the next call starts again at the first. */
#include "runtime/context.h"
#include <string.h>

#define FIRST_PAGE_BYTES 4096

void ingot_rewind_strings(ingot_context *context) {
    for (ingot_worker *worker = context->workers; worker < context->workers + context->thread_count;
         worker++) {
        worker->page = NULL;
        worker->string_next = worker->string_end = NULL;
    }
    atomic_store_explicit(&context->made_strings, false, memory_order_relaxed);
}

INGOT_COLD static bool turn_page(ingot_worker *worker, int64_t length) {
    if ((uint64_t)length > INGOT_MAX_SIZE || (uint64_t)length > SIZE_MAX / 4)
        return ingot_record(worker, INGOT_OUT_OF_MEMORY, "out of memory: a string of %lld bytes is too long",
                            (long long)length);
    size_t needed = sizeof(ingot_string_page) + (size_t)length;
    ingot_string_page *last = worker->page, **link = last ? &last->next : &worker->pages;
    for (; *link && (*link)->bytes < needed; link = &last->next)
        last = *link;
    if (!*link) {
        const ingot_memory_bounds *bounds = ingot_bounds_in_force(worker->context);
        size_t bytes = last     ? 2 * last->bytes
                       : bounds ? sizeof **link + (size_t)bounds->string_bytes
                                : FIRST_PAGE_BYTES;
        if (bytes < needed) bytes = needed;
        *link = ingot_acquire(worker, bytes);
        if (!*link) return false;
        **link = (ingot_string_page){NULL, bytes};
    }
    worker->page = *link;
    worker->string_next = (char *)(worker->page + 1);
    worker->string_end = (char *)worker->page + worker->page->bytes;
    atomic_store_explicit(&worker->context->made_strings, true, memory_order_relaxed);
    return true;
}

INGOT_INLINE char *room(ingot_worker *worker, int64_t length) {
    bool fits = worker->page && (uint64_t)length <= (uint64_t)(worker->string_end - worker->string_next);
    if (!fits && !turn_page(worker, length)) return NULL;
    return (worker->string_next += length) - length;
}

char *ingot_rt_string_room(ingot_worker *worker, int64_t length) {
    return room(worker, length);
}

ingot_string ingot_rt_join(ingot_worker *worker, const ingot_string *parts, int64_t count) {
    int64_t length = 0;
    for (int64_t i = 0; i < count && length <= INGOT_MAX_SIZE; i++)
        length += parts[i].length;
    char *bytes = room(worker, length), *end = bytes;
    if (!bytes) return (ingot_string){"", 0};
    for (int64_t i = 0; i < count; i++) {
        ingot_string part = parts[i];
        ingot_copy_word(end, part.bytes, (size_t)part.length);
        end += part.length;
    }
    return (ingot_string){bytes, length};
}

int64_t ingot_rt_compare_strings(ingot_string x, ingot_string y) {
    size_t common = (size_t)ingot_least(x.length, y.length);
    if (common && x.bytes[0] != y.bytes[0]) return (unsigned char)x.bytes[0] - (unsigned char)y.bytes[0];
    int order = common > 1 ? memcmp(x.bytes, y.bytes, common) : 0;
    return order ? order : x.length - y.length;
}
