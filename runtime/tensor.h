/* What the runtime knows of tensors, beyond ingot.h. */
#ifndef INGOT_RUNTIME_TENSOR_H
#define INGOT_RUNTIME_TENSOR_H

#include "runtime/ingot.h"
#include <stdbool.h>

static inline bool ingot_is_ragged_axis(const ingot_tensor *tensor, int axis) {
    return axis > 0 && axis <= tensor->ragged_rank;
}

int32_t ingot_dtype_alignment(int32_t dtype);
/* Of the values (part 0) or the row splits of a dim, in a tensor whose shape is valid. */
size_t ingot_part_bytes(const ingot_tensor *tensor, int part);
const void *ingot_part_data(const ingot_tensor *tensor, int part);

/* "float32[2, ragged, 3]" */
typedef struct ingot_type_text {
    char text[224];
} ingot_type_text;
ingot_type_text ingot_describe_tensor(const ingot_tensor *tensor);
ingot_type_text ingot_describe_type(const ingot_tensor_type *type);

#endif
