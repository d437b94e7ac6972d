/* What the files of this folder share. */
#ifndef INGOT_FRONTEND_OPS_ARRAY_COMMON_H
#define INGOT_FRONTEND_OPS_ARRAY_COMMON_H

#include "frontend/op.h"
#include "frontend/ops/array.h"

/* ---- Building a map that moves elements: the leading axes, new ones, then the trailing axes ---- */

/* The first `rank` dims of `x`, whose axes it writes to `index`. */
ingot_shape ingot_leading_axes(ingot_builder *b, const ingot_node *x, int rank, ingot_expr **index);
/* Appends a dim that stands in for dim `axis` of `x`, and so is ragged if that is. */
ingot_expr *ingot_replace_axis(ingot_builder *b, ingot_shape *shape, const ingot_node *x, int axis,
                               ingot_expr *dim);
/* Appends the dims of `x` from `first` on, and maps the shape to x[index]. */
ingot_node *ingot_map_trailing(ingot_builder *b, ingot_shape *shape, ingot_node *x, int first,
                               ingot_expr **index);
/* Inserts a dim along which `x` is repeated `size` times. */
ingot_node *ingot_spread(ingot_builder *b, ingot_node *x, int axis, ingot_expr *size);
/* Makes the `count` dense dims from `axis` on one, which has size 1 if there are none. */
ingot_node *ingot_merge_axes(ingot_builder *b, ingot_node *x, int axis, int count);

/* One more than the largest element of an integer tensor, at least 0 and at most INGOT_MAX_SIZE + 1. */
ingot_expr *ingot_end_of_positions(ingot_builder *b, ingot_node *positions);

/* ---- Checks ---- */

/* The domain for a check on `e`. It is null unless `e` uses an axis, so that the check holds for an empty
 * tensor too. */
const ingot_shape *ingot_domain_of(const ingot_shape *shape, const ingot_expr *e);
/* Requires that two candidates for the next dim of `leading` are equal, and returns one. */
ingot_expr *ingot_require_same_dim(ingot_builder *b, const ingot_shape *leading, ingot_expr *x, ingot_expr *y,
                                   const char *what);
/* The same for the first `rank` dims of two tensors. */
void ingot_require_same_dims(ingot_builder *b, const ingot_node *x, const ingot_node *y, int rank,
                             const char *what);
/* Requires that 0 <= position < size. */
void ingot_require_position(ingot_builder *b, const ingot_shape *domain, ingot_expr *position,
                            ingot_expr *size);
/* Requires that a positive `divisor` divides `dim`, and returns the quotient. */
ingot_expr *ingot_require_quotient(ingot_builder *b, ingot_expr *dim, ingot_expr *divisor);
/* Reads the last dim of `indices` as coordinates into the dims of `target` after `batch_dims`, and checks
 * them. Returns the other dims of `indices`; `index` gets the batch axes and the coordinates, and
 * `out_end` their count. */
ingot_shape ingot_read_coordinates(ingot_builder *b, ingot_node *indices, const ingot_shape *target,
                                   int batch_dims, ingot_expr **index, int *out_end);

/* ---- Arguments ---- */

/* The same call, in which a vector whose length is known only at run time is required to have `count`. */
const ingot_args *ingot_fix_length(const ingot_args *args, const char *name, int count);
/* Exactly `count` integers, as ingot_arg_indices reads them. */
ingot_expr **ingot_arg_counted(const ingot_args *args, const char *name, int count);
/* Requires that the number of results which argument `name` asks for is in reason, and returns it. */
int ingot_part_count(const ingot_args *args, const char *name, int64_t count, int least);
/* A scalar to pad with. Python's 0 suits every dtype. */
ingot_expr *ingot_arg_padding(const ingot_args *args, const char *name, ingot_type dtype);
/* A matrix of sizes: for each of `count` dims, one for its start and one for its end. */
typedef struct ingot_margins {
    ingot_expr *before[INGOT_MAX_RANK], *after[INGOT_MAX_RANK];
} ingot_margins;
ingot_margins ingot_arg_margins(const ingot_args *args, const char *name, int count);

/* Sizes of which one may be -1, for the op to work out. Only the call may tell which. */
typedef struct ingot_open_sizes {
    int count;
    ingot_expr **sizes; /* with the stand-in in place of -1 */
    ingot_expr **is_open;
    ingot_expr *any_open;
} ingot_open_sizes;
ingot_open_sizes ingot_arg_open_sizes(const ingot_args *args, const char *name, int64_t stand_in);

#endif
