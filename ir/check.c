/* Checks: what an op needs of its operands' sizes and values, proven now or tested by the call. */
#include "ir/intern.h"
#include <assert.h>
#include <string.h>

[[noreturn]] static void fail_now(ingot_builder *b, const char *message, int count,
                                  ingot_expr *const *values) {
    const char *text = "", *hole;
    for (int k = 0; k < count && (hole = strstr(message, "{}")); k++, message = hole + 2)
        text = ingot_format(b->session, "%s%.*s%s", text, (int)(hole - message), message,
                            ingot_expr_text(b, values[k]));
    ingot_fail(b, "%s%s", text, message);
}

static void add_check(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition, bool may_fail_now,
                      const char *message, int count, ingot_expr *const *values) {
    assert(condition->type == INGOT_BOOL && count <= INGOT_CHECK_VALUES);
    ingot_expr *quoted[INGOT_CHECK_VALUES];
    ingot_node check = {
        .primitive = INGOT_CHECK, .condition = condition, .arguments = {quoted, count, count}};
    if (domain) check.domain = *domain;
    bool must_fail = may_fail_now && ingot_is_int(condition, 0), is_empty = false;
    for (int axis = 0; axis < check.domain.rank; axis++) {
        must_fail &= check.domain.dims[axis]->min > 0;
        is_empty |= check.domain.dims[axis]->max == 0;
    }
    if (is_empty || ingot_is_int(condition, 1)) return;
    for (int k = 0; k < count; k++) {
        quoted[k] = ingot_cast(b, INGOT_INT64, values[k]);
        must_fail &= !values[k]->var_count || values[k]->min == values[k]->max;
    }
    if (must_fail) fail_now(b, message, count, values);
    check.message = ingot_format(b->session, "%s", message);
    int first_new_id = b->node_count;
    ingot_node *node = ingot_intern_node(b, &check);
    if (node->id >= first_new_id) INGOT_PUSH(b->session, b->region->effects, node);
}

void ingot_require(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition, const char *message,
                   int count, ingot_expr *const *values) {
    add_check(b, domain, condition, true, message, count, values);
}

void ingot_require_of_data(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition,
                           const char *message, int count, ingot_expr *const *values) {
    add_check(b, domain, condition, b->region == b->top, message, count, values);
}

ingot_expr *ingot_require_equal(ingot_builder *b, const ingot_shape *domain, ingot_expr *x, ingot_expr *y,
                                const char *message) {
    ingot_require(b, x->var_count || y->var_count ? domain : nullptr, ingot_eq(b, x, y), message,
                  INGOT_EXPRS(x, y));
    return ingot_is_constant(y) || (!ingot_is_constant(x) && y->weight < x->weight) ? y : x;
}

ingot_expr *ingot_require_size(ingot_builder *b, const ingot_shape *domain, ingot_expr *size,
                               const char *what) {
    size = ingot_as_size(b, size);
    ingot_expr *zero = ingot_index(b, 0), *limit = ingot_index(b, INGOT_MAX_SIZE);
    ingot_require(b, domain, ingot_le(b, zero, size),
                  ingot_format(b->session, "%s must not be negative, but is {}", what), 1, &size);
    /* Unsigned, so that arithmetic which did overflow is caught as well. */
    ingot_expr *bits = ingot_cast(b, INGOT_UINT64, size);
    if (size->max > INGOT_MAX_SIZE)
        ingot_require(b, domain, ingot_le(b, bits, ingot_cast(b, INGOT_UINT64, limit)),
                      ingot_format(b->session, "%s is {}, which is above the limit of 2^48", what), 1, &size);
    return ingot_max(b, size, zero);
}

/* Doubles cannot overflow here, and are exact up to the limit. */
static ingot_expr *is_addressable(ingot_builder *b, ingot_expr *count) {
    return ingot_le(b, count, ingot_real(b, INGOT_FLOAT64, (double)INGOT_MAX_SIZE));
}

ingot_expr *ingot_require_product(ingot_builder *b, const ingot_shape *domain, ingot_expr *x, ingot_expr *y) {
    /* A small constant multiple of a size is still far from overflow. */
    enum { SAFE_BITS = 60 };
    if ((double)x->max * (double)y->max > (double)(INT64_C(1) << SAFE_BITS) ||
        (ingot_is_constant(x) && ingot_is_constant(y))) {
        ingot_expr *first = ingot_cast(b, INGOT_FLOAT64, x);
        ingot_expr *product = ingot_mul(b, first, ingot_cast(b, INGOT_FLOAT64, y));
        ingot_require(b, domain, is_addressable(b, product), "a size of {} * {} is above the limit of 2^48",
                      INGOT_EXPRS(x, y));
    }
    return ingot_mul(b, x, y);
}

void ingot_require_addressable(ingot_builder *b, const ingot_shape *shape) {
    ingot_shape rows = *shape;
    ingot_expr *count = ingot_real(b, INGOT_FLOAT64, 1);
    double most = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        most *= (double)shape->dims[axis]->max;
    if (most <= (double)INGOT_MAX_SIZE) return;
    for (; rows.rank > 0; rows.rank--) {
        if (ingot_uses(count, rows.at[rows.rank - 1]))
            count = ingot_load(b, ingot_reduce(b, &rows, rows.rank - 1, INGOT_COMBINE_ADD, count), rows.at);
        else
            count = ingot_mul(b, count, ingot_cast(b, INGOT_FLOAT64, rows.dims[rows.rank - 1]));
    }
    ingot_require(b, nullptr, is_addressable(b, count), "the result has too many elements; the limit is 2^48",
                  0, nullptr);
}
