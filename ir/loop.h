/* The loop IR: structured statements over flat buffers, with vectors, tails, prefetches and parallel loops
 * stated. Values are the expressions of ir/expr.h, less those that read tensors, SEED, CALL_COUNT and APPLY.
 *
 * A variable is a VAR or a SYMBOL, bound once and seen by the rest of its block. An expression may be
 * evaluated at any point after its variables are bound, and its value reused, but for two things: a READ or
 * CALL runs only where the program would reach it, and LET evaluates its value's top op exactly there. So
 * code that reads what it has written either says LET, or binds the pointer afresh after writing.
 *
 * A vector has up to INGOT_MAX_LANES lanes, and may span several registers. Scalar operands broadcast.
 * Buffers are aligned to their elements alone, and hold no pairs: a pair is read and stored by its parts.
 * The condition of a CASES is a scalar, and so is every CALL. */
#ifndef INGOT_IR_LOOP_H
#define INGOT_IR_LOOP_H

#include "ir/graph.h"
#include "ir/target.h"
#include <stdio.h>

constexpr int INGOT_MAX_LANES = 64;

typedef enum ingot_statement_kind {
    /* var = value. With no `var`, the value is a CALL of a routine that returns nothing. */
    INGOT_LET,
    /* var = a pointer to `bytes` of the function's stack, aligned to 64. */
    INGOT_ALLOCATE,
    /* pointer[offset] = value, lane by lane in order, and only where `condition` holds if there is one. */
    INGOT_STORE,
    /* The same for whole, aligned cache lines and with no condition, but it may go straight to memory. Other
     * threads may not see it until a FENCE. */
    INGOT_STREAM,
    INGOT_FENCE,
    /* Starts to load the cache line at `offset` bytes from `pointer`, which may lie anywhere. */
    INGOT_PREFETCH,
    /* for (var = begin; var < end && condition; var += step) body. `condition` may be null. */
    INGOT_FOR,
    /* if (condition) body else otherwise */
    INGOT_IF,
    /* Runs `value` tasks through ingot_rt_parallel, in about `cycles`. The body is a function of its own,
     * which binds `begin` and `end` to a range of tasks. If a task fails, the entry returns. */
    INGOT_KERNEL,
    /* Leaves the kernel or the entry, once a failure has been recorded. */
    INGOT_RETURN
} ingot_statement_kind;

typedef struct ingot_statement ingot_statement;
typedef INGOT_LIST(ingot_statement *) ingot_block;

/* A value that flows out of a FOR or an IF, as `result`. A FOR's body sees it as `var`, which is `first` and
 * then each step's `next`. An IF gives `next` from its body and `first` from `otherwise`. */
typedef struct ingot_carry {
    ingot_expr *var, *first, *next, *result;
} ingot_carry;

struct ingot_statement {
    ingot_statement_kind kind;
    ingot_expr *var, *value, *condition;
    ingot_expr *pointer, *offset;
    ingot_expr *begin, *end, *cycles;
    int64_t step, bytes;
    const char *name;                /* KERNEL: its function's */
    const ingot_statement *original; /* KERNEL, once legalized: the first of those that share its function */
    INGOT_LIST(ingot_carry) carries;
    ingot_block body, otherwise;
};

/* What `explain` and `bench --profile` say of a kernel. */
typedef struct ingot_kernel_summary {
    const char *name;               /* also its symbol */
    INGOT_LIST(const char *) nodes; /* the graph nodes that it computes */
    ingot_nodes locals;             /* the tensors of which it holds only a few rows at a time */
    bool is_check;
    /* Estimates of its memory traffic and arithmetic: float64 expressions over the inputs' SYMBOLs and loads
     * of their row splits. Null if they depend on computed sizes. */
    ingot_expr *bytes, *flops;
} ingot_kernel_summary;

/* A compiled graph. The descriptor's weights and checks are these lists, in order. */
typedef struct ingot_program {
    ingot_builder *graph;
    ingot_nodes weights;  /* CONSTANT nodes, none of strings */
    ingot_table streamed; /* those that a product prefetches whole */
    ingot_nodes checks;   /* CHECK nodes: `location` and `message` */
    int scratch_slots, local_slots;
    ingot_nodes scratch;               /* the tensors that are stored between kernels */
    const ingot_memory_bounds *bounds; /* Null if a size has no bound */
    INGOT_LIST(ingot_kernel_summary) kernels;
    ingot_expr *parameters[3]; /* an ingot_entry's inputs, outputs and weights, as pointers */
    ingot_block *entries;      /* one for each target */
} ingot_program;

/* The vector 0, 1, ..., lanes - 1. */
ingot_expr *ingot_lane(ingot_builder *b, int lanes);
/* pointer[offset], by elements of `type`. Where `mask`, which may be null, is false, it gives 0. */
ingot_expr *ingot_read(ingot_builder *b, ingot_type type, ingot_expr *pointer, ingot_expr *offset,
                       ingot_expr *mask);
/* Lane k is lane sources[k] of x and y, two vectors of one type and width laid end to end. */
ingot_expr *ingot_shuffle(ingot_builder *b, ingot_expr *x, ingot_expr *y, int lanes, const int64_t *sources);
/* Lanes [first, first + lanes) of x, or x itself if it is a scalar. One lane is a scalar. */
ingot_expr *ingot_take_lanes(ingot_builder *b, ingot_expr *x, int first, int lanes);
/* A vector of bools as a uint64, lane 0 in the lowest bit. */
ingot_expr *ingot_mask_bits(ingot_builder *b, ingot_expr *mask);
/* How many lanes of a vector of bools are true, as an index. */
ingot_expr *ingot_count_lanes(ingot_builder *b, ingot_expr *mask);
/* Whether any lane of a bool is true. */
ingot_expr *ingot_any_lane(ingot_builder *b, ingot_expr *mask);

void ingot_print_block(ingot_builder *b, const ingot_block *block, FILE *out);
/* Fails the session if one entry of a program breaks the rules above. */
void ingot_verify_block(const ingot_program *program, const ingot_block *block);

#endif
