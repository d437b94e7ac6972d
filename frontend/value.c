/* Making values, and describing them in messages. */
#include "frontend/value.h"
#include "frontend/limits.h"
#include <string.h>

const ingot_value ingot_none = {INGOT_VALUE_NONE}, ingot_ellipsis = {INGOT_VALUE_ELLIPSIS};

static const ingot_value *keep(ingot_builder *b, ingot_value value) {
    ingot_value *kept = INGOT_NEW(b->session, ingot_value, 1);
    *kept = value;
    return kept;
}

const ingot_value *ingot_bool_value(ingot_builder *b, bool value) {
    return keep(b, (ingot_value){INGOT_VALUE_BOOL, .integer = value});
}

const ingot_value *ingot_int_value(ingot_builder *b, ingot_wide value) {
    return keep(b, (ingot_value){INGOT_VALUE_INT, .integer = value});
}

const ingot_value *ingot_float_value(ingot_builder *b, double value) {
    return keep(b, (ingot_value){INGOT_VALUE_FLOAT, .real = value});
}

const ingot_value *ingot_complex_value(ingot_builder *b, double real, double imaginary) {
    return keep(b, (ingot_value){INGOT_VALUE_COMPLEX, .real = real, .imaginary = imaginary});
}

const ingot_value *ingot_number_value(ingot_builder *b, ingot_expr *number) {
    number = ingot_store_if_deep(b, number);
    bool is_known = ingot_is_constant(number);
    if (number->type == INGOT_BOOL)
        return is_known ? ingot_bool_value(b, number->integer)
                        : keep(b, (ingot_value){INGOT_VALUE_BOOL, number});
    if (ingot_is_float(number->type))
        return is_known ? ingot_float_value(b, number->real)
                        : keep(b, (ingot_value){INGOT_VALUE_FLOAT, ingot_cast(b, INGOT_FLOAT64, number)});
    if (!is_known) return keep(b, (ingot_value){INGOT_VALUE_INT, ingot_as_size(b, number)});
    if (number->type == INGOT_UINT64) return ingot_int_value(b, (uint64_t)number->integer);
    return ingot_int_value(b, number->integer);
}

const ingot_value *ingot_text_value(ingot_builder *b, const char *text, int64_t length) {
    char *copy = INGOT_NEW(b->session, char, (size_t)length + 1);
    if (length) memcpy(copy, text, (size_t)length);
    return keep(b, (ingot_value){INGOT_VALUE_TEXT, .text = copy, .length = length});
}

const ingot_value *ingot_dtype_value(ingot_builder *b, ingot_type dtype) {
    return keep(b, (ingot_value){INGOT_VALUE_DTYPE, .dtype = dtype});
}

const ingot_value *ingot_tensor_value(ingot_builder *b, ingot_node *tensor) {
    return keep(b, (ingot_value){INGOT_VALUE_TENSOR, .tensor = tensor});
}

const ingot_value *ingot_callable_value(ingot_builder *b, const ingot_callable *callable) {
    return keep(b, (ingot_value){INGOT_VALUE_CALLABLE, .callable = callable});
}

/* Lists share their items, so a few nodes could describe a huge one: the limits bound every walk. */
static const ingot_value *keep_items(ingot_builder *b, ingot_value list, const ingot_value *const *items) {
    const ingot_value **copy = INGOT_NEW(b->session, const ingot_value *, (size_t)list.count);
    list.items = copy;
    list.depth = 1;
    list.size = list.count;
    for (int k = 0; k < list.count; k++) {
        copy[k] = items[k];
        if (items[k]->kind == INGOT_VALUE_TEXT) list.size += items[k]->length / INGOT_TEXT_BYTES_AN_ITEM;
        if (items[k]->kind != INGOT_VALUE_LIST) continue;
        list.size += items[k]->size;
        if (items[k]->depth >= list.depth) list.depth = (int16_t)(items[k]->depth + 1);
    }
    if (list.size > INGOT_MAX_LIST_SIZE)
        ingot_fail(b, "a list has at most %d items, at all depths; put large data in a weight",
                   INGOT_MAX_LIST_SIZE);
    if (list.depth > INGOT_MAX_SYNTAX_DEPTH)
        ingot_fail(b, "lists are nested more than %d deep", INGOT_MAX_SYNTAX_DEPTH);
    return keep(b, list);
}

const ingot_value *ingot_list_value(ingot_builder *b, int count, const ingot_value *const *items) {
    return keep_items(b, (ingot_value){INGOT_VALUE_LIST, .count = count}, items);
}

const ingot_value *ingot_tuple_value(ingot_builder *b, const char *const *fields, int count,
                                     const ingot_value *const *items) {
    ingot_value tuple = {INGOT_VALUE_LIST, .fields = fields, .count = count, .is_tuple = true};
    return keep_items(b, tuple, items);
}

const ingot_value *ingot_tensors_value(ingot_builder *b, const char *const *fields, int count,
                                       ingot_node *const *tensors) {
    const ingot_value **items = INGOT_NEW(b->session, const ingot_value *, (size_t)count);
    for (int k = 0; k < count; k++)
        items[k] = ingot_tensor_value(b, tensors[k]);
    return ingot_tuple_value(b, fields, count, items);
}

const ingot_value *ingot_slice_value(ingot_builder *b, const ingot_value *start, const ingot_value *stop,
                                     const ingot_value *step) {
    const ingot_value *items[] = {start, stop, step};
    return keep_items(b, (ingot_value){INGOT_VALUE_SLICE, .count = 3}, items);
}

const ingot_value *ingot_with_items(ingot_builder *b, const ingot_value *like,
                                    const ingot_value *const *items) {
    return keep_items(b, *like, items);
}

bool ingot_is_number(const ingot_value *value) {
    return value->kind >= INGOT_VALUE_BOOL && value->kind <= INGOT_VALUE_COMPLEX;
}

double ingot_real_part(const ingot_value *number) {
    return number->kind <= INGOT_VALUE_INT ? (double)number->integer : number->real;
}

double ingot_imaginary_part(const ingot_value *number) {
    return number->kind == INGOT_VALUE_COMPLEX ? number->imaginary : 0;
}

static const char *integer_text(ingot_session *session, ingot_wide integer) {
    if (integer < INT64_MIN || integer > UINT64_MAX) return ingot_format(session, "%g", (double)integer);
    if (integer < 0) return ingot_format(session, "%lld", (long long)integer);
    return ingot_format(session, "%llu", (unsigned long long)integer);
}

const char *ingot_value_text(ingot_builder *b, const ingot_value *value) {
    enum { QUOTED_BYTES = 60 };
    ingot_session *session = b->session;
    const char *formula = value->symbolic ? ingot_expr_text(b, value->symbolic) : nullptr;
    switch (value->kind) {
    case INGOT_VALUE_NONE: return "None";
    case INGOT_VALUE_BOOL:
        return formula ? ingot_format(session, "the bool %s", formula) : value->integer ? "True" : "False";
    case INGOT_VALUE_INT:
        return ingot_format(session, "the integer %s",
                            formula ? formula : integer_text(session, value->integer));
    case INGOT_VALUE_FLOAT:
        return formula ? ingot_format(session, "the float %s", formula)
                       : ingot_format(session, "the float %.9g", value->real);
    case INGOT_VALUE_COMPLEX:
        return ingot_format(session, "the complex number %.9g%+.9gj", value->real, value->imaginary);
    case INGOT_VALUE_TEXT:
        return ingot_format(session, "the text '%.*s%s'", QUOTED_BYTES, value->text,
                            value->length > QUOTED_BYTES ? "..." : "");
    case INGOT_VALUE_LIST:
        return ingot_format(session, "a %s of %d item%s", value->is_tuple ? "tuple" : "list", value->count,
                            value->count == 1 ? "" : "s");
    case INGOT_VALUE_DTYPE: return ingot_format(session, "the dtype %s", ingot_type_name(value->dtype));
    case INGOT_VALUE_SLICE: return "a slice";
    case INGOT_VALUE_ELLIPSIS: return "'...'";
    case INGOT_VALUE_TENSOR: return ingot_tensor_text(b, value->tensor);
    case INGOT_VALUE_CALLABLE: break;
    }
    return ingot_format(session, "the function '%s'", value->callable->name);
}
