/* Which kernel computes each node, in what order the kernels run, and where each node is kept. */
#ifndef INGOT_PASSES_PLAN_H
#define INGOT_PASSES_PLAN_H

#include "passes/usage.h"

/* Stages that run together. Each task takes a few rows of their `shared` leading axes through all of them. */
typedef struct ingot_kernel {
    ingot_nodes stages; /* in order; the kernel runs at the place of the last */
    ingot_node *guard;  /* a check that each task makes on its own rows or updates first, or null */
    int shared;
    int cost; /* in simple operations, of a step of each stage */
    bool has_contraction;
} ingot_kernel;

typedef enum ingot_storage {
    INGOT_ELSEWHERE, /* an input, a weight, a view, or part of a loop or branch */
    INGOT_LOCAL,     /* only the rows of one task exist, in memory of its worker */
    INGOT_STACK,
    INGOT_SCRATCH, /* in `slot`; a loop's state takes the next one too */
    INGOT_OUTPUT,  /* number `slot`, as its `part` */
    INGOT_STEP     /* in the buffer that a loop gives it for each step */
} ingot_storage;

typedef struct ingot_placement {
    int position;         /* in the order of all live nodes */
    ingot_kernel *kernel; /* Null if the node is neither computed nor a check */
    ingot_storage storage;
    int slot, part;
} ingot_placement;

typedef struct ingot_plan {
    ingot_usage usage;
    ingot_placement *of; /* by node id */
    ingot_table steps;   /* from a region to its ingot_nodes: loops, branches and kernels' last stages */
} ingot_plan;

ingot_nodes ingot_steps_of(const ingot_plan *plan, const ingot_region *region);
ingot_node *ingot_last_stage(const ingot_kernel *kernel);
/* Makes `check` the guard of the kernel of `next`, the step after it, if each task needs only its own part.
 */
bool ingot_guard_kernel(const ingot_passes *passes, ingot_node *check, const ingot_node *next);
/* Whether the kernel is one fold over ragged rows, whose ids it checks itself. */
bool ingot_guards_bags(const ingot_kernel *kernel);
/* The bytes that a kernel works on for each index of its first `shared` axes, by guess. */
double ingot_row_bytes(ingot_builder *b, const ingot_kernel *kernel, int shared);
void ingot_print_plan(ingot_builder *b, const ingot_plan *plan, FILE *out);

#endif
