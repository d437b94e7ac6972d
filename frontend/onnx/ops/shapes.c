/* Ops that make tensors, read shapes, or move elements by their position alone. */
#include "frontend/onnx/ops/ops.h"

/* An empty subscript for each axis, to fill in and pass to onnx_list. */
static ingot_words whole_axes(onnx_node *n, int rank) {
    ingot_words subscripts = {};
    for (int k = 0; k < rank; k++)
        onnx_push(n, subscripts, ":");
    return subscripts;
}

static void convert_constant(onnx_node *n) {
    for (int k = 0; k < n->arguments.count; k++)
        if (n->arguments.items[k].value) onnx_give(n, n->arguments.items[k].value);
}

/* A range that leads away from its limit is empty, where the op library would fail. */
static void convert_range(onnx_node *n) {
    onnx_run(n, "start = reshape($start, []); "
                "limit = reshape($limit, []); "
                "delta = reshape($delta, []); "
                "limit = where($delta > 0, maximum($limit, $start), minimum($limit, $start))");
    onnx_run(n, onnx_tensor(n, "start")->dtype == INGOT_INT16
                    ? "cast(range(cast($start, int32), cast($limit, int32), cast($delta, int32)), int16)"
                    : "range(#start, #limit, #delta, dtype=$start.dtype)");
}

/* A position that counts from the end if it is negative, and is then clamped. */
static int clamped(int64_t position, int size) {
    if (position < 0) return position < -size ? 0 : (int)position + size;
    return position > size ? size : (int)position;
}

static void convert_shape(onnx_node *n) {
    int rank = onnx_rank(n, "x"), end = onnx_has(n, "end") ? clamped(onnx_int(n, "end"), rank) : rank;
    ingot_words dims = {};
    for (int k = clamped(onnx_int(n, "start"), rank); k < end; k++)
        onnx_push(n, dims, onnx_dim(n, "x", k));
    onnx_run(n, "constant(%s, int64)", onnx_list(n->s, dims));
}

/* A 0 copies the input's dim. A size made of dims is 0 only in an empty tensor, and stays as it is. */
static void convert_reshape(onnx_node *n) {
    onnx_items sizes = onnx_read_items(n, "shape", -1);
    ingot_words dims = {};
    for (int k = 0; k < sizes.count; k++) {
        onnx_item size = sizes.items[k];
        bool copies = !onnx_is_set(n, "allowzero");
        if (copies && ingot_is_int(size.value, 0))
            size.text = onnx_dim(n, "x", k);
        else if (copies && !size.is_python && k < onnx_rank(n, "x") && size.value->min <= 0)
            size.text =
                onnx_format(n->s, "where(equal(%s, 0), %s, %s)", size.text, onnx_dim(n, "x", k), size.text);
        onnx_push(n, dims, size.text);
    }
    onnx_run(n, "reshape($x, %s)", onnx_list(n->s, dims));
}

static void convert_flatten(onnx_node *n) {
    int rank = onnx_rank(n, "x"), axis = onnx_int(n, "axis") == rank ? rank : onnx_axis(n, "axis", rank);
    onnx_run(n, "reshape($x, [%s, %s])", onnx_product_of_dims(n, "x", 0, axis),
             onnx_product_of_dims(n, "x", axis, rank));
}

static void convert_squeeze(onnx_node *n) {
    ingot_ints axes = onnx_axes(n, "axes", onnx_rank(n, "x"));
    onnx_run(n, "squeeze($x, %s)", axes.count ? onnx_list_of_ints(n->s, axes.count, axes.items) : "None");
}

static void convert_unsqueeze(onnx_node *n) {
    int rank = onnx_rank(n, "x") + onnx_ints(n, "axes", -1).count;
    ingot_ints axes = onnx_axes(n, "axes", rank);
    ingot_words subscripts = whole_axes(n, rank);
    for (int k = 0; k < axes.count; k++)
        subscripts.items[axes.items[k]] = "None";
    onnx_run(n, "$x%s", axes.count ? onnx_list(n->s, subscripts) : "");
}

static void convert_transpose(onnx_node *n) {
    int rank = onnx_rank(n, "x");
    ingot_ints order = onnx_axes(n, "perm", rank);
    for (int k = 0; !onnx_has(n, "perm") && k < rank; k++)
        onnx_push(n, order, onnx_place(n, rank - 1 - k));
    n->is_channels_last = false;
    onnx_run(n, "transpose($x, %s)", onnx_list_of_ints(n->s, order.count, order.items));
}

/* Either side may have the 1. Where only the call will tell which, `where` does the broadcasting. */
static void convert_expand(onnx_node *n) {
    onnx_items sizes = onnx_read_items(n, "shape", -1);
    const ingot_shape *shape = &onnx_tensor(n, "x")->shape;
    ingot_words dims = {};
    for (int k = sizes.count > shape->rank ? sizes.count : shape->rank; k > 0; k--) {
        const onnx_item *size = k <= sizes.count ? &sizes.items[sizes.count - k] : nullptr;
        const ingot_expr *dim = k <= shape->rank ? shape->dims[shape->rank - k] : nullptr;
        if (!size || (dim && ingot_is_int(size->value, 1))) {
            onnx_push(n, dims, onnx_dim(n, "x", shape->rank - k));
        } else if (!dim || ingot_is_int(dim, 1) || dim == size->value || size->value->min > 1) {
            onnx_push(n, dims, size->text);
        } else {
            onnx_run(n, "where(ones(#shape, bool), $x, $x)");
            return;
        }
    }
    onnx_run(n, "broadcast_to($x, %s)", onnx_list(n->s, dims));
}

static void convert_concat(onnx_node *n) {
    onnx_run(n, "concat(%s, %d)", onnx_list_of_tensors(n, n->parts), onnx_axis(n, "axis", n->rank));
}

/* With no sizes the parts are equal, but that the last may be shorter from opset 18. */
static void convert_split(onnx_node *n) {
    int axis = onnx_axis(n, "axis", onnx_rank(n, "x")), count = (int)n->proto->n_output;
    if (onnx_read_items(n, "split", -1).count) {
        onnx_read_items(n, "split", count);
        onnx_run(n, "parts = split($x, #split, %d)", axis);
    } else if (onnx_has(n, "num_outputs") && count > 0) {
        if (onnx_int(n, "num_outputs") != count) onnx_fail(n, "'num_outputs' is not the number of outputs");
        onnx_run(n, "size = constant((%s + %d) // %d, int64)", onnx_dim(n, "x", axis), count - 1, count);
        ingot_words sizes = {};
        for (int k = 0; k < count; k++)
            onnx_push(n, sizes, k < count - 1 ? "#size" : "-1");
        onnx_run(n, "parts = split($x, %s, %d)", onnx_list(n->s, sizes), axis);
    } else {
        onnx_run(n, "parts = split($x, %d, %d)", count, axis);
    }
    for (int k = 0; k < count; k++)
        onnx_run(n, "$parts[%d]", k);
}

/* As in Python, but that a backward slice from before the first item starts at it. */
static const char *slice_text(onnx_node *n, int axis, onnx_item start, onnx_item end, const onnx_item *step) {
    const int64_t far = INT64_C(1) << 60;
    if (step && step->value->min <= 0) {
        if (start.value->min < -1)
            start.text =
                onnx_format(n->s, "maximum(cast(%s, int64), -%s)", start.text, onnx_dim(n, "x", axis));
        return onnx_format(n->s, "%s:%s:%s", start.text, end.value->max < -far ? "" : end.text, step->text);
    }
    bool is_open = end.value->min > far || ingot_is_int(end.value, INT32_MAX);
    bool has_step = step && !ingot_is_int(step->value, 1);
    return onnx_format(n->s, "%s:%s%s%s", ingot_is_int(start.value, 0) ? "" : start.text,
                       is_open ? "" : end.text, has_step ? ":" : "", has_step ? step->text : "");
}

static void convert_slice(onnx_node *n) {
    ingot_ints axes = onnx_axes_or_first(n, onnx_read_items(n, "starts", -1).count);
    onnx_items starts = onnx_read_items(n, "starts", axes.count),
               ends = onnx_read_items(n, "ends", axes.count);
    onnx_items steps = onnx_read_items(n, "steps", axes.count);
    if (ends.count != starts.count || starts.count != axes.count)
        onnx_fail(n, "'starts' and 'ends' must be vectors");
    ingot_words subscripts = whole_axes(n, onnx_rank(n, "x"));
    for (int k = 0; k < axes.count; k++)
        subscripts.items[axes.items[k]] = slice_text(n, (int)axes.items[k], starts.items[k], ends.items[k],
                                                     steps.count ? &steps.items[k] : nullptr);
    onnx_run(n, "$x%s", axes.count ? onnx_list(n->s, subscripts) : "");
}

/* ---- Blocks ---- */

/* In the order CRD a channel's blocks are together, so the channels are first put in the order DCR. */
static void convert_depth_to_space(onnx_node *n) {
    onnx_require_rank(n, "x", 4, 4);
    const char *pixels = onnx_join(n->s, (ingot_words){onnx_dims(n, "x").items, 3});
    if (onnx_int(n, "mode"))
        onnx_run(n,
                 "x = reshape(matrix_transpose(reshape($x, [%s, %s // $blocksize ** 2, $blocksize ** 2])), "
                 "shape($x))",
                 pixels, onnx_dim(n, "x", 3));
    onnx_run(n, "depth_to_space($x, $blocksize)");
}

static void convert_space_to_depth(onnx_node *n) {
    onnx_require_rank(n, "x", 4, 4);
    onnx_run(n, "space_to_depth($x, $blocksize)");
}

const onnx_op onnx_shape_ops[] = {
    {"Constant", "; value? value_float? value_floats? value_int? value_ints? value_string? value_strings?",
     .convert = convert_constant},
    {"ConstantOfShape", "shape ; value=0.0", "value = reshape($value, []); fill(#shape, $value)"},
    {"Range", "start limit delta", .convert = convert_range},
    {"Shape", "x ; start=0 end?", .convert = convert_shape},
    {"Size", "x", "size($x, int64)"},
    {"Reshape", "x shape ; allowzero=0", .convert = convert_reshape},
    {"Flatten", "x ; axis=1", .convert = convert_flatten},
    {"Squeeze", "x axes?", .convert = convert_squeeze},
    {"Unsqueeze", "x axes", .convert = convert_unsqueeze},
    {"Transpose", "x ; perm?", .convert = convert_transpose, ONNX_FIRST_STAYS},
    {"Expand", "x shape", .convert = convert_expand},
    {"Tile", "x repeats", "tile($x, #repeats)", .since = 6},
    {"Concat", "parts* ; axis", .convert = convert_concat, ONNX_ALL_FOLLOW},
    {"Split", "x split? ; axis=0 num_outputs?", .convert = convert_split, ONNX_FIRST_STAYS},
    {"Slice", "x starts ends axes? steps?", .convert = convert_slice, ONNX_FIRST_STAYS},
    {"DepthToSpace", "x ; blocksize mode=DCR|CRD", .convert = convert_depth_to_space, ONNX_CHANNELS_LAST},
    {"SpaceToDepth", "x ; blocksize", .convert = convert_space_to_depth, ONNX_CHANNELS_LAST},
    {"Trilu", "x k=0 ; upper=1",
     "offset = range($x.shape[-1], dtype=int64) - range($x.shape[-2], dtype=int64)[:, None]; "
     "if upper: where($offset >= #k, $x, zeros_like($x)); "
     "if not upper: where($offset <= #k, $x, zeros_like($x))"},
    {"ReverseSequence", "x lengths ; batch_axis=1 time_axis=0",
     "reverse_sequence($x, $lengths, $time_axis, $batch_axis)"},
    {}};
