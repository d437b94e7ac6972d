/* A long variance and its mean come from one pass over memory. */
#include "tests/passes/trial.h"
#include "tests/support/json.h"

static void expect_one_pass(const char *types, const char *expression, const char *grid) {
    const char *graph = expression_graph(types, expression);
    assert_int_equal(count_in(dump_text(graph, "variance"), "reduce add"),
                     count_in(dump_text(graph, "split"), "reduce add") + 1);
    expect_like_reference(graph, grid);
}

TEST(columns_are_standardised_in_two_passes) {
    const char *y = "(x - reduce_mean(x, 0)) / reduce_std(x, 0)";
    assert_int_equal(count_kernels(expression_graph("x: float32[n, 100]", y)), 3);
    expect_one_pass("x: float32[n, 100]", y, "n=0,2,17,163,164,3001");
}

TEST(any_long_variance_takes_one_pass) {
    expect_one_pass("x: float32[n]", "reduce_variance(x)", "n=0,1,16385,300001");
    expect_one_pass("x: float64[n, m]", "reduce_std(x, 0)", "n=0,1,65,1000 m=0,1,3,70");
    expect_one_pass("x: float16[n, 33]", "reduce_std(x, 0)", "n=1,2000");
    expect_one_pass("x: float32[n, h, w, 8]", "moments(x, [0, 1, 2])[1]", "n=0,1,5 h=0,1,40 w=0,3,50");
    expect_one_pass("x: float32[n, 20]", "reduce_sum(square(x - reduce_mean(x, 0, keepdims=True)), 0)",
                    "n=0,3000");
}

TEST(deviations_from_anything_else_are_summed_as_written) {
    const char *centres[] = {"reduce_max(x, 0)", "reduce_mean(x * x, 0)", "reduce_sum(x, 0)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(centres); k++) {
        const char *graph =
            expression_graph("x: float32[n, 20]", text_of("reduce_sum(square(x - %s), 0)", centres[k]));
        assert_string_equal(dump_text(graph, "variance"), dump_text(graph, "split"));
    }
}

/* `element` is a formula in the position `i` of a hundred thousand, and `odd`, which is 0 and 1 in turn. */
static void expect_moments(const char *element, const char *mean, const char *variance) {
    const char *graph =
        text_of("inputs:\n  n: int32\nnodes:\n  i: range(n)\n  odd: cast(i %% 2, float32)\n"
                "  x: sort(%s)\n  mean, variance: moments(x, [0])\noutputs: [mean, variance]\n",
                element);
    assert_string_not_equal(dump_text(graph, "variance"), dump_text(graph, "split"));
    assert_results(run_text(graph, "{'n': 100000}"), text_of("{'mean': %s, 'variance': %s}", mean, variance));
}

TEST(a_variance_far_from_zero_keeps_its_digits) {
    expect_moments("1048576 + odd", "1048576.5", "0.25");
    expect_moments("0.125 + 0 * odd", "0.125", "0");
}

TEST(infinities_reach_the_moments_as_they_would_in_two_passes) {
    expect_moments("where(i == 5, constant(1.0) / 0, odd)", "'Infinity'", "'NaN'");
    expect_moments("where(i == 5, constant(-1.0) / 0, odd)", "'-Infinity'", "'NaN'");
    expect_moments("(2 * odd - 1) * 2.0 ** 100", "0", "'Infinity'");
}

TEST(a_sample_of_outliers_does_not_overflow_where_the_result_would_not) {
    expect_moments("where(i < 1024, -2.0 ** 58, 0 * odd)", "-2.951479e15", "8.419947e32");
}

TEST(a_sample_takes_whole_rows) {
    const char *graph = expression_graph("x: float32[n, m], bias: float32[m]", "reduce_variance(x + bias)");
    assert_int_equal(count_in(dump_text(graph, "variance"), "(m + 15) / 16"), 0);
    expect_one_pass("x: float32[n, m], bias: float32[m]", "reduce_variance(x + bias)", "n=0,1,1000 m=0,2,70");
}

TEST(a_variance_may_lie_in_a_loop_and_its_mean_outside) {
    expect_formula("x: float32[n, 40]",
                   "loop(lambda i, s: s + reduce_variance(x * s, 0), [reduce_mean(x, 0)], 2)[0]", "n=1,3000");
    expect_formula("x: float32[n, 40]",
                   "loop(lambda i, s: s + reduce_variance(x, 0), [reduce_mean(x, 0)], 2)[0]", "n=1,3000");
}
