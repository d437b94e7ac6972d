/* Python's operators: how they are spelled, and how tightly they bind. */
#ifndef INGOT_FRONTEND_SYNTAX_OPERATORS_H
#define INGOT_FRONTEND_SYNTAX_OPERATORS_H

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
#include "frontend/syntax/operators.def"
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

#endif
