/* TensorFlow's broadcasting, for dense and ragged operands alike.
 *
 * Shapes are aligned at their last dims. A dim that is not ragged and is 1, even if only at run time,
 * repeats; all other dims must agree, ragged ones row by row. What cannot be proven becomes a check. */
#ifndef INGOT_FRONTEND_OPS_BROADCAST_H
#define INGOT_FRONTEND_OPS_BROADCAST_H

#include "ir/graph.h"

/* The shape that the nodes broadcast to. Sets elements[k] to the element of nodes[k] at its axes. */
ingot_shape ingot_broadcast(ingot_builder *b, int count, ingot_node *const *nodes, ingot_expr **elements);

/* The same for the leading dims alone: the last `kept` dims of each node take no part. Sets the entries
 * of indices[k] that index the leading dims of nodes[k], and leaves the last `kept` to the caller. */
ingot_shape ingot_broadcast_leading(ingot_builder *b, int count, ingot_node *const *nodes, int kept,
                                    ingot_expr *(*indices)[INGOT_MAX_AXES]);

/* The element of `node` at the axes of `shape`, which does not itself stretch. */
ingot_expr *ingot_broadcast_load(ingot_builder *b, ingot_node *node, const ingot_shape *shape);
ingot_node *ingot_broadcast_to(ingot_builder *b, ingot_node *node, const ingot_shape *shape);

/* The element of `node` at the axes of `shape`, where the two must be equal and nothing broadcasts. */
ingot_expr *ingot_matching_load(ingot_builder *b, ingot_node *node, const ingot_shape *shape);

/* where(condition, x, y), for a bool `condition` and arms of one dtype. */
ingot_node *ingot_where(ingot_builder *b, ingot_node *condition, ingot_node *x, ingot_node *y);

#endif
