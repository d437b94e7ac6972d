/* Fourier transforms and their windows. A complex number is a last dim of two. */
#include "frontend/onnx/ops/ops.h"

/* Sets `y` to the transform of `x`, [..., samples, parts], cut or padded to `length`. It is a matrix product,
 * which suits the short frames that models use. The angles are reduced as integers, so they are exact. */
static void transform(onnx_node *n) {
    const ingot_expr *parts = onnx_tensor(n, "x")->shape.dims[onnx_rank(n, "x") - 1];
    if (!ingot_is_int(parts, 1) && !ingot_is_int(parts, 2)) onnx_fail(n, "the last dim must be 1 or 2");
    onnx_run(n,
             "length = cast(reshape($length, []), int64); "
             "x = $x[..., :#length, :]; "
             "if onesided: bins = $length // 2 + 1; "
             "if not onesided: bins = $length; "
             "turns = range($x.shape[-2], dtype=int64)[:, None] * range(#bins, dtype=int64) %% #length; "
             "angle = cast($turns, float64) * %s6.283185307179586 / cast($length, float64); "
             "cos = cast(cos($angle), $x.dtype); "
             "sin = cast(sin($angle), $x.dtype); "
             "basis = stack([stack([$cos, $sin], -1), stack([-$sin, $cos], -1)], 1)[:, :%d]; "
             "y = tensordot($x, $basis, 2); "
             "if inverse: y = $y / cast($length, $x.dtype)",
             onnx_is_set(n, "inverse") ? "" : "-", (int)parts->integer);
}

static void convert_dft(onnx_node *n) {
    int rank = onnx_require_rank(n, "x", 2, INGOT_MAX_RANK), axis = onnx_axis(n, "axis", rank);
    if (axis == rank - 1) onnx_fail(n, "the axis cannot be the last");
    if (onnx_is_set(n, "inverse") && onnx_is_set(n, "onesided"))
        onnx_fail(n, "a one-sided inverse is not supported");
    onnx_run(n, "x = transpose($x, %s); if not length: length = constant($x.shape[-2], int64)",
             onnx_moving(n->s, rank, axis, rank - 2));
    transform(n);
    onnx_run(n, "transpose($y, %s)", onnx_moving(n->s, rank, rank - 2, axis));
}

/* Exporters also give a real signal with no dim for its parts. */
static void convert_stft(onnx_node *n) {
    if (onnx_require_rank(n, "x", 2, 3) == 2) onnx_run(n, "x = $x[..., None]");
    onnx_run(n, "if not length: length = constant($window.shape[0], int64); "
                "length = cast(reshape($length, []), int64); "
                "step = cast(reshape($step, []), int64); "
                "starts = range(0, $x.shape[1] - #length + 1, #step, dtype=int64); "
                "x = gather($x, $starts[:, None] + range(#length, dtype=int64), axis=1); "
                "if window: x = $x * $window[:, None]");
    transform(n);
    onnx_run(n, "$y");
}

static void convert_window(onnx_node *n) {
    ingot_type dtype = onnx_named_dtype(n, "output_datatype");
    onnx_run(n,
             "period = cast($size, float64); "
             "if not periodic: period = $period - 1; "
             "angle = cast(range($size), float64) * 6.283185307179586 / $period; "
             "cast(%s, %s)",
             n->op->program, ingot_type_name(dtype));
}

#define WINDOW(type, formula) {type, "size ; output_datatype=1 periodic=1", formula, convert_window}

const onnx_op onnx_signal_ops[] = {
    {"DFT", "x length? ; axis=1 inverse=0 onesided=0", .convert = convert_dft},
    {"DFT", "x length? axis=-2 ; inverse=0 onesided=0", .convert = convert_dft, .since = 20},
    {"STFT", "x step window? length? ; onesided=1", .convert = convert_stft},
    WINDOW("HannWindow", "0.5 - 0.5 * cos($angle)"),
    WINDOW("HammingWindow", "25 / 46 - 21 / 46 * cos($angle)"),
    WINDOW("BlackmanWindow", "0.42 - 0.5 * cos($angle) + 0.08 * cos(2 * $angle)"),
    {}};
