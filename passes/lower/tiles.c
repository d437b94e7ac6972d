/* The register tiles of a contraction.
 *
 * Strips of a few rows, read in place, go through a block of columns one tile at a time, each row broadcast
 * against a few vectors of columns. The totals go to a local buffer, and the finish is an ordinary map over
 * the strip. So a tile is always whole, and there is no code for its tails. */
#include "passes/lower/tiles.h"
#include "ir/index.h"

enum {
    ROW_VECTORS = 8,       /* the totals of a single row, enough to keep the multipliers busy */
    WIDE_TILE = 4,         /* vectors */
    FIRST_BYTES = 512,     /* of a row: about a memory latency of its steps */
    NEAR_ROW_BYTES = 2048, /* rows that lie closer are one stream to the hardware */
    MAX_TILE = INGOT_TILE_ROWS * WIDE_TILE
};

typedef ingot_cached_block block;

typedef struct tile {
    int row_count, vector_count;
    ingot_expr *rows[INGOT_NARROW_TILE_ROWS], *columns[ROW_VECTORS];
    ingot_expr *first_row;           /* in the buffer */
    ingot_expr *strip, *strip_count; /* Null if no other shares these columns */
    bool pairs;
} tile;

ingot_expr *ingot_weight_read(const ingot_nest *nest) {
    ingot_expr *read = nest->columns;
    if (read->op == INGOT_CAST) read = read->operands[0];
    return read->op == INGOT_READ ? read : nullptr;
}

/* The strips fetch the next block's panel between them, at an even pace, since memory is far slower than the
 * multipliers. A step takes `parts` of the panel's rows. It fetches from enough places to keep up with two
 * strips; one alone is a stream that the hardware follows. */
static void prefetch_panel(ingot_lowering *l, const block *k, const tile *t, const ingot_nest *step,
                           ingot_expr *position, int parts) {
    ingot_builder *b = l->b;
    if (!k->to_next || !t->strip) return;
    const ingot_expr *read = ingot_weight_read(step);
    int bytes = ingot_type_bytes(read->type), count = parts * k->width;
    ingot_expr *depth = ingot_index(b, 1);
    for (int loop = 2; loop < k->nest.depth - t->pairs; loop++)
        depth = ingot_mul(b, depth, k->nest.extents[loop]);
    ingot_expr *here = ingot_substitute(b, read->operands[1], 1, &k->nest.vars[1], &t->columns[0]);
    ingot_expr *start = ingot_add(b, ingot_index_add(b, here, -count, position), k->to_next);
    int places = (count * bytes + 2 * INGOT_CACHE_LINE - 1) / (2 * INGOT_CACHE_LINE),
        share = count * bytes / places;
    ingot_expr *one = ingot_index(b, 1), *is_shared = ingot_lt(b, one, t->strip_count);
    ingot_expr *pace = ingot_ceil_div(b, ingot_index(b, share), ingot_max(b, t->strip_count, one));
    pace = ingot_mul(b, pace, ingot_cast(b, INGOT_INDEX, is_shared));
    ingot_expr *done = ingot_add(b, ingot_mul(b, t->strip, depth), position);
    ingot_expr *offset = ingot_add(b, ingot_times(b, start, bytes), ingot_mul(b, done, pace));
    for (int place = 0; place < places; place++)
        ingot_prefetch(l, read->operands[0], ingot_index_add(b, offset, (int64_t)place * share, depth));
}

/* A part of the nest, at the tile's total number `n`. */
static ingot_expr *in_tile(ingot_builder *b, const block *k, const tile *t, int n, ingot_expr *e) {
    ingot_expr *columns = ingot_lanes_from(b, t->columns[n % t->vector_count], k->lanes);
    return ingot_vectorize_pair(b, e, k->nest.vars, (ingot_expr *[]){t->rows[n / t->vector_count], columns},
                                nullptr);
}

/* Adds a step's products to total number `n`: one, or the parts of a paired sum. */
static ingot_expr *add_products(ingot_builder *b, const block *k, const tile *t, const ingot_nest *parts,
                                int n, ingot_expr *total) {
    ingot_expr *rows[INGOT_PAIRED_PARTS], *columns[INGOT_PAIRED_PARTS];
    int last = t->pairs ? INGOT_PAIRED_PARTS - 1 : 0;
    for (int part = 0; part <= last; part++) {
        columns[part] = in_tile(b, k, t, n, parts[part].columns);
        rows[part] = in_tile(b, k, t, n, parts[part].value);
    }
    if (k->product != INGOT_MUL)
        return ingot_add(b, total, ingot_product(b, k->product, rows[0], columns[0]));
    total = ingot_fma(b, rows[last], columns[last], total);
    if (!t->pairs) return total;
    ingot_expr *first = ingot_add(b, rows[0], columns[1]), *second = ingot_add(b, rows[1], columns[0]);
    return ingot_fma(b, first, second, total);
}

/* A row or a vector that repeats another stores the same results again. */
static void finish_vector(ingot_lowering *l, const block *k, const tile *t, int n, ingot_expr *total) {
    ingot_builder *b = l->b;
    ingot_expr *finish =
        ingot_vectorize(b, in_tile(b, k, t, n, k->nest.finish), ingot_total(b, total->type), total);
    ingot_put(l, k->nest.pointer, in_tile(b, k, t, n, k->nest.offset), finish, nullptr);
}

/* Adds the tile's totals to those of the blocks before it. Paired sums start by taking off their excess. */
static void store_totals(ingot_lowering *l, const block *k, const tile *t, ingot_flow flow) {
    ingot_builder *b = l->b;
    ingot_expr *offsets[MAX_TILE], **totals = flow.values;
    for (int n = 0; n < flow.count; n++) {
        ingot_expr *row = ingot_times(b, ingot_plus(b, t->first_row, n / t->vector_count), k->stride);
        offsets[n] = ingot_lanes_from(b, ingot_add(b, row, t->columns[n % t->vector_count]), k->lanes);
    }
    bool has_later = !ingot_is_constant(k->is_first);
    ingot_scope later = {};
    if (has_later) later = ingot_open_if(l, ingot_not(b, k->is_first), flow);
    for (int n = 0; n < flow.count && has_later; n++)
        totals[n] = ingot_add(b, totals[n], ingot_get_now(l, totals[n]->type, k->totals, offsets[n]));
    if (has_later) ingot_open_else(l, &later, flow);
    for (int n = 0; n < flow.count && t->pairs; n++)
        totals[n] = ingot_sub(b, totals[n], in_tile(b, k, t, n, k->nest.excess));
    ingot_close(l, &later, flow);
    for (int n = 0; n < flow.count; n++)
        if (k->finishes_tiles)
            finish_vector(l, k, t, n, totals[n]);
        else
            ingot_put(l, k->totals, offsets[n], totals[n], nullptr);
}

/* The finish would otherwise wait for a whole strip's results, and its residual, at once. */
static void prefetch_finish(ingot_lowering *l, const block *k, const tile *t) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = &k->nest;
    if (!t->strip) return;
    ingot_nest finish = {.finish = nest->finish};
    ingot_exprs exprs = ingot_eager_exprs(b, &finish).list;
    if (!ingot_is_pair(nest->finish->type))
        INGOT_PUSH(b->scratch, exprs, ingot_get(b, nest->finish->type, nest->pointer, nest->offset));
    ingot_scope last = {};
    for (int n = 0; n < exprs.count; n++) {
        ingot_expr *read = exprs.items[n];
        if (read->op != INGOT_READ || !ingot_is_large(l, ingot_buffer_at(l, read->operands[0])) ||
            !ingot_uses(read, nest->vars[0]) || !ingot_is_unit_slope(b, read->operands[1], nest->vars[1]))
            continue;
        if (!last.statement) last = ingot_open_if(l, k->is_last, INGOT_NO_FLOW);
        for (int r = 0; r < t->row_count; r++)
            ingot_prefetch_read(
                l, ingot_substitute(b, read, 2, nest->vars, (ingot_expr *[]){t->rows[r], t->columns[0]}), 0,
                (int64_t)k->width * ingot_type_bytes(read->type));
    }
    ingot_close(l, &last, INGOT_NO_FLOW);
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
    step.finish = step.offset = step.excess = nullptr;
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
static void take_rows(ingot_lowering *l, const block *k, tile *t, ingot_expr *first, int height) {
    ingot_builder *b = l->b;
    ingot_expr *rows = k->nest.extents[0];
    int unit = k->height - INGOT_SHORT_TILE_ROWS, sure = height - unit + 1;
    if (ingot_is_int(ingot_mod(b, rows, ingot_index(b, unit)), 0)) sure = height;

    t->row_count = height;
    for (int r = 0; r < height; r++) {
        t->rows[r] = ingot_plus(b, first, r);
        if (r >= sure)
            t->rows[r] = ingot_let_within(l, ingot_min(b, t->rows[r], ingot_plus(b, rows, -1)), 0, rows->max);
    }
}

/* Takes the tile's rows through `count` tiles of `width` columns, from `first` on. */
static void multiply_tiles(ingot_lowering *l, const block *k, tile t, ingot_expr *first, ingot_expr *count,
                           int width) {
    ingot_builder *b = l->b;
    if (count->max <= 0) return;
    t.vector_count = width / k->lanes;
    ingot_scope loop = ingot_open_loop(l, count, INGOT_NO_FLOW);
    for (int v = 0; v < t.vector_count; v++)
        t.columns[v] = ingot_plus(b, ingot_index_add(b, first, width, loop.counter), (int64_t)v * k->lanes);
    prefetch_finish(l, k, &t);
    multiply_tile(l, k, &t);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

/* The hardware follows each row, but only once it has begun. Rows that are near and adjoin are one to it. */
static void prefetch_next_rows(ingot_lowering *l, const block *k, ingot_expr *first, int height) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = &k->nest;
    ingot_expr *read = nest->value;
    if (read->op != INGOT_READ || nest->depth != 3 ||
        !ingot_is_large(l, ingot_buffer_at(l, read->operands[0])))
        return;
    const ingot_expr *stride = ingot_slope(b, read->operands[1], nest->vars[0]);
    int64_t bytes = ingot_type_bytes(read->type), length = nest->extents[2]->max;
    if (!stride || (stride->max < NEAR_ROW_BYTES / bytes && stride->max <= length)) return;
    if (!ingot_is_safe_before(b, nest, 2, read->operands[1])) return;
    ingot_scope row = ingot_open_loop(l, ingot_index(b, height), INGOT_NO_FLOW);
    ingot_expr *index[] = {ingot_plus(b, ingot_add(b, first, row.counter), height), ingot_index(b, 0),
                           ingot_index(b, 0)};
    ingot_prefetch_read(l, ingot_substitute(b, read, 3, nest->vars, index), 0,
                        length < FIRST_BYTES / bytes ? length * bytes : FIRST_BYTES);
    ingot_close(l, &row, INGOT_NO_FLOW);
}

/* Takes `height` rows through every panel. Where a wide tile would be half empty, single vectors end them. */
static void multiply_strip(ingot_lowering *l, const block *k, tile t, ingot_expr *first, int height) {
    ingot_builder *b = l->b;
    take_rows(l, k, &t, first, height);
    prefetch_next_rows(l, k, first, height);
    t.pairs = k->nest.excess != nullptr;
    int vectors = k->width / k->lanes, most_single = vectors >= WIDE_TILE ? vectors / 2 : 0;
    ingot_expr *all = ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->lanes)),
               *zero = ingot_index(b, 0);
    ingot_expr *tiles = ingot_div(b, ingot_plus(b, all, vectors - 1 - most_single), ingot_index(b, vectors));
    multiply_tiles(l, k, t, zero, tiles, k->width);
    if (!most_single || k->is_even) return;
    t.strip = nullptr;
    ingot_expr *rest = ingot_max(b, ingot_index_add(b, all, -vectors, tiles), zero);
    multiply_tiles(l, k, t, ingot_times(b, tiles, k->width), rest, k->lanes);
}

/* Rows go one by one through several panels at once; by twos, if the weights are too large to read twice. A
 * vector past the last column repeats the last. */
static void multiply_rows(ingot_lowering *l, const block *k, ingot_expr *first, ingot_expr *count,
                          ingot_expr *buffer_row) {
    ingot_builder *b = l->b;
    ingot_expr *vectors = ingot_ceil_div(b, k->nest.extents[1], ingot_index(b, k->lanes));
    tile t = {k->to_next && count->max > 1 ? 2 : 1};
    t.vector_count = vectors->max < ROW_VECTORS / t.row_count ? (int)vectors->max : ROW_VECTORS / t.row_count;
    ingot_scope rows =
        ingot_open_loop(l, ingot_ceil_div(b, count, ingot_index(b, t.row_count)), INGOT_NO_FLOW);
    ingot_scope groups =
        ingot_open_loop(l, ingot_ceil_div(b, vectors, ingot_index(b, t.vector_count)), INGOT_NO_FLOW);
    ingot_expr *row = ingot_times(b, rows.counter, t.row_count), *last = ingot_plus(b, count, -1);
    t.rows[0] = ingot_add(b, first, row);
    t.rows[1] = ingot_add(b, first, ingot_min(b, ingot_plus(b, row, 1), last));
    t.first_row = ingot_add(b, buffer_row, row);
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
    ingot_expr *found = ingot_bool(b, false), *excess = k->nest.excess;
    if (!excess) return found;
    ingot_flow flow = {1, &found};
    ingot_scope rows = ingot_open_loop(l, count, flow);
    ingot_expr *index[] = {ingot_add(b, first, rows.counter), ingot_index(b, 0)};
    excess = ingot_abs(b, ingot_vectorize_pair(b, excess, k->nest.vars, index, nullptr));
    found = ingot_or(b, found, ingot_not(b, ingot_lt(b, excess, ingot_highest(b, excess->type))));
    ingot_close(l, &rows, flow);
    return found;
}

static void finish_strip(ingot_lowering *l, const block *k, ingot_expr *first, ingot_expr *count,
                         ingot_expr *buffer_row) {
    ingot_builder *b = l->b;
    ingot_nest map = k->nest;
    ingot_type type = map.value->type;
    map.depth = map.rank;
    map.value = map.columns = map.excess = nullptr;
    ingot_scope last = ingot_open_if(l, k->is_last, INGOT_NO_FLOW);
    ingot_narrow_loop(b, &map, 0, first, count);
    ingot_expr *offset = ingot_index_add(b, map.vars[1], k->stride, ingot_add(b, buffer_row, map.vars[0]));
    ingot_expr *total = ingot_total(b, type);
    ingot_replace_in_nest(b, &map, total, ingot_read(b, type, ingot_let(l, k->totals), offset, nullptr));
    ingot_simplify_nest(b, &map, nullptr);
    ingot_lower_nest(l, map);
    ingot_close(l, &last, INGOT_NO_FLOW);
}

/* Tall strips come first, then up to two short ones. One or two rows are a strip of their own kind, and so
 * are rows that must not be paired. */
void ingot_multiply_block(ingot_lowering *l, const block *k) {
    ingot_builder *b = l->b;
    int unit = k->height - INGOT_SHORT_TILE_ROWS;
    ingot_expr *rows = k->nest.extents[0], *zero = ingot_index(b, 0), *height = ingot_index(b, k->height);
    ingot_expr *units = ingot_ceil_div(b, rows, ingot_index(b, unit));
    ingot_expr *strips = ingot_let_within(l, ingot_ceil_div(b, rows, height), 0, units->max);
    ingot_expr *talls = ingot_max(b, ingot_index_add(b, units, -INGOT_SHORT_TILE_ROWS / unit, strips), zero);
    talls = ingot_let_within(l, talls, 0, rows->max);
    ingot_scope loop = ingot_open_loop(l, strips, INGOT_NO_FLOW);
    ingot_expr *is_tall = ingot_lt(b, loop.counter, talls);
    ingot_expr *first = ingot_times(b, ingot_min(b, loop.counter, talls), unit);
    first =
        ingot_let_within(l, ingot_index_add(b, first, INGOT_SHORT_TILE_ROWS, loop.counter), 0, rows->max - 1);
    ingot_expr *count = ingot_select(b, is_tall, height, ingot_index(b, INGOT_SHORT_TILE_ROWS));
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
    if (rows->max > INGOT_SHORT_TILE_ROWS && !ingot_is_int(is_tall, 0))
        multiply_strip(l, k, t, first, k->height);
    ingot_open_else(l, &tall, INGOT_NO_FLOW);
    if (!ingot_is_int(is_flat, 1) && !ingot_is_int(is_tall, 1))
        multiply_strip(l, k, t, first, INGOT_SHORT_TILE_ROWS);
    ingot_close(l, &tall, INGOT_NO_FLOW);
    ingot_close(l, &flat, INGOT_NO_FLOW);
    if (!k->finishes_tiles) finish_strip(l, k, first, count, t.first_row);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}
