/* Contractions, in register tiles.
 *
 * A block of the result is summed into a local buffer, one tile at a time: a few rows, each read in place and
 * broadcast, by a few vectors of columns. The columns come from panels that were packed at compile time, or
 * else are evaluated into a second local buffer first. The finish is then an ordinary map over the block, so
 * a tile is always whole and there is no code for its tails. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <math.h>

enum {
    SHORT_TILE_ROWS = 4, /* with INGOT_TILE_ROWS, it makes up every even count but 2 */
    ROW_VECTORS = 8,     /* the totals of a single row, enough to keep the multipliers busy */
    MAX_BLOCK_ROWS = 144,
    MAX_DEPTH_BYTES = 4096, /* of one row, between additions to the block */
    MAX_TILE = INGOT_TILE_ROWS * 4
};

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
    ingot_simplify_nest(l->b, &nest, nest.vars[c->column_axis]);
    gather_row_loops(l->b, &nest);
    if (nest.depth == nest.rank) ingot_insert_loop(l->b, &nest, nest.depth, ingot_index(l->b, 1), false);
    return nest;
}

static double guess_depth(const ingot_nest *nest, int first) {
    double depth = 1;
    for (int loop = first; loop < nest->depth; loop++)
        depth *= ingot_guess(nest->extents[loop]);
    return depth;
}

/* How many steps of the first folding loop go into the block at a time; evenly, if their number is known. */
static int64_t depth_block(const ingot_nest *nest) {
    const ingot_expr *extent = nest->extents[nest->rank];
    double bytes = guess_depth(nest, nest->rank + 1) * ingot_type_bytes(nest->value->type);
    int64_t most = (int64_t)fmax(MAX_DEPTH_BYTES / fmax(bytes, 1), 1);
    if (!ingot_is_constant(extent) || extent->integer <= most) return most;
    int64_t blocks = (extent->integer + most / 2) / most;
    return (extent->integer + blocks - 1) / blocks;
}

void ingot_contraction_block(const ingot_lowering *l, const ingot_nest *nest, int64_t out_sizes[2]) {
    int bytes = ingot_type_bytes(nest->value->type);
    double depth = fmin((double)depth_block(nest), (double)nest->extents[nest->rank]->max) *
                   guess_depth(nest, nest->rank + 1);
    /* The block's rows stay in the second-level cache, beside the panels that pass through it. */
    double tiles = floor(0.55 * l->target->l2_bytes / fmax(depth * bytes, 1) / INGOT_TILE_ROWS);
    out_sizes[0] = (int64_t)fmin(fmax(tiles, 4) * INGOT_TILE_ROWS, MAX_BLOCK_ROWS);
    out_sizes[1] = INGOT_MAX_LANES;
}

/* A nest of rows, columns and folding loops, cut to one block. */
typedef struct block {
    ingot_nest nest;
    ingot_expr *totals;   /* the buffer */
    int64_t stride;       /* of its rows */
    ingot_expr *is_first; /* whether the buffer is still empty */
    int lanes, width;     /* of a vector, and of a tile */
    bool is_packed;
} block;

typedef struct tile {
    int row_count, vector_count;
    ingot_expr *rows[INGOT_TILE_ROWS], *columns[ROW_VECTORS];
    ingot_expr *first_row; /* in the buffer */
    ingot_expr *turn;      /* among the tiles that share these columns; NULL if this is the only one */
} tile;

/* While the tiles of one panel run, each fetches its share of the next. */
static void prefetch_panel(ingot_lowering *l, const block *k, const tile *t, const ingot_nest *step,
                           ingot_expr *position) {
    enum { SHARES = 4 };
    ingot_builder *b = l->b;
    ingot_expr *read = step->arguments[0];
    if (read->op == INGOT_CAST) read = read->operands[0];
    if (!k->is_packed || !t->turn || read->op != INGOT_READ) return;
    const ingot_buffer *buffer = ingot_buffer_at(l, read->operands[0]);
    int bytes = ingot_type_bytes(read->type);
    if (buffer->count->max * bytes <= l->target->l2_bytes / 2) return;
    ingot_expr *next = ingot_plus(b, t->columns[0], k->width), *depth = ingot_index(b, 1);
    for (int loop = 2; loop < k->nest.depth; loop++)
        depth = ingot_mul(b, depth, k->nest.extents[loop]);
    ingot_expr *here = ingot_substitute(b, read->operands[1], 1, &k->nest.vars[1], &next);
    ingot_expr *start = ingot_times(b, ingot_index_add(b, here, -k->width, position), bytes);
    ingot_expr *done = ingot_add(b, ingot_mul(b, t->turn, depth), position);
    ingot_prefetch(l, read->operands[0], ingot_index_add(b, start, k->width * bytes / SHARES, done));
}

static void multiply_tile(ingot_lowering *l, const block *k, const tile *t) {
    ingot_builder *b = l->b;
    ingot_expr *totals[MAX_TILE], *position = ingot_index(b, 0);
    int lanes[MAX_TILE], count = t->row_count * t->vector_count;
    for (int n = 0; n < count; n++) {
        totals[n] = ingot_zero(b, k->nest.value->type);
        lanes[n] = k->lanes;
    }
    ingot_flow flow = {count, totals, lanes};
    ingot_nest step = k->nest;
    step.finish = step.offset = NULL;
    ingot_remove_loop(&step, 0);
    ingot_remove_loop(&step, 0);
    ingot_scope loops[INGOT_MAX_LOOPS];
    int depth = 0;
    for (; step.depth; depth++) {
        position = ingot_mul(b, position, step.extents[0]);
        loops[depth] = ingot_enter_loop(l, &step, flow);
        position = ingot_add(b, position, loops[depth].counter);
    }
    prefetch_panel(l, k, t, &step, position);
    for (int n = 0; n < count; n++) {
        ingot_expr *index = ingot_lanes_from(b, t->columns[n % t->vector_count], k->lanes);
        ingot_expr *column = ingot_vectorize(b, step.arguments[0], k->nest.vars[1], index);
        ingot_expr *row = ingot_vectorize(b, step.value, k->nest.vars[0], t->rows[n / t->vector_count]);
        totals[n] = ingot_fma(b, row, column, totals[n]);
    }
    while (depth--)
        ingot_close(l, &loops[depth], flow);

    ingot_expr *offsets[MAX_TILE];
    for (int n = 0; n < count; n++) {
        ingot_expr *row = ingot_times(b, ingot_plus(b, t->first_row, n / t->vector_count), k->stride);
        offsets[n] = ingot_lanes_from(b, ingot_add(b, row, t->columns[n % t->vector_count]), k->lanes);
    }
    if (!ingot_is_constant(k->is_first)) {
        ingot_scope later = ingot_open_if(l, ingot_not(b, k->is_first), flow);
        for (int n = 0; n < count; n++)
            totals[n] = ingot_add(b, totals[n], ingot_get_now(l, totals[n]->type, k->totals, offsets[n]));
        ingot_close(l, &later, flow);
    }
    for (int n = 0; n < count; n++)
        ingot_put(l, k->totals, offsets[n], totals[n], NULL);
}

/* Runs `count` tiles of `height` rows from row `first` on. If the rows are odd, the last is done twice. */
static void multiply_tiles(ingot_lowering *l, const block *k, tile t, ingot_expr *first, ingot_expr *count,
                           int height) {
    ingot_builder *b = l->b;
    if (count->max <= 0) return;
    ingot_expr *rows = k->nest.extents[0];
    ingot_scope loop = ingot_open_loop(l, count, INGOT_NO_FLOW);
    t.row_count = height;
    t.first_row = ingot_index_add(b, first, height, loop.counter);
    t.turn = ingot_add(b, t.turn, loop.counter);
    for (int r = 0; r < height; r++)
        t.rows[r] = ingot_plus(b, t.first_row, r);
    if (!ingot_is_int(ingot_mod(b, rows, ingot_index(b, 2)), 0))
        t.rows[height - 1] =
            ingot_let_within(l, ingot_min(b, t.rows[height - 1], ingot_plus(b, rows, -1)), 0, rows->max);
    multiply_tile(l, k, &t);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

static void multiply_panels(ingot_lowering *l, const block *k) {
    ingot_builder *b = l->b;
    ingot_expr *three = ingot_index(b, 3), *zero = ingot_index(b, 0);
    ingot_expr *pairs = ingot_ceil_div(b, k->nest.extents[0], ingot_index(b, 2));
    ingot_expr *shorts = ingot_let_within(l, ingot_mod(b, ingot_times(b, pairs, 2), three), 0, 2);
    ingot_expr *talls =
        ingot_let_within(l, ingot_div(b, ingot_index_add(b, pairs, -2, shorts), three), 0, pairs->max);
    ingot_scope loop =
        ingot_open_loop(l, ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->width)), INGOT_NO_FLOW);
    tile t = {.vector_count = k->width / k->lanes, .turn = zero};
    for (int v = 0; v < t.vector_count; v++)
        t.columns[v] = ingot_plus(b, ingot_times(b, loop.counter, k->width), (int64_t)v * k->lanes);
    multiply_tiles(l, k, t, zero, talls, INGOT_TILE_ROWS);
    t.turn = talls;
    multiply_tiles(l, k, t, ingot_times(b, talls, INGOT_TILE_ROWS), shorts, SHORT_TILE_ROWS);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

/* A row or two go through several panels at once. A vector past the last column repeats the last. */
static void multiply_rows(ingot_lowering *l, const block *k) {
    ingot_builder *b = l->b;
    ingot_expr *vectors = ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->lanes));
    tile t = {1, vectors->max < ROW_VECTORS ? (int)vectors->max : ROW_VECTORS};
    ingot_scope rows = ingot_open_loop(l, k->nest.extents[0], INGOT_NO_FLOW);
    ingot_scope groups =
        ingot_open_loop(l, ingot_ceil_div(b, vectors, ingot_index(b, t.vector_count)), INGOT_NO_FLOW);
    t.rows[0] = t.first_row = rows.counter;
    for (int v = 0; v < t.vector_count; v++) {
        ingot_expr *vector = ingot_plus(b, ingot_times(b, groups.counter, t.vector_count), v);
        t.columns[v] = ingot_times(b, ingot_min(b, vector, ingot_plus(b, vectors, -1)), k->lanes);
    }
    multiply_tile(l, k, &t);
    ingot_close(l, &groups, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
}

/* Evaluates the columns' factor into `buffer`, and makes the block read it there. */
static void pack_columns(ingot_lowering *l, block *k, ingot_expr *buffer, int64_t stride) {
    ingot_builder *b = l->b;
    ingot_nest copy = k->nest;
    ingot_expr *offset = ingot_index(b, 0);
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

static void multiply_block(ingot_lowering *l, const block *k) {
    ingot_expr *is_flat = ingot_le(l->b, k->nest.extents[0], ingot_index(l->b, 2));
    if (ingot_is_constant(is_flat)) {
        (is_flat->integer ? multiply_rows : multiply_panels)(l, k);
        return;
    }
    ingot_scope choice = ingot_open_if(l, is_flat, INGOT_NO_FLOW);
    multiply_rows(l, k);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    multiply_panels(l, k);
    ingot_close(l, &choice, INGOT_NO_FLOW);
}

static void sum_block(ingot_lowering *l, block k) {
    ingot_builder *b = l->b;
    ingot_expr *zero = ingot_index(b, 0), *depth = k.nest.extents[2];
    int64_t size = depth_block(&k.nest);
    ingot_scope steps = {.counter = zero};
    if (depth->max > size) { /* An empty sum takes one step too, which clears the buffer. */
        ingot_expr *count = ingot_ceil_div(b, depth, ingot_index(b, size));
        steps = ingot_open_loop(l, ingot_max(b, count, ingot_index(b, 1)), INGOT_NO_FLOW);
        ingot_expr *first = ingot_times(b, steps.counter, size), *length = ingot_index(b, size);
        if (!ingot_is_constant(depth) || depth->integer % size)
            length = ingot_let_within(l, ingot_min(b, length, ingot_sub(b, depth, first)), 0, size);
        ingot_narrow_loop(b, &k.nest, 2, first, length);
    }
    k.is_first = ingot_eq(b, steps.counter, zero);
    if (!k.is_packed) {
        /* An odd number of cache lines spreads a panel over all the sets of the cache. */
        ingot_type type = k.nest.value->type;
        int64_t line = INGOT_CACHE_LINE / ingot_type_bytes(type),
                stride = ((k.stride + line - 1) / line | 1) * line;
        ingot_expr *count = ingot_index(b, stride);
        for (int loop = 2; loop < k.nest.depth; loop++)
            count = ingot_capped_product(b, count, k.nest.extents[loop]);
        pack_columns(l, &k, ingot_reserve_local(l, type, count), stride);
    }
    multiply_block(l, &k);
    ingot_close(l, &steps, INGOT_NO_FLOW);
}

static void finish_block(ingot_lowering *l, const block *k) {
    ingot_nest map = k->nest;
    ingot_type type = map.value->type;
    ingot_expr *offset = ingot_index_add(l->b, map.vars[1], k->stride, map.vars[0]);
    map.depth = map.rank;
    map.value = map.arguments[0] = NULL;
    ingot_expr *total = ingot_total(l->b, type);
    ingot_replace_in_nest(l->b, &map, total, ingot_read(l->b, type, ingot_let(l, k->totals), offset, NULL));
    ingot_simplify_nest(l->b, &map, NULL);
    ingot_lower_nest(l, map);
}

void ingot_lower_contraction(ingot_lowering *l, ingot_nest nest, int panel) {
    ingot_builder *b = l->b;
    if (ingot_nest_is_empty(&nest)) return;
    if (nest.rank > 2) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        ingot_lower_contraction(l, nest, panel);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        return;
    }
    ingot_type type = nest.value->type;
    int64_t sizes[2];
    ingot_contraction_block(l, &nest, sizes);
    ingot_scope rows = ingot_enter_blocks(l, &nest, 0, sizes[0], INGOT_NO_FLOW);
    ingot_scope columns = ingot_enter_blocks(l, &nest, 1, sizes[1], INGOT_NO_FLOW);
    block k = {nest, .lanes = l->target->vector_bytes / ingot_type_bytes(type),
               .width = ingot_tile_columns(l->target, type, nest.extents[1]), .is_packed = panel != 0};
    if (panel && k.width > panel) k.width = panel;
    if (k.lanes > k.width) k.lanes = k.width;
    k.stride = (nest.extents[1]->max + k.width - 1) / k.width * k.width;
    k.totals = ingot_reserve_local(l, type, ingot_times(b, ingot_plus(b, nest.extents[0], 1), k.stride));
    sum_block(l, k);
    finish_block(l, &k);
    ingot_close(l, &columns, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
}
