/* Turns labelled operands into one loop nest: the batch dims, the output's labels, then the summed ones.
 *
 * A ragged dim is usable once the axes that it depends on are in the nest. So a label takes its size from
 * the first dim that is usable, and the others are checked against it when the nest is complete. */
#include "frontend/ops/reduce/contraction.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include <string.h>

enum { MAX_FACTORS = 2 };

typedef struct nest {
    int count;
    const ingot_factor *factors;
    ingot_shape domain;
    char labels[INGOT_MAX_AXES];                    /* of the domain's axes; 0 for a batch dim */
    bool is_pending[INGOT_MAX_AXES];                /* some dim with that label is still to be checked */
    ingot_expr *index[MAX_FACTORS][INGOT_MAX_AXES]; /* into each factor; null until the axis is in the nest */
} nest;

static int batch_rank(const ingot_factor *factor) {
    return factor->node->shape.rank - (int)strlen(factor->labels);
}

/* The label of an axis, or 0 for a batch dim. */
static char label_of(const ingot_factor *factor, int axis) {
    if (axis < factor->batch_at) return factor->labels[axis];
    axis -= batch_rank(factor);
    if (axis < factor->batch_at) return 0;
    return factor->labels[axis];
}

static const char *operands_text(ingot_builder *b, const nest *n) {
    const char *first = ingot_tensor_text(b, n->factors[0].node);
    if (n->count == 1) return first;
    return ingot_format(b->session, "%s and %s", first, ingot_tensor_text(b, n->factors[1].node));
}

[[noreturn]] static void fail_ragged(ingot_builder *b, const nest *n) {
    ingot_fail(b, "cannot contract %s this way: a ragged dim would come before a dim that it depends on",
               operands_text(b, n));
}

/* A dim of factor `f` in terms of the nest, or null if it is not usable yet. */
static ingot_expr *dim_in_nest(ingot_builder *b, const nest *n, int f, int axis) {
    const ingot_shape *shape = &n->factors[f].node->shape;
    ingot_expr *index[INGOT_MAX_AXES];
    for (int k = 0; k < axis; k++) {
        if (!n->index[f][k] && ingot_uses(shape->dims[axis], shape->at[k])) return nullptr;
        index[k] = n->index[f][k] ? n->index[f][k] : ingot_index(b, 0);
    }
    return ingot_dim_at(b, shape, axis, index);
}

static void add_batch_dims(ingot_builder *b, nest *n) {
    ingot_node *batches[MAX_FACTORS]; /* stand-ins that have only the batch dims */
    for (int f = 0; f < n->count; f++) {
        const ingot_shape *shape = &n->factors[f].node->shape;
        int first = n->factors[f].batch_at, rank = batch_rank(&n->factors[f]);
        if (first > 0 && rank > 0 && shape->ragged_rank >= first) fail_ragged(b, n);
        ingot_shape batch =
            first == 0 ? ingot_outer_shape(shape, rank) : ingot_make_shape(b, rank, shape->dims + first);
        batches[f] = ingot_map(b, &batch, ingot_zero(b, n->factors[f].node->dtype));
    }
    ingot_expr *index[MAX_FACTORS][INGOT_MAX_AXES];
    n->domain = ingot_broadcast_leading(b, n->count, batches, 0, index);
    for (int f = 0; f < n->count; f++)
        for (int k = 0; k < batches[f]->shape.rank; k++)
            n->index[f][n->factors[f].batch_at + k] = index[f][k];
}

/* Requires that two dims agree, over no more of the nest than they vary with. */
static ingot_expr *require_equal(ingot_builder *b, const nest *n, ingot_expr *x, ingot_expr *y) {
    int rank = n->domain.rank;
    while (rank > 0 && !ingot_uses(x, n->domain.at[rank - 1]) && !ingot_uses(y, n->domain.at[rank - 1]))
        rank--;
    ingot_shape rows = ingot_outer_shape(&n->domain, rank);
    const char *message =
        ingot_format(b->session, "cannot contract %s: dims of {} and {} must be equal", operands_text(b, n));
    return ingot_require_equal(b, &rows, x, y, message);
}

/* The size of the label at `position`, given `size` so far, which may be null, and its usable dims. */
static ingot_expr *size_of_label(ingot_builder *b, nest *n, int position, ingot_expr *size) {
    for (int f = 0; f < n->count; f++)
        for (int k = 0; k < n->factors[f].node->shape.rank; k++) {
            if (label_of(&n->factors[f], k) != n->labels[position]) continue;
            ingot_expr *dim = dim_in_nest(b, n, f, k);
            if (dim)
                size = size ? require_equal(b, n, size, dim) : dim;
            else
                n->is_pending[position] = true;
        }
    if (!size) fail_ragged(b, n);
    return size;
}

static void add_label(ingot_builder *b, nest *n, char label, bool is_output) {
    if (memchr(n->labels, label, sizeof n->labels)) return;
    int position = n->domain.rank;
    n->labels[position] = label;
    ingot_expr *axis = ingot_add_axis(b, &n->domain, size_of_label(b, n, position, nullptr));
    for (int f = 0; f < n->count; f++) {
        const ingot_shape *shape = &n->factors[f].node->shape;
        for (int k = 0; k < shape->rank; k++) {
            if (label_of(&n->factors[f], k) != label) continue;
            n->index[f][k] = axis;
            if (is_output && k > 0 && k == shape->ragged_rank) n->domain.ragged_rank = position;
        }
    }
}

ingot_node *ingot_sum_of_products(ingot_builder *b, ingot_type dtype, const ingot_shape *domain, int rank,
                                  ingot_expr *x, ingot_expr *y) {
    x = ingot_cast(b, ingot_compute_type(dtype), x);
    y = ingot_cast(b, ingot_compute_type(dtype), y);
    if (rank == domain->rank) return map_as(b, dtype, domain, ingot_mul(b, x, y));
    return converted(b, dtype, ingot_reduce(b, domain, rank, INGOT_COMBINE_ADD, ingot_mul(b, x, y)));
}

ingot_node *ingot_contract(ingot_builder *b, ingot_type dtype, int count, const ingot_factor *factors,
                           const char *output) {
    nest n = {count, factors};
    add_batch_dims(b, &n);
    int rank = n.domain.rank + (int)strlen(output);
    if (rank > INGOT_MAX_RANK)
        ingot_fail(b, "the result would have %d dims, and the most is %d", rank, INGOT_MAX_RANK);
    for (const char *label = output; *label; label++)
        add_label(b, &n, *label, true);
    for (int f = 0; f < count; f++)
        for (const char *label = factors[f].labels; *label; label++)
            add_label(b, &n, *label, false);
    for (int k = 0; k < n.domain.rank; k++)
        if (n.is_pending[k]) size_of_label(b, &n, k, n.domain.dims[k]);

    ingot_expr *x = ingot_load(b, factors[0].node, n.index[0]);
    if (count == 2)
        return ingot_sum_of_products(b, dtype, &n.domain, rank, x,
                                     ingot_load(b, factors[1].node, n.index[1]));
    if (rank == n.domain.rank) return map_as(b, dtype, &n.domain, x);
    return converted(b, dtype, ingot_reduce(b, &n.domain, rank, INGOT_COMBINE_ADD, ingot_widen(b, x)));
}
