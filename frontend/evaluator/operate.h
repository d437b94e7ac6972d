/* What an operator does to values. */
#ifndef INGOT_FRONTEND_EVALUATOR_OPERATE_H
#define INGOT_FRONTEND_EVALUATOR_OPERATE_H

#include "frontend/library.h"
#include "frontend/syntax/operators.h"

/* `x op y`, or `op x` if `y` is null, for any operator but `and`, `or` and `not`. */
const ingot_value *ingot_operate(ingot_library *library, ingot_operator op, const ingot_value *x,
                                 const ingot_value *y);
/* Python's bool(value), which may be known only at run time. Fails on a tensor that is not a scalar. */
ingot_expr *ingot_truth(ingot_builder *b, const ingot_value *value);

#endif
