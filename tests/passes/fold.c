/* What depends on weights alone is computed at compile time, unless that would enlarge the model. */
#include "tests/passes/trial.h"
#include <string.h>

static const char *weighted(const char *weights, const char *types, const char *expression) {
    return with_weights(weights, expression_graph(types, expression));
}

TEST(arithmetic_on_weights_leaves_a_constant) {
    const char *graph = weighted("w=40x30", "x: float32[n, 30]", "x * softmax(reduce_sum(tanh(w), axis=0))");
    const char *dump = dump_text(graph, "fold");
    assert_contains(dump, "constant float32[30]");
    assert_null(strstr(dump, "tanh"));
    assert_null(strstr(dump, "[40, 30]"));
    assert_int_equal(count_kernels(graph), 1);
    expect_like_reference(graph, "n=3");
}

TEST(folding_does_not_enlarge_the_weights) {
    const char *graph =
        weighted("u=1000x1 v=1000", "x: float32[1000]", "reduce_max(x + tanh(u * v), axis=1)");
    assert_null(strstr(dump_text(graph, "fold"), "constant float32[1000, 1000]"));
    expect_like_reference(graph, "");
}

TEST(a_variable_is_folded_whatever_its_size) {
    const char *graph = weighted("u=300x1 v=300", "x: float32[300]", "x + Variable(tanh(u * v))");
    assert_contains(dump_text(graph, "fold"), "constant float32[300, 300]");
    expect_like_reference(graph, "");
}

TEST(a_narrow_table_is_not_widened) {
    const char *graph =
        weighted("w=2000x16", "ids: int32[n]", "gather(cast(Variable(cast(w, float16)), float32), ids)");
    const char *dump = dump_text(graph, "fold");
    assert_contains(dump, "constant float16[2000, 16]");
    assert_null(strstr(dump, "constant float32"));
    expect_like_reference(graph, "n=50 ids=2000");
}

TEST(a_random_draw_is_not_folded) {
    const char *graph = expression_graph(nullptr, "random.uniform([4])");
    assert_null(strstr(dump_text(graph, "fold"), "constant"));
    expect_like_reference(graph, "");
}

TEST(an_output_may_be_a_constant) {
    expect_like_reference(with_weights("w=5x7", "nodes:\n  y: w @ transpose(w)\noutputs: [y, w]\n"), "");
}

TEST(a_check_on_weights_fails_the_compilation) {
    const char *graph = weighted("w=300", "x: float32[300]", "x + gather(w, cast(w * 1000, int32))");
    expect_compile_error(graph, "y: ");
}

TEST(a_check_on_weights_that_passes_does_not_run_again) {
    const char *graph = weighted("w=300", "x: float32[300]", "x + gather(w, cast(abs(w) * 299, int32))");
    assert_contains(explain_text(graph), "1 compute kernel, 0 checks");
    expect_like_reference(graph, "");
}

TEST(a_branch_that_is_not_taken_may_hold_a_bad_constant_index) {
    const char *y = "cond(k < 100, lambda: w, lambda: gather(w, cast(w * 1000, int32)))";
    expect_like_reference(weighted("w=300", "k: int32", y), "");
}

TEST(a_load_that_only_the_call_checks_is_not_folded) {
    const char *graph =
        expression_graph("x: float32[n]", "gather(Variable(range(2000.))[:n], [1, 2000000000] + [0] * 100)");
    expect_call_error(graph, "{'x': [1, 2, 3]}", "2000000000");
}

TEST(weights_are_not_packed_from_an_index_that_an_arm_checks) {
    const char *graph = weighted("w=3x2x2", "p: bool, x: float32[n, 2]",
                                 "cond(p, lambda: x @ gather(w, 200000000), lambda: x)");
    expect_results(graph, "{'p': false, 'x': [[1, 2]]}", "{'y': [[1, 2]]}");
    expect_call_error(graph, "{'p': true, 'x': [[1, 2]]}", "200000000");
}
