/* Sorting, ranking and searching. For the runtime, values become unsigned keys in the same order, so that it
 * needs one routine for each key width, whatever the dtype and direction. */
#include "frontend/math/math.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/statistics.h"
#include <string.h>

static const ingot_routine order_u32 = {"ingot_rt_order_u32", .cost = 12, .takes_worker = true};
static const ingot_routine order_f32 = {"ingot_rt_order_f32", .cost = 12, .takes_worker = true,
                                        .selects = true};
static const ingot_routine order_u64 = {"ingot_rt_order_u64", .cost = 24, .takes_worker = true};
static const ingot_routine sort_u32 = {"ingot_rt_sort_u32", .cost = 8, .takes_worker = true};
static const ingot_routine sort_f32 = {"ingot_rt_sort_f32", .cost = 8, .takes_worker = true};
static const ingot_routine search = {"ingot_rt_search", .cost = 30, .takes_worker = true};

enum { RANK_BITS = 4, LONGEST_RANKED = 16 };

/* The bits that differ between an integer and its key. */
static ingot_expr *key_flips(ingot_builder *b, ingot_type type, bool descending) {
    int bytes = ingot_type_bytes(type);
    uint64_t flips = ingot_is_unsigned(type) ? 0 : UINT64_C(1) << (8 * bytes - 1);
    return ingot_int(b, ingot_integer_type(bytes, true), (int64_t)(descending ? ~flips : flips));
}

/* A signed integer that rises with a float, and any other `x` itself. Both zeros get one number, and so do
 * all NaNs. */
static ingot_expr *ordinal(ingot_builder *b, ingot_expr *x) {
    if (!ingot_is_float(x->type)) return x;
    x = ingot_widen(b, x);
    int bytes = ingot_type_bytes(x->type);
    ingot_type type = ingot_integer_type(bytes, false);
    /* From sign and magnitude to two's complement. Adding 0 turns -0 into 0. */
    ingot_expr *top = ingot_highest(b, type);
    ingot_expr *bits = ingot_bitcast(b, type, ingot_add(b, x, ingot_zero(b, x->type)));
    ingot_expr *sign = ingot_shr(b, bits, ingot_int(b, type, 8 * bytes - 1));
    bits = ingot_xor(b, bits, ingot_and(b, sign, top));
    return ingot_select(b, ingot_is_nan(b, x), top, bits);
}

/* A uint32 or uint64 for each element, that rises with it or falls. */
static ingot_node *order_keys(ingot_builder *b, ingot_node *x, bool descending) {
    ingot_expr *number = ordinal(b, ingot_element(b, x)), *flips = key_flips(b, number->type, descending);
    ingot_expr *key = ingot_xor(b, ingot_cast(b, flips->type, number), flips);
    return map_as(b, key->type == INGOT_UINT64 ? INGOT_UINT64 : INGOT_UINT32, &x->shape, key);
}

/* The element of `x` at the axes of `shape`, but for `position` along `axis`. */
static ingot_expr *load_along(ingot_builder *b, ingot_node *x, const ingot_shape *shape, int axis,
                              ingot_expr *position) {
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, shape->at, sizeof index);
    index[axis] = position;
    return ingot_load(b, x, index);
}

/* The shape of `x` with rows of `count`, as ingot_apply_rows makes it. */
static ingot_shape with_row_length(ingot_builder *b, const ingot_node *x, ingot_expr *count) {
    int last = x->shape.rank - 1;
    if (count == x->shape.dims[last]) return x->shape;
    ingot_shape shape = ingot_outer_shape(&x->shape, last);
    ingot_add_axis(b, &shape, count);
    return shape;
}

static bool has_tiny_rows(const ingot_node *x) {
    const ingot_expr *length = x->shape.dims[x->shape.rank - 1];
    return ingot_is_constant(length) && length->integer <= LONGEST_RANKED;
}

/* A call would cost more than a tiny row's work. An element's rank is how many others come before it, and one
 * word holds a whole row's order, a digit for each rank, so that vectors can run across the rows. */
static ingot_node *order_by_ranking(ingot_builder *b, ingot_node *x, bool descending, ingot_expr *count) {
    int last = x->shape.rank - 1, length = (int)x->shape.dims[last]->integer;
    ingot_type type = length * RANK_BITS <= 32 ? INGOT_UINT32 : INGOT_UINT64;
    ingot_expr *numbers[LONGEST_RANKED], *word = ingot_zero(b, type);
    for (int i = 0; i < length; i++)
        numbers[i] = ordinal(b, load_along(b, x, &x->shape, last, ingot_index(b, i)));
    for (int i = 1; i < length; i++) {
        ingot_expr *rank = ingot_int(b, INGOT_UINT32, i);
        for (int j = 0; j < length; j++) {
            if (j == i) continue;
            ingot_expr *earlier = numbers[i < j ? i : j], *later = numbers[i < j ? j : i];
            ingot_expr *swaps = descending ? ingot_lt(b, earlier, later) : ingot_lt(b, later, earlier);
            rank = (i < j ? ingot_add : ingot_sub)(b, rank, ingot_cast(b, INGOT_UINT32, swaps));
        }
        ingot_expr *shift = ingot_cast(b, type, ingot_times(b, rank, RANK_BITS));
        word = ingot_or(b, word, ingot_shl(b, ingot_int(b, type, i), shift));
    }
    ingot_shape rows = ingot_outer_shape(&x->shape, last), shape = with_row_length(b, x, count);
    word = ingot_element(b, ingot_map(b, &rows, word));
    word = ingot_shr(b, word, ingot_cast(b, type, ingot_times(b, shape.at[last], RANK_BITS)));
    return map_as(b, INGOT_INT64, &shape, ingot_and(b, word, ingot_int(b, type, (1 << RANK_BITS) - 1)));
}

ingot_node *ingot_order_rows(ingot_builder *b, ingot_node *x, bool descending, ingot_expr *count) {
    if (has_tiny_rows(x)) return order_by_ranking(b, x, descending, count);
    if (x->dtype == INGOT_FLOAT32) /* the commonest needs no pass to make keys */
        return ingot_apply_rows(b, &order_f32, INGOT_INT64, x, count,
                                INGOT_EXPRS(ingot_index(b, descending)));
    ingot_node *keys = order_keys(b, x, descending);
    const ingot_routine *order = keys->dtype == INGOT_UINT32 ? &order_u32 : &order_u64;
    return ingot_apply_rows(b, order, INGOT_INT64, keys, count, 0, nullptr);
}

/* The elements of `x` at the positions that `order` has along the last dim. */
static ingot_node *take_in_order(ingot_builder *b, ingot_node *x, ingot_node *order) {
    ingot_expr *position = ingot_load_index(b, order, order->shape.at);
    return ingot_map(b, &order->shape, load_along(b, x, &order->shape, x->shape.rank - 1, position));
}

/* Values that fit 32 bits are sorted without their positions. */
static ingot_node *sort_rows(ingot_builder *b, ingot_node *x, bool descending) {
    ingot_expr *length = x->shape.dims[x->shape.rank - 1];
    if (has_tiny_rows(x) || ingot_type_bytes(x->dtype) > 4)
        return take_in_order(b, x, ingot_order_rows(b, x, descending, length));
    if (ingot_is_float(x->dtype)) {
        ingot_node *floats = converted(b, INGOT_FLOAT32, x);
        return converted(b, x->dtype,
                         ingot_apply_rows(b, &sort_f32, INGOT_FLOAT32, floats, length,
                                          INGOT_EXPRS(ingot_index(b, descending))));
    }
    ingot_node *keys = order_keys(b, x, descending);
    keys = ingot_apply_rows(b, &sort_u32, INGOT_UINT32, keys, length, 0, nullptr);
    ingot_expr *flips = key_flips(b, x->dtype, descending);
    return map_as(b, x->dtype, &keys->shape,
                  ingot_xor(b, ingot_cast(b, flips->type, ingot_element(b, keys)), flips));
}

/* Requires that `dtype` can hold any position below `end`, a size over the axes of `rows`. */
static void require_positions(ingot_builder *b, const ingot_shape *rows, ingot_expr *end, ingot_type dtype) {
    if (ingot_type_bytes(dtype) == 8) return;
    ingot_expr *limit = ingot_plus(b, ingot_cast(b, INGOT_INDEX, ingot_highest(b, dtype)), 1);
    const char *message =
        ingot_format(b->session, "{} positions are too many for %s", ingot_type_name(dtype));
    ingot_require(b, end->var_count ? rows : nullptr, ingot_le(b, end, limit), message, INGOT_EXPRS(end));
}

enum { VALUES, POSITIONS };

static ingot_node *op_sort(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "values", INGOT_REALS, 1, INGOT_MAX_RANK);
    int axis = ingot_arg_axis(args, "axis", x->shape.rank), last = x->shape.rank - 1;
    bool descending = ingot_arg_choice(args, "direction", "ASCENDING DESCENDING") == 1;
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(axis));
    if (g.scatters)
        ingot_fail_arg(args, "axis", "is %d, but %s has a ragged dim after it", axis,
                       ingot_tensor_text(b, x));

    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape rows = ingot_group_members(b, &g, index);
    ingot_node *unsorted = ingot_map(b, &rows, ingot_load(b, x, index));
    memcpy(index, g.group, sizeof index);
    index[last] = x->shape.at[axis];
    if (args->op->variant == VALUES)
        return ingot_map(b, &x->shape, ingot_load(b, sort_rows(b, unsorted, descending), index));
    ingot_arg_bool(args, "stable"); /* every sort is */
    require_positions(b, &g.groups, rows.dims[last], INGOT_INT32);
    ingot_node *order = ingot_order_rows(b, unsorted, descending, rows.dims[last]);
    return map_as(b, INGOT_INT32, &x->shape, ingot_load(b, order, index));
}

/* The first position along the last dim of `domain` at which `x` holds its row's `best`. */
static ingot_expr *find_best(ingot_builder *b, ingot_node *x, const ingot_shape *domain, ingot_expr *best) {
    int last = domain->rank - 1;
    ingot_expr *value = ingot_widen(b, ingot_load(b, x, domain->at)), *is_best = ingot_eq(b, value, best);
    if (ingot_is_float(value->type)) is_best = ingot_or(b, is_best, ingot_is_nan(b, value));
    ingot_type type = x->shape.dims[last]->max <= INT32_MAX ? INGOT_INT32 : INGOT_INT64;
    ingot_expr *place =
        ingot_select(b, is_best, ingot_cast(b, type, domain->at[last]), ingot_highest(b, type));
    return ingot_load_index(b, ingot_reduce(b, domain, last, INGOT_COMBINE_MIN, place), domain->at);
}

/* The largest element and its position, by two folds that both vectorise. Its value needs the second only if
 * it is zero or NaN, whose bits may differ from place to place. */
static void top_one(ingot_builder *b, ingot_node *x, ingot_expr *k, ingot_node **out_values,
                    ingot_node **out_order) {
    int last = x->shape.rank - 1;
    ingot_expr *best = ingot_element(b, ingot_reduce(b, &x->shape, last, INGOT_COMBINE_MAX, widened(b, x)));
    ingot_expr *position = find_best(b, x, &x->shape, best), *value = ingot_cast(b, x->dtype, best);
    ingot_shape shape = with_row_length(b, x, k);
    *out_order = map_as(b, INGOT_INT64, &shape, position);
    if (ingot_is_float(x->dtype)) {
        ingot_expr *is_certain = ingot_gt(b, ingot_abs(b, best), ingot_zero(b, best->type));
        ingot_shape searched = ingot_outer_shape(&x->shape, last);
        ingot_add_axis(b, &searched, ingot_select(b, is_certain, ingot_index(b, 0), x->shape.dims[last]));
        value = ingot_cases(b, is_certain, value,
                            load_along(b, x, &shape, last, find_best(b, x, &searched, best)));
    }
    *out_values = ingot_map(b, &shape, value);
}

/* A ragged row that is shorter than k gives all that it has. */
static const ingot_value *op_top_k(ingot_builder *b, const ingot_args *args) {
    enum { LONG_ROW = 32768 };
    static const char *const fields[] = {"values", "indices"};
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_REALS, 1, INGOT_MAX_RANK);
    ingot_type index_type = ingot_arg_dtype(args, "index_type", INGOT_INDICES | INGOT_ONLY(INGOT_INT16));
    ingot_arg_bool(args, "sorted"); /* they always are */
    int last = x->shape.rank - 1;
    ingot_expr *k = ingot_arg_size(args, "k"), *length = x->shape.dims[last];
    if (last > 0 && last == x->shape.ragged_rank)
        k = ingot_min(b, k, length);
    else
        ingot_require(b, nullptr, ingot_le(b, k, length), "k is {}, but the last dim is only {}",
                      INGOT_EXPRS(k, length));
    ingot_shape rows = ingot_outer_shape(&x->shape, last);
    require_positions(b, &rows, length, index_type);

    ingot_node *values, *order;
    /* On a long row the routine is as quick as folds, and a product before it need not store its scores. */
    if (k->max <= 1 && length->min < LONG_ROW) {
        top_one(b, x, k, &values, &order);
    } else {
        order = ingot_order_rows(b, x, true, k);
        values = take_in_order(b, x, order);
    }
    return ingot_tensors_value(b, fields, INGOT_TENSORS(values, converted(b, index_type, order)));
}

/* The extreme, and then the first place that holds it: two folds that both vectorise. */
static ingot_node *op_arg_extreme(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_REALS | INGOT_BOOLS, 1, INGOT_MAX_RANK);
    int axis = ingot_arg_axis_or(args, "axis", x->shape.rank, 0);
    ingot_type dtype = ingot_arg_dtype(args, "output_type",
                                       INGOT_INDICES | INGOT_ONLY(INGOT_INT16) | INGOT_ONLY(INGOT_UINT16));
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, INGOT_AXIS(axis));
    ingot_shape rows = ingot_outer_shape(&x->shape, axis);
    ingot_expr *length = x->shape.dims[axis];
    if (!g.scatters) /* or else an empty row has an empty result */
        ingot_require_of_data(
            b, length->var_count ? &rows : nullptr, ingot_gt(b, length, ingot_index(b, 0)),
            ingot_format(b->session, "axis %d is empty, so there is no position to give", axis), 0, nullptr);
    require_positions(b, &rows, length, dtype);

    ingot_expr *value = widened(b, x), *candidate = ingot_skip_nan(b, args->op->variant, value);
    ingot_expr *best = ingot_of_group(b, &g, ingot_fold_groups(b, &g, args->op->variant, candidate));
    ingot_type lane_type = length->max <= INT32_MAX || dtype != INGOT_INT64 ? INGOT_UINT32 : INGOT_INT64;
    ingot_expr *nowhere = ingot_highest(b, lane_type), *here = ingot_cast(b, lane_type, x->shape.at[axis]);
    ingot_expr *place = ingot_select(b, ingot_eq(b, value, best), here, nowhere);
    ingot_expr *first = ingot_element(b, ingot_fold_groups(b, &g, INGOT_COMBINE_MIN, place));
    ingot_expr *all_nan = ingot_eq(b, first, nowhere);
    return map_as(b, dtype, &g.groups, ingot_select(b, all_nan, ingot_zero(b, lane_type), first));
}

/* As in TensorFlow, a target out of range or a prediction that is not finite gives false. */
static ingot_node *op_in_top_k(ingot_builder *b, const ingot_args *args) {
    ingot_node *scores = ingot_arg_ranked(args, "predictions", INGOT_FLOATS, 1, INGOT_MAX_RANK);
    int last = scores->shape.rank - 1;
    ingot_grouping g = ingot_group_by_axes(b, &scores->shape, INGOT_AXIS(last));
    ingot_node *targets = ingot_arg_tensor(args, "targets", INGOT_INDICES);
    ingot_expr *target = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, targets, &g.groups));
    ingot_expr *is_class = ingot_within(b, target, scores->shape.dims[last]), *score = widened(b, scores);
    ingot_expr *picked = ingot_widen(b, load_along(b, scores, &g.groups, last, target));
    ingot_node *to_beat =
        ingot_map(b, &g.groups, ingot_cases(b, is_class, picked, ingot_zero(b, score->type)));

    ingot_expr *is_better = ingot_gt(b, score, ingot_of_group(b, &g, to_beat));
    ingot_node *better = ingot_group_total(b, &g, ingot_cast(b, INGOT_INT64, is_better));
    ingot_node *is_finite = ingot_fold_groups(b, &g, INGOT_COMBINE_MIN, ingot_is_finite(b, score));
    ingot_expr *k = ingot_arg_index(args, "k"),
               *can_tell = ingot_and(b, is_class, ingot_element(b, is_finite));
    return ingot_map(b, &g.groups,
                     ingot_and(b, can_tell, ingot_lt(b, ingot_load_index(b, better, g.groups.at), k)));
}

/* In the same order, and of a dtype that the runtime searches. */
static ingot_node *searchable(ingot_builder *b, ingot_node *x) {
    if (ingot_is_float(x->dtype)) return converted(b, ingot_compute_type(x->dtype), x);
    if (x->dtype != INGOT_UINT64)
        return converted(b, ingot_type_max(x->dtype) <= INT32_MAX ? INGOT_INT32 : INGOT_INT64, x);
    return map_as(b, INGOT_INT64, &x->shape,
                  ingot_xor(b, ingot_element(b, x), key_flips(b, INGOT_INT64, false)));
}

static ingot_node *op_searchsorted(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "sorted_sequence values", INGOT_REALS, operands);
    ingot_node *sorted = ingot_require_rank(args, "sorted_sequence", operands[0], 1, INGOT_MAX_RANK),
               *values = ingot_require_rank(args, "values", operands[1], 1, INGOT_MAX_RANK);
    bool is_right = ingot_arg_choice(args, "side", "left right") == 1;
    ingot_type dtype = ingot_arg_dtype(args, "out_type", INGOT_INDICES);
    int last = sorted->shape.rank - 1;
    if (values->shape.rank <= last)
        ingot_fail_arg(args, "values", "is %s, which has fewer dims than %s", ingot_tensor_text(b, values),
                       ingot_tensor_text(b, sorted));

    ingot_node *keys = searchable(b, sorted), *wanted = searchable(b, values);
    ingot_shape rows = ingot_outer_shape(&keys->shape, last),
                value_rows = ingot_outer_shape(&values->shape, last);
    ingot_expr *length = keys->shape.dims[last], *index[INGOT_MAX_AXES];
    require_positions(b, &rows, ingot_plus(b, length, 1), dtype);
    length = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, ingot_map(b, &rows, length), &value_rows));
    memcpy(index, values->shape.at, sizeof index);
    index[last] = ingot_index(b, 0);
    ingot_expr *start = ingot_flat_index(b, &keys->shape, last + 1, index);
    ingot_expr *row =
        ingot_add(b, ingot_address(b, keys), ingot_times(b, start, ingot_type_bytes(keys->dtype)));

    if (!last) { /* all the values make one row, however short their own are */
        ingot_shape flat = ingot_make_shape(b, 1, &wanted->count);
        wanted = ingot_reshape(b, wanted, &flat);
    }
    ingot_node *places =
        ingot_apply_rows(b, &search, INGOT_INT64, wanted, wanted->shape.dims[wanted->shape.rank - 1],
                         INGOT_EXPRS(row, length, ingot_index(b, keys->dtype), ingot_index(b, is_right)));
    ingot_expr *place = ingot_load_index(b, ingot_reshape(b, places, &values->shape), values->shape.at);
    if (is_right && ingot_is_float(values->dtype)) /* nothing is greater than NaN */
        place = ingot_select(b, ingot_is_nan(b, ingot_element(b, values)), length, place);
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
    {}};
