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
    BLOCK_ROWS = 12 * INGOT_TILE_ROWS * INGOT_NARROW_TILE_ROWS,
    SMALL_CACHE = 512 << 10,
    SMALL_FINISH = 4, /* operations, which are worth copying for each of a tile's vectors */
    SHALLOW = 32      /* steps, up to which storing the results sets the pace */
};

typedef ingot_cached_block block;

/* Moves the loops that only the rows use next to the columns, as one. */
static void gather_row_loops(ingot_builder *b, ingot_nest *nest) {
    int columns = nest->rank - 1, first = columns;
    for (int loop = columns - 1; loop >= 0; loop--)
        if (!ingot_uses(nest->columns, nest->vars[loop]) && !ingot_extents_use(nest, nest->vars[loop]))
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
    nest.columns = ingot_rewrite(&flattener, c->columns);
    nest.excess = ingot_rewrite(&flattener, c->excess);
    ingot_simplify_nest(l->b, &nest, nest.vars[c->column_axis]);
    gather_row_loops(l->b, &nest);
    if (nest.depth == nest.rank) ingot_insert_loop(l->b, &nest, nest.depth, ingot_index(l->b, 1), false);
    return nest;
}

/* A shallow product takes wide blocks, so that it stores long runs of each row. A small cache holds few steps
 * of wide elements, so those take narrow ones. */
static int64_t block_columns(const ingot_lowering *l, const ingot_nest *nest) {
    double depth = 1;
    for (int loop = nest->rank; loop < nest->depth; loop++)
        depth *= (double)nest->extents[loop]->max;
    if (depth <= SHALLOW) return INGOT_WIDE_COLUMNS;
    bool is_tight =
        l->target->l2_bytes <= SMALL_CACHE && ingot_type_bytes(nest->value->type) > (int)sizeof(float);
    return is_tight ? INGOT_BLOCK_COLUMNS / 2 : INGOT_BLOCK_COLUMNS;
}

/* How many steps of the first folding loop make a block. That takes a quarter of the cache, which leaves room
 * for the next, the rows and the totals; or half, if one block then has them all and needs no totals. Known
 * numbers are cut evenly. */
static ingot_expr *depth_block(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_expr *extent = nest->extents[nest->rank];
    double bytes =
        ingot_fold_steps(nest) / fmax(ingot_guess(extent), 1) * ingot_type_bytes(nest->value->type);
    int64_t usual =
        (int64_t)fmax(l->target->l2_bytes / 4.0 / (double)block_columns(l, nest) / fmax(bytes, 1), 1);
    ingot_expr *most = ingot_index(b, 2 * usual);
    if (ingot_is_constant(extent) && extent->integer > 2 * usual) {
        int64_t blocks = (extent->integer + usual / 2) / usual;
        return ingot_index(b, (extent->integer + blocks - 1) / blocks);
    }
    return ingot_select(b, ingot_le(b, extent, most), most, ingot_index(b, usual));
}

/* More rows share the cost of fetching a block, and the greater one of packing it. */
static int64_t most_rows(const ingot_node *node) {
    return node->panel ? BLOCK_ROWS : 2 * BLOCK_ROWS;
}

/* Several blocks along the depth keep the totals of all their rows, for which a small cache lacks the room.
 */
static ingot_expr *rows_in_block(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_builder *b = l->b;
    ingot_expr *most = ingot_index(b, most_rows(node));
    if (l->target->l2_bytes > SMALL_CACHE) return most;
    ingot_expr *is_whole = ingot_le(b, nest->extents[nest->rank], depth_block(l, nest));
    return ingot_select(b, is_whole, most, ingot_index(b, BLOCK_ROWS));
}

/* Fewer, unless the columns give threads enough to share. */
int64_t ingot_rows_in_task(const ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    bool is_wide = ingot_guess(nest->extents[nest->rank - 1]) >= 4.0 * (double)block_columns(l, nest);
    return is_wide ? most_rows(node) : BLOCK_ROWS / 4;
}

ingot_expr *ingot_columns_in_task(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_builder *b = l->b;
    ingot_expr *is_single = ingot_eq(b, nest->extents[nest->rank - 2], ingot_index(b, 1));
    ingot_expr *usual = ingot_index(b, block_columns(l, nest));
    if (node->panel || is_single->var_count || !ingot_columns_lie_in_rows(b, nest)) return usual;
    return ingot_select(b, is_single, ingot_index(b, INGOT_WIDE_COLUMNS), usual);
}

ingot_nest ingot_copy_of_columns(ingot_lowering *l, const ingot_nest *nest, ingot_expr *count,
                                 ingot_expr *offset) {
    ingot_nest copy = *nest;
    ingot_remove_loop(&copy, 0);
    copy.rank = copy.depth;
    copy.finish = nest->columns;
    copy.value = copy.columns = nullptr;
    copy.pointer = ingot_reserve_local(l, copy.finish->type, count);
    copy.offset = offset;
    return copy;
}

/* Tiles multiply the padding too, and Intel's processors take a hundred cycles over any subnormal left there.
 */
static void clear_last_tile(ingot_lowering *l, ingot_nest copy, int width) {
    ingot_builder *b = l->b;
    int last = copy.depth - 1;
    ingot_expr *size = ingot_index(b, width), *rest = ingot_mod(b, copy.extents[last], size);
    if (ingot_is_int(rest, 0)) return;
    ingot_scope is_padded = ingot_open_if(l, ingot_lt(b, ingot_index(b, 0), rest), INGOT_NO_FLOW);
    copy.finish = ingot_zero(b, copy.finish->type);
    ingot_expr *first = ingot_sub(b, copy.extents[last], rest), *var = copy.vars[last];
    ingot_remove_loop(&copy, last);
    ingot_replace_in_nest(b, &copy, var, ingot_add(b, first, ingot_insert_loop(b, &copy, last, size, true)));
    ingot_lower_nest(l, copy);
    ingot_close(l, &is_padded, INGOT_NO_FLOW);
}

/* Evaluates the columns' factor into a buffer, and makes the block read it there. */
static void pack_columns(ingot_lowering *l, block *k) {
    ingot_builder *b = l->b;
    ingot_nest *nest = &k->nest;
    int64_t stride = ingot_spread_stride(k->stride, nest->value->type);
    ingot_expr *offset = ingot_index(b, 0), *count = ingot_index(b, stride);
    for (int loop = 2; loop < nest->depth; loop++) {
        count = ingot_capped_product(b, count, nest->extents[loop]);
        offset = ingot_add(b, ingot_mul(b, offset, nest->extents[loop]), nest->vars[loop]);
    }
    offset = ingot_index_add(b, nest->vars[1], stride, offset);
    ingot_nest copy = ingot_copy_of_columns(l, nest, count, offset);
    ingot_sink_loop(&copy, 0, copy.depth - 1);
    if (ingot_is_float(copy.finish->type)) clear_last_tile(l, copy, k->width);
    ingot_find_short_runs(l, &copy);
    ingot_lower_nest(l, copy);
    nest->columns = ingot_read(b, copy.finish->type, ingot_let(l, copy.pointer), offset, nullptr);
}

/* The weights' offset at a column, and at an index of the first folding loop. */
static ingot_expr *weight_at(ingot_builder *b, const ingot_nest *nest, int64_t column, ingot_expr *step) {
    ingot_expr *index[] = {ingot_index(b, column), step};
    return ingot_substitute(b, ingot_weight_read(nest)->operands[1], 2, &nest->vars[1], index);
}

static void find_next_weights(ingot_lowering *l, block *k, ingot_expr *first, ingot_expr *size) {
    ingot_builder *b = l->b;
    const ingot_expr *read = ingot_weight_read(&k->nest);
    const ingot_buffer *weights = read ? ingot_buffer_at(l, read->operands[0]) : nullptr;
    if (!weights || weights->count->max * ingot_type_bytes(read->type) <= l->target->l2_bytes / 2) return;
    ingot_table_put(b->session, &l->program->streamed, weights->node, weights->node);
    ingot_expr *here = weight_at(b, &k->nest, 0, first);
    ingot_expr *deeper = ingot_sub(b, weight_at(b, &k->nest, 0, ingot_add(b, first, size)), here);
    ingot_expr *beside =
        ingot_sub(b, weight_at(b, &k->nest, block_columns(l, &k->nest), ingot_index(b, 0)), here);
    ingot_expr *distance = ingot_select(b, k->is_last, beside, deeper);
    if (!ingot_uses_loops(&k->nest, 0, distance)) k->to_next = ingot_let(l, distance);
}

/* Whether every tile's columns are results that lie together, and finishing them takes little code. */
static bool has_plain_finish(ingot_lowering *l, const block *k, const ingot_node *node) {
    const ingot_expr *all = node->domain.dims[node->shape.rank - 1];
    ingot_nest finish = k->nest;
    finish.value = ingot_zero(l->b, finish.value->type);
    finish.columns = finish.excess = nullptr;
    ingot_vector_fit fit = ingot_fit_vectors(l, &finish, 1);
    return ingot_is_constant(all) && all->integer % k->width == 0 && fit.lanes > 1 && !fit.scattered &&
           !fit.spread && ingot_is_unit_slope(l->b, finish.offset, finish.vars[1]) &&
           ingot_expr_cost(l->b, finish.finish) <= SMALL_FINISH && !ingot_is_pair(finish.finish->type) &&
           !ingot_has_op(l->b, finish.finish, INGOT_CASES);
}

static void sum_block(ingot_lowering *l, block k, const ingot_node *node) {
    ingot_builder *b = l->b;
    ingot_type type = k.nest.value->type;
    ingot_expr *one = ingot_index(b, 1), *depth = k.nest.extents[2], *rows = ingot_index(b, k.height);
    ingot_expr *size = depth_block(l, &k.nest);
    /* An empty sum takes one step too, for its finish. */
    ingot_expr *count = depth->max <= size->min ? one : ingot_max(b, ingot_ceil_div(b, depth, size), one);
    if (count != one) rows = ingot_plus(b, k.nest.extents[0], k.height - INGOT_SHORT_TILE_ROWS - 1);
    k.finishes_tiles = count == one && has_plain_finish(l, &k, node);
    if (!k.finishes_tiles) k.totals = ingot_reserve_local(l, type, ingot_times(b, rows, k.stride));
    ingot_scope steps = ingot_open_loop(l, count, INGOT_NO_FLOW);
    k.is_first = ingot_lt(b, steps.counter, one);
    k.is_last = ingot_le(b, count, ingot_plus(b, steps.counter, 1));
    ingot_expr *first = ingot_mul(b, steps.counter, size), *length = size;

    if (node->panel) find_next_weights(l, &k, first, size);
    if (!ingot_is_constant(depth) || depth->integer % size->integer)
        length = ingot_let_within(l, ingot_min(b, length, ingot_sub(b, depth, first)), 0, size->max);
    ingot_narrow_loop(b, &k.nest, 2, first, count == one ? depth : length);
    if (!node->panel) pack_columns(l, &k);
    ingot_multiply_block(l, &k);
    ingot_close(l, &steps, INGOT_NO_FLOW);
}

/* Chooses the tiles for a nest that has been cut to one block of rows and columns. */
static block plan_block(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_type type = nest->value->type;
    const ingot_expr *columns = nest->extents[1], *all = node->domain.dims[node->shape.rank - 1];
    block k = {*nest, node->value->op, .lanes = l->target->vector_bytes / ingot_type_bytes(type),
               .width = ingot_tile_columns(l->target, type, columns),
               .height = ingot_tile_rows(l->b, l->target, node)};
    if (node->panel && k.width > node->panel) k.width = node->panel;
    if (k.lanes > k.width) k.lanes = k.width;
    while (k.width - k.lanes >= columns->max && k.width > k.lanes)
        k.width -= k.lanes;
    k.is_even = ingot_is_constant(all) && (all->integer - 1) % k.width >= k.width / 2;
    k.stride = (columns->max + k.width - 1) / k.width * k.width;
    return k;
}

void ingot_lower_contraction(ingot_lowering *l, ingot_nest nest, const ingot_node *node) {
    if (ingot_nest_is_empty(&nest)) return;
    if (nest.rank > 2) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        ingot_lower_contraction(l, nest, node);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        return;
    }
    ingot_scope several = ingot_unless_one_row(l, &nest, node);
    ingot_scope rows = ingot_enter_blocks_of(l, &nest, 0, rows_in_block(l, &nest, node), INGOT_NO_FLOW);
    ingot_scope columns = ingot_enter_blocks(l, &nest, 1, block_columns(l, &nest), INGOT_NO_FLOW);
    ingot_scope wide = ingot_unless_few_columns(l, &nest, node);
    if (!wide.statement || !ingot_is_constant(wide.statement->condition))
        sum_block(l, plan_block(l, &nest, node), node);
    ingot_close(l, &wide, INGOT_NO_FLOW);
    ingot_close(l, &columns, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
    ingot_close(l, &several, INGOT_NO_FLOW);
}
