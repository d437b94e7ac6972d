/* Graphs that are large but fair load, and those past a limit are refused. */
#include "frontend/limits.h"
#include "tests/support/files.h"
#include "tests/support/graph.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X "outputs: [y]\ninputs:\n  x: float32[n]\n"

/* `pattern` for each k from `count` down to 1, with k in place of `#` and k - 1 in place of `$`. */
static const char *repeated(const char *pattern, int count) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int k = count; k > 0; k--)
        for (const char *c = pattern; *c; c++)
            (void)(*c == '#' || *c == '$' ? fprintf(out, "%d", k - (*c == '$')) : fputc(*c, out));
    fclose(out);
    return until_test_ends(text);
}

TEST(a_long_chain_needs_no_deep_stack) {
    write_text("g.yaml", text_of(X "nodes:\n  y: v10000\n%s  v0: x%s\n", repeated("  v#: relu(v$)\n", 10000),
                                 repeated(" + x", 10000)));
    assert_contains(shell(0, "ulimit -s 1024; ingot check g.yaml | tail -1"), "v0: float32[n]");
}

TEST(nested_divisions_of_a_dim_do_not_explode) {
    assert_contains(
        check_text(text_of(X "nodes:\n  y: x\n%s  d0: n\n", repeated("  d#: d$ // 2 + d$ % 7\n", 50))),
        "d50: the integer");
}

TEST(deep_nesting_is_refused) {
    expect_compile_error(text_of(X "nodes:\n  y: %sx\n", repeated("-(", 5000)), "nested more than 200 deep");
    expect_compile_error(text_of(X "nodes:\n  y: x%s\n", repeated("[:]", 5000)), "nested more than 200 deep");
    expect_compile_error(text_of(X "nodes:\n  y: '%sx'\n", repeated("lambda: ", 5000)),
                         "nested more than 200 deep");
    expect_compile_error(text_of(X "nodes:\n  y: %s\n", repeated("[", 5000)), "nested more than 64 deep");
    expect_compile_error(text_of(X "nodes:\n  y: v300\n%s  v0: 1\n", repeated("  v#: [v$]\n", 300)),
                         "nested more than 200 deep");
}

/* A graph whose function f0 gives v, and whose others give `body`. */
static const char *with_functions(const char *body, int count) {
    return text_of(X "nodes:\n  y: f%d(1)\nfunctions:\n%s  f0: {args: v, outputs: v}\n", count,
                   repeated(text_of("  f#: {args: v, outputs: '%s'}\n", body), count));
}

TEST(runaway_inlining_is_refused) {
    expect_compile_error(with_functions("f$(v)", 70), "nested more than 64 deep");
    expect_compile_error(with_functions(text_of("%sf$(v)", repeated("-", 100)), 20),
                         "nested more than 1000 deep");
    expect_compile_error(with_functions("f$(f$(v))", 40), "more than 100000 calls");
    expect_compile_error(with_functions("f$(f$(([v] * 10000)[0]))", 40), "more than 4000000 values");
}

TEST(runaway_values_are_refused) {
    expect_compile_error(text_of(X "nodes:\n  y: v60\n%s  v0: 1\n", repeated("  v#: [v$, v$]\n", 60)),
                         "at most 1048576 items");
    expect_compile_error(X "nodes:\n  y: 2 ** 99 * 'text'\n", "at most 1048576 items");
    const char *aliases = "&a0 [1]";
    for (int k = 1; k < 40; k++)
        aliases = text_of("%s, &a%d [*a%d, *a%d]", aliases, k, k - 1, k - 1);
    expect_compile_error(text_of(X "nodes:\n  y: [%s]\n", aliases), "with its aliases expanded");
}

TEST(oversized_files_are_refused) {
    expect_compile_error(text_of(X "nodes:\n%s", repeated("  v#: 1\n", INGOT_MAX_ENTRIES + 1)),
                         "at most 100000 entries");
    expect_compile_error(text_of(X "nodes:\n  y: 1%s\n", repeated("+1", INGOT_MAX_TOKENS / 2)),
                         "more than 1000000 tokens");
    assert_contains(shell(1, "truncate -s 17M g.yaml; ingot check g.yaml"), "limit of 16 MiB");
    assert_contains(shell(1, "yes | ingot check /dev/stdin"), "limit of 16 MiB");
}

/* Each link is a kernel, and all but those at the ends are twins. The entry is long enough to be cut, and
 * `late` is read in its last part. */
TEST(a_long_chain_of_kernels_shares_their_code_and_runs) {
    const char *graph =
        text_of("outputs: [y]\ninputs:\n  x: int32[n]\nnodes:\n  late: cumsum(x)\n  v0: late - x\n%s"
                "  y: v300 + reverse(late, [0])\n",
                repeated("  v#: cumsum(v$[::-1]) % 7\n", 300));
    expect_same_as_reference(graph, "{'x': [1, 2, 3]}");
    int v[] = {0, 1, 3};
    for (int k = 0; k < 300; k++)
        memcpy(v, (int[]){v[2] % 7, (v[2] + v[1]) % 7, (v[2] + v[1] + v[0]) % 7}, sizeof v);
    expect_results(graph, "{'x': [1, 2, 3]}", text_of("{'y': [%d, %d, %d]}", v[0] + 6, v[1] + 3, v[2] + 1));
    write_text("g.yaml", graph);
    const char *count = shell(0, "ingot compile g.yaml --dump-after emit 2>&1 | grep -c '^define.*_kernel'");
    assert_in_range(strtol(count, NULL, 10), 1, 10);
}
