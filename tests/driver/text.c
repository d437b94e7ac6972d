/* Ragged strings through each of a compiled model's interfaces, with bytes that are not UTF-8 and with row
 * splits that are malformed. */
#include "tests/support/examples.h"

static void write_model() {
    write_text("echo.yaml", "inputs:\n  words: string[rows, ragged]\n"
                            "nodes:\n  loud: upper(words) + '!'\n  sizes: length(words)\n"
                            "outputs: [words, loud, sizes]\n");
}

#define DATA " --input words.values=values.npy --input words.row_splits=splits.npy"

static void write_data(const int64_t splits[3]) {
    write_npy("values.npy", "|S3", "(3,)",
              "a\xff\0"
              "\0\xc3z"
              "\xc3\xa9\0",
              9);
    write_npy("splits.npy", "<i8", "(3,)", splits, 3 * sizeof *splits);
}

TEST(any_bytes_pass_through_files_and_leave_json_valid) {
    static const char *const replaced =
        "{'loud': [['A\\ufffd!'], ['\\u0000\\ufffdZ!', '\\u00e9!']], 'sizes': [[2], [3, 2]]}";
    write_model();
    write_data((int64_t[]){0, 1, 3});
    shell(0, "ingot build echo.yaml && ./echo" DATA " --outputs first.npz");
    assert_results(shell(0, "./echo" DATA " | iconv -f UTF-8 -t UTF-8"), replaced);
    /* The sizes show that the archive holds the bytes themselves, and not their replacements. */
    assert_results(shell(0, "ingot run echo.yaml --inputs first.npz"), replaced);
    assert_contains(shell(1, "printf '{\"words\": [[\"a\\377\"]]}' | ./echo --inputs -"), "invalid bytes");
}

TEST(malformed_row_splits_in_files_are_named_and_leave_no_output) {
    static const struct {
        int64_t splits[3];
        const char *message;
    } faults[] = {{{1, 1, 3}, "start at 1"},
                  {{0, -1, 3}, "decrease from 0 to -1"},
                  {{0, INT64_MAX, 3}, "decrease from 9223372036854775807 to 3"},
                  {{0, 1, 2}, "end at 2, but there are 3"},
                  {{0, 1, INT64_MAX}, "end at 9223372036854775807, but there are 3"}};
    write_model();
    shell(0, "ingot build echo.yaml");
    for (size_t k = 0; k < sizeof faults / sizeof *faults; k++) {
        write_data(faults[k].splits);
        assert_contains(shell(1, "./echo" DATA " --outputs out.npz"), faults[k].message);
        assert_false(file_exists("out.npz"));
    }
    assert_contains(shell(1, "ingot run echo.yaml" DATA), "input 'words'");
}

TEST(a_c_caller_gets_its_bytes_back_and_bad_layouts_are_refused) {
    write_model();
    write_text(
        "main.c",
        "#include \"echo.h\"\n#include <stdio.h>\n"
        "static ingot_context *context;\n"
        "static void call(ingot_string last, int64_t end) {\n"
        "    ingot_string words[] = {{\"a\\xff\", 2}, {NULL, 0}, last};\n"
        "    int64_t splits[] = {0, 1, end};\n"
        "    echo_inputs in = {.words = words, .rows = 2, .words_count = 3, .words_row_splits = splits};\n"
        "    echo_outputs out = {0};\n"
        "    if (echo_run(context, &in, &out) == INGOT_BAD_ARGUMENT) {\n"
        "        puts(ingot_error_message(context));\n"
        "        return;\n"
        "    }\n"
        "    for (int k = 0; k < 3; k++)\n"
        "        for (int64_t at = 0; at < out.loud[k].length; at++)\n"
        "            printf(\"%02x\", (unsigned char)out.loud[k].bytes[at]);\n"
        "}\n"
        "int main(void) {\n"
        "    if (ingot_context_create(NULL, &context)) return 1;\n"
        "    call((ingot_string){\"z\", 1}, 4);\n"
        "    call((ingot_string){\"z\", -1}, 3);\n"
        "    call((ingot_string){NULL, 1}, 3);\n"
        "    call((ingot_string){\"\\0\\xc3z\", 3}, 3);\n"
        "}\n");
    const char *printed = shell(0, "ingot compile echo.yaml -o echo.a && cc main.c echo.a -lm && ./a.out");
    assert_contains(printed, "end at 4, but there are 3 items\n");
    assert_contains(printed, "string 2 has length -1\n");
    assert_contains(printed, "string 2 has length 1 and no bytes\n41ff212100c35a21");
}
