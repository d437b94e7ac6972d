/* A graph file, cut at every length and changed at every byte. */
#include "tests/fuzz/graph_files.h"
#include "tests/support/test.h"
#include <string.h>

TEST(damaged_graph_files_never_crash) {
    char graph[] = "params: {w: 2}\n"
                   "dims: {n: 1..9}\n"
                   "inputs:\n"
                   "  x: float32[n, w]\n"
                   "functions:\n"
                   "  f: {args: [v, k=1], nodes: {y: &e v * k}, outputs: [y]}\n"
                   "checks: [n < 5]\n"
                   "nodes:\n"
                   "  a, b: top_k(f(x)[::-1] ** -.5)\n"
                   "  c: {op: constant, value: [é, 'a', \"\\n\"]}\n"
                   "  d: 'scan(lambda s, r: s + r, x).shape[0] // n'\n"
                   "outputs: [a, c, d]\n";
    size_t size = strlen(graph);
    assert_true(try_graph_file(graph, size));
    for (size_t at = 0; at < size; at++) {
        if (at + 1 < size) try_graph_file(graph, at);
        char kept = graph[at];
        for (const char *change = "0[*'\xff"; *change; change++) {
            graph[at] = *change;
            try_graph_file(graph, size);
        }
        graph[at] = kept;
    }
}
