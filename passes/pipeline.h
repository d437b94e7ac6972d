/* The passes, in order: a tensor graph goes in, and a loop program for each target comes out. */
#ifndef INGOT_PASSES_PIPELINE_H
#define INGOT_PASSES_PIPELINE_H

#include "ir/loop.h"
#include <stdio.h>

/* Compiles `graph`, which has no inputs, for this machine and runs it. Sets data[k] to the elements of
 * output k, in memory that lasts as long as the session, or fails the session with the call's error. */
typedef void ingot_evaluator(ingot_builder *graph, const void **data);

typedef struct ingot_pipeline {
    bool optimize;               /* false gives the unfused scalar reference */
    const ingot_target *targets; /* the widest last; it decides how weights are packed */
    int target_count;
    ingot_evaluator *evaluate; /* Null folds nothing, as when compiling for the evaluator itself */
    const char *dump_after;    /* a pass's name, "all", or null */
    FILE *dump;
} ingot_pipeline;

/* Rewrites the graph in place. */
ingot_program *ingot_run_passes(ingot_builder *graph, const ingot_pipeline *pipeline);

/* The name of pass number `index`, or null after the last. */
const char *ingot_pass_name(int index);

/* Prints the kernels, the nodes fused into each, and the scratch memory. */
void ingot_explain(const ingot_program *program, FILE *out);

#endif
