/* Binds a node's inputs and attributes to its row's signature; node.h gives the syntax. */
#include "frontend/onnx/node.h"
#include <stdlib.h>
#include <string.h>

static const onnx_value *constant(onnx_node *n, const char *name, ingot_type dtype, const void *data,
                                  int rank, size_t count) {
    ingot_tensor tensor = {(void *)data, dtype, rank, .shape = {(int64_t)count}};
    return onnx_add_constant(n->s, onnx_name(n, 0, name), &tensor);
}

static const onnx_value *integer(onnx_node *n, const char *name, ingot_type dtype, int64_t value) {
    int64_t *kept = INGOT_NEW(n->s->b->session, int64_t, 1);
    *kept = dtype == INGOT_BOOL ? value != 0 : value;
    return constant(n, name, dtype, kept, 0, 1);
}

static const onnx_value *attribute_value(onnx_node *n, const char *name, const Onnx__AttributeProto *a) {
    ingot_session *session = n->s->b->session;
    switch (a->type) {
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT: return constant(n, name, INGOT_FLOAT32, &a->f, 0, 1);
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT: return constant(n, name, INGOT_INT64, &a->i, 0, 1);
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING:
        return constant(n, name, INGOT_STRING, onnx_strings(session, &a->s, 1), 0, 1);
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS:
        return constant(n, name, INGOT_FLOAT32, a->floats, 1, a->n_floats);
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS:
        return constant(n, name, INGOT_INT64, a->ints, 1, a->n_ints);
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS:
        return constant(n, name, INGOT_STRING, onnx_strings(session, a->strings, a->n_strings), 1,
                        a->n_strings);
    default: break;
    }
    if (a->g) return nullptr;
    if (!a->t) onnx_fail(n, "the type of the attribute '%s' is not supported", name);
    ingot_tensor tensor = onnx_read_tensor(n->model, a->t);
    return onnx_add_constant(n->s, onnx_name(n, 0, name), &tensor);
}

static int64_t choice_of(onnx_node *n, const char *name, const char *choices, const Onnx__AttributeProto *a) {
    const char *text = onnx_bytes_text(n->s->b->session, a->s);
    int64_t choice = 0;
    for (const char *c = choices; *c; choice++) {
        size_t length = strcspn(c, "|");
        if (strlen(text) == length && strncmp(c, text, length) == 0) return choice;
        c += length + (c[length] == '|');
    }
    onnx_fail(n, "the %s '%s' is not supported", name, text);
}

/* `fallback` is what follows the `=` in the signature. `a` is null if the node does not have it. */
static const onnx_value *value_or_default(onnx_node *n, const char *name, const char *fallback,
                                          const Onnx__AttributeProto *a) {
    if (strchr(fallback, '|')) return integer(n, name, INGOT_INT64, a ? choice_of(n, name, fallback, a) : 0);
    if (strchr("TF", *fallback)) return integer(n, name, INGOT_BOOL, a ? a->i : *fallback == 'T');
    if (a) return attribute_value(n, name, a);
    if (!strpbrk(fallback, ".e")) return integer(n, name, INGOT_INT64, strtoll(fallback, nullptr, 10));
    float *number = INGOT_NEW(n->s->b->session, float, 1);
    *number = strtof(fallback, nullptr);
    return constant(n, name, INGOT_FLOAT32, number, 0, 1);
}

static void bind_parameter(onnx_node *n, const char *word, onnx_argument argument) {
    const char *mark = word + strlen(argument.name);
    if (!argument.value) {
        const Onnx__AttributeProto *a = argument.attribute;
        if (!a && !*mark) onnx_fail(n, "'%s' is missing", argument.name);
        if (*mark == '=')
            argument.value = value_or_default(n, argument.name, mark + 1, a);
        else if (a)
            argument.value = attribute_value(n, argument.name, a);
        argument.is_python = argument.value && argument.value->node->shape.rank == 0 && !(a && a->t);
    }
    onnx_put(n, argument);
}

static void refuse_unbound(onnx_node *n, int count, const Onnx__AttributeProto *const *attributes) {
    for (int k = 0; k < count; k++) {
        const char *name = onnx_text(attributes[k]->name);
        const onnx_argument *argument = onnx_argument_of(n, name);
        /* Until opset 7 there were hints, which change no result. */
        bool is_hint = strcmp(name, "consumed_inputs") == 0 || strcmp(name, "broadcast") == 0;
        if (!is_hint && (!argument || argument->attribute != attributes[k]))
            onnx_fail(n, "the attribute '%s' is not supported", name);
    }
}

void onnx_bind(onnx_node *n, onnx_values inputs, int count, const Onnx__AttributeProto *const *attributes) {
    onnx_lay_out(n, inputs);
    ingot_words words = ingot_split_words(n->s->b->session, n->op->signature);
    int next = 0;
    bool takes_inputs = true;
    for (int w = 0; w < words.count; w++) {
        const char *word = words.items[w];
        takes_inputs &= *word != ';';
        for (; strchr(word, '*') && next < inputs.count; next++) {
            if (!inputs.items[next]) onnx_fail(n, "input %d is missing", next);
            onnx_push(n, n->parts, inputs.items[next]);
        }
        if (strpbrk(word, ";*")) continue;
        onnx_argument argument = {onnx_format(n->s, "%.*s", (int)strcspn(word, "?="), word)};
        if (takes_inputs && next < inputs.count) {
            argument.source = n->proto->input[next];
            argument.value = inputs.items[next++];
        }
        for (int k = 0; k < count && !argument.value; k++)
            if (strcmp(onnx_text(attributes[k]->name), argument.name) == 0)
                argument.attribute = attributes[k];
        bind_parameter(n, word, argument);
    }
    for (; next < inputs.count; next++)
        if (inputs.items[next]) onnx_fail(n, "input %d is not supported", next);
    refuse_unbound(n, count, attributes);
}
