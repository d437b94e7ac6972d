/* Running sums and products. */
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/grouping.h"
#include <string.h>

static ingot_node *scan_axis(ingot_builder *b, ingot_node *x, int axis, ingot_combiner combiner,
                             bool exclusive, bool reverse) {
    ingot_expr *value = widened(b, x);
    if (exclusive) { /* Shifting the operand, and not the result, lets the scan write its output in place. */
        ingot_expr *index[INGOT_MAX_AXES];
        memcpy(index, x->shape.at, sizeof index);
        index[axis] = ingot_plus(b, index[axis], reverse ? 1 : -1);
        ingot_expr *exists = ingot_within(b, index[axis], x->shape.dims[axis]);
        ingot_expr *start = ingot_identity(b, combiner, value->type);
        value = ingot_cases(b, exists, ingot_widen(b, ingot_load(b, x, index)), start);
    }
    return converted(b, x->dtype, ingot_scan(b, &x->shape, axis, combiner, reverse, value));
}

/* `x` with the rows that lie along `axis`, as `g` groups them, all padded to the longest. */
static ingot_node *pad_to_longest(ingot_builder *b, ingot_node *x, int axis, const ingot_grouping *g,
                                  ingot_expr *fill) {
    ingot_shape shape = ingot_outer_shape(&x->shape, axis + 1);
    ingot_expr *group[INGOT_MAX_AXES];
    memcpy(group, x->shape.at, sizeof group);
    ingot_copy_axes(b, &shape, &g->groups, axis, g->groups.rank, group);
    ingot_expr *value = ingot_load(b, x, shape.at);
    for (int k = shape.rank - 1; k > axis; k--)
        value =
            ingot_cases(b, ingot_lt(b, shape.at[k], ingot_dim_at(b, &x->shape, k, shape.at)), value, fill);
    return ingot_map(b, &shape, value);
}

ingot_node *ingot_running_fold(ingot_builder *b, ingot_node *x, int axis, ingot_combiner combiner,
                               bool exclusive, bool reverse) {
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(axis));
    if (!g.scatters) return scan_axis(b, x, axis, combiner, exclusive, reverse);
    ingot_node *padded = pad_to_longest(b, x, axis, &g, ingot_identity(b, combiner, x->dtype));
    ingot_node *scanned = scan_axis(b, padded, axis, combiner, exclusive, reverse);
    return ingot_map(b, &x->shape, ingot_load(b, scanned, x->shape.at));
}

static ingot_node *op_cumulative(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "x", INGOT_NUMBERS);
    int axis = ingot_arg_axis(args, "axis", x->shape.rank);
    bool exclusive = ingot_arg_bool(args, "exclusive"), reverse = ingot_arg_bool(args, "reverse");
    return ingot_running_fold(b, x, axis, args->op->variant, exclusive, reverse);
}

const ingot_op ingot_scan_ops[] = {
    {"math.cumsum", "x, axis=0, exclusive=False, reverse=False", "The running sum along an axis.",
     .tensor = op_cumulative, .ragged = true, .variant = INGOT_COMBINE_ADD},
    {"math.cumprod", "x, axis=0, exclusive=False, reverse=False", "The running product along an axis.",
     .tensor = op_cumulative, .ragged = true, .variant = INGOT_COMBINE_MUL},
    {}};
