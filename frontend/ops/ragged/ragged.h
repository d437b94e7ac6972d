/* What the files of this family share. Axes count from 0 and are in range. */
#ifndef INGOT_FRONTEND_OPS_RAGGED_RAGGED_H
#define INGOT_FRONTEND_OPS_RAGGED_RAGGED_H

#include "frontend/op.h"

/* ---- rows.c: regrouping elements ---- */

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

/* ---- Strings ---- */

#define INGOT_DEFAULT_HASH_SEED INT64_C(0xdecafcaffe) /* TensorFlow's */

/* A string tensor, from any value that can be one. */
ingot_node *ingot_arg_strings(const ingot_args *args, const char *name);
/* Cuts each string into a row of `count` pieces, by a row routine that reads that one string. */
ingot_node *ingot_cut_strings(ingot_builder *b, ingot_node *strings, ingot_expr *count,
                              const ingot_routine *routine, int argument_count, ingot_expr *const *arguments);
/* Makes one string of each row along the last dim, by a row routine. */
ingot_node *ingot_string_of_rows(ingot_builder *b, ingot_node *x, const ingot_routine *routine,
                                 int argument_count, ingot_expr *const *arguments);
/* The strings, with a separator between each two. */
ingot_expr *ingot_join_with(ingot_builder *b, ingot_expr *separator, int count, ingot_expr *const *strings);
/* A string itself, or a signed integer in decimal. */
ingot_expr *ingot_spelling(ingot_builder *b, ingot_expr *x);
/* FarmHash's Fingerprint64 of a string. */
ingot_expr *ingot_fingerprint(ingot_builder *b, ingot_expr *string);
/* A uint64 hash modulo a positive count, as an int64 whose range is known. */
ingot_expr *ingot_bucket(ingot_builder *b, ingot_expr *hash, int64_t count);

#endif
