/* Cuts a contraction into blocks for the caches.
 *
 * A block of the columns' factor stays in the second-level cache while the rows go through it. It is made of
 * panels that were packed at compile time, or else is evaluated into a local buffer. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/tiles.h"
#include <math.h>

enum {
    BLOCK_COLUMNS = INGOT_MAX_LANES,
    BLOCK_ROWS = 12 * INGOT_TILE_ROWS * INGOT_NARROW_TILE_ROWS,
    WIDE_COLUMNS = 8 * BLOCK_COLUMNS, /* where memory, and not the multipliers, sets the pace */
    SHALLOW = 32,                     /* steps, up to which storing the results does */
    ROW_STEPS = 16                    /* that a single row takes at a time; each is a stream of columns */
};

typedef ingot_cached_block block;

/* Moves the loops that only the rows use next to the columns, as one. */
static void gather_row_loops(ingot_builder *b, ingot_nest *nest) {
    int columns = nest->rank - 1, first = columns;
    for (int loop = columns - 1; loop >= 0; loop--)
        if (!ingot_uses(nest->arguments[0], nest->vars[loop]) && !ingot_extents_use(nest, nest->vars[loop]))
            ingot_sink_loop(nest, loop, --first);
    if (first == columns - 1) return;
    ingot_expr *count = ingot_index(b, 1);
    for (int loop = first; loop < columns; loop++)
        count = ingot_mul(b, count, nest->extents[loop]);
    ingot_expr *position = ingot_insert_loop(b, nest, columns, count, true);
    for (int loop = columns - 1; loop >= first; loop--) {
        ingot_expr *extent = nest->extents[loop];
        ingot_fix_loop(b, nest, loop, loop > first ? ingot_mod(b, position, extent) : position);
        position = ingot_div(b, position, extent);
    }
}

ingot_nest ingot_contraction_nest(ingot_lowering *l, ingot_node *node, const ingot_contraction *c,
                                  const ingot_rows *rows) {
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &node->domain, node->shape.rank, rows, &flattener);
    ingot_aim_nest(l, &nest, node, ingot_rewrite(&flattener, node->offset));
    nest.finish = ingot_rewrite(&flattener, node->finish);
    nest.value = ingot_rewrite(&flattener, c->rows);
    nest.arguments[0] = ingot_rewrite(&flattener, c->columns);
    nest.arguments[1] = ingot_rewrite(&flattener, c->excess);
    ingot_simplify_nest(l->b, &nest, nest.vars[c->column_axis]);
    gather_row_loops(l->b, &nest);
    if (nest.depth == nest.rank) ingot_insert_loop(l->b, &nest, nest.depth, ingot_index(l->b, 1), false);
    return nest;
}

/* A shallow product takes wide blocks, so that it stores long runs of each row. */
static int64_t block_columns(const ingot_nest *nest) {
    double depth = 1;
    for (int loop = nest->rank; loop < nest->depth; loop++)
        depth *= (double)nest->extents[loop]->max;
    return depth <= SHALLOW ? WIDE_COLUMNS : BLOCK_COLUMNS;
}

/* How many steps of the first folding loop make a block of a quarter of the cache, which leaves room for the
 * next and for the rows; evenly, if their number is known. */
static int64_t depth_block(const ingot_lowering *l, const ingot_nest *nest) {
    const ingot_expr *extent = nest->extents[nest->rank];
    double bytes =
        ingot_fold_steps(nest) / fmax(ingot_guess(extent), 1) * ingot_type_bytes(nest->value->type);
    int64_t most = (int64_t)fmax(l->target->l2_bytes / 4.0 / (double)block_columns(nest) / fmax(bytes, 1), 1);
    if (!ingot_is_constant(extent) || extent->integer <= most) return most;
    int64_t blocks = (extent->integer + most / 2) / most;
    return (extent->integer + blocks - 1) / blocks;
}

/* Whether the columns' factor lies along the columns, so that each step reads a row of it. */
static bool walks_rows(ingot_builder *b, const ingot_nest *nest) {
    const ingot_expr *read = ingot_weight_read(nest);
    ingot_expr *slope = read ? ingot_slope(b, read->operands[1], nest->vars[nest->rank - 1]) : NULL;
    return slope && ingot_is_int(slope, 1) &&
           nest->extents[nest->rank - 1]->max > 2 * (int64_t)BLOCK_COLUMNS &&
           nest->extents[nest->rank]->max > 4 * (int64_t)ROW_STEPS;
}

/* More rows share the cost of fetching or packing a block, if the columns give threads enough to share. */
int64_t ingot_rows_in_task(const ingot_nest *nest) {
    bool is_wide = ingot_guess(nest->extents[nest->rank - 1]) >= 4.0 * (double)block_columns(nest);
    return is_wide ? BLOCK_ROWS : BLOCK_ROWS / 4;
}

ingot_expr *ingot_columns_in_task(ingot_builder *b, const ingot_nest *nest, const ingot_node *node) {
    ingot_expr *is_single = ingot_eq(b, nest->extents[nest->rank - 2], ingot_index(b, 1));
    ingot_expr *usual = ingot_index(b, block_columns(nest));
    if (node->panel || is_single->var_count || !walks_rows(b, nest)) return usual;
    return ingot_select(b, is_single, ingot_index(b, WIDE_COLUMNS), usual);
}

/* Evaluates the columns' factor into a buffer, and makes the block read it there. An odd number of cache
 * lines in each of its rows spreads a panel over all the sets of the cache. */
static void pack_columns(ingot_lowering *l, block *k) {
    ingot_builder *b = l->b;
    ingot_nest copy = k->nest;
    int64_t line = INGOT_CACHE_LINE / ingot_type_bytes(copy.value->type),
            stride = ((k->stride + line - 1) / line | 1) * line;
    ingot_expr *offset = ingot_index(b, 0), *count = ingot_index(b, stride);
    for (int loop = 2; loop < copy.depth; loop++)
        count = ingot_capped_product(b, count, copy.extents[loop]);
    ingot_expr *buffer = ingot_reserve_local(l, copy.value->type, count);
    for (int loop = 2; loop < copy.depth; loop++)
        offset = ingot_add(b, ingot_mul(b, offset, copy.extents[loop]), copy.vars[loop]);
    offset = ingot_index_add(b, copy.vars[1], stride, offset);
    ingot_remove_loop(&copy, 0);
    copy.rank = copy.depth;
    ingot_sink_loop(&copy, 0, copy.depth - 1);
    copy.finish = copy.arguments[0];
    copy.value = copy.arguments[0] = NULL;
    copy.pointer = buffer;
    copy.offset = offset;
    ingot_lower_nest(l, copy);
    k->nest.arguments[0] = ingot_read(b, copy.finish->type, ingot_let(l, buffer), offset, NULL);
}

/* The weights' offset at a column, and at an index of the first folding loop. */
static ingot_expr *weight_at(ingot_builder *b, const ingot_nest *nest, int64_t column, ingot_expr *step) {
    ingot_expr *index[] = {ingot_index(b, column), step};
    return ingot_substitute(b, ingot_weight_read(nest)->operands[1], 2, &nest->vars[1], index);
}

static void find_next_weights(ingot_lowering *l, block *k, ingot_expr *first, int64_t size) {
    ingot_builder *b = l->b;
    const ingot_expr *read = ingot_weight_read(&k->nest);
    if (!read || ingot_buffer_at(l, read->operands[0])->count->max * ingot_type_bytes(read->type) <=
                     l->target->l2_bytes / 2)
        return;
    const ingot_node *weight = ingot_buffer_at(l, read->operands[0])->node;
    ingot_table_put(b->session, &l->program->streamed, weight, weight);
    ingot_expr *here = weight_at(b, &k->nest, 0, first);
    ingot_expr *deeper = ingot_sub(b, weight_at(b, &k->nest, 0, ingot_plus(b, first, size)), here);
    ingot_expr *beside =
        ingot_sub(b, weight_at(b, &k->nest, block_columns(&k->nest), ingot_index(b, 0)), here);
    ingot_expr *distance = ingot_select(b, k->is_last, beside, deeper);
    if (!ingot_uses_loops(&k->nest, 0, distance)) k->to_next = ingot_let(l, distance);
}

static void sum_block(ingot_lowering *l, block k, bool is_packed) {
    ingot_builder *b = l->b;
    ingot_type type = k.nest.value->type;
    ingot_expr *one = ingot_index(b, 1), *depth = k.nest.extents[2], *rows = ingot_index(b, k.height);
    int64_t size = depth_block(l, &k.nest);
    /* An empty sum takes one step too, for its finish. */
    ingot_expr *count =
        depth->max <= size ? one : ingot_max(b, ingot_ceil_div(b, depth, ingot_index(b, size)), one);
    if (count != one) rows = ingot_plus(b, k.nest.extents[0], k.height - INGOT_SHORT_TILE_ROWS - 1);
    k.totals = ingot_reserve_local(l, type, ingot_times(b, rows, k.stride));
    ingot_scope steps = ingot_open_loop(l, count, INGOT_NO_FLOW);
    k.is_first = ingot_lt(b, steps.counter, one);
    k.is_last = ingot_le(b, count, ingot_plus(b, steps.counter, 1));
    ingot_expr *first = ingot_times(b, steps.counter, size), *length = ingot_index(b, size);

    if (is_packed) find_next_weights(l, &k, first, size);
    if (!ingot_is_constant(depth) || depth->integer % size)
        length = ingot_let_within(l, ingot_min(b, length, ingot_sub(b, depth, first)), 0, size);
    ingot_narrow_loop(b, &k.nest, 2, first, count == one ? depth : length);
    if (!is_packed) pack_columns(l, &k);
    ingot_multiply_block(l, &k);
    ingot_close(l, &steps, INGOT_NO_FLOW);
}

/* Adds up a few rows of the columns' factor at a time, so that it is read in the order of memory. The totals
 * alternate between two buffers, since the last vector of a map may repeat some of the one before. */
static void sum_by_rows(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    ingot_type type = nest.value->type;
    ingot_scope columns = ingot_enter_blocks(l, &nest, 0, WIDE_COLUMNS, INGOT_NO_FLOW);
    ingot_expr *buffer = ingot_reserve_local(l, type, ingot_index(b, 2 * (int64_t)WIDE_COLUMNS));
    ingot_expr *total = ingot_total(b, type), *half = ingot_index(b, 0),
               *other = ingot_index(b, WIDE_COLUMNS);
    ingot_nest part = nest, map = nest;
    map.depth = map.rank;
    map.value = NULL;
    ingot_nest zeros = map;
    zeros.pointer = part.pointer = buffer;
    zeros.offset = nest.vars[0];
    zeros.finish = ingot_zero(b, type);
    ingot_lower_nest(l, zeros);

    ingot_flow flow = {1, &half};
    ingot_scope steps = ingot_enter_blocks(l, &part, 1, ROW_STEPS, flow);
    ingot_expr *before = ingot_get(b, type, ingot_let(l, buffer), ingot_add(b, half, nest.vars[0]));
    half = ingot_sub(b, other, half);
    part.offset = ingot_add(b, half, nest.vars[0]);
    part.finish = ingot_add(b, before, total);
    ingot_lower_nest(l, part);
    ingot_close(l, &steps, flow);

    ingot_expr *sum = ingot_get(b, type, ingot_let(l, buffer), ingot_add(b, half, nest.vars[0]));
    ingot_replace_in_nest(b, &map, total, sum);
    ingot_lower_nest(l, map);
    ingot_close(l, &columns, INGOT_NO_FLOW);
}

/* One row uses each column once, so packing them would only add work. */
static void multiply_in_place(ingot_lowering *l, ingot_nest nest, ingot_opcode product) {
    bool is_by_rows = walks_rows(l->b, &nest);
    nest.value = ingot_product(l->b, product, nest.value, nest.arguments[0]);
    nest.arguments[0] = NULL;
    ingot_fix_loop(l->b, &nest, 0, ingot_index(l->b, 0));
    if (is_by_rows) {
        sum_by_rows(l, nest);
    } else {
        ingot_find_streams(l, &nest);
        ingot_lower_nest(l, nest);
    }
}

void ingot_lower_contraction(ingot_lowering *l, ingot_nest nest, const ingot_node *node) {
    if (ingot_nest_is_empty(&nest)) return;
    if (nest.rank > 2) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        ingot_lower_contraction(l, nest, node);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        return;
    }
    ingot_type type = nest.value->type;
    ingot_scope single = {0};
    if (!node->panel && nest.extents[0]->min <= 1) {
        single = ingot_open_if(l, ingot_eq(l->b, nest.extents[0], ingot_index(l->b, 1)), INGOT_NO_FLOW);
        multiply_in_place(l, nest, node->value->op);
        ingot_open_else(l, &single, INGOT_NO_FLOW);
    }
    ingot_scope rows = ingot_enter_blocks(l, &nest, 0, BLOCK_ROWS, INGOT_NO_FLOW);
    ingot_scope columns = ingot_enter_blocks(l, &nest, 1, block_columns(&nest), INGOT_NO_FLOW);
    block k = {nest, node->value->op, .lanes = l->target->vector_bytes / ingot_type_bytes(type),
               .width = ingot_tile_columns(l->target, type, nest.extents[1]),
               .height = ingot_tile_rows(l->b, l->target, node)};
    if (node->panel && k.width > node->panel) k.width = node->panel;
    if (k.lanes > k.width) k.lanes = k.width;
    while (k.width - k.lanes >= nest.extents[1]->max && k.width > k.lanes)
        k.width -= k.lanes;
    const ingot_expr *all = node->domain.dims[node->shape.rank - 1];
    k.is_even = ingot_is_constant(all) && (all->integer - 1) % k.width >= k.width / 2;
    k.stride = (nest.extents[1]->max + k.width - 1) / k.width * k.width;
    sum_block(l, k, node->panel != 0);
    ingot_close(l, &columns, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
    ingot_close(l, &single, INGOT_NO_FLOW);
}
