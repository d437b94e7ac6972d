/* Which stages share a kernel, and so what a model never stores. */
#include "tests/passes/trial.h"
#include <string.h>

static void expect_one_kernel(const char *graph, const char *grid) {
    const char *plan = explain_text(graph);
    assert_contains(plan, "1 compute kernel,");
    assert_contains(plan, "scratch: none");
    expect_like_reference(graph, grid);
}

TEST(a_bag_of_embeddings_is_one_kernel_with_no_gathered_rows) {
    const char *graph = with_weights("table=100x64", "inputs:\n  ids: int64[batch, ragged]\n"
                                                     "nodes:\n  rows: embedding_lookup(table, ids)\n"
                                                     "  pooled: reduce_sum(rows, axis=1)\n"
                                                     "outputs: [pooled]\n");
    assert_null(strstr(explain_text(graph), "ragged, 64]"));
    expect_one_kernel(graph, "batch=0,1,2000 ragged=0,40");
}

TEST(a_softmax_is_one_kernel) {
    expect_one_kernel(expression_graph("x: float32[n, 1000]", "softmax(x)"), "n=0,1,300");
    expect_one_kernel(expression_graph("x: float32[n, m]", "softmax(x)"), "n=1,300 m=0,1,7,17,1000");
}

TEST(a_softmax_of_ragged_rows_stores_nothing) {
    const char *graph = expression_graph("x: float32[n, ragged]", "softmax(x)");
    assert_contains(explain_text(graph), "scratch: none");
    expect_like_reference(graph, "n=0,1,3000 ragged=3,70");
}

TEST(a_residual_a_layer_norm_and_a_gelu_are_one_kernel) {
    expect_one_kernel(with_weights("gamma=768 beta=768",
                                   "inputs:\n  x: float32[batch, 768]\n  residual: float32[batch, 768]\n"
                                   "nodes:\n  total: x + residual\n"
                                   "  mean, variance: moments(total, axes=[1], keepdims=True)\n"
                                   "  y: gelu((total - mean) * rsqrt(variance + 1e-5) * gamma + beta)\n"
                                   "outputs: [y]\n"),
                      "batch=0,1,7,200");
}

TEST(a_small_perceptron_is_one_kernel) {
    const char *y = "softmax(relu(relu(x @ first + bias) @ second) @ third)";
    expect_one_kernel(
        with_weights("first=32x50 bias=50 second=50x20 third=20x3", expression_graph("x: float32[n, 32]", y)),
        "n=0,1,2,5,49,1000");
}

TEST(attention_over_a_bag_is_one_kernel) {
    const char *graph = "inputs:\n  ids: int64[batch, ragged]\n  query: float32[batch, 24]\n"
                        "nodes:\n  rows: embedding_lookup(table, ids)\n"
                        "  shares: softmax(reduce_sum(rows * query[:, None], axis=2))\n"
                        "  y: reduce_sum(rows * expand_dims(shares, -1), axis=1)\n"
                        "outputs: [y]\n";
    expect_one_kernel(with_weights("table=100x24", graph), "batch=0,1,500 ragged=2,50");
}

TEST(a_stage_that_a_later_kernel_reads_is_stored_whole) {
    expect_formula("x: float32[n, m]", "softmax(x) @ transpose(softmax(x)) + reduce_sum(exp(x))",
                   "n=1,70 m=9,100");
}

TEST(a_stage_that_is_an_output_is_stored_whole) {
    expect_like_reference("inputs:\n  x: float32[n, 40]\n"
                          "nodes:\n  peak: reduce_max(x, axis=1, keepdims=True)\n  y: x - peak\n"
                          "outputs: [peak, y]\n",
                          "n=1,3000");
}

TEST(stages_that_read_other_rows_wait_for_them) {
    expect_formula("x: float32[n, 30]", "softmax(softmax(x)[::-1] * 30, axis=0)", "n=1,2000");
    expect_formula("x: float32[n, 30]", "x - cumsum(reduce_mean(x, 1, keepdims=True), axis=0)", "n=1,2000");
}

TEST(scans_sorts_and_scatters_share_rows_too) {
    expect_formula("x: float32[n, m]", "cumsum(sort(softmax(x)), axis=1)", "n=1,500 m=1,40");
    expect_formula("x: int32[n, 30]", "reduce_max(bincount(x, minlength=100, maxlength=100, axis=-1), 1)",
                   "n=1,900");
}

TEST(a_long_chain_of_stages_is_cut_into_several_kernels) {
    const char *graph = "inputs:\n  v0: float32[n, 3]\nnodes:\n";
    for (int k = 0; k < 24; k++)
        graph = text_of("%s  v%d: v%d - reduce_max(v%d, 1, True) * reduce_min(v%d, 1, True) * 0.01\n", graph,
                        k + 1, k, k, k);
    expect_like_reference(text_of("%soutputs: [v24]\n", graph), "n=1,700");
}

/* ---- What whole models store ---- */

static const char SENTENCE[] = "inputs:\n  text: string[batch, ragged]\n"
                               "nodes:\n"
                               "  edge: fill([text.nrows(), 1], '^')\n"
                               "  marked: concat([edge, text, edge], axis=1)\n"
                               "  pairs: strings.join([marked[:, :-1], marked[:, 1:]], separator=' ')\n"
                               "  word_rows: gather(table, strings.to_hash_bucket_fast(text, 5000))\n"
                               "  pair_rows: gather(table, strings.to_hash_bucket_fast(pairs, 5000))\n"
                               "  y: reduce_mean(concat([word_rows, pair_rows], axis=1), axis=1)\n"
                               "outputs: [y]\n";

TEST(a_sentence_model_stores_no_rows_joined_strings_or_row_ids) {
    const char *graph = with_weights("table=5000x48", SENTENCE), *plan = explain_text(graph);
    assert_null(strstr(plan, "ragged, 48]"));
    assert_null(strstr(plan, "string["));
    assert_null(strstr(strstr(plan, "scratch:"), "ragged"));
    expect_like_reference(graph, "batch=0,1,1000 ragged=0,1,30");
}

TEST(a_sentence_model_takes_at_most_32_bytes_of_scratch_a_word) {
    enum { SENTENCES = 2000, MEAN_WORDS = 10 };
    const char *sizes = text_of("batch=%d ragged=%d", SENTENCES, 2 * MEAN_WORDS);
    assert_in_range(measure_scratch(with_weights("table=5000x48", SENTENCE), sizes), 0,
                    32 * SENTENCES * MEAN_WORDS);
}

static const char *attention(const char *length) {
    return text_of(
        "params:\n  heads: 2\n"
        "inputs:\n  x: float32[batch, %s, 32]\n"
        "functions:\n  by_head:\n    args: [t]\n"
        "    nodes:\n      y: transpose(reshape(t, [batch, t.shape[1], heads, 16]), [0, 2, 1, 3])\n"
        "    outputs: [y]\n"
        "nodes:\n"
        "  scores: matmul(by_head(x @ wq), by_head(x @ wk), transpose_b=True) * 0.25\n"
        "  mixed: softmax(scores) @ by_head(x @ wv)\n"
        "  y: reshape(transpose(mixed, [0, 2, 1, 3]), shape(x)) @ wo\n"
        "outputs: [y]\n",
        length);
}

static const char ATTENTION_WEIGHTS[] = "wq=32x32 wk=32x32 wv=32x32 wo=32x32";

TEST(attention_is_right_at_any_length) {
    expect_like_reference(with_weights(ATTENTION_WEIGHTS, attention("length")),
                          "batch=1,2 length=0,1,2,37,301");
    expect_like_reference(with_weights(ATTENTION_WEIGHTS, attention("50")), "batch=1,5");
}

static void expect_linear_scratch(const char *at_512, const char *at_5120) {
    size_t bytes = measure_scratch(with_weights(ATTENTION_WEIGHTS, at_512), "batch=1 length=512");
    assert_in_range(measure_scratch(with_weights(ATTENTION_WEIGHTS, at_5120), "batch=1 length=5120"), bytes,
                    11 * bytes);
}

TEST(the_scratch_of_attention_grows_linearly_with_its_length) {
    expect_linear_scratch(attention("512"), attention("5120"));
    expect_linear_scratch(attention("length"), attention("length"));
}

TEST(the_best_matches_of_a_product_need_no_whole_table_of_scores) {
    const char *graph =
        with_weights("items=16x2000", expression_graph("q: float32[n, 16]", "top_k(q @ items, 5).values"));
    assert_in_range(measure_scratch(graph, "n=2000"), 0, sizeof(float) * 2000 * 2000 / 10);
    expect_like_reference(graph, "n=1,100");
}

TEST(folds_over_one_large_tensor_share_a_kernel) {
    const char *rows =
        "inputs:\n  x: float32[n, m]\nnodes:\n  low: reduce_min(x, 1)\n  high: reduce_max(x, 1)\n"
        "  all: reduce_sum(low)\noutputs: [all, high]\n";
    assert_int_equal(count_in(dump_text(rows, "group"), "kernel over 1 axes\n  %"), 2);
    expect_like_reference(rows, "n=0,1,20000 m=1,3,40");

    const char *columns = expression_graph("x: float32[n, 30]", "(x - reduce_min(x, 0)) / reduce_max(x, 0)");
    assert_int_equal(count_kernels(columns), 4);
    expect_like_reference(columns, "n=1,547,5000");
}

TEST(a_fold_does_not_join_one_that_runs_before_its_check) {
    const char *graph = "inputs:\n  x: float32[n, m]\n  ids: int32[n]\n  scales: float32[k]\nnodes:\n"
                        "  peaks: reduce_max(x, 1)\n  picked: gather(scales, cast(peaks, int32))\n"
                        "  sums: reduce_sum(x * gather(scales, ids)[:, None], 1)\noutputs: [picked, sums]\n";
    expect_call_error(graph, "{'x': [[0, 0]], 'ids': [2000000000], 'scales': [1]}", "2000000000");
}
