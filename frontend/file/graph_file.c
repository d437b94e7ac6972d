/* Reads a graph file's sections in the order in which they depend on each other. */
#include "frontend/evaluator/operate.h"
#include "frontend/evaluator/order.h"
#include "frontend/file/nodes.h"
#include "frontend/file/sections.h"
#include <ctype.h>
#include <string.h>

const char *ingot_type_of(ingot_builder *b, const ingot_value *value) {
    enum { MOST_SHOWN = 8 };
    if (value->kind != INGOT_VALUE_LIST || !value->count || value->items[0]->kind != INGOT_VALUE_TENSOR)
        return ingot_value_text(b, value);
    ingot_words types = {};
    for (int k = 0; k < value->count && k < MOST_SHOWN; k++)
        INGOT_PUSH(b->session, types, ingot_value_text(b, value->items[k]));
    if (value->count > MOST_SHOWN)
        INGOT_PUSH(b->session, types, ingot_format(b->session, "and %d more", value->count - MOST_SHOWN));
    return ingot_format(b->session, "(%s)", ingot_join_words(b->session, types, ", "));
}

/* ---- The model's name ---- */

static bool fits_identifier(char c, bool is_first) {
    return c == '_' || (isascii(c) && (is_first ? isalpha(c) : isalnum(c)));
}

static const char *read_name(ingot_session *session, const ingot_yaml *yaml, const char *path) {
    if (yaml) {
        ingot_yaml_expect(session, yaml, INGOT_YAML_SCALAR, "'name' is the prefix of the C symbols");
        for (int k = 0; k == 0 || k < yaml->length; k++)
            if (!fits_identifier(yaml->text[k], k == 0))
                ingot_fail_at(session, yaml->at,
                              "the name '%s' prefixes C symbols, so it is made of ASCII letters, digits and "
                              "'_', and starts with no digit",
                              yaml->text);
        return yaml->text;
    }
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path, *dot = strrchr(stem, '.');
    char *name = ingot_format(session, "%s%.*s", fits_identifier(*stem, true) ? "" : "model_",
                              (int)(dot ? (size_t)(dot - stem) : strlen(stem)), stem);
    for (char *c = name; *c; c++)
        if (!fits_identifier(*c, false)) *c = '_';
    return name;
}

/* ---- Params ---- */

static void override_param(ingot_evaluator *e, ingot_definitions params, const char *define) {
    int length = (int)strcspn(define, "=");
    if (!define[length]) ingot_fail(e->b, "-D %s: expected NAME=VALUE", define);
    ingot_suggestion suggestion = {.wanted = ingot_format(e->session, "%.*s", length, define)};
    for (int k = 0; k < params.count; k++) {
        ingot_suggest(&suggestion, params.items[k].label);
        if (strcmp(params.items[k].label, suggestion.wanted) != 0) continue;
        ingot_source *source = INGOT_NEW(e->session, ingot_source, 1);
        *source = (ingot_source){"-D", ingot_format(e->session, "%s", define)};
        ingot_yaml value =
            ingot_yaml_text(source->text + length + 1, (ingot_location){source, 1, length + 2});
        params.items[k].syntax = ingot_parse_expression(&e->library->parsing, &value);
        return;
    }
    ingot_fail(e->b, "-D %s: the graph has no param '%s'%s", define, suggestion.wanted,
               ingot_suggestion_text(e->session, &suggestion));
}

static void read_params(ingot_evaluator *e, const ingot_yaml *section, const ingot_read_options *options) {
    ingot_location whole_file = e->session->at;
    ingot_definitions params = ingot_read_nodes(e, section, "'params' maps names to values");
    for (int k = 0; k < options->define_count; k++) {
        e->session->at = section ? section->at : whole_file;
        override_param(e, params, options->defines[k]);
    }
    ingot_declare_nodes(e, &e->globals, params, "a param");
    ingot_evaluate_nodes(e, &e->globals, ingot_take_nodes(ingot_new_order(e, params), nullptr));
}

/* ---- Checks and outputs ---- */

/* The condition's text on one line, with nothing that a check's message takes for a hole. */
static const char *quoted_condition(ingot_session *session, const ingot_yaml *yaml) {
    if (yaml->kind != INGOT_YAML_SCALAR) return ingot_format(session, "on line %d", yaml->at.line);
    char *text = INGOT_NEW(session, char, 2 * (size_t)yaml->length + 1), *out = text;
    for (const char *c = yaml->text + strspn(yaml->text, " \n"); *c; c++) {
        if (*c != '\n') *out++ = *c;
        if (*c == '{' && c[1] == '}') *out++ = ' ';
        if (*c != '\n') continue;
        c += strspn(c + 1, " \n");
        if (c[1]) *out++ = ' ';
    }
    return ingot_format(session, "'%s'", text);
}

static void read_check(ingot_evaluator *e, ingot_order *order, const ingot_yaml *yaml) {
    ingot_builder *b = e->b;
    const ingot_syntax *syntax = ingot_read_expression(e, yaml);
    ingot_evaluate_nodes(e, &e->graph, ingot_take_nodes(order, syntax));
    const ingot_value *value = ingot_evaluate(e, &e->graph, syntax);
    ingot_move_to(e->session, yaml->at);
    bool is_tensor = value->kind == INGOT_VALUE_TENSOR;
    if (is_tensor ? value->tensor->dtype != INGOT_BOOL : value->kind != INGOT_VALUE_BOOL)
        ingot_fail(b, "a check is a condition, but this is %s", ingot_value_text(b, value));
    const ingot_shape *domain = is_tensor ? &value->tensor->shape : nullptr;
    ingot_expr *holds = is_tensor ? ingot_load(b, value->tensor, domain->at) : ingot_truth(b, value);
    ingot_require(b, domain, holds,
                  ingot_format(e->session, "the check %s failed", quoted_condition(e->session, yaml)), 0,
                  nullptr);
}

static void read_output(ingot_evaluator *e, ingot_order *order, const ingot_yaml *yaml,
                        ingot_environment *outputs) {
    ingot_yaml_expect(e->session, yaml, INGOT_YAML_SCALAR, "an output names a node or an input");
    ingot_name name = ingot_parse_name(&e->library->parsing, yaml, "an output");
    const ingot_binding *binding = ingot_binding_of(&e->graph, name.text);
    if (!binding)
        ingot_fail_at(e->session, name.at, "the output '%s' names no node or input%s", name.text,
                      ingot_suggest_binding(e, &e->graph, name.text));
    ingot_declare(e, outputs, name, "an output", nullptr);
    ingot_evaluate_nodes(e, &e->graph,
                         ingot_take_nodes(order, ingot_parse_expression(&e->library->parsing, yaml)));

    const ingot_value *value = binding->value;
    ingot_move_to(e->session, name.at);
    if (value->kind == INGOT_VALUE_LIST && value->fields)
        ingot_fail(e->b, "the output '%s' is several results; give each a name, as in '%s, ...: ...'",
                   name.text, value->fields[0]);
    e->session->at.node = name.text;
    ingot_add_output(e->b, name.text, ingot_to_tensor(e->b, value, INGOT_NO_DTYPE));
    e->session->at.node = nullptr;
}

/* Checks come first, so that a call reports them before any fault that they were written to prevent. */
static void read_nodes(ingot_evaluator *e, const ingot_yaml *root, ingot_graph_file *file) {
    ingot_definitions nodes =
        ingot_read_nodes(e, ingot_yaml_get(root, "nodes"), "'nodes' maps names to nodes");
    ingot_declare_nodes(e, &e->graph, nodes, "a node");
    ingot_order *order = ingot_new_order(e, nodes);
    ingot_yaml_items checks = ingot_yaml_list(e->session, ingot_yaml_get(root, "checks"));
    for (int k = 0; k < checks.count; k++)
        read_check(e, order, checks.items[k]);

    const ingot_yaml *section = ingot_yaml_get(root, "outputs");
    ingot_yaml_items outputs = ingot_yaml_list(e->session, section);
    if (!outputs.count)
        ingot_fail_at(e->session, (section ? section : root)->at,
                      "the graph has no outputs; name them, as in 'outputs: [y]'");
    ingot_environment declared = {};
    for (int k = 0; k < outputs.count; k++)
        read_output(e, order, outputs.items[k], &declared);
    ingot_check_nodes(e, &e->graph, ingot_take_nodes(order, nullptr));

    for (int k = 0; k < nodes.count; k++)
        for (int n = 0; n < nodes.items[k].names.count; n++) {
            const ingot_binding *node = ingot_binding_of(&e->graph, nodes.items[k].names.items[n].text);
            INGOT_PUSH(e->session, file->nodes,
                       (ingot_named_type){node->name.text, ingot_type_of(e->b, node->value)});
        }
}

/* ---- The file ---- */

static const ingot_yaml *read_document(ingot_session *session, const char *path,
                                       const ingot_read_options *options) {
    ingot_string text = {options->text, (int64_t)options->text_bytes};
    if (text.bytes && text.length > INGOT_MAX_FILE_BYTES)
        ingot_session_fail(session, "%s is larger than the limit of %d MiB", path,
                           INGOT_MAX_FILE_BYTES >> 20);
    if (text.bytes)
        text.bytes =
            memcpy(INGOT_NEW(session, char, options->text_bytes + 1), text.bytes, options->text_bytes);
    else
        text = ingot_read_file(session, path, INGOT_MAX_FILE_BYTES);
    ingot_source *source = INGOT_NEW(session, ingot_source, 1);
    source->path = path;
    session->at = (ingot_location){source, 1, 1};
    const ingot_yaml *root = ingot_parse_yaml(session, path, text.bytes, (size_t)text.length);
    if (!root) ingot_session_fail(session, "the file is empty; a graph has 'inputs', 'nodes' and 'outputs'");
    ingot_yaml_expect(session, root, INGOT_YAML_MAPPING,
                      "a graph file is a mapping with 'inputs', 'nodes' and 'outputs'");
    ingot_yaml_allow_keys(session, root, "name params dims inputs weights functions nodes checks outputs");
    return root;
}

ingot_graph_file *ingot_read_graph(ingot_session *session, const char *path,
                                   const ingot_read_options *options) {
    static const ingot_read_options defaults;
    if (!options) options = &defaults;
    path = ingot_format(session, "%s", path);
    session->at = (ingot_location){};
    const ingot_yaml *root = read_document(session, path, options);
    ingot_graph_file *file = INGOT_NEW(session, ingot_graph_file, 1);
    if (!options->text) INGOT_PUSH(session, file->files, path);
    file->graph = ingot_new_builder(session);
    file->graph->name = read_name(session, ingot_yaml_get(root, "name"), path);
    file->graph->most = (struct ingot_build_limits){.exprs = INGOT_MAX_SCALARS,
                                                    .nodes = INGOT_MAX_PRIMITIVES,
                                                    .work = INGOT_MAX_SCALAR_WORK,
                                                    .depth = INGOT_MAX_SCALAR_DEPTH};

    ingot_evaluator *e = ingot_new_evaluator(file->graph);
    ingot_read_functions(e, ingot_yaml_get(root, "functions"));
    read_params(e, ingot_yaml_get(root, "params"), options);
    ingot_read_inputs_section(e, ingot_yaml_get(root, "inputs"), ingot_yaml_get(root, "dims"), file);
    ingot_read_weights_section(e, ingot_yaml_get(root, "weights"), path, options, file);
    read_nodes(e, root, file);
    file->graph->most = (struct ingot_build_limits){};
    for (int k = 0; k < e->library->called.count; k++)
        INGOT_PUSH(session, file->ops, e->library->called.items[k]);
    session->at = (ingot_location){root->at.source};
    return file;
}
