/* Sets and reads a node's arguments by name. */
#include "frontend/onnx/node.h"
#include <string.h>

enum { MAX_ITEMS = 4096 }; /* of a vector that an op takes apart */

onnx_argument *onnx_argument_of(onnx_node *n, const char *name) {
    for (int k = 0; k < n->arguments.count; k++)
        if (strcmp(n->arguments.items[k].name, name) == 0) return &n->arguments.items[k];
    return nullptr;
}

void onnx_put(onnx_node *n, onnx_argument argument) {
    onnx_argument *old = onnx_argument_of(n, argument.name);
    if (old)
        *old = argument;
    else
        onnx_push(n, n->arguments, argument);
}

void onnx_set(onnx_node *n, const char *name, const onnx_value *value) {
    onnx_put(n, (onnx_argument){name, value});
}

void onnx_set_text(onnx_node *n, const char *name, const char *text) {
    onnx_value *value = INGOT_NEW(n->s->b->session, onnx_value, 1);
    value->text = text;
    onnx_set(n, name, value);
}

const onnx_value *onnx_value_of(onnx_node *n, const char *name) {
    const onnx_argument *argument = onnx_argument_of(n, name);
    return argument ? argument->value : nullptr;
}

bool onnx_has(onnx_node *n, const char *name) {
    return onnx_value_of(n, name) != nullptr;
}

bool onnx_is_set(onnx_node *n, const char *name) {
    if (!onnx_has(n, name)) return false;
    const onnx_argument *argument = onnx_argument_of(n, name);
    const char *bare = argument->is_python ? onnx_text(argument->value->bare) : "";
    return strcmp(bare, "0") != 0 && strcmp(bare, "False") != 0;
}

ingot_node *onnx_tensor(onnx_node *n, const char *name) {
    ingot_node *node = onnx_has(n, name) ? onnx_value_of(n, name)->node : nullptr;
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
    return text ? text : onnx_format(n->s, "%s.shape[%d]", onnx_value_of(n, name)->text, axis);
}

ingot_words onnx_dims(onnx_node *n, const char *name) {
    ingot_words dims = {};
    for (int k = 0; k < onnx_rank(n, name); k++)
        onnx_push(n, dims, onnx_dim(n, name, k));
    return dims;
}

const char *onnx_product_of_dims(onnx_node *n, const char *name, int first, int end) {
    const char *text = first < end ? onnx_dim(n, name, first) : "1";
    int64_t count = ingot_fixed_count(&onnx_tensor(n, name)->shape, first, end);
    for (int k = first + 1; k < end; k++)
        text = onnx_format(n->s, "%s * %s", text, onnx_dim(n, name, k));
    return count >= 0 ? onnx_format(n->s, "%lld", (long long)count) : text;
}

void onnx_require_tensors(onnx_node *n, onnx_values values) {
    for (int k = 0; k < values.count; k++)
        if (!values.items[k]->node) onnx_fail(n, "a sequence is not supported here");
}

const char *onnx_list_of_tensors(onnx_node *n, onnx_values values) {
    onnx_require_tensors(n, values);
    ingot_words texts = {};
    for (int k = 0; k < values.count; k++)
        onnx_push(n, texts, values.items[k]->text);
    return onnx_list(n->s, texts);
}

[[noreturn]] static void fail_as_unknown(onnx_node *n, const char *name, const char *what) {
    const char *source = onnx_argument_of(n, name)->source;
    onnx_fail(n, "%sthe input '%s' must be known at compile time", what, source ? source : name);
}

onnx_items onnx_read_items(onnx_node *n, const char *name, int count) {
    onnx_items items = {};
    if (!onnx_has(n, name)) return items;
    int rank = onnx_require_rank(n, name, 0, 1);
    ingot_node *node = onnx_tensor(n, name);
    int64_t length = ingot_fixed_count(&node->shape, 0, rank);
    if (length < 0) fail_as_unknown(n, name, "the length of ");
    if (length > MAX_ITEMS || (count >= 0 && length != count))
        onnx_fail(n, "'%s' has %lld items, not %d", name, (long long)length, count >= 0 ? count : MAX_ITEMS);
    if (ingot_is_pair(node->dtype)) onnx_fail(n, "'%s' must hold real numbers", name);
    const char *whole = onnx_value_of(n, name)->text;
    for (int k = 0; k < length; k++) {
        ingot_expr *value = onnx_element(n->s, node, k);
        const char *text = onnx_number_text(n->s, value);
        if (value->type == INGOT_BOOL) value = ingot_cast(n->s->b, INGOT_INDEX, value);
        if (ingot_is_integer(value->type)) value = ingot_as_size(n->s->b, value);
        const char *read = rank ? onnx_format(n->s, "%s[%d]", whole, k) : whole;
        onnx_push(n, items, (onnx_item){text ? text : read, value, text != nullptr});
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
    ingot_ints ints = {};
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

ingot_type onnx_named_dtype(onnx_node *n, const char *name) {
    return onnx_dtype(n->s->b->session, onnx_int(n, name));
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

ingot_ints onnx_axes_or_first(onnx_node *n, int count) {
    int rank = onnx_rank(n, "x");
    ingot_ints axes = onnx_axes(n, "axes", rank);
    if (count > rank) onnx_fail(n, "%d axes are too many for %d dims", count, rank);
    for (int k = 0; !onnx_has(n, "axes") && k < count; k++)
        onnx_push(n, axes, onnx_place(n, k));
    return axes;
}

int onnx_axis(onnx_node *n, const char *name, int rank) {
    onnx_int(n, name);
    return (int)onnx_axes(n, name, rank).items[0];
}
