/* Ragged tensors, strings and lookups: the rows of each file in this folder. */
#include "frontend/op.h"

const ingot_op *const ingot_ragged_family[] = {NULL};
