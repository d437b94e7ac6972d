/* Resampling, one axis at a time: each output position maps to a place in the input, and takes the nearest
 * item or a weighted sum of those around it. Places are in float32, so that they round as in ONNX Runtime. */
#include "frontend/onnx/ops/ops.h"
#include <math.h>

enum { NEAREST, LINEAR, CUBIC };
enum { HALF_PIXEL, SYMMETRIC, PYTORCH, ALIGN_CORNERS, ASYMMETRIC, TF_NEAREST, TF_CROP };
enum { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL, BY_SCALE };
enum { STRETCH, NOT_LARGER, NOT_SMALLER };

/* Where position `at` lies, given the `scale` and the `from` and `to` sizes. */
static const char *const places[] = {
    [HALF_PIXEL] = "($at + 0.5) / #scale - 0.5",
    [SYMMETRIC] = "$from / 2 * (1 - $to / ($scale * $from)) + ($at + 0.5) / #scale - 0.5",
    [PYTORCH] = "where($to > 1, ($at + 0.5) / #scale - 0.5, 0)",
    [ALIGN_CORNERS] = "$at * ($from - 1) / maximum($to - 1, 1)",
    [ASYMMETRIC] = "$at / #scale",
    [TF_NEAREST] = "($at + 0.5) / #scale",
    [TF_CROP] = ("where($to > 1, $low * ($from - 1) + $at * ($high - $low) * ($from - 1) / ($to - 1), "
                 "0.5 * ($low + $high) * ($from - 1))")};

/* By `nearest_mode`. Until opset 11 there was none, and the direction of the scale chose. */
static const char *const roundings[] = {[PREFER_FLOOR] = "ceil($place - 0.5)",
                                        [PREFER_CEIL] = "floor($place + 0.5)",
                                        [FLOOR] = "floor($place)",
                                        [CEIL] = "ceil($place)",
                                        [BY_SCALE] = "where($scale < 1, ceil($place), floor($place))"};

/* The weight of an item at the distance `d`. */
static const char *const kernels[] = {
    [LINEAR] = "maximum(1 - $d, 0)",
    [CUBIC] = ("where($d <= 1, (($cubic_coeff_a + 2) * $d - ($cubic_coeff_a + 3)) * $d * $d + 1, "
               "where($d < 2, ((($d - 5) * $d + 8) * $d - 4) * $cubic_coeff_a, 0))")};

static int64_t choice_or(onnx_node *n, const char *name, int64_t fallback) {
    return onnx_has(n, name) ? onnx_int(n, name) : fallback;
}

static int transform_of(onnx_node *n) {
    return (int)choice_or(n, "coordinate_transformation_mode", ASYMMETRIC);
}

static const char *items_at(onnx_node *n, int axis, const char *positions) {
    return onnx_format(n->s, "gather($x, clip_by_value(cast(%s, int64), 0, %s - 1), axis=%d)", positions,
                       onnx_dim(n, "x", axis), axis);
}

/* Antialiasing stretches the kernel over all the items that shrink into one. */
static void sum_taps(onnx_node *n, int axis, int mode) {
    int rank = onnx_rank(n, "x");
    onnx_run(n,
             "if antialias: shrink = minimum($scale, 1); "
             "if not antialias: shrink = constant(1.0); "
             "reach = ceil(%d / $shrink); "
             "reach = cast($reach, int64); "
             "taps = floor($place)[:, None] + cast(range(1 - $reach, 1 + $reach), float32); "
             "d = abs($taps - $place[:, None]) * #shrink; "
             "weights = %s; "
             "if exclude_outside: weights = where(($taps >= 0) & ($taps < $from), $weights, 0); "
             "weights = cast($weights / reduce_sum($weights, 1, True), $x.dtype)",
             mode == CUBIC ? 2 : 1, kernels[mode]);
    const char *along = onnx_along(n->s, axis, rank);
    onnx_run(n, "x = reduce_sum(%s * $weights%s%s, %d)", items_at(n, axis, "$taps"), *along ? "[:, " : "",
             *along ? along + 1 : "", axis + 1);
}

static void resample(onnx_node *n, int axis) {
    int transform = transform_of(n), mode = (int)onnx_int(n, "mode");
    const char *along = onnx_along(n->s, axis, onnx_rank(n, "x"));
    onnx_run(n, "to = cast($length, float32); at = cast(range(#length), float32); place = %s",
             places[transform]);
    if (mode != NEAREST && !ingot_is_float(onnx_tensor(n, "x")->dtype))
        onnx_fail(n, "interpolating integers is not supported");
    if (mode == NEAREST) {
        onnx_run(n, "x = %s", items_at(n, axis, roundings[choice_or(n, "nearest_mode", BY_SCALE)]));
    } else if (mode == LINEAR && !onnx_is_set(n, "antialias")) {
        onnx_run(n, "below = floor($place); weight = cast($place - $below, $x.dtype)%s", along);
        onnx_run(n, "x = %s * (1 - $weight) + %s * $weight", items_at(n, axis, "$below"),
                 items_at(n, axis, "ceil($place)"));
    } else {
        sum_taps(n, axis, mode);
    }
    if (transform == TF_CROP)
        onnx_run(
            n, "x = where((($place < 0) | ($place > $from - 1))%s, cast($extrapolation_value, $x.dtype), $x)",
            along);
}

/* Sets `length` and `scale` from a scale, and says whether they change anything. */
static bool apply_scale(onnx_node *n, int axis, onnx_item scale) {
    const ingot_expr *dim = onnx_tensor(n, "x")->shape.dims[axis];
    double factor =
        ingot_is_constant(scale.value) && ingot_is_float(scale.value->type) ? scale.value->real : NAN;
    bool is_whole = factor == floor(factor) && factor >= 1 && factor < 1e6;
    onnx_run(n, "scale = cast(%s, float32)", scale.text);
    if (is_whole)
        onnx_run(n, "length = constant(%s * %d, int64)", onnx_dim(n, "x", axis), (int)factor);
    else
        onnx_run(n, "length = floor($from * $scale); length = cast($length, int64)");
    /* ONNX's reference aligns the corners of the exact length, and ONNX Runtime those of the rounded one. */
    double exact = ingot_is_constant(dim) ? (float)dim->integer * (float)factor : NAN;
    if (transform_of(n) == ALIGN_CORNERS && !is_whole && exact != floor(exact)) {
        onnx_constant_items(n, "scales", -1);
        onnx_fail(n, "align_corners is ambiguous unless the scales give whole sizes; export with sizes");
    }
    return factor != 1;
}

/* Likewise from a size. */
static bool apply_size(onnx_node *n, int axis, onnx_item size) {
    if (onnx_has(n, "common_scale")) {
        onnx_run(
            n, "scale = $common_scale; length = floor($from * $scale + 0.5); length = cast($length, int64)");
        return true;
    }
    onnx_run(n, "length = constant(%s, int64); scale = cast($length, float32); scale = $scale / $from",
             size.text);
    return size.value != onnx_tensor(n, "x")->shape.dims[axis];
}

static void convert_resize(onnx_node *n) {
    int rank = onnx_require_rank(n, "x", 1, INGOT_MAX_RANK - 1);
    ingot_ints axes = onnx_axes_or_first(n, rank);
    bool has_sizes = onnx_read_items(n, "sizes", -1).count > 0;
    onnx_tensor(n, has_sizes ? "sizes" : "scales");
    onnx_items targets = onnx_read_items(n, has_sizes ? "sizes" : "scales", axes.count);
    int64_t policy = choice_or(n, "keep_aspect_ratio_policy", STRETCH);
    for (int k = 0; has_sizes && policy != STRETCH && k < axes.count; k++)
        onnx_run(n,
                 "ratio = cast(%s, float32) / %s; "
                 "if common_scale: common_scale = %s($common_scale, $ratio); "
                 "if not common_scale: common_scale = $ratio",
                 targets.items[k].text, onnx_dim(n, "x", (int)axes.items[k]),
                 policy == NOT_LARGER ? "minimum" : "maximum");
    bool crops = transform_of(n) == TF_CROP;
    if (crops && !has_sizes) onnx_fail(n, "tf_crop_and_resize is supported only with sizes");
    for (int k = axes.count - 1; k >= 0; k--) {
        int axis = (int)axes.items[k];
        onnx_run(n, "from = cast(%s, float32)", onnx_dim(n, "x", axis));
        if (crops)
            onnx_run(n, "low = cast($roi[%d], float32); high = cast($roi[%d], float32)", k, axes.count + k);
        if ((has_sizes ? apply_size : apply_scale)(n, axis, targets.items[k]) || crops) resample(n, axis);
    }
    onnx_run(n, "$x");
}

/* ---- GridSample ---- */

/* Folds argument `name` into [low, high], as between two mirrors. */
static void reflect(onnx_node *n, const char *name) {
    onnx_run(
        n,
        "%s = where($high > $low, $high - abs(($%s - $low) %% (2 * ($high - $low)) - ($high - $low)), $low)",
        name, name);
}

/* Sets the `taps` and their `weights` along one axis: [batch, points, taps]. */
static void find_taps(onnx_node *n, int axis, int mode) {
    enum { ZEROS, BORDER, REFLECTION };
    int64_t padding = onnx_int(n, "padding_mode");
    onnx_run(n,
             "from = cast(%s, $grid.dtype); "
             "low = constant(%s, $grid.dtype); "
             "high = $from - 1 - $low; "
             "place = ($grid[..., %d, None] + 1) / 2 * ($high - $low) + $low",
             onnx_dim(n, "x", axis), onnx_is_set(n, "align_corners") ? "0" : "-0.5", -axis);
    if (padding == REFLECTION) {
        onnx_run(n, "folded = $place");
        reflect(n, "folded");
        onnx_run(n, "place = where(($place >= $low) & ($place <= $high), $place, $folded)");
    }
    if (mode == NEAREST)
        onnx_run(n, "taps = round($place); weights = ones_like($taps)");
    else
        onnx_run(n, "taps = floor($place) + %s; d = abs($taps - $place); weights = %s",
                 mode == CUBIC ? "[-1, 0, 1, 2]" : "[0, 1]", kernels[mode]);
    if (padding == ZEROS) onnx_run(n, "weights = where(($taps >= 0) & ($taps < $from), $weights, 0)");
    if (padding == REFLECTION) reflect(n, "taps");
    onnx_run(n, "taps = clip_by_value(cast($taps, int64), 0, %s - 1)", onnx_dim(n, "x", axis));
}

/* Each point is a weighted sum of pixels, whose taps are all the combinations of each axis's. */
static void convert_grid_sample(onnx_node *n) {
    /* By `mode`, which had other names until opset 20. */
    static const int modes[] = {LINEAR, NEAREST, CUBIC, LINEAR, NEAREST, CUBIC};
    int last = onnx_require_rank(n, "x", 3, 5) - 1;
    onnx_require_rank(n, "grid", last + 1, last + 1);
    const char *batch = onnx_dim(n, "x", 0), *points = onnx_product_of_dims(n, "grid", 1, last);
    const char *dims = onnx_join(n->s, (ingot_words){onnx_dims(n, "grid").items, last});
    onnx_set_text(n, "cubic_coeff_a", "-0.75");
    onnx_run(n, "grid = reshape($grid, [%s, %s, %d])", batch, points, last - 1);
    for (int axis = 1; axis < last; axis++) {
        find_taps(n, axis, modes[onnx_int(n, "mode")]);
        if (axis > 1)
            onnx_run(n,
                     "shape = [%s, %s, $pixels.shape[2] * $taps.shape[2]]; "
                     "taps = reshape($pixels[..., None] * %s + $taps[:, :, None], $shape); "
                     "weights = reshape($shares[..., None] * $weights[:, :, None], $shape)",
                     batch, points, onnx_dim(n, "x", axis));
        onnx_run(n, "pixels = $taps; shares = $weights");
    }
    onnx_run(n,
             "near = gather(reshape($x, [%s, %s, %s]), $pixels, batch_dims=1); "
             "reshape(reduce_sum($near * cast($shares, $x.dtype)[..., None], 2), [%s, %s])",
             batch, onnx_product_of_dims(n, "x", 1, last), onnx_dim(n, "x", last), dims,
             onnx_dim(n, "x", last));
}

const onnx_op onnx_resize_ops[] = {
    {"Upsample", "x scales ; mode=nearest|linear", .convert = convert_resize, ONNX_FIRST_STAYS, 7},
    {"Resize", "x scales ; mode=nearest|linear", .convert = convert_resize, ONNX_FIRST_STAYS, 10},
    {"Resize",
     "x roi? scales? sizes? ; axes? mode=nearest|linear|cubic antialias=0 cubic_coeff_a=-0.75 "
     "exclude_outside=0 extrapolation_value=0.0 "
     "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil "
     "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
     "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|"
     "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize",
     .convert = convert_resize, ONNX_FIRST_STAYS, 11},
    {"GridSample",
     "x grid ; align_corners=0 mode=linear|nearest|cubic|bilinear|nearest|bicubic "
     "padding_mode=zeros|border|reflection",
     .convert = convert_grid_sample, ONNX_CHANNELS_LAST},
    {}};
