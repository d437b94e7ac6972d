/* Ops that create, reshape, move, gather and scatter: the rows of each file in this folder. */
#include "frontend/op.h"

const ingot_op *const ingot_array_family[] = {NULL};
