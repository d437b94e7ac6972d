/* While a kernel's stages work on rows that they already have, memory would stand idle. So each fetches a
 * share of what the next task will read, in proportion to its time. */
#include "ir/index.h"
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <math.h>

enum {
    LOOP_COST = 2,    /* a step with no arithmetic still waits for its reads */
    SHORT_TASK = 4096 /* elements, which are done too soon to hide a fetch, so those go further ahead */
};

static bool walks_like(const ingot_node *stage, const ingot_node *other) {
    return (stage->primitive == INGOT_MAP || stage->primitive == INGOT_REDUCE) &&
           ingot_equal_dims(&stage->domain, &other->domain);
}

/* That of a step, less what is the same all along the innermost loop. */
static int inner_cost(ingot_builder *b, const ingot_node *stage) {
    const ingot_shape *domain = &stage->domain;
    ingot_expr_set set = {};
    ingot_collect(b, &set, domain->rank ? stage->value : nullptr);
    int cost = 0;
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        if (ingot_uses(e, domain->at[domain->rank - 1])) cost += ingot_op_cost(e) + (e->op == INGOT_LOAD);
    }
    return cost;
}

/* Only stages with the slowest one's loops can follow its reads, and a much quicker one would be held up. */
ingot_fetch_share *ingot_plan_overlap(ingot_lowering *l, const ingot_kernel *kernel) {
    ingot_nodes stages = kernel->stages;
    ingot_fetch_share *shares = INGOT_NEW(l->b->scratch, ingot_fetch_share, (size_t)stages.count);
    if (!kernel->shared || kernel->has_contraction || !l->optimize) return shares;
    double *work = INGOT_NEW(l->b->scratch, double, (size_t)stages.count), total = 0, done = 0;
    int slowest = 0;
    for (int k = 0; k < stages.count; k++) {
        ingot_node *stage = stages.items[k];
        work[k] = (LOOP_COST + inner_cost(l->b, stage)) * ingot_guess_count(&stage->domain, 0);
        if (work[k] > work[slowest]) slowest = k;
    }
    for (int k = 0; k < stages.count; k++) {
        if (!walks_like(stages.items[k], stages.items[slowest]) || 2 * work[k] < work[slowest]) work[k] = 0;
        total += work[k];
    }
    for (int k = 0; k < stages.count; k++) {
        if (work[k] > 0)
            shares[k] = (ingot_fetch_share){done / total, (done + work[k]) / total, k == slowest};
        done += work[k];
    }
    return shares;
}

typedef struct fetcher {
    ingot_lowering *l;
    ingot_nest *nest;
    const ingot_shape *domain;
    const ingot_rows *rows;
    ingot_rewriter *flattener;
} fetcher;

/* Fetches a share of the part of `node` that the next task will take, if each row is a run of its own. The
 * share is some bytes of each element, so that its address is linear in the loops too. */
static void fetch_part(const fetcher *f, ingot_node *node, ingot_expr *offset, double from, double to) {
    ingot_builder *b = f->l->b;
    const ingot_shape *domain = f->domain;
    int last = f->rows->rank - 1, bytes = ingot_type_bytes(node->dtype);
    int64_t before = lround(from * bytes), share = lround(to * bytes) - before;
    ingot_expr *row = ingot_slope(b, offset, domain->at[last]), *index[INGOT_MAX_AXES];
    if (!share || !row || row->var_count || !ingot_is_large(f->l, ingot_buffer_of(f->l, node))) return;
    for (int axis = 0; axis < domain->rank; axis++) {
        if (axis > last && !ingot_uses(offset, domain->at[axis]) && domain->dims[axis]->max > 1) return;
        if (!ingot_slope(b, offset, domain->at[axis])) return;
        index[axis] = axis <= last ? f->rows->first[axis] : ingot_index(b, 0);
    }
    ingot_expr *first = ingot_flatten_at(f->l, offset, domain, domain->rank, index);
    ingot_expr *task = ingot_mul(b, f->rows->length[last], ingot_flatten_scalar(f->l, row));
    ingot_expr *ahead = ingot_add(b, task, ingot_min(b, task, ingot_index(b, SHORT_TASK)));
    ingot_expr *start =
        ingot_index_add(b, ingot_address_of(f->l, node, ingot_add(b, first, ahead)), before, task);
    ingot_expr *done = ingot_sub(b, ingot_rewrite(f->flattener, offset), first);
    ingot_add_stream(b, f->nest, ingot_index_add(b, start, share, done));
}

static void fetch_operands(const fetcher *f, ingot_node *stage, ingot_fetch_share share) {
    const ingot_placement *places = f->l->plan->of;
    ingot_exprs loads = ingot_loads_in(f->l->b, stage->value);
    for (int k = 0; k < loads.count; k++) {
        const ingot_expr *e = loads.items[k];
        if (places[e->node->id].kernel != places[stage->id].kernel)
            fetch_part(f, e->node, ingot_offset_of(f->l->b, e), share.from, share.to);
    }
}

/* The slowest stage also fetches the lines that this task's later stages will write, and its own next. */
static void fetch_result(const fetcher *f, ingot_node *stage, bool is_own) {
    ingot_lowering *l = f->l;
    if (stage->primitive != INGOT_MAP || stage == l->bypassed ||
        l->plan->of[stage->id].storage == INGOT_LOCAL)
        return;
    if (is_own)
        fetch_part(f, stage, stage->offset, 0, 1);
    else if (ingot_is_large(l, ingot_buffer_of(l, stage)))
        ingot_add_stream(l->b, f->nest,
                         ingot_address_of(l, stage, ingot_rewrite(f->flattener, stage->offset)));
}

void ingot_fetch_for_next_task(ingot_lowering *l, ingot_nest *nest, const ingot_node *node,
                               const ingot_rows *rows, ingot_rewriter *flattener, ingot_fetch_share share) {
    if (share.to == 0 || ingot_has_ragged_rows(&node->domain)) return;
    const fetcher f = {l, nest, &node->domain, rows, flattener};
    ingot_nodes stages = l->plan->of[node->id].kernel->stages;
    for (int k = 0; k < stages.count; k++) {
        if (!walks_like(stages.items[k], node)) continue;
        fetch_operands(&f, stages.items[k], share);
        if (share.is_slowest) fetch_result(&f, stages.items[k], stages.items[k] == node);
    }
    nest->fetches_next_task = true;
}
