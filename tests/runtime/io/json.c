/* Tensors to and from JSON. */
#include "tests/support/json.h"
#include "runtime/io/support.h"
#include "tests/runtime/io/echo.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void assert_echo(int32_t dtype, const char *dims, const char *value, const char *shape,
                        const char *values) {
    assert_string_equal(
        echo(type_of(dtype, dims), value),
        with_double_quotes(text_of("'shape': %s, 'values': %s", shape, values ? values : value)));
}

#define assert_refused(dtype, dims, value, message)                                                          \
    assert_contains(echo(type_of(dtype, dims), value), message)

TEST(integers_read_back_to_their_limits) {
    assert_echo(INGOT_INT8, "?", "[-128, 127]", "[2]", nullptr);
    assert_echo(INGOT_UINT16, "?", "[0, 65535]", "[2]", nullptr);
    assert_echo(INGOT_INT64, "?", "[-9223372036854775808, 9223372036854775807]", "[2]", nullptr);
    assert_echo(INGOT_UINT64, "", "18446744073709551615", "[]", nullptr);
    assert_echo(INGOT_UINT32, "?", "[3.0, 1e3, -0]", "[3]", "[3, 1000, 0]");
    assert_echo(INGOT_BOOL, "?", "[true, false, 1, 0]", "[4]", "[true, false, true, false]");
}

TEST(a_number_that_the_dtype_cannot_hold_is_refused_at_its_place) {
    assert_refused(INGOT_INT8, "?", "[1,\n 128]", "in.json:2:4: input 'x': int8 cannot hold 128");
    assert_refused(INGOT_INT8, "", "-129", "cannot hold -129");
    assert_refused(INGOT_UINT64, "", "-1", "cannot hold -1");
    assert_refused(INGOT_UINT64, "", "18446744073709551616", "cannot hold");
    assert_refused(INGOT_INT64, "", "9007199254740993.0", "cannot hold");
    assert_refused(INGOT_INT32, "", "2.5", "cannot hold 2.5");
    assert_refused(INGOT_BOOL, "", "2", "cannot hold 2");
}

TEST(floats_print_with_just_enough_digits) {
    assert_echo(INGOT_FLOAT32, "?", "[0.1, -0.0, 2147483648.0, 3.4028235e+38, 1.0000001, 1e-10]", "[6]",
                nullptr);
    assert_echo(INGOT_FLOAT64, "?", "[0.30000000000000004, 1e+300, 2.0]", "[3]", nullptr);
    assert_echo(INGOT_FLOAT32, "?", "['NaN', 'Infinity', '-Infinity']", "[3]", nullptr);
    assert_echo(INGOT_FLOAT32, "?", "['nan', '-inf', 1e39, 1]", "[4]",
                "['NaN', '-Infinity', 'Infinity', 1.0]");
    assert_echo(INGOT_COMPLEX64, "?", "[[1.5, -2.0], ['NaN', 0.0]]", "[2]", nullptr);
}

TEST(narrow_floats_round_to_nearest_even) {
    assert_echo(INGOT_FLOAT16, "?", "[2049, 2051, 65519, 65520, 2.9e-8, 3e-8]", "[6]",
                "[2048.0, 2052.0, 65504.0, 'Infinity', 0.0, 5.9604645e-08]");
    assert_echo(INGOT_BFLOAT16, "?", "[257, 257.0000001, -1e300]", "[3]", "[256.0, 258.0, '-Infinity']");
    for (int32_t dtype = INGOT_FLOAT16; dtype <= INGOT_BFLOAT16; dtype++)
        for (int bits = 0; bits <= UINT16_MAX; bits++) {
            double value = ingot_widen_float(dtype, (uint16_t)bits);
            if (!isnan(value)) assert_int_equal(ingot_narrow_float(dtype, value), bits);
        }
}

TEST(ragged_and_empty_lists_keep_their_shapes) {
    assert_echo(INGOT_INT32, "?rr2", "[[[[1, 2]], []], [], [[[3, 4], [5, 6]]]]", "[3, null, null, 2]",
                nullptr);
    assert_echo(INGOT_INT32, "?rr", "[[[1], []], [[2, 3], [4]]]", "[2, null, null]", nullptr);
    assert_echo(INGOT_INT32, "?r3", "[[], []]", "[2, null, 3]", nullptr);
    assert_echo(INGOT_INT32, "??", "[]", "[0, 0]", nullptr);
    assert_echo(INGOT_INT32, "??", "{'values': [], 'shape': [0, 5], 'dtype': 'int32'}", "[0, 5]", "[]");
}

TEST(lists_that_do_not_fit_the_type_are_refused) {
    assert_refused(INGOT_INT32, "??", "[[1, 2], [3]]",
                   "dim 1 of int32[?, ?] is not ragged, but has rows of 2 and of 1");
    assert_refused(INGOT_INT32, "??", "[[1], 2]", "expected a list at depth 1 of int32[?, ?], got 2");
    assert_refused(INGOT_INT32, "?", "[[1]]", "expected int32 at depth 1 of int32[?], got a list");
    assert_refused(INGOT_FLOAT32, "?", "[null]", "got null");
    assert_refused(INGOT_FLOAT32, "?", "['1.5']", "got \"1.5\"");
    assert_refused(INGOT_STRING, "?", "[1]", "expected string");
    assert_refused(INGOT_COMPLEX64, "?", "[[1, 2, 3]]", "[real, imaginary], not a list of 3");
    assert_refused(INGOT_INT32, "?", "{'shape': [3], 'values': [1]}",
                   "dim 0 is 3 in the shape, but 1 in the values");
    assert_refused(INGOT_INT32, "?", "{'shape': [1, 1], 'values': [1]}", "the shape has 2 dims");
    assert_refused(INGOT_INT32, "?", "{'dtype': 'int64', 'values': [1]}", "got dtype int64");
    assert_refused(INGOT_INT32, "?", "{'data': [1]}", "got \"data\"");
    assert_refused(INGOT_INT32, "?", "{}", "\"values\" is missing");
    assert_refused(INGOT_INT32, "", "1, 'x': 2", "input 'x' is given twice");
    assert_refused(INGOT_INT32, "", "1, 'y': 2", "the model has no input 'y'; it has x");
}

TEST(deep_nesting_is_refused_at_once) {
    char *brackets = until_test_ends(calloc(1000001, 1));
    assert_refused(INGOT_INT32, "?", memset(brackets, '[', 1000000), "in.json:1:8:");
}

TEST(strings_keep_every_character) {
    assert_echo(INGOT_STRING, "?r", "[['', 'a\\u0000b', '\\'\\\\\\n'], ['今天']]", "[2, null]", nullptr);
    assert_echo(INGOT_STRING, "", "'\\ud83d\\ude00\\u00e9\\\\ud800'", "[]", "'😀é\\\\ud800'");
    assert_refused(INGOT_STRING, "", "'\\ud83d!'", "half of a surrogate pair");
    assert_refused(INGOT_STRING, "", "'\\udc80'", "half of a surrogate pair");
}

TEST(bytes_that_are_not_utf8_print_as_replacement_characters) {
    write_npy("x.npy", "|S4", "(3,)",
              "a\xff"
              "b\xc3"
              "\xe4\xbb"
              "cd"
              "\xed\xa0\x80"
              "e",
              12);
    assert_contains(echo_file(type_of(INGOT_STRING, "?"), nullptr, "x=x.npy"),
                    "[\"a�b�\", \"�cd\", \"���e\"]");
}

static const char *echo_text(const char *text) {
    write_text("saved.JSON", text);
    return echo_file(type_of(INGOT_FLOAT32, "?"), "saved.JSON", nullptr);
}

TEST(a_file_as_people_save_it_reads_the_same_or_names_the_cause) {
    assert_contains(echo_text("\xef\xbb\xbf{\r\n\t\"x\": [1,\r\n 2E0] // note\r\n}\r\n\r\n"), "[1.0, 2.0]");
    assert_contains(echo_text("{\"x\": [1, NaN]}"), "saved.JSON:1:11: JSON needs quotes around \"NaN\"");
    assert_contains(echo_text("{\"x\": [-Infinity]}"), "JSON needs quotes");
    assert_contains(echo_text("\xff\xfe{"), "the file is in UTF-16");
    assert_contains(echo_text("{\"x\": [1, 2"), "not valid JSON: premature EOF");
    assert_contains(echo_text("{\"x\": [1,]}"), ":1:9: JSON allows no comma after the last item");
    assert_contains(echo_text("{\"x\": [1],\n}"), ":1:10: JSON allows no comma");
    assert_contains(echo_text(""), "not valid JSON");
    assert_contains(echo_text("{\"x\": [1]}\n{\"x\": [2]}"), "saved.JSON:2:");
    assert_contains(echo_text("[1, 2]"), "expected an object");
    assert_contains(echo_text("{}"), "input 'x', float32[?], is missing");
}
