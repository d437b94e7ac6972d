/* Convolution and pooling, with the channels last. Padding is worked out by programs, on vectors with an item
 * for each spatial dim, so it folds to numbers for a fixed image and is still right for any other. */
#include "frontend/onnx/ops/ops.h"

enum { EXPLICIT, VALID, SAME_UPPER, SAME_LOWER }; /* auto_pad */

/* Fills in the defaults, sets `size` and the window's `span`, and returns the spatial axes. */
static ingot_ints read_window(onnx_node *n) {
    int rank = onnx_require_rank(n, "x", 3, 5) - 2;
    if (onnx_has(n, "w")) {
        onnx_require_rank(n, "w", rank + 2, rank + 2);
        onnx_run(n, "kernel_shape = shape($w, int64)[2:]");
    }
    onnx_run(n,
             "if not strides: strides = ones([%d], int64); "
             "if not dilations: dilations = ones([%d], int64); "
             "if not pads: pads = zeros([%d], int64)",
             rank, rank, 2 * rank);
    onnx_tensor(n, "kernel_shape");
    onnx_read_items(n, "kernel_shape", rank);
    onnx_ints(n, "strides", rank);
    onnx_ints(n, "dilations", rank);
    onnx_ints(n, "pads", 2 * rank);
    onnx_run(n, "size = shape($x, int64)[1:-1]; span = ($kernel_shape - 1) * $dilations + 1");
    ingot_ints axes = {};
    for (int k = 1; k <= rank; k++)
        onnx_push(n, axes, k);
    return axes;
}

static bool is_same(onnx_node *n) {
    return onnx_int(n, "auto_pad") == SAME_UPPER || onnx_int(n, "auto_pad") == SAME_LOWER;
}

/* Sets `before` to its share of a `total` padding. */
static void halve_total(onnx_node *n) {
    onnx_run(n, onnx_int(n, "auto_pad") == SAME_UPPER ? "before = $total // 2"
                                                      : "before = $total - $total // 2");
}

static ingot_ints place_window(onnx_node *n) {
    ingot_ints axes = read_window(n);
    if (onnx_int(n, "auto_pad") == VALID) onnx_run(n, "pads = zeros_like($pads)");
    if (!is_same(n)) return axes;
    onnx_run(n, "total = maximum((($size + $strides - 1) // $strides - 1) * $strides + $span - $size, 0)");
    halve_total(n);
    onnx_run(n, "pads = concat([$before, $total - $before], 0)");
    return axes;
}

/* `pads` as the argument `padding`, or null if that cannot say it. */
static const char *padding_text(onnx_node *n, ingot_ints axes) {
    onnx_items widths = onnx_read_items(n, "pads", -1);
    ingot_words pairs = {};
    bool is_zero = true;
    for (int k = 0; k < widths.count; k++) {
        if (!ingot_is_constant(widths.items[k].value) || widths.items[k].value->integer < 0) return nullptr;
        is_zero &= widths.items[k].value->integer == 0;
        if (k < axes.count)
            onnx_push(n, pairs,
                      onnx_format(n->s, "[%s, %s]", widths.items[k].text, widths.items[axes.count + k].text));
    }
    return is_zero ? "\"VALID\"" : onnx_format(n->s, "[[0, 0], %s, [0, 0]]", onnx_join(n->s, pairs));
}

static void pad_image(onnx_node *n, const char *name, ingot_ints axes, const char *fill) {
    onnx_pad(n, name, axes, onnx_read_items(n, "pads", -1), ONNX_PAD_CONSTANT, fill);
}

/* The same, but padding `x` itself if need be. */
static const char *padding_or_pad(onnx_node *n, ingot_ints axes, const char *fill) {
    const char *padding = padding_text(n, axes);
    if (!padding) pad_image(n, "x", axes, fill);
    return padding ? padding : "\"VALID\"";
}

static const char *dilations_text(onnx_node *n) {
    ingot_ints dilations = onnx_ints(n, "dilations", -1);
    for (int k = 0; k < dilations.count; k++)
        if (dilations.items[k] != 1) return ", dilations=#dilations";
    return "";
}

/* ---- Convolution ---- */

/* Both kinds of filter have two dims of channels first; the op library has them last, the other way round. */
static void turn_filter(onnx_node *n, int rank) {
    static const char *const orders[] = {"2", "2, 3", "2, 3, 4"};
    onnx_run(n, "w = transpose($w, [%s, 1, 0])", orders[rank - 1]);
}

void onnx_convolve(onnx_node *n) {
    ingot_ints axes = place_window(n);
    ingot_expr *channels = onnx_tensor(n, "x")->shape.dims[axes.count + 1],
               *taken = onnx_tensor(n, "w")->shape.dims[1];
    if (ingot_is_constant(channels) && ingot_is_constant(taken) &&
        (double)taken->integer * (double)onnx_int(n, "group") != (double)channels->integer)
        onnx_fail(n, "the input's %lld channels do not fit the filter and the groups",
                  (long long)channels->integer);
    turn_filter(n, axes.count);
    const char *padding = padding_or_pad(n, axes, nullptr);
    onnx_run(n, "y = convolution($x, $w, #strides, %s%s)", padding, dilations_text(n));
}

static void convert_conv(onnx_node *n) {
    onnx_convolve(n);
    onnx_run(n, "if bias: $y + $bias; if not bias: $y");
}

/* Sets `y` to all that the filter reaches, which has the spatial dims `full`. */
static void spread_groups(onnx_node *n, int rank) {
    int64_t groups = onnx_int(n, "group");
    onnx_run(n, "shape = concat([[%s], $full, [%s]], 0)", onnx_dim(n, "x", 0), onnx_dim(n, "w", 1));
    turn_filter(n, rank);
    if (groups != 1) onnx_run(n, "x = split($x, $group, -1); w = split($w, $group, -1)");
    ingot_words parts = {};
    for (int64_t k = 0; k < groups; k++) {
        const char *part = groups == 1 ? "" : onnx_format(n->s, "[%lld]", (long long)k);
        onnx_push(n, parts,
                  onnx_format(n->s, "conv_transpose($x%s, $w%s, #shape, #strides, \"VALID\"%s)", part, part,
                              dilations_text(n)));
    }
    onnx_run(n, groups == 1 ? "y = %s" : "y = concat([%s], -1)", onnx_join(n->s, parts));
}

static void convert_conv_transpose(onnx_node *n) {
    ingot_ints axes = read_window(n);
    onnx_read_items(n, "output_padding", axes.count);
    onnx_run(
        n,
        "full = ($size - 1) * $strides + $span; if not output_padding: output_padding = zeros_like($full)");
    spread_groups(n, axes.count);
    if (is_same(n)) onnx_run(n, "if not output_shape: output_shape = $size * $strides");
    if (onnx_has(n, "output_shape")) {
        onnx_run(n,
                 "wanted = constant($output_shape, int64)[-%d:]; "
                 "total = maximum($full + $output_padding - $wanted, 0)",
                 axes.count);
        halve_total(n);
        onnx_run(n, "pads = concat([-$before, $wanted - $full + $before], 0)");
    } else {
        onnx_run(n, "pads = concat([zeros_like($full), $output_padding], 0) - $pads");
    }
    pad_image(n, "y", axes, nullptr);
    onnx_run(n, "if bias: $y + $bias; if not bias: $y");
}

/* ---- Pooling ---- */

/* Sets `overhang` to the further padding that `ceil_mode` asks for. No window starts past the image. */
static ingot_ints place_pool(onnx_node *n) {
    ingot_ints axes = place_window(n);
    onnx_run(n, "pads = constant($pads, int64); overhang = zeros_like($pads)");
    if (onnx_is_set(n, "ceil_mode") && !is_same(n) && onnx_int(n, "auto_pad") != VALID)
        onnx_run(n,
                 "end = $size + $pads[:%d]; "
                 "room = $end + $pads[%d:] - $span; "
                 "start = ($room + $strides - 1) // $strides * $strides; "
                 "overhang = concat([zeros_like($end), where($start < $end, $start - $room, 0)], 0)",
                 axes.count, axes.count);
    return axes;
}

static const char *pool_text(onnx_node *n, const char *name, const char *kind, const char *padding) {
    return onnx_format(n->s, "pool($%s, #kernel_shape, \"%s\", #strides, %s%s)", name, kind, padding,
                       dilations_text(n));
}

/* Sets `y`. Padding counts as zeros if `counts_padding`, but the overhang never counts. */
static void average(onnx_node *n, ingot_ints axes, bool counts_padding) {
    if (counts_padding) pad_image(n, "x", axes, nullptr);
    onnx_run(n, counts_padding ? "pads = $overhang" : "pads = $pads + $overhang");
    const char *padding = padding_text(n, axes);
    if (padding) {
        onnx_run(n, "y = %s", pool_text(n, "x", "AVG", padding));
        return;
    }
    onnx_run(n, "inside = ones(concat([[1], shape($x)[1:-1], [1]], 0), $x.dtype)");
    pad_image(n, "x", axes, nullptr);
    pad_image(n, "inside", axes, nullptr);
    onnx_run(n, "y = %s / %s", pool_text(n, "x", "AVG", "\"VALID\""),
             pool_text(n, "inside", "AVG", "\"VALID\""));
}

static void convert_average_pool(onnx_node *n) {
    average(n, place_pool(n), onnx_is_set(n, "count_include_pad"));
    onnx_run(n, "$y");
}

static void convert_lp_pool(onnx_node *n) {
    ingot_ints axes = place_pool(n);
    onnx_run(n, "x = abs($x) ** $p; pads = $pads + $overhang; overhang = zeros_like($pads)");
    average(n, axes, true);
    onnx_run(n, "($y * cast(reduce_prod($kernel_shape), $y.dtype)) ** (1 / $p)");
}

/* Gives the first position in the model's own layout at which each window has its maximum `y`. */
static void give_positions(onnx_node *n, ingot_ints axes, const char *lowest) {
    int last = axes.count + 1;
    if (onnx_is_set(n, "storage_order")) onnx_fail(n, "indices in column-major order are not supported");
    onnx_run(n, "x = $image; given = transpose($x, %s)", onnx_moving(n->s, last + 1, last, 1));
    onnx_run(n, "at = transpose(reshape(range(size($x, int64)), shape($given)), %s)",
             onnx_moving(n->s, last + 1, 1, last));
    pad_image(n, "x", axes, lowest);
    pad_image(n, "at", axes, "size($image, int64)");
    ingot_ints taps = {};
    for (int k = axes.count - 1; k >= 0; k--) {
        onnx_run(n,
                 "taps = range(%s, dtype=int64)[:, None] * $strides[%d] + "
                 "range($kernel_shape[%d], dtype=int64) * $dilations[%d]; "
                 "x = gather($x, $taps, axis=%d); "
                 "at = gather($at, $taps, axis=%d); "
                 "y = expand_dims($y, %d)",
                 onnx_dim(n, "y", k + 1), k, k, k, k + 1, k + 1, k + 2);
        onnx_push(n, taps, 2 * k + 2);
    }
    onnx_run(n, "reduce_min(where($x < $y, size($image, int64), $at), %s)",
             onnx_list_of_ints(n->s, taps.count, taps.items));
}

static void convert_max_pool(onnx_node *n) {
    ingot_ints axes = place_pool(n);
    ingot_type dtype = onnx_tensor(n, "x")->dtype;
    if (ingot_is_pair(dtype)) onnx_fail(n, "needs real numbers, not %s", ingot_type_name(dtype));
    const char *lowest = onnx_number_text(n->s, ingot_lowest(n->s->b, dtype));
    onnx_run(n, "pads = $pads + $overhang; image = $x");
    onnx_run(n, "y = %s; $y", pool_text(n, "x", "MAX", padding_or_pad(n, axes, lowest)));
    if (onnx_wants(n, 1)) give_positions(n, axes, lowest);
}

/* There is no `output_shape`, with which ONNX's reference and ONNX Runtime read the indices differently. */
static void convert_max_unpool(onnx_node *n) {
    int rank = read_window(n).count;
    onnx_run(n,
             "size = (shape($x, int64)[2:] - 1) * $strides + $span - $pads[:%d] - $pads[%d:]; "
             "shape = concat([shape($x, int64)[:2], $size], 0); "
             "flat = zeros([reduce_prod($shape)], $x.dtype); "
             "reshape(tensor_scatter_nd_update($flat, reshape($indices, [-1, 1]), "
             "reshape($x, [-1])), #shape)",
             rank, rank);
}

#define POOL_ATTRIBUTES "ceil_mode=0 " ONNX_WINDOW_ATTRIBUTES

const onnx_op onnx_window_ops[] = {
    {"Conv", "x w bias? ; " ONNX_CONV_ATTRIBUTES, .convert = convert_conv, ONNX_CHANNELS_LAST},
    {"ConvTranspose", "x w bias? ; output_padding? output_shape? " ONNX_CONV_ATTRIBUTES,
     .convert = convert_conv_transpose, ONNX_CHANNELS_LAST},
    {"AveragePool", "x ; count_include_pad=0 " POOL_ATTRIBUTES, .convert = convert_average_pool,
     ONNX_CHANNELS_LAST},
    {"LpPool", "x ; p=2 " POOL_ATTRIBUTES, .convert = convert_lp_pool, ONNX_CHANNELS_LAST, 2},
    {"MaxPool", "x ; storage_order=0 " POOL_ATTRIBUTES, .convert = convert_max_pool, ONNX_CHANNELS_LAST},
    {"MaxUnpool", "x indices ; kernel_shape strides? pads?", .convert = convert_max_unpool},
    {}};
