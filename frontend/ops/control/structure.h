/* What passes to and from the functions of loops and branches.
 *
 * As in TensorFlow, a state or a result is a structure: one tensor, or lists of them to any depth. The IR
 * carries its leaves, and the ops take it apart and rebuild it around each call. */
#ifndef INGOT_FRONTEND_OPS_CONTROL_STRUCTURE_H
#define INGOT_FRONTEND_OPS_CONTROL_STRUCTURE_H

#include "frontend/op.h"

/* The structure `like`, with other leaves. */
const ingot_value *ingot_with_leaves(ingot_builder *b, const ingot_value *like, ingot_node *const *leaves);
/* Appends the leaves of what argument `name` is or returns. It has the structure `like`, whose tensors and
 * dtypes give Python values their dtype. */
void ingot_add_leaves(const ingot_args *args, const char *name, const ingot_value *value,
                      const ingot_value *like, ingot_nodes *leaves);
/* What argument `name` is or returns, as a condition. */
ingot_expr *ingot_arg_truth(const ingot_args *args, const char *name, const ingot_value *value);

#endif
