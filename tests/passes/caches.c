/* What schedules do about tensors that are larger than the caches: prefetches and streaming stores. */
#include "tests/passes/trial.h"

static int count_for_cpu(const char *cpu, const char *types, const char *expression, const char *statement) {
    write_text("g.yaml", expression_graph(types, expression));
    const char *command = text_of("ingot compile g.yaml --target x86_64 --cpu %s --dump-after lower", cpu);
    return count_in(shell(0, command), statement);
}

static int count_streaming_stores(const char *types, const char *expression) {
    return count_for_cpu("znver3", types, expression, "stream ");
}

TEST(a_skylake_server_prefetches_a_plain_copy_and_stores_it_through_the_caches) {
    assert_int_equal(count_for_cpu("skylake-avx512", "x: float32[n]", "x + 1", "stream "), 0);
    assert_true(count_for_cpu("skylake-avx512", "x: float32[n]", "x + 1", "prefetch ") > 0);
    assert_int_equal(count_for_cpu("znver5", "x: float32[n]", "x + 1", "prefetch "), 0);
}

TEST(a_huge_result_goes_straight_to_memory) {
    assert_true(count_streaming_stores("x: float32[n]", "x + 1") > 0);
    expect_formula("x: float32[n]", "x + 1", "n=8388608,8388699");
    expect_formula("x: float64[n, 24], bias: float64[24]", "x + bias", "n=174763");
}

TEST(a_fold_streams_a_result_of_a_few_megabytes) {
    assert_true(count_streaming_stores("x: float32[20000, 4, 64]", "reduce_max(x, 1)") > 0);
    assert_int_equal(count_streaming_stores("x: float32[2000, 4, 64]", "reduce_max(x, 1)"), 0);
    expect_formula("x: float32[n, 4, 80]", "reduce_max(x, 1)", "n=5,14001");
    expect_formula("x: float32[4, n]", "cast(reduce_max(x, 0), float16)", "n=2100007");
    expect_formula("x: int8[n, k, 64]", "reduce_sum(x, 1)", "n=70000 k=0,2");
}

TEST(a_batched_gather_fetches_the_next_table_unless_it_picks_little_of_it) {
    const char *fold = "reduce_max(gather(x, ids, batch_dims=1), 2)",
               *fetch = "+ 115200\n"; /* a table's bytes */
    assert_true(count_for_cpu("znver3", "x: float32[b, 900, 32], ids: int32[b, 900, 8]", fold, fetch) > 0);
    assert_int_equal(count_for_cpu("znver3", "x: float32[b, 900, 32], ids: int32[b, 9, 8]", fold, fetch), 0);
    expect_formula("x: float32[b, 256, 32], ids: int32[b, m, k]", fold, "b=0,1,3 m=0,1,300 k=1,8");
}

TEST(small_results_and_short_rows_go_through_the_caches) {
    assert_int_equal(count_streaming_stores("x: float32[100000]", "x + 1"), 0);
    assert_int_equal(count_streaming_stores("x: float32[n, 9], bias: float32[9]", "x + bias"), 0);
}

/* As expect_formula, on a processor whose caches nearly any result outgrows. The trial's results end with a
 * page, so only those of whole lines start with a line. */
static void expect_streamed(const char *types, const char *expression, const char *grid) {
    assert_true(count_streaming_stores(types, expression) > 0);
    ingot_session session = {};
    const ingot_machine *machine = ingot_select_machine(&session, nullptr, nullptr);
    machine->targets->cached_bytes = 1024;
    machine->targets->has_streaming_stores = true;
    expect_like_reference_with(&(ingot_settings){.machine = machine}, expression_graph(types, expression),
                               grid);
    ingot_session_release(&session);
}

TEST(operands_count_towards_what_the_caches_must_hold) {
    assert_int_equal(count_streaming_stores("x: float32[1500000]", "x + 1"), 0);
    assert_true(count_streaming_stores("x: float32[1500000], z: float32[1500000]", "x + z") > 0);
    assert_int_equal(count_streaming_stores("x: float32[9000000, 16], i: int32[100]", "gather(x, i)"), 0);
}

TEST(a_change_of_width_streams_whole_lines) {
    expect_streamed("x: float64[n]", "cast(x * 99, int8)", "n=64,1024,40000");
    expect_streamed("x: int8[n]", "cast(x, float64)", "n=8,1000,40008");
}

TEST(pieces_and_squares_that_fill_lines_are_streamed) {
    expect_streamed("a: float32[n, 48], b: float32[n, 16]", "concat([a, b], 1)", "n=0,1,9,700");
    expect_streamed("x: float32[n, 32, m]", "pad(transpose(x, [0, 2, 1]), [[0, 0], [1, 1], [0, 16]])",
                    "n=1,3 m=1,7,8,70");
}

TEST(rows_that_start_inside_lines_take_a_detour) {
    const char *rows = "n=0,16,64,1600";
    expect_streamed("x: float32[n, 100], bias: float32[100]", "x + bias", rows);
    expect_streamed("a: float32[n, 60], b: float32[n, 4]", "concat([a, b], 1)", rows);
    expect_streamed("x: int8[n, m]", "pad(x, [[0, 64], [1, 2]])", "n=0,64,640 m=0,61,62,100");
    expect_streamed("x: float64[v, m], i: int32[n]", "gather(x, i)", "v=100 m=1,9,1001 n=8,200");
    expect_streamed("x: float32[n, m]", "x[:, 1:] * 2", "n=16 m=16386,40000"); /* whose tasks cut the rows */
    expect_streamed("x: float32[n, m]", "transpose(x)", "n=17,300 m=16,320");  /* whose tasks may have gaps */
}

TEST(a_check_that_is_not_of_ids_leaves_its_kernel_streaming) {
    assert_true(count_streaming_stores("a: int32[n], b: int32[n]", "a // b") > 0);
}

TEST(a_kernel_that_cannot_stream_has_one_version) {
    assert_int_equal(count_for_cpu("znver3", "x: float32[2048, m]", "transpose(x)", "fence"), 0);
    assert_int_equal(count_for_cpu("znver3", "x: float32[n, 64]", "cumprod(x, 1)", "fence"), 0);
    const char *picks = "gather(x, i, batch_dims=1)";
    assert_int_equal(count_for_cpu("znver3", "x: float32[n, m], i: int32[n, 64]", picks, "fence"), 0);
}

TEST(the_last_of_several_stages_is_streamed) {
    expect_streamed("x: float32[n, 80]", "softmax(x)", "n=0,1,5,300");
    expect_streamed("x: float32[n, 2, 32]", "cast(l2_normalize(x, 2), float16)", "n=1,300");
    expect_streamed("x: float32[n, 48]", "cumsum(x, 1)", "n=0,1,300");
    expect_streamed("x: int8[n, 128]", "cumsum(x, 1)", "n=1,300");
}
