/* Products of narrow integers, as in a quantised model. One instruction multiplies the parts of two words and
 * adds them up, so both factors are stored as words, and the contraction takes a quarter or a half of the
 * steps.
 *
 * The columns' parts are signed bytes. The rows' are unsigned bytes where the processor takes those, and
 * otherwise halves. A factor is brought to its range by an offset that the fold does not change, such as a
 * zero point:
 *
 *     sum (x + p)(y + q) = sum x y + p sum y + q sum x + count p q
 *
 * All of it wraps alike, so the results keep their bits. */
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include <string.h>

enum {
    LEAST_DEPTH = 16,
    LEAST_ROWS = 4 /* for fewer, reading the columns takes the time, and words only add to that */
};

/* narrow + offset */
typedef struct factor {
    ingot_expr *narrow, *offset;
    bool is_weight;
} factor;

typedef struct product {
    ingot_node *node;
    int axis; /* the one that it folds */
    ingot_opcode dot;
    int parts; /* of a word */
    factor rows, columns;
} product;

/* Looks through a map that only widens its elements, or shifts them too. */
static ingot_expr *opened(ingot_builder *b, ingot_expr *e) {
    if (e->op != INGOT_LOAD || e->node->primitive != INGOT_MAP || e->node->is_variable) return e;
    return ingot_substitute(b, e->node->value, e->count, e->node->shape.at, e->operands);
}

/* Writes `e` with a narrow part from `least` to least + 255, if it has one. */
static bool as_bytes(ingot_builder *b, ingot_expr *e, const ingot_expr *position, int least, factor *out) {
    *out = (factor){e, ingot_zero(b, INGOT_INT32)};
    ingot_expr *value = opened(b, e);
    if (value->op == INGOT_SUB && !ingot_uses(value->operands[1], position))
        *out = (factor){value->operands[0], ingot_neg(b, value->operands[1])};
    if (out->offset->min == out->offset->max) out->offset = ingot_int(b, INGOT_INT32, out->offset->min);
    int64_t min = out->narrow->min, max = out->narrow->max;
    int64_t shift = min < least ? least - min : max > least + UINT8_MAX ? least + UINT8_MAX - max : 0;
    *out = (factor){ingot_plus(b, out->narrow, shift), ingot_plus(b, out->offset, -shift)};
    return max - min <= UINT8_MAX;
}

/* Words of a weight that stays in its file would be a copy of it, made at every call. */
static bool reads_external(ingot_builder *b, ingot_expr *e) {
    ingot_exprs loads = ingot_loads_in(b, opened(b, e));
    for (int k = 0; k < loads.count; k++)
        if (loads.items[k]->node->external) return true;
    return false;
}

static bool match(const ingot_passes *passes, const ingot_usage *usage, ingot_node *node, product *p) {
    ingot_builder *b = passes->b;
    ingot_contraction c;
    if (!ingot_match_contraction(b, usage, node, &c) || node->value->op != INGOT_MUL ||
        node->value->type != INGOT_INT32 || node->shape.ragged_rank ||
        usage->of[node->id].constancy == INGOT_KNOWN)
        return false;
    const ingot_shape *domain = &node->domain;
    *p = (product){node, domain->rank - 1};
    const ingot_expr *position = domain->at[p->axis];
    double rows = 1;
    for (int axis = 0; axis < p->axis; axis++) {
        if (axis >= node->shape.rank && !ingot_is_int(domain->dims[axis], 1)) return false;
        if (!ingot_uses(c.columns, domain->at[axis])) rows *= (double)domain->dims[axis]->max;
    }
    if (domain->dims[p->axis]->max < LEAST_DEPTH || ingot_dim_varies(domain, p->axis) ||
        !ingot_uses(c.rows, position) || !ingot_uses(c.columns, position))
        return false;

    bool has_weights = ingot_has_weights(b, usage, node, &c);
    if (rows < LEAST_ROWS && !has_weights) return false;
    if (reads_external(b, c.columns) || !as_bytes(b, c.columns, position, INT8_MIN, &p->columns))
        return false;
    p->columns.is_weight = has_weights;
    bool is_bytes = passes->target->has_byte_dot && as_bytes(b, c.rows, position, 0, &p->rows);
    if (!is_bytes) p->rows = (factor){c.rows, ingot_zero(b, INGOT_INT32)};
    p->dot = is_bytes ? INGOT_DOT_BYTES : INGOT_DOT_HALVES;
    p->parts = is_bytes ? 4 : 2;
    return is_bytes || (passes->target->has_half_dot && ingot_fits(c.rows, INGOT_INT16));
}

/* The result's axes that `e` uses, from `first` to `end`, as further axes of `shape`. */
static void copy_used_axes(ingot_builder *b, const product *p, const ingot_expr *e, int first, int end,
                           ingot_shape *shape, ingot_expr **from) {
    for (int axis = first; axis < end; axis++) {
        if (!ingot_uses(e, p->node->domain.at[axis])) continue;
        from[shape->rank] = p->node->domain.at[axis];
        ingot_add_axis(b, shape, p->node->domain.dims[axis]);
    }
}

/* Word number `step` of a factor. Its parts lie `steps` apart, so that vectors read each of them whole. */
static ingot_expr *word_at(ingot_builder *b, const product *p, factor f, int bits, ingot_expr *step) {
    ingot_expr *narrow = f.narrow;
    const ingot_shape *domain = &p->node->domain;
    int last = p->node->shape.rank - 1;
    ingot_expr *from[INGOT_MAX_AXES], *index[INGOT_MAX_AXES], *zero = ingot_zero(b, INGOT_INT32),
                                                              *word = zero;
    ingot_shape shape = {};
    copy_used_axes(b, p, narrow, 0, last, &shape, from);
    int place = shape.rank;
    from[place] = domain->at[p->axis];
    ingot_add_axis(b, &shape, step->extent);
    copy_used_axes(b, p, narrow, last, last + 1, &shape, from);
    memcpy(index, shape.at, sizeof index);
    for (int part = 0; part < p->parts; part++) {
        index[place] = ingot_add(b, shape.at[place], ingot_times(b, step->extent, part));
        ingot_expr *element = ingot_substitute(b, narrow, shape.rank, from, index);
        element = ingot_cases(b, ingot_lt(b, index[place], domain->dims[p->axis]), element, zero);
        element = ingot_and(b, element, ingot_int(b, INGOT_INT32, (1 << bits) - 1));
        word = ingot_or(b, word, ingot_shl(b, element, ingot_int(b, INGOT_INT32, (int64_t)part * bits)));
    }
    ingot_node *words =
        ingot_map(b, &shape, ingot_cast(b, ingot_integer_type(p->parts * bits / 8, false), word));
    words->needs_call |= p->node->needs_call && !f.is_weight;
    from[place] = step;
    return ingot_cast(b, INGOT_INT32, ingot_load(b, words, from));
}

/* `offset` times the sum of the other factor's bytes, given its dot product with ones. */
static ingot_expr *times_sum(ingot_builder *b, const product *p, ingot_expr *offset, ingot_expr *dot,
                             ingot_expr *step) {
    if (ingot_is_int(offset, 0)) return offset;
    ingot_shape domain = {};
    ingot_expr *from[INGOT_MAX_AXES];
    copy_used_axes(b, p, dot, 0, p->node->shape.rank, &domain, from);
    from[domain.rank] = step;
    ingot_add_axis(b, &domain, step->extent);
    dot = ingot_substitute(b, dot, domain.rank, from, domain.at);
    ingot_node *sums = ingot_reduce(b, &domain, domain.rank - 1, INGOT_COMBINE_ADD, dot);
    return ingot_mul(b, offset, ingot_load(b, sums, from));
}

static void rewrite(ingot_builder *b, const product *p) {
    ingot_node *node = p->node;
    ingot_shape domain = node->shape;
    ingot_expr *depth = node->domain.dims[p->axis];
    ingot_expr *step = ingot_add_axis(b, &domain, ingot_ceil_div(b, depth, ingot_index(b, p->parts)));
    ingot_expr *x = word_at(b, p, p->rows, 32 / p->parts, step);
    ingot_expr *y = word_at(b, p, p->columns, 8, step);

    ingot_expr *ones = ingot_int(b, INGOT_INT32, 0x01010101), *total = ingot_total(b, INGOT_INT32);
    ingot_expr *both = ingot_mul(b, p->rows.offset, ingot_cast(b, INGOT_INT32, depth));
    ingot_expr *sum = ingot_add(b, total, ingot_mul(b, both, p->columns.offset));
    sum = ingot_add(b, sum, times_sum(b, p, p->rows.offset, ingot_product(b, p->dot, ones, y), step));
    sum = ingot_add(b, sum, times_sum(b, p, p->columns.offset, ingot_product(b, p->dot, x, ones), step));
    node->domain = domain;
    node->value = ingot_product(b, p->dot, x, y);
    node->finish = ingot_substitute(b, node->finish, 1, &total, &sum);
}

void ingot_multiply_in_words(ingot_passes *passes) {
    ingot_usage usage = ingot_find_usage(passes);
    for (int n = 0; n < usage.order.count; n++) {
        product p;
        ingot_build_beside(passes->b, usage.order.items[n]);
        if (match(passes, &usage, usage.order.items[n], &p)) rewrite(passes->b, &p);
    }
}
