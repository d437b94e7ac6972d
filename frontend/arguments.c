/* The readers that turn an op's arguments into tensors, constants and sizes. */
#include "frontend/limits.h"
#include "frontend/names.h"
#include "frontend/op.h"
#include <assert.h>
#include <string.h>

static int position_of(const ingot_args *args, const char *name) {
    int k = 0;
    while (k < args->count && strcmp(args->items[k].name, name) != 0)
        k++;
    assert(k < args->count); /* else the op reads what its signature lacks */
    return k;
}

const ingot_value *ingot_arg(const ingot_args *args, const char *name) {
    return args->items[position_of(args, name)].value;
}

bool ingot_has_arg(const ingot_args *args, const char *name) {
    return ingot_arg(args, name)->kind != INGOT_VALUE_NONE;
}

const ingot_args *ingot_rebind(const ingot_args *args, const char *name, const ingot_value *value) {
    ingot_argument *items = INGOT_NEW(args->b->session, ingot_argument, (size_t)args->count);
    memcpy(items, args->items, (size_t)args->count * sizeof *items);
    items[position_of(args, name)].value = value;
    ingot_args *changed = INGOT_NEW(args->b->session, ingot_args, 1);
    *changed = *args;
    changed->items = items;
    return changed;
}

[[noreturn]] void ingot_fail_arg(const ingot_args *args, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = ingot_vformat(args->b->session, format, arguments);
    va_end(arguments);
    ingot_fail_at(args->b->session, args->items[position_of(args, name)].at, "%s: '%s' %s", args->op->path,
                  name, message);
}

[[noreturn]] static void expected(const ingot_args *args, const char *name, const char *what,
                                  const ingot_value *found) {
    ingot_fail_arg(args, name, "must be %s, not %s", what, ingot_value_text(args->b, found));
}

const ingot_value *ingot_arg_list(const ingot_args *args, const char *name) {
    const ingot_value *list = ingot_arg(args, name);
    if (list->kind != INGOT_VALUE_LIST) expected(args, name, "a list", list);
    return list;
}

/* "a float, int32 or int64" */
static const char *dtypes_text(ingot_session *session, ingot_dtypes dtypes) {
    static const struct {
        ingot_dtypes dtypes;
        const char *name;
    } groups[] = {{INGOT_NUMBERS, "a number"},        {INGOT_INTEGERS, "an integer"},
                  {INGOT_SIGNED, "a signed integer"}, {INGOT_UNSIGNED, "an unsigned integer"},
                  {INGOT_FLOATS, "a float"},          {INGOT_COMPLEXES, "a complex number"}};
    ingot_words words = {};
    for (size_t k = 0; k < INGOT_COUNT_OF(groups); k++) {
        if (groups[k].dtypes & ~dtypes) continue;
        INGOT_PUSH(session, words, groups[k].name);
        dtypes &= ~groups[k].dtypes;
    }
    for (ingot_type dtype = 0; dtype < INGOT_DTYPE_COUNT; dtype++)
        if (dtypes & INGOT_ONLY(dtype)) INGOT_PUSH(session, words, ingot_type_name(dtype));
    return ingot_alternatives_text(session, words);
}

/* ---- Tensors ---- */

static bool allows(ingot_dtypes allowed, ingot_type dtype) {
    return dtype != INGOT_NO_DTYPE && (allowed & INGOT_ONLY(dtype));
}

/* The dtype that `value`, which is argument `name` or a list of several arguments, takes by itself. */
static ingot_type own_dtype(const ingot_args *args, const char *name, const ingot_value *value,
                            ingot_dtypes allowed) {
    ingot_type dtype = ingot_natural_dtype(value);
    if (dtype == INGOT_NO_DTYPE) {
        if (allows(allowed, INGOT_FLOAT32)) return INGOT_FLOAT32;
        return allows(allowed, INGOT_INT32) ? INGOT_INT32 : __builtin_ctz(allowed);
    }
    if (!allows(allowed, dtype))
        ingot_fail_arg(args, name, "must have the dtype of %s, not %s",
                       dtypes_text(args->b->session, allowed), ingot_type_name(dtype));
    return dtype;
}

/* `value` is argument `name`, or one of its items. */
static void require_convertible(const ingot_args *args, const char *name, const ingot_value *value,
                                ingot_type dtype) {
    const char *fault = ingot_conversion_fault(args->b, value, dtype);
    if (fault) ingot_fail_arg(args, name, "does not fit: %s", fault);
}

ingot_node *ingot_arg_typed(const ingot_args *args, const char *name, ingot_type dtype) {
    const ingot_value *value = ingot_arg(args, name);
    require_convertible(args, name, value, dtype);
    return ingot_to_tensor(args->b, value, dtype);
}

ingot_node *ingot_arg_tensor(const ingot_args *args, const char *name, ingot_dtypes allowed) {
    return ingot_arg_typed(args, name, own_dtype(args, name, ingot_arg(args, name), allowed));
}

ingot_node *ingot_require_rank(const ingot_args *args, const char *name, ingot_node *x, int low, int high) {
    if (x->shape.rank >= low && x->shape.rank <= high) return x;
    bool too_low = x->shape.rank < low;
    const char *leeway = too_low ? " or more" : " or less";
    ingot_fail_arg(args, name, "must have rank %d%s, but is %s", too_low ? low : high,
                   low == high ? "" : leeway, ingot_tensor_text(args->b, x));
}

ingot_node *ingot_arg_ranked(const ingot_args *args, const char *name, ingot_dtypes allowed, int low,
                             int high) {
    return ingot_require_rank(args, name, ingot_arg_tensor(args, name, allowed), low, high);
}

ingot_node *ingot_arg_hinted(const ingot_args *args, const char *name, ingot_dtypes allowed,
                             ingot_type hint) {
    const ingot_value *value = ingot_arg(args, name);
    if (allows(allowed, hint) && !ingot_conversion_fault(args->b, value, hint))
        return ingot_to_tensor(args->b, value, hint);
    return ingot_arg_tensor(args, name, allowed);
}

void ingot_arg_operands(const ingot_args *args, const char *names, ingot_dtypes allowed,
                        ingot_node **out_operands) {
    ingot_words words = ingot_split_words(args->b->session, names);
    const ingot_value **values = INGOT_NEW(args->b->session, const ingot_value *, (size_t)words.count);
    const char *decider = words.items[0]; /* the first that holds a tensor */
    for (int k = words.count - 1; k >= 0; k--) {
        values[k] = ingot_arg(args, words.items[k]);
        if (ingot_tensor_dtype(values[k]) != INGOT_NO_DTYPE) decider = words.items[k];
    }
    ingot_value all = {INGOT_VALUE_LIST, .items = values, .count = words.count};
    ingot_type dtype = own_dtype(args, decider, &all, allowed);
    for (int k = 0; k < words.count; k++) {
        if (values[k]->kind == INGOT_VALUE_TENSOR && values[k]->tensor->dtype != dtype)
            ingot_fail_arg(args, words.items[k], "is %s, but '%s' is %s; cast one to the other's dtype",
                           ingot_value_text(args->b, values[k]), decider,
                           ingot_value_text(args->b, ingot_arg(args, decider)));
        out_operands[k] = ingot_arg_typed(args, words.items[k], dtype);
    }
}

ingot_nodes ingot_arg_tensors(const ingot_args *args, const char *name, ingot_dtypes allowed) {
    const ingot_value *list = ingot_arg(args, name);
    if (list->kind != INGOT_VALUE_LIST) list = ingot_list_value(args->b, 1, &list);
    if (!list->count) ingot_fail_arg(args, name, "must hold at least one tensor");
    if (list->count > INGOT_MAX_PARTS)
        ingot_fail_arg(args, name, "must hold at most %d tensors", INGOT_MAX_PARTS);
    ingot_type dtype = own_dtype(args, name, list, allowed);
    ingot_nodes tensors = {};
    for (int k = 0; k < list->count; k++) {
        require_convertible(args, name, list->items[k], dtype);
        INGOT_PUSH(args->b->session, tensors, ingot_to_tensor(args->b, list->items[k], dtype));
    }
    return tensors;
}

ingot_nodes ingot_arg_parts(const ingot_args *args, const char *name) {
    ingot_nodes parts = ingot_arg_tensors(args, name, INGOT_ANY_DTYPE);
    for (int k = 1; k < parts.count; k++)
        if (parts.items[k]->shape.rank != parts.items[0]->shape.rank)
            ingot_fail_arg(args, name, "must have one rank, but holds %s and %s",
                           ingot_tensor_text(args->b, parts.items[0]),
                           ingot_tensor_text(args->b, parts.items[k]));
    return parts;
}

/* ---- Perhaps known only at run time ---- */

static bool is_scalar_of(const ingot_value *value, ingot_dtypes dtypes) {
    return value->kind == INGOT_VALUE_TENSOR && !value->tensor->shape.rank &&
           allows(dtypes, value->tensor->dtype);
}

ingot_expr *ingot_arg_scalar(const ingot_args *args, const char *name, ingot_type dtype) {
    ingot_node *scalar = ingot_arg_typed(args, name, dtype);
    if (scalar->shape.rank) expected(args, name, "a scalar", ingot_arg(args, name));
    return ingot_load(args->b, scalar, nullptr);
}

static ingot_expr *as_index(ingot_builder *b, ingot_expr *integer) {
    if (integer->type == INGOT_UINT64) /* or a huge one would count from the end */
        integer = ingot_min(b, integer, ingot_int(b, INGOT_UINT64, INT64_MAX));
    return ingot_as_size(b, integer);
}

/* `value` is argument `name`, or one of its items. */
static ingot_expr *index_of(const ingot_args *args, const char *name, const ingot_value *value,
                            const char *what) {
    if (is_scalar_of(value, INGOT_INTEGERS))
        return as_index(args->b, ingot_load(args->b, value->tensor, nullptr));
    if (value->kind != INGOT_VALUE_INT) expected(args, name, what, value);
    if (value->symbolic) return value->symbolic;
    require_convertible(args, name, value, INGOT_INT64);
    return ingot_index(args->b, (int64_t)value->integer);
}

ingot_expr *ingot_arg_index(const ingot_args *args, const char *name) {
    return index_of(args, name, ingot_arg(args, name), "an integer");
}

/* "zeros: 'shape'" */
static const char *role_text(const ingot_args *args, const char *before, const char *name) {
    return ingot_format(args->b->session, "%s: %s'%s'", args->op->path, before, name);
}

ingot_expr *ingot_arg_size(const ingot_args *args, const char *name) {
    return ingot_require_size(args->b, nullptr, ingot_arg_index(args, name), role_text(args, "", name));
}

ingot_exprs ingot_arg_indices(const ingot_args *args, const char *name) {
    enum { MAX_LENGTH = 65536 }; /* each element becomes an expression of its own */
    static const char what[] = "an integer or a vector of integers";
    ingot_builder *b = args->b;
    const ingot_value *value = ingot_arg(args, name);
    ingot_exprs indices = {};
    if (value->kind == INGOT_VALUE_LIST) {
        for (int k = 0; k < value->count; k++)
            INGOT_PUSH(b->session, indices, index_of(args, name, value->items[k], "made of integers"));
    } else if (value->kind == INGOT_VALUE_TENSOR && value->tensor->shape.rank == 1) {
        int64_t length = ingot_fixed_count(&value->tensor->shape, 0, 1);
        if (length && !ingot_is_integer(value->tensor->dtype)) expected(args, name, what, value);
        if (length < 0) expected(args, name, "of a length that is known at compile time", value);
        if (length > MAX_LENGTH) ingot_fail_arg(args, name, "must have at most %d elements", MAX_LENGTH);
        for (int k = 0; k < length; k++) {
            ingot_expr *at = ingot_index(b, k);
            INGOT_PUSH(b->session, indices, as_index(b, ingot_load(b, value->tensor, &at)));
        }
    } else {
        INGOT_PUSH(b->session, indices, index_of(args, name, value, what));
    }
    return indices;
}

ingot_shape ingot_arg_shape(const ingot_args *args, const char *name) {
    ingot_exprs sizes = ingot_arg_indices(args, name);
    if (sizes.count > INGOT_MAX_RANK)
        ingot_fail_arg(args, name, "has rank %d, which is above the limit of %d", sizes.count,
                       INGOT_MAX_RANK);
    const char *role = role_text(args, "a dim of ", name);
    ingot_shape shape = {};
    for (int k = 0; k < sizes.count; k++)
        ingot_add_axis(args->b, &shape, ingot_require_size(args->b, nullptr, sizes.items[k], role));
    ingot_require_addressable(args->b, &shape);
    return shape;
}

/* ---- Known at compile time ---- */

static const ingot_expr *known(const ingot_args *args, const char *name, const ingot_expr *scalar) {
    if (!ingot_is_constant(scalar)) ingot_fail_arg(args, name, "must be known at compile time");
    return scalar;
}

bool ingot_arg_bool(const ingot_args *args, const char *name) {
    const ingot_value *value = ingot_arg(args, name);
    if (value->kind == INGOT_VALUE_NONE) return false;
    if (value->kind == INGOT_VALUE_INT) return ingot_arg_int(args, name) != 0;
    if (value->kind == INGOT_VALUE_LIST || ingot_conversion_fault(args->b, value, INGOT_BOOL))
        expected(args, name, "True or False", value);
    return known(args, name, ingot_arg_scalar(args, name, INGOT_BOOL))->integer;
}

int64_t ingot_arg_int(const ingot_args *args, const char *name) {
    return known(args, name, ingot_arg_index(args, name))->integer;
}

double ingot_arg_float(const ingot_args *args, const char *name) {
    const ingot_value *value = ingot_arg(args, name);
    bool is_tensor = is_scalar_of(value, INGOT_REALS);
    if (!is_tensor && value->kind != INGOT_VALUE_INT && value->kind != INGOT_VALUE_FLOAT)
        expected(args, name, "a number", value);
    ingot_expr *number = ingot_arg_scalar(args, name, is_tensor ? value->tensor->dtype : INGOT_FLOAT64);
    return known(args, name, ingot_cast(args->b, INGOT_FLOAT64, number))->real;
}

ingot_string ingot_arg_text(const ingot_args *args, const char *name) {
    const ingot_value *value = ingot_arg(args, name);
    if (is_scalar_of(value, INGOT_STRINGS)) {
        if (value->tensor->primitive != INGOT_CONSTANT || !value->tensor->data)
            ingot_fail_arg(args, name, "must be known at compile time");
        const ingot_string *text = value->tensor->data;
        value = ingot_text_value(args->b, text->bytes, text->length);
    }
    if (value->kind != INGOT_VALUE_TEXT) expected(args, name, "text", value);
    return (ingot_string){value->text, value->length};
}

int ingot_arg_choice(const ingot_args *args, const char *name, const char *choices) {
    ingot_string text = ingot_arg_text(args, name);
    ingot_words words = ingot_split_words(args->b->session, choices);
    for (int k = 0; k < words.count; k++)
        if ((size_t)text.length == strlen(words.items[k]) && !strcmp(text.bytes, words.items[k])) return k;
    ingot_fail_arg(args, name, "must be %s, not '%s'", ingot_alternatives_text(args->b->session, words),
                   text.bytes);
}

ingot_type ingot_arg_dtype(const ingot_args *args, const char *name, ingot_dtypes allowed) {
    const ingot_value *value = ingot_arg(args, name);
    ingot_type dtype = value->kind == INGOT_VALUE_DTYPE ? value->dtype : INGOT_NO_DTYPE;
    if (value->kind == INGOT_VALUE_TEXT) dtype = ingot_find_dtype(value->text);
    if (dtype == INGOT_NO_DTYPE) expected(args, name, "a dtype", value);
    if (!allows(allowed, dtype))
        ingot_fail_arg(args, name, "must be %s, not %s", dtypes_text(args->b->session, allowed),
                       ingot_type_name(dtype));
    return dtype;
}

ingot_type ingot_arg_dtype_or(const ingot_args *args, const char *name, ingot_dtypes allowed,
                              ingot_type otherwise) {
    return ingot_has_arg(args, name) ? ingot_arg_dtype(args, name, allowed) : otherwise;
}

ingot_ints ingot_arg_ints(const ingot_args *args, const char *name) {
    ingot_exprs indices = ingot_arg_indices(args, name);
    ingot_ints integers = {};
    for (int k = 0; k < indices.count; k++)
        INGOT_PUSH(args->b->session, integers, known(args, name, indices.items[k])->integer);
    return integers;
}

static int axis_in_range(const ingot_args *args, const char *name, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        ingot_fail_arg(args, name, "is %lld, which is out of range for rank %d", (long long)axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int ingot_arg_axis(const ingot_args *args, const char *name, int rank) {
    return axis_in_range(args, name, ingot_arg_int(args, name), rank);
}

int ingot_arg_axis_or(const ingot_args *args, const char *name, int rank, int otherwise) {
    return ingot_has_arg(args, name) ? ingot_arg_axis(args, name, rank) : otherwise;
}

ingot_ints ingot_arg_axis_list(const ingot_args *args, const char *name, int rank) {
    ingot_ints axes = ingot_arg_ints(args, name);
    ingot_axis_set seen = 0;
    for (int k = 0; k < axes.count; k++) {
        int axis = axis_in_range(args, name, axes.items[k], rank);
        if (seen & INGOT_AXIS(axis)) ingot_fail_arg(args, name, "names axis %d twice", axis);
        seen |= INGOT_AXIS(axis);
        axes.items[k] = axis;
    }
    return axes;
}

ingot_axis_set ingot_arg_axes(const ingot_args *args, const char *name, int rank) {
    if (!ingot_has_arg(args, name)) return INGOT_AXES_BETWEEN(0, rank);
    ingot_ints listed = ingot_arg_axis_list(args, name, rank);
    ingot_axis_set axes = 0;
    for (int k = 0; k < listed.count; k++)
        axes |= INGOT_AXIS(listed.items[k]);
    return axes;
}
