/* Linear quantisation: a real number is (integer - zero) * scale. Products are summed exactly, in int32. */
#include "frontend/onnx/ops/ops.h"

/* Lines argument `name` up with `x`. It has one value in all, one for each place along the axis, or one for
 * each block. */
static void spread(onnx_node *n, const char *name) {
    if (!onnx_has(n, name)) return;
    if (ingot_is_int(onnx_tensor(n, name)->count, 1)) {
        if (onnx_rank(n, name) > 0) onnx_run(n, "%s = reshape($%s, [])", name, name);
        return;
    }
    if (onnx_is_set(n, "block_size")) onnx_leave_layout(n, "x");
    int rank = onnx_rank(n, "x"), axis = onnx_axis(n, "axis", rank);
    if (onnx_is_set(n, "block_size"))
        onnx_run(n, "%s = gather($%s, range(%s) // $block_size, axis=%d)", name, name, onnx_dim(n, "x", axis),
                 axis);
    else
        onnx_run(n, "%s = $%s%s", name, name, onnx_along(n->s, axis, rank));
}

static ingot_type output_dtype(onnx_node *n, ingot_type fallback) {
    return onnx_is_set(n, "output_dtype") ? onnx_named_dtype(n, "output_dtype") : fallback;
}

static void convert_quantize(onnx_node *n) {
    ingot_type dtype = onnx_has(n, "zero") ? onnx_tensor(n, "zero")->dtype : output_dtype(n, INGOT_UINT8);
    if (!ingot_is_integer(dtype)) onnx_fail(n, "quantising to %s is not supported", ingot_type_name(dtype));
    spread(n, "scale");
    spread(n, "zero");
    onnx_run(n,
             "y = cast(round(cast($x, $scale.dtype) / #scale), float32); "
             "if zero: y = $y + cast($zero, float32); "
             "saturate_cast($y, %s)",
             ingot_type_name(dtype));
}

/* Makes argument `name` its distance from the zero point, which `subscript` lines up. */
static void subtract_zero(onnx_node *n, const char *name, const char *zero, const char *subscript) {
    onnx_run(n, "%s = cast($%s, int32)", name, name);
    if (!onnx_has(n, zero)) return;
    onnx_run(n, "offset = cast($%s, int32)%s", zero, onnx_rank(n, zero) == 1 ? subscript : "");
    const ingot_node *offset = onnx_tensor(n, "offset");
    if (offset->min != 0 || offset->max != 0) onnx_run(n, "%s = $%s - #offset", name, name);
}

static void convert_dequantize(onnx_node *n) {
    const char *dtype = ingot_type_name(output_dtype(n, onnx_tensor(n, "scale")->dtype));
    if (!ingot_is_integer(onnx_tensor(n, "x")->dtype)) onnx_fail(n, "'x' must hold integers");
    spread(n, "scale");
    spread(n, "zero");
    subtract_zero(n, "x", "zero", "");
    onnx_run(n, "cast(cast($x, float32) * cast($scale, float32), %s)", dtype);
}

/* A vector for `a` has a value for each row, and one for `b` a value for each column. */
static void multiply_integers(onnx_node *n) {
    subtract_zero(n, "a", "a_zero", onnx_rank(n, "a") > 1 ? "[:, None]" : "");
    subtract_zero(n, "b", "b_zero", "");
    onnx_multiply_matrices(n);
}

static void convolve_integers(onnx_node *n) {
    subtract_zero(n, "x", "x_zero", "");
    subtract_zero(n, "w", "w_zero", onnx_along(n->s, 0, onnx_rank(n, "w")));
    onnx_convolve(n);
}

static void convert_matmul_integer(onnx_node *n) {
    multiply_integers(n);
    onnx_run(n, "$y");
}

static void convert_conv_integer(onnx_node *n) {
    convolve_integers(n);
    onnx_run(n, "$y");
}

static void requantise(onnx_node *n, const char *left, const char *right) {
    onnx_run(n,
             "scale = cast(%s, float32) * cast(%s, float32) / cast($y_scale, float32); "
             "saturate_cast(round(cast($y, float32) * $scale) + cast($y_zero, float32), $y_zero.dtype)",
             left, right);
}

static void convert_qlinear_matmul(onnx_node *n) {
    multiply_integers(n);
    requantise(n, onnx_rank(n, "a_scale") == 1 && onnx_rank(n, "a") > 1 ? "$a_scale[:, None]" : "$a_scale",
               "$b_scale");
}

static void convert_qlinear_conv(onnx_node *n) {
    convolve_integers(n);
    onnx_run(n, "if bias: y = $y + $bias");
    requantise(n, "$x_scale", "$w_scale");
}

const onnx_op onnx_quantised_ops[] = {
    {"QuantizeLinear", "x scale zero? ; axis=1 block_size=0 output_dtype=0 saturate=1",
     .convert = convert_quantize, ONNX_FIRST_STAYS},
    {"DequantizeLinear", "x scale zero? ; axis=1 block_size=0 output_dtype=0", .convert = convert_dequantize,
     ONNX_FIRST_STAYS},
    {"DynamicQuantizeLinear", "x",
     "low = minimum(reduce_min($x), 0); "
     "high = maximum(reduce_max($x), 0); "
     "scale = where($high > $low, ($high - $low) / 255, 1); "
     "zero = round(clip_by_value(-$low / $scale, 0, 255)); "
     "saturate_cast(round($x / $scale) + $zero, uint8); "
     "$scale; "
     "cast($zero, uint8)",
     .layout = ONNX_FIRST_STAYS},
    {"MatMulInteger", "a b a_zero? b_zero?", .convert = convert_matmul_integer},
    {"ConvInteger", "x w x_zero? w_zero? ; " ONNX_CONV_ATTRIBUTES, .convert = convert_conv_integer,
     ONNX_CHANNELS_LAST},
    {"QLinearMatMul", "a a_scale a_zero b b_scale b_zero y_scale y_zero", .convert = convert_qlinear_matmul},
    {"QLinearConv", "x x_scale x_zero w w_scale w_zero y_scale y_zero bias? ; " ONNX_CONV_ATTRIBUTES,
     .convert = convert_qlinear_conv, ONNX_CHANNELS_LAST},
    {}};
