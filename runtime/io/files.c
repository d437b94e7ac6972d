/* A file's contents, and its format. */
#include "runtime/io/support.h"
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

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
