/* .npy, .npz and .safetensors. The Python package's tests hold them against NumPy itself. */
#include "tests/runtime/io/echo.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void assert_survives(const char *path, int32_t dtype, const char *dims, const char *value) {
    const ingot_tensor_type *type = type_of(dtype, dims);
    const char *expected = echo(type, value);
    assert_contains(expected, "\"values\": ");
    assert_null(convert(type, "in.json", nullptr, path));
    assert_string_equal(echo_file(type, nullptr, text_of("x=%s", path)), expected);
}

TEST(every_dtype_survives_each_format) {
    static const char *const paths[] = {"t.npy", "t.npz", "t.safetensors"};
    for (int i = 0; i < 3; i++) {
        for (int32_t dtype = INGOT_BOOL; dtype <= INGOT_FLOAT64; dtype++) {
            assert_survives(paths[i], dtype, "??", "[[1, 0, 1], [0, 0, 1]]");
            assert_survives(paths[i], dtype, "", "1");
            assert_survives(paths[i], dtype, "?3", "[]");
        }
        assert_survives(paths[i], INGOT_COMPLEX64, "?", "[[1, 2]]");
    }
    assert_survives("t.npy", INGOT_COMPLEX128, "?", "[[1, 2]]");
    assert_survives("t.npy", INGOT_STRING, "?", "['', 'a\\u0000b', 'é']");
    assert_survives("t.npz", INGOT_STRING, "?r", "[['a', 'bc'], []]");
    assert_survives("t.safetensors", INGOT_INT8, "?rr", "[[[1], []], [[2, 3]]]");
    assert_contains(shell(0, "head -c 300 t.safetensors | tail -c +9"), "\"x.row_splits_1\"");
}

static const char *refusal(const char *path, int32_t dtype, const char *dims, const char *value) {
    write_text(path, "old");
    echo(type_of(dtype, dims), value);
    const char *error = convert(type_of(dtype, dims), "in.json", nullptr, path);
    assert_string_equal(read_text(path), "old");
    return error;
}

TEST(what_a_format_cannot_hold_is_refused_and_the_old_file_stays) {
    assert_contains(refusal("t.npy", INGOT_INT8, "?r", "[[1]]"), "a .npy holds one dense tensor");
    assert_contains(refusal("t.npz", INGOT_STRING, "", "'a\\u0000'"), "ends in a zero byte");
    assert_contains(refusal("t.safetensors", INGOT_STRING, "", "'a'"), "cannot hold 'x', which is string");
    assert_contains(refusal("t.csv", INGOT_INT8, "", "1"), "'.csv' is not the extension of a tensor file");
    ingot_tensor_type reserved = *type_of(INGOT_INT8, "");
    reserved.name = "__metadata__";
    write_text("in.json", "{\"__metadata__\": 1}");
    assert_contains(convert(&reserved, "in.json", nullptr, "t.safetensors"), "reserves the name");
}

static const char *echo_npy(int32_t dtype, const char *dims) {
    return echo_file(type_of(dtype, dims), nullptr, "x=x.npy");
}

TEST(other_byte_orders_layouts_and_encodings_are_converted) {
    write_npy("x.npy", ">i2", "(2,)", "\1\0\0\2", 4);
    assert_contains(echo_npy(INGOT_INT16, "?"), "[256, 2]");
    write_npy("x.npy", ">c8", "()", "\x3f\x80\0\0\x40\0\0\0", 8);
    assert_contains(echo_npy(INGOT_COMPLEX64, ""), "[1.0, 2.0]");
    write_npy("x.npy", "<U2", "(2,)", (uint32_t[]){0x1f600, 'a', 0xe9, 0}, 16);
    assert_contains(echo_npy(INGOT_STRING, "?"), "[\"😀a\", \"é\"]");
    write_npy("x.npy", "|u1", "(2, 3, 2)", "\0\1\2\3\4\5\6\7\10\11\12\13", 12);
    shell(0, "sed -i 's/False/True /' x.npy");
    assert_contains(echo_npy(INGOT_UINT8, "???"), "[[[0, 6], [2, 8], [4, 10]], [[1, 7], [3, 9], [5, 11]]]");
}

TEST(a_bad_npy_names_its_fault) {
    static const char *const cases[][3] = {{"<f4", "(3,)", "x.npy: the file is cut short"},
                                           {"|O", "(1,)", "Python objects"},
                                           {"<M8[s]", "(1,)", "dtype is not supported"},
                                           {"|S0", "(99999999,)", "length is not valid"},
                                           {"<f4", "(4294967296, 4294967296)", "too large"},
                                           {"<f4", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "more than 8 dims"},
                                           {"<f4", "(-1,)", "malformed"}};
    assert_contains(echo_npy(INGOT_FLOAT32, "?"), "x.npy: cannot read it: No such file");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_npy("x.npy", cases[i][0], cases[i][1], "12345678", 8);
        assert_contains(echo_npy(INGOT_FLOAT32, "?"), cases[i][2]);
    }
    write_text("x.npy", "version https://git-lfs.github.com/spec/v1\n");
    assert_contains(echo_npy(INGOT_FLOAT32, "?"), "it is not a .npy file");
}

TEST(a_changed_or_cut_archive_is_refused) {
    const ingot_tensor_type *type = type_of(INGOT_STRING, "");
    assert_survives("t.npz", INGOT_STRING, "", "'payload'");
    shell(0, "head -c -30 t.npz >cut.npz && sed -i s/payload/playoad/ t.npz");
    assert_contains(echo_file(type, "t.npz", nullptr), "t.npz: the archive is damaged");
    assert_contains(echo_file(type, "cut.npz", nullptr), "cut short");
}

TEST(an_archive_may_follow_other_bytes) {
    const ingot_tensor_type *type = type_of(INGOT_INT64, "?");
    assert_survives("old.npz", INGOT_INT64, "?", "[1]");
    assert_survives("new.npz", INGOT_INT64, "?", "[2, 3]");
    shell(0, "(echo ab; cat old.npz new.npz) >t.npz && tail -c +2 new.npz >cut.npz");
    assert_contains(echo_file(type, "t.npz", nullptr), "[2, 3]");
    assert_contains(echo_file(type, "cut.npz", nullptr), "cut short");
}

/* Its CRC is computed on another thread. */
TEST(a_large_member_is_checked_and_is_written_alike_to_a_file_and_a_stream) {
    enum { COUNT = 5 << 20 };
    const ingot_tensor_type *type = type_of(INGOT_UINT8, "?");
    char *elements = memset(malloc(COUNT), 'a', COUNT);
    write_npy("x.npy", "|u1", text_of("(%d,)", COUNT), elements, COUNT);
    free(elements);
    assert_null(convert(type, nullptr, "x=x.npy", "t.npz"));
    FILE *stream = fopen("streamed.npz", "wb");
    assert_int_equal(symlink(text_of("/dev/fd/%d", fileno(stream)), "link.npz"), 0);
    assert_null(convert(type, "t.npz", nullptr, "link.npz"));
    fclose(stream);
    shell(0, "cmp t.npz streamed.npz && printf b | dd of=t.npz bs=1 seek=4000000 conv=notrunc");
    assert_contains(convert(type, "t.npz", nullptr, "y.npy"), "t.npz: the archive is damaged");
    assert_int_equal(symlink("/dev/full", "full.npz"), 0);
    assert_contains(convert(type, nullptr, "x=x.npy", "full.npz"), "No space left");
}

TEST(an_archive_is_written_so_that_its_arrays_are_aligned) {
    assert_survives("t.npz", INGOT_STRING, "", "'payload'");
    assert_int_equal(strtol(shell(0, "grep -abo payload t.npz"), nullptr, 10) % 64, 0);
}

TEST(a_ragged_input_needs_its_parts_and_takes_int32_splits) {
    const ingot_tensor_type *type = type_of(INGOT_INT8, "?r");
    assert_survives("dense.npz", INGOT_INT8, "?", "[1]");
    assert_contains(echo_file(type, "dense.npz", nullptr), "it needs an entry 'x.values'; the file has 'x'");
    assert_survives("t.npz", INGOT_INT8, "?r", "[[1, 2, 3]]");
    write_npy("splits.npy", "<i4", "(3,)", (int32_t[]){0, 1, 3}, 12);
    assert_contains(echo_file(type, "t.npz", "x.row_splits=splits.npy"), "[[1], [2, 3]]");
    write_npy("splits.npy", "<i8", "(0,)", "", 0);
    assert_contains(echo_file(type, "t.npz", "x.row_splits=splits.npy"), "must be an int64 or int32 vector");
    assert_contains(echo_file(type, "t.npz", "y=splits.npy"), "--input y=splits.npy names none");
    assert_contains(echo_file(type, "splits.npy", nullptr), "give it as --input NAME=splits.npy");
}

TEST(entries_are_listed_by_name_and_one_of_an_unknown_dtype_spoils_no_other) {
    const char *header = "{\"__metadata__\": {\"format\": \"pt\"}, "
                         "\"b\": {\"dtype\": \"F8_E4M3\", \"shape\": [1], \"data_offsets\": [0, 1]}, "
                         "\"\\u0061\": {\"dtype\": \"I16\", \"shape\": [1], \"data_offsets\": [1, 3]}}";
    char file[8 + 200 + 4] = {(char)200};
    snprintf(file + 8, sizeof file - 8, "%-200s\7\1\1", header);
    write_bytes("w.safetensors", file, sizeof file - 1);
    ingot_io io = {};
    ingot_tensor tensor;
    ingot_tensor_file *entries = ingot_open_tensor_file(&io, "w.safetensors");
    assert_int_equal(ingot_entry_count(entries), 2);
    assert_int_equal(ingot_find_entry(entries, "c"), -1);
    assert_false(ingot_read_entry(&io, entries, ingot_find_entry(entries, "b"), &tensor));
    assert_string_equal(io.error, "w.safetensors: b: the array's dtype is not supported");
    assert_true(ingot_read_entry(&io, entries, ingot_find_entry(entries, "a"), &tensor));
    assert_int_equal(*(int16_t *)tensor.data, 257);
    assert_false(ingot_read_external_entry(&io, entries, 0, &tensor));
    assert_contains(io.error, "not aligned");
    ingot_io_release(&io);
}
