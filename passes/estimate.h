/* Guesses at sizes and costs. They choose between schedules, and never decide a result. */
#ifndef INGOT_PASSES_ESTIMATE_H
#define INGOT_PASSES_ESTIMATE_H

#include "ir/graph.h"

/* A size's value if each input dim, and each ragged row, had a typical length. */
double ingot_guess(const ingot_expr *size);
/* The product of that guess over dims [first, rank). */
double ingot_guess_count(const ingot_shape *shape, int first);
double ingot_guess_bytes(const ingot_node *node);
/* The simple operations in an expression, counting each load as one. */
int ingot_expr_cost(ingot_builder *b, ingot_expr *e);
/* The same for one step of a node's loop nest. */
int ingot_step_cost(ingot_builder *b, ingot_node *node);

#endif
