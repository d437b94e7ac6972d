/* The rows of each file here. */
#include "frontend/onnx/node.h"

extern const onnx_op onnx_elementwise_ops[], onnx_shape_ops[], onnx_indexing_ops[], onnx_reduction_ops[],
    onnx_layer_ops[], onnx_window_ops[], onnx_resize_ops[], onnx_recurrent_ops[], onnx_control_ops[],
    onnx_quantised_ops[], onnx_attention_ops[], onnx_feature_ops[], onnx_signal_ops[], onnx_padding_ops[],
    onnx_sequence_ops[];

const onnx_op *const onnx_op_table[] = {
    onnx_elementwise_ops, onnx_shape_ops,     onnx_indexing_ops,  onnx_reduction_ops,
    onnx_layer_ops,       onnx_window_ops,    onnx_resize_ops,    onnx_recurrent_ops,
    onnx_control_ops,     onnx_quantised_ops, onnx_attention_ops, onnx_feature_ops,
    onnx_signal_ops,      onnx_padding_ops,   onnx_sequence_ops,  nullptr};
