/* Checks. Vectors find out whether any element fails, and only then does a scalar loop find the first. */
#include "passes/lower/schedules.h"

static const ingot_routine report_failure = {"ingot_rt_fail", .takes_worker = true};

ingot_nest ingot_check_nest(ingot_lowering *l, ingot_node *check, const ingot_rows *rows) {
    ingot_rewriter flattener;
    ingot_nest nest = ingot_begin_nest(l, &check->domain, check->domain.rank, rows, &flattener);
    nest.condition = ingot_rewrite(&flattener, check->condition);
    for (int k = 0; k < check->arguments.count; k++)
        nest.quoted[k] = ingot_rewrite(&flattener, check->arguments.items[k]);
    if (l->optimize) ingot_simplify_nest(l->b, &nest, nullptr);
    return nest;
}

static void find_failure(ingot_lowering *l, ingot_node *check, ingot_nest nest) {
    ingot_builder *b = l->b;
    if (nest.depth) {
        ingot_scope loop = ingot_enter_loop(l, &nest, INGOT_NO_FLOW);
        find_failure(l, check, nest);
        ingot_close(l, &loop, INGOT_NO_FLOW);
        return;
    }
    ingot_scope failed = ingot_open_if(l, ingot_not(b, nest.condition), INGOT_NO_FLOW);
    ingot_expr *operands[1 + INGOT_CHECK_VALUES] = {
        ingot_index(b, ingot_number_of(l, &l->program->checks, check))};
    for (int k = 0; k < INGOT_CHECK_VALUES; k++)
        operands[1 + k] = nest.quoted[k] ? nest.quoted[k] : ingot_zero(b, INGOT_INT64);
    ingot_run(l, &report_failure, INGOT_VOID, INGOT_COUNT_OF(operands), operands);
    ingot_append(l, (ingot_statement){INGOT_RETURN});
    ingot_close(l, &failed, INGOT_NO_FLOW);
}

/* 0 <= x && x < n => one comparison without signs, if n is not negative. */
static ingot_expr *join_bounds(ingot_rewriter *rewriter, ingot_expr *e) {
    for (int side = 0; e->op == INGOT_AND && side < 2; side++) {
        const ingot_expr *low = e->operands[side], *high = e->operands[!side];
        if (low->op != INGOT_LE || high->op != INGOT_LT || !ingot_is_int(low->operands[0], 0) ||
            low->operands[1] != high->operands[0] || high->operands[1]->min < 0)
            continue;
        ingot_builder *b = rewriter->b;
        ingot_expr *x = high->operands[0], *n = high->operands[1];
        bool is_narrow =
            x->min >= INT32_MIN && x->max <= INT32_MAX && n->max <= INT32_MAX && x->type != INGOT_UINT64;
        ingot_type type = is_narrow ? INGOT_UINT32 : INGOT_UINT64;
        x = ingot_cast(b, type, x);
        return ingot_lt(b, x, ingot_cast(b, type, n));
    }
    return nullptr;
}

void ingot_lower_check(ingot_lowering *l, ingot_node *check, ingot_nest nest) {
    ingot_scope any = {};
    if (l->optimize && nest.depth) {
        ingot_expr *holds = ingot_rewrite(&(ingot_rewriter){l->b, join_bounds}, nest.condition);
        ingot_nest all = {
            .depth = nest.depth, .value = ingot_not(l->b, holds), .combiner = INGOT_COMBINE_MAX};
        for (int loop = 0; loop < nest.depth; loop++) {
            all.vars[loop] = nest.vars[loop];
            all.extents[loop] = nest.extents[loop];
        }
        ingot_simplify_nest(l->b, &all, nullptr);
        if (!ingot_guards_bags(l->plan->of[check->id].kernel)) ingot_find_streams(l, &all);
        any = ingot_open_if(l, ingot_fold_nest(l, &all), INGOT_NO_FLOW);
    }
    find_failure(l, check, nest);
    ingot_close(l, &any, INGOT_NO_FLOW);
}
