/* Python's arithmetic, on numbers that are constants or are made of dims.
 *
 * What Python would raise is a compile error between constants, and otherwise fails the call. Constant
 * integers have 128 bits, and the others 64. */
#ifndef INGOT_FRONTEND_EVALUATOR_NUMBERS_H
#define INGOT_FRONTEND_EVALUATOR_NUMBERS_H

#include "frontend/syntax/operators.h"
#include "frontend/value.h"

/* `x op y`, or null if Python has no such operation for their kinds. */
const ingot_value *ingot_calculate(ingot_builder *b, ingot_operator op, const ingot_value *x,
                                   const ingot_value *y);
/* Its part for numbers of which at least one is symbolic and neither is complex. */
const ingot_value *ingot_calculate_symbolic(ingot_builder *b, ingot_operator op, const ingot_value *x,
                                            const ingot_value *y);

#endif
