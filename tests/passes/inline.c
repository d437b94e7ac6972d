/* Which maps are replaced by their values, and which reductions take over the map after them. */
#include "tests/passes/trial.h"

static const char *inlined(const char *types, const char *expression) {
    return dump_text(expression_graph(types, expression), "inline");
}

static int count_computed(const char *dump) {
    return count_in(dump, " = map ") + count_in(dump, " = reduce ");
}

TEST(a_chain_of_maps_becomes_one) {
    const char *dump = inlined("x: float32[n, 3]", "tanh(exp(transpose(x)))");
    assert_contains(dump, "map float32[3, n] of tanh(exp(%0[i1, i0]))  # y");
    assert_int_equal(count_computed(dump), 1);
}

TEST(a_reduction_takes_the_maps_before_and_after_it) {
    const char *dump = inlined("x: float32[n, 20]", "tanh(reduce_sum(exp(x), axis=1))");
    assert_contains(dump, "reduce add float32[n] over [n, 20] of exp(%0[i0, i1]) then tanh(total)");
    assert_int_equal(count_computed(dump), 1);
    expect_formula("x: float32[n, 20]", "tanh(reduce_sum(exp(x), axis=1) - 23)", "n=0,1,9,100");
}

TEST(a_finish_may_change_the_dtype_and_read_other_tensors) {
    const char *types = "x: int32[n, m], bias: float32[n]",
               *y = "cast(reduce_max(x, axis=1), float32) * bias";
    assert_int_equal(count_computed(inlined(types, y)), 1);
    expect_formula(types, y, "n=1,19 m=1,5,40");
}

TEST(a_reduction_that_is_read_twice_is_folded_once) {
    const char *graph = "inputs:\n  x: float32[n, m]\n"
                        "nodes:\n  total: reduce_sum(x, axis=1)\n  a: exp(total)\n  b: sin(total)\n"
                        "outputs: [a, b]\n";
    assert_int_equal(count_in(dump_text(graph, "inline"), " = reduce "), 1);
    expect_like_reference(graph, "n=13 m=3");
}

TEST(a_costly_map_is_not_repeated_for_each_element_of_a_broadcast) {
    assert_int_equal(count_computed(inlined("x: float32[n, 64], v: float32[64]", "x * tanh(v)")), 2);
    assert_int_equal(count_computed(inlined("x: float32[n, 64], v: float32[64]", "x * -v")), 1);
}

TEST(a_costly_map_is_not_repeated_for_each_reader) {
    const char *graph = "inputs:\n  x: float32[n, m]\n"
                        "nodes:\n  e: exp(x)\n  a: reduce_sum(e, axis=0)\n  b: reduce_max(e, axis=1)\n"
                        "outputs: [a, b]\n";
    assert_int_equal(count_in(dump_text(graph, "inline"), "exp("), 1);
    expect_like_reference(graph, "n=11 m=21");
}

TEST(a_costly_map_is_not_repeated_for_each_place_in_a_window) {
    const char *dump = inlined("x: float32[n, 16, 16, 8]", "max_pool2d(tanh(x), 3, 1, 'SAME')");
    assert_int_equal(count_computed(dump), 2);
}

TEST(an_output_is_stored_even_if_it_could_be_inlined) {
    expect_like_reference("inputs:\n  x: float32[n]\nnodes:\n  a: exp(x)\n  b: a + 1\noutputs: [a, b]\n",
                          "n=37");
}

TEST(moves_are_inlined_through_reshapes_pads_and_concatenations) {
    const char *types = "x: float32[n, 6, 4]";
    const char *y =
        "concat([pad(reshape(transpose(x, [0, 2, 1]), [n, 24]), [[0, 0], [1, 2]]), x[:, ::-1, 0]], 1)";
    assert_int_equal(count_computed(inlined(types, y)), 1);
    expect_formula(types, y, "n=0,1,50");
}

TEST(a_value_that_is_read_twice_at_each_step_does_not_double) {
    const char *graph = "inputs:\n  v0: float32[n]\nnodes:\n";
    for (int k = 0; k < 60; k++)
        graph = text_of("%s  v%d: (v%d * v%d - v%d) * 0.25\n", graph, k + 1, k, k, k);
    expect_like_reference(text_of("%soutputs: [v60]\n", graph), "n=21");
}

TEST(a_stencil_applied_many_times_does_not_multiply_its_loads) {
    const char *graph = "inputs:\n  v0: float32[100]\nnodes:\n";
    for (int k = 0; k < 30; k++)
        graph = text_of("%s  v%d: v%d[1:] + v%d[:-1]\n", graph, k + 1, k, k);
    graph = text_of("%soutputs: [v30]\n", graph);
    assert_in_range(count_in(dump_text(graph, "inline"), "[i0"), 1, 30 * 10);
    expect_like_reference(graph, "");
}

TEST(a_costly_map_stays_outside_a_loop_that_reads_it) {
    const char *graph = "inputs:\n  x: float32[n, 8]\n  v: float32[8]\n"
                        "nodes:\n  scale: tanh(v)\n"
                        "  y: \"foldl(lambda total, row: total * scale + row, x, v)\"\n"
                        "outputs: [y]\n";
    assert_contains(dump_text(graph, "inline"), "of tanh(%1[i0])  # scale");
    expect_like_reference(graph, "n=0,7");
}

TEST(a_filter_is_transposed_at_compile_time) {
    const char *graph = with_weights(
        "w=20x1x3x3",
        expression_graph("x: float32[1, 9, 9, 20]",
                         "depthwise_conv2d(x, transpose(w, [2, 3, 0, 1]), [1, 1, 1, 1], 'SAME')"));
    assert_contains(dump_text(graph, "fold"), "constant float32[3, 3, 20, 1]");
    expect_like_reference(graph, "");
}
