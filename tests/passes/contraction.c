/* Sums of products in register tiles: packed and unpacked operands, every edge of a tile, and deep sums. */
#include "tests/passes/trial.h"
#include <string.h>

static const char ROWS[] = "m=0,1,2,3,4,5,6,7,8,9,10,11,13,151";

static void expect_product(const char *weights, const char *types, const char *expression, const char *grid) {
    expect_like_reference(with_weights(weights, expression_graph(types, expression)), grid);
}

TEST(weights_are_packed_at_compile_time_and_kept_once) {
    const char *graph = with_weights("w=70x100", expression_graph("x: float32[m, 100]", "x @ transpose(w)"));
    const char *dump = dump_text(graph, "fold");
    assert_int_equal(count_in(dump, "constant"), 1);
    assert_null(strstr(dump, "float32[70, 100]"));
    assert_contains(explain_text(graph), "1 compute kernel,");
    assert_contains(explain_text(graph), "scratch: none");
}

TEST(packed_weights_suit_any_number_of_rows_and_columns) {
    const int columns[] = {1, 3, 8, 17, 67, 200};
    for (size_t k = 0; k < INGOT_COUNT_OF(columns); k++)
        expect_product(text_of("w=19x%d", columns[k]), "x: float32[m, 19]", "x @ w", ROWS);
}

TEST(a_fixed_number_of_rows_may_be_odd) {
    const int rows[] = {1, 2, 3, 7, 145};
    for (size_t k = 0; k < INGOT_COUNT_OF(rows); k++)
        expect_product("w=10x70", text_of("x: float32[%d, 10]", rows[k]), "x @ w", "");
}

TEST(both_operands_may_be_inputs_of_any_size) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "a @ b",
                   "m=0,1,2,5,12,149 k=0,1,33 n=0,1,7,16,65,131");
    expect_formula("a: float64[m, k], b: float64[k, n]", "a @ b", "m=1,7,50 k=3,600 n=3,70");
}

TEST(either_operand_may_be_transposed) {
    const char *grid = "m=1,7,150 k=1,9,130 n=3,70";
    expect_formula("a: float32[k, m], b: float32[k, n]", "matmul(a, b, transpose_a=True)", grid);
    expect_formula("a: float32[m, k], b: float32[n, k]", "matmul(a, b, transpose_b=True)", grid);
    expect_formula("a: float32[k, m], b: float32[n, k]", "transpose(b @ a)", grid);
}

TEST(a_deep_sum_is_added_up_in_blocks) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "a @ b + 1", "m=1,9 k=1023,1024,1025,5003 n=21");
    expect_product("w=4099x37", "x: float32[m, 4099]", "x @ w + 1", "m=1,2,31");
}

TEST(many_rows_are_cut_into_tasks) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "a @ b - 1", "m=529,1201 k=5,600 n=67");
    expect_product("w=600x130", "x: float32[m, 600]", "x @ w - 1", "m=1201");
}

TEST(weights_that_are_larger_than_the_cache_are_read_in_panels) {
    expect_product("w=700x1030", "x: float32[m, 700]", "x @ w", "m=1,2,3,26");
    expect_product("w=5000x70", "x: float32[m, 5000]", "x @ w", "m=1,2,3");
}

TEST(a_bias_an_activation_and_a_residual_run_on_the_finished_tile) {
    const char *graph =
        with_weights("w=600x600 bias=600",
                     expression_graph("x: float32[m, 600]", "gelu(x @ Variable(round(w)) + bias) + x"));
    assert_int_equal(count_kernels(graph), 1);
    assert_contains(explain_text(graph), "scratch: none");
    expect_like_reference(graph, "m=1,15");
}

TEST(narrow_weights_stay_narrow_and_are_widened_in_registers) {
    const char *graph = with_weights(
        "w=100x90", expression_graph("x: float32[m, 100]", "x @ cast(Variable(cast(w, float16)), float32)"));
    assert_null(strstr(dump_text(graph, "fold"), "constant float32"));
    expect_like_reference(graph, "m=1,11");
    expect_product("w=100x90 scale=90", "x: float32[m, 100]",
                   "x @ (cast(Variable(cast(w * 127, int8)), float32) * scale)", "m=1,11");
}

TEST(integers_and_halves_accumulate_in_a_wider_type) {
    expect_formula("a: int8[m, k], b: int8[k, n]", "matmul(a, b, output_type=int32)",
                   "m=1,9 k=1,301 n=5,70 a=256 b=256");
    expect_product("w=301x35", "a: int8[m, 301]", "matmul(a, cast(w * 127, int8), output_type=int32)",
                   "m=1,9 a=256");
    expect_formula("a: float16[m, k], b: float16[k, n]", "a @ b", "m=1,9 k=301 n=21");
    expect_formula("a: int64[m, k], b: int64[k, n]", "a @ b", "m=1,9 k=31 n=21");
}

TEST(batches_may_broadcast) {
    expect_formula("a: float32[p, m, k], b: float32[p, k, n]", "a @ b", "p=0,1,5 m=1,7 k=13 n=2,19");
    expect_formula("a: float32[p, 1, m, 9], b: float32[q, 9, 20]", "a @ b", "p=1,3 q=1,2 m=1,7");
    expect_product("w=3x9x20", "a: float32[p, 3, m, 9]", "a @ w", "p=1,4 m=1,7");
}

TEST(an_einsum_may_fold_several_axes_in_any_order) {
    expect_formula("a: float32[i, j, k], b: float32[k, n, j]", "einsum('ijk,knj->ni', a, b)",
                   "i=1,20 j=1,5 k=7 n=1,9");
}

TEST(operands_may_be_gathered_or_computed) {
    expect_product("table=100x24 w=24x33", "ids: int32[m]", "tanh(gather(table, ids)) @ w", "m=1,50");
    expect_product("table=100x24", "x: float32[m, 24], ids: int32[n]",
                   "matmul(x, gather(table, ids), transpose_b=True)", "m=1,8 n=0,1,77");
}

TEST(ragged_rows_may_be_multiplied) {
    expect_product("w=12x20", "x: float32[n, ragged, 12]", "x @ w", "n=0,1,200 ragged=0,15");
}

TEST(a_convolution_may_pad_stride_and_dilate) {
    const char *image = "x: float32[n, h, w, 5]", *grid = "n=1,2 h=5,18 w=5,23";
    expect_product("f=3x3x5x19", image, "conv2d(x, f, 1, 'SAME')", grid);
    expect_product("f=5x2x5x8", image, "conv2d(x, f, 2, 'VALID')", grid);
    expect_product("f=3x3x5x8", image, "conv2d(x, f, 1, 'SAME', dilations=2)", grid);
    expect_product("f=3x3x5x2", image, "depthwise_conv2d(x, f, [1, 1, 1, 1], 'SAME')", grid);
    expect_formula("x: float32[n, 9, 9, 5], f: float32[3, 3, 5, 19]", "conv2d(x, f, 1, 'SAME')", "n=2");
}

TEST(a_wide_3x3_convolution_takes_fewer_products) {
    const char *graph =
        with_weights("f=3x3x64x72 bias=72",
                     expression_graph("x: float32[n, h, w, 64]", "relu(conv2d(x, f, 1, 'SAME') + bias)"));
    assert_string_not_equal(dump_text(graph, "winograd"), dump_text(graph, "inline"));
    expect_like_reference(graph, "n=0,1,2 h=1,4,15 w=1,14");
    expect_product("f=3x3x64x64", "x: float32[n, 9, 12, 64]", "conv2d(x, f, 1, 'VALID')", "n=1,4");
}

TEST(a_nan_reaches_only_the_results_whose_window_holds_it) {
    const char *y = "is_nan(conv2d(where(marks == 0, nan, x), f, 1, 'SAME'))";
    expect_product("f=3x3x64x64", "x: float32[1, 12, 12, 64], marks: int32[1, 12, 12, 1]", y, "marks=30");
}

TEST(one_row_reads_a_wide_input_by_its_rows) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "a @ b + 1",
                   "m=1 k=0,1,16,17,100 n=1,15,130,513,1100");
    expect_formula("a: float16[m, 70], b: float16[70, 529]", "a @ b", "m=1,2");
}

TEST(a_shallow_product_takes_wide_blocks_or_no_tiles) {
    expect_formula("a: float32[m, 3], b: float32[3, 100]", "a @ b", "m=1,7,200");
    expect_formula("a: float32[m, 9], b: float32[9, n]", "a @ b + 1", "m=1,7,200 n=33,511,513,2100");
    expect_product("w=17x1100", "x: float32[m, 17]", "x @ w", "m=1,2,7,600");
}

TEST(the_last_columns_may_fill_any_part_of_a_tile) {
    const int columns[] = {33, 49, 65, 81, 97, 113};
    for (size_t k = 0; k < INGOT_COUNT_OF(columns); k++)
        expect_product(text_of("w=40x%d", columns[k]), "x: float32[m, 40]", "x @ w", "m=2,3,6,11");
    expect_formula("a: float32[m, 40], b: float32[40, n]", "a @ b", "m=3,11 n=16,17,33,49,65,81,97,113");
}

TEST(a_scaled_sum_takes_no_tiles) {
    const char *graph =
        expression_graph("x: float32[m, 100]", "reduce_sum(tile(x[None], [13, 1, 1]) * 0.3, 2)");
    assert_int_equal(count_in(dump_text(graph, "lower"), "stack("), 0);
    expect_like_reference(graph, "m=1,70");
}

TEST(a_few_columns_are_summed_along_the_rows) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "relu(a @ b) + 1",
                   "m=2,7,200 k=0,127,128,1001 n=1,3,4,65,67");
    expect_formula("a: float64[m, 300], b: float64[2, 300]", "matmul(a, b, transpose_b=True)", "m=0,1,2,500");
    expect_like_reference(with_weights("w=200x3", expression_graph("a: float32[m, 200]", "softmax(a @ w)")),
                          "m=1,5,100");
}

TEST(whole_tiles_with_a_small_finish_store_their_own_results) {
    const char *types = "x: float32[m, 40], r: float32[m, 128]";
    const char *graph = with_weights("w=40x128 b=128", expression_graph(types, "relu(x @ w + b)"));
    assert_int_equal(count_in(dump_text(graph, "lower"), "= stack("), 0);
    expect_like_reference(graph, ROWS);
    expect_product("w=40x128", types, "x @ w + r", ROWS);
    expect_product("w=40x128", types, "cast(x @ w, float16)", ROWS);
    expect_product("w=40x48", "x: float32[m, ragged, 40]", "x @ w", "m=0,1,9");
    expect_formula("a: float64[m, 33], b: float64[33, 96]", "a @ b", ROWS);
}

TEST(a_run_time_depth_takes_one_large_block_or_several_small_ones) {
    expect_formula("a: float32[m, k], b: float32[k, n]", "a @ b", "m=7 k=512,513,1024,1025,2048,2049 n=70");
    expect_formula("a: float64[m, k], b: float64[k, n]", "a @ b", "m=1200 k=100,1100 n=33");
}

TEST(the_padding_of_packed_columns_is_cleared) {
    const char *padded = expression_graph("a: float32[9, 40], b: float32[40, 9]", "a @ b");
    assert_contains(dump_text(padded, "lower"), "] = 0\n");
    const char *whole = expression_graph("a: float32[9, 40], b: float32[40, 64]", "a @ b");
    assert_int_equal(count_in(dump_text(whole, "lower"), "] = 0\n"), 0);
}
