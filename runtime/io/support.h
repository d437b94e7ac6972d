/* What the files of runtime/io share. Nothing here returns a failure: it jumps to the public function that is
 * running, and whatever was acquired on the way stays with the ingot_io until that is released. */
#ifndef INGOT_RUNTIME_IO_SUPPORT_H
#define INGOT_RUNTIME_IO_SUPPORT_H

#include "runtime/io/io.h"
#include <stdio.h>

/* ---- resources.c ---- */

/* `place` is a file, perhaps with a line and a column, or NULL. */
_Noreturn void ingot_io_fail(ingot_io *io, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* "PATH: cannot ACTION it: " and errno's text. */
_Noreturn void ingot_io_fail_on_file(ingot_io *io, const char *path, const char *action);

typedef void ingot_io_releaser(void *thing, size_t bytes);
/* Fails if `thing` is NULL, which means that memory ran out. */
void *ingot_io_own(ingot_io *io, void *thing, size_t bytes, ingot_io_releaser *release);
/* Aligned to 64 bytes, and not cleared. */
void *ingot_io_allocate(ingot_io *io, int64_t count, size_t item_bytes);
void *ingot_io_zeros(ingot_io *io, int64_t count, size_t item_bytes);
char *ingot_io_format(ingot_io *io, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An array that moves as it grows. Starts as all zeros. */
typedef struct ingot_buffer {
    char *data;
    size_t bytes, capacity;
    struct ingot_io_resource *resource;
} ingot_buffer;

/* Returns the new bytes, which is never NULL. */
void *ingot_extend(ingot_io *io, ingot_buffer *buffer, size_t bytes);
void ingot_io_append(ingot_io *io, ingot_buffer *buffer, const void *data, size_t bytes);

/* ---- files.c ---- */

/* A whole file: mapped, or read if it is a pipe. "-" is standard input. */
ingot_string ingot_file_contents(ingot_io *io, const char *path);

typedef enum ingot_file_format { INGOT_JSON, INGOT_NPY, INGOT_NPZ, INGOT_SAFETENSORS } ingot_file_format;
/* A name with no extension, such as a pipe's, is JSON. */
ingot_file_format ingot_format_of(ingot_io *io, const char *path);

/* ---- tensor_file.c ---- */

ingot_tensor_file *ingot_list_entries(ingot_io *io, const char *path);
ingot_tensor ingot_load_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry);

/* The entry for a ragged tensor's values (part 0) or the row splits of a dim. */
const char *ingot_part_name(ingot_io *io, const char *name, int part);

/* ---- json_reader.c. A dim that an empty list leaves open is INGOT_DIM_VARIABLE. ---- */

/* An object with a value for some of the types. Sets `is_given` for those. */
void ingot_read_json_object(ingot_io *io, const char *path, const ingot_tensor_type *types, int64_t count,
                            ingot_tensor *tensors, bool *is_given);
ingot_tensor ingot_read_json_value(ingot_io *io, const char *path, const ingot_tensor_type *type);

/* ---- json_writer.c. A failure to write shows in the stream. ---- */

void ingot_write_json(ingot_io *io, FILE *out, const ingot_tensor_type *types, const ingot_tensor *tensors,
                      int64_t count);
/* With its quotes. */
const char *ingot_json_quote(ingot_io *io, const char *text);

/* ---- narrow_floats.c: float16 and bfloat16 ---- */

uint16_t ingot_narrow_float(int32_t dtype, double value);
double ingot_widen_float(int32_t dtype, uint16_t bits);

#endif
