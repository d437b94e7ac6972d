/* Python's operators: how they are spelled and bind, and what they do to Python's values. */
#ifndef INGOT_FRONTEND_OPERATORS_H
#define INGOT_FRONTEND_OPERATORS_H

#include "frontend/frontend.h"

/* From the loosest to the tightest. */
typedef enum ingot_precedence {
    INGOT_BINDS_OR,
    INGOT_BINDS_AND,
    INGOT_BINDS_NOT,
    INGOT_BINDS_COMPARISON,
    INGOT_BINDS_BIT_OR,
    INGOT_BINDS_BIT_XOR,
    INGOT_BINDS_BIT_AND,
    INGOT_BINDS_SHIFT,
    INGOT_BINDS_SUM,
    INGOT_BINDS_PRODUCT,
    INGOT_BINDS_SIGN,
    INGOT_BINDS_POWER
} ingot_precedence;

typedef enum ingot_operator {
#define INGOT_OPERATOR(NAME, symbol, operands, precedence, op) INGOT_OPERATOR_##NAME,
#include "frontend/operators.def"
#undef INGOT_OPERATOR
    INGOT_OPERATOR_COUNT
} ingot_operator;

typedef struct ingot_operator_row {
    const char *symbol;
    int operands;
    ingot_precedence precedence;
    const char *op; /* what it calls if an operand is a tensor */
} ingot_operator_row;

extern const ingot_operator_row ingot_operators[INGOT_OPERATOR_COUNT];

/* `x op y`, or `op x` if `y` is NULL, for any operator but `and`, `or` and `not`. */
const ingot_value *ingot_operate(ingot_library *library, ingot_operator op, const ingot_value *x,
                                 const ingot_value *y);
/* Python's bool(value), which may be known only at run time. Fails on a tensor that is not a scalar. */
ingot_expr *ingot_truth(ingot_builder *b, const ingot_value *value);

#endif
