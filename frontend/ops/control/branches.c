/* `cond`. The IR's results are dense, so a ragged one leaves its arm as flat values and row splits. */
#include "frontend/ops/control/structure.h"
#include "frontend/ops/ragged.h"

/* Replaces result `k` of an arm by its flat values, and appends the splits of `ragged_rank` dims. */
static void take_apart(ingot_builder *b, ingot_region *arm, int k, int ragged_rank) {
    b->region = arm;
    ingot_node *x = arm->results.items[k];
    arm->results.items[k] = ingot_merge_dims(b, x, 0, ragged_rank);
    for (int axis = 1; axis <= ragged_rank; axis++)
        INGOT_PUSH(b->session, arm->results, ingot_row_splits(b, &x->shape, axis));
    b->region = arm->parent;
}

/* As ingot_branch, but a result may be ragged in either arm. */
static ingot_nodes branch(ingot_builder *b, ingot_expr *condition, ingot_region *const *arms) {
    int count = arms[0]->results.count, *ragged_ranks = INGOT_NEW(b->session, int, (size_t)count);
    for (int k = 0; k < count; k++) {
        const ingot_node *x = arms[0]->results.items[k], *y = arms[1]->results.items[k];
        if (x->dtype != y->dtype || x->shape.rank != y->shape.rank)
            ingot_fail(b, "one branch gives %s and the other %s", ingot_tensor_text(b, x),
                       ingot_tensor_text(b, y));
        ragged_ranks[k] = (x->shape.ragged_rank > y->shape.ragged_rank ? x : y)->shape.ragged_rank;
        take_apart(b, arms[0], k, ragged_ranks[k]);
        take_apart(b, arms[1], k, ragged_ranks[k]);
    }
    ingot_nodes results = ingot_branch(b, condition, arms[0], arms[1]);
    for (int k = 0, splits = count; k < count; k++) {
        if (!ragged_ranks[k]) continue;
        ingot_shape shape = {};
        ingot_expr *fence_count = results.items[splits]->shape.dims[0];
        ingot_add_axis(b, &shape, ingot_max(b, ingot_plus(b, fence_count, -1), ingot_index(b, 0)));
        while (shape.rank <= ragged_ranks[k])
            ingot_add_ragged_axis(b, &shape, results.items[splits++]);
        results.items[k] = ingot_cut_rows(b, results.items[k], &shape);
    }
    results.count = count;
    return results;
}

static const ingot_value *op_cond(ingot_builder *b, const ingot_args *args) {
    static const char *const names[] = {"true_fn", "false_fn"};
    ingot_expr *condition = ingot_arg_truth(args, "pred", ingot_arg(args, "pred"));
    /* As when run eagerly, the other arm need not even be valid. */
    if (ingot_is_constant(condition))
        return ingot_call_arg(args, names[!condition->integer], nullptr, 0, nullptr);

    ingot_region *outside = b->region, *arms[2];
    const ingot_value *results[2];
    for (int k = 0; k < 2; k++) {
        arms[k] = ingot_begin_region(b);
        results[k] = ingot_call_arg(args, names[k], nullptr, 0, nullptr);
        b->region = outside;
    }
    /* A Python value in one arm takes the dtype of the tensor in the other. */
    b->region = arms[0];
    ingot_add_leaves(args, names[0], results[0], results[1], &arms[0]->results);
    const ingot_value *like = ingot_with_leaves(b, results[1], arms[0]->results.items);
    b->region = arms[1];
    ingot_add_leaves(args, names[1], results[1], like, &arms[1]->results);
    b->region = outside;
    return ingot_with_leaves(b, like, branch(b, condition, arms).items);
}

const ingot_op ingot_branch_ops[] = {{"cond", "pred, true_fn, false_fn",
                                      "The result of one function of no arguments; the other does not run.",
                                      .value = op_cond},
                                     {}};
