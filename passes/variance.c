/* A variance needs its mean first, and so reads a large tensor twice. Where both sums have been split, each
 * block takes its deviations from a centre c of its own instead, and gives both while it is in the cache:
 *
 *     sum x         = sum (x - c) + count c
 *     sum (x - m)^2 = sum (x - c)^2 + (c - m)(2 sum (x - c) + count (c - m))
 *
 * The centre is the mean of a sample of the block. Whatever the data, the terms are then at most about
 * SAMPLING times the result, and usually no larger than it, so little cancels. */
#include "ir/rewrite.h"
#include "passes/estimate.h"
#include "passes/usage.h"
#include <float.h>
#include <string.h>

enum { SAMPLING = 16 };
/* Squares are summed at this scale of the deviations, so that they overflow only where the result does. */
static const double SCALE = 1.0 / 8;

typedef struct variance {
    ingot_node *energy, *total; /* these add up the blocks' squared deviations, and their elements */
    const ingot_node *blocks;   /* [block, results...] of (element - mean)^2 */
    ingot_expr *element, *mean;
} variance;

/* The blocks' sums, if `node` adds up those of a sum that was split; otherwise null. */
static const ingot_node *blocks_of(const ingot_node *node) {
    if (node->primitive != INGOT_REDUCE || node->combiner != INGOT_COMBINE_ADD ||
        node->value->op != INGOT_LOAD)
        return nullptr;
    const ingot_node *blocks = node->value->node;
    return blocks->is_partial && blocks->primitive == INGOT_REDUCE ? blocks : nullptr;
}

/* Whether the mean is that of the same elements, so that it is not finite where they are not. */
static bool find_total(ingot_builder *b, variance *v) {
    ingot_expr *load = v->mean->op == INGOT_DIV ? v->mean->operands[0] : v->mean;
    if (load->op != INGOT_LOAD) return false;
    v->total = load->node;
    const ingot_node *sums = blocks_of(v->total);
    const ingot_shape *domain = &v->blocks->domain;
    if (!sums || sums->value != v->element || sums->shape.rank != v->blocks->shape.rank ||
        !ingot_equal_dims(&sums->domain, domain) || load != ingot_load(b, v->total, domain->at + 1))
        return false;
    const ingot_expr *mean = ingot_substitute(b, v->mean, 1, &load, &v->total->finish);
    return mean->op == INGOT_DIV && mean->operands[0] == ingot_total(b, mean->type);
}

static bool only_blocks_fit(const ingot_passes *passes, const ingot_node *blocks) {
    double bytes = ingot_guess_count(&blocks->domain, 1) * ingot_type_bytes(blocks->dtype);
    int cache = passes->target->l2_bytes;
    return bytes <= cache / 2.0 && bytes * (double)blocks->shape.dims[0]->max > cache;
}

static bool match(const ingot_passes *passes, ingot_node *node, variance *v) {
    *v = (variance){node, .blocks = blocks_of(node)};
    if (!v->blocks || !ingot_is_float(v->blocks->dtype) || !only_blocks_fit(passes, v->blocks)) return false;
    const ingot_expr *square = v->blocks->value;
    if (square->op != INGOT_MUL || square->operands[0] != square->operands[1] ||
        square->operands[0]->op != INGOT_SUB)
        return false;
    v->element = square->operands[0]->operands[0];
    v->mean = square->operands[0]->operands[1];
    const ingot_shape *domain = &v->blocks->domain;
    for (int axis = v->blocks->shape.rank; axis < domain->rank; axis++)
        if (ingot_dims_use(domain, axis, domain->at[axis])) return false;
    return !ingot_uses_axes(domain, v->blocks->shape.rank, domain->rank, v->mean) && find_total(passes->b, v);
}

/* How many elements a block has for each result. */
static ingot_expr *count_in_block(ingot_builder *b, const variance *v, const ingot_shape *domain) {
    ingot_expr *count = ingot_index(b, 1);
    for (int axis = v->blocks->shape.rank; axis < domain->rank; axis++)
        count = ingot_mul(b, count, domain->dims[axis]);
    return count;
}

static ingot_node *sum_in_block(ingot_builder *b, const variance *v, const ingot_shape *domain,
                                ingot_expr *value) {
    ingot_node *sums = ingot_reduce(b, domain, v->blocks->shape.rank, INGOT_COMBINE_ADD, value);
    ingot_make_partial(sums, v->blocks);
    return sums;
}

/* The first that is long enough, so that the sample lies together in memory, or else the longest. */
static int sampled_axis(const ingot_shape *domain, int first) {
    int best = first;
    for (int axis = first; axis < domain->rank && ingot_guess(domain->dims[best]) < SAMPLING; axis++)
        if (ingot_guess(domain->dims[axis]) > ingot_guess(domain->dims[best])) best = axis;
    return best;
}

/* The sample is the start of one axis of the block. If its mean is not finite, the centre is 0. */
static ingot_expr *find_centre(ingot_builder *b, const variance *v) {
    const ingot_shape *domain = &v->blocks->domain;
    int axis = sampled_axis(domain, v->blocks->shape.rank);
    ingot_shape sample = ingot_outer_shape(domain, axis);
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, domain->at, sizeof index);
    ingot_expr *length = ingot_ceil_div(b, domain->dims[axis], ingot_index(b, SAMPLING));
    index[axis] = ingot_add_axis(b, &sample, length);
    ingot_copy_axes(b, &sample, domain, axis + 1, domain->rank, index);

    ingot_type type = v->element->type;
    ingot_expr *count = ingot_cast(b, type, count_in_block(b, v, &sample));
    ingot_expr *share = ingot_div(b, ingot_real(b, type, 1), count), *mean = ingot_total(b, type);
    ingot_expr *element = ingot_substitute(b, v->element, domain->rank, domain->at, index);
    ingot_node *centre = sum_in_block(b, v, &sample, ingot_mul(b, element, share));
    ingot_expr *is_finite = ingot_lt(b, ingot_abs(b, mean), ingot_highest(b, type));
    centre->finish = ingot_select(b, is_finite, mean, ingot_zero(b, type));
    return ingot_element(b, centre);
}

static void add_up_instead(ingot_builder *b, const variance *v, ingot_node *whole, ingot_expr *term) {
    const ingot_shape *blocks = &v->blocks->shape;
    whole->value = ingot_substitute(b, term, blocks->rank, blocks->at, whole->value->operands);
}

static void rewrite(ingot_builder *b, const variance *v) {
    const ingot_shape *domain = &v->blocks->domain;
    ingot_type type = v->element->type;
    ingot_expr *centre = find_centre(b, v), *deviation = ingot_sub(b, v->element, centre);
    ingot_expr *sum = ingot_element(b, sum_in_block(b, v, domain, deviation));
    ingot_expr *scale = ingot_real(b, type, SCALE), *square_scale = ingot_real(b, type, SCALE * SCALE);
    ingot_expr *scaled = ingot_fma(b, v->element, scale, ingot_mul(b, centre, ingot_real(b, type, -SCALE)));
    ingot_expr *squares = ingot_element(b, sum_in_block(b, v, domain, ingot_mul(b, scaled, scaled)));
    ingot_expr *size = count_in_block(b, v, domain), *count = ingot_cast(b, type, size);
    add_up_instead(b, v, v->total, ingot_fma(b, count, centre, sum));

    ingot_expr *shift = ingot_sub(b, centre, v->mean), *zero = ingot_zero(b, type);
    ingot_expr *gain =
        ingot_mul(b, ingot_mul(b, shift, square_scale), ingot_fma(b, count, shift, ingot_add(b, sum, sum)));
    /* Squares that overflow stay infinite, and rounding makes none negative. */
    gain = ingot_max(b, gain, ingot_real(b, type, type == INGOT_FLOAT32 ? -FLT_MAX : -DBL_MAX));
    squares = ingot_div(b, ingot_max(b, ingot_add(b, squares, gain), zero), square_scale);
    add_up_instead(b, v, v->energy, ingot_select(b, ingot_lt(b, ingot_index(b, 0), size), squares, zero));
}

void ingot_centre_variances(ingot_passes *passes) {
    ingot_nodes order = ingot_live_nodes(passes->b);
    for (int n = 0; n < order.count; n++) {
        variance v;
        if (!match(passes, order.items[n], &v)) continue;
        ingot_build_beside(passes->b, v.total);
        rewrite(passes->b, &v);
    }
}
