/* Regrouping elements into rows, for the op families to build on. Axes count from 0 and are in range. */
#ifndef INGOT_FRONTEND_OPS_RAGGED_H
#define INGOT_FRONTEND_OPS_RAGGED_H

#include "frontend/op.h"

/* The elements of `lengths`, which are sizes, as a dim that follows its dims. */
ingot_expr *ingot_dim_from(ingot_builder *b, ingot_node *lengths);
/* `x`, with dims 1 to `ragged_rank` seen as ragged. */
ingot_node *ingot_with_ragged_rank(ingot_builder *b, ingot_node *x, int ragged_rank);
/* Makes dims `outer` to `inner` one. */
ingot_node *ingot_merge_dims(ingot_builder *b, ingot_node *x, int outer, int inner);
/* The reverse: replaces the first dim of `values` by the dims of `rows`, all but the first of them ragged.
 * Requires that they hold as many items. */
ingot_node *ingot_cut_rows(ingot_builder *b, ingot_node *values, const ingot_shape *rows);
/* The shape of rank 2 that a vector of row splits describes, once it has been checked. */
ingot_shape ingot_rows_of_splits(ingot_builder *b, ingot_node *splits);
/* Row k holds, in order, the slices of `data` whose id is k. The ids have its leading dims, and are required
 * to lie in [0, count). */
ingot_node *ingot_group_by_id(ingot_builder *b, ingot_node *data, ingot_node *ids, ingot_expr *count);
/* Checks a `row_splits_dtype` argument. Splits are int64 whichever it names. */
void ingot_check_splits_dtype(const ingot_args *args);

#endif
