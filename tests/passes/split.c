/* Long folds are cut into blocks that threads can share, at places that depend on shapes alone. */
#include "tests/passes/trial.h"
#include <string.h>

static const char LENGTHS[] = "n=0,1,16383,16384,16385,300001";

static void expect_split(const char *types, const char *expression, const char *grid) {
    const char *graph = expression_graph(types, expression);
    assert_true(count_in(dump_text(graph, "split"), " = ") > count_in(dump_text(graph, "contract"), " = "));
    expect_like_reference(graph, grid);
}

TEST(a_fold_to_one_result_is_split) {
    expect_split("x: float32[n]", "reduce_sum(x)", LENGTHS);
    expect_split("x: int32[n]", "reduce_min(x)", text_of("%s x=1000000000", LENGTHS));
    expect_split("x: float64[n, 3]", "reduce_max(x)", "n=0,1,100001");
}

TEST(a_finish_runs_once_on_the_whole_total) {
    expect_split("x: float32[n]", "sqrt(reduce_mean(x * x)) + 1", "n=1,300001");
}

TEST(a_fold_down_columns_is_split) {
    expect_split("x: float32[n, 17]", "reduce_sum(x, axis=0)", "n=0,1,31,20001");
    expect_split("x: float32[n, m]", "reduce_max(x, axis=0)", "n=1,33,3001 m=1,3,100");
}

TEST(short_folds_and_folds_with_many_results_are_left_whole) {
    const char *graphs[] = {expression_graph("x: float32[100]", "reduce_sum(x)"),
                            expression_graph("x: float32[10000, n]", "reduce_sum(x, axis=1)")};
    for (size_t k = 0; k < INGOT_COUNT_OF(graphs); k++)
        assert_string_equal(dump_text(graphs[k], "split"), dump_text(graphs[k], "inline"));
}

static bool is_cut_as_tall(const char *types, const char *expression) {
    const char *graph = expression_graph(types, expression);
    return strcmp(dump_text(graph, "tall"), dump_text(graph, "inline")) != 0;
}

TEST(a_small_product_down_a_tall_matrix_is_split) {
    const char *types = "x: float32[n, 70], z: float32[n, 19]", *product = "matmul(x, z, transpose_a=True)";
    assert_true(is_cut_as_tall(types, product));
    expect_formula(types, text_of("relu(%s - 1)", product), "n=0,1,255,256,257,20001");
    expect_formula("x: int8[n, 5]", "matmul(x, x, transpose_a=True, output_type=int32)", "n=0,3,1027");
    expect_formula("x: float16[n, 3, 9]", "einsum('nij,nik->ijk', x, x)", "n=0,3,700");
    assert_false(is_cut_as_tall("x: float32[n, 700], z: float32[n, 19]", product));
    assert_false(is_cut_as_tall("x: float32[500, 70], z: float32[500, 19]", product));
    assert_false(is_cut_as_tall("x: float32[70, n], z: float32[n, 19]", "x @ z"));
}

TEST(an_argmax_finds_the_first_of_equals_in_any_block) {
    expect_formula("x: int32[n]", "argmax(x)", "n=1,300001 x=1,50000");
}

TEST(a_scatter_into_few_places_is_split) {
    expect_split("x: float32[n, 3], ids: int32[n]", "unsorted_segment_sum(x, ids, 100)", "n=0,1,100001");
    expect_split("x: int32[n], ids: int64[n]", "unsorted_segment_max(x, ids, 110)", LENGTHS);
}

TEST(a_split_scatter_counts_its_start_once) {
    expect_split("start: int32[100], ids: int32[n, 1], x: int32[n]", "tensor_scatter_nd_add(start, ids, x)",
                 "n=0,300001");
}

TEST(the_last_update_wins_however_many_there_are) {
    expect_formula("start: int32[100], ids: int32[n, 1], x: int32[n]",
                   "tensor_scatter_nd_update(start, ids, x)", "n=0,300001");
}

TEST(a_split_compaction_keeps_its_order) {
    expect_split("x: float32[n]", "x[x > 0.3]", LENGTHS);
    expect_formula("x: int32[n]", "where(x == 0)", "n=100001 x=1,2,50000");
}

TEST(a_long_sum_of_floats_does_not_stall) {
    expect_value("n: int32", "reduce_sum(fill([n], 1.0))", "{'n': 20000000}", "20000000");
}

TEST(a_scatter_of_short_rows_takes_few_copies_of_its_result) {
    const char *graph =
        expression_graph("x: float32[n, a, b], ids: int32[n, a, b]", "unsorted_segment_sum(x, ids, 65536)");
    assert_in_range(measure_scratch(graph, "n=200000 a=1 b=1"), 0, 4 * sizeof(float) * 65536);
}

TEST(a_fold_with_long_steps_is_cut_inside_them) {
    const char *graph = expression_graph("x: float32[2, 300, 400]", "reduce_sum(x)");
    assert_contains(dump_text(graph, "split"), "reduce add float32[15]");
    expect_like_reference(graph, "");
    expect_split("x: float32[n, a, b, 5]", "reduce_max(x, [0, 1, 2])", "n=0,1,3 a=0,1,70 b=0,1,90");
    expect_split("x: float32[n, a, b]", "reduce_sum(transpose(x, [1, 0, 2]))", "n=1,3 a=1,70 b=1,900");
}

TEST(blocks_have_one_size_whatever_the_width_of_the_rows) {
    const char *graph = expression_graph("x: float32[n, m]", "reduce_sum(x)");
    assert_in_range(measure_scratch(graph, "n=2000000 m=1"), 0, 8192);
    expect_like_reference(graph, "n=0,1,300 m=0,1,2,20000");
}

TEST(axes_that_a_fold_tells_apart_are_not_joined) {
    const char *graph = expression_graph("x: float32[300, 20000]", "reduce_sum(linalg.band_part(x, 0, -1))");
    assert_contains(dump_text(graph, "split"), "reduce add float32[300]");
}

TEST(a_block_takes_more_rows_where_the_call_finds_them_narrow) {
    const char *graph = expression_graph("x: float32[n, m]", "reduce_max(x, 0)");
    assert_in_range(measure_scratch(graph, "n=2000000 m=1"), 0, 8192);
    expect_like_reference(graph, "n=0,1,16385,40000 m=0,1,3,17");
    expect_formula("x: float32[n, m]", "argmax(x, 0)", "n=1,40000 m=1,3");
}
