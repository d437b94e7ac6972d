/* Calls a routine of the runtime on each row. */
#include "passes/lower/schedules.h"

static const ingot_routine has_failed = {"ingot_rt_failed", .takes_worker = true};

void ingot_lower_row_calls(ingot_lowering *l, ingot_node *node, const ingot_rows *rows) {
    ingot_builder *b = l->b;
    int rank = node->domain.rank;
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &node->domain, rank, rows, &flattener);
    ingot_node *sides[] = {node->sources.items[0], node};
    ingot_exprs operands = {};
    for (int k = 0; k < 2; k++) {
        ingot_expr *length = ingot_rewrite(&flattener, sides[k]->shape.dims[rank]);
        INGOT_PUSH(
            b->session, operands,
            ingot_address_of(l, sides[k], ingot_row_offset(&flattener, sides[k], &node->domain, rank)));
        INGOT_PUSH(b->session, operands, length);
        if (length->max > l->ledger->longest_row) l->ledger->longest_row = length->max;
    }
    for (int k = 0; k < node->arguments.count; k++)
        INGOT_PUSH(b->session, operands, ingot_rewrite(&flattener, node->arguments.items[k]));
    l->ledger->makes_strings |= node->dtype == INGOT_STRING;
    nest.value = ingot_call_routine(b, node->routine, INGOT_INDEX, operands.count, operands.items);

    ingot_scope loops[INGOT_MAX_AXES];
    for (int loop = 0; loop < rank; loop++)
        loops[loop] = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
    ingot_append(l, (ingot_statement){INGOT_LET, .value = nest.value});
    for (int loop = rank - 1; loop >= 0; loop--)
        ingot_close(l, &loops[loop], INGOT_NO_FLOW);
    /* The next stage might take what a failed call left for positions. */
    ingot_expr *failure = ingot_run(l, &has_failed, INGOT_INDEX, 0, nullptr);
    ingot_return_if(l, ingot_ne(b, failure, ingot_index(b, 0)));
}
