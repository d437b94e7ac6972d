/* Objects, libraries and executables, linked and run as users do. */
#include "tests/support/examples.h"
#include <string.h>

TEST(a_c_program_links_the_object_and_the_runtime_alone) {
    copy_example("bag");
    shell(0, "ingot compile bag.yaml && cc -std=c99 " STRICT " main.c bag.o " RUNTIME);
    assert_string_equal(shell(0, "./a.out"), BAG_SUMS);
}

TEST(a_library_holds_the_runtime) {
    copy_example("bag");
    assert_string_equal(shell(0, "ingot compile bag.yaml -o bag.a && cc main.c bag.a -lm && ./a.out"),
                        BAG_SUMS);
    assert_string_equal(shell(0, "ingot compile bag.yaml -o bag.so && cc main.c ./bag.so && ./a.out"),
                        BAG_SUMS);
}

TEST(a_built_executable_is_static_and_takes_the_data_options) {
    copy_example("bag");
    shell(0, "ingot build bag.yaml && rm table.npy");
    assert_contains(shell(1, "ldd bag"), "not a dynamic executable");
    assert_results(shell(0, "./bag --inputs ids.json --threads 2"), BAG_RESULTS);
    assert_contains(shell(1, "echo '{\"ids\": [[10]]}' | ./bag --inputs -"), "bag.yaml:7:9: error: rows: ");
    assert_contains(shell(2, "./bag --fast"), "--fast");
}

TEST(tools_run_even_under_a_parent_that_ignores_its_children) {
    copy_example("bag");
    shell(0, "env --ignore-signal=CHLD ingot compile bag.yaml -o bag.a");
    assert_true(file_exists("bag.a"));
}

/* The two have the same node names, so their kernels do too. */
static void write_two_models() {
    write_text("twice.yaml", "inputs:\n  x: float32[n]\nnodes:\n  y: x * [2.0]\noutputs: [y]\n");
    write_text("thrice.yaml", "inputs:\n  x: float32[n]\nnodes:\n  y: x * [3.0]\noutputs: [y]\n");
}

TEST(two_models_share_a_cpp_program_and_a_context) {
    write_two_models();
    write_text("main.cpp", "#include \"twice.h\"\n#include \"thrice.h\"\n#include <cstdio>\n"
                           "int main() {\n"
                           "    ingot_context *c;\n"
                           "    float x = 7;\n"
                           "    twice_inputs a{&x, 1};\n"
                           "    thrice_inputs b{&x, 1};\n"
                           "    twice_outputs p{};\n"
                           "    thrice_outputs q{};\n"
                           "    if (ingot_context_create(nullptr, &c) || twice_run(c, &a, &p)) return 1;\n"
                           "    float first = *p.y;\n"
                           "    if (thrice_run(c, &b, &q)) return 1;\n"
                           "    std::printf(\"%g %g\", first, *q.y);\n"
                           "}\n");
    shell(0, "for m in twice thrice; do for x in o a; do ingot compile $m.yaml -o $m.$x || exit; done; done");
    shell(0, "c++ -std=c++11 " STRICT " -c main.cpp");
    assert_string_equal(shell(0, "c++ main.o twice.o thrice.o " RUNTIME " && ./a.out"), "14 21");
    assert_string_equal(shell(0, "c++ main.o twice.a thrice.a && ./a.out"), "14 21");
}

TEST(two_shared_libraries_keep_apart_even_with_one_name) {
    write_two_models();
    write_text("main.c", "#include \"twice.h\"\n#include <dlfcn.h>\n#include <stdio.h>\n"
                         "#define FIND(name) ((__typeof__(&name))dlsym(library, #name))\n"
                         "int main(int argc, char **argv) {\n"
                         "    for (int k = 1; k < argc; k++) {\n"
                         "        void *library = dlopen(argv[k], RTLD_NOW | RTLD_GLOBAL);\n"
                         "        const ingot_model **model = dlsym(library, \"ingot_library_model\");\n"
                         "        ingot_tensor x = {(float[]){7}, INGOT_FLOAT32, 1, 0, {1}}, y = {0};\n"
                         "        ingot_context *c;\n"
                         "        if (FIND(ingot_context_create)(NULL, &c)) return 1;\n"
                         "        if (FIND(ingot_call)(c, *model, &x, &y)) return 1;\n"
                         "        printf(\"%g \", *(float *)y.data);\n"
                         "    }\n"
                         "}\n");
    shell(0, "for m in twice thrice; do ingot compile $m.yaml -o $m.so --name same || exit; done");
    assert_string_equal(shell(0, "cc main.c && ./a.out ./twice.so ./thrice.so"), "14 21 ");
}

TEST(every_exported_symbol_has_the_models_or_the_runtimes_prefix) {
    copy_example("sentence");
    shell(0, "for x in o a so; do ingot compile sentence.yaml -o s.$x || exit; done");
    assert_string_equal(shell(0, "nm -gj --defined-only s.o"), "sentence_model\n");
    assert_string_equal(shell(0, "nm -gj --defined-only s.a | grep -v '^ingot_'"), "sentence_model\n");
    assert_string_equal(shell(0, "nm -Dj --defined-only s.so | grep -v '^ingot_'"), "sentence_model\n");
    assert_contains(shell(1, "ingot compile sentence.yaml --name ingot_context"), "the runtime's prefix");
}

TEST(an_external_weight_is_read_when_the_program_runs) {
    copy_example("bag");
    shell(0, "sed -i 's/table.npy/{file: table.npy, external: true}/' bag.yaml && ingot build bag.yaml");
    assert_results(shell(0, "./bag --inputs ids.json"), BAG_RESULTS);
    assert_results(shell(0, "mkdir away && cd away && ingot run ../bag.yaml --inputs ../ids.json"),
                   BAG_RESULTS);
    float zeros[10][3] = {{}};
    write_npy("away/table.npy", "<f4", "(10, 3)", zeros, sizeof zeros);
    assert_results(shell(0, "./bag --inputs ids.json --weights away"),
                   "{'pooled': [[0, 0, 0], [0, 0, 0], [0, 0, 0]]}");
    write_npy("table.npy", "<f4", "(3, 10)", zeros, sizeof zeros);
    assert_contains(shell(1, "./bag --inputs ids.json"), "compiled for float32[10, 3], not float32[3, 10]");
}

TEST(a_table_of_3_gb_is_refused_unless_it_is_external) {
    copy_example("bag");
    /* A file with a hole, and one row at its end. */
    write_npy("table.npy", "<f4", "(268435456, 3)", "", 0);
    write_bytes("row", (float[]){1, 2, 3}, 3 * sizeof(float));
    shell(0, "truncate -s +$((268435455 * 12)) table.npy && cat row >>table.npy");
    assert_contains(shell(1, "ingot compile bag.yaml"), "`external: true`");
    shell(0, "sed -i 's/table.npy/{file: table.npy, external: true}/' bag.yaml && ingot build bag.yaml");
    assert_results(shell(0, "echo '{\"ids\": [[0, 268435455]]}' | ./bag --inputs -"),
                   "{'pooled': [[1, 2, 3]]}");
}
