/* Splitting strings into pieces, and joining pieces into strings. */
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/reduce.h"
#include "frontend/ops/strings/common.h"

enum { WIDEST_NGRAM = 256 }; /* an n-gram is one expression, which grows with its width */

static const ingot_routine count_pieces = {"ingot_rt_count_pieces", 100};
static const ingot_routine split = {"ingot_rt_split", 200, .takes_worker = true};
static const ingot_routine join_row = {"ingot_rt_join_row", 15, .takes_worker = true};

/* ---- Splitting ---- */

ingot_node *ingot_cut_strings(ingot_builder *b, ingot_node *strings, ingot_expr *count,
                              const ingot_routine *routine, int argument_count,
                              ingot_expr *const *arguments) {
    int rank = strings->shape.rank;
    ingot_expr *length = ingot_dim_from(b, ingot_map(b, &strings->shape, count));
    ingot_node *column = ingot_expand_dims(b, strings, rank);
    return ingot_with_ragged_rank(
        b, ingot_apply_rows(b, routine, INGOT_STRING, column, length, argument_count, arguments), rank);
}

static ingot_node *op_split(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    ingot_expr *separator = ingot_has_arg(args, "sep") ? ingot_arg_scalar(args, "sep", INGOT_STRING)
                                                       : ingot_zero(b, INGOT_STRING);
    ingot_expr *cuts = ingot_arg_index(args, "maxsplit");
    ingot_expr *count =
        ingot_call_routine(b, &count_pieces, INGOT_INDEX, INGOT_EXPRS(ingot_element(b, x), separator, cuts));
    return ingot_cut_strings(b, x, count, &split, INGOT_EXPRS(separator, cuts));
}

static ingot_node *op_bytes_split(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    ingot_expr *string = ingot_element(b, x);
    ingot_shape shape = x->shape;
    ingot_expr *byte =
        ingot_add_axis(b, &shape, ingot_dim_from(b, ingot_map(b, &x->shape, ingot_second(b, string))));
    shape.ragged_rank = x->shape.rank;
    ingot_expr *address = ingot_add(b, ingot_first(b, string), byte);
    return ingot_map(b, &shape, ingot_pair(b, INGOT_STRING, address, ingot_index(b, 1)));
}

/* ---- Joining across tensors ---- */

static ingot_expr *arg_separator(const ingot_args *args) {
    return ingot_arg_scalar(args, "separator", INGOT_STRING);
}

ingot_expr *ingot_join_with(ingot_builder *b, ingot_expr *separator, int count, ingot_expr *const *strings) {
    if (count < 2 || separator == ingot_zero(b, INGOT_STRING)) return ingot_join(b, count, strings);
    ingot_mark mark = ingot_mark_arena(b->scratch);
    ingot_expr **parts = INGOT_NEW(b->scratch, ingot_expr *, 2 * (size_t)count - 1);
    for (int k = 0; k < 2 * count - 1; k++)
        parts[k] = k % 2 ? separator : strings[k / 2];
    ingot_expr *joined = ingot_join(b, 2 * count - 1, parts);
    ingot_rewind(b->scratch, mark);
    return joined;
}

static ingot_node *op_join(ingot_builder *b, const ingot_args *args) {
    const ingot_value *list = ingot_arg(args, "inputs");
    if (list->kind == INGOT_VALUE_TENSOR && list->tensor->shape.rank > 0) { /* it is the list of its rows */
        const ingot_value *first = ingot_int_value(b, 0), *separator = ingot_arg(args, "separator");
        return ingot_call_op(args, "strings.reduce_join", INGOT_VALUES(list, first, &ingot_none, separator))
            ->tensor;
    }
    ingot_nodes inputs = ingot_arg_tensors(args, "inputs", INGOT_STRINGS);
    const ingot_shape *shape = &inputs.items[0]->shape;
    for (int k = 1; k < inputs.count; k++)
        if (shape->rank == 0 || inputs.items[k]->shape.ragged_rank > shape->ragged_rank)
            shape = &inputs.items[k]->shape;
    ingot_expr **strings = INGOT_NEW(b->session, ingot_expr *, (size_t)inputs.count);
    for (int k = 0; k < inputs.count; k++) {
        ingot_node *x = inputs.items[k];
        strings[k] = x->shape.rank ? ingot_matching_load(b, x, shape) : ingot_element(b, x);
    }
    return ingot_map(b, shape, ingot_join_with(b, arg_separator(args), inputs.count, strings));
}

/* ---- Joining along axes ---- */

ingot_node *ingot_string_of_rows(ingot_builder *b, ingot_node *x, const ingot_routine *routine,
                                 int argument_count, ingot_expr *const *arguments) {
    ingot_node *column =
        ingot_apply_rows(b, routine, INGOT_STRING, x, ingot_index(b, 1), argument_count, arguments);
    ingot_shape shape = ingot_outer_shape(&x->shape, x->shape.rank - 1);
    return ingot_reshape(b, column, &shape);
}

/* TensorFlow joins a ragged row or a segment with no separator after its leading empty strings. */
static ingot_node *join_last_axis(ingot_builder *b, ingot_node *x, ingot_expr *separator, bool as_segments) {
    return ingot_string_of_rows(b, x, &join_row,
                                INGOT_EXPRS(separator, ingot_int(b, INGOT_INT32, as_segments)));
}

/* Joins the strings that differ only in their index along `axis`. */
static ingot_node *join_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *separator) {
    bool as_segments = x->shape.ragged_rank > 0 && axis <= x->shape.ragged_rank;
    ingot_expr *index[INGOT_MAX_AXES];
    if (axis >= x->shape.ragged_rank) {
        ingot_shape moved = {};
        ingot_copy_axes(b, &moved, &x->shape, 0, axis, index);
        for (int k = axis + 1; k < x->shape.rank; k++)
            index[k] = ingot_add_axis(b, &moved, x->shape.dims[k]);
        index[axis] = ingot_add_axis(b, &moved, ingot_dim_at(b, &x->shape, axis, index));
        ingot_node *joined =
            join_last_axis(b, ingot_map(b, &moved, ingot_load(b, x, index)), separator, as_segments);
        return ingot_with_ragged_rank(b, joined, x->shape.ragged_rank - as_segments);
    }
    /* Rows of different lengths fall together, so each string is sent to its place in the result. */
    ingot_node *present = ingot_map(b, &x->shape, ingot_bool(b, true));
    const ingot_shape *shape = &ingot_fold_axes(b, present, INGOT_AXIS(axis), INGOT_COMBINE_MAX)->shape;
    for (int k = 0; k < shape->rank; k++)
        index[k] = x->shape.at[k + (k >= axis)];
    ingot_node *places = ingot_map(b, &x->shape, ingot_flat_index(b, shape, shape->rank, index));
    ingot_node *groups = ingot_group_by_id(b, x, places, ingot_flat_count(b, shape, shape->rank));
    return ingot_reshape(b, join_last_axis(b, groups, separator, true), shape);
}

/* Joins several axes of a dense tensor at once, so that an empty one leaves no separators. The first axis
 * that is listed runs fastest. */
static ingot_node *join_dense_axes(ingot_builder *b, ingot_node *x, const ingot_args *args,
                                   ingot_axis_set axes) {
    int rank = x->shape.rank, permutation[INGOT_MAX_AXES], kept = 0;
    for (int axis = 0; axis < rank; axis++)
        if (!(axes & INGOT_AXIS(axis))) permutation[kept++] = axis;
    ingot_ints listed = ingot_arg_axis_list(args, "axis", rank);
    for (int k = 0; k < listed.count; k++)
        permutation[rank - 1 - k] = (int)listed.items[k];
    x = ingot_merge_dims(b, ingot_transpose(b, x, permutation), kept, rank - 1);
    return join_last_axis(b, x, arg_separator(args), false);
}

static ingot_node *op_reduce_join(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "inputs");
    ingot_axis_set axes = ingot_arg_axes(args, "axis", x->shape.rank);
    if (!ingot_has_arg(args, "axis")) {
        x = join_last_axis(b, ingot_flatten(b, x), arg_separator(args), false);
    } else if (axes && x->shape.ragged_rank == 0) {
        x = join_dense_axes(b, x, args, axes);
    } else {
        for (int axis = x->shape.rank - 1; axis >= 0; axis--)
            if (axes & INGOT_AXIS(axis)) x = join_axis(b, x, axis, arg_separator(args));
    }
    return ingot_arg_bool(args, "keepdims") ? ingot_keep_axes(b, x, axes) : x;
}

static ingot_node *op_unsorted_segment_join(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "inputs"),
               *ids = ingot_arg_tensor(args, "segment_ids", INGOT_INDICES);
    ingot_node *groups = ingot_group_by_id(b, x, ids, ingot_arg_size(args, "num_segments"));
    return join_axis(b, groups, 1, arg_separator(args));
}

/* ---- N-grams ---- */

typedef struct ngram_padding {
    ingot_expr *left, *right;
    int64_t width; /* the most on each side */
} ngram_padding;

static ngram_padding arg_padding(ingot_builder *b, const ingot_args *args) {
    bool has_width = ingot_has_arg(args, "padding_width");
    if (!ingot_has_arg(args, "pad_values")) {
        if (has_width) ingot_fail_arg(args, "padding_width", "needs 'pad_values'");
        return (ngram_padding){};
    }
    ngram_padding padding = {.width = has_width ? ingot_arg_int(args, "padding_width") : WIDEST_NGRAM};
    if (padding.width < 1) ingot_fail_arg(args, "padding_width", "must be positive");
    if (padding.width > WIDEST_NGRAM) padding.width = WIDEST_NGRAM;
    const ingot_value *pads = ingot_arg(args, "pad_values");
    bool is_pair = pads->kind == INGOT_VALUE_LIST;
    if (is_pair && pads->count != 2) ingot_fail_arg(args, "pad_values", "must be one string or two");
    padding.left = ingot_to_scalar(b, is_pair ? pads->items[0] : pads, INGOT_STRING);
    padding.right = ingot_to_scalar(b, is_pair ? pads->items[1] : pads, INGOT_STRING);
    return padding;
}

static ingot_node *pad_rows(ingot_builder *b, ingot_node *x, const ngram_padding *padding, int64_t most) {
    ingot_expr *none = ingot_index(b, 0),
               *width = ingot_index(b, padding->width < most ? padding->width : most);
    if (width == none) return x;
    x = ingot_pad_axis(b, x, x->shape.rank - 1, width, none, padding->left);
    return ingot_pad_axis(b, x, x->shape.rank - 1, none, width, padding->right);
}

static ingot_node *windows(ingot_builder *b, ingot_node *x, int width, ingot_expr *separator) {
    int last = x->shape.rank - 1;
    ingot_shape shape = ingot_outer_shape(&x->shape, last);
    ingot_add_axis(b, &shape, ingot_max(b, ingot_plus(b, x->shape.dims[last], 1 - width), ingot_index(b, 0)));
    shape.ragged_rank = x->shape.ragged_rank;
    ingot_expr *words[WIDEST_NGRAM];
    ingot_shape index = shape;
    for (int k = 0; k < width; k++) {
        index.at[last] = ingot_plus(b, shape.at[last], k);
        words[k] = ingot_load(b, x, index.at);
    }
    return ingot_map(b, &shape, ingot_join_with(b, separator, width, words));
}

/* For each row that has words but no n-grams, one string of them all; for the others, nothing. */
static ingot_node *short_rows(ingot_builder *b, ingot_node *x, ingot_node *ngrams,
                              const ngram_padding *padding, ingot_expr *separator) {
    int last = x->shape.rank - 1;
    ingot_expr *zero = ingot_index(b, 0), *one = ingot_index(b, 1);
    ingot_expr *has_words = ingot_lt(b, zero, x->shape.dims[last]);
    ingot_expr *is_short =
        ingot_and(b, has_words, ingot_eq(b, ingot_dim_at(b, &ngrams->shape, last, x->shape.at), zero));
    ingot_node *padded = pad_rows(b, x, padding, padding->width);
    padded = ingot_slice_axis(b, padded, last, zero,
                              ingot_select(b, is_short, padded->shape.dims[last], zero), one);

    ingot_shape shape = ingot_outer_shape(&x->shape, last);
    ingot_add_axis(b, &shape, ingot_select(b, is_short, one, zero));
    shape.ragged_rank = x->shape.ragged_rank;
    return ingot_map(b, &shape, ingot_load(b, join_last_axis(b, padded, separator, false), shape.at));
}

static ingot_node *op_ngrams(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_require_rank(args, "data", ingot_arg_strings(args, "data"), 1, INGOT_MAX_RANK);
    ingot_expr *separator = arg_separator(args);
    ngram_padding padding = arg_padding(b, args);
    ingot_ints widths = ingot_arg_ints(args, "ngram_width");
    if (widths.count == 0) ingot_fail_arg(args, "ngram_width", "cannot be empty");

    ingot_nodes parts = {};
    for (int k = 0; k < widths.count; k++) {
        int64_t width = widths.items[k];
        if (width < 1 || width > WIDEST_NGRAM)
            ingot_fail_arg(args, "ngram_width", "must be from 1 to %d, not %lld", WIDEST_NGRAM,
                           (long long)width);
        INGOT_PUSH(b->session, parts, windows(b, pad_rows(b, x, &padding, width - 1), (int)width, separator));
    }
    int last = x->shape.rank - 1;
    ingot_node *ngrams = ingot_concat(b, parts.count, parts.items, last);
    if (!ingot_arg_bool(args, "preserve_short_sequences")) return ngrams;
    return ingot_concat(b, INGOT_TENSORS(ngrams, short_rows(b, x, ngrams, &padding, separator)), last);
}

const ingot_op ingot_string_piece_ops[] = {
    {"strings.split", "input, sep: str=None, maxsplit=-1",
     "Cuts each string at a separator, or at runs of white space.", .tensor = op_split, .ragged = true},
    {"strings.bytes_split", "input", "Cuts each string into its bytes.", .tensor = op_bytes_split,
     .ragged = true},
    {"strings.join", "inputs, separator=''", "Joins the matching strings of several tensors.",
     .tensor = op_join, .aliases = "string_join", .ragged = true},
    {"strings.reduce_join", "inputs, axis=None, keepdims=False, separator=''", "Joins strings along axes.",
     .tensor = op_reduce_join, .ragged = true},
    {"strings.unsorted_segment_join", "inputs, segment_ids, num_segments, separator=''",
     "Joins the strings that have the same id.", .tensor = op_unsorted_segment_join, .ragged = true},
    {"strings.ngrams",
     "data, ngram_width, separator=' ', pad_values: literal=None, padding_width=None, "
     "preserve_short_sequences=False",
     "Joins each run of neighbours along the last axis.", .tensor = op_ngrams, .ragged = true},
    {}};
