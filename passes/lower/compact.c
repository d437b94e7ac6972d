/* Compactions: the lanes that each vector keeps are packed together, and stored after those before. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/lower/schedules.h"

enum { PERMUTED_LANES = 8 }; /* without an instruction for it, a table gives the permutation of this many */

/* A whole vector is stored, and the next overwrites the lanes that were not kept. Only near the row's end,
 * where that would pass it, does the store need a mask. */
static ingot_expr *keep_lanes(ingot_lowering *l, const ingot_nest *nest, ingot_expr *index,
                              ingot_expr *kept) {
    ingot_builder *b = l->b;
    int lanes = index->lanes;
    ingot_expr *mask = ingot_vectorize(b, nest->condition, nest->vars[0], index);
    ingot_expr *value = ingot_vectorize(b, nest->value, nest->vars[0], index);
    ingot_expr *count = ingot_cast(b, INGOT_INDEX, mask);
    if (lanes > 1) {
        mask = ingot_splat(b, mask, lanes);
        value = ingot_make(b, INGOT_COMPRESS, value->type, INGOT_EXPRS(ingot_splat(b, value, lanes), mask));
        count = ingot_count_lanes(b, mask);
    }
    value = ingot_let(l, value);
    count = ingot_let(l, count);
    ingot_expr *offset = ingot_lanes_from(b, ingot_add(b, nest->offset, kept), lanes);
    ingot_scope room = ingot_open_if(l, ingot_le(b, ingot_plus(b, kept, lanes), nest->room), INGOT_NO_FLOW);
    ingot_put(l, nest->pointer, offset, value, nullptr);
    if (lanes > 1) {
        ingot_open_else(l, &room, INGOT_NO_FLOW);
        ingot_expr *last_mask = ingot_lt(b, ingot_lane(b, lanes), count);
        ingot_scope any = ingot_open_if(l, ingot_lt(b, ingot_index(b, 0), count), INGOT_NO_FLOW);
        ingot_put(l, nest->pointer, offset, value, last_mask);
        ingot_close(l, &any, INGOT_NO_FLOW);
    }
    ingot_close(l, &room, INGOT_NO_FLOW);
    return ingot_add(b, kept, count);
}

static ingot_expr *keep_vectors(ingot_lowering *l, const ingot_nest *nest, ingot_expr *first,
                                ingot_expr *count, int lanes, ingot_expr *kept) {
    ingot_flow flow = {1, &kept};
    ingot_scope loop = ingot_open_loop(l, count, flow);
    kept = keep_lanes(l, nest,
                      ingot_lanes_from(l->b, ingot_index_add(l->b, first, lanes, loop.counter), lanes), kept);
    ingot_close(l, &loop, flow);
    return kept;
}

ingot_expr *ingot_compact_row(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    nest.offset = ingot_let(l, nest.offset);
    nest.room = ingot_let(l, nest.room);
    ingot_expr *done = ingot_index(b, 0), *kept = done;
    int bytes = ingot_type_bytes(nest.value->type);
    if (bytes >= 4 && !ingot_is_pair(nest.value->type) && ingot_fit_vectors(l, &nest, 0).lanes > 1) {
        int lanes = l->target->has_compress ? l->target->vector_bytes / bytes : PERMUTED_LANES;
        ingot_expr *vectors = ingot_div(b, nest.extents[0], ingot_index(b, lanes));
        kept = keep_vectors(l, &nest, done, vectors, lanes, kept);
        done = ingot_times(b, vectors, lanes);
    }
    return keep_vectors(l, &nest, done, ingot_sub(b, nest.extents[0], done), 1, kept);
}

static void compact_rows(ingot_lowering *l, ingot_nest nest) {
    if (nest.depth == 1) {
        ingot_compact_row(l, nest);
        return;
    }
    ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    compact_rows(l, nest);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

void ingot_lower_compaction(ingot_lowering *l, ingot_node *node, const ingot_rows *rows) {
    int last = node->shape.rank - 1;
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &node->domain, last + 1, rows, &flattener);
    ingot_aim_nest(l, &nest, node, ingot_row_offset(&flattener, node, &node->domain, last));
    nest.value = ingot_rewrite(&flattener, node->value);
    nest.condition = ingot_rewrite(&flattener, node->condition);
    nest.room = ingot_rewrite(&flattener, node->shape.dims[last]);
    if (!ingot_nest_is_empty(&nest)) compact_rows(l, nest);
}
