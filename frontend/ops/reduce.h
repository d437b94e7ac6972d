/* Reductions, running folds, orderings and products of whole nodes, for other op families to build on.
 * Operands may be ragged. 16-bit floats are summed in float32 and rounded once. */
#ifndef INGOT_FRONTEND_OPS_REDUCE_H
#define INGOT_FRONTEND_OPS_REDUCE_H

#include "frontend/op.h"

/* Folds the axes away; an empty fold gives what ingot_reduce does. A ragged dim that depends on a folded
 * axis becomes as long as the longest of the rows that fall together. */
ingot_node *ingot_fold_axes(ingot_builder *b, ingot_node *x, ingot_axis_set axes, ingot_combiner combiner);
/* Puts the folded axes back, with size 1. */
ingot_node *ingot_keep_axes(ingot_builder *b, ingot_node *folded, ingot_axis_set axes);
/* The running fold along an axis. */
ingot_node *ingot_running_fold(ingot_builder *b, ingot_node *x, int axis, ingot_combiner combiner,
                               bool exclusive, bool reverse);
/* Scales `x` down wherever its Euclidean norm over `axes` exceeds `limit`, which broadcasts to `x`. */
ingot_node *ingot_clip_by_norm(ingot_builder *b, ingot_node *x, ingot_node *limit, ingot_axis_set axes);

/* The positions (int64) of the first `count` elements of each row along the last dim, once it is sorted.
 * `count` is at most the row's length. Equal values keep their order, and NaN is the largest. */
ingot_node *ingot_order_rows(ingot_builder *b, ingot_node *x, bool descending, ingot_expr *count);
/* The row splits (int64) that group a vector of ids into `count` rows. Requires that the ids are sorted and
 * lie in [0, count); a null `count` is one more than the last id. */
ingot_node *ingot_splits_of_sorted_ids(ingot_builder *b, ingot_node *ids, ingot_expr *count);

#endif
