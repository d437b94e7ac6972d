#include "passes/lower/vectors.h"
#include "ir/index.h"
#include "ir/intern.h"

enum { MAX_REGISTERS = 4, SCATTERED_COST = 3, NARROWING = 4, SLOW_STORE_COST = 16 };

/* How far apart neighbouring lanes lie, or more than INGOT_NEAR_STRIDE if that is far or unknown. */
static int stride_of(ingot_builder *b, ingot_expr *offset, const ingot_expr *var) {
    ingot_expr *slope = ingot_slope(b, offset, var);
    if (!slope || !ingot_is_constant(slope) || slope->integer < -1 || slope->integer > INGOT_NEAR_STRIDE)
        return INGOT_NEAR_STRIDE + 1;
    return slope->integer < 0 ? 1 : (int)slope->integer;
}

int ingot_lanes_within(int lanes, const ingot_expr *extent) {
    while (lanes > 1 && lanes > extent->max)
        lanes /= 2;
    return lanes;
}

static void include_width(ingot_type type, int *narrowest, int *widest) {
    int bytes = ingot_type_bytes(ingot_part_type(type));
    if (bytes < *narrowest) *narrowest = bytes;
    if (bytes > *widest) *widest = bytes;
}

ingot_vector_fit ingot_fit_vectors(ingot_lowering *l, const ingot_nest *nest, int loop) {
    ingot_vector_fit fit = {.lanes = 1, .registers = 1};
    const ingot_expr *var = nest->vars[loop];
    if (!l->optimize) return fit;
    int narrowest = sizeof(int64_t), widest = 1, dense = 0;
    ingot_expr_set eager = ingot_eager_exprs(l->b, nest);
    ingot_exprs exprs = ingot_nest_exprs(l->b, nest);
    const ingot_expr *total = nest->value ? ingot_total(l->b, nest->value->type) : nullptr;
    for (int k = 0; k < exprs.count; k++) {
        ingot_expr *e = exprs.items[k];
        if (e->type == INGOT_STRING && total && ingot_uses(e, total)) return fit;
        if (!ingot_uses(e, var) && e != total) continue;
        if (e->type == INGOT_STRING || (e->op == INGOT_CALL && ingot_table_get(&eager.members, e)))
            return fit;
        if (e->op != INGOT_CALL) fit.cost += ingot_op_cost(e);
        if (e->op == INGOT_READ) {
            int stride = stride_of(l->b, e->operands[1], var);
            *(stride > INGOT_NEAR_STRIDE ? &fit.scattered : &dense) += 1;
            if (stride > 1 && stride <= INGOT_NEAR_STRIDE) fit.spread += 2 * stride;
        }
        if (e->op == INGOT_READ || (e->type != INGOT_INDEX && e->type != INGOT_BOOL))
            include_width(e->type, &narrowest, &widest);
    }
    const ingot_expr *stored = nest->finish ? nest->finish : nest->value;
    if (nest->offset && ingot_uses(nest->offset, var)) {
        if (stored->type == INGOT_STRING) return fit;
        include_width(stored->type, &narrowest, &widest);
        fit.scattered += nest->depth == nest->rank && stride_of(l->b, nest->offset, var) > 1;
    }
    /* Moving lanes one at a time is no faster than scalar code, so other work must pay for it. */
    if (fit.scattered && SCATTERED_COST * fit.scattered >= fit.cost + dense) return fit;
    int bytes = l->target->vector_bytes;
    fit.lanes = bytes / narrowest;
    while (fit.lanes * widest > MAX_REGISTERS * bytes)
        fit.lanes /= 2;
    fit.lanes = ingot_lanes_within(fit.lanes, nest->extents[loop]);
    fit.registers = (fit.lanes * widest + bytes - 1) / bytes;
    fit.can_mask = !fit.scattered && !fit.spread && !(stored && ingot_is_pair(stored->type)) &&
                   l->target->masked_bytes && narrowest >= l->target->masked_bytes;
    return fit;
}

/* AMD's processors without mask registers are slow to store under a mask. */
bool ingot_mask_pays(const ingot_lowering *l, ingot_vector_fit fit, double work) {
    return fit.can_mask && (l->target->has_mask_registers || work >= SLOW_STORE_COST);
}

/* ---- Values ---- */

ingot_expr *ingot_lanes_from(ingot_builder *b, ingot_expr *first, int lanes) {
    return lanes == 1 ? first : ingot_add(b, first, ingot_lane(b, lanes));
}

ingot_expr *ingot_splat(ingot_builder *b, ingot_expr *x, int lanes) {
    static const int64_t zeros[INGOT_MAX_LANES];
    return x->lanes == lanes ? x : ingot_shuffle(b, x, x, lanes, zeros);
}

ingot_expr *ingot_join_lanes(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    int64_t sources[INGOT_MAX_LANES];
    for (int k = 0; k < 2 * x->lanes; k++)
        sources[k] = k;
    return ingot_shuffle(b, x, y, 2 * x->lanes, sources);
}

ingot_expr *ingot_join_vectors(ingot_builder *b, ingot_expr *const *vectors, int count, int lanes) {
    if (count == 1) return ingot_splat(b, vectors[0], lanes);
    ingot_expr *low = ingot_join_vectors(b, vectors, count / 2, lanes);
    return ingot_join_lanes(b, low, ingot_join_vectors(b, vectors + count / 2, count / 2, lanes));
}

void ingot_exchange_lanes(ingot_builder *b, ingot_expr **x, ingot_expr **y, int size) {
    int lanes = (*x)->lanes;
    int64_t low[INGOT_MAX_LANES], high[INGOT_MAX_LANES];
    for (int k = 0; k < lanes; k++) {
        low[k] = k & size ? lanes + (k ^ size) : k;
        high[k] = k & size ? lanes + k : k ^ size;
    }
    ingot_expr *first = ingot_shuffle(b, *x, *y, lanes, low);
    *y = ingot_shuffle(b, *x, *y, lanes, high);
    *x = first;
}

/* ---- Tiles ---- */

static ingot_tile tile_at(ingot_builder *b, ingot_expr *first, int count, int lanes) {
    ingot_tile tile = {count, lanes};
    for (int k = 0; k < count; k++)
        tile.first[k] = ingot_plus(b, first, (int64_t)k * lanes);
    return tile;
}

static void loop_over_tiles(ingot_lowering *l, const ingot_tiling *t, ingot_expr *tiles, int count,
                            int lanes) {
    if (tiles->max <= 0) return;
    ingot_scope loop = ingot_open_loop(l, tiles, t->flow);
    ingot_tile tile = tile_at(l->b, ingot_times(l->b, loop.counter, (int64_t)count * lanes), count, lanes);
    t->body(l, &tile, t->context);
    ingot_close(l, &loop, t->flow);
}

static void tile_fixed_loop(ingot_lowering *l, const ingot_tiling *t, int64_t extent) {
    int64_t vectors = (extent + t->lanes - 1) / t->lanes;
    int64_t full = vectors <= t->most ? 0 : extent / t->lanes / t->unroll, rest = vectors - full * t->unroll;
    loop_over_tiles(l, t, ingot_index(l->b, full), t->unroll, t->lanes);
    if (!rest) return;
    ingot_tile tile = tile_at(l->b, ingot_index(l->b, full * t->unroll * t->lanes), (int)rest, t->lanes);
    tile.first[rest - 1] = ingot_index(l->b, extent - t->lanes);
    if (extent % t->lanes) tile.repeated = ingot_index(l->b, vectors * t->lanes - extent);
    t->body(l, &tile, t->context);
}

/* One vector from each end, if that covers the loop and the body takes two. */
static bool tile_ends(ingot_lowering *l, const ingot_tiling *t, ingot_expr *extent) {
    ingot_builder *b = l->b;
    int lanes = t->lanes;
    if (t->repeats && t->unroll > 2 && 2 * lanes <= INGOT_MAX_LANES && extent->max > 2 * (int64_t)lanes)
        lanes *= 2;
    if ((t->unroll < 2 && t->most < 2) || extent->min < lanes || extent->max > 2 * (int64_t)lanes)
        return false;
    ingot_tile tile = {2, lanes, {ingot_index(b, 0), ingot_plus(b, extent, -lanes)}};
    tile.repeated = ingot_sub(b, ingot_index(b, lanes), tile.first[1]);
    t->body(l, &tile, t->context);
    return true;
}

/* The extent is at least one vector, unless the tail is masked. */
static void tile_variable_loop(ingot_lowering *l, const ingot_tiling *t, ingot_expr *extent) {
    ingot_builder *b = l->b;
    int count = t->repeats && t->unroll > 2 && extent->min >= 2 * (int64_t)t->lanes ? 2 : 1;
    ingot_expr *done = ingot_index(b, 0), *step = ingot_index(b, (int64_t)count * t->lanes);
    if (t->unroll > 1) {
        ingot_expr *size = ingot_index(b, (int64_t)t->lanes * t->unroll), *tiles = ingot_div(b, extent, size);
        loop_over_tiles(l, t, tiles, t->unroll, t->lanes);
        done = ingot_mul(b, tiles, size);
    }
    ingot_scope loop = ingot_open_loop(l, ingot_ceil_div(b, ingot_sub(b, extent, done), step), t->flow);
    ingot_expr *start = ingot_add(b, done, ingot_mul(b, loop.counter, step)), *first = start;
    bool is_even = ingot_is_int(ingot_mod(b, extent, step), 0);
    if (!is_even && !t->masks_tail)
        first = ingot_let_within(l, ingot_min(b, start, ingot_sub(b, extent, step)), 0, extent->max);
    ingot_tile tile = tile_at(b, first, count, t->lanes);
    if (!is_even && t->masks_tail)
        tile.mask = ingot_lt(b, ingot_lane(b, t->lanes), ingot_sub(b, extent, start));
    if (first != start) tile.repeated = ingot_sub(b, start, first);
    t->body(l, &tile, t->context);
    ingot_close(l, &loop, t->flow);
}

static void tile_masked_loop(ingot_lowering *l, const ingot_tiling *t, ingot_expr *extent) {
    ingot_builder *b = l->b;
    ingot_tile tile = {
        1, t->lanes, {ingot_index(b, 0)}, .mask = ingot_lt(b, ingot_lane(b, t->lanes), extent)};
    ingot_scope any = {}; /* for what the lanes share is read with no mask */
    if (extent->min < 1) any = ingot_open_if(l, ingot_lt(b, tile.first[0], extent), t->flow);
    t->body(l, &tile, t->context);
    ingot_close(l, &any, t->flow);
}

/* The extent is less than one vector, or with a mask at most one. */
static void tile_short_loop(ingot_lowering *l, const ingot_tiling *t, ingot_expr *extent) {
    ingot_tiling narrow = *t;
    narrow.lanes = t->narrows && t->lanes >= 2 * NARROWING ? t->lanes / NARROWING : 1;
    narrow.unroll = 1;
    if (t->masks)
        tile_masked_loop(l, t, extent);
    else
        ingot_for_each_tile(l, extent, &narrow);
}

void ingot_for_each_tile(ingot_lowering *l, ingot_expr *extent, const ingot_tiling *t) {
    ingot_builder *b = l->b;
    if (t->lanes == 1 || extent->max <= 0) {
        loop_over_tiles(l, t, extent, 1, 1);
    } else if (extent->min < t->lanes && extent->max < t->lanes + t->masks) {
        tile_short_loop(l, t, extent);
    } else if (ingot_is_constant(extent)) {
        tile_fixed_loop(l, t, extent->integer);
    } else if (extent->min >= t->lanes ||
               (extent->min >= 0 &&
                (t->masks_tail || ingot_is_int(ingot_mod(b, extent, ingot_index(b, t->lanes)), 0)))) {
        if (!tile_ends(l, t, extent)) tile_variable_loop(l, t, extent);
    } else {
        ingot_scope choice = ingot_open_if(l, ingot_le(b, ingot_index(b, t->lanes), extent), t->flow);
        tile_variable_loop(l, t, extent);
        ingot_open_else(l, &choice, t->flow);
        tile_short_loop(l, t, extent);
        ingot_close(l, &choice, t->flow);
    }
}

ingot_expr *ingot_unless_repeated(ingot_builder *b, const ingot_tile *tile, int chunk, ingot_expr *updated,
                                  ingot_expr *old) {
    if (tile->mask) return ingot_select(b, tile->mask, updated, old);
    if (!tile->repeated || chunk < tile->count - 1) return updated;
    ingot_expr *lane = ingot_cast(b, INGOT_INT32, ingot_lane(b, tile->lanes));
    return ingot_select(b, ingot_le(b, ingot_cast(b, INGOT_INT32, tile->repeated), lane), updated, old);
}
