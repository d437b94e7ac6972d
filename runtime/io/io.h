/* Tensor files: .npy, .npz, .safetensors and JSON. A file's format is the one that its extension names.
 *
 * An ingot_io owns every file, mapping and tensor that is made with it. A function that fails returns
 * false or NULL, and leaves a message that names the file in `error`. */
#ifndef INGOT_RUNTIME_IO_IO_H
#define INGOT_RUNTIME_IO_IO_H

#include "runtime/ingot.h"
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

/* Starts as all zeros. */
typedef struct ingot_io {
    struct ingot_io_resource *resources;
    jmp_buf on_error;
    char error[1024];
    int place_length; /* of the "FILE" or "FILE:LINE:COLUMN" that `error` starts with; 0 if it has none */
} ingot_io;

void ingot_io_release(ingot_io *io);

/* ---- The entries of a .npy (one, called ""), a .npz or a .safetensors ---- */

typedef struct ingot_tensor_file ingot_tensor_file;

/* Reads only the list of entries, which it sorts by name. */
ingot_tensor_file *ingot_open_tensor_file(ingot_io *io, const char *path);
int64_t ingot_entry_count(const ingot_tensor_file *file);
const char *ingot_entry_name(const ingot_tensor_file *file, int64_t entry);
/* -1 if there is none. */
int64_t ingot_find_entry(const ingot_tensor_file *file, const char *name);
/* A dense, row-major, read-only tensor in native byte order. It is mapped, and none of it read, where a
 * .npy or .safetensors holds it like that at its dtype's alignment. */
bool ingot_read_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry, ingot_tensor *out_tensor);
/* The dtype and shape alone, of an entry that ingot_map_weights can use; fails, saying why, on any other. */
bool ingot_read_external_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry,
                               ingot_tensor *out_tensor);

/* ---- A model's inputs and outputs ---- */

/* Gives one tensor for each of the model's inputs, or NULL. They come from `path` (.json, .npz or
 * .safetensors; "-" for JSON on standard input; NULL for none) and from `singles`, each "NAME=FILE", which
 * take precedence. Shapes and row splits are left for ingot_call to check. */
ingot_tensor *ingot_read_inputs(ingot_io *io, const ingot_model *model, const char *path,
                                const char *const *singles, int single_count);

/* Writes the tensors under the names of `types`: to a file, which appears whole or not at all, or as JSON
 * to standard output if `path` is NULL. A .npy takes one dense tensor. */
bool ingot_write_tensors(ingot_io *io, const char *path, const ingot_tensor_type *types,
                         const ingot_tensor *tensors, int64_t count);
/* The same to a stream that will become the file `path`, and that the caller checks and closes. */
bool ingot_stream_tensors(ingot_io *io, FILE *out, const char *path, const ingot_tensor_type *types,
                          const ingot_tensor *tensors, int64_t count);

#endif
