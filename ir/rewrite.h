/* Walking and rewriting expressions and graphs. Each shared subexpression is visited once. */
#ifndef INGOT_IR_REWRITE_H
#define INGOT_IR_REWRITE_H

#include "ir/graph.h"

typedef struct ingot_rewriter {
    ingot_builder *b;
    /* Gives what `e` becomes, or null to have it rebuilt from its rewritten operands. May be null. */
    ingot_expr *(*rule)(struct ingot_rewriter *rewriter, ingot_expr *e);
    void *context;
    ingot_table done; /* an entry put here beforehand is a substitution */
} ingot_rewriter;

ingot_expr *ingot_rewrite(ingot_rewriter *rewriter, ingot_expr *e);
ingot_expr *ingot_rewrite_operands(ingot_rewriter *rewriter, ingot_expr *e);

/* A set of expressions that holds the operands of each member, listed before it. Starts as all zeros. */
typedef struct ingot_expr_set {
    ingot_exprs list;
    ingot_table members;
} ingot_expr_set;

/* Adds `e`, which may be null, and all below it. */
void ingot_collect(ingot_builder *b, ingot_expr_set *set, ingot_expr *e);
/* Whether `e`, which may be null, or anything below it is an `op` other than a constant. */
bool ingot_has_op(ingot_builder *b, ingot_expr *e, ingot_opcode op);
/* The LOADs in `e`, which may be null, each after those in its indices. */
ingot_exprs ingot_loads_in(ingot_builder *b, ingot_expr *e);
/* About how many simple operations it takes to evaluate all of a set, loads and index arithmetic aside. */
int ingot_cost(const ingot_expr_set *set);
int ingot_op_cost(const ingot_expr *e);

/* Where a node keeps the expressions that compute its elements, for passes to read and replace. */
typedef struct ingot_bodies {
    int count;
    ingot_expr **at[3 + INGOT_MAX_AXES];
} ingot_bodies;
ingot_bodies ingot_bodies_of(ingot_node *node);
/* Adds those expressions to a set. */
void ingot_collect_bodies(ingot_builder *b, ingot_expr_set *set, ingot_node *node);
/* The LOADs in them. */
ingot_exprs ingot_loads_of(ingot_builder *b, ingot_node *node);
/* Adds the node's dims and layout to a set. */
void ingot_collect_sizes(ingot_builder *b, ingot_expr_set *set, const ingot_node *node);

/* The nodes that `node` needs, in its expressions or otherwise. A loop's or branch's are its own operands
 * and its bodies' states, effects and results. */
ingot_nodes ingot_operands_of(ingot_builder *b, ingot_node *node);
/* Every node that the effects and outputs need, each after its operands, and as late as that allows. The
 * nodes of a loop or branch come before it, and those of one region are in the order that they must run. */
ingot_nodes ingot_live_nodes(ingot_builder *b);

#endif
