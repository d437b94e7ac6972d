/* Runs the programs that ops are written as; node.h gives their syntax. */
#include "frontend/onnx/node.h"
#include <string.h>

static const char name_characters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

/* Takes the name at *text, which may be empty. */
static const char *take_name(onnx_node *n, const char **text) {
    size_t length = strspn(*text, name_characters);
    *text += length;
    return onnx_format(n->s, "%.*s", (int)length, *text - length);
}

static bool take(const char **text, const char *prefix) {
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (matches) *text += strlen(prefix);
    return matches;
}

/* Takes the `$name` or `#name` at *text. */
static const char *take_argument(onnx_node *n, const char **text) {
    bool prefers_python = *(*text)++ == '#';
    const char *name = take_name(n, text);
    if (take(text, ".dtype")) return ingot_type_name(onnx_tensor(n, name)->dtype);
    const onnx_argument *argument = onnx_argument_of(n, name);
    if (!onnx_has(n, name) || !argument->value->text) onnx_fail(n, "'%s' must be a tensor", name);
    const onnx_value *value = argument->value;
    return value->bare && (prefers_python || argument->is_python) ? value->bare : value->text;
}

static const char *expand(onnx_node *n, const char *text) {
    ingot_words pieces = {};
    size_t size = 1;
    while (*text) {
        size_t length = strcspn(text, "$#");
        onnx_push(n, pieces, length ? onnx_format(n->s, "%.*s", (int)length, text) : take_argument(n, &text));
        size += strlen(pieces.items[pieces.count - 1]);
        text += length;
    }
    char *whole = INGOT_NEW(n->s->b->session, char, size), *end = whole;
    for (int k = 0; k < pieces.count; k++)
        end = stpcpy(end, pieces.items[k]);
    return whole;
}

/* The value, if the expression is only `$name`. */
static const onnx_value *alias(onnx_node *n, const char *expression) {
    if (!take(&expression, "$")) return nullptr;
    const char *name = take_name(n, &expression);
    return *expression ? nullptr : onnx_value_of(n, name);
}

static const onnx_value *let(onnx_node *n, const char *name, const char *expression) {
    const onnx_value *same = alias(n, expression);
    return same ? same : onnx_add_node(n->s, onnx_name(n, 0, name), expand(n, expression));
}

bool onnx_wants(const onnx_node *n, int output) {
    return (size_t)output < n->proto->n_output && *n->proto->output[output];
}

void onnx_give(onnx_node *n, const onnx_value *value) {
    onnx_push(n, n->outputs, value);
}

/* Whether this node defined the value, as a step. */
static bool is_step(onnx_node *n, const char *expression) {
    const onnx_argument *argument = onnx_argument_of(n, expression + 1);
    return argument->is_step && argument->value->formula;
}

static void give_output(onnx_node *n, const char *expression) {
    int output = n->outputs.count;
    if (!onnx_wants(n, output)) {
        onnx_give(n, nullptr);
        return;
    }
    const onnx_value *same = alias(n, expression);
    onnx_value *value = INGOT_NEW(n->s->b->session, onnx_value, 1);
    /* A last step takes the output's name, and the line under its own name is never printed. */
    if (same && !(n->proto->n_output == 1 && is_step(n, expression)))
        *value = *same;
    else
        value = onnx_add_node(n->s, onnx_name(n, output, n->is_channels_last ? "nhwc" : nullptr),
                              same ? same->formula : expand(n, expression));
    value->is_channels_last = n->is_channels_last && value->node && value->node->shape.rank == n->rank;
    onnx_give(n, value);
}

static void run_statement(onnx_node *n, const char *text) {
    while (take(&text, "if ")) {
        bool wanted = !take(&text, "not ");
        if (onnx_is_set(n, take_name(n, &text)) != wanted) return;
        take(&text, ": ");
    }
    const char *expression = text, *name = take_name(n, &expression);
    if (!take(&expression, " = ")) {
        give_output(n, text);
        return;
    }
    bool is_new = !alias(n, expression);
    onnx_set(n, name, let(n, name, expression));
    onnx_argument_of(n, name)->is_step = is_new;
}

void onnx_run(onnx_node *n, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *program = ingot_vformat(n->s->b->session, format, arguments);
    va_end(arguments);
    while (program) {
        const char *statement = strsep(&program, ";");
        run_statement(n, statement + strspn(statement, " "));
    }
}

const onnx_value *onnx_let(onnx_node *n, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *expression = ingot_vformat(n->s->b->session, format, arguments);
    va_end(arguments);
    return let(n, hint, expression);
}
