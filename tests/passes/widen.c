/* A fold over rows and a few neighbouring columns runs down each column first. */
#include "tests/passes/trial.h"

static int count_new_folds(const char *graph) {
    return count_in(dump_text(graph, "widen"), " = reduce ") -
           count_in(dump_text(graph, "contract"), " = reduce ");
}

TEST(a_group_norm_with_its_channels_last_folds_whole_rows) {
    const char *y = "(x - reduce_mean(x, [1, 2, 4], True)) / (reduce_std(x, [1, 2, 4], True) + 1)";
    const char *graph = expression_graph("x: float32[n, h, w, 7, 10]", y);
    assert_int_equal(count_new_folds(graph), 2);
    expect_like_reference(graph, "n=0,1,3 h=0,1,9 w=1,20");
}

TEST(any_fold_is_widened_over_any_number_of_groups) {
    expect_formula("x: int16[n, g, 3]", "reduce_max(x, [0, 2])", "n=0,1,3000 g=0,1,5,40");
    expect_formula("x: float64[n, g, 2], scales: float64[5], ids: int32[g]",
                   "reduce_sum(x * gather(scales, ids)[:, None], [0, 2])", "n=0,100 g=1,33 ids=5");
}

TEST(a_fold_with_long_runs_or_few_rows_is_left_alone) {
    assert_int_equal(count_new_folds(expression_graph("x: float32[n, 8, 32]", "reduce_sum(x, [0, 2])")), 0);
    assert_int_equal(count_new_folds(expression_graph("x: float32[4, n, 3]", "reduce_sum(x, [0, 2])")), 0);
}
