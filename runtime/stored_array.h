/* The headers of .npy and .safetensors files that lie in memory. They are parsed in the core runtime, with
 * no library, because external weights need them. A `problem` is constant text, or NULL if there is none. */
#ifndef INGOT_RUNTIME_STORED_ARRAY_H
#define INGOT_RUNTIME_STORED_ARRAY_H

#include "runtime/ingot.h"
#include <stdbool.h>

/* An array as its file has it, all of it within the file. */
typedef struct ingot_stored_array {
    ingot_tensor tensor;
    int64_t item_bytes;
    bool is_column_major, is_byte_swapped;
    bool is_utf32; /* strings are padded with zeros to item_bytes, and are bytes unless this is set */
} ingot_stored_array;

/* How each format spells a dtype: "f4" and "F32"; "" if it has no such type. */
const char *ingot_npy_dtype(int32_t dtype);
const char *ingot_safetensors_dtype(int32_t dtype);

const char *ingot_parse_npy(const void *file, size_t bytes, ingot_stored_array *out_array);

typedef struct ingot_header_text {
    const char *at, *end;
} ingot_header_text;

typedef struct ingot_safetensors {
    ingot_header_text text;
    const char *data;
    int64_t data_bytes;
    const char *problem;       /* with the file */
    const char *entry_problem; /* with the last entry alone */
    char name[1024];           /* of the last entry */
} ingot_safetensors;

void ingot_open_safetensors(ingot_safetensors *reader, const void *file, size_t bytes);
/* False after the last entry, or at a problem with the file. */
bool ingot_next_safetensor(ingot_safetensors *reader, ingot_stored_array *out_array);

/* What keeps the array from being used where it lies. */
const char *ingot_why_not_in_place(const ingot_stored_array *array);

#endif
