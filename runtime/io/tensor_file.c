/* Lists the arrays of a .npy, .npz or .safetensors, and turns them into the tensors that models take. */
#include "runtime/io/archive.h"
#include "runtime/stored_array.h"
#include "runtime/utf8.h"
#include <stdlib.h>
#include <string.h>

typedef struct file_entry {
    const char *name, *problem;
    ingot_member member;      /* in a .npz */
    ingot_stored_array array; /* there, only once the member is checked */
    bool is_checked;
} file_entry;

struct ingot_tensor_file {
    const char *path;
    ingot_archive *archive;
    file_entry *entries;
    int64_t count;
};

static void add_entry(ingot_io *io, ingot_buffer *entries, const file_entry *entry) {
    *(file_entry *)ingot_extend(io, entries, sizeof *entry) = *entry;
}

static const char *list_npy(ingot_io *io, ingot_string contents, ingot_buffer *entries) {
    file_entry entry = {""};
    const char *problem = ingot_parse_npy(contents.bytes, (size_t)contents.length, &entry.array);
    add_entry(io, entries, &entry);
    return problem;
}

static const char *list_safetensors(ingot_io *io, ingot_string contents, ingot_buffer *entries) {
    ingot_safetensors reader;
    ingot_open_safetensors(&reader, contents.bytes, (size_t)contents.length);
    for (ingot_stored_array array; ingot_next_safetensor(&reader, &array);)
        add_entry(
            io, entries,
            &(file_entry){ingot_io_format(io, "%s", reader.name), reader.entry_problem, .array = array});
    return reader.problem;
}

static void list_npz(ingot_io *io, ingot_archive *archive, ingot_buffer *entries) {
    for (ingot_member member; ingot_next_member(archive, &member);) {
        const char *extension = strrchr(member.name, '.');
        size_t length =
            extension && !strcmp(extension, ".npy") ? (size_t)(extension - member.name) : strlen(member.name);
        add_entry(io, entries,
                  &(file_entry){ingot_io_format(io, "%.*s", (int)length, member.name), NULL, member});
    }
}

static int compare_names(const void *x, const void *y) {
    return strcmp(((const file_entry *)x)->name, ((const file_entry *)y)->name);
}

ingot_tensor_file *ingot_list_entries(ingot_io *io, const char *path) {
    ingot_tensor_file *file = ingot_io_zeros(io, 1, sizeof *file);
    file->path = ingot_io_format(io, "%s", path);
    ingot_buffer entries = {0};
    const char *problem = NULL;
    switch (ingot_format_of(io, path)) {
    case INGOT_JSON: problem = "expected a .npy, .npz or .safetensors file"; break;
    case INGOT_NPY: problem = list_npy(io, ingot_file_contents(io, path), &entries); break;
    case INGOT_SAFETENSORS: problem = list_safetensors(io, ingot_file_contents(io, path), &entries); break;
    case INGOT_NPZ: list_npz(io, file->archive = ingot_open_archive(io, file->path), &entries); break;
    }
    if (problem) ingot_io_fail(io, path, "%s", problem);

    ingot_extend(io, &entries, 0);
    file->entries = (file_entry *)entries.data;
    file->count = (int64_t)(entries.bytes / sizeof(file_entry));
    qsort(file->entries, (size_t)file->count, sizeof(file_entry), compare_names);
    for (int64_t i = 1; i < file->count; i++)
        if (!compare_names(&file->entries[i - 1], &file->entries[i]))
            ingot_io_fail(io, path, "two entries are called '%s'", file->entries[i].name);
    return file;
}

ingot_tensor_file *ingot_open_tensor_file(ingot_io *io, const char *path) {
    if (setjmp(io->on_error)) return NULL;
    return ingot_list_entries(io, path);
}

int64_t ingot_entry_count(const ingot_tensor_file *file) {
    return file->count;
}

const char *ingot_entry_name(const ingot_tensor_file *file, int64_t entry) {
    return file->entries[entry].name;
}

int64_t ingot_find_entry(const ingot_tensor_file *file, const char *name) {
    const file_entry *found =
        bsearch(&(file_entry){name}, file->entries, (size_t)file->count, sizeof *found, compare_names);
    return found ? found - file->entries : -1;
}

const char *ingot_part_name(ingot_io *io, const char *name, int part) {
    if (part > 1) return ingot_io_format(io, "%s.row_splits_%d", name, part - 1);
    return ingot_io_format(io, "%s.%s", name, part ? "row_splits" : "values");
}

/* ---- From a stored array to a tensor ---- */

static void copy_transposed(const ingot_stored_array *array, char *to, int64_t count) {
    const ingot_tensor *tensor = &array->tensor;
    int64_t at[INGOT_MAX_RANK] = {0}, strides[INGOT_MAX_RANK] = {array->item_bytes}, offset = 0;
    for (int axis = 1; axis < tensor->rank; axis++)
        strides[axis] = strides[axis - 1] * tensor->shape[axis - 1];
    for (; count--; to += array->item_bytes) {
        memcpy(to, (const char *)tensor->data + offset, (size_t)array->item_bytes);
        for (int axis = tensor->rank; axis--; at[axis] = 0) {
            offset += strides[axis];
            if (++at[axis] < tensor->shape[axis]) break;
            offset -= strides[axis] * tensor->shape[axis];
        }
    }
}

/* The bytes of each number, or character, that an item is made of. */
static int64_t word_bytes(const ingot_stored_array *array) {
    int32_t dtype = array->tensor.dtype;
    if (dtype == INGOT_STRING) return array->is_utf32 ? 4 : 1;
    return dtype == INGOT_COMPLEX64 || dtype == INGOT_COMPLEX128 ? array->item_bytes / 2 : array->item_bytes;
}

static void swap_bytes(char *words, int64_t bytes, int64_t width) {
    for (char *word = words; word < words + bytes; word += width)
        for (char *low = word, *high = word + width - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
}

/* Drops the padding. UTF-8 is never longer than UTF-32, so it is written over it. */
static ingot_string unpad(char *item, int64_t bytes, bool is_utf32) {
    int64_t width = is_utf32 ? 4 : 1;
    while (bytes && !memcmp(item + bytes - width, "\0\0\0", (size_t)width))
        bytes -= width;
    if (!is_utf32) return (ingot_string){item, bytes};
    char *end = item;
    for (int64_t at = 0; at < bytes; at += width) {
        uint32_t character;
        memcpy(&character, item + at, sizeof character);
        end = ingot_put_utf8(end, character);
    }
    return (ingot_string){item, end - item};
}

/* Strings are packed together, as a caller's would be. */
static ingot_string *to_strings(ingot_io *io, const ingot_stored_array *array, char *items, int64_t count) {
    ingot_string *strings = ingot_io_allocate(io, count, sizeof *strings);
    char *end = items;
    for (int64_t i = 0; i < count; end += strings[i++].length) {
        ingot_string text = unpad(items + i * array->item_bytes, array->item_bytes, array->is_utf32);
        strings[i] = (ingot_string){memmove(end, text.bytes, (size_t)text.length), text.length};
    }
    return strings;
}

static ingot_tensor to_tensor(ingot_io *io, const ingot_stored_array *array) {
    ingot_tensor tensor = array->tensor;
    if (!ingot_why_not_in_place(array)) return tensor;
    int64_t count = ingot_element_count(&tensor), bytes = count * array->item_bytes;
    char *items = ingot_io_allocate(io, bytes, 1);
    if (array->is_column_major && count)
        copy_transposed(array, items, count);
    else
        memcpy(items, tensor.data, (size_t)bytes);
    if (array->is_byte_swapped) swap_bytes(items, bytes, word_bytes(array));
    tensor.data = tensor.dtype == INGOT_STRING ? (void *)to_strings(io, array, items, count) : items;
    return tensor;
}

static void refuse_entry(ingot_io *io, const ingot_tensor_file *file, const file_entry *entry,
                         const char *problem) {
    if (problem) ingot_io_fail(io, file->path, "%s%s%s", entry->name, *entry->name ? ": " : "", problem);
}

static ingot_tensor load_member(ingot_io *io, const ingot_tensor_file *file, file_entry *entry) {
    ingot_string contents = ingot_open_member(file->archive, &entry->member);
    entry->problem = ingot_parse_npy(contents.bytes, (size_t)contents.length, &entry->array);
    ingot_tensor tensor = entry->problem ? (ingot_tensor){0} : to_tensor(io, &entry->array);
    ingot_check_member(file->archive, &entry->member); /* damage would explain any other problem */
    refuse_entry(io, file, entry, entry->problem);
    entry->is_checked = true;
    return tensor;
}

ingot_tensor ingot_load_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry) {
    file_entry *chosen = &file->entries[entry];
    if (file->archive && !chosen->is_checked) return load_member(io, file, chosen);
    refuse_entry(io, file, chosen, chosen->problem);
    return to_tensor(io, &chosen->array);
}

bool ingot_read_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry, ingot_tensor *out_tensor) {
    if (setjmp(io->on_error)) return false;
    *out_tensor = ingot_load_entry(io, file, entry);
    return true;
}

bool ingot_read_external_entry(ingot_io *io, ingot_tensor_file *file, int64_t entry,
                               ingot_tensor *out_tensor) {
    if (setjmp(io->on_error)) return false;
    const file_entry *chosen = &file->entries[entry];
    if (file->archive)
        ingot_io_fail(io, file->path,
                      "an external weight must be in a .npy or a .safetensors, not in a .npz");
    refuse_entry(io, file, chosen,
                 chosen->problem ? chosen->problem : ingot_why_not_in_place(&chosen->array));
    *out_tensor = chosen->array.tensor;
    out_tensor->data = NULL;
    return true;
}
