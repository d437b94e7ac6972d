/* A long chain of dependent operations becomes stages of one kernel. */
#include "tests/passes/trial.h"

static int count_pieces(const char *types, const char *expression) {
    return count_in(dump_text(expression_graph(types, expression), "chains"), " = map ");
}

TEST(a_long_chain_is_cut_and_still_stores_nothing_whole) {
    const char *y = "tanh(sigmoid(tanh(x) * 3))", *graph = expression_graph("x: float32[n, m]", y);
    assert_int_equal(count_pieces("x: float32[n, m]", y), 3);
    assert_int_equal(count_kernels(graph), 1);
    assert_contains(explain_text(graph), "scratch: none");
    expect_like_reference(graph, "n=0,1,300 m=0,1,3,100,5000");
}

TEST(the_pieces_keep_the_precision_of_each_step) {
    expect_formula("x: float16[n]", "sigmoid(tanh(x) * 2)", "n=1,33,10001");
    expect_formula("x: float64[n, 3], z: float64[n, 1]", "exp(z * sin(x + z))", "n=1,5000");
}

TEST(short_chains_small_tensors_and_parallel_branches_stay_whole) {
    assert_int_equal(count_pieces("x: float32[n]", "sigmoid(x * 2 + 1)"), 1);
    assert_int_equal(count_pieces("x: float32[100]", "tanh(sigmoid(tanh(x)))"), 1);
    assert_int_equal(count_pieces("x: float32[n]", "tanh(x) + sigmoid(x) + exp(x)"), 1);
}

TEST(a_cut_repeats_no_work) {
    const char *graph =
        "inputs:\n  x: float32[n]\nnodes:\n  a: exp(x)\n  y: tanh(sigmoid(a)) + a\noutputs: [y]\n";
    assert_int_equal(count_in(dump_text(graph, "chains"), "exp("), 1);
    expect_like_reference(graph, "n=1,4000");
}
