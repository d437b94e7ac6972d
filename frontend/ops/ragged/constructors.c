/* RaggedTensor.from_*, ragged.constant, and conversions between the ways to describe rows.
 * A partition is checked whatever `validate` says, since generated code relies on it. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/reduce.h"
#include "runtime/abi.h"

typedef enum partition_kind { ROW_SPLITS, ROW_STARTS, ROW_LIMITS, ROW_LENGTHS, VALUE_ROWIDS } partition_kind;

static ingot_node *arg_vector(const ingot_args *args, const char *name) {
    return ingot_require_rank(args, name, ingot_arg_hinted(args, name, INGOT_INDICES, INGOT_INT64), 1, 1);
}

static ingot_node *arg_values(const ingot_args *args, const char *name) {
    return ingot_arg_ranked(args, name, INGOT_ANY_DTYPE, 1, INGOT_MAX_RANK);
}

static ingot_shape followed_by_lengths(ingot_builder *b, ingot_node *lengths) {
    ingot_shape rows = lengths->shape;
    ingot_add_axis(b, &rows, ingot_dim_from(b, lengths));
    return rows;
}

/* The rows into which a partition cuts `count` values. `row_count` may be null. */
static ingot_shape rows_of(ingot_builder *b, partition_kind kind, ingot_node *partition, ingot_expr *count,
                           ingot_expr *row_count) {
    ingot_expr *zero = ingot_index(b, 0), *one = ingot_index(b, 1);
    ingot_expr *element = ingot_cast(b, INGOT_INDEX, ingot_element(b, partition));
    switch (kind) {
    case ROW_SPLITS: break;
    case ROW_STARTS:
        partition = ingot_pad_axis(b, partition, 0, zero, one, ingot_cast(b, partition->dtype, count));
        break;
    case ROW_LIMITS:
        partition = ingot_pad_axis(b, partition, 0, one, zero, ingot_zero(b, partition->dtype));
        break;
    case ROW_LENGTHS:
        ingot_require(b, &partition->shape, ingot_within(b, element, ingot_plus(b, count, 1)),
                      "row {} cannot hold {} of the {} values",
                      INGOT_EXPRS(partition->shape.at[0], element, count));
        return followed_by_lengths(b, partition);
    case VALUE_ROWIDS:
        ingot_require_equal(b, nullptr, partition->shape.dims[0], count,
                            "there are {} row ids, but {} values");
        partition = ingot_splits_of_sorted_ids(b, partition, row_count);
        break;
    }
    return ingot_rows_of_splits(b, partition);
}

/* These rows' second parameter is the partition, under a name for each kind. */
static ingot_node *cut_by_arg(ingot_builder *b, const ingot_args *args, ingot_node *values,
                              const char *row_count_name) {
    partition_kind kind = (partition_kind)args->op->variant;
    ingot_node *partition = arg_vector(args, args->items[1].name);
    bool has_count = kind == VALUE_ROWIDS && ingot_has_arg(args, row_count_name);
    ingot_expr *row_count = has_count ? ingot_arg_size(args, row_count_name) : nullptr;
    ingot_shape rows = rows_of(b, kind, partition, values->shape.dims[0], row_count);
    return ingot_cut_rows(b, values, &rows);
}

static ingot_node *op_from_partition(ingot_builder *b, const ingot_args *args) {
    ingot_arg_bool(args, "validate");
    return cut_by_arg(b, args, arg_values(args, "values"), "nrows");
}

static ingot_node *op_from_nested(ingot_builder *b, const ingot_args *args) {
    ingot_arg_bool(args, "validate");
    const char *name = args->items[1].name;
    const ingot_value *partitions = ingot_arg_list(args, name), *counts = nullptr;
    if (args->op->variant == VALUE_ROWIDS && ingot_has_arg(args, "nested_nrows")) {
        counts = ingot_arg_list(args, "nested_nrows");
        if (counts->count != partitions->count)
            ingot_fail_arg(args, "nested_nrows", "must have %d items, not %d", partitions->count,
                           counts->count);
    }
    ingot_node *x = arg_values(args, "flat_values");
    for (int level = partitions->count - 1; level >= 0; level--) {
        const ingot_args *one = ingot_rebind(args, name, partitions->items[level]);
        if (counts) one = ingot_rebind(one, "nested_nrows", counts->items[level]);
        x = cut_by_arg(b, one, x, "nested_nrows");
    }
    return x;
}

static ingot_node *op_from_uniform_row_length(ingot_builder *b, const ingot_args *args) {
    ingot_arg_bool(args, "validate");
    ingot_node *values = arg_values(args, "values");
    ingot_expr *length = ingot_arg_size(args, "uniform_row_length");
    ingot_expr *count = ingot_has_arg(args, "nrows")
                            ? ingot_arg_size(args, "nrows")
                            : ingot_div(b, values->shape.dims[0], ingot_max(b, length, ingot_index(b, 1)));
    ingot_require_product(b, nullptr, count, length);
    ingot_shape rows = ingot_make_shape(b, INGOT_EXPRS(count, length));
    return ingot_cut_rows(b, values, &rows);
}

/* ---- From a dense tensor ---- */

/* How much of each row along `axis` is left without its trailing padding. */
static ingot_expr *unpadded_length(ingot_builder *b, const ingot_args *args, ingot_node *x, int axis) {
    ingot_node *padding = ingot_arg_typed(args, "padding", x->dtype);
    if (padding->shape.rank > x->shape.rank - axis - 1)
        ingot_fail_arg(args, "padding", "has more dims than an item of a row");
    ingot_expr *differs = ingot_ne(b, ingot_element(b, x), ingot_broadcast_load(b, padding, &x->shape));
    ingot_expr *end = ingot_select(b, differs, ingot_plus(b, x->shape.at[axis], 1), ingot_index(b, 0));
    ingot_node *ends = ingot_reduce(b, &x->shape, axis, INGOT_COMBINE_MAX, end);
    return ingot_min(b, ingot_dim_from(b, ends), x->shape.dims[axis]);
}

/* The entry of argument "lengths" for each index tuple of `rows`, cut to what a row can have. */
static ingot_expr *given_length(ingot_builder *b, const ingot_args *args, const ingot_shape *rows,
                                ingot_expr *longest) {
    ingot_node *lengths = arg_vector(args, "lengths");
    ingot_require_equal(b, nullptr, lengths->shape.dims[0], ingot_flat_count(b, rows, rows->rank),
                        "there are {} lengths, but {} rows");
    ingot_expr *row = ingot_flat_index(b, rows, rows->rank, rows->at);
    ingot_expr *length = ingot_load_index(b, lengths, &row);
    return ingot_clamp(b, length, ingot_index(b, 0), longest);
}

static bool is_list_of_vectors(const ingot_value *value) {
    if (value->kind != INGOT_VALUE_LIST || value->count == 0) return false;
    const ingot_value *first = value->items[0];
    return first->kind == INGOT_VALUE_LIST ||
           (first->kind == INGOT_VALUE_TENSOR && first->tensor->shape.rank > 0);
}

static ingot_node *op_from_tensor(ingot_builder *b, const ingot_args *args) {
    ingot_check_splits_dtype(args);
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    if (x->shape.ragged_rank) ingot_fail_arg(args, "tensor", "is already ragged");
    bool has_lengths = ingot_has_arg(args, "lengths"), has_padding = ingot_has_arg(args, "padding");
    if (has_lengths && has_padding) ingot_fail_arg(args, "padding", "cannot be given with 'lengths'");

    const ingot_value *lengths = ingot_arg(args, "lengths");
    bool nested = is_list_of_vectors(lengths);
    int64_t ragged_rank = ingot_arg_int(args, "ragged_rank");
    if (nested && ragged_rank != 1 && ragged_rank != lengths->count)
        ingot_fail_arg(args, "ragged_rank", "must be %d, the number of length vectors", lengths->count);
    if (nested) ragged_rank = lengths->count;
    if (ragged_rank < 1 || ragged_rank >= x->shape.rank)
        ingot_fail(b, "%s cannot have %lld ragged dims", ingot_tensor_text(b, x), (long long)ragged_rank);

    ingot_shape shape = {};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        ingot_expr *dim = x->shape.dims[axis];
        if (nested && axis >= 1 && axis <= ragged_rank)
            dim = given_length(b, ingot_rebind(args, "lengths", lengths->items[axis - 1]), &shape, dim);
        else if (axis == ragged_rank && has_lengths)
            dim = given_length(b, args, &shape, dim);
        else if (axis == ragged_rank && has_padding)
            dim = unpadded_length(b, args, x, axis);
        ingot_add_axis(b, &shape, dim);
    }
    shape.ragged_rank = (int)ragged_rank;
    return ingot_map(b, &shape, ingot_load(b, x, shape.at));
}

/* ---- From nested lists ---- */

/* Adds to `rows` the dim that the lists among `list`'s items make, and returns all their items as one list.
 */
static const ingot_value *unnest(ingot_builder *b, const ingot_args *args, const ingot_value *list,
                                 ingot_shape *rows) {
    int64_t count = list->count + 1, *splits = INGOT_NEW(b->session, int64_t, (size_t)count);
    INGOT_LIST(const ingot_value *) items = {};
    for (int k = 0; k < list->count; k++) {
        const ingot_value *row = list->items[k];
        if (row->kind != INGOT_VALUE_LIST)
            ingot_fail_arg(args, "pylist",
                           "holds %s where a row should be: all values must be nested equally deep",
                           ingot_value_text(b, row));
        for (int j = 0; j < row->count; j++)
            INGOT_PUSH(b->session, items, row->items[j]);
        splits[k + 1] = items.count;
    }
    ingot_add_ragged_axis(b, rows, ingot_constant(b, INGOT_INT64, 1, &count, splits));
    return ingot_list_value(b, items.count, items.items);
}

/* `values` under the inner shape that the user gave, which is all that tells it when there are none. */
static ingot_node *with_inner_shape(ingot_builder *b, const ingot_args *args, ingot_node *values) {
    ingot_shape inner = ingot_arg_shape(args, "inner_shape"), shape = ingot_outer_shape(&values->shape, 1);
    bool fits = values->shape.rank == inner.rank + 1;
    for (int axis = 0; axis < inner.rank; axis++) {
        ingot_add_axis(b, &shape, inner.dims[axis]);
        fits = fits && values->shape.dims[axis + 1] == inner.dims[axis];
    }
    if (!fits && !ingot_is_int(shape.dims[0], 0))
        ingot_fail_arg(args, "inner_shape", "does not fit the values, %s", ingot_tensor_text(b, values));
    return ingot_reshape(b, values, &shape);
}

static ingot_node *op_constant(ingot_builder *b, const ingot_args *args) {
    ingot_check_splits_dtype(args);
    const ingot_value *list = ingot_arg(args, "pylist");
    ingot_type dtype = ingot_arg_dtype_or(args, "dtype", INGOT_ANY_DTYPE, INGOT_NO_DTYPE);
    if (list->kind != INGOT_VALUE_LIST) return ingot_to_tensor(b, list, dtype);

    bool has_inner = ingot_has_arg(args, "inner_shape");
    int64_t ragged_rank = list->depth - 1 - (has_inner ? ingot_arg_shape(args, "inner_shape").rank : 0);
    if (ragged_rank < 1)
        ragged_rank = has_inner && list->depth > 1 && ingot_natural_dtype(list) == INGOT_NO_DTYPE;
    if (ingot_has_arg(args, "ragged_rank")) ragged_rank = ingot_arg_int(args, "ragged_rank");
    if (ragged_rank < 0 || ragged_rank >= INGOT_MAX_RANK)
        ingot_fail(b, "a tensor has 0 to %d ragged dims, not %lld", INGOT_MAX_RANK - 1,
                   (long long)ragged_rank);

    ingot_shape rows = ingot_fixed_shape(b, 1, (int64_t[]){list->count});
    for (int level = 0; level < ragged_rank; level++)
        list = unnest(b, args, list, &rows);
    ingot_node *values = ingot_to_tensor(b, list, dtype);
    return ingot_cut_rows(b, has_inner ? with_inner_shape(b, args, values) : values, &rows);
}

/* ---- Between row splits and segment ids ---- */

static ingot_type result_dtype(const ingot_args *args, const ingot_node *operand) {
    return ingot_arg_dtype_or(args, "out_type", INGOT_INDICES, operand->dtype);
}

static ingot_node *op_row_splits_to_segment_ids(ingot_builder *b, const ingot_args *args) {
    ingot_node *splits = arg_vector(args, "splits");
    ingot_shape rows = ingot_rows_of_splits(b, splits);
    return ingot_flatten(b, ingot_map(b, &rows, ingot_cast(b, result_dtype(args, splits), rows.at[0])));
}

static ingot_node *op_segment_ids_to_row_splits(ingot_builder *b, const ingot_args *args) {
    ingot_node *ids = arg_vector(args, "segment_ids");
    ingot_expr *id = ingot_cast(b, INGOT_INDEX, ingot_element(b, ids)), *count;
    ingot_require_of_data(b, &ids->shape, ingot_within(b, id, ingot_index(b, INGOT_MAX_SIZE)),
                          "{} is not a segment id", INGOT_EXPRS(id));
    if (ingot_has_arg(args, "num_segments"))
        count = ingot_arg_size(args, "num_segments");
    else
        count = ingot_dim_from(b, ingot_reduce(b, &ids->shape, 0, INGOT_COMBINE_MAX, ingot_plus(b, id, 1)));

    ingot_shape segments = ingot_make_shape(b, 1, &count);
    ingot_node *lengths =
        ingot_scatter(b, &segments, ingot_zero(b, INGOT_INT64), &ids->shape, ingot_lt(b, id, count), &id,
                      INGOT_COMBINE_ADD, ingot_int(b, INGOT_INT64, 1));
    ingot_shape rows = followed_by_lengths(b, lengths);
    ingot_node *splits = ingot_row_splits(b, &rows, 1);
    return converted(b, result_dtype(args, ids), splits);
}

const ingot_op ingot_ragged_constructor_ops[] = {
    {"RaggedTensor.from_row_splits", "values, row_splits, validate=True",
     "Row i is values[row_splits[i]:row_splits[i + 1]].", .tensor = op_from_partition, .ragged = true,
     .variant = ROW_SPLITS},
    {"RaggedTensor.from_row_starts", "values, row_starts, validate=True",
     "Rows of values that start at the given positions.", .tensor = op_from_partition, .ragged = true,
     .variant = ROW_STARTS},
    {"RaggedTensor.from_row_limits", "values, row_limits, validate=True",
     "Rows of values that end before the given positions.", .tensor = op_from_partition, .ragged = true,
     .variant = ROW_LIMITS},
    {"RaggedTensor.from_row_lengths", "values, row_lengths, validate=True",
     "Rows of values with the given lengths.", .tensor = op_from_partition, .ragged = true,
     .variant = ROW_LENGTHS},
    {"RaggedTensor.from_value_rowids", "values, value_rowids, nrows=None, validate=True",
     "Rows of values, given each value's row in sorted order.", .tensor = op_from_partition, .ragged = true,
     .variant = VALUE_ROWIDS},
    {"RaggedTensor.from_nested_row_splits", "flat_values, nested_row_splits, validate=True",
     "A ragged dim for each vector of row splits, outermost first.", .tensor = op_from_nested, .ragged = true,
     .variant = ROW_SPLITS},
    {"RaggedTensor.from_nested_row_lengths", "flat_values, nested_row_lengths, validate=True",
     "A ragged dim for each vector of row lengths, outermost first.", .tensor = op_from_nested,
     .ragged = true, .variant = ROW_LENGTHS},
    {"RaggedTensor.from_nested_value_rowids",
     "flat_values, nested_value_rowids, nested_nrows=None, validate=True",
     "A ragged dim for each vector of row ids, outermost first.", .tensor = op_from_nested, .ragged = true,
     .variant = VALUE_ROWIDS},
    {"RaggedTensor.from_uniform_row_length", "values, uniform_row_length, nrows=None, validate=True",
     "Rows of values that all have one length.", .tensor = op_from_uniform_row_length, .ragged = true},
    {"RaggedTensor.from_tensor", "tensor, lengths=None, padding=None, ragged_rank=1, row_splits_dtype=int64",
     "A dense tensor's rows, cut to lengths or stripped of trailing padding.", .tensor = op_from_tensor,
     .ragged = true},
    {"ragged.constant",
     "pylist: literal, dtype=None, ragged_rank=None, inner_shape=None, row_splits_dtype=int64",
     "A ragged tensor from nested lists.", .tensor = op_constant},
    {"ragged.row_splits_to_segment_ids", "splits, out_type=None", "The row of each value.",
     .tensor = op_row_splits_to_segment_ids},
    {"ragged.segment_ids_to_row_splits", "segment_ids, num_segments=None, out_type=None",
     "The row splits that give each id as many values as it has.", .tensor = op_segment_ids_to_row_splits},
    {}};
