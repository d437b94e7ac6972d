/* Random well-typed graphs, and the judge that compares their optimised code with -O0's. See README.md. */
#ifndef INGOT_TESTS_GRAPHS_RANDOM_GRAPH_H
#define INGOT_TESTS_GRAPHS_RANDOM_GRAPH_H

#include "frontend/frontend.h"

enum { MAX_VALUES = 64, MAX_SYMBOLS = 64, MAX_EXPRESSION = 512, MAX_OPS = 1024 };

/* Each of a dim's other kinds is the number of its symbol. */
enum { FIXED = -1, RAGGED = -2, FROM_DATA = -3, DERIVED = -4 };

typedef struct dim {
    int kind;
    int64_t size; /* a guess, if it is ragged or from data */
} dim;

typedef enum role { NODE, INPUT, WEIGHT } role;

/* What an input or a weight holds. Ids lie below its `bound`. */
typedef enum contents { ANYTHING, IDS, SORTED_IDS } contents;

/* The value that the graph calls v0, v1, ... */
typedef struct value {
    role role;
    ingot_type dtype;
    int rank;
    dim dims[INGOT_MAX_RANK];
    contents contents;
    dim bound;
    bool is_output;
    char expression[MAX_EXPRESSION];
} value;

/* It holds no pointers, so processes can share it. */
typedef struct random_graph {
    uint64_t seed; /* which also decides the data and the processor */
    int count, symbol_count;
    value values[MAX_VALUES];
    int64_t sizes[MAX_SYMBOLS];
} random_graph;

/* ---- generate.c ---- */

/* Sets called[k] for each op that the graph calls, by its place in ingot_list_ops. */
void generate_graph(random_graph *graph, uint64_t seed, bool *called);

/* ---- text.c ---- */

int64_t size_of(const random_graph *graph, dim d);
/* Whether an output needs each value. */
void find_needed(const random_graph *graph, bool *needed);
bool uses_symbol(const random_graph *graph, int symbol); /* in an input that is needed */
/* The graph file, with only what the outputs need. */
const char *graph_text(ingot_session *session, const random_graph *graph);
/* The data of an input or a weight, which is the same each time. */
ingot_tensor make_tensor(ingot_session *session, const random_graph *graph, int index);
/* Fails the session if the graph is not well typed. */
ingot_graph_file *read_random_graph(ingot_session *session, const random_graph *graph);

/* ---- judge.c ---- */

typedef enum verdict {
    AGREED,
    BOTH_REFUSED,    /* the data fails a check, and both say the same */
    ILL_CONDITIONED, /* they differ, but no more than rounding explains */
    TOO_LARGE,
    FAULTY,
    VERDICT_COUNT
} verdict;

typedef struct judgement {
    const char *step; /* what is running, in case it crashes: a literal */
    char fault[1200];
} judgement;

verdict judge_graph(const random_graph *graph, judgement *out);
const char *cpu_of(const random_graph *graph);

#endif
