/* Broadcasting: settles each dim of the result in turn, and how each operand is indexed along it. */
#include "frontend/ops/broadcast.h"

/* A dim of the result, as far as the operands seen so far settle it. */
typedef struct extent {
    ingot_expr *dim; /* Null while every one has been 1 */
    bool stretches;  /* it may turn out to be 1, and then gives way to the others */
} extent;

static const char *const mismatch = "cannot broadcast a dim of size {} with one of size {}";

static extent extent_of(ingot_builder *b, const ingot_shape *shape, int axis, ingot_expr *const *index) {
    ingot_expr *dim = ingot_dim_at(b, shape, axis, index);
    return (extent){dim, !ingot_dim_varies(shape, axis) && dim->min <= 1 && dim->max >= 1};
}

static ingot_expr *is_one(ingot_builder *b, ingot_expr *dim) {
    return ingot_eq(b, dim, ingot_index(b, 1));
}

/* Whether `whole` looks like the outcome of broadcasting `part` with other dims. Keeping it as it is stops
 * `(x + y) * x` from having a new dim at every step. */
static bool absorbs(const ingot_expr *whole, const ingot_expr *part) {
    if (whole->op != INGOT_SELECT || whole->id <= part->id) return whole == part;
    return absorbs(whole->operands[1], part) || absorbs(whole->operands[2], part);
}

/* Whether `part` is min(whole, limit), as the dim of `table[:whole]` is. Then neither is 1 unless both are.
 */
static bool is_capped(const ingot_expr *part, const ingot_expr *whole) {
    for (int k = 0; part->op == INGOT_MIN && k < 2; k++)
        if (part->operands[k] == whole && part->operands[!k]->min > 1) return true;
    return false;
}

/* Requires that `part` is `whole`, or a 1 that stretches to it. */
static void require_fit(ingot_builder *b, const ingot_shape *rows, extent part, ingot_expr *whole,
                        const char *message) {
    ingot_expr *fits = ingot_eq(b, part.dim, whole);
    if (part.stretches) fits = ingot_or(b, fits, is_one(b, part.dim));
    ingot_require(b, rows, fits, message, INGOT_EXPRS(part.dim, whole));
}

static extent merge(ingot_builder *b, const ingot_shape *rows, extent x, extent y) {
    if (y.stretches && ingot_is_int(y.dim, 1)) return x;
    if (!x.dim) return y;
    if (x.dim == y.dim) return (extent){x.dim, x.stretches && y.stretches};
    if (!x.stretches && !y.stretches) return (extent){ingot_require_equal(b, rows, x.dim, y.dim, mismatch)};

    if (is_capped(x.dim, y.dim) || is_capped(y.dim, x.dim)) {
        ingot_require_equal(b, rows, x.dim, y.dim, mismatch);
        return (extent){is_capped(x.dim, y.dim) ? y.dim : x.dim, x.stretches && y.stretches};
    }
    if (x.stretches && (!y.stretches || y.dim->id > x.dim->id)) return merge(b, rows, y, x);
    if (!x.stretches || absorbs(x.dim, y.dim)) {
        require_fit(b, rows, y, x.dim, mismatch);
        return x;
    }
    ingot_expr *gives_way = is_one(b, x.dim), *agree = ingot_eq(b, x.dim, y.dim);
    agree = ingot_or(b, agree, ingot_or(b, gives_way, is_one(b, y.dim)));
    ingot_require(b, nullptr, agree, mismatch, INGOT_EXPRS(y.dim, x.dim));
    return (extent){ingot_select(b, gives_way, y.dim, x.dim), true};
}

static ingot_expr *index_along(ingot_builder *b, extent part, ingot_expr *whole, ingot_expr *axis) {
    bool may_differ = part.dim != whole && !is_capped(part.dim, whole);
    return part.stretches && may_differ ? ingot_broadcast_index(b, part.dim, axis) : axis;
}

ingot_shape ingot_broadcast_leading(ingot_builder *b, int count, ingot_node *const *nodes, int kept,
                                    ingot_expr *(*indices)[INGOT_MAX_AXES]) {
    int full_rank = kept;
    for (int k = 0; k < count; k++)
        if (nodes[k]->shape.rank > full_rank) full_rank = nodes[k]->shape.rank;

    ingot_shape shape = {};
    extent *parts = INGOT_NEW(b->session, extent, count);
    for (int axis = 0; axis < full_rank - kept; axis++) {
        extent whole = {};
        for (int k = 0; k < count; k++) {
            int own = axis - (full_rank - nodes[k]->shape.rank);
            if (own < 0) continue;
            parts[k] = extent_of(b, &nodes[k]->shape, own, indices[k]);
            whole = merge(b, &shape, whole, parts[k]);
            if (own > 0 && own <= nodes[k]->shape.ragged_rank) shape.ragged_rank = axis;
        }
        ingot_expr *dim = whole.dim ? whole.dim : ingot_index(b, 1), *at = ingot_add_axis(b, &shape, dim);
        for (int k = 0; k < count; k++) {
            int own = axis - (full_rank - nodes[k]->shape.rank);
            if (own >= 0) indices[k][own] = index_along(b, parts[k], dim, at);
        }
    }
    return shape;
}

ingot_shape ingot_broadcast(ingot_builder *b, int count, ingot_node *const *nodes, ingot_expr **elements) {
    ingot_expr *(*indices)[INGOT_MAX_AXES] = ingot_allocate(b->session, count, sizeof *indices);
    ingot_shape shape = ingot_broadcast_leading(b, count, nodes, 0, indices);
    for (int k = 0; k < count; k++)
        elements[k] = ingot_load(b, nodes[k], indices[k]);
    return shape;
}

static ingot_expr *load_within(ingot_builder *b, ingot_node *node, const ingot_shape *shape, bool stretch,
                               const char *message) {
    ingot_expr *index[INGOT_MAX_AXES] = {};
    ingot_shape rows = *shape;
    for (int own = 0; own < node->shape.rank; own++) {
        rows.rank = own + shape->rank - node->shape.rank;
        extent part = extent_of(b, &node->shape, own, index);
        part.stretches &= stretch;
        require_fit(b, &rows, part, shape->dims[rows.rank], message);
        index[own] = index_along(b, part, shape->dims[rows.rank], shape->at[rows.rank]);
    }
    return ingot_load(b, node, index);
}

ingot_expr *ingot_broadcast_load(ingot_builder *b, ingot_node *node, const ingot_shape *shape) {
    if (node->shape.rank > shape->rank)
        ingot_fail(b, "cannot broadcast %s to rank %d", ingot_tensor_text(b, node), shape->rank);
    return load_within(b, node, shape, true, "cannot broadcast a dim of size {} to size {}");
}

ingot_node *ingot_broadcast_to(ingot_builder *b, ingot_node *node, const ingot_shape *shape) {
    return ingot_map(b, shape, ingot_broadcast_load(b, node, shape));
}

ingot_expr *ingot_matching_load(ingot_builder *b, ingot_node *node, const ingot_shape *shape) {
    if (node->shape.rank != shape->rank)
        ingot_fail(b, "the shapes must be equal, but %s is not of rank %d", ingot_tensor_text(b, node),
                   shape->rank);
    return load_within(b, node, shape, false, "the shapes must be equal, but a dim has sizes {} and {}");
}

ingot_node *ingot_where(ingot_builder *b, ingot_node *condition, ingot_node *x, ingot_node *y) {
    ingot_expr *elements[3];
    ingot_shape shape = ingot_broadcast(b, 3, (ingot_node *[]){condition, x, y}, elements);
    return ingot_map(b, &shape, ingot_select(b, elements[0], elements[1], elements[2]));
}
