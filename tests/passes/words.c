/* Products of narrow integers, in words. */
#include "tests/passes/trial.h"

static void expect_on(bool has_bytes, const char *graph, const char *grid, const char *dot) {
    ingot_session session = {};
    const ingot_machine *machine = ingot_select_machine(&session, nullptr, nullptr);
    ingot_target *target = &machine->targets[0];
    if (has_bytes && !target->has_byte_dot) target->vector_bytes = 8; /* which takes no such instruction */
    if (!target->has_half_dot) target->vector_bytes = 8;
    target->has_byte_dot = has_bytes;
    target->has_half_dot = true;
    char *dump;
    size_t length;
    ingot_settings settings = {
        .machine = machine, .dump_after = "words", .dump = open_memstream(&dump, &length)};
    expect_like_reference_with(&settings, graph, grid);
    assert_int_equal(fclose(settings.dump), 0);
    ingot_session_release(&session);
    until_test_ends(dump);
    if (dot)
        assert_contains(dump, dot);
    else
        assert_int_equal(count_in(dump, "dot_"), 0);
}

/* `dot` is what a processor with both instructions takes. */
static void expect_words(const char *weights, const char *types, const char *expression, const char *grid,
                         const char *dot) {
    const char *graph = expression_graph(types, expression);
    if (weights) graph = with_weights(weights, graph);
    expect_on(true, graph, grid, dot);
    expect_on(false, graph, grid, dot ? "dot_halves" : nullptr);
}

TEST(bytes_of_either_sign_multiply_in_words) {
    const char *dtypes[] = {"int8", "uint8"};
    for (int k = 0; k < 4; k++)
        expect_words(nullptr, text_of("a: %s[m, k], b: %s[k, n]", dtypes[k / 2], dtypes[k % 2]),
                     "cast(a, int32) @ cast(b, int32)", "m=1,2,9 k=0,1,2,5,64,303 n=1,5,150 a=256 b=256",
                     "dot_bytes");
}

TEST(zero_points_may_differ_by_row_and_by_column) {
    expect_words("w=101x70 z=70", "a: uint8[m, 101], p: uint8[m, 1]",
                 "(cast(a, int32) - cast(p, int32)) @ (cast(Variable(cast(w * 128, int8)), int32) - "
                 "cast(cast(z * 9, int8), int32))",
                 "m=1,3,20 a=256 p=256", "dot_bytes");
}

TEST(words_serve_batches_transposes_and_a_window_of_one) {
    expect_words(nullptr, "a: int8[c, m, 40], b: int8[c, n, 40]",
                 "matmul(a, b, transpose_b=True, output_type=int32)", "c=1,3 m=1,9 n=1,19 a=256 b=256",
                 "dot_bytes");
    expect_words("w=1x1x33x20", "a: uint8[1, h, 5, 33]",
                 "nn.conv2d(cast(a, int32) - 7, cast(Variable(cast(w * 128, int8)), int32), 2, 'VALID')",
                 "h=1,6 a=256", "dot_bytes");
}

TEST(rows_of_halves_meet_columns_of_bytes) {
    expect_words(nullptr, "a: int16[m, 51], b: uint8[51, 70]", "cast(a, int32) @ cast(b, int32)",
                 "m=1,9 a=65536 b=256", "dot_halves");
}

TEST(an_external_weight_is_not_copied_into_words) {
    with_weights("w=64x64", "");
    const char *graph = "inputs: {a: 'int8[m, 64]'}\nweights: {w: {file: w.npy, external: true}}\n"
                        "nodes: {y: 'matmul(a, cast(w, int8), output_type=int32)'}\noutputs: [y]\n";
    assert_int_equal(count_in(dump_text(graph, "words"), "dot_"), 0);
}

TEST(wider_integers_keep_their_products) {
    expect_words(nullptr, "a: uint16[m, 50], b: int8[50, 70]", "cast(a, int32) @ cast(b, int32)",
                 "m=9 a=65536 b=256", nullptr);
}

#ifdef __x86_64__
TEST(weights_are_packed_at_compile_time_whatever_is_fused_with_the_product) {
    const char *graph = with_weights(
        "w=64x64",
        expression_graph(
            "a: uint8[m, 64], s: float32[m, 1]",
            "cast(cast(a, int32) @ cast(Variable(cast(w * 128, int8)), int32), float32) * (s + 1)"));
    assert_int_equal(count_in(dump_text(graph, "fold"), "constant int8"), 0);
}
#endif
