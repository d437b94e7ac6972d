/* Reading any bytes as a graph file, or as one expression, must give a graph or a located message, and never
 * a crash or a leak. Each function is a libFuzzer target; see scripts/fuzz-graphs. */
#ifndef INGOT_TESTS_FUZZ_GRAPH_FILES_H
#define INGOT_TESTS_FUZZ_GRAPH_FILES_H

#include <stddef.h>
#include <stdint.h>

int fuzz_graph(const uint8_t *bytes, size_t size);
/* The expression may use inputs of many types: a, b, c, i, k, m, r, s, w, x, y and z, with dims n and d. */
int fuzz_expression(const uint8_t *bytes, size_t size);

/* What fuzz_graph does. Returns whether the graph was valid. */
bool try_graph_file(const void *bytes, size_t size);

#endif
