/* Formulas, such as those of dims, that are evaluated apart from the node that gave rise to them: before its
 * region and that region's checks, or once for many users. */
#include "ir/intern.h"
#include "ir/rewrite.h"
#include <string.h>

enum {
    DEEPEST_FORMULA = 48, /* that is repeated wherever it is used */
    LONGEST_FORMULA = 128,
    WORK_A_PART = 48 /* of a formula that is walked, for the time and the memory that takes */
};

ingot_region *ingot_home_of(ingot_builder *b, ingot_expr *formula) {
    ingot_expr_set parts = {};
    ingot_collect(b, &parts, formula);
    ingot_count_work(b, WORK_A_PART * parts.list.count);
    ingot_region *home = b->top;
    for (int k = 0; k < parts.list.count; k++) {
        const ingot_expr *e = parts.list.items[k];
        if (ingot_reads_node(e) && !ingot_region_encloses(e->node->region, home)) home = e->node->region;
    }
    return home;
}

static ingot_expr *guard_read(ingot_rewriter *rewriter, ingot_expr *e) {
    if (!ingot_reads_node(e) || !e->count) return nullptr;
    ingot_builder *b = rewriter->b;
    ingot_expr *index[INGOT_MAX_AXES], *read = ingot_rewrite_operands(rewriter, e);
    ingot_expr *otherwise =
        ingot_is_integer(e->type) ? ingot_int(b, e->type, e->min) : ingot_zero(b, e->type);
    for (int axis = 0; axis < e->count; axis++)
        index[axis] = ingot_rewrite(rewriter, e->operands[axis]);
    for (int axis = e->count - 1; axis >= 0; axis--) {
        ingot_expr *size = ingot_dim_at(b, &e->node->shape, axis, index);
        if (e->op == INGOT_ROW_LENGTH) size = ingot_plus(b, size, -1); /* it reads the next split too */
        read = ingot_cases(b, ingot_within(b, index[axis], size), read, otherwise);
    }
    return read;
}

ingot_expr *ingot_guard_reads(ingot_builder *b, ingot_expr *formula) {
    return ingot_rewrite(&(ingot_rewriter){b, guard_read}, formula);
}

/* The lengths of ragged rows are stored only at the top level, since their sum may leave a loop as a size. */
static bool should_store(const ingot_builder *b, const ingot_expr *e) {
    return e->depth > DEEPEST_FORMULA && (!e->var_count || b->region == b->top);
}

/* A size that leaves a loop must not read what is inside it, so the node goes as far out as it can. */
static ingot_expr *store(ingot_builder *b, ingot_expr *scalar) {
    ingot_region *here = b->region;
    if (here != b->top) b->region = ingot_home_of(b, scalar);
    ingot_node *stored = ingot_scalar(b, b->region == here ? scalar : ingot_guard_reads(b, scalar));
    b->region = here;
    return ingot_cast(b, scalar->type, ingot_load(b, stored, nullptr));
}

ingot_expr *ingot_store_if_deep(ingot_builder *b, ingot_expr *scalar) {
    return should_store(b, scalar) ? store(b, scalar) : scalar;
}

ingot_expr *ingot_store_if_long(ingot_builder *b, ingot_expr *scalar) {
    return scalar->weight > LONGEST_FORMULA && !scalar->var_count ? store(b, scalar) : scalar;
}

ingot_node *ingot_store_deep_dims(ingot_builder *b, ingot_node *node) {
    const ingot_shape *given = &node->shape;
    int axis = 0;
    while (axis < given->rank && !should_store(b, given->dims[axis]))
        axis++;
    if (axis == given->rank) return node;
    ingot_shape shape = ingot_outer_shape(given, axis);
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, given->at, sizeof index);
    index[axis] = ingot_dim_varies(given, axis)
                      ? ingot_add_ragged_axis(b, &shape, ingot_row_splits(b, given, axis))
                      : ingot_add_axis(b, &shape, ingot_store_if_deep(b, given->dims[axis]));
    ingot_copy_axes(b, &shape, given, axis + 1, given->rank, index);
    shape.ragged_rank = given->ragged_rank;
    return ingot_map(b, &shape, ingot_load(b, node, index));
}
