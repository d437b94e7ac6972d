/* Writing and counting at positions that come from data. */
#include "frontend/ops/array/common.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"

/* Adding strings joins them, in the order of the domain. */
static ingot_node *join_at(const ingot_args *args, const ingot_shape *shape, const ingot_shape *domain,
                           ingot_expr *const *target, ingot_expr *value) {
    ingot_builder *b = args->b;
    ingot_node *strings = ingot_map(b, domain, value);
    ingot_node *places = ingot_map(b, domain, ingot_flat_index(b, shape, shape->rank, target));
    ingot_node *count = ingot_scalar(b, ingot_flat_count(b, shape, shape->rank));
    return ingot_reshape(
        b, ingot_tensor_op(args, "strings.unsorted_segment_join", INGOT_TENSORS(strings, places, count)),
        shape);
}

/* ingot_scatter, with 16-bit floats combined in float32 and rounded once. */
static ingot_node *scatter(ingot_builder *b, const ingot_shape *shape, ingot_expr *start,
                           const ingot_shape *domain, ingot_expr *condition, ingot_expr *const *target,
                           ingot_combiner combiner, ingot_expr *value) {
    ingot_type dtype = value->type;
    if (combiner == INGOT_COMBINE_REPLACE || !ingot_is_half(dtype))
        return ingot_scatter(b, shape, start, domain, condition, target, combiner, value);
    start = ingot_cast(b, INGOT_FLOAT32, start);
    value = ingot_cast(b, INGOT_FLOAT32, value);
    ingot_node *wide = ingot_scatter(b, shape, start, domain, condition, target, combiner, value);
    return converted(b, dtype, wide);
}

typedef struct update_rule {
    ingot_combiner combiner;
    ingot_dtypes dtypes;
    bool negated;
} update_rule;

static const update_rule replacing = {INGOT_COMBINE_REPLACE, INGOT_ANY_DTYPE, false};
static const update_rule adding = {INGOT_COMBINE_ADD, INGOT_NUMBERS | INGOT_BOOLS, false};
static const update_rule subtracting = {INGOT_COMBINE_ADD, INGOT_NUMBERS, true};
static const update_rule multiplying = {INGOT_COMBINE_MUL, INGOT_NUMBERS, false};
static const update_rule maximising = {INGOT_COMBINE_MAX, INGOT_REALS, false};
static const update_rule minimising = {INGOT_COMBINE_MIN, INGOT_REALS, false};

static ingot_node *apply_updates(ingot_builder *b, const ingot_args *args, ingot_node *x,
                                 ingot_node *updates) {
    const update_rule *rule = args->op->data;
    ingot_node *indices = ingot_arg_ranked(args, "indices", INGOT_INTEGERS, 2, INGOT_MAX_RANK);
    ingot_expr *target[INGOT_MAX_AXES];
    int end;
    ingot_shape domain = ingot_read_coordinates(b, indices, &x->shape, 0, target, &end);
    ingot_copy_axes(b, &domain, &x->shape, end, x->shape.rank, target);
    ingot_require_rank(args, "updates", updates, domain.rank, domain.rank);
    ingot_expr *value = ingot_matching_load(b, updates, &domain);
    if (x->dtype == INGOT_STRING && rule->combiner == INGOT_COMBINE_ADD) /* scatter_nd, so `x` is all "" */
        return join_at(args, &x->shape, &domain, target, value);
    bool is_or = x->dtype == INGOT_BOOL && rule->combiner == INGOT_COMBINE_ADD;
    if (rule->negated) value = ingot_neg(b, value);
    return scatter(b, &x->shape, ingot_element(b, x), &domain, nullptr, target,
                   is_or ? INGOT_COMBINE_MAX : rule->combiner, value);
}

static ingot_node *op_scatter_nd(ingot_builder *b, const ingot_args *args) {
    ingot_node *updates = ingot_arg_tensor(args, "updates", INGOT_ANY_DTYPE);
    ingot_shape shape = ingot_arg_shape(args, "shape");
    return apply_updates(b, args, ingot_map(b, &shape, ingot_zero(b, updates->dtype)), updates);
}

static ingot_node *op_tensor_scatter(ingot_builder *b, const ingot_args *args) {
    const update_rule *rule = args->op->data;
    ingot_node *operands[2];
    ingot_arg_operands(args, "tensor updates", rule->dtypes, operands);
    return apply_updates(b, args, operands[0], operands[1]);
}

static ingot_node *op_dynamic_stitch(ingot_builder *b, const ingot_args *args) {
    ingot_nodes indices = ingot_arg_tensors(args, "indices", INGOT_INDICES);
    ingot_nodes data = ingot_arg_tensors(args, "data", INGOT_ANY_DTYPE);
    if (data.count != indices.count)
        ingot_fail_arg(args, "data", "must be %d tensors, like 'indices'", indices.count);
    int item_rank = data.items[0]->shape.rank - indices.items[0]->shape.rank;
    for (int p = 0; p < data.count; p++) {
        int rank = indices.items[p]->shape.rank;
        if (item_rank < 0 || data.items[p]->shape.rank != rank + item_rank)
            ingot_fail_arg(args, "data", "must hold an item of one shape for each index, but has %s for %s",
                           ingot_tensor_text(b, data.items[p]), ingot_tensor_text(b, indices.items[p]));
        ingot_require_same_dims(b, indices.items[p], data.items[p], rank, "the indices and the data");
        indices.items[p] = ingot_flatten(b, indices.items[p]);
        data.items[p] = ingot_merge_axes(b, data.items[p], 0, rank);
    }
    ingot_node *places = ingot_concat(b, indices.count, indices.items, 0);
    ingot_node *items = ingot_concat(b, data.count, data.items, 0);

    ingot_shape shape = {};
    ingot_add_axis(b, &shape,
                   ingot_require_size(b, nullptr, ingot_end_of_positions(b, places), "the result's length"));
    ingot_require_position(b, &places->shape, ingot_load_index(b, places, places->shape.at), shape.dims[0]);
    ingot_shape target = items->shape;
    for (int k = 1; k <= item_rank; k++)
        ingot_add_axis(b, &shape, items->shape.dims[k]);
    ingot_require_addressable(b, &shape);
    target.at[0] = ingot_load_index(b, places, items->shape.at);
    ingot_expr *item = ingot_element(b, items);
    return scatter(b, &shape, ingot_zero(b, items->dtype), &items->shape, nullptr, target.at,
                   INGOT_COMBINE_REPLACE, item);
}

static ingot_node *op_invert_permutation(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "x", INGOT_INDICES, 1, 1);
    const ingot_shape *shape = &x->shape;
    ingot_expr *place = ingot_load_index(b, x, shape->at);
    ingot_require_position(b, shape, place, shape->dims[0]);
    ingot_expr *origin = ingot_cast(b, x->dtype, shape->at[0]);
    ingot_node *inverse =
        scatter(b, shape, ingot_zero(b, x->dtype), shape, nullptr, &place, INGOT_COMBINE_REPLACE, origin);
    ingot_require(b, shape, ingot_eq(b, ingot_load(b, inverse, &place), origin),
                  "{} appears twice in the permutation", INGOT_EXPRS(place));
    return inverse;
}

/* ---- Counting ---- */

/* The numbers of bins, as integers that are checked not to be negative. */
static ingot_node *require_bins(ingot_builder *b, ingot_node *x) {
    if (!ingot_is_integer(x->dtype)) x = converted(b, INGOT_INT64, x);
    ingot_expr *bin = ingot_load_index(b, x, x->shape.at);
    ingot_require_of_data(b, &x->shape, ingot_ge(b, bin, ingot_index(b, 0)),
                          "cannot count the negative value {}", INGOT_EXPRS(bin));
    return x;
}

static ingot_expr *bin_count(ingot_builder *b, const ingot_args *args, ingot_node *bins) {
    ingot_expr *count = ingot_end_of_positions(b, bins);
    if (ingot_has_arg(args, "minlength")) count = ingot_max(b, count, ingot_arg_index(args, "minlength"));
    if (ingot_has_arg(args, "maxlength")) count = ingot_min(b, count, ingot_arg_index(args, "maxlength"));
    return ingot_require_size(b, nullptr, count, "the number of bins");
}

static ingot_node *op_bincount(ingot_builder *b, const ingot_args *args) {
    int64_t axis = ingot_has_arg(args, "axis") ? ingot_arg_int(args, "axis") : 0;
    if (axis != 0 && axis != -1)
        ingot_fail_arg(args, "axis", "must be None, 0 or -1, but is %lld", (long long)axis);
    bool by_row = axis == -1;
    bool is_binary = ingot_arg_bool(args, "binary_output");
    ingot_node *bins =
        ingot_arg_ranked(args, "arr", INGOT_REALS | INGOT_BOOLS, by_row, by_row ? 2 : INGOT_MAX_RANK);
    ingot_expr *weight = ingot_int(b, ingot_arg_dtype(args, "dtype", INGOT_REALS), 1);
    bins = require_bins(b, by_row ? bins : ingot_flatten(b, bins));
    if (ingot_has_arg(args, "weights")) {
        if (is_binary) ingot_fail_arg(args, "weights", "cannot go with 'binary_output'");
        ingot_node *weights = ingot_arg_tensor(args, "weights", INGOT_REALS);
        weight = ingot_matching_load(b, by_row ? weights : ingot_flatten(b, weights), &bins->shape);
    }

    int last = bins->shape.rank - 1;
    ingot_expr *target[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, bins, last, target);
    ingot_add_axis(b, &shape, bin_count(b, args, bins));
    ingot_require_addressable(b, &shape);
    target[last] = ingot_load_index(b, bins, bins->shape.at);
    ingot_expr *counted =
        ingot_has_arg(args, "maxlength") ? ingot_lt(b, target[last], shape.dims[last]) : nullptr;
    return scatter(b, &shape, ingot_zero(b, weight->type), &bins->shape, counted, target,
                   is_binary ? INGOT_COMBINE_REPLACE : INGOT_COMBINE_ADD, weight);
}

/* A vector of classes, which may come as a column. */
static ingot_node *read_classes(ingot_builder *b, const ingot_args *args, const char *name) {
    ingot_node *classes = ingot_arg_ranked(args, name, INGOT_REALS | INGOT_BOOLS, 1, 2);
    if (classes->shape.rank == 2 && !ingot_is_int(classes->shape.dims[1], 1))
        ingot_fail_arg(args, name, "must be a vector, but is %s", ingot_tensor_text(b, classes));
    return require_bins(b, ingot_flatten(b, classes));
}

static ingot_node *op_confusion_matrix(ingot_builder *b, const ingot_args *args) {
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_NUMBERS);
    ingot_node *labels = read_classes(b, args, "labels");
    ingot_node *guesses = read_classes(b, args, "predictions");
    ingot_require_same_dims(b, labels, guesses, 1, "the labels and the predictions");
    const ingot_shape *domain = &labels->shape;
    ingot_expr *target[2];
    target[0] = ingot_load_index(b, labels, domain->at);
    target[1] = ingot_load_index(b, guesses, domain->at);

    ingot_expr *classes;
    if (ingot_has_arg(args, "num_classes")) {
        classes = ingot_arg_size(args, "num_classes");
        ingot_require_position(b, domain, ingot_max(b, target[0], target[1]), classes);
    } else {
        ingot_node *larger = ingot_map(b, domain, ingot_max(b, target[0], target[1]));
        classes = ingot_require_size(b, nullptr, ingot_end_of_positions(b, larger), "the number of classes");
    }
    ingot_expr *weight = ingot_int(b, dtype, 1);
    if (ingot_has_arg(args, "weights"))
        weight =
            ingot_cast(b, dtype,
                       ingot_matching_load(
                           b, ingot_arg_ranked(args, "weights", INGOT_NUMBERS | INGOT_BOOLS, 1, 1), domain));
    ingot_shape shape = ingot_make_shape(b, INGOT_EXPRS(classes, classes));
    ingot_require_addressable(b, &shape);
    return scatter(b, &shape, ingot_zero(b, dtype), domain, nullptr, target, INGOT_COMBINE_ADD, weight);
}

const ingot_op ingot_scatter_ops[] = {
    {"scatter_nd", "indices, updates, shape",
     "Zeros, with the updates added at the coordinates in `indices`.", .tensor = op_scatter_nd,
     .data = &adding},
    {"tensor_scatter_nd_update", "tensor, indices, updates",
     "The tensor, with the items at the coordinates replaced; the last update wins.",
     .tensor = op_tensor_scatter, .data = &replacing},
    {"tensor_scatter_nd_add", "tensor, indices, updates",
     "The tensor, with the updates added at the coordinates.", .tensor = op_tensor_scatter, .data = &adding},
    {"tensor_scatter_nd_sub", "tensor, indices, updates",
     "The tensor, with the updates subtracted at the coordinates.", .tensor = op_tensor_scatter,
     .data = &subtracting},
    {"tensor_scatter_nd_mul", "tensor, indices, updates",
     "The tensor, multiplied by the updates at the coordinates. TensorFlow has no such op.",
     .tensor = op_tensor_scatter, .data = &multiplying},
    {"tensor_scatter_nd_max", "tensor, indices, updates",
     "The tensor, raised to the updates at the coordinates.", .tensor = op_tensor_scatter,
     .data = &maximising},
    {"tensor_scatter_nd_min", "tensor, indices, updates",
     "The tensor, lowered to the updates at the coordinates.", .tensor = op_tensor_scatter,
     .data = &minimising},
    {"dynamic_stitch", "indices, data", "The items of several tensors, each put at its index in one.",
     .tensor = op_dynamic_stitch},
    {"math.invert_permutation", "x", "The position of each number in a permutation.",
     .tensor = op_invert_permutation},
    {"math.bincount",
     "arr, weights=None, minlength=None, maxlength=None, dtype=int32, axis=None, binary_output=False",
     "How often each integer appears, or the sum of its weights; in each row if `axis` is -1.",
     .tensor = op_bincount, .ragged = true},
    {"math.confusion_matrix", "labels, predictions, num_classes=None, weights=None, dtype=int32",
     "How often each label, a row, meets each prediction, a column.", .tensor = op_confusion_matrix},
    {}};
