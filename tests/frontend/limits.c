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
    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int k = count; k > 0; k--)
        for (const char *c = pattern; *c; c++)
            (void)(*c == '#' || *c == '$' ? fprintf(out, "%d", k - (*c == '$')) : fputc(*c, out));
    fclose(out);
    return until_test_ends(text);
}

static int count_lines_of_longest_function(const char *graph) {
    write_text("g.yaml", graph);
    return (int)strtol(shell(0, "ingot compile g.yaml --dump-after emit 2>&1 | "
                                "awk '/^define/ { n = NR } /^}/ { print NR - n }' | sort -n | tail -1"),
                       nullptr, 10);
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

TEST(long_chains_of_scalars_are_cut_into_functions) {
    static const char *const starts[] = {"n", "size(x)"};
    for (int k = 0; k < 2; k++) {
        const char *graph =
            text_of(X "nodes:\n  y: v1500\n%s  v0: %s\n", repeated("  v#: v$ // 2 + v0\n", 1500), starts[k]);
        expect_results(graph, "{'x': [0, 0, 0, 0, 0]}", "{'y': 9}");
        assert_in_range(count_lines_of_longest_function(graph), 1, 2000);
    }
}

/* The chain reads `sizes[k]`, which only the body checks, and its end is the size of what the loop stacks. */
TEST(long_chains_of_scalars_leave_the_bodies_of_loops) {
    const char *graph = text_of("outputs: [y]\ninputs: {x: 'int32[n]', sizes: 'int64[m]', k: int64}\n"
                                "nodes:\n  y: 'map_fn(lambda e: f(e, sizes, k), x)'\n"
                                "functions:\n  f:\n    args: [e, sizes, k]\n    outputs: fill([v1500], e)\n"
                                "    nodes:\n      v0: zeros([sizes[k]]).shape[0]\n%s",
                                repeated("      v#: v$ // 2 + v0\n", 1500));
    expect_results(graph, "{'x': [7, 8], 'sizes': [9, 2], 'k': 1}", "{'y': [[7, 7, 7], [8, 8, 8]]}");
    expect_results(graph, "{'x': [], 'sizes': [], 'k': 100000000000}", "{'y': []}");
    expect_call_error(graph, "{'x': [7], 'sizes': [2], 'k': 100000000000}", "out of range");
    assert_in_range(count_lines_of_longest_function(graph), 1, 2000);
}

TEST(a_long_chain_of_pads_is_cut_into_kernels) {
    const char *graph = text_of(X "nodes:\n  y: v40\n%s  v0: x\n", repeated("  v#: pad(v$, [[1, 1]])\n", 40));
    expect_same_as_reference(graph, "{'x': [1, 2, 3]}");
    write_text("g.yaml", graph);
    assert_string_equal(shell(0, "ingot compile g.yaml --dump-after inline 2>&1 | grep -c '= map'"), "5\n");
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

TEST(an_op_is_stopped_while_it_runs_away) {
    expect_compile_error(text_of(X "nodes:\n  y: x\n%s", repeated("  v#: unstack(x + #, 60000)\n", 9)),
                         "more than 250000 primitives");
    expect_compile_error(X "nodes:\n  y: unstack(x, 70000)\n", "from 0 to 65536 parts");
    expect_compile_error(X "nodes:\n  y: stack([x] * 70000)\n", "at most 65536 tensors");
    expect_compile_error(X "nodes:\n  y: constant([n] * 70000)\n", "at most 65536 tensors or dims");
    expect_compile_error(X "nodes:\n  y: constant(['a' * 1000000] * 1000)\n", "at most 1048576 items");
}

TEST(too_many_scalar_expressions_are_refused) {
    expect_compile_error(X "  c: complex64[n]\nnodes:\n  y: polyval([1.] * 500000, c)\n",
                         "more than 750000 scalar expressions");
}

/* Interning makes these the same few expressions, so only a count of the repeats can stop them. */
TEST(work_that_repeats_is_refused_too) {
    expect_compile_error(X "  s: string[n]\nnodes:\n  y: ngrams(s, [256] * 400000)\n", "with repeats");
    expect_compile_error(text_of(X "nodes:\n  y: x%s\n", repeated(" + unstack(x, 60000)[0]", 100)),
                         "with repeats");
    expect_compile_error(text_of(X "nodes:\n  y: 0%s\nfunctions:\n  f:\n    outputs: 1\n    nodes:\n%s",
                                 repeated(" + f()", 1000), repeated("      v#: 1\n", 1000)),
                         "more than 4000000 values");
}

/* 1,000 calls that each evaluate `item` 1,000 times would stay within the limit, if it were one value. */
TEST(costly_values_count_as_several) {
    const char *items[] = {"lambda: 1", "v.shape", repeated("v", 200)};
    for (int k = 0; k < 3; k++)
        expect_compile_error(
            text_of(X "nodes:\n  y: 0%s\nfunctions:\n  f: {args: [v, %s], outputs: '[%s][0]'}\n",
                    repeated(" + f(x, x)", 1000), items[2],
                    text_of("1%s", repeated(text_of(", %s", items[k]), 1000))),
            "more than 4000000 values");
}

TEST(an_expression_too_deep_to_walk_is_refused) {
    expect_compile_error(X "  z: float32[m]\nnodes:\n  y: '[n] * 100000 == [m, 7] * 50000'\n",
                         "more than 10000 deep");
}

TEST(a_message_may_list_very_many_names) {
    expect_compile_error(text_of(X
                                 "nodes:\n  y: f(x).unheard_of\nfunctions:\n  f: {args: v, outputs: [%s]}\n",
                                 repeated("v, ", INGOT_MAX_ENTRIES)),
                         "no attribute 'unheard_of'; use v, v, ");
}

TEST(oversized_files_are_refused) {
    expect_compile_error(text_of(X "nodes:\n%s", repeated("  v#: 1\n", INGOT_MAX_ENTRIES + 1)),
                         "at most 100000 entries");
    expect_compile_error(text_of(X "nodes:\n  y: 1%s\n", repeated("+1", INGOT_MAX_TOKENS / 2)),
                         "more than 1000000 tokens");
    write_text("g.yaml", X "weights:\n  y: words.txt\n");
    assert_contains(shell(1, "yes '' | head -n 16777217 >words.txt; ingot check g.yaml"),
                    "more than 16777216 lines");
    assert_contains(shell(1, "truncate -s 257M words.txt; ingot check g.yaml"), "limit of 256 MiB");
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
    assert_in_range(strtol(count, nullptr, 10), 1, 10);
}

/* `small` lies on the stack, and leaves the arm. Only the last of the links checks `k`. */
static const char *with_long_body(const char *call, int links) {
    return text_of("outputs: [y]\ninputs: {x: 'int32[n]', k: int32, go: bool}\nnodes:\n  y: '%s'\n"
                   "functions:\n  f:\n    args: [v0, k]\n    outputs: [end, small]\n    nodes:\n"
                   "      small: cumsum([k, k, 1])\n      end: v%d + v0 + small[2] + v%d[k]\n%s",
                   call, links, links, repeated("      v#: cumsum(v$[::-1]) % 7\n", links));
}

TEST(long_bodies_of_loops_and_branches_are_cut_into_functions) {
    static const char *const calls[] = {"foldl(lambda v, k: f(v, k).end, stack([0, k, 1]), x)",
                                        "concat(cond(go, lambda: [*f(x, k)], lambda: [x, x]), 0)"};
    for (int k = 0; k < 2; k++) {
        const char *graph = with_long_body(calls[k], 200);
        expect_same_as_reference(graph, "{'x': [1, 2, 3], 'k': 2, 'go': true}");
        expect_call_error(graph, "{'x': [1, 2, 3], 'k': 3, 'go': true}", "end: ");
        assert_in_range(count_lines_of_longest_function(with_long_body(calls[k], 600)), 1,
                        count_lines_of_longest_function(graph) * 3 / 2);
    }
    expect_results(with_long_body("cond(go, lambda: f(x, k).small, lambda: x)", 200),
                   "{'x': [1, 2, 3], 'k': 2, 'go': true}", "{'y': [2, 4, 5]}");
}

TEST(ops_of_very_many_operands_keep_their_order) {
    const char *parts = repeated("x + #, ", 1100);
    expect_value("x: int32[n]", text_of("add_n([%s])", parts), "{'x': [0, 1]}", "[605550, 606650]");
    expect_value("x: float32[n]", "add_n([x * 2.0 ** 24] + [x] * 99)", "{'x': [1]}", "[16777216]");
    expect_value("x: float32[n]", "global_norm([x] * 40000)", "{'x': [3, 4]}", "1000");
    expect_value("x: int32[n]", text_of("stack([%s], axis=1)[1]", parts), "{'x': [9, 0]}",
                 text_of("[%.*s]", (int)strlen(repeated("#,", 1100)) - 1, repeated("#,", 1100)));
    expect_value("r: int32[n, ragged]", "concat([r] * 69 + [r + 1], axis=1)[:, -3:]",
                 "{'r': [[1, 2], [], [5]]}", "[[2, 2, 3], [], [5, 5, 6]]");
}

TEST(the_parts_of_a_split_do_not_each_add_up_all_the_sizes) {
    const char *types = "x: int32[n], sizes: int32[40]", *ones = repeated("1, ", 38);
    const char *inputs = text_of("{'x': [%s0, 0, 0], 'sizes': [%s", repeated("#, ", 38), ones);
    const char *ends = "concat([split(x, sizes)[37], split(x, sizes)[38] + 7], 0)";
    expect_value(types, ends, text_of("%s2, 1]}", inputs), "[1, 7, 7]");
    expect_value(types, ends, text_of("%s-1, 0]}", inputs), "[1, 7, 7, 7]");
    expect_call_error(expression_graph(types, ends), text_of("%s-1, -1]}", inputs),
                      "only one size may be -1");
    expect_call_error(expression_graph(types, ends), text_of("%s9, 0]}", inputs), "add up to 47");
    const char *last = dump_text(expression_graph(types, "split(x, sizes)[39]"), "graph");
    assert_contains(last, "map int64[] of ");
}

TEST(sizes_do_not_grow_with_the_ops_before_them) {
    const char *dense = text_of("outputs: [v60]\ninputs:\n  v0: int32[n]\nnodes:\n%s",
                                repeated("  v#: concat([v$[1::2], v0], axis=0)\n", 60));
    expect_results(dense, "{'v0': [1, 2, 3]}", "{'v60': [2, 2, 1, 2, 3]}");
    const char *ragged = text_of("outputs: [v40]\ninputs:\n  v0: int32[n, ragged]\nnodes:\n%s",
                                 repeated("  v#: concat([v$[:, 1::2], v0], axis=1)\n", 40));
    expect_results(ragged, "{'v0': [[1, 2, 3], [], [4]]}", "{'v40': [[2, 2, 1, 2, 3], [], [4]]}");
    const char *dump = dump_text(dense, "graph");
    assert_contains(dump, "map int64[] of ");
}
