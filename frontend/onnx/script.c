/* Names, evaluates and prints the definitions of the graph file. */
#include "frontend/onnx/script.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
static const char word_characters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS;
enum { MAX_IDENTIFIER_LENGTH = 200 }; /* YAML bounds the length of a key */

typedef struct onnx_definition {
    ingot_callable callable; /* a function's, which also has `body`, `arguments` and `results` */
    onnx_script *script;
    const char *name;
    const char *text;        /* a node's formula, an input's type or a weight's file */
    const onnx_block *block; /* of an input, node or parameter; what has none is seen everywhere */
    const ingot_tensor *tensor;
    const onnx_block *body;
    ingot_words arguments, results;
    bool is_node, is_live;
} onnx_definition;

onnx_script *onnx_new_script(ingot_session *session) {
    onnx_script *s = INGOT_NEW(session, onnx_script, 1);
    s->b = ingot_new_builder(session);
    s->evaluator = ingot_new_evaluator(s->b);
    s->top = s->block = INGOT_NEW(session, onnx_block, 1);
    ingot_words keywords = ingot_split_words(session, "and or not if else lambda None newaxis tf");
    for (int k = 0; k < keywords.count; k++)
        onnx_reserve(s, keywords.items[k]);
    return s;
}

/* ---- Identifiers ---- */

bool onnx_reserve(onnx_script *s, const char *name) {
    size_t length = strspn(name, word_characters);
    if (name[length] || strchr(DIGITS, *name) || length > MAX_IDENTIFIER_LENGTH + 16 ||
        ingot_find_dtype(name) >= 0 || ingot_word_value(s->b, name) || ingot_lookup(&s->identifiers, name))
        return false;
    ingot_define(s->b->session, &s->identifiers, name, INGOT_NEW(s->b->session, int, 1));
    return true;
}

/* "/layer.0/Add_output_0" becomes "layer_0_Add". */
static char *tidy(onnx_script *s, const char *name) {
    static const char suffix[] = "_output_0";
    char *text = INGOT_NEW(s->b->session, char, MAX_IDENTIFIER_LENGTH + 2), *end = text;
    for (const char *c = name; *c && end < text + MAX_IDENTIFIER_LENGTH; c++) {
        if (*name == '/' && strncmp(c, suffix, sizeof suffix - 1) == 0) c += sizeof suffix - 1;
        if (!*c) break;
        if (end == text && strchr(DIGITS, *c)) *end++ = 'v';
        if (strchr(word_characters, *c))
            *end++ = *c;
        else if (end > text && end[-1] != '_' && c[1])
            *end++ = '_';
    }
    if (end == text) *end = 'v';
    return text;
}

const char *onnx_new_identifier(onnx_script *s, const char *name) {
    const char *stem = tidy(s, name);
    if (onnx_reserve(s, stem)) return stem;
    int *uses = ingot_lookup(&s->identifiers, stem), none = 0;
    if (!uses) uses = &none;
    for (;;) {
        const char *numbered = onnx_format(s, "%s_%d", stem, ++*uses);
        if (onnx_reserve(s, numbered)) return numbered;
    }
}

static bool is_defined(const onnx_script *s, const char *identifier) {
    return ingot_lookup(&s->definitions, identifier) != nullptr;
}

/* ---- Definitions ---- */

static const ingot_value *evaluate(onnx_script *s, const char *text) {
    ingot_yaml scalar = ingot_yaml_text(text, (ingot_location){});
    return ingot_evaluate(s->evaluator, &s->evaluator->graph,
                          ingot_parse_expression(&s->evaluator->library->parsing, &scalar));
}

static void assign(onnx_script *s, const char *name, const ingot_value *value) {
    ingot_evaluator *e = s->evaluator;
    ingot_environment *scope = value->kind == INGOT_VALUE_CALLABLE ? &e->functions : &e->graph;
    ingot_binding *binding = ingot_lookup(&scope->bindings, name);
    if (!binding) binding = ingot_declare(e, scope, (ingot_name){name}, "a node", nullptr);
    binding->value = value;
}

static onnx_definition *define(onnx_script *s, onnx_definition definition, const ingot_value *value) {
    ingot_session *session = s->b->session;
    onnx_definition *kept = INGOT_NEW(session, onnx_definition, 1);
    *kept = definition;
    ingot_define(session, &s->definitions, kept->name, kept);
    if (value) assign(s, kept->name, value);
    return kept;
}

static onnx_value *new_value(onnx_script *s, const char *text, const ingot_value *result) {
    onnx_value *value = INGOT_NEW(s->b->session, onnx_value, 1);
    *value =
        (onnx_value){.text = text, .node = result->kind == INGOT_VALUE_TENSOR ? result->tensor : nullptr};
    return value;
}

/* A dim that no formula spells can still be read from the first tensor that has it. */
static onnx_value *named_value(onnx_script *s, const char *identifier, const ingot_value *result) {
    onnx_value *value = new_value(s, identifier, result);
    for (int k = 0; value->node && k < value->node->shape.rank; k++)
        if (!onnx_number_text(s, value->node->shape.dims[k]))
            ingot_table_put(s->b->session, &s->block->dims, value->node->shape.dims[k],
                            onnx_format(s, "%s.shape[%d]", identifier, k));
    return value;
}

ingot_expr *onnx_add_dim(onnx_script *s, const char *identifier) {
    ingot_expr *dim = ingot_symbol(s->b, identifier);
    if (!identifier) return dim;
    define(s, (onnx_definition){.name = identifier}, ingot_number_value(s->b, dim));
    ingot_table_put(s->b->session, &s->top->dims, dim, identifier);
    return dim;
}

onnx_value *onnx_add_input(onnx_script *s, const char *identifier, ingot_type dtype,
                           const ingot_shape *shape) {
    ingot_words dims = {};
    for (int k = 0; k < shape->rank; k++) {
        const char *text = onnx_number_text(s, shape->dims[k]);
        INGOT_PUSH(s->b->session, dims, text ? text : "?");
    }
    const char *type = onnx_format(s, "%s%s", ingot_type_name(dtype), onnx_list(s, dims));
    const ingot_value *value =
        ingot_tensor_value(s->b, ingot_add_input(s->b, identifier, dtype, shape->rank, shape->dims));
    INGOT_PUSH(s->b->session, s->inputs,
               define(s, (onnx_definition){.name = identifier, .text = type, .block = s->top}, value));
    return named_value(s, identifier, value);
}

static onnx_value *add_definition(onnx_script *s, const char *identifier, const char *formula,
                                  const ingot_value *result) {
    INGOT_PUSH(
        s->b->session, s->block->nodes,
        define(s, (onnx_definition){.name = identifier, .text = formula, .block = s->block, .is_node = true},
               result));
    onnx_value *value = named_value(s, identifier, result);
    value->formula = formula;
    return value;
}

onnx_value *onnx_add_constant(onnx_script *s, const char *identifier, const ingot_tensor *tensor) {
    ingot_node *node = ingot_constant(s->b, tensor->dtype, tensor->rank, tensor->shape, tensor->data);
    const ingot_value *value = ingot_tensor_value(s->b, node);
    onnx_value *literal = onnx_literal(s, node);
    if (literal && tensor->dtype == INGOT_STRING && tensor->rank > 0) /* no weight file holds strings */
        return add_definition(s, identifier, literal->text, value);
    if (literal) return literal;
    ingot_tensor *kept = INGOT_NEW(s->b->session, ingot_tensor, 1);
    *kept = *tensor;
    INGOT_PUSH(s->b->session, s->weights,
               define(s, (onnx_definition){.name = identifier, .tensor = kept}, value));
    return new_value(s, identifier, value);
}

static onnx_value *fold(onnx_script *s, const ingot_value *result) {
    bool is_number = result->kind == INGOT_VALUE_TENSOR && result->tensor->dtype != INGOT_STRING;
    return is_number ? onnx_literal(s, result->tensor) : nullptr;
}

onnx_value *onnx_add_node(onnx_script *s, const char *identifier, const char *formula) {
    const ingot_value *result = evaluate(s, formula);
    onnx_value *literal = fold(s, result);
    return literal ? literal : add_definition(s, identifier, formula, result);
}

onnx_value *onnx_inline(onnx_script *s, const char *text) {
    const ingot_value *result = evaluate(s, text);
    onnx_value *literal = fold(s, result);
    return literal ? literal : new_value(s, text, result);
}

/* ---- What is used ---- */

/* Appends what `text` names. A word may also be an op, a keyword or an attribute. */
static void find_uses(onnx_script *s, const char *text, onnx_definitions *uses) {
    for (const char *c = text; *c;) {
        size_t length = strspn(c, word_characters);
        if (length == 0) {
            c = *c == '"' ? strchr(c + 1, '"') + 1 : c + 1;
            continue;
        }
        onnx_definition *used = ingot_lookup(&s->definitions, onnx_format(s, "%.*s", (int)length, c));
        bool is_attribute = c > text && c[-1] == '.';
        c += length;
        if (used && !is_attribute && *c != '=' && *c != '"' && (*c == '(') == (used->body != nullptr))
            INGOT_PUSH(s->b->session, *uses, used);
    }
}

/* Marks what `text` needs in the current block, and returns the tensors that it needs from outside. */
static ingot_words mark_live(onnx_script *s, const char *text) {
    ingot_session *session = s->b->session;
    onnx_definitions uses = {};
    ingot_table seen = {};
    ingot_words outside = {};
    find_uses(s, text, &uses);
    for (int k = 0; k < uses.count; k++) {
        onnx_definition *used = uses.items[k];
        if (ingot_table_get(&seen, used)) continue;
        ingot_table_put(session, &seen, used, used);
        if (used->block == s->block || !used->block) used->is_live = true;
        if (used->block == s->block && used->is_node) find_uses(s, used->text, &uses);
        bool is_around = false; /* a lambda's parameters belong to a block inside */
        for (const onnx_block *outer = s->block->parent; outer; outer = outer->parent)
            is_around |= outer == used->block;
        if (is_around) INGOT_PUSH(session, outside, used->name);
    }
    return outside;
}

/* A node of this block that has the value, even if it is a literal. */
static const char *copy_as_node(onnx_script *s, const char *identifier, const onnx_value *value) {
    return add_definition(s, identifier, value->text, evaluate(s, value->text))->text;
}

void onnx_add_output(onnx_script *s, const char *identifier, const onnx_value *value) {
    if (!is_defined(s, identifier)) copy_as_node(s, identifier, value);
    INGOT_PUSH(s->b->session, s->outputs, identifier);
}

/* ---- Functions ---- */

void onnx_begin_function(onnx_script *s) {
    onnx_block *block = INGOT_NEW(s->b->session, onnx_block, 1);
    block->parent = s->block;
    s->block = block;
}

onnx_value *onnx_add_parameter(onnx_script *s, const char *name, ingot_node *node) {
    const ingot_value *value = ingot_tensor_value(s->b, node);
    name = onnx_new_identifier(s, name);
    define(s, (onnx_definition){.name = name, .block = s->block}, value);
    return named_value(s, name, value);
}

/* No two names clash, so a call needs no scope of its own. */
static const ingot_value *call_function(const ingot_callable *self, int count,
                                        const ingot_argument *arguments) {
    const onnx_definition *function = (const onnx_definition *)self;
    onnx_script *s = function->script;
    for (int k = 0; k < count; k++)
        assign(s, function->arguments.items[k], arguments[k].value);
    for (int k = 0; k < function->body->nodes.count; k++) {
        const onnx_definition *node = function->body->nodes.items[k];
        if (node->is_live) assign(s, node->name, evaluate(s, node->text));
    }
    return evaluate(s, onnx_format(s, "(%s)", onnx_join(s, function->results)));
}

const char *onnx_end_function(onnx_script *s, const char *name, onnx_values parameters, onnx_values results) {
    ingot_session *session = s->b->session;
    onnx_definition function = {{.call = call_function}, s, onnx_new_identifier(s, name), .body = s->block};
    function.callable.name = function.name;
    ingot_table listed = {};
    for (int k = 0; k < results.count; k++) {
        const onnx_value *result = results.items[k];
        const onnx_definition *node = ingot_lookup(&s->definitions, result->text);
        bool can_be_listed = node && node->block == s->block && !ingot_table_get(&listed, node);
        if (can_be_listed) ingot_table_put(session, &listed, node, node);
        INGOT_PUSH(session, function.results,
                   can_be_listed ? node->name : copy_as_node(s, onnx_new_identifier(s, "result"), result));
    }
    for (int k = 0; k < parameters.count; k++)
        INGOT_PUSH(session, function.arguments, parameters.items[k]->text);
    const char *head = onnx_join(s, function.arguments);
    ingot_words outside = mark_live(s, onnx_join(s, function.results));
    for (int k = 0; k < outside.count; k++)
        INGOT_PUSH(session, function.arguments, outside.items[k]);
    s->block = s->block->parent;

    onnx_definition *kept = define(s, function, nullptr);
    assign(s, kept->name, ingot_callable_value(s->b, &kept->callable));
    INGOT_PUSH(session, s->functions, kept);
    return onnx_format(s, "lambda%s%s: %s(%s)", *head ? " " : "", head, kept->name,
                       onnx_join(s, kept->arguments));
}

/* ---- Printing ---- */

static void print_scalar(FILE *out, const char *text) {
    if (strchr(word_characters, *text) && !strstr(text, ": ") && !strchr(text, '#') && !strchr(text, '\'')) {
        fprintf(out, "%s\n", text);
        return;
    }
    fputc('\'', out);
    for (; *text; text++)
        fprintf(out, *text == '\'' ? "'%c" : "%c", *text);
    fputs("'\n", out);
}

static void print_section(FILE *out, int indent, const char *title, onnx_definitions definitions) {
    for (int k = 0; k < definitions.count; k++) {
        const onnx_definition *d = definitions.items[k];
        if (!d->is_live) continue;
        if (title) fprintf(out, "%*s%s:\n", indent, "", title);
        title = nullptr;
        fprintf(out, "%*s%s:%c", indent + 2, "", d->name, d->body ? '\n' : ' ');
        if (!d->body) {
            print_scalar(out, d->text);
            continue;
        }
        fprintf(out, "    args: %s\n", onnx_list(d->script, d->arguments));
        print_section(out, 4, "nodes", d->body->nodes);
        fprintf(out, "    outputs: %s\n", onnx_list(d->script, d->results));
    }
}

typedef struct buffer {
    FILE *stream;
    char *text;
    size_t size;
} buffer;

static void release_buffer(void *argument) {
    buffer *b = argument;
    fclose(b->stream);
    free(b->text);
}

ingot_import onnx_finish_script(onnx_script *s, const char *model_name, const char *weight_file) {
    ingot_session *session = s->b->session;
    ingot_import import = {};
    mark_live(s, onnx_join(s, s->outputs));
    for (int k = 0; k < s->inputs.count; k++)
        s->inputs.items[k]->is_live = true;
    for (int k = 0; k < s->weights.count; k++) {
        onnx_definition *weight = s->weights.items[k];
        if (!weight->is_live) continue;
        weight->text = weight_file;
        INGOT_PUSH(session, import.weights, *weight->tensor);
        INGOT_PUSH(session, import.weight_types, (ingot_tensor_type){.name = weight->name});
    }

    buffer *out = INGOT_NEW(session, buffer, 1);
    out->stream = open_memstream(&out->text, &out->size);
    if (!out->stream) ingot_session_fail(session, "out of memory");
    ingot_on_release(session, release_buffer, out);
    fprintf(out->stream, "name: %s\n", tidy(s, model_name));
    print_section(out->stream, 0, "inputs", s->inputs);
    print_section(out->stream, 0, "weights", s->weights);
    print_section(out->stream, 0, "functions", s->functions);
    print_section(out->stream, 0, "nodes", s->top->nodes);
    fprintf(out->stream, "outputs: %s\n", onnx_list(s, s->outputs));
    if (fflush(out->stream) != 0) ingot_session_fail(session, "out of memory");
    import.text = out->text;
    return import;
}
