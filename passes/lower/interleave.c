/* Maps whose rows are shorter than a vector, such as the channels of a pixel. Vectors then run through
 * several rows. Which row and column each lane has is known at compile time, so reads become shuffles. */
#include "ir/index.h"
#include "passes/lower/schedules.h"

enum { MAX_ROW = 7, MAX_SPREAD = 4 /* elements read past, for each one stored */ };

static bool has_slope_within(ingot_builder *b, ingot_expr *offset, const ingot_expr *var, int64_t most) {
    const ingot_expr *slope = ingot_slope(b, offset, var);
    return slope && ingot_is_constant(slope) && slope->integer >= -most && slope->integer <= most;
}

static int choose_lanes(const ingot_lowering *l, const ingot_nest *nest) {
    int lanes = l->target->vector_bytes / ingot_type_bytes(nest->finish->type);
    return ingot_lanes_within(lanes, nest->extents[0]);
}

bool ingot_can_interleave(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    if (nest->value || nest->rank != 2 || ingot_is_pair(nest->finish->type)) return false;
    ingot_expr *row = nest->extents[1];
    if (!ingot_is_constant(row) || row->integer > MAX_ROW ||
        ingot_slope(b, nest->offset, nest->vars[0]) != row ||
        !ingot_is_unit_slope(b, nest->offset, nest->vars[1]))
        return false;
    ingot_exprs exprs = ingot_nest_exprs(b, nest);
    for (int k = 0; k < exprs.count; k++) {
        const ingot_expr *e = exprs.items[k];
        if (e->op == INGOT_CALL) return false;
        if (e->op == INGOT_READ &&
            (!has_slope_within(b, e->operands[1], nest->vars[0], MAX_SPREAD * row->integer) ||
             !has_slope_within(b, e->operands[1], nest->vars[1], MAX_SPREAD)))
            return false;
    }
    return choose_lanes(l, nest) > row->integer;
}

static void store_rows(ingot_lowering *l, const ingot_tile *tile, void *context) {
    ingot_builder *b = l->b;
    const ingot_nest *nest = context;
    ingot_expr *row = nest->extents[1];
    for (int64_t k = 0; k < row->integer; k++) {
        ingot_expr *position = ingot_lanes_from(b, ingot_index(b, k * tile->lanes), tile->lanes);
        ingot_expr *index[] = {ingot_add(b, tile->first[0], ingot_div(b, position, row)), nullptr};
        index[1] = ingot_mod(b, position, row);
        ingot_expr *value = ingot_vectorize_pair(b, nest->finish, nest->vars, index, nullptr);
        ingot_expr *start =
            ingot_substitute(b, nest->offset, 2, nest->vars, (ingot_expr *[]){tile->first[0], position});
        ingot_put(l, nest->pointer, start, value, nullptr);
    }
}

void ingot_lower_interleaved(ingot_lowering *l, const ingot_nest *nest) {
    ingot_for_each_tile(
        l, nest->extents[0],
        &(ingot_tiling){choose_lanes(l, nest), 1, .body = store_rows, .context = (void *)nest});
}
