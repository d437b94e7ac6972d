/* The order of axes: moving them, and keeping an image's channels last from op to op. */
#include "frontend/onnx/node.h"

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

void onnx_lay_out(onnx_node *n, onnx_values inputs) {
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
    onnx_value value = *onnx_value_of(n, name);
    value.is_channels_last = true;
    onnx_set(n, name, onnx_as_given(n->s, &value));
    n->is_channels_last = false;
}

int onnx_place(const onnx_node *n, int axis) {
    if (!n->is_channels_last || axis == 0) return axis;
    return axis == 1 ? n->rank - 1 : axis - 1;
}
