/* Tests written as text: a graph file and JSON inputs go in, and JSON results or a message come out.
 * Strings that these functions return last until the test ends.
 *
 * Results are written {"y": [[1, 2.5], ["NaN"]]}, as bare values or with any of "dtype", "shape" and
 * "values". Outputs that are not named are not compared. Integers and strings must be equal; floats must be
 * within a relative 1e-5 or an absolute 1e-6 (float64: 1e-12 and 1e-14; 16 bits: 1e-2 and 1e-3).
 * `inputs` may be null if the graph has none. In `inputs` and `results`, ' stands for ". */
#ifndef INGOT_TESTS_SUPPORT_GRAPH_H
#define INGOT_TESTS_SUPPORT_GRAPH_H

#include "tests/support/test.h"

#undef expect_value /* one of cmocka's mocking macros */

/* Runs the graph, optimised and at -O0, and compares both with `results`. */
void expect_results(const char *graph, const char *inputs, const char *results);
/* Likewise for one expression: expect_value("x: float32[n], k: int32", "x[k]", "{'x': [1, 2], 'k': 1}", "2").
 * `types` may be null. */
void expect_value(const char *types, const char *expression, const char *inputs, const char *value);
/* The optimised graph gives what the -O0 one does, on one thread and on several. */
void expect_same_as_reference(const char *graph, const char *inputs);

/* Compiling fails with a diagnostic ("test.yaml:LINE:COLUMN: error: ...") that holds `part`. */
void expect_compile_error(const char *graph, const char *part);
/* The graph compiles, and the call fails with a message that holds `part`, optimised and at -O0. */
void expect_call_error(const char *graph, const char *inputs, const char *part);

/* A run that may fail, on inputs in plain JSON. One of the two is set. */
typedef struct run_outcome {
    const char *results, *error;
} run_outcome;
run_outcome try_to_run(const char *graph, const char *json, bool is_reference);

/* The graph {inputs: types, nodes: {y: expression}, outputs: [y]}. */
const char *expression_graph(const char *types, const char *expression);
/* What `ingot run`, `ingot explain`, `ingot check` and `--dump-after PASS` print. */
const char *run_text(const char *graph, const char *inputs);
const char *explain_text(const char *graph);
const char *check_text(const char *graph);
const char *dump_text(const char *graph, const char *pass);

#endif
