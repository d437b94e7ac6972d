/* Puts nodes, which may stand in any order, after the nodes that they use. */
#ifndef INGOT_FRONTEND_EVALUATOR_ORDER_H
#define INGOT_FRONTEND_EVALUATOR_ORDER_H

#include "frontend/evaluator/evaluator.h"

typedef struct ingot_order ingot_order;

/* Every function must be declared by now, since a call of one is no use of a node. */
ingot_order *ingot_new_order(ingot_evaluator *e, ingot_definitions nodes);
/* The nodes that `syntax` needs, or all of them if it is null, less those that were taken before. Each
 * follows those it uses; a cycle fails. */
ingot_definitions ingot_take_nodes(ingot_order *order, const ingot_syntax *syntax);

#endif
