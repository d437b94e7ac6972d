/* Writes out a kernel: its buffers, and its stages in each task. */
#include "passes/estimate.h"
#include "passes/lower/bypass.h"
#include "passes/lower/detour.h"
#include "passes/lower/schedules.h"
#include "passes/lower/tasks.h"
#include <math.h>

enum {
    FEW_STEPS = 8,
    MAX_PIECES = 40,   /* that a stage's loops are cut into; conditions beyond that are masks */
    SMALL_KERNEL = 48, /* operations, which are worth compiling twice */
    TINY_KERNEL = 12,  /* and those that are worth compiling for each narrow width */
    MAX_NARROW = 4     /* the channels of a pixel, or the coordinates of a point */
};

static bool is_uncertain(const ingot_expr *dim) {
    return dim->op == INGOT_SYMBOL && dim->min <= 1;
}

/* The one size that `e` is a formula of, such as a multiple or a half; otherwise `e`. */
static ingot_expr *only_size_in(ingot_expr *e) {
    bool is_formula =
        (e->op == INGOT_SUM && e->count == 1) || (e->op == INGOT_DIV && ingot_is_constant(e->operands[1]));
    return is_formula ? only_size_in(e->operands[0]) : e;
}

/* A last dim that only the call knows, and that would leave the vectors nearly empty if it were narrow. Each
 * such width gets code of its own, in which vectors run along the loop before it. */
static ingot_expr *uncertain_width(const ingot_lowering *l, const ingot_kernel *kernel) {
    if (!l->optimize || kernel->has_contraction || kernel->cost > SMALL_KERNEL) return nullptr;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_node *stage = kernel->stages.items[k];
        const ingot_shape *shapes[] = {
            stage->shape.rank > 1 && ingot_reads_across(l->b, stage) ? &stage->shape : &stage->domain,
            &stage->shape};
        for (int j = 0; j < 2 && stage->primitive != INGOT_CHECK; j++) {
            ingot_expr *dim = shapes[j]->rank > 1 ? shapes[j]->dims[shapes[j]->rank - 1] : nullptr;
            if (dim && dim->min <= 1) dim = only_size_in(dim);
            if (dim && is_uncertain(dim)) return dim;
        }
    }
    return nullptr;
}

/* Conditions would cut each case into pieces, and ragged rows take one row at a time whatever its width. */
static int widest_narrow_case(ingot_builder *b, const ingot_kernel *kernel, const ingot_expr *width) {
    if (!width) return 0;
    for (int k = 0; k < kernel->stages.count; k++) {
        const ingot_node *stage = kernel->stages.items[k];
        if (ingot_has_op(b, stage->value, INGOT_CASES) || ingot_has_ragged_rows(&stage->domain)) return 1;
    }
    return kernel->cost > TINY_KERNEL ? 1 : width->max < MAX_NARROW ? (int)width->max : MAX_NARROW;
}

/* The cases, each in the other arm of the one before. */
typedef struct special_cases {
    int count;
    ingot_scope scopes[MAX_NARROW + 1];
} special_cases;

static void open_case(ingot_lowering *l, special_cases *cases, ingot_expr *condition) {
    cases->scopes[cases->count++] = ingot_open_if(l, condition, INGOT_NO_FLOW);
}

static void end_case(ingot_lowering *l, const special_cases *cases) {
    ingot_open_else(l, &cases->scopes[cases->count - 1], INGOT_NO_FLOW);
}

static void close_cases(ingot_lowering *l, special_cases *cases) {
    while (cases->count)
        ingot_close(l, &cases->scopes[--cases->count], INGOT_NO_FLOW);
}

/* ---- A lone map, reduction or check, whose loops may be joined before they are cut ---- */

/* Whether the loops from this one on have so few steps that every task takes them whole. */
static bool is_never_cut(const ingot_nest *nest, int loop) {
    double steps = 1;
    for (; loop < nest->depth; loop++)
        steps *= ingot_is_constant(nest->extents[loop]) ? (double)nest->extents[loop]->integer : INFINITY;
    return steps <= FEW_STEPS;
}

static void lower_lone_task(ingot_lowering *l, const ingot_kernel *kernel, ingot_nest nest,
                            const ingot_rows *rows) {
    ingot_node *node = kernel->stages.items[0];
    for (int loop = 0; loop < rows->rank; loop++)
        if (!ingot_is_int(nest.extents[loop], 1) && (kernel->has_contraction || !is_never_cut(&nest, loop)))
            ingot_narrow_loop(l->b, &nest, loop, rows->first[loop], rows->length[loop]);
    if (node->primitive == INGOT_CHECK) {
        ingot_lower_check(l, node, nest);
    } else if (kernel->has_contraction) {
        ingot_lower_contraction(l, nest, node);
    } else {
        if (l->optimize) ingot_simplify_nest(l->b, &nest, nullptr);
        ingot_lower_nest(l, nest);
    }
}

/* Narrow widths get code of their own, and so does a transposition whose other side is 1. */
static void lower_lone_widths(ingot_lowering *l, const ingot_kernel *kernel, ingot_nest nest,
                              const ingot_rows *rows) {
    ingot_expr *widths[] = {nest.depth > 1 ? uncertain_width(l, kernel) : nullptr, nullptr};
    int across = l->optimize && nest.finish ? ingot_transposed_loop(l, &nest) : -1;
    if (across >= 0 && is_uncertain(nest.extents[across]) && nest.extents[across] != widths[0])
        widths[1] = nest.extents[across];
    int widest[] = {widest_narrow_case(l->b, kernel, widths[0]), widths[1] != nullptr};
    special_cases cases = {};
    for (int k = 0; k < 2; k++)
        for (int size = 1; size <= widest[k]; size++) {
            ingot_nest narrow = nest;
            ingot_replace_in_nest(l->b, &narrow, widths[k], ingot_index(l->b, size));
            open_case(l, &cases, ingot_eq(l->b, widths[k], ingot_index(l->b, size)));
            lower_lone_task(l, kernel, narrow, rows);
            end_case(l, &cases);
        }
    lower_lone_task(l, kernel, nest, rows);
    close_cases(l, &cases);
}

static ingot_nest lone_nest(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_node *node = kernel->stages.items[0];
    ingot_contraction c;
    if (node->primitive == INGOT_CHECK) return ingot_check_nest(l, node, nullptr);
    if (kernel->has_contraction && ingot_match_contraction(l->b, nullptr, node, &c))
        return ingot_contraction_nest(l, node, &c, nullptr);
    return ingot_nest_of(l, node, nullptr, (ingot_fetch_share){});
}

static void lower_lone_stage(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_node *node = kernel->stages.items[0];
    ingot_nest nest = lone_nest(l, kernel);
    bool is_plain = node->primitive != INGOT_CHECK && !kernel->has_contraction;
    bool is_quick = is_plain && kernel->cost <= SMALL_KERNEL;
    ingot_expr *bypasses = is_quick ? ingot_should_bypass(l, &nest, node) : nullptr;
    ingot_detour detour = {node, is_quick ? ingot_should_detour(l, &nest, node) : nullptr};
    ingot_tasks tasks = {};
    /* The entry does a scalar's work itself. */
    if (nest.depth) tasks = ingot_open_nest_tasks(l, kernel, &nest);
    ingot_scope choice = {};
    if (bypasses) {
        choice = ingot_open_if(l, bypasses, INGOT_NO_FLOW);
        ingot_nest bypassing = nest;
        bypassing.bypasses_caches = true;
        ingot_find_streams(l, &bypassing);
        lower_lone_task(l, kernel, bypassing, &tasks.rows);
        ingot_open_else(l, &choice, INGOT_NO_FLOW);
        l->pieces_left = MAX_PIECES;
    }
    ingot_begin_detour(l, &detour, &nest, &tasks.rows);
    if (is_plain) ingot_find_streams(l, &nest);
    lower_lone_widths(l, kernel, nest, &tasks.rows);
    ingot_end_detour(l, &detour);
    ingot_close(l, &choice, INGOT_NO_FLOW);
    tasks.streams = bypasses ? bypasses : detour.pays;
    ingot_close_tasks(l, &tasks);
}

/* ---- Stages that share rows ---- */

static void reserve_rows(ingot_lowering *l, ingot_node *node, const ingot_rows *rows) {
    ingot_builder *b = l->b;
    const ingot_shape *shape = &node->shape;
    ingot_expr *index[INGOT_MAX_AXES] = {}, *count;
    for (int axis = 0; axis < shape->rank; axis++)
        index[axis] = axis < rows->rank ? rows->first[axis] : ingot_index(b, 0);
    ingot_expr *first = ingot_flatten_at(l, node->offset, shape, shape->rank, index);
    int last = rows->rank - 1;
    if (last < 0) {
        count = ingot_flatten_scalar(l, node->count);
    } else if (ingot_dims_vary(shape, 0)) {
        index[last] = ingot_add(b, index[last], rows->length[last]);
        count = ingot_sub(b, ingot_flatten_at(l, node->offset, shape, shape->rank, index), first);
    } else {
        count = ingot_capped_product(b, rows->length[last], ingot_capped_count(l, shape, rows->rank));
    }
    ingot_set_buffer(l, (ingot_buffer){ingot_reserve_local(l, node->dtype, count), first, count, node});
}

static void lower_stage(ingot_lowering *l, ingot_node *node, const ingot_rows *rows,
                        ingot_fetch_share share) {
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
    else if (l->optimize && ingot_match_contraction(l->b, nullptr, node, &c))
        ingot_lower_contraction(l, ingot_contraction_nest(l, node, &c, rows), node);
    else
        ingot_lower_nest(l, ingot_nest_of(l, node, rows, share));
    ingot_seal_buffer(l, node);
}

/* Sealing binds a pointer inside the task, so afterwards each stage gets back the buffer that it had. */
static void lower_shared_task(ingot_lowering *l, const ingot_kernel *kernel, const ingot_rows *rows) {
    ingot_nodes stages = kernel->stages;
    const ingot_buffer **stored = INGOT_NEW(l->b->scratch, const ingot_buffer *, (size_t)stages.count);
    const ingot_fetch_share *shares = ingot_plan_overlap(l, kernel);
    for (int k = 0; k < stages.count; k++) {
        if (l->plan->of[stages.items[k]->id].storage != INGOT_LOCAL)
            stored[k] = ingot_buffer_of(l, stages.items[k]);
        lower_stage(l, stages.items[k], rows, shares[k]);
    }
    for (int k = 0; k < stages.count; k++)
        if (stored[k]) ingot_set_buffer(l, *stored[k]);
}

static void lower_shared_stages(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_tasks tasks = ingot_open_shared_tasks(l, kernel);
    if (kernel->guard && ingot_last_stage(kernel)->primitive != INGOT_SCATTER)
        ingot_lower_check(l, kernel->guard, ingot_check_nest(l, kernel->guard, &tasks.rows));
    ingot_expr *width = uncertain_width(l, kernel);
    special_cases cases = {};
    for (int size = 1, widest = widest_narrow_case(l->b, kernel, width); size <= widest; size++) {
        ingot_rows rows = tasks.rows;
        l->known_width = ingot_index(l->b, size);
        for (int axis = 0; axis < kernel->shared && size == 1; axis++)
            if (kernel->stages.items[0]->shape.dims[axis] == width) rows.length[axis] = l->known_width;
        open_case(l, &cases, ingot_eq(l->b, width, l->known_width));
        l->width = width;
        lower_shared_task(l, kernel, &rows);
        l->width = nullptr;
        end_case(l, &cases);
    }
    tasks.streams = kernel->cost <= SMALL_KERNEL ? ingot_should_bypass_last_stage(l, kernel) : nullptr;
    if (tasks.streams) { /* The usual case comes first, and so has the first claim on the stack. */
        open_case(l, &cases, ingot_not(l->b, tasks.streams));
        lower_shared_task(l, kernel, &tasks.rows);
        end_case(l, &cases);
        l->bypassed = ingot_last_stage(kernel);
    }
    lower_shared_task(l, kernel, &tasks.rows);
    l->bypassed = nullptr;
    close_cases(l, &cases);
    ingot_close_tasks(l, &tasks);
}

void ingot_lower_kernel(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_nodes stages = kernel->stages;
    for (int k = 0; k < stages.count; k++)
        ingot_reserve_node(l, stages.items[k]);
    l->stage = stages.items[0];
    l->pieces_left = MAX_PIECES;
    l->local_slots = 0;
    l->stack_bytes = 0;
    l->warmed = (ingot_table){};
    ingot_primitive kind = l->stage->primitive;
    if (stages.count == 1 && !kernel->guard &&
        (kind == INGOT_MAP || kind == INGOT_REDUCE || kind == INGOT_CHECK))
        lower_lone_stage(l, kernel);
    else
        lower_shared_stages(l, kernel);
    for (int k = 0; k < stages.count && kind != INGOT_CHECK; k++)
        if (l->plan->of[stages.items[k]->id].storage != INGOT_LOCAL) ingot_seal_buffer(l, stages.items[k]);
}
