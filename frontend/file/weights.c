/* Weights: the entries of tensor files, and vocabularies. */
#include "frontend/file/nodes.h"
#include "frontend/file/sections.h"
#include "runtime/io/io.h"
#include "runtime/strings.h"
#include <string.h>
#include <strings.h>

typedef struct loader {
    ingot_evaluator *e;
    ingot_graph_file *file;
    const char *directory; /* "" or ending in '/' */
    ingot_io io;
    ingot_dictionary opened; /* by path */
} loader;

/* A file, which is read once however many weights name it. */
typedef struct weight_file {
    const char *path;
    ingot_tensor_file *tensors;
    const ingot_value *words;
} weight_file;

typedef struct source {
    const ingot_yaml *file, *key;
    bool is_external;
} source;

static void release_io(void *io) {
    ingot_io_release(io);
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot, extension);
}

/* ---- Vocabularies ---- */

/* Inputs are compared with the words byte by byte, so in another encoding they would never match. */
static void require_utf8(ingot_builder *b, const char *path, int line, ingot_string word) {
    for (int64_t at = 0; at < word.length;) {
        ingot_string character = {word.bytes + at, word.length - at};
        character.length = ingot_rt_character_bytes(character, 1);
        if (ingot_rt_count_sequences(character) != 1 || ingot_rt_code_point(character) <= 0)
            ingot_fail(b, "line %d of %s is not UTF-8 text; save the file as UTF-8", line, path);
        at += character.length;
    }
}

/* Takes the first line off a terminated text. */
static ingot_string take_line(ingot_string *text) {
    ingot_string line = {text->bytes};
    while (line.length < text->length && line.bytes[line.length] != '\r' && line.bytes[line.length] != '\n')
        line.length++;
    int64_t taken = line.length + (strncmp(line.bytes + line.length, "\r\n", 2) ? 1 : 2);
    *text = (ingot_string){text->bytes + taken, text->length - taken};
    return line;
}

static const ingot_value *read_words(ingot_builder *b, const char *path) {
    ingot_string text = ingot_read_file(b->session, path, INGOT_MAX_VOCABULARY_BYTES);
    if (!strncmp(text.bytes, "\xEF\xBB\xBF", 3)) text = (ingot_string){text.bytes + 3, text.length - 3};
    int64_t count = 0;
    for (ingot_string rest = text; rest.length > 0; take_line(&rest))
        if (++count > INGOT_MAX_VOCABULARY_WORDS)
            ingot_fail(b, "%s has more than %d lines", path, INGOT_MAX_VOCABULARY_WORDS);
    ingot_string *words = INGOT_NEW(b->session, ingot_string, (size_t)count);
    for (int k = 0; k < count; k++) {
        words[k] = take_line(&text);
        require_utf8(b, path, k + 1, words[k]);
    }
    return ingot_tensor_value(b, ingot_constant(b, INGOT_STRING, 1, &count, words));
}

/* ---- Tensor files ---- */

static const ingot_value *constant_value(ingot_builder *b, const ingot_tensor *tensor) {
    return ingot_tensor_value(b, ingot_constant(b, tensor->dtype, tensor->rank, tensor->shape, tensor->data));
}

static const ingot_value *read_entry(loader *l, const weight_file *file, const source *from, int64_t entry) {
    ingot_builder *b = l->e->b;
    ingot_tensor tensor;
    if (!(from->is_external ? ingot_read_external_entry : ingot_read_entry)(&l->io, file->tensors, entry,
                                                                            &tensor))
        ingot_fail(b, "%s", l->io.error);
    if (!from->is_external) return constant_value(b, &tensor);
    ingot_external *external = INGOT_NEW(b->session, ingot_external, 1);
    external->path = from->file->text;
    if (!has_extension(file->path, ".npy")) external->key = ingot_entry_name(file->tensors, entry);
    return ingot_tensor_value(b,
                              ingot_external_constant(b, tensor.dtype, tensor.rank, tensor.shape, external));
}

static int64_t require_entry(ingot_builder *b, const weight_file *file, const char *key) {
    enum { MOST_LISTED = 5 };
    int64_t entry = ingot_find_entry(file->tensors, key), count = ingot_entry_count(file->tensors);
    if (entry >= 0) return entry;
    ingot_suggestion suggestion = {.wanted = key};
    ingot_words some = {};
    for (int64_t k = 0; k < count; k++) {
        ingot_suggest(&suggestion, ingot_entry_name(file->tensors, k));
        if (k <= MOST_LISTED)
            INGOT_PUSH(b->session, some, k < MOST_LISTED ? ingot_entry_name(file->tensors, k) : "another");
    }
    ingot_fail(b, "%s has no entry '%s'%s", file->path, key,
               suggestion.best ? ingot_suggestion_text(b->session, &suggestion)
                               : ingot_format(b->session, "; 'key' may be %s",
                                              ingot_alternatives_text(b->session, some)));
}

/* The entries whose keys have 0, 1, ... in place of the `{}` at `hole`. */
static const ingot_value *read_numbered(loader *l, const weight_file *file, const source *from,
                                        const char *hole) {
    ingot_builder *b = l->e->b;
    const char *pattern = from->key->text;
    INGOT_LIST(const ingot_value *) items = {};
    for (;;) {
        const char *key =
            ingot_format(b->session, "%.*s%d%s", (int)(hole - pattern), pattern, items.count, hole + 2);
        int64_t entry = items.count ? ingot_find_entry(file->tensors, key) : require_entry(b, file, key);
        if (entry < 0) return ingot_list_value(b, items.count, items.items);
        INGOT_PUSH(b->session, items, read_entry(l, file, from, entry));
    }
}

/* ---- The section ---- */

static const weight_file *open_file(loader *l, const ingot_yaml *name) {
    ingot_builder *b = l->e->b;
    const char *path =
        name->text[0] == '/' ? name->text : ingot_format(b->session, "%s%s", l->directory, name->text);
    weight_file *file = ingot_lookup(&l->opened, path);
    if (file) return file;
    file = INGOT_NEW(b->session, weight_file, 1);
    file->path = path;
    if (has_extension(path, ".txt"))
        file->words = read_words(b, path);
    else
        file->tensors = ingot_open_tensor_file(&l->io, path);
    if (!file->words && !file->tensors) ingot_fail(b, "%s", l->io.error);
    ingot_define(b->session, &l->opened, path, file);
    INGOT_PUSH(b->session, l->file->files, path);
    return file;
}

static bool read_flag(ingot_evaluator *e, const ingot_yaml *yaml) {
    const ingot_value *flag = ingot_evaluate(e, &e->globals, ingot_read_expression(e, yaml));
    if (flag->kind != INGOT_VALUE_BOOL || flag->symbolic)
        ingot_fail_at(e->session, yaml->at, "'external' is true or false, but this is %s",
                      ingot_value_text(e->b, flag));
    return flag->integer;
}

static source read_source(ingot_evaluator *e, const ingot_yaml *yaml) {
    source from = {yaml};
    if (yaml->kind == INGOT_YAML_MAPPING) {
        ingot_yaml_allow_keys(e->session, yaml, "file key external");
        const ingot_yaml *external = ingot_yaml_get(yaml, "external");
        from = (source){ingot_yaml_get(yaml, "file"), ingot_yaml_get(yaml, "key"),
                        external && read_flag(e, external)};
        if (!from.file) ingot_fail_at(e->session, yaml->at, "a weight needs 'file'");
    }
    ingot_yaml_expect(e->session, from.file, INGOT_YAML_SCALAR, "a weight names its file");
    if (from.key)
        ingot_yaml_expect(e->session, from.key, INGOT_YAML_SCALAR,
                          "'key' names an entry, in quotes if it holds {}");
    return from;
}

static const ingot_value *read_weight(loader *l, const char *name, const ingot_yaml *yaml) {
    ingot_builder *b = l->e->b;
    source from = read_source(l->e, yaml);
    ingot_move_to(b->session, from.file->at);
    const weight_file *file = open_file(l, from.file);
    if (file->words && from.is_external) ingot_fail(b, "a vocabulary cannot be external");
    if (from.key) ingot_move_to(b->session, from.key->at);
    if (file->words || has_extension(file->path, ".npy")) {
        if (from.key) ingot_fail(b, "%s holds one tensor, so it takes no 'key'", file->path);
        return file->words ? file->words : read_entry(l, file, &from, 0);
    }
    const char *key = from.key ? from.key->text : name, *hole = strstr(key, "{}");
    return hole ? read_numbered(l, file, &from, hole)
                : read_entry(l, file, &from, require_entry(b, file, key));
}

void ingot_read_weights_section(ingot_evaluator *e, const ingot_yaml *weights, const char *graph_path,
                                const ingot_read_options *options, ingot_graph_file *file) {
    const char *slash = strrchr(graph_path, '/');
    loader *l = INGOT_NEW(e->session, loader, 1);
    l->e = e;
    l->file = file;
    l->directory = ingot_format(e->session, "%.*s", slash ? (int)(slash + 1 - graph_path) : 0, graph_path);
    ingot_on_release(e->session, release_io, &l->io);
    ingot_yaml_entries entries = ingot_yaml_mapping(e->session, weights, "'weights' maps names to files");
    for (int k = 0; k < entries.count; k++) {
        ingot_name name = ingot_parse_name(&e->library->parsing, entries.items[k].key, "a weight");
        e->session->at.node = name.text;
        const ingot_tensor *given = options->weights ? ingot_lookup(options->weights, name.text) : nullptr;
        const ingot_value *value =
            given ? constant_value(e->b, given) : read_weight(l, name.text, entries.items[k].value);
        e->session->at.node = nullptr;
        ingot_declare(e, &e->globals, name, "a weight", value);
        INGOT_PUSH(e->session, file->weights, (ingot_named_type){name.text, ingot_type_of(e->b, value)});
    }
}
