#include "passes/lower/bypass.h"
#include "ir/index.h"
#include "passes/lower/schedules.h"

enum {
    TRANSPOSED_ROW = 256, /* the longest that a task takes whole */
    FEW_STEPS = 4,        /* with fewer, a fold is more like a map */
    FOLDED_SHARE = 4      /* a fold's reads compete for the cache, and it stores too seldom to wait */
};

ingot_expr *ingot_line_of(ingot_builder *b, ingot_type type) {
    return ingot_index(b, INGOT_CACHE_LINE / ingot_type_bytes(type));
}

static bool starts_line(ingot_builder *b, ingot_expr *offset, ingot_type type) {
    return ingot_is_int(ingot_mod(b, offset, ingot_line_of(b, type)), 0);
}

static bool rows_start_lines(ingot_builder *b, const ingot_nest *nest) {
    return starts_line(b, ingot_sub(b, nest->offset, nest->vars[nest->rank - 1]), nest->finish->type);
}

bool ingot_rows_are_lines(ingot_builder *b, const ingot_nest *nest) {
    return rows_start_lines(b, nest) && starts_line(b, nest->extents[nest->rank - 1], nest->finish->type);
}

/* ---- When it pays ---- */

/* Those of at most `count` elements. */
static ingot_expr *bytes_of(ingot_lowering *l, const ingot_node *node, ingot_expr *count) {
    count = ingot_min(l->b, ingot_flatten_scalar(l, node->count), count);
    return ingot_times(l->b, count, ingot_type_bytes(node->dtype));
}

/* Whether a result comes to `least` bytes, together with as much of each large operand of its kernel. */
static ingot_expr *touches(ingot_lowering *l, const ingot_node *node, int64_t least) {
    ingot_builder *b = l->b;
    const ingot_kernel *kernel = l->plan->of[node->id].kernel;
    ingot_expr *count = ingot_min(b, ingot_flatten_scalar(l, node->count), ingot_index(b, least));
    ingot_expr *bytes = bytes_of(l, node, count);
    ingot_table counted = {};
    for (int s = 0; s < kernel->stages.count; s++) {
        ingot_nodes operands = l->plan->usage.of[kernel->stages.items[s]->id].operands;
        for (int k = 0; k < operands.count; k++) {
            ingot_node *operand = operands.items[k];
            if (l->plan->of[operand->id].kernel == kernel || ingot_table_get(&counted, operand) ||
                operand->count->var_count ||
                operand->count->max <= l->target->l2_bytes / ingot_type_bytes(operand->dtype))
                continue;
            ingot_table_put(b->scratch, &counted, operand, operand);
            bytes = ingot_add(b, bytes, bytes_of(l, operand, count));
        }
    }
    return ingot_le(b, ingot_index(b, least), bytes);
}

/* What a later kernel reads is better in the caches, in part at least. */
static bool may_stream(const ingot_lowering *l, const ingot_node *node) {
    return l->optimize && l->target->has_streaming_stores && !l->plan->usage.of[node->id].users.count &&
           !ingot_is_pair(node->dtype);
}

/* Whether vectors can store the result in order, too. */
static bool may_bypass(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    int last = nest->rank - 1;
    if (!may_stream(l, node) || !nest->finish || last < 0 || ingot_extents_use(nest, nest->vars[last]))
        return false;
    if (ingot_transposed_loop(l, nest) >= 0) return nest->extents[last]->min <= TRANSPOSED_ROW;
    ingot_vector_fit fit = ingot_fit_vectors(l, nest, last);
    return fit.lanes > 1 && !fit.scattered;
}

static bool stores_lines(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    int last = nest->rank - 1;
    if (ingot_transposed_loop(l, nest) >= 0 &&
        (nest->extents[last]->max > TRANSPOSED_ROW || !ingot_two_squares_fill_line(l, nest->finish->type)))
        return false;
    if (!ingot_nest_has(b, nest, INGOT_CASES)) /* one row may end anywhere */
        return last ? ingot_rows_are_lines(b, nest) : rows_start_lines(b, nest);
    return !nest->value && ingot_rows_are_lines(b, nest) &&
           ingot_cuts_at_multiples(b, nest, last, ingot_line_of(b, nest->finish->type));
}

/* `pays`, if the result starts a line too. */
static ingot_expr *decide(ingot_lowering *l, ingot_expr *result, ingot_expr *pays) {
    ingot_builder *b = l->b;
    if (ingot_is_int(pays, 0)) return nullptr;
    ingot_expr *address = ingot_cast(b, INGOT_INDEX, result);
    ingot_expr *rest = ingot_mod(b, address, ingot_index(b, INGOT_CACHE_LINE));
    return ingot_let_in_setup(l, ingot_and(b, pays, ingot_eq(b, rest, ingot_index(b, 0))));
}

ingot_expr *ingot_should_bypass(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    if (!may_bypass(l, nest, node) || !stores_lines(l, nest)) return nullptr;
    if (ingot_fold_steps(nest) < FEW_STEPS)
        return decide(l, nest->pointer, touches(l, node, l->target->cached_bytes));
    ingot_expr *least = ingot_index(l->b, l->target->cached_bytes / FOLDED_SHARE);
    return decide(l, nest->pointer, ingot_le(l->b, least, bytes_of(l, node, least)));
}

ingot_expr *ingot_should_detour(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node) {
    ingot_builder *b = l->b;
    if (nest->value || !may_bypass(l, nest, node) || stores_lines(l, nest)) return nullptr;
    for (int loop = 0; loop < nest->rank; loop++)
        if (ingot_extents_use(nest, nest->vars[loop])) return nullptr;
    /* Shorter rows take longer to walk than memory takes to fetch them. */
    ingot_expr *is_long = ingot_le(b, ingot_line_of(b, node->dtype), nest->extents[nest->rank - 1]);
    int64_t least = (int64_t)l->target->cached_bytes / 4 * 5; /* since the copy takes time too */
    return decide(l, nest->pointer, ingot_and(b, is_long, touches(l, node, least)));
}

/* Whether a stage's vectors will run forwards along its last axis. */
static bool has_vector_rows(ingot_builder *b, const ingot_node *node) {
    int last = node->shape.rank - 1;
    if (node->primitive == INGOT_MAP) return !ingot_gathers_along(b, node, last);
    return node->primitive == INGOT_SCAN && node->axis == last && !node->reverse &&
           ingot_may_scan_in_vectors(node->dtype, node->combiner);
}

ingot_expr *ingot_should_bypass_last_stage(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_node *node = ingot_last_stage(kernel);
    if (!may_stream(l, node) || kernel->has_contraction || node->shape.rank <= kernel->shared) return nullptr;
    ingot_expr *width = node->shape.dims[node->shape.rank - 1];
    if (!ingot_is_constant(width) || !starts_line(l->b, width, node->dtype) || !has_vector_rows(l->b, node))
        return nullptr;
    return decide(l, ingot_pointer_to(l, node), touches(l, node, l->target->cached_bytes));
}

/* ---- Whole lines ---- */

static bool fills_lines(ingot_builder *b, ingot_expr *offset, ingot_type type) {
    if (offset->lanes * ingot_type_bytes(type) % INGOT_CACHE_LINE) return false;
    ingot_expr *first = ingot_sub(b, offset, ingot_lane(b, offset->lanes));
    return first->lanes == 1 && starts_line(b, first, type);
}

void ingot_put_result(ingot_lowering *l, const ingot_nest *nest, ingot_expr *offset, ingot_expr *value,
                      ingot_expr *mask) {
    if (nest->bypasses_caches && !mask && fills_lines(l->b, offset, value->type))
        ingot_append(
            l, (ingot_statement){INGOT_STREAM, .value = value, .pointer = nest->pointer, .offset = offset});
    else
        ingot_put(l, nest->pointer, offset, value, mask);
}

void ingot_stream_lines(ingot_lowering *l, ingot_nest *row) {
    ingot_builder *b = l->b;
    ingot_expr *line = ingot_line_of(b, row->finish->type), *lines = ingot_div(b, row->extents[0], line);
    if (lines->max > 0 && rows_start_lines(b, row) && ingot_fit_vectors(l, row, 0).lanes > 1) {
        ingot_scope loop = ingot_open_loop(l, lines, INGOT_NO_FLOW);
        ingot_tile tile = {1, (int)line->integer, {ingot_mul(b, loop.counter, line)}};
        ingot_expr *index = ingot_lanes_from(b, tile.first[0], tile.lanes);
        ingot_prefetch_streams(l, row, row->vars[0], &tile);
        ingot_put_result(l, row, ingot_vectorize(b, row->offset, row->vars[0], index),
                         ingot_vectorize(b, row->finish, row->vars[0], index), nullptr);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        ingot_narrow_loop(b, row, 0, ingot_mul(b, lines, line), ingot_mod(b, row->extents[0], line));
    }
    row->bypasses_caches = false;
}
