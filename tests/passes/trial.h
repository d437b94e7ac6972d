/* Runs graphs on random inputs of any size, in memory that faults just past its end.
 *
 * A `sizes` text gives each named dim its size: "batch=3 width=17". An integer input's values lie in [0,
 * 100), or below the number given for its name. Ragged rows hold from 0 to 9 items, or to the number given
 * for `ragged`. Floats lie in [-1, 1], and strings are short words. */
#ifndef INGOT_TESTS_PASSES_TRIAL_H
#define INGOT_TESTS_PASSES_TRIAL_H

#include "driver/compile.h"
#include "tests/support/files.h"
#include "tests/support/graph.h"

/* The graph with random float32 weights, written in the test's directory: "w=64x10 bias=10". */
const char *with_weights(const char *weights, const char *graph);

/* The optimised graph gives what the -O0 one does, and the same bits on one, two and three threads. Each name
 * in `grid` has a list of sizes, and every combination runs: "batch=0,1,100 width=3,17". */
void expect_like_reference(const char *graph, const char *grid);
void expect_like_reference_with(const ingot_settings *settings, const char *graph, const char *grid);
/* The same for the graph of one expression. */
void expect_formula(const char *types, const char *expression, const char *grid);

/* As `ingot explain` counts them, checks aside. */
int count_kernels(const char *graph);
/* The most that one call on one thread takes from the allocator, beyond what a context starts with and what
 * the outputs take. */
size_t measure_scratch(const char *graph, const char *sizes);

/* ---- The steps of those. Results last as long as the session. ---- */

const ingot_model *load_graph(ingot_session *session, const char *graph, const ingot_settings *settings);
ingot_tensor *random_inputs(ingot_session *session, const ingot_model *model, const char *sizes);
/* Expects success. If `like` is not null, the outputs go to buffers that are just as large as those. */
ingot_tensor *call_model(ingot_session *session, ingot_context *context, const ingot_model *model,
                         const ingot_tensor *inputs, const ingot_tensor *like);
/* `what` describes the call, in case they differ by more than rounding. */
void expect_close(const ingot_model *model, const ingot_tensor *actual, const ingot_tensor *expected,
                  const char *what);

#endif
