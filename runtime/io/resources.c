/* Failure, and the memory that an ingot_io owns. */
#include "runtime/io/support.h"
#include "runtime/system.h"
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct ingot_io_resource {
    struct ingot_io_resource *next;
    ingot_io_releaser *release;
    void *thing;
    size_t bytes;
} resource;

void ingot_io_release(ingot_io *io) {
    for (resource *last; (last = io->resources); free(last)) {
        io->resources = last->next;
        last->release(last->thing, last->bytes);
    }
}

void ingot_io_fail(ingot_io *io, const char *place, const char *format, ...) {
    int length = place ? snprintf(io->error, sizeof io->error, "%.500s: ", place) : 0;
    io->place_length = place ? length - 2 : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(io->error + length, sizeof io->error - (size_t)length, format, arguments);
    va_end(arguments);
    longjmp(io->on_error, 1);
}

void ingot_io_fail_on_file(ingot_io *io, const char *path, const char *action) {
    ingot_io_fail(io, path, "cannot %s it: %s", action, strerror(errno));
}

static _Noreturn void fail_for_memory(ingot_io *io) {
    ingot_io_fail(io, NULL, "out of memory");
}

void *ingot_io_own(ingot_io *io, void *thing, size_t bytes, ingot_io_releaser *release) {
    if (!thing) fail_for_memory(io);
    resource *added = malloc(sizeof *added);
    if (!added) {
        release(thing, bytes);
        fail_for_memory(io);
    }
    *added = (resource){io->resources, release, thing, bytes};
    io->resources = added;
    return thing;
}

static void release_block(void *block, size_t bytes) {
    ingot_system_release(NULL, block, bytes);
}

void *ingot_io_allocate(ingot_io *io, int64_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 4) fail_for_memory(io);
    bytes = (bytes / 64 + 1) * 64;
    return ingot_io_own(io, ingot_system_allocate(NULL, bytes), bytes, release_block);
}

void *ingot_io_zeros(ingot_io *io, int64_t count, size_t item_bytes) {
    return memset(ingot_io_allocate(io, count, item_bytes), 0, (size_t)count * item_bytes);
}

static void release_with_free(void *block, size_t bytes) {
    (void)bytes;
    free(block);
}

char *ingot_io_format(ingot_io *io, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    return ingot_io_own(io, text, 0, release_with_free);
}

void *ingot_extend(ingot_io *io, ingot_buffer *buffer, size_t bytes) {
    if (!buffer->data) {
        buffer->capacity = 64;
        buffer->data = ingot_io_own(io, malloc(buffer->capacity), 0, release_with_free);
        buffer->resource = io->resources;
    }
    if (bytes > buffer->capacity - buffer->bytes) {
        buffer->capacity = 2 * buffer->capacity + bytes;
        char *moved = realloc(buffer->data, buffer->capacity);
        if (!moved) fail_for_memory(io);
        buffer->resource->thing = buffer->data = moved;
    }
    buffer->bytes += bytes;
    return buffer->data + buffer->bytes - bytes;
}

void ingot_io_append(ingot_io *io, ingot_buffer *buffer, const void *data, size_t bytes) {
    memcpy(ingot_extend(io, buffer, bytes), data, bytes);
}
