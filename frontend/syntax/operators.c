/* The table of operators. */
#include "frontend/syntax/operators.h"
#include <stddef.h>

const ingot_operator_row ingot_operators[INGOT_OPERATOR_COUNT] = {
#define INGOT_OPERATOR(NAME, symbol, operands, precedence, op)                                               \
    {symbol, operands, INGOT_BINDS_##precedence, op},
#include "frontend/syntax/operators.def"
#undef INGOT_OPERATOR
};
