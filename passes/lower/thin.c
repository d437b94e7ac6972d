/* Contractions with one row, or very few columns. Tiles would use too little of what they load, so these run
 * as ordinary reductions. */
#include "ir/index.h"
#include "passes/lower/tiles.h"

enum {
    ROW_STEPS = 8, /* that a single row takes at a time; their streams may all fall in one set of the cache */
    FEW_COLUMNS = 3, /* each costs a pass over the row, and the combining of its lanes */
    LONG_ROW = 128
};

/* ---- One row ---- */

bool ingot_columns_lie_in_rows(ingot_builder *b, const ingot_nest *nest) {
    const ingot_expr *read = ingot_weight_read(nest);
    return read && ingot_is_unit_slope(b, read->operands[1], nest->vars[nest->rank - 1]) &&
           nest->extents[nest->rank - 1]->max > 2 * (int64_t)INGOT_BLOCK_COLUMNS &&
           nest->extents[nest->rank]->max > 4 * (int64_t)ROW_STEPS;
}

/* Adds up a few rows of the columns' factor at a time, so that it is read in the order of memory. The totals
 * alternate between two buffers, since the last vector of a map may repeat some of the one before. */
static void sum_by_rows(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    ingot_type type = nest.value->type;
    ingot_scope columns = ingot_enter_blocks(l, &nest, 0, INGOT_WIDE_COLUMNS, INGOT_NO_FLOW);
    ingot_expr *buffer = ingot_reserve_local(l, type, ingot_index(b, 2 * (int64_t)INGOT_WIDE_COLUMNS));
    ingot_expr *total = ingot_total(b, type), *half = ingot_index(b, 0),
               *other = ingot_index(b, INGOT_WIDE_COLUMNS);
    ingot_nest part = nest, map = nest;
    map.depth = map.rank;
    map.value = nullptr;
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
    bool is_by_rows = ingot_columns_lie_in_rows(l->b, &nest);
    nest.value = ingot_product(l->b, product, nest.value, nest.columns);
    nest.columns = nullptr;
    ingot_fix_loop(l->b, &nest, 0, ingot_index(l->b, 0));
    if (is_by_rows) {
        sum_by_rows(l, nest);
    } else {
        ingot_find_streams(l, &nest);
        ingot_lower_nest(l, nest);
    }
}

ingot_scope ingot_unless_one_row(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    if (node->panel || nest->extents[0]->min > 1) return (ingot_scope){};
    ingot_expr *is_single = ingot_eq(l->b, nest->extents[0], ingot_index(l->b, 1));
    ingot_scope choice = ingot_open_if(l, is_single, INGOT_NO_FLOW);
    multiply_in_place(l, *nest, node->value->op);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    return choice;
}

/* ---- Few columns ---- */

/* Each column is copied to lie as the rows do, and the vectors run along both. */
static void sum_along_rows(ingot_lowering *l, ingot_nest nest) {
    ingot_builder *b = l->b;
    ingot_expr *count = ingot_capped_product(b, nest.extents[1], nest.extents[2]);
    ingot_expr *offset = ingot_add(b, ingot_mul(b, nest.vars[1], nest.extents[2]), nest.vars[2]);
    ingot_nest copy = ingot_copy_of_columns(l, &nest, count, offset);
    ingot_scope column = ingot_enter_loop(l, &copy, INGOT_NO_FLOW);
    ingot_lower_nest(l, copy);
    ingot_close(l, &column, INGOT_NO_FLOW);

    nest.value = ingot_mul(b, nest.value, ingot_get(b, nest.value->type, ingot_let(l, copy.pointer), offset));
    nest.columns = nullptr;
    ingot_scope row = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    column = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    ingot_lower_nest(l, nest);
    ingot_close(l, &column, INGOT_NO_FLOW);
    ingot_close(l, &row, INGOT_NO_FLOW);
}

ingot_scope ingot_unless_few_columns(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_builder *b = l->b;
    const ingot_expr *all = node->domain.dims[node->shape.rank - 1];
    bool ends_in_more = ingot_is_constant(all) && (all->integer - 1) % INGOT_BLOCK_COLUMNS >= FEW_COLUMNS;
    /* All the columns of weights are summed alike, so that equal ones tie. */
    if (ends_in_more || (node->panel && all->max > FEW_COLUMNS) || nest->depth != 3 ||
        node->value->op != INGOT_MUL || nest->value->op != INGOT_READ ||
        !ingot_is_unit_slope(b, nest->value->operands[1], nest->vars[2]))
        return (ingot_scope){};
    ingot_expr *is_long = ingot_le(b, ingot_index(b, LONG_ROW), nest->extents[2]);
    ingot_expr *pays = ingot_and(b, is_long, ingot_le(b, nest->extents[1], ingot_index(b, FEW_COLUMNS)));
    if (ingot_is_int(pays, 0)) return (ingot_scope){};
    ingot_scope choice = ingot_open_if(l, pays, INGOT_NO_FLOW);
    sum_along_rows(l, *nest);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    return choice;
}
