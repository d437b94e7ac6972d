/* Statistics of each group, which reductions, segments, norms and losses share. Values are expressions over
 * the elements' axes, and none is a 16-bit float. */
#ifndef INGOT_FRONTEND_OPS_REDUCE_STATISTICS_H
#define INGOT_FRONTEND_OPS_REDUCE_STATISTICS_H

#include "frontend/ops/reduce/grouping.h"

/* `total / size` in the total's type; an integer quotient truncates, and is 0 if the size is. */
ingot_expr *ingot_average(ingot_builder *b, ingot_expr *total, ingot_expr *size);
/* The sum, in 64 bits if the values are integers, so that a mean of them does not wrap. */
ingot_node *ingot_group_total(ingot_builder *b, const ingot_grouping *g, ingot_expr *value);
ingot_node *ingot_group_mean(ingot_builder *b, const ingot_grouping *g, ingot_expr *value);
/* The sum of |value|^2, which is real. */
ingot_node *ingot_group_energy(ingot_builder *b, const ingot_grouping *g, ingot_expr *value);
/* The largest value that is not NaN, to take from each so that exp cannot overflow. */
ingot_node *ingot_group_peak(ingot_builder *b, const ingot_grouping *g, ingot_expr *value);
/* The result of a fold by MAX or MIN, with the infinity of an empty one moved to the nearest finite value. */
ingot_node *ingot_finite_extreme(ingot_builder *b, ingot_node *folded, ingot_combiner combiner);

#endif
