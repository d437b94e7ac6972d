/* Reductions, scans, ordering, linear algebra and neural network ops: the rows of each file here. */
#include "frontend/op.h"

extern const ingot_op ingot_reduction_ops[], ingot_segment_ops[], ingot_scan_ops[], ingot_softmax_ops[],
    ingot_order_ops[], ingot_norm_ops[], ingot_product_ops[], ingot_einsum_ops[], ingot_convolution_ops[],
    ingot_pooling_ops[], ingot_resize_ops[];

const ingot_op *const ingot_reduce_family[] = {ingot_reduction_ops, ingot_segment_ops, ingot_scan_ops,
                                               ingot_softmax_ops,   ingot_order_ops,   ingot_norm_ops,
                                               ingot_product_ops,   ingot_einsum_ops,  ingot_convolution_ops,
                                               ingot_pooling_ops,   ingot_resize_ops,  NULL};
