/* Where tensors are kept: scratch slots, outputs, the state of loops, and buffers of a fixed size. */
#include "tests/passes/trial.h"
#include "tests/support/guarded.h"

/* Each step needs all of the one before it, so each is stored. */
static const char *chain(const char *dims, int length) {
    const char *graph = text_of("%sinputs:\n  v0: float32[n, n]\nnodes:\n", dims);
    for (int k = 0; k < length; k++)
        graph = text_of("%s  v%d: tanh(cumsum(transpose(v%d), axis=0))\n", graph, k + 1, k);
    return text_of("%soutputs: [v%d]\n", graph, length);
}

TEST(a_longer_chain_takes_no_more_scratch) {
    size_t of_four = measure_scratch(chain("", 4), "n=200");
    assert_in_range(of_four, sizeof(float) * 200 * 200, 3 * sizeof(float) * 200 * 200);
    assert_int_equal(measure_scratch(chain("", 10), "n=200"), of_four);
}

TEST(a_slot_is_not_reused_while_its_tensor_or_a_view_of_it_is_wanted) {
    expect_like_reference("inputs:\n  x: float32[n, m]\n"
                          "nodes:\n"
                          "  a: cumsum(x, axis=0)\n"
                          "  flat: reshape(a, [-1])\n"
                          "  b: cumsum(transpose(a), axis=0)\n"
                          "  c: cumsum(transpose(b)[::-1], axis=0)\n"
                          "  d: cumsum(tile(c, [2, 1]), axis=0)\n"
                          "  y: sort(flat) * reduce_max(d) + reshape(b, [-1])\n"
                          "outputs: [y]\n",
                          "n=1,40 m=1,33");
}

TEST(an_output_is_computed_in_place) {
    const char *graph = expression_graph("x: float32[n, 100]", "reshape(cumsum(x, axis=0), [-1, 50])");
    assert_in_range(measure_scratch(graph, "n=1000"), 0, sizeof(float) * 1000 * 100 / 10);
}

TEST(a_node_and_its_reshapes_may_all_be_outputs) {
    expect_like_reference("inputs:\n  x: float32[n, 6]\n"
                          "nodes:\n  a: cumsum(x, axis=0)\n  b: reshape(a, [-1])\n  c: reshape(a, [-1, 3])\n"
                          "  d: reshape(cumsum(a, axis=1), [-1, 2])\n  e: cumsum(d[::-1], axis=0)\n"
                          "outputs: [b, a, c, d, e]\n",
                          "n=0,1,500");
}

TEST(an_input_or_one_node_may_be_several_outputs) {
    expect_like_reference("inputs:\n  x: float32[n, ragged]\n"
                          "nodes:\n  a: exp(x)\n  b: identity(a)\n  c: a.flat_values\n  d: x.row_splits\n"
                          "outputs: [x, a, b, c, d]\n",
                          "n=0,1,100");
}

TEST(a_loop_keeps_its_state_while_it_computes_the_next) {
    const char *y = "foldl(lambda state, row: tanh(state[::-1] + cumsum(state) * 0.01 + row), x, zeros([m]))";
    expect_formula("x: float32[n, m]", y, "n=0,1,2,5 m=1,20,3000");
}

TEST(a_loop_does_not_reuse_what_its_later_steps_read) {
    expect_like_reference(
        "inputs:\n  x: float32[n, m, m]\n  w: float32[m, m]\n"
        "nodes:\n  outer: cumsum(w, axis=0)\n"
        "  y: \"map_fn(lambda a: cumsum(transpose(cumsum(a + outer, axis=0)), axis=0), x)\"\n"
        "outputs: [y]\n",
        "n=0,1,4 m=3,40");
}

TEST(the_scratch_of_a_loop_does_not_grow_with_its_steps) {
    const char *y = "foldl(lambda state, row: tanh(cumsum(state + row)), x, zeros([2000]))";
    const char *graph = expression_graph("x: float32[n, 2000]", y);
    assert_int_equal(measure_scratch(graph, "n=100"), measure_scratch(graph, "n=3"));
}

TEST(a_recurrent_layer_runs_packed_weights_in_a_loop) {
    const char *y = "scan(lambda h, row: tanh((h @ u + row @ w) * 0.2), x, zeros([batch, 40]))";
    expect_like_reference(with_weights("u=40x40 w=10x40", expression_graph("x: float32[n, batch, 10]", y)),
                          "n=0,1,6 batch=1,9");
}

TEST(a_branch_may_give_a_tensor_from_outside_it) {
    expect_like_reference("inputs:\n  x: float32[n, 30]\n"
                          "nodes:\n  a: cumsum(x, axis=0)\n"
                          "  b: \"cond(n % 2 == 0, lambda: a, lambda: cumsum(a[1:], axis=0))\"\n"
                          "  y: cumsum(cumsum(b[::-1], axis=0)[::-1], axis=0) + b\n"
                          "outputs: [y]\n",
                          "n=0,1,100,101");
}

TEST(loops_and_branches_nest) {
    const char *y =
        "map_fn(lambda a: foldl(lambda s, r: cond(r[0] > 0, lambda: softmax(s + r), lambda: s), a), x)";
    expect_formula("x: float32[n, m, 700]", y, "n=0,3 m=1,6");
}

/* ---- Bounds ---- */

static void expect_to_fit_its_buffer(const char *graph, int most) {
    ingot_session session = {};
    const ingot_model *model = load_graph(&session, graph, &(ingot_settings){});
    size_t bytes = (size_t)ingot_buffer_bytes(model);
    assert_true(bytes > 0);
    void *buffer = allocate_guarded(bytes, true);
    ingot_context *context, *unbounded = ingot_new_context(&session, nullptr);
    assert_int_equal(ingot_context_create_in(buffer, bytes, &context), INGOT_OK);
    const int lengths[] = {1, most, most / 2, most - 1};
    for (size_t k = 0; k < INGOT_COUNT_OF(lengths); k++) {
        const ingot_tensor *inputs = random_inputs(&session, model, text_of("n=%d", lengths[k]));
        const ingot_tensor *expected = call_model(&session, unbounded, model, inputs, nullptr);
        expect_close(model, call_model(&session, context, model, inputs, nullptr), expected, graph);
    }
    ingot_context_destroy(context);
    release_guarded(buffer, bytes);
    ingot_session_release(&session);
}

static const char *bounded(const char *types, const char *expression) {
    return text_of("dims:\n  n: 1..300\n%s", expression_graph(types, expression));
}

TEST(a_model_with_bounded_dims_fits_the_buffer_that_it_asks_for) {
    expect_to_fit_its_buffer(chain("dims:\n  n: 1..100\n", 3), 100);
    expect_to_fit_its_buffer(bounded("x: float32[n, 70]", "softmax(x @ transpose(x)) @ x"), 300);
    expect_to_fit_its_buffer(bounded("x: float32[n]", "sort(x[x > 0])"), 300);
    expect_to_fit_its_buffer(bounded("x: float32[n, 500]", "x[x > 0]"), 300);
    expect_to_fit_its_buffer(bounded("x: float32[n, 700]", "scan(lambda s, r: softmax(s + r), x)"), 300);
}

TEST(what_passes_and_schedules_add_fits_that_buffer_too) {
    expect_to_fit_its_buffer(bounded("x: float32[n, n, 8]", "reduce_variance(x, [0, 1])"), 300);
    expect_to_fit_its_buffer(bounded("x: float32[n, 40, 10]", "reduce_std(x, [0, 2])"), 300);
    expect_to_fit_its_buffer(bounded("x: float64[n, n]", "softmax(atan(sin(tanh(abs(x) ** x))))"), 300);
}

TEST(a_model_with_an_unbounded_dim_asks_for_no_buffer) {
    ingot_session session = {};
    assert_int_equal(ingot_buffer_bytes(load_graph(&session, chain("", 2), &(ingot_settings){})), 0);
    ingot_session_release(&session);
}

/* The entry is long enough to be cut into functions, and a later loop uses a size that an earlier part found.
 */
TEST(a_size_passes_from_one_part_of_a_long_entry_to_a_loop_in_another) {
    const char *graph = "inputs: {x: 'float32[a, b]', y: 'float32[16, 2, c]', z: 'float32[16, d, 6]'}\n"
                        "nodes:\n"
                        "  rows: reshape(pad(x, [[0, -shape(x)[0] % 16], [0, 0]]), [-1, 16, shape(x)[1]])\n"
                        "  p: pad(transpose(rows, [1, 2, 0]), [[0, 0], [0, 1], [2, 1]])\n"
                        "  s: 'loop(lambda i, p: (p - y, concat([p, z, p], 2)), [p], 2)[1]'\n"
                        "  t: cumsum(s, 3)\n"
                        "  u: 'map_fn(lambda s: where(s < 1, t, t), stack([s, t]))'\n"
                        "outputs: [u]\n";
    expect_like_reference(graph, "a=2 b=1 c=4 d=2");
}
