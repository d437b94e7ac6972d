/* The generated header. */
#include "tests/support/examples.h"
#include <string.h>

static void expect_valid_header(const char *header) {
    write_text("use.c", text_of("#include <complex.h>\n#include <errno.h>\n#include <stdio.h>\n"
                                "#include \"%s\"\n#include \"%s\"\n",
                                header, header));
    shell(0, "cc -std=gnu99 -trigraphs -fsyntax-only " STRICT " use.c");
    shell(0, "c++ -std=gnu++20 -fsyntax-only " STRICT " -x c++ use.c");
}

TEST(the_header_shows_every_input_and_output_with_its_shape) {
    copy_example("bag");
    shell(0, "ingot compile bag.yaml");
    assert_contains(read_text("bag.h"), " *   input  ids: int64[batch, ragged]\n"
                                        " *   output pooled: float32[batch, 3]\n");
}

TEST(the_header_compiles_whatever_the_inputs_are_called) {
    write_text("g.yaml", "inputs:\n  int: float32[class, ragged, ragged]\n  errno: string[class, ?]\n"
                         "  EOF: complex64\n  I: bool\n  size_t: float16[int_count]\n  _Bool: uint8[2]\n"
                         "  int_: bfloat16[stdin]\n  inputs: float64[]\n  int_row_splits: int8[1]\n"
                         "nodes:\n  new: -int\n  new_shape: EOF\n"
                         "outputs: [new, new_shape, errno, I]\n");
    shell(0, "ingot compile g.yaml");
    expect_valid_header("g.h");
}

TEST(the_header_of_a_model_with_no_inputs_compiles) {
    write_text("3 little-pigs.yaml", "nodes:\n  y: range(3)\noutputs: [y]\n");
    shell(0, "ingot compile 3*.yaml -o g.o");
    expect_valid_header("g.h");
}

TEST(a_graphs_text_stays_text_in_the_header_and_the_assembly) {
    shell(0, "mkdir -p 'a*/#error ?\?/'");
    write_npy("a*/#error ?\?/*\n.npy", "<f4", "(1,)", (float[]){1}, sizeof(float));
    write_text("g.yaml", "inputs:\n  s: string[n]\n"
                         "weights:\n  w: {file: \"a*/#error ?\?/*\\n.npy\", external: true}\n"
                         "nodes:\n  main: w * 2.0\n  g_model: s + '\"\\n.error \"ran\" */'\n"
                         "  memcpy: w + 1.0\n  ingot_rt_parallel: w - 1.0\n"
                         "checks:\n  - reduce_all(s != '\"\\n.error \"ran\"')\n"
                         "outputs: [main, g_model, memcpy, ingot_rt_parallel]\n");
    const char *assembly = shell(0, "ingot compile g.yaml --dump-after asm");
    assert_null(strstr(assembly, "\n.error"));
    expect_valid_header("g.h");
    assert_results(shell(0, "ingot build g.yaml && echo '{\"s\": [\"a\"]}' | ./g --inputs -"),
                   "{'main': [2], 'g_model': ['a\\\"\\n.error \\\"ran\\\" */'], 'memcpy': [2], "
                   "'ingot_rt_parallel': [0]}");
}

TEST(ragged_outputs_scalars_and_callers_buffers_pass_through_the_structs) {
    write_text("g.yaml", "inputs:\n  x: int32[n, ragged]\n  k: int32\n"
                         "nodes:\n  y: x[:, 1:] * k\n  total: reduce_sum(x)\noutputs: [y, total]\n");
    write_text("main.c", "#include \"g.h\"\n#include <stdio.h>\n"
                         "int main(void) {\n"
                         "    ingot_context *c;\n"
                         "    int32_t total;\n"
                         "    g_inputs in = {.x = (int32_t[]){1, 2, 3, 4}, .n = 2, .x_count = 4,\n"
                         "                   .x_row_splits = (int64_t[]){0, 1, 4}, .k = 10};\n"
                         "    g_outputs out = {.total = &total, .total_capacity_bytes = sizeof total};\n"
                         "    if (ingot_context_create(NULL, &c) || g_run(c, &in, &out)) return 1;\n"
                         "    printf(\"%d %d %ld %ld %d\", out.y[0], out.y[1], out.y_shape[1],\n"
                         "           out.y_row_splits[1], total);\n"
                         "}\n");
    assert_string_equal(shell(0, "ingot compile g.yaml && cc main.c g.o " RUNTIME " && ./a.out"),
                        "30 40 2 0 10");
}

TEST(bounded_dims_give_the_header_a_buffer_size) {
    copy_example("firmware");
    shell(0, "ingot compile peaks.yaml && cc " STRICT " main.c peaks.o " RUNTIME);
    assert_string_equal(shell(0, "./a.out"), "peak at 17\npeak at 200\n");
    shell(0, "sed -i '/^dims/d; /1\\.\\.256/d' peaks.yaml && ingot compile peaks.yaml");
    assert_null(strstr(read_text("peaks.h"), "PEAKS_BUFFER_BYTES"));
}
