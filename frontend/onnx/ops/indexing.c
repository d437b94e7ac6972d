/* Ops that read or write at positions that come from data. In ONNX a negative one counts from the end. */
#include "frontend/onnx/ops/ops.h"

/* Counts the negative positions in argument `name` from `size`. */
static void wrap_positions(onnx_node *n, const char *name, const char *size) {
    if (onnx_tensor(n, name)->min >= 0) return;
    onnx_run(n, "%s = where($%s < 0, $%s + %s, $%s)", name, name, name, size, name);
}

static void convert_gather(onnx_node *n) {
    int axis = onnx_axis(n, "axis", onnx_rank(n, "x"));
    if (onnx_rank(n, "indices") == 0 && onnx_tensor(n, "indices")->dtype != INGOT_BOOL) {
        onnx_run(n, "$x%s", onnx_at_axis(n->s, axis, "#indices"));
        return;
    }
    wrap_positions(n, "indices", onnx_dim(n, "x", axis));
    onnx_run(n, "gather($x, #indices%s)", axis ? onnx_format(n->s, ", axis=%d", axis) : "");
}

/* Moves the axis of argument `name` to the end, or back from there. */
static void move_axis(onnx_node *n, const char *name, int from, int to) {
    if (from != to)
        onnx_run(n, "%s = transpose($%s, %s)", name, name, onnx_moving(n->s, onnx_rank(n, name), from, to));
}

/* The indices may be shorter than the data along the other axes. */
static void convert_gather_elements(onnx_node *n) {
    int rank = onnx_rank(n, "x"), axis = onnx_axis(n, "axis", rank), last = rank - 1;
    onnx_require_rank(n, "indices", rank, rank);
    wrap_positions(n, "indices", onnx_dim(n, "x", axis));
    for (int k = 0; k < rank; k++)
        if (k != axis && onnx_tensor(n, "x")->shape.dims[k] != onnx_tensor(n, "indices")->shape.dims[k])
            onnx_run(n, "x = $x%s",
                     onnx_at_axis(n->s, k, onnx_format(n->s, ":%s", onnx_dim(n, "indices", k))));
    move_axis(n, "x", axis, last);
    move_axis(n, "indices", axis, last);
    onnx_run(n, "y = gather($x, $indices, batch_dims=%d)", last);
    move_axis(n, "y", last, axis);
    onnx_run(n, "$y");
}

static void wrap_coordinates(onnx_node *n, int64_t first) {
    int last = onnx_require_rank(n, "indices", 1, INGOT_MAX_RANK) - 1;
    ingot_expr *depth = onnx_tensor(n, "indices")->shape.dims[last];
    if (!ingot_is_constant(depth) || first < 0 || depth->integer > onnx_rank(n, "x") - first)
        onnx_fail(n, "the last dim of the indices must be fixed, and within the data's rank");
    wrap_positions(n, "indices",
                   onnx_list(n->s, (ingot_words){onnx_dims(n, "x").items + first, (int)depth->integer}));
}

static void convert_gather_nd(onnx_node *n) {
    wrap_coordinates(n, onnx_int(n, "batch_dims"));
    onnx_run(n, "gather_nd($x, $indices, $batch_dims)");
}

static void scatter(onnx_node *n) {
    static const char *const reductions[] = {"update", "add", "mul", "max", "min"};
    onnx_run(n, "tensor_scatter_nd_%s($x, $indices, $updates)", reductions[onnx_int(n, "reduction")]);
}

static void convert_scatter_nd(onnx_node *n) {
    wrap_coordinates(n, 0);
    scatter(n);
}

static void convert_scatter_elements(onnx_node *n) {
    int rank = onnx_rank(n, "x"), axis = onnx_axis(n, "axis", rank);
    onnx_require_rank(n, "indices", rank, rank);
    wrap_positions(n, "indices", onnx_dim(n, "x", axis));
    ingot_words coordinates = {};
    for (int k = 0; k < rank; k++) {
        const char *own = onnx_format(n->s, "zeros_like($indices) + range(%s, dtype=$indices.dtype)%s",
                                      onnx_dim(n, "indices", k), onnx_along(n->s, k, rank));
        onnx_push(n, coordinates, k == axis ? "$indices" : own);
    }
    onnx_run(n, "indices = stack(%s, -1)", onnx_list(n->s, coordinates));
    scatter(n);
}

static void convert_one_hot(onnx_node *n) {
    onnx_run(n, "indices = cast($indices, int64); depth = cast(reshape($depth, []), int64)");
    wrap_positions(n, "indices", "#depth");
    onnx_run(n, "one_hot($indices, #depth, $values[1], $values[0], %d)",
             onnx_axis(n, "axis", onnx_rank(n, "indices") + 1));
}

static void convert_compress(onnx_node *n) {
    onnx_require_rank(n, "condition", 1, 1);
    if (onnx_has(n, "axis"))
        onnx_run(n, "gather($x, where($condition)[:, 0], axis=%d)", onnx_axis(n, "axis", onnx_rank(n, "x")));
    else
        onnx_run(n, "gather(reshape($x, [-1]), where($condition)[:, 0])");
}

/* The smallest are the largest under a map that reverses the order exactly. */
static void convert_top_k(onnx_node *n) {
    int last = onnx_rank(n, "x") - 1, axis = onnx_axis(n, "axis", last + 1);
    const char *flip = ingot_is_float(onnx_tensor(n, "x")->dtype) ? "-" : "~";
    if (onnx_is_set(n, "largest")) flip = "";
    move_axis(n, "x", axis, last);
    onnx_run(n,
             "k = reshape($k, []); "
             "best = top_k(%s$x, #k, index_type=int64); "
             "values = %s$best.values; "
             "indices = $best.indices",
             flip, flip);
    move_axis(n, "values", last, axis);
    move_axis(n, "indices", last, axis);
    onnx_run(n, "$values; $indices");
}

static void convert_unique(onnx_node *n) {
    if (onnx_has(n, "axis") && onnx_rank(n, "x") != 1) onnx_fail(n, "an axis is supported only for a vector");
    onnx_run(n, "x = reshape($x, [-1]); "
                "found = unique_with_counts($x, int64); "
                "y = $found[0]; "
                "inverse = $found[1]; "
                "counts = $found[2]; "
                "first = unsorted_segment_min(range($x.shape[0], dtype=int64), $inverse, $y.shape[0]); "
                "if sorted: order = argsort($y); "
                "if sorted: y = gather($y, $order); "
                "if sorted: first = gather($first, $order); "
                "if sorted: counts = gather($counts, $order); "
                "if sorted: inverse = cast(gather(invert_permutation($order), $inverse), int64); "
                "$y; $first; $inverse; $counts");
}

/* Each step picks the best box that is left, for every image and class at once. */
static void convert_non_max_suppression(onnx_node *n) {
    onnx_require_rank(n, "boxes", 3, 3);
    onnx_require_rank(n, "scores", 3, 3);
    onnx_run(n, "first = $boxes[..., :2]; "
                "second = $boxes[..., 2:]; "
                "if center_point_box: half = $second / 2; "
                "if center_point_box: second = $first + $half; "
                "if center_point_box: first = $first - $half; "
                "low = minimum($first, $second); "
                "high = maximum($first, $second); "
                "area = reduce_prod($high - $low, 2); "
                "if least_score: is_left = $scores > $least_score; "
                "if not least_score: is_left = ones_like($scores, bool)");
    const onnx_value *start = onnx_let(n, "is_left", "$is_left");
    onnx_values state = {&start, 1}, results = {};
    onnx_body body = onnx_begin_body(n, state, (const char *[]){"is_left"});
    onnx_set(n, "is_left", body.parameters.items[1]);
    onnx_run(n, "best = argmax(where($is_left, $scores, -inf), 2); "
                "sides = minimum($high[:, None], gather($high, $best, batch_dims=1)[:, :, None]) - "
                "maximum($low[:, None], gather($low, $best, batch_dims=1)[:, :, None]); "
                "shared = reduce_prod(maximum($sides, 0), 3); "
                "overlap = $shared / "
                "($area[:, None] + gather($area, $best, batch_dims=1)[..., None] - $shared); "
                "next = $is_left & ~($overlap > $most_overlap) & "
                "not_equal(range($scores.shape[2], dtype=int64), $best[..., None])");
    onnx_push(n, results, onnx_let(n, "goes_on", "reduce_any($next)"));
    onnx_push(n, results, onnx_let(n, "next", "$next"));
    onnx_push(n, results, onnx_let(n, "pick", "where(reduce_any($is_left, 2), $best, -1)"));
    const char *lambda = onnx_end_body(n, body, results);
    onnx_run(n,
             "picks = loop(%s, [%s], minimum(reshape($most_boxes, []), $scores.shape[2]), True)[1]; "
             "picks = transpose($picks, [1, 2, 0]); "
             "at = where($picks >= 0); "
             "concat([$at[:, :2], gather_nd($picks, $at)[:, None]], 1)",
             lambda, start->text);
}

#define REDUCTIONS "reduction=none|add|mul|max|min"

const onnx_op onnx_indexing_ops[] = {
    {"Gather", "x indices ; axis=0", .convert = convert_gather},
    {"GatherElements", "x indices ; axis=0", .convert = convert_gather_elements},
    {"GatherND", "x indices ; batch_dims=0", .convert = convert_gather_nd},
    {"ScatterND", "x indices updates ; " REDUCTIONS, .convert = convert_scatter_nd},
    {"ScatterElements", "x indices updates ; axis=0 " REDUCTIONS, .convert = convert_scatter_elements},
    {"Scatter", "x indices updates ; axis=0 " REDUCTIONS, .convert = convert_scatter_elements},
    {"OneHot", "indices depth values ; axis=-1", .convert = convert_one_hot},
    {"Compress", "x condition ; axis?", .convert = convert_compress},
    {"NonZero", "x", "transpose(where(not_equal($x, zeros_like($x))))"},
    {"TopK", "x k ; axis=-1 largest=1 sorted=1", .convert = convert_top_k},
    {"Unique", "x ; axis? sorted=1", .convert = convert_unique},
    {"NonMaxSuppression", "boxes scores most_boxes=0 most_overlap=0.0 least_score? ; center_point_box=0",
     .convert = convert_non_max_suppression},
    {}};
