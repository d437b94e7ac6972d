/* Sums of products, of operands whose axes are named by labels as in einsum. */
#ifndef INGOT_FRONTEND_OPS_REDUCE_CONTRACTION_H
#define INGOT_FRONTEND_OPS_REDUCE_CONTRACTION_H

#include "ir/graph.h"

/* An operand. Its axes are named by `labels` (ASCII), but for those left over, its batch dims, which stand
 * together before the label at `batch_at`. */
typedef struct ingot_factor {
    ingot_node *node;
    const char *labels;
    int batch_at;
} ingot_factor;

/* Multiplies one or two factors and sums over the labels that `output` lacks. The result has the batch dims,
 * broadcast together, and then the output's. Dims with one label must be equal. */
ingot_node *ingot_contract(ingot_builder *b, ingot_type dtype, int count, const ingot_factor *factors,
                           const char *output);

/* The sum of x * y over the domain's dims from `rank` on, accumulated as befits `dtype`. */
ingot_node *ingot_sum_of_products(ingot_builder *b, ingot_type dtype, const ingot_shape *domain, int rank,
                                  ingot_expr *x, ingot_expr *y);

#endif
