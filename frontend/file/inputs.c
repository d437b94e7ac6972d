/* The inputs' types, and the dims that they name. */
#include "frontend/file/sections.h"
#include <inttypes.h>
#include <string.h>

static int64_t read_size(ingot_evaluator *e, const ingot_syntax *syntax) {
    const ingot_value *size = ingot_evaluate(e, &e->globals, syntax);
    if (size->kind != INGOT_VALUE_INT || size->symbolic)
        ingot_fail_at(e->session, syntax->at, "a size here is a fixed integer, but this is %s",
                      ingot_value_text(e->b, size));
    if (size->integer < 0 || size->integer > INGOT_MAX_SIZE)
        ingot_fail_at(e->session, syntax->at, "a size lies from 0 to 2^48, but this is %s%s",
                      ingot_value_text(e->b, size),
                      size->integer == -1 ? "; write ? or a name for one that is known only at run time"
                                          : "");
    return (int64_t)size->integer;
}

/* ---- Bounds ---- */

typedef struct bounds {
    int64_t min, max;
} bounds;

/* The bytes [from, to) of a scalar as a size, or `otherwise` if they are blank. */
static int64_t read_bound(ingot_evaluator *e, const ingot_yaml *scalar, int from, int to, int64_t otherwise) {
    ingot_yaml part = *scalar;
    part.text = ingot_format(e->session, "%.*s", to - from, scalar->text + from);
    part.length = to - from;
    part.start.raw = nullptr;
    if (!part.text[strspn(part.text, " ")]) return otherwise;
    return read_size(e, ingot_parse_expression(&e->library->parsing, &part));
}

/* "1..64", "1..", "..64" or "8". */
static bounds read_bounds(ingot_evaluator *e, const ingot_yaml *yaml) {
    ingot_yaml_expect(e->session, yaml, INGOT_YAML_SCALAR, "a dim's bounds are written 1..64");
    const char *dots = strstr(yaml->text, "..");
    int split = dots ? (int)(dots - yaml->text) : yaml->length;
    bounds range = {read_bound(e, yaml, 0, split, 0)};
    range.max = dots ? read_bound(e, yaml, split + 2, yaml->length, INGOT_MAX_SIZE) : range.min;
    if (range.min > range.max)
        ingot_fail_at(e->session, yaml->at, "no size lies from %" PRId64 " to %" PRId64, range.min,
                      range.max);
    return range;
}

/* The runtime holds each call to a symbol's range, so everything that is built on it may assume that. */
static ingot_expr *new_dim(ingot_builder *b, const char *name, const bounds *range) {
    if (range && range->min == range->max) return ingot_index(b, range->min);
    ingot_expr *symbol = ingot_symbol(b, name);
    if (range) {
        symbol->min = range->min;
        symbol->max = range->max;
    }
    return symbol;
}

/* ---- Types ---- */

/* Null for a ragged dim. */
static ingot_expr *read_dim(ingot_evaluator *e, const ingot_syntax *syntax, const ingot_dictionary *ranges) {
    if (syntax->value == &ingot_none) return new_dim(e->b, nullptr, nullptr);
    if (syntax->kind == INGOT_SYNTAX_NAME && !strcmp(syntax->name, "ragged")) return nullptr;
    if (syntax->kind != INGOT_SYNTAX_NAME || ingot_lookup(&e->globals.bindings, syntax->name))
        return ingot_index(e->b, read_size(e, syntax));
    const ingot_binding *dim = ingot_binding_of(&e->dims, syntax->name);
    if (!dim) {
        ingot_expr *size = new_dim(e->b, syntax->name, ingot_lookup(ranges, syntax->name));
        dim = ingot_declare(e, &e->dims, (ingot_name){syntax->name, syntax->at}, "a dim",
                            ingot_number_value(e->b, size));
    }
    return dim->value->symbolic ? dim->value->symbolic : ingot_index(e->b, (int64_t)dim->value->integer);
}

static ingot_type read_dtype(ingot_evaluator *e, const ingot_syntax *syntax) {
    if (!syntax->path)
        ingot_fail_at(e->session, syntax->at, "a type is written dtype[dim, ...], as in float32[batch, 3]");
    const ingot_binding *param = ingot_lookup(&e->globals.bindings, syntax->path);
    if (param && param->value->kind == INGOT_VALUE_DTYPE) return param->value->dtype;
    ingot_type dtype = ingot_find_dtype(syntax->path);
    if (dtype != INGOT_NO_DTYPE) return dtype;
    ingot_suggestion suggestion = {.wanted = ingot_without_tf(syntax->path)};
    ingot_suggest_dtypes(&suggestion);
    ingot_fail_at(e->session, syntax->at, "unknown dtype '%s'%s", syntax->path,
                  suggestion.best ? ingot_suggestion_text(e->session, &suggestion)
                                  : "; common ones are float32, int32, int64, bool and string");
}

static ingot_node *read_input(ingot_evaluator *e, const char *name, const ingot_yaml *yaml,
                              const ingot_dictionary *ranges) {
    ingot_yaml_expect(e->session, yaml, INGOT_YAML_SCALAR, "an input has a type, such as float32[batch, 3]");
    const ingot_syntax *type = ingot_parse_type(&e->library->parsing, yaml);
    bool has_dims = type->kind == INGOT_SYNTAX_INDEX;
    ingot_type dtype = read_dtype(e, has_dims ? type->base : type);
    int rank = has_dims ? type->items.count : 0;
    if (rank > INGOT_MAX_RANK)
        ingot_fail_at(e->session, type->at, "rank %d is above the limit of %d", rank, INGOT_MAX_RANK);
    ingot_expr *dims[INGOT_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        const ingot_syntax *dim = type->items.items[axis].syntax;
        dims[axis] = read_dim(e, dim, ranges);
        if (!dims[axis] && (axis == 0 || (axis > 1 && dims[axis - 1])))
            ingot_fail_at(
                e->session, dim->at,
                "a ragged dim follows the first dim or another ragged one, as in [batch, ragged, 3]");
    }
    ingot_move_to(e->session, yaml->at);
    return ingot_add_input(e->b, name, dtype, rank, dims);
}

void ingot_read_inputs_section(ingot_evaluator *e, const ingot_yaml *inputs, const ingot_yaml *dims,
                               ingot_graph_file *file) {
    ingot_yaml_entries bounded = ingot_yaml_mapping(e->session, dims, "'dims' maps names to bounds");
    ingot_dictionary ranges = {};
    for (int k = 0; k < bounded.count; k++) {
        bounds *range = INGOT_NEW(e->session, bounds, 1);
        *range = read_bounds(e, bounded.items[k].value);
        ingot_define(e->session, &ranges, bounded.items[k].key->text, range);
    }
    ingot_yaml_entries entries = ingot_yaml_mapping(e->session, inputs, "'inputs' maps names to types");
    for (int k = 0; k < entries.count; k++) {
        ingot_name name = ingot_parse_name(&e->library->parsing, entries.items[k].key, "an input");
        e->session->at.node = name.text;
        ingot_node *input = read_input(e, name.text, entries.items[k].value, &ranges);
        e->session->at.node = nullptr;
        ingot_declare(e, &e->graph, name, "an input", ingot_tensor_value(e->b, input));
        INGOT_PUSH(e->session, file->inputs, (ingot_named_type){name.text, ingot_tensor_text(e->b, input)});
    }
    for (int k = 0; k < bounded.count; k++) {
        const ingot_yaml *key = bounded.items[k].key;
        if (!ingot_binding_of(&e->dims, key->text))
            ingot_fail_at(e->session, key->at, "no input has a dim called '%s'%s", key->text,
                          ingot_suggest_binding(e, &e->dims, key->text));
    }
}
