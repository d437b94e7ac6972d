/* `ingot import`, and commands that take a .onnx. Models are written in ONNX's own text form. */
#include "frontend/onnx/node.h"
#include "tests/support/files.h"
#include "tests/support/json.h"
#include <string.h>

/* Writes m.onnx. `edit` is Python that may change the model `m` or its graph `g`. */
static void write_edited(int opset, const char *graph, const char *edit) {
    write_text("m.txt", text_of("<ir_version: 8, opset_import: [\"\": %d, \"local\": 1]> %s", opset, graph));
    write_text("m.py",
               text_of("import numpy as np, onnx, onnx.parser\nfrom onnx.numpy_helper import from_array\n"
                       "m = onnx.parser.parse_model(open('m.txt').read())\ng = m.graph\n%s\n"
                       "open('m.onnx', 'wb').write(m.SerializeToString())\n",
                       edit));
    shell(0, "/usr/bin/python3 m.py");
}

static void write_model(int opset, const char *graph) {
    write_edited(opset, graph, "");
}

static const char *imported() {
    shell(0, "ingot import m.onnx");
    return read_text("m.yaml");
}

/* The model and its imported file both give the results. */
static void expect_outputs(const char *inputs, const char *results) {
    write_text("in.json", with_double_quotes(inputs));
    const char *printed = shell(0, "ingot run m.onnx --inputs in.json");
    assert_results(printed, results);
    assert_string_equal(shell(0, "ingot import m.onnx && ingot run m.yaml --inputs in.json"), printed);
}

#define DENSE "g (float[n, 20] x) => (float[n, 1] y) { y = MatMul(x, w) }"
#define WEIGHT "g.initializer.append(from_array(np.arange(20, dtype='f4')[:, None], 'w'))\n"
#define ROW "{'x': [[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]]}"

TEST(weights_go_in_a_file_beside_the_graph) {
    write_edited(17, DENSE, WEIGHT);
    shell(0, "ingot import m.onnx -o \"out/it's #1.yaml\" && ingot check \"out/it's #1.yaml\"");
    assert_true(file_exists("out/it's #1.safetensors"));
    assert_string_equal(imported(), "name: m\ninputs:\n  x: float32[n, 20]\nweights:\n  w: m.safetensors\n"
                                    "nodes:\n  y: x @ w\noutputs: [y]\n");
    expect_outputs(ROW, "{'y': [[209]]}");
    assert_results(shell(0, "ingot build m.onnx -o m && ./m --inputs in.json"), "{'y': [[209]]}");
    assert_contains(shell(2, "ingot import m.onnx -o m.onnx"), "must end in .yaml");
}

TEST(shape_chains_leave_no_nodes) {
    write_model(
        13, "g (float[b, s, 6] x) => (float[?, ?, ?] y) {"
            "  shape = Shape(x)  zero = Constant<value = int64 {0}>()  one = Constant<value = int64[1] {1}>()"
            "  two = Constant<value = int64[1] {2}>()  axes = Constant<value = int64[1] {0}>()"
            "  batch = Gather(shape, zero)  first = Unsqueeze(batch, axes)  length = Slice(shape, one, two)"
            "  rows = Mul(first, length)  twice = Mul(rows, two)  half = Div(twice, two)"
            "  open = Neg(one)  wanted = Concat<axis = 0>(half, two, open)  y = Reshape(x, wanted) }");
    assert_contains(imported(), "nodes:\n  y: reshape(x, [(b * s), 2, -1])\noutputs");
    assert_contains(shell(0, "ingot check m.onnx"), "float32[b * s, 2, 3]");
}

TEST(a_position_table_keeps_the_sequence_dim) {
    write_edited(13,
                 "g (float[s] x) => (float[?] y) { shape = Shape(x)  zero = Constant<value = int64[1] {0}>()"
                 "  part = Slice(table, zero, shape)  y = Add(part, x) }",
                 "g.initializer.append(from_array(np.arange(20, dtype='f4'), 'table'))");
    assert_contains(shell(0, "ingot check m.onnx"), "y: float32[s]");
    expect_outputs("{'x': [5, 5, 5]}", "{'y': [5, 6, 7]}");
    write_text("in.json", "{\"x\": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}");
    assert_contains(shell(1, "ingot run m.onnx --inputs in.json"), "cannot broadcast");
}

TEST(images_keep_their_channels_last_between_layers) {
    write_edited(
        13,
        "g (float[n, 2, h, 3] x) => (float[?, ?, ?, ?] y) {"
        "  a = Conv(x, w)  b = BatchNormalization(a, v, v, v, v)  c = Relu(b)  d = Conv(c, w)  e = Add(d, c)"
        "  f = Concat<axis = 1>(e, a)  y = MaxPool<kernel_shape = [1, 2], strides = [1, 2], ceil_mode = "
        "1>(f) }",
        "g.initializer.append(from_array(np.array([[1, 1], [0, -1]], 'f4')[..., None, None], 'w'))\n"
        "g.initializer.append(from_array(np.ones(2, 'f4'), 'v'))");
    assert_int_equal(count_in(imported(), "transpose("), 4); /* the input, two filters and the output */
    expect_outputs("{'x': [[[[1, 2, 3]], [[4, 5, 6]]]]}",
                   "{'y': [[[[13.99994, 17.99992]], [[0, 0]], [[7, 9]], [[-4, -6]]]]}");
}

TEST(valid_names_are_kept_and_others_become_identifiers) {
    write_edited(
        13,
        "g (float[1] a, float[1] a_b, float[1] c, float[1] relu) => (float[1] y, float[1] a_b) {"
        "  t = Sub(a, a_b)  u = Relu(relu)  y = Sum(t, c, u) }",
        "g.input[0].name = g.node[0].input[0] = 'a.b'\ng.input[2].name = g.node[2].input[1] = 'float32'\n"
        "g.output[0].name = g.node[2].output[0] = '7: [\"\\n#'\n"
        "g.input[0].type.tensor_type.shape.dim[0].dim_param = 'past + 1'");
    assert_contains(imported(),
                    "  a_b_1: float32[past_1]\n  a_b: float32[1]\n  float32_1: float32[1]\n  relu:");
    expect_outputs("{'a_b_1': [5], 'a_b': [2], 'float32_1': [10], 'relu': [100]}",
                   "{'v7_': [113], 'a_b': [2]}");
}

TEST(all_that_is_unsupported_is_listed_at_once) {
    write_model(13,
                "g (float[2, 2] x, int64[1] axes) => (float[2] y) {"
                "  a = Det(x)  b = Det(x)  c = local.Mystery(a)  d = Relu<slope = 1>(x)  e = Squeeze(x, axes)"
                "  y = Add(c, d) }");
    write_text("m.yaml", "old");
    assert_string_equal(shell(1, "ingot import m.onnx"),
                        "m.onnx: error: cannot import the model:\n"
                        "  Det: the op is not supported ('a', 'b')\n"
                        "  local.Mystery: the op is not supported ('c')\n"
                        "  Relu: the attribute 'slope' is not supported ('d')\n"
                        "  Squeeze: the input 'axes' must be known at compile time ('e')\n");
    assert_string_equal(read_text("m.yaml"), "old");
    write_model(99, DENSE);
    assert_contains(shell(1, "ingot check m.onnx"), "opset 99 is not supported");
}

TEST(a_maximum_of_strings_is_refused) {
    write_model(13, "g (string[1, 1, 4] x) => (string[1, 1, 3] y) { y = MaxPool<kernel_shape = [2]>(x) }");
    assert_contains(shell(1, "ingot check m.onnx"), "MaxPool: needs real numbers, not string");
}

TEST(other_files_are_named_for_what_they_are) {
    write_text("m.onnx", "version https://git-lfs.github.com/spec/v1\n");
    assert_contains(shell(1, "ingot check m.onnx"), "Git LFS pointer");
    write_text("m.onnx", "");
    assert_contains(shell(1, "ingot check m.onnx"), "not an ONNX model");
    assert_contains(shell(1, "ingot import none.onnx"), "cannot read none.onnx");
    write_edited(13, DENSE,
                 "def field(tag, body): return bytes([tag, len(body) & 127 | 128, len(body) >> 7 & 127 | "
                 "128, len(body) >> 14]) + body\n"
                 "deep = b''\nfor _ in range(9000): deep = field(10, field(42, field(50, deep)))\n"
                 "open('deep.onnx', 'wb').write(field(58, deep))");
    assert_contains(shell(1, "ingot check deep.onnx"), "nest too deeply");
}

static void write_external(const char *location, int offset) {
    write_edited(
        17, DENSE,
        text_of(WEIGHT
                "w = g.initializer[0]\nopen('data', 'wb').write(b'x' + w.raw_data)\n"
                "onnx.external_data_helper.set_external_data(w, '%s', %d, 80)\nw.ClearField('raw_data')",
                location, offset));
}

TEST(external_data_must_lie_in_the_models_folder) {
    write_external("data", 1);
    expect_outputs(ROW, "{'y': [[209]]}");
    assert_contains(shell(0, "ingot compile m.onnx --depfile m.d && cat m.d"), "data");
    shell(0, "mkdir links && ln -s ../m.onnx ../data links && ingot check links/m.onnx");
    assert_contains(shell(1, "rm links/m.onnx && cp m.onnx links && ingot check links/m.onnx"),
                    "lies outside");
    write_external("../data", 1);
    assert_contains(shell(1, "cp m.onnx links && ingot check links/m.onnx"), "lies outside");
    write_external("data", 2);
    assert_contains(shell(1, "ingot check m.onnx"), "past the end of 'data'");
    write_external("m.safetensors", 1);
    assert_contains(shell(1, "mv data m.safetensors && ingot import m.onnx"), "the model is read from it");
}

TEST(each_opset_has_its_own_softmax) {
    const char *graph = "g (float[1, 2, 2] x) => (float[1, 2, 2] y) { y = Softmax<axis = 1>(x) }";
    write_model(12, graph);
    expect_outputs("{'x': [[[0, 0], [0, 0]]]}", "{'y': [[[0.25, 0.25], [0.25, 0.25]]]}");
    write_model(13, graph);
    expect_outputs("{'x': [[[0, 0], [0, 0]]]}", "{'y': [[[0.5, 0.5], [0.5, 0.5]]]}");
}

TEST(integers_divide_and_index_as_onnx_says) {
    write_model(13, "g (int64[n] a, int64[n] b) => (int64[n] q, int64[n] m, int64[n] f, int64[n] at) {"
                    "  q = Div(a, b)  m = Mod(a, b)  f = Mod<fmod = 1>(a, b)  at = Gather(a, b) }");
    expect_outputs("{'a': [-7, 7, 8], 'b': [2, -2, -3]}",
                   "{'q': [-3, -3, -2], 'm': [1, -1, -1], 'f': [-1, 1, 2], 'at': [8, 7, -7]}");
}

TEST(a_range_that_leads_away_from_its_limit_is_empty) {
    static const char *const types[] = {"int16", "int64", "float"};
    for (int k = 0; k < 3; k++) {
        const char *t = types[k];
        write_model(13,
                    text_of("g (%s a, %s b, %s step) => (%s[?] y) { y = Range(a, b, step) }", t, t, t, t));
        expect_outputs("{'a': 5, 'b': 0, 'step': 1}", "{'y': []}");
        expect_outputs("{'a': 0, 'b': 5, 'step': -1}", "{'y': []}");
        expect_outputs("{'a': 5, 'b': 0, 'step': -2}", "{'y': [5, 3, 1]}");
    }
    write_model(13, "g (float[n] x) => (int64[?] all, int64[?] rest) { size = Size(x)"
                    "  zero = Constant<value = int64 {0}>()  one = Constant<value = int64 {1}>()"
                    "  all = Range(zero, size, one)  rest = Range(one, size, one) }");
    assert_contains(shell(0, "ingot check m.onnx"), "all: int64[n]");
    expect_outputs("{'x': []}", "{'all': [], 'rest': []}");
    expect_outputs("{'x': [7, 7]}", "{'all': [0, 1], 'rest': [1]}");
}

TEST(an_unsigned_integer_has_a_size_and_a_sign) {
    write_model(13, "g (uint8[n] x) => (uint8[n] a, uint8[n] s) { a = Abs(x)  s = Sign(x) }");
    expect_outputs("{'x': [0, 200]}", "{'a': [0, 200], 's': [0, 1]}");
}

TEST(an_exponent_is_not_rounded_to_a_16_bit_base) {
    write_model(15, "g (float16[1] x, int64[1] e) => (float16[1] y) { y = Pow(x, e) }");
    expect_outputs("{'x': [-1], 'e': [2049]}", "{'y': [-1]}");
}

TEST(an_odd_exponent_keeps_the_sign_however_large_it_is) {
    write_model(15, "g (float[4] x, int64[4] e) => (float[4] y) { y = Pow(x, e) }");
    expect_outputs("{'x': [-1, -1, -2, 1], 'e': [16777217, 16777218, 3, -16777217]}",
                   "{'y': [-1, 1, -8, 1]}");
}

TEST(suppression_with_no_limit_given_selects_no_box) {
    write_model(13, "g (float[1, 1, 4] b, float[1, 1, 1] s) => (int64[?, 3] y) {"
                    "  y = NonMaxSuppression(b, s) }");
    expect_outputs("{'b': [[[0, 0, 1, 1]]], 's': [[[1]]]}", "{'y': {'shape': [0, 3]}}");
}

TEST(a_string_is_cast_to_any_uint64) {
    write_model(13, "g (string[1] x) => (uint64[1] y) { y = Cast<to = 13>(x) }");
    expect_outputs("{'x': ['18446744073709551615']}", "{'y': [18446744073709551615]}");
}

TEST(the_mean_of_an_empty_bag_is_zero) {
    write_model(13, "g (float[n] x) => (float y) { y = ReduceMean<keepdims = 0>(x) }");
    expect_outputs("{'x': []}", "{'y': 0}");
    expect_outputs("{'x': [1, 2]}", "{'y': 1.5}");
}

TEST(padding_may_count_in_an_average_but_an_overhang_never_does) {
    write_model(
        13, "g (float[1, 1, n] x) => (float[1, 1, ?] y) { y = AveragePool<kernel_shape = [2], strides = [2],"
            "  pads = [1, 0], ceil_mode = 1, count_include_pad = 1>(x) }");
    expect_outputs("{'x': [[[2, 4, 6, 8]]]}", "{'y': [[[1, 5, 8]]]}");
}

TEST(a_short_row_stops_early_in_both_directions) {
    write_edited(14,
                 "g (float[t, b, 1] x, int32[b] lengths) => (float[?, 2, ?, 1] y, float[2, ?, 1] last) {"
                 "  y, last = RNN<direction = \"bidirectional\", activations = [\"Relu\", \"Relu\"]>(x, w, "
                 "w, w, lengths) }",
                 "g.node[0].input[3] = ''\ng.initializer.append(from_array(np.ones((2, 1, 1), 'f4'), 'w'))");
    expect_outputs(
        "{'x': [[[1], [10]], [[2], [20]]], 'lengths': [2, 1]}",
        "{'y': [[[[1], [10]], [[3], [10]]], [[[3], [0]], [[2], [0]]]], 'last': [[[3], [10]], [[3], [10]]]}");
}

TEST(subgraphs_see_the_values_around_them) {
    write_model(13, "g (float[2] x, float limit) => (float[2] last, float[?] sums) {"
                    "  yes = Greater(limit, limit)  go = Not(yes)  none = Identity(go)  twice = Add(x, x)"
                    "  last, sums = Loop(none, go, x) <body = b (int64 i, bool c, float[2] s) => (bool on, "
                    "float[2] next, float sum) {"
                    "    sum = ReduceSum<keepdims = 0>(s)  on = Less(sum, limit)"
                    "    next = If(on) <then_branch = t () => (float[2] r) { r = Add(s, twice) },"
                    "                   else_branch = e () => (float[2] r) { r = Neg(s) }> }> }");
    shell(0, "sed -i \"s/^g = m.graph/&; g.node[-1].input[0] = ''/\" m.py && /usr/bin/python3 m.py");
    expect_outputs("{'x': [1, 2], 'limit': 10}", "{'last': [-5, -10], 'sums': [3, 9, 15]}");
}

TEST(a_state_that_grows_needs_constant_steps) {
    const char *graph =
        "g (float[1] x, int64 given) => (float[?] y) { three = Constant<value = int64 {3}>()"
        "  go = Constant<value = bool {1}>()"
        "  y = Loop(%s, go, x) <body = b (int64 i, bool c, float[?] s) => (bool c, float[?] next) {"
        "    sum = ReduceSum(s)  next = Concat<axis = 0>(s, sum) }> }";
    write_model(13, text_of(graph, "three"));
    expect_outputs("{'x': [1], 'given': 0}", "{'y': [1, 1, 2, 4]}");
    write_model(13, text_of(graph, "given"));
    assert_contains(shell(1, "ingot check m.onnx"), "a state that changes its shape needs a constant number");
}

TEST(local_functions_are_inlined_with_their_attributes) {
    write_model(13, "g (float[2] x) => (float[2] y) { t = local.Leak<rate = 0.5>(x)  y = local.Leak(t) }"
                    "<domain: \"local\", opset_import: [\"\": 13]>"
                    "Leak <rate> (x) => (y) { y = LeakyRelu<alpha: float = @rate>(x) }");
    expect_outputs("{'x': [-200, 3]}", "{'y': [-1, 3]}");
    write_model(13, "g (float[2] x) => (float[2] y) { y = local.F(x) }"
                    "<domain: \"local\", opset_import: [\"\": 13]> F (x) => (y) { y = local.F(x) }");
    assert_contains(shell(1, "ingot check m.onnx"), "nest more than 32 deep");
}

TEST(the_manual_lists_every_op) {
    const char *manual = read_text(INGOT_SOURCE_DIR "/docs/importing.md");
    for (int k = 0; onnx_op_table[k]; k++)
        for (const onnx_op *op = onnx_op_table[k]; op->type; op++)
            if (!strstr(manual, text_of(" %s,", op->type)))
                assert_contains(manual, text_of(" %s |", op->type));
}

/* ---- Ops that ONNX's own node tests, as Debian has them, are too old to cover ---- */

#define LN_3 "1.09861229" /* as a score, it weighs two values 1 to 3 */

TEST(attention_masks_shares_heads_and_extends_its_cache) {
    write_model(23, "g (float[1, 1, s, 1] q, float[1, 1, s, 1] k, float[1, 1, s, 1] v, bool[1] first)"
                    " => (float[?] plain, float[?] causal, float[?] masked) { plain = Attention(q, k, v)"
                    "  causal = Attention<is_causal = 1>(q, k, v)  masked = Attention(q, k, v, first) }");
    expect_outputs("{'q': [[[[0], [" LN_3 "]]]], 'k': [[[[0], [1]]]], 'v': [[[[4], [8]]]], 'first': [true]}",
                   "{'plain': [[[[6], [7]]]], 'causal': [[[[4], [7]]]], 'masked': [[[[4], [4]]]]}");
    write_model(23, "g (float[1, s, 2] q, float[1, s, 1] k, float[1, s, 1] v) => (float[?] y) {"
                    "  y = Attention<q_num_heads = 2, kv_num_heads = 1>(q, k, v) }");
    expect_outputs("{'q': [[[0, " LN_3 "], [" LN_3 ", 0]]], 'k': [[[0], [1]]], 'v': [[[4], [8]]]}",
                   "{'y': [[[6, 7], [7, 6]]]}");
    write_edited(23,
                 "g (float[1, 1, 1, 1] q, float[1, 1, 1, 1] k, float[1, 1, 1, 1] v, float[1, 1, p, 1] pk,"
                 " float[1, 1, p, 1] pv) => (float[?] y, float[?] nk, float[?] nv) {"
                 "  y, nk, nv = Attention<is_causal = 1>(q, k, v, none, pk, pv) }",
                 "g.node[0].input[3] = ''");
    expect_outputs("{'q': [[[[" LN_3
                   "]]]], 'k': [[[[1]]]], 'v': [[[[8]]]], 'pk': [[[[0]]]], 'pv': [[[[4]]]]}",
                   "{'y': [[[[7]]]], 'nk': [[[[0], [1]]]], 'nv': [[[[4], [8]]]]}");
}

TEST(a_rotary_embedding_turns_halves_or_neighbours) {
    write_model(23,
                "g (float[1, 1, 1, 4] x, float[1, 1, 2] c, float[1, 1, 2] s) => (float[?] y, float[?] z) {"
                "  y = RotaryEmbedding(x, c, s)  z = RotaryEmbedding<interleaved = 1>(x, c, s) }");
    expect_outputs("{'x': [[[[1, 2, 3, 4]]]], 'c': [[[0, 1]]], 's': [[[1, 0]]]}",
                   "{'y': [[[[-3, 2, 1, 4]]]], 'z': [[[[-2, 1, 3, 4]]]]}");
}

TEST(norms_and_pools_follow_their_formulas) {
    write_model(
        23, "g (float[1, 2, 2] x, float[2] scale, float[2] bias) => (float[?] r, float[?] g, float[?] p) {"
            "  r = RMSNormalization<epsilon = 0.0>(x, scale)  p = LpPool<kernel_shape = [2], p = 1>(x)"
            "  g = GroupNormalization<epsilon = 0.0, num_groups = 2>(x, scale, bias) }");
    expect_outputs("{'x': [[[1, 7], [70, -10]]], 'scale': [2, 3], 'bias': [0, 1]}",
                   "{'r': [[[0.4, 4.2], [2.8, -0.6]]], 'g': [[[-2, 2], [4, -2]]], 'p': [[[8], [80]]]}");
}

TEST(uneven_splits_and_centred_crops_round_as_onnx_does) {
    write_model(18, "g (int32[n] x, int64[1] size) => (int32[?] a, int32[?] b, int32[?] c) {"
                    "  a, b = Split<num_outputs = 2>(x)  c = CenterCropPad(x, size) }");
    expect_outputs("{'x': [1, 2, 3, 4, 5], 'size': [2]}", "{'a': [1, 2, 3], 'b': [4, 5], 'c': [2, 3]}");
    expect_outputs("{'x': [1, 2], 'size': [5]}", "{'a': [1], 'b': [2], 'c': [0, 1, 2, 0, 0]}");
}

TEST(sequences_are_edited_at_compile_time) {
    write_model(13, "g (int32[3, 2] x) => (int32[?] y, int32[?] z, int64 n) {"
                    "  zero = Constant<value = int64 {0}>()  sizes = Constant<value = int64[2] {2, 1}>()"
                    "  rows = SplitToSequence<keepdims = 0>(x)  first = SequenceAt(rows, zero)"
                    "  rest = SequenceErase(rows, zero)  turned = SequenceInsert(rest, first)"
                    "  y = ConcatFromSequence<axis = 1, new_axis = 1>(turned)  n = SequenceLength(rest)"
                    "  parts = SplitToSequence(x, sizes)  z = SequenceAt(parts, zero) }");
    expect_outputs("{'x': [[1, 2], [3, 4], [5, 6]]}",
                   "{'y': [[3, 5, 1], [4, 6, 2]], 'z': [[1, 2], [3, 4]], 'n': 2}");
}

TEST(categories_are_translated_with_their_defaults) {
    write_edited(13,
                 "g (string[n] s, int64[n] i) => (float[n] f, int64[n] j, string[n] t) {"
                 "  f = ai.onnx.ml.LabelEncoder<keys_strings = [\"a\", \"b\"], values_floats = [0.5, 2.0],"
                 "      default_float = 9.0>(s)"
                 "  j = ai.onnx.ml.CategoryMapper<cats_strings = [\"a\", \"b\"], cats_int64s = [7, 8]>(s)"
                 "  t = ai.onnx.ml.CategoryMapper<cats_strings = [\"a\", \"b\"], cats_int64s = [7, 8]>(i) }",
                 "m.opset_import.add(domain='ai.onnx.ml', version=2)");
    expect_outputs("{'s': ['b', 'c'], 'i': [0, 7]}", "{'f': [2, 9], 'j': [8, -1], 't': ['_Unused', 'a']}");
}
