/* Cuts a kernel into tasks, and runs its stages in each. Tasks depend on shapes alone, never on the number of
 * threads, and so do the results. */
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <math.h>

enum {
    TASK_STEPS = 16384, /* of a lone stage's inner loop: enough that finding a task's place costs nothing */
    TRANSPOSED_BLOCK = 64, /* indices on each side of a transposition, so that its lines are used whole */
    RAGGED_ROWS = 8,       /* few enough that rows which one stage gathers are still near for the next */
    MAX_PIECES = 40,       /* that a stage's loops are cut into; conditions beyond that are masks */
    OPS_PER_CYCLE = 8
};

/* ---- How long a kernel takes ---- */

static ingot_expr *likely(ingot_lowering *l, ingot_expr *size) {
    return size->var_count ? ingot_index(l->b, (int64_t)ingot_guess(size)) : ingot_flatten_scalar(l, size);
}

static ingot_expr *likely_count(ingot_lowering *l, const ingot_shape *shape, int first) {
    ingot_expr *count = ingot_index(l->b, 1);
    for (int axis = first; axis < shape->rank; axis++)
        count = ingot_capped_product(l->b, count, likely(l, shape->dims[axis]));
    return count;
}

static ingot_expr *estimate_cycles(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_builder *b = l->b;
    ingot_expr *ops = ingot_index(b, 0), *limit = ingot_index(b, INGOT_MAX_SIZE / 1024);
    for (int k = 0; k < kernel->stages.count; k++) {
        ingot_node *stage = kernel->stages.items[k];
        ingot_contraction c;
        int cost = ingot_match_contraction(b, NULL, stage, &c) ? 1 : ingot_step_cost(b, stage);
        if (stage->primitive == INGOT_ROWS) cost = stage->routine->cost * OPS_PER_CYCLE;
        if (stage->primitive == INGOT_SCATTER || stage->dtype == INGOT_STRING) cost *= OPS_PER_CYCLE / 2;
        const ingot_node *sized = stage->primitive == INGOT_ROWS ? stage->sources.items[0] : stage;
        bool is_like_result =
            stage->primitive == INGOT_MAP || stage->primitive == INGOT_SCAN || sized != stage;
        ingot_expr *steps =
            is_like_result ? ingot_flatten_scalar(l, sized->count) : likely_count(l, &stage->domain, 0);
        ops = ingot_index_add(b, ops, cost, ingot_clamp(b, steps, ingot_index(b, 0), limit));
    }
    return ingot_div(b, ops, ingot_index(b, OPS_PER_CYCLE));
}

/* ---- Tasks ---- */

typedef struct tasks {
    ingot_rows rows; /* the whole extents at first, and then one task's part of them */
    ingot_expr *blocks[INGOT_MAX_LOOPS];
    ingot_scope kernel, loop;
} tasks;

static void open_tasks(ingot_lowering *l, const ingot_kernel *kernel, tasks *t) {
    ingot_builder *b = l->b;
    ingot_rows *rows = &t->rows;
    ingot_expr *counts[INGOT_MAX_LOOPS], *total = ingot_index(b, 1);
    for (int k = 0; k < rows->rank; k++) {
        /* A task that takes one index of an axis counts on it being there. */
        bool may_lack_index = ingot_is_int(t->blocks[k], 1) && rows->length[k]->min < 1;
        bool is_whole = rows->length[k]->max <= t->blocks[k]->min && !may_lack_index;
        t->blocks[k] = is_whole ? NULL : ingot_let_in_setup(l, t->blocks[k]);
        counts[k] = is_whole ? ingot_index(b, 1)
                             : ingot_let_in_setup(l, ingot_ceil_div(b, rows->length[k], t->blocks[k]));
        total = ingot_mul(b, total, counts[k]);
    }
    ingot_statement statement = {INGOT_KERNEL, .value = total, .name = ingot_summarize_kernel(l, kernel)};
    statement.cycles = estimate_cycles(l, kernel);
    statement.begin = ingot_new_var(b, INGOT_INDEX, 1, NULL);
    statement.end = ingot_new_var(b, INGOT_INDEX, 1, NULL);
    t->kernel = ingot_open(l, statement);
    if (ingot_is_int(total, 1)) {
        t->loop = (ingot_scope){.counter = ingot_index(b, 0)};
    } else {
        t->loop = ingot_open(l, (ingot_statement){INGOT_FOR, ingot_new_var(b, INGOT_INDEX, 1, total),
                                                  .begin = statement.begin, .end = statement.end, .step = 1});
    }
    ingot_expr *task = t->loop.counter;
    for (int k = rows->rank - 1; k >= 0; k--) {
        ingot_expr *block = t->blocks[k], *extent = rows->length[k];
        rows->first[k] = ingot_index(b, 0);
        if (!block) continue;
        ingot_expr *index = ingot_let_within(l, ingot_mod(b, task, counts[k]), 0, counts[k]->max - 1);
        task = ingot_div(b, task, counts[k]);
        rows->first[k] = ingot_mul(b, index, block);
        bool is_exact = ingot_is_constant(block) && ingot_is_int(ingot_mod(b, extent, block), 0);
        rows->length[k] = is_exact
                              ? block
                              : ingot_let_within(l, ingot_min(b, block, ingot_sub(b, extent, rows->first[k])),
                                                 1, block->max < extent->max ? block->max : extent->max);
    }
}

static void close_tasks(ingot_lowering *l, const tasks *t) {
    ingot_close(l, &t->loop, INGOT_NO_FLOW);
    ingot_close(l, &t->kernel, INGOT_NO_FLOW);
}

/* The multiple of `unit` whose steps come nearest to `budget` without passing it, but at least one. */
static ingot_expr *block_for(ingot_builder *b, int64_t budget, ingot_expr *steps_each, int64_t unit) {
    ingot_expr *one = ingot_index(b, 1);
    ingot_expr *units = ingot_div(b, ingot_index(b, budget / unit), ingot_max(b, steps_each, one));
    return ingot_times(b, ingot_max(b, units, one), unit);
}

/* The least even size that cuts `extent` into as few blocks as `most` would. */
static ingot_expr *even_block(ingot_builder *b, ingot_expr *extent, int64_t most) {
    ingot_expr *one = ingot_index(b, 1), *size = ingot_index(b, INGOT_TILE_ROWS);
    if (extent->max <= most) return ingot_index(b, most);
    ingot_expr *blocks = ingot_max(b, ingot_ceil_div(b, extent, ingot_index(b, most)), one);
    ingot_expr *tiles = ingot_ceil_div(b, extent, ingot_mul(b, blocks, size));
    return ingot_mul(b, ingot_clamp(b, tiles, one, ingot_index(b, most / INGOT_TILE_ROWS)), size);
}

/* ---- A lone map, reduction or check, whose loops may be joined before they are cut ---- */

static void open_nest_tasks(ingot_lowering *l, const ingot_kernel *kernel, ingot_nest *nest, tasks *t) {
    ingot_builder *b = l->b;
    int rank = 0;
    while (rank < nest->rank && !ingot_uses_loops(nest, 0, nest->extents[rank]))
        rank++;
    int64_t units[INGOT_MAX_LOOPS];
    for (int loop = 0; loop < nest->rank; loop++)
        units[loop] = 1;
    int across = l->optimize && nest->finish ? ingot_transposed_loop(l, nest) : -1;
    if (nest->rank)
        units[nest->rank - 1] =
            nest->value && ingot_extents_use(nest, nest->vars[nest->rank - 1]) ? 1 : INGOT_MAX_LANES;
    if (across >= 0) units[across] = TRANSPOSED_BLOCK;
    if (kernel->has_contraction) ingot_contraction_task(nest, &units[nest->rank - 2]);

    ingot_expr *steps = ingot_index(b, 1);
    for (int loop = nest->depth - 1; loop >= 0; loop--) {
        ingot_expr *extent = nest->extents[loop];
        if (loop >= rank) {
            bool varies = ingot_uses_loops(nest, 0, extent);
            steps = ingot_capped_product(b, steps,
                                         varies ? ingot_index(b, (int64_t)ingot_guess(extent)) : extent);
            continue;
        }
        bool is_last = loop == nest->rank - 1;
        int64_t budget = across >= 0 && is_last ? 4 * TRANSPOSED_BLOCK : TASK_STEPS;
        t->rows.length[loop] = extent;
        t->blocks[loop] = block_for(b, budget, steps, units[loop]);
        if (kernel->has_contraction && loop >= nest->rank - 2)
            t->blocks[loop] = is_last ? ingot_index(b, units[loop]) : even_block(b, extent, units[loop]);
        else if (nest->value && is_last && ingot_guess(steps) * INGOT_MAX_LANES > 4 * TASK_STEPS &&
                 extent->max > 1 && ingot_fit_vectors(l, nest, loop).scattered)
            t->blocks[loop] = block_for(b, budget, steps, ingot_guess(extent) >= 64 ? 8 : 1);
        steps = ingot_capped_product(b, steps, ingot_min(b, t->blocks[loop], extent));
    }
    t->rows.rank = rank;
    open_tasks(l, kernel, t);
    for (int loop = 0; loop < rank; loop++)
        ingot_narrow_loop(b, nest, loop, t->rows.first[loop], t->rows.length[loop]);
}

static void lower_lone_stage(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_node *node = kernel->stages.items[0];
    ingot_contraction c;
    bool is_check = node->primitive == INGOT_CHECK;
    ingot_nest nest = is_check ? ingot_check_nest(l, node, NULL)
                      : kernel->has_contraction && ingot_match_contraction(l->b, NULL, node, &c)
                          ? ingot_contraction_nest(l, node, &c, NULL)
                          : ingot_nest_of(l, node, NULL, NULL);
    if (!is_check && !kernel->has_contraction) ingot_find_streams(l, &nest);
    tasks t = {0};
    if (nest.depth) open_nest_tasks(l, kernel, &nest, &t); /* the entry itself does a scalar's work */
    if (is_check) {
        ingot_lower_check(l, node, nest);
    } else if (kernel->has_contraction) {
        ingot_lower_contraction(l, nest, node->panel);
    } else {
        if (l->optimize) ingot_simplify_nest(l->b, &nest, NULL);
        ingot_lower_nest(l, nest);
    }
    close_tasks(l, &t);
}

/* ---- Stages that share rows ---- */

static ingot_expr *rows_per_task(ingot_lowering *l, const ingot_kernel *kernel, ingot_expr *extent) {
    enum { CONTRACTION_ROWS = 132, WEIGHT_ROWS = 48, LEAST_CONTRACTION_ROWS = 24 };
    ingot_builder *b = l->b;
    double bytes = ingot_row_bytes(b, kernel, kernel->shared);
    ingot_expr *elements = ingot_index(b, 1);
    bool packs_columns = false;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_node *stage = kernel->stages.items[k];
        ingot_contraction c;
        packs_columns |= !stage->panel && ingot_match_contraction(b, NULL, stage, &c);
        const ingot_shape *loops =
            stage->primitive == INGOT_ROWS ? &stage->sources.items[0]->shape : &stage->domain;
        for (int axis = kernel->shared; axis < loops->rank && !kernel->has_contraction; axis++)
            if (ingot_dim_varies(loops, axis) && loops->dims[axis]->max >= INGOT_MAX_SIZE)
                return ingot_index(b, RAGGED_ROWS);
        elements = ingot_max(b, elements, likely_count(l, loops, kernel->shared));
    }
    if (!kernel->has_contraction) return block_for(b, l->target->l1_bytes / 16, elements, 1);
    double rows = fmin(fmax(l->target->l2_bytes / 2.0 / bytes, LEAST_CONTRACTION_ROWS),
                       packs_columns ? CONTRACTION_ROWS : WEIGHT_ROWS);
    return even_block(b, extent, (int64_t)(rows / INGOT_TILE_ROWS) * INGOT_TILE_ROWS);
}

static void reserve_rows(ingot_lowering *l, ingot_node *node, const ingot_rows *rows) {
    ingot_builder *b = l->b;
    const ingot_shape *shape = &node->shape;
    ingot_expr *index[INGOT_MAX_AXES], *count;
    bool is_ragged = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        index[axis] = axis < rows->rank ? rows->first[axis] : ingot_index(b, 0);
        is_ragged |= ingot_dim_varies(shape, axis);
    }
    ingot_expr *first = ingot_flatten_at(l, node->offset, shape, shape->rank, index);
    int last = rows->rank - 1;
    if (last < 0) {
        count = ingot_flatten_scalar(l, node->count);
    } else if (is_ragged) {
        index[last] = ingot_add(b, index[last], rows->length[last]);
        count = ingot_sub(b, ingot_flatten_at(l, node->offset, shape, shape->rank, index), first);
    } else {
        count = ingot_capped_product(b, rows->length[last], ingot_capped_count(l, shape, rows->rank));
    }
    ingot_set_buffer(l, (ingot_buffer){ingot_reserve_local(l, node->dtype, count), first, count, node});
}

/* The stage during which memory would otherwise stand idle, or NULL. */
static const ingot_node *slowest_stage(ingot_lowering *l, const ingot_kernel *kernel) {
    const ingot_node *slowest = NULL;
    double most = 0;
    for (int k = 0; k < kernel->stages.count && kernel->shared && !kernel->has_contraction; k++) {
        ingot_node *stage = kernel->stages.items[k];
        double work = ingot_step_cost(l->b, stage) * ingot_guess_count(&stage->domain, 0);
        if (work <= most) continue;
        most = work;
        slowest = stage;
    }
    return slowest;
}

static void lower_stage(ingot_lowering *l, ingot_node *node, const ingot_rows *rows,
                        const ingot_kernel *overlapped) {
    ingot_contraction c;
    l->stage = node;
    l->pieces_left = MAX_PIECES;
    if (l->plan->of[node->id].storage == INGOT_LOCAL) reserve_rows(l, node, rows);
    if (node->primitive == INGOT_SCAN)
        ingot_lower_scan(l, node, rows);
    else if (node->primitive == INGOT_SCATTER)
        ingot_lower_scatter(l, node, rows, rows->rank > l->plan->of[node->id].kernel->shared);
    else if (node->primitive == INGOT_COMPACT)
        ingot_lower_compaction(l, node, rows);
    else if (node->primitive == INGOT_ROWS)
        ingot_lower_row_calls(l, node, rows);
    else if (l->optimize && ingot_match_contraction(l->b, NULL, node, &c))
        ingot_lower_contraction(l, ingot_contraction_nest(l, node, &c, rows), node->panel);
    else
        ingot_lower_nest(l, ingot_nest_of(l, node, rows, overlapped));
    ingot_seal_buffer(l, node);
}

static void lower_shared_stages(ingot_lowering *l, const ingot_kernel *kernel) {
    const ingot_shape *shape = &kernel->stages.items[0]->shape;
    tasks t = {.rows.rank = kernel->shared};
    for (int axis = 0; axis < kernel->shared; axis++) {
        ingot_expr *extent = t.rows.length[axis] = ingot_flatten_scalar(l, shape->dims[axis]);
        t.blocks[axis] = axis == kernel->shared - 1 ? rows_per_task(l, kernel, extent) : ingot_index(l->b, 1);
    }
    const ingot_node *first = kernel->stages.items[0];
    if (!kernel->shared && kernel->stages.count == 1 && first->primitive == INGOT_SCATTER) {
        t.blocks[0] = ingot_scatter_share(l, first);
        if (t.blocks[0]) t.rows.length[t.rows.rank++] = ingot_flatten_scalar(l, shape->dims[0]);
    }
    open_tasks(l, kernel, &t);
    if (kernel->guard) ingot_lower_check(l, kernel->guard, ingot_check_nest(l, kernel->guard, &t.rows));
    const ingot_node *slowest = slowest_stage(l, kernel);
    for (int k = 0; k < kernel->stages.count; k++)
        lower_stage(l, kernel->stages.items[k], &t.rows, kernel->stages.items[k] == slowest ? kernel : NULL);
    close_tasks(l, &t);
}

void ingot_lower_kernel(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_nodes stages = kernel->stages;
    ingot_buffer *stored = INGOT_NEW(l->b->session, ingot_buffer, (size_t)stages.count);
    for (int k = 0; k < stages.count; k++) {
        ingot_node *stage = stages.items[k];
        ingot_reserve_node(l, stage);
        if (stage->primitive != INGOT_CHECK && l->plan->of[stage->id].storage != INGOT_LOCAL)
            stored[k] = *ingot_buffer_of(l, stage);
    }
    l->stage = stages.items[0];
    l->pieces_left = MAX_PIECES;
    l->local_slots = 0;
    l->stack_bytes = 0;
    l->warmed = (ingot_table){0};
    ingot_primitive kind = l->stage->primitive;
    if (stages.count == 1 && !kernel->guard &&
        (kind == INGOT_MAP || kind == INGOT_REDUCE || kind == INGOT_CHECK))
        lower_lone_stage(l, kernel);
    else
        lower_shared_stages(l, kernel);
    for (int k = 0; k < stages.count; k++) {
        if (!stored[k].node) continue;
        ingot_set_buffer(l, stored[k]);
        ingot_seal_buffer(l, stages.items[k]);
    }
}
