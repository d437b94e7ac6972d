/* Running all the steps of a loop at once, which lets their results differ in size. */
#ifndef INGOT_FRONTEND_OPS_CONTROL_BATCH_H
#define INGOT_FRONTEND_OPS_CONTROL_BATCH_H

#include "ir/graph.h"

/* Whether a body's results are dense and keep their sizes from step to step, as a loop's stacks must. */
bool ingot_results_are_uniform(ingot_builder *b, const ingot_region *body);
/* Closes a body that has no state, as ingot_end_loop does, but makes no loop: each of the body's nodes is
 * rebuilt with one more axis, for the step. Returns the stacked results, which may be ragged. */
ingot_nodes ingot_end_batch(ingot_builder *b, ingot_region *body, ingot_expr *trips);

#endif
