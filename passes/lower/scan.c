/* Running folds. Along the last loop each vector is scanned in a few shuffles; along any other, each row is
 * a map of the one before it. */
#include "ir/index.h"
#include "passes/lower/bypass.h"
#include "passes/lower/schedules.h"

/* Sklansky's scan: at each step, the upper half of every block takes in the last lane of its lower half. */
static ingot_expr *scan_lanes(ingot_builder *b, ingot_combiner combiner, ingot_expr *x, int lanes) {
    ingot_expr *nothing = ingot_splat(b, ingot_identity(b, combiner, x->type), lanes);
    x = ingot_splat(b, x, lanes);
    for (int size = 1; size < lanes; size *= 2) {
        int64_t sources[INGOT_MAX_LANES];
        for (int k = 0; k < lanes; k++)
            sources[k] = k & size ? (k & -size) - 1 : lanes + k;
        x = ingot_combine(b, combiner, x, ingot_shuffle(b, x, nothing, lanes, sources));
    }
    return x;
}

/* The scan of the vector at `first`, which goes on from `total` and moves that on. */
static ingot_expr *scan_vector(ingot_builder *b, const ingot_nest *nest, ingot_expr *first, int lanes,
                               ingot_expr *mask, ingot_expr **total) {
    ingot_expr *prefix =
        ingot_vectorize_masked(b, nest->value, nest->vars[0], ingot_lanes_from(b, first, lanes), mask);
    if (lanes > 1) prefix = scan_lanes(b, nest->combiner, prefix, lanes);
    ingot_expr *scanned = ingot_combine(b, nest->combiner, *total, prefix);
    *total = ingot_combine(b, nest->combiner, *total, ingot_take_lanes(b, prefix, lanes - 1, 1));
    return scanned;
}

static void store_vector(ingot_lowering *l, const ingot_nest *nest, ingot_expr *first, int lanes,
                         ingot_expr *value, ingot_expr *mask) {
    ingot_expr *index = ingot_lanes_from(l->b, first, lanes);
    ingot_put_result(l, nest, ingot_vectorize(l->b, nest->offset, nest->vars[0], index), value, mask);
}

/* A scan that bypasses the caches has rows of whole lines, and stores a line at a time. */
static ingot_expr *scan_vectors(ingot_lowering *l, const ingot_nest *nest, ingot_expr *first,
                                ingot_expr *count, int lanes, ingot_expr *total) {
    ingot_builder *b = l->b;
    int joined = nest->bypasses_caches && lanes > 1 ? (int)ingot_line_of(b, total->type)->integer / lanes : 1;
    ingot_flow flow = {1, &total, &lanes};
    ingot_scope loop = ingot_open_loop(l, ingot_div(b, count, ingot_index(b, joined)), flow);
    first = ingot_index_add(b, first, (int64_t)joined * lanes, loop.counter);
    ingot_prefetch_streams(l, nest, nest->vars[0], &(ingot_tile){1, joined * lanes, {first}});
    ingot_expr *vectors[INGOT_MAX_LANES];
    for (int k = 0; k < joined; k++)
        vectors[k] = scan_vector(b, nest, ingot_plus(b, first, (int64_t)k * lanes), lanes, nullptr, &total);
    store_vector(l, nest, first, joined * lanes, ingot_join_vectors(b, vectors, joined, lanes), nullptr);
    ingot_close(l, &loop, flow);
    return ingot_take_lanes(b, total, 0, 1);
}

/* Products in another order can overflow where TensorFlow's do not. */
bool ingot_may_scan_in_vectors(ingot_type type, ingot_combiner combiner) {
    return !ingot_is_pair(type) && !(ingot_is_float(type) && combiner == INGOT_COMBINE_MUL);
}

static void scan_row(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_type type = nest->value->type;
    ingot_expr *total = ingot_identity(b, nest->combiner, type), *done = ingot_index(b, 0);
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, 0);
    int lanes = ingot_may_scan_in_vectors(type, nest->combiner) ? fit.lanes : 1;
    while (lanes * ingot_type_bytes(type) > l->target->vector_bytes)
        lanes /= 2;
    if (lanes > 1) {
        ingot_expr *vectors = ingot_div(b, nest->extents[0], ingot_index(b, lanes));
        total = scan_vectors(l, nest, done, vectors, lanes, total);
        done = ingot_times(b, vectors, lanes);
    }
    ingot_expr *rest = ingot_sub(b, nest->extents[0], done);
    if (lanes == 1 || rest->max <= 2 || !ingot_mask_pays(l, fit, fit.cost)) {
        scan_vectors(l, nest, done, rest, 1, total);
    } else {
        ingot_scope any = ingot_open_if(l, ingot_lt(b, ingot_index(b, 0), rest), INGOT_NO_FLOW);
        ingot_expr *mask = ingot_lt(b, ingot_lane(b, lanes), rest);
        store_vector(l, nest, done, lanes, scan_vector(b, nest, done, lanes, mask, &total), mask);
        ingot_close(l, &any, INGOT_NO_FLOW);
    }
}

static void map_row(ingot_lowering *l, ingot_nest nest, ingot_expr *index, bool is_first) {
    ingot_builder *b = l->b;
    ingot_expr *previous = ingot_identity(b, nest.combiner, nest.value->type);
    if (!is_first) {
        ingot_expr *back = ingot_plus(b, nest.vars[0], -1);
        ingot_expr *offset = ingot_substitute(b, nest.offset, 1, &nest.vars[0], &back);
        previous = ingot_get(b, nest.value->type, ingot_let(l, nest.pointer), offset);
    }
    nest.finish = ingot_combine(b, nest.combiner, previous, nest.value);
    nest.value = nullptr;
    ingot_fix_loop(b, &nest, 0, index);
    ingot_lower_nest(l, nest);
}

/* Narrow rows: each tile of columns keeps its totals in registers all the way down. */
static void scan_columns(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    ingot_nest nest = *(const ingot_nest *)context;
    ingot_expr *totals[INGOT_MAX_CHUNKS];
    int lanes[INGOT_MAX_CHUNKS];
    for (int k = 0; k < tile->count; k++) {
        totals[k] = ingot_identity(b, nest.combiner, nest.value->type);
        lanes[k] = tile->lanes;
    }
    ingot_flow flow = {tile->count, totals, lanes};
    ingot_scope loop = ingot_enter_loop(l, &nest, flow);
    for (int k = 0; k < tile->count; k++) {
        ingot_expr *index = ingot_lanes_from(b, tile->first[k], tile->lanes);
        totals[k] = ingot_combine(b, nest.combiner, totals[k],
                                  ingot_vectorize_masked(b, nest.value, nest.vars[0], index, tile->mask));
        ingot_put(l, nest.pointer, ingot_vectorize(b, nest.offset, nest.vars[0], index), totals[k],
                  tile->mask);
    }
    ingot_close(l, &loop, flow);
}

static void scan_rows(ingot_lowering *l, ingot_nest nest) {
    enum { NARROW = 32, UNROLL = 4 };
    ingot_builder *b = l->b;
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr *is_narrow =
        nest.depth == 2 ? ingot_le(b, nest.extents[1], ingot_index(b, NARROW)) : ingot_bool(b, false);
    ingot_scope narrow = ingot_open_if(l, is_narrow, INGOT_NO_FLOW);
    if (!ingot_is_int(is_narrow, 0)) {
        ingot_vector_fit fit = ingot_fit_vectors(l, &nest, 1);
        ingot_for_each_tile(l, nest.extents[1],
                            &(ingot_tiling){fit.lanes, UNROLL, .body = scan_columns, .context = &nest,
                                            .masks = ingot_mask_pays(l, fit, fit.cost)});
    }
    ingot_open_else(l, &narrow, INGOT_NO_FLOW);
    if (!ingot_is_int(is_narrow, 1)) {
        ingot_scope any = ingot_open_if(l, ingot_lt(b, zero, nest.extents[0]), INGOT_NO_FLOW);
        map_row(l, nest, zero, true);
        ingot_scope rest = ingot_open_loop(l, ingot_plus(b, nest.extents[0], -1), INGOT_NO_FLOW);
        map_row(l, nest, ingot_plus(b, rest.counter, 1), false);
        ingot_close(l, &rest, INGOT_NO_FLOW);
        ingot_close(l, &any, INGOT_NO_FLOW);
    }
    ingot_close(l, &narrow, INGOT_NO_FLOW);
}

static void scan_nest(ingot_lowering *l, ingot_nest nest, const ingot_expr *axis) {
    if (nest.vars[0] != axis) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        scan_nest(l, nest, axis);
        ingot_close(l, &loop, INGOT_NO_FLOW);
    } else if (nest.depth == 1) {
        scan_row(l, &nest);
    } else {
        scan_rows(l, nest);
    }
}

void ingot_lower_scan(ingot_lowering *l, ingot_node *node, const ingot_rows *rows) {
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &node->shape, node->shape.rank, rows, &flattener);
    ingot_aim_nest(l, &nest, node, ingot_rewrite(&flattener, node->offset));
    nest.value = ingot_rewrite(&flattener, node->value);
    ingot_expr *axis = nest.vars[node->axis], *last = ingot_plus(l->b, nest.extents[node->axis], -1);
    if (node->reverse) ingot_replace_in_nest(l->b, &nest, axis, ingot_sub(l->b, last, axis));
    nest.bypasses_caches = node == l->bypassed;
    if (l->optimize) ingot_simplify_nest(l->b, &nest, axis);
    ingot_find_streams(l, &nest);
    if (!ingot_nest_is_empty(&nest)) scan_nest(l, nest, axis);
}
