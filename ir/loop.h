/* The loop IR: structured statements over flat buffers, with vectors, tails, prefetches and parallel
 * loops stated. Values are the expressions of ir/expr.h, and every variable is bound once. */
#ifndef INGOT_IR_LOOP_H
#define INGOT_IR_LOOP_H

#include "ir/graph.h"
#include "ir/target.h"

typedef struct ingot_statement ingot_statement;
typedef INGOT_LIST(ingot_statement *) ingot_block;

/* What `explain` says of a kernel. */
typedef struct ingot_kernel_summary {
    const char *name;               /* also its symbol */
    INGOT_LIST(const char *) nodes; /* the graph nodes that it computes */
    bool is_check;
} ingot_kernel_summary;

/* A compiled graph. The descriptor's weights and checks are these lists, in order. */
typedef struct ingot_program {
    ingot_builder *graph;
    ingot_nodes weights; /* CONSTANT nodes, none of strings */
    ingot_nodes checks;  /* CHECK nodes: `location` and `message` */
    int scratch_slots, local_slots;
    INGOT_LIST(ingot_kernel_summary) kernels;
    ingot_block *entries; /* one for each target */
} ingot_program;

#endif
