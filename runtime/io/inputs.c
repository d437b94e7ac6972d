/* Finds each of a model's inputs in the files that a command line names. */
#include "runtime/io/support.h"
#include "runtime/tensor.h"
#include <string.h>

typedef struct sources {
    ingot_io *io;
    const char *path;
    ingot_tensor_file *file; /* unless `path` is JSON or NULL */
    const char *const *singles;
    int single_count;
    bool *is_used; /* of each single */
} sources;

/* The FILE of "NAME=FILE", or NULL. */
static const char *find_single(const sources *s, const char *name) {
    const char *path = NULL;
    size_t length = strlen(name);
    for (int i = 0; i < s->single_count; i++) {
        if (strncmp(s->singles[i], name, length) != 0 || s->singles[i][length] != '=') continue;
        if (path) ingot_io_fail(s->io, NULL, "--input gives '%s' twice", name);
        s->is_used[i] = true;
        path = s->singles[i] + length + 1;
    }
    return path;
}

static _Noreturn void fail_on_missing(const sources *s, const ingot_tensor_type *type, const char *entry) {
    ingot_io *io = s->io;
    const char *hint = !s->path            ? "; give it with --inputs FILE or --input NAME=FILE"
                       : !s->file          ? ""
                       : type->ragged_rank ? ingot_io_format(io, "; it needs an entry '%s'", entry)
                                           : "";
    for (int64_t i = 0; s->file && i < ingot_entry_count(s->file) && strlen(hint) < 300; i++)
        hint =
            ingot_io_format(io, "%s%s'%s'", hint, i ? ", " : "; the file has ", ingot_entry_name(s->file, i));
    ingot_io_fail(io, s->path, "input '%s', %s, is missing%s", type->name, ingot_describe_type(type).text,
                  hint);
}

/* The sources with a single's file in place of the common one. */
static sources narrow_to(const sources *s, const char *path) {
    return (sources){s->io, path, ingot_list_entries(s->io, path)};
}

static ingot_tensor read_entry(const sources *all, const ingot_tensor_type *type, const char *name) {
    const char *single = find_single(all, name);
    sources s = single ? narrow_to(all, single) : *all;
    if (single && ingot_format_of(s.io, single) == INGOT_NPY) return ingot_load_entry(s.io, s.file, 0);
    int64_t entry = s.file ? ingot_find_entry(s.file, name) : -1;
    if (entry < 0) fail_on_missing(&s, type, name);
    return ingot_load_entry(s.io, s.file, entry);
}

/* Row splits are int32 in Arrow, and may be in TensorFlow. */
static ingot_tensor read_row_splits(const sources *s, const ingot_tensor_type *type, int axis) {
    const char *name = ingot_part_name(s->io, type->name, axis);
    ingot_tensor splits = read_entry(s, type, name);
    if ((splits.dtype != INGOT_INT64 && splits.dtype != INGOT_INT32) || splits.rank != 1 || !splits.shape[0])
        ingot_io_fail(s->io, s->path, "'%s' must be an int64 or int32 vector that starts with 0, not %s",
                      name, ingot_describe_tensor(&splits).text);
    if (splits.dtype == INGOT_INT64) return splits;
    int64_t *wide = ingot_io_allocate(s->io, splits.shape[0], sizeof *wide);
    for (int64_t i = 0; i < splits.shape[0]; i++)
        wide[i] = ((const int32_t *)splits.data)[i];
    splits.data = wide;
    return splits;
}

static ingot_tensor read_ragged(const sources *s, const ingot_tensor_type *type) {
    const char *name = ingot_part_name(s->io, type->name, 0);
    ingot_tensor values = read_entry(s, type, name);
    if (values.rank != type->rank - type->ragged_rank)
        ingot_io_fail(s->io, s->path, "'%s' is %s, but the values of %s have rank %d", name,
                      ingot_describe_tensor(&values).text, ingot_describe_type(type).text,
                      (int)(type->rank - type->ragged_rank));
    ingot_tensor tensor = {values.data, values.dtype, (int32_t)type->rank, (int32_t)type->ragged_rank};
    memcpy(tensor.shape + tensor.ragged_rank, values.shape, (size_t)values.rank * sizeof(int64_t));
    for (int axis = 1; axis <= tensor.ragged_rank; axis++) {
        ingot_tensor splits = read_row_splits(s, type, axis);
        tensor.shape[axis - 1] = splits.shape[0] - 1;
        tensor.row_splits[axis - 1] = splits.data;
    }
    return tensor;
}

static bool has_single_part(const sources *s, const ingot_tensor_type *type) {
    return type->ragged_rank && find_single(s, ingot_part_name(s->io, type->name, 0));
}

static ingot_tensor read_input(const sources *s, const ingot_tensor_type *type) {
    const char *single = find_single(s, type->name);
    if (single && ingot_format_of(s->io, single) == INGOT_JSON)
        return ingot_read_json_value(s->io, single, type);
    if (!type->ragged_rank) return read_entry(s, type, type->name);
    if (!single) return read_ragged(s, type);
    if (ingot_format_of(s->io, single) == INGOT_NPY)
        ingot_io_fail(s->io, single, "input '%s' is ragged: give %s.values and %s.row_splits a file each",
                      type->name, type->name, type->name);
    sources own = narrow_to(s, single);
    return read_ragged(&own, type);
}

/* An empty list does not show the dims inside it: take the type's size, or that of a dim of the same name. */
static int64_t open_size(const ingot_model *model, const ingot_tensor *tensors, const ingot_dim *dim) {
    if (dim->size >= 0) return dim->size;
    for (int64_t i = 0; dim->name && i < model->input_count; i++)
        for (int axis = 0; axis < model->inputs[i].rank && axis < tensors[i].rank; axis++) {
            const char *name = model->inputs[i].dims[axis].name;
            bool is_dense = !ingot_is_ragged_axis(&tensors[i], axis);
            if (name && !strcmp(name, dim->name) && is_dense && tensors[i].shape[axis] >= 0)
                return tensors[i].shape[axis];
        }
    return dim->min;
}

static ingot_tensor *read_inputs(sources *s, const ingot_model *model) {
    ingot_io *io = s->io;
    ingot_tensor *tensors = ingot_io_zeros(io, model->input_count, sizeof *tensors);
    bool *is_in_json = ingot_io_zeros(io, model->input_count, sizeof(bool));
    s->is_used = ingot_io_zeros(io, s->single_count, sizeof(bool));
    if (s->path && ingot_format_of(io, s->path) == INGOT_NPY)
        ingot_io_fail(io, s->path, "a .npy holds no name: give it as --input NAME=%s", s->path);
    if (s->path && ingot_format_of(io, s->path) == INGOT_JSON)
        ingot_read_json_object(io, s->path, model->inputs, model->input_count, tensors, is_in_json);
    else if (s->path)
        s->file = ingot_list_entries(io, s->path);

    for (int64_t i = 0; i < model->input_count; i++) {
        const ingot_tensor_type *type = &model->inputs[i];
        if (!is_in_json[i] || find_single(s, type->name) || has_single_part(s, type))
            tensors[i] = read_input(s, type);
    }
    for (int i = 0; i < s->single_count; i++)
        if (!s->is_used[i])
            ingot_io_fail(io, NULL, "--input %s names none of the model's inputs", s->singles[i]);
    for (int64_t i = 0; i < model->input_count; i++)
        for (int axis = 0; axis < tensors[i].rank; axis++)
            if (tensors[i].shape[axis] < 0)
                tensors[i].shape[axis] = open_size(model, tensors, &model->inputs[i].dims[axis]);
    return tensors;
}

ingot_tensor *ingot_read_inputs(ingot_io *io, const ingot_model *model, const char *path,
                                const char *const *singles, int single_count) {
    if (setjmp(io->on_error)) return NULL;
    return read_inputs(&(sources){io, path, NULL, singles, single_count}, model);
}
