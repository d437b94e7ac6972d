/* Reductions, scans, ordering, linear algebra and neural network ops: the rows of each file in this folder. */
#include "frontend/op.h"

const ingot_op *const ingot_reduce_family[] = {NULL};
