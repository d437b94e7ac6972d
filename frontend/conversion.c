/* Python values to tensors, by the rules of tf.convert_to_tensor. */
#include "frontend/limits.h"
#include "frontend/ops/array.h"
#include "frontend/value.h"
#include <string.h>

/* ---- Dtypes ---- */

ingot_type ingot_tensor_dtype(const ingot_value *value) {
    ingot_type dtype = value->kind == INGOT_VALUE_TENSOR ? value->tensor->dtype : INGOT_NO_DTYPE;
    for (int k = 0; value->kind == INGOT_VALUE_LIST && dtype == INGOT_NO_DTYPE && k < value->count; k++)
        dtype = ingot_tensor_dtype(value->items[k]);
    return dtype;
}

static bool is_between(ingot_wide integer, ingot_wide low, ingot_wide high) {
    return integer >= low && integer <= high;
}

/* A list takes the last of these that one of its items needs. */
enum { NOTHING, BOOLS, SMALL_INTS, INTS, HUGE_INTS, FLOATS, COMPLEXES, TEXTS };

static int widest_need(const ingot_value *value) {
    switch (value->kind) {
    case INGOT_VALUE_BOOL: return BOOLS;
    case INGOT_VALUE_INT:
        if (value->symbolic || is_between(value->integer, INT32_MIN, INT32_MAX)) return SMALL_INTS;
        return value->integer <= INT64_MAX ? INTS : HUGE_INTS;
    case INGOT_VALUE_FLOAT: return FLOATS;
    case INGOT_VALUE_COMPLEX: return COMPLEXES;
    case INGOT_VALUE_TEXT: return TEXTS;
    default: break;
    }
    int widest = NOTHING;
    for (int k = 0; value->kind == INGOT_VALUE_LIST && k < value->count; k++) {
        int need = widest_need(value->items[k]);
        if (need > widest) widest = need;
    }
    return widest;
}

ingot_type ingot_natural_dtype(const ingot_value *value) {
    static const ingot_type dtypes[] = {INGOT_NO_DTYPE, INGOT_BOOL,    INGOT_INT32,      INGOT_INT64,
                                        INGOT_UINT64,   INGOT_FLOAT32, INGOT_COMPLEX128, INGOT_STRING};
    ingot_type dtype = ingot_tensor_dtype(value);
    return dtype == INGOT_NO_DTYPE ? dtypes[widest_need(value)] : dtype;
}

/* ---- Whether a value converts ---- */

typedef struct layout {
    int rank;
    int64_t dims[INGOT_MAX_AXES]; /* -1 if known only at run time */
    bool is_constant;             /* it holds no tensor, and no number made of dims */
} layout;

/* As in TensorFlow, a 64-bit integer wraps into a narrower dtype: `x & 0xffffffff` works on int32. */
static bool holds(ingot_type dtype, const ingot_value *value) {
    bool is_inexact = ingot_is_float(ingot_part_type(dtype));
    switch (value->kind) {
    case INGOT_VALUE_BOOL: return dtype != INGOT_STRING;
    case INGOT_VALUE_INT:
        if (!ingot_is_integer(dtype) || value->symbolic) return is_inexact || ingot_is_integer(dtype);
        return is_between(value->integer, INT64_MIN, dtype == INGOT_UINT64 ? UINT64_MAX : INT64_MAX);
    case INGOT_VALUE_FLOAT: return is_inexact;
    case INGOT_VALUE_COMPLEX: return ingot_is_complex(dtype);
    case INGOT_VALUE_TEXT: return dtype == INGOT_STRING;
    case INGOT_VALUE_TENSOR: return dtype == value->tensor->dtype;
    default: return false;
    }
}

static const char *measure_item(ingot_builder *b, const ingot_value *value, ingot_type dtype, layout *out) {
    if (!holds(dtype, value)) {
        bool has_dtype = ingot_natural_dtype(value) != INGOT_NO_DTYPE;
        return ingot_format(b->session, "cannot convert %s to %s%s", ingot_value_text(b, value),
                            has_dtype ? ingot_type_name(dtype) : "a tensor",
                            value->kind == INGOT_VALUE_TENSOR ? " without a cast" : "");
    }
    *out = (layout){.is_constant = !value->symbolic && value->kind != INGOT_VALUE_TENSOR};
    for (; value->kind == INGOT_VALUE_TENSOR && out->rank < value->tensor->shape.rank; out->rank++)
        out->dims[out->rank] = ingot_fixed_count(&value->tensor->shape, out->rank, out->rank + 1);
    return nullptr;
}

/* Merges the layout of a list's next item into that of the items before it; false if they differ. */
static bool merge_layout(layout *all, const layout *next) {
    all->is_constant &= next->is_constant;
    for (int axis = 0; axis < all->rank && axis < next->rank; axis++) {
        if (all->dims[axis] < 0) all->dims[axis] = next->dims[axis];
        if (next->dims[axis] >= 0 && next->dims[axis] != all->dims[axis]) return false;
    }
    return all->rank == next->rank;
}

/* Returns what stops the conversion, or else null with the layout of its result. */
static const char *measure(ingot_builder *b, const ingot_value *value, ingot_type dtype, layout *out) {
    if (value->kind != INGOT_VALUE_LIST) return measure_item(b, value, dtype, out);
    layout all = {.is_constant = true}, next;
    for (int k = 0; k < value->count; k++) {
        const ingot_value *item = value->items[k];
        if (item->kind == INGOT_VALUE_TENSOR && item->tensor->shape.ragged_rank)
            return "a list of ragged tensors is not a tensor; use ragged.stack";
        const char *fault = measure(b, item, dtype, k ? &next : &all);
        if (fault) return fault;
        if (k && !merge_layout(&all, &next))
            return ingot_format(b->session,
                                "a list must be rectangular to make a tensor, but item %d, %s, differs in "
                                "shape from those before it; ragged.constant takes rows of any length",
                                k, ingot_value_text(b, item));
    }
    if (all.rank >= INGOT_MAX_RANK)
        return ingot_format(b->session, "the list's rank is above the limit of %d", INGOT_MAX_RANK);
    *out = (layout){all.rank + 1, {value->count}, all.is_constant};
    memcpy(out->dims + 1, all.dims, (size_t)all.rank * sizeof all.dims[0]);
    return nullptr;
}

const char *ingot_conversion_fault(ingot_builder *b, const ingot_value *value, ingot_type dtype) {
    return measure(b, value, dtype, &(layout){});
}

static layout require_layout(ingot_builder *b, const ingot_value *value, ingot_type dtype) {
    layout result;
    const char *fault = measure(b, value, dtype, &result);
    if (fault) ingot_fail(b, "%s", fault);
    return result;
}

/* ---- Converting ---- */

/* A size does not wrap, since TensorFlow would have made a large one an int64. */
static ingot_expr *convert_symbolic(ingot_builder *b, ingot_expr *number, ingot_type dtype) {
    if (number->type == INGOT_INDEX && ingot_is_integer(dtype)) {
        int64_t low = dtype == INGOT_UINT64 ? 0 : ingot_type_min(dtype), high = ingot_type_max(dtype);
        ingot_expr *fits = ingot_bool(b, true);
        if (number->min < low) fits = ingot_ge(b, number, ingot_index(b, low));
        if (number->max > high) fits = ingot_and(b, fits, ingot_le(b, number, ingot_index(b, high)));
        ingot_require(b, nullptr, fits,
                      ingot_format(b->session, "cannot convert the integer {} to %s", ingot_type_name(dtype)),
                      INGOT_EXPRS(number));
    }
    return ingot_cast(b, dtype, number);
}

ingot_expr *ingot_to_scalar(ingot_builder *b, const ingot_value *value, ingot_type dtype) {
    if (require_layout(b, value, dtype).rank)
        ingot_fail(b, "expected a scalar, but found %s", ingot_value_text(b, value));
    if (value->kind == INGOT_VALUE_TENSOR) return ingot_load(b, value->tensor, nullptr);
    if (value->kind == INGOT_VALUE_TEXT) return ingot_text(b, value->text, value->length);
    if (value->symbolic) return convert_symbolic(b, value->symbolic, dtype);
    ingot_type part = ingot_part_type(dtype);
    if (!ingot_is_float(part)) return ingot_int(b, dtype, (int64_t)value->integer);
    ingot_expr *real = ingot_real(b, part, ingot_real_part(value));
    return part == dtype ? real
                         : ingot_pair(b, dtype, real, ingot_real(b, part, ingot_imaginary_part(value)));
}

static char *store_bits(char *to, ingot_type type, uint64_t bits) {
    memcpy(to, &bits, (size_t)ingot_type_bytes(type)); /* little-endian, as every target is */
    return to + ingot_type_bytes(type);
}

static char *store_real(char *to, ingot_type type, double real) {
    return store_bits(to, type, ingot_float_bits(type, ingot_round_to(type, real)));
}

/* Lays a constant out as the runtime has it, and returns its end. */
static char *store(char *to, const ingot_value *value, ingot_type dtype) {
    if (value->kind == INGOT_VALUE_LIST) {
        for (int k = 0; k < value->count; k++)
            to = store(to, value->items[k], dtype);
        return to;
    }
    if (dtype == INGOT_STRING) {
        memcpy(to, &(ingot_string){value->text, value->length}, sizeof(ingot_string));
        return to + sizeof(ingot_string);
    }
    ingot_type part = ingot_part_type(dtype);
    if (!ingot_is_float(part)) return store_bits(to, dtype, (uint64_t)value->integer);
    to = store_real(to, part, ingot_real_part(value));
    return part == dtype ? to : store_real(to, part, ingot_imaginary_part(value));
}

/* A list that holds tensors or dims. */
static ingot_node *pack(ingot_builder *b, const ingot_value *list, ingot_type dtype, int rank) {
    if (list->count > INGOT_MAX_PARTS)
        ingot_fail(b, "a tensor is packed from at most %d tensors or dims", INGOT_MAX_PARTS);
    if (rank == 1) {
        ingot_expr **elements = INGOT_NEW(b->session, ingot_expr *, (size_t)list->count);
        for (int k = 0; k < list->count; k++)
            elements[k] = ingot_to_scalar(b, list->items[k], dtype);
        return ingot_vector(b, dtype, list->count, elements);
    }
    ingot_node **parts = INGOT_NEW(b->session, ingot_node *, (size_t)list->count);
    for (int k = 0; k < list->count; k++)
        parts[k] = ingot_to_tensor(b, list->items[k], dtype);
    return ingot_stack(b, list->count, parts, 0);
}

ingot_node *ingot_to_tensor(ingot_builder *b, const ingot_value *value, ingot_type dtype) {
    if (dtype == INGOT_NO_DTYPE) dtype = ingot_natural_dtype(value);
    if (dtype == INGOT_NO_DTYPE) dtype = INGOT_FLOAT32;
    layout result = require_layout(b, value, dtype);
    if (value->kind == INGOT_VALUE_TENSOR) return value->tensor;
    if (ingot_is_number(value)) return ingot_scalar(b, ingot_to_scalar(b, value, dtype));
    if (!result.is_constant) return pack(b, value, dtype, result.rank);
    size_t count = 1;
    for (int axis = 0; axis < result.rank; axis++)
        count *= (size_t)result.dims[axis];
    char *data = ingot_allocate(b->session, count, (size_t)ingot_type_bytes(dtype));
    store(data, value, dtype);
    return ingot_constant(b, dtype, result.rank, result.dims, data);
}
