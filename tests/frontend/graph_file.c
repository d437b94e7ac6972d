/* The sections of a graph file, and its YAML. */
#include "tests/support/files.h"
#include "tests/support/graph.h"
#include <string.h>

#define X "inputs:\n  x: int32[n]\n"
#define ONE_TWO "{'x': [1, 2]}"

TEST(nodes_stand_in_any_order_and_may_be_named_as_ops) {
    expect_results("outputs: [square, b]\nnodes:\n  square: square(a) + 图\n  a, b: x + 1, x[0]\n  图: b\n" X,
                   ONE_TWO, "{'square': [5, 10], 'b': 1}");
}

TEST(a_tensor_unpacks_into_its_rows) {
    expect_results("nodes:\n  a, b: constant([3, 4])\n  c,: [5]\noutputs: [b, c]", nullptr,
                   "{'b': 4, 'c': 5}");
    expect_compile_error(X "nodes:\n  a, b: x\noutputs: [a]", "2 names, but there is one result, int32[n]");
    expect_compile_error(X "nodes:\n  a, b, c: top_k(x)\noutputs: [a]", "3 names, but there are 2 results");
}

TEST(a_mapping_passes_text_only_where_text_is_taken) {
    expect_results(
        X "nodes:\n"
          "  DESCENDING: x * 2\n"
          "  a: {op: tf.sort, inputs: [DESCENDING], direction: DESCENDING, name: not an expression}\n"
          "  b: {op: constant, value: [x, '1', no, \"'q'\", 1 + 1]}\n"
          "  c: {op: constant, value: [-1, 2.5e0, +inf]}\n"
          "  d: {op: einsum, inputs: ['i,i->', x, {op: negative, inputs: x}]}\n"
          "  e: {op: reduce_max, input_tensor: x, axis: ~, keep_dims: yes}\n"
          "outputs: [a, b, c, d, e]",
        ONE_TWO,
        "{'a': [4, 2], 'b': ['x', '1', 'no', 'q', '1 + 1'], 'c': [-1, 2.5, 'Infinity'], 'd': -5, 'e': [2]}");
}

TEST(a_parameter_may_take_text_or_a_number) {
    expect_results(
        "nodes:\n  v: [3., -4.]\n  a: {op: norm, inputs: v, ord: 1}\n  b: {op: norm, inputs: v, ord: inf}\n"
        "  c: {op: norm, inputs: v, ord: euclidean}\noutputs: [a, b, c]",
        nullptr, "{'a': 7, 'b': 4, 'c': 5}");
}

TEST(a_node_that_nothing_needs_is_checked_but_not_run) {
    expect_results(X "functions:\n  f: {args: [v], nodes: {spare: v // (v - 1)}, outputs: [v]}\n"
                     "nodes:\n  spare: x[5]\n  y: f(x)\noutputs: [y]",
                   ONE_TWO, "{'y': [1, 2]}");
    expect_compile_error(X "nodes:\n  spare: x + 0.5\noutputs: [x]", "4:12: error: spare: ");
}

TEST(cycles_and_clashes_are_named) {
    expect_compile_error(X "nodes:\n  a: b\n  b: c\n  c: x + a\noutputs: [a]",
                         "6:10: error: nodes use each other in a cycle: a -> b -> c -> a");
    expect_compile_error(X "nodes:\n  a: a\noutputs: [x]", "'a' uses itself");
    expect_compile_error(X "nodes:\n  x: 1\noutputs: [x]", "'x' already names an input, on line 2");
    expect_compile_error(X "params: {x: 1}\noutputs: [x]", "'x' already names a param, on line 3");
    expect_compile_error(X "outputs: [x, x]", "'x' already names an output");
    expect_compile_error(X "nodes:\n  a.b: x\noutputs: [x]", "'a.b' cannot name a node");
    expect_compile_error(X "nodes:\n  top: top_k(x)\noutputs: [top]", "several results");
}

TEST(functions_take_defaults_keywords_and_other_functions) {
    expect_results(X "params: {step: 10}\n"
                     "functions:\n"
                     "  twice: {args: [f, v], outputs: f(f(v))}\n"
                     "  ends: {args: [v, shift=step * n], nodes: {low: 'v[0]', high: 'v[-1] + shift'}, "
                     "outputs: [low, high]}\n"
                     "nodes:\n"
                     "  a: 'twice(lambda v: v * b, x)'\n"
                     "  b: ends(x).high\n"
                     "  v, c: {op: ends, v: 'twice(square, x)', shift: 1}\n"
                     "outputs: [a, c]",
                   ONE_TWO, "{'a': [484, 968], 'c': 17}");
}

TEST(a_function_sees_no_node_of_the_graph) {
    expect_compile_error(
        X "functions:\n  f: {args: [], nodes: {y: x}, outputs: [y]}\nnodes:\n  z: f()\noutputs: [z]",
        "4:28: error: z/y: 'x' is an input of the graph, which a function does not see");
}

TEST(a_function_in_a_param_cannot_use_a_later_one) {
    expect_compile_error(X "functions: {f: {outputs: b}}\nparams: {a: f(), b: 1}\noutputs: x",
                         "'b' has no value yet");
}

TEST(a_function_cannot_call_itself) {
    expect_compile_error(X "functions:\n  f: {args: v, outputs: g(v)}\n  g: {args: v, outputs: "
                           "f(v)}\nnodes:\n  y: f(x)\noutputs: y",
                         "'f' calls itself");
}

TEST(checks_run_first_and_are_quoted) {
    const char *graph =
        X "nodes:\n  y: x[3]\n  low: x < 9\nchecks:\n  - low\n  - |\n    n >\n      3\noutputs: [y]";
    expect_call_error(graph, ONE_TWO, "the check 'n > 3' failed");
    expect_call_error(graph, "{'x': [1, 9]}", "the check 'low' failed");
    expect_results(graph, "{'x': [1, 2, 3, 4]}", "{'y': 4}");
    expect_compile_error(X "checks: [n]\noutputs: [x]", "a check is a condition");
    expect_compile_error(X "checks: [1 > 2]\noutputs: [x]", "the check '1 > 2' failed");
}

TEST(types_have_many_spellings) {
    assert_contains(check_text("params: {w: v + 1, v: 2, t: half}\ninputs:\n  a: Float32[]\n  b: tf.int64[ n "
                               ",ragged, 2 * w]\n  c: t[?, None]\noutputs: a"),
                    "  a: float32[]\n  b: int64[n, ragged, 6]\n  c: float16[?, ?]\n");
    expect_compile_error("inputs:\n  x: int32[-1]\noutputs: [x]", "write ? or a name");
    expect_compile_error("inputs:\n  x: int32[n, 2 * n]\noutputs: [x]", "a fixed integer");
    expect_compile_error("inputs:\n  x: int32[n, 2, ragged]\noutputs: [x]",
                         "2:18: error: x: a ragged dim follows");
    expect_compile_error("inputs:\n  x: inf32\noutputs: [x]", "did you mean 'int32'?");
}

TEST(bounds_narrow_a_dim_and_hold_each_call) {
    const char *graph =
        X "params: {most: 3}\ndims:\n  n: 2..most\nnodes:\n  y: squeeze(x[None])\noutputs: [y]";
    expect_results(graph, ONE_TWO, "{'y': [1, 2]}");
    expect_call_error(graph, "{'x': [1]}", "outside its bounds 2..3");
    expect_call_error(graph, "{'x': [1, 2, 3, 4]}", "outside its bounds 2..3");
    assert_contains(check_text(X "dims: {n: 4}\noutputs: [x]"), "x: int32[4]");
    assert_contains(check_text(X "dims: {n: ..4}\nnodes: {y: n < 5}\noutputs: [x]"), "y: True");
    expect_compile_error(X "dims: {n: 4..2}\noutputs: [x]", "no size lies from 4 to 2");
    expect_compile_error(X "dims: {N: 1..}\noutputs: [x]",
                         "no input has a dim called 'N'; did you mean 'n'?");
}

TEST(defines_replace_params) {
    write_text("g.yaml", "params: {width: 2, twice: 2 * width}\ninputs:\n  x: int32[twice]\noutputs: [x]");
    assert_contains(shell(0, "ingot check g.yaml -D width=5"), "int32[10]");
    assert_contains(shell(1, "ingot check g.yaml -D widht=5"), "no param 'widht'; did you mean 'width'?");
    assert_contains(shell(1, "ingot check g.yaml -D width=5+"), "-D:1:9: error: expected a value");
}

TEST(the_models_name_is_a_c_identifier) {
    write_text("2 b.v1.yaml", X "outputs: [x]");
    shell(0, "ingot compile '2 b.v1.yaml' -o g.o");
    assert_contains(read_text("g.h"), "model_2_b_v1_run");
    expect_compile_error(X "name: my model\noutputs: [x]", "prefixes C symbols");
}

TEST(a_file_reads_the_same_however_it_was_saved) {
    const char *plain = check_text(X "nodes:\n  y: x + 1\noutputs: [y]\n");
    assert_string_equal(
        check_text(
            "\xEF\xBB\xBFinputs:\r\n  x: int32[n]\r\nnodes:\r\n  y: >\r\n    x\r\n    + 1\r\noutputs: [y]"),
        plain);
    assert_string_equal(
        check_text("---\rinputs:\r  x: int32[n] # n\rnodes:\r  y: x + 1\rweights:\routputs:\r- y\r..."),
        plain);
    assert_string_equal(
        check_text("{\"inputs\":{\"x\":\"int32[n]\"},\"nodes\":{\"y\":\"x + 1\"},\"outputs\":[\"y\"]}"),
        plain);
    write_text("g.yaml", X "nodes:\n  y: x + 1\noutputs: [y]\n");
    assert_string_equal(shell(0, "iconv -f utf-8 -t utf-16 g.yaml > wide.yaml && ingot check wide.yaml"),
                        plain);
    assert_string_equal(shell(0, "cat g.yaml | ingot check /dev/stdin"), plain);
}

TEST(anchors_and_merge_keys_repeat_values) {
    assert_contains(check_text(X "nodes:\n  a: &sum {op: reduce_sum, inputs: [x], keepdims: false}\n  b: "
                                 "{keepdims: true, <<: *sum}\n  c: *sum\noutputs: [a]"),
                    "  b: int32[1]\n  c: int32[]\n");
}

TEST(yaml_mistakes_name_their_cause) {
    expect_compile_error(X "nodes:\n\ty: x\noutputs: [y]", "indent with spaces");
    expect_compile_error(X "nodes:\n  y: [1] * x\noutputs: [y]", "needs quotes");
    expect_compile_error(X "nodes: {y: maximum(x, 1)}\noutputs: [y]", "put it in quotes");
    expect_compile_error(X "nodes:\n  y:x\noutputs: [y]", "a plain space");
    expect_compile_error(X "nodes:\n  y:\xC2\xA0x\n  z: x\noutputs: [y]", "a plain space");
    expect_compile_error(X "nodes:\n  z: x\n  y：x\noutputs: [y]", "an ASCII ':'");
    expect_compile_error("```yaml\n" X "outputs: [x]\n```", "Markdown");
    expect_compile_error(X "# caf\xE9 au lait\noutputs: [x]", "3:7: error: the file is not UTF-8");
    expect_compile_error(X "outputs: [x]\n---\noutputs: [x]", "this is a second");
    expect_compile_error(X "output: [x]", "did you mean 'outputs'?");
    expect_compile_error(X "outputs: [x]\noutputs: [x]", "given twice; the first is on line 3");
    expect_compile_error("# nothing\n", "the file is empty");
    assert_contains(shell(1, "ingot check lost.yaml"), "cannot read lost.yaml");
}

TEST(the_caret_follows_quotes_escapes_and_folding) {
    expect_compile_error(X "nodes:\n  é: \"[\\\"é\\n\\\", oops]\"\noutputs: [x]", "4:17: error");
    expect_compile_error(X "nodes:\n  y: &a '[''s'', oops]'\noutputs: [x]", "4:18: error");
    expect_compile_error(X "nodes:\n  y: > # sum\r\n    x +\r\n      oops\r\noutputs: [x]",
                         "\n        oops\n        ^\n");
}

TEST(an_unused_node_has_its_sizes_checked_but_not_its_data) {
#define THREE "inputs: {v: 'int32[3]'}\noutputs: [v]\nnodes:\n"
    expect_results(THREE "  a: v[3]\n  b: gather(v, 7) // 0", "{'v': [1, 2, 3]}", "{'v': [1, 2, 3]}");
    expect_results(THREE "  a: embedding_lookup([v, v[:1]], -1)\n  b: segment_sum(v[:2], [1, 0])",
                   "{'v': [1, 2, 3]}", "{'v': [1, 2, 3]}");
    expect_compile_error(THREE "  a: reshape(v, [2])", "error: a:");
    expect_compile_error("inputs: {v: 'int32[3]'}\nnodes:\n  a: v[3]\noutputs: [a]",
                         "index 3 is out of range");
#undef THREE
}
