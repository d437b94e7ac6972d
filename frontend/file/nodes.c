/* Reads mapping nodes, lists and functions. The parser reads the expressions inside them. */
#include "frontend/file/nodes.h"
#include "frontend/evaluator/order.h"
#include <string.h>

/* ---- Text that is given to a parameter ---- */

/* A number, bool or None as written, perhaps with signs and an imaginary part. */
static bool is_plain_constant(ingot_builder *b, const ingot_syntax *syntax, bool allows_sum) {
    const ingot_item *first = syntax->items.items;
    switch (syntax->kind) {
    case INGOT_SYNTAX_LITERAL: return ingot_is_number(syntax->value) || syntax->value == &ingot_none;
    case INGOT_SYNTAX_NAME: return ingot_word_value(b, syntax->name);
    case INGOT_SYNTAX_UNARY:
        return (first->op == INGOT_OPERATOR_MINUS || first->op == INGOT_OPERATOR_PLUS) &&
               is_plain_constant(b, first->syntax, false);
    case INGOT_SYNTAX_CHAIN:
        return allows_sum && syntax->items.count == 1 &&
               ingot_operators[first->op].precedence == INGOT_BINDS_SUM &&
               is_plain_constant(b, syntax->base, false) && first->syntax->value &&
               first->syntax->value->kind == INGOT_VALUE_COMPLEX;
    default: return false;
    }
}

typedef struct attempt {
    ingot_library *library;
    const ingot_yaml *scalar;
    const ingot_syntax *syntax;
} attempt;

static void try_to_parse(void *argument) {
    attempt *a = argument;
    a->syntax = ingot_parse_expression(&a->library->parsing, a->scalar);
}

/* The constant that a scalar spells in place of text, or null. It may be a string in Python's quotes. */
static const ingot_syntax *spelled_constant(ingot_evaluator *e, const ingot_yaml *scalar,
                                            bool allows_numbers) {
    attempt a = {e->library, scalar};
    if (!ingot_try(e->session, try_to_parse, &a)) {
        if (e->library->parsing.tokens > INGOT_MAX_TOKENS) ingot_fail(e->b, "%s", e->session->error);
        return nullptr;
    }
    if (a.syntax->value && a.syntax->value->kind == INGOT_VALUE_TEXT) return a.syntax;
    return allows_numbers && scalar->is_plain && is_plain_constant(e->b, a.syntax, true) ? a.syntax : nullptr;
}

/* ---- Expressions ---- */

static const ingot_syntax *read_argument(ingot_evaluator *e, const ingot_yaml *yaml,
                                         ingot_parameter_kind kind, bool is_positional);

static const ingot_syntax *read_list(ingot_evaluator *e, const ingot_yaml *yaml, ingot_parameter_kind kind) {
    ingot_syntax *list = ingot_new_syntax(e->session, INGOT_SYNTAX_LIST, yaml->at);
    INGOT_RESERVE(e->session, list->items, yaml->entries.count);
    for (int k = 0; k < yaml->entries.count; k++) {
        const ingot_yaml *item = yaml->entries.items[k].value;
        INGOT_PUSH(e->session, list->items, (ingot_item){read_argument(e, item, kind, false), item->at});
    }
    return list;
}

static void add_argument(ingot_evaluator *e, ingot_syntax *call, const ingot_yaml *key,
                         const ingot_yaml *value) {
    const char *path = call->base->path, *keyword = key ? key->text : nullptr;
    const ingot_op *op = ingot_binding_of(&e->functions, path) ? nullptr : ingot_find_op(e->library, path);
    const ingot_parameter *parameter =
        op ? ingot_op_parameter(e->library, op, keyword, call->items.count) : nullptr;
    ingot_parameter_kind kind = parameter ? parameter->kind : INGOT_TAKES_VALUE;
    /* The call refuses an unknown keyword, whatever it holds. */
    if (op && key && !parameter) kind = INGOT_TAKES_TEXT;
    INGOT_PUSH(e->session, call->items,
               (ingot_item){read_argument(e, value, kind, !key), key ? key->at : value->at, keyword});
}

static const ingot_syntax *read_call(ingot_evaluator *e, const ingot_yaml *mapping) {
    const ingot_yaml *op = ingot_yaml_get(mapping, "op"), *inputs = ingot_yaml_get(mapping, "inputs");
    if (!op)
        ingot_fail_at(
            e->session, mapping->at,
            "a mapping node needs 'op'; if this is an expression that holds ': ', put it in quotes");
    ingot_yaml_expect(e->session, op, INGOT_YAML_SCALAR, "'op' names an op or a function");
    ingot_syntax *call = ingot_new_syntax(e->session, INGOT_SYNTAX_CALL, op->at);
    call->base = ingot_parse_expression(&e->library->parsing, op);
    if (!call->base->path)
        ingot_fail_at(e->session, op->at, "'op' names an op or a function, but this is an expression");
    ingot_yaml_items positional = ingot_yaml_list(e->session, inputs);
    for (int k = 0; k < positional.count; k++)
        add_argument(e, call, nullptr, positional.items[k]);
    for (int k = 0; k < mapping->entries.count; k++) {
        ingot_yaml_entry entry = mapping->entries.items[k];
        if (strcmp(entry.key->text, "op") != 0 && strcmp(entry.key->text, "inputs") != 0)
            add_argument(e, call, entry.key, entry.value);
    }
    return call;
}

static const ingot_syntax *read_argument(ingot_evaluator *e, const ingot_yaml *yaml,
                                         ingot_parameter_kind kind, bool is_positional) {
    bool takes_text = kind == INGOT_TAKES_TEXT || kind == INGOT_TAKES_LITERAL;
    if (yaml->kind == INGOT_YAML_MAPPING) return read_call(e, yaml);
    if (yaml->kind == INGOT_YAML_SEQUENCE) return read_list(e, yaml, takes_text ? INGOT_TAKES_LITERAL : kind);
    if (ingot_yaml_is_null(yaml)) return ingot_new_literal(e->session, &ingot_none, yaml->at);
    if (!takes_text) return ingot_parse_expression(&e->library->parsing, yaml);
    const ingot_syntax *constant = nullptr;
    if (kind == INGOT_TAKES_LITERAL || is_positional)
        constant = spelled_constant(e, yaml, kind == INGOT_TAKES_LITERAL);
    return constant
               ? constant
               : ingot_new_literal(e->session, ingot_text_value(e->b, yaml->text, yaml->length), yaml->at);
}

const ingot_syntax *ingot_read_expression(ingot_evaluator *e, const ingot_yaml *yaml) {
    return read_argument(e, yaml, INGOT_TAKES_VALUE, false);
}

ingot_definitions ingot_read_nodes(ingot_evaluator *e, const ingot_yaml *section, const char *what) {
    ingot_definitions nodes = {};
    ingot_yaml_entries entries = ingot_yaml_mapping(e->session, section, what);
    for (int k = 0; k < entries.count; k++) {
        const ingot_yaml *key = entries.items[k].key, *value = entries.items[k].value;
        ingot_definition node = ingot_parse_key(&e->library->parsing, key);
        if (value->is_plain && !value->length)
            ingot_fail_at(e->session, key->at, "'%s' has no value", key->text);
        e->session->at.node = node.label;
        node.syntax = ingot_read_expression(e, value);
        e->session->at.node = nullptr;
        INGOT_PUSH(e->session, nodes, node);
    }
    return nodes;
}

/* ---- Functions ---- */

/* One output is the result; several make a tuple, which has their names as fields. */
static const ingot_syntax *read_result(ingot_evaluator *e, const ingot_yaml *function) {
    ingot_yaml_items outputs = ingot_yaml_list(e->session, ingot_yaml_get(function, "outputs"));
    if (!outputs.count) ingot_fail_at(e->session, function->at, "a function needs 'outputs'");
    if (outputs.count == 1) return ingot_read_expression(e, outputs.items[0]);
    ingot_syntax *tuple = ingot_new_syntax(e->session, INGOT_SYNTAX_TUPLE, outputs.items[0]->at);
    const char **fields = INGOT_NEW(e->session, const char *, (size_t)outputs.count);
    tuple->fields = fields;
    for (int k = 0; k < outputs.count; k++) {
        const ingot_syntax *output = ingot_read_expression(e, outputs.items[k]);
        INGOT_PUSH(e->session, tuple->items, (ingot_item){output, output->at});
        fields[k] = output->name;
        if (output->kind != INGOT_SYNTAX_NAME) tuple->fields = nullptr;
    }
    return tuple;
}

static void read_function(ingot_evaluator *e, const ingot_yaml *yaml, ingot_procedure *function) {
    ingot_yaml_expect(e->session, yaml, INGOT_YAML_MAPPING,
                      "a function is a mapping of 'args', 'nodes' and 'outputs'");
    ingot_yaml_allow_keys(e->session, yaml, "args nodes outputs");
    ingot_yaml_items args = ingot_yaml_list(e->session, ingot_yaml_get(yaml, "args"));
    for (int k = 0; k < args.count; k++) {
        ingot_yaml_expect(e->session, args.items[k], INGOT_YAML_SCALAR,
                          "an argument is a name, or name=default");
        ingot_parse_parameters(&e->library->parsing, args.items[k], &function->parameters);
    }
    ingot_definitions nodes =
        ingot_read_nodes(e, ingot_yaml_get(yaml, "nodes"), "'nodes' maps names to nodes");
    function->result = read_result(e, yaml);

    ingot_environment names = {}; /* so that a clash is found in the file's order, called or not */
    for (int k = 0; k < function->parameters.count; k++)
        ingot_declare(e, &names, function->parameters.items[k].name, "an argument", nullptr);
    ingot_declare_nodes(e, &names, nodes, "a node");
    ingot_order *order = ingot_new_order(e, nodes);
    function->nodes = ingot_take_nodes(order, function->result);
    function->unused = ingot_take_nodes(order, nullptr);
}

void ingot_read_functions(ingot_evaluator *e, const ingot_yaml *section) {
    ingot_yaml_entries entries =
        ingot_yaml_mapping(e->session, section, "'functions' maps names to functions");
    ingot_procedure *functions = INGOT_NEW(e->session, ingot_procedure, (size_t)entries.count);
    for (int k = 0; k < entries.count; k++) {
        ingot_name name = ingot_parse_name(&e->library->parsing, entries.items[k].key, "a function");
        functions[k].name = name.text;
        ingot_declare(e, &e->functions, name, "a function",
                      ingot_procedure_value(e, &e->globals, &functions[k]));
    }
    for (int k = 0; k < entries.count; k++)
        read_function(e, entries.items[k].value, &functions[k]);
}
