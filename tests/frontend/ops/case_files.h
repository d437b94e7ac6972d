/* Reads the .cases files, whose format README.md gives, and writes their cases as graphs. */
#ifndef INGOT_TESTS_FRONTEND_OPS_CASE_FILES_H
#define INGOT_TESTS_FRONTEND_OPS_CASE_FILES_H

enum { MAX_CASE_RESULTS = 16 };

typedef struct case_input {
    const char *name, *type, *json;
    const struct case_input *previous;
} case_input;

typedef struct op_case {
    const char *place;        /* "FILE:LINE" */
    const case_input *inputs; /* the last of those above it */
    const char *expression;
    const char *error; /* Null if the case has results */
    int result_count;
    const char *results[MAX_CASE_RESULTS]; /* each as a tensor in a data file */
} op_case;

typedef struct op_cases {
    op_case *items;
    int count;
} op_cases;

/* The cases of the files whose name, less ".cases", matches a shell pattern. They last until the test ends.
 */
op_cases read_cases(const char *pattern);
/* The first few cases, which can share a graph. */
op_cases first_batch(op_cases cases);
op_cases cases_after(op_cases cases, int count);

const char *graph_of(op_cases batch);
const char *inputs_of(op_cases batch);
const char *results_of(op_cases batch);

#endif
