/* Table rows for ops that are one formula over broadcast operands of one dtype. */
#ifndef INGOT_FRONTEND_OPS_MATH_ELEMENTWISE_H
#define INGOT_FRONTEND_OPS_MATH_ELEMENTWISE_H

#include "frontend/math/formula.h"
#include "frontend/math/math.h"
#include "frontend/op.h"
#include "frontend/ops/broadcast.h"

/* A row's data. Its parameters are all operands, and one of the three formulas is set. */
typedef struct ingot_elementwise {
    ingot_dtypes dtypes;
    ingot_expr *(*unary)(ingot_builder *b, ingot_expr *x);
    ingot_expr *(*binary)(ingot_builder *b, ingot_expr *x, ingot_expr *y);
    ingot_routine routine; /* of doubles */
    /* Optional: states what the second operand must satisfy, wherever it meets the first. */
    void (*check)(ingot_builder *b, const ingot_shape *shape, ingot_expr *y);
} ingot_elementwise;

ingot_node *ingot_op_elementwise(ingot_builder *b, const ingot_args *args);

#define ELEMENTWISE(...)                                                                                     \
    .tensor = ingot_op_elementwise, .ragged = true, .data = &(const ingot_elementwise) {                     \
        __VA_ARGS__                                                                                          \
    }
#define UNARY(dtypes, formula) ELEMENTWISE(dtypes, .unary = (formula))
#define BINARY(dtypes, formula) ELEMENTWISE(dtypes, .binary = (formula))
#define ROUTINE(symbol, cycles) ELEMENTWISE(INGOT_FLOATS, .routine = {symbol, cycles})

/* `formula` of each element, or of each pair of broadcast elements. */
ingot_node *ingot_map_unary(ingot_builder *b, ingot_expr *(*formula)(ingot_builder *, ingot_expr *),
                            ingot_node *x);
ingot_node *ingot_map_binary(ingot_builder *b,
                             ingot_expr *(*formula)(ingot_builder *, ingot_expr *, ingot_expr *),
                             ingot_node *x, ingot_node *y);

#endif
