/* Maps that read along one loop and store along another. They go by squares, transposed in registers. */
#include "ir/index.h"
#include "passes/lower/bypass.h"
#include "passes/lower/schedules.h"

enum { MAX_SIDE = 8 }; /* a square and its shuffles must fit in the registers */

static bool is_transposed(ingot_builder *b, const ingot_expr *e, const ingot_expr *across,
                          const ingot_expr *last) {
    if (e->op != INGOT_READ) return false;
    const ingot_expr *far = ingot_slope(b, e->operands[1], last);
    return far && far->max > INGOT_NEAR_STRIDE && ingot_is_unit_slope(b, e->operands[1], across);
}

int ingot_transposed_loop(ingot_lowering *l, const ingot_nest *nest) {
    int last = nest->rank - 1;
    if (nest->value || last < 1 || ingot_is_pair(nest->finish->type) || nest->extents[last]->max < 2)
        return -1;
    ingot_exprs exprs = ingot_nest_exprs(l->b, nest);
    for (int loop = last - 1; loop >= 0 && !ingot_extents_use(nest, nest->vars[loop]); loop--)
        for (int k = 0; k < exprs.count; k++)
            if (is_transposed(l->b, exprs.items[k], nest->vars[loop], nest->vars[last])) return loop;
    return -1;
}

typedef struct square {
    const ingot_nest *nest;
    int side;
    int width; /* of its rows: the side, or twice that if two squares side by side store whole cache lines */
    int inner; /* the longer loop, so that the fewest rows of memory are open at a time */
    const ingot_tile *rows, *columns;
} square;

static ingot_expr *read_column(ingot_lowering *l, const square *s, ingot_expr *read, int column) {
    ingot_builder *b = l->b;
    ingot_expr *index[] = {s->rows->first[0], ingot_plus(b, s->columns->first[0], column)};
    if (s->columns->mask) index[1] = ingot_min(b, index[1], ingot_plus(b, s->nest->extents[1], -1));
    if (!s->rows->mask) ingot_prefetch_one_of_many(l, ingot_substitute(b, read, 2, s->nest->vars, index));
    index[0] = ingot_lanes_from(b, index[0], s->side);
    return ingot_vectorize_pair(b, read, s->nest->vars, index, s->rows->mask);
}

/* Enters, in each row's rewriter, that row of the square that `read` reads by columns. */
static void transpose_read(ingot_lowering *l, const square *s, ingot_expr *read, ingot_rewriter *rewriters) {
    ingot_builder *b = l->b;
    ingot_expr *vectors[MAX_SIDE];
    for (int k = 0; k < s->side; k++) {
        vectors[k] = read_column(l, s, read, k);
        if (s->width > s->side)
            vectors[k] = ingot_join_lanes(b, vectors[k], read_column(l, s, read, s->side + k));
    }
    for (int size = s->side / 2; size; size /= 2)
        for (int k = 0; k < s->side; k++)
            if (!(k & size)) ingot_exchange_lanes(b, &vectors[k], &vectors[k | size], size);
    for (int k = 0; k < s->side; k++)
        ingot_table_put(b->scratch, &rewriters[k].done, read, vectors[k]);
}

static void store_square(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    square *s = context;
    *(s->inner ? &s->columns : &s->rows) = tile;
    const ingot_tile *columns = s->columns;
    const ingot_nest *nest = s->nest;
    ingot_rewriter rewriters[MAX_SIDE];
    for (int k = 0; k < s->rows->lanes; k++) {
        rewriters[k] = (ingot_rewriter){.b = b};
        ingot_table_put(b->scratch, &rewriters[k].done, nest->vars[0], ingot_plus(b, s->rows->first[0], k));
    }
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count && columns->lanes > 1 && s->rows->lanes > 1; k++)
        if (is_transposed(b, exprs.items[k], nest->vars[0], nest->vars[1]))
            transpose_read(l, s, exprs.items[k], rewriters);
    ingot_expr *index = ingot_lanes_from(b, columns->first[0], columns->lanes);
    ingot_scope rows[MAX_SIDE] = {}; /* nested, so that each finds the shuffles of those before */
    for (int k = 0; k < s->rows->lanes; k++) {
        if (k && s->rows->mask)
            rows[k] = ingot_open_if(l, ingot_lt(b, ingot_index(b, k), nest->extents[0]), INGOT_NO_FLOW);
        ingot_expr *value = ingot_rewrite(&rewriters[k], nest->finish);
        ingot_expr *offset =
            ingot_vectorize(b, ingot_rewrite(&rewriters[k], nest->offset), nest->vars[1], index);
        ingot_put_result(l, nest, offset,
                         ingot_vectorize_masked(b, value, nest->vars[1], index, columns->mask),
                         columns->mask);
    }
    for (int k = s->rows->lanes - 1; k > 0; k--)
        ingot_close(l, &rows[k], INGOT_NO_FLOW);
}

static void tile_side(ingot_lowering *l, square *s, int loop,
                      void (*body)(ingot_lowering *, const ingot_tile *, void *)) {
    bool masks = ingot_mask_pays(l, (ingot_vector_fit){.can_mask = true}, 0);
    ingot_for_each_tile(
        l, s->nest->extents[loop],
        &(ingot_tiling){loop ? s->width : s->side, 1, .body = body, .context = s, .masks = masks});
}

static void store_squares(ingot_lowering *l, const ingot_tile *tile, void *context) {
    square *s = context;
    *(s->inner ? &s->rows : &s->columns) = tile;
    tile_side(l, s, s->inner, store_square);
}

static void lower_squares(ingot_lowering *l, const ingot_nest *nest, int side, int width) {
    square s = {nest, side, width, nest->extents[1]->max >= nest->extents[0]->max};
    tile_side(l, &s, !s.inner, store_squares);
}

static int widest_side(const ingot_lowering *l, ingot_type type) {
    int lanes = l->target->vector_bytes / ingot_type_bytes(type);
    return lanes < MAX_SIDE ? lanes : MAX_SIDE;
}

bool ingot_two_squares_fill_line(const ingot_lowering *l, ingot_type type) {
    return 2 * widest_side(l, type) * ingot_type_bytes(type) == INGOT_CACHE_LINE;
}

void ingot_lower_transposition(ingot_lowering *l, ingot_nest nest) {
    ingot_type type = nest.finish->type;
    nest.bypasses_caches &= ingot_rows_are_lines(l->b, &nest);
    int side = ingot_lanes_within(ingot_lanes_within(widest_side(l, type), nest.extents[0]), nest.extents[1]);
    if (side > 1 && !ingot_nest_has(l->b, &nest, INGOT_CASES) && !ingot_nest_has(l->b, &nest, INGOT_CALL)) {
        bool fills_line = 2 * side * ingot_type_bytes(type) == INGOT_CACHE_LINE &&
                          (nest.bypasses_caches || l->target->vector_bytes == INGOT_CACHE_LINE);
        int width = fills_line ? 2 * side : side;
        ingot_nest versions[2] = {nest, nest};
        ingot_scope narrow = {};
        if (width > side) narrow = ingot_open_versions(l, &nest, 1, width - 1, INGOT_NO_FLOW, versions);
        if (narrow.statement) {
            lower_squares(l, &versions[0], side, side);
            ingot_open_else(l, &narrow, INGOT_NO_FLOW);
        }
        lower_squares(l, &versions[1], side, versions[1].extents[1]->min >= width ? width : side);
        ingot_close(l, &narrow, INGOT_NO_FLOW);
        return;
    }
    ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    ingot_lower_nest(l, nest);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}
