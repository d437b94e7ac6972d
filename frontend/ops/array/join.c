/* Concatenation, and the ops that are concatenations: stack, pad and roll.
 *
 * An element is chosen by lazy cases on its position along the axis. They are linear in it, so a loop over
 * the result splits into a loop for each part. */
#include "frontend/ops/array/common.h"

typedef struct part {
    ingot_node *node;
    ingot_expr *start;                 /* along the axis of the result */
    ingot_expr *index[INGOT_MAX_AXES]; /* into the node, from the axes of the result */
    ingot_expr *offer;                 /* what `choose` gives inside this part */
} part;

/* A binary search for the part in which position `at` lies. */
static ingot_expr *choose(ingot_builder *b, ingot_expr *at, int count, const part *parts) {
    if (count == 1) return parts->offer;
    int half = count / 2;
    ingot_expr *early = choose(b, at, half, parts);
    ingot_expr *late = choose(b, at, count - half, parts + half);
    return ingot_cases(b, ingot_lt(b, at, parts[half].start), early, late);
}

/* The next dim of the result, on which the parts must agree. */
static ingot_expr *common_dim(ingot_builder *b, const ingot_shape *shape, int count,
                              ingot_node *const *nodes) {
    ingot_expr *dim = ingot_dim_at(b, &nodes[0]->shape, shape->rank, shape->at);
    for (int p = 1; p < count; p++)
        dim = ingot_require_same_dim(b, shape, dim, ingot_dim_at(b, &nodes[p]->shape, shape->rank, shape->at),
                                     "the parts");
    return dim;
}

/* Adds the joined dim, and places the nodes along it. Returns how many may hold anything, and at least 1. */
static int place_parts(ingot_builder *b, ingot_shape *shape, int count, ingot_node *const *nodes,
                       part *parts) {
    int axis = shape->rank;
    int placed = 0;
    ingot_expr *end = ingot_index(b, 0);
    for (int p = 0; p < count; p++) {
        ingot_expr *size = ingot_dim_at(b, &nodes[p]->shape, axis, shape->at);
        if (ingot_is_int(size, 0) && (placed > 0 || p < count - 1)) continue;
        parts[placed++] = (part){.node = nodes[p], .start = end};
        end = ingot_add(b, end, size);
    }
    ingot_add_axis(b, shape, end);
    for (int p = 0; p < placed; p++)
        for (int k = 0; k <= axis; k++)
            parts[p].index[k] = k == axis ? ingot_sub(b, shape->at[k], parts[p].start) : shape->at[k];
    return placed;
}

static ingot_node *concat_few(ingot_builder *b, int count, ingot_node *const *nodes, int axis,
                              int ragged_rank) {
    ingot_shape shape = {};
    while (shape.rank < axis)
        ingot_add_axis(b, &shape, common_dim(b, &shape, count, nodes));
    part *parts = INGOT_NEW(b->session, part, count);
    int placed = place_parts(b, &shape, count, nodes, parts);
    for (int k = axis + 1; k < nodes[0]->shape.rank; k++) {
        for (int p = 0; p < placed; p++)
            parts[p].offer = ingot_dim_at(b, &parts[p].node->shape, k, parts[p].index);
        ingot_add_axis(b, &shape,
                       k <= ragged_rank ? choose(b, shape.at[axis], placed, parts)
                                        : common_dim(b, &shape, count, nodes));
        for (int p = 0; p < placed; p++)
            parts[p].index[k] = shape.at[k];
    }
    shape.ragged_rank = ragged_rank;
    for (int p = 0; p < placed; p++)
        parts[p].offer = ingot_load(b, parts[p].node, parts[p].index);
    return ingot_map(b, &shape, choose(b, shape.at[axis], placed, parts));
}

/* Many parts are joined in groups, each as ragged as the whole. */
ingot_node *ingot_concat(ingot_builder *b, int count, ingot_node *const *nodes, int axis) {
    int ragged_rank = 0;
    for (int p = 0; p < count; p++)
        if (nodes[p]->shape.ragged_rank > ragged_rank) ragged_rank = nodes[p]->shape.ragged_rank;
    if (count <= INGOT_WIDEST_MAP) return concat_few(b, count, nodes, axis, ragged_rank);
    ingot_nodes groups = {};
    for (int first = 0; first < count; first += INGOT_WIDEST_MAP) {
        int size = count - first < INGOT_WIDEST_MAP ? count - first : INGOT_WIDEST_MAP;
        INGOT_PUSH(b->session, groups, concat_few(b, size, nodes + first, axis, ragged_rank));
    }
    return ingot_concat(b, groups.count, groups.items, axis);
}

ingot_node *ingot_stack(ingot_builder *b, int count, ingot_node *const *parts, int axis) {
    ingot_node **layers = INGOT_NEW(b->session, ingot_node *, count);
    for (int p = 0; p < count; p++)
        layers[p] = ingot_expand_dims(b, parts[p], axis);
    return ingot_concat(b, count, layers, axis);
}

/* The shape of `x`, but with `size` items along `axis`. */
static ingot_shape resized(ingot_builder *b, const ingot_node *x, int axis, ingot_expr *size) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    index[axis] = ingot_add_axis(b, &shape, size);
    ingot_copy_axes(b, &shape, &x->shape, axis + 1, x->shape.rank, index);
    return shape;
}

ingot_node *ingot_pad_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *before, ingot_expr *after,
                           ingot_expr *fill) {
    if (ingot_is_int(before, 0) && ingot_is_int(after, 0)) return x;
    ingot_shape whole = resized(b, x, axis, ingot_add(b, ingot_add(b, before, after), x->shape.dims[axis]));
    ingot_require_addressable(b, &whole);
    ingot_shape head = resized(b, x, axis, before);
    ingot_shape tail = resized(b, x, axis, after);
    ingot_node *opening = ingot_map(b, &head, fill);
    return ingot_concat(b, INGOT_TENSORS(opening, x, ingot_map(b, &tail, fill)), axis);
}

/* Pads with the tensor's own ends, backwards, leaving out the `skipped` outermost items. */
static ingot_node *mirror_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *before,
                               ingot_expr *after, int skipped) {
    ingot_expr *room = ingot_plus(b, x->shape.dims[axis], -skipped);
    ingot_expr *widest = ingot_max(b, before, after);
    ingot_require(b, nullptr, ingot_le(b, widest, room), "cannot mirror {} items of a dim of size {}",
                  INGOT_EXPRS(widest, x->shape.dims[axis]));
    ingot_expr *backwards = ingot_index(b, -1);
    ingot_node *head = ingot_slice_axis(b, x, axis, ingot_plus(b, before, skipped - 1), before, backwards);
    ingot_node *tail = ingot_slice_axis(b, x, axis, ingot_plus(b, room, -1), after, backwards);
    return ingot_concat(b, INGOT_TENSORS(head, x, tail), axis);
}

static ingot_node *op_concat(ingot_builder *b, const ingot_args *args) {
    ingot_nodes parts = ingot_arg_parts(args, "values");
    int rank = parts.items[0]->shape.rank;
    if (rank == 0 && parts.count == 1) return parts.items[0];
    if (rank == 0) ingot_fail_arg(args, "values", "must not be scalars; stack joins those");
    return ingot_concat(b, parts.count, parts.items, ingot_arg_axis(args, "axis", rank));
}

static ingot_node *op_stack(ingot_builder *b, const ingot_args *args) {
    if (ingot_arg(args, "values")->kind == INGOT_VALUE_TENSOR) { /* which stands for the list of its rows */
        ingot_node *rows = ingot_arg_ranked(args, "values", INGOT_ANY_DTYPE, 1, INGOT_MAX_RANK);
        return ingot_move_axis(b, rows, 0, ingot_arg_axis(args, "axis", rows->shape.rank));
    }
    ingot_nodes parts = ingot_arg_parts(args, "values");
    return ingot_stack(b, parts.count, parts.items,
                       ingot_arg_axis(args, "axis", parts.items[0]->shape.rank + 1));
}

static ingot_node *op_pad(ingot_builder *b, const ingot_args *args) {
    enum { CONSTANT, REFLECT, SYMMETRIC, MODES };
    ingot_node *x = ingot_arg_tensor(args, "tensor", INGOT_ANY_DTYPE);
    ingot_margins widths = ingot_arg_margins(args, "paddings", x->shape.rank);
    int mode =
        ingot_arg_choice(args, "mode", "CONSTANT REFLECT SYMMETRIC constant reflect symmetric") % MODES;
    ingot_expr *fill = ingot_arg_padding(args, "constant_values", x->dtype);
    /* The last dim first, so that the test on it is the innermost. */
    for (int k = x->shape.rank - 1; k >= 0; k--)
        x = mode == CONSTANT ? ingot_pad_axis(b, x, k, widths.before[k], widths.after[k], fill)
                             : mirror_axis(b, x, k, widths.before[k], widths.after[k], mode == REFLECT);
    return x;
}

static ingot_node *roll_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *shift) {
    ingot_expr *one = ingot_index(b, 1);
    ingot_expr *size = x->shape.dims[axis];
    ingot_expr *wrapped = ingot_mod(b, shift, ingot_max(b, size, one));
    ingot_expr *kept = ingot_sub(b, size, wrapped);
    ingot_node *head = ingot_slice_axis(b, x, axis, kept, wrapped, one);
    ingot_node *tail = ingot_slice_axis(b, x, axis, ingot_index(b, 0), kept, one);
    return ingot_concat(b, INGOT_TENSORS(head, tail), axis);
}

static ingot_node *op_roll(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, 1, INGOT_MAX_RANK);
    ingot_ints axes = ingot_arg_ints(args, "axis");
    ingot_expr **shifts = ingot_arg_counted(args, "shift", axes.count);
    for (int k = 0; k < axes.count; k++) {
        const ingot_args *item = ingot_rebind(args, "axis", ingot_int_value(b, axes.items[k]));
        x = roll_axis(b, x, ingot_arg_axis(item, "axis", x->shape.rank), shifts[k]);
    }
    return x;
}

const ingot_op ingot_join_ops[] = {
    {"concat", "values, axis", "The tensors, end to end along an axis.", .tensor = op_concat, .ragged = true},
    {"stack", "values, axis=0", "The tensors, side by side along a new axis.", .tensor = op_stack,
     .ragged = true},
    {"pad", "tensor, paddings, mode='CONSTANT', constant_values=0",
     "The tensor with margins of a constant, or of its mirror image without (REFLECT) or with (SYMMETRIC) "
     "the edge.",
     .tensor = op_pad},
    {"roll", "input, shift, axis",
     "The items moved on by `shift` along each axis, wrapping round at the end.", .tensor = op_roll,
     .ragged = true},
    {}};
