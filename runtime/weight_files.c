/* Maps external weights from their files. Only the headers are read. */
#include "runtime/context.h"

#ifdef __unix__
#include "runtime/stored_array.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void unmap(ingot_mapping mapping) {
    munmap(mapping.start, mapping.bytes);
}

/* Each of these returns what is wrong, or NULL. */

static const char *map_file(const char *path, ingot_binding *binding) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return strerror(errno);
    struct stat status;
    const char *problem = "it is empty, or not a regular file";
    if (!fstat(file, &status) && S_ISREG(status.st_mode) && status.st_size) {
        void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, file, 0);
        problem = start == MAP_FAILED ? strerror(errno) : NULL;
        if (!problem)
            binding->mappings[binding->mapping_count++] = (ingot_mapping){start, (size_t)status.st_size};
    }
    close(file);
    return problem;
}

static const char *find_array(ingot_mapping file, const char *key, ingot_stored_array *array) {
    if (!key) return ingot_parse_npy(file.start, file.bytes, array);
    ingot_safetensors reader;
    for (ingot_open_safetensors(&reader, file.start, file.bytes); ingot_next_safetensor(&reader, array);)
        if (!strcmp(reader.name, key)) return reader.entry_problem;
    return reader.problem ? reader.problem : "there is no such entry";
}

static bool map_weight(ingot_context *context, ingot_binding *binding, int64_t index, const char *directory) {
    const ingot_external_weight *weight = &binding->model->externals[index];
    bool is_relative = directory && *directory && weight->path[0] != '/';
    char path[PATH_MAX];
    const char *problem = NULL;
    if (snprintf(path, sizeof path, "%s%s%s", is_relative ? directory : "", is_relative ? "/" : "",
                 weight->path) >= PATH_MAX)
        problem = strerror(ENAMETOOLONG);
    else if (!index || strcmp(weight->path, weight[-1].path) != 0)
        problem = map_file(path, binding);

    ingot_stored_array array = {0};
    if (!problem) problem = find_array(binding->mappings[binding->mapping_count - 1], weight->key, &array);
    if (!problem) problem = ingot_why_not_in_place(&array);
    if (!problem) return ingot_bind(context, binding, index, &array.tensor);
    return ingot_record(context->workers, INGOT_BAD_MODEL, "%s: %s%s%s", path, weight->key ? weight->key : "",
                        weight->key ? ": " : "", problem);
}

ingot_status ingot_map_weights(ingot_context *context, const ingot_model *model, const char *directory) {
    if (!ingot_begin_operation(context, model) || !model->external_count)
        return context->workers->failure.status;
    ingot_binding *binding = ingot_new_binding(context, model);
    if (!binding) return INGOT_OUT_OF_MEMORY;
    binding->unmap = unmap;
    for (int64_t i = 0; i < model->external_count && map_weight(context, binding, i, directory); i++)
        continue;
    return ingot_finish_binding(context, binding);
}

#endif
