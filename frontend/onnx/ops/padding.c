/* Padding and cropping, which the windows and attention use too. */
#include "frontend/onnx/ops/ops.h"

/* A width if it is positive (`sign` 1) or its size if it is negative (-1), and otherwise 0. */
static const char *part_of_width(onnx_node *n, onnx_item width, int sign) {
    if (sign > 0 ? width.value->max <= 0 : width.value->min >= 0) return "0";
    const char *text = onnx_format(n->s, "%s%s", sign > 0 ? "" : "-", width.text);
    if (sign > 0 ? width.value->min >= 0 : width.value->max <= 0) return text;
    return onnx_format(n->s, "maximum(cast(%s, int64), 0)", text);
}

static void crop(onnx_node *n, const char *name, ingot_ints axes, onnx_items widths) {
    for (int k = 0; k < axes.count; k++) {
        onnx_item before = widths.items[k], after = widths.items[axes.count + k];
        if (before.value->min >= 0 && after.value->min >= 0) continue;
        int axis = (int)axes.items[k];
        const char *span = onnx_format(n->s, "%s:%s - %s", part_of_width(n, before, -1),
                                       onnx_dim(n, name, axis), part_of_width(n, after, -1));
        onnx_run(n, "%s = $%s%s", name, name, onnx_at_axis(n->s, axis, span));
    }
}

void onnx_pad(onnx_node *n, const char *name, ingot_ints axes, onnx_items widths, onnx_pad_mode mode,
              const char *fill) {
    if (mode != ONNX_PAD_CONSTANT) crop(n, name, axes, widths);
    ingot_words pairs = {};
    for (int k = 0; k < onnx_rank(n, name); k++)
        onnx_push(n, pairs, "[0, 0]");
    bool grows = false;
    for (int k = 0; k < axes.count; k++) {
        if (widths.items[k].value->max <= 0 && widths.items[axes.count + k].value->max <= 0) continue;
        grows = true;
        int axis = (int)axes.items[k];
        const char *before = part_of_width(n, widths.items[k], 1), *size = onnx_dim(n, name, axis);
        const char *after = part_of_width(n, widths.items[axes.count + k], 1);
        const char *places = onnx_format(n->s, "range(-%s, %s + %s, dtype=int64)", before, size, after);
        pairs.items[axis] = onnx_format(n->s, "[%s, %s]", before, after);
        if (mode == ONNX_PAD_EDGE)
            onnx_run(n, "%s = gather($%s, clip_by_value(%s, 0, %s - 1), axis=%d)", name, name, places, size,
                     axis);
        if (mode == ONNX_PAD_WRAP)
            onnx_run(n, "%s = gather($%s, %s %% %s, axis=%d)", name, name, places, size, axis);
    }
    if (grows && mode == ONNX_PAD_REFLECT)
        onnx_run(n, "%s = pad($%s, %s, \"REFLECT\")", name, name, onnx_list(n->s, pairs));
    if (grows && mode == ONNX_PAD_CONSTANT)
        onnx_run(n, "%s = pad($%s, %s%s%s)", name, name, onnx_list(n->s, pairs),
                 fill ? ", constant_values=" : "", onnx_text(fill));
    if (mode == ONNX_PAD_CONSTANT) crop(n, name, axes, widths);
}

static void convert_pad(onnx_node *n) {
    ingot_ints axes = onnx_axes_or_first(n, onnx_rank(n, "x"));
    onnx_tensor(n, "pads");
    onnx_run(n, "if value: value = cast(reshape($value, []), $x.dtype)");
    onnx_pad(n, "x", axes, onnx_read_items(n, "pads", 2 * axes.count), (onnx_pad_mode)onnx_int(n, "mode"),
             onnx_has(n, "value") ? "#value" : nullptr);
    onnx_run(n, "$x");
}

static void convert_center_crop_pad(onnx_node *n) {
    ingot_ints axes = onnx_axes_or_first(n, onnx_rank(n, "x"));
    onnx_run(n,
             "total = cast($shape, int64) - gather(shape($x, int64), %s); "
             "before = truncatediv($total, 2); "
             "pads = concat([$before, $total - $before], 0)",
             onnx_list_of_ints(n->s, axes.count, axes.items));
    onnx_pad(n, "x", axes, onnx_read_items(n, "pads", 2 * axes.count), ONNX_PAD_CONSTANT, nullptr);
    onnx_run(n, "$x");
}

const onnx_op onnx_padding_ops[] = {{"Pad", "x pads value? axes? ; mode=constant|reflect|edge|wrap",
                                     .convert = convert_pad, ONNX_FIRST_STAYS},
                                    {"CenterCropPad", "x shape ; axes?", .convert = convert_center_crop_pad},
                                    {}};
