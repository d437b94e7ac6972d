/* The state of lowering a plan for one target, and how statements are written. */
#ifndef INGOT_PASSES_LOWER_LOWERING_H
#define INGOT_PASSES_LOWER_LOWERING_H

#include "passes/plan.h"

/* Holds `count` elements of a node, from the one at offset `first` on. */
typedef struct ingot_buffer {
    ingot_expr *pointer, *first, *count;
    const ingot_node *node;
} ingot_buffer;

/* What every target's entry shares. */
typedef struct ingot_ledger {
    ingot_table numbers; /* from weights and checks to their places in the program's lists */
    INGOT_LIST(int64_t) local_bytes;
    int64_t *scratch_bytes, *output_bytes, longest_row; /* the most that a call can ask for */
    bool makes_strings;
} ingot_ledger;

typedef struct ingot_lowering {
    ingot_builder *b;
    const ingot_plan *plan;
    ingot_program *program;
    ingot_ledger *ledger;
    const ingot_target *target;
    bool optimize;
    ingot_block *block;    /* where statements go */
    ingot_block *setup;    /* the region's own block, where they run before the current step */
    ingot_table buffers;   /* by node, and by pointer */
    ingot_table preloaded; /* what this step's setup has read from the entry's arguments */
    ingot_table warmed;    /* from a table to the stage of this kernel that prefetches its rows */
    const ingot_node *stage;
    const ingot_node *bypassed;      /* the stage, if any, whose result here goes straight to memory */
    ingot_expr *width, *known_width; /* a run-time size, or null, and the constant that it equals here */
    ingot_buffer positions;          /* of the updates that a scatter's task has picked as its own */
    int kernel_count, local_slots, pieces_left;
    int64_t stack_bytes; /* of this kernel */
} ingot_lowering;

/* What was read for one step is out of scope in the next, or in a region inside it. */
void ingot_begin_step(ingot_lowering *l);
ingot_statement *ingot_append(ingot_lowering *l, ingot_statement statement);
/* A new variable, in the value's range, bound here. */
ingot_expr *ingot_let(ingot_lowering *l, ingot_expr *value);
/* `value` evaluated once, before the current step. */
ingot_expr *ingot_let_in_setup(ingot_lowering *l, ingot_expr *value);
/* An index that is known to lie in [min, max], evaluated here. */
ingot_expr *ingot_let_within(ingot_lowering *l, ingot_expr *value, int64_t min, int64_t max);
/* Calls a runtime function that takes the worker, here. Returns null if `type` is INGOT_VOID. */
constexpr int INGOT_VOID = -1;
ingot_expr *ingot_run(ingot_lowering *l, const ingot_routine *routine, ingot_type type, int count,
                      ingot_expr *const *operands);
void ingot_return_if(ingot_lowering *l, ingot_expr *condition);

/* Elements of any type, pairs too. `ingot_get` may be evaluated early, and `ingot_get_now` may not. */
ingot_expr *ingot_get(ingot_builder *b, ingot_type type, ingot_expr *pointer, ingot_expr *offset);
ingot_expr *ingot_get_now(ingot_lowering *l, ingot_type type, ingot_expr *pointer, ingot_expr *offset);
void ingot_put(ingot_lowering *l, ingot_expr *pointer, ingot_expr *offset, ingot_expr *value,
               ingot_expr *mask);
void ingot_prefetch(ingot_lowering *l, ingot_expr *pointer, ingot_expr *bytes);
/* A line for each 64 of the `length` bytes from there on. */
void ingot_prefetch_run(ingot_lowering *l, ingot_expr *pointer, ingot_expr *bytes, int64_t length);
/* The same, from `ahead` bytes past the element that `read` takes. */
void ingot_prefetch_read(ingot_lowering *l, const ingot_expr *read, int64_t ahead, int64_t length);

/* An open FOR, IF or KERNEL. It joins its block as it is closed, so after all that was set up for it. */
typedef struct ingot_scope {
    ingot_statement *statement; /* Null if none was needed */
    ingot_block *outer;
    ingot_expr *counter;
} ingot_scope;

/* The values that flow through a scope. Opening and closing it replace each by what stands for it next. */
typedef struct ingot_flow {
    int count;
    ingot_expr **values;
    const int *lanes; /* of each; null if all are scalars */
} ingot_flow;
#define INGOT_NO_FLOW ((ingot_flow){})

ingot_scope ingot_open(ingot_lowering *l, ingot_statement statement);
/* Counts from 0 to `extent`. The second writes no loop for a single step. */
ingot_scope ingot_open_counting(ingot_lowering *l, ingot_expr *extent, ingot_flow flow);
ingot_scope ingot_open_loop(ingot_lowering *l, ingot_expr *extent, ingot_flow flow);
ingot_scope ingot_open_if(ingot_lowering *l, ingot_expr *condition, ingot_flow flow);
void ingot_open_else(ingot_lowering *l, const ingot_scope *scope, ingot_flow flow);
void ingot_close(ingot_lowering *l, const ingot_scope *scope, ingot_flow flow);

#endif
