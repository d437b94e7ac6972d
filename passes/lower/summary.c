/* What users are told of each kernel: its name, its nodes, and about how much it moves and computes. */
#include "passes/estimate.h"
#include "passes/lower/schedules.h"
#include <string.h>

enum { MAX_NAME = 48 };

static void add_name(ingot_builder *b, ingot_kernel_summary *summary, const char *name) {
    enum { RECENT = 256 }; /* a longer search would make huge kernels quadratic */
    for (int k = summary->nodes.count - 1; name && k >= 0 && k >= summary->nodes.count - RECENT; k--)
        if (!strcmp(summary->nodes.items[k], name)) return;
    if (name) INGOT_PUSH(b->session, summary->nodes, name);
}

/* A node's name is the user's text, so all but its letters and digits become underscores. */
static const char *symbol_for(ingot_builder *b, const ingot_node *node, int number) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    char *name =
        ingot_format(b->session, "%s_%s%d_%.*s", b->name, node->primitive == INGOT_CHECK ? "check" : "kernel",
                     number, MAX_NAME, node->location.node ? node->location.node : "copy");
    for (char *c = name; *c; c++)
        if (!strchr(allowed, *c)) *c = '_';
    return name;
}

static ingot_expr *as_real(ingot_builder *b, ingot_expr *size) {
    return size->var_count ? ingot_real(b, INGOT_FLOAT64, ingot_guess(size))
                           : ingot_cast(b, INGOT_FLOAT64, size);
}

static ingot_expr *scaled(ingot_builder *b, ingot_expr *x, double factor) {
    return ingot_mul(b, x, ingot_real(b, INGOT_FLOAT64, factor));
}

/* Rows that splits cut count at their mean length. */
static ingot_expr *count_steps(ingot_builder *b, const ingot_node *stage) {
    if (stage->primitive == INGOT_MAP) return as_real(b, stage->count);
    if (stage->primitive == INGOT_ROWS) return as_real(b, stage->sources.items[0]->count);
    ingot_expr *steps = ingot_real(b, INGOT_FLOAT64, 1);
    for (int axis = 0; axis < stage->domain.rank; axis++) {
        ingot_expr *dim = stage->domain.dims[axis], *length = as_real(b, dim);
        if (dim->op == INGOT_ROW_LENGTH) {
            ingot_expr *rows = ingot_plus(b, dim->node->count, -1),
                       *items = ingot_row_start(b, dim->node, rows);
            length = ingot_div(b, as_real(b, items), as_real(b, ingot_max(b, rows, ingot_index(b, 1))));
        }
        steps = ingot_mul(b, steps, length);
    }
    return steps;
}

static ingot_expr *if_known_from_inputs(ingot_builder *b, ingot_expr *e) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, e);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *part = set.list.items[k];
        if (ingot_reads_node(part) && (part->node->primitive != INGOT_INPUT || !part->node->axis))
            return nullptr;
    }
    return e;
}

/* How many elements of a node the kernel touches: all, but no more than its longest user has steps. */
static ingot_expr *count_touched(ingot_lowering *l, const ingot_kernel *kernel, const ingot_node *node) {
    ingot_builder *b = l->b;
    ingot_expr *count = as_real(b, node->count), *steps = ingot_real(b, INGOT_FLOAT64, 0);
    if (l->plan->of[node->id].kernel == kernel) return count;
    for (int n = 0; n < kernel->stages.count; n++) {
        const ingot_node *stage = kernel->stages.items[n];
        ingot_nodes operands = l->plan->usage.of[stage->id].operands;
        for (int k = 0; k < operands.count; k++)
            if (operands.items[k] == node) steps = ingot_max(b, steps, count_steps(b, stage));
    }
    return ingot_min(b, count, steps);
}

static void estimate_work(ingot_lowering *l, const ingot_kernel *kernel, ingot_kernel_summary *summary) {
    ingot_builder *b = l->b;
    ingot_expr *bytes = ingot_real(b, INGOT_FLOAT64, 0), *flops = bytes;
    ingot_table counted = {};
    for (int n = 0; n < kernel->stages.count; n++) {
        ingot_node *stage = kernel->stages.items[n];
        ingot_expr_set set = {};
        ingot_collect(b, &set, stage->value);
        int cost = ingot_cost(&set) + (stage->value && stage->primitive != INGOT_MAP);
        flops = ingot_add(b, flops, scaled(b, count_steps(b, stage), cost));
        ingot_nodes operands = l->plan->usage.of[stage->id].operands;
        for (int k = -1; k < operands.count; k++) {
            const ingot_node *node = k < 0 ? stage : operands.items[k];
            if (node->primitive == INGOT_CHECK || l->plan->of[node->id].storage == INGOT_LOCAL ||
                ingot_table_get(&counted, node))
                continue;
            ingot_table_put(b->scratch, &counted, node, node);
            bytes =
                ingot_add(b, bytes, scaled(b, count_touched(l, kernel, node), ingot_type_bytes(node->dtype)));
        }
    }
    summary->bytes = if_known_from_inputs(b, bytes);
    summary->flops = if_known_from_inputs(b, flops);
}

const char *ingot_summarize_kernel(ingot_lowering *l, const ingot_kernel *kernel) {
    int number = l->kernel_count++;
    if (number < l->program->kernels.count) return l->program->kernels.items[number].name;
    const ingot_node *last = ingot_last_stage(kernel);
    ingot_kernel_summary summary = {symbol_for(l->b, last, number),
                                    .is_check = last->primitive == INGOT_CHECK};
    for (int n = 0; n < kernel->stages.count; n++) {
        ingot_node *stage = kernel->stages.items[n];
        for (int k = stage->fused.count - 1; k >= 0; k--)
            add_name(l->b, &summary, stage->fused.items[k]);
        add_name(l->b, &summary, stage->location.node);
        if (l->plan->of[stage->id].storage == INGOT_LOCAL) INGOT_PUSH(l->b->session, summary.locals, stage);
    }
    estimate_work(l, kernel, &summary);
    INGOT_PUSH(l->b->session, l->program->kernels, summary);
    return summary.name;
}
