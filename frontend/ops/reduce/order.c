/* Sorting, ranking and searching. Values become unsigned keys in the same order, so that the runtime needs
 * one routine for each key width, whatever the dtype and direction. */
#include "frontend/math/math.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/reduce/common.h"
#include "frontend/ops/reduce/statistics.h"
#include <string.h>

static const ingot_routine order_u32 = {"ingot_rt_order_u32", .cost = 12, .takes_worker = true};
static const ingot_routine order_f32 = {"ingot_rt_order_f32", .cost = 12, .takes_worker = true};
static const ingot_routine order_u64 = {"ingot_rt_order_u64", .cost = 24, .takes_worker = true};
static const ingot_routine search_u32 = {"ingot_rt_search_u32", .cost = 40};
static const ingot_routine search_u64 = {"ingot_rt_search_u64", .cost = 40};

/* A uint32 or uint64 that rises with `x`, or falls. Both zeros get one key, and so do all NaNs. */
static ingot_expr *order_key(ingot_builder *b, ingot_expr *x, bool descending) {
    x = widen(b, x);
    int bytes = ingot_type_bytes(x->type);
    ingot_type type = ingot_integer_type(bytes, true), signed_type = ingot_integer_type(bytes, false);
    uint64_t flip = ingot_is_unsigned(x->type) ? 0 : UINT64_C(1) << (8 * bytes - 1);
    ingot_expr *key;
    if (ingot_is_float(
            x->type)) { /* From sign and magnitude to two's complement. Adding 0 turns -0 into 0. */
        ingot_expr *top = ingot_highest(b, signed_type);
        ingot_expr *bits = ingot_bitcast(b, signed_type, ingot_add(b, x, ingot_zero(b, x->type)));
        ingot_expr *sign = ingot_shr(b, bits, ingot_int(b, signed_type, 8 * bytes - 1));
        bits = ingot_xor(b, bits, ingot_and(b, sign, top));
        key = ingot_cast(b, type, ingot_select(b, ingot_is_nan(b, x), top, bits));
    } else {
        key = ingot_cast(b, type, x);
    }
    key = ingot_xor(b, key, ingot_int(b, type, (int64_t)(descending ? ~flip : flip)));
    return bytes < 4 ? ingot_cast(b, INGOT_UINT32, key) : key;
}

static ingot_node *order_keys(ingot_builder *b, ingot_node *x, bool descending) {
    return ingot_map(b, &x->shape, order_key(b, element_of(b, x), descending));
}

ingot_node *ingot_order_rows(ingot_builder *b, ingot_node *x, bool descending, ingot_expr *count) {
    if (x->dtype == INGOT_FLOAT32) /* the commonest needs no pass to make keys */
        return ingot_apply_rows(b, &order_f32, INGOT_INT64, x, count,
                                INGOT_EXPRS(ingot_index(b, descending)));
    ingot_node *keys = order_keys(b, x, descending);
    const ingot_routine *order = keys->dtype == INGOT_UINT32 ? &order_u32 : &order_u64;
    return ingot_apply_rows(b, order, INGOT_INT64, keys, count, 0, NULL);
}

/* The element of `x` at the axes of `shape`, but for `position` along `axis`. */
static ingot_expr *load_along(ingot_builder *b, ingot_node *x, const ingot_shape *shape, int axis,
                              ingot_expr *position) {
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, shape->at, sizeof index);
    index[axis] = position;
    return ingot_load(b, x, index);
}

/* Requires that `dtype` can hold any position below `end`, a size over the axes of `rows`. */
static void require_positions(ingot_builder *b, const ingot_shape *rows, ingot_expr *end, ingot_type dtype) {
    if (ingot_type_bytes(dtype) == 8) return;
    ingot_expr *limit = ingot_plus(b, ingot_cast(b, INGOT_INDEX, ingot_highest(b, dtype)), 1);
    const char *message =
        ingot_format(b->session, "{} positions are too many for %s", ingot_type_name(dtype));
    ingot_require(b, end->var_count ? rows : NULL, ingot_le(b, end, limit), message, INGOT_EXPRS(end));
}

enum { VALUES, POSITIONS };

static ingot_node *op_sort(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = with_rank(args, "values", ingot_arg_tensor(args, "values", INGOT_REALS), 1);
    int axis = ingot_arg_axis(args, "axis", x->shape.rank), last = x->shape.rank - 1;
    bool descending = ingot_arg_choice(args, "direction", "ASCENDING DESCENDING") == 1;
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(axis));
    if (g.scatters)
        ingot_fail_arg(args, "axis", "is %d, but %s has a ragged dim after it", axis,
                       ingot_tensor_text(b, x));

    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape rows = ingot_group_members(b, &g, index);
    ingot_node *order =
        ingot_order_rows(b, ingot_map(b, &rows, ingot_load(b, x, index)), descending, rows.dims[last]);
    memcpy(index, g.group, sizeof index);
    index[last] = x->shape.at[axis];
    ingot_expr *position = index_at(b, order, index);
    if (args->op->variant == VALUES)
        return ingot_map(b, &x->shape, load_along(b, x, &x->shape, axis, position));
    ingot_arg_bool(args, "stable"); /* every sort is */
    require_positions(b, &g.groups, rows.dims[last], INGOT_INT32);
    return map_as(b, INGOT_INT32, &x->shape, position);
}

/* A ragged row that is shorter than k gives all that it has. */
static const ingot_value *op_top_k(ingot_builder *b, const ingot_args *args) {
    static const char *const fields[] = {"values", "indices"};
    ingot_node *x = with_rank(args, "input", ingot_arg_tensor(args, "input", INGOT_REALS), 1);
    ingot_type index_type = ingot_arg_dtype(args, "index_type", INGOT_INDICES | INGOT_ONLY(INGOT_INT16));
    ingot_arg_bool(args, "sorted"); /* they always are */
    int last = x->shape.rank - 1;
    ingot_expr *k = ingot_arg_size(args, "k"), *length = x->shape.dims[last];
    if (last > 0 && last == x->shape.ragged_rank)
        k = ingot_min(b, k, length);
    else
        ingot_require(b, NULL, ingot_le(b, k, length), "k is {}, but the last dim is only {}",
                      INGOT_EXPRS(k, length));
    ingot_shape rows = leading_dims(&x->shape, last);
    require_positions(b, &rows, length, index_type);

    ingot_node *order = ingot_order_rows(b, x, true, k);
    ingot_expr *position = index_at(b, order, order->shape.at);
    ingot_node *values = ingot_map(b, &order->shape, load_along(b, x, &order->shape, last, position));
    return ingot_tensors_value(b, fields, INGOT_TENSORS(values, converted(b, index_type, order)));
}

/* The extreme, and then the first place that holds it: two folds that both vectorise. */
static ingot_node *op_arg_extreme(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = with_rank(args, "input", ingot_arg_tensor(args, "input", INGOT_REALS | INGOT_BOOLS), 1);
    int axis = ingot_has_arg(args, "axis") ? ingot_arg_axis(args, "axis", x->shape.rank) : 0;
    ingot_type dtype = ingot_arg_dtype(args, "output_type",
                                       INGOT_INDICES | INGOT_ONLY(INGOT_INT16) | INGOT_ONLY(INGOT_UINT16));
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(axis));
    ingot_shape rows = leading_dims(&x->shape, axis);
    ingot_expr *length = x->shape.dims[axis];
    if (!g.scatters) /* or else an empty row has an empty result */
        ingot_require(b, length->var_count ? &rows : NULL, ingot_gt(b, length, ingot_index(b, 0)),
                      ingot_format(b->session, "axis %d is empty, so there is no position to give", axis), 0,
                      NULL);
    require_positions(b, &rows, length, dtype);

    ingot_expr *value = widened(b, x), *candidate = value;
    if (ingot_is_float(value->type)) {
        ingot_expr *worst = ingot_fold_start(b, args->op->variant, value->type);
        candidate = ingot_select(b, ingot_is_nan(b, value), worst, value);
    }
    ingot_expr *best = ingot_of_group(b, &g, ingot_fold_groups(b, &g, args->op->variant, candidate));
    ingot_type lane_type = length->max <= INT32_MAX || dtype != INGOT_INT64 ? INGOT_UINT32 : INGOT_INT64;
    ingot_expr *nowhere = ingot_highest(b, lane_type), *here = ingot_cast(b, lane_type, x->shape.at[axis]);
    ingot_expr *place = ingot_select(b, ingot_eq(b, value, best), here, nowhere);
    ingot_expr *first = element_of(b, ingot_fold_groups(b, &g, INGOT_COMBINE_MIN, place));
    ingot_expr *all_nan = ingot_eq(b, first, nowhere);
    return map_as(b, dtype, &g.groups, ingot_select(b, all_nan, ingot_zero(b, lane_type), first));
}

/* As in TensorFlow, a target out of range or a prediction that is not finite gives false. */
static ingot_node *op_in_top_k(ingot_builder *b, const ingot_args *args) {
    ingot_node *scores =
        with_rank(args, "predictions", ingot_arg_tensor(args, "predictions", INGOT_FLOATS), 1);
    int last = scores->shape.rank - 1;
    ingot_grouping g = ingot_group_by_axes(b, &scores->shape, INGOT_AXIS(last));
    ingot_node *targets = ingot_arg_tensor(args, "targets", INGOT_INDICES);
    ingot_expr *target = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, targets, &g.groups));
    ingot_expr *is_class = ingot_within(b, target, scores->shape.dims[last]), *score = widened(b, scores);
    ingot_expr *picked = widen(b, load_along(b, scores, &g.groups, last, target));
    ingot_node *to_beat =
        ingot_map(b, &g.groups, ingot_cases(b, is_class, picked, ingot_zero(b, score->type)));

    ingot_expr *is_better = ingot_gt(b, score, ingot_of_group(b, &g, to_beat));
    ingot_node *better = ingot_group_total(b, &g, ingot_cast(b, INGOT_INT64, is_better));
    ingot_node *is_finite = ingot_fold_groups(b, &g, INGOT_COMBINE_MIN, ingot_is_finite(b, score));
    ingot_expr *k = ingot_arg_index(args, "k"), *can_tell = ingot_and(b, is_class, element_of(b, is_finite));
    return ingot_map(b, &g.groups, ingot_and(b, can_tell, ingot_lt(b, index_at(b, better, g.groups.at), k)));
}

static ingot_node *op_searchsorted(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "sorted_sequence values", INGOT_REALS, operands);
    ingot_node *sorted = with_rank(args, "sorted_sequence", operands[0], 1),
               *values = with_rank(args, "values", operands[1], 1);
    bool is_right = ingot_arg_choice(args, "side", "left right") == 1;
    ingot_type dtype = ingot_arg_dtype(args, "out_type", INGOT_INDICES);
    int last = sorted->shape.rank - 1;
    if (values->shape.rank <= last)
        ingot_fail_arg(args, "values", "is %s, which has fewer dims than %s", ingot_tensor_text(b, values),
                       ingot_tensor_text(b, sorted));

    ingot_node *keys = order_keys(b, sorted, false);
    ingot_shape rows = leading_dims(&keys->shape, last), value_rows = leading_dims(&values->shape, last);
    ingot_expr *length = keys->shape.dims[last], *index[INGOT_MAX_AXES];
    require_positions(b, &rows, ingot_plus(b, length, 1), dtype);
    length = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, ingot_map(b, &rows, length), &value_rows));
    memcpy(index, values->shape.at, sizeof index);
    index[last] = ingot_index(b, 0);
    ingot_expr *start = ingot_flat_index(b, &keys->shape, last + 1, index);
    ingot_expr *row =
        ingot_add(b, ingot_address(b, keys), ingot_times(b, start, ingot_type_bytes(keys->dtype)));

    ingot_expr *value = element_of(b, values), *key = order_key(b, value, false);
    ingot_expr *place =
        ingot_call_routine(b, key->type == INGOT_UINT32 ? &search_u32 : &search_u64, INGOT_INT64,
                           INGOT_EXPRS(row, length, key, ingot_index(b, is_right)));
    if (!is_right && ingot_is_float(value->type)) /* nothing is less than NaN */
        place = ingot_select(b, ingot_is_nan(b, value), ingot_zero(b, INGOT_INT64), place);
    return map_as(b, dtype, &values->shape, place);
}

const ingot_op ingot_order_ops[] = {
    {"sort", "values, axis=-1, direction='ASCENDING'",
     "The values in order along an axis; NaN is the largest.", .tensor = op_sort, .ragged = true,
     .variant = VALUES},
    {"argsort", "values, axis=-1, direction='ASCENDING', stable=False",
     "The positions that sort an axis; equal values keep their order.", .tensor = op_sort, .ragged = true,
     .variant = POSITIONS},
    {"math.top_k", "input, k=1, sorted=True, index_type=int32",
     "The `values` and `indices` of the k largest along the last axis; a shorter ragged row gives all it "
     "has.",
     .value = op_top_k, .aliases = "nn.top_k", .ragged = true},
    {"math.argmax", "input, axis=None, output_type=int64",
     "The first position of the largest value along an axis, by default axis 0; NaN is skipped.",
     .tensor = op_arg_extreme, .ragged = true, .variant = INGOT_COMBINE_MAX},
    {"math.argmin", "input, axis=None, output_type=int64",
     "The first position of the smallest value along an axis, by default axis 0; NaN is skipped.",
     .tensor = op_arg_extreme, .ragged = true, .variant = INGOT_COMBINE_MIN},
    {"math.in_top_k", "targets, predictions, k", "Whether fewer than k classes score above each target.",
     .tensor = op_in_top_k, .aliases = "nn.in_top_k", .ragged = true},
    {"searchsorted", "sorted_sequence, values, side='left', out_type=int32",
     "Where each value would go in the sorted last axis.", .tensor = op_searchsorted, .ragged = true},
    {0}};
