/* Interval arithmetic: the least and greatest value of each integer expression. */
#include "ir/intern.h"
#include "runtime/abi.h"

__extension__ typedef __int128 wide;

typedef struct {
    wide min, max;
} range;

static const range ANYTHING = {(wide)INT64_MIN - 1, (wide)INT64_MAX + 1};

static wide least(wide x, wide y) {
    return x < y ? x : y;
}

static wide greatest(wide x, wide y) {
    return x > y ? x : y;
}

static range range_of(const ingot_expr *e) {
    if (e->type == INGOT_UINT64 && e->min < 0) return (range){0, (wide)INT64_MAX + 1};
    return (range){e->min, e->max};
}

static bool is_exact(const ingot_expr *e) {
    return e->type != INGOT_UINT64 || e->min >= 0;
}

static range hull(range x, range y) {
    return (range){least(x.min, y.min), greatest(x.max, y.max)};
}

/* Bounds that can be added many times over. They lie far outside int64, so nothing is lost. */
static range multiply(range x, range y) {
    wide cap = (wide)1 << 100, corners[] = {x.min * y.min, x.min * y.max, x.max * y.min, x.max * y.max};
    range r = {cap, -cap};
    for (int k = 0; k < 4; k++) {
        wide corner = least(greatest(corners[k], -cap), cap);
        r = hull(r, (range){corner, corner});
    }
    return r;
}

static range within_int64(range r) {
    return (range){least(greatest(r.min, INT64_MIN), INT64_MAX - 1),
                   greatest(least(r.max, INT64_MAX), INT64_MIN + 1)};
}

static wide floor_divide(wide x, wide y) {
    return x / y - (x % y < 0);
}

/* All ones, up to the highest bit of x. */
static wide spread(wide x) {
    return x ? ((wide)1 << (64 - __builtin_clzll((unsigned long long)x))) - 1 : 0;
}

static range binary_range(const ingot_expr *e) {
    range x = range_of(e->operands[0]), y = range_of(e->operands[1]);
    int bits = 8 * ingot_type_bytes(e->type);
    if (e->type == INGOT_INDEX && (e->op == INGOT_DIV || e->op == INGOT_MOD))
        y = (range){greatest(y.min, 1), greatest(y.max, 1)};
    bool both_natural = x.min >= 0 && y.min >= 0, shift_is_known = y.min >= 0 && y.max < bits;

    if (e->op == INGOT_MOD && y.min > 0) return (range){0, is_exact(e->operands[1]) ? y.max - 1 : y.max};
    if (e->op == INGOT_AND && (x.min >= 0 || y.min >= 0))
        return (range){0, both_natural ? least(x.max, y.max) : x.min >= 0 ? x.max : y.max};
    if (e->op == INGOT_MIN) return (range){least(x.min, y.min), least(x.max, y.max)};
    if (e->op == INGOT_MAX) return (range){greatest(x.min, y.min), greatest(x.max, y.max)};
    if (!is_exact(e->operands[0])) x.max = UINT64_MAX;
    if (e->op == INGOT_SHR && shift_is_known)
        return (range){least(x.min >> y.min, x.min >> y.max), greatest(x.max >> y.min, x.max >> y.max)};
    if (e->op == INGOT_DIV && y.min > 0)
        return (range){least(floor_divide(x.min, y.min), floor_divide(x.min, y.max)),
                       greatest(floor_divide(x.max, y.min), floor_divide(x.max, y.max))};
    if (!is_exact(e->operands[0]) || !is_exact(e->operands[1])) return ANYTHING;
    if (e->op == INGOT_ADD) return (range){x.min + y.min, x.max + y.max};
    if (e->op == INGOT_SUB) return (range){x.min - y.max, x.max - y.min};
    if (e->op == INGOT_MUL || e->op == INGOT_MUL_CAPPED) return multiply(x, y);
    if ((e->op == INGOT_OR || e->op == INGOT_XOR) && both_natural) return (range){0, spread(x.max | y.max)};
    return ANYTHING;
}

static range unwrapped_range(const ingot_expr *e) {
    ingot_expr *const *x = e->operands;
    range r = {e->integer, e->integer};
    switch (e->op) {
    case INGOT_CONST: return r;
    case INGOT_VAR:
        /* An axis that may be empty is never a constant, or the reads that use it would leave its loop. */
        return e->extent ? (range){0, greatest((wide)e->extent->max - 1, e->extent->min < 1)} : ANYTHING;
    case INGOT_LANE: return (range){0, e->lanes - 1};
    case INGOT_SYMBOL:
    case INGOT_ROW_START:
    case INGOT_ROW_LENGTH: return (range){0, INGOT_MAX_SIZE};
    case INGOT_LOAD: return (range){e->node->min, e->node->max};
    case INGOT_READ: return e->integer ? (range){0, e->integer} : ANYTHING;
    case INGOT_SHUFFLE:
    case INGOT_COMPRESS: return ANYTHING;
    case INGOT_STRIDE: return (range){0, 1};
    case INGOT_POPCOUNT: return (range){0, 64};
    case INGOT_SECOND: return (range){0, INGOT_MAX_SIZE}; /* a string's length */
    case INGOT_SUM:
        for (int k = 0; k < e->count; k++) {
            range term = multiply(range_of(x[k]), (range){e->factors[k], e->factors[k]});
            r = (range){r.min + term.min, r.max + term.max};
        }
        return r;
    case INGOT_PRODUCT:
        r = range_of(x[0]);
        for (int k = 1; k < e->count; k++)
            r = multiply(within_int64(r), range_of(x[k]));
        return r;
    case INGOT_SELECT:
    case INGOT_CASES: return hull(range_of(x[1]), range_of(x[2]));
    case INGOT_ABS: return (range){0, greatest(-(wide)x[0]->min, x[0]->max)};
    case INGOT_CAST:
        if (!is_exact(x[0]) || !(ingot_is_integer(x[0]->type) || x[0]->type == INGOT_BOOL)) return ANYTHING;
        return range_of(x[0]);
    default:
        return e->count == 2 && x[0]->type == e->type && x[1]->type == e->type && !e->payload
                   ? binary_range(e)
                   : ANYTHING;
    }
}

void ingot_find_range(ingot_expr *e) {
    e->min = ingot_type_min(e->type);
    e->max = ingot_type_max(e->type);
    if (!ingot_is_integer(e->type) && (e->type != INGOT_BOOL || e->op != INGOT_CONST)) return;
    range r = unwrapped_range(e);
    bool fits = r.min >= e->min && r.max <= e->max;
    if (!fits && e->type != INGOT_INDEX) return;
    if (!fits) r = within_int64(r);
    if (e->type == INGOT_UINT64 && r.min < 0) return;
    e->min = (int64_t)r.min;
    e->max = (int64_t)r.max;
}

bool ingot_fits(const ingot_expr *e, ingot_type type) {
    if (!ingot_is_integer(e->type) && e->type != INGOT_BOOL) return false;
    if (!is_exact(e)) return type == INGOT_UINT64;
    return e->min >= (ingot_is_unsigned(type) ? 0 : ingot_type_min(type)) && e->max <= ingot_type_max(type);
}
