/* Attributes and indexing. Those of Python's values are worked out here; a tensor's go to the op table. */
#include "frontend/evaluator/members.h"
#include "frontend/math/math.h"
#include <string.h>

/* ---- Attributes ---- */

typedef struct method {
    ingot_callable callable;
    ingot_library *library;
    const ingot_op *op; /* Null for one that only returns `self` */
    const ingot_value *self;
} method;

static const ingot_value *call_method(const ingot_callable *callable, int count,
                                      const ingot_argument *arguments) {
    const method *m = (const method *)callable;
    if (!m->op && count) ingot_fail(m->library->b, "%s() takes no arguments", callable->name);
    if (!m->op) return m->self;
    ingot_argument *all = INGOT_NEW(m->library->b->session, ingot_argument, (size_t)count + 1);
    all[0].value = m->self;
    for (int k = 0; k < count; k++)
        all[k + 1] = arguments[k];
    return ingot_apply_op(m->library, m->op, count + 1, all);
}

static const ingot_value *method_value(ingot_library *library, const char *name, const ingot_op *op,
                                       const ingot_value *self) {
    method *m = INGOT_NEW(library->b->session, method, 1);
    *m = (method){{name, call_method}, library, op, self};
    return op && op->property ? call_method(&m->callable, 0, nullptr)
                              : ingot_callable_value(library->b, &m->callable);
}

/* Whether `candidate` is the name that is wanted. If not, it may still be suggested. */
static bool is_wanted(ingot_suggestion *search, const char *candidate) {
    if (!strcmp(search->wanted, candidate)) return true;
    ingot_suggest(search, candidate);
    return false;
}

static const ingot_value *shape_value(ingot_builder *b, const ingot_shape *shape) {
    const ingot_value *dims[INGOT_MAX_AXES];
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = ingot_dim_varies(shape, axis) ? &ingot_none : ingot_number_value(b, shape->dims[axis]);
    return ingot_list_value(b, shape->rank, dims);
}

static const ingot_value *tensor_attribute(ingot_library *library, const ingot_value *x,
                                           ingot_suggestion *search) {
    ingot_builder *b = library->b;
    const ingot_shape *shape = &x->tensor->shape;
    const char *name = search->wanted, *class = shape->ragged_rank ? "RaggedTensor." : "Tensor.";
    if (is_wanted(search, "shape")) return shape_value(b, shape);
    if (is_wanted(search, "get_shape")) return method_value(library, name, nullptr, shape_value(b, shape));
    if (is_wanted(search, "dtype")) return ingot_dtype_value(b, x->tensor->dtype);
    if (is_wanted(search, "ndim")) return ingot_int_value(b, shape->rank);
    const ingot_op *op = ingot_find_op(library, ingot_format(b->session, "%s%s", class, name));
    if (op) return method_value(library, name, op, x);

    if (ingot_find_op(library, ingot_format(b->session, "RaggedTensor.%s", name)))
        ingot_fail(b, "'%s' belongs to ragged tensors, and %s is dense", name, ingot_value_text(b, x));
    if (ingot_find_op(library, name))
        ingot_fail(b, "%s has no attribute '%s'; call the op, as in %s(x, ...)", ingot_value_text(b, x), name,
                   name);
    for (int k = 0; k < library->spellings.count; k++)
        if (!strncmp(library->spellings.items[k], class, strlen(class)))
            ingot_suggest(search, library->spellings.items[k] + strlen(class));
    return nullptr;
}

/* A result's fields, and what a list has in its role as a TensorShape. */
static const ingot_value *list_attribute(ingot_library *library, const ingot_value *x,
                                         ingot_suggestion *search) {
    for (int k = 0; x->fields && k < x->count; k++)
        if (!strcmp(search->wanted, x->fields[k])) return x->items[k];
    for (int k = 0; x->fields && k < x->count; k++)
        ingot_suggest(search, x->fields[k]);
    if (x->is_tuple) return nullptr;
    if (is_wanted(search, "rank") || is_wanted(search, "ndims")) return ingot_int_value(library->b, x->count);
    return is_wanted(search, "as_list") ? method_value(library, search->wanted, nullptr, x) : nullptr;
}

static const ingot_value *dtype_limit(ingot_builder *b, ingot_type dtype, bool is_max) {
    if (dtype == INGOT_UINT64 && is_max) return ingot_int_value(b, UINT64_MAX);
    if (ingot_is_unsigned(dtype) && !is_max) return ingot_int_value(b, 0);
    if (ingot_is_integer(dtype))
        return ingot_int_value(b, is_max ? ingot_type_max(dtype) : ingot_type_min(dtype));
    if (!ingot_is_float(dtype)) return nullptr;
    double largest = ingot_largest_finite(dtype);
    return ingot_float_value(b, is_max ? largest : -largest);
}

static const ingot_value *dtype_attribute(ingot_builder *b, ingot_type dtype, ingot_suggestion *search) {
    if (is_wanted(search, "min")) return dtype_limit(b, dtype, false);
    if (is_wanted(search, "max")) return dtype_limit(b, dtype, true);
    return is_wanted(search, "real_dtype")
               ? ingot_dtype_value(b, ingot_is_complex(dtype) ? ingot_part_type(dtype) : dtype)
               : nullptr;
}

const ingot_value *ingot_attribute(ingot_library *library, const ingot_value *x, const char *name) {
    ingot_builder *b = library->b;
    ingot_suggestion search = {.wanted = name};
    const ingot_value *found = nullptr;
    if (x->kind == INGOT_VALUE_TENSOR) found = tensor_attribute(library, x, &search);
    if (x->kind == INGOT_VALUE_LIST) found = list_attribute(library, x, &search);
    if (x->kind == INGOT_VALUE_DTYPE) found = dtype_attribute(b, x->dtype, &search);
    if (found) return found;
    const char *advice = ingot_suggestion_text(b->session, &search);
    if (!search.best && x->kind == INGOT_VALUE_LIST && x->fields) {
        ingot_words fields = {(const char **)x->fields, x->count};
        advice = ingot_format(b->session, "; use %s", ingot_alternatives_text(b->session, fields));
    }
    ingot_fail(b, "%s has no attribute '%s'%s", ingot_value_text(b, x), name, advice);
}

/* ---- Indexing ---- */

static bool is_fixed_integer(const ingot_value *x) {
    return x->kind == INGOT_VALUE_INT && !x->symbolic;
}

static bool is_fixed_slice(const ingot_value *x) {
    if (x->kind != INGOT_VALUE_SLICE) return false;
    for (int k = 0; k < 3; k++)
        if (x->items[k]->kind != INGOT_VALUE_NONE && !is_fixed_integer(x->items[k])) return false;
    return true;
}

static int clamped(ingot_wide x, int low, int high) {
    return x < low ? low : x > high ? high : (int)x;
}

/* A slice's start or stop as a position, which is -1 before the first item when the step is negative. */
static int slice_end(const ingot_value *end, int count, int step, bool is_start) {
    int low = step < 0 ? -1 : 0, high = low + count;
    if (end->kind == INGOT_VALUE_NONE) return is_start == (step > 0) ? low : high;
    return clamped(end->integer < 0 ? end->integer + count : end->integer, low, high);
}

static const ingot_value *slice_list(ingot_builder *b, const ingot_value *list,
                                     const ingot_value *const *slice) {
    int step = slice[2]->kind == INGOT_VALUE_NONE
                   ? 1
                   : clamped(slice[2]->integer, -list->count - 1, list->count + 1);
    if (!step) ingot_fail(b, "a slice's step must not be 0");
    int at = slice_end(slice[0], list->count, step, true),
        stop = slice_end(slice[1], list->count, step, false);
    INGOT_LIST(const ingot_value *) items = {};
    for (; step > 0 ? at < stop : at > stop; at += step)
        INGOT_PUSH(b->session, items, list->items[at]);
    return list->is_tuple ? ingot_tuple_value(b, nullptr, items.count, items.items)
                          : ingot_list_value(b, items.count, items.items);
}

static const ingot_value *list_item(ingot_builder *b, const ingot_value *list, const ingot_value *key) {
    if (key->integer < -list->count || key->integer >= list->count)
        ingot_fail(b, "%s is out of range as an index of %s", ingot_value_text(b, key),
                   ingot_value_text(b, list));
    return list->items[key->integer < 0 ? key->integer + list->count : key->integer];
}

const ingot_value *ingot_subscript(ingot_library *library, const ingot_value *x, const ingot_value *key) {
    ingot_builder *b = library->b;
    if (x->kind == INGOT_VALUE_LIST && is_fixed_integer(key)) return list_item(b, x, key);
    if (x->kind == INGOT_VALUE_LIST && is_fixed_slice(key)) return slice_list(b, x, key->items);
    /* Under any other key a list is the tensor that it converts to. */
    if (x->kind != INGOT_VALUE_LIST && x->kind != INGOT_VALUE_TENSOR)
        ingot_fail(b, "%s cannot be indexed", ingot_value_text(b, x));
    if (key->kind != INGOT_VALUE_LIST || !key->is_tuple) key = ingot_tuple_value(b, nullptr, 1, &key);
    return ingot_apply_op(library, ingot_find_op(library, "Tensor.__getitem__"), 2,
                          (ingot_argument[]){{.value = x}, {.value = key}});
}
