/* Making nests, and moving through their loops. */
#include "passes/lower/nest.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include <assert.h>

ingot_nest ingot_begin_nest(ingot_lowering *l, const ingot_shape *loops, int rank, const ingot_rows *rows,
                            ingot_rewriter *flattener) {
    ingot_nest nest = {};
    *flattener = ingot_flattener(l);
    for (int axis = 0; axis < loops->rank; axis++) {
        bool is_cut = rows && axis < rows->rank;
        ingot_expr *extent = is_cut ? rows->length[axis] : ingot_rewrite(flattener, loops->dims[axis]);
        ingot_expr *index = ingot_insert_loop(l->b, &nest, axis, extent, axis < rank);
        if (is_cut) index = ingot_add(l->b, rows->first[axis], index);
        ingot_table_put(l->b->scratch, &flattener->done, loops->at[axis], index);
    }
    return nest;
}

void ingot_aim_nest(ingot_lowering *l, ingot_nest *nest, ingot_node *node, ingot_expr *offset) {
    const ingot_buffer *buffer = ingot_buffer_of(l, node);
    nest->pointer = buffer->pointer;
    nest->offset = ingot_sub(l->b, offset, buffer->first);
    nest->combiner = node->combiner;
}

/* ---- Questions ---- */

ingot_exprs ingot_nest_exprs(ingot_builder *b, const ingot_nest *nest) {
    ingot_expr_set set = {};
    for (int k = 0; k < INGOT_NEST_PARTS; k++)
        ingot_collect(b, &set, nest->parts[k]);
    return set.list;
}

bool ingot_nest_has(ingot_builder *b, const ingot_nest *nest, ingot_opcode op) {
    for (int k = 0; k < INGOT_NEST_PARTS; k++)
        if (ingot_has_op(b, nest->parts[k], op)) return true;
    return false;
}

static void collect_eager(ingot_builder *b, ingot_expr_set *set, ingot_expr *e) {
    if (!e || !e->count || ingot_table_get(&set->members, e)) return;
    for (int k = 0; k < (e->op == INGOT_CASES ? 1 : e->count); k++)
        collect_eager(b, set, e->operands[k]);
    ingot_table_put(b->scratch, &set->members, e, e);
    INGOT_PUSH(b->scratch, set->list, e);
}

ingot_expr_set ingot_eager_exprs(ingot_builder *b, const ingot_nest *nest) {
    ingot_expr_set set = {};
    for (int k = 0; k < INGOT_NEST_PARTS; k++)
        collect_eager(b, &set, nest->parts[k]);
    return set;
}

bool ingot_is_safe_before(ingot_builder *b, const ingot_nest *nest, int first, ingot_expr *e) {
    for (int loop = first; loop < nest->depth; loop++)
        if (nest->extents[loop]->min < 1) return !ingot_has_op(b, e, INGOT_READ);
    return true;
}

bool ingot_uses_loops(const ingot_nest *nest, int first, const ingot_expr *e) {
    for (int loop = first; loop < nest->depth; loop++)
        if (ingot_uses(e, nest->vars[loop])) return true;
    return false;
}

bool ingot_extents_use(const ingot_nest *nest, const ingot_expr *var) {
    for (int loop = 0; loop < nest->depth; loop++)
        if (ingot_uses(nest->extents[loop], var)) return true;
    return false;
}

double ingot_fold_steps(const ingot_nest *nest) {
    double steps = 1;
    for (int loop = nest->rank; loop < nest->depth; loop++)
        steps *= ingot_guess(nest->extents[loop]);
    return steps;
}

bool ingot_nest_is_empty(const ingot_nest *nest) {
    for (int loop = 0; loop < (nest->rank ? nest->rank : nest->depth); loop++)
        if (nest->extents[loop]->max <= 0) return true;
    return false;
}

/* ---- Changes ---- */

static void rewrite_nest(ingot_rewriter *rewriter, ingot_nest *nest) {
    for (int loop = 0; loop < nest->depth; loop++)
        nest->extents[loop] = ingot_rewrite(rewriter, nest->extents[loop]);
    for (int k = 0; k < INGOT_NEST_PARTS; k++)
        nest->parts[k] = ingot_rewrite(rewriter, nest->parts[k]);
}

static ingot_expr *keep_unless_used(ingot_rewriter *rewriter, ingot_expr *e) {
    return ingot_uses(e, rewriter->context) ? nullptr : e;
}

void ingot_replace_in_nest(ingot_builder *b, ingot_nest *nest, ingot_expr *from, ingot_expr *to) {
    ingot_rewriter rewriter = {b, from->op == INGOT_VAR ? keep_unless_used : nullptr, from};
    ingot_table_put(b->scratch, &rewriter.done, from, to);
    rewrite_nest(&rewriter, nest);
}

ingot_expr *ingot_insert_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *extent,
                              bool is_result) {
    assert(nest->depth < INGOT_MAX_LOOPS);
    for (int k = nest->depth++; k > loop; k--) {
        nest->vars[k] = nest->vars[k - 1];
        nest->extents[k] = nest->extents[k - 1];
    }
    nest->rank += is_result;
    nest->extents[loop] = extent;
    return nest->vars[loop] = ingot_new_var(b, INGOT_INDEX, 1, extent);
}

void ingot_remove_loop(ingot_nest *nest, int loop) {
    nest->rank -= loop < nest->rank;
    for (nest->depth--; loop < nest->depth; loop++) {
        nest->vars[loop] = nest->vars[loop + 1];
        nest->extents[loop] = nest->extents[loop + 1];
    }
}

void ingot_fix_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *index) {
    ingot_expr *var = nest->vars[loop];
    ingot_remove_loop(nest, loop);
    ingot_replace_in_nest(b, nest, var, index);
}

void ingot_narrow_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *first, ingot_expr *length) {
    if (ingot_is_int(first, 0) && length == nest->extents[loop]) return;
    ingot_expr *var = nest->vars[loop];
    nest->extents[loop] = length;
    nest->vars[loop] = ingot_new_var(b, INGOT_INDEX, 1, length);
    ingot_replace_in_nest(b, nest, var, ingot_add(b, first, nest->vars[loop]));
}

void ingot_sink_loop(ingot_nest *nest, int loop, int to) {
    ingot_expr *var = nest->vars[loop], *extent = nest->extents[loop];
    for (; loop < to; loop++) {
        nest->vars[loop] = nest->vars[loop + 1];
        nest->extents[loop] = nest->extents[loop + 1];
    }
    nest->vars[to] = var;
    nest->extents[to] = extent;
}

ingot_scope ingot_enter_loop(ingot_lowering *l, ingot_nest *nest, ingot_flow flow) {
    ingot_scope scope = ingot_open_loop(l, nest->extents[0], flow);
    ingot_fix_loop(l->b, nest, 0, scope.counter);
    nest->is_in_loop |= scope.statement != nullptr;
    return scope;
}

ingot_scope ingot_enter_blocks_of(ingot_lowering *l, ingot_nest *nest, int loop, ingot_expr *size,
                                  ingot_flow flow) {
    ingot_builder *b = l->b;
    ingot_expr *extent = nest->extents[loop];
    if (extent->max <= size->min) return (ingot_scope){.counter = ingot_index(b, 0)};
    ingot_scope scope = ingot_open_loop(l, ingot_ceil_div(b, extent, size), flow);
    ingot_expr *first = ingot_mul(b, scope.counter, size);
    if (!ingot_is_int(ingot_mod(b, extent, size), 0))
        size = ingot_let_within(l, ingot_min(b, size, ingot_sub(b, extent, first)), 1, size->max);
    ingot_narrow_loop(b, nest, loop, first, size);
    return scope;
}

ingot_scope ingot_enter_blocks(ingot_lowering *l, ingot_nest *nest, int loop, int64_t size, ingot_flow flow) {
    return ingot_enter_blocks_of(l, nest, loop, ingot_index(l->b, size), flow);
}

ingot_scope ingot_open_versions(ingot_lowering *l, const ingot_nest *nest, int loop, int64_t limit,
                                ingot_flow flow, ingot_nest out_versions[2]) {
    ingot_builder *b = l->b;
    ingot_expr *extent = nest->extents[loop], *zero = ingot_index(b, 0);
    out_versions[0] = out_versions[1] = *nest;
    if (extent->min > limit || extent->max <= limit || ingot_uses_loops(nest, 0, extent))
        return (ingot_scope){};
    /* Each bound is used only in the arm where it holds. */
    ingot_narrow_loop(b, &out_versions[0], loop, zero, ingot_let_within(l, extent, extent->min, limit));
    ingot_narrow_loop(b, &out_versions[1], loop, zero, ingot_let_within(l, extent, limit + 1, extent->max));
    return ingot_open_if(l, ingot_le(b, extent, ingot_index(b, limit)), flow);
}
