/* Loops and branches: the rows of each file here. */
#include "frontend/op.h"

extern const ingot_op ingot_loop_ops[], ingot_branch_ops[];

const ingot_op *const ingot_control_family[] = {ingot_loop_ops, ingot_branch_ops, NULL};
