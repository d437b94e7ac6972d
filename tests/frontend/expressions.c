/* Python's syntax and arithmetic. */
#include "tests/support/files.h"
#include "tests/support/graph.h"

/* What `ingot check` says of an expression, which for a plain value is that value. */
static void expect_constant(const char *expression, const char *description) {
    assert_contains(check_text(text_of("inputs:\n  x: float32[n, 3]\nnodes:\n  y: |-\n    %s\noutputs: [x]\n",
                                       expression)),
                    text_of("  y: %s\n", description));
}

static void expect_mistake(const char *expression, const char *message) {
    expect_compile_error(expression_graph("x: float32[n, 3]", expression), message);
}

TEST(operators_bind_as_in_python) {
    expect_constant("-2 ** 2 + 2 ** 3 ** 2", "the integer 508");
    expect_constant("10 - 2 - 3 * 2 % 4", "the integer 6");
    expect_constant("1 | 6 ^ 3 & 5 << 1 >> 1", "the integer 7");
    expect_constant("2 ** -1", "the float 0.5");
    expect_constant("not 1 == 2 and 3 or 4", "the integer 3");
    expect_constant("1 < 2 <= 2 != 3", "True");
    expect_constant("3 > 2 > 2", "False");
    expect_constant("0 and 1 // 0", "the integer 0");
    expect_constant("None or 0. or 0j or '' or [] or relu and 5", "the integer 5");
}

TEST(constants_divide_as_in_python) {
    expect_constant("-7 // 2", "the integer -4");
    expect_constant("7 % -3", "the integer -2");
    expect_constant("7 // -1", "the integer -7");
    expect_constant("7 / 2", "the float 3.5");
    expect_constant("1 // 0.1", "the float 9");
    expect_constant("-7.5 % 2", "the float 0.5");
    expect_constant("2 ** 100 // 2 ** 98", "the integer 4");
    expect_constant("~5 + True", "the integer -5");
    expect_constant("nan == nan or inf > inf", "False");
    expect_constant("(1 + 2j) * 1j ** 3 / 2 - 1", "the complex number 0-0.5j");
    expect_constant("(-4) ** 0.5 == 2", "False");
    expect_mistake("1 / 0.", "division by zero");
    expect_mistake("0 ** -1", "division by zero");
    expect_mistake("9 ** 9 ** 9", "more than 128 bits");
    expect_mistake("10. ** 400", "too large for a float");
    expect_mistake("1 << -1", "must not be negative");
    expect_mistake("1.5 & 1", "'&' does not apply to the float 1.5 and the integer 1");
    expect_mistake("~True", "'not' negates a condition");
}

TEST(numbers_and_text_have_pythons_spellings) {
    expect_constant("0x1F + 0o17 + 0b11 + 1_000", "the integer 1049");
    expect_constant("2. + .5 + 1E1 + 25e-2", "the float 12.75");
    expect_constant("[math.pi, np.inf, np.newaxis, tf.newaxis] == [3.141592653589793, inf, None, None]",
                    "True");
    expect_constant("-.inf", "the float -inf");
    expect_constant("TRUE and yes and not off", "True");
    expect_constant("'\\x41\\u00e9\\101' + r'\\n' + \"'\" * 2", "the text 'AéA\\n'''");
    expect_mistake("012", "octal");
    expect_mistake("2x", "'2x' is not a number");
    expect_mistake("'\\ud800'", "is not a character");
    expect_mistake("x − 1", "U+2212");
}

TEST(lists_join_repeat_and_slice) {
    expect_constant("([1, 2] + [3] * 2)[-2]", "the integer 3");
    expect_constant("[0, 1, 2, 3, 4][::-2] == [4, 2, 0]", "True");
    expect_constant("(0, 1, 2, 3)[-9:3][1:] == (1, 2)", "True");
    expect_constant("[0, 1, 2][5:0:-1] == [2, 1]", "True");
    expect_constant("[0, *x.shape[1:], *(*[], 4)] == [0, 3, 4]", "True");
    expect_constant("(lambda a, *rest: rest[-1] - a)(*[1, 2], 7)", "the integer 6");
    expect_mistake("[*x]", "'*' spreads a list");
    expect_constant("[1] * -1", "a list of 0 items");
    expect_mistake("[1, 2][2]", "out of range");
    expect_mistake("[1, 2][::0]", "step must not be 0");
    expect_mistake("[1, 2] - [1]", "constant() makes a tensor of a list");
    expect_mistake("3[0]", "cannot be indexed");
}

TEST(a_list_under_a_run_time_index_is_a_tensor) {
    expect_value("k: int32", "[[1, 2], [3, 4]][k, 0] + [10, 20][k]", "{'k': 1}", "23");
}

TEST(attributes_describe_tensors_and_dtypes) {
    expect_constant("x.shape[0] * x.shape[-1]", "the integer 3 * n");
    expect_constant("x.ndim + x.shape.rank + x.get_shape().as_list()[1]", "the integer 7");
    expect_constant("x.dtype == tf.float32 != Double", "True");
    expect_constant("ragged.range([1, 2]).shape[1]", "None");
    expect_constant("half.max + int8.min + uint8.min", "the float 65376");
    expect_constant("tf.complex128.real_dtype", "the dtype float64");
    expect_mistake("x.shap", "did you mean 'shape'?");
    expect_mistake("x.reshape([3])", "call the op");
    expect_mistake("top_k(x).best", "use values or indices");
    expect_mistake("x.shape()", "'shape' is a list of 2 items, which cannot be called");
    expect_mistake("math.epx(x)", "did you mean 'math.exp'?");
    expect_mistake("max(x)", "use reduce_max or maximum");
    expect_mistake("float32(x)", "cast(x, float32)");
}

#define SEVEN_BY_TWO                                                                                         \
    "x: bool[n, m]", "{'x': {'dtype': 'bool', 'shape': [7, 2], 'values': [[true, true], [true, true], "      \
                     "[true, true], [true, true], [true, true], [true, true], [true, true]]}}"

static void expect_of_dims(const char *types, const char *inputs, const char *expression, const char *value) {
    expect_value(types, expression, inputs, value);
}

TEST(dims_follow_pythons_arithmetic) {
    expect_of_dims(SEVEN_BY_TWO,
                   "[-n // m, n // -m, n % -m, -n % m, n // (m - 5), n % (m - 5), n % (9 - m * m)]",
                   "[-4, -4, -1, 1, -3, -2, 2]");
    expect_of_dims(SEVEN_BY_TWO,
                   "[n ** 2, m ** n, m ** 9, n << m, n >> 1, n & m, n | 8, n ^ m, ~n, (n > m) + n]",
                   "[49, 128, 512, 28, 3, 2, 15, 5, -8, 8]");
    expect_of_dims(SEVEN_BY_TWO, "[n / m, m ** -1, (n + m) ** -0.5 * 3, n // -2., -n % 2.5]",
                   "[3.5, 0.5, 1, -4, 0.5]");
    expect_of_dims(
        SEVEN_BY_TWO,
        "[0 < m < n, n < 3 or m > 3, not n, (n > 1) & (m > 2), x.shape == [7, 2], x[0, 0] and n >= 7.]",
        "[true, false, false, false, true, true]");
}

TEST(what_python_would_raise_fails_the_call) {
    const char *types = "x: int32[n]", *inputs = "{'x': [1, 2]}";
    expect_call_error(expression_graph(types, "1 / (n - 2)"), inputs, "y: division by zero");
    expect_call_error(expression_graph(types, "n % (n - 2)"), inputs, "y: division by zero");
    expect_call_error(expression_graph(types, "(n - 2) ** -0.5"), inputs, "y: division by zero");
    expect_call_error(expression_graph(types, "n * 2 ** 62 > 0"), inputs, "beyond the limit of 2^62");
    expect_call_error(expression_graph(types, "n ** 70 > 0"), inputs, "2 ** 70 is beyond");
}

TEST(syntax_errors_say_what_was_expected) {
    expect_mistake("relu(x", "5:11: error: y: expected ',' or ')', but the text ends");
    expect_mistake("x if n else x", "use where() or cond()");
    expect_mistake("sort(axis=0, x)", "5:18: error: y: a positional argument cannot follow");
    expect_mistake("0 < x < 1", "(0 < x) & (x < 5)");
    expect_mistake("n > 1 and 3", "takes only conditions");
    expect_mistake("lambda a, a: a", "two parameters are called 'a'");
}

TEST(a_shape_error_names_the_operands) {
    expect_mistake("concat([x, zeros([2, 4])], 0)", "(given float32[n, 3], float32[2, 4])");
}

TEST(a_stack_is_sized_without_reading_what_its_body_has_yet_to_check) {
    const char *graph =
        expression_graph("x: int32[n, 1], times: int32[m]", "map_fn(lambda row: tile(row, times), x)");
    assert_contains(dump_text(graph, "graph"), "cases(0 < m, ");
    expect_results(graph, "{'x': [[1], [2]], 'times': [2]}", "{'y': [[1, 1], [2, 2]]}");
    expect_call_error(graph, "{'x': [[1], [2]], 'times': []}", "must be 1");
    expect_call_error(
        expression_graph("r: int32[n, ragged], k: int64", "map_fn(lambda e: r[k] + e, range(2))"),
        "{'r': [[1, 2], [3]], 'k': 100000000000}", "out of range");
}
