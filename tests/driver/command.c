/* The command line, and what each subcommand prints. */
#include "tests/support/examples.h"
#include <string.h>

TEST(help_lists_the_commands_and_each_commands_options) {
    assert_contains(shell(0, "ingot --help"), "  explain ");
    assert_contains(shell(0, "ingot help compile"), "--depfile FILE");
    assert_contains(shell(0, "ingot run -h"), "--threads");
    assert_null(strstr(shell(0, "ingot check --help"), "--depfile"));
    assert_contains(shell(0, "ingot --version"), "ingot 0.");
    assert_contains(shell(2, "ingot"), "Usage: ingot COMMAND");
}

TEST(a_bad_command_line_exits_with_2_and_names_the_cause) {
    static const char *const cases[][2] = {
        {"comple g.yaml", "unknown command 'comple'"},
        {"compile", "no graph file"},
        {"compile g.yaml h.yaml", "unexpected argument 'h.yaml'"},
        {"compile g.yaml --threads 2", "unknown option '--threads'"},
        {"compile g.yaml -o", "--output needs a value"},
        {"compile g.yaml -o g.exe", "must end in .o, .a or .so"},
        {"compile g.yaml --name 2x", "--name takes a C identifier"},
        {"compile g.yaml -O7", "-O takes 0, 1, 2 or 3"},
        {"compile g.yaml -D width", "-D takes NAME=VALUE"},
        {"compile g.yaml --dump-after lunch", "unknown step 'lunch'"},
        {"compile g.yaml --cpu pentium", "unknown CPU 'pentium'"},
        {"compile g.yaml --target x86_64 --cpu haswell,znver3", "have the same instructions"},
        {"compile g.yaml --target riscv64-linux-gnu", "unsupported target"},
        {"compile g.yaml --target x86_64-apple-darwin", "unsupported target"},
        {"explain g.yaml --dot --svg", "choose one of"},
        {"run g.yaml --threads many", "--threads"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        assert_contains(shell(2, text_of("ingot %s", cases[k][0])), cases[k][1]);
}

TEST(a_bad_graph_exits_with_1_and_shows_its_line) {
    write_text("g.yaml", "inputs:\n  x: float32[2]\nnodes:\n  y: relu(z)\noutputs: [y]\n");
    const char *error = shell(1, "ingot check g.yaml");
    assert_contains(error, "g.yaml:4:11: error: ");
    assert_contains(error, "  y: relu(z)\n");
    assert_contains(shell(1, "ingot check missing.yaml"), "No such file");
}

TEST(run_prints_results_or_writes_them) {
    copy_example("bag");
    assert_results(shell(0, "ingot run bag.yaml --inputs ids.json"), BAG_RESULTS);
    assert_results(shell(0, "ingot run -O0 --threads=2 --inputs - -- bag.yaml <ids.json"), BAG_RESULTS);
    assert_string_equal(shell(0, "ingot run bag.yaml --inputs ids.json --outputs out.json"), "");
    assert_results(read_text("out.json"), BAG_RESULTS);
}

TEST(bad_data_exits_with_1_and_names_the_node_and_the_value) {
    copy_example("bag");
    write_text("bad.json", "{\"ids\": [[1, 12345]]}");
    const char *error = shell(1, "ingot run ./bag.yaml --inputs bad.json");
    assert_contains(error, "./bag.yaml:7:9: error: rows: ");
    assert_contains(error, "12345");
}

TEST(a_define_overrides_a_param) {
    write_text("g.yaml", "params: {n: 2}\nnodes:\n  y: range(n)\noutputs: [y]\n");
    assert_results(shell(0, "ingot run g.yaml -Dn=3"), "{'y': [0, 1, 2]}");
    assert_contains(shell(0, "ingot check g.yaml --define n=5"), "y: int32[5]");
}

TEST(ops_lists_them_and_describes_one) {
    assert_contains(shell(0, "ingot ops"), "\nmath.top_k(");
    assert_contains(shell(0, "ingot ops tf.nn.softmax"), "softmax(logits");
    assert_contains(shell(1, "ingot ops sofmax"), "softmax'?");
    assert_contains(shell(0, "ingot ops --markdown"), "\n## strings\n");
}

TEST(any_step_can_be_dumped) {
    copy_example("bag");
    assert_contains(shell(0, "ingot explain bag.yaml --dump-after llvm 2>&1 >/dev/null"), "define internal");
    assert_contains(shell(0, "ingot compile bag.yaml --dump-after asm"), "bag_model:");
    shell(0, "ingot compile bag.yaml -o dumped.o --dump-after all && cmp bag.o dumped.o");
}

TEST(bench_prints_the_time_of_a_call_and_of_compiling) {
    copy_example("bag");
    const char *figures = shell(0, "ingot bench bag.yaml --inputs ids.json --json --seconds 0.01");
    assert_contains(figures, "{\"median_us\": ");
    assert_contains(figures, "\"compile_ms\": ");
}

TEST(a_profile_has_each_kernels_speed_beside_the_machines) {
    copy_example("bag");
    const char *command = "ingot bench bag.yaml --inputs ids.json --profile --seconds 0.01";
    const char *table = shell(0, command);
    assert_contains(table, "GFLOP/s");
    assert_contains(table, "rows, pooled\n");
    assert_null(strstr(table, "nan"));
    const char *json = shell(0, text_of("%s --json | python3 -m json.tool --compact", command));
    assert_contains(json, "\"nodes\":[\"rows\",\"pooled\"]");
    assert_null(strstr(json, "null"));
}

TEST(a_drawing_has_a_box_for_each_kernel_and_the_types) {
    copy_example("bag");
    const char *dot = shell(0, "ingot explain bag.yaml --dot");
    const char *kernel = strstr(dot, "_pooled\";\n");
    assert_contains(kernel, "rows\\nfloat32[batch, ragged, 3]");
    assert_contains(kernel, "pooled\\nfloat32[batch, 3]");
    assert_contains(dot, "table\\nfloat32[10, 3]");
    const char *svg = shell(0, "ingot explain bag.yaml --svg");
    assert_contains(svg, ">float32[batch, 3]</text>");
    assert_contains(svg, "class=\"edge\"");
    assert_contains(shell(1, "PATH=$BUILD ingot explain bag.yaml --svg"), "cannot run dot (Graphviz)");
}

/* What the command shows on a terminal. */
static const char *on_terminal(int status, const char *command) {
    return shell(status, text_of("env -u NO_COLOR TERM=xterm script -qec '%s' /dev/null", command));
}

TEST(errors_have_colour_only_on_a_terminal_without_no_color) {
    copy_example("bag");
    write_text("bad.json", "{\"ids\": [[-1]]}");
    static const char *const commands[] = {"ingot check missing.yaml",
                                           "ingot run bag.yaml --inputs bad.json"};
    for (int k = 0; k < 2; k++) {
        assert_contains(on_terminal(1, commands[k]), "\033[31merror:");
        assert_null(strstr(on_terminal(1, text_of("NO_COLOR=1 %s", commands[k])), "\033[31m"));
        assert_null(strchr(shell(1, commands[k]), '\033'));
    }
}

TEST(a_long_compilation_shows_progress_only_on_a_terminal) {
    copy_example("bag");
    write_text("slow-cc", "#!/bin/sh\nsleep 2.1; exec cc \"$@\"\n");
    const char *command = "chmod +x slow-cc; ingot build bag.yaml --cc ./slow-cc";
    const char *shown = on_terminal(0, command);
    assert_contains(shown, "linking (");
    assert_string_equal(strrchr(shown, '\r'), "\r\033[K");
    assert_string_equal(shell(0, command), "");
}

TEST(completion_offers_commands_options_and_ops) {
    write_text("complete.sh", ". \"$SOURCE/driver/completion.bash\"\n"
                              "COMP_WORDS=(\"$@\") COMP_CWORD=$(($# - 1))\n"
                              "_ingot ingot \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                              "echo \"${COMPREPLY[*]}\"\n");
    assert_string_equal(shell(0, "bash complete.sh ingot b"), "build bench\n");
    assert_string_equal(shell(0, "bash complete.sh ingot compile --dep"), "--depfile\n");
    assert_string_equal(shell(0, "bash complete.sh ingot compile --cpu neoverse-n"), "neoverse-n1\n");
    assert_string_equal(shell(0, "bash complete.sh ingot ops math.top"), "math.top_k\n");
}
