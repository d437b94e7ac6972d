/* See legalize.h. Every choice is made from the ranges of the expressions as they were given, since those of
 * their replacements may be wider. */
#include "codegen/emit/legalize.h"
#include "codegen/emit/twins.h"
#include "ir/index.h"
#include "ir/intern.h"
#include "ir/rewrite.h"

typedef struct legalizer {
    ingot_rewriter rewriter;
    ingot_builder *b;
    const ingot_target *target;
    ingot_table low_halves;
    ingot_block kernels; /* whose bodies are still to do */
} legalizer;

static ingot_expr *legal(legalizer *l, ingot_expr *e) {
    return ingot_rewrite(&l->rewriter, e);
}

static ingot_expr *plain_cast(ingot_builder *b, ingot_type type, ingot_expr *x) {
    return ingot_is_constant(x) ? ingot_cast(b, type, x) : ingot_make(b, INGOT_CAST, type, 1, &x);
}

/* ---- Vectors of indices. AVX2 has no 64-bit multiply, minimum or conversion, and half the lanes. ---- */

typedef struct {
    ingot_expr *scalar, *vector;
} index_parts;

static index_parts split_index(ingot_builder *b, ingot_expr *e) {
    index_parts parts = {e, ingot_index(b, 0)};
    if (e->lanes == 1) return parts;
    parts.scalar = ingot_index(b, ingot_constant_term(e));
    for (int k = 0; k < ingot_term_count(e); k++) {
        ingot_term term = ingot_term_at(e, k);
        ingot_expr **part = term.product->lanes > 1 ? &parts.vector : &parts.scalar;
        *part = ingot_index_add(b, *part, term.factor, term.product);
    }
    return parts;
}

static bool is_within(const ingot_expr *e, int bits) {
    return e->min > -(INT64_C(1) << bits) && e->max < INT64_C(1) << bits;
}

static bool is_small(const ingot_expr *e) {
    return ingot_fits(e, INGOT_INT32);
}

static bool is_index_vector(const ingot_expr *e) {
    return e->type == INGOT_INDEX && e->lanes > 1;
}

/* Whether the low half of `e` follows from the low halves of its operands. */
static bool can_narrow(const ingot_expr *e) {
    if (!is_index_vector(e)) return false;
    switch (e->op) {
    case INGOT_SUM:
    case INGOT_PRODUCT:
    case INGOT_SELECT:
    case INGOT_COMPRESS: return true;
    case INGOT_MIN:
    case INGOT_MAX:
    case INGOT_DIV:
    case INGOT_MOD: return is_small(e->operands[0]) && is_small(e->operands[1]);
    default: return false;
    }
}

static ingot_expr *low_half(legalizer *l, ingot_expr *e);

static ingot_expr *narrow_sum(legalizer *l, ingot_expr *e) {
    index_parts parts = split_index(l->b, e);
    ingot_expr *sum = low_half(l, parts.scalar);
    for (int k = 0; k < ingot_term_count(parts.vector); k++) {
        ingot_term term = ingot_term_at(parts.vector, k);
        sum = ingot_add(l->b, sum, ingot_times(l->b, low_half(l, term.product), term.factor));
    }
    return sum;
}

static ingot_expr *narrow(legalizer *l, ingot_expr *e) {
    if (e->op == INGOT_SUM) return narrow_sum(l, e);
    ingot_expr *x[3];
    if (e->op == INGOT_PRODUCT) {
        x[0] = low_half(l, e->operands[0]);
        for (int k = 1; k < e->count; k++)
            x[0] = ingot_mul(l->b, x[0], low_half(l, e->operands[k]));
        return x[0];
    }
    for (int k = 0; k < e->count; k++)
        x[k] = (e->operands[k]->type == INGOT_INDEX ? low_half : legal)(l, e->operands[k]);
    if (e->op == INGOT_DIV || e->op == INGOT_MOD) return ingot_expand_division(l->b, e, x[0], x[1]);
    return ingot_intern(
        l->b,
        &(ingot_expr){.op = e->op, .type = INGOT_INT32, .lanes = e->lanes, .count = e->count, .operands = x});
}

/* The low 32 bits of an index, as a legal int32. */
static ingot_expr *low_half(legalizer *l, ingot_expr *e) {
    ingot_expr *half = ingot_table_get(&l->low_halves, e);
    if (half) return half;
    half = can_narrow(e) ? narrow(l, e) : ingot_cast(l->b, INGOT_INT32, legal(l, e));
    ingot_table_put(l->b->scratch, &l->low_halves, e, half);
    return half;
}

/* s + u < t + v, for small vectors u and v, is u - v < t - s; the right side can then be clamped to just
 * outside the range of the left. Null if the vectors are not small. */
static ingot_expr *narrow_comparison(legalizer *l, const ingot_expr *e) {
    ingot_builder *b = l->b;
    ingot_expr *x = ingot_cast(b, INGOT_INDEX, e->operands[0]),
               *y = ingot_cast(b, INGOT_INDEX, e->operands[1]);
    if (!is_small(x) || !is_small(y)) {
        index_parts sides[] = {split_index(b, x), split_index(b, y)};
        if (!is_within(sides[0].vector, 29) || !is_within(sides[1].vector, 29)) return nullptr;
        /* A scalar that is only compared may be raw data, with which a difference would overflow. */
        ingot_expr *low = ingot_index(b, INT64_MIN / 2), *high = ingot_index(b, INT64_MAX / 2);
        for (int k = 0; k < 2; k++)
            if (e->operands[k]->lanes == 1 && sides[k].scalar->op != INGOT_SUM)
                sides[k].scalar = ingot_clamp(b, sides[k].scalar, low, high);
        x = ingot_sub(b, sides[0].vector, sides[1].vector);
        low = ingot_index(b, x->min - 1);
        high = ingot_index(b, x->max + 1);
        y = ingot_clamp(b, ingot_sub(b, sides[1].scalar, sides[0].scalar), low, high);
    }
    x = low_half(l, x);
    y = low_half(l, y);
    return ingot_make(b, e->op, INGOT_BOOL, INGOT_EXPRS(x, y));
}

/* Null if the conversion needs all 64 bits. */
static ingot_expr *narrow_to_float(legalizer *l, ingot_type type, ingot_expr *x) {
    ingot_builder *b = l->b;
    if (is_small(x)) return plain_cast(b, type, low_half(l, x));
    index_parts parts = split_index(b, x);
    if (!is_small(parts.vector) || !is_within(parts.scalar, 52)) return nullptr;
    ingot_expr *start = plain_cast(b, INGOT_FLOAT64, legal(l, parts.scalar));
    return ingot_cast(b, type, ingot_add(b, start, plain_cast(b, INGOT_FLOAT64, low_half(l, parts.vector))));
}

/* Packs the lanes' small offsets from a scalar, where they have one. */
static ingot_expr *narrow_compression(legalizer *l, const ingot_expr *e) {
    ingot_builder *b = l->b;
    index_parts parts = split_index(b, ingot_cast(b, INGOT_INDEX, e->operands[0]));
    if (parts.vector->lanes == 1 || !is_small(parts.vector)) return nullptr;
    ingot_expr *offsets = low_half(l, parts.vector), *mask = legal(l, e->operands[1]);
    offsets =
        plain_cast(b, INGOT_INT64, ingot_make(b, INGOT_COMPRESS, INGOT_INT32, INGOT_EXPRS(offsets, mask)));
    return ingot_cast(b, e->type, ingot_add(b, ingot_cast(b, INGOT_INT64, legal(l, parts.scalar)), offsets));
}

/* ---- Memory ---- */

/* The scalar c for which `vector` is c * atom, or null. */
static ingot_expr *coefficient_of(ingot_builder *b, ingot_expr *vector, const ingot_expr *atom) {
    ingot_expr *sum = ingot_index(b, 0);
    for (int k = 0; k < ingot_term_count(vector); k++) {
        ingot_term term = ingot_term_at(vector, k);
        int at = ingot_atom_count(term.product) - 1;
        while (at >= 0 && ingot_atom_at(term.product, at) != atom)
            at--;
        if (at < 0) return nullptr;
        sum = ingot_add(b, sum, ingot_cofactor(b, term, at));
    }
    return sum->lanes == 1 ? sum : nullptr;
}

/* Writes `positions` as a stride times simpler positions, and returns the stride. */
static ingot_expr *take_stride(ingot_builder *b, ingot_expr **positions) {
    if (!ingot_term_count(*positions)) return ingot_index(b, 0);
    ingot_expr *product = ingot_term_at(*positions, 0).product;
    for (int k = 0; k < ingot_atom_count(product); k++) {
        ingot_expr *atom = ingot_atom_at(product, k);
        ingot_expr *stride = atom->lanes > 1 ? coefficient_of(b, *positions, atom) : nullptr;
        if (!stride) continue;
        *positions = atom;
        return stride;
    }
    return ingot_index(b, 1);
}

/* `like` gives the READ's type, lanes and range. */
static ingot_expr *legal_place(legalizer *l, const ingot_expr *like, ingot_expr *pointer, ingot_expr *offset,
                               ingot_expr *mask) {
    ingot_builder *b = l->b;
    index_parts parts = split_index(b, offset);

    ingot_expr *x[INGOT_AT_MASK + 1], *positions = parts.vector;
    x[INGOT_AT_POINTER] = legal(l, pointer);
    x[INGOT_AT_CONSTANT] = ingot_index(b, ingot_constant_term(parts.scalar));
    x[INGOT_AT_BASE] = legal(l, ingot_sub(b, parts.scalar, x[INGOT_AT_CONSTANT]));
    x[INGOT_AT_STRIDE] = legal(l, take_stride(b, &positions));
    x[INGOT_AT_POSITIONS] =
        (positions->op != INGOT_LANE && is_small(positions) ? low_half : legal)(l, positions);
    x[INGOT_AT_MASK] = mask ? legal(l, mask) : ingot_bool(b, true);
    return ingot_intern(b, &(ingot_expr){.op = INGOT_READ,
                                         .type = like->type,
                                         .lanes = like->lanes,
                                         .integer = like->integer,
                                         .count = INGOT_COUNT_OF(x),
                                         .operands = x});
}

/* ---- Expressions ---- */

static int widest(int count, ingot_expr *const *items) {
    int lanes = 1;
    for (int k = 0; k < count; k++)
        if (items[k] && items[k]->lanes > lanes) lanes = items[k]->lanes;
    return lanes;
}

/* Null if the cast is legal as it is. */
static ingot_expr *expand_cast(legalizer *l, ingot_type type, ingot_expr *x) {
    ingot_builder *b = l->b;
    if (ingot_is_half(type) || ingot_is_half(x->type)) {
        bool is_native = l->target->has_half && (type == INGOT_FLOAT16 || x->type == INGOT_FLOAT16);
        return is_native ? nullptr : ingot_expand_half_cast(b, type, legal(l, x));
    }
    if (ingot_is_float(x->type))
        return ingot_is_float(type) ? nullptr : ingot_expand_saturation(b, type, legal(l, x));
    if (!ingot_is_float(type))
        return is_index_vector(x) && ingot_type_bytes(type) <= 4 ? ingot_cast(b, type, low_half(l, x))
                                                                 : nullptr;
    if (is_index_vector(x)) return narrow_to_float(l, type, x);
    bool is_cheaper_signed = x->lanes > 1 && ingot_type_bytes(x->type) >= 4 && is_small(x);
    return is_cheaper_signed ? plain_cast(b, type, ingot_cast(b, INGOT_INT32, legal(l, x))) : nullptr;
}

static bool is_signed_and_wide(ingot_type type) {
    return type == INGOT_INDEX || type == INGOT_INT64;
}

static bool has_dot(const ingot_target *target, const ingot_expr *e) {
    int bytes = e->lanes * ingot_type_bytes(e->type);
    return (e->op == INGOT_DOT_BYTES ? target->has_byte_dot : target->has_half_dot) && bytes >= 16 &&
           bytes <= target->vector_bytes;
}

/* What replaces `e`, or null if its op is legal. */
static ingot_expr *expand(legalizer *l, ingot_expr *e) {
    ingot_builder *b = l->b;
    ingot_expr *const *x = e->operands, *first;
    if (can_narrow(e) && is_small(e)) return plain_cast(b, INGOT_INDEX, low_half(l, e));
    switch (e->op) {
    case INGOT_READ: return legal_place(l, e, x[0], x[1], e->count > 2 ? x[2] : nullptr);
    case INGOT_CAST: return expand_cast(l, e->type, x[0]);
    case INGOT_COMPRESS: return is_signed_and_wide(e->type) ? narrow_compression(l, e) : nullptr;
    case INGOT_EQ:
    case INGOT_LT:
    case INGOT_LE: return e->lanes > 1 && is_signed_and_wide(x[0]->type) ? narrow_comparison(l, e) : nullptr;
    case INGOT_DIV:
    case INGOT_MOD:
        if (ingot_is_float(e->type)) return nullptr;
        first = legal(l, x[0]);
        return ingot_expand_division(b, e, first, legal(l, x[1]));
    case INGOT_SHL:
    case INGOT_SHR:
        first = ingot_int(b, e->type, 8 * ingot_type_bytes(e->type) - 1);
        if (x[1]->min >= 0 && x[1]->max <= first->integer) return nullptr;
        first = ingot_and(b, legal(l, x[1]), first);
        return ingot_make(b, e->op, e->type, INGOT_EXPRS(legal(l, x[0]), first));
    case INGOT_DOT_BYTES:
    case INGOT_DOT_HALVES:
        if (has_dot(l->target, e)) return nullptr;
        first = legal(l, x[0]);
        return ingot_expand_dot(b, e->op, first, legal(l, x[1]));
    case INGOT_FMA:
        if (l->target->has_fma) return nullptr;
        first = legal(l, ingot_mul(b, x[0], x[1]));
        return ingot_add(b, first, legal(l, x[2]));
    default: return nullptr;
    }
}

static ingot_expr *legalize_expr(ingot_rewriter *rewriter, ingot_expr *e) {
    legalizer *l = rewriter->context;
    if (!e->count) return e;
    ingot_expr *replacement = expand(l, e);
    if (replacement) return replacement;
    /* Interned as it is, since simplifying could undo the work below it. */
    ingot_expr **operands = INGOT_NEW(l->b->session, ingot_expr *, (size_t)e->count);
    for (int k = 0; k < e->count; k++)
        operands[k] = legal(l, e->operands[k]);
    ingot_expr pattern = *e;
    pattern.operands = operands;
    if (e->op == INGOT_SHUFFLE || e->op == INGOT_MASK_BITS) pattern.integer = widest(e->count, e->operands);
    return ingot_intern(l->b, &pattern);
}

/* ---- Statements ---- */

static ingot_block legal_block(legalizer *l, const ingot_block *block);

static ingot_statement *legal_statement(legalizer *l, const ingot_statement *given) {
    ingot_session *session = l->b->session;
    ingot_statement *s = INGOT_NEW(session, ingot_statement, 1);
    *s = *given;
    if (s->pointer) {
        ingot_expr like = {.type = s->value ? s->value->type : INGOT_UINT8,
                           .lanes = widest(INGOT_EXPRS(s->pointer, s->offset, s->value, s->condition))};
        s->pointer = legal_place(l, &like, s->pointer, s->offset, s->condition);
        s->offset = s->condition = nullptr;
    }
    if (s->cycles) s->cycles = ingot_cast(l->b, INGOT_INDEX, s->cycles);
    ingot_expr **fields[] = {&s->value, &s->condition, &s->begin, &s->end, &s->cycles};
    for (size_t k = 0; k < INGOT_COUNT_OF(fields); k++)
        *fields[k] = legal(l, *fields[k]);
    s->carries.items = INGOT_NEW(session, ingot_carry, (size_t)s->carries.count);
    for (int k = 0; k < s->carries.count; k++) {
        ingot_carry *carry = &s->carries.items[k];
        *carry = given->carries.items[k];
        carry->first = legal(l, carry->first);
        carry->next = legal(l, carry->next);
    }
    if (s->kind == INGOT_KERNEL) {
        s->original = given;
        INGOT_PUSH(session, l->kernels, s);
        return s;
    }
    s->body = legal_block(l, &given->body);
    s->otherwise = legal_block(l, &given->otherwise);
    return s;
}

static ingot_block legal_block(legalizer *l, const ingot_block *block) {
    ingot_block copy = {};
    for (int k = 0; k < block->count; k++)
        INGOT_PUSH(l->b->session, copy, legal_statement(l, block->items[k]));
    return copy;
}

ingot_block ingot_legalize(ingot_builder *b, const ingot_target *target, const ingot_block *block) {
    legalizer l = {{.b = b, .rule = legalize_expr, .context = &l}, b, target};
    ingot_block entry = legal_block(&l, block), kernels = l.kernels;
    ingot_table seen = {};
    for (int k = 0; k < kernels.count; k++) {
        ingot_statement *s = kernels.items[k];
        const ingot_statement *given = s->original;
        ingot_session_release(b->scratch);
        l = (legalizer){{.b = b, .rule = legalize_expr, .context = &l}, b, target};
        s->original = ingot_find_twin(b, &seen, given, s);
        s->body = s->original == given ? legal_block(&l, &given->body) : (ingot_block){};
    }
    ingot_session_release(b->scratch);
    return entry;
}
