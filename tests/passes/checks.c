/* Checks run before the loads that they guard, report the first failure, and vanish where they are proven. */
#include "tests/passes/trial.h"

static const char BAG[] = "inputs:\n  ids: int64[batch, ragged]\n"
                          "nodes:\n  rows: embedding_lookup(table, ids)\n  pooled: reduce_sum(rows, axis=1)\n"
                          "outputs: [pooled]\n";

static void expect_failure(ingot_context *context, const ingot_model *model, const ingot_tensor *inputs,
                           const char *part) {
    ingot_tensor output = {};
    assert_int_equal(ingot_call(context, model, inputs, &output), INGOT_BAD_DATA);
    assert_contains(ingot_error_message(context), "rows: ");
    assert_contains(ingot_error_message(context), part);
}

TEST(a_bad_id_among_many_threads_names_its_node_and_the_next_call_works) {
    ingot_session session = {};
    const ingot_model *model = load_graph(&session, with_weights("table=100x8", BAG), &(ingot_settings){});
    ingot_tensor *inputs = random_inputs(&session, model, "batch=20000 ragged=100");
    const ingot_tensor *expected =
        call_model(&session, ingot_new_context(&session, nullptr), model, inputs, nullptr);
    int64_t *ids = inputs->data, count = ingot_element_count(inputs);
    for (int threads = 1; threads <= 3; threads++) {
        ingot_context *context = ingot_new_context(&session, &(ingot_options){.threads = threads});
        int64_t last = ids[count - 1], middle = ids[count / 2];
        ids[count - 1] = 1234567890123;
        expect_failure(context, model, inputs, "1234567890123");
        ids[count / 2] = -77;
        expect_failure(context, model, inputs, "-77");
        ids[count - 1] = last;
        ids[count / 2] = middle;
        expect_close(model, call_model(&session, context, model, inputs, nullptr), expected,
                     "after a failure");
    }
    ingot_session_release(&session);
}

TEST(a_bad_id_is_found_in_every_lane_and_in_the_tail) {
    enum { COUNT = 75 };
    ingot_session session = {};
    const char *graph = "inputs:\n  t: float32[100]\n  ids: int32[n]\n"
                        "nodes:\n  rows: gather(t, ids)\noutputs: [rows]\n";
    const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
    ingot_context *context = ingot_new_context(&session, nullptr);
    ingot_tensor *inputs = random_inputs(&session, model, text_of("n=%d", COUNT));
    for (int k = COUNT - 1; k >= 0; k--) { /* each is before all the bad ones so far */
        ((int32_t *)inputs[1].data)[k] = 1000 + k;
        expect_failure(context, model, inputs, text_of("%d", 1000 + k));
    }
    ingot_session_release(&session);
}

TEST(single_elements_are_gathered_as_their_ids_are_checked) {
    const char *types = "t: float32[v], ids: int64[n]";
    assert_int_equal(count_in(dump_text(expression_graph(types, "gather(t, ids)"), "lower"), "kernel "), 1);
    expect_formula(types, "gather(t, ids) * 2", "v=100 n=0,1,7,8,9,2049,100001");
}

TEST(no_kernel_follows_a_wild_id_before_it_is_checked) {
    const char *uses[] = {"reduce_sum(rows, 1)",
                          "reduce_sum(rows, 1)[::-1]",
                          "reduce_sum(rows, 0)",
                          "reduce_max(softmax(rows), 1)",
                          "reduce_sum(rows + roll(rows, 1, 0), 1)",
                          "reduce_sum(gather(t, cast(abs(rows[..., 0]) * 99, int32)), 1)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(uses); k++) {
        ingot_session session = {};
        const char *graph = text_of("inputs:\n  ids: int64[n, 5]\n  t: float32[size, 16]\n"
                                    "nodes:\n  rows: gather(t, ids)\n  y: %s\noutputs: [y]\n",
                                    uses[k]);
        const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
        ingot_context *context = ingot_new_context(&session, &(ingot_options){.threads = 2});
        ingot_tensor *inputs = random_inputs(&session, model, "n=4000 size=100");
        for (int64_t at = ingot_element_count(inputs) - 1; at > 0; at /= 3) {
            int64_t wild = (INT64_C(1) << 40) + at;
            ((int64_t *)inputs->data)[at] = wild;
            expect_failure(context, model, inputs, text_of("%lld", (long long)wild));
        }
        ingot_session_release(&session);
    }
}

TEST(a_scatter_in_blocks_checks_its_ids_as_it_goes) {
    const char *uses[] = {"bincount(ids, minlength=100, maxlength=100)",
                          "unsorted_segment_sum(ids, ids, 100)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(uses); k++) {
        const char *graph =
            text_of("inputs:\n  ids: int32[n]\nnodes:\n  rows: %s\noutputs: [rows]\n", uses[k]);
        assert_int_equal(count_in(dump_text(graph, "lower"), "\nkernel "), 2);
        expect_like_reference(graph, "n=0,1,255,16385,100001");
        ingot_session session = {};
        const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
        ingot_context *context = ingot_new_context(&session, &(ingot_options){.threads = 2});
        ingot_tensor *inputs = random_inputs(&session, model, "n=100001");
        for (int32_t at = 100000; at > 0; at /= 3) {
            int32_t wild = (k ? 1 : -1) * ((1 << 30) + at);
            ((int32_t *)inputs->data)[at] = wild;
            expect_failure(context, model, inputs, text_of("%d", wild));
        }
        ingot_session_release(&session);
    }
}

TEST(an_index_that_is_proven_in_range_has_no_check) {
    const char *types = "t: float32[256, 4], ids: int32[n], bytes: uint8[n], words: string[n]";
    assert_contains(explain_text(expression_graph(types, "gather(t, ids)")), " 1 check\n");
    const char *proven[] = {"ids % 256", "clip_by_value(ids, 0, 255)", "cast(bytes, int32)",
                            "strings.to_hash_bucket_fast(words, 256)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(proven); k++)
        assert_contains(explain_text(expression_graph(types, text_of("gather(t, %s)", proven[k]))),
                        " 0 checks");
}

TEST(a_check_outlives_the_loads_that_fusion_drops) {
    expect_call_error(expression_graph("t: float32[2], ids: int32[2]", "gather(t, ids)[0]"),
                      "{'t': [1, 2], 'ids': [0, 9]}", "9");
}

TEST(a_check_in_a_loop_stops_it) {
    expect_call_error(
        expression_graph("t: int32[3]", "while_loop(lambda k: k >= 0, lambda k: [gather(t, k)], [0])[0]"),
        "{'t': [1, 2, 31]}", "31");
}
