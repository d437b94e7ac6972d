/* Weights from files. */
#include "tests/support/files.h"
#include "tests/support/graph.h"

static void write_table(const char *path) {
    write_npy(path, "<i4", "(2,)", (int32_t[]){5, 7}, 2 * sizeof(int32_t));
}

/* Entries w = [1], layer0 = [2] and layer1 = [3]. */
static void write_entries(const char *path) {
    write_text("entries.yaml", "nodes: {w: [1], layer0: [2], layer1: [3]}\noutputs: [w, layer0, layer1]");
    shell(0, text_of("ingot run entries.yaml --outputs %s", path));
}

TEST(a_weight_lies_beside_its_graph) {
    shell(0, "mkdir models");
    write_table("models/t.npy");
    write_text("models/g.yaml", "weights: {a: t.npy, b: {file: ../models/t.npy}}\noutputs: [a]");
    assert_string_equal(shell(0, "ingot check models/g.yaml"), "weights:\n  a: int32[2]\n  b: int32[2]\n");
}

TEST(an_entry_is_found_by_name_key_or_number) {
    for (int k = 0; k < 2; k++) {
        const char *path = k ? "m.npz" : "m.safetensors";
        write_entries(path);
        expect_results(
            text_of("weights:\n  w: %s\n  one: {file: %s, key: layer1}\n  all: {file: %s, key: 'layer{}'}\n"
                    "nodes:\n  y: concat([w, one] + all[::-1], 0)\noutputs: [y]",
                    path, path, path),
            nullptr, "{'y': [1, 3, 3, 2]}");
    }
    expect_compile_error("weights: {w: {file: m.npz, key: layr0}}\noutputs: [w]",
                         "1:33: error: w: m.npz has no entry 'layr0'; did you mean 'layer0'?");
    expect_compile_error("weights: {bias: m.npz}\noutputs: [bias]", "'key' may be ");
    expect_compile_error("weights: {w: {file: m.npz, key: 'part{}'}}\noutputs: [w]", "no entry 'part0'");
}

TEST(an_external_weight_stays_in_its_file) {
    write_table("t.npy");
    write_entries("m.safetensors");
    expect_results("weights:\n  t: {file: t.npy, external: true}\n  l: {file: m.safetensors, key: 'layer{}', "
                   "external: yes}\n"
                   "nodes:\n  y: t * l[1]\noutputs: [y]",
                   nullptr, "{'y': [15, 21]}");
    expect_compile_error("weights: {t: {file: t.npy, external: 2}}\noutputs: [t]", "true or false");
    expect_compile_error("weights: {t: {file: t.npy, key: t}}\noutputs: [t]", "takes no 'key'");
    expect_compile_error("weights: {t: {key: t}}\noutputs: [t]", "needs 'file'");
    expect_compile_error("weights: {t: lost.npy}\noutputs: [t]", "1:14: error: t: lost.npy");
}

TEST(a_vocabulary_reads_the_same_however_it_was_saved) {
    static const char *const texts[] = {"a\n\n é\n", "\uFEFFa\r\n\r\n é\r\n", "a\r\r é"};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        write_text("v.txt", texts[k]);
        expect_results("weights: {v: v.txt}\noutputs: [v]", nullptr, "{'v': ['a', '', ' é']}");
    }
}

TEST(a_vocabulary_in_another_encoding_is_refused) {
    write_text("v.txt", "a\ncaf\xE9\n");
    expect_compile_error("weights: {v: v.txt}\noutputs: [v]", "line 2 of v.txt is not UTF-8");
    write_bytes("v.txt", "a\0\n\0", 4);
    expect_compile_error("weights: {v: v.txt}\noutputs: [v]", "line 1 of v.txt is not UTF-8");
}
