/* Prefetches memory that is walked in order. The hardware does that too, but it stops at the end of each
 * page, and fetches nothing while a kernel works on rows that it already has. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"

enum {
    FEW_OPERATIONS = 8,
    ROWS_AHEAD = 8,
    STREAM_BYTES = 2048,      /* ahead: a memory latency at full speed */
    SHARED_STREAM_BYTES = 128 /* the same, for each of many rows that are walked together */
};

bool ingot_is_large(const ingot_lowering *l, const ingot_buffer *buffer) {
    return buffer && buffer->node && l->plan->of[buffer->node->id].storage != INGOT_LOCAL &&
           buffer->count->max > l->target->l2_bytes / ingot_type_bytes(buffer->node->dtype);
}

void ingot_add_stream(ingot_builder *b, ingot_nest *nest, ingot_expr *address) {
    for (int k = 0; k < INGOT_MAX_STREAMS; k++) {
        /* Neighbours, such as a window's taps, are one stream. */
        if (nest->ahead[k] && ingot_is_constant(ingot_sub(b, address, nest->ahead[k]))) return;
        if (nest->ahead[k]) continue;
        nest->ahead[k] = address;
        return;
    }
}

/* Whether the offset moves with every loop, and to the next element with one of them. */
static bool walks(ingot_builder *b, const ingot_nest *nest, ingot_expr *offset, int depth) {
    bool is_dense = false;
    for (int loop = 0; loop < depth; loop++) {
        if (!ingot_uses(offset, nest->vars[loop])) return false;
        ingot_expr *slope = ingot_slope(b, offset, nest->vars[loop]);
        if (!slope) return false;
        is_dense |= ingot_is_int(slope, 1) && (loop == depth - 1 || loop == nest->rank - 1);
    }
    return is_dense;
}

static void add_if_walked(ingot_lowering *l, ingot_nest *nest, ingot_expr *pointer, ingot_expr *offset) {
    const ingot_buffer *buffer = ingot_buffer_at(l, pointer);
    if (!ingot_is_large(l, buffer) || ingot_is_pair(buffer->node->dtype) ||
        !walks(l->b, nest, offset, nest->depth))
        return;
    ingot_expr *address = ingot_index_add(l->b, ingot_cast(l->b, INGOT_INDEX, pointer),
                                          ingot_type_bytes(buffer->node->dtype), offset);
    ingot_add_stream(l->b, nest, ingot_plus(l->b, address, STREAM_BYTES));
}

static bool runs_ahead(ingot_lowering *l, const ingot_nest *nest) {
    return l->target->runs_ahead && !nest->value && nest->finish &&
           ingot_expr_cost(l->b, nest->finish) <= FEW_OPERATIONS;
}

void ingot_find_streams(ingot_lowering *l, ingot_nest *nest) {
    if (!l->optimize || runs_ahead(l, nest)) return;
    ingot_exprs exprs = ingot_eager_exprs(l->b, nest).list;
    for (int k = 0; k < exprs.count; k++)
        if (exprs.items[k]->op == INGOT_READ)
            add_if_walked(l, nest, exprs.items[k]->operands[0], exprs.items[k]->operands[1]);
    if (nest->offset && !nest->bypasses_caches) add_if_walked(l, nest, nest->pointer, nest->offset);
}

void ingot_find_short_runs(ingot_lowering *l, ingot_nest *nest) {
    ingot_builder *b = l->b;
    int last = nest->depth - 1;
    ingot_exprs exprs = ingot_eager_exprs(b, nest).list;
    for (int k = 0; k < exprs.count; k++) {
        ingot_expr *read = exprs.items[k];
        if (read->op != INGOT_READ || !ingot_is_large(l, ingot_buffer_at(l, read->operands[0])) ||
            !ingot_is_unit_slope(b, read->operands[1], nest->vars[last]))
            continue;
        ingot_expr *stride = ingot_slope(b, read->operands[1], nest->vars[last - 1]);
        if (!stride) continue;
        ingot_expr *later = ingot_index_add(b, read->operands[1], ROWS_AHEAD, stride);
        ingot_add_stream(b, nest,
                         ingot_index_add(b, ingot_cast(b, INGOT_INDEX, read->operands[0]),
                                         ingot_type_bytes(read->type), later));
    }
}

void ingot_prefetch_one_of_many(ingot_lowering *l, const ingot_expr *read) {
    if (read->op == INGOT_READ && ingot_is_large(l, ingot_buffer_at(l, read->operands[0])))
        ingot_prefetch_read(l, read, SHARED_STREAM_BYTES, 1);
}

static void prefetch_address(ingot_lowering *l, ingot_expr *address, int64_t length) {
    ingot_prefetch_run(l, ingot_cast(l->b, INGOT_POINTER, address), ingot_index(l->b, 0), length);
}

void ingot_prefetch_streams(ingot_lowering *l, const ingot_nest *nest, ingot_expr *var,
                            const ingot_tile *tile) {
    ingot_builder *b = l->b;
    if (tile->lanes == 1 || (tile->repeated && tile->count == 1)) return;
    for (int k = 0; k < INGOT_MAX_STREAMS && nest->ahead[k]; k++) {
        ingot_expr *bytes = ingot_slope(b, nest->ahead[k], var);
        if (!bytes || !ingot_is_constant(bytes) || bytes->integer > (int64_t)sizeof(double)) continue;
        prefetch_address(l, ingot_vectorize(b, nest->ahead[k], var, tile->first[0]),
                         bytes->integer * tile->count * tile->lanes);
    }
}

void ingot_prefetch_around_fold(ingot_lowering *l, const ingot_nest *nest, const ingot_tile *tile) {
    ingot_nest results = {1, 1, {nest->vars[0]}};
    ingot_exprs exprs = ingot_eager_exprs(l->b, nest).list;
    for (int k = 0; k < exprs.count; k++) {
        const ingot_expr *e = exprs.items[k];
        if (e->op == INGOT_READ && !ingot_uses_loops(nest, 1, e) &&
            ingot_is_safe_before(l->b, nest, 1, e->operands[1]))
            add_if_walked(l, &results, e->operands[0], e->operands[1]);
    }
    if (!nest->bypasses_caches) add_if_walked(l, &results, nest->pointer, nest->offset);
    ingot_prefetch_streams(l, &results, nest->vars[0], tile);
}

void ingot_prefetch_next_block(ingot_lowering *l, const ingot_nest *nest, ingot_expr *row, ingot_expr *column,
                               const ingot_tile *tile) {
    ingot_builder *b = l->b;
    ingot_expr *zero = ingot_index(b, 0), *rows = nest->extents[0], *vars[] = {nest->vars[0], column};
    for (int k = 0; k < INGOT_MAX_STREAMS && nest->ahead[k] && tile->lanes > 1; k++) {
        ingot_expr *bytes = ingot_slope(b, nest->ahead[k], column),
                   *stride = ingot_slope(b, nest->ahead[k], vars[0]);
        if (!bytes || !stride || !ingot_is_constant(bytes) || bytes->integer > (int64_t)sizeof(double))
            continue;
        int64_t width = bytes->integer * tile->count * tile->lanes;
        ingot_expr *start;
        if (stride == ingot_mul(b, bytes, column->extent)) { /* in order, so that the hardware joins in */
            start = ingot_substitute(b, nest->ahead[k], 2, vars,
                                     (ingot_expr *[]){nest->fetches_next_task ? zero : rows, zero});
            ingot_expr *done = ingot_mul(b, ingot_mul(b, tile->first[0], bytes), rows);
            start = ingot_index_add(b, ingot_add(b, start, done), width, row);
        } else if (nest->fetches_next_task) {
            start = ingot_substitute(b, nest->ahead[k], 2, vars, (ingot_expr *[]){row, tile->first[0]});
        } else { /* The rows are not adjacent, so only these columns are sure to be needed. */
            ingot_expr *later = ingot_plus(b, row, (2 * STREAM_BYTES + width - 1) / width);
            start = ingot_substitute(b, nest->ahead[k], 2, vars, (ingot_expr *[]){later, tile->first[0]});
            start = ingot_plus(b, start, -STREAM_BYTES);
        }
        prefetch_address(l, start, width);
    }
}
