/* What several files of the op table share. */
#ifndef INGOT_FRONTEND_ONNX_OPS_OPS_H
#define INGOT_FRONTEND_ONNX_OPS_OPS_H

#include "frontend/onnx/node.h"

/* For a rank up to the highest. */
static inline const char *onnx_range_of_axes(onnx_node *n, int first, int end) {
    static const int64_t axes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return onnx_list_of_ints(n->s, end > first ? end - first : 0, axes + first);
}

typedef enum onnx_pad_mode {
    ONNX_PAD_CONSTANT,
    ONNX_PAD_REFLECT,
    ONNX_PAD_EDGE,
    ONNX_PAD_WRAP
} onnx_pad_mode;
/* Pads argument `name` along `axes`, with all the widths before and then all those after; a negative one
 * crops. `fill` is null for zeros. */
void onnx_pad(onnx_node *n, const char *name, ingot_ints axes, onnx_items widths, onnx_pad_mode mode,
              const char *fill);

/* Each sets `y`: from `a` and `b`; and from `x`, with its channels last, `w` and ONNX_CONV_ATTRIBUTES. */
void onnx_multiply_matrices(onnx_node *n);
void onnx_convolve(onnx_node *n);
#define ONNX_WINDOW_ATTRIBUTES                                                                               \
    "kernel_shape? strides? dilations? pads? auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER"
#define ONNX_CONV_ATTRIBUTES "group=1 " ONNX_WINDOW_ATTRIBUTES

/* A loop's body, as a function of a counter and a state. */
typedef struct onnx_body {
    ingot_region *region;
    onnx_values parameters; /* the counter, then one for each of the state's tensors */
} onnx_body;
onnx_body onnx_begin_body(onnx_node *n, onnx_values state, const char *const *names);
/* Returns the lambda to give to `loop`. */
const char *onnx_end_body(onnx_node *n, onnx_body body, onnx_values results);

#endif
