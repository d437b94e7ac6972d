/* Elementwise math, special functions and random ops: the rows of each file in this folder. */
#include "frontend/ops/math/elementwise.h"

const ingot_op *const ingot_math_family[] = {ingot_arithmetic_ops,
                                             ingot_logic_ops,
                                             ingot_function_ops,
                                             ingot_conversion_ops,
                                             ingot_pointwise_nn_ops,
                                             ingot_random_ops,
                                             NULL};
