/* Reductions, running totals and softmax. */
#include "frontend/onnx/ops/ops.h"

/* Sets `over` to the arguments that say what to reduce, and returns the axes. */
static ingot_ints read_axes(onnx_node *n) {
    if (!onnx_is_set(n, "keepdims")) onnx_leave_layout(n, "x");
    ingot_ints axes = onnx_axes(n, "axes", onnx_rank(n, "x"));
    bool is_all = axes.count == 0 && !onnx_is_set(n, "noop_with_empty_axes");
    onnx_set_text(n, "over",
                  onnx_format(n->s, "%s%s", is_all ? "None" : onnx_list_of_ints(n->s, axes.count, axes.items),
                              onnx_is_set(n, "keepdims") ? ", keepdims=True" : ""));
    for (int k = 0; is_all && k < onnx_rank(n, "x"); k++)
        onnx_push(n, axes, k);
    return axes;
}

/* The mean of nothing is 0, as in ONNX Runtime; PyTorch's EmbeddingBag counts on it. */
static void convert_mean(onnx_node *n) {
    ingot_ints axes = read_axes(n);
    onnx_run(n, "y = reduce_mean($x, $over)");
    for (int k = 0; k < axes.count; k++)
        if (onnx_tensor(n, "x")->shape.dims[axes.items[k]]->min == 0)
            onnx_run(n, "y = where(%s > 0, $y, 0)", onnx_dim(n, "x", (int)axes.items[k]));
    onnx_run(n, "$y");
}

static void convert_reduce(onnx_node *n) {
    read_axes(n);
    if (onnx_tensor(n, "x")->dtype == INGOT_BOOL)
        onnx_run(n, "x = cast($x, uint8); y = %s; equal($y, 1)", n->op->program);
    else
        onnx_run(n, "%s", n->op->program);
}

static void convert_global_pool(onnx_node *n) {
    int rank = onnx_require_rank(n, "x", 3, INGOT_MAX_RANK), first = onnx_place(n, 2);
    onnx_set_text(n, "over",
                  onnx_format(n->s, "%s, keepdims=True", onnx_range_of_axes(n, first, first + rank - 2)));
    onnx_run(n, "%s", n->op->program);
}

static void convert_arg_extreme(onnx_node *n) {
    int axis = onnx_axis(n, "axis", onnx_rank(n, "x"));
    if (onnx_is_set(n, "select_last_index"))
        onnx_run(n, "y = %s - 1 - %s(reverse($x, [%d]), %d)", onnx_dim(n, "x", axis), n->op->program, axis,
                 axis);
    else
        onnx_run(n, "y = %s($x, %d)", n->op->program, axis);
    onnx_run(n, "if keepdims: y = expand_dims($y, %d); $y", axis);
}

static void convert_along_axis(onnx_node *n) {
    onnx_set_text(n, "axis", onnx_format(n->s, "%d", onnx_axis(n, "axis", onnx_rank(n, "x"))));
    onnx_run(n, "%s", n->op->program);
}

/* Before opset 13, all the dims from the axis on count as one. */
static void convert_from_axis(onnx_node *n) {
    int rank = onnx_rank(n, "x"), axis = onnx_axis(n, "axis", rank);
    if (axis == rank - 1) {
        convert_along_axis(n);
        return;
    }
    const char *dims = onnx_list(n->s, onnx_dims(n, "x"));
    onnx_set_text(n, "axis", "1");
    onnx_run(n, "x = reshape($x, [%s, %s]); reshape(%s, %s)", onnx_product_of_dims(n, "x", 0, axis),
             onnx_product_of_dims(n, "x", axis, rank), n->op->program, dims);
}

#define REDUCTION "x axes? ; keepdims=1 noop_with_empty_axes=0"
#define REDUCE(type, program) {type, REDUCTION, program, convert_reduce, ONNX_FIRST_STAYS}
#define GLOBAL(type, signature, program) {type, signature, program, convert_global_pool, ONNX_FIRST_STAYS}
#define SOFTMAX(type, program)                                                                               \
    {type, "x ; axis=1", program, convert_from_axis},                                                        \
        {type, "x ; axis=-1", program, convert_along_axis, ONNX_FIRST_STAYS, 13}

const onnx_op onnx_reduction_ops[] = {
    REDUCE("ReduceSum", "reduce_sum($x, $over)"),
    {"ReduceMean", REDUCTION, .convert = convert_mean, ONNX_FIRST_STAYS},
    REDUCE("ReduceProd", "reduce_prod($x, $over)"),
    REDUCE("ReduceMax", "reduce_max($x, $over)"),
    REDUCE("ReduceMin", "reduce_min($x, $over)"),
    REDUCE("ReduceL1", "reduce_sum(abs($x), $over)"),
    REDUCE("ReduceL2", "reduce_euclidean_norm($x, $over)"),
    REDUCE("ReduceSumSquare", "reduce_sum(square($x), $over)"),
    REDUCE("ReduceLogSum", "log(reduce_sum($x, $over))"),
    REDUCE("ReduceLogSumExp", "reduce_logsumexp($x, $over)"),
    GLOBAL("GlobalAveragePool", "x", "reduce_mean($x, $over)"),
    GLOBAL("GlobalMaxPool", "x", "reduce_max($x, $over)"),
    GLOBAL("GlobalLpPool", "x ; p=2", "reduce_sum(abs($x) ** $p, $over) ** (1 / $p)"),
    {"ArgMax", "x ; axis=0 keepdims=1 select_last_index=0", "argmax", convert_arg_extreme},
    {"ArgMin", "x ; axis=0 keepdims=1 select_last_index=0", "argmin", convert_arg_extreme},
    {"CumSum", "x axis ; exclusive=False reverse=False", "cumsum($x, $axis, $exclusive, $reverse)",
     convert_along_axis},
    {"CumProd", "x axis ; exclusive=False reverse=False", "cumprod($x, $axis, $exclusive, $reverse)",
     convert_along_axis},
    SOFTMAX("Softmax", "softmax($x, $axis)"),
    SOFTMAX("LogSoftmax", "log_softmax($x, $axis)"),
    SOFTMAX("Hardmax", "one_hot(argmax($x, $axis), $x.shape[$axis], axis=$axis, dtype=$x.dtype)"),
    {"LpNormalization", "x ; axis=-1 p=2", "divide_no_nan($x, norm($x, $p, $axis, True))",
     convert_along_axis},
    {"MeanVarianceNormalization", "x ; axes?",
     "if not axes: axes = constant([0, 2, 3]); "
     "centred = $x - reduce_mean($x, #axes, True); "
     "$centred / (sqrt(reduce_mean(square($centred), #axes, True)) + 1e-9)",
     .since = 9},
    {}};
