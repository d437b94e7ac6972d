/* Sends each operator to an op if it has a tensor, and otherwise gives it Python's meaning. */
#include "frontend/evaluator/operate.h"
#include "frontend/evaluator/numbers.h"
#include "frontend/limits.h"
#include <string.h>

ingot_expr *ingot_truth(ingot_builder *b, const ingot_value *value) {
    if (value->symbolic) return ingot_cast(b, INGOT_BOOL, value->symbolic);
    switch (value->kind) {
    case INGOT_VALUE_NONE: return ingot_bool(b, false);
    case INGOT_VALUE_BOOL:
    case INGOT_VALUE_INT: return ingot_bool(b, value->integer != 0);
    case INGOT_VALUE_FLOAT: return ingot_bool(b, value->real != 0);
    case INGOT_VALUE_COMPLEX: return ingot_bool(b, value->real != 0 || value->imaginary != 0);
    case INGOT_VALUE_TEXT: return ingot_bool(b, value->length != 0);
    case INGOT_VALUE_LIST: return ingot_bool(b, value->count != 0);
    case INGOT_VALUE_TENSOR:
        if (value->tensor->shape.rank || value->tensor->dtype != INGOT_BOOL)
            ingot_fail(b,
                       "'and', 'or', 'not' and chained comparisons need one bool, not %s; between tensors "
                       "use &, | and ~, as in (0 < x) & (x < 5)",
                       ingot_value_text(b, value));
        return ingot_load(b, value->tensor, nullptr);
    default: return ingot_bool(b, true);
    }
}

static const ingot_value *on_one_number(ingot_builder *b, ingot_operator op, const ingot_value *x) {
    if (op == INGOT_OPERATOR_INVERT) /* Python deprecates ~True, which is -2 */
        return x->kind == INGOT_VALUE_INT
                   ? ingot_calculate(b, INGOT_OPERATOR_SUBTRACT, ingot_int_value(b, -1), x)
                   : nullptr;
    int sign = op == INGOT_OPERATOR_MINUS ? -1 : 1;
    if (x->kind == INGOT_VALUE_COMPLEX) return ingot_complex_value(b, sign * x->real, sign * x->imaginary);
    if (x->kind == INGOT_VALUE_FLOAT && !x->symbolic)
        return ingot_float_value(b, sign < 0 ? -x->real : x->real);
    return ingot_calculate(b, INGOT_OPERATOR_MULTIPLY, x, ingot_int_value(b, sign));
}

/* ---- Lists and text ---- */

static bool is_sequence(const ingot_value *x) {
    return x->kind == INGOT_VALUE_LIST || x->kind == INGOT_VALUE_TEXT;
}

static int64_t length_of(const ingot_value *sequence) {
    return sequence->kind == INGOT_VALUE_TEXT ? sequence->length : sequence->count;
}

/* The first `length` items of x, y, x, y, ... */
static const ingot_value *join(ingot_builder *b, const ingot_value *x, const ingot_value *y,
                               ingot_wide length) {
    if (length > INGOT_MAX_LIST_SIZE)
        ingot_fail(b, "a list or text that an operator makes holds at most %d items", INGOT_MAX_LIST_SIZE);
    bool is_text = x->kind == INGOT_VALUE_TEXT;
    size_t item_bytes = is_text ? 1 : sizeof(const ingot_value *);
    void *items = ingot_allocate(b->session, (size_t)length + 1, item_bytes);
    for (int64_t done = 0, turn = 0; done < length; turn++) {
        const ingot_value *part = turn % 2 ? y : x;
        if (length_of(part))
            memcpy((char *)items + (size_t)done * item_bytes,
                   is_text ? (const void *)part->text : (const void *)part->items,
                   (size_t)length_of(part) * item_bytes);
        done += length_of(part);
    }
    if (is_text) return ingot_text_value(b, items, (int64_t)length);
    return x->is_tuple ? ingot_tuple_value(b, nullptr, (int)length, items)
                       : ingot_list_value(b, (int)length, items);
}

static const ingot_value *repeat(ingot_builder *b, const ingot_value *sequence, const ingot_value *times) {
    if (times->kind != INGOT_VALUE_INT || times->symbolic) return nullptr;
    ingot_wide count = times->integer < 0 ? 0 : times->integer > INT32_MAX ? INT32_MAX : times->integer;
    return join(b, sequence, sequence, count * length_of(sequence));
}

/* x == y, or null if that would compare tensors. */
static ingot_expr *equal(ingot_builder *b, const ingot_value *x, const ingot_value *y) {
    if (x->kind == INGOT_VALUE_TENSOR || y->kind == INGOT_VALUE_TENSOR) return nullptr;
    if (ingot_is_number(x) && ingot_is_number(y)) {
        const ingot_value *same = ingot_calculate(b, INGOT_OPERATOR_EQ, x, y);
        return same ? ingot_truth(b, same) : nullptr;
    }
    if (x->kind != y->kind || (is_sequence(x) && length_of(x) != length_of(y))) return ingot_bool(b, false);
    if (x->kind == INGOT_VALUE_TEXT) return ingot_bool(b, !memcmp(x->text, y->text, (size_t)x->length));
    if (x->kind == INGOT_VALUE_DTYPE) return ingot_bool(b, x->dtype == y->dtype);
    if (x->kind != INGOT_VALUE_LIST) return ingot_bool(b, x == y);
    ingot_expr *all = ingot_bool(b, true);
    for (int k = 0; all && k < x->count; k++) {
        ingot_expr *same = equal(b, x->items[k], y->items[k]);
        all = same ? ingot_and(b, all, same) : nullptr;
    }
    return all;
}

static const ingot_value *on_two_values(ingot_builder *b, ingot_operator op, const ingot_value *x,
                                        const ingot_value *y) {
    if (ingot_is_number(x) && ingot_is_number(y)) return ingot_calculate(b, op, x, y);
    if (op == INGOT_OPERATOR_EQ || op == INGOT_OPERATOR_NE) {
        ingot_expr *same = equal(b, x, y);
        return same ? ingot_number_value(b, op == INGOT_OPERATOR_EQ ? same : ingot_not(b, same)) : nullptr;
    }
    if (op == INGOT_OPERATOR_ADD && is_sequence(x) && x->kind == y->kind)
        return join(b, x, y, length_of(x) + length_of(y));
    if (op == INGOT_OPERATOR_MULTIPLY && is_sequence(x)) return repeat(b, x, y);
    if (op == INGOT_OPERATOR_MULTIPLY && is_sequence(y)) return repeat(b, y, x);
    return nullptr;
}

const ingot_value *ingot_operate(ingot_library *library, ingot_operator op, const ingot_value *x,
                                 const ingot_value *y) {
    ingot_builder *b = library->b;
    const ingot_operator_row *row = &ingot_operators[op];
    if (x->kind == INGOT_VALUE_TENSOR || (y && y->kind == INGOT_VALUE_TENSOR))
        return ingot_apply_op(library, ingot_find_op(library, row->op), row->operands,
                              (ingot_argument[]){{.value = x}, {.value = y}});
    const ingot_value *result = y                    ? on_two_values(b, op, x, y)
                                : ingot_is_number(x) ? on_one_number(b, op, x)
                                                     : nullptr;
    if (result) return result;
    const char *advice = x->kind == INGOT_VALUE_LIST || (y && y->kind == INGOT_VALUE_LIST)
                             ? "; constant() makes a tensor of a list"
                         : op == INGOT_OPERATOR_INVERT ? "; 'not' negates a condition"
                                                       : "";
    ingot_fail(b, "'%s' does not apply to %s%s%s%s", row->symbol, ingot_value_text(b, x), y ? " and " : "",
               y ? ingot_value_text(b, y) : "", advice);
}
