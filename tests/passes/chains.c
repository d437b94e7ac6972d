/* A long chain of dependent operations becomes several loops over a small block. */
#include "tests/passes/trial.h"

/* Each is a buffer on the stack. */
static int count_passed_values(const char *types, const char *expression) {
    return count_in(dump_text(expression_graph(types, expression), "lower"), "= stack(2048)");
}

TEST(a_long_chain_is_cut_and_still_stores_nothing_whole) {
    const char *y = "tanh(sigmoid(tanh(x) * 3))", *graph = expression_graph("x: float32[n, m]", y);
    assert_in_range(count_passed_values("x: float32[4000]", y), 2, 5);
    assert_contains(explain_text(graph), "scratch: none");
    expect_like_reference(graph, "n=0,1,300 m=0,1,3,100,511,513,5000");
}

TEST(a_chain_over_rows_takes_as_many_as_fill_a_block) {
    const char *y = "tanh(sigmoid(x + bias) * row)";
    expect_formula("x: float32[n, m], bias: float32[m], row: float32[n, 1]", y,
                   "n=0,1,31,200 m=0,1,17,257,1030");
    expect_formula("x: float32[n, 100], bias: float32[100], row: float32[n, 1]", y, "n=1,5,6,200");
    expect_formula("x: float32[n, ragged]", "tanh(sigmoid(x - reduce_max(x, 1, keepdims=True)))",
                   "n=100 ragged=3,900");
}

TEST(a_cut_may_lie_inside_a_function_and_pass_several_values) {
    assert_true(count_passed_values("x: float32[4000]", "abs(x) ** x") > 1);
    expect_formula("x: float32[n]", "abs(x) ** x", "n=1,17,10001");
    expect_formula("x: float64[n]", "atan(sin(x * 1e7))", "n=1,10001");
    expect_formula("x: float16[n]", "sigmoid(tanh(x) * 2)", "n=1,33,10001");
}

TEST(a_product_and_a_scan_may_end_in_a_long_chain) {
    expect_formula("a: float32[m, 20], b: float32[20, n]", "tanh(sigmoid(a @ b))", "m=1,2,13 n=1,64,100");
    expect_formula("x: float32[n, m]", "cumsum(tanh(sigmoid(x)), 0)", "n=1,5 m=3,1000");
}

TEST(short_chains_small_tensors_and_parallel_branches_stay_whole) {
    assert_int_equal(count_passed_values("x: float32[n]", "sigmoid(x * 2 + 1)"), 0);
    assert_int_equal(count_passed_values("x: float32[100]", "tanh(sigmoid(tanh(x)))"), 0);
    assert_int_equal(count_passed_values("x: float32[n]", "tanh(x) + sigmoid(x) + exp(x)"), 0);
}

TEST(a_fold_takes_the_last_leg_of_its_chain) {
    assert_true(count_passed_values("x: float32[8, 4000]", "reduce_sum(log(cosh(x)), 1)") > 0);
    expect_formula("x: float32[n, m]", "reduce_sum(log(cosh(x)), 1)", "n=1,9 m=0,1,17,511,513,520,70000");
    expect_formula("x: float64[n]", "reduce_max(tanh(sigmoid(x)))", "n=0,3,515,100001");
    expect_formula("x: float32[n, ragged]", "reduce_mean(tanh(sigmoid(x)), 1)", "n=50 ragged=3,1200");
}

TEST(rows_are_cut_at_their_conditions_before_their_chains_are) {
    const char *y = "tanh(sigmoid(concat([a, b], 1)))";
    assert_int_equal(count_passed_values("a: float32[n, 64], b: float32[n, 64]", y), 0);
    assert_true(count_passed_values("a: float32[n, 640], b: float32[n, 640]", y) > 0);
    expect_formula("a: float32[n, m], b: float32[n, k]", y, "n=1,30 m=0,7,600 k=0,40");
}

TEST(short_rows_of_a_run_time_length_keep_their_chains_whole) {
    const char *types = "x: float32[n, ragged]", *sum = "reduce_sum(tanh(sigmoid(x)), 1)";
    assert_contains(dump_text(expression_graph(types, sum), "lower"), " <= 127\n");
    expect_formula(types, sum, "n=200 ragged=20,260");
    types = "x: float32[n, a, b], scale: float32[a, 1]";
    assert_contains(dump_text(expression_graph(types, "tanh(sigmoid(x * scale))"), "lower"), " < 128\n");
    expect_formula(types, "tanh(sigmoid(x * scale))", "n=1,9 a=1,2,40 b=1,5,64");
}
