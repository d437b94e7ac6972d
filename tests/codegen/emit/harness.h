/* Compiles and runs loop IR that a test has built by hand. */
#ifndef INGOT_TESTS_CODEGEN_EMIT_HARNESS_H
#define INGOT_TESTS_CODEGEN_EMIT_HARNESS_H

#include "codegen/object.h"
#include "tests/support/builder.h"
#include "tests/support/files.h"

typedef struct harness {
    ingot_builder *b;
    ingot_block block;
    ingot_program program;
    INGOT_LIST(const void *) buffers;
    int next_machine;
} harness;

harness *start_harness();
/* The variable through which the code sees `memory`. */
ingot_expr *pointer_to(harness *h, const void *memory);
/* Likewise for an index that the compiler cannot know. */
ingot_expr *hidden_index(harness *h, int64_t value);

/* Runs the block on the next of the kinds of machine that this one can stand in for. After the last, it
 * releases the harness and returns false. Every other machine has then been compiled for too.
 *
 *     while (run_on_next_machine(h)) assert_int_equal(...); */
bool run_on_next_machine(harness *h);

/* What `--dump-after stage` would print. */
const char *generated_text(harness *h, const char *triple, const char *cpu, const char *stage);

#endif
