/* Binds a node's inputs and attributes to its row's signature, and reads them. */
#include "frontend/onnx/node.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_ITEMS = 4096 }; /* of a vector that an op takes apart */

onnx_argument *onnx_argument_of(onnx_node *n, const char *name) {
    for (int k = 0; k < n->arguments.count; k++)
        if (strcmp(n->arguments.items[k].name, name) == 0) return &n->arguments.items[k];
    return NULL;
}

static void put(onnx_node *n, onnx_argument argument) {
    onnx_argument *old = onnx_argument_of(n, argument.name);
    if (old)
        *old = argument;
    else
        onnx_push(n, n->arguments, argument);
}

void onnx_set(onnx_node *n, const char *name, const onnx_value *value) {
    put(n, (onnx_argument){name, value});
}

void onnx_set_text(onnx_node *n, const char *name, const char *text) {
    onnx_value *value = INGOT_NEW(n->s->b->session, onnx_value, 1);
    value->text = text;
    onnx_set(n, name, value);
}

/* ---- Layout ---- */

const char *onnx_moving(onnx_script *s, int rank, int from, int to) {
    int64_t order[INGOT_MAX_AXES];
    for (int k = 0, next = 0; k < rank; k++) {
        next += next == from;
        order[k] = k == to ? from : next++;
    }
    return onnx_list_of_ints(s, rank, order);
}

const char *onnx_at_axis(onnx_script *s, int axis, const char *subscript) {
    for (int k = 0; k < axis; k++)
        subscript = onnx_format(s, ":, %s", subscript);
    return onnx_format(s, "[%s]", subscript);
}

const char *onnx_along(onnx_script *s, int axis, int rank) {
    const char *subscript = ":";
    for (int k = axis + 1; k < rank; k++)
        subscript = onnx_format(s, "%s, None", subscript);
    return axis + 1 < rank ? onnx_format(s, "[%s]", subscript) : "";
}

const onnx_value *onnx_as_given(onnx_script *s, const onnx_value *value) {
    if (!value || !value->is_channels_last) return value;
    int rank = value->node->shape.rank;
    return onnx_inline(s,
                       onnx_format(s, "transpose(%s, %s)", value->text, onnx_moving(s, rank, rank - 1, 1)));
}

/* `value`, broadcast to `rank` dims, with its channels last. */
static const onnx_value *with_channels_last(onnx_script *s, const onnx_value *value, int rank) {
    if (!value || !value->node || value->node->shape.rank == 0) return value;
    if (value->is_channels_last && value->node->shape.rank == rank) return value;
    const char *text = onnx_as_given(s, value)->text;
    for (int k = value->node->shape.rank; k < rank; k++)
        text = onnx_format(s, "%s[None]", text);
    onnx_value *moved =
        onnx_inline(s, onnx_format(s, "transpose(%s, %s)", text, onnx_moving(s, rank, 1, rank - 1)));
    moved->is_channels_last = true;
    return moved;
}

static void lay_out(onnx_node *n, onnx_values inputs) {
    onnx_layout layout = n->op->layout;
    int followers = layout == ONNX_ALL_FOLLOW ? inputs.count : 1;
    for (int k = 0; k < followers && k < inputs.count; k++) {
        const onnx_value *input = inputs.items[k];
        if (!input || !input->node || input->node->shape.rank < n->rank) continue;
        if (input->node->shape.rank > n->rank) n->is_channels_last = false;
        n->rank = input->node->shape.rank;
        n->is_channels_last |= layout == ONNX_CHANNELS_LAST ? n->rank > 2 : layout && input->is_channels_last;
    }
    for (int k = 0; k < inputs.count; k++)
        inputs.items[k] = n->is_channels_last && k < followers
                              ? with_channels_last(n->s, inputs.items[k], n->rank)
                              : onnx_as_given(n->s, inputs.items[k]);
}

void onnx_leave_layout(onnx_node *n, const char *name) {
    if (!n->is_channels_last) return;
    onnx_value value = *onnx_argument_of(n, name)->value;
    value.is_channels_last = true;
    onnx_set(n, name, onnx_as_given(n->s, &value));
    n->is_channels_last = false;
}

int onnx_place(const onnx_node *n, int axis) {
    if (!n->is_channels_last || axis == 0) return axis;
    return axis == 1 ? n->rank - 1 : axis - 1;
}

/* ---- Attributes ---- */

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
    if (a->g) return NULL;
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

/* `fallback` is what follows the `=` in the signature. `a` is NULL if the node does not have it. */
static const onnx_value *value_or_default(onnx_node *n, const char *name, const char *fallback,
                                          const Onnx__AttributeProto *a) {
    if (strchr(fallback, '|')) return integer(n, name, INGOT_INT64, a ? choice_of(n, name, fallback, a) : 0);
    if (strchr("TF", *fallback)) return integer(n, name, INGOT_BOOL, a ? a->i : *fallback == 'T');
    if (a) return attribute_value(n, name, a);
    if (!strpbrk(fallback, ".e")) return integer(n, name, INGOT_INT64, strtoll(fallback, NULL, 10));
    float *number = INGOT_NEW(n->s->b->session, float, 1);
    *number = strtof(fallback, NULL);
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
    put(n, argument);
}

void onnx_bind(onnx_node *n, onnx_values inputs, int count, const Onnx__AttributeProto *const *attributes) {
    lay_out(n, inputs);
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
    for (int k = 0; k < count; k++) {
        const char *name = onnx_text(attributes[k]->name);
        const onnx_argument *argument = onnx_argument_of(n, name);
        bool is_hint =
            strcmp(name, "consumed_inputs") == 0 || strcmp(name, "broadcast") == 0; /* until opset 7 */
        if (!is_hint && (!argument || argument->attribute != attributes[k]))
            onnx_fail(n, "the attribute '%s' is not supported", name);
    }
}

/* ---- Readers ---- */

bool onnx_has(onnx_node *n, const char *name) {
    const onnx_argument *argument = onnx_argument_of(n, name);
    return argument && argument->value;
}

bool onnx_is_set(onnx_node *n, const char *name) {
    if (!onnx_has(n, name)) return false;
    const onnx_argument *argument = onnx_argument_of(n, name);
    const char *bare = argument->is_python ? onnx_text(argument->value->bare) : "";
    return strcmp(bare, "0") != 0 && strcmp(bare, "False") != 0;
}

ingot_node *onnx_tensor(onnx_node *n, const char *name) {
    ingot_node *node = onnx_has(n, name) ? onnx_argument_of(n, name)->value->node : NULL;
    if (!node) onnx_fail(n, "'%s' must be a tensor", name);
    return node;
}

int onnx_rank(onnx_node *n, const char *name) {
    return onnx_tensor(n, name)->shape.rank;
}

int onnx_require_rank(onnx_node *n, const char *name, int least, int most) {
    int rank = onnx_rank(n, name);
    if (rank < least || rank > most)
        onnx_fail(
            n, "'%s' is %s, but must have %s %d dims", name, ingot_tensor_text(n->s->b, onnx_tensor(n, name)),
            least == most ? "just" : (rank < least ? "at least" : "at most"), rank < least ? least : most);
    return rank;
}

const char *onnx_dim(onnx_node *n, const char *name, int axis) {
    onnx_require_rank(n, name, axis + 1, INGOT_MAX_RANK);
    const char *text = onnx_number_text(n->s, onnx_tensor(n, name)->shape.dims[axis]);
    return text ? text : onnx_format(n->s, "%s.shape[%d]", onnx_argument_of(n, name)->value->text, axis);
}

ingot_words onnx_dims(onnx_node *n, const char *name) {
    ingot_words dims = {0};
    for (int k = 0; k < onnx_rank(n, name); k++)
        onnx_push(n, dims, onnx_dim(n, name, k));
    return dims;
}

static _Noreturn void fail_as_unknown(onnx_node *n, const char *name, const char *what) {
    const char *source = onnx_argument_of(n, name)->source;
    onnx_fail(n, "%sthe input '%s' must be known at compile time", what, source ? source : name);
}

onnx_items onnx_read_items(onnx_node *n, const char *name, int count) {
    onnx_items items = {0};
    if (!onnx_has(n, name)) return items;
    int rank = onnx_require_rank(n, name, 0, 1);
    ingot_node *node = onnx_tensor(n, name);
    int64_t length = ingot_fixed_count(&node->shape, 0, rank);
    if (length < 0) fail_as_unknown(n, name, "the length of ");
    if (length > MAX_ITEMS || (count >= 0 && length != count))
        onnx_fail(n, "'%s' has %lld items, not %d", name, (long long)length, count >= 0 ? count : MAX_ITEMS);
    if (ingot_is_pair(node->dtype)) onnx_fail(n, "'%s' must hold real numbers", name);
    const char *whole = onnx_argument_of(n, name)->value->text;
    for (int k = 0; k < length; k++) {
        ingot_expr *value = onnx_element(n->s, node, k);
        const char *text = onnx_number_text(n->s, value);
        if (value->type == INGOT_BOOL) value = ingot_cast(n->s->b, INGOT_INDEX, value);
        if (ingot_is_integer(value->type)) value = ingot_as_size(n->s->b, value);
        const char *read = rank ? onnx_format(n->s, "%s[%d]", whole, k) : whole;
        onnx_push(n, items, (onnx_item){text ? text : read, value, text != NULL});
    }
    return items;
}

onnx_items onnx_constant_items(onnx_node *n, const char *name, int count) {
    onnx_items items = onnx_read_items(n, name, count);
    for (int k = 0; k < items.count; k++)
        if (!ingot_is_constant(items.items[k].value)) fail_as_unknown(n, name, "");
    return items;
}

ingot_ints onnx_ints(onnx_node *n, const char *name, int count) {
    onnx_items items = onnx_constant_items(n, name, count);
    ingot_ints ints = {0};
    for (int k = 0; k < items.count; k++) {
        if (items.items[k].value->type != INGOT_INDEX) onnx_fail(n, "'%s' must hold integers", name);
        onnx_push(n, ints, items.items[k].value->integer);
    }
    return ints;
}

int64_t onnx_int(onnx_node *n, const char *name) {
    onnx_tensor(n, name);
    return onnx_ints(n, name, 1).items[0];
}

double onnx_float(onnx_node *n, const char *name) {
    onnx_tensor(n, name);
    const ingot_expr *value = onnx_constant_items(n, name, 1).items[0].value;
    return value->type == INGOT_INDEX ? (double)value->integer : value->real;
}

ingot_ints onnx_axes(onnx_node *n, const char *name, int rank) {
    ingot_ints axes = onnx_ints(n, name, -1);
    if (rank > INGOT_MAX_RANK) onnx_fail(n, "a tensor has at most %d dims, not %d", INGOT_MAX_RANK, rank);
    unsigned seen = 0;
    for (int k = 0; k < axes.count; k++) {
        int64_t axis = axes.items[k];
        if (axis < -rank || axis >= rank)
            onnx_fail(n, "axis %lld is out of range for %d dims", (long long)axis, rank);
        axes.items[k] = onnx_place(n, (int)(axis + rank) % rank);
        if (seen >> axes.items[k] & 1) onnx_fail(n, "axis %lld is given twice", (long long)axis);
        seen |= 1U << axes.items[k];
    }
    return axes;
}

int onnx_axis(onnx_node *n, const char *name, int rank) {
    onnx_int(n, name);
    return (int)onnx_axes(n, name, rank).items[0];
}
