/* Elementwise math, special functions and random ops: the rows of each file in this folder. */
#include "frontend/op.h"

const ingot_op *const ingot_math_family[] = {NULL};
