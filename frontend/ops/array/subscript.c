/* Python's indexing and slicing, one dim at a time.
 *
 * A bound is clamped only on the side where that can matter to a slice that is not empty. So `x[1:]` reads
 * x[i + 1] and `x[:-1]` reads x[i], and both have the dim max(n - 1, 0). A ragged dim is no different,
 * except that n is each row's length. */
#include "frontend/ops/array/common.h"
#include "runtime/abi.h"

typedef enum subscript_kind { ITEM, SPAN, NEW_AXIS, ELLIPSIS } subscript_kind;

typedef struct subscript {
    subscript_kind kind;
    ingot_expr *start, *stop, *step; /* of a SPAN, each perhaps null; an ITEM is at `start` */
} subscript;

/* A bound with the same effect on a dim of `size`, near enough to it that no arithmetic overflows. */
static ingot_expr *tamed(ingot_builder *b, ingot_expr *bound, ingot_expr *size) {
    const int64_t far = INT64_C(1) << 60;
    if (bound->max > far) bound = ingot_min(b, bound, size);
    if (bound->min < -far) bound = ingot_max(b, bound, ingot_sub(b, ingot_index(b, -1), size));
    return bound;
}

/* The position of a span's lower end, which is at least `least`. */
static ingot_expr *lower_end(ingot_builder *b, ingot_expr *bound, ingot_expr *size, ingot_expr *least) {
    if (!bound) return least;
    bound = tamed(b, bound, size);
    ingot_expr *from_end = ingot_max(b, ingot_add(b, bound, size), least);
    return ingot_select(b, ingot_lt(b, bound, ingot_index(b, 0)), from_end, bound);
}

/* The position of its upper end, which is at most `most`. */
static ingot_expr *upper_end(ingot_builder *b, ingot_expr *bound, ingot_expr *size, ingot_expr *most) {
    if (!bound) return most;
    bound = tamed(b, bound, size);
    ingot_expr *from_start = ingot_min(b, bound, most);
    return ingot_select(b, ingot_lt(b, bound, ingot_index(b, 0)), ingot_add(b, bound, size), from_start);
}

static ingot_node *take_span(ingot_builder *b, ingot_node *x, int axis, const subscript *span) {
    if (!span->start && !span->stop && !span->step) return x;
    ingot_expr *size = x->shape.dims[axis];
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr *step = span->step ? span->step : ingot_index(b, 1);
    ingot_require(b, nullptr, ingot_ne(b, step, zero), "a slice's step must not be 0", 0, nullptr);
    step = ingot_clamp(b, step, ingot_index(b, -INGOT_MAX_SIZE), ingot_index(b, INGOT_MAX_SIZE));

    ingot_expr *front = lower_end(b, span->start, size, zero);
    ingot_expr *ahead = ingot_sub(b, upper_end(b, span->stop, size, size), front);
    ingot_expr *back = upper_end(b, span->start, size, ingot_plus(b, size, -1));
    ingot_expr *behind = ingot_sub(b, back, lower_end(b, span->stop, size, ingot_index(b, -1)));

    ingot_expr *forward = ingot_gt(b, step, zero);
    ingot_expr *distance = ingot_max(b, ingot_select(b, forward, ahead, behind), zero);
    ingot_expr *stride = ingot_max(b, ingot_select(b, forward, step, ingot_neg(b, step)), ingot_index(b, 1));
    ingot_expr *count = ingot_ceil_div(b, distance, stride);
    return ingot_slice_axis(b, x, axis, ingot_select(b, forward, front, back), count, step);
}

static ingot_node *take_item(ingot_builder *b, ingot_node *x, int axis, ingot_expr *position) {
    if (ingot_dim_varies(&x->shape, axis))
        ingot_fail(b, "cannot take one item from each row of a ragged dim, since a row may lack it; use a "
                      "slice, such as 0:1");
    ingot_expr *size = x->shape.dims[axis];
    ingot_expr *inside = ingot_and(b, ingot_ge(b, position, ingot_neg(b, size)), ingot_lt(b, position, size));
    ingot_require_of_data(b, nullptr, inside, "index {} is out of range for a dim of size {}",
                          INGOT_EXPRS(position, size));
    ingot_expr *from_end = ingot_lt(b, position, ingot_index(b, 0));
    return ingot_pick(b, x, axis, ingot_select(b, from_end, ingot_add(b, position, size), position));
}

static ingot_node *apply_subscripts(ingot_builder *b, ingot_node *x, int count, const subscript *subscripts) {
    int tally[ELLIPSIS + 1] = {};
    for (int k = 0; k < count; k++)
        tally[subscripts[k].kind]++;
    int skipped = x->shape.rank - tally[ITEM] - tally[SPAN];
    int rank = x->shape.rank - tally[ITEM] + tally[NEW_AXIS];
    if (tally[ELLIPSIS] > 1) ingot_fail(b, "an index may hold only one '...'");
    if (skipped < 0)
        ingot_fail(b, "%d indices are too many for %s", tally[ITEM] + tally[SPAN], ingot_tensor_text(b, x));
    if (rank > INGOT_MAX_RANK)
        ingot_fail(b, "the result would have %d dims, but a tensor has at most %d", rank, INGOT_MAX_RANK);

    int axis = 0;
    for (const subscript *s = subscripts; s < subscripts + count; s++) {
        switch (s->kind) {
        case ITEM: x = take_item(b, x, axis, s->start); break;
        case SPAN: x = take_span(b, x, axis++, s); break;
        case NEW_AXIS: x = ingot_expand_dims(b, x, axis++); break;
        case ELLIPSIS: axis += skipped; break;
        }
    }
    return x;
}

/* An integer in the key, or null for None. */
static ingot_expr *read_integer(const ingot_args *args, const ingot_value *value) {
    if (value->kind == INGOT_VALUE_NONE) return nullptr;
    if (value->kind == INGOT_VALUE_LIST ||
        (value->kind == INGOT_VALUE_TENSOR && value->tensor->shape.rank > 0))
        ingot_fail(
            args->b,
            "an index must be an integer, a slice, '...' or None, but is %s; gather takes several positions",
            ingot_value_text(args->b, value));
    return ingot_arg_index(ingot_rebind(args, "key", value), "key");
}

static subscript read_subscript(const ingot_args *args, const ingot_value *item) {
    if (item->kind == INGOT_VALUE_NONE) return (subscript){.kind = NEW_AXIS};
    if (item->kind == INGOT_VALUE_ELLIPSIS) return (subscript){.kind = ELLIPSIS};
    if (item->kind != INGOT_VALUE_SLICE) return (subscript){.kind = ITEM, .start = read_integer(args, item)};
    subscript span = {.kind = SPAN};
    span.start = read_integer(args, item->items[0]);
    span.stop = read_integer(args, item->items[1]);
    span.step = read_integer(args, item->items[2]);
    return span;
}

static ingot_node *op_getitem(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    const ingot_value *key = ingot_arg(args, "key");
    if (key->kind != INGOT_VALUE_LIST) key = ingot_list_value(b, 1, &key);
    if (key->count == 1 && key->items[0]->kind == INGOT_VALUE_TENSOR &&
        key->items[0]->tensor->dtype == INGOT_BOOL)
        return ingot_tensor_op(args, "boolean_mask", INGOT_TENSORS(x, key->items[0]->tensor));
    subscript *subscripts = INGOT_NEW(b->session, subscript, key->count);
    for (int k = 0; k < key->count; k++)
        subscripts[k] = read_subscript(args, key->items[k]);
    return apply_subscripts(b, x, key->count, subscripts);
}

static bool is_masked(const ingot_args *args, const char *mask, int k) {
    return k < 64 && ((uint64_t)ingot_arg_int(args, mask) >> k & 1);
}

static ingot_node *op_strided_slice(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input_", INGOT_ANY_DTYPE);
    ingot_exprs begin = ingot_arg_indices(args, "begin");
    ingot_expr **end = ingot_arg_counted(args, "end", begin.count);
    ingot_expr **strides =
        ingot_has_arg(args, "strides") ? ingot_arg_counted(args, "strides", begin.count) : nullptr;
    subscript *subscripts = INGOT_NEW(b->session, subscript, begin.count);
    for (int k = 0; k < begin.count; k++) {
        if (is_masked(args, "ellipsis_mask", k))
            subscripts[k].kind = ELLIPSIS;
        else if (is_masked(args, "new_axis_mask", k))
            subscripts[k].kind = NEW_AXIS;
        else if (is_masked(args, "shrink_axis_mask", k))
            subscripts[k] = (subscript){.kind = ITEM, .start = begin.items[k]};
        else
            subscripts[k] = (subscript){SPAN, is_masked(args, "begin_mask", k) ? nullptr : begin.items[k],
                                        is_masked(args, "end_mask", k) ? nullptr : end[k],
                                        strides ? strides[k] : nullptr};
    }
    return apply_subscripts(b, x, begin.count, subscripts);
}

const ingot_op ingot_subscript_ops[] = {
    {"Tensor.__getitem__", "tensor, key",
     "Indexing by integers, slices, `...` and None, or by one boolean mask.", .tensor = op_getitem,
     .aliases = "RaggedTensor.__getitem__", .ragged = true},
    {"strided_slice",
     "input_, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0, "
     "shrink_axis_mask=0",
     "Indexing, with the slices given as vectors and the other kinds of index as bit masks.",
     .tensor = op_strided_slice},
    {}};
