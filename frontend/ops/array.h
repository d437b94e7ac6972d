/* Moving elements about, for the op families to build on.
 *
 * Each function takes every dtype, and ragged operands unless it says otherwise. Axes count from 0 and are
 * in range; sizes and positions are of type INGOT_INDEX. */
#ifndef INGOT_FRONTEND_OPS_ARRAY_H
#define INGOT_FRONTEND_OPS_ARRAY_H

#include "ir/graph.h"

/* ---- Layout ---- */

/* Dim k of the result is dim permutation[k] of `x`. Ragged dims, and those before them, cannot move. */
ingot_node *ingot_transpose(ingot_builder *b, ingot_node *x, const int *permutation);
/* Moves one dim and keeps the order of the others, under the same rule. */
ingot_node *ingot_move_axis(ingot_builder *b, ingot_node *x, int from, int to);
/* Inserts a dim of size 1 at `axis`. */
ingot_node *ingot_expand_dims(ingot_builder *b, ingot_node *x, int axis);
/* All the elements, as a vector. */
ingot_node *ingot_flatten(ingot_builder *b, ingot_node *x);
/* Makes dims `axis` and `axis + 1` one. The second may not depend on the first. */
ingot_node *ingot_merge_axis_pair(ingot_builder *b, ingot_node *x, int axis);

/* ---- Slices. The caller vouches for the bounds, which may use x->shape.at[0 .. axis). ---- */

/* The `count` items along `axis` at first, first + step, ... */
ingot_node *ingot_slice_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *first, ingot_expr *count,
                             ingot_expr *step);
/* The item at `position` along `axis`, which it removes. */
ingot_node *ingot_pick(ingot_builder *b, ingot_node *x, int axis, ingot_expr *position);

/* ---- Joining. The parts have one dtype and rank, and their other dims are checked. ---- */

/* A dim after `axis` may differ between the parts if it is ragged in any of them. */
ingot_node *ingot_concat(ingot_builder *b, int count, ingot_node *const *nodes, int axis);
ingot_node *ingot_stack(ingot_builder *b, int count, ingot_node *const *parts, int axis);
/* Adds copies of the scalar `fill` at both ends of `axis`, after which no dim is ragged. The widths are
 * sizes, and may use x->shape.at[0 .. axis). */
ingot_node *ingot_pad_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *before, ingot_expr *after,
                           ingot_expr *fill);

/* ---- Indices read from data, of any integer dtype ---- */

/* tf.gather, for batch_dims <= axis. It checks the indices and the batch dims. */
ingot_node *ingot_gather(ingot_builder *b, ingot_node *params, ingot_node *indices, int axis, int batch_dims);
/* The same, for indices and batch dims that are known to be right. */
ingot_node *ingot_take(ingot_builder *b, ingot_node *params, ingot_node *indices, int axis, int batch_dims);

/* ---- Ranges, of numbers of one type, which may use the axes of `domain` (null if there are none) ---- */

/* How many of start, start + delta, ... come before `limit`, checked as a size. A zero delta is an error. */
ingot_expr *ingot_range_length(ingot_builder *b, const ingot_shape *domain, ingot_expr *start,
                               ingot_expr *limit, ingot_expr *delta);
/* start + position * delta, for a position below that length. */
ingot_expr *ingot_range_element(ingot_builder *b, ingot_expr *start, ingot_expr *delta, ingot_expr *position);

#endif
