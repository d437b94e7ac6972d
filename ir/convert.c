/* Casts between types, and pairs. */
#include "ir/intern.h"
#include <assert.h>
#include <math.h>

enum { MAX_SIZE_WEIGHT = 256 };

static ingot_expr *cast_constant(ingot_builder *b, ingot_type type, const ingot_expr *x) {
    if (ingot_is_float(x->type)) return ingot_real(b, type, x->real);
    if (x->type != INGOT_UINT64 || !ingot_is_float(type)) return ingot_int(b, type, x->integer);
    uint64_t value = (uint64_t)x->integer;
    return ingot_real(b, type, type == INGOT_FLOAT64 ? (double)value : (float)value);
}

/* Whether a cast keeps its operand's value, so that a cast of it may start from the operand. */
static bool is_lossless(const ingot_expr *cast) {
    const ingot_expr *x = cast->operands[0];
    if (ingot_is_integer(cast->type)) return ingot_fits(x, cast->type);
    return ingot_is_float(cast->type) && ingot_is_float(x->type) &&
           ingot_type_bytes(x->type) < ingot_type_bytes(cast->type);
}

static ingot_expr *cast_complex(ingot_builder *b, ingot_type type, ingot_expr *x) {
    ingot_type part = ingot_part_type(type);
    ingot_expr *real = ingot_cast(b, part, ingot_is_complex(x->type) ? ingot_first(b, x) : x);
    if (!ingot_is_complex(type)) return real;
    return ingot_pair(b, type, real,
                      ingot_is_complex(x->type) ? ingot_cast(b, part, ingot_second(b, x))
                                                : ingot_zero(b, part));
}

ingot_expr *ingot_cast(ingot_builder *b, ingot_type type, ingot_expr *x) {
    if (x->type == type) return x;
    assert(type != INGOT_STRING && x->type != INGOT_STRING);
    if (ingot_is_complex(type) || ingot_is_complex(x->type)) return cast_complex(b, type, x);
    if (ingot_is_constant(x)) return cast_constant(b, type, x);
    if (type == INGOT_BOOL) return ingot_ne(b, x, ingot_zero(b, x->type));
    if (x->op == INGOT_CAST && x->operands[0]->type == type && is_lossless(x)) return x->operands[0];
    /* A 16-bit float converts to and from float32 alone. */
    if ((ingot_is_half(type) || ingot_is_half(x->type)) && type != INGOT_FLOAT32 && x->type != INGOT_FLOAT32)
        return ingot_cast(b, type, ingot_cast(b, INGOT_FLOAT32, x));
    if (x->op == INGOT_CAST && ingot_is_integer(x->type) && is_lossless(x))
        return ingot_cast(b, type, x->operands[0]);
    return ingot_make(b, INGOT_CAST, type, 1, &x);
}

ingot_expr *ingot_bitcast(ingot_builder *b, ingot_type type, ingot_expr *x) {
    assert(ingot_type_bytes(type) == ingot_type_bytes(x->type) && !ingot_is_pair(type) &&
           !ingot_is_pair(x->type));
    if (x->op == INGOT_BITCAST) x = x->operands[0];
    if (x->type == type || (!ingot_is_float(type) && !ingot_is_float(x->type))) return ingot_cast(b, type, x);
    if (ingot_is_constant(x)) {
        uint64_t bits = ingot_is_float(x->type) ? ingot_float_bits(x->type, x->real) : (uint64_t)x->integer;
        if (!ingot_is_float(type)) return ingot_int(b, type, (int64_t)bits);
        double value = ingot_float_from_bits(type, bits);
        if (!isnan(value)) return ingot_real(b, type, value); /* a constant would lose a NaN's payload */
    }
    if (x->type == INGOT_BOOL) x = ingot_cast(b, INGOT_UINT8, x);
    return ingot_make(b, INGOT_BITCAST, type, 1, &x);
}

/* `x` as an index if it is made of indices and constants alone, or else null. */
static ingot_expr *exact_size(ingot_builder *b, ingot_expr *x) {
    if (x->type == INGOT_INDEX) return x;
    if (!ingot_is_integer(x->type) || ingot_type_bytes(x->type) < 4 || ingot_is_unsigned(x->type))
        return nullptr;
    if (ingot_is_constant(x)) return ingot_index(b, x->integer);
    if (x->op == INGOT_CAST) return exact_size(b, x->operands[0]);
    if (x->count < 2 || x->payload) return nullptr;
    ingot_expr *p = exact_size(b, x->operands[x->count - 2]),
               *q = p ? exact_size(b, x->operands[x->count - 1]) : nullptr;
    if (!q) return nullptr;
    switch (x->op) {
    case INGOT_ADD: return ingot_add(b, p, q);
    case INGOT_SUB: return ingot_sub(b, p, q);
    case INGOT_MUL: return ingot_mul(b, p, q);
    case INGOT_DIV: return q->min >= 0 ? ingot_div(b, p, q) : nullptr;
    case INGOT_MOD: return q->min >= 0 ? ingot_mod(b, p, q) : nullptr;
    case INGOT_MIN: return ingot_min(b, p, q);
    case INGOT_MAX: return ingot_max(b, p, q);
    case INGOT_SELECT: return ingot_select(b, x->operands[0], p, q);
    default: return nullptr;
    }
}

ingot_expr *ingot_as_size(ingot_builder *b, ingot_expr *x) {
    ingot_expr *size = x->weight <= MAX_SIZE_WEIGHT ? exact_size(b, x) : nullptr;
    return size ? size : ingot_cast(b, INGOT_INDEX, x);
}

ingot_expr *ingot_pair(ingot_builder *b, ingot_type type, ingot_expr *first, ingot_expr *second) {
    assert(first->type == ingot_part_type(type) && second->type == first->type);
    if (first->op == INGOT_FIRST && second->op == INGOT_SECOND && first->operands[0] == second->operands[0])
        return first->operands[0];
    return ingot_make(b, INGOT_PAIR, type, INGOT_EXPRS(first, second));
}

static ingot_expr *part_of(ingot_builder *b, ingot_opcode op, ingot_expr *pair) {
    assert(ingot_is_pair(pair->type));
    if (pair->op == INGOT_PAIR) return pair->operands[op == INGOT_SECOND];
    return ingot_make(b, op, ingot_part_type(pair->type), 1, &pair);
}

ingot_expr *ingot_first(ingot_builder *b, ingot_expr *pair) {
    return part_of(b, INGOT_FIRST, pair);
}

ingot_expr *ingot_second(ingot_builder *b, ingot_expr *pair) {
    return part_of(b, INGOT_SECOND, pair);
}
