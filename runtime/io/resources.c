/* Failure, memory and the contents of files. */
#include "runtime/io/support.h"
#include "runtime/system.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void unmap(void *start, size_t bytes) {
    munmap(start, bytes);
}

static void close_stream(void *stream, size_t bytes) {
    (void)bytes;
    fclose(stream);
}

static ingot_string read_stream(ingot_io *io, FILE *stream, const char *path) {
    enum { BLOCK_BYTES = 1 << 16 };
    ingot_buffer contents = {0};
    while (!contents.data || !feof(stream)) {
        size_t got = fread(ingot_extend(io, &contents, BLOCK_BYTES), 1, BLOCK_BYTES, stream);
        if (ferror(stream)) ingot_io_fail_on_file(io, path, "read");
        contents.bytes -= BLOCK_BYTES - got;
    }
    return (ingot_string){contents.data, (int64_t)contents.bytes};
}

ingot_string ingot_file_contents(ingot_io *io, const char *path) {
    if (!strcmp(path, "-")) return read_stream(io, stdin, path);
    FILE *stream = fopen(path, "rbe");
    if (!stream) ingot_io_fail_on_file(io, path, "read");
    struct stat status;
    void *start = MAP_FAILED;
    if (!fstat(fileno(stream), &status) && S_ISREG(status.st_mode))
        start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    if (start == MAP_FAILED) return read_stream(io, ingot_io_own(io, stream, 0, close_stream), path);
    fclose(stream);
    return (ingot_string){ingot_io_own(io, start, (size_t)status.st_size, unmap), status.st_size};
}

ingot_file_format ingot_format_of(ingot_io *io, const char *path) {
    static const char *const extensions[] = {[INGOT_JSON] = ".json",
                                             [INGOT_NPY] = ".npy",
                                             [INGOT_NPZ] = ".npz",
                                             [INGOT_SAFETENSORS] = ".safetensors"};
    const char *extension = strrchr(path, '.');
    if (!extension || strchr(extension, '/')) return INGOT_JSON;
    for (ingot_file_format format = INGOT_JSON; format <= INGOT_SAFETENSORS; format++)
        if (!strcasecmp(extension, extensions[format])) return format;
    ingot_io_fail(io, path, "'%s' is not the extension of a tensor file: .json, .npy, .npz or .safetensors",
                  extension);
}
