/* Writes what is known at import as text that reads back exactly: numbers, strings and sums of dims. */
#include "frontend/onnx/script.h"
#include "ir/index.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LITERAL_COUNT = 2 * INGOT_MAX_RANK, MAX_DIM_WEIGHT = 32 };

const char *onnx_join(onnx_script *s, ingot_words words) {
    size_t size = 1;
    for (int k = 0; k < words.count; k++)
        size += strlen(words.items[k]) + 2;
    char *text = INGOT_NEW(s->b->session, char, size), *end = text;
    for (int k = 0; k < words.count; k++)
        end = stpcpy(stpcpy(end, k ? ", " : ""), words.items[k]);
    return text;
}

const char *onnx_list(onnx_script *s, ingot_words words) {
    return onnx_format(s, "[%s]", onnx_join(s, words));
}

const char *onnx_list_of_ints(onnx_script *s, int count, const int64_t *ints) {
    ingot_words words = {};
    for (int k = 0; k < count; k++)
        INGOT_PUSH(s->b->session, words, onnx_format(s, "%lld", (long long)ints[k]));
    return onnx_list(s, words);
}

/* Nothing is left in it that means something to YAML or to an op's program. */
static const char *quote(onnx_script *s, ingot_string string) {
    char *text = INGOT_NEW(s->b->session, char, 4 * (size_t)string.length + 1), *end = text;
    bool is_ascii = true;
    for (int64_t k = 0; k < string.length; k++) {
        unsigned char c = (unsigned char)string.bytes[k];
        is_ascii &= c < 0x80;
        end += snprintf(end, 5, c && c < 0x80 && (isalnum(c) || strchr(" _.,->/+", c)) ? "%c" : "\\x%02x", c);
    }
    return onnx_format(s, "%s\"%s\"", is_ascii ? "" : "b", text);
}

static const char *float_text(onnx_script *s, ingot_type dtype, double value) {
    char text[32] = "nan";
    for (int digits = 6; digits <= 17 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (ingot_round_to(dtype, strtod(text, nullptr)) == value) break;
    }
    return onnx_format(s, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

static const char *constant_text(onnx_script *s, const ingot_expr *e) {
    if (e->type == INGOT_BOOL) return e->integer ? "True" : "False";
    if (ingot_is_float(e->type)) return float_text(s, e->type, e->real);
    if (e->type == INGOT_UINT64) return onnx_format(s, "%llu", (unsigned long long)e->integer);
    return onnx_format(s, "%lld", (long long)e->integer);
}

static const char *dim_text(onnx_script *s, ingot_expr *dim);

static const char *term_text(onnx_script *s, ingot_term term) {
    const char *text = llabs(term.factor) == 1 ? nullptr : onnx_format(s, "%lld", llabs(term.factor));
    for (int k = 0; k < ingot_atom_count(term.product); k++) {
        const char *atom = dim_text(s, ingot_atom_at(term.product, k));
        if (!atom) return nullptr;
        text = text ? onnx_format(s, "%s * %s", text, atom) : atom;
    }
    return text;
}

static const char *polynomial_text(onnx_script *s, ingot_expr *dim) {
    const char *text = "";
    for (int k = 0; k < ingot_term_count(dim); k++) {
        ingot_term term = ingot_term_at(dim, k);
        const char *part = term.factor == INT64_MIN ? nullptr : term_text(s, term);
        if (!part) return nullptr;
        text = onnx_format(s, "%s%s%s", text, term.factor < 0 ? (k ? " - " : "-") : (k ? " + " : ""), part);
    }
    long long constant = ingot_constant_term(dim);
    if (constant == 0) return onnx_format(s, "(%s)", text);
    return onnx_format(s, "(%s %c %llu)", text, constant < 0 ? '-' : '+',
                       constant < 0 ? -(unsigned long long)constant : (unsigned long long)constant);
}

static const char *quotient_text(onnx_script *s, const ingot_expr *dim) {
    const char *whole = dim_text(s, dim->operands[0]), *divisor = dim_text(s, dim->operands[1]);
    if (!whole || !divisor || dim->operands[1]->min < 1) return nullptr;
    return onnx_format(s, "(%s %s %s)", whole, dim->op == INGOT_DIV ? "//" : "%", divisor);
}

static const char *dim_text(onnx_script *s, ingot_expr *dim) {
    if (ingot_is_constant(dim)) return constant_text(s, dim);
    const char *text = nullptr;
    if (dim->weight <= MAX_DIM_WEIGHT) {
        if (dim->op == INGOT_SUM || dim->op == INGOT_PRODUCT) text = polynomial_text(s, dim);
        if (dim->op == INGOT_DIV || dim->op == INGOT_MOD) text = quotient_text(s, dim);
    }
    for (const onnx_block *block = s->block; block && !text; block = block->parent)
        text = ingot_table_get(&block->dims, dim);
    return text;
}

const char *onnx_number_text(onnx_script *s, ingot_expr *number) {
    if (ingot_is_pair(number->type)) return nullptr;
    if (ingot_is_constant(number)) return constant_text(s, number);
    bool may_be_size =
        number->type == INGOT_INT32 || number->type == INGOT_INT64 || number->type == INGOT_INDEX;
    return may_be_size ? dim_text(s, ingot_as_size(s->b, number)) : nullptr;
}

/* The builder sees through small integer maps by itself; this does the same for floats. */
ingot_expr *onnx_element(onnx_script *s, ingot_node *node, int64_t position) {
    ingot_expr *index[INGOT_MAX_AXES];
    for (int k = node->shape.rank - 1; k >= 0; k--) {
        index[k] = ingot_index(s->b, position % node->shape.dims[k]->integer);
        position /= node->shape.dims[k]->integer;
    }
    if (node->primitive != INGOT_MAP || !ingot_is_float(node->dtype)) return ingot_load(s->b, node, index);
    return ingot_substitute(s->b, node->value, node->shape.rank, node->shape.at, index);
}

onnx_value *onnx_literal(onnx_script *s, ingot_node *node) {
    ingot_session *session = s->b->session;
    int rank = node->shape.rank;
    int64_t count = ingot_fixed_count(&node->shape, 0, rank);
    bool is_text = node->dtype == INGOT_STRING && node->primitive == INGOT_CONSTANT;
    if (count < 0 || (count > MAX_LITERAL_COUNT && !is_text)) return nullptr;
    ingot_words elements = {}, dims = {};
    for (int64_t k = 0; k < count; k++) {
        const char *text = is_text ? quote(s, ((const ingot_string *)node->data)[k])
                                   : onnx_number_text(s, onnx_element(s, node, k));
        if (!text) return nullptr;
        INGOT_PUSH(session, elements, text);
    }
    for (int k = 0; k < rank; k++) {
        if (!ingot_is_constant(node->shape.dims[k])) return nullptr;
        INGOT_PUSH(session, dims, constant_text(s, node->shape.dims[k]));
    }
    const char *bare = rank == 0 ? elements.items[0] : onnx_list(s, elements);
    const char *text = onnx_format(s, "constant(%s, %s)", bare, ingot_type_name(node->dtype));
    if (rank > 1) text = onnx_format(s, "reshape(%s, %s)", text, onnx_list(s, dims));
    onnx_value *value = INGOT_NEW(session, onnx_value, 1);
    *value = (onnx_value){.text = text, .bare = rank <= 1 && count > 0 ? bare : nullptr, .node = node};
    return value;
}
