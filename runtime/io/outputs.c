/* Writes tensors to a file. The binary formats hold dense arrays, so a ragged tensor becomes several. */
#include "runtime/basics.h"
#include "runtime/io/archive.h"
#include "runtime/io/replace.h"
#include "runtime/stored_array.h"
#include "runtime/tensor.h"
#include <string.h>

#define DATA_ALIGNMENT 64
#define BUFFER_BYTES (1 << 21) /* the page cache takes large, aligned writes fastest */

typedef struct array {
    const char *name;
    ingot_tensor tensor;
} array;

typedef struct output_file {
    ingot_io *io;
    const char *path;
    FILE *out;
    array *arrays;
    int64_t count;
} output_file;

static void add_arrays(output_file *file, const char *name, const ingot_tensor *tensor) {
    int ragged_rank = tensor->ragged_rank;
    ingot_tensor values = {tensor->data, tensor->dtype, tensor->rank - ragged_rank};
    memcpy(values.shape, tensor->shape + ragged_rank, (size_t)values.rank * sizeof(int64_t));
    file->arrays[file->count++] = (array){ragged_rank ? ingot_part_name(file->io, name, 0) : name, values};
    for (int axis = 1; axis <= ragged_rank; axis++)
        file->arrays[file->count++] = (array){
            ingot_part_name(file->io, name, axis),
            {(void *)tensor->row_splits[axis - 1], INGOT_INT64, 1, .shape = {tensor->shape[axis - 1] + 1}}};
}

static const char *list_sizes(ingot_io *io, const ingot_tensor *tensor) {
    const char *text = "";
    for (int axis = 0; axis < tensor->rank; axis++)
        text = ingot_io_format(io, "%s%s%lld", text, axis ? ", " : "", (long long)tensor->shape[axis]);
    return text;
}

static ingot_string bytes_of(const ingot_tensor *tensor) {
    return (ingot_string){tensor->data, (int64_t)ingot_part_bytes(tensor, 0)};
}

static void write_bytes(const output_file *file, ingot_string text) {
    if (text.length && fwrite(text.bytes, (size_t)text.length, 1, file->out) != 1)
        ingot_io_fail_on_file(file->io, file->path, "write");
}

/* ---- .npy and .npz ---- */

typedef struct npy {
    ingot_string head, body;
} npy;

/* As NumPy's dtype S: each string padded with zeros to the longest. */
static ingot_string pad_strings(const output_file *file, const array *a, int64_t *out_width) {
    const ingot_string *strings = a->tensor.data;
    int64_t count = ingot_element_count(&a->tensor), width = 1;
    for (int64_t i = 0; i < count; i++) {
        if (strings[i].length > width) width = strings[i].length;
        if (strings[i].length && !strings[i].bytes[strings[i].length - 1])
            ingot_io_fail(file->io, file->path,
                          "string %lld of '%s' ends in a zero byte, which NumPy would drop; write JSON",
                          (long long)i, a->name);
    }
    char *items = ingot_io_zeros(file->io, count, (size_t)width);
    for (int64_t i = 0; i < count; i++)
        if (strings[i].length) memcpy(items + i * width, strings[i].bytes, (size_t)strings[i].length);
    *out_width = width;
    return (ingot_string){items, count * width};
}

static npy to_npy(const output_file *file, const array *a) {
    enum { PREFIX_BYTES = 10 };
    ingot_io *io = file->io;
    const ingot_tensor *tensor = &a->tensor;
    int64_t width = ingot_dtype_bytes(tensor->dtype);
    ingot_string body = tensor->dtype == INGOT_STRING ? pad_strings(file, a, &width) : bytes_of(tensor);
    const char *descr = tensor->dtype == INGOT_STRING ? ingot_io_format(io, "|S%lld", (long long)width)
                                                      : ingot_io_format(io, "%c%s", width == 1 ? '|' : '<',
                                                                        ingot_npy_dtype(tensor->dtype));
    const char *fields = ingot_io_format(io, "{'descr': '%s', 'fortran_order': False, 'shape': (%s%s), }",
                                         descr, list_sizes(io, tensor), tensor->rank == 1 ? "," : "");
    int length = (int)ingot_round_up(PREFIX_BYTES + strlen(fields) + 1, DATA_ALIGNMENT) - PREFIX_BYTES;
    const char *head =
        ingot_io_format(io, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, fields);
    return (npy){{head, PREFIX_BYTES + length}, body};
}

static void write_npy(const output_file *file) {
    if (file->count != 1)
        ingot_io_fail(file->io, file->path, "a .npy holds one dense tensor; write a .npz for these outputs");
    npy parts = to_npy(file, file->arrays);
    write_bytes(file, parts.head);
    write_bytes(file, parts.body);
}

static void write_npz(const output_file *file) {
    ingot_archive_writer archive = {file->io, file->path, file->out};
    for (const array *a = file->arrays; a < file->arrays + file->count; a++) {
        npy parts = to_npy(file, a);
        ingot_add_member(&archive, ingot_io_format(file->io, "%s.npy", a->name), parts.head, parts.body);
    }
    ingot_finish_archive(&archive);
}

/* ---- .safetensors ---- */

/* The format allows no gaps, so the widest dtypes go first for all to be aligned. */
static const array **by_width(const output_file *file) {
    const array **order = ingot_io_allocate(file->io, file->count, sizeof(void *)), **next = order;
    for (int width = 16; width; width /= 2)
        for (const array *a = file->arrays; a < file->arrays + file->count; a++)
            if (ingot_dtype_bytes(a->tensor.dtype) == width) *next++ = a;
    return order;
}

static void append(ingot_io *io, ingot_buffer *buffer, const char *text) {
    ingot_io_append(io, buffer, text, strlen(text));
}

static void write_safetensors(const output_file *file) {
    ingot_io *io = file->io;
    const array **order = by_width(file);
    ingot_buffer head = {0};
    ingot_extend(io, &head, sizeof(uint64_t));
    append(io, &head, "{");
    for (long long i = 0, start = 0, end; i < file->count; i++, start = end) {
        const ingot_tensor *tensor = &order[i]->tensor;
        const char *dtype = ingot_safetensors_dtype(tensor->dtype);
        if (!*dtype)
            ingot_io_fail(io, file->path, "a .safetensors cannot hold '%s', which is %s; write a .npz",
                          order[i]->name, ingot_dtype_name(tensor->dtype));
        if (!strcmp(order[i]->name, "__metadata__"))
            ingot_io_fail(io, file->path, "a .safetensors reserves the name '__metadata__'; write a .npz");
        end = start + bytes_of(tensor).length;
        append(io, &head,
               ingot_io_format(io, "%s%s:{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%lld,%lld]}",
                               i ? "," : "", ingot_json_quote(io, order[i]->name), dtype,
                               list_sizes(io, tensor), start, end));
    }
    append(io, &head, "}");
    while (head.bytes % DATA_ALIGNMENT)
        append(io, &head, " ");
    memcpy(head.data, &(uint64_t){head.bytes - sizeof(uint64_t)}, sizeof(uint64_t));
    write_bytes(file, (ingot_string){head.data, (int64_t)head.bytes});
    for (int64_t i = 0; i < file->count; i++)
        write_bytes(file, bytes_of(&order[i]->tensor));
}

static void write_stream(ingot_io *io, FILE *out, const char *path, const ingot_tensor_type *types,
                         const ingot_tensor *tensors, int64_t count) {
    output_file file = {io, path, out, ingot_io_allocate(io, count, INGOT_MAX_RANK * sizeof(array))};
    for (int64_t i = 0; i < count; i++)
        add_arrays(&file, types[i].name, &tensors[i]);
    switch (ingot_format_of(io, path)) {
    case INGOT_JSON: ingot_write_json(io, file.out, types, tensors, count); break;
    case INGOT_NPY: write_npy(&file); break;
    case INGOT_NPZ: write_npz(&file); break;
    case INGOT_SAFETENSORS: write_safetensors(&file); break;
    }
}

bool ingot_stream_tensors(ingot_io *io, FILE *out, const char *path, const ingot_tensor_type *types,
                          const ingot_tensor *tensors, int64_t count) {
    if (setjmp(io->on_error)) return false;
    write_stream(io, out, path, types, tensors, count);
    return true;
}

static void abandon(void *replacement, size_t bytes) {
    (void)bytes;
    ingot_abandon_replacement(replacement);
}

static void write_file(ingot_io *io, const char *path, const ingot_tensor_type *types,
                       const ingot_tensor *tensors, int64_t count) {
    ingot_replacement *replacement = ingot_io_allocate(io, 1, sizeof *replacement);
    char *buffer = ingot_io_allocate(io, BUFFER_BYTES, 1);
    if (!ingot_begin_replacement(replacement, path, 0666)) ingot_io_fail_on_file(io, path, "write");
    ingot_io_own(io, replacement, 0, abandon);
    setvbuf(replacement->stream, buffer, _IOFBF, BUFFER_BYTES);
    write_stream(io, replacement->stream, path, types, tensors, count);
    if (!ingot_finish_replacement(replacement)) ingot_io_fail_on_file(io, path, "write");
}

bool ingot_write_tensors(ingot_io *io, const char *path, const ingot_tensor_type *types,
                         const ingot_tensor *tensors, int64_t count) {
    if (setjmp(io->on_error)) return false;
    if (path && strcmp(path, "-") != 0) {
        write_file(io, path, types, tensors, count);
        return true;
    }
    ingot_write_json(io, stdout, types, tensors, count);
    if (fflush(stdout) || ferror(stdout)) ingot_io_fail_on_file(io, "<stdout>", "write");
    return true;
}
