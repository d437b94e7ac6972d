/* Each schedule but the contractions', at sizes on both sides of a vector, an unrolled loop and a task. */
#include "tests/passes/trial.h"

static const char LENGTHS[] = "n=0,1,2,3,7,8,9,15,16,17,31,33,63,64,65,129,200001";
static const char MATRICES[] = "n=0,1,7,8,9,300 m=0,1,3,8,17,100,1000";

static void expect_for_each_size_of_element(const char *dims, const char *expression, const char *grid) {
    const char *dtypes[] = {"int8", "float16", "float32", "int64"};
    for (size_t k = 0; k < INGOT_COUNT_OF(dtypes); k++)
        expect_formula(text_of("x: %s%s", dtypes[k], dims), expression, grid);
}

/* `types` ends in an open list of dims, which each width closes. */
static void expect_for_each_width(const char *types, const char *expression, const char *grid) {
    const int widths[] = {1, 3, 17, 100};
    for (size_t k = 0; k < INGOT_COUNT_OF(widths); k++)
        expect_formula(text_of("%s, %d]", types, widths[k]), expression, grid);
}

/* ---- Maps ---- */

TEST(a_map_has_a_tail_for_every_length) {
    expect_for_each_size_of_element("[n]", "x * x + x", LENGTHS);
    expect_formula("x: int8[n], z: float64[n]", "cast(x, float64) < z * 100", LENGTHS);
}

TEST(dims_that_only_the_call_can_tell_apart_may_broadcast) {
    expect_formula("a: float32[n, m], b: float32[p, q]", "a - b", "n=1,5 m=1,19 p=1,5 q=1,19");
}

TEST(a_row_or_a_column_is_broadcast) {
    expect_formula("x: float32[n, m], row: float32[m], column: float32[n, 1]", "x * row + column", MATRICES);
    expect_for_each_width("x: float32[n", "x * x[:1] + x[:, :1]", "n=1,9,3000");
}

TEST(a_width_that_only_the_call_knows_may_fall_in_any_version) {
    const char *grid = "n=5,70 m=0,1,2,3,4,7,8,9,15,16,17,31,32,33,63,64,65,127,128,129";
    expect_for_each_size_of_element("[n, m]", "x[:, ::-1] + x[:1]", grid);
    expect_formula("x: float32[n, m]", "sin(x * 2e6) * x[:1]", grid);
    expect_formula("x: float16[n, m]", "pad(x, [[0, 0], [2, 1]])", grid);
    expect_formula("x: int32[n, 5, m]", "reduce_sum(x, axis=1)", grid);
    expect_formula("x: float32[n, m]", "log_softmax(x - 3)", grid);
}

TEST(a_dim_may_be_bounded_to_a_vector_or_two) {
    const char *formulas[] = {"transpose(x)", "reduce_sum(x, axis=0)", "reduce_sum(x, axis=1)", "cumsum(x)",
                              "x[:, :3] * x[:1, :3]"};
    for (size_t k = 0; k < INGOT_COUNT_OF(formulas); k++)
        for (int least = 4; least <= 16; least *= 2)
            expect_like_reference(text_of("dims: {n: %d..%d}\n%s", least, 2 * least,
                                          expression_graph("x: float32[n, m]", formulas[k])),
                                  text_of("n=%d,%d,%d m=3,20", least, least + 3, 2 * least));
}

TEST(strided_and_reversed_reads_stay_inside_their_input) {
    expect_for_each_size_of_element("[n]", "concat([x[::2], x[1::3], x[::-1], x[::-4]], 0)", LENGTHS);
}

TEST(padding_and_concatenation_cut_loops_where_they_change) {
    expect_formula("x: float32[n, m]", "pad(x, [[1, 2], [3, 1]], constant_values=5)", MATRICES);
    expect_formula("x: float32[n, m]", "pad(x, [[1, 1], [2, 2]], 'REFLECT')", "n=2,50 m=3,8,30");
    expect_formula("x: int32[n, m], z: int32[n, k]", "concat([x, z, x], 1)", "n=1,50 m=0,1,20 k=0,3,33");
    expect_formula("x: int32[n, m]", "concat([x, -x], 0)", "n=1,9 m=1,5,40000");
    expect_for_each_width("x: float32[n", "stack([x, -x, x], axis=2)", "n=1,9,300");
}

TEST(vectors_run_through_rows_that_are_shorter_than_they) {
    const char *grid = "n=1,7,8,9,33,9000";
    for (int width = 2; width <= 7; width++) {
        const char *dims = text_of("[n, %d]", width);
        expect_for_each_size_of_element(dims, "x * x[:1] + x[:, :1] + x[::-1, ::-1]", grid);
        expect_formula(text_of("x: float32%s", dims), "pad(x[:, 1:], [[1, 0], [0, 1]], constant_values=2)",
                       grid);
        expect_formula(text_of("x: float32%s", dims), "softmax(x)", grid);
    }
    expect_formula("x: float64[n], z: float64[n]", "stack([x, z * 2, -x], axis=1)", grid);
    expect_formula("x: uint8[n, 3]", "transpose(cast(x, float32) / [2., 3., 5.])", grid);
}

TEST(wide_integers_are_divided_exactly_on_both_sides_of_what_a_double_holds) {
    const char *shifts[] = {"0", "45", "46", "56"};
    for (size_t k = 0; k < INGOT_COUNT_OF(shifts); k++)
        expect_formula(
            "x: int64[n], z: int64[n]",
            text_of("stack([((x - 40) * 2 ** %s - 1) // (z * 2 + 1), x * 2 ** %s %% (z * 3 ** 29 + 1)])",
                    shifts[k], shifts[k]),
            "n=3,1000");
}

TEST(a_concatenation_may_have_many_parts) {
    const char *parts = "x";
    for (int k = 1; k < 50; k++)
        parts = text_of("%s, x + %d", parts, k);
    expect_formula("x: int32[n, 3]", text_of("concat([%s], 1)", parts), "n=1,10");
}

TEST(divisions_of_indices_survive_reshapes_and_tiles) {
    expect_formula("x: float32[n, m]", "tile(x, [2, 3])", MATRICES);
    expect_formula("x: float32[n, 6, m]", "reshape(transpose(x, [0, 2, 1]), [n, 4, -1])", "n=1,5 m=2,10,34");
    expect_formula("x: float32[n, m]", "repeat(roll(x, 3, 1), 2, 1)", "n=1,5 m=1,4,37");
}

TEST(ragged_rows_may_be_empty_short_or_long) {
    expect_formula("x: float32[n, ragged], z: float32[n, 1]", "concat([x * z, x[:, :2]], 1)",
                   "n=0,1,3000 ragged=0,3,100");
}

/* ---- Transpositions ---- */

TEST(a_transposition_has_an_edge_for_every_size) {
    expect_for_each_size_of_element("[n, m]", "transpose(x)", "n=0,1,3,8,9,65,600 m=1,2,7,16,300");
    expect_for_each_width("x: float32[n", "transpose(x)", "n=1,7,8,1001");
}

TEST(a_transposition_may_have_other_axes_and_other_operands) {
    const char *grid = "a=1,9,20 b=1,3 c=1,5,33";
    expect_formula("x: float32[a, b, c]", "transpose(x, [2, 1, 0])", grid);
    expect_formula("x: float32[a, b, c]", "transpose(x, [1, 0, 2])", grid);
    expect_formula("x: float32[n, n]", "pad(exp(transpose(x)) + x, [[1, 0], [0, 2]])", "n=1,8,21,300");
}

/* ---- Reductions ---- */

TEST(a_fold_along_rows_counts_each_element_once) {
    expect_formula("x: int32[n, m]", "reduce_sum(x, axis=1)", MATRICES);
    expect_formula("x: float32[n, m]", "reduce_prod(1 + x / 8, axis=1)", MATRICES);
    expect_for_each_size_of_element("[n, m]", "reduce_max(x, axis=1)", MATRICES);
    expect_for_each_width("x: float32[n", "reduce_sum(x, axis=1)", "n=1,7,8,9,3001");
}

TEST(short_folds_of_any_length_finish_together) {
    const char *grid = "n=7,8,64,71,200 m=0,1,7,8,16,17,32,33,70";
    expect_for_each_size_of_element("[n, m]", "reduce_min(x, axis=1)", grid);
    expect_formula("x: float64[n, m]", "sqrt(reduce_sum(x * x, axis=1))", grid);
    expect_formula("x: int16[n, m]", "reduce_sum(x[:, ::2], axis=1)", grid);
}

TEST(a_fold_across_rows_keeps_its_results_apart) {
    expect_for_each_size_of_element("[n, m]", "reduce_sum(x, axis=0)", MATRICES);
    expect_for_each_width("x: float32[a, b", "reduce_sum(x, axis=1)", "a=1,30 b=0,1,50");
    expect_formula("x: float32[a, b, c]", "reduce_sum(x, axis=[0, 2])", "a=0,1,40 b=1,9 c=1,21");
}

TEST(a_fold_may_be_longer_than_a_block_of_its_sum) {
    expect_formula("x: float32[n, m]", "reduce_sum(x, axis=1)", "n=20 m=4097,32769,70001");
}

TEST(a_fold_may_read_a_concatenation) {
    expect_formula("x: float32[n, m], z: float32[n, 5]", "reduce_sum(concat([x, z, x], 1), axis=1)",
                   MATRICES);
}

TEST(an_argmax_takes_the_first_of_equals_on_any_axis) {
    const char *grid = "n=1,9,300 m=1,3,17,1000 x=3";
    expect_formula("x: int32[n, m]", "argmax(x, axis=1)", grid);
    expect_formula("x: int32[n, m]", "argmin(cast(x, float32), axis=0)", grid);
}

TEST(truths_are_folded_in_rows_of_any_length) {
    expect_formula("x: float32[n, m]", "stack([reduce_any(x > 0.9, axis=1), reduce_all(x < 0.9, axis=1)])",
                   MATRICES);
}

TEST(a_search_finds_its_first_match_in_any_block_or_in_none) {
    const char *grid = "n=1,40 m=127,128,129,700,40000";
    expect_for_each_size_of_element("[n, m]", "argmax(x, axis=1)", grid);
    expect_formula("x: float32[n, m]",
                   "reduce_min(where(x > 0.998, range(m, dtype=int64), 9223372036854775807), axis=1)", grid);
}

TEST(a_count_of_truths_may_pass_what_a_byte_holds) {
    expect_formula("x: bool[n, m]", "count_nonzero(x, axis=1)", "n=3 m=0,5,1000,70000");
}

TEST(ragged_rows_are_folded) {
    expect_formula("x: float32[n, ragged]", "reduce_sum(x, axis=1)", "n=0,1,3000 ragged=0,3,100");
    expect_for_each_width("x: float32[n, ragged", "reduce_max(x, axis=1)", "n=1,300 ragged=0,20");
}

TEST(a_pool_leaves_out_its_padding) {
    const char *grid = "h=1,4,19 w=2,21 c=1,3,20";
    expect_formula("x: float32[2, h, w, c]", "max_pool2d(x - 2, 3, 2, 'SAME')", grid);
    expect_formula("x: float32[2, h, w, c]", "avg_pool2d(x, 3, 1, 'SAME')", grid);
}

TEST(a_window_may_have_no_interior_or_no_border) {
    const char *grid = "h=1,3,6 w=1,2,5,6,11,70 c=1,5,17";
    expect_formula("x: float32[1, h, w, c], f: float32[3, 3, c, 1]",
                   "depthwise_conv2d(x, f, [1, 1, 1, 1], 'SAME')", grid);
    expect_formula("x: float64[2, h, w, c], f: float64[5, 4, c, 1]",
                   "depthwise_conv2d(x, f, [1, 2, 2, 1], 'SAME')", grid);
    expect_formula("x: float32[1, h, w, 600]", "max_pool2d(x - 2, 3, 1, 'SAME')", "h=1,5 w=2,9");
    expect_formula("x: float32[1, h, w, c]", "max_pool2d(x, [7, 5], 1, 'SAME')",
                   "h=3,9 w=11,12,21,80 c=3,40");
}

/* ---- Scans ---- */

TEST(a_scan_carries_its_total_from_vector_to_vector) {
    expect_formula("x: int32[n]", "cumsum(x)", LENGTHS);
    expect_formula("x: int8[n]", "cumsum(x, exclusive=True, reverse=True)", LENGTHS);
    expect_formula("x: float32[n, m]", "cumsum(x, axis=1)", MATRICES);
    expect_formula("x: float64[n, ragged]", "cumprod(x, axis=1)", "n=0,1,500 ragged=0,30");
}

TEST(a_scan_may_run_across_rows) {
    expect_formula("x: float32[n, m]", "cumsum(x, axis=0)", MATRICES);
    expect_for_each_width("x: int32[a, b", "cumsum(x, axis=1, reverse=True)", "a=1,30 b=0,1,50");
}

/* ---- Scatters and compactions ---- */

TEST(an_update_that_overlaps_its_own_tail_is_applied_once) {
    expect_formula("x: float32[n, m], ids: int32[n]", "unsorted_segment_sum(x, ids, 100)", MATRICES);
    expect_for_each_width("ids: int32[n], x: int32[n", "unsorted_segment_sum(x, ids - 3, 97)", "n=0,1,500");
}

TEST(threads_that_divide_a_scatter_keep_the_order_of_its_updates) {
    const char *types = "t: float32[rows, m], ids: int32[n, 1], x: float32[n, m]";
    expect_formula(types, "tensor_scatter_nd_update(t, ids, x)", "rows=1,2,5000 m=40 n=0,7001 ids=1");
    expect_formula(types, "tensor_scatter_nd_update(t, ids, x)", "rows=5000 m=9,40 n=20001 ids=5000");
    expect_formula(types, "tensor_scatter_nd_add(t, ids, x)", "rows=1000003 m=1 n=140001 ids=1000003");
    expect_formula("x: float32[n, 20], ids: int8[n]", "unsorted_segment_sum(x, cast(ids, int32), 10000)",
                   "n=20001 ids=256");
}

TEST(a_compaction_keeps_all_some_or_none) {
    expect_for_each_size_of_element("[n]", "x[x > 0]", text_of("%s x=1,2", LENGTHS));
    expect_formula("x: float32[n]", "x[x < 2]", LENGTHS);
    expect_formula("x: float32[n, m]", "ragged.boolean_mask(x, x > 0)", MATRICES);
}

/* ---- Prefetching ---- */

static int count_prefetches(const char *types, const char *expression) {
    return count_in(dump_text(expression_graph(types, expression), "lower"), "prefetch");
}

static const char BAGS[] = "reduce_sum(gather(t, ids), axis=1)";

TEST(rows_of_a_large_table_are_prefetched) {
    assert_true(count_prefetches("t: float32[1000000, 64], ids: int64[n, ragged]", BAGS) >
                count_prefetches("t: float32[10, 64], ids: int64[n, ragged]", BAGS));
}

TEST(so_are_a_few_rows_and_a_scale_for_each_row) {
    assert_true(count_prefetches("t: float32[1000000, 64], ids: int64[8, 4]", BAGS) > 0);
    const char *scaled = "reduce_sum(gather(t, ids) * gather(scale, ids)[..., None], axis=1)";
    assert_true(count_prefetches("t: float32[n, 64], scale: float32[n], ids: int64[8, 20]", scaled) >
                count_prefetches("t: float32[n, 64], ids: int64[8, 20]", BAGS));
    expect_formula("t: float32[n, 64], scale: float32[n], ids: int64[m, ragged]", scaled, "n=100 m=0,1,50");
}

TEST(so_are_the_rows_that_one_column_of_ids_picks) {
    const char *column = "gather(t, ids[:, 3])";
    assert_true(count_prefetches("t: float32[1000000, 64], ids: int64[100, 26]", column) > 0);
    expect_formula("t: float32[rows, 64], ids: int64[n, 26]", column, "rows=100 n=0,1,17,1000");
}

TEST(prefetching_reads_no_id_where_there_is_none) {
    const char *graph = expression_graph("t: float32[r, 16], ids: int64[m, n], x: int32[k]",
                                         "reduce_sum(gather(t, gather(ids, fill([k], 0))), 0)");
    ingot_session session = {};
    const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
    ingot_tensor *inputs = random_inputs(&session, model, "r=100 m=0 n=5 k=0");
    inputs[1].data = nullptr;
    ingot_context *context;
    assert_int_equal(ingot_context_create(nullptr, &context), INGOT_OK);
    const ingot_tensor *sums = call_model(&session, context, model, inputs, nullptr);
    assert_memory_equal(sums->data, (float[5 * 16]){}, sizeof(float[5 * 16]));
    ingot_context_destroy(context);
    ingot_session_release(&session);
}

TEST(prefetching_reads_no_id_past_the_last) {
    expect_formula("t: float32[rows, 20], ids: int64[n, ragged]", BAGS,
                   "rows=100 n=0,1,2,1000 ragged=0,1,40");
    expect_formula("t: float32[rows, m], ids: int32[n]", "gather(t, ids)", "rows=100 m=1,20 n=0,1,33,5000");
    expect_formula("t: float32[rows, 20], ids: int32[n, 1], x: float32[n, 20]",
                   "tensor_scatter_nd_add(t, ids, x)", "rows=100 n=0,1,33,5000");
}

TEST(joined_rows_read_no_splits_for_a_slice_past_the_end) {
    expect_formula("x: int64[n, ragged, m]", "reduce_sum(x[2:17] * x[2:17])", "n=0,1,2,3,20 m=0,2");
    expect_formula("x: int32[n, ragged, ragged]", "reduce_sum(x[:, 7:], [1, 2])", "n=0,1,2,20 ragged=0,1,9");
}

/* ---- Targets ---- */

TEST(the_narrowest_vectors_give_the_same_results) {
    const char *graph = with_weights(
        "w=37x70", expression_graph("x: float32[n, 37]", "cumsum(transpose(softmax(x @ w))[::2], axis=1)"));
    ingot_session session = {};
    const char *triple = ingot_select_machine(&session, nullptr, nullptr)->triple;
    ingot_settings narrowest = {ingot_select_machine(&session, triple, nullptr)};
    const ingot_model *models[] = {load_graph(&session, graph, &(ingot_settings){}),
                                   load_graph(&session, graph, &narrowest)};
    const ingot_tensor *inputs = random_inputs(&session, models[0], "n=29"), *outputs[2];
    for (int k = 0; k < 2; k++)
        outputs[k] = call_model(&session, ingot_new_context(&session, nullptr), models[k], inputs, nullptr);
    expect_close(models[0], outputs[1], outputs[0], "on the baseline CPU");
    ingot_session_release(&session);
}

TEST(a_transposition_covers_a_loop_of_one_or_two_squares) {
    for (int rows = 196; rows <= 204; rows += 4)
        expect_formula(
            text_of("w: float32[%d, 3, 33]", rows),
            text_of("transpose(reshape(pad(w, [[0, %d], [0, 0], [0, 0]]), [13, 16, 3, 33]), [2, 0, 3, 1])",
                    208 - rows),
            "");
}

/* ---- Narrow rows ---- */

TEST(each_narrow_width_of_a_tiny_kernel_has_code_of_its_own) {
    const char *types = "x: float32[n, m], column: float32[n, 1]", *widths = "n=0,1,9,5000 m=0,1,2,3,4,5,9";
    assert_contains(dump_text(expression_graph(types, "x * column"), "lower"), "if m == 4\n");
    expect_formula(types, "x * column", widths);
    expect_formula(types, "x[:, ::2]", widths);
    expect_formula(types, "tile(x, [1, 3])", widths);
    expect_formula(types, "x - reduce_max(x, 1, keepdims=True)", widths);
    expect_formula(types, "cumsum(transpose(x), 1)", widths);
    expect_formula("x: int8[a, b, m]", "reduce_max(x, 1)", "a=1,70 b=1,50 m=1,2,3,4,5");
}

TEST(larger_kernels_and_those_with_conditions_have_none_but_for_one_column) {
    const char *expressions[] = {"softmax(x)", "pad(x, [[0, 0], [1, 1]])"};
    for (size_t k = 0; k < INGOT_COUNT_OF(expressions); k++) {
        const char *text = dump_text(expression_graph("x: float32[n, m]", expressions[k]), "lower");
        assert_int_equal(count_in(text, "if m == 2\n"), 0);
    }
}

TEST(a_sum_down_a_few_columns_takes_its_steps_in_groups) {
    const char *rows = "n=0,1,3,4,5,63,67,20001";
    expect_formula("x: float32[n, 3]", "reduce_sum(x, 0)", rows);
    expect_formula("x: float64[n, 5], w: float64[n, 1]", "reduce_sum(x * w, 0)", rows);
    expect_formula("x: float32[n, ragged, 8]", "reduce_mean(x, 1)", "n=1,30 ragged=2,90");
}

TEST(a_finish_that_makes_strings_of_its_total_stays_scalar) {
    const char *finishes[] = {"lookup(as_string(s > 0), ['true', 'a'], 3)",
                              "strings.length(as_string(s > 0))", "strings.length(where(s > 0, 'a', 'bb'))"};
    const char *sums[] = {"reduce_sum(x, 0)", "reduce_sum(x, 1)", "matmul(x, x, transpose_a=True)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(finishes); k++)
        for (size_t j = 0; j < INGOT_COUNT_OF(sums); j++) {
            const char *y = text_of("(lambda s: %s)(%s)", finishes[k], sums[j]);
            expect_formula("x: int32[n, m]", y, "n=1,20 m=1,3,20");
            expect_formula("x: int32[n, 64]", y, "n=1,20");
        }
}
