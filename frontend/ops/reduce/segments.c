/* Segment reductions. Sorted ids cut the data into runs, which reduce like ragged rows; unsorted ids scatter.
 */
#include "frontend/math/math.h"
#include "frontend/ops/array.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/statistics.h"

/* A row's variant is a combiner, or one of: */
enum { MEAN = INGOT_COMBINE_REPLACE + 1, SQRT_N };

enum { ID_DTYPES = INGOT_INDICES | INGOT_ONLY(INGOT_INT16) };

static bool is_extreme(int variant) {
    return variant == INGOT_COMBINE_MAX || variant == INGOT_COMBINE_MIN;
}

static ingot_node *read_data(const ingot_args *args) {
    int variant = args->op->variant;
    if (variant == SQRT_N) return ingot_arg_tensor(args, "data", INGOT_INEXACT);
    return ingot_arg_tensor(args, "data", is_extreme(variant) ? INGOT_REALS : INGOT_NUMBERS);
}

/* An empty segment's mean is 0. */
static ingot_node *fold_segments(ingot_builder *b, const ingot_grouping *g, int variant, ingot_type dtype,
                                 ingot_node *data) {
    ingot_expr *value = ingot_cast(b, ingot_compute_type(dtype), ingot_element(b, data));
    if (variant != MEAN && variant != SQRT_N)
        return converted(b, dtype, ingot_fold_groups(b, g, variant, value));
    ingot_expr *total = ingot_element(b, ingot_group_total(b, g, value));
    ingot_expr *size = ingot_group_size(b, g);
    size = ingot_max(b, size, ingot_index(b, 1));
    if (variant == SQRT_N) size = ingot_sqrt(b, ingot_cast(b, ingot_part_type(total->type), size));
    return map_as(b, dtype, &g->groups, ingot_average(b, total, size));
}

static ingot_node *op_unsorted_segment(ingot_builder *b, const ingot_args *args) {
    int variant = args->op->variant;
    ingot_node *data = read_data(args), *ids = ingot_arg_tensor(args, "segment_ids", ID_DTYPES);
    ingot_grouping g = ingot_group_by_ids(b, &data->shape, ids, ingot_arg_size(args, "num_segments"));
    ingot_type dtype = variant == MEAN ? ingot_quotient_dtype(data->dtype) : data->dtype;
    ingot_node *folded = fold_segments(b, &g, variant, dtype, data);
    return is_extreme(variant) ? ingot_finite_extreme(b, folded, variant) : folded;
}

static ingot_node *fold_sorted_segments(const ingot_args *args, ingot_node *data, ingot_expr *count) {
    ingot_builder *b = args->b;
    ingot_grouping g =
        ingot_group_by_sorted_ids(b, &data->shape, ingot_arg_tensor(args, "segment_ids", ID_DTYPES), count);
    ingot_node *folded = fold_segments(b, &g, args->op->variant, data->dtype, data);
    if (!is_extreme(args->op->variant)) return folded;
    ingot_expr *size = ingot_group_size(b, &g), *zero = ingot_zero(b, data->dtype);
    ingot_expr *is_empty = ingot_eq(b, size, ingot_index(b, 0));
    return ingot_map(b, &g.groups, ingot_select(b, is_empty, zero, ingot_element(b, folded)));
}

static ingot_node *op_segment(ingot_builder *, const ingot_args *args) {
    return fold_sorted_segments(args, read_data(args), nullptr);
}

static ingot_node *op_sparse_segment(ingot_builder *b, const ingot_args *args) {
    ingot_node *data = ingot_require_rank(args, "data", read_data(args), 1, INGOT_MAX_RANK);
    ingot_node *indices = ingot_arg_ranked(args, "indices", INGOT_INDICES, 1, 1);
    ingot_expr *count = ingot_has_arg(args, "num_segments") ? ingot_arg_size(args, "num_segments") : nullptr;
    return fold_sorted_segments(args, ingot_gather(b, data, indices, 0, 0), count);
}

#define SORTED(name, summary, which)                                                                         \
    {"math.segment_" name, "data, segment_ids", summary,                                                     \
     .tensor = op_segment, .ragged = true,      .variant = (which)}
#define UNSORTED(name, summary, which)                                                                       \
    {"math.unsorted_segment_" name,                                                                          \
     "data, segment_ids, num_segments",                                                                      \
     summary,                                                                                                \
     .tensor = op_unsorted_segment,                                                                          \
     .ragged = true,                                                                                         \
     .variant = (which)}
#define SPARSE(name, summary, which)                                                                         \
    {"sparse.segment_" name,                                                                                 \
     "data, indices, segment_ids, num_segments=None",                                                        \
     summary,                                                                                                \
     .tensor = op_sparse_segment,                                                                            \
     .ragged = true,                                                                                         \
     .variant = (which)}

const ingot_op ingot_segment_ops[] = {
    SORTED("sum", "The sum of the rows with each id, for sorted ids.", INGOT_COMBINE_ADD),
    SORTED("prod", "The product of the rows with each id, for sorted ids.", INGOT_COMBINE_MUL),
    SORTED("max", "The maximum of the rows with each id, for sorted ids; 0 if there are none.",
           INGOT_COMBINE_MAX),
    SORTED("min", "The minimum of the rows with each id, for sorted ids; 0 if there are none.",
           INGOT_COMBINE_MIN),
    SORTED("mean", "The mean of the rows with each id, for sorted ids; 0 if there are none.", MEAN),
    UNSORTED("sum", "The sum of the rows with each id; negative ids are dropped.", INGOT_COMBINE_ADD),
    UNSORTED("prod", "The product of the rows with each id.", INGOT_COMBINE_MUL),
    UNSORTED("max", "The maximum of the rows with each id, and at least the lowest finite value.",
             INGOT_COMBINE_MAX),
    UNSORTED("min", "The minimum of the rows with each id, and at most the highest finite value.",
             INGOT_COMBINE_MIN),
    UNSORTED("mean", "The mean of the rows with each id; 0 if there are none.", MEAN),
    UNSORTED("sqrt_n", "The sum of the rows with each id, over the root of their count.", SQRT_N),
    SPARSE("sum", "segment_sum of the rows that `indices` picks.", INGOT_COMBINE_ADD),
    SPARSE("mean", "segment_mean of the rows that `indices` picks.", MEAN),
    SPARSE("sqrt_n", "sparse.segment_sum over the root of each segment's size.", SQRT_N),
    {}};
