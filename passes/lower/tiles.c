/* Contractions, in register tiles.
 *
 * A block of the columns' factor stays in the second-level cache: panels that were packed at compile time, or
 * else are evaluated into a local buffer. Strips of a few rows, read in place, go through it one tile at a
 * time, each row broadcast against a few vectors of columns. The totals go to a second local buffer, and the
 * finish is an ordinary map over the strip. So a tile is always whole, and there is no code for its tails. */

#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <math.h>

enum {
    SHORT_TILE_ROWS = 4, /* with the tall ones, these make up any multiple of the difference but 2 */
    ROW_VECTORS = 8,     /* the totals of a single row, enough to keep the multipliers busy */
    BLOCK_COLUMNS = INGOT_MAX_LANES,
    BLOCK_ROWS = 12 * INGOT_TILE_ROWS * INGOT_PAIRED_ROWS,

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
    nest.arguments[1] = ingot_rewrite(&flattener, c->excess);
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

/* How many steps of the first folding loop make a block of a quarter of the cache, which leaves room for the
 * next and for the rows; evenly, if their number is known. */
static int64_t depth_block(const ingot_lowering *l, const ingot_nest *nest) {
    const ingot_expr *extent = nest->extents[nest->rank];
    double bytes = guess_depth(nest, nest->rank + 1) * ingot_type_bytes(nest->value->type);
    int64_t most = (int64_t)fmax(l->target->l2_bytes / 4.0 / BLOCK_COLUMNS / fmax(bytes, 1), 1);
    if (!ingot_is_constant(extent) || extent->integer <= most) return most;
    int64_t blocks = (extent->integer + most / 2) / most;
    return (extent->integer + blocks - 1) / blocks;
}

/* More rows share the cost of fetching or packing a block, if the columns give threads enough to share. */
void ingot_contraction_task(const ingot_nest *nest, int64_t out_sizes[2]) {
    bool is_wide = ingot_guess(nest->extents[nest->rank - 1]) >= 4 * BLOCK_COLUMNS;
    out_sizes[0] = is_wide ? BLOCK_ROWS : BLOCK_ROWS / 4;
    out_sizes[1] = BLOCK_COLUMNS;
}

/* A nest of rows, columns and folding loops, cut to one block. */
typedef struct block {
    ingot_nest nest;
    ingot_expr *totals;             /* the buffer; it holds one strip unless the depth takes several blocks */
    int64_t stride;                 /* of its rows */
    ingot_expr *is_first, *is_last; /* of the blocks along the depth */
    ingot_expr *to_next;      /* how far on the next block's weights lie, if they are worth prefetching */
    int lanes, width, height; /* of a vector, of a tile, and of a tall one */
    bool is_packed;
} block;

typedef struct tile {
    int row_count, vector_count;
    ingot_expr *rows[INGOT_PAIRED_ROWS], *columns[ROW_VECTORS];
    ingot_expr *first_row;           /* in the buffer */
    ingot_expr *strip, *strip_count; /* NULL if no other shares these columns */
    bool pairs;
} tile;

static ingot_expr *weight_read(const ingot_nest *nest) {
    ingot_expr *read = nest->arguments[0];
    if (read->op == INGOT_CAST) read = read->operands[0];
    return read->op == INGOT_READ ? read : NULL;
}

/* The strips fetch the next block's panel between them, at an even pace, since memory is far slower than the
 * multipliers. A step takes `parts` of the panel's rows. It fetches from enough places to keep up with two
 * strips, which is as few as can wait for a whole block. */
static void prefetch_panel(ingot_lowering *l, const block *k, const tile *t, const ingot_nest *step,
                           ingot_expr *position, int parts) {
    ingot_builder *b = l->b;
    if (!k->to_next || !t->strip) return;
    const ingot_expr *read = weight_read(step);
    int bytes = ingot_type_bytes(read->type), count = parts * k->width;
    ingot_expr *depth = ingot_index(b, 1);
    for (int loop = 2; loop < k->nest.depth - t->pairs; loop++)
        depth = ingot_mul(b, depth, k->nest.extents[loop]);
    ingot_expr *here = ingot_substitute(b, read->operands[1], 1, &k->nest.vars[1], &t->columns[0]);
    ingot_expr *start = ingot_add(b, ingot_index_add(b, here, -count, position), k->to_next);
    int places = (count * bytes + 2 * INGOT_CACHE_LINE - 1) / (2 * INGOT_CACHE_LINE),
        share = count * bytes / places;
    ingot_expr *strips = ingot_max(b, t->strip_count, ingot_index(b, share > INGOT_CACHE_LINE ? 2 : 1));
    ingot_expr *pace = ingot_ceil_div(b, ingot_index(b, share), strips);
    ingot_expr *done = ingot_add(b, ingot_mul(b, t->strip, depth), position);
    ingot_expr *offset = ingot_add(b, ingot_times(b, start, bytes), ingot_mul(b, done, pace));
    for (int place = 0; place < places; place++)
        ingot_prefetch(l, read->operands[0], ingot_index_add(b, offset, (int64_t)place * share, depth));
}

/* A part of the nest, at the tile's total number `n`. */
static ingot_expr *in_tile(ingot_builder *b, const block *k, const tile *t, int n, ingot_expr *e) {
    ingot_expr *columns = ingot_lanes_from(b, t->columns[n % t->vector_count], k->lanes);
    return ingot_vectorize_pair(b, e, k->nest.vars, (ingot_expr *[]){t->rows[n / t->vector_count], columns},
                                NULL);
}

/* Adds a step's products to total number `n`: one, or the parts of a paired sum. */
static ingot_expr *add_products(ingot_builder *b, const block *k, const tile *t, const ingot_nest *parts,
                                int n, ingot_expr *total) {
    ingot_expr *rows[INGOT_PAIRED_PARTS], *columns[INGOT_PAIRED_PARTS];
    int last = t->pairs ? INGOT_PAIRED_PARTS - 1 : 0;
    for (int part = 0; part <= last; part++) {
        columns[part] = in_tile(b, k, t, n, parts[part].arguments[0]);
        rows[part] = in_tile(b, k, t, n, parts[part].value);
    }
    total = ingot_fma(b, rows[last], columns[last], total);
    if (!t->pairs) return total;
    ingot_expr *first = ingot_add(b, rows[0], columns[1]), *second = ingot_add(b, rows[1], columns[0]);
    return ingot_fma(b, first, second, total);
}

/* Adds the tile's totals to those of the blocks before it. Paired sums start by taking off their excess. */
static void store_totals(ingot_lowering *l, const block *k, const tile *t, ingot_flow flow) {
    ingot_builder *b = l->b;
    ingot_expr *offsets[MAX_TILE], **totals = flow.values;
    for (int n = 0; n < flow.count; n++) {
        ingot_expr *row = ingot_times(b, ingot_plus(b, t->first_row, n / t->vector_count), k->stride);
        offsets[n] = ingot_lanes_from(b, ingot_add(b, row, t->columns[n % t->vector_count]), k->lanes);
    }
    ingot_scope later = ingot_open_if(l, ingot_not(b, k->is_first), flow);
    for (int n = 0; n < flow.count && !ingot_is_constant(k->is_first); n++)
        totals[n] = ingot_add(b, totals[n], ingot_get_now(l, totals[n]->type, k->totals, offsets[n]));
    ingot_open_else(l, &later, flow);
    for (int n = 0; n < flow.count && t->pairs; n++)
        totals[n] = ingot_sub(b, totals[n], in_tile(b, k, t, n, k->nest.arguments[1]));
    ingot_close(l, &later, flow);
    for (int n = 0; n < flow.count; n++)
        ingot_put(l, k->totals, offsets[n], totals[n], NULL);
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
    ingot_nest step = k->nest, parts[INGOT_PAIRED_PARTS];
    step.finish = step.offset = step.arguments[1] = NULL;
    ingot_remove_loop(&step, 0);
    ingot_remove_loop(&step, 0);
    ingot_scope loops[INGOT_MAX_LOOPS];
    int depth = 0, part_count = t->pairs ? INGOT_PAIRED_PARTS : 1;
    for (; step.depth > t->pairs; depth++) {
        position = ingot_mul(b, position, step.extents[0]);
        loops[depth] = ingot_enter_loop(l, &step, flow);
        position = ingot_add(b, position, loops[depth].counter);
    }
    for (int part = 0; part < part_count; part++) {
        parts[part] = step;
        if (t->pairs) ingot_fix_loop(b, &parts[part], 0, ingot_index(b, part));
    }
    prefetch_panel(l, k, t, parts, position, part_count);
    for (int n = 0; n < count; n++)
        totals[n] = add_products(b, k, t, parts, n, totals[n]);
    while (depth--)
        ingot_close(l, &loops[depth], flow);
    store_totals(l, k, t, flow);
}

/* Gives the tile `height` rows from `first` on. Those past the block's end repeat its last. */
static void take_rows(ingot_lowering *l, const block *k, tile *t, ingot_expr *first, int height, int sure) {
    ingot_builder *b = l->b;
    ingot_expr *rows = k->nest.extents[0];
    t->row_count = height;
    for (int r = 0; r < height; r++) {
        t->rows[r] = ingot_plus(b, first, r);
        if (r >= sure)
            t->rows[r] = ingot_let_within(l, ingot_min(b, t->rows[r], ingot_plus(b, rows, -1)), 0, rows->max);
    }
}

/* Takes `height` rows through every panel. */
static void multiply_strip(ingot_lowering *l, const block *k, tile t, ingot_expr *first, int height) {
    ingot_builder *b = l->b;
    int unit = k->height - SHORT_TILE_ROWS;
    bool is_whole = ingot_is_int(ingot_mod(b, k->nest.extents[0], ingot_index(b, unit)), 0);
    take_rows(l, k, &t, first, height, is_whole ? height : height - unit + 1);
    t.vector_count = k->width / k->lanes;
    t.pairs = k->nest.arguments[1] != NULL;
    ingot_scope loop =
        ingot_open_loop(l, ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->width)), INGOT_NO_FLOW);
    for (int v = 0; v < t.vector_count; v++)
        t.columns[v] = ingot_plus(b, ingot_times(b, loop.counter, k->width), (int64_t)v * k->lanes);
    multiply_tile(l, k, &t);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

/* Rows go one by one through several panels at once. A vector past the last column repeats the last. */
static void multiply_rows(ingot_lowering *l, const block *k, ingot_expr *first, ingot_expr *count,
                          ingot_expr *buffer_row) {
    ingot_builder *b = l->b;
    ingot_expr *vectors = ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->lanes));
    tile t = {1, vectors->max < ROW_VECTORS ? (int)vectors->max : ROW_VECTORS};
    ingot_scope rows = ingot_open_loop(l, count, INGOT_NO_FLOW);
    ingot_scope groups =
        ingot_open_loop(l, ingot_ceil_div(b, vectors, ingot_index(b, t.vector_count)), INGOT_NO_FLOW);
    t.rows[0] = ingot_add(b, first, rows.counter);
    t.first_row = ingot_add(b, buffer_row, rows.counter);
    for (int v = 0; v < t.vector_count; v++) {
        ingot_expr *vector = ingot_plus(b, ingot_times(b, groups.counter, t.vector_count), v);
        t.columns[v] = ingot_times(b, ingot_min(b, vector, ingot_plus(b, vectors, -1)), k->lanes);
    }
    multiply_tile(l, k, &t);
    ingot_close(l, &groups, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
}

/* Whether pairing would turn an infinity in one of a strip's rows into NaN, which its excess shows. */
static ingot_expr *has_infinite_excess(ingot_lowering *l, const block *k, ingot_expr *first,
                                       ingot_expr *count) {
    ingot_builder *b = l->b;
    ingot_expr *found = ingot_bool(b, false), *excess = k->nest.arguments[1];
    if (!excess) return found;
    ingot_flow flow = {1, &found};
    ingot_scope rows = ingot_open_loop(l, count, flow);
    ingot_expr *index[] = {ingot_add(b, first, rows.counter), ingot_index(b, 0)};
    excess = ingot_abs(b, ingot_vectorize_pair(b, excess, k->nest.vars, index, NULL));
    found = ingot_or(b, found, ingot_not(b, ingot_lt(b, excess, ingot_highest(b, excess->type))));
    ingot_close(l, &rows, flow);
    return found;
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

static void finish_strip(ingot_lowering *l, const block *k, ingot_expr *first, ingot_expr *count,
                         ingot_expr *buffer_row) {
    ingot_builder *b = l->b;
    ingot_nest map = k->nest;
    ingot_type type = map.value->type;
    map.depth = map.rank;
    map.value = map.arguments[0] = map.arguments[1] = NULL;
    ingot_scope last = ingot_open_if(l, k->is_last, INGOT_NO_FLOW);
    ingot_narrow_loop(b, &map, 0, first, count);
    ingot_expr *offset = ingot_index_add(b, map.vars[1], k->stride, ingot_add(b, buffer_row, map.vars[0]));
    ingot_expr *total = ingot_total(b, type);
    ingot_replace_in_nest(b, &map, total, ingot_read(b, type, ingot_let(l, k->totals), offset, NULL));
    ingot_simplify_nest(b, &map, NULL);
    ingot_lower_nest(l, map);
    ingot_close(l, &last, INGOT_NO_FLOW);
}

/* Tall strips come first, then up to two short ones. One or two rows are a strip of their own kind, and so
 * are rows that must not be paired. */
static void multiply_block(ingot_lowering *l, const block *k) {
    ingot_builder *b = l->b;
    int unit = k->height - SHORT_TILE_ROWS;
    ingot_expr *rows = k->nest.extents[0], *zero = ingot_index(b, 0), *height = ingot_index(b, k->height);
    ingot_expr *units = ingot_ceil_div(b, rows, ingot_index(b, unit));
    ingot_expr *strips = ingot_let_within(l, ingot_ceil_div(b, rows, height), 0, units->max);
    ingot_expr *talls = ingot_max(b, ingot_index_add(b, units, -SHORT_TILE_ROWS / unit, strips), zero);
    talls = ingot_let_within(l, talls, 0, rows->max);
    ingot_scope loop = ingot_open_loop(l, strips, INGOT_NO_FLOW);
    ingot_expr *is_tall = ingot_lt(b, loop.counter, talls);
    ingot_expr *first = ingot_times(b, ingot_min(b, loop.counter, talls), unit);
    first = ingot_let_within(l, ingot_index_add(b, first, SHORT_TILE_ROWS, loop.counter), 0, rows->max - 1);
    ingot_expr *count = ingot_select(b, is_tall, height, ingot_index(b, SHORT_TILE_ROWS));
    count = ingot_let_within(l, ingot_min(b, count, ingot_sub(b, rows, first)), 1, k->height);
    tile t = {.first_row = ingot_is_constant(k->is_first) ? zero : first,
              .strip = loop.counter,
              .strip_count = strips};
    ingot_expr *is_flat = ingot_le(b, rows, ingot_index(b, 2));
    is_flat = ingot_or(b, is_flat, has_infinite_excess(l, k, first, count));
    ingot_scope flat = ingot_open_if(l, is_flat, INGOT_NO_FLOW);
    if (!ingot_is_int(is_flat, 0)) multiply_rows(l, k, first, count, t.first_row);
    ingot_open_else(l, &flat, INGOT_NO_FLOW);
    ingot_scope tall = ingot_open_if(l, is_tall, INGOT_NO_FLOW);
    if (rows->max > SHORT_TILE_ROWS && !ingot_is_int(is_tall, 0)) multiply_strip(l, k, t, first, k->height);
    ingot_open_else(l, &tall, INGOT_NO_FLOW);
    if (!ingot_is_int(is_flat, 1) && !ingot_is_int(is_tall, 1))
        multiply_strip(l, k, t, first, SHORT_TILE_ROWS);
    ingot_close(l, &tall, INGOT_NO_FLOW);
    ingot_close(l, &flat, INGOT_NO_FLOW);
    finish_strip(l, k, first, count, t.first_row);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

/* The weights' offset at a column, and at an index of the first folding loop. */
static ingot_expr *weight_at(ingot_builder *b, const ingot_nest *nest, int64_t column, ingot_expr *step) {
    ingot_expr *index[] = {ingot_index(b, column), step};
    return ingot_substitute(b, weight_read(nest)->operands[1], 2, &nest->vars[1], index);
}

static void find_next_weights(ingot_lowering *l, block *k, ingot_expr *first, int64_t size) {
    ingot_builder *b = l->b;
    const ingot_expr *read = weight_read(&k->nest);
    if (!read || ingot_buffer_at(l, read->operands[0])->count->max * ingot_type_bytes(read->type) <=
                     l->target->l2_bytes / 2)
        return;
    ingot_expr *here = weight_at(b, &k->nest, 0, first);
    ingot_expr *deeper = ingot_sub(b, weight_at(b, &k->nest, 0, ingot_plus(b, first, size)), here);
    ingot_expr *beside = ingot_sub(b, weight_at(b, &k->nest, BLOCK_COLUMNS, ingot_index(b, 0)), here);
    ingot_expr *distance = ingot_select(b, k->is_last, beside, deeper);
    if (!ingot_uses_loops(&k->nest, 0, distance)) k->to_next = ingot_let(l, distance);
}

static void sum_block(ingot_lowering *l, block k) {
    ingot_builder *b = l->b;
    ingot_type type = k.nest.value->type;
    ingot_expr *one = ingot_index(b, 1), *depth = k.nest.extents[2], *rows = ingot_index(b, k.height);
    int64_t size = depth_block(l, &k.nest);
    /* An empty sum takes one step too, for its finish. */
    ingot_expr *count =
        depth->max <= size ? one : ingot_max(b, ingot_ceil_div(b, depth, ingot_index(b, size)), one);
    if (count != one) rows = ingot_plus(b, k.nest.extents[0], k.height - SHORT_TILE_ROWS - 1);
    k.totals = ingot_reserve_local(l, type, ingot_times(b, rows, k.stride));
    ingot_scope steps = ingot_open_loop(l, count, INGOT_NO_FLOW);
    k.is_first = ingot_lt(b, steps.counter, one);
    k.is_last = ingot_le(b, count, ingot_plus(b, steps.counter, 1));
    ingot_expr *first = ingot_times(b, steps.counter, size), *length = ingot_index(b, size);
    if (k.is_packed) find_next_weights(l, &k, first, size);
    if (!ingot_is_constant(depth) || depth->integer % size)
        length = ingot_let_within(l, ingot_min(b, length, ingot_sub(b, depth, first)), 0, size);
    ingot_narrow_loop(b, &k.nest, 2, first, count == one ? depth : length);
    if (!k.is_packed) pack_columns(l, &k);
    multiply_block(l, &k);
    ingot_close(l, &steps, INGOT_NO_FLOW);
}

/* One row uses each column once, so packing them would only add work. */
static void multiply_in_place(ingot_lowering *l, ingot_nest nest) {
    nest.value = ingot_mul(l->b, nest.value, nest.arguments[0]);
    nest.arguments[0] = NULL;
    ingot_fix_loop(l->b, &nest, 0, ingot_index(l->b, 0));
    ingot_find_streams(l, &nest);
    ingot_lower_nest(l, nest);
}

void ingot_lower_contraction(ingot_lowering *l, ingot_nest nest, int panel) {
    if (ingot_nest_is_empty(&nest)) return;
    if (nest.rank > 2) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        ingot_lower_contraction(l, nest, panel);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        return;
    }
    ingot_type type = nest.value->type;
    ingot_scope single = {0};
    if (!panel && nest.extents[0]->min <= 1) {
        single = ingot_open_if(l, ingot_eq(l->b, nest.extents[0], ingot_index(l->b, 1)), INGOT_NO_FLOW);
        multiply_in_place(l, nest);
        ingot_open_else(l, &single, INGOT_NO_FLOW);
    }
    ingot_scope rows = ingot_enter_blocks(l, &nest, 0, BLOCK_ROWS, INGOT_NO_FLOW);
    ingot_scope columns = ingot_enter_blocks(l, &nest, 1, BLOCK_COLUMNS, INGOT_NO_FLOW);
    block k = {nest, .lanes = l->target->vector_bytes / ingot_type_bytes(type),
               .width = ingot_tile_columns(l->target, type, nest.extents[1]),
               .height = nest.arguments[1] ? INGOT_PAIRED_ROWS : INGOT_TILE_ROWS, .is_packed = panel != 0};
    if (panel && k.width > panel) k.width = panel;
    if (k.lanes > k.width) k.lanes = k.width;
    k.stride = (nest.extents[1]->max + k.width - 1) / k.width * k.width;
    sum_block(l, k);
    ingot_close(l, &columns, INGOT_NO_FLOW);
    ingot_close(l, &rows, INGOT_NO_FLOW);
    ingot_close(l, &single, INGOT_NO_FLOW);
}
