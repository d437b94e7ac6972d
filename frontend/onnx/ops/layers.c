/* Matrix products, normalisation and losses. */
#include "frontend/onnx/ops/ops.h"
#include <string.h>

/* As in NumPy, a vector is a row on the left and a column on the right. */
void onnx_multiply_matrices(onnx_node *n) {
    if (onnx_rank(n, "b") == 1)
        onnx_run(n, "y = tensordot($a, $b, 1)");
    else if (onnx_rank(n, "a") == 1)
        onnx_run(n, "y = ($a[None] @ $b)[..., 0, :]");
    else
        onnx_run(n, "y = $a @ $b");
}

static void convert_matmul(onnx_node *n) {
    onnx_multiply_matrices(n);
    onnx_run(n, "$y");
}

static void convert_gemm(onnx_node *n) {
    onnx_require_rank(n, "a", 2, 2);
    onnx_require_rank(n, "b", 2, 2);
    const char *y =
        onnx_format(n->s, "matmul($a, $b%s%s)", onnx_is_set(n, "transA") ? ", transpose_a=True" : "",
                    onnx_is_set(n, "transB") ? ", transpose_b=True" : "");
    if (onnx_float(n, "alpha") != 1) y = onnx_format(n->s, "%s * $alpha", y);
    double beta = onnx_has(n, "c") ? onnx_float(n, "beta") : 0;
    onnx_run(n, "%s%s%s", y, beta != 0 ? " + $c" : "", beta != 0 && beta != 1 ? " * $beta" : "");
}

static void convert_einsum(onnx_node *n) {
    const char *list = onnx_list_of_tensors(n, n->parts);
    onnx_run(n, "einsum($equation, %.*s)", (int)strlen(list) - 2, list + 1);
}

/* ---- Normalisation. The statistics of 16-bit floats are kept in float32. ---- */

/* Sets `wide` to `x`, and returns the dtype to go back to, or null. */
static const char *widen(onnx_node *n) {
    ingot_type dtype = onnx_tensor(n, "x")->dtype;
    onnx_run(n, ingot_is_half(dtype) ? "wide = cast($x, float32)" : "wide = $x");
    return ingot_is_half(dtype) ? ingot_type_name(dtype) : nullptr;
}

/* Sets `y` to `x` with a mean of 0 and a variance of 1 over some axes, and `mean` and `factor` on the way. */
static void standardise(onnx_node *n, const char *axes) {
    const char *narrow = widen(n);
    onnx_run(n,
             "mean = reduce_mean($wide, %s, keepdims=True); "
             "centred = $wide - $mean; "
             "factor = rsqrt(reduce_mean(square($centred), %s, keepdims=True) + $epsilon); "
             "y = $centred * $factor",
             axes, axes);
    if (narrow) onnx_run(n, "y = cast($y, %s)", narrow);
}

static const char *trailing_axes(onnx_node *n) {
    int rank = onnx_rank(n, "x");
    return onnx_range_of_axes(n, onnx_axis(n, "axis", rank), rank);
}

static void convert_layer_norm(onnx_node *n) {
    standardise(n, trailing_axes(n));
    onnx_run(n, "if bias: $y * $scale + $bias; "
                "if not bias: $y * $scale; "
                "cast($mean, float32); "
                "cast($factor, float32)");
}

static void convert_rms_norm(onnx_node *n) {
    widen(n);
    onnx_run(n, "y = $wide * rsqrt(reduce_mean(square($wide), %s, keepdims=True) + $epsilon)",
             trailing_axes(n));
    onnx_run(n, "cast($y, $scale.dtype) * $scale");
}

static void convert_instance_norm(onnx_node *n) {
    standardise(n, onnx_range_of_axes(n, 1, onnx_require_rank(n, "x", 3, INGOT_MAX_RANK) - 1));
    onnx_run(n, "$y * $scale + $bias");
}

/* Before opset 21 the scale and the bias are by group, and since then by channel. */
static void convert_group_norm(onnx_node *n) {
    int last = onnx_require_rank(n, "x", 2, INGOT_MAX_RANK) - 1;
    const char *dims = onnx_list(n->s, onnx_dims(n, "x"));
    onnx_run(n, "x = reshape($x, [%s, %s, $num_groups, %s // $num_groups])", onnx_dim(n, "x", 0),
             onnx_product_of_dims(n, "x", 1, last), onnx_dim(n, "x", last));
    standardise(n, "[1, 3]");
    if (n->opset < 21)
        onnx_run(n, "reshape($y * $scale[:, None] + $bias[:, None], %s)", dims);
    else
        onnx_run(n, "reshape($y, %s) * $scale + $bias", dims);
}

static void convert_batch_norm(onnx_node *n) {
    static const char *const vectors[] = {"scale", "bias", "mean", "variance"};
    if (onnx_is_set(n, "training_mode") || (n->opset < 7 && !onnx_is_set(n, "is_test")))
        onnx_fail(n, "training is not supported");
    int rank = onnx_rank(n, "x");
    const char *along = onnx_along(n->s, onnx_place(n, 1), rank);
    const char *narrow = widen(n);
    for (size_t k = 0; k < INGOT_COUNT_OF(vectors); k++) {
        onnx_require_rank(n, vectors[k], 1, 1);
        if (onnx_tensor(n, vectors[k])->dtype != onnx_tensor(n, "wide")->dtype)
            onnx_run(n, "%s = cast($%s, $wide.dtype)", vectors[k], vectors[k]);
    }
    onnx_run(n, "gain = $scale * rsqrt($variance + $epsilon); shift = $bias - $mean * $gain");
    onnx_run(n, "y = $wide * $gain%s + $shift%s", along, along);
    onnx_run(n, narrow ? "cast($y, $x.dtype)" : "$y");
}

/* The window over the channels is lopsided if its size is even. */
static void convert_lrn(onnx_node *n) {
    int last = onnx_require_rank(n, "x", 3, INGOT_MAX_RANK) - 1;
    onnx_run(n,
             "squares = pad(reshape(square($x), [%s, %s, 1]), "
             "[[0, 0], [($size - 1) // 2, $size // 2], [0, 0]]); "
             "$x / (reshape(avg_pool1d($squares, $size, 1, \"VALID\"), shape($x)) "
             "* $alpha + $bias) ** $beta",
             onnx_product_of_dims(n, "x", 0, last), onnx_dim(n, "x", last));
}

/* ---- Losses ---- */

/* Gives the loss of the log probabilities `x`, whose classes are last. */
static void give_loss(onnx_node *n) {
    enum { MEAN, SUM, NONE };
    int last = onnx_require_rank(n, "x", 2, INGOT_MAX_RANK) - 1;
    n->is_channels_last = false;
    onnx_run(n, onnx_has(n, "ignore_index") ? "counts = not_equal(cast($target, int64), $ignore_index)"
                                            : "counts = ones_like($target, bool)");
    onnx_run(n,
             "target = where($counts, $target, 0); "
             "if weight: weight = where($counts, gather($weight, $target), 0); "
             "if not weight: weight = cast($counts, $x.dtype); "
             "loss = where($counts, -gather($x, $target, axis=%d, batch_dims=%d) * $weight, 0)",
             last, last);
    int64_t reduction = onnx_int(n, "reduction");
    onnx_run(n, "%s%s", reduction == NONE ? "$loss" : "reduce_sum($loss)",
             reduction == MEAN ? " / reduce_sum($weight)" : "");
}

static void convert_cross_entropy(onnx_node *n) {
    int rank = onnx_require_rank(n, "x", 2, INGOT_MAX_RANK);
    onnx_run(n, "x = log_softmax($x)");
    give_loss(n);
    onnx_run(n, "transpose($x, %s)", onnx_moving(n->s, rank, rank - 1, 1));
}

#define LOSS "x target weight? ; ignore_index? reduction=mean|sum|none"

const onnx_op onnx_layer_ops[] = {
    {"MatMul", "a b", .convert = convert_matmul},
    {"Gemm", "a b c? ; alpha=1.0 beta=1.0 transA=0 transB=0", .convert = convert_gemm},
    {"Einsum", "parts* ; equation", .convert = convert_einsum},
    {"LayerNormalization", "x scale bias? ; axis=-1 epsilon=1e-5 stash_type=1",
     .convert = convert_layer_norm},
    {"RMSNormalization", "x scale ; axis=-1 epsilon=1e-5 stash_type=1", .convert = convert_rms_norm},
    {"InstanceNormalization", "x scale bias ; epsilon=1e-5", .convert = convert_instance_norm,
     ONNX_CHANNELS_LAST},
    {"GroupNormalization", "x scale bias ; num_groups epsilon=1e-5 stash_type=1",
     .convert = convert_group_norm, ONNX_CHANNELS_LAST},
    {"BatchNormalization",
     "x scale bias mean variance ; epsilon=1e-5 momentum? training_mode=0 is_test=0 spatial=1",
     .convert = convert_batch_norm, ONNX_FIRST_STAYS},
    {"LRN", "x ; size alpha=1e-4 beta=0.75 bias=1.0", .convert = convert_lrn, ONNX_CHANNELS_LAST},
    {"NegativeLogLikelihoodLoss", LOSS, .convert = give_loss, ONNX_CHANNELS_LAST},
    {"SoftmaxCrossEntropyLoss", LOSS, .convert = convert_cross_entropy, ONNX_CHANNELS_LAST},
    {}};
