#include "passes/lower/tasks.h"
#include "ir/index.h"
#include "ir/intern.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <math.h>

enum {
    TASK_STEPS = 16384, /* of a lone stage's inner loop: enough that finding a task's place costs nothing */
    TRANSPOSED_BLOCK = 64, /* indices on each side of a transposition, so that its lines are used whole */
    RAGGED_ROWS = 8,       /* few enough that rows which one stage gathers are still near for the next */
    FOLDED_TOGETHER = 8,
    WINDOW_PLACES = 64, /* along a row, which share their weights and reads */
    OPS_PER_CYCLE = 8
};

/* ---- How long a kernel takes ---- */

/* A size that varies below a bound is that of a block, and all but the last are full. */
static ingot_expr *likely(ingot_lowering *l, ingot_expr *size) {
    if (!size->var_count) return ingot_flatten_scalar(l, size);
    return ingot_index(
        l->b, size->op == INGOT_MIN && size->max < INGOT_MAX_SIZE ? size->max : (int64_t)ingot_guess(size));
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
        int cost = ingot_is_contraction(b, stage) ? 1 : ingot_step_cost(b, stage);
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

static void open_tasks(ingot_lowering *l, const ingot_kernel *kernel, ingot_tasks *t) {
    ingot_builder *b = l->b;
    ingot_rows *rows = &t->rows;
    ingot_expr *counts[INGOT_MAX_LOOPS], *total = ingot_index(b, 1);
    for (int k = 0; k < rows->rank; k++) {
        /* A task that takes one index of an axis counts on it being there. */
        bool may_lack_index = ingot_is_int(t->blocks[k], 1) && rows->length[k]->min < 1;
        bool is_whole = rows->length[k]->max <= t->blocks[k]->min && !may_lack_index;
        t->blocks[k] = is_whole ? nullptr : ingot_let_in_setup(l, t->blocks[k]);
        counts[k] = is_whole ? ingot_index(b, 1)
                             : ingot_let_in_setup(l, ingot_ceil_div(b, rows->length[k], t->blocks[k]));
        total = ingot_mul(b, total, counts[k]);
    }
    ingot_statement statement = {INGOT_KERNEL, .value = total, .name = ingot_summarize_kernel(l, kernel)};
    statement.cycles = estimate_cycles(l, kernel);
    statement.begin = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    statement.end = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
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
        if (!ingot_is_constant(block)) rows->first[k] = ingot_let_within(l, rows->first[k], 0, extent->max);
        bool is_exact = ingot_is_constant(block) && ingot_is_int(ingot_mod(b, extent, block), 0);
        rows->length[k] = is_exact
                              ? block
                              : ingot_let_within(l, ingot_min(b, block, ingot_sub(b, extent, rows->first[k])),
                                                 1, block->max < extent->max ? block->max : extent->max);
    }
}

void ingot_close_tasks(ingot_lowering *l, const ingot_tasks *t) {
    ingot_close(l, &t->loop, INGOT_NO_FLOW);
    if (t->streams) {
        ingot_scope streamed = ingot_open_if(l, t->streams, INGOT_NO_FLOW);
        ingot_append(l, (ingot_statement){INGOT_FENCE});
        ingot_close(l, &streamed, INGOT_NO_FLOW);
    }
    ingot_close(l, &t->kernel, INGOT_NO_FLOW);
}

/* The multiple of `unit` whose steps come nearest to `budget` without passing it, but at least one. */
static ingot_expr *block_for(ingot_builder *b, int64_t budget, ingot_expr *steps_each, int64_t unit) {
    ingot_expr *one = ingot_index(b, 1);
    ingot_expr *units = ingot_div(b, ingot_index(b, budget / unit), ingot_max(b, steps_each, one));
    return ingot_times(b, ingot_max(b, units, one), unit);
}

/* The least multiple of the kernel's tiles that cuts `extent` into as few blocks as `most` would. */
static ingot_expr *even_block(ingot_lowering *l, const ingot_kernel *kernel, ingot_expr *extent,
                              int64_t most) {
    ingot_builder *b = l->b;
    int height = 1;
    for (int k = 0; k < kernel->stages.count; k++) {
        int rows = ingot_tile_rows(b, l->target, kernel->stages.items[k]);
        if (height < rows) height = rows;
    }
    most -= most % height;
    ingot_expr *one = ingot_index(b, 1), *size = ingot_index(b, height);
    if (extent->max <= most) return ingot_index(b, most);
    ingot_expr *blocks = ingot_max(b, ingot_ceil_div(b, extent, ingot_index(b, most)), one);
    ingot_expr *tiles = ingot_ceil_div(b, extent, ingot_mul(b, blocks, size));
    return ingot_mul(b, ingot_clamp(b, tiles, one, ingot_index(b, most / height)), size);
}

/* ---- A lone map, reduction or check, whose loops may have been joined ---- */

/* What a loop's blocks are a multiple of. */
static int64_t block_unit(ingot_lowering *l, const ingot_nest *nest, int loop, const ingot_expr *steps) {
    if (loop == nest->rank - 2 && nest->depth > nest->rank + 1 && ingot_fold_steps(nest) <= INGOT_MAX_WINDOW)
        return WINDOW_PLACES;
    if (loop < nest->rank - 1) return 1;
    if (!nest->value) return INGOT_MAX_LANES;
    if (ingot_extents_use(nest, nest->vars[loop])) return 1;
    bool is_long = ingot_guess(steps) * INGOT_MAX_LANES > 4 * TASK_STEPS;
    if (!is_long || !ingot_fit_vectors(l, nest, loop).scattered) return INGOT_MAX_LANES;
    /* Long folds along their rows need only the few that go together. */
    return ingot_guess(nest->extents[loop]) >= INGOT_MAX_LANES ? FOLDED_TOGETHER : 1;
}

static ingot_expr *choose_block(ingot_lowering *l, const ingot_kernel *kernel, const ingot_nest *nest,
                                int loop, ingot_expr *steps) {
    ingot_builder *b = l->b;
    bool is_last = loop == nest->rank - 1;
    if (kernel->has_contraction && is_last) return ingot_columns_in_task(l, nest, kernel->stages.items[0]);
    if (kernel->has_contraction && loop == nest->rank - 2)
        return even_block(l, kernel, nest->extents[loop],
                          ingot_rows_in_task(l, nest, kernel->stages.items[0]));
    int across = l->optimize && nest->finish ? ingot_transposed_loop(l, nest) : -1;
    if (across >= 0 && is_last) { /* wider if the other side is short */
        ingot_expr *side = ingot_min(b, nest->extents[across], ingot_index(b, TRANSPOSED_BLOCK));
        return block_for(b, TASK_STEPS, side, INGOT_MAX_LANES);
    }
    return block_for(b, TASK_STEPS, steps,
                     loop == across ? TRANSPOSED_BLOCK : block_unit(l, nest, loop, steps));
}

ingot_tasks ingot_open_nest_tasks(ingot_lowering *l, const ingot_kernel *kernel, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_tasks t = {};
    while (t.rows.rank < nest->rank && !ingot_uses_loops(nest, 0, nest->extents[t.rows.rank]))
        t.rows.rank++;
    ingot_expr *steps = ingot_index(b, 1 + kernel->cost / OPS_PER_CYCLE);
    for (int loop = nest->depth - 1; loop >= 0; loop--) {
        ingot_expr *extent = nest->extents[loop];
        if (loop < t.rows.rank) {
            t.rows.length[loop] = extent;
            t.blocks[loop] = choose_block(l, kernel, nest, loop, steps);
            extent = ingot_min(b, t.blocks[loop], extent);
        } else if (ingot_uses_loops(nest, 0, extent)) {
            extent = ingot_index(b, (int64_t)ingot_guess(extent));
        }
        steps = ingot_capped_product(b, steps, extent);
    }
    open_tasks(l, kernel, &t);
    return t;
}

/* ---- Stages that share rows ---- */

static ingot_expr *rows_per_task(ingot_lowering *l, const ingot_kernel *kernel, ingot_expr *extent) {
    enum { MANY_TASKS = 128, LEAST_ROWS = 48, MOST_ROWS = 132 };
    ingot_builder *b = l->b;
    if (ingot_guards_bags(kernel)) { /* more share the cost of starting the guard, if tasks are still many */
        ingot_expr *rows = ingot_div(b, extent, ingot_index(b, MANY_TASKS)),
                   *least = ingot_index(b, RAGGED_ROWS);
        return ingot_clamp(b, rows, least, ingot_times(b, least, 4));
    }
    double bytes = ingot_row_bytes(b, kernel, kernel->shared);
    ingot_expr *elements = ingot_index(b, 1);
    bool packs_columns = false;
    int64_t unit = 1;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_node *stage = kernel->stages.items[k];
        packs_columns |= !stage->panel && ingot_is_contraction(b, stage);
        const ingot_shape *loops = ingot_loops_of(stage);
        if (stage->primitive == INGOT_REDUCE && stage->shape.rank == kernel->shared &&
            ingot_reads_across(b, stage))
            unit = INGOT_MAX_LANES; /* its vectors run through the rows */
        if (!kernel->has_contraction && ingot_has_ragged_rows(loops)) return ingot_index(b, RAGGED_ROWS);
        elements = ingot_max(b, elements, likely_count(l, loops, kernel->shared));
    }
    if (!kernel->has_contraction) return block_for(b, l->target->l1_bytes / 16, elements, unit);
    /* Each task packs the columns anew, so it takes as many rows as the cache holds. */
    double rows =
        packs_columns ? fmin(fmax(l->target->l2_bytes / 2.0 / bytes, LEAST_ROWS), MOST_ROWS) : LEAST_ROWS;
    return even_block(l, kernel, extent, (int64_t)rows);
}

ingot_tasks ingot_open_shared_tasks(ingot_lowering *l, const ingot_kernel *kernel) {
    const ingot_node *first = kernel->stages.items[0];
    ingot_tasks t = {.rows.rank = kernel->shared};
    for (int axis = 0; axis < kernel->shared; axis++) {
        ingot_expr *extent = t.rows.length[axis] = ingot_flatten_scalar(l, first->shape.dims[axis]);
        t.blocks[axis] = axis == kernel->shared - 1 ? rows_per_task(l, kernel, extent) : ingot_index(l->b, 1);
    }
    if (!kernel->shared && kernel->stages.count == 1 && first->primitive == INGOT_SCATTER) {
        t.blocks[0] = ingot_scatter_share(l, first);
        if (t.blocks[0]) t.rows.length[t.rows.rank++] = ingot_flatten_scalar(l, first->shape.dims[0]);
    }
    open_tasks(l, kernel, &t);
    return t;
}
