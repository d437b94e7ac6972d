/* Ops that create, reshape, move, gather and scatter: the rows of each file in this folder. */
#include "frontend/ops/array/common.h"

const ingot_op *const ingot_array_family[] = {ingot_create_ops,    ingot_range_ops,
                                              ingot_shape_ops,     ingot_layout_ops,
                                              ingot_subscript_ops, ingot_slice_ops,
                                              ingot_join_ops,      ingot_repeat_ops,
                                              ingot_block_ops,     ingot_diagonal_ops,
                                              ingot_gather_ops,    ingot_scatter_ops,
                                              ingot_mask_ops,      NULL};
